"""Load a workspace: read the checkout, choose each skill's sources or release, and link them."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property, partial
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from skillchop import __version__
from skillchop.catalog.files.checkout import Checkout
from skillchop.diagnostics import Diagnostic, Severity, suggestion
from skillchop.errors import SkillchopError
from skillchop.formats import json
from skillchop.fs.files import digest_of
from skillchop.index.records import documents_of, records_of
from skillchop.index.reviews import listed_reviews, review_files, with_reviews
from skillchop.jobs.pool import JobPool
from skillchop.model import Kind, is_plugin, layout
from skillchop.model.records import MethodRecord, PackageRecord, Record
from skillchop.model.reviews import REVIEWS, review_name
from skillchop.model.sources import Catalog, Package, Settings, SourceFile
from skillchop.package.files import PackageFiles
from skillchop.releases.history import History
from skillchop.reviews.content import files_of_method
from skillchop.reviews.folder import StoredReview
from skillchop.search.build import BuiltIndex, build_index
from skillchop.search.entries import entries_of
from skillchop.search.glossary import glossary_file
from skillchop.trust import PublicKey
from skillchop.workspace.link import link
from skillchop.workspace.listed import ListedPackage, PackageState, Releases
from skillchop.workspace.read import CheckoutListing, read_listing
from skillchop.workspace.released import as_released, read_released
from skillchop.workspace.reviews import attachment_file, tool_files

_log = logging.getLogger(__name__)


class View(Enum):
    """Which state of each skill a workspace holds."""

    PUBLISHED = auto()
    """What `build` publishes: a skill that has a release is as it was released."""
    PREVIEW = auto()
    """The checkout, in which what waits for a release is marked as a draft."""
    READING = auto()
    """The same, for a command that publishes nothing."""


class Workspace(Struct, frozen=True, dict=True):
    """A catalog that is ready to be built."""

    root: Path
    checkout: Checkout
    catalog: Catalog
    states: Mapping[str, PackageState]
    """The catalog's skills, by name."""
    retired: Mapping[str, Package | None]
    """The released skills that are no longer listed. None if all their bundles were purged."""
    waiting: tuple[str, ...]
    """The skills whose sources `build` does not publish as they are."""
    view: View
    publisher: PublicKey | None
    history: History
    reviews: Mapping[str, Sequence[StoredReview]]
    """By `review_name`."""
    warnings: tuple[Diagnostic, ...]

    @cached_property
    def records(self) -> list[Record]:
        """The record of everything in the catalog. Skills lack their `bundle`."""
        files = {name: state.files for name, state in self.states.items()}
        drafts = set() if self.view is View.PUBLISHED else set(self.waiting)
        records = records_of(self.catalog, files, self.history.releases, self.retired, drafts)
        return [self._with_reviews(record) for record in records]

    def _with_reviews(self, record: Record) -> Record:
        stored = self.reviews.get(review_name(record.kind, record.id))
        if not stored:
            return record
        content = self.files_to_review(record).content(record.kind)
        listed = listed_reviews(record, content, stored, dict(self.catalog.settings.reviewers))
        return with_reviews(record, listed) if listed.items else record

    def review_files(self) -> dict[str, bytes]:
        """Return the signed file of every review, by the address that it would have on the site."""
        return review_files(each for stored in self.reviews.values() for each in stored)

    def attachments(self) -> dict[str, SourceFile]:
        """Return the attachments of the reviews that records list, by their address on the site."""
        files = {}
        for listed in filter(None, map(REVIEWS.read, self.records)):
            for item in listed.items:
                for attachment in item.review.attachments:
                    files[attachment.url] = attachment_file(self.root, item.review, attachment)
        return files

    @cached_property
    def revision(self) -> str:
        """A digest that changes whenever a build would, other than by its key and its time."""
        catalog = self.catalog
        theme = catalog.theme
        home_pages = theme.home.in_every_language if theme.home else ()
        pages = filter(None, (theme.home, *documents_of(catalog)))
        files = [
            *(skill.inherited_license for skill in catalog.packages),
            *(page.file for page in home_pages),
            *(image for page in pages for image in page.images),
            *(theme.logo, *theme.static, *theme.templates, *theme.strings),
        ]
        inputs = [
            __version__,
            repr(structs.replace(catalog.settings, waivers=(), featured=())),
            digest_of(msgspec.json.encode(self.records)),
            [catalog.collections, catalog.featured, catalog.glossary],
            [(file.path, file.digest) for file in files if file],
            [skill.executables for skill in catalog.packages],
            [document.file.path for document in documents_of(catalog) if document.is_stale],
            sorted(entry.digest for entry in self.history.entries.values()),
        ]
        return digest_of(json.encode(inputs))

    def record(self, kind: Kind, identifier: str) -> Record:
        """Return the record of the entry that has or had this id, or raise."""
        of_kind = [record for record in self.records if record.kind is kind]
        for record in sorted(of_kind, key=lambda record: record.id != identifier):
            if identifier in (record.id, *record.aliases):
                return record
        hint = suggestion(identifier, (each.id for each in of_kind), f"see `skillchop list {kind}`")
        raise SkillchopError("not_found", f"there is no {kind} `{identifier}`", hint=hint)

    def files_to_review(self, record: Record) -> PackageFiles:
        """Return what a review of an entry is bound to."""
        if isinstance(record, PackageRecord):
            if record.name in self.states:
                return self.states[record.name].files
            releases = self.history.releases[record.name]
            return next(each.files for each in releases if each.fingerprint == record.fingerprint)
        if isinstance(record, MethodRecord):
            return files_of_method(record, lambda listed: self.documents[listed.url].read())
        tool = next(tool for tool in self.catalog.tools if tool.id == record.id)
        return tool_files(tool, self.states, self.checkout)

    def search_index(self, pool: JobPool) -> BuiltIndex:
        """Index the records and their main documents, with what the pool's cache has of that."""
        catalog = self.catalog
        entries = entries_of(
            self.records, catalog.collections, lambda text: self.documents[text.url]
        )
        glossary = glossary_file(catalog.glossary)
        run = partial(pool.run, quiet=True)
        return build_index(catalog.settings.provider_id, entries, glossary, run)

    @cached_property
    def documents(self) -> dict[str, SourceFile]:
        """The plain text of every listed document, by its address on the site."""
        files = (document.file for document in documents_of(self.catalog))
        return {layout.document(file.digest): file for file in files}


