"""Recover a checkout before a command changes it, and tell the user however that command ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillchop.cli.command import system_error
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import Diagnostic
from skillchop.errors import SkillchopError
from skillchop.publish import version_commit
from skillchop.releases import interrupted


@contextmanager
def recovering(
    terminal: Terminal, root: Path, *, only_reads: bool = False
) -> Iterator[list[Diagnostic]]:
    """Yield the warnings that the block's result must carry. A person gets them at once."""
    reports = []
    if not only_reads:
        with interrupted.lock(root):
            settled = [interrupted.settle(root), version_commit.settle(root)]
        reports = [report for report in settled if report]
    if not terminal.machine:
        terminal.report(reports)
        reports = []
    try:
        yield reports
    except SkillchopError as error:
        error.diagnostics += tuple(reports)
        raise
    except OSError as fault:
        failure = system_error(fault)
        failure.diagnostics = tuple(reports)
        raise failure from fault
