"""Read `catalog/collections.yaml`, and the `featured` of the settings."""

import logging
from collections.abc import Iterator, Sequence

from msgspec import structs

from skillchop.catalog.collections.members import Directory
from skillchop.catalog.declarations import DeclaredFields, check_ids, read_declaration, text_of
from skillchop.catalog.files.checkout import Checkout
from skillchop.diagnostics import Diagnostic, error
from skillchop.errors import Findings
from skillchop.fs.paths import is_pattern
from skillchop.model import LINKED_KINDS, NOT_DECLARED, Kind
from skillchop.model.collections import COLLECTION, Collection
from skillchop.model.sources import Catalog

_log = logging.getLogger(__name__)
COLLECTIONS = "catalog/collections"


def read_collections(checkout: Checkout, findings: Findings) -> list[DeclaredFields]:
    """Return the collections as they are declared, valid or not."""
    with findings.caught():
        if path := checkout.yaml_named(COLLECTIONS):
            file = read_declaration(checkout.file(path), "collections", findings)
            declarations = file.children("collections")
            findings += check_ids(COLLECTION, declarations, key="id")
            return declarations
    return []


def with_collections(
    catalog: Catalog, declarations: Sequence[DeclaredFields], findings: Findings, *, is_whole: bool
) -> Catalog:
    """Return the catalog with its collections and what it features.

    Unless it `is_whole`, an unknown name is not reported: it may be that of an entry with errors.
    """
    directory = Directory.of(catalog)
    named = [declaration for declaration in declarations if declaration.get("id")]
    collections = tuple(_collection(each, directory, catalog.settings.languages) for each in named)
    plugins = Directory({(Kind.PLUGIN, plugin.id): () for plugin in catalog.plugins})
    unknown = [problem for each in named for problem in _check_members(each, directory, plugins)]

    ids = [collection.id for collection in collections]
    featured: list[tuple[str, str]] = []
    for written, at in catalog.settings.featured:
        identifier = written.removeprefix("@").removeprefix(f"{COLLECTION}:")
        picked: Sequence[tuple[str, str]] = directory.find(written) or plugins.find(written)
        if identifier in ids:
            picked = [(COLLECTION, identifier)]
        if not picked:
            message = f"`{written}` is not a collection or an entry of this catalog"
            hint = directory.hint_for(
                identifier, others=[*ids, *(each.name for each in catalog.plugins)]
            )
            unknown.append(error("featured.unknown", at=at, message=message, hint=hint))
        featured += picked
    if is_whole:
        findings += unknown
    _log.debug("read %d collections; %d are featured", len(collections), len(featured))
    return structs.replace(
        catalog, collections=collections, featured=tuple(dict.fromkeys(featured))
    )


def _collection(
    declaration: DeclaredFields, directory: Directory, languages: Sequence[str]
) -> Collection:
    entries = directory.select(declaration.get("members", ()))
    members = {
        kind.plural: tuple(identifier for of_kind, identifier in entries if of_kind is kind)
        for kind in LINKED_KINDS
    }
    counts = {part: int(count) for part, count in declaration.get("not_published", {}).items()}
    return Collection(
        kind="collection",
        id=declaration.get("id"),
        title=text_of(declaration.get("title") or declaration.get("id"), languages),
        description=text_of(declaration.get("description"), languages),
        category=declaration.get("category") or NOT_DECLARED,
        author=declaration.get("author") or NOT_DECLARED,
        skills=members["skills"],
        tools=members["tools"],
        methods=members["methods"],
        datasets=members["datasets"],
        not_published={part: count for part, count in counts.items() if count},
    )


def _check_members(
    declaration: DeclaredFields, directory: Directory, plugins: Directory
) -> Iterator[Diagnostic]:
    members = declaration.each("members")
    unknown = [(member, at) for member, at in members if not directory.find(member.lstrip("!"))]
    for member, at in unknown:
        message = f"`{member}` is not a skill, tool, method or dataset of this catalog"
        if is_pattern(member):
            message = f"`{member}` matches no entry of this catalog"
        hint = directory.hint_for(member.lstrip("!"))
        if member.startswith(f"{Kind.PLUGIN}:") or plugins.find(member):
            message = f"`{member}` is a plugin, and a collection cannot hold one"
            hint = "list its skills here, or name it under `featured` in catalog/site.yaml"
        yield error("collection.member-unknown", at=at, message=message, hint=hint)
    only_translates = plugins.find(declaration.get("id"))  # A plugin may have no skill.
    if declaration.get("members") == [] and not only_translates:
        message = "`members` is empty"
        hint = "list names and patterns, such as [pdf, azure-*, tool:count]"
        yield error("field.invalid", at=declaration.at("members"), message=message, hint=hint)
    if members and not unknown and not directory.select(member for member, _ in members):
        message = "the collection is empty, since its `!` lines leave out every member"
        hint = "add a member, or remove the collection"
        yield error("collection.empty", at=declaration.at("members"), message=message, hint=hint)
