"""The command `mcp`."""

import sys
from functools import partial

import click

from skillchop.cli.command import Command, Outcome, action, as_error, verbose_option
from skillchop.cli.options.catalog import CatalogOptions, catalog_options
from skillchop.cli.options.tools import python_option
from skillchop.cli.reading import open_catalogs
from skillchop.cli.terminal import Terminal
from skillchop.errors import SkillchopError
from skillchop.mcp.reading import reading_tools
from skillchop.mcp.running import Runner


@click.command(cls=Command)
@click.option(
    "--skills",
    "skill_names",
    multiple=True,
    metavar="NAME",
    help="Let the host load NAME, NAME@VERSION, @ID, plugin:ID or '*'. May be repeated.",
)
@click.option("--run", "may_run", is_flag=True, help="Let the agent run the tools you approved.")
@click.option("--allow-network", is_flag=True, help="With --run, also those that use the network.")
@python_option
@catalog_options
@verbose_option
def mcp(
    skill_names: tuple[str, ...],
    may_run: bool,
    allow_network: bool,
    python: str,
    options: CatalogOptions,
    verbose: bool,
) -> None:
    """Serve catalogs to an agent, as an MCP server on stdio.

    Without --run, the server only reads. Nothing over MCP can approve a tool.
    A skill with powers is served only if it is named as NAME@VERSION.
    """
    if allow_network and not may_run:
        raise click.UsageError("--allow-network needs --run")

    def run(terminal: Terminal, options: CatalogOptions) -> Outcome:
        try:
            from skillchop.mcp import server, skills  # These need the extra.
        except ImportError:
            hint = "install skillchop again with its extra: pip install '.[mcp]'"
            raise SkillchopError(
                "unavailable", "the MCP SDK is not installed, or is too old", hint=hint
            ) from None
        with open_catalogs(terminal, options, follows_deploys=True) as catalogs:
            catalogs.anew().readable()
            runner = Runner(catalogs, python, allow_network)
            tools = reading_tools(catalogs) + runner.checking_tools()
            if may_run:
                tools += runner.running_tools()
            served_skills = None
            if skill_names:
                served_skills = skills.ServedSkills(catalogs, skill_names, terminal.say)
                served_skills.announce()
            explain = partial(as_error, if_interrupted="see `runs_list`")
            server.serve(catalogs, tools, served_skills, explain)
        return Outcome()

    # Standard output belongs to the protocol, so there is no `--json`.
    sys.exit(action("catalog.mcp")(run)(machine=False, verbose=verbose, options=options))
