"""The documents that lead to the records: the root, its lists, their pages and their items."""

from typing import Literal

import msgspec

from skillchop.model import JsonObject, Kind, Text
from skillchop.model.published import Extension, Link, Published
from skillchop.model.releases import Download


class Item(Published, frozen=True, kw_only=True):
    """The short form of a record, in a list. The optional fields depend on its kind."""

    id: str
    kind: Kind
    category: str
    tags: tuple[str, ...]
    version: str
    status: str
    fingerprint: str
    license: str | None = None
    name: str | None = None
    effect: str | None = None
    required_context: tuple[str, ...] | None = None
    contract_revision: str | None = None
    domain: str | None = None
    layer: str | None = None
    title: Text
    description: Text
    truncated: tuple[str, ...]
    record: Link
    powers: tuple[str, ...] | None = None
    skills: tuple[str, ...] | None = None
    purpose: str | None = None
    contract_ref: str | None = None
    """The action of an enabled tool, or the record of any other."""
    extensions: JsonObject | None = None

    def __post_init__(self) -> None:
        # In a site that 0.2.0 built, an enabled tool's also leads to its record.
        if self.contract_ref == self.record.url and (action := ACTION.read(self)):
            msgspec.structs.force_setattr(self, "contract_ref", action.url)


class ItemPage(Published, frozen=True):
    """One page of items, as AXI defines it. Its cursor is its own SHA-256."""

    spec_version: str
    kind: Literal["page"]
    context: dict[str, str]
    query_revision: str
    items: tuple[Item, ...]
    next_cursor: str | None
    snapshot: dict[str, str]

    @property
    def provider_id(self) -> str:
        """The catalog that the page belongs to."""
        return self.context["scope_id"]

    def range_at(self, cursor: str) -> "PageRange":
        """Return what the root says of this page."""
        if not self.items:
            return PageRange(cursor, None, None)
        return PageRange(cursor, self.items[0].id, self.items[-1].id)


class PageRange(Published, frozen=True):
    """Which ids one page holds, so that a client fetches only that page."""

    cursor: str
    first_id: str | None
    last_id: str | None


class PageChain(Published, frozen=True):
    """The pages of one list, in id order."""

    total: int
    first_cursor: str  # Empty only for the plugins of a catalog that has none.
    pages: tuple[PageRange, ...]


class PluginLists(Published, frozen=True):
    """The pages of the listed plugins, and of those that are retired or purged."""

    listed: PageChain
    unlisted: PageChain | None = None


class NarrowedList(Published, frozen=True):
    """The items of one kind that have one value in a field."""

    kind: Kind
    field: str
    value: str
    collection: PageChain


class Alias(Published, frozen=True):
    """A former id of an entry."""

    kind: Kind
    alias: str
    id: str


class Queries(Published, frozen=True):
    """The lists and aliases that most clients never need, kept out of the root."""

    schema_version: Literal[1]
    kind: Literal["queries"]
    provider_id: str
    narrowed: tuple[NarrowedList, ...]
    unlisted: dict[str, PageChain]
    aliases: tuple[Alias, ...]
    extensions: JsonObject | None = None


class FormerKey(Published, frozen=True):
    """A key that the publisher has replaced, and where its public half is on the site."""

    id: str
    url: str


class Signer(Published, frozen=True):
    """The key that signs a root, and the hand-overs that led to it."""

    id: str
    public_key: str
    rotations: tuple[JsonObject, ...]
    former_keys: tuple[FormerKey, ...]


class IndexRoot(Published, frozen=True, kw_only=True):
    """The part of the root that follows from the records alone. A checkout has no more."""

    schema_version: Literal[1]
    kind: Literal["catalog"]
    provider_id: str
    title: Text
    description: Text
    languages: tuple[str, ...]
    catalog_revision: str
    authorization: Literal["not_asserted"]
    conformance: JsonObject
    collections: dict[str, PageChain]
    queries: Link
    search: tuple[Link, ...]
    extensions: JsonObject | None = None

    def listed(self, kind: Kind) -> PageChain:
        """Return the pages of one kind's listed entries."""
        if kind is not Kind.PLUGIN:
            return self.collections[kind.plural]
        plugins = PLUGINS.read(self)
        if not plugins:
            return PageChain(total=0, first_cursor="", pages=())
        return plugins.listed


class Root(IndexRoot, frozen=True, kw_only=True):
    """The root of a built site."""

    source_revision: str
    issued_at: str
    sequence: int
    preview: bool
    builder: str
    signer: Signer


class Marketplace(Published, frozen=True, kw_only=True):
    """What the root says of the plugin marketplace.

    With the index and the bundles, this determines every file of the marketplace.
    """

    format: int
    name: str
    base_url: str


class Author(Published, frozen=True):
    """A person, in the parts of their name, or else the one `name` of an organisation or alias."""

    family: str = ""
    given: str = ""
    particle: str = ""
    suffix: str = ""
    name: str = ""


class Credit(Published, frozen=True):
    """What the root gives for citations: names and a DOI from `CITATION.cff`, and `base_url`."""

    authors: tuple[Author, ...] = ()
    doi: str | None = None
    site: str | None = None

    def __bool__(self) -> bool:
        return bool(self.authors or self.doi or self.site)


# Of the root.
AXI_CATALOG = Extension("axi_catalog", Link)
COLLECTION_LIST = Extension("collections", Link)
CREDIT = Extension("citation", Credit)
MARKETPLACE = Extension("marketplace", Marketplace)
PLUGINS = Extension("plugins", PluginLists)
RECORD_PACKS = Extension("record_packs", list[Link | None])
SEARCH_INDEX = Extension("search", Link)
UNCOMMITTED_AT = Extension("drafted_at", str)
# Of an item.
ACTION = Extension("action", Link)
OFFERED_BUNDLE = Extension("bundle", Download)
