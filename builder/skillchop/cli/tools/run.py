"""The command `run`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from skillchop import limits
from skillchop.cli.command import EXISTING_FILE, Command, Outcome, action, decide, yanked_option
from skillchop.cli.options.tools import (
    checkout_option,
    network_option,
    python_option,
    timeout_option,
)
from skillchop.cli.output.tools import as_json_lines, inspection_lines, run_outcome
from skillchop.cli.terminal import Terminal
from skillchop.tools import approvals, runner, sources
from skillchop.tools.plan import RunOptions, RunPlan, plan_run
from skillchop.tools.tasks.task import Task


@click.command(cls=Command)
@click.argument("tool_id", metavar="TOOL")
@click.option("--task", type=EXISTING_FILE, required=True, help="A JSON file of parameters.")
@click.option(
    "--run-id", metavar="ID", help="Name the run. Repeating an id shows the stored result."
)
@click.option(
    "--dry-run", is_flag=True, help="Only print the arguments, and what would stop the run."
)
@network_option
@timeout_option(default=limits.RUN_SECONDS)
@click.option("--detach", is_flag=True, help="Start the tool in the background, and return.")
@yanked_option
@python_option
@checkout_option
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
    accept_yanked: bool,
    python: str,
    root: Path | None,
) -> Outcome:
    """Run an approved tool, and keep a receipt.

    This is no sandbox: the tool can do whatever you can.
    """
    tool = sources.find_tool_to_run(tool_id, root)
    parameters = Task.read(task)
    options = RunOptions(run_id, python, allow_network, timeout, accept_yanked)
    plan = plan_run(tool, parameters, options)
    if not dry_run and terminal.interactive and plan.lacks_only_approval:
        # A new approval is of the catalog as it is now, in which a skill may have moved.
        tool = sources.find_tool(tool_id, root)
        options = replace(options, run_id=plan.run_id)
        _ask_for_approval(terminal, plan_run(tool, parameters, options))
        plan = plan_run(tool, parameters, options)
    if dry_run:
        outcome = replace(plan.outcome(), lines=_plan_lines(plan))
    elif plan.blockers:
        outcome = plan.outcome()
    else:
        outcome = run_outcome(runner.run(plan, detach=detach))
    return replace(outcome, action=f"tool.{tool.id}", contract_revision=tool.revision)


def _ask_for_approval(terminal: Terminal, plan: RunPlan) -> None:
    if plan.inspection and plan.task and plan.lacks_only_approval:
        task_lines = as_json_lines(plan.task.to_json())[1:]  # The inspection has the entrypoint.
        decide(
            terminal, False, [*inspection_lines(plan.inspection), "Then run it with:", *task_lines]
        )
        approvals.save(plan.inspection.current)


def _plan_lines(plan: RunPlan) -> Iterator[str]:
    if plan.task:
        yield from as_json_lines(plan.task.to_json())
    for blocker in plan.blockers:
        yield f"blocked: {blocker.message}"
    if plan.replay:
        yield f"{plan.run_id} has a receipt for this input, so nothing would be started"
    elif not plan.blockers:
        yield "the tool is ready to run"
