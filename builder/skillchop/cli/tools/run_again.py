"""What `runs export` and `runs repeat` do. The other commands of `runs` start without it."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from skillchop.cli.command import Outcome, decide
from skillchop.cli.options.catalog import CatalogOptions
from skillchop.cli.options.tools import DEFAULT_PYTHON
from skillchop.cli.options.trust import TrustFlags
from skillchop.cli.output.reproduce import export_lines, output_lines, outputs_error, repeat_lines
from skillchop.cli.output.tools import run_outcome
from skillchop.cli.reading import read_catalog
from skillchop.cli.terminal import Terminal
from skillchop.client.index.reader import IndexReader
from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.fs.files import digest_of, write_atomically
from skillchop.fs.paths import is_id
from skillchop.model import JsonObject
from skillchop.tools import runner, runs
from skillchop.tools.plan import RunOptions
from skillchop.tools.reproduce.export import plan_export
from skillchop.tools.reproduce.metadata import CrateFile
from skillchop.tools.reproduce.record import RecordedRun, read_crate, read_stored
from skillchop.tools.reproduce.repeat import plan_repeat


def export(
    terminal: Terminal, run_id: str, file: Path, yes: bool, dry_run: bool, **wanted: bool
) -> Outcome:
    """Show what goes into a run's crate, and write it once that is accepted."""

    def read(address: str, action: Callable[[IndexReader], list[CrateFile]]) -> list[CrateFile]:
        options = CatalogOptions(address, TrustFlags(), is_default=False)
        return read_catalog(terminal, options, action)

    _require_free(file)
    plan = plan_export(runs.show(run_id), read, **wanted)
    lines = list(export_lines(plan, terminal.verbose))
    files = [each.to_json() for each in plan.files]
    data = {"run_id": run_id, "files": files, "warnings": list(plan.warnings)}
    if dry_run:
        return Outcome(data, lines, scope=plan.receipt.provider_id)
    decide(terminal, yes, lines)
    zipped = plan.zipped()
    _require_free(file)
    write_atomically(file, zipped)
    data |= {"crate": runs.storable(str(file)), "digest": digest_of(zipped)}
    return Outcome(data, [f"wrote {file}"], scope=plan.receipt.provider_id)


def read_record(source: str) -> RecordedRun:
    """Return the run that an id or a crate's path means."""
    is_stored = is_id(source) and runs.has_receipt(source)
    path = Path(os.path.expanduser(source))
    if not is_stored and (source.lower().endswith(".zip") or path.is_file()):
        return read_crate(path)
    return read_stored(runs.show(source))


def options_for(
    record: RecordedRun,
    run_id: str | None,
    python: str | None,
    allow_network: bool,
    timeout: float | None,
    accept_yanked: bool,
) -> RunOptions:
    """Return a repeat's options. Its Python and its timeout are by default those of the record."""
    python = python or record.python or DEFAULT_PYTHON
    timeout = timeout or record.receipt.timeout_seconds
    return RunOptions(run_id, python, allow_network, timeout, accept_yanked)


def repeat(
    terminal: Terminal,
    record: RecordedRun,
    root: Path | None,
    options: RunOptions,
    *,
    yes: bool,
    dry_run: bool,
) -> Outcome:
    """Say what differs, run the task if nothing is in the way, and compare the outputs."""
    plan = plan_repeat(record, root, options)
    original = plan.record.receipt
    lines = list(repeat_lines(plan))
    data: JsonObject = {
        "repeats": original.run_id,
        "parameters_given": plan.task and plan.task.parameters,
        "differences": [each.to_json() for each in plan.differences],
        "warnings": list(plan.cautions),
    }
    if plan.error or dry_run or not plan.run:
        planned = plan.run.outcome() if plan.run else Outcome()
        return replace(planned, data={**planned.data, **data}, lines=lines, error=plan.error)
    needs_a_yes = not plan.record.setup or plan.differences or plan.cautions
    try:
        decide(terminal, yes or not needs_a_yes, lines)
    except DecisionNeeded as error:
        return Outcome(data, error=error)

    repeated = runner.run(plan.run)
    outcome = run_outcome(repeated)
    if repeated.status != "succeeded":
        return replace(outcome, data={**outcome.data, **data})
    outputs = plan.outputs_of(repeated.receipt)
    unlike = outputs_error(plan, outputs)
    data |= {
        "outputs": [each.to_json() for each in outputs],
        "identical": bool(outputs) and not unlike,
    }
    heading = f"{repeated.receipt.run_id}: {original.tool_id} succeeded"
    return replace(
        outcome,
        data={**outcome.data, **data},
        lines=[heading, *output_lines(outputs)],
        error=unlike,
        status="failed" if unlike else "succeeded",
    )


def _require_free(file: Path) -> None:
    if file.suffix.lower() != ".zip":
        raise SkillchopError("invalid_input", "a crate is a zip file", hint="end its name in .zip")
    if os.path.lexists(file):
        message = f"{file} exists already, and an export overwrites nothing"
        raise SkillchopError("skillchop.occupied", message, hint="name another file, or delete it")
