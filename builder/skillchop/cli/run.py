"""The commands `approve`, `run` and `runs`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillchop import limits
from skillchop.cli.check import as_json_lines, python_option
from skillchop.cli.command import (
    EXISTING_FILE,
    EXISTING_FOLDER,
    Command,
    Group,
    Outcome,
    action,
    decide,
    yes_option,
)
from skillchop.cli.terminal import Terminal, table
from skillchop.diagnostics import counted, some_of

if TYPE_CHECKING:
    from skillchop.tools.approvals import Approval, Review
    from skillchop.tools.plan import RunPlan
    from skillchop.tools.runs import Run

_SHORT_DIGEST = len("sha256:") + 12
_checkout_option = click.option(
    "--root",
    type=EXISTING_FOLDER,
    metavar="DIR",
    help="The checkout that declares the tool. By default, this folder, then installed skills.",
)


@click.command(cls=Command)
@click.argument("tool_id", metavar="[TOOL]", required=False)
@click.option("--list", "listing", is_flag=True, help="List the approvals.")
@click.option("--remove", metavar="TOOL", help="Withdraw this tool's approval.")
@_checkout_option
@yes_option
@action("tool.approve")
def approve(
    terminal: Terminal,
    tool_id: str | None,
    listing: bool,
    remove: str | None,
    root: Path | None,
    yes: bool,
) -> Outcome:
    """Allow a tool to run, exactly as it is now.

    The approval ends when the tool's contract, or any file of its skill, changes.
    """
    from skillchop.fs.files import real_path
    from skillchop.tools import approvals, sources

    if [tool_id is not None, listing, remove is not None].count(True) != 1:
        raise click.UsageError("give one of TOOL, --list and --remove TOOL")
    if remove is not None:
        removed = approvals.remove(remove, str(real_path(root)) if root else None)
        lines = [f"removed the approval of {remove} in {each.catalog}" for each in removed]
        return Outcome({"removed": [each.to_json() for each in removed]}, lines)
    if tool_id is None:
        stored = approvals.list_approvals()
        lines = list(table([_approval_row(each) for each in stored])) or ["no tool is approved"]
        return Outcome({"approvals": [each.to_json() for each in stored]}, lines)

    review = approvals.review(sources.find_tool(tool_id, root))
    if review.error:
        decide(terminal, yes, list(_review_lines(review)))
    approvals.save(approval := review.current)
    line = f"approved {approval.tool.id} at {approval.code_digest[:_SHORT_DIGEST]}"
    return Outcome(approval.to_json(), [line], scope=approval.tool.provider_id)


@click.command(cls=Command)
@click.argument("tool_id", metavar="TOOL")
@click.option("--task", type=EXISTING_FILE, required=True, help="A JSON file of parameters.")
@click.option(
    "--run-id", metavar="ID", help="Name the run. Repeating an id shows the stored result."
)
@click.option(
    "--dry-run", is_flag=True, help="Only print the arguments, and what would stop the run."
)
@click.option("--allow-network", is_flag=True, help="Allow a tool that declares network use.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, limits.RUN_SECONDS_AT_MOST, min_open=True),
    default=limits.RUN_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="End the tool, and all that it started, after this long.",
)
@click.option("--detach", is_flag=True, help="Start the tool in the background, and return.")
@python_option
@_checkout_option
@action("tool.run", if_interrupted="`skillchop runs list` shows whether the tool was started")
def run(
    terminal: Terminal,
    tool_id: str,
    task: Path,
    run_id: str | None,
    dry_run: bool,
    allow_network: bool,
    timeout: float,
    detach: bool,
    python: str,
    root: Path | None,
) -> Outcome:
    """Run an approved tool, and keep a receipt.

    This is no sandbox: the tool can do whatever you can.
    """
    from skillchop.tools import runner, sources
    from skillchop.tools.plan import RunOptions, plan_run
    from skillchop.tools.tasks.task import Task

    tool, parameters = sources.find_tool_to_run(tool_id, root), Task.read(task)
    options = RunOptions(run_id, python, allow_network, timeout)
    plan = plan_run(tool, parameters, options)
    if not dry_run and terminal.interactive and plan.lacks_only_approval:
        # A new approval is of the catalog as it is now, in which a skill may have moved.
        tool, options = sources.find_tool(tool_id, root), replace(options, run_id=plan.run_id)
        _ask_for_approval(terminal, plan_run(tool, parameters, options))
        plan = plan_run(tool, parameters, options)
    if dry_run:
        outcome = replace(plan.outcome(), lines=_plan_lines(plan))
    elif plan.blockers:
        outcome = plan.outcome()
    else:
        outcome = _shown(runner.run(plan, detach=detach))
    return replace(outcome, action=f"tool.{tool.id}", contract_revision=tool.revision)


@click.group(cls=Group)
def runs() -> None:
    """List, show, wait for or cancel runs."""


@runs.command("list")
@action("runs.list")
def list_(terminal: Terminal) -> Outcome:
    """List the runs, the newest first."""
    from skillchop.tools.runs import list_runs

    summaries = [stored.summary() for stored in list_runs()]
    columns = ("run_id", "status", "started_at", "tool_id")
    rows = [[summary[column] for column in columns] for summary in summaries]
    return Outcome({"runs": summaries}, table(rows) if rows else ["no runs"])


@runs.command()
@click.argument("run_id", metavar="ID")
@action("runs.show")
def show(terminal: Terminal, run_id: str) -> Outcome:
    """Show a run's status, output and files."""
    from skillchop.tools.runs import show

    return _shown(show(run_id))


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
    from skillchop.tools.runs import wait

    return _shown(wait(run_id, timeout))


