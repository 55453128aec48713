import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from git_server import require_git
from skillchop.errors import InvalidSource
from skillchop.tools.tasks.task import Task
from support import REPOSITORY

# The bindings, the default arguments, the task, and the arguments that these give.
ARGUMENTS = {
    "positions in order, then flags": (
        {"c": "--c", "b": "positional:1", "a": "positional:0"},
        {},
        {"a": "甲 1", "b": 2, "c": "$(x);"},
        ["甲 1", "2", "--c", "$(x);"],
    ),
    "joined flag": (
        {"a": "--a=", "b": "--b="},
        {},
        {"a": "-x", "b": False},
        ["--a=-x", "--b=false"],
    ),
    "switches": ({"a": "--a", "b": "--b"}, {}, {"a": True, "b": False}, ["--a"]),
    "lists": (
        {"a": "--a", "b": "--b=", "c": "--c"},
        {},
        {"a": [1, 2], "b": ["x", "y"], "c": []},
        ["--a", "1", "2", "--b=x", "--b=y"],
    ),
    "numbers": ({"a": "--a", "b": "--b"}, {}, {"a": 20.0, "b": -0.5}, ["--a", "20", "--b", "-0.5"]),
    "small and large": ({"a": "--a"}, {}, {"a": [-1e-7, 1e3]}, ["--a", "-0.0000001", "1000"]),
    "mapping": ({"a": "--a"}, {}, {"a": {"k": [1]}}, ["--a", '{"k":[1]}']),
    "empty text": ({"a": "--a"}, {}, {"a": ""}, ["--a", ""]),
    "defaults by the input's name": (
        {"a": "--a=", "b": "--b"},
        {"a": "x", "b": 1},
        {"b": 2},
        ["--a=x", "--b", "2"],
    ),
    "an input replaces a default": (
        {"a": "--a=", "b": "--b", "c": "--c"},
        {"--a": "x", "--b": True, "--c": "z"},
        {"a": "y", "b": False, "c": None},
        ["--a=y", "--c", "z"],
    ),
}

SLIPS = {
    '{"a": 1,\n}': "comma",
    '{"a": [1, ]}': "comma",
    '// mine\n{"a": 1}': "comment",
    "```json\n{}\n```": "fence",
    "{'a': 1}": "double quotes",
    "{“a”: 1}": "double quotes",
    '{"a": 1，"b": 2}': "ASCII",
    r'{"a": "C:\data"}': "backslash",
    r'{"a": "C:\users"}': "backslash",
    '{"a": True}': "`true`",
    '{"a" 1}': "one object",
}

# The task's text, and the code and line of its one error.
DEFECTS = {
    "unknown key": ('{"hours": 1,\n"tabel": "a"}', "task.input-unknown", 2),
    "repeated key": ('{"hours": 1, "hours": 2}', "task.unreadable", 1),
    "invalid JSON": ('{"hours": 1,\nb}', "task.unreadable", 2),
    "no object": ("[1]", "task.unreadable", 1),
    "not a number": ('{"hours": NaN}', "task.unreadable", 1),
    "missing input": ("{}", "task.input-invalid", 1),
    "wrong type": ('{\n"hours": "private-value"}', "task.input-invalid", 2),
    "option as value": ('{"hours": 1,\n"first": "--force"}', "task.argument-ambiguous", 2),
    "skipped position": ('{"hours": 1,\n"second": "b"}', "task.argument-ambiguous", 2),
    "NUL": ('{"hours": 1,\n"first": "a\\u0000"}', "task.argument-ambiguous", 2),
}

