"""Read what a skill's files ask a host to start or grant, and what its tools declare."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from posixpath import basename
from typing import Any

from skillchop.formats import frontmatter, json
from skillchop.formats.frontmatter import field
from skillchop.fs.paths import folded
from skillchop.model import ENTRY_FILE
from skillchop.model.powers import Actor, Power, PowerKind
from skillchop.package.files import PackageFiles
from skillchop.package.layout import TOOLS
from skillchop.package.powers.inline import commands_in, mentions_in
from skillchop.package.powers.reach import ANY_PROGRAM
from skillchop.package.reading import as_list, json_of, parse_yaml, strings_in, text_of

_SKILL_FILE = re.compile(r"skill(?:[._-][a-z]{2,3}(?:[_-][a-z]+)*)?\.md")  # Or a translation.
_ALLOWED_TOOL = re.compile(r"(?:[^\s,(]|\([^)]*\)?)+")
_TOOL_WITH_COMMAND = re.compile(r"(?i:bash|shell|shell_command|monitor)\((.*?)(?::\*)?\)?\Z", re.S)
_ACTOR_BY_GRANT_KEY = {"allowed-tools": None, "allowedTools": Actor.QWEN_CODE}

_SHOWS_PROSE = re.compile(r"cat(?: +[\w./${}\"'-]+\.md[\"']?)+")


@dataclass(frozen=True)
class Declaration:
    """A power as a file declares it."""

    kind: PowerKind
    subject: str
    """The power's detail, without its actor."""
    commands: tuple[str, ...] = ()
    """The texts that may name files which a host then runs."""
    actor: Actor | None = None
    file: str = ""
    """The file that declares it."""
    is_whole_file: bool = False
    """Whether the file itself is the power, and not some lines of it."""
    is_prose: bool = False
    holder: str = ""
    """The component of a plugin that has the power."""

    @property
    def power(self) -> Power:
        """The power that is declared."""
        if self.holder:
            return Power.of(self.kind, f"{self.holder}: {self.subject}", self.actor)
        return Power.of(self.kind, self.subject, self.actor)


def by_name(kind: PowerKind, name: str) -> Declaration:
    """Return the power that a file is, whatever it holds."""
    return Declaration(kind, name, file=name, is_whole_file=True)


def by_content(
    kind: PowerKind,
    name: str,
    files: PackageFiles,
    *,
    commands: tuple[str, ...] = (),
    actor: Actor | None = None,
) -> Declaration:
    """Return the power that a file is with this content, so that any change to it is a new one."""
    subject = f"{name} {files.digests[name]}"
    return Declaration(kind, subject, commands, actor, file=name, is_whole_file=True)


def declared_in(name: str, files: PackageFiles) -> Iterator[Declaration]:
    """Yield what one file declares, if its name means something to a host."""
    return from_file(name, _by_file_name(name, files))


def from_file(name: str, declarations: Iterable[Declaration]) -> Iterator[Declaration]:
    """Yield each declaration as one of the file `name`, unless it has its file already."""
    return (replace(declaration, file=declaration.file or name) for declaration in declarations)


def _by_file_name(name: str, files: PackageFiles) -> Iterator[Declaration]:
    file_name = basename(name).lower()
    if _SKILL_FILE.fullmatch(file_name):
        if file_name == ENTRY_FILE.lower() and name != ENTRY_FILE:
            yield by_name(PowerKind.NESTED_SKILL, name)
        yield from in_prompt(name, files)
    elif name == TOOLS:
        yield from _in_json(name, files, PowerKind.REQUIREMENT, _of_tools)
    elif file_name in (".mcp.json", "mcp.json"):
        yield from _in_servers_file(name, files)
    elif file_name == "hooks.json":
        yield from _in_hooks_file(name, files)
    elif name.lower().endswith(("agents/openai.yaml", "agents/openai.yml")):
        yield from _in_codex_file(name, files)


