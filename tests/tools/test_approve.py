import py_compile
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from skillchop.tools import runner
from support import tree

# A file of the skill, its new text (None removes it), and what the refusal says.
EDITS = [
    ("scripts/run.py", "print('[]')", "skills/pm25/scripts/run.py changed"),
    ("scripts/json.py", "", "skills/pm25/scripts/json.py was added"),
    ("notes.txt", None, "skills/pm25/notes.txt was removed"),
    ("ignored.py", "", "skills/pm25/ignored.py was added"),
    (".venv/lib/a.py", "", "skills/pm25/.venv/lib/a.py was added"),
    ("__pycache__/a.pyc", "", "skills/pm25/__pycache__/a.pyc was added"),
    ("scripts/csv.pyc", "", "skills/pm25/scripts/csv.pyc was added"),
    ("scripts/__pycache__/a.py", "", "skills/pm25/scripts/__pycache__/a.py was added"),
]
TERMS = {
    "contract revision": {"output_schema": {"type": "object"}},
    "adapter": {"execution": {"enabled": True, "adapter": "other"}},
    "path roles": {"roles": {"a": "output_file"}},
    "variables": {"requirements": {"configuration": [{"name": "HOME", "kind": "value"}]}},
}


def refused(result):
    assert (result.code, result.error) == (3, "skillchop.approval_needed")
    assert result.json["status"] == "blocked"
    assert not Path("results/r1").exists()
    return result.json["error"]["message"]


def test_nothing_runs_without_an_approval(lab, sources, cli):
    lab.tool()
    assert [each["tool_id"] for each in cli("approve", "--list", "--json").data["approvals"]] == [
        "daily"
    ]
    cli("approve", "--remove", "daily").ok()
    assert sources.run("approve", "daily", "--json").code == 3
    assert "has not been approved" in refused(lab.run())
    assert cli("approve", "--remove", "daily", "--json").error == "not_found"
    assert lab.pids == []


def test_an_approval_is_in_the_config_folder_and_binds_one_checkout(lab, cli, home, tmp_path):
    lab.tool()
    assert len(tree(home / "skillchop/config/approvals")) == 1
    shutil.copytree(lab.root, clone := tmp_path / "elsewhere/lab")
    refused(cli(*lab.command(), "--root", clone))


@pytest.mark.parametrize(("file", "text", "reason"), EDITS)
def test_any_changed_file_of_the_skill_ends_the_approval(lab, sources, file, text, reason):
    sources.write(".gitignore", "ignored.py\n")
    sources.write("skills/pm25/notes.txt", "a")
    lab.tool()
    if text is None:
        (lab.root / "skills/pm25" / file).unlink()
    else:
        sources.write(f"skills/pm25/{file}", text)
    assert reason in refused(lab.run())
    assert lab.pids == []


@pytest.mark.only_on("posix")
def test_an_approval_covers_what_lies_behind_a_link(lab, sources, tmp_path):
    sources.write(".gitignore", "shared\n")
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/again").symlink_to(tmp_path / "shared")
    (lab.root / "skills/pm25/scripts/shared").symlink_to(tmp_path / "shared")
    lab.tool()
    (tmp_path / "shared/a.py").touch()
    assert "scripts/shared/a.py was added" in refused(lab.run())


@pytest.mark.parametrize("term", TERMS)
def test_a_changed_term_ends_the_approval(lab, declare, term):
    lab.tool(bindings={"a": "--a"})
    declare({"a": "--a"}, **TERMS[term])
    assert f"the {term} changed" in refused(lab.run())


def test_a_new_title_or_another_skill_leaves_the_approval(lab, declare, sources):
    lab.tool()
    declare(title="Means by day")
    sources.skill("other")
    lab.run().ok()


def test_an_approved_run_reads_no_other_skill(lab, sources):
    lab.tool()
    sources.write("skills/broken/SKILL.md", "---\nname: [")
    lab.run().ok()


def test_stale_bytecode_is_not_run_in_place_of_the_source(lab, sources):
    helper = sources.write("skills/pm25/scripts/helper.py", "WORD = 'stale'")
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    bytecode = Path(py_compile.compile(helper, invalidation_mode=unchecked))
    stale = bytecode.read_bytes()
    bytecode.unlink()
    helper.write_text("WORD = 'approved'")
    child = "import helper; print(helper.WORD, end='')"
    lab.tool(
        "import helper\n"
        f"child = subprocess.check_output([sys.executable, '-c', {child!r}], cwd=sys.path[0])\n"
        "print(json.dumps([helper.WORD, child.decode()]))"
    )
    bytecode.write_bytes(stale)
    assert subprocess.check_output([sys.executable, "-c", child], cwd=helper.parent) == b"stale"
    assert lab.run().ok().data["output"] == ["approved", "approved"]


