"""Lay records out as the JSON index: record files, page chains and queries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from msgspec import Struct, structs

from skillchop import AXI_VERSION
from skillchop.formats import json
from skillchop.fs.files import digest_of, hex_of
from skillchop.index import axi, packs, versions
from skillchop.index.items import item_of
from skillchop.model import LINKED_KINDS, NOT_DECLARED, JsonObject, Kind, layout
from skillchop.model.collections import Collection, CollectionList
from skillchop.model.index import (
    ACTION,
    AXI_CATALOG,
    COLLECTION_LIST,
    CREDIT,
    OFFERED_BUNDLE,
    PLUGINS,
    RECORD_PACKS,
    Alias,
    IndexRoot,
    Item,
    ItemPage,
    NarrowedList,
    PageChain,
    PageRange,
    PluginLists,
    Queries,
)
from skillchop.model.published import Link
from skillchop.model.records import PackageRecord, Record
from skillchop.model.reviews import REVIEW_DIGESTS, REVIEWS
from skillchop.model.sources import Settings

NARROWED_BY = ("category", "domain")
"""The fields that have lists of their own. Clients filter items by the others."""
_CONFORMANCE = {
    "spec": "AXI",
    "spec_version": AXI_VERSION,
    "tasks": ["discovery", "distribution", "execution"],
    "bindings": ["static_http", "cli", "mcp"],
}


class Index(Struct, frozen=True):
    """The files of an index by their address, and the root that leads to them."""

    files: dict[str, bytes]
    root: IndexRoot
    items: dict[tuple[Kind, str], Item]


def compose(
    settings: Settings,
    records: Sequence[Record],
    collections: Sequence[Collection] = (),
    root_extensions: JsonObject | None = None,
    reviews: Mapping[str, bytes] | None = None,
) -> Index:
    """Lay out `records`, which are in order of kind and id.

    `root_extensions` are those that do not follow from the records, such as a marketplace.
    `reviews` has, by address, at least the signed files of the reviews that the records list.
    """
    provider_id = settings.provider_id
    files: dict[str, bytes] = {}
    items = {}
    capabilities = []
    reviews_by_record: dict[str, list[str]] = {}
    listed: dict[Kind, list[Item]] = {kind: [] for kind in Kind}
    unlisted: defaultdict[Kind, list[Item]] = defaultdict(list)
    for record in records:
        item = _add_record(record, files)
        reviews_by_record[item.record.url] = _add_reviews(record, reviews or {}, files)
        items[record.kind, record.id] = item
        if record.listed:
            listed[record.kind].append(item)
        else:
            unlisted[record.kind].append(item)
        if axi.is_action(record) and (action := ACTION.read(item)):
            capabilities.append(axi.capability_of(record, action))
    revision = revision_of(items.values())
    add_chain = partial(_add_chain, settings=settings, revision=revision, files=files)

    collection_list = None
    if collections:
        part = CollectionList(1, "collections", provider_id, tuple(collections))
        collection_list = _add_part(part, files)
    plugins = _plugin_lists(listed.pop(Kind.PLUGIN), unlisted.pop(Kind.PLUGIN, []), add_chain)
    packed = packs.add_packs(listed[Kind.SKILL], settings.page_size, files, reviews_by_record)
    root = IndexRoot(
        schema_version=1,
        kind="catalog",
        provider_id=provider_id,
        title=settings.title,
        description=settings.description,
        languages=settings.languages,
        catalog_revision=revision,
        authorization="not_asserted",
        conformance=_CONFORMANCE,
        collections={kind.plural: add_chain(kind.plural, listed[kind]) for kind in LINKED_KINDS},
        queries=_add_part(_queries(provider_id, records, listed, unlisted, add_chain), files),
        search=(),
        extensions={
            **AXI_CATALOG.entry(axi.add_catalog(capabilities, settings, revision, files)),
            **COLLECTION_LIST.entry(collection_list),
            **CREDIT.entry(structs.replace(settings.credit, site=settings.base_url)),
            **PLUGINS.entry(plugins),
            **RECORD_PACKS.entry(packed),
            **(root_extensions or {}),
        },
    )
    return Index(files, root, items)


def _add_record(record: Record, files: dict[str, bytes]) -> Item:
    """Add a record's file, and an enabled tool's action. Return the item that lists it."""
    data = json.encode(record)
    digest = digest_of(data)
    url = layout.record(record.kind, record.id, digest)
    files[url] = data
    extensions = {}
    if axi.is_action(record):
        extensions = ACTION.entry(axi.add_action(record, files))
    elif isinstance(record, PackageRecord) and (offered := versions.offered(record)):
        extensions = OFFERED_BUNDLE.entry(offered.bundle)
    if record.kind is Kind.SKILL and (listed := REVIEWS.read(record)):
        extensions |= REVIEW_DIGESTS.entry(tuple(each.file.digest for each in listed.current))
    return item_of(record, Link(url, digest), extensions or None)


def _add_reviews(record: Record, signed: Mapping[str, bytes], files: dict[str, bytes]) -> list[str]:
    """Add the signed file of each review that a record lists, and return their addresses."""
    listed = REVIEWS.read(record)
    urls = [each.file.url for each in listed.items] if listed else []
    files |= {url: signed[url] for url in urls}
    return urls


def _add_part(part: Queries | CollectionList, files: dict[str, bytes]) -> Link:
    data = json.encode(part)
    digest = digest_of(data)
    url = layout.part(part.kind, digest)
    files[url] = data
    return Link(url, digest)


def _plugin_lists(
    listed: Sequence[Item],
    unlisted: Sequence[Item],
    add_chain: Callable[[str, Sequence[Item]], PageChain],
) -> PluginLists | None:
    if unlisted:
        return PluginLists(add_chain("plugins", listed), add_chain("unlisted-plugins", unlisted))
    if listed:
        return PluginLists(add_chain("plugins", listed))
    return None


def _queries(
    provider_id: str,
    records: Sequence[Record],
    listed: dict[Kind, list[Item]],
    unlisted: dict[Kind, list[Item]],
    add_chain: Callable[[str, Sequence[Item]], PageChain],
) -> Queries:
    return Queries(
        schema_version=1,
        kind="queries",
        provider_id=provider_id,
        narrowed=tuple(
            NarrowedList(kind, field, value, add_chain(f"{kind.plural}-{field}={value}", members))
            for (kind, field, value), members in _narrowed(listed).items()
        ),
        unlisted={
            kind.plural: add_chain(f"unlisted-{kind.plural}", members)
            for kind, members in unlisted.items()
        },
        aliases=tuple(
            Alias(record.kind, alias, record.id) for record in records for alias in record.aliases
        ),
    )


def revision_of(items: Iterable[Item]) -> str:
    """Return the digest that stands for the records of all these items."""
    return digest_of("\n".join(sorted(item.record.digest for item in items)).encode())


def discovery_index(records: Sequence[Record]) -> bytes:
    """Return the index of Agent Skills Discovery 0.2.0, which `npx skills add` reads."""
    skills = []
    for record in records:
        if not isinstance(record, PackageRecord) or record.kind is not Kind.SKILL:
            continue
        offered = versions.offered(record)
        if offered and offered.bundle:
            skills.append(
                {
                    "name": record.id,
                    "type": "archive",
                    "description": next(iter(record.description.values())),
                    "url": f"../../{offered.bundle.url}",
                    "digest": offered.bundle.digest,
                }
            )
    schema = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
    return json.encode({"$schema": schema, "skills": skills})


def _narrowed(listed: dict[Kind, list[Item]]) -> dict[tuple[Kind, str, str], list[Item]]:
    groups = defaultdict(list)
    for kind, items in listed.items():
        for item in items:
            for field in NARROWED_BY:
                value = getattr(item, field)
                if value not in (None, NOT_DECLARED):
                    groups[kind, field, value].append(item)
    return {key: groups[key] for key in sorted(groups)}


def _add_chain(
    query: str, items: Sequence[Item], settings: Settings, revision: str, files: dict[str, bytes]
) -> PageChain:
    """Add a list's pages to `files`, last first: each names the next by its hash."""
    ranges: list[PageRange] = []
    cursor = None
    for start in reversed(range(0, len(items) or 1, settings.page_size)):
        page = ItemPage(
            spec_version=AXI_VERSION,
            kind="page",
            context={"scope_id": settings.provider_id},
            query_revision=f"{query}-by-id-v1",
            items=tuple(items[start : start + settings.page_size]),
            next_cursor=cursor,
            snapshot={"mode": "consistent", "revision": revision},
        )
        data = json.encode(page)
        cursor = hex_of(digest_of(data))
        files[layout.page(cursor)] = data
        ranges.insert(0, page.range_at(cursor))
    return PageChain(len(items), ranges[0].cursor, tuple(ranges))
