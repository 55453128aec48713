"""Compile gitignore patterns with pathspec."""

import re
from collections.abc import Iterable
from typing import Any

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# Git knows `[[:digit:]]`, and pathspec does not.
_NAMED_CLASS = re.compile(r"\[:(\w+):\](?=[^/]*\])")
_CLASSES = {
    "digit": "0-9",
    "xdigit": "0-9A-Fa-f",
    "lower": "a-z",
    "upper": "A-Z",
    "alpha": "A-Za-z",
    "alnum": "A-Za-z0-9",
    "space": " \t",
    "blank": " \t",
}
# In pathspec's regular expressions: a `*` or a `**`, with what follows it up to the next one.
_STAR_BEFORE_ANOTHER = re.compile(r"\[\^/\]\*((?:\[\^/\]|[^/])*?)(?=\[\^/\]\*)")
_FOLDERS_BEFORE_OTHERS = re.compile(r"\(\?:(/?\.\+)(/?)\)\?(.*?)(?=\(\?:/\.\+\)\?)")


class _QuickPattern(GitIgnoreSpecPattern):
    """A pattern whose stars do not backtrack, where pathspec's take exponential time.

    As in `fnmatch`, each star but the last settles for the first place where its sequel matches.
    """

    @classmethod
    def pattern_to_regex(cls, pattern: Any) -> tuple[Any, bool | None]:
        pattern = _NAMED_CLASS.sub(lambda name: _CLASSES.get(name[1], name[0]), pattern)
        regex, include = super().pattern_to_regex(pattern)
        if regex:
            regex = _STAR_BEFORE_ANOTHER.sub(r"(?>[^/]*?\1)", regex)
            regex = _FOLDERS_BEFORE_OTHERS.sub(r"(?>(?:\1?\2)??\3(?=/))", regex)
        return regex, include


def spec_of(lines: Iterable[str]) -> GitIgnoreSpec:
    """Return what matches paths against these lines."""
    return GitIgnoreSpec.from_lines(lines, _QuickPattern, backend="simple")
