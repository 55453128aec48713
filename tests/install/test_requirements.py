"""`metadata.requires`: a skill is placed with what it needs, or not at all."""

import json
import shutil
from unittest.mock import Mock

import pytest

from skillchop.install.state import receipts
from skillchop.install.write import swap

DIAMOND = {"top": "left, right", "left": ["base"], "right": "base", "base": None}
CYCLE = {"one": "two", "two": "three", "three": "one"}


def outcomes(result):
    return {item["name"]: item["outcome"] for item in result.data["items"]}


def item(result, name):
    [named] = [item for item in result.data["items"] if item["name"] == name]
    return named


def versions(lab):
    return {item["name"]: item["version"] for item in lab.cli("status", "--json").data["items"]}


def locked(project):
    return json.loads((project / "skillchop.lock").read_bytes())["skills"]


def publish(lab, *arguments, **skills):
    lab.write_skills(*arguments, **skills)
    lab.sources.build()


@pytest.fixture
def disk_full_for(monkeypatch):
    """Make writing the skill of this name fail."""
    unpack = swap._unpack

    def fail_for(name):
        def failing(archive, folder):
            if f"name: {name}\n".encode() in archive.read("SKILL.md"):
                raise OSError(28, "No space left on device")
            unpack(archive, folder)

        monkeypatch.setattr(swap, "_unpack", failing)

    return fail_for


@pytest.mark.parametrize(
    ("skills", "named", "placed"),
    [
        (DIAMOND, "top", "base left right top"),
        (CYCLE, "two", "one three two"),
        ({"x": "x a"}, "x", "a x"),
        ({"x": "git python>=3.11 API_KEY ../a"}, "x", "x"),
        ({"x": {"bins": ["a"]}}, "x", "x"),
    ],
)
def test_a_skill_brings_each_that_it_needs_once(lab, scope, skills, named, placed):
    publish(lab, **skills)
    names = [item["name"] for item in scope.install(named).ok().data["items"]]
    assert (" ".join(sorted(names)), scope.placed()) == (placed, placed)
    assert {*outcomes(scope.install(named).ok()).values()} == {"unchanged"}


def test_the_plan_shows_requirements_with_their_powers(lab, answers):
    publish(lab, x="a, git")
    answers.append("y")
    trust = ["--signer", lab.signer, "--host", "claude-code"]
    plan = lab.cli("install", "x", "--from", lab.site, *trust).ok().err
    requirement, dependent = plan.split("Install x")
    assert "power: script: scripts/run.sh" in requirement
    assert "needed by x" in requirement
    assert "no skill of its catalog: git" in dependent


def test_requirements_are_those_of_the_version_that_is_installed(lab, scope):
    for version, requires in (("1.0.0", "old"), ("2.0.0", "new")):
        lab.write_skills(version, x=requires, **{requires: None})
        lab.maintain("release")
    scope.install("x@1.0.0").ok()
    assert scope.placed() == "old x"


def test_a_former_name_brings_the_renamed_skill(lab, scope):
    lab.write_skills(x="former")
    lab.sources.skill("a", header="metadata:\n  aliases: [former]\n")
    lab.sources.build()
    assert item(scope.install("x").ok(), "x")["requires"] == ["a"]
    assert item(lab.run("uninstall", "a").ok(), "a")["needed_by"] == ["x"]


def test_a_yanked_requirement_stops_all_that_need_it_and_no_other(lab, scope):
    lab.write_skills(**DIAMOND | {"right": None})
    lab.maintain("release")
    lab.maintain("yank", "base@1.0.0", "--reason", "wrong units")
    result = scope.install("top", "a")
    assert (result.code, scope.placed()) == (1, "a")
    assert "wrong units" in item(result, "top")["error"]["message"]
    assert scope.install("top", "base@1.0.0").error == "skillchop.yanked"
    assert scope.install("top", "base@7").error == "not_found"
    assert scope.placed() == "a"
    scope.install("top", "base@1.0.0", "--accept-yanked").ok()
    assert scope.placed() == "a base left right top"


def test_a_requirement_that_gains_powers_holds_what_needs_it(lab, scope):
    publish(lab, **DIAMOND)
    scope.install("left").ok()
    lab.write_skills("2.0.0", script=True, base=None)
    publish(lab, "2.0.0", left="base")
    for result in (lab.run("update"), lab.run("update", "left"), scope.install("top")):
        assert (result.code, result.error) == (3, "skillchop.new_powers")
        assert "--accept-powers base" in result.hint
    assert versions(lab) == {"base": "1.0.0", "left": "1.0.0"}
    lab.run("update", "left", "--accept-powers", "base").ok()
    assert versions(lab) == {"base": "2.0.0", "left": "2.0.0"}


