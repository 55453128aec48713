"""A project that other people change, and that moves."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import tree

BASH = "allowed-tools: Bash\n"


@pytest.fixture
def address(lab, project, serve):
    """`a` 1.0.0 is in the project, for claude-code and codex."""
    lab.release()
    served = serve(lab.site)
    lab.install("a", "--scope", "project", "--host", "codex", source=served).ok()
    return served


@pytest.fixture
def pull(lab, project, address, tmp_path, monkeypatch):
    """A teammate runs a command in a copy; its lock file and the named folders then arrive."""

    def run(*command, folders=()):
        theirs = shutil.copytree(project, tmp_path / "theirs")
        with monkeypatch.context() as them:
            them.setenv("SKILLCHOP_HOME", str(tmp_path / "them"))
            them.chdir(theirs)
            lab.run("sync", "--signer", lab.signer).ok()
            lab.run(*command).ok()
        shutil.copy(theirs / "skillchop.lock", project)
        for folder in folders:
            shutil.copytree(theirs / folder, project / folder, dirs_exist_ok=True)

    return run


def outcomes(result):
    return [item["outcome"] for item in result.data["items"]]


def test_a_new_host_does_not_move_the_project_past_new_powers(lab, project, address):
    lab.release("1.1.0", header=BASH)
    before = tree(project)
    held = lab.install("a", "--scope", "project", source=address, host="qwen")
    assert (held.code, outcomes(held), tree(project)) == (3, ["held"] * 3, before)


@pytest.mark.parametrize("edited", [".claude", ".agents"])
def test_one_held_copy_holds_the_projects_others_and_no_more(lab, project, address, edited):
    lab.install("a", source=address).ok()
    (project / edited / "skills/a/SKILL.md").write_text("mine")
    lab.release("1.1.0")
    before = tree(project)
    assert outcomes(lab.run("update")) == ["held", "held", "updated"]
    assert tree(project) == before


@pytest.mark.parametrize(("hosts", "left"), [([], []), (["--host", "codex"], ["claude-code"])])
def test_update_leaves_what_a_teammate_took_out_of_the_lock(lab, project, pull, hosts, left):
    pull("uninstall", "a", *hosts)
    lab.release("1.1.0")
    codex = lab.run("update").ok().data["items"][1]
    assert (codex["outcome"], codex["version"]) == ("unchanged", "1.0.0")
    assert "not in skillchop.lock" in codex["notes"][0]
    entries = json.loads((project / "skillchop.lock").read_text())["skills"].values()
    assert [host for entry in entries for host in entry["hosts"]] == left


@pytest.mark.parametrize("litter", [False, True])
def test_a_moved_project_is_told_to_sync_and_goes_on_from_its_folders(lab, project, pull, litter):
    lab.release("1.1.0", header=BASH)
    pull("update", "--accept-powers", "a")
    assert "a 1.1.0 for codex, but 1.0.0 is installed" in lab.cli("status").ok().out
    if litter:
        (project / ".claude/skills/a/.DS_Store").touch()
    os.chdir(project.rename(project.with_name("moved")))
    assert [one["installed"] for one in lab.cli("status", "--json").data["unsynced"]] == [None] * 2
    for command in (["status", "a"], ["update", "--yes"]):
        assert "run `skillchop sync`" in lab.cli(*command).ok().out
    assert lab.run("sync").error == "skillchop.new_powers"
    assert outcomes(lab.run("sync", "--accept-powers", "a").ok()) == ["updated"] * 2
    assert lab.cli("status", "--json").data["unsynced"] == []


def test_an_earlier_version_that_verifies_needs_no_receipt(lab, project, pull, teammate):
    lab.release("1.1.0", header=BASH)
    pull("update", "--accept-powers", "a")
    teammate(".claude")
    assert lab.run("sync", "--signer", lab.signer).error == "skillchop.new_powers"
    result = lab.run("sync", "--signer", lab.signer, "--accept-powers", "a").ok()
    assert outcomes(result) == ["updated", "installed"]
    assert (result.data["items"][0]["from_version"], "backup" in result.data["items"][0]) == (
        "1.0.0",
        False,
    )


def test_line_ends_are_not_blamed_for_an_edit(lab, address, teammate):
    (teammate(".claude") / ".claude/skills/a/SKILL.md").write_text("mine")
    message = lab.run("sync", "--signer", lab.signer).json["error"]["message"]
    assert message.endswith("differs in SKILL.md")


def test_a_project_behind_a_link_is_the_same_project(lab, project, address):
    project.symlink_to(project.rename(project.with_name("moved")))
    os.chdir(project)
    assert outcomes(lab.run("sync").ok()) == ["unchanged"] * 2
    assert lab.status("--host", "codex")["state"] == "intact"
    lab.run("uninstall", "a").ok()
    assert list(tree(project)) == ["skillchop.lock"]


def test_update_waits_for_a_committed_copy_that_has_no_receipt(lab, project, address, pull):
    pull(
        "install", "a", "--from", address, "--scope", "project", "--host", "kiro", folders=[".kiro"]
    )
    lab.release("1.1.0")
    before = tree(project)
    assert "run `skillchop sync`" in lab.cli("update", "--yes").ok().out
    assert tree(project) == before


def test_powers_that_came_with_a_pull_are_said_to_be_in_place(lab, project, pull):
    lab.release("1.1.0", header=BASH)
    pull("update", "--accept-powers", "a", folders=[".claude", ".agents"])
    error = lab.run("sync").json["error"]
    assert (error["code"], "already in place" in error["message"]) == ("skillchop.new_powers", True)
    assert "`skillchop disable a`" in error["details"]["hint"]
    lab.cli("disable", "a").ok()
    assert tree(project / ".claude/skills") == {}
    assert outcomes(lab.run("sync", "--accept-powers", "a").ok()) == ["adopted"] * 2


def test_a_change_of_the_lock_alone_is_a_plan_too(lab, project, address, serve):
    lab.install("a@1.0.0", "--scope", "project", source=address).ok()
    mirror, before = serve(lab.site), tree(project)
    command = ["install", "a", "--scope", "project", "--from", mirror]
    plan = lab.cli(*command, "--json").data["plan"]
    assert f"  skillchop.lock: address {address} -> {mirror}; exact true -> false" in plan
    assert tree(project) == before
    assert outcomes(lab.run(*command).ok()) == ["amended"] * 2
    assert mirror in (project / "skillchop.lock").read_text()


def test_the_plan_of_a_fresh_clone_says_that_an_exact_version_moves(lab, address, teammate):
    lab.install("a@1.0.0", "--scope", "project", source=address).ok()
    lab.release("1.1.0")
    teammate()
    plan = lab.install("a", "--scope", "project", "--dry-run", source=address).ok()
    [line] = [note for note in plan.data["items"][0]["notes"] if "skillchop.lock" in note]
    assert "version 1.0.0 -> 1.1.0" in line
    assert "exact true -> false" in line


@pytest.mark.only_on("posix")
def test_sync_restores_a_lost_mode_without_the_catalog(lab, project, address):
    (script := project / ".claude/skills/a/scripts/run.sh").chmod(0o644)
    found = lab.status("--host", "claude-code")
    assert (found["state"], found["not_executable"]) == ("modes_lost", ["scripts/run.sh"])
    shutil.rmtree(lab.site)
    assert outcomes(lab.run("sync").ok()) == ["amended", "unchanged"]
    assert os.access(script, os.X_OK)


def test_status_outlives_a_damaged_lock_file(lab, project, address):
    Path(project, "skillchop.lock").write_text("<<<<<<< HEAD")
    result = lab.cli("status", "--json").ok()
    assert (len(result.data["items"]), "cannot be read" in result.data["notices"][0]) == (2, True)
