import hashlib
import json
import os
import re
import subprocess
import venv
from pathlib import Path

import psutil
import pytest

from skillchop import limits
from support import REPOSITORY, assert_valid_axi, real_repository, tree

WRITES = {"bindings": {"out": "positional:0"}, "roles": {"out": "output_file"}}
WAITS = "while not os.path.exists('../../go'): time.sleep(0.02)\nprint('{}')"
NEEDS_N = {"output_schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
# The script, more of its declaration, and the error.
FAILURES = {
    "exit code": ("sys.exit('private-text')", {}, "skillchop.tool_failed"),
    "signal": ("os.kill(os.getpid(), 9)", {}, "skillchop.tool_failed"),
    "breaks its schema": (
        """print('{"n": "private-text"}')""",
        NEEDS_N,
        "skillchop.output_invalid",
    ),
    "not JSON": ("print('private-text')", NEEDS_N, "skillchop.output_invalid"),
    "no output file": ("print('{}')", WRITES, "skillchop.output_missing"),
    "a link for a file": ("os.symlink(__file__, sys.argv[1])", WRITES, "skillchop.output_missing"),
    "flood": ("while True: print('x' * 9999)", {}, "skillchop.limit_exceeded"),
}


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def start(lab):
    command = ["skillchop", *lab.command(), "--root", lab.root]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)


def test_a_result_has_the_output_the_files_and_the_operation(lab, cli):
    lab.tool(
        "open(sys.argv[1], 'w').write('表'); open('stray', 'w'); print('[\"北京\"]')", **WRITES
    )
    result = lab.run().ok()
    assert result.data["output"] == ["北京"]
    assert result.data["files"] == [
        {"path": "results/r1/out", "size": 3, "digest": digest("表".encode())},
        {"path": "results/r1/stray", "size": 0, "digest": digest(b"")},
    ]
    assert result.data["scientific_validity"] == "not_assessed"
    revision = result.data["tool_contract_revision"]
    assert (result.json["action"], result.json["contract_revision"]) == ("tool.daily", revision)
    operation = result.json["operation"]
    assert (operation["key"], operation["recover_action"]) == ("r1", "runs.show")
    shown = cli("runs", "show", "r1", "--json").ok()
    assert (shown.data, shown.json["operation"]) == (result.data, operation)
    assert "results/r1/out" in cli("runs", "show", "r1").ok().out
    assert cli("runs", "list").out.split()[:2] == ["r1", "succeeded"]


def test_the_example_method_leads_to_a_run(example, cli, monkeypatch):
    monkeypatch.chdir(example.root)
    for method in ("daily_aggregation", "activity_based_emissions"):
        text = Path(f"methods/{method}.md").read_text()
        commands = re.findall(r"(?m)^skillchop (.*)", text)
        results = [
            cli(*command.split(), *["--yes"] * ("approve" in command)) for command in commands
        ]
        assert "succeeded" in [result.ok() for result in results][-1].out
        assert not any("as reviewed" in result.out for result in results)


def test_a_real_r_script_runs_without_the_users_profile(sources, declare, lab, peer, home):
    peer("Rscript")
    (home / ".Rprofile").write_text("quit(status = 7)")
    script = """
        given <- commandArgs(trailingOnly = TRUE)
        write.csv(data.frame(a = 1), given[1])
        vanilla <- tolower("--vanilla" %in% commandArgs())
        cat(sprintf('{"vanilla": %s, "letters": %d}', vanilla, nchar(given[3])))
    """
    sources.write("skills/pm25/run.R", script)
    bindings = {"out": "positional:0", "city": "--city"}
    entrypoint = {"kind": "r_script", "path": "skills/pm25/run.R", "argument_bindings": bindings}
    declare(bindings, roles={"out": "output_file"}, entrypoint=entrypoint)
    lab.approve()
    result = lab.run({"city": "北京 $x"}).ok()
    assert result.data["output"] == {"vanilla": True, "letters": 5}
    assert [file["path"] for file in result.data["files"]] == ["results/r1/out"]


@pytest.mark.parametrize("has_init", [True, False])
@pytest.mark.parametrize("folder", ["skills/pm25/scripts/", "src/", ""])
def test_a_module_runs_with_its_package_and_nothing_beside_it(
    sources, declare, lab, folder, has_init
):
    sources.write(
        f"{folder}air/cli.py",
        "import json, sys\nfrom air.units import UNIT\nprint(json.dumps([UNIT, *sys.argv[1:]]))",
    )
    sources.write(f"{folder}air/units.py", "UNIT = 'ug'")
    if has_init:
        sources.write(f"{folder}air/__init__.py", "")
    for unapproved in ("json.py", "air.py", "src/json.py"):
        sources.write(unapproved, "raise SystemExit(7)")
    bindings = {"a": "positional:0"}
    module = {"kind": "cli", "path": f"{folder}air/cli.py", "module": "air.cli"}
    declare(bindings, entrypoint=module | {"subcommand": "data get", "argument_bindings": bindings})
    lab.approve()
    assert lab.run({"a": "x"}).ok().data["output"] == ["ug", "data", "get", "x"]
    sources.write(f"{folder}air/units.py", "UNIT = 'mg'")
    assert lab.run(run_id="r2").code == 3


