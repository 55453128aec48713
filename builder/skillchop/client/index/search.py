"""Search one snapshot of a catalog: in its published index, or in one made in memory."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from skillchop import limits
from skillchop.client.index.query import (
    Cursors,
    Listing,
    checked,
    has_value,
    license_value,
    matches,
    normalised,
)
from skillchop.client.index.reader import IndexReader, inconsistent
from skillchop.errors import SkillchopError
from skillchop.formats import json
from skillchop.model import JsonObject, Kind, layout
from skillchop.model.filters import FILTERS, REVIEWED, SORT
from skillchop.model.index import SEARCH_INDEX, Item
from skillchop.model.published import Link
from skillchop.search.build import BuiltIndex, RunJobs, build_index, run_here
from skillchop.search.context import Context, best_context, lines_of
from skillchop.search.entries import entries_of, facets_of, main_documents
from skillchop.search.format import Card
from skillchop.search.glossary import glossary_file
from skillchop.search.index import SearchIndex
from skillchop.search.pooled import AnyIndex, PooledIndex
from skillchop.search.ranking import Reasons, rank
from skillchop.search.words import body_of

_log = logging.getLogger(__name__)


class Searcher:
    """Answers searches of the catalog that `reader` reads."""

    def __init__(
        self, reader: IndexReader, make_index: Callable[[], BuiltIndex] | None = None
    ) -> None:
        """`make_index` is for a catalog that publishes none. By default it reads each record."""
        self.reader = reader
        self._make_index = make_index or partial(index_of_records, reader)
        self.link = SEARCH_INDEX.read(reader.root)
        """None for an unsigned catalog, and for a site that version 0.1.0 built."""
        self._index: SearchIndex | None = None

    def index(self) -> SearchIndex:
        """Fetch the head of the catalog's search index, or else make an index, once."""
        if not self._index:
            if self.link:
                self._index = SearchIndex(self.link, self._fetch, self.reader.expect_files)
            else:
                _log.debug("the catalog has no search index, so one is made in memory")
                built = self._make_index()
                self._index = SearchIndex(built.head, lambda link: built.files[link.url])
        return self._index

    def search(
        self, words: str, filters: Mapping[str, str], *, limit: int, cursor: str | None
    ) -> Listing[JsonObject]:
        """Return up to `limit` results, the best first. `filters` may give another order."""
        root = self.reader.root
        query = [root.catalog_revision, self.link and self.link.digest, sorted(filters.items())]
        cursors = Cursors(json.canonical(ascii([*query, words])))
        read_before = 0
        if self._index:
            read_before = self._index.bytes_read
        ranking = rank(words, self.index())
        matching = ranking.without_weak(self.select(ranking.entries, filters))
        if not matching:
            return _nothing_in(self.index())
        page = cursors.page_of(matching, limit, cursor)
        self.confirm_reviews(page.items, filters)
        reasons = {entry: ranking.reasons(entry) for entry in page.items}
        return Listing(self.describe(reasons, read_before), page.next_cursor)

    def select(self, entries: Iterable[int], filters: Mapping[str, str]) -> list[int]:
        """Return the entries that pass `filters`, in the order that those give or else as given."""
        filters = checked(self.reader, filters, ("kind", *FILTERS))
        order = filters.pop(SORT, None)
        skill = filters.pop("skill", None)
        selected = list(entries)
        if skill:
            items = [item for kind in Kind for item in self.reader.items(kind)]
            items.sort(key=lambda item: (item.id, item.kind))  # As the index numbers them.
            linked = {entry for entry, item in enumerate(items) if matches(item, {"skill": skill})}
            selected = [entry for entry in selected if entry in linked]
        for name, wanted in filters.items():
            values = self.index().facet(name)
            if name == "license":
                values = [tuple(map(license_value, each)) for each in values]
            passing = {each for each in set(values) if has_value(each, wanted)}
            if name == "collection" and not passing:
                self.reader.collection(wanted)  # If there is none, this suggests another.
            selected = [entry for entry in selected if values[entry] in passing]
        if order == "name":
            selected.sort()
        elif order:
            selected.sort(key=self.index().facet("released").__getitem__, reverse=True)
        return selected

    def confirm_reviews(self, entries: Sequence[int], filters: Mapping[str, str]) -> None:
        """Raise unless signed reviews bear out that these entries pass the filter by review."""
        if REVIEWED not in filters:
            return
        reader = self.reader
        items = [self.item_of(card) for card in self.index().cards(entries)]
        for item in items:
            reader.expect_record(item)
        for item in items:
            record = reader.record_of(item)
            reader.reviews(record)
            if not has_value(facets_of(record, ())[REVIEWED], filters[REVIEWED]):
                raise inconsistent(item.record.url, "its reviews are not as the search index says")

    def item_of(self, card: Card) -> Item:
        """Return the item that a card of the search index stands for."""
        item = self.reader.item(card.kind, card.id)
        if not item:
            raise inconsistent(layout.ROOT, f"only the search index has {card.id}")
        return item

    def describe(self, reasons: Mapping[int, Reasons], read_before: int) -> list[JsonObject]:
        """Return each entry as a result. `read_before` is the index's `bytes_read` at the start."""
        cards = self.index().cards(list(reasons))
        allowance = float("inf")
        if self.reader.site:
            allowance = limits.SEARCH_BYTES - (self.index().bytes_read - read_before)
        results = []
        for why, card in zip(reasons.values(), cards, strict=True):
            forms = why.forms
            context = best_context(card.context_lines, forms)
            size = sum(size for _, size in card.documents)
            if 2 * context.held < len(forms) and size <= allowance:
                allowance -= size
                context = max(context, self._context_in_text(card, forms), key=lambda c: c.held)
            results.append(_result(card, context, why.translations))
        return results

    def _context_in_text(self, card: Card, forms: Sequence[set[str]]) -> Context:
        texts = (
            self.reader.fetch(layout.document(digest), digest, limits.FILE_BYTES)
            for digest, _ in card.documents
        )
        return best_context((line for text in texts for line in lines_of(body_of(text))), forms)

    def _fetch(self, link: Link) -> bytes:
        return self.reader.fetch(link.url, link.digest, limits.DATA_BYTES)


