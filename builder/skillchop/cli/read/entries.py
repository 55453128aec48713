"""The commands `list` and `search`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import click

from skillchop.cli.command import Command, Outcome, action
from skillchop.cli.options.catalog import CatalogOptions, catalog_options
from skillchop.cli.output.listing import KINDS, page_outcome
from skillchop.cli.reading import from_catalogs, open_catalogs
from skillchop.cli.terminal import Terminal
from skillchop.model import Kind
from skillchop.model.collections import COLLECTION, Listable, listable
from skillchop.model.filters import ANY_CRITERIA, FILTERS, ORDERS, REVIEWED, SORT

T = TypeVar("T")
_limit_option = partial(
    click.option,
    "--limit",
    type=click.IntRange(1, 1000),
    show_default=True,
    help="Print at most this many.",
)
_cursor_option = click.option("--cursor", help="Get the next page of an earlier query.")


def _filter_options(command: Callable[..., T]) -> Callable[..., T]:
    for name, description in reversed(FILTERS.items()):
        values = click.Choice(ORDERS) if name == SORT else None
        option = partial(click.option, f"--{name}", type=values, help=description)
        if name == REVIEWED:
            option = partial(option, is_flag=False, flag_value=ANY_CRITERIA, metavar="[CRITERIA]")
        command = option()(command)
    return command


def _given(fields: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value for name, value in fields.items() if value is not None}


def _singular(typed: str, kinds: Sequence[str]) -> str:
    singular = typed.lower().removesuffix("s")
    if singular not in kinds:
        raise click.BadParameter(f"it is one of {', '.join(kinds)}")
    return singular


def _kind(context: click.Context, parameter: click.Parameter, typed: str | None) -> Kind | None:
    if typed is None:
        return None
    return Kind(_singular(typed, KINDS))


def _listable(
    context: click.Context, parameter: click.Parameter, typed: str | None
) -> Listable | None:
    if typed is None:
        return None
    singular = _singular(typed, (*KINDS, COLLECTION))
    return listable(singular)


@click.command("list", cls=Command)
@click.argument("kind", required=False, callback=_listable)
@_filter_options
@_limit_option(default=50)
@_cursor_option
@catalog_options
@action("catalog.list")
def list_(
    terminal: Terminal,
    options: CatalogOptions,
    kind: Listable | None,
    limit: int,
    cursor: str | None,
    **fields: str | None,
) -> Outcome:
    """List the entries of a catalog.

    KIND is skill, plugin, tool, method, dataset or collection.
    """
    with open_catalogs(terminal, options) as catalogs:
        page = catalogs.listing(kind, _given(fields), limit=limit, cursor=cursor)
        if not page.items:
            terminal.say("nothing matches")
        return from_catalogs(page_outcome(page), catalogs)


@click.command(cls=Command)
@click.argument("words", nargs=-1, required=True)
@click.option("--kind", callback=_kind, metavar="KIND", help="Only this kind.")
@_filter_options
@_limit_option(default=20)
@_cursor_option
@catalog_options
@action("catalog.search")
def search(
    terminal: Terminal,
    options: CatalogOptions,
    words: tuple[str, ...],
    kind: Kind | None,
    limit: int,
    cursor: str | None,
    **fields: str | None,
) -> Outcome:
    """Search by a sentence or keywords, in English or Chinese."""
    filters = _given(fields)
    if kind:
        filters["kind"] = kind.value
    with open_catalogs(terminal, options) as catalogs:
        page = catalogs.search(" ".join(words), filters, limit=limit, cursor=cursor)
        if not page.items:
            way_on = "try other words, or see everything with `skillchop list`"
            terminal.say("; ".join(filter(None, ["nothing matches", page.language_note(), way_on])))
        return from_catalogs(page_outcome(page), catalogs)