@pytest.mark.parametrize("command", ["update", "install"])
def test_a_new_version_brings_no_powers_through_a_new_requirement(lab, scope, command):
    publish(lab, x=None)
    scope.install("x").ok()
    publish(lab, "2.0.0", x="harmless", harmless="a")

    def run(*options):
        return lab.run("update", *options) if command == "update" else scope.install("x", *options)

    held = run("--accept-powers", "x")
    assert (held.code, held.error, versions(lab)) == (3, "skillchop.new_powers", {"x": "1.0.0"})
    run("--accept-powers", "a").ok()
    assert versions(lab) == {"a": "1.0.0", "harmless": "2.0.0", "x": "2.0.0"}


def test_update_brings_a_requirement_without_powers_but_none_that_was_removed(lab, scope):
    publish(lab, x=None)
    scope.install("x").ok()
    publish(lab, "2.0.0", x="y", y=None)
    assert outcomes(lab.run("update").ok()) == {"x": "updated", "y": "installed"}
    lab.run("uninstall", "y").ok()
    note = "it needs y, which is not installed for claude-code"
    assert item(lab.run("update").ok(), "x")["notes"] == [note]
    assert (scope.placed(), note in lab.cli("status").out) == ("x", True)
    assert outcomes(scope.install("x").ok()) == {"x": "unchanged", "y": "installed"}


@pytest.mark.parametrize(
    ("skills", "named", "failing", "placed"),
    [
        (DIAMOND, "top", "base", ""),
        (DIAMOND, "top", "right", "base left"),
        *((CYCLE, "one", failing, "") for failing in CYCLE),
    ],
)
def test_a_requirement_that_cannot_be_written_stops_what_needs_it(
    lab, scope, project, disk_full_for, skills, named, failing, placed
):
    publish(lab, **skills)
    disk_full_for(failing)
    result = scope.install(named)
    assert (result.code, outcomes(result)[named], scope.placed()) == (1, "failed", placed)
    assert " ".join(versions(lab)) == placed
    assert lab.cli("status", "--json").data["unsynced"] == []


@pytest.mark.parametrize(
    ("state", "version", "note"),
    [
        ("plain", "2.0.0", "needed by x"),
        ("exact", "1.0.0", "it stays at 1.0.0: that exact version was asked for"),
        ("edited", "1.0.0", "it stays at 1.0.0: it has your edits"),
        ("yanked", "1.0.0", "it stays at 1.0.0: no later version is on offer"),
        ("disabled", "2.0.0", "it is disabled, and stays so"),
    ],
)
def test_a_requirement_that_is_installed_already(lab, scope, state, version, note):
    lab.write_skills(x="y", y=None)
    lab.maintain("release")
    scope.install("y@1.0.0" if state == "exact" else "y").ok()
    if state == "edited":
        (scope.skills / "y/SKILL.md").write_text("mine")
    if state == "disabled":
        lab.cli("disable", "y").ok()
    if state == "yanked":
        lab.maintain("yank", "y@1.0.0", "--reason", "wrong units")
    else:
        lab.write_skills("2.0.0", y=None)
        lab.maintain("release")
    result = scope.install("x").ok()
    assert versions(lab) == {"x": "1.0.0", "y": version}
    assert note in item(result, "y")["notes"]
    assert ("skillchop enable y" in str(item(result, "x")["notes"])) == (state == "disabled")
    assert lab.status("y")["automatic"] is False


def test_a_namesake_from_another_catalog_is_no_requirement(lab, scope, tmp_path):
    other = type(lab)(type(lab.sources)(tmp_path / "other", lab.cli), lab.cli, tmp_path)
    other.install("a", "--scope", scope.name).ok()
    publish(lab, x="a")
    assert (scope.install("x").error, scope.placed()) == ("skillchop.occupied", "a")


def test_uninstall_and_disable_say_who_still_needs_a_skill(lab, scope):
    publish(lab, **DIAMOND)
    scope.install("top").ok()
    assert "still needed by left, right" in lab.cli("disable", "base").ok().out
    assert "still needed by right\n" in lab.cli("disable", "base", "left").ok().out
    assert "it needs base, which is disabled" in lab.cli("enable", "left").ok().out
    assert "still needed by right\n" in lab.cli("uninstall", "base", "left", "--yes").ok().out
    advice = f"`skillchop uninstall right --host claude-code --scope {scope.name}`"
    assert advice in str(item(lab.run("uninstall", "top"), "top")["notes"])
    assert scope.placed() == "right"


