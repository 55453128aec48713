"""What a person sees and answers. Catalog text never reaches the terminal as control codes."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillchop.diagnostics import Diagnostic, Severity

if TYPE_CHECKING:
    from skillchop.jobs.pool import Progress

_CONTROL = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
_EXAMPLES_OF_A_WARNING = 3


def printable(line: str) -> str:
    """Show control characters, line breaks among them, as escapes: text cannot forge a line."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), line)


def is_printable(line: str) -> bool:
    """Return whether a line would be shown as it is."""
    return not _CONTROL.search(line)


@dataclass(frozen=True)
class Terminal:
    """Prints messages and asks questions. With `machine` (`--json`) it does neither."""

    machine: bool
    verbose: bool = False

    @property
    def interactive(self) -> bool:
        """Return whether a person is there to answer a question."""
        return not self.machine and sys.stdin.isatty() and sys.stderr.isatty()

    def say(self, *lines: str) -> None:
        """Print a message on standard error."""
        if not self.machine:
            for line in lines:
                click.echo(printable(line), err=True)

    def confirm(self, question: str) -> bool:
        """Ask a question, and return whether a person answered yes."""
        return self.interactive and click.confirm(printable(question), default=False, err=True)

    def annotate(self, diagnostics: Iterable[Diagnostic], root: Path) -> None:
        """In GitHub Actions, have each diagnostic of the folder `root` shown at its line."""
        if os.environ.get("GITHUB_ACTIONS") != "true":
            return
        checkout = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or os.curdir)
        folder = Path(os.path.relpath(os.path.realpath(root), checkout))
        for diagnostic in diagnostics:
            path = _percent_encode((folder / diagnostic.at.path).as_posix(), "%:,")
            text = _percent_encode(f"{diagnostic.message}; fix: {diagnostic.hint}", "%")
            properties = f"file={path},line={diagnostic.at.line},title={diagnostic.code}"
            self.say(f"::{diagnostic.severity} {properties}::{text}")

    def report(self, diagnostics: Iterable[Diagnostic], *, every_warning: bool = False) -> None:
        """Print warnings, grouped by code, and then every error."""
        if self.machine:
            return
        groups = defaultdict(list)
        for diagnostic in sorted(diagnostics):
            groups[diagnostic.severity is Severity.ERROR, diagnostic.code].append(diagnostic)
        for (is_error, code), group in sorted(groups.items()):
            shown = group if is_error or every_warning else group[:_EXAMPLES_OF_A_WARNING]
            label = click.style(f"{group[0].severity} {code}", fg="red" if is_error else "yellow")
            for diagnostic, following in zip(shown, [*shown[1:], None], strict=True):
                at, message = printable(str(diagnostic.at)), printable(diagnostic.message)
                click.echo(f"{at}: {label}: {message}", err=True)
                if diagnostic.hint and not (following and following.hint == diagnostic.hint):
                    self.say(f"  fix: {diagnostic.hint}")
            if more := len(group) - len(shown):
                self.say(f"  and {more:,} more of {code}; `skillchop validate --all` lists them")

    @contextmanager
    def progress(self) -> Iterator[Progress | None]:
        """Yield a function that draws a progress line, or None without a terminal."""
        if self.machine or not sys.stderr.isatty():
            yield None
            return

        def show(stage: str, done: int, total: int) -> None:
            # One line, wiped when a stage ends, so that a question may come between two stages.
            line = f"{stage} {done:,}/{total:,}" if done < total else ""
            click.echo(f"\r{line:40}\r", nl=False, err=True)

        try:
            yield show
        finally:
            show("", 0, 0)


def _percent_encode(text: str, special: str) -> str:
    return "".join(f"%{ord(letter):02X}" if letter in special else letter for letter in text)


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align all columns but the last."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join([*map(str.ljust, row[:-1], widths), row[-1]]).rstrip()