@pytest.mark.parametrize("path", ["src/air", "src/air/__init__.py", "src", "pyproject.toml"])
def test_a_module_may_be_named_by_its_package_or_project(sources, declare, lab, path):
    sources.write("pyproject.toml", "")
    sources.write("src/air/__init__.py", "")
    sources.write("src/air/cli.py", "print(7)")
    declare(entrypoint={"kind": "cli", "path": path, "module": "air.cli"})
    lab.approve()
    assert lab.run().ok().data["output"] == 7
    (lab.root / "src/air/cli.py").unlink()
    assert lab.run(run_id="r2").code == 3


@pytest.mark.only_on("posix")
def test_python_chooses_the_interpreter(lab, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    lab.tool("print(json.dumps(sys.prefix))")
    result = lab.run({}, "--python", os.path.relpath(tmp_path / "env/bin/python"))
    assert result.ok().data["output"] == str(tmp_path / "env")


@pytest.mark.only_on("linux")
def test_the_process_has_no_shell_and_only_declared_variables(lab, home, monkeypatch):
    for name in ("DECLARED", "UNDECLARED", "SKILLCHOP_TOKEN"):
        monkeypatch.setenv(name, "set")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    Path("json.py").write_text("raise SystemExit(7)")
    settings = [{"name": name, "kind": "value"} for name in ("DECLARED", "SKILLCHOP_TOKEN")]
    script = "print(json.dumps([sys.argv[1], dict(os.environ), os.listdir(os.environ['HOME'])]))"
    lab.tool(
        script, {"a": "positional:0", "b": "env:BOUND"}, requirements={"configuration": settings}
    )
    argument, variables, in_home = lab.run({"a": "$(id); *", "b": 1}).ok().data["output"]
    assert (argument, in_home) == ("$(id); *", [])
    assert variables.keys() == {"DECLARED", "BOUND", "HOME", "TMPDIR", "PATH", "LANG"}
    assert not os.path.exists(variables["HOME"])


def test_the_tool_gets_a_frozen_copy_of_its_configuration(lab):
    Path("a.json").write_text('{"seed": 1}')
    script = "open('../../a.json', 'w').write('{}'); print(open(sys.argv[1]).read())"
    lab.tool(script, {"a": "positional:0"}, roles={"a": "configuration_file"})
    assert lab.run({"a": "a.json"}).ok().data["output"] == {"seed": 1}


def test_the_network_needs_consent(lab):
    lab.tool(effects={"reads": [], "writes": ["cache"], "network": True})
    result = lab.run()
    assert (result.code, result.error, lab.pids) == (3, "skillchop.network_consent_needed", [])
    lab.run({}, "--allow-network").ok()


def test_a_dry_run_writes_nothing_and_lists_every_blocker(lab, declare, home):
    lab.tool(**WRITES)
    lab.command()
    before = tree(home), tree(lab.root), os.listdir()
    assert lab.run({}, "--dry-run").ok().data["task"]["arguments"] == [
        os.path.abspath("results/r1/out")
    ]
    assert (tree(home), tree(lab.root), os.listdir()) == before

    effects = {"reads": [], "writes": [], "network": True}
    declare(effects=effects, requirements={"executables": ["no-such-program"]})
    result = lab.run({"unknown": 1}, "--dry-run")
    assert [blocker["code"] for blocker in result.data["blockers"]] == [
        *("skillchop.approval_needed", "skillchop.not_ready"),
        *("invalid_input", "skillchop.network_consent_needed"),
    ]
    assert result.found == [("task.input-unknown", "task.json", 1)]
    assert (tree(home), lab.pids) == (before[0], [])


def test_nothing_is_overwritten_or_written_outside(lab, tmp_path):
    lab.tool("open(sys.argv[1], 'w')", **WRITES)
    Path("mine").write_text("kept")
    assert lab.run({"out": "mine"}).error == "invalid_input"
    Path("results").symlink_to(tmp_path)
    assert lab.run().error == "invalid_input"
    Path("results").unlink()
    Path("results/r1").mkdir(parents=True)
    assert lab.run().error == "skillchop.occupied"
    assert lab.run(run_id="../r1").error == "invalid_input"
    assert (Path("mine").read_text(), lab.pids) == ("kept", [])


def test_two_runs_cannot_share_a_named_output(lab, cli):
    lab.tool(WAITS, **WRITES)
    lab.run({"out": "same"}, "--detach").ok()
    assert lab.run({"out": "same"}, run_id="r2").error == "skillchop.occupied"
    cli("runs", "cancel", "r1").ok()


def test_a_receipt_comes_first_and_holds_no_value_or_log(lab, home):
    receipt = home / "skillchop/data/runs/r1/receipt.json"
    Path("in.csv").write_text("private-data")
    script = f"print(json.dumps([json.load(open({str(receipt)!r}))['status'], sys.argv[1]]))"
    lab.tool(script, {"word": "positional:0", "table": "--table"}, roles={"table": "input_file"})
    result = lab.run({"word": "private-word", "table": os.path.abspath("in.csv")}).ok()
    assert result.data["output"] == ["pending", "private-word"]
    stored = json.loads(text := receipt.read_text())
    assert stored["inputs"] == {"in.csv": digest(b"private-data")}
    assert stored["parameters"] == ["table", "word"]
    assert "private-" not in text
    assert os.getcwd() not in text


def test_a_replay_returns_the_stored_result_and_starts_nothing(lab):
    lab.tool("open(sys.argv[1], 'w'); print(os.getpid())", **WRITES)
    first = lab.run({"out": "named"}).ok()
    again = lab.run({"out": "./named"}).ok()
    assert again.data == first.data | {"replayed": True}
    assert len(lab.pids) == 1
    Path("results/r1/stdout.log").write_text("1")
    assert lab.run({"out": "named"}).ok().data["output_omitted"] == "changed_or_removed"


def test_the_same_id_with_other_input_is_a_conflict(lab, tmp_path, monkeypatch):
    Path("in.csv").write_text("1")
    lab.tool(bindings={"n": "--n", "table": "--table"}, roles={"table": "input_file"})
    lab.run({"n": 1, "table": "in.csv"}).ok()
    assert lab.run({"n": 2, "table": "in.csv"}).error == "idempotency_conflict"
    Path("in.csv").write_text("2")
    assert lab.run({"n": 1, "table": "in.csv"}).error == "idempotency_conflict"
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("1")
    assert lab.run({"n": 1, "table": "in.csv"}).error == "idempotency_conflict"
    assert len(lab.pids) == 1


def test_two_processes_with_one_id_start_the_tool_once(lab):
    lab.tool("time.sleep(0.5); print(os.getpid())")
    command = ["skillchop", *lab.command(), "--root", lab.root]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    results = [json.loads(process.communicate()[0]) for process in processes]
    assert [result["data"]["output"] for result in results] == lab.pids * 3
    assert sorted(result["data"]["replayed"] for result in results) == [False, True, True]


def test_the_input_digest_is_made_as_the_manual_says(lab):
    manual = (REPOSITORY / "docs/running.md").read_text()
    vector, expected = re.search(r"(?m)^(\{\"contract_revision.*)\n(sha256:\w+)", manual).groups()
    assert digest(vector.encode()) == expected
    Path("hours.csv").write_text("")
    roles = {"table": "input_file", "out": "output_file"}
    lab.tool(bindings={"table": "--table", "out": "--out", "city": "--city"}, roles=roles)
    assert (
        lab.run({"table": "hours.csv", "city": "北京"}).json["operation"]["input_digest"]
        == expected
    )


@pytest.mark.parametrize(("script", "fields", "code"), FAILURES.values(), ids=FAILURES)
def test_status_follows_evidence(lab, home, script, fields, code):
    lab.tool(script, **fields)
    for result in (lab.run(), lab.run()):
        assert (result.code, result.json["status"], result.error) == (1, "failed", code)
        assert result.json["operation"]["key"] == "r1"
    assert len(lab.pids) == 1
    assert b"private-text" not in b"".join(tree(home).values())
    assert Path("results/r1/stdout.log").stat().st_size <= limits.RUN_LOG_BYTES


@pytest.mark.parametrize(
    ("script", "schema", "status"),
    [
        ("print('Wrote 3 rows.')", {"type": "object"}, "succeeded"),
        ("", {"type": "object", "description": "Files.", "properties": {}}, "succeeded"),
        ("print(3)", {"type": "object", "additionalProperties": True}, "succeeded"),
        ("print('Done.')", {"type": "object", "required": ["n"]}, "failed"),
        ("print('Done.')", {"type": "array"}, "failed"),
    ],
)
def test_a_script_may_print_prose_unless_its_schema_says_more(lab, script, schema, status):
    lab.tool(script, output_schema=schema)
    assert lab.run().json["status"] == status


def test_large_output_and_logs_are_bounded_with_the_way_to_the_rest(lab):
    lab.tool("print('first', 'x' * 5_000_000, 'last', file=sys.stderr); print(list(range(99_999)))")
    result = lab.run().ok()
    assert (result.data["output_omitted"], len(result.out) < 10_000) == ("too_large", True)
    assert len(json.loads(Path(result.data["output_file"]).read_text())) == 99_999
    log = Path("results/r1/stderr.log").read_text()
    assert (log[:5], log[-5:], len(log) <= limits.RUN_LOG_BYTES) == ("first", "last\n", True)


def test_a_timeout_ends_a_grandchild_in_its_own_session(lab):
    lab.tool("leave_an_orphan(); time.sleep(60)")
    result = lab.run({}, "--timeout", 3)
    assert (result.json["status"], result.error) == ("failed", "deadline_exceeded")
    assert (len(lab.pids), lab.alive) == (2, [])
    assert lab.run({}, "--timeout", 3601, run_id="r2").code == 2


def test_a_tool_that_exits_leaves_no_process_behind(lab):
    lab.tool("leave_an_orphan(); print('{}')")
    lab.run().ok()
    assert (len(lab.pids), lab.alive) == (2, [])


def test_a_detached_run_is_pending_and_a_wait_that_times_out_stops_nothing(lab, cli):
    lab.tool(WAITS)
    assert lab.run({}, "--detach").ok().json["status"] == "pending"
    assert lab.run({}, "--detach").ok().data["replayed"]
    assert cli("runs", "wait", "r1", "--timeout", 0.1, "--json").ok().json["status"] == "pending"
    Path("go").touch()
    assert cli("runs", "wait", "r1", "--json").ok().json["status"] == "succeeded"
    assert cli("runs", "cancel", "r1", "--json").ok().json["status"] == "succeeded"
    assert len(lab.pids) == 1


def test_cancelled_is_said_only_once_the_tree_is_gone(lab, cli):
    lab.tool("leave_an_orphan(); time.sleep(60)")
    lab.run({}, "--detach").ok()
    lab.until(lambda: len(lab.pids) == 2)
    assert cli("runs", "cancel", "r1", "--json").ok().json["status"] == "cancelled"
    assert lab.alive == []
    assert lab.run().json["status"] == "cancelled"


@pytest.mark.only_on("posix")
def test_an_interrupt_cancels_the_run(lab):
    lab.tool("leave_an_orphan(); time.sleep(60)")
    runner = start(lab)
    lab.until(lambda: len(lab.pids) == 2)
    runner.send_signal(2)
    assert_valid_axi(result := json.loads(runner.communicate()[0]))
    assert (result["status"], result["operation"]["key"], lab.alive) == ("cancelled", "r1", [])


@pytest.mark.only_on("posix")
def test_a_guard_that_is_asked_to_end_takes_the_tree_with_it(lab):
    lab.tool("leave_an_orphan(); time.sleep(60)")
    runner = start(lab)
    lab.until(lambda: len(lab.pids) == 2)
    psutil.Process(runner.pid).children()[0].terminate()
    assert (json.loads(runner.communicate()[0])["status"], lab.alive) == ("failed", [])


@pytest.mark.only_on("posix")
@pytest.mark.parametrize("victim", ["runner", "guard"])
def test_a_killed_runner_leaves_unknown_and_is_never_started_again(lab, cli, victim):
    lab.tool("time.sleep(60)")
    runner = start(lab)
    lab.until(lambda: lab.pids)
    (runner if victim == "runner" else psutil.Process(runner.pid).children()[0]).kill()
    runner.communicate()
    for result in (*(cli("runs", verb, "r1", "--json") for verb in ("show", "cancel")), lab.run()):
        assert (result.code, result.json["status"], result.error) == (
            1,
            "unknown",
            "result_unknown",
        )
        assert result.json["error"]["resolution"] == {"kind": "recover", "action": "runs.show"}
    assert len(lab.pids) == 1


def test_an_approval_is_read_again_whatever_was_derived_for_its_contract(lab, cli):
    effects = {"reads": [], "writes": ["a table"], "network": False}
    lab.tool(effects=effects, defaults={"--level": 1.5, "--years": [2020, 2021]})
    [approval] = cli("approve", "--list", "--json").ok().data["approvals"]
    assert approval["tool_id"] == "daily"


def test_airmosaic_has_true_statuses_and_arguments(cli, monkeypatch):
    root = ("--root", real_repository("airmosaic-registry"), "--json")
    statuses = [row["status"] for row in cli("check", *root).ok().data["tools"]]
    assert (len(statuses), statuses.count("disabled")) == (22, 12)
    monkeypatch.setenv("AIRMOSAIC_ASSETS_DIR", os.getcwd())
    Path("task.json").write_text('{"output_dir": "${AIRMOSAIC_ASSETS_DIR}/results/a"}')
    result = cli("run", "gcam_inspect_output_structure", "--task", "task.json", "--dry-run", *root)
    expected = [f"--output-dir={Path.cwd() / 'results/a'}", "--max-memory=1g"]
    assert result.data["task"]["arguments"] == expected
