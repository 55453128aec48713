"""What holds for every command."""

import os
import re
import shlex
import subprocess
import sys

import click
import pytest

from skillchop.cli import skillchop
from skillchop.cli.terminal import cut_to_width, table, width_of
from skillchop.errors import NotVerified, SkillchopError
from skillchop.formats import schemas
from skillchop.results import Operation, Outcome, axi_result
from support import REPOSITORY, assert_valid_axi


def test_wrong_usage_exits_2_and_is_still_a_result(cli):
    assert cli("build", "--nonsense").code == 2
    result = cli("list", "nonsense", "--json")
    assert (result.code, result.json["status"], result.error) == (2, "blocked", "invalid_input")


def command_paths(command=skillchop, path=()):
    yield path
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_paths(inner, (*path, name))


@pytest.mark.parametrize("path", sorted({*command_paths()} - {("serve",)}), ids=" ".join)
def test_every_command_and_group_gives_a_valid_result_in_an_empty_folder(cli, path):
    result = cli(*path, "--json")
    assert (result.code == 0) == (result.json["status"] == "succeeded")
    misuse = cli(*path, "--nonsense", "--json").json
    assert (misuse["action"], misuse["context"]) == ("cli.usage", {"scope_id": "local"})


@pytest.mark.internal_error
@pytest.mark.parametrize("place", ["skillchop.cli.reading.open_one", "click.Command.parse_args"])
@pytest.mark.parametrize(
    ("fault", "status", "code"),
    [
        (KeyboardInterrupt(), "cancelled", "skillchop.cancelled"),
        (MemoryError(), "failed", "unavailable"),
        (PermissionError(13, "Permission denied"), "failed", "skillchop.io_error"),
        (KeyError("a bug"), "failed", "skillchop.internal_error"),
    ],
)
def test_any_exception_becomes_a_valid_result(cli, monkeypatch, place, fault, status, code):
    def fail(*arguments, **options):
        raise fault

    monkeypatch.setattr(place, fail)
    result = cli("list", "--from", ".", "--json")
    assert (result.code, result.json["status"], result.error) == (1, status, code)


RUN = Operation("r1", f"sha256:{'0' * 64}", "runs.show")
LOST = SkillchopError("result_unknown", "lost", resolution="recover")
MOVED = SkillchopError("revision_conflict", "moved", resolution="read", next_action="skill.status")


@pytest.mark.parametrize(
    ("outcome", "status", "next_action"),
    [
        (Outcome(operation=RUN, status="pending"), "pending", None),
        (Outcome(operation=RUN, error=LOST), "unknown", "runs.show"),
        (Outcome(error=MOVED), "blocked", "skill.status"),
        (Outcome(error=MOVED, partial=True), "partial", "skill.status"),
        (Outcome(error=NotVerified()), "failed", "some.action"),
    ],
)
def test_a_result_has_the_status_and_the_next_action_of_its_outcome(outcome, status, next_action):
    assert_valid_axi(result := axi_result("some.action", outcome))
    assert result["status"] == status
    assert result.get("error", {}).get("resolution", {}).get("action") == next_action


def error_with(**fields):
    return {
        "error": {"code": "not_found", "message": "no", "resolution": {"kind": "none"}} | fields
    }


@pytest.mark.parametrize(
    "fault",
    [
        {"context": {}},
        {"action": "usage"},
        {"status": "failed"},
        {"status": "pending"},
        {"status": "unknown", "operation": RUN.to_json(), **error_with()},
        {"extensions": {"later": 1}},
        error_with(code="oops"),
        error_with(message=""),
        error_with(resolution={"kind": "read"}),
        error_with(resolution={"kind": "none", "hint": "try again"}),
    ],
)
def test_our_schema_refuses_a_result_that_axi_refuses(fault):
    result = axi_result("some.action", Outcome())
    assert_valid_axi(result | error_with())
    assert schemas.first_violation("result", result | fault)


@pytest.mark.parametrize(
    ("arguments", "environment", "shown"),
    [
        (["--help"], {}, "install    Show skills"),
        (["instal"], {}, "install"),
        ([], {"COMP_WORDS": "skillchop in", "COMP_CWORD": "1"}, "plain,init\nplain,install\n"),
        ([], {"COMP_WORDS": "skillchop --v", "COMP_CWORD": "1"}, "plain,--version\n"),
    ],
)
def test_listing_the_commands_imports_none_of_them(arguments, environment, shown):
    if environment:
        environment = environment | {"_SKILLCHOP_COMPLETE": "bash_complete"}
    probe = "import atexit, sys; atexit.register(lambda: print('LOADED', *sys.modules)); "
    probe += "from skillchop.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", probe, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    printed, loaded = done.stdout.split("LOADED")
    assert shown in printed + done.stderr
    commands = {command.callback.__module__ for command in skillchop.commands.values()}
    heavy = {"cryptography", "yaml", "jinja2", "urllib3", "jsonschema_rs", "logging"}
    assert not (commands | heavy) & set(loaded.split())


