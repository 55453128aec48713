"""Find the line of its file at which a declaration stands."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from skillchop.model.powers import PowerKind
from skillchop.package.powers.declared import Declaration

_KEY_BY_KIND = {
    PowerKind.ALLOWED_TOOL: r"allow(?:ed)?[-_ ]?tools?|permission[-_ ]?mode",
    PowerKind.HOOK: "hooks?",
    PowerKind.MCP_SERVER: r"mcp(?:[-_ ]?servers?)?|dependencies",
    PowerKind.AGENT_TOOL: "(?:disallowed)?tools",
    PowerKind.WRITES: "tool_id",
    PowerKind.NETWORK: "tool_id",
    PowerKind.AUTHENTICATION: "tool_id",
    PowerKind.REQUIREMENT: "requirements",
}
# Each part of a subject is compiled into a pattern, which is slow.
_MOST_PARTS = 20
_COMPARED_LENGTH = 200


def line_of(declaration: Declaration, text: str) -> int | None:
    """Follow the parts of a declaration through its file, and return the line of the last found.

    Parsers keep no positions, and a value may be folded or escaped. Its key is then the answer.
    """
    position = _position_of_key(declaration.kind, text)
    for pattern in _patterns(declaration):
        match = re.compile(pattern).search(text, position or 0)
        if match:
            position = match.start()
    if position is None:
        return None
    return text.count("\n", 0, position) + 1


@lru_cache(maxsize=len(_KEY_BY_KIND))  # A file's declarations come one after the other.
def _position_of_key(kind: PowerKind, text: str) -> int | None:
    key = _KEY_BY_KIND.get(kind)
    if key and (match := re.search(rf"(?im)(?:^[ \t]*|[\"'])(?:{key})[\"']?[ \t]*:", text)):
        return match.start()
    return None


def _patterns(declaration: Declaration) -> Iterator[str]:
    if declaration.kind is PowerKind.INLINE_COMMAND:
        command = _literal(declaration.subject.removeprefix("@"))
        yield rf"!`\s*@?{command}\s*`|!\s*@?{command}\s*(?:```|~~~|\Z)|@\"?{command}(?![\w/])"
        return
    for part in declaration.subject.split(": ", _MOST_PARTS):
        line = part.strip().partition("\n")[0]
        spellings = {line, json.dumps(line, ensure_ascii=False)[1:-1]}
        if line:
            yield "|".join(map(_as_a_word, spellings))


def _as_a_word(text: str) -> str:
    """The pattern looks behind only after the text, which `re` then finds many times faster."""
    literal = _literal(text)
    return rf"{literal}(?<![\w-]{literal})(?![\w(-])"


def _literal(text: str) -> str:
    """Return a pattern for a text's start and its length."""
    skipped = max(0, len(text) - _COMPARED_LENGTH)
    return f"{re.escape(text[:_COMPARED_LENGTH])}(?s:.{{{skipped}}})"
