"""Read a whole index, and find every place where it disagrees with itself."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import starmap

from skillchop.client.bundles import DO_NOT_INSTALL
from skillchop.client.fetchers import Fetcher, StaleSnapshotError
from skillchop.client.index.reader import IndexReader
from skillchop.client.index.search import Searcher
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import NotVerified, SkillchopError
from skillchop.fs.files import digest_of
from skillchop.index import axi
from skillchop.index.compose import discovery_index, revision_of
from skillchop.jobs.pool import JobPool
from skillchop.model import JsonObject, Kind, layout
from skillchop.model.index import ACTION, AXI_CATALOG, Item, NarrowedList, PageChain
from skillchop.model.published import Link
from skillchop.model.records import Record
from skillchop.model.reviews import REVIEWS
from skillchop.search.build import RULES, build_index
from skillchop.search.entries import entries_of
from skillchop.trust.root import SignedRoot


class WholeIndex:
    """A site's index, with every record that could be read."""

    def __init__(self, fetcher: Fetcher, root: SignedRoot) -> None:
        self.records: list[Record] = []
        self.reviews = 0
        """How many were checked."""
        self.problems: list[Diagnostic] = []
        self.not_checked: list[str] = []
        self._root = root
        self._reader = reader = IndexReader(fetcher, root.root)
        self._items: list[Item] = []
        chains = [(kind, root.root.listed(kind)) for kind in Kind]
        with self._catching(root.root.queries.url):
            for kind in Kind:
                if unlisted := reader.unlisted(kind):
                    chains.append((kind, unlisted))
        for kind, chain in chains:
            with self._catching(layout.page(chain.first_cursor)):
                self._items += reader.walk(chain)
                self.problems += _check_chain(reader, kind, chain)
        for item in self._items:
            with self._catching(item.record.url):
                self.records.append(reader.record_of(item))

    def check_derived(self, signed: Mapping[str, str], pool: JobPool) -> None:
        """Check all that is made from the records. `signed` is the site's list of files."""
        if self.problems:  # These checks need every record, and would repeat those problems.
            return
        reader = self._reader
        items = self._items
        records = self.records
        problems = self.problems
        with self._catching(layout.ROOT):
            searcher = Searcher(reader)
            reason = _search_disagreement(searcher, records, signed, pool)
            if reason:
                problems.append(index_problem(layout.ROOT, reason))
            self.not_checked += filter(None, [_why_not_comparable(searcher)])
        listed = [item for item, record in zip(items, records, strict=True) if record.listed]
        for item, record in zip(items, records, strict=True):
            with self._catching(item.record.url):
                self.reviews += len(reader.reviews(record))
                problems += _check_review_files(record, signed)
        for query in reader.queries().narrowed:
            with self._catching(layout.page(query.collection.first_cursor)):
                problems += _check_narrowed(reader, query, listed)
        with self._catching(layout.ROOT):
            problems += _check_members(reader, listed)
        with self._catching(layout.AXI_CATALOG):
            problems += starmap(index_problem, _axi_disagreements(reader, items, records))
        if revision_of(items) != reader.root.catalog_revision:
            message = "its catalog_revision does not match the records"
            problems.append(index_problem(layout.ROOT, message))
        problems += _check_derived_files(self._root, records, signed)

    @contextmanager
    def _catching(self, url: str) -> Iterator[None]:
        try:
            yield
        except SkillchopError as failure:
            self.problems += problems_of(failure, url)


def index_problem(url: str, message: str) -> Diagnostic:
    """Return the diagnostic for a file of the index that disagrees with the rest."""
    return error("verify.index", at=Location(url), message=message, hint=DO_NOT_INSTALL)


def problems_of(failure: SkillchopError, url: str) -> tuple[Diagnostic, ...]:
    """Turn an error from reading `url` into diagnostics."""
    if isinstance(failure, NotVerified):
        return failure.diagnostics
    if isinstance(failure, StaleSnapshotError):
        return (index_problem(failure.url, "the index names this file, but the site lacks it"),)
    return (index_problem(url, failure.message),)


def _check_narrowed(
    reader: IndexReader, query: NarrowedList, listed: Iterable[Item]
) -> Iterator[Diagnostic]:
    yield from _check_chain(reader, query.kind, query.collection)
    of_kind = (item for item in listed if item.kind == query.kind)
    wanted = [item for item in of_kind if getattr(item, query.field, None) == query.value]
    if list(reader.walk(query.collection)) != wanted:
        url = layout.page(query.collection.first_cursor)
        yield index_problem(url, "it does not list the entries that its query selects")


def _check_chain(reader: IndexReader, kind: Kind, chain: PageChain) -> Iterator[Diagnostic]:
    identifiers: list[str] = []
    for listed in chain.pages:
        page = reader.page(listed.cursor)
        if page.range_at(listed.cursor) != listed or any(item.kind != kind for item in page.items):
            message = "its entries differ from what the root says"
            yield index_problem(layout.page(listed.cursor), message)
        identifiers += [item.id for item in page.items]
    if identifiers != sorted(set(identifiers)) or len(identifiers) != chain.total:
        message = "its list is out of order, repeats an id, or does not match its total"
        yield index_problem(layout.page(chain.first_cursor), message)


