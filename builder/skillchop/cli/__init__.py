"""The command line: each command parses its arguments, calls the library and prints.

Start with `command.py`. Each section of the help has a folder, and `_SECTIONS` lists its commands.
Shared options are in `options/`, and longer reports are worded in `output/`. Only the module of the
command that runs is imported, so it imports what it needs at its top. Commands that need different
libraries have a module each.
"""

import atexit
import gc
import sys
from collections import UserDict
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click
from click.shell_completion import CompletionItem

from skillchop import __version__
from skillchop.cli.command import run_command_line
from skillchop.fs.startup import prepare_streams, restart_in_utf8_mode, spare_address_space

# Each section of the help, with its commands as MODULE.FUNCTION. A summary is the first sentence
# of the command's docstring, which the help could only read by importing it; a test compares them.
_SECTIONS = {
    "Publish a catalog": {
        "publish.new.new": "Start a skill, and list it if there is a catalog.",
        "publish.init.init": "List this repository's skills and plugins in catalog/.",
        "publish.validate.validate": "Report every problem in the sources.",
        "publish.build.build": "Make the signed site: pages, JSON index and bundles.",
        "publish.verify.verify": "Check a site, its URL, a bundle or an installed skill or plugin.",
        "publish.serve.serve": "Preview the site on this machine, rebuilding it as you edit.",
        "publish.imports.import_": "Copy skills and plugins from a repository, folder or catalog.",
        "publish.key.key": "Create, show or replace a publisher's or a reviewer's key.",
        "publish.review.review": "Sign that you have checked exactly this content.",
        "publish.release.release": "Release the changed skills and plugins, or only those named.",
        "publish.release.yank": "Withdraw a released version, so that nobody gets it by default.",
    },
    "Read a catalog": {
        "read.catalog.catalog": "Add, list or remove the catalogs that you use.",
        "read.entries.list_": "List the entries of a catalog.",
        "read.show.show": "Show the details of entries, or the text of one.",
        "read.entries.search": "Search by a sentence or keywords, in English or Chinese.",
        "read.diff.diff": "Show unreleased changes, or compare two versions.",
        "read.mcp.mcp": "Serve catalogs to an agent, as an MCP server on stdio.",
        "read.mirror.mirror": "Copy a signed site into a folder, or bring that copy up to date.",
    },
    "Use its skills": {
        "skills.install.install": "Show skills' powers, and place them where a host loads them.",
        "skills.install.update": "Bring installed skills up to date, and recall yanked versions.",
        "skills.sync.sync": "Install what a lock file names, and remove what it dropped.",
        "skills.status.status": "Show each installed skill, and whether its files are intact.",
        "skills.enable.enable": "Move disabled skills back to where the host loads them.",
        "skills.enable.disable": "Stop the host from loading skills, and keep their files.",
        "skills.install.uninstall": "Remove installed skills.",
        "skills.trust.trust": "List or remove the signers that you trust.",
        "skills.outdated.outdated": "List later versions, new powers and yanks.",
        "skills.audit.audit": "Check this project's skills against its lock file and policies.",
    },
    "Use its tools": {
        "tools.check.check": "Say whether this machine has what a tool needs.",
        "tools.approve.approve": "Allow a tool to run, exactly as it is now.",
        "tools.run.run": "Run an approved tool, and keep a receipt.",
        "tools.runs.runs": "List, show, wait for, cancel, export or repeat runs.",
    },
    "Set up a shell": {
        "completion.completion": "Print the script that completes commands and names in a shell.",
    },
}


def _name_of(place: str) -> str:
    """Return the name of the command at MODULE.FUNCTION: `read.entries.list_` is `list`."""
    return place.rpartition(".")[2].rstrip("_")


class _Commands(UserDict[str, Any]):
    """Commands by name, each of which is imported when it is looked up."""

    def __init__(self) -> None:
        places = [place for section in _SECTIONS.values() for place in section]
        super().__init__({_name_of(place): place for place in places})

    def __getitem__(self, name: str) -> Any:
        module, _, function = self.data[name].rpartition(".")
        return getattr(import_module(f"{__name__}.{module}"), function)


class _SectionedGroup(click.Group):
    """Lists and completes its commands from `_SECTIONS`, and so imports none of them."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            rows = [(_name_of(place), summary) for place, summary in section.items()]
            with formatter.section(title):
                formatter.write_dl(rows)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        commands = []
        for section in _SECTIONS.values():
            for place, summary in section.items():
                name = _name_of(place)
                if name.startswith(incomplete):
                    commands.append(CompletionItem(name, help=summary))
        commands.sort(key=lambda command: command.value)
        options = click.Command.shell_complete(self, ctx, incomplete)
        return commands + options


@click.group(
    cls=_SectionedGroup,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="skillchop %(version)s")
def skillchop() -> None:
    """Publish and install signed, bilingual catalogs of agent skills."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line, and exit with its status."""
    if arguments is None:
        restart_in_utf8_mode()
        spare_address_space()
        arguments = sys.argv[1:]
    prepare_streams()
    gc.set_threshold(100_000)  # Imports and plans make many objects, and few cycles.
    atexit.register(gc.freeze)  # The process is ending: there is no need to look for garbage.
    sys.exit(run_command_line(skillchop, arguments))
