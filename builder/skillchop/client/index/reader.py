"""Read one snapshot of a catalog, checking each file against the hash that led to it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar, cast

from msgspec import structs

from skillchop import AXI_VERSION, limits
from skillchop.client.fetchers import Fetcher, FileMissingError, ReadsAhead, StaleSnapshotError
from skillchop.client.state.cache import FileCache
from skillchop.diagnostics import Location
from skillchop.errors import NotVerified, SkillchopError, unsupported
from skillchop.formats import json, schemas
from skillchop.fs.files import digest_of
from skillchop.index import packs
from skillchop.index.items import describes
from skillchop.model import JsonObject, Kind, layout, package_name, split_name
from skillchop.model.collections import (
    COLLECTION,
    Collection,
    CollectionList,
    Listable,
)
from skillchop.model.index import (
    COLLECTION_LIST,
    PLUGINS,
    IndexRoot,
    Item,
    ItemPage,
    PageChain,
    PageRange,
    Queries,
)
from skillchop.model.published import Link
from skillchop.model.records import (
    BUNDLED_IN,
    RECORD_TYPES,
    ListedDocument,
    PackageRecord,
    Record,
    ToolRecord,
)
from skillchop.model.releases import Download
from skillchop.model.reviews import (
    REVIEW_DIGESTS,
    REVIEWS,
    ListedReview,
    Review,
    ReviewStanding,
    review_name,
    standing_of,
)
from skillchop.trust import SignatureError
from skillchop.trust.reviews import verify as verify_review
from skillchop.trust.root import GET_IT_AGAIN

_log = logging.getLogger(__name__)
T = TypeVar("T", bound=Record | ItemPage | Queries | CollectionList)


class IndexReader:
    """Reads the index under a root that is already trusted, and checks that the rest matches it."""

    def __init__(self, fetcher: Fetcher, root: IndexRoot, cache: FileCache | None = None) -> None:
        self.fetcher = fetcher
        self.root = root
        self.has_fresh_root = False
        """Until then a 403 counts as a missing file, which is how S3 reports one."""
        self.site: ReadsAhead | None = None
        """The fetcher, if it gains by hearing what is about to be read. A folder does not."""
        self._cache: FileCache | None = None
        if isinstance(fetcher, ReadsAhead):
            self.site = fetcher
            self._cache = cache
        self._in_memory: dict[str, bytes] = {}
        """By digest."""
        self._keeps_files = False
        self._pages: dict[str, ItemPage] = {}
        self._signed_reviews: set[ListedReview] = set()
        self._queries: Queries | None = None
        self._aliases: dict[tuple[Kind, str], str] | None = None
        self._collections: tuple[Collection, ...] | None = None

    def items(self, kind: Kind) -> Iterator[Item]:
        """Yield every listed item of one kind, in id order."""
        return self.walk(self.root.listed(kind))

    def item(self, kind: Kind, identifier: str) -> Item | None:
        """Return the item with exactly this id, listed or not."""
        for chain in self._chains_of(kind):
            item = self.item_in(chain, identifier)
            if item:
                return item
        return None

    def item_in(self, chain: PageChain, identifier: str) -> Item | None:
        """Return the item with this id in a chain, for which one page at most is fetched."""
        for page in chain.pages:
            if page.first_id and page.last_id and page.first_id <= identifier <= page.last_id:
                items = self.page(page.cursor).items
                return next((item for item in items if item.id == identifier), None)
        return None

    def record(self, kind: Kind, identifier: str) -> Record:
        """Return the record of an entry, found by its id or a former one, listed or not.

        `plugin:ID` stands for that plugin, also where a skill is asked for.
        """
        named_kind, named_id = split_name(identifier)
        if named_kind is Kind.PLUGIN and kind in (Kind.SKILL, Kind.PLUGIN):
            kind = named_kind
            identifier = named_id
        item = self._item_known_as(kind, identifier)
        if not item:
            if kind is Kind.SKILL and self._item_known_as(Kind.TOOL, identifier):
                raise _is_a_tool(self.tool(identifier))
            known = [item.id for chain in self._chains_of(kind) for item in self.walk(chain)]
            if kind is Kind.SKILL and self.item(Kind.PLUGIN, identifier):
                known = [package_name(Kind.PLUGIN, identifier)]
            raise not_found_among(known, kind, identifier, self.root.provider_id)
        return self.record_of(item)

    def entry(self, kind: Listable, identifier: str) -> Record | Collection:
        """Return the `record` of an entry, or a `collection`."""
        if kind == COLLECTION:
            return self.collection(identifier)
        return self.record(kind, identifier)

    def skill(self, name: str) -> PackageRecord:
        """Return the record of a package, found by its name or a former one."""
        return cast(PackageRecord, self.record(*split_name(name)))

    def tool(self, identifier: str) -> ToolRecord:
        """Return the record of a tool, found by its id or a former one."""
        return cast(ToolRecord, self.record(Kind.TOOL, identifier))

    def skill_named(self, name: str) -> PackageRecord | None:
        """Return the record with exactly this name. Releases stay there when a skill is renamed."""
        item = self.item(*split_name(name))
        if not item:
            return None
        return cast(PackageRecord, self.record_of(item))

    def present_name(self, name: str) -> str | None:
        """Return the name of the package that has or had this name, if there is one."""
        item = self._item_known_as(*split_name(name))
        if not item:
            return None
        return package_name(item.kind, item.id)

    def collections(self) -> tuple[Collection, ...]:
        """Fetch every collection, once. They are in the publisher's order."""
        link = COLLECTION_LIST.read(self.root)
        if not link:
            return ()
        if self._collections is None:
            self._collections = self._parse("collection-list", link, CollectionList).collections
        return self._collections

    def collection(self, identifier: str) -> Collection:
        """Return a collection by its id, which may follow an `@`."""
        identifier = identifier.removeprefix("@")
        by_id = {collection.id: collection for collection in self.collections()}
        if identifier not in by_id:
            raise not_found_among(list(by_id), COLLECTION, identifier, self.root.provider_id)
        return by_id[identifier]

    def record_of(self, item: Item) -> Record:
        """Fetch the record that an item links to."""
        record = self._parse("record", item.record, RECORD_TYPES[item.kind])
        if not describes(item, record):
            raise inconsistent(item.record.url, "it disagrees with its item in the list")
        return record

    def reviews(self, record: Record) -> Sequence[Review]:
        """Fetch the reviews that a record lists. Raise unless each is signed, and as listed."""
        if not REVIEWS.is_in(record):
            return []
        name = review_name(record.kind, record.id)
        listed = REVIEWS.read(record)
        if not listed or not listed.describes(record):
            raise inconsistent(layout.ROOT, f"the reviews of {name} are not those of its record")
        self.expect_files(item.file for item in listed.items if item not in self._signed_reviews)
        for item in listed.items:
            if item.review.name != name:
                raise inconsistent(item.file.url, f"it is not a review of {name}")
            if item not in self._signed_reviews:
                self._require_signed(item)
                self._signed_reviews.add(item)
        return [item.review for item in listed.items]

    def standing(self, record: Record) -> ReviewStanding:
        """Return where the version that a record describes stands, by its checked reviews."""
        reviews = self.reviews(record)
        listed = REVIEWS.read(record)
        return standing_of(reviews, listed.content) if listed else ReviewStanding((), ())

    def _require_signed(self, item: ListedReview) -> None:
        try:
            signed = verify_review(self.fetch(item.file.url, item.file.digest, limits.DATA_BYTES))
        except SignatureError as reason:
            raise inconsistent(item.file.url, f"it is not a signed review: {reason}") from None
        if signed != structs.replace(item.review, reviewer_name=""):
            raise inconsistent(item.file.url, "its record says other than its reviewer signed")

    def document(self, listed: ListedDocument) -> bytes:
        """Fetch the bytes of one of a record's documents."""
        return self.fetch(listed.url, listed.digest, limits.FILE_BYTES)

    def bundle(self, download: Download) -> bytes:
        """Fetch a bundle's zip. It is too large to be kept in memory."""
        data = self.fetch(download.url, download.digest, min(download.size, limits.BUNDLE_BYTES))
        self._in_memory.pop(download.digest, None)
        return data

    def axi_document(self, kind: str, link: Link) -> JsonObject:
        """Fetch an AXI `action`, or a page of the AXI `catalog`."""
        document: JsonObject = self._decode(link)
        violation = schemas.first_violation(kind, document)
        if violation:
            raise inconsistent(link.url, violation)
        return document

    def convert(self, schema: str, document: JsonObject, shape: type[T]) -> T:
        """Return a document as its type, or raise ValueError unless it fits its schema."""
        return schemas.parse(schema, document, shape)

    def queries(self) -> Queries:
        """Fetch the narrowed lists, the unlisted entries and the aliases, once."""
        if not self._queries:
            self._queries = self._parse("queries", self.root.queries, Queries)
        return self._queries

    def unlisted(self, kind: Kind) -> PageChain | None:
        """Return the pages of one kind's entries that are not listed, if it has any."""
        if kind is not Kind.PLUGIN:
            return self.queries().unlisted.get(kind.plural)
        plugins = PLUGINS.read(self.root)
        return plugins.unlisted if plugins else None

    def walk(self, chain: PageChain) -> Iterator[Item]:
        """Yield the items of a chain of pages. Each names the next by hash, so none loops."""
        cursor = chain.first_cursor or None
        for number, expected in enumerate(chain.pages):
            self.expect_pages(chain.pages[number : number + limits.PAGES_AHEAD])
            if cursor != expected.cursor:
                raise inconsistent(layout.page(expected.cursor), "the chain does not lead here")
            page = self.page(expected.cursor)
            yield from page.items
            cursor = page.next_cursor
        if cursor is not None:
            raise inconsistent(layout.page(cursor), "the chain goes on past its last page")

    def page(self, cursor: str) -> ItemPage:
        """Fetch one page of items, once."""
        if cursor not in self._pages:
            link = _page_link(cursor)
            page = self._parse("page", link, ItemPage)
            if page.snapshot["revision"] != self.root.catalog_revision:
                raise inconsistent(link.url, "it belongs to another snapshot")
            self._pages[cursor] = page
        return self._pages[cursor]

    def fetch(self, url: str, digest: str, limit: int) -> bytes:
        """Return a file of at most `limit` bytes with this digest: one at hand, or else fetched."""
        data = self._in_memory.get(digest)
        if data is None and self._cache:
            data = self._cache.get(digest, limit)
        if data is not None:
            _log.debug("%s is at hand", url)
            return data
        try:
            data = self.fetcher.read(url, limit, digest=digest)
        except FileMissingError:
            raise StaleSnapshotError(self.fetcher.address, url) from None
        except SkillchopError as refusal:
            if refusal.code == "forbidden" and not self.has_fresh_root:
                raise StaleSnapshotError(self.fetcher.address, url) from None
            raise
        if digest_of(data) != digest:
            message = "the file differs from the one signed"
            raise NotVerified.of(
                "verify.file-changed", at=Location(url), message=message, hint=GET_IT_AGAIN
            )
        if self._cache:
            self._cache.add(digest, data)
        if self._keeps_files:
            self._in_memory[digest] = data
        return data

    def expect_files(
        self, links: Iterable[Link | ListedDocument], limit: int = limits.DATA_BYTES
    ) -> None:
        """Start to fetch files that are about to be read, in this order and with this limit."""
        if not self.site:
            return
        for link in links:
            if not self.has_at_hand(link.digest):
                self.site.expect(link.url, limit)

    def expect_record(self, item: Item) -> None:
        """Start to fetch an item's record, and the reviews of its version."""
        reviews = (Link(layout.review(each), each) for each in REVIEW_DIGESTS.read(item) or ())
        self.expect_files([item.record, *reviews])

    def expect_pages(self, pages: Iterable[PageRange]) -> None:
        """Start to fetch those of some pages that have not been read."""
        self.expect_files(
            _page_link(page.cursor) for page in pages if page.cursor not in self._pages
        )

    def has_at_hand(self, digest: str) -> bool:
        """Return whether a file is in memory or in the cache."""
        return digest in self._in_memory or bool(self._cache and self._cache.has(digest))

    def unpack(self, pack: Link) -> None:
        """Fetch a pack of records, so that each of them is at hand."""
        for record in packs.records_in(self.fetch(pack.url, pack.digest, limits.DATA_BYTES)):
            self._in_memory[digest_of(record)] = record

    def keep_files(self) -> None:
        """From now on, keep in memory each file that matches its digest."""
        self._keeps_files = True

    def read_all(self) -> None:
        """Fetch every page, record, review and document."""
        queries = self.queries()
        chains = [chain for kind in Kind for chain in self._chains_of(kind)]
        for chain in chains:
            for item in self.walk(chain):
                record = self.record_of(item)
                reviews = REVIEWS.read(record)
                for review in reviews.items if reviews else ():
                    self.fetch(review.file.url, review.file.digest, limits.DATA_BYTES)
                for listed in record.documents:
                    self.document(listed)
        for narrowed in queries.narrowed:
            list(self.walk(narrowed.collection))

    def _decode(self, link: Link) -> Any:
        try:
            document = json.decode(self.fetch(link.url, link.digest, limits.DATA_BYTES))
        except ValueError as invalid:
            raise inconsistent(link.url, f"it is not valid JSON: {invalid}") from None
        match document:
            case {"schema_version": version} if version != 1:
                raise unsupported(link.url, version)
            case {"spec_version": version} if version != AXI_VERSION:
                raise unsupported(link.url, version)
        return document

    def _parse(self, schema: str, link: Link, shape: type[T]) -> T:
        document = self._decode(link)
        try:
            value = self.convert(schema, document, shape)
        except ValueError as invalid:
            raise inconsistent(link.url, str(invalid)) from None
        if value.provider_id != self.root.provider_id:
            raise inconsistent(link.url, "it belongs to another provider")
        return value

    def _chains_of(self, kind: Kind) -> Iterator[PageChain]:
        """The listed entries, and then the unlisted ones, which cost another request."""
        yield self.root.listed(kind)
        if unlisted := self.unlisted(kind):
            yield unlisted

    def _item_known_as(self, kind: Kind, identifier: str) -> Item | None:
        listed = self.item_in(self.root.listed(kind), identifier)
        if listed:
            return listed
        if self._aliases is None:
            self._aliases = {(each.kind, each.alias): each.id for each in self.queries().aliases}
        return self.item(kind, self._aliases.get((kind, identifier), identifier))


