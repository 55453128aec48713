"""Find what `NAME[@VERSION]`, `plugin:NAME`, `tool:ID` or `method:ID` means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from skillchop.client.catalog import OpenCatalog
from skillchop.diagnostics import some_of
from skillchop.errors import SkillchopError
from skillchop.fs import shell
from skillchop.index.versions import offered, version_named, version_with
from skillchop.install.commands.changes import files_of
from skillchop.install.state import locations, receipts
from skillchop.install.state.receipts import Receipt
from skillchop.jobs.pool import JobPool
from skillchop.model import NOT_DECLARED, Kind
from skillchop.model.records import BUNDLED_IN, PackageRecord, Record
from skillchop.model.releases import label_of, names_version
from skillchop.model.reviews import REVIEWED_KINDS, Content, Review, review_name
from skillchop.package.files import PackageFiles
from skillchop.package.layout import TOOLS
from skillchop.publish.diff import compare_in_checkout
from skillchop.reviews.content import files_of_tool
from skillchop.workspace.load import View, workspace_of
from skillchop.workspace.read import CheckoutListing, read_listing


@dataclass(frozen=True)
class TypedName:
    """An entry as the user named it."""

    kind: Kind
    id: str
    version: str | None

    @classmethod
    def parse(cls, typed: str) -> "TypedName":
        """Read the command's argument."""
        name, _, version = typed.strip().partition("@")
        prefix, _, identifier = name.rpartition(":")
        kind = prefix.lower() or Kind.SKILL
        if kind not in REVIEWED_KINDS or not identifier:
            hint = "write NAME, NAME@VERSION, plugin:NAME, tool:ID or method:ID"
            raise SkillchopError("invalid_input", f"`{typed}` cannot be reviewed", hint=hint)
        wanted = cls(Kind(kind), identifier.rstrip("/"), version or None)
        if version and wanted.kind is Kind.METHOD:
            message = "a method has no releases, so it is reviewed as it is now"
            raise SkillchopError("invalid_input", message, hint=f"write {wanted.name}")
        return wanted

    @property
    def name(self) -> str:
        """Its `review_name`."""
        return review_name(self.kind, self.id)


@dataclass(frozen=True, kw_only=True)
class ReviewSubject:
    """The files that are about to be reviewed."""

    kind: Kind
    name: str
    label: str
    files: PackageFiles
    which: Sequence[str]
    """Which copy this is, in sentences."""
    reviews: Sequence[Review] = ()
    """Those that its catalog has, if that is not the checkout."""
    published: Callable[[str], PackageFiles | None] = lambda fingerprint: None
    """Gives the files of another version, if its catalog still has them."""

    @property
    def content(self) -> Content:
        """What the review is bound to."""
        return self.files.content(self.kind)


def in_checkout(wanted: TypedName, root: Path, pool: JobPool) -> ReviewSubject:
    """Return the sources, which the next release will have, unless a version names a release."""
    listing = read_listing(root, pool, will_publish=False)
    if wanted.kind in (Kind.SKILL, Kind.PLUGIN):
        return _package_in(listing, wanted)
    workspace = workspace_of(listing, pool, View.READING)
    record = workspace.record(wanted.kind, wanted.id)
    name = review_name(record.kind, record.id)
    if owner := BUNDLED_IN.read(record):
        skill = _package_in(listing, TypedName(Kind.SKILL, owner, wanted.version), typed=name)
        if files := files_of_tool(record.id, skill.files):
            return ReviewSubject(
                kind=Kind.TOOL, name=name, label=skill.label, files=files, which=skill.which
            )
    if wanted.version:
        message = f"no release holds the code of {name}, so it is reviewed as it is now"
        raise SkillchopError("invalid_input", message, hint=f"write {name}")
    return _entry(record, workspace.files_to_review(record), "These are the checkout's sources.")


