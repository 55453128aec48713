"""A power: something that a package lets a host or an agent do.

Records, receipts, release files and `--json` hold a power as its `kind` and its `detail`, and those
two are its identity. The detail ends in the hosts that act on it, unless they are the usual ones of
its kind. Only this module writes and reads that form:

    power = Power.of(PowerKind.INLINE_COMMAND, "@.env", Actor.OPENCODE)
    power.detail  # "@.env (OpenCode)"
    power.effect  # Effect(name="attachment", hosts=("OpenCode",))

Its file and line are no part of it, since a moved line is no new power: see `PackageFiles.places`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from skillchop.diagnostics import shorten
from skillchop.model import JsonObject


class PowerKind(StrEnum):
    """The kinds of power that this version derives from a package's files."""

    ALLOWED_TOOL = "allowed_tool"
    HOOK = "hook"
    INLINE_COMMAND = "inline_command"
    SCRIPT = "script"
    MCP_SERVER = "mcp_server"
    NESTED_SKILL = "nested_skill"
    WRITES = "writes"
    NETWORK = "network"
    AUTHENTICATION = "authentication"
    REQUIREMENT = "requirement"
    # Only a plugin has these.
    AGENT_TOOL = "agent_tool"
    HOOK_MODULE = "hook_module"
    LSP_SERVER = "lsp_server"
    MONITOR = "monitor"
    PROGRAM = "program"
    WORKFLOW = "workflow"
    SETTINGS = "settings"
    PACKAGES = "packages"
    PLUGIN_PART = "plugin_part"


class Actor(StrEnum):
    """Who acts on one form of a power, as the end of a detail names them."""

    CLAUDE_CODE = "Claude Code"
    CLAUDE_CODE_PLUGIN = "Claude Code plugin"  # Only in what 0.2.0 stored, as a `hook`.
    CLAUDE_CODE_AND_OPENCODE = "Claude Code, OpenCode"
    CODEX = "Codex"
    CURSOR = "Cursor"
    GEMINI_CLI = "Gemini CLI"
    OPENCODE = "OpenCode"
    OTHER_HOSTS = "Other hosts"
    QWEN_CODE = "Qwen Code"


# Any other actor is one host.
_HOSTS_BY_ACTOR = {
    Actor.CLAUDE_CODE_PLUGIN: ("Claude Code",),
    Actor.CLAUDE_CODE_AND_OPENCODE: ("Claude Code", "OpenCode"),
}
# No host acts on a power of another kind without being asked.
_USUAL_ACTOR: dict[str, Actor] = {
    PowerKind.ALLOWED_TOOL: Actor.CLAUDE_CODE,
    PowerKind.HOOK: Actor.CLAUDE_CODE,
    PowerKind.INLINE_COMMAND: Actor.CLAUDE_CODE_AND_OPENCODE,
    PowerKind.MCP_SERVER: Actor.CLAUDE_CODE,
    PowerKind.AGENT_TOOL: Actor.CLAUDE_CODE,
    PowerKind.HOOK_MODULE: Actor.CLAUDE_CODE,
    PowerKind.LSP_SERVER: Actor.CLAUDE_CODE,
    PowerKind.MONITOR: Actor.CLAUDE_CODE,
    PowerKind.PROGRAM: Actor.CLAUDE_CODE,
    PowerKind.WORKFLOW: Actor.CLAUDE_CODE,
    PowerKind.SETTINGS: Actor.CLAUDE_CODE,
    PowerKind.PACKAGES: Actor.CLAUDE_CODE,
    PowerKind.PLUGIN_PART: Actor.CLAUDE_CODE,
}
_KIND_OF_EFFECT = {
    "attachment": PowerKind.INLINE_COMMAND,
    "prose": PowerKind.INLINE_COMMAND,
    "plugin": PowerKind.HOOK,
}
# An `agent_tool` is `AGENT: TOOL`. These stand for the tool if its header names none.
EVERY_TOOL = "every tool"
NO_TOOL = "no tool"
_PROSE_LENGTH = 60
_DIGEST = re.compile(r"( sha256:[0-9a-f]{12})[0-9a-f]{52}(?=(?: \([\w ,]+\))?\Z)")


@dataclass(frozen=True)
class Effect:
    """What becomes of a power, and in which hosts."""

    name: str
    """A kind of power, or `plugin`, or `prose`, or `attachment` for a file sent to the model."""
    hosts: tuple[str, ...]
    """Their titles. Empty if no host acts without being asked."""

    @property
    def kind(self) -> str:
        """The kind of the powers that have it, which is their one name on pages and in lists."""
        return _KIND_OF_EFFECT.get(self.name, self.name)


