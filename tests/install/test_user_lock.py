"""The user's own lock file, and `sync --scope user`."""

import json
import shutil

import pytest

from support import Sources, set_home, tree

SYNC = "sync", "--scope", "user"


@pytest.fixture
def lock(home):
    return home / "skillchop/config/user.lock"


@pytest.fixture
def address(lab, serve):
    """A site with releases of `a` and `b`."""
    lab.sources.skill("b", version="1.0.0")
    lab.release()
    return serve(lab.site)


@pytest.fixture
def move(lock, tmp_path, monkeypatch):
    """Go to a new machine, with the lock file alone. Return its home and its lock file."""

    def to_new_machine():
        new = tmp_path / "new home"
        (new / "skillchop/config").mkdir(parents=True)
        set_home(monkeypatch, new)
        monkeypatch.setenv("SKILLCHOP_HOME", str(new / "skillchop"))
        return new, shutil.copy(lock, new / "skillchop/config/user.lock")

    return to_new_machine


def entries(lock):
    return json.loads(lock.read_text())["skills"]


def versions(lock):
    return {key: (entry["version"], *entry["hosts"]) for key, entry in entries(lock).items()}


def outcomes(result):
    return {item["name"]: item["outcome"] for item in result.data["items"]}


def test_it_follows_each_command(lab, lock, address):
    lab.install("a", "b", source=address, host="claude-code,codex").ok()
    assert versions(lock) == dict.fromkeys("ab", ("1.0.0", "claude-code", "codex"))
    lab.release("1.1.0")
    lab.run("update").ok()
    lab.run("uninstall", "b", "--host", "codex").ok()
    assert versions(lock) == {"a": ("1.1.0", "claude-code", "codex"), "b": ("1.0.0", "claude-code")}
    assert json.loads(lock.read_text())["schema_version"] == 1
    lab.run("uninstall", "a", "b").ok()
    assert entries(lock) == {}


def test_a_new_machine_gets_the_same_files_once_it_trusts_the_signer(lab, address, move):
    lab.install("a", "b", source=address).ok()
    lab.release("1.1.0")
    new, lock = move()
    before = lock.read_bytes()
    assert "run `skillchop sync --scope user`" in lab.cli("status").ok().out
    assert lab.run(*SYNC).error == "skillchop.trust_needed"
    lab.run(*SYNC, "--signer", lab.signer).ok()
    assert tree(new / ".claude/skills") == tree(lab.skills) != {}
    assert lock.read_bytes() == before


def test_it_names_nothing_by_this_machines_home(lab, home, lock, move):
    shutil.copytree(lab.site, home / "site")
    lab.install("a", "--dir", home / "agent", source=home / "site", host=None).ok()
    assert (entries(lock)["a"]["address"], versions(lock)["a"][1]) == ("~/site", "dir:~/agent")
    new, _ = move()
    (home / "site").rename(new / "site")
    lab.run(*SYNC, "--signer", lab.signer).ok()
    assert tree(new / "agent") == tree(home / "agent") != {}
    assert outcomes(lab.run(*SYNC, "--prune").ok()) == {"a": "unchanged"}


def test_hosts_may_differ_in_version_and_catalog(lab, home, lock, address, move, serve, tmp_path):
    lab.install("a", source=address, host="kiro").ok()
    lab.release("1.1.0")
    lab.install("a", source=address).ok()
    other = Sources(tmp_path / "other", lab.cli)
    other.skill("a", "Another.\n", version="7.0.0")
    other.settings("publish: all\n")
    signer = other.create_key()
    other.build()
    lab.install("a", source=serve(other.site), signer=signer, host="trae").ok()
    assert versions(lock) == {
        "a": ("1.1.0", "claude-code"),
        "a#kiro": ("1.0.0", "kiro"),
        "a#trae": ("7.0.0", "trae"),
    }
    assert json.loads(lock.read_text())["schema_version"] == 2
    new, new_lock = move()
    lab.run(*SYNC, "--signer", lab.signer)
    lab.run(*SYNC, "--signer", signer).ok()
    for folder in (".claude", ".kiro", ".trae"):
        assert tree(new / folder) == tree(home / folder) != {}
    lab.run("update").ok()
    assert versions(new_lock) == {
        "a": ("1.1.0", "claude-code", "kiro"),
        "a#trae": ("7.0.0", "trae"),
    }


@pytest.mark.parametrize("command", [SYNC, ("update",), ("uninstall", "b")])
def test_it_starts_from_the_receipts(lab, lock, address, command):
    lab.install("a", "b", source=address).ok()
    lab.cli("disable", "a").ok()
    before = entries(lock)
    lock.unlink()
    lab.run(*command, "--dry-run").ok()
    assert not lock.exists()
    lab.run(*command).ok()
    assert entries(lock) == {name: before[name] for name in before if name not in command}
    assert not lab.status("a")["enabled"]


def test_an_empty_file_is_filled_and_prunes_nothing(lab, lock):
    lab.install("a").ok()
    lock.write_text("\n")
    assert outcomes(lab.run(*SYNC, "--prune").ok()) == {"a": "unchanged"}
    assert list(entries(lock)) == ["a"]


def test_without_a_file_or_a_skill_there_is_nothing_to_sync(lab, lock):
    assert (lab.run(*SYNC, "--prune").error, lock.exists()) == ("not_found", False)


