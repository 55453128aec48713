"""List one catalog's entries or collections, a page at a time."""

from collections.abc import Mapping

from skillchop.client.index.query import IN_ITEMS, Cursors, Listing, checked, matches
from skillchop.client.index.reader import IndexReader
from skillchop.client.index.search import Searcher
from skillchop.formats import json
from skillchop.index.compose import NARROWED_BY
from skillchop.model import JsonObject, Kind
from skillchop.model.collections import Collection, Listable
from skillchop.model.filters import FILTERS, topic_of
from skillchop.model.index import Item, PageChain

_COLLECTION_FILTERS = ("category", "skill")


def listing(
    searcher: Searcher,
    kind: Listable | None,
    filters: Mapping[str, str],
    *,
    limit: int,
    cursor: str | None,
) -> Listing[JsonObject]:
    """Return up to `limit` entries that match `filters`, of one kind or of all, or collections."""
    reader = searcher.reader
    if kind and not isinstance(kind, Kind):
        return _collections(reader, checked(reader, filters, _COLLECTION_FILTERS), limit, cursor)
    filters = checked(reader, filters, tuple(FILTERS))
    if filters.keys() <= IN_ITEMS:
        page = _from_pages(reader, kind, filters, limit, cursor)
    else:
        page = _from_facets(searcher, kind, filters, limit, cursor)
    return Listing([item.to_json() for item in page.items], page.next_cursor)


def _from_pages(
    reader: IndexReader, kind: Kind | None, filters: dict[str, str], limit: int, cursor: str | None
) -> Listing[Item]:
    kinds = [each for each in Kind if kind in (None, each)]
    members = None
    if "collection" in filters:
        members = frozenset(reader.collection(filters.pop("collection")).entries)
        kinds = [each for each in kinds if any(each == member for member, _ in members)]
    chains = [_narrowest(reader, each, filters) for each in kinds]
    pages = [page.cursor for chain in chains for page in chain.pages]
    query = [reader.root.catalog_revision, str(kind), sorted(filters.items()), pages]
    cursors = Cursors(ascii([*query, sorted(members or ())]).encode())
    start = cursors.position(cursor, start=(0, 0))
    items: list[Item] = []
    for number in range(start[0], len(pages)):
        for offset, item in enumerate(reader.page(pages[number]).items):
            is_member = members is None or (item.kind, item.id) in members
            if (number, offset) >= start and is_member and matches(item, filters):
                if len(items) == limit:
                    return Listing(items, cursors.at(number, offset))
                items.append(item)
    return Listing(items, None)


def _narrowest(reader: IndexReader, kind: Kind, filters: Mapping[str, str]) -> PageChain:
    """Return the shortest chain with every match. Each spelling of a value has its own."""
    chains = [reader.root.listed(kind)]
    for field in sorted(filters.keys() & NARROWED_BY):
        spellings = [
            narrowed.collection
            for narrowed in reader.queries().narrowed
            if (narrowed.kind, narrowed.field) == (kind, field)
            and topic_of(narrowed.value) == topic_of(filters[field])
        ]
        if len(spellings) == 1:
            chains += spellings
    return min(chains, key=lambda chain: chain.total)


def _from_facets(
    searcher: Searcher, kind: Kind | None, filters: dict[str, str], limit: int, cursor: str | None
) -> Listing[Item]:
    if kind:
        filters["kind"] = kind.value
    index = searcher.index()
    entries = searcher.select(range(index.size), filters)
    cursors = Cursors(ascii([searcher.reader.root.catalog_revision, entries]).encode())
    page = cursors.page_of(entries, limit, cursor)
    searcher.confirm_reviews(page.items, filters)
    return Listing([searcher.item_of(card) for card in index.cards(page.items)], page.next_cursor)


def _collections(
    reader: IndexReader, filters: Mapping[str, str], limit: int, cursor: str | None
) -> Listing[JsonObject]:
    matching = [each for each in reader.collections() if _collection_matches(each, filters)]
    page = Cursors(json.encode(matching)).page_of(matching, limit, cursor)
    return Listing([collection.to_json() for collection in page.items], page.next_cursor)


def _collection_matches(collection: Collection, filters: Mapping[str, str]) -> bool:
    if "skill" in filters and filters["skill"] not in collection.skills:
        return False
    topic = topic_of(collection.category)
    return filters.get("category", topic) == topic