# The role, the path, and a part of the message, or None if the path is fit.
PATHS = [
    ("input_file", ["in.csv", "./in.csv"], None),
    ("input_file", ["in.csv", "gone.csv"], "not a file"),
    ("input_file", ".ssh", "credentials"),
    ("input_file", ".", "not a file"),
    ("input_file", 7, "not a path"),
    ("output_file", "new.csv", None),
    ("output_file", "./in.csv", "overwrite"),
    ("output_file", ".", "is a folder"),
    ("output_file", "new/deep.csv", None),
    ("output_file", ["new.csv", "./new.csv"], "overwrite"),
    ("output_file", "results/RUN_ID/stdout.log", "overwrite"),
    ("output_directory", "results/RUN_ID/stderr.log/a", "overwrite"),
    ("output_file", "results/RUN_ID", "folder that this run needs"),
    ("output_file", ["new", "new/deep.csv"], "folder that this run needs"),
    ("output_file", ".agents/skills/new/SKILL.md", "inside a skill"),
    ("output_file", ".git/hooks/pre-commit", "inside a skill"),
    ("output_file", "env/lib/site-packages/a.pth", "inside a skill"),
    ("output_directory", ".aws", "credentials"),
    ("output_file", "../new.csv", "out of the workspace"),
    ("output_file", "${HOME}/new.csv", "expand"),
    ("input_file", os.devnull, "out of the workspace"),
    ("output_directory", ".", "not empty"),
    ("output_file", ".ssh/new", "credentials"),
    ("input_file", ".ssh/good.json", "credentials"),
    ("configuration_file", "large.json", "more than 1,048,576 bytes"),
    ("configuration_file", "in.csv", "not a `.json` file"),
    ("output_directory", "new/deep", None),
    ("output_directory", "in.csv/new", "can be written"),
    ("output_directory", "~/new", "expand"),
    ("configuration_file", "good.json", None),
    ("configuration_file", "broken.json", "not valid JSON"),
    ("configuration_file", "twice.json", "each key once"),
    ("configuration_file", ".ssh/good.json", "credentials"),
]


@pytest.fixture
def check(sources):
    def run(task, *options):
        text = task if isinstance(task, str) else json.dumps(task)
        Path("task.json").write_bytes(text.encode())
        return sources.run("check", "daily", "--task", "task.json", *options)

    return run


@pytest.mark.parametrize(
    ("bindings", "defaults", "task", "expected"), ARGUMENTS.values(), ids=ARGUMENTS
)
def test_bindings_give_the_exact_arguments(declare, check, bindings, defaults, task, expected):
    declare(bindings, defaults=defaults)
    assert check(task, "--json").ok().data["task"]["arguments"] == expected


def test_null_is_an_input_left_out(declare, check):
    declare({"a": "--a"}, input_schema={"type": "object", "properties": {"a": {"type": "string"}}})
    assert check({"a": None}, "--json").ok().data["task"]["arguments"] == []


def test_people_see_the_arguments_and_variables_of_a_task_saved_on_windows(declare, check):
    declare({"a": "positional:0", "b": "env:REGION"})
    lines = check('\ufeff{"a": "北京\\n",\r\n"b": "north"}\r\n').ok().out.splitlines()
    assert lines[-2:] == ['arguments: ["北京\\n"]', 'environment: {"REGION": "north"}']


@pytest.mark.parametrize(("text", "code", "line"), DEFECTS.values(), ids=DEFECTS)
def test_one_defect_gives_one_error_and_no_arguments(declare, check, text, code, line):
    bindings = {"hours": "--hours", "first": "positional:0", "second": "positional:1"}
    declare(bindings, inputs={"hours": {"type": "integer"}})
    result = check(text, "--json")
    assert (result.code, result.found) == (1, [(code, "task.json", line)])
    assert "task" not in result.data
    assert "private-value" not in result.out


@pytest.mark.parametrize(("role", "path", "fault"), PATHS)
def test_a_path_must_fit_its_role(declare, check, role, path, fault):
    declare({"table": "--table", "p": "--p"}, roles={"table": "input_file", "p": role})
    Path(".ssh").mkdir()
    Path("in.csv").write_text("private-value")
    Path("broken.json").write_text("private-value")
    Path("large.json").write_text("{}" + " " * 2**20)
    Path("twice.json").write_text('{"private-value": 1, "private-value": 2}')
    for folder in (".", ".ssh"):
        Path(folder, "good.json").write_text('{"a": "private-value"}')
    before = {*os.listdir(), "task.json"}
    result = check({"table": "in.csv", "p": path}, "--json")
    assert result.found == ([("task.path-invalid", "task.json", 1)] if fault else [])
    assert (fault or "arguments") in result.out
    assert "private-value" not in result.out
    assert set(os.listdir()) == before


@pytest.mark.only_on("posix")
def test_a_link_into_an_authentication_folder_is_refused(declare, check, home):
    declare({"p": "--p"}, roles={"p": "configuration_file"})
    (home / ".aws").mkdir()
    (home / ".aws/a.json").write_text("{}")
    Path("a.json").symlink_to(home / ".aws/a.json")
    assert "folder for credentials" in check({"p": "a.json"}).err


