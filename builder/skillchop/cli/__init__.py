"""The command line: each command parses its arguments, calls the library and prints.

Start with `command.py`. A new command is listed in `_SECTIONS`. Shared options are in `options/`,
and longer reports are worded in `output/`. Only the module of the command that runs is imported,
and it imports the library only when it runs, so that every command starts quickly.
"""

import atexit
import gc
import io
import sys
from collections import UserDict
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

import click

from skillchop import __version__
from skillchop.cli.command import run_command_line
from skillchop.fs.encoding import restart_in_utf8_mode
from skillchop.fs.memory import spare_address_space

# The commands of each section of the help, as MODULE.FUNCTION.
_SECTIONS = {
    "Publish a catalog": (
        "build.init build.validate build.build verify.verify build.serve imports.import_ key.key "
        "release.release release.yank"
    ),
    "Read a catalog": "catalog.catalog read.list_ show.show read.search diff.diff mcp.mcp",
    "Use its skills": (
        "install.install install.update install.sync status.status status.enable status.disable "
        "install.uninstall trust.trust outdated.outdated audit.audit"
    ),
    "Use its tools": "check.check run.approve run.run run.runs",
    "Set up a shell": "completion.completion",
}


class _Commands(UserDict[str, Any]):
    """Commands by name, each of which is imported when it is looked up."""

    def __init__(self, *sections: str) -> None:
        places = (place.split(".") for section in sections for place in section.split())
        super().__init__({function.rstrip("_"): (module, function) for module, function in places})

    def __getitem__(self, name: str) -> Any:
        module, function = self.data[name]
        return getattr(import_module(f"{__name__}.{module}"), function)


class _SectionedGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            commands = _Commands(section).items()
            with formatter.section(title):
                formatter.write_dl([(name, each.get_short_help_str(66)) for name, each in commands])


@click.group(
    cls=_SectionedGroup,
    commands=_Commands(*_SECTIONS.values()),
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
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A terminal that cannot show Chinese.
    gc.set_threshold(100_000)  # Imports and plans make many objects, and few cycles.
    atexit.register(gc.freeze)  # The process is ending: there is no need to look for garbage.
    sys.exit(run_command_line(skillchop, arguments))
