import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillchop.install.write import swap
from support import tree

pytestmark = pytest.mark.usefixtures("own_temporary_folder")

KILLED = 99
# Dies, with no clean-up, before its Nth write. A line in a loop counts for its first two turns.
DYING = f"""
import collections, os, sys, traceback
from skillchop.cli import main

left, turns = int(sys.argv[1]), collections.Counter()

def before(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if writes or event in ("os.rename", "os.remove", "os.rmdir", "os.symlink"):
        frames = traceback.walk_stack(sys._getframe())
        place = tuple(line for f, line in frames if "skillchop.install" in f.f_globals["__name__"])
        turns[event, place] += 1
        left -= bool(place) and turns[event, place] <= 2
        if not left:
            os._exit({KILLED})

sys.addaudithook(before)
main(sys.argv[2:])
"""


def start(*arguments):
    command = ["skillchop", *map(str, arguments), "--yes", "--json"]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


@pytest.mark.only_on("posix")
@pytest.mark.parametrize(
    ("verb", "is_signed"),
    [*itertools.product(["install", "update"], [True, False]), ("uninstall", True)],
)
def test_killed_at_any_step_it_leaves_no_mixture_and_loses_nothing(
    lab, repo, home, tmp_path, monkeypatch, verb, is_signed
):
    (project := home / "project").mkdir()
    monkeypatch.chdir(project)
    folder, lock = project / ".claude/skills", project / "skillchop.lock"
    source = [lab.site, "--signer", lab.signer] if is_signed else [repo.url]
    install = ["a", "--scope", "project", "--host", "claude-code", "--from", *source]
    arguments = install if verb == "install" else ["a", "--force"]
    command = [verb, *map(str, arguments), "--yes"]
    if verb != "install":
        lab.run("install", *install).ok()
        (folder / "a/notes.md").write_text("mine")
        lab.publish(version="1.1.0")
        repo.push("a", version="1.1.0")
    shutil.rmtree(home / "skillchop/cache", ignore_errors=True)
    saved, old = shutil.copytree(home, tmp_path / "saved"), tree(folder)
    lab.cli(*command).ok()
    new, final_lock = tree(folder), lock.read_text()
    seen = []
    for step in itertools.count(1):
        shutil.rmtree(home)
        shutil.copytree(saved, home)
        monkeypatch.chdir(project)
        ended = subprocess.run(
            [sys.executable, "-c", DYING, str(step), *command], capture_output=True
        )
        if ended.returncode != KILLED:
            assert ended.returncode == 0, ended.stderr
            break
        seen.append(tree(folder))
        assert seen[-1] in (old, new, {})

        items = lab.cli("status", "--json").ok().data["items"]
        assert tree(folder) in (old, new)
        assert not list(project.glob(".claude/.skillchop-*"))
        in_lock = json.loads(lock.read_text())["skills"].values() if lock.exists() else []
        assert [i["fingerprint"] for i in items] == [entry["fingerprint"] for entry in in_lock]
        assert [(i["changed"], i["removed"]) for i in items] == [([], [])] * bool(tree(folder))
        assert [note.read_text() for note in home.rglob("notes.md")] == ["mine"] * bool(old)
        if tree(folder) == old:
            lab.cli(*command).ok()
        assert (tree(folder), lock.read_text()) == (new, final_lock)
    assert all(state in seen for state in (old, new, {}))


def assert_each_kill_is_mended(lab, home, tmp_path, command, state):
    """After a kill at any write, and the same command again, `state` is as if it had run once."""
    here = Path.cwd()
    shutil.rmtree(home / "skillchop/cache", ignore_errors=True)
    saved = shutil.copytree(home, tmp_path / "saved", symlinks=True)
    command, before = [*map(str, command), "--yes"], state()
    lab.cli(*command).ok()
    after = state()
    assert after != before
    for step in itertools.count(1):
        shutil.rmtree(home)
        shutil.copytree(saved, home, symlinks=True)
        os.chdir(here)
        dying = [sys.executable, "-c", DYING, str(step), *command]
        ended = subprocess.run(dying, capture_output=True)
        if ended.returncode != KILLED:
            assert (ended.returncode, step > 3) == (0, True), ended.stderr
            return
        lab.cli("status").ok()
        if state() != after:
            lab.cli(*command).ok()
        assert state() == after


@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_killed_while_it_starts_and_changes_the_users_lock_file(lab, home, tmp_path, verb):
    lab.publish("b")
    lab.install("a", "b").ok()
    (lock := home / "skillchop/config/user.lock").unlink()
    lock.symlink_to(home / "dotfile")
    command = [verb, "a"]
    if verb == "install":
        command += ["--from", lab.site, "--host", "codex"]

    def state():
        return lock.exists() and lock.read_text(), tree(lab.skills), tree(home / ".agents")

    assert_each_kill_is_mended(lab, home, tmp_path, command, state)


@pytest.mark.parametrize("change", ["link", "copy to link", "link to copy", "uninstall"])
def test_killed_around_a_link_it_leaves_the_linked_folder(lab, repo, home, tmp_path, change):
    own, placed = repo.root / "skills/a", lab.skills / "a"
    files = tree(own)
    install = ["install", own, "--host", "claude-code", "--force"]
    command = [*install, "--link"]
    if change == "copy to link":
        lab.run(*install).ok()
        (placed / "notes.md").write_text("mine")
    elif change != "link":
        lab.run(*command).ok()
        command = install if change == "link to copy" else ["uninstall", "a"]

    def state():
        assert tree(own) == files
        assert not list(home.glob(".claude/.skillchop-*"))
        lock = home / "skillchop/config/user.lock"
        items = lab.cli("status", "--json").data["items"]
        backups = [tree(each) for each in home.glob("skillchop/data/backups/*")]
        states = [item["state"] for item in items]
        return (
            placed.is_symlink(),
            tree(placed),
            states,
            backups,
            lock.exists() and lock.read_text(),
        )

    assert_each_kill_is_mended(lab, home, tmp_path, command, state)


