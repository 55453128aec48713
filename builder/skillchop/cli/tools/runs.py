"""The commands under `runs`, which read the receipts of runs."""

from dataclasses import replace
from pathlib import Path

import click

from skillchop.cli.command import Group, Outcome, UserPath, action, yanked_option, yes_option
from skillchop.cli.options.tools import checkout_option, network_option, timeout_option
from skillchop.cli.output.tools import identity_lines, run_outcome
from skillchop.cli.terminal import Terminal, table
from skillchop.tools import runs as stored_runs

_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the plan, and stop.")


@click.group(cls=Group)
def runs() -> None:
    """List, show, wait for, cancel, export or repeat runs."""


@runs.command("list")
@action("runs.list")
def list_(terminal: Terminal) -> Outcome:
    """List the runs, the newest first."""
    summaries = [stored.summary() for stored in stored_runs.list_runs()]
    columns = ("run_id", "status", "started_at", "tool_id")
    rows = [[summary[column] for column in columns] for summary in summaries]
    return Outcome({"runs": summaries}, list(table(rows)) or ["no runs"])


@runs.command()
@click.argument("run_id", metavar="ID")
@action("runs.show")
def show(terminal: Terminal, run_id: str) -> Outcome:
    """Show a run's status, output and files, what made it, and how to cite that."""
    stored = stored_runs.show(run_id)
    outcome = run_outcome(stored)
    identity = stored.receipt.identity
    if identity:
        return replace(outcome, lines=[*outcome.lines, *identity_lines(identity)])
    return outcome


@runs.command()
@click.argument("run_id", metavar="ID")
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="Stop waiting after this long. The run goes on.",
)
@action("runs.wait", if_interrupted="the run goes on")
def wait(terminal: Terminal, run_id: str, timeout: float | None) -> Outcome:
    """Wait for a run to end, and show it."""
    return run_outcome(stored_runs.wait(run_id, timeout))


@runs.command()
@click.argument("run_id", metavar="ID")
@action("runs.cancel", if_interrupted="`skillchop runs show` says whether the run has ended")
def cancel(terminal: Terminal, run_id: str) -> Outcome:
    """End a run, and every process that it started."""
    outcome = run_outcome(stored_runs.cancel(run_id))
    if outcome.status == "cancelled":  # That is what was asked for.
        return replace(outcome, error=None)
    return outcome


@runs.command()
@click.argument("run_id", metavar="ID")
@click.argument("file", metavar="FILE.zip", type=UserPath(path_type=Path))
@click.option("--with-inputs", is_flag=True, help="Include the input files, not just digests.")
@click.option("--with-code", is_flag=True, help="Include the tool's code, not just its digest.")
@_dry_run_option
@yes_option
@action("runs.export")
def export(terminal: Terminal, run_id: str, file: Path, **flags: bool) -> Outcome:
    """Write a run as an RO-Crate, to deposit with a paper."""
    # It would double the time of `runs show` and `runs wait`.
    from skillchop.cli.tools import run_again

    return run_again.export(terminal, run_id, file, **flags)


@runs.command()
@click.argument("source", metavar="ID|FILE.zip")
@click.option("--run-id", metavar="ID", help="Name the new run.")
@click.option(
    "--python", metavar="PROGRAM", help="The Python that runs it. Default: the run's own."
)
@network_option
@timeout_option(default=None)
@yanked_option
@checkout_option
@_dry_run_option
@yes_option
@action("runs.repeat", if_interrupted="`skillchop runs list` shows whether the tool was started")
def repeat(
    terminal: Terminal,
    source: str,
    run_id: str | None,
    python: str | None,
    allow_network: bool,
    timeout: float | None,
    accept_yanked: bool,
    root: Path | None,
    dry_run: bool,
    yes: bool,
) -> Outcome:
    """Run a task again, and say for each output whether it is identical.

    It first says which code, input or package differs. It installs and approves nothing.
    """
    from skillchop.cli.tools import run_again  # As for `export`.

    record = run_again.read_record(source)
    options = run_again.options_for(record, run_id, python, allow_network, timeout, accept_yanked)
    return run_again.repeat(terminal, record, root, options, yes=yes, dry_run=dry_run)