def index_of_records(
    reader: IndexReader, glossary: Sequence[str] = (), run: RunJobs = run_here
) -> BuiltIndex:
    """Make the search index of a catalog that publishes none."""
    items = [item for kind in Kind for item in reader.items(kind)]
    reader.expect_files(item.record for item in items)
    records = [reader.record_of(item) for item in items]
    documents = [document for record in records for document in main_documents(record)]
    reader.expect_files(documents, limits.FILE_BYTES)
    texts = {document: reader.document(document) for document in documents}
    entries = entries_of(records, reader.collections(), texts.__getitem__)
    return build_index(reader.root.provider_id, entries, glossary_file(glossary), run)


def search_together(
    searchers: Mapping[str, Searcher],
    words: str,
    filters: Mapping[str, str],
    *,
    limit: int,
    cursor: str | None,
) -> Listing[JsonObject]:
    """Return up to `limit` results from several catalogs by name, ranked as if they were one."""
    states = [(name, each.reader.root.catalog_revision) for name, each in searchers.items()]
    cursors = Cursors(ascii([states, words, sorted(filters.items())]).encode())
    [start] = cursors.position(cursor, start=(0,))
    indexes = [searcher.index() for searcher in searchers.values()]
    read_before = [index.bytes_read for index in indexes]
    pool = PooledIndex(indexes)
    ranking = rank(words, pool)
    allowed = _allowed_in(list(searchers.values()), filters)
    located = {entry: pool.locate(entry) for entry in ranking.entries}
    matching = [entry for entry, (owner, own) in located.items() if own in allowed[owner]]
    matching = ranking.without_weak(matching)
    if not matching:
        return _nothing_in(pool)
    order = normalised(filters, ("kind", *FILTERS)).get(SORT)
    if order:
        matching = pool.sorted_by(order, matching, start + limit + 1)
    page = cursors.page_of(matching, limit, cursor)
    results = {}
    for number, (name, searcher) in enumerate(searchers.items()):
        entries = [entry for entry in page.items if located[entry][0] == number]
        searcher.confirm_reviews([located[entry][1] for entry in entries], filters)
        reasons = {located[entry][1]: ranking.reasons(entry) for entry in entries}
        described = searcher.describe(reasons, read_before[number])
        for entry, result in zip(entries, described, strict=True):
            results[entry] = {"catalog": name, **result}
    return Listing([results[entry] for entry in page.items], page.next_cursor)


def _allowed_in(searchers: Sequence[Searcher], filters: Mapping[str, str]) -> list[set[int]]:
    """Return each catalog's entries that pass. A skill or collection need be in only one."""
    allowed: list[set[int]] = []
    misses = 0
    for searcher in searchers:
        try:
            allowed.append(set(searcher.select(range(searcher.index().size), filters)))
        except SkillchopError as error:
            misses += 1
            if error.code != "not_found" or misses == len(searchers):
                raise
            allowed.append(set())
    return allowed


def _nothing_in(index: AnyIndex) -> Listing[JsonObject]:
    """Return no results, with each language that a tenth of the entries have."""
    counts = index.languages().most_common()
    return Listing([], None, tuple(tag for tag, count in counts if 10 * count >= index.size))


def _result(card: Card, context: Context, translations: Mapping[str, str]) -> JsonObject:
    result = card.to_json()
    del result["documents"], result["collections"]
    result.pop("components", None)
    match: JsonObject = {"words": list(context.words), "context": context.line}
    if translations:
        match["translations"] = dict(translations)
    return result | {"match": match}
