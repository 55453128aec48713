"""JSON with one spelling when written, and one meaning when read."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec

from skillchop import formats, limits
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource

_NESTING = frozenset({dict, list})
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[\w.+-]+')
_NAME = re.compile(rb'(\s*)"name"(\s*:\s*)"(?:[^"\\]|\\.)*"')
_STRUCTURE = re.compile(rf"{_TOKEN.pattern}|[{{}}\[\],]|\r\n?|\n")
_COMMA_AT_THE_END = re.compile(r",\s*[]}]")
# What people type where the parser stops, and the fix.
_SLIPS = (
    (r"//|/\*|#", "remove the comment; JSON has none"),
    (r"```", "remove the Markdown fence around the JSON"),
    (r"['“”‘’]", 'put each key and text in straight double quotes (")'),
    (r"[，：\u00a0\u3000]", "use ASCII commas, colons and spaces"),
    (r"\\|u(?![0-9A-Fa-f]{4})", r"write `/` in a path, or double each backslash: `\\`"),
    (r"(?:True|False|None)\b", "write `true`, `false` and `null`"),
)


class _Refused(ValueError):
    """A token that Python's parser takes, and whose place it therefore does not give."""

    def __init__(self, message: str, token: str = "", occurrence: int = 0) -> None:
        super().__init__(message)
        self._token = token
        self._occurrence = occurrence

    def line_in(self, text: str) -> int:
        """Return the line of the token. Another object may have the same key, and mislead this."""
        starts = [token.start() for token in _TOKEN.finditer(text) if token[0] == self._token]
        if starts:
            return text.count("\n", 0, starts[self._occurrence]) + 1
        return 1


def encode(value: object, *, readable: bool = False) -> bytes:
    """Return UTF-8 JSON, keys in the order given. `readable` is for files that people review."""
    if readable:
        text = json.dumps(value, ensure_ascii=False, indent=2, default=msgspec.to_builtins)
        return f"{text}\n".encode()
    return msgspec.json.encode(value)


def canonical(value: object) -> bytes:
    """Return the same bytes for equal values, whatever the order of their keys."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()


def decode(data: bytes) -> Any:
    """Parse JSON. Raise ValueError if it is too deep, or two parsers might read it differently."""
    try:
        value = _parsed(data)
    except RecursionError:
        raise _too_deep() from None
    level = [value] if type(value) in _NESTING else []
    for _ in range(limits.DATA_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in _NESTING
        ]
        if not level:
            return value
    raise _too_deep()


def decode_source(data: bytes) -> Any:
    """Like `decode`, for a file that a person wrote. So many values would only fill the memory."""
    if data.count(b",") > limits.DATA_VALUES:
        raise ValueError(f"it has more than {limits.DATA_VALUES:,} values")
    return decode(data)


def parse_object(data: bytes, path: str, *, code: str, hint: str) -> dict[str, Any]:
    """Return the object in a file that a person wrote, or raise `InvalidSource` with `code`.

    `hint` is for a fault that is none of the usual slips.
    """
    line = 1
    try:
        value = decode_source(formats.decode(data, path).encode())
        if isinstance(value, dict):
            return value
        message = "it is not a JSON object"
    except json.JSONDecodeError as invalid:
        line = invalid.lineno
        message = f"it is not valid JSON: {invalid.msg}"
        hint = _fix_for(invalid) or hint
        if (comma := _trailing_comma(invalid)) is not None:
            line = invalid.doc.count("\n", 0, comma) + 1
            hint = "remove the comma after the last item"
        if not invalid.doc.strip():
            message = "the file is empty"
    except _Refused as refused:
        line = refused.line_in(formats.decode(data, path))
        message = str(refused)
    except ValueError as invalid:
        message = str(invalid)
    raise InvalidSource.of(code, at=Location(path, line), message=message, hint=hint)


def line_of(data: bytes, *keys: str | int) -> int:
    """Return the line of the value that these keys and indexes lead to in a valid file.

    For a value that is not there, it is the line of the nearest one around it.
    """
    lines = _lines_by_keys(data)
    while keys and keys not in lines:
        keys = keys[:-1]
    return lines.get(keys, 1)


def with_text(data: bytes, keys: Sequence[str | int], field: str, text: str) -> bytes | None:
    """Return a valid file with one field set, in the object that `keys` lead to.

    No other byte changes. A new field follows the object's `name`. Return None if neither is there
    as people write it.
    """
    wanted = decode(data)
    fields: Any = wanted
    for key in keys:
        fields = fields[key]
    fields[field] = text
    lines_before = data.splitlines(keepends=True)[: line_of(data, *keys) - 1]
    for edited in _edits(data, sum(map(len, lines_before)), canonical(field), canonical(text)):
        with suppress(ValueError):
            if decode(edited) == wanted:
                return edited
    return None


def _edits(data: bytes, start: int, key: bytes, value: bytes) -> Iterator[bytes]:
    """Yield the file with each such key's value replaced, and with one added after each `name`."""
    members = re.compile(rb"%b\s*:\s*(%b)" % (re.escape(key), _TOKEN.pattern.encode()))
    for found in members.finditer(data, start):
        yield data[: found.start(1)] + value + data[found.end() :]
    for found in _NAME.finditer(data, max(0, start - len(b"\r\n"))):
        addition = b"," + found[1] + key + found[2] + value
        yield data[: found.end()] + addition + data[found.end() :]


