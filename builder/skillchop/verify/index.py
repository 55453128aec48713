"""Read a whole index, and find every place where it disagrees with itself."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import starmap

from skillchop.client.fetchers import Fetcher, StaleSnapshotError
from skillchop.client.reader import IndexReader
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import NotVerified, SkillchopError
from skillchop.fs.files import digest_of
from skillchop.index.compose import discovery_index, revision_of
from skillchop.jobs.pool import JobPool
from skillchop.model import Kind, layout
from skillchop.model.records import Item, NarrowedList, PageChain, Record
from skillchop.trust.root import SignedRoot
from skillchop.verify import axi, search

DO_NOT_INSTALL = "do not install from this site; its publisher must build it again"


def audit(
    fetcher: Fetcher, root: SignedRoot, signed: Mapping[str, str], pool: JobPool
) -> tuple[list[Record], list[Diagnostic], list[str]]:
    """Return the records that could be read, the problems, and what could not be checked.

    `signed` is the site's file list.
    """
    reader = IndexReader(fetcher, root.root)
    problems: list[Diagnostic] = []
    not_checked: list[str] = []

    @contextmanager
    def catching(url: str) -> Iterator[None]:
        try:
            yield
        except SkillchopError as failure:
            problems.extend(problems_of(failure, url))

    chains = [(kind, root.root.collections[kind.plural]) for kind in Kind]
    narrowed: tuple[NarrowedList, ...] = ()
    with catching(root.root.queries.url):
        unlisted, narrowed = reader.queries.unlisted, reader.queries.narrowed
        chains += [(kind, unlisted[kind.plural]) for kind in Kind if kind.plural in unlisted]
    items: list[Item] = []
    for kind, chain in chains:
        with catching(layout.page(chain.first_cursor)):
            items += reader.walk(chain)
            problems += _check_chain(reader, kind, chain)
    records = []
    for item in items:
        with catching(item.record.url):
            records.append(reader.record_of(item))
    if problems:  # The checks below need every record, and would repeat these.
        return records, problems, not_checked

    listed = [item for item, record in zip(items, records, strict=True) if record.listed]
    for query in narrowed:
        with catching(url := layout.page(query.collection.first_cursor)):
            problems += _check_chain(reader, query.kind, query.collection)
            of_kind = (item for item in listed if item.kind == query.kind)
            wanted = [item for item in of_kind if getattr(item, query.field, None) == query.value]
            if list(reader.walk(query.collection)) != wanted:
                problems.append(
                    _problem(url, "it does not list the entries that its query selects")
                )
    with catching(layout.ROOT):
        if reason := search.disagreement(reader, records, signed, pool):
            problems.append(_problem(layout.ROOT, reason))
        not_checked += filter(None, [search.why_not_comparable(reader)])
    with catching(layout.ROOT):
        problems += _check_members(reader, listed)
    with catching(layout.AXI_CATALOG):
        problems += starmap(_problem, axi.disagreements(reader, items, records))
    if revision_of(items) != root.root.catalog_revision:
        problems.append(_problem(layout.ROOT, "its catalog_revision does not match the records"))
    problems += _check_derived_files(root, records, signed)
    return records, problems, not_checked


def problems_of(failure: SkillchopError, url: str) -> tuple[Diagnostic, ...]:
    """Turn an error from reading `url` into diagnostics."""
    if isinstance(failure, NotVerified):
        return failure.diagnostics
    if isinstance(failure, StaleSnapshotError):
        return (_problem(failure.url, "the index names this file, but the site lacks it"),)
    return (_problem(url, failure.message),)


def _check_chain(reader: IndexReader, kind: Kind, chain: PageChain) -> Iterator[Diagnostic]:
    identifiers: list[str] = []
    for listed in chain.pages:
        page = reader.page(listed.cursor)
        if page.range_at(listed.cursor) != listed or any(item.kind != kind for item in page.items):
            yield _problem(layout.page(listed.cursor), "its entries differ from what the root says")
        identifiers += [item.id for item in page.items]
    if identifiers != sorted(set(identifiers)) or len(identifiers) != chain.total:
        message = "its list is out of order, repeats an id, or does not match its total"
        yield _problem(layout.page(chain.first_cursor), message)


def _check_members(reader: IndexReader, listed: Iterable[Item]) -> Iterator[Diagnostic]:
    entries = {(item.kind, item.id) for item in listed}
    if len({collection.id.lower() for collection in reader.collections}) < len(reader.collections):
        yield _problem(layout.ROOT, "two of its collections have one id")
    for collection in reader.collections:
        for kind, member in sorted({*collection.entries} - entries):
            message = f"its collection {collection.id} has the {kind} {member}, which is not listed"
            yield _problem(layout.ROOT, message)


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
            yield _problem(url, "it disagrees with the signed root and its records")


def _problem(url: str, message: str) -> Diagnostic:
    return error("verify.index", at=Location(url), message=message, hint=DO_NOT_INSTALL)
