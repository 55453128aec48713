"""The command `check`: is this machine ready for a tool?"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from skillchop.cli.command import EXISTING_FILE, Command, Outcome, action
from skillchop.cli.options.catalog import CatalogOptions, catalog_options, open_all_added
from skillchop.cli.options.tools import python_option
from skillchop.cli.output.tools import as_json_lines
from skillchop.cli.reading import read_catalog
from skillchop.cli.terminal import Terminal, table
from skillchop.client.state import catalogs
from skillchop.tools import sources
from skillchop.tools.check import CheckReport, check_tool, check_tools, find_added, list_with_added
from skillchop.tools.contract import LoadedTool
from skillchop.tools.tasks.task import Task


@click.command(cls=Command)
@click.argument("tool_id", metavar="[TOOL]", required=False)
@python_option
@click.option(
    "--task",
    type=EXISTING_FILE,
    help="Also check this JSON file of parameters, and print the arguments that it gives.",
)
@catalog_options
@action("tool.check")
def check(
    terminal: Terminal, tool_id: str | None, python: str, task: Path | None, options: CatalogOptions
) -> Outcome:
    """Say whether this machine has what a tool needs.

    Without TOOL, list every tool with its status. Outside a checkout, that covers installed
    skills and added catalogs. Nothing from a catalog is imported or run.
    """
    if task and tool_id is None:
        raise click.UsageError("--task needs a TOOL")
    if tool_id is None:
        outcome = check_tools(_all_tools(terminal, options), python)
        rows = [list(summary.values()) for summary in outcome.data["tools"]]
        return replace(outcome, lines=list(table(rows)) or ["no tools"])
    tool = _one_tool(terminal, options, tool_id)
    report = check_tool(tool, python, Task.read(task) if task else None)
    return replace(report.outcome(), lines=_report_lines(report))


def _one_tool(terminal: Terminal, options: CatalogOptions, tool_id: str) -> LoadedTool:
    """Return a tool as `run` finds it, or else from a published catalog."""
    if options.means_all_added and catalogs.load():
        installed = sources.find_installed(tool_id)  # This needs no network.
        if installed:
            return installed
        with open_all_added(terminal, options.trust_flags) as added:
            return find_added(added, tool_id)
    checkout = options.checkout()
    if not checkout:
        record = read_catalog(terminal, options, lambda index: index.tool(tool_id))
        return LoadedTool.of_record(record)
    if options.is_default:
        return sources.find_tool(tool_id)
    return sources.find_tool(tool_id, checkout)


def _all_tools(terminal: Terminal, options: CatalogOptions) -> list[LoadedTool]:
    if options.means_all_added and catalogs.load():
        with open_all_added(terminal, options.trust_flags) as added:
            return list_with_added(added, warn=lambda text: terminal.say(f"warning: {text}"))
    checkout = options.checkout()
    if not checkout:
        return read_catalog(terminal, options, sources.list_published)
    if options.is_default:
        return sources.list_tools()
    return sources.list_tools(checkout)


def _report_lines(report: CheckReport) -> Iterator[str]:
    readiness = report.readiness
    yield f"{readiness.tool.id}: {readiness.status}"
    rows = [
        ("", _label(check.state), _label(check.kind), f"{check.name} ({check.detail})")
        for check in readiness.checks
    ]
    yield from table(rows)
    if not report.error:
        yield f"next: {readiness.next_step}"
    if report.task:
        yield from ("", *as_json_lines(report.task.to_json()))


def _label(name: str) -> str:
    return name.replace("_", " ")