@lru_cache(maxsize=4)  # A marketplace is asked about each of its entries.
def _lines_by_keys(data: bytes) -> dict[tuple[str | int, ...], int]:
    lines: dict[tuple[str | int, ...], int] = {}
    keys: list[str | int] = []
    line = 1
    previous = ""
    for token in _STRUCTURE.findall(data.decode("utf-8-sig", errors="replace")):
        if token[0] in "\r\n":
            line += 1
            continue
        if token in ("}", "]"):
            del keys[-1:]
        elif keys and previous in ("{", "[", ","):
            step = keys[-1]
            keys[-1] = step + 1 if isinstance(step, int) else json.loads(token)
            lines[tuple(keys)] = line
        if token == "{":
            keys.append("")
        elif token == "[":
            keys.append(-1)
        previous = token
    return lines


def _fix_for(invalid: json.JSONDecodeError) -> str | None:
    rest = invalid.doc[invalid.pos :]
    return next((fix for slip, fix in _SLIPS if re.match(slip, rest)), None)


def _trailing_comma(invalid: json.JSONDecodeError) -> int | None:
    """Return its offset. Before Python 3.13, the parser stops after it, and not at it."""
    comma = invalid.doc.rfind(",", 0, invalid.pos + 1)
    closing = _COMMA_AT_THE_END.match(invalid.doc, comma)
    if comma >= 0 and closing and closing.end() > invalid.pos:
        return comma
    return None


def _parsed(data: bytes) -> Any:
    # Most files are as `encode` wrote them, which no file with a repeated key can be.
    if b"\n" not in data:
        with suppress(ValueError):
            value = msgspec.json.decode(data)
            if encode(value) == data:
                return value
    text = data.decode("utf-8-sig")
    value = json.loads(
        text, object_pairs_hook=_without_repeats, parse_constant=_finite, parse_float=_finite
    )
    if _SURROGATE_ESCAPE.search(data):
        encode(value)  # Half of a pair cannot be encoded, and that is a ValueError too.
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) != len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise _Refused(f"the key {key!r} is repeated", encode(key).decode(), -1)
            seen.add(key)
    return value


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise _Refused(f"{text} is not a finite number", text, 0)
    return number


def _too_deep() -> ValueError:
    return ValueError(f"it is nested more than {limits.DATA_DEPTH} levels deep")
