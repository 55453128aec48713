"""The command `outdated`."""

from collections.abc import Callable, Iterator, Sequence

import click

from skillchop.cli.command import Command, Outcome, action
from skillchop.cli.completion import installed_names
from skillchop.cli.options.catalog import from_option
from skillchop.cli.options.hosts import scope_option
from skillchop.cli.options.trust import TrustFlags, trust_from, trust_options
from skillchop.cli.output.installed import (
    NOTHING_INSTALLED,
    address_asker,
    catalog_namer,
    joined,
    table_with_details,
    version_of,
)
from skillchop.cli.output.notes import in_words
from skillchop.cli.output.powers import power_lines
from skillchop.cli.terminal import Terminal
from skillchop.hosts import Scope
from skillchop.install.commands.outdated import Comparison, compare
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.notes import Refused, StaysInBreach, WouldMove
from skillchop.install.plan.session import open_session
from skillchop.install.state.selection import Selection
from skillchop.model import counted_packages


@click.command(cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...", shell_complete=installed_names)
@from_option(help="Only the skills of this added catalog, or a mirror to read.")
@scope_option
@trust_options
@action("skill.outdated")
def outdated(
    terminal: Terminal,
    names: Sequence[str],
    address: str | None,
    scope: Scope | None,
    trust_flags: TrustFlags,
) -> Outcome:
    """List later versions, new powers and yanks. Nothing is changed."""
    given = [address] if address else []
    consent = Consent(
        addresses=given, command=["outdated"], ask_for_address=address_asker(terminal)
    )
    with open_session(trust_from(terminal, trust_flags), consent) as session:
        comparisons, errors = compare(session, names, scope, address)
    news = [comparison for comparison in comparisons if comparison.is_news]
    errors += dict.fromkeys(comparison.error for comparison in news if comparison.error)
    lines: list[str] = []
    if news:
        titles = ("SKILL", "INSTALLED", "OFFERED", "HOST", "SCOPE", "CATALOG")
        catalog_of = catalog_namer()
        rows = [(_row(each, catalog_of), _details(each)) for each in news]
        lines += table_with_details(titles, rows)
    if current := {each.name for each in comparisons if not each.is_news}:
        lines.append(f"Up to date: {counted_packages(current)}.")
    elif not comparisons and not errors:
        lines.append("No skill of this catalog is installed." if address else NOTHING_INSTALLED)
    data = {"items": [_item(comparison) for comparison in news], "up_to_date": len(current)}
    partial = bool(errors) and not all(comparison.error for comparison in comparisons)
    return Outcome(data, lines, error=joined(errors), partial=partial)


def _row(comparison: Comparison, catalog_of: Callable[[Selection], str]) -> tuple[str, ...]:
    return (
        comparison.name,
        version_of(comparison.current),
        comparison.offered or "-",
        comparison.target.host,
        comparison.target.scope,
        catalog_of(comparison.current),
    )


def _details(comparison: Comparison) -> Iterator[str]:
    if comparison.error:
        yield f"not checked: {comparison.error.message}"
    yield from _notes(comparison)
    yield from power_lines(comparison.new_powers, comparison.places, new=comparison.new_powers)


def _notes(comparison: Comparison) -> Iterator[str]:
    if comparison.notice:
        yield f"{comparison.current.label} is {comparison.notice}"
    for note in comparison.notes:
        if isinstance(note, WouldMove):
            yield f"`update` leaves it; {in_words(note)}"
        else:
            yield in_words(note)


def _item(comparison: Comparison) -> dict[str, object]:
    current = comparison.current
    item = {
        "name": comparison.name,
        "host": comparison.target.host,
        "scope": comparison.target.scope,
        **current.origin.to_json(),
        "installed": current.label,
        "offered": comparison.offered,
        "outdated": comparison.outdated,
        "exact": current.exact,
        "yanked": comparison.yanked,
        "notes": list(_notes(comparison)),
        "breaches": [
            note.breach.to_json() | {"installed": isinstance(note, StaysInBreach)}
            for note in comparison.notes
            if isinstance(note, Refused | StaysInBreach)
        ],
        "powers_added": [power.to_json() for power in comparison.new_powers],
    }
    if comparison.error:
        item["error"] = comparison.error.to_json()
    return item