def _check_members(reader: IndexReader, listed: Iterable[Item]) -> Iterator[Diagnostic]:
    entries = {(item.kind, item.id) for item in listed}
    if len({collection.id.lower() for collection in reader.collections()}) < len(
        reader.collections()
    ):
        yield index_problem(layout.ROOT, "two of its collections have one id")
    for collection in reader.collections():
        for kind, member in sorted({*collection.entries} - entries):
            message = f"its collection {collection.id} has the {kind} {member}, which is not listed"
            yield index_problem(layout.ROOT, message)


def _check_review_files(record: Record, signed: Mapping[str, str]) -> Iterator[Diagnostic]:
    listed = REVIEWS.read(record)
    for item in listed.items if listed else ():
        needed = {each.url: each.digest for each in item.review.attachments}
        for url, digest in {item.file.url: item.file.digest, **needed}.items():
            if signed.get(url) != digest:
                yield index_problem(url, f"a review of {record.id} needs other content here")


def _check_derived_files(
    root: SignedRoot, records: list[Record], signed: Mapping[str, str]
) -> Iterator[Diagnostic]:
    expected = {
        layout.ROOT: root.digest,
        layout.PUBLIC_KEY: digest_of(root.key.pem),
        layout.DISCOVERY: digest_of(discovery_index(records)),
        **{document.url: document.digest for record in records for document in record.documents},
    }
    for url, digest in expected.items():
        if signed.get(url) != digest:
            yield index_problem(url, "it disagrees with the signed root and its records")


def _why_not_comparable(searcher: Searcher) -> str | None:
    """Return why this version cannot make the site's search index again, if it cannot."""
    if not searcher.link:
        return "the search data of version 0.1.0, which is no longer read"
    if searcher.index().head.rules != RULES:
        return "the words in the search index, which another version of skillchop made"
    return None


def _search_disagreement(
    searcher: Searcher, records: Sequence[Record], signed: Mapping[str, str], pool: JobPool
) -> str | None:
    """Return how the search index differs from the one that `records` give, if it does."""
    reader = searcher.reader
    if not searcher.link:
        return None
    if _why_not_comparable(searcher):
        searcher.index().load_all()
        cards = searcher.index().cards(range(searcher.index().size))
        listed = sorted((record.id, record.kind) for record in records if record.listed)
        is_same = [(card.id, card.kind) for card in cards] == listed
        if is_same:
            return None
        return "its search index lists the wrong entries"
    entries = entries_of(records, reader.collections(), reader.document)
    # A publisher may add any term, so the glossary need only be signed and well formed.
    glossary = searcher.index().glossary_file()
    run = partial(pool.run, use_cache=False)
    expected = build_index(reader.root.provider_id, entries, glossary, run)
    if searcher.link != expected.head:
        return "its search index disagrees with the records"
    for url, data in expected.files.items():
        if signed.get(url) != digest_of(data):
            return f"its search index needs {url}, which is missing or has other content"
    return None


def _axi_disagreements(
    reader: IndexReader, items: Sequence[Item], records: Sequence[Record]
) -> Iterator[tuple[str, str]]:
    """Yield the address of each AXI document that disagrees with the records, and how."""
    first_page = AXI_CATALOG.read(reader.root)
    expected = []
    for item, record in zip(items, records, strict=True):
        link = ACTION.read(item)
        if link and first_page and axi.is_action(record):
            expected.append(axi.capability_of(record, link))
            if not axi.contract_of(record).items() <= reader.axi_document("action", link).items():
                yield link.url, "the action disagrees with its tool's record"
        elif link:
            yield link.url, "this action belongs to no enabled tool of an AXI catalog"
        elif first_page and axi.is_action(record):
            yield item.record.url, "the tool is enabled, but has no action"
    if not first_page:
        return
    pages = list(_axi_pages(reader, first_page))
    if [capability for page in pages for capability in page["capabilities"]] != expected:
        yield first_page.url, "its capabilities are not those of the enabled tools"
    snapshot = (reader.root.provider_id, reader.root.catalog_revision)
    if any((page["provider_id"], page["catalog_revision"]) != snapshot for page in pages):
        yield first_page.url, "it has a page of another provider or snapshot"


def _axi_pages(reader: IndexReader, first: Link) -> Iterator[JsonObject]:
    """Yield the catalog's pages. Each names the next by hash, so none loops."""
    page = reader.axi_document("catalog", first)
    yield page
    while page["next_cursor"]:
        cursor = page["next_cursor"]
        page = reader.axi_document("catalog", Link(layout.axi_page(cursor), f"sha256:{cursor}"))
        yield page