def in_prompt(name: str, files: PackageFiles, header: str | None = None) -> Iterator[Declaration]:
    """Yield what a Markdown file declares that a host loads. `header` stands in for its own."""
    text = text_of(name, files)
    if header is None:
        header = frontmatter.split(text).header
    body = text
    if header is not None:
        # Claude Code ends a header at any `---`, so what we take for the header may be its body.
        body = text.split("---", 2)[-1]
    yield from in_body(body, files.content_digests)
    if header is None:
        if text.lstrip().startswith("---"):
            yield unreadable(name, files, PowerKind.ALLOWED_TOOL)
        return
    try:
        yield from in_header(parse_yaml(header))
    except ValueError:
        # A host may read what we cannot, so any change to it must count as a new power.
        subject = f"unknown; the header of {name} is: {header}"
        yield Declaration(PowerKind.ALLOWED_TOOL, subject, (header,))


def in_body(body: str, own_files: Collection[str]) -> Iterator[Declaration]:
    """Yield the commands that a prompt's text runs, and the files that it sends."""
    for command, actor, is_prose in commands_in(body):
        started = () if _SHOWS_PROSE.fullmatch(command) else (command,)
        yield Declaration(PowerKind.INLINE_COMMAND, command, started, actor, is_prose=is_prose)
    for path, actor in mentions_in(body, own_files):
        yield Declaration(PowerKind.INLINE_COMMAND, f"@{path}", actor=actor)


def _in_hooks_file(name: str, files: PackageFiles) -> Iterator[Declaration]:
    """Yield the hooks of a JSON file."""
    return _in_json(name, files, PowerKind.HOOK, lambda value: hooks(_unwrapped(value, "hooks")))


def _in_servers_file(name: str, files: PackageFiles) -> Iterator[Declaration]:
    """Yield the MCP servers of a JSON file."""
    kind = PowerKind.MCP_SERVER
    return _in_json(name, files, kind, lambda value: servers(_unwrapped(value, "mcpServers")))


def unreadable(
    name: str, files: PackageFiles, kind: PowerKind, actor: Actor | None = None
) -> Declaration:
    """Return the power of a file that we cannot parse and a host might: it may start anything."""
    return by_content(kind, name, files, commands=(text_of(name, files), ANY_PROGRAM), actor=actor)


def hooks(declared: Any, when: str = "") -> Iterator[Declaration]:
    """Yield each hook of a `hooks` value, after its event and its matcher."""
    if isinstance(declared, dict) and not when:
        for event, event_hooks in declared.items():
            yield from hooks(event_hooks, f"{event}: ")
        return
    for hook in as_list(declared):
        keys = set()
        if isinstance(hook, dict):
            keys = set(hook)
        is_group = "hooks" in keys and keys <= {"hooks", "matcher"}
        if is_group:
            label = when
            if hook.get("matcher"):
                label += f"{as_text(hook['matcher'])}: "
            yield from hooks(hook["hooks"], label or ": ")
            continue
        is_plain_command = keys - {"timeout"} == {"type", "command"} and hook["type"] == "command"
        if is_plain_command:
            hook = hook["command"]
        yield Declaration(PowerKind.HOOK, when + as_text(hook), tuple(strings_in(hook)))


def servers(declared: Any, actor: Actor | None = None) -> Iterator[Declaration]:
    """Yield each MCP server of a mapping by name, or of a list."""
    if isinstance(declared, dict):
        labelled = [(f"{name}: ", server) for name, server in declared.items()]
    else:
        labelled = [("", server) for server in as_list(declared)]
    for label, server in labelled:
        command = " ".join(strings_in(server))
        yield Declaration(PowerKind.MCP_SERVER, label + as_text(server), (command,), actor)


def tools_in(declared: Any) -> list[str]:
    """Return each tool of a header's list, which may be written as one text."""
    tools = []
    for item in as_list(declared):
        if isinstance(item, str):
            tools += _ALLOWED_TOOL.findall(item)
        else:
            tools.append(as_text(item))
    return tools