@pytest.mark.parametrize("provider", ["other", "lab"])
def test_an_install_before_sync_loses_no_entry(lab, address, move, tmp_path, provider):
    lab.release("1.1.0")
    lab.install("a@1.0.0", "b", source=address).ok()
    _, lock = move()
    before = entries(lock)
    lab.install("a", source=address, host="kiro").ok()
    other = Sources(tmp_path / "elsewhere" / provider, lab.cli)
    other.skill("b", "Another.\n")
    other.settings("publish: all\n")
    signer = other.create_key()
    other.build()
    namesake = lab.install("b", source=other.site, signer=signer).ok()
    assert "keeps its entry" in " ".join(namesake.data["items"][0]["notes"])
    lab.run("update").ok()
    lab.run("uninstall", "b").ok()
    assert versions(lock)["a#kiro"] == ("1.1.0", "kiro")
    assert entries(lock).items() > before.items()


@pytest.mark.parametrize("locked", ["1.0.0", "1.1.0"])
def test_sync_moves_to_a_file_that_is_ahead_or_behind(lab, lock, address, locked):
    lab.release("1.1.0")
    lab.install(f"a@{locked}", source=address).ok()
    from_elsewhere = lock.read_bytes()
    lab.install("a@1.1.0" if locked == "1.0.0" else "a@1.0.0", source=address).ok()
    lock.write_bytes(from_elsewhere)
    lab.run("update").ok()
    assert lock.read_bytes() == from_elsewhere
    lab.run(*SYNC).ok()
    assert lab.status()["version"] == locked


def test_only_prune_removes_and_never_a_preview(lab, lock, address, tmp_path):
    lab.install("a", source=address).ok()
    without_b = lock.read_bytes()
    lab.install("b", source=address).ok()
    lock.write_bytes(without_b)
    trial = Sources(tmp_path / "trial", lab.cli)
    trial.skill("c")
    lab.install("c", source=trial.site, signer=trial.build("--preview")).ok()
    assert lock.read_bytes() == without_b
    assert "`skillchop sync --scope user --prune` removes it" in lab.cli("status", "b").out
    assert outcomes(lab.run(*SYNC).ok()) == {"a": "unchanged", "b": "unchanged"}
    assert lab.run(*SYNC, "a", "--prune").code == 2
    assert outcomes(lab.run(*SYNC, "--prune").ok()) == {"a": "unchanged", "b": "uninstalled"}
    assert sorted(path.name for path in lab.skills.iterdir()) == ["a", "c"]


def test_a_skill_that_is_there_is_locked_without_a_question(lab, lock, address):
    lab.install("a", source=address).ok()
    lock.write_text('{"schema_version": 1, "skills": {}}')
    assert outcomes(lab.cli("install", "a", "--from", address, "--json").ok()) == {"a": "unchanged"}
    assert versions(lock) == {"a": ("1.0.0", "claude-code")}


def test_a_hosts_other_folder_is_left_alone(lab, lock, address, tmp_path, monkeypatch):
    lab.install("a", source=address).ok()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "work"))
    lock.write_text('{"schema_version": 1, "skills": {}}')
    lab.run(*SYNC, "--prune").ok()
    assert (lab.skills / "a/SKILL.md").exists()


@pytest.mark.parametrize("exists", [True, False])
def test_it_is_written_through_a_link(lab, home, lock, exists):
    (real := home / "dotfiles/skills.lock").parent.mkdir()
    if exists:
        real.write_text('{"schema_version": 1, "skills": {}}')
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.symlink_to(real)
    lab.install("a").ok()
    assert (lock.is_symlink(), list(entries(real))) == (True, ["a"])


def test_dotfiles_that_are_not_cloned_yet_are_not_made(lab, home, lock):
    lock.parent.mkdir(parents=True, exist_ok=True)
    lock.symlink_to(home / "dotfiles/skills.lock")
    assert "was not changed" in lab.install("a").ok().data["notices"][0]
    assert not (home / "dotfiles").exists()


@pytest.mark.parametrize(
    "text", ["{", "<<<<<<< HEAD\n", '{"schema_version": 9}', '{"schema_version": 1, "skills": 1}']
)
def test_a_damaged_file_stops_only_sync_and_is_kept(lab, lock, address, text):
    lab.install("a", source=address).ok()
    lock.write_text(text)
    [notice] = lab.install("b", source=address).ok().data["notices"]
    assert notice.startswith(f"{lock} was not changed")
    assert lab.status("a")["state"] == "intact"
    assert lab.run(*SYNC, "--prune").code == 1
    lab.maintain("yank", "a@1.0.0", "--reason", "It deletes files")
    assert outcomes(lab.run("update")) == {"a": "disabled", "b": "unchanged"}
    lab.run("uninstall", "b").ok()
    assert lock.read_text() == text


@pytest.mark.parametrize(
    ("field", "value"), [("address", "site"), ("address", "~x/site"), ("hosts", ["dir:agent"])]
)
def test_a_path_that_depends_on_the_current_folder_is_refused(lab, lock, field, value):
    lab.install("a").ok()
    document = json.loads(lock.read_text())
    document["skills"]["a"][field] = value
    lock.write_text(json.dumps(document))
    assert lab.run(*SYNC).found == [("lock.invalid", str(lock), 1)]