def test_the_example_script_accepts_the_printed_arguments(cli):
    require_git()
    Path("hours.csv").write_text(
        "station,time,pm25\nA,2026-01-01T00:00,10\nA,2026-01-01T01:00,20\n"
    )
    Path("task.json").write_text('{"input_csv": "hours.csv", "stamp": "start", "min_hours": 2.0}')
    command = ("check", "pm25_daily_summary", "--root", REPOSITORY, "--task", "task.json", "--json")
    task = cli(*command).ok().data["task"]
    script = REPOSITORY / task["entrypoint"]["path"]
    output = subprocess.check_output([sys.executable, "-B", script, *task["arguments"]])
    assert json.loads(output)["days"][0]["mean_ug_m3"] == 15


def test_defaults_and_outputs_are_filled_in_before_validation(declare, check):
    inputs = {"table_csv": {"pattern": r"\.csv$"}, "plots": {}, "hours": {"default": 20}}
    roles = {"table_csv": "output_file", "plots": "output_directory"}
    declare({"table_csv": "--t", "plots": "env:PLOTS", "hours": "--h"}, roles=roles, inputs=inputs)
    task, results = check({}, "--json").ok().data["task"], Path.cwd() / "results/RUN_ID"
    assert task["arguments"] == ["--t", str(results / "table.csv"), "--h", "20"]
    assert task["environment"] == {"PLOTS": str(results / "plots")}


# The role, the path, and the file that it means, or a part of the message.
ROOTED = [
    ("input_file", "in.csv", Path("WORK/in.csv")),
    ("input_file", "${WORK}/in.csv", Path("WORK/in.csv")),
    ("input_file", "${MODEL}/in.csv", Path("MODEL/in.csv")),
    ("input_file", "MODEL/in.csv", Path("MODEL/in.csv")),
    ("input_file", "../lab/skills/pm25/SKILL.md", Path("lab/skills/pm25/SKILL.md")),
    ("input_file", "${AUTH}/in.csv", "expand"),
    ("input_file", "${OTHER}/in.csv", "expand"),
    ("input_file", "AUTH/in.csv", "credentials"),
    ("input_file", "OTHER/in.csv", "out of the workspace"),
    ("input_file", "${MODEL}/../OTHER/in.csv", "out of the workspace"),
    ("output_file", "${WORK}/new.csv", Path("WORK/new.csv")),
    ("output_file", "${MODEL}/new.csv", "out of the workspace"),
    ("output_file", "OTHER/new.csv", "out of the workspace"),
    ("output_file", "dangling", "is a link"),
]


@pytest.mark.only_on("posix")
@pytest.mark.parametrize(("role", "path", "meaning"), ROOTED)
def test_a_path_stays_in_its_roots(declare, check, tmp_path, monkeypatch, role, path, meaning):
    for name in ("WORK", "MODEL", "AUTH", "OTHER"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "in.csv").touch()
        (tmp_path / "WORK" / name).symlink_to(tmp_path / name)
        monkeypatch.setenv(name, str(tmp_path / name))
    (tmp_path / "WORK/dangling").symlink_to(tmp_path / "OTHER/new.csv")
    roles = {"WORK": "workspace", "MODEL": "model", "AUTH": "auth"}
    settings = [{"name": name, "role": role, "kind": "directory"} for name, role in roles.items()]
    declare({"p": "positional:0"}, roles={"p": role}, requirements={"configuration": settings})
    result = check({"p": path}, "--json")
    if isinstance(meaning, Path):
        assert result.ok().data["task"]["arguments"] == [str(tmp_path / meaning)]
    else:
        assert meaning in result.data["diagnostics"][0]["message"]


@pytest.mark.parametrize("text", SLIPS)
def test_a_slip_in_json_is_named(tmp_path, text):
    (tmp_path / "task.json").write_text(text, "utf-8")
    with pytest.raises(InvalidSource) as raised:
        Task.read(tmp_path / "task.json")
    assert SLIPS[text] in raised.value.errors[0].hint


def test_a_data_file_given_as_the_task_gets_a_short_answer(declare, check):
    declare({})
    result = check({f"station{number}": 1 for number in range(500)}, "--json")
    assert [code for code, _, _ in result.found] == ["task.input-unknown"] * 50