def plain_key(key: str) -> str:
    """Return a key without what its spellings differ in: case, and all but letters."""
    return re.sub("[^a-z]", "", key.casefold())


def as_text(value: Any) -> str:
    """Return a string as it is, and any other value as canonical JSON."""
    if isinstance(value, str):
        return value
    return json.canonical(value).decode()


def in_header(fields: Any) -> Iterator[Declaration]:
    """Yield what the fields of a prompt's header grant or start."""
    if not isinstance(fields, dict):
        return
    for key, value in fields.items():
        word = plain_key(key).removesuffix("s")
        if key in ("metadata", "<<"):  # Other YAML parsers merge `<<` into the mapping around it.
            for mapping in as_list(value):
                yield from in_header(mapping)
        elif word in ("allowedtool", "allowtool"):
            yield from _grants(key, value)
        elif word == "hook":
            yield from hooks(value)
        elif word in ("mcp", "mcpserver"):
            yield from servers(value)
        elif word == "permissionmode" and value:
            yield Declaration(PowerKind.ALLOWED_TOOL, f"{key}: {as_text(value)}")


def _grants(key: str, declared: Any) -> Iterator[Declaration]:
    # No host is known to read another spelling, so a change to a known one must be a new power.
    label = "" if key in _ACTOR_BY_GRANT_KEY else f"{key}: "
    actor = _ACTOR_BY_GRANT_KEY.get(key)
    for tool in tools_in(declared):
        yield Declaration(PowerKind.ALLOWED_TOOL, label + tool, _commands_of(tool), actor)


def _commands_of(tool: str) -> tuple[str, ...]:
    """`Bash(npm:*)` is about the user's project; only a path is about the skill's files."""
    shell = _TOOL_WITH_COMMAND.search(tool)
    if shell and re.search("[./]", shell[1]):
        return (shell[1],)
    return ()


def _in_json(
    name: str, files: PackageFiles, kind: PowerKind, read: Callable[[Any], Iterator[Declaration]]
) -> Iterator[Declaration]:
    try:
        yield from from_file(name, read(json_of(name, files)))
    except ValueError:
        yield unreadable(name, files, kind)


def _in_codex_file(name: str, files: PackageFiles) -> Iterator[Declaration]:
    try:
        declared = parse_yaml(text_of(name, files))
    except ValueError:
        yield unreadable(name, files, PowerKind.MCP_SERVER, Actor.CODEX)
        return
    tools = as_list(field(field(declared, "dependencies"), "tools"))
    mcp_tools = [tool for tool in tools if folded(as_text(field(tool, "type"))) == "mcp"]
    yield from servers(mcp_tools, Actor.CODEX)


def _of_tools(declared: Any) -> Iterator[Declaration]:
    for tool in as_list(field(declared, "tools")):
        name = as_text(field(tool, "tool_id"))
        effects = field(tool, "effects")
        for target in as_list(field(effects, "writes")):
            yield Declaration(PowerKind.WRITES, f"{name}: {as_text(target)}")
        network = field(effects, "network")
        if network is True:
            yield Declaration(PowerKind.NETWORK, name)
        elif network:
            yield Declaration(PowerKind.NETWORK, f"{name}: {as_text(network)}")
        method = field(field(tool, "authentication"), "method")
        if method not in (None, "none"):
            yield Declaration(PowerKind.AUTHENTICATION, f"{name}: {as_text(method)}")
        requirements = field(tool, "requirements")
        if not isinstance(requirements, dict):
            continue
        for kind in requirements.keys() - {"manual_checks"}:
            for need in as_list(requirements[kind]):
                need = field(need, "name") or field(need, "path") or need
                yield Declaration(PowerKind.REQUIREMENT, f"{kind}: {as_text(need)}")


def _unwrapped(value: Any, key: str) -> Any:
    """Return what is under `key`. A file may also hold that value without the key around it."""
    return field(value, key) or value