@dataclass(frozen=True)
class PowerPlace:
    """Where a power comes from. It has no line if it is a whole file, or was not located."""

    file: str
    line: int | None = None
    is_prose: bool = False
    """Whether it is text that a host mistakes for a command, as in ``Add `!` before `:` ``."""

    def __str__(self) -> str:
        if self.line is None:
            return self.file
        return f"{self.file}:{self.line}"


@dataclass(frozen=True, order=True)
class Power:
    """Something that a person should know before enabling a skill. Not a safety verdict."""

    kind: str  # A `PowerKind`, or a kind that a later version added.
    detail: str

    @classmethod
    def of(cls, kind: PowerKind, subject: str, actor: Actor | None = None) -> Power:
        """Return the power over `subject`. With no actor, it has the usual one of its kind."""
        if actor is None and _actor_named_in(subject):
            actor = _USUAL_ACTOR.get(kind)  # An author's text must not pass for our mark.
        if actor is None:
            return cls(kind, subject)
        return cls(kind, f"{subject} ({actor})")

    @property
    def is_known(self) -> bool:
        """Whether this version of skillchop can derive such a power from a skill's files."""
        return self.kind in set(PowerKind)

    @property
    def effect(self) -> Effect:
        """What hosts do with it. Its `kind` calls `@path` a command."""
        if self.kind not in _USUAL_ACTOR:
            return Effect(str(self.kind), hosts=())
        named = _actor_named_in(self.detail)
        actor = named or _USUAL_ACTOR[self.kind]
        hosts = _HOSTS_BY_ACTOR.get(actor, (str(actor),))
        if named is Actor.CLAUDE_CODE_PLUGIN:
            return Effect("plugin", hosts)
        if named and self.kind == PowerKind.INLINE_COMMAND and self.detail.startswith("@"):
            return Effect("attachment", hosts)
        return Effect(str(self.kind), hosts)

    @property
    def hosts(self) -> tuple[str, ...]:
        """The titles of the hosts that act on it without being asked."""
        return self.effect.hosts

    def without_digest(self) -> Power:
        """Return what the powers of one file have in common, whatever its content."""
        return Power(self.kind, _DIGEST.sub("", self.detail))

    def to_json(self) -> JsonObject:
        """Return the power as records and receipts hold it."""
        return {"kind": str(self.kind), "detail": self.detail}


Places = Mapping[Power, PowerPlace]


def powers_gained(before: Collection[Power], after: Iterable[Power]) -> set[Power]:
    """Return the powers that a version adds to those before it.

    An agent that names no tools has all that the user's session has, so a new one gains nothing,
    and neither does one that starts to name them. One that stops naming them does.
    """
    gained = set(after).difference(before)
    had = {power.detail for power in before if power.kind == PowerKind.AGENT_TOOL}
    agents_before = {detail.partition(": ")[0] for detail in had}
    for power in [power for power in gained if power.kind == PowerKind.AGENT_TOOL]:
        agent, _, tool = power.detail.partition(": ")
        is_new_and_plain = agent not in agents_before and tool.startswith(EVERY_TOOL)
        if is_new_and_plain or tool == NO_TOOL or f"{agent}: {EVERY_TOOL}" in had:
            gained.remove(power)
    return gained


def by_effect(powers: Iterable[Power], places: Places) -> dict[Effect, list[Power]]:
    """Group powers by their effect. Prose comes last, after all that its author meant."""
    groups: dict[Effect, list[Power]] = {}
    for power in sorted(powers, key=lambda power: is_prose(power, places)):
        effect = power.effect
        if is_prose(power, places):
            effect = Effect("prose", effect.hosts)
        groups.setdefault(effect, []).append(power)
    return groups


def is_prose(power: Power, places: Places) -> bool:
    """Return whether a power is known to be text that a host mistakes for a command."""
    return power in places and places[power].is_prose


def shown_detail(power: Power, places: Places) -> str:
    """Return a power's detail for people to read. Only prose is cut, and never a real command."""
    if is_prose(power, places):
        return _brief_detail(power.detail)
    return short_detail(power.detail)


def _brief_detail(detail: str) -> str:
    """Return the start of a detail, on one line, with its hosts."""
    actor = _actor_named_in(detail)
    mark = f" ({actor})" if actor else ""
    return shorten(" ".join(detail.removesuffix(mark).split()), _PROSE_LENGTH) + mark


def short_detail(detail: str) -> str:
    """Return a power's detail for people to read, with twelve digits of a file's digest."""
    return _DIGEST.sub(r"\1", detail)


def _actor_named_in(detail: str) -> Actor | None:
    for actor in Actor:
        if detail.endswith(f" ({actor})"):
            return actor
    return None