def load_workspace(root: Path, pool: JobPool, view: View = View.PUBLISHED) -> Workspace:
    """Load a checkout. Raise `InvalidSource` if anything that `view` shows has an error."""
    listing = read_listing(root, pool, will_publish=view is not View.READING)
    return workspace_of(listing, pool, view)


def workspace_of(listing: CheckoutListing, pool: JobPool, view: View) -> Workspace:
    """Return one view of a checkout that has been read."""
    only_released = listing.sources.catalog.settings.publish == "released"
    choice = _choose(listing, view, pool)
    waiting = [
        listed.name
        for listed in listing.packages
        if (listed.releases.all or only_released) and listed.has_changes
    ]
    return Workspace(
        root=listing.root,
        checkout=listing.sources.checkout,
        catalog=link(listing.sources, listing.packages, choice.current, choice.frozen, pool),
        states=choice.current | choice.frozen,
        retired=choice.retired,
        waiting=tuple(sorted(waiting)),
        view=view,
        publisher=listing.publisher,
        history=listing.history,
        reviews=listing.reviews,
        warnings=tuple(sorted({*listing.warnings, *_as_warnings(choice.withheld)})),
    )


class _ChosenStates(Struct, frozen=True):
    """Which state of each skill a view shows, by name."""

    current: dict[str, PackageState]
    """Those that were read from the checkout."""
    frozen: dict[str, PackageState]
    """Those that were read from a release's bundle."""
    retired: dict[str, Package | None]
    withheld: Sequence[ListedPackage]
    """The skills that are shown as they were released, or not at all."""


def _choose(listing: CheckoutListing, view: View, pool: JobPool) -> _ChosenStates:
    sources = listing.sources
    from_sources = []
    withheld = []
    for listed in listing.packages:
        if _shows_sources(listed, view, sources.catalog.settings):
            from_sources.append(listed)
        else:
            withheld.append(listed)
    listing.require_sound(from_sources)

    current = {listed.name: listed.state for listed in from_sources if listed.state}
    to_read = []
    for listed in withheld:
        if state := _as_released(listed):
            current[listed.name] = state
        else:
            to_read.append(listed.releases)
    to_retire = {}
    unlisted = listing.history.releases.keys() - {listed.name for listed in listing.packages}
    for name in sorted(unlisted):
        releases = listing.releases_of(name)
        if _awaits_successor(releases, withheld):
            to_read.append(releases)
        else:
            to_retire[name] = releases

    frozen = read_released(to_read, sources, pool, "released skills")
    retired: dict[str, Package | None] = dict.fromkeys(to_retire)
    for name, state in read_released(list(to_retire.values()), sources, pool, "retired").items():
        retired[name] = state.package
    _log.debug("took %d skills from the checkout and %d from bundles", len(current), len(frozen))
    return _ChosenStates(current, frozen, retired, withheld)


def _shows_sources(listed: ListedPackage, view: View, settings: Settings) -> bool:
    if listed.holds_yanked_skill:  # An error would hold up the deploy of that very yank.
        return False
    if view is View.PUBLISHED:
        return not (listed.releases.all or settings.publish == "released")
    return not (listed.is_shown_release or listed.is_failed_by_newer_rule)


def _as_released(listed: ListedPackage) -> PackageState | None:
    """Return the sources if they are the shown release, which spares reading that a second time."""
    releases = listed.releases
    state = listed.state
    if not (state and listed.is_shown_release and releases.shown and releases.shown_bundle):
        return None
    if releases.folder_of(releases.shown) != state.package.folder:
        return None
    return structs.replace(state, package=as_released(state.package, releases.shown_bundle))


def _awaits_successor(releases: Releases, withheld: Iterable[ListedPackage]) -> bool:
    """Return whether a package was renamed, and its new name waits for its first release.

    A plugin has no aliases, so it is the one that is now in its folder.
    """
    last = releases.all[-1]
    unreleased = [each.state.package for each in withheld if each.state and not each.releases.all]
    if is_plugin(last.name):
        folder = releases.folder_of(last)
        return any(new.kind is Kind.PLUGIN and new.folder == folder for new in unreleased)
    return any(last.name in new.aliases for new in unreleased)


def _as_warnings(withheld: Iterable[ListedPackage]) -> Iterator[Diagnostic]:
    """Yield the errors of sources that are not published, and so stop nothing but a release."""
    for listed in withheld:
        for problem in listed.errors:
            message = f"{problem.message} (mend this before the next release)"
            yield problem._replace(severity=Severity.WARNING, message=message)
