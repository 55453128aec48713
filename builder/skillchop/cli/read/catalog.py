"""The commands `catalog add`, `catalog list` and `catalog remove`."""

from dataclasses import asdict

import click

from skillchop.cli.command import Group, Outcome, action
from skillchop.cli.options.catalog import complete_catalog, ref_option, typed_address
from skillchop.cli.options.trust import TrustFlags, signer_in_words, trust_from, trust_options
from skillchop.cli.output.listing import refused_lines, unsigned_in_words
from skillchop.cli.terminal import Terminal, table
from skillchop.client.catalog_set import add_catalog
from skillchop.client.http.tokens import variables_from
from skillchop.client.state import catalogs, pins
from skillchop.client.state.catalogs import NamedCatalog
from skillchop.diagnostics import counted
from skillchop.model import JsonObject, Kind
from skillchop.model.addresses import CatalogKind, kind_of


@click.group(cls=Group)
def catalog() -> None:
    """Add, list or remove the catalogs that you use."""


@catalog.command()
@click.argument("name")
@click.argument("typed", metavar="ADDRESS")
@ref_option
@click.option(
    "--token-env",
    "variable",
    metavar="VARIABLE",
    help="The environment variable that holds a private site's token. No token is stored.",
)
@click.option(
    "--header-env",
    multiple=True,
    metavar="HEADER=VARIABLE",
    help="A header that a private site needs, and the variable that holds its value. Repeatable.",
)
@trust_options
@action("catalog.add")
def add(
    terminal: Terminal,
    name: str,
    typed: str,
    ref: str | None,
    variable: str | None,
    header_env: tuple[str, ...],
    trust_flags: TrustFlags,
) -> Outcome:
    """Give a catalog a name, and trust it from now on.

    ADDRESS is a signed site, a git repository such as github:OWNER/REPO, or a folder.
    """
    trust = trust_from(terminal, trust_flags, installs=True)
    address = typed_address(terminal, typed, ref).address
    tokens = variables_from(address, variable, header_env)
    added, opened = add_catalog(name, address, tokens, trust)
    skills = counted(opened.index().root.collections[Kind.SKILL.plural].total, "skill")
    if not opened.origin.is_signed:
        lines = [f"Added {name}: {skills}, {unsigned_in_words(opened.origin_as_read())}"]
        terminal.say(*refused_lines(opened))
        return Outcome(
            _with_signer(added) | opened.unsigned_fields(), lines, scope=added.provider_id
        )
    signer = signer_in_words(opened.origin.signer, preview=opened.origin.preview)
    lines = [f"Added {name}: {skills} at {added.address}", f"Pinned {signer}"]
    return Outcome(_with_signer(added), lines, scope=added.provider_id)


@catalog.command("list")
@action("catalog.added")
def list_added(terminal: Terminal) -> Outcome:
    """Show each added catalog, with its pinned signer. Nothing is fetched."""
    items = list(map(_with_signer, catalogs.load()))
    rows = [
        (
            item["name"],
            item["address"],
            _pin_in_words(item),
            _tokens_in_words(item),
        )
        for item in items
    ]
    lines = list(table(rows)) or [f"No catalog has been added; {catalogs.HOW_TO_ADD}."]
    return Outcome({"items": items}, lines)


@catalog.command()
@click.argument("name", shell_complete=complete_catalog)
@action("catalog.remove")
def remove(terminal: Terminal, name: str) -> Outcome:
    """Forget a catalog's name. Its installed skills and its pin stay."""
    removed = _with_signer(catalogs.remove(name))
    lines = [f"Removed {name}. Skills that were installed from it stay."]
    signer = removed["signer"]
    if signer:
        lines.append(f"To stop trusting its signer too, run `skillchop trust remove {signer}`.")
    return Outcome({"removed": removed}, lines, scope=removed["provider_id"])


def _pin_in_words(item: JsonObject) -> str:
    if not item["signed"]:
        return "unsigned"
    return item["signer"] or "no signer is pinned; add it again"


def _tokens_in_words(item: JsonObject) -> str:
    places = [f"{header['name']} in ${header['token_variable']}" for header in item["headers"]]
    if item["token_variable"]:
        places.insert(0, f"token in ${item['token_variable']}")
    return ", ".join(places)


def _with_signer(added: NamedCatalog) -> JsonObject:
    is_signed = kind_of(added.address) is CatalogKind.SITE
    return {**asdict(added), "signer": pins.signer_at(added.address), "signed": is_signed}
