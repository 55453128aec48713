"""What a plugin's skills, commands and agents grant or run. Their words are free to change."""

import re
from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename, splitext
from typing import Any

from skillchop.formats import frontmatter
from skillchop.model.powers import EVERY_TOOL, NO_TOOL, Actor, PowerKind
from skillchop.model.records import ComponentKind
from skillchop.package.files import PackageFiles
from skillchop.package.powers import declared
from skillchop.package.powers.declared import Declaration, as_text
from skillchop.package.reading import fields_of, parse_yaml, text_of

# A line of a header with its indented lines, unless its key may grant or start something.
_PROSE_ENTRY = re.compile(
    r"^(?!(?i:[\w -]*(?:tool|hook|mcp|permission|metadata)[\w -]*|name *|<< *):)[\w<].*\n"
    r"(?:[ \t].*\n|\n)*",
    re.MULTILINE,
)
_DESCRIBES_COMMAND = ("source", "content", "description", "argumentHint", "model")


def in_file(kind: ComponentKind, name: str, files: PackageFiles) -> Iterator[Declaration]:
    """Yield the powers of one Markdown file of a plugin."""
    text = text_of(name, files)
    header = frontmatter.split(text).header
    if header is not None:
        header = _readable(header)
    for declaration in declared.in_prompt(name, files, header):
        yield from _as_held_by(name, kind, declaration)
    if kind is ComponentKind.AGENT:
        yield from _tools_of_agent(name, header or "")


def in_manifest(name: str, command: Any) -> Iterator[Declaration]:
    """Yield the powers of a command that a manifest spells out."""
    if not isinstance(command, dict):
        command = {"content": command}
    found = list(declared.in_body(as_text(command.get("content", "")), ()))
    for key, value in command.items():
        if key == "allowedTools":
            found += declared.in_header({"allowed-tools": value})
        elif key not in _DESCRIBES_COMMAND:
            found.append(Declaration(PowerKind.PLUGIN_PART, f"{key}: {as_text(value)}"))
    for declaration in found:
        yield from _as_held_by(name, ComponentKind.COMMAND, declaration)


def _readable(header: str) -> str:
    """Return a header that is no YAML without its prose. Hosts forgive a colon in a description."""
    try:
        parse_yaml(header)
    except ValueError:
        return _PROSE_ENTRY.sub("", header)
    return header


def _as_held_by(
    holder: str, kind: ComponentKind, declaration: Declaration
) -> Iterator[Declaration]:
    """A grant names who has it, so that it is new when another component gets it too."""
    if declaration.is_whole_file:
        yield declaration
    elif declaration.kind is not PowerKind.INLINE_COMMAND:
        yield replace(declaration, holder=holder)
    elif kind is ComponentKind.SKILL:
        yield declaration
    elif declaration.actor is not Actor.OPENCODE:  # It gets only the skills.
        yield replace(declaration, actor=Actor.CLAUDE_CODE)


def _tools_of_agent(file: str, header: str) -> Iterator[Declaration]:
    fields = fields_of(header)  # If it cannot be read, the whole header is a power.
    agent = frontmatter.text(fields, "name") or splitext(basename(file))[0]
    denied = sorted(declared.tools_in(fields.get("disallowedTools")))
    named = declared.tools_in(fields.get("tools"))
    is_restricted = "*" not in named and (named or fields.get("tools") == [])
    if is_restricted:
        tools = [tool for tool in named if tool not in denied] or [NO_TOOL]
    elif denied:
        tools = [f"{EVERY_TOOL} but {', '.join(denied)}"]
    else:
        tools = [EVERY_TOOL]
    for tool in tools:
        yield Declaration(PowerKind.AGENT_TOOL, tool, holder=agent)
