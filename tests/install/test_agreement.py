"""`install`, `update`, `sync`, `outdated` and `audit` agree, since they share one way to a step."""

import json
import os
import shlex

import pytest

from skillchop.cli.terminal import Terminal


def outcomes(result):
    return {item["name"]: item["outcome"] for item in result.data["items"]}


def notes(result, name):
    return [note for item in result.data["items"] if item["name"] == name for note in item["notes"]]


def run_hint(lab, text):
    return lab.run(*shlex.split(text.split("`")[1])[1:])


def publish(lab, *arguments, **skills):
    lab.write_skills(*arguments, **skills)
    lab.sources.build()


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("command", [["update"], ["update", "--force"], ["install"], ["sync"]])
def test_a_change_of_mode_is_an_update_and_a_new_power(lab, project, command):
    lab.publish("b", files={"setup.txt": "echo\n"})
    lab.install("b", "--scope", "project").ok()
    (lab.sources.root / "skills/b/setup.txt").chmod(0o755)
    lab.sources.build()
    power = {"kind": "script", "detail": "setup.txt"}
    [item] = lab.cli("outdated", "--json").ok().data["items"]
    assert (item["outdated"], item["powers_added"]) == (True, [power])

    if command == ["install"]:
        command = [*command, "b", "--from", lab.site, "--scope", "project"]
    if command == ["sync"]:
        command = [*command, "--from", lab.site]
    held = lab.run(*command)
    assert (held.code, held.data["powers_added"]) == (3, [power])
    [item] = lab.run(*command, "--accept-powers", "b").ok().data["items"]
    assert (item["outcome"], item["changes"]["files_changed"]) == ("updated", ["setup.txt"])
    assert os.access(project / ".claude/skills/b/setup.txt", os.X_OK)
    assert outcomes(lab.run(*command).ok()) == {"b": "unchanged"}


def test_a_change_of_the_inherited_licence_is_an_update(lab):
    lab.install("a").ok()
    lab.sources.write("LICENSE", "All rights reserved.\n")
    lab.sources.build()
    [item] = lab.run("update").ok().data["items"]
    assert item["changes"]["files_added"] == ["BUNDLE-INFO/LICENSE"]


def test_a_bundle_that_was_only_packed_again_is_no_update(lab):
    lab.install("a").ok()
    before = lab.sources.record("a")["bundle"]["digest"]
    lab.sources.commit()
    lab.sources.build()
    assert lab.sources.record("a")["bundle"]["digest"] != before
    assert outcomes(lab.run("update").ok()) == {"a": "unchanged"}


def test_outdated_names_the_powers_that_a_new_requirement_would_bring(lab):
    publish(lab, b=None)
    lab.install("b").ok()
    lab.write_skills(script=True, e=None)
    publish(lab, "2.0.0", b="e")
    [item] = lab.cli("outdated", "--json").ok().data["items"]
    held = lab.run("update")
    assert held.code == 3
    assert item["powers_added"] == held.data["powers_added"] != []
    assert item["notes"] == ["it newly needs e, which has 1 power"]


def test_outdated_lists_what_the_lock_file_is_behind_in_a_fresh_clone(lab, route, teammate):
    lab.release()
    lab.install("a", "--scope", "project", source=route(lambda path: lab.site)).ok()
    teammate()
    outdated = ["outdated", "--signer", lab.signer]
    assert lab.cli(*outdated).ok().out == "Up to date: 1 skill.\n"
    lab.sources.skill("a", version="1.1.0", header="allowed-tools: Bash\n")
    with pytest.MonkeyPatch.context() as as_publisher:
        as_publisher.setenv("SKILLCHOP_HOME", str(lab.skills.parent.parent / "skillchop"))
        lab.release()
    [item] = lab.cli(*outdated, "--json").ok().data["items"]
    assert (item["installed"], item["offered"], item["outdated"]) == ("1.0.0", "1.1.0", True)
    assert item["powers_added"] == [{"kind": "allowed_tool", "detail": "Bash"}]


@pytest.mark.parametrize("meanwhile", [["uninstall", "--yes"], ["disable"]])
@pytest.mark.parametrize("requirement", ["a", "base"])
def test_a_requirement_that_goes_during_the_question_stops_the_install(
    lab, scope, monkeypatch, meanwhile, requirement
):
    publish(lab, b="a", a="base", base=None)
    scope.install("a").ok()

    def answer_after_another_command(terminal, question):
        lab.cli(meanwhile[0], requirement, *meanwhile[1:]).ok()
        return True

    monkeypatch.setattr(Terminal, "interactive", True)
    monkeypatch.setattr(Terminal, "confirm", answer_after_another_command)
    result = lab.cli("install", "b", "--from", lab.site, "--scope", scope.name)
    assert (result.code, f"{requirement} meanwhile" in result.err) == (1, True)
    assert "b" not in scope.placed().split()


@pytest.mark.parametrize("lock_file_admits_it", [True, False])
def test_audit_fails_on_a_missing_requirement(lab, project, lock_file_admits_it):
    publish(lab, b="a")
    lab.install("b", "--scope", "project").ok()
    audit = ["audit", "--from", lab.site, "--json"]
    lab.cli(*audit).ok()
    lab.run("uninstall", "a").ok()
    if not lock_file_admits_it:
        lock = json.loads((project / "skillchop.lock").read_text())
        del lock["skills"]["b"]["requires"]
        (project / "skillchop.lock").write_text(json.dumps(lock))
    [problem] = lab.cli(*audit).data["diagnostics"]
    assert problem["code"] == "audit.requirement"
    run_hint(lab, problem["hint"]).ok()
    lab.cli(*audit).ok()


@pytest.mark.parametrize(("disabled", "placed"), [(["b"], "c"), (["b", "c"], ""), (["c"], "b e f")])
def test_a_new_requirement_comes_disabled_if_only_disabled_skills_need_it(
    lab, scope, disabled, placed
):
    publish(lab, b=None, c=None, e="f", f=None)
    scope.install("b", "c").ok()
    lab.cli("disable", *disabled).ok()
    publish(lab, "2.0.0", b="e", c="f" if "c" in disabled else None)
    result = lab.run("update").ok()
    assert (outcomes(result)["e"], scope.placed()) == ("installed", placed)
    items = lab.cli("status", "--json").ok().data["items"]
    assert [(item["name"], item["state"]) for item in items] == [(n, "intact") for n in "bcef"]


def test_an_update_names_the_requirements_that_it_drops(lab, scope):
    publish(lab, b="a, e, g", c="g", e="f", f=None, g=None)
    scope.install("a", "b", "c").ok()
    publish(lab, "2.0.0", b=None)
    dropped, remedy = [note for note in notes(lab.run("update").ok(), "b") if "needs" in note]
    assert dropped == "it no longer needs a, e, g"
    run_hint(lab, remedy).ok()
    assert scope.placed() == "a b c g"