def test_results_in_the_skills_own_folder_leave_the_approval(lab, monkeypatch):
    monkeypatch.chdir(lab.root / "skills/pm25")
    lab.command()
    lab.tool()
    lab.run().ok()
    lab.run(run_id="r2").ok()


@pytest.mark.parametrize(("answer", "starts"), [(True, 1), (False, 0)])
def test_at_a_terminal_run_shows_the_plan_and_asks(lab, sources, monkeypatch, answer, starts):
    lab.tool()
    sources.write("skills/pm25/new.txt", "")
    monkeypatch.setattr("skillchop.cli.terminal.Terminal.interactive", True)
    monkeypatch.setattr("click.confirm", lambda *_, **__: answer)
    result = sources.run(*lab.command()[:-1])
    assert "new.txt was added" in result.err
    assert (result.code == 0, len(lab.pids)) == (answer, starts)


def test_a_tool_of_an_installed_skill_runs_only_intact_and_enabled(lab, sources, cli, home):
    sources.write("skills/pm25/a.json", "{}")
    lab.tool("print(json.dumps(__file__))", {"a": "--a"}, roles={"a": "configuration_file"})
    signer = sources.create_key()
    sources.build()
    source = ("--from", sources.site, "--signer", signer)
    cli("install", "pm25", *source, "--host", "claude-code", "--scope", "user", "--yes").ok()
    assert [row["tool_id"] for row in cli("check", "--json").ok().data["tools"]] == ["daily"]
    refused(cli(*lab.command()))
    folder = home / ".claude/skills/pm25"
    assert f"files in {folder} " in cli("approve", "daily", "--yes").ok().err
    script, task = folder / "scripts/run.py", {"a": str(folder / "a.json")}
    assert cli(*lab.command(task, "first")).ok().data["output"] == str(script)

    cli("disable", "pm25").ok()
    assert cli(*lab.command()).error == "skillchop.tool_disabled"
    cli("enable", "pm25").ok()
    script.write_text("print(1)")
    assert "scripts/run.py" in refused(cli(*lab.command()))
    assert cli("approve", "daily", "--yes").code == 3
    (folder / "BUNDLE-INFO/tools.json").write_text("{}")
    assert "tools.json" in refused(cli(*lab.command()))
    assert len(lab.pids) == 1


def test_a_disabled_tool_cannot_be_approved_or_run(lab, declare, sources):
    lab.tool()
    declare(execution={"enabled": False})
    assert sources.run("approve", "daily", "--yes", "--json").error == "skillchop.tool_disabled"
    assert lab.run().error == "skillchop.tool_disabled"


def test_a_module_must_be_the_file_that_was_approved(sources, declare):
    entrypoint = {"kind": "cli", "path": "skills/pm25/scripts/run.py", "module": "http.server"}
    declare(entrypoint=entrypoint | {"argument_bindings": {}})
    assert sources.run("approve", "daily", "--yes", "--json").error == "invalid_input"
    checked = sources.run("check", "daily", "--json")
    assert (checked.code, checked.data["status"]) == (1, "missing_dependency")


@pytest.mark.parametrize("detach", [False, True])
def test_a_change_after_the_plan_starts_nothing(lab, sources, monkeypatch, detach):
    lab.tool()
    planned = runner.run

    def changed_first(*arguments, **options):
        sources.write("skills/pm25/scripts/csv.py", "")
        return planned(*arguments, **options)

    monkeypatch.setattr(runner, "run", changed_first)
    assert "csv.py was added" in refused(lab.run({}, *["--detach"] * detach))
    assert (lab.pids, lab.cli("runs", "list", "--json").data["runs"]) == ([], [])


def test_a_new_approval_covers_the_skill_where_it_is_now(lab, sources, declare):
    sources.write("bin/run.py", "print('{}')")
    declare(
        entrypoint={"kind": "python_script", "path": "bin/run.py"},
        documentation=sources.write("notes.md", "# Notes").name,
    )
    lab.approve()
    (lab.root / "skills/pm25").rename(lab.root / "skills/air")
    lab.approve()
    sources.write("skills/air/helper.py", "")
    assert "skills/air/helper.py was added" in refused(lab.run())


def test_a_task_cannot_have_a_tool_write_into_its_own_skill(lab, monkeypatch):
    monkeypatch.chdir(lab.root)
    lab.tool(bindings={"out": "--out"}, roles={"out": "output_file"})
    result = lab.run({"out": "skills/pm25/scripts/csv.py"})
    assert ([code for code, *_ in result.found], lab.pids) == (["task.path-invalid"], [])
