"""An open catalog: it lists entries, and gives the files of a version.

Every reader and the installer work with `OpenCatalog`. A kind of source is one subclass of it,
and one case of `open_source`.

    with open_source("https://example.org/skills/", trust) as catalog:
        record = catalog.read(lambda catalog: catalog.index().skill("pdf"))
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from skillchop import limits
from skillchop.client.addresses import checkout_at, no_catalog
from skillchop.client.connection import TrustSession, open_fetcher
from skillchop.client.fetchers import Fetcher, FileMissingError, StaleSnapshotError
from skillchop.client.http.requests import Reply
from skillchop.client.http.tokens import NO_TOKENS, TokenVariables
from skillchop.client.index.listing import listing
from skillchop.client.index.prefetch import prefetch
from skillchop.client.index.query import Listing
from skillchop.client.index.reader import IndexReader
from skillchop.client.index.search import Searcher, index_of_records
from skillchop.client.state.cache import FileCache
from skillchop.diagnostics import Diagnostic
from skillchop.errors import SkillchopError
from skillchop.index.versions import Version, version_named
from skillchop.model import JsonObject, Kind, layout, package_name
from skillchop.model.addresses import CatalogKind, kind_of
from skillchop.model.collections import Collection, Listable
from skillchop.model.index import MARKETPLACE, Marketplace
from skillchop.model.records import BUNDLED_IN, MethodRecord, PackageRecord, Record
from skillchop.model.releases import Origin, Yank
from skillchop.model.reviews import Review
from skillchop.model.sources import LeftOut
from skillchop.package.files import PackageFiles
from skillchop.reviews.content import files_of_method, files_of_tool
from skillchop.search.build import BuiltIndex
from skillchop.trust import rules
from skillchop.trust.root import SignedRoot, verify_root
from skillchop.trust.rules import Purpose, SignerIdentity, TrustOptions

T = TypeVar("T")


class OpenCatalog(ABC):
    """One state of a catalog. Only `read` and `latest` may move it to a later one."""

    origin: Origin
    """The catalog as a receipt names it."""
    identity: SignerIdentity | None = None
    """Who signed it, if anybody did. An install pins this signer."""
    checkout: Path | None = None
    """The folder of its sources, if it is read from those."""
    refused: tuple[str, ...] = ()
    """The skills that an unsigned catalog's `index` leaves out, since none could be installed."""
    _searcher: Searcher | None = None

    @abstractmethod
    def index(self) -> IndexReader:
        """Return the index of all entries. An unsigned catalog reads all its skills to make it."""

    @abstractmethod
    def files(self, record: PackageRecord, version: Version) -> PackageFiles:
        """Return the files of one version, checked as far as this kind of catalog allows."""

    # The installer asks only the methods from here to `expect`, never the index. So a kind of
    # catalog that has no index at hand can fetch just what a request needs.

    def revision(self) -> str:
        """Return what differs between any two states, at the cost of one question at most."""
        return self.index().root.catalog_revision

    def date(self) -> str | None:
        """Return the day of this state: that of its signed root, or of its commit."""
        if self.identity and self.identity.state:
            return self.identity.state.issued_at[:10]
        return None

    def skill_names(self) -> list[str]:
        """Return the name of each listed skill, which is what `--all` installs."""
        return [item.id for item in self.index().items(Kind.SKILL)]

    def plugin_names(self) -> list[str]:
        """Return the name of each listed plugin, as `plugin:ID`."""
        return [package_name(item.kind, item.id) for item in self.index().items(Kind.PLUGIN)]

    def marketplace(self) -> Marketplace | None:
        """Return the marketplace from which hosts can take its plugins by themselves."""
        return None

    def skill_named(self, name: str, folder: str | None = None) -> PackageRecord | None:
        """Return the skill with exactly this name. Of several, it is the one in `folder`."""
        return self.index().skill_named(name)

    def skill(self, name: str) -> PackageRecord:
        """Return the skill that has or had this name, or raise with the closest names."""
        return self.index().skill(name)

    def present_name(self, name: str) -> str | None:
        """Return the name of the skill that has or had this name, if there is one."""
        return self.index().present_name(name)

    def skills_in(self, folder: str) -> list[PackageRecord]:
        """Return the skill in a folder of an unsigned catalog, or else all below it, or raise."""
        hint = "a signed catalog's skills go by their names"
        raise SkillchopError("not_found", f"{self.origin.address} has no folders", hint=hint)

    def plugin_in(self, folder: str) -> PackageRecord | None:
        """Return the plugin that a folder of an unsigned catalog is, if it is one."""
        return None

    def plugins_with_more(self, record: PackageRecord) -> list[str]:
        """Return the names of the plugins that hold a skill, and more than skills."""
        return [package_name(Kind.PLUGIN, plugin) for plugin in record.part_of]

    def files_to_review(self, record: Record, version: str | None = None) -> PackageFiles:
        """Return what a review of a tool or a method is bound to. `version` is a tool's skill's."""
        if isinstance(record, MethodRecord):
            return files_of_method(record, self.index().document)
        if name := BUNDLED_IN.read(record):
            skill = self.skill(name)
            files = self.files(skill, version_named(skill, version or skill.fingerprint))
            if of_the_tool := files_of_tool(record.id, files):
                return of_the_tool
        message = f"no download holds the code of {record.id}"
        raise SkillchopError("not_found", message, hint="review it in its catalog's checkout")

    def reviews_of(self, record: Record) -> Sequence[Review]:
        """Return the reviews that it has of an entry, of any version. Each signature is checked."""
        return self.index().reviews(record)

    def collections(self) -> tuple[Collection, ...]:
        """Return every collection."""
        return self.index().collections()

    def origin_of(self, record: PackageRecord) -> Origin:
        """Return the `origin` with what pins one skill: in a repository, its commit and folder."""
        return self.origin

    def problems_of(self, record: PackageRecord) -> Sequence[Diagnostic]:
        """Return the errors that would keep a publisher from signing this skill."""
        return ()

    def namesakes_of(self, record: PackageRecord) -> list[str]:
        """Return the other folders of an unsigned catalog that have a skill of the same name."""
        return []

    def earlier_yank(self, name: str, fingerprint: str, folder: str | None) -> Yank | None:
        """Return the yank of content that no record lists. A site's records list all of theirs."""
        return None

    def signed_route(self) -> str | None:
        """Return where the same skills are published with a signature, if these are its sources.

        It is empty if they do not say where, and None if they are no catalog's sources.
        """
        return None

    def as_of(self, locked: Origin, *, strictly: bool = False) -> OpenCatalog:
        """Return the catalog in the state that has a locked skill. A site's newest has them all.

        A repository raises unless one of its own refs leads to the locked commit. `strictly`, that
        must be the ref of its address, or without one the default branch or a tag.
        """
        return self

    def was_rewritten_since(self, known: Origin) -> bool:
        """Return whether history was rewritten, or a tag moved, since a skill was installed."""
        return False

    def read(self, action: Callable[[OpenCatalog], T]) -> T:
        """Run `action` on the catalog. If a deploy lands in it, it runs again on the new state."""
        return action(self)

    def expect(self, names: Iterable[str] | None, present: Mapping[str, str]) -> int:
        """Hear which skills are about to be read, or None for all, so as to fetch them ahead.

        The files of a skill whose fingerprint is `present` are not needed. Return how many are.
        """
        return 0

    def origin_as_read(self) -> Origin:
        """Return the `origin`, with the commit if it is a repository."""
        return self.origin

    def at_ref(self, ref: str) -> OpenCatalog:
        """Return the same repository at another branch, tag or commit. Nothing else has refs."""
        message = f"{self.origin.address} is no git repository, so it has no version {ref}"
        raise SkillchopError("not_found", message, hint="name no version")

    def unsigned_fields(self) -> JsonObject:
        """Return what an answer from a repository or a plain folder says in place of a signer."""
        if self.origin.is_signed or self.checkout:
            return {}
        origin = self.origin_as_read()
        return {"signer": None, "signed": False, "address": origin.address, "commit": origin.commit}

    def left_out(self, name: str) -> Sequence[LeftOut]:
        """Return the files in a skill's sources that it does not ship, where those are known."""
        return ()

    def keep(self) -> None:
        """Keep this state's answers in memory, for a server that outlasts edits and deploys."""
        self._searcher = _kept(self.searcher)

    def request_latest(self) -> Future[Reply] | None:
        """Start the request, if any, that `latest` will wait for."""
        return None

    def latest(self) -> OpenCatalog:
        """Return the newest state of a kept catalog. Raise if that cannot be trusted."""
        return self

    def listing(
        self, kind: Listable | None, filters: Mapping[str, str], *, limit: int, cursor: str | None
    ) -> Listing[JsonObject]:
        """Return up to `limit` entries that match `filters`, of one kind or of all."""
        return listing(self.searcher, kind, filters, limit=limit, cursor=cursor)

    @property
    def searcher(self) -> Searcher:
        """What answers searches of this state, and keeps the files that they have read."""
        if not self._searcher or self._searcher.reader is not self.index():
            self._searcher = Searcher(self.index(), self._make_search_index)
        return self._searcher

    def _make_search_index(self) -> BuiltIndex:
        """Only a catalog that publishes none is asked."""
        return index_of_records(self.index())

    @property
    def key_chain(self) -> tuple[str, ...]:
        """The catalog's signers, past and present."""
        if self.identity:
            return self.identity.key_chain
        return ()

    def is_source_of(self, known: Origin) -> bool:
        """Return whether a skill that was installed from `known` is this catalog's to update."""
        return rules.is_same_catalog(known, self.origin, self.key_chain)

    def is_locked_as(self, locked: Origin) -> bool:
        """Return whether a lock entry is this catalog's. For a site, its address is no proof."""
        if locked.is_signed:
            return self.has_signed(locked)
        return self.is_source_of(locked)

    def has_signed(self, known: Origin) -> bool:
        """Return whether `known` names this catalog and one of its keys, whatever its address."""
        keys = self.key_chain
        return rules.is_signed_by_catalog(known.provider_id, known.signer, self.origin, keys)


