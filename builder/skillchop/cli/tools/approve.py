"""The command `approve`: allow a tool to run, and list or withdraw approvals."""

from pathlib import Path

import click

from skillchop.cli.command import Command, Outcome, action, decide, yes_option
from skillchop.cli.options.tools import checkout_option
from skillchop.cli.output.tools import inspection_lines, short_digest
from skillchop.cli.terminal import Terminal, table
from skillchop.fs.files import real_path
from skillchop.tools import approvals, sources
from skillchop.tools.approvals import Approval


@click.command(cls=Command)
@click.argument("tool_id", metavar="[TOOL]", required=False)
@click.option("--list", "listing", is_flag=True, help="List the approvals.")
@click.option("--remove", metavar="TOOL", help="Withdraw this tool's approval.")
@checkout_option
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
    if [tool_id is not None, listing, remove is not None].count(True) != 1:
        raise click.UsageError("give one of TOOL, --list and --remove TOOL")
    if remove is not None:
        checkout = str(real_path(root)) if root else None
        removed = approvals.remove(remove, checkout)
        lines = [f"removed the approval of {remove} in {each.catalog}" for each in removed]
        return Outcome({"removed": [each.to_json() for each in removed]}, lines)
    if tool_id is None:
        stored = approvals.list_approvals()
        lines = list(table([_row(each) for each in stored])) or ["no tool is approved"]
        return Outcome({"approvals": [each.to_json() for each in stored]}, lines)

    inspection = approvals.inspect(sources.find_tool(tool_id, root))
    if inspection.error:
        decide(terminal, yes, list(inspection_lines(inspection)))
    approval = inspection.current
    approvals.save(approval)
    line = f"approved {approval.tool.id} at {short_digest(approval.code_digest)}"
    return Outcome(approval.to_json(), [line], scope=approval.tool.provider_id)


def _row(approval: Approval) -> tuple[str, ...]:
    digest = short_digest(approval.code_digest)
    return approval.tool.id, digest, approval.approved_at, approval.catalog
