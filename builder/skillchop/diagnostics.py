"""A problem found in a file: where it is, what it is, and how to fix it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    """Whether a problem stops the work."""

    ERROR = "error"
    WARNING = "warning"


class Location(NamedTuple):
    """A path with forward slashes, and a line counted from 1."""

    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Diagnostic(NamedTuple):
    """One problem. Diagnostics sort by file and line."""

    at: Location
    severity: Severity
    code: str
    message: str
    hint: str
    digest: str = ""
    """What a waiver names this finding by. Only an error that review can lift has one."""

    def to_json(self) -> dict[str, str | int]:
        """Return the diagnostic as `--json` prints it."""
        return {
            "severity": self.severity.value,
            "code": self.code,
            "path": self.at.path,
            "line": self.at.line,
            "message": self.message,
            "hint": self.hint,
        }


def error(code: str, *, at: Location, message: str, hint: str) -> Diagnostic:
    """Return a diagnostic that stops the work."""
    return Diagnostic(at, Severity.ERROR, code, message, hint)


def warning(code: str, *, at: Location, message: str, hint: str) -> Diagnostic:
    """Return a diagnostic that lets the work go on."""
    return Diagnostic(at, Severity.WARNING, code, message, hint)


def errors_in(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Return the diagnostics that are errors."""
    return [diagnostic for diagnostic in diagnostics if diagnostic.severity is Severity.ERROR]


def counted(number: int, noun: str) -> str:
    """Return a number with its noun: `1 error`, `1,024 errors`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def some_of(names: Sequence[str], shown: int = 10) -> str:
    """Join the first names, and count the rest: `a, b and 3 more`."""
    listed = ", ".join(names[:shown])
    if len(names) <= shown:
        return listed
    return f"{listed} and {len(names) - shown:,} more"


def shorten(text: str, length: int) -> str:
    """Return `text`, cut to at most `length` characters with an ellipsis."""
    if len(text) <= length:
        return text
    return f"{text[: length - 1]}…"


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """Return a hint that names the closest known name, or `otherwise` if none is close."""
    close = get_close_matches(name, list(known), n=1)
    if not close:
        return otherwise
    return f"did you mean `{close[0]}`?"
