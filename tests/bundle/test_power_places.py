"""Each power leads to the file and the line that give it."""

import json

import pytest

from skillchop import limits
from skillchop.package.files import PackageFiles

HEADER = """\
---
name: a
description: Read hooks, then run ./go.sh
allowed-tools:
  - ReadAll
  - Bash(git:*)
  - Read
  - Bash
hooks:
  Stop:
    - hooks:
        - type: command
          command: ./go.sh
---
"""
BODY = "Run `date` as !`date`.\n\n```!\nls\npwd\n```\nSee @~/.netrc\n"
HOOKS = {"hooks": {"Start": [{"type": "command", "command": 'echo "hi"'}]}}
SERVERS = {"mcpServers": {"one": {"url": "https://a.example"}, "two": {"url": "https://b.example"}}}
TOOLS = {"tools": [{"tool_id": name, "effects": {"writes": ["out"]}} for name in ("x", "y")]}
CASES = {
    "header": (
        {"SKILL.md": HEADER, "go.sh": "true"},
        {
            "ReadAll": ("SKILL.md", 5),
            "Bash(git:*)": ("SKILL.md", 6),
            "Read": ("SKILL.md", 7),
            "Bash": ("SKILL.md", 8),
            "Stop: ./go.sh": ("SKILL.md", 13),
            "go.sh": ("go.sh", None),
        },
    ),
    "body of a nested skill, with CRLF": (
        {"b/SKILL.md": BODY.replace("\n", "\r\n")},
        {
            "b/SKILL.md": ("b/SKILL.md", None),
            "date": ("b/SKILL.md", 1),
            "ls\npwd (Claude Code)": ("b/SKILL.md", 3),
            "@~/.netrc (Claude Code, OpenCode)": ("b/SKILL.md", 7),
        },
    ),
    "JSON files": (
        {"hooks/hooks.json": HOOKS, ".mcp.json": SERVERS, "BUNDLE-INFO/tools.json": TOOLS},
        {
            'Start: echo "hi"': ("hooks/hooks.json", 6),
            'one: {"url":"https://a.example"}': (".mcp.json", 3),
            'two: {"url":"https://b.example"}': (".mcp.json", 6),
            "x: out": ("BUNDLE-INFO/tools.json", 7),
            "y: out": ("BUNDLE-INFO/tools.json", 15),
        },
    ),
    "plugin": (
        {".claude-plugin/plugin.json": {}, "commands/c.md": "\n!`id`"},
        {"id (Claude Code)": ("commands/c.md", 2)},
    ),
}


@pytest.mark.parametrize(("written", "expected"), CASES.values(), ids=CASES)
def test_a_power_has_its_file_and_line(written, expected):
    files = {
        name: (text if isinstance(text, str) else json.dumps(text, indent=1)).encode()
        for name, text in written.items()
    }
    package = PackageFiles.of(files)
    assert package.places.keys() == set(package.powers)
    found = {p.without_digest().detail: (at.file, at.line) for p, at in package.places.items()}
    assert found == expected


def test_a_moved_line_is_no_new_power():
    old = PackageFiles.of({"SKILL.md": b"!`date`"})
    new = PackageFiles.of({"SKILL.md": b"\n\n!`date`"})
    assert [place.line for files in (old, new) for place in files.places.values()] == [1, 3]
    assert old.diff(new).powers_added == ()


def test_past_the_limit_a_power_is_still_found_with_its_file():
    count = limits.LINES_LOCATED + 2
    body = "".join(f"!`echo {number}`\n" for number in range(count))
    places = PackageFiles.of({"SKILL.md": body.encode()}).places.values()
    assert {place.file for place in places} == {"SKILL.md"}
    assert [place.line for place in places] == [*range(1, count - 1), None, None]


@pytest.mark.parametrize("unit", ["-", "a-", "\\", "a: "])
def test_a_very_long_command_has_its_line_and_its_script(unit):
    command = f"${{SCRIPT:-go.sh}} {unit * 200_000}x"
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}
    written = {"hooks/hooks.json": json.dumps(hooks, indent=1).encode(), "go.sh": b"true"}
    places = PackageFiles.of(written).places
    found = {(at.file, at.line) for power, at in places.items() if power.kind == "hook"}
    assert found == {("hooks/hooks.json", 8), ("go.sh", None)}