class SignedCatalog(OpenCatalog):
    """A site or a built folder, whose root is used only if it is trusted."""

    identity: SignerIdentity

    def __init__(self, fetcher: Fetcher, trust: TrustSession, cache: FileCache | None) -> None:
        self._fetcher = fetcher
        self._trust = trust
        self._cache = cache
        self._successors: TrustSession | None = None
        """Once it is kept, the session that each later root must pass too."""
        try:
            self._move_to(self._fetch_root(fresh=False))
        except (rules.RollbackError, rules.RotatedKeyError):
            self._move_past_caches("sent an older root than was read before, perhaps from a cache")

    def index(self) -> IndexReader:
        """Return the reader of the signed index."""
        return self._index

    def files(self, record: PackageRecord, version: Version) -> PackageFiles:
        """Download a version's bundle, and verify it against its signatures and its record."""
        from skillchop.client.bundles import fetch_bundle  # `list` and `search` open no bundle.

        bundle = fetch_bundle(self.index(), self._signed, record, version)
        # A kind that a later version added cannot be derived here, so the record's word counts.
        unknown = [power for power in version.powers if not power.is_known]
        return bundle.files.with_powers([*bundle.files.powers, *unknown])

    def marketplace(self) -> Marketplace | None:
        """Return the marketplace that the root names."""
        return MARKETPLACE.read(self.index().root)

    def read(self, action: Callable[[OpenCatalog], T]) -> T:
        """Run `action`. If a deploy lands in it, it runs once more, so it must only read."""
        try:
            return action(self)
        except StaleSnapshotError:
            pass
        self._move_past_caches("changed while it was being read")
        self._index.has_fresh_root = True
        return action(self)

    def expect(self, names: Iterable[str] | None, present: Mapping[str, str]) -> int:
        """Start to fetch these skills' records, and the bundles that are not `present`."""
        return prefetch(self.index(), names, present)

    def keep(self) -> None:
        """Keep each state's answers in memory, and from now on move only to its successors."""
        super().keep()
        # This session pins in memory what it accepts, so the rules refuse a later root that is
        # older, of another catalog, or signed by a key that has handed over.
        options = TrustOptions(self.identity.signer, self._trust.options.accept_older)
        self._successors = TrustSession(options, Purpose.INSTALL)
        self._successors.require_trusted(self.identity)

    def request_latest(self) -> Future[Reply] | None:
        """Start to fetch a site's root."""
        if not self._index.site:
            return None
        return self._index.site.expect(layout.SIGNED_ROOT, limits.DATA_BYTES, at_once=True)

    def latest(self) -> OpenCatalog:
        """Fetch the root again, and move to it if it is another."""
        signed = self._fetch_root(fresh=False)
        if signed.digest != self._signed.digest:
            self._move_to(signed)
        return self

    def _move_past_caches(self, reason: str) -> None:
        address = self._fetcher.address
        self._trust.notify(f"{address} {reason}; fetching its root once more")
        self._move_to(self._fetch_root(fresh=True))

    def _fetch_root(self, *, fresh: bool) -> SignedRoot:
        address = self._fetcher.address
        try:
            data = self._fetcher.read(layout.SIGNED_ROOT, limits.DATA_BYTES, fresh=fresh)
        except FileMissingError:
            raise no_catalog(address, f"it has no {layout.SIGNED_ROOT}") from None
        signed = verify_root(data)
        self._trust.require_trusted(signed.identity_at(address))
        if self._successors:
            self._successors.require_trusted(signed.identity_at(address))
        return signed

    def _move_to(self, signed: SignedRoot) -> None:
        index = IndexReader(self._fetcher, signed.root, self._cache)
        if index.site:
            index.site.forget_expected()
        if self._successors:
            # If that fails, the catalog stays as it was.
            self._searcher = _kept(Searcher(index))
        self._signed = signed
        self._index = index
        self.identity = signed.identity_at(self._fetcher.address)
        self.origin = signed.origin_at(self._fetcher.address)