def not_found_among(
    known: Sequence[str], kind: str, identifier: str, catalog: str
) -> SkillchopError:
    """Return the error for an entry that a catalog lacks, with the closest of the `known` ids."""
    typed = identifier.lower()
    close = get_close_matches(typed, known) or [name for name in known if typed in name][:3]
    if kind == Kind.PLUGIN:
        close = [package_name(Kind.PLUGIN, each) for each in close]
    hint = f"see `skillchop list {kind}`"
    if close:
        hint = f"did you mean {', '.join(close)}?"
    message = f"{catalog} has no {kind} `{identifier}`"
    return SkillchopError("not_found", message, hint=hint, data={"suggestions": close})


def _is_a_tool(tool: ToolRecord) -> SkillchopError:
    """Return the error for a tool's id that was given as a skill's name."""
    skill = BUNDLED_IN.read(tool)
    if not skill:
        message = f"`{tool.id}` is a tool, and no skill of {tool.provider_id} holds its code"
        data: JsonObject = {"tool_id": tool.id, "suggestions": []}
        return SkillchopError("not_found", message, hint="run it in a checkout", data=data)
    message = f"`{tool.id}` is a tool, which comes with the skill {skill}"
    data = {"tool_id": tool.id, "suggestions": [skill]}
    return SkillchopError("not_found", message, hint=f"name {skill} in its place", data=data)


def _page_link(cursor: str) -> Link:
    """Return the link to a page of items, whose cursor is its hash."""
    return Link(layout.page(cursor), f"sha256:{cursor}")


def inconsistent(url: str, message: str) -> NotVerified:
    """Return the error for a file of the index that disagrees with the rest."""
    return NotVerified.of("verify.index", at=Location(url), message=message, hint=GET_IT_AGAIN)