def _package_in(listing: CheckoutListing, wanted: TypedName, typed: str = "") -> ReviewSubject:
    side = compare_in_checkout(wanted.name, None, wanted.version, listing).new
    name = wanted.name
    listed = listing.named(name)
    if not listed and not listing.releases_of(name).all:  # It is a former name.
        states = filter(None, (each.state for each in listing.packages))
        name = next(state.package.name for state in states if name in state.package.aliases)
        listed = listing.named(name)
    releases = listing.releases_of(name)
    label = side.title.removesuffix(" (unreleased)")
    which = [f"This is the release {label} of {name}."]
    if listed and listed.state and side.files is listed.state.files and not listed.released_as:
        which = [f"These are the unreleased sources in {listed.state.package.folder or '.'}/."]
        if shown := releases.shown:
            release = shell.quote(f"{typed or name}@{shown.label}")
            which.append(f"To review the release instead, name {release}.")
        if any(release.label == label for release in releases.all):
            which.append("Raise the version first: that is an edit, and would end this review.")

    def published(fingerprint: str) -> PackageFiles | None:
        for release in releases.all:
            if release.fingerprint == fingerprint and (bundle := releases.bundle_of(release)):
                return bundle.files
        return None

    return ReviewSubject(
        kind=wanted.kind, name=name, label=label, files=side.files, which=which, published=published
    )


def in_catalog(wanted: TypedName, catalog: OpenCatalog) -> ReviewSubject:
    """Return the version that a catalog offers, or the one that is named."""
    which = f"This is what {catalog.origin.address} has."
    if wanted.kind in (Kind.TOOL, Kind.METHOD):
        entry = catalog.index().record(wanted.kind, wanted.id)
        files = catalog.files_to_review(entry, wanted.version)
        return _entry(entry, files, which, catalog.reviews_of(entry))
    record = catalog.skill(wanted.name)
    version = offered(record) or version_named(record, record.fingerprint)
    if wanted.version and not names_version(wanted.version, version.version, version.fingerprint):
        if not catalog.origin.is_signed:  # A repository's versions are its refs.
            return in_catalog(
                TypedName(wanted.kind, wanted.id, None), catalog.at_ref(wanted.version)
            )
        version = version_named(record, wanted.version)
    return ReviewSubject(
        kind=record.kind,
        name=record.name,
        label=version.label,
        files=catalog.files(record, version),
        which=[which],
        reviews=catalog.reviews_of(record),
        published=partial(_published, catalog, record),
    )


def _published(
    catalog: OpenCatalog, record: PackageRecord, fingerprint: str
) -> PackageFiles | None:
    version = version_with(record, fingerprint)
    if version and version.bundle:
        return catalog.files(record, version)
    return None


def _entry(
    record: Record, files: PackageFiles, which: str, reviews: Sequence[Review] = ()
) -> ReviewSubject:
    version = None if record.version == NOT_DECLARED else record.version
    return ReviewSubject(
        kind=record.kind,
        name=review_name(record.kind, record.id),
        label=label_of(version, files.fingerprint),
        files=files,
        which=[which],
        reviews=reviews,
    )


def installed_copy(wanted: TypedName) -> Receipt | None:
    """Return the installed package that is or holds an entry. The project's comes first."""
    installed, _ = receipts.select()
    for receipt in sorted(installed, key=lambda receipt: not receipt.target.project):
        if receipt.name == wanted.name:
            return receipt
        may_hold_it = wanted.kind is Kind.TOOL and TOOLS in receipt.digests
        if may_hold_it and _is_intact(receipt) and files_of_tool(wanted.id, files_of(receipt)):
            return receipt
    return None


def as_installed(wanted: TypedName, receipt: Receipt) -> ReviewSubject:
    """Return an installed copy, if it is still what its catalog gave."""
    place = locations.read(receipt.target, receipt.name)
    if receipt.link:
        hint = f"review that folder, with --from {shell.quote(receipt.link)}"
        raise SkillchopError("invalid_input", f"{receipt.name} is a link to a folder", hint=hint)
    if not _is_intact(receipt):
        edits = some_of(place.integrity.differences) or "its folder is gone"
        message = f"{receipt.name} is not as it was installed: {edits}"
        hint = "undo that, or name its catalog with --from"
        raise SkillchopError("invalid_input", message, hint=hint)
    files = files_of(receipt)
    if wanted.kind is Kind.TOOL:
        files = files_of_tool(wanted.id, files) or files
    which = [f"This is the copy in {place.path}."]
    dossier = receipt.standing.dossier
    known = [each for each in (dossier.reviews if dossier else ()) if each.name == wanted.name]
    return ReviewSubject(
        kind=wanted.kind,
        name=wanted.name,
        label=receipt.label,
        files=files,
        which=which,
        reviews=known,
    )


def _is_intact(receipt: Receipt) -> bool:
    integrity = locations.read(receipt.target, receipt.name).integrity
    return integrity.intact and not integrity.differences