def test_killed_while_sync_merges_removes_and_adds_a_host(lab, home, tmp_path, serve, monkeypatch):
    (home / "project").mkdir()
    monkeypatch.chdir(home / "project")
    lab.write_skills(b=None, c=None)
    lab.publish("d")
    address = serve(lab.site)

    def git(*arguments):
        identity = ["-c", "user.name=T", "-c", "user.email=t@example.org"]
        subprocess.run(["git", *identity, *arguments], capture_output=True)

    git("init", "-b", "ours")
    lab.install("a", "b", "--scope", "project", source=address).ok()
    git("add", "skillchop.lock", ".claude/.gitattributes")
    git("commit", "-m", "a and b")
    git("checkout", "-b", "theirs")
    lab.install("d", "--scope", "project", source=address).ok()
    git("commit", "-am", "d")
    git("checkout", "ours")
    lab.run("sync").ok()
    lab.install("c", "--scope", "project", source=address).ok()
    lock = json.loads(Path("skillchop.lock").read_text())
    lock["skills"]["a"]["hosts"] = ["codex"]
    Path("skillchop.lock").write_text(json.dumps(lock, indent=2) + "\n")
    git("commit", "-am", "c, and a for another host")
    git("merge", "theirs")
    assert "<<<<<<<" in Path("skillchop.lock").read_text()

    def state():
        files = tree(home / "project")
        kept = {name: files[name] for name in files if not re.match(r"\.git/|.*\.tmp$", name)}
        return kept, lab.cli("status").out

    assert_each_kill_is_mended(lab, home, tmp_path, ["sync", "--host", "kiro"], state)


def test_several_at_once_leave_one_whole_skill(lab, home):
    lab.install("a").ok()
    (lab.skills / "a/notes.md").write_text("mine")
    for version in ("2", "3", "4"):
        lab.publish(version=version, files={f"{n}.md": version for n in range(100)})
        install = ["install", "a", "--from", lab.site, "--force"]
        commands = [install, ["update", "--force"], ["uninstall", "a", "--force"], install]
        for process in [start(*command) for command in commands]:
            result = json.loads(process.communicate()[0])
            assert result.get("error", {}).get("code") in (None, "revision_conflict", "not_found")
        states = [item["state"] for item in lab.cli("status", "--json").data["items"]]
        assert states == ["intact"] * bool(tree(lab.skills))
        assert [note.read_text() for note in home.rglob("notes.md")] == ["mine"]
        assert [path.name for path in lab.skills.parent.iterdir()] == ["skills"]


def test_installs_at_once_all_reach_the_lock_file(lab):
    lab.sources.skill("b")
    lab.publish("c")
    options = ["--from", lab.site, "--signer", lab.signer, "--host", "codex", "--scope", "project"]
    for process in [start("install", name, *options) for name in "abc"]:
        assert json.loads(process.communicate()[0])["status"] == "succeeded"
    assert list(json.loads(Path("skillchop.lock").read_text())["skills"]) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("fault", "outcomes"),
    [
        (KeyboardInterrupt(), ["installed", "cancelled", "cancelled"]),
        (OSError(28, "No space left on device"), ["installed", "failed", "installed"]),
    ],
)
def test_finished_installs_stay_reported_after_a_fault(lab, monkeypatch, fault, outcomes):
    lab.sources.skill("b")
    lab.publish("c")
    unpack = swap._unpack

    def failing(archive, folder):
        unpack(archive, folder)
        if b"name: b" in archive.read("SKILL.md"):
            raise fault

    monkeypatch.setattr("skillchop.install.write.swap._unpack", failing)
    result = lab.install("--all")
    assert result.json["status"] == "partial"
    assert [item["outcome"] for item in result.data["items"]] == outcomes
    assert [path.name for path in lab.skills.parent.iterdir()] == ["skills"]
    assert not (lab.skills / "b").exists()


def test_a_half_unpacked_skill_is_not_mistaken_for_the_old_one(lab, monkeypatch):
    lab.publish(files={"old/a/SKILL.txt": "Not the folder that was moved away."})
    unpack = swap._unpack

    def failing(archive, folder):
        unpack(archive, folder)
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(swap, "_unpack", failing)
    assert lab.install("a").code == 1
    assert not tree(lab.skills.parent)


@pytest.mark.parametrize(("old", "new"), [("tides", "plugin:tides"), ("plugin:tides", "tides")])
def test_killed_while_it_swaps_a_plugin_and_its_skill(
    lab, tides, home, tmp_path, monkeypatch, old, new
):
    (project := home / "project").mkdir()
    monkeypatch.chdir(project)
    lab.install(old, "--scope", "project").ok()
    (project / ".claude/skills/tides/notes.md").write_text("mine")

    def state():
        items = lab.cli("status", "--json").ok().data["items"]
        locked = json.loads((project / "skillchop.lock").read_text())["skills"]
        assert [(item["name"], item["state"]) for item in items] == [(n, "intact") for n in locked]
        assert len(items) < 2
        assert [note.read_text() for note in home.rglob("notes.md")] == ["mine"]
        return tree(project / ".claude/skills"), locked

    command = ["install", new, "--from", lab.site, "--scope", "project", "--force"]
    assert_each_kill_is_mended(lab, home, tmp_path, command, state)