def test_a_lone_bundle_says_what_it_cannot_bring(lab, scope):
    publish(lab, x="a")
    options = ["--signer", lab.signer, "--host", "claude-code", "--scope", scope.name]
    result = lab.run("install", lab.bundle("x"), *options).ok()
    assert "cannot bring: a;" in str(item(result, "x")["notes"])
    assert scope.placed() == "x"
    lab.run("install", lab.bundle("a"), *options).ok()
    assert item(lab.run("uninstall", "a").ok(), "a")["needed_by"] == ["x"]


def test_a_projects_requirement_goes_to_every_host_of_its_dependent(lab, project):
    lab.write_skills(x="y", y="a")
    lab.maintain("release")
    publish(lab, "2.0.0", y=None)
    lab.install("x", "y@1.0.0", "--scope", "project", host="codex").ok()
    lab.install("x", "y@1.0.0", "--scope", "project").ok()
    lab.run("uninstall", "y", "a").ok()
    lab.install("x", "y@1.0.0", "--scope", "project").ok()
    assert {(entry["version"], *entry["hosts"]) for entry in locked(project).values()} == {
        ("1.0.0", "claude-code", "codex")
    }
    assert (len(locked(project)), "automatic" in locked(project)["y"]) == (3, False)


def test_a_second_machine_syncs_a_diamond_and_a_cycle(lab, project, teammate, disk_full_for):
    publish(lab, **DIAMOND, **CYCLE)
    lab.install("top", "one", "a", "--scope", "project").ok()
    entries = locked(project)
    assert (entries["top"]["requires"], entries["base"]["automatic"]) == (["left", "right"], True)
    assert not entries["a"].keys() & {"requires", "collections", "automatic"}
    clone = teammate()
    sync = ["sync", "--from", lab.site, "--signer", lab.signer]
    assert [*outcomes(lab.run(*sync, "top").ok())] == ["base", "left", "right", "top"]
    assert outcomes(lab.run(*sync, "two").ok()) == dict.fromkeys(CYCLE, "installed")
    lab.run(*sync).ok()
    for name in CYCLE:
        shutil.rmtree(clone / ".claude/skills" / name)
    disk_full_for("two")
    assert {outcomes(lab.run(*sync))[name] for name in CYCLE} == {"failed"}
    assert not any((clone / ".claude/skills" / name).exists() for name in CYCLE)
    assert (clone / "skillchop.lock").read_bytes() == (project / "skillchop.lock").read_bytes()


def test_a_second_machine_decides_on_a_yanked_requirement(lab, project, teammate):
    lab.write_skills(x="a")
    lab.maintain("release")
    lab.install("x", "--scope", "project").ok()
    lab.maintain("yank", "a@1.0.0", "--reason", "wrong units")
    teammate()
    sync = ["sync", "--from", lab.site, "--signer", lab.signer]
    assert outcomes(lab.run(*sync)) == {"a": "held", "x": "held"}
    assert outcomes(lab.run(*sync, "--accept-yanked").ok()) == {"a": "installed", "x": "installed"}


@pytest.mark.parametrize("before", [None, "y"])
def test_a_second_machine_decides_on_a_requirements_new_powers(
    lab, project, teammate, monkeypatch, before
):
    sync = ["sync", "--from", lab.site, "--signer", lab.signer]
    lab.write_skills(x=before, y=None)
    lab.maintain("release")
    lab.install("x", "--scope", "project").ok()
    first_lock = (project / "skillchop.lock").read_bytes()
    lab.write_skills("2.0.0", script=True, y=None)
    lab.write_skills("2.0.0", x="y")
    lab.maintain("release")
    lab.run("update", "--accept-powers", "y").ok()
    lock = teammate() / "skillchop.lock"
    lock.write_bytes(first_lock)
    lab.run(*sync).ok()
    shutil.copy(project / "skillchop.lock", lock)
    held = lab.run(*sync)
    assert (held.error, outcomes(held)) == ("skillchop.new_powers", {"y": "held", "x": "held"})
    lab.run(*sync, "--accept-powers", "y").ok()
    assert versions(lab) == {"x": "2.0.0", "y": "2.0.0"}


def test_status_reads_a_folders_receipts_once_for_all_unmet_requirements(lab, cli, monkeypatch):
    lab.write_skills(x=["z"], y=["z"], z=[])
    lab.sources.build()
    lab.install("x", "y").ok()
    cli("disable", "z").ok()
    in_target = Mock(wraps=receipts.in_target)
    monkeypatch.setattr(receipts, "in_target", in_target)
    assert cli("status").ok().out.count("it needs z, which is disabled") == 2
    assert in_target.call_count == 1
