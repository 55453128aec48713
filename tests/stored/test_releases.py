"""All that a released skillchop stored opens and updates. The real program does the storing."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support import Sources, only_release, set_home, tree

SCRIPT = {"scripts/run.sh": "#!/bin/sh\necho hello\n"}
KILLED = 99
# Dies, with no clean-up, just before or after it renames the skill `hello` into its place.
DYING = f"""
import os, sys
from skillchop.cli import main

is_placed = False

def watch(event, arguments):
    global is_placed
    if is_placed:
        os._exit({KILLED})
    is_placed = event == "os.rename" and str(arguments[1]).endswith(".claude/skills/hello")
    if is_placed and sys.argv[1] == "before":
        os._exit({KILLED})

sys.addaudithook(watch)
main(sys.argv[2:])
"""


@pytest.fixture
def old(tmp_path, old_cli):
    """A catalog whose publisher runs the released program."""
    return Sources(tmp_path / "lab", old_cli)


@pytest.fixture
def new(old, cli):
    """The same catalog, after its publisher has upgraded."""
    return Sources(old.root, cli)


def release(sources, version, requires=None):
    body = f"Version {version}. 你好。\n"
    sources.skill("hello", body, version=version, requires=requires, files=SCRIPT)
    sources.release()


def items(cli, *command):
    return cli(*command, "--json").ok().data["items"]


def outcomes(cli, *command):
    return {item["name"]: item["outcome"] for item in items(cli, *command, "--yes")}


def installed(cli):
    """The scope, version and state of each copy of `hello`."""
    copies = items(cli, "status", "hello")
    return sorted((item["scope"], item["version"], item["state"]) for item in copies)


def pinned(cli):
    pins = cli("trust", "list", "--json").ok().data["pins"]
    return [(pin["signer"], pin["former_signers"]) for pin in pins]


def locked():
    return json.loads(Path("skillchop.lock").read_bytes())["skills"]


def placed(folder):
    return sorted(skill.parent.name for skill in Path(folder).glob("*/SKILL.md"))


def become_a_teammate(folder, monkeypatch):
    """Become a new user, in a clone of the project that has the lock file alone."""
    (folder / "clone").mkdir(parents=True)
    shutil.copy("skillchop.lock", folder / "clone")
    set_home(monkeypatch, folder)
    monkeypatch.setenv("SKILLCHOP_HOME", str(folder / "skillchop"))
    monkeypatch.chdir(folder / "clone")


def test_a_catalog_and_its_users(old, new, old_cli, cli, serve, home, tmp_path, monkeypatch):
    assert old_cli("--version").out == f"skillchop {old_cli.version}\n"
    old.settings("title: {en: Lab, zh: 实验室}\n")
    old.skill("shaky", version="1.0.0")
    old.skill("quiet", "Kilns burn coal.\n", version="1.0.0")
    first_signer = old.create_key()
    release(old, "1.0.0")
    old.yank("shaky@1.0.0", reason="wrong units")
    signer = old.maintain("key", "rotate").data["signer"]
    old.build()
    address = serve(old.site)
    old_site = shutil.copytree(old.site, tmp_path / "old-site")
    install = ["install", "--from", address, "--host", "claude-code", "--yes", "--json"]
    old_cli(*install, "hello", "quiet", "--scope", "user", "--signer", signer).ok()
    old_cli(*install, "hello", "--scope", "project").ok()
    old_cli("disable", "quiet").ok()
    user_skills = home / ".claude/skills"
    first_files = tree(".claude/skills")
    first_lock = Path("skillchop.lock").read_bytes()
    assert b"Version 1.0.0." in first_files["hello/SKILL.md"]

    # The user upgrades, and the site is still the old one.
    assert installed(cli) == [("project", "1.0.0", "intact"), ("user", "1.0.0", "intact")]
    assert pinned(cli) == [(signer, [first_signer])]
    cli("verify", address, "--signer", signer).ok()
    cli("verify", old.bundle("hello"), "--signer", first_signer).ok()
    cli("verify", user_skills / "hello").ok()
    assert [item["id"] for item in items(cli, "search", "kiln", "--from", address)] == ["quiet"]
    assert outcomes(cli, "sync") == {"hello": "unchanged"}
    assert {item["outcome"] for item in items(cli, "update", "--yes")} == {"unchanged"}
    cli("audit").ok()
    assert Path("skillchop.lock").read_bytes() == first_lock
    assert cli(*install, "shaky@1.0.0").error == "skillchop.yanked"
    with monkeypatch.context() as teammate:
        become_a_teammate(tmp_path / "teammate", teammate)
        cli("sync", "--signer", signer, "--yes").ok()
        assert tree(".claude/skills") == first_files
        cli(*install, "quiet").ok()
        assert placed(Path.home() / ".claude/skills") == ["quiet"]

    # The publisher upgrades, and builds over that site with the same key and release files.
    release_files = tree(old.root / "catalog/releases")
    assert new.build() == signer
    new.skill("quiet", "Kilns burn wood.\n", version="1.1.0")
    release(new, "1.1.0")
    new.build()
    new.run("verify").ok()
    assert release_files.items() < tree(new.root / "catalog/releases").items()
    assert [version["label"] for version in new.record("hello")["versions"]] == ["1.1.0", "1.0.0"]
    assert "wrong units" in new.record("shaky")["versions"][0]["yanked"]["reason"].values()

    cli("update", "--yes").ok()
    assert installed(cli) == [("project", "1.1.0", "intact"), ("user", "1.1.0", "intact")]
    assert (locked()["hello"]["version"], locked()["hello"]["signer"]) == ("1.1.0", signer)
    cli("audit").ok()
    assert cli("list", "--from", old_site, "--json").error == "revision_conflict"
    assert placed(user_skills) == ["hello"]
    cli("enable", "quiet").ok()
    assert "Kilns burn wood." in (user_skills / "quiet/SKILL.md").read_text()
    cli(*install, "hello@1.0.0", "--scope", "project").ok()  # Signed with the first key.
    assert tree(".claude/skills") == first_files

    # The stored key hands over to another, and the pin follows.
    last_signer = new.maintain("key", "rotate").data["signer"]
    new.build()
    cli("update", "--yes").ok()
    assert pinned(cli) == [(last_signer, [first_signer, signer])]


def test_an_update_that_was_cut_off_is_undone_or_finished(old, old_cli, cli):
    old.skill("hello", version="1.0.0")
    old.create_key()
    old.build()
    old.install("hello", "--scope", "project")
    old.skill("hello", "Better.\n", version="1.1.0")
    old.build()
    for moment, version in [("before", "1.0.0"), ("after", "1.1.0")]:
        command = [old_cli.venv / "bin/python", "-c", DYING, moment, "update", "--yes"]
        assert subprocess.run(command, capture_output=True).returncode == KILLED
        assert installed(cli) == [("project", version, "intact")]
        assert locked()["hello"]["version"] == version
        assert not list(Path(".claude").glob(".skillchop-*"))


@only_release("0.1.0")
def test_a_release_is_not_updated_to_a_draft_that_an_old_site_offers(old, cli):
    old.skill("hello")
    old.create_key()
    release(old, "1.0.0")
    old.build()
    old.install("hello", host="codex")
    old.skill("hello", "A draft.\n", version="1.1.0-draft")
    old.commit()
    old.build()
    assert old.record("hello")["version"] == "1.1.0-draft"
    assert cli("update", "--yes").ok().out.startswith("unchanged hello 1.0.0")


@only_release("0.1.0")
def test_a_skill_that_was_installed_without_its_requirements_gets_them(old, new, old_cli, cli):
    old.skill("hello", requires="manners")
    old.skill("manners")
    signer = old.create_key()
    old.build()
    install = ["install", "hello", "--from", old.site, "--host", "codex", "--scope", "project"]
    old_cli(*install, "--signer", signer, "--yes").ok()
    new.build()
    assert outcomes(cli, *install) == {"hello": "amended", "manners": "installed"}


@only_release("0.2.0")
def test_named_catalogs_collections_and_requirements(old, new, old_cli, cli, home):
    for name in ("hello", "manners", "plain"):
        old.skill(name, version="1.0.0")
    old.collections({"greetings": ["hello"]})
    signer = old.create_key()
    release(old, "1.0.0", requires="manners")
    old.build()
    old_cli("catalog", "add", "ours", old.site, "--signer", signer).ok()
    old_cli("install", "@greetings", "--host", "claude-code", "--yes").ok()
    old_cli("install", "@greetings", "--host", "kiro", "--scope", "project", "--yes").ok()
    old_cli("install", "plain@1.0.0", "--dir", "vendor", "--scope", "project", "--yes").ok()
    first_lock = Path("skillchop.lock").read_bytes()

    assert [(item["name"], item["signer"]) for item in items(cli, "catalog", "list")] == [
        ("ours", signer)
    ]
    assert "ours/manners" in cli("search", "manners").ok().out
    shutil.rmtree(".kiro")
    assert outcomes(cli, "sync") == {
        "hello": "installed",
        "manners": "installed",
        "plain": "unchanged",
    }
    cli("audit").ok()
    assert Path("skillchop.lock").read_bytes() == first_lock

    new.skill("manners", "Say please.\n", version="1.1.0")
    new.skill("plain", "Plainer.\n", version="1.1.0")
    release(new, "1.1.0", requires="manners")
    new.build()
    cli("update", "--yes").ok()
    assert installed(cli) == [("project", "1.1.0", "intact"), ("user", "1.1.0", "intact")]
    versions = {name: entry["version"] for name, entry in locked().items()}
    assert versions == {"hello": "1.1.0", "manners": "1.1.0", "plain": "1.0.0"}
    cli("audit").ok()

    # The collection brought hello, which brought manners.
    for scope, folder in [("user", home / ".claude/skills"), ("project", ".kiro/skills")]:
        assert placed(folder) == ["hello", "manners"]
        cli("uninstall", "@greetings", "--scope", scope, "--yes").ok()
        assert placed(folder) == []
    assert list(locked()) == placed("vendor") == ["plain"]


@only_release("0.2.0")
@pytest.mark.parametrize("is_replaced", [False, True], ids=["draft", "its commit after it"])
def test_a_pin_that_has_seen_a_draft_still_refuses_older_ones(
    old, new, old_cli, cli, home, tmp_path, is_replaced
):
    def deploy(name):
        old.build()
        return shutil.copytree(old.site, tmp_path / name)

    def refusals():
        """The error with which each draft is read, if any."""
        results = [cli("list", "--from", draft, "--json") for draft in drafts]
        return [result.error if result.code else None for result in results]

    old.skill("hello")
    old.create_key()
    old.commit()
    drafts = []
    for name in ("first", "second"):
        old.skill("hello", f"The {name} draft.\n")
        drafts.append(deploy(name))
    old.install("hello", host="codex")
    expected = ["revision_conflict", None]
    if is_replaced:
        old.git("checkout", ".")
        old.build()
        old_cli("update", "--yes").ok()
        expected = ["revision_conflict", "revision_conflict"]
    assert refusals() == expected

    # To trust another catalog, today's code writes all pins again.
    other = Sources(tmp_path / "other", cli)
    other.skill("other")
    other.create_key()
    assert len(list(home.rglob("drafts.json"))) == 1
    cli("catalog", "add", "other", other.site, "--signer", other.build()).ok()
    assert refusals() == expected
    assert not list(home.rglob("drafts.json"))

    new.skill("hello", "The third draft.\n")
    new.build()
    assert outcomes(cli, "update") == {"hello": "updated"}
    assert refusals() == ["revision_conflict", "revision_conflict"]


@only_release("0.2.0")
def test_approvals_and_run_receipts(old, new, old_cli, cli):
    old.tool("count", script="""print('{"count": 3}')\n""")
    old.create_key()
    old.build()
    old.install("a")
    Path("task.json").write_text("{}")
    run = ["run", "count", "--task", "task.json", "--json", "--run-id"]
    old_cli("approve", "count", "--yes").ok()
    old.run("approve", "count", "--yes").ok()
    old_cli(*run, "first").ok()

    assert len(cli("approve", "--list", "--json").ok().data["approvals"]) == 2
    assert "first" in cli("runs", "list").ok().out
    assert cli("runs", "show", "first", "--json").ok().json["status"] == "succeeded"
    assert cli(*run, "first").ok().data["replayed"]
    assert cli(*run, "installed").ok().data["output"] == {"count": 3}
    assert new.run(*run, "checkout").ok().data["output"] == {"count": 3}

    new.tool("count", script="""print('{"count": 4}')\n""")
    assert new.run(*run, "edited").code == 3
    new.run("approve", "count", "--yes").ok()
    assert new.run(*run, "approved").ok().data["output"] == {"count": 4}


@only_release("0.2.0")
def test_imports_update_and_keep_local_edits(old, new, cli, tmp_path):
    steps = "".join(f"Step {number}.\n" for number in range(1, 10))
    upstream = Sources(tmp_path / "upstream", cli)
    upstream.write("LICENSE", "Permission is hereby granted, free of charge, to any person")
    upstream.skill("manners", steps)
    upstream.commit()
    old.skill("own")
    old.commit()
    old.run("import", upstream.root.as_uri(), "manners", "--yes").ok()
    skill = old.root / "skills/manners/SKILL.md"
    skill.write_text(skill.read_text().replace("Step 1.", "Our step."))
    new.run("import", "--check").ok()

    upstream.skill("manners", steps.replace("Step 9.", "Their step."))
    commit = upstream.commit()
    assert new.run("import", "--check").code == 1
    new.run("import", "--update", "--yes").ok()
    merged = steps.replace("Step 1.", "Our step.").replace("Step 9.", "Their step.")
    assert skill.read_text().endswith(merged)
    new.build()
    origin = new.record("manners")["extensions"]["org.skillchop/upstream"]
    assert (origin["commit"], origin["modified"]) == (commit, True)


def test_the_users_skills_and_a_copy_for_each_host(old, old_cli, cli, serve, home):
    signer = old.create_key()
    release(old, "1.0.0")
    old.build()
    install = ["install", "hello", "--from", serve(old.site), "--signer", signer, "--yes"]
    for scope in ("user", "project"):
        old_cli(*install, "--host", "claude-code", "--host", "gemini", "--scope", scope).ok()
        old_cli(*install, "--host", "codex", "--scope", scope).ok()
    lock = Path("skillchop.lock").read_bytes()

    for scope in ("user", "project"):
        synced = items(cli, "sync", "--scope", scope, "--prune")
        assert [item["outcome"] for item in synced] == ["unchanged"] * 3
    users = json.loads((home / "skillchop/config/user.lock").read_bytes())["skills"]
    assert users["hello"]["hosts"] == ["claude-code", "codex", "gemini"]
    cli("uninstall", "hello", "--host", "gemini", "--scope", "project", "--yes").ok()
    assert Path("skillchop.lock").read_bytes() == lock.replace(b',\n        "gemini"', b"")
