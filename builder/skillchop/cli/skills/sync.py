"""`sync`: make the installed skills those that a lock file names."""

from collections.abc import Sequence
from typing import Any

import click

from skillchop.cli.command import Command, Outcome, yanked_option
from skillchop.cli.completion import installed_names
from skillchop.cli.options.catalog import complete_address, ref_option, typed_address
from skillchop.cli.options.hosts import host_options
from skillchop.cli.options.trust import TrustFlags, trust_from, trust_options
from skillchop.cli.skills import plan
from skillchop.cli.skills.install import plan_action, powers_option
from skillchop.cli.terminal import Terminal
from skillchop.hosts import Scope
from skillchop.install.commands.sync import SyncOptions
from skillchop.install.state.lock_merge import MergeSide
from skillchop.install.state.targets import require_project


@click.command(cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=installed_names)
@click.option(
    "--from",
    "sources",
    multiple=True,
    metavar="CATALOG",
    shell_complete=complete_address,
    help="A mirror to read, or a locked repository or folder to consent to. May be repeated.",
)
@ref_option
@host_options
@click.option(
    "--scope",
    type=click.Choice(Scope, case_sensitive=False),
    default="project",
    help="This project's skillchop.lock (the default), or your own user.lock.",
)
@click.option(
    "--prune", is_flag=True, help="With --scope user, remove the skills that user.lock lacks."
)
@click.option(
    "--prefer",
    type=click.Choice(MergeSide, case_sensitive=False),
    help="The side to take where both sides of a git merge changed one entry.",
)
@trust_options
@powers_option
@yanked_option
@plan_action("project.sync")
def sync(
    terminal: Terminal,
    names: Sequence[str],
    sources: Sequence[str],
    ref: str | None,
    hosts: Sequence[str],
    scope: Scope,
    prune: bool,
    prefer: MergeSide | None,
    trust_flags: TrustFlags,
    **flags: Any,
) -> Outcome:
    """Install what a lock file names, and remove what it dropped.

    It also merges a lock file in which git has left a conflict. --host gives the skills to one
    more host on this machine, and leaves the lock file as it is.
    """
    if prune and names:
        raise click.UsageError("--prune is about the whole lock file, so give no names with it")
    if ref is not None and len(sources) != 1:
        raise click.UsageError("--ref needs one repository, which --from names")
    addresses = [typed_address(terminal, typed, ref).address for typed in sources]
    project = require_project() if scope is Scope.PROJECT else None
    options = SyncOptions(
        project=project, names=names, hosts=hosts, sources=addresses, prune=prune, prefer=prefer
    )
    trust = trust_from(terminal, trust_flags, installs=True)
    return plan.run_sync(terminal, trust, options, plan.PlanFlags(**flags))
