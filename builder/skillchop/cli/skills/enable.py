"""The commands `enable` and `disable`, which work offline."""

from collections.abc import Sequence

import click

from skillchop.cli.command import Command, Outcome, action, system_error, yanked_option
from skillchop.cli.completion import installed_names
from skillchop.cli.options.hosts import host_options, scope_option
from skillchop.cli.output.installed import Notices
from skillchop.cli.output.notes import in_words
from skillchop.cli.terminal import Terminal
from skillchop.errors import DecisionNeeded
from skillchop.hosts import Scope
from skillchop.install.commands.enable import set_enabled
from skillchop.policy.refusal import PolicyRefusal


@click.command(cls=Command)
@click.argument("names", nargs=-1, required=True, metavar="NAME...", shell_complete=installed_names)
@host_options
@scope_option
@yanked_option
@action("skill.enable", if_interrupted="see `skillchop status`")
def enable(
    terminal: Terminal,
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
    accept_yanked: bool,
) -> Outcome:
    """Move disabled skills back to where the host loads them."""
    return _switch(terminal, names, hosts, scope, on=True, accept_yanked=accept_yanked)


@click.command(cls=Command)
@click.argument("names", nargs=-1, required=True, metavar="NAME...", shell_complete=installed_names)
@host_options
@scope_option
@action("skill.disable", if_interrupted="see `skillchop status`")
def disable(
    terminal: Terminal, names: Sequence[str], hosts: Sequence[str], scope: Scope | None
) -> Outcome:
    """Stop the host from loading skills, and keep their files."""
    return _switch(terminal, names, hosts, scope, on=False)


def _switch(
    terminal: Terminal,
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
    *,
    on: bool,
    accept_yanked: bool = False,
) -> Outcome:
    notices = Notices(terminal)
    skills, errors = set_enabled(names, hosts, scope, on, notices.add, accept_yanked=accept_yanked)
    items = []
    lines = []
    for skill in skills:
        name = skill.receipt.name
        target = skill.receipt.target
        state = "unchanged"
        detail = str(target.path(name, enabled=on))
        if skill.moved:
            state = "enabled" if on else "disabled"
        if error := skill.failure:
            if isinstance(error, OSError):
                error = system_error(error)
            errors.append(error)
            state = "held" if isinstance(error, DecisionNeeded) else "failed"
            if isinstance(error, PolicyRefusal):
                state = "refused"
            detail = error.message
        notes = list(map(in_words, skill.notes))
        item = {"name": name, "host": target.host, "scope": target.scope, "outcome": state}
        items.append({**item, "needed_by": skill.needed_by, "notes": notes})
        lines += [f"{state} {name} for {target.host}: {detail}", *(f"  {note}" for note in notes)]
    data = {"items": items, "notices": notices.messages}
    partial = bool(errors) and any(skill.moved for skill in skills)
    return Outcome(data, lines, error=next(iter(errors), None), partial=partial)
