"""The lock entry of an unsigned skill, in a project's file and in the user's."""

import json
import shutil
from pathlib import Path

import pytest

from support import set_home, tree

HOST = ("--host", "claude-code")
DIGEST = "sha256:" + "0" * 64
ENTRY = {
    "address": "git+https://example.org/acme/tools",
    "ref": "v2",
    "commit": "a" * 40,
    "folder": "skills/a",
    "provider_id": "example.org/acme/tools",
    "version": None,
    "fingerprint": DIGEST,
    "exact": False,
    "hosts": ["claude-code"],
}
GONE = object()


@pytest.fixture
def run(cli):
    return lambda *arguments: cli(*arguments, "--yes", "--json")


def document(file="skillchop.lock"):
    return json.loads(Path(file).read_text())


def status_with(cli, change):
    entry = {key: value for key, value in (ENTRY | change).items() if value is not GONE}
    Path("skillchop.lock").write_text(json.dumps({"schema_version": 2, "skills": {"a": entry}}))
    return cli("status", "--json").ok().data


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"address": "git+git@example.org:team/skills.git", "ref": GONE, "folder": "."},
        {"address": "git+ssh://git@example.org:2222/skills", "commit": "b" * 64},
        {"address": "git+vendor/tools", "ref": "release/1.0", "folder": "技能\u3000一"},
        {"address": "folder:.", "ref": GONE, "commit": GONE},
        {"address": None, "ref": GONE},
    ],
)
def test_an_entry_that_is_read(cli, change):
    assert [skill["name"] for skill in status_with(cli, change)["unsynced"]] == ["a"]


@pytest.mark.parametrize(
    "change",
    [
        {"signer": DIGEST, "provider_id": "lab"},
        {"address": "https://example.org/skills/"},
        {"address": "vendor/site", "ref": GONE, "commit": GONE, "folder": GONE},
        {"address": "git+https://me:secret@example.org/tools"},
        {"address": "git+https://secret@example.org/tools"},
        {"address": "git+https://example.org/tools?token=secret"},
        {"address": "git+https://example.org/tools#v2"},
        {"address": "git+ftp://example.org/tools"},
        {"address": "git+file:///srv/tools"},
        {"address": "git+/srv/tools"},
        {"address": "git+../tools"},
        {"address": "git+"},
        {"address": "folder:/srv/skills", "ref": GONE, "commit": GONE},
        {"address": "folder:skills", "ref": GONE},
        *({"ref": ref} for ref in ("", "--all", "a..b", "a b", None)),
        *({"commit": commit} for commit in (GONE, "abc1234", "A" * 40, "a" * 40 + "\n")),
        *({"folder": folder} for folder in (GONE, "", "/a", "../a", "a/", "a\\..\\b", "a\n")),
    ],
)
def test_an_entry_that_is_refused(cli, run, change):
    assert status_with(cli, change)["unsynced"] == []
    result = run("sync")
    assert result.found == [("lock.invalid", "skillchop.lock", 1)]
    assert "secret" not in result.out


def test_only_such_an_entry_raises_the_version(lab, repo, run):
    lab.install("a", "--scope", "project").ok()
    signed = Path("skillchop.lock").read_bytes()
    repo.push("b")
    run("install", "b", "--from", repo.url, *HOST, "--scope", "project").ok()
    assert (document()["schema_version"], "signer" in document()["skills"]["b"]) == (2, False)
    run("uninstall", "b").ok()
    assert Path("skillchop.lock").read_bytes() == signed


@pytest.mark.parametrize("to", ["site", "folder"])
def test_an_address_is_never_kept_for_another_kind(lab, repo, run, to):
    repo.push("a")
    run("install", "a", "--from", repo.url, *HOST, "--scope", "project").ok()
    if to == "site":
        lab.install("a", "--scope", "project", "--accept-powers", "a").ok()
    else:
        run("uninstall", "a").ok()
        run("install", "a", "--from", repo.root, *HOST, "--scope", "project").ok()
    assert document()["skills"]["a"]["address"] is None
    assert run("sync").ok().data["items"][0]["outcome"] == "unchanged"


@pytest.mark.parametrize("kind", ["served", "git+~/my tools", "folder:~/my tools"])
def test_the_users_unsigned_skill_on_a_new_machine(repo, run, home, tmp_path, monkeypatch, kind):
    repo.push("a")
    local = shutil.copytree(repo.root, home / "my tools")

    def source(folder):
        return {"s": repo.url, "g": folder.as_uri(), "f": folder}[kind[0]]

    run("install", "a", "--from", source(local), *HOST).ok()
    lock = home / "skillchop/config/user.lock"
    assert str(home) not in lock.read_text()
    assert kind in ("served", document(lock)["skills"]["a"]["address"])
    repo.push("a", "More.\n")

    new = tmp_path / "new"
    (new / "config").mkdir(parents=True)
    new_lock = shutil.copy(lock, new / "config/user.lock")
    local = local.rename(new / "my tools")
    set_home(monkeypatch, new)
    monkeypatch.setenv("SKILLCHOP_HOME", str(new))
    assert run("sync", "--scope", "user").error == "skillchop.trust_needed"
    run("sync", "--scope", "user", "--from", source(local)).ok()
    assert tree(new / ".claude") == tree(home / ".claude") != {}
    assert run("sync", "--scope", "user", "--prune").ok().data["items"][0]["outcome"] == "unchanged"
    assert new_lock.read_bytes() == lock.read_bytes()
    run("update").ok()
    assert (new_lock.read_bytes() != lock.read_bytes()) == (kind == "served")


def test_a_host_of_ones_own_follows_a_repository(repo, run, cli):
    repo.push("a")
    run("install", "a", "--from", repo.url, *HOST, "--scope", "project").ok()
    run("sync", "--host", "kiro").ok()
    commit = repo.push("a", "More.\n")
    run("update").ok()
    entry = document()["skills"]["a"]
    assert (entry["commit"], entry["hosts"]) == (commit, ["claude-code"])
    assert tree(Path(".kiro/skills")) == tree(Path(".claude/skills"))
    cli("audit", "--from", repo.url).ok()
