"""The command `status`, which works offline."""

from collections.abc import Callable, Iterator, Sequence

import click

from skillchop.cli.command import Command, Outcome, action
from skillchop.cli.completion import installed_names
from skillchop.cli.options.hosts import host_options, scope_option
from skillchop.cli.output.installed import (
    NOTHING_INSTALLED,
    Notices,
    catalog_namer,
    joined,
    table_with_details,
    version_of,
)
from skillchop.cli.output.notes import in_words
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import some_of
from skillchop.hosts import Scope
from skillchop.install.commands.status import UnsyncedSkill, read_status
from skillchop.install.plan.notes import Dropped, UnmetRequirements
from skillchop.install.plan.policies import FolderPolicies
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.selection import word_for
from skillchop.policy.refusal import Breach, PolicyRefusal

_TITLES = ("SKILL", "VERSION", "HOST", "SCOPE", "ENABLED", "FILES", "CATALOG", "DATED", "LAST READ")


@click.command(cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=installed_names)
@host_options
@scope_option
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also list other tools' skills, the hosts' commands, agents, plugins, hooks and servers, "
    "names that occur twice, and the tokens that each host loads at start.",
)
@click.option(
    "--everywhere", is_flag=True, help="Also list the copies in all other projects of this machine."
)
@action("skill.status")
def status(
    terminal: Terminal,
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
    everything: bool,
    everywhere: bool,
) -> Outcome:
    """Show each installed skill, and whether its files are intact."""
    notices = Notices(terminal)
    locations, unsynced, errors = read_status(
        names, hosts, scope, notices.add, any_name=everything, everywhere=everywhere
    )
    skills = [(location, location.receipt) for location in locations if location.receipt]
    policies = FolderPolicies()
    breaches = [_breaches_of(receipt, policies) for _, receipt in skills]
    data: dict[str, object] = {
        "items": [_item(*skill, broken) for skill, broken in zip(skills, breaches, strict=True)],
        "unsynced": [_unsynced_item(skill) for skill in unsynced],
        "notices": notices.messages,
    }
    lines: list[str] = []
    error = joined(errors) or next(iter(policies.faults()), None)
    if skills:
        catalog_of = catalog_namer()
        unmet = UnmetRequirements()
        rows = []
        for skill, broken in zip(skills, breaches, strict=True):
            details = [*_details(*skill, unmet), *(f"breaks a policy: {each}" for each in broken)]
            rows.append((_row(*skill, catalog_of, everywhere), details))
        lines += table_with_details(_TITLES, rows)
    elif not unsynced and not error:
        lines.append(NOTHING_INSTALLED)
    lines += [in_words(skill.note) for skill in unsynced]
    if everything:
        from skillchop.cli.output import unmanaged  # Only this reads YAML, which is slow to load.

        others = unmanaged.read_host_contents(locations, names, hosts, scope)
        data |= unmanaged.contents_data(others)
        lines += unmanaged.contents_lines(others)
    return Outcome(data, lines, error=error, partial=bool(error and skills))


def _breaches_of(receipt: Receipt, policies: FolderPolicies) -> Sequence[Breach]:
    refusal = policies.refusal_of(receipt)
    if isinstance(refusal, PolicyRefusal):
        return refusal.breaches
    return ()


def _item(
    location: InstallLocation, receipt: Receipt, breaches: Sequence[Breach]
) -> dict[str, object]:
    integrity = location.integrity
    return {
        "name": location.name,
        "host": location.target.host,
        "scope": location.target.scope,
        "project": location.target.project,
        "path": str(location.path),
        **receipt.origin.to_json(),
        "version": receipt.label,
        "fingerprint": receipt.fingerprint,
        "exact": receipt.exact,
        "requires": receipt.requires,
        "collections": receipt.collections,
        "automatic": receipt.automatic,
        "released": receipt.standing.released,
        "yanked": receipt.standing.is_yanked,
        "notice": receipt.standing.notice,
        "breaches": [breach.to_json() for breach in breaches],
        "catalog_dated": receipt.standing.dated,
        "catalog_read_on": receipt.standing.read_on,
        "enabled": location.enabled and location.installed,
        "state": integrity.state,
        "link": receipt.link,
        "dropped": location.is_dropped,
        "personal": receipt.personal,
        "changed": integrity.changed,
        "added": integrity.added,
        "removed": integrity.removed,
        "not_executable": integrity.not_executable,
        "unverified": integrity.unverified,
    }


def _unsynced_item(skill: UnsyncedSkill) -> dict[str, object]:
    item = {"name": skill.name, "host": skill.target.host, "locked": skill.entry.label}
    return {**item, "installed": skill.receipt.label if skill.receipt else None}


def _row(
    location: InstallLocation,
    receipt: Receipt,
    catalog_of: Callable[[Receipt], str],
    names_project: bool,
) -> tuple[str, ...]:
    scope: str = location.target.scope
    if names_project and location.target.project:
        scope = location.target.project
    state = location.integrity.state
    if location.is_dropped:
        state += ", not locked"
    return (
        location.name,
        version_of(receipt),
        location.target.host,
        scope,
        "yes" if location.enabled and location.installed else "no",
        state,
        catalog_of(receipt),
        receipt.standing.dated or "-",
        receipt.standing.read_on or "never",
    )


def _details(
    location: InstallLocation, receipt: Receipt, unmet: UnmetRequirements
) -> Iterator[str]:
    if location.integrity.dangling:
        uninstall = location.target.command("uninstall", location.name)
        yield f"linked to {location.link}, which is gone; bring it back, or run `{uninstall}`"
    elif location.link:
        yield f"linked to {location.link}"
    if location.is_dropped:
        yield in_words(Dropped(location.target))
    if receipt.collections:
        yield f"installed with {', '.join(map(word_for, receipt.collections))}"
    if location.enabled:
        yield from map(in_words, unmet.of(receipt))
    if receipt.standing.notice:
        yield receipt.standing.notice
    if receipt.recalled and not location.enabled:
        yield "disabled because of a yank; an update to a good version enables it again"
    elif receipt.standing.is_yanked and location.enabled and not receipt.yank_accepted:
        yield f"{location.target.host} still loads it; {_how_to_update(location)}"
    if location.disabled_copy:
        yield f"the copy that was disabled earlier is still in {location.disabled_path}"
    integrity = location.integrity
    if integrity.foreign and receipt.link:
        yield f"{location.path} is no longer the link to {receipt.link}"
        return
    if integrity.foreign:
        yield f"{location.path} has none of the installed files"
        return
    groups = {
        "replaced by links": integrity.links,
        "changed": [name for name in integrity.changed if name not in integrity.links],
        "removed": integrity.removed,
        "no longer executable": integrity.not_executable,
        "unverified" if receipt.origin.is_signed else "added": integrity.unverified,
    }
    for title, names in groups.items():
        if names:
            yield f"{title}: {some_of(names)}"


def _how_to_update(location: InstallLocation) -> str:
    if location.target.project:
        return f"run `skillchop update` in {location.target.project}"
    return "run `skillchop update`"
