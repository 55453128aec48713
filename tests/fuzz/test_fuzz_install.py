"""Only our own errors come out of policies, lock files, receipts and journals."""

import json
from pathlib import Path

import msgspec
import pytest

from fuzzing import assert_accepts_some, changed_json, changed_yaml, reshaped_object, rounds
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.install.state import journal, lock_merge, lockfile, receipts
from skillchop.install.state.lock_merge import MergeSide
from skillchop.install.state.targets import Target
from skillchop.model.releases import Origin
from skillchop.package.files import PackageFiles
from skillchop.policy import layers
from skillchop.policy.dossier import Dossier
from skillchop.policy.subjects import subject_of

DIGEST = "sha256:" + "0a" * 32
POLICY = f"""schema_version: 1
sources:
  - catalog: https://skills.example.org/
    signer: {DIGEST}
  - git: https://example.org/acme/*#main
  - git: git@example.org:*
  - git: ./vendor/*
  - folder: ~/skills  # Ours.
reviews:
  - criteria: security
    reviewers: [{DIGEST}]
    only_with_powers: true
deny:
  powers: [hook, script]
  names: ["*-old", "plugin:*"]
  fingerprints: [{DIGEST}]
unlocked: [notes]
""".encode()
ENTRY = {
    "address": "vendor/site",
    "provider_id": "lab",
    "version": "1.0.0",
    "fingerprint": DIGEST,
    "exact": False,
    "hosts": ["claude-code", "codex"],
}
SIGNED = ENTRY | {"signer": DIGEST, "address": "https://skills.example.org/"}
FROM_GIT = ENTRY | {"address": "git+https://example.org/a", "commit": "0a" * 20, "folder": "a"}
SHARED = {
    "a": SIGNED | {"requires": ["b"], "collections": ["kit"], "automatic": True},
    "b": FROM_GIT | {"ref": "v1"},
    "plugin:c": SIGNED | {"skills": ["d"]},
    "e": ENTRY | {"address": None, "folder": "."},
}
OF_PROJECT = SHARED | {
    "f": ENTRY | {"address": "folder:vendor", "folder": "f", "hosts": ["dir:agent"]},
    "g": FROM_GIT | {"address": "git+vendor/tools"},
}
OF_USER = SHARED | {
    "a#dir:~/agent": SIGNED | {"address": "~/site", "hosts": ["dir:~/agent"]},
    "g": FROM_GIT | {"address": "git+~/tools"},
}


def test_policy(tmp_path):
    files = PackageFiles.of({"SKILL.md": b"---\nname: a\n---\n", "run.sh": b"echo\n"})
    addresses = ["git+https://example.org/acme/tools.git#main", f"folder:{tmp_path}"]
    origins = [Origin("lab", "", address, preview=False) for address in addresses]

    def read(chance):
        (tmp_path / "skillchop.policy.yaml").write_bytes(changed_yaml(POLICY, chance))
        rulebook = layers.for_installs(tmp_path)
        for origin in origins:
            if refusal := rulebook.refusal_of(subject_of("a", "1", files, origin, Dossier())):
                json.dumps(refusal.to_json(), ensure_ascii=False).encode()

    assert_accepts_some(read)


@pytest.fixture(params=["project", "user"])
def locked(request, tmp_path):
    """Whose lock file it is, and its document."""
    if request.param == "user":
        return None, {"schema_version": 2, "skills": OF_USER}
    return tmp_path, {"schema_version": 2, "skills": OF_PROJECT}


def test_a_lock_file_that_is_read_can_be_written_again(locked):
    project, document = locked

    def read(chance):
        entries = lockfile.parse(changed_json(document, chance), project)
        for entry in (entry for of_skill in entries.values() for entry in of_skill):
            entry.origin_in(project)
            assert all(Target.named(host, project).key.is_absolute() for host in entry.hosts)
        try:
            lockfile.write(project, entries)
        except SkillchopError as refused:
            pytest.fail(refused.cause.message)
        assert lockfile.read_all(project).keys() == entries.keys()

    assert_accepts_some(read)


def test_merge_of_a_lock_file(locked, monkeypatch):
    project, document = locked

    def side(chance):
        """Most changes to a lock file are valid: an entry goes, or takes another's place."""
        if chance.random() < 0.2:
            return changed_json(document, chance)
        skills = dict(document["skills"])
        skills[chance.choice("abg")] = chance.choice(list(SHARED.values()))
        name = chance.choice(list(skills))
        skills[name] = skills[name] | {"hosts": [chance.choice(["codex", "cursor"])]}
        del skills[chance.choice(list(skills))]
        return json.dumps(document | {"skills": skills}).encode()

    def merge(chance):
        stages = [chance.choice([json.dumps(document).encode(), b""]), side(chance), side(chance)]
        monkeypatch.setattr(lock_merge, "_stages_of", lambda file: stages)
        rewrite = lock_merge.merged(project, chance.choice([None, *MergeSide]))
        lockfile.write(project, rewrite.entries)
        assert lockfile.read_all(project).keys() == rewrite.entries.keys()

    assert_accepts_some(merge)


@pytest.fixture
def receipt(sources, tmp_path, monkeypatch):
    """That of a reviewed skill with a power and a requirement, in a project that has a policy."""
    sources.skill("b", version="1.0.0")
    sources.skill("a", version="1.0.0", requires=["b"], files={"run.sh": "#!/bin/sh\n"})
    sources.settings("publish: all\n")
    sources.create_key()
    sources.review("a")
    sources.build()
    project = tmp_path / "work/project"
    project.mkdir(parents=True)
    (project / "skillchop.policy.yaml").write_text("schema_version: 1\ndeny: {powers: [hook]}\n")
    monkeypatch.chdir(project)
    sources.install("a", "--scope", "project")
    [installed] = receipts.named("a")
    return installed


def test_receipt(receipt, cli):
    [file] = environment.data_folder().glob("receipts/*/a.json")
    document = json.loads(file.read_bytes())
    commands = [["status"], ["outdated"], ["update", "--dry-run"], ["uninstall", "a", "--dry-run"]]
    codes = set()
    for chance in rounds():
        file.write_bytes(changed_json(document, chance))
        codes.add(cli(*chance.choice(commands), "--json").code)
    assert 0 in codes
    assert len(codes) > 1


def test_journal(receipt):
    """Its parts are only replaced, since a damaged path could lead out of the test's folder."""
    path = receipt.target.path("a")
    entry = lockfile.StoredEntry.of(lockfile.entry_of(receipt, ("claude-code",)))
    work = journal.work_folder_for(path)
    copy = journal.MountCopy(str(receipt.target.path("a", enabled=False)), work)
    changes = [
        journal.Change(str(path), work, receipt.digests, receipt, receipt, entry, already_there=()),
        journal.Change(str(path), work, receipt.digests, copy=copy),
    ]
    document = json.loads(msgspec.json.encode({"schema_version": 1, "changes": changes}))
    file = environment.data_folder() / "change.json"

    def settle(chance):
        file.write_text(json.dumps(reshaped_object(document, chance)))
        journal.recover(lambda notice: None)
        assert not file.exists()
        assert lockfile.read(Path(receipt.target.project))["b"].automatic

    assert_accepts_some(settle)
    assert (path / "run.sh").exists()