def test_the_help_gives_each_command_the_first_sentence_of_its_own_help(cli):
    listed = dict(re.findall(r"^  ([a-z]+) +(.+)$", cli("--help").out, re.MULTILINE))
    assert listed == {
        name: command.get_short_help_str(200) for name, command in skillchop.commands.items()
    }


def test_catalog_text_cannot_steer_the_terminal_or_forge_a_line(sources):
    sources.skill("a")
    sources.write(
        "skills/a/SKILL.md",
        '---\nname: a\ndescription: "\\e]0;x\\a\\u202e"\nallowed-tools: "A(\\nverified)"\n---\n',
    )
    for command in (["list"], ["show", "skill", "a"], ["show", "skill", "a", "--json"]):
        shown = sources.run(*command).ok().out
        assert not re.search("[\x1b\x07\u202e]|^verified", shown, re.MULTILINE)


def test_an_error_does_not_name_the_home_folder(cli, home):
    (home / "empty").mkdir()
    assert f"~{os.sep}empty has no" in cli("build", "--root", home / "empty").err


def test_an_ascii_locale_still_builds_and_prints_chinese(sources):
    sources.skill("a", "`说明.md`", files={"说明.md": "# 中文"})
    for command in ("build", "verify", "show skill a"):
        environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
        subprocess.run(
            ["skillchop", *command.split()], cwd=sources.root, env=environment, check=True
        )


def in_terminal(arguments, folder, typed=b"", program="skillchop"):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        [program, *arguments], cwd=folder, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with pytest.raises(OSError, match="Input/output"):  # noqa: PT012 - How a terminal ends.
            while True:
                shown += os.read(ours, 4096)
    os.close(ours)
    return process.returncode, shown.decode()


@pytest.mark.only_on("linux")
def test_a_terminal_sees_progress_and_may_decline(sources):
    for name in "abc":
        sources.skill(name)
    sources.create_key()
    sources.commit()
    assert "bundles 1/3" in in_terminal(["build"], sources.root)[1]
    assert in_terminal(["release", "--json"], sources.root, b"y\n")[0] == 3
    assert in_terminal(["release"], sources.root, b"n\n")[0] == 1
    assert not (sources.root / "catalog/releases").exists()
    assert in_terminal(["release"], sources.root, b"y\n")[0] == 0


COLOR = re.compile(r"\x1b\[(?:\d+;)*(?:[34][0-8]|9[0-7]|10[0-7])(?:;\d+)*m")
CHOOSE_A_HOST = """
from skillchop.cli import terminal
from skillchop.cli.skills import chooser
chooser.choose_hosts(terminal.Terminal(machine=False), ["codex"], [])
"""


@pytest.mark.only_on("linux")
@pytest.mark.parametrize(("no_color", "has_color"), [("", True), ("1", False)])
def test_no_color_takes_the_colour_out_of_reports_and_questions(
    sources, monkeypatch, no_color, has_color
):
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm-256color")
    sources.skill("a", "[gone](gone.md)")
    _, report = in_terminal(["validate"], sources.root)
    _, question = in_terminal(["-c", CHOOSE_A_HOST], sources.root, b"\n", sys.executable)
    assert "gone.md" in report
    assert "Hosts to install for" in question
    assert bool(COLOR.search(report)) == has_color
    assert bool(COLOR.search(question)) == has_color


@pytest.mark.parametrize(
    ("text", "width"),
    [
        ("abc", 3),
        ("团队", 4),
        ("Ａ，", 4),
        ("cafe\u0301", 4),
        ("\u304b\u3099", 2),
        ("\u1112\u1161\u11ab", 2),
        ("a\u200db", 2),
        ("🙂…", 3),
    ],
)
def test_a_column_is_as_wide_as_a_terminal_shows_it(text, width):
    assert width_of(text) == width
    assert list(table([(text, "x"), ("123456", "y")])) == [
        f"{text}{' ' * (8 - width)}x",
        "123456  y",
    ]


def test_a_column_has_room_for_the_escape_of_a_control_character():
    assert list(table([("\n", "x"), ("a", "y")])) == ["\\n  x", "a   y"]


@pytest.mark.parametrize(("columns", "shown"), [(6, "单元测"), (5, "单元…"), (4, "单…")])
def test_a_line_is_cut_by_its_width(columns, shown):
    assert cut_to_width("单元测", columns) == shown


def test_every_command_that_our_texts_show_exists_with_its_options():
    texts = [
        *REPOSITORY.glob("README*.md"),
        *REPOSITORY.glob("docs/**/*.md"),
        *REPOSITORY.glob("skills/**/*.md"),
    ]
    shown = [
        (text.name, line)
        for text in texts
        for _, code in re.findall(r"(?s)(```|`)(.+?)\1", text.read_text("utf-8"))
        for line in re.findall(r"(?m)(?:^|\$ |&& )skillchop ((?:[a-z]|--)[^&|#\n\\]*)", code)
    ]
    assert len(shown) > 20
    for name, line in shown:
        command, words = skillchop, shlex.split(line)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            assert words[0] in command.commands, (name, line)
            command = command.commands[words.pop(0)]
        options = {"--help", *(option for parameter in command.params for option in parameter.opts)}
        assert {word for word in words if word.startswith("--")} <= options, (name, line)