OpenCheckout = Callable[[Path], OpenCatalog]


@contextmanager
def open_source(
    address: str,
    trust: TrustSession,
    cache: FileCache | None = None,
    *,
    tokens: TokenVariables = NO_TOKENS,
    open_checkout: OpenCheckout | None = None,
) -> Iterator[OpenCatalog]:
    """Open the kind of catalog that a stored address names, if it is trusted.

    A catalog's checkout is a plain folder, but to a caller that gives `open_checkout`.
    """
    kind = kind_of(address)
    if kind is CatalogKind.SITE:
        with open_fetcher(address, trust, tokens=tokens) as fetcher:
            yield SignedCatalog(fetcher, trust, cache)
        return
    checkout = checkout_at(address)
    if open_checkout and checkout:
        yield open_checkout(checkout)
        return
    if trust.options.signer:
        message = f"{address} is unsigned, so there is no signature to check"
        hint = "leave out --signer and --key, or name the catalog's built site"
        raise SkillchopError("invalid_input", message, hint=hint)
    # Reading sources takes longer to import than a site takes to list.
    from skillchop.client.unsigned.sources import FolderCatalog, RepositoryCatalog

    unsigned: RepositoryCatalog | FolderCatalog
    if kind is CatalogKind.REPOSITORY:
        unsigned = RepositoryCatalog(address, trust.remotes)
    else:
        unsigned = FolderCatalog(address, trust.remotes.progress)
    with closing(unsigned):
        yield unsigned


def _kept(searcher: Searcher) -> Searcher:
    """Have a searcher's index keep its files. Local files are all read now."""
    index = searcher.reader
    index.keep_files()
    if not index.site:
        index.read_all()
        search_index = searcher.index()  # One is made while the sources are as they were read.
        if searcher.link:
            search_index.load_all()
    return searcher
