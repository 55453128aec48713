"""YAML as plain data, with the line of every value and without surprises."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import yaml
from msgspec import Struct

from skillchop import limits
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import InvalidSource

Keys = tuple[str | int, ...]

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # libyaml is 13 times faster.
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?")
_LINE_END = re.compile("\r\n?|[\n\x85\u2028\u2029]")
# JSON lets these stand in a string. YAML refuses them, or takes them for line ends.
_NEEDS_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_ODD_SPACE = re.compile(r" *(?:-|[\w-]+:)?[\t\u00a0\u3000]")
_UNQUOTED_COLON = re.compile(r"""( *(?:- +)?[\w-]+): +([^\s"'\[{|>].*:(?: .*)?)""")


class Yaml(Struct, frozen=True):
    """A parsed YAML document, with the line of each value."""

    path: str
    typed: Any  # With the numbers, `true`, `false` and `null` of YAML 1.2. `no` and dates are text.
    text: Any  # The same tree with every scalar as it was typed: `1.10` is `"1.10"`.
    lines: dict[Keys, int]

    def locate(self, *keys: str | int) -> Location:
        """Return where a value is, or the nearest one around it if it is missing."""
        while keys not in self.lines:
            keys = keys[:-1]
        return Location(self.path, self.lines[keys])


def parse(content: str, path: str, *, first_line: int = 1) -> Yaml:
    """Read one YAML document. An empty one is an empty mapping."""
    reader = _Reader(content, path, first_line)
    try:
        typed, text = reader.document()
    except yaml.YAMLError as invalid:
        raise InvalidSource(
            *reader.problems, _explain(invalid, content, path, first_line)
        ) from None
    if reader.problems:
        raise InvalidSource(*reader.problems)
    return Yaml(path, typed, text, reader.lines)


def quoted(text: str) -> str:
    """Return `text` as a YAML scalar that reads back the same."""
    plain = re.fullmatch(r"[\w.][\w./-]*", text) and isinstance(_typed(text), str)
    if plain:
        return text
    in_json = json.dumps(text, ensure_ascii=False)
    return _NEEDS_ESCAPE.sub(lambda letter: f"\\u{ord(letter[0]):04x}", in_json)


def lines_of(text: str) -> tuple[list[str], str]:
    """Return the lines of a file that is to be edited, and the line end to join them with."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    return re.split(r"\r\n?|\n", text.rstrip("\r\n")), line_end


class _Reader:
    def __init__(self, content: str, path: str, first_line: int) -> None:
        self._events: Iterator[Any] = yaml.parse(content, _LOADER)
        # The parser also starts a line at U+2028 and its like. Editors and git do not.
        line_ends = enumerate(_LINE_END.findall(content)) if not content.isascii() else ()
        self._unseen_line_ends = [index for index, end in line_ends if not end.isascii()]
        self._path = path
        self._first_line = first_line
        self.lines: dict[Keys, int] = {(): 1}
        self.problems: list[Diagnostic] = []

    def document(self) -> tuple[Any, Any]:
        roots: list[tuple[Any, Any]] = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if roots:
                    message = "a second document starts here"
                    raise self._stop(event, "yaml.invalid", message, "remove the `---`")
                roots.append(self._value(event, ()))
        is_empty = not roots or roots[0][0] is None
        if is_empty:
            return {}, {}
        return roots[0]

    def _value(self, event: Any, keys: Keys) -> tuple[Any, Any]:
        if event.anchor:
            message = "anchors (`&`) and aliases (`*`) are not read"
            hint = "write the value out, or put it in quotes if it is text"
            raise self._stop(event, "yaml.anchor", message, hint)
        if event.tag and not event.tag.endswith(":str"):
            message = "a value that starts with `!` is a tag"
            raise self._stop(event, "yaml.invalid", message, "put it in quotes")
        if len(self.lines) > limits.DATA_VALUES:
            message = f"the file has more than {limits.DATA_VALUES:,} values"
            raise self._stop(event, "limit.yaml-size", message, "split or shorten it")
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag
            if is_text:
                return event.value, event.value
            return _typed(event.value), event.value
        if len(keys) >= limits.DATA_DEPTH:
            message = f"the value is nested more than {limits.DATA_DEPTH} levels deep"
            raise self._stop(event, "limit.yaml-depth", message, "flatten it")
        if isinstance(event, yaml.SequenceStartEvent):
            return self._sequence(keys)
        return self._mapping(keys)

    def _sequence(self, keys: Keys) -> tuple[list[Any], list[Any]]:
        typed: list[Any] = []
        text = []
        for event in self._events:
            if isinstance(event, yaml.SequenceEndEvent):
                break
            item = (*keys, len(typed))
            self.lines[item] = self._line(event)
            as_typed, as_text = self._value(event, item)
            typed.append(as_typed)
            text.append(as_text)
        return typed, text

    def _mapping(self, keys: Keys) -> tuple[dict[str, Any], dict[str, Any]]:
        typed: dict[str, Any] = {}
        text = {}
        for event in self._events:
            if isinstance(event, yaml.MappingEndEvent):
                break
            key = self._value(event, (*keys, ""))[1]
            if not isinstance(key, str):
                hint = "put a value that starts with `{` or `[` in quotes"
                raise self._stop(event, "yaml.invalid", "a key here is not text", hint)
            item = (*keys, key)
            if key in typed:
                at = Location(self._path, self._line(event))
                hint = "keep one of the two"
                message = f"`{key}` is already set on line {self.lines[item]}"
                self.problems.append(error("yaml.key-repeated", at=at, message=message, hint=hint))
            self.lines[item] = self._line(event)
            typed[key], text[key] = self._value(next(self._events), item)
        return typed, text

    def _line(self, event: Any) -> int:
        index: int = event.start_mark.line
        return index - bisect_left(self._unseen_line_ends, index) + self._first_line

    def _stop(self, event: Any, code: str, message: str, hint: str) -> InvalidSource:
        at = Location(self._path, self._line(event))
        return InvalidSource(*self.problems, error(code, at=at, message=message, hint=hint))


def _typed(plain: str) -> Any:
    if len(plain) <= len("false") and plain.lower() in _WORDS:
        return _WORDS[plain.lower()]
    if _INTEGER.fullmatch(plain):
        return int(plain)
    if _DECIMAL.fullmatch(plain) and math.isfinite(float(plain)):
        return float(plain)
    return plain


def _explain(invalid: yaml.YAMLError, content: str, path: str, first_line: int) -> Diagnostic:
    lines = content.split("\n")
    if isinstance(invalid, yaml.MarkedYAMLError) and invalid.problem_mark:
        index = min(invalid.problem_mark.line, len(lines) - 1)
        problem = invalid.problem
    else:
        index = content.encode().count(b"\n", 0, getattr(invalid, "position", 0))
        problem = "it holds a control character"
    hint = "check the indentation, and put text with special characters in quotes"
    # A key without its colon is noticed only on the line after it.
    start = getattr(invalid, "context_mark", None)
    if start and "expected ':'" in str(problem):
        index = min(start.line, index)
    if match := _UNQUOTED_COLON.fullmatch(lines[index].rstrip()):
        hint = f"text with `: ` needs quotes; write  {match[1]}: {quoted(match[2])}"
    elif re.match(r"\s*[\w-]+：", lines[index]) or re.match(r"[\w-]+：", lines[index - 1]):
        hint = "a key ends in an ASCII colon and a space (`: `), not in `：`"
    elif odd := [n for n in (index, index - 1) if n >= 0 and _ODD_SPACE.match(lines[n])]:
        index = odd[0]  # After a key, such a space is noticed only on the next line.
        hint = "this line has a tab, a no-break space or a full-width space; use ordinary spaces"
    elif re.search(r"(?:- |[\[,] *|: )[@*]", lines[index]):
        hint = "put a value that starts with `@` or `*` in quotes"
    elif lines[index].startswith("```"):
        hint = "remove the Markdown fence around the YAML"
    at = Location(path, index + first_line)
    return error("yaml.invalid", at=at, message=f"invalid YAML: {problem}", hint=hint)
