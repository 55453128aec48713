"""The index of an unsigned catalog, which only readers need. That of a commit is kept."""

import logging
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct, structs

from skillchop import __version__, limits
from skillchop.catalog.plugins.read import read_released_plugin
from skillchop.catalog.skills.read import read_released_skill
from skillchop.client.fetchers import MemoryFetcher
from skillchop.client.index.reader import IndexReader
from skillchop.client.unsigned.skills import UnsignedPackage
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.fs.files import read_bounded, write_atomically
from skillchop.index.compose import compose
from skillchop.index.records import documents_of, records_of
from skillchop.jobs.pool import JobPool, Progress
from skillchop.model import JsonObject, Kind, layout
from skillchop.model.collections import Collection
from skillchop.model.index import IndexRoot
from skillchop.model.records import PackageRecord, Record
from skillchop.model.reviews import Review
from skillchop.model.sources import Catalog, Package, Settings
from skillchop.search.build import BuiltIndex

_log = logging.getLogger(__name__)
T = TypeVar("T")


class UnsignedIndex(Struct, frozen=True):
    """The files that a site of these skills would have, but for pages, bundles and search."""

    root: IndexRoot
    files: dict[str, bytes]
    refused: tuple[str, ...]
    """The names of the skills that it leaves out, since they could not be installed."""
    glossary: tuple[str, ...]
    default_branch: str | None = None
    """The commit of the default branch, if later yanks or reviews were looked for there."""


class OwnIndexReader(IndexReader):
    """Reads an index that was made here. No site's schema applies: its provider is an address."""

    def __init__(
        self,
        fetcher: MemoryFetcher,
        root: IndexRoot,
        reviews_of: Callable[[Record], Sequence[Review]],
    ) -> None:
        super().__init__(fetcher, root)
        self._reviews_of = reviews_of

    def reviews(self, record: Record) -> Sequence[Review]:
        """Return the reviews as its catalog does, which knows of a damaged one."""
        return self._reviews_of(record)

    def convert(self, schema: str, document: JsonObject, shape: type[T]) -> T:
        """Return a document as its type."""
        return msgspec.convert(document, shape)


def compose_unsigned(
    skills: Sequence[UnsignedPackage],
    collections: Sequence[Collection],
    settings: Settings,
    *,
    glossary: Sequence[str],
    refused: Sequence[str],
    complete: Callable[[PackageRecord, UnsignedPackage], PackageRecord],
    reviews: Mapping[str, bytes],
    progress: Progress | None,
) -> UnsignedIndex:
    """Parse these skills' documents, and lay out their records, each as `complete` returns it.

    By then, `reviews` has the files that those list.
    """
    by_name = {skill.outline.name: skill for skill in skills}
    with JobPool(None, progress) as pool:
        catalog = Catalog(settings, (), (), (), ())
        catalog = catalog.with_packages(_with_documents(skills, settings, pool))
    files = {name: skill.files for name, skill in by_name.items()}
    records = [
        complete(record, by_name[record.name])
        for record in records_of(catalog, files, releases={}, retired={}, drafts=())
        if isinstance(record, PackageRecord)
    ]
    index = compose(settings, records, collections, reviews=reviews)
    texts = (document.file for document in documents_of(catalog))
    documents = {layout.document(file.digest): file.read() for file in texts}
    return UnsignedIndex(index.root, index.files | documents, tuple(refused), tuple(glossary))


def _with_documents(
    skills: Sequence[UnsignedPackage], settings: Settings, pool: JobPool
) -> tuple[Package, ...]:
    """A skill whose Markdown cannot be parsed can still be installed, so it keeps its outline."""
    readers = {Kind.SKILL: read_released_skill, Kind.PLUGIN: read_released_plugin}
    outlines = [skill.outline for skill in skills]
    jobs = [partial(readers[each.kind], each.files, settings.languages, "") for each in outlines]
    entries = [each for each in outlines if each.kind is Kind.SKILL]
    read = []
    for skill, outcome in zip(skills, pool.attempt("skills", jobs, use_cache=False), strict=True):
        whole = skill.outline
        if not isinstance(outcome, InvalidSource):
            whole = structs.replace(outcome, inherited_license=skill.outline.inherited_license)
        if whole.kind is Kind.PLUGIN:  # Its outline has what only its marketplace's entry says.
            pages = {name: getattr(whole, name) for name in ("document", "supporting", "places")}
            whole = structs.replace(skill.outline, **pages).without_pages_of(entries)
        read.append(whole)
    return tuple(read)


def kept_index(path: Path, state: str, kind: type[T]) -> T | None:
    """Return the index that this version of skillchop made of a state, if it is still there."""
    with suppress(OSError, SkillchopError, msgspec.DecodeError):
        seal, _, data = read_bounded(path, limits.GIT_CACHE_BYTES).partition(b"\n")
        if seal == _seal(state, data):
            return msgspec.msgpack.decode(data, type=kind)
    _log.debug("no index of %s is kept", state)
    return None


def keep_index(path: Path, state: str, index: UnsignedIndex | BuiltIndex) -> None:
    """Store the index of a repository's state, in the place of an earlier one."""
    with suppress(OSError):  # It is then made again.
        data = msgspec.msgpack.encode(index)
        write_atomically(path, _seal(state, data) + b"\n" + data, flush=False)


def _seal(state: str, data: bytes) -> bytes:
    """The first line of a kept index: it tells one that is out of date, or damaged."""
    return f"{__version__} {state} {zlib.crc32(data)}".encode()