@runs.command()
@click.argument("run_id", metavar="ID")
@action("runs.cancel", if_interrupted="`skillchop runs show` says whether the run has ended")
def cancel(terminal: Terminal, run_id: str) -> Outcome:
    """End a run, and every process that it started."""
    from skillchop.tools.runs import cancel

    outcome = _shown(cancel(run_id))
    return replace(outcome, error=None) if outcome.status == "cancelled" else outcome


def _approval_row(approval: Approval) -> tuple[str, ...]:
    digest = approval.code_digest[:_SHORT_DIGEST]
    return approval.tool.id, digest, approval.approved_at, approval.catalog


def _review_lines(review: Review) -> Iterator[str]:
    approval, tool = review.current, review.current.tool
    effects, code = tool.contract["effects"], tool.runnable_code()
    folders = [str(Path(code.root, folder)) for folder in code.folders]
    bindings = tool.entrypoint.get("argument_bindings", {}).values()
    variables = [setting["name"] for setting in tool.settings]
    variables += [each.removeprefix("env:") for each in bindings if each.startswith("env:")]
    files = counted(len(approval.digests), "file")
    rows = {
        "catalog": approval.catalog,
        "starts": " ".join(tool.program.values()),
        "code": f"{files} in {some_of(folders)} ({approval.code_digest[:_SHORT_DIGEST]})",
        "paths": ", ".join(f"{name} ({role})" for name, role in tool.path_roles.items()),
        "variables": ", ".join(variables),
        "writes": ", ".join(effects["writes"]),
        "network": "yes" if tool.uses_network else "not declared",
        "changes": some_of(review.changes),
    }
    yield f"Approve {tool.id}. There is no sandbox: it will be able to do whatever you can."
    yield from table([("", label, text) for label, text in rows.items() if text])


def _ask_for_approval(terminal: Terminal, plan: RunPlan) -> None:
    from skillchop.tools import approvals

    if plan.review and plan.task and plan.lacks_only_approval:
        task_lines = as_json_lines(plan.task.to_json())[1:]  # The review has the entrypoint.
        decide(terminal, False, [*_review_lines(plan.review), "Then run it with:", *task_lines])
        approvals.save(plan.review.current)


def _plan_lines(plan: RunPlan) -> Iterator[str]:
    if plan.task:
        yield from as_json_lines(plan.task.to_json())
    for blocker in plan.blockers:
        yield f"blocked: {blocker.message}"
    if plan.replay:
        yield f"{plan.run_id} has a receipt for this input, so nothing would be started"
    elif not plan.blockers:
        yield "the tool is ready to run"


def _shown(stored: Run) -> Outcome:
    outcome = stored.outcome()
    return replace(outcome, lines=_run_lines(stored, outcome))


def _run_lines(stored: Run, outcome: Outcome) -> Iterator[str]:
    receipt, data = stored.receipt, outcome.data
    replayed = "; this is the stored result, and nothing was started" if stored.replayed else ""
    yield f"{receipt.run_id}: {receipt.tool_id} {receipt.status}{replayed}"
    if stored.status == "pending":
        yield f"next: `skillchop runs wait {receipt.run_id}`"
    files = receipt.files[: limits.REPLY_ITEMS]
    yield from table([("", "wrote", file.path, file.digest[:_SHORT_DIGEST]) for file in files])
    if more := receipt.files_total - len(files):
        yield f"  and {counted(more, 'more file')}; see {data['receipt']}"
    if "output" in data:
        yield from json.dumps(data["output"], ensure_ascii=False, indent=2).split("\n")
    elif "output_omitted" in data:
        yield f"the output is not shown ({data['output_omitted']}): {data['output_file']}"
    yield from (f"  | {line}" for line in data.get("stderr_tail", "").splitlines()[-10:])
