"""The command `diff`."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial

import click

from skillchop.cli.command import Command, Outcome, action, job_pool
from skillchop.cli.options.catalog import CatalogOptions, catalog_options
from skillchop.cli.output.powers import powers_in_words
from skillchop.cli.output.publishing import yank_lines
from skillchop.cli.reading import from_catalogs, open_catalogs
from skillchop.cli.terminal import Terminal, is_printable
from skillchop.client.index.reader import IndexReader
from skillchop.compare import compare_published
from skillchop.diagnostics import some_of
from skillchop.model import JsonObject, counted_packages
from skillchop.publish.diff import (
    NOTHING,
    Difference,
    compare_in_checkout,
    differences_since,
    waiting_differences,
)
from skillchop.workspace.read import CheckoutListing, read_listing


@click.command(cls=Command)
@click.argument("name", required=False, metavar="[NAME")
@click.argument("old", required=False, metavar="[FROM")
@click.argument("new", required=False, metavar="[TO]]]")
@click.option(
    "--base",
    metavar="REF",
    help="Without NAME: show what changed since this git commit, released or not.",
)
@catalog_options
@action("skill.diff")
def diff(
    terminal: Terminal,
    options: CatalogOptions,
    name: str | None,
    old: str | None,
    new: str | None,
    base: str | None,
) -> Outcome:
    """Show unreleased changes, or compare two versions.

    Outside a checkout, FROM is by default the version that you have installed. In a repository,
    FROM and TO are refs.
    """
    if name and base:
        raise click.UsageError("give NAME or --base, not both")
    checkout = options.checkout()
    if name and (options.means_all_added or not checkout):
        with open_catalogs(terminal, options) as catalogs:
            owner, skill = catalogs.locate(name, IndexReader.skill)
            difference = catalogs.read(owner, partial(compare_published, skill, old, new))
            outcome = _of_one(difference, catalogs.source(owner).origin.provider_id)
            return from_catalogs(outcome, catalogs, with_revision=False)
    if not checkout:
        raise click.UsageError("name a skill or a plugin: only a checkout has unreleased changes")
    with job_pool(terminal, checkout) as pool:
        listing = read_listing(checkout, pool, will_publish=False)
    if not name:
        return _of_all(listing, base)
    provider_id = listing.sources.catalog.settings.provider_id
    return _of_one(compare_in_checkout(name, old, new, listing), provider_id)


def _of_one(difference: Difference, provider_id: str) -> Outcome:
    changes = difference.diff.changes
    changed = [
        *(f"power added: {power}" for power in _gained(difference)),
        *(f"power removed: {power}" for power in _lost(difference)),
        *(f"file added: {name}" for name in changes.files_added),
        *(f"file removed: {name}" for name in changes.files_removed),
        *(f"file changed: {name}" for name in changes.files_changed),
    ]
    patch = _patch(difference, with_data=not sys.stdout.isatty())
    lines = [_heading(difference), *yank_lines(difference), *changed, *patch]
    if not changed:
        lines.append("no difference")
    return Outcome(_item(difference, with_diffs=True), lines, scope=provider_id)


def _of_all(listing: CheckoutListing, base: str | None) -> Outcome:
    if base:
        differences = list(differences_since(base, listing))
        nothing = f"no skill or plugin has changed since {base}"
    else:
        differences = waiting_differences(listing)
        nothing = "nothing waits for a release"
    differences.sort(
        key=lambda difference: (not difference.diff.changes.powers_added, difference.name)
    )
    broken = sorted(
        listed.name for listed in listing.packages if listed.errors and listed.has_changes
    )
    lines = [line for difference in differences for line in yank_lines(difference)]
    lines += [*_power_lines(differences), *_file_lines(differences)]
    if broken:
        lines.append(f"with errors, which `skillchop validate` lists: {some_of(broken)}")
    for difference in differences:
        if difference.old is not NOTHING:
            lines += ["", _heading(difference), *_patch(difference, with_data=False)]
    items = [_item(each, with_diffs=each.old is not NOTHING) for each in differences]
    scope = listing.sources.catalog.settings.provider_id
    return Outcome({"items": items, "with_errors": broken}, lines or [nothing], scope=scope)


def _gained(difference: Difference) -> list[str]:
    return powers_in_words(difference.diff.powers_added, difference.diff.new)


def _lost(difference: Difference) -> list[str]:
    return powers_in_words(difference.diff.powers_removed, difference.diff.old)


def _power_lines(differences: Sequence[Difference]) -> Iterator[str]:
    gains = [(each.name, "gains", _gained(each)) for each in differences]
    losses = [(each.name, "loses", _lost(each)) for each in differences]
    lines = [
        f"  {name} {verb} {power}" for name, verb, powers in (*gains, *losses) for power in powers
    ]
    if lines:
        yield from ("Powers:", *lines)
    elif differences:
        yield "No power changes."


def _file_lines(differences: Sequence[Difference]) -> Iterator[str]:
    if differences:
        yield f"Changes in {counted_packages(each.name for each in differences)}:"
    for difference in differences:
        yield f"  {_heading(difference)}: {some_of(difference.diff.changes.files, 5)}"


def _heading(difference: Difference) -> str:
    return f"{difference.name}: {difference.old.title} -> {difference.new.title}"


def _patch(difference: Difference, *, with_data: bool) -> Iterator[str]:
    for file in difference.diff.patches():
        yield ""
        yield from file.git_patch(is_printable, with_data=with_data)


def _item(difference: Difference, *, with_diffs: bool) -> JsonObject:
    files = difference.diff.patches() if with_diffs else ()
    return {
        "name": difference.name,
        "from": difference.old.title,
        "to": difference.new.title,
        **difference.diff.changes.to_json(),
        "yanked": [change.to_json() for change in difference.yanked],
        "diffs": {file.name: file.unified() for file in files},
    }
