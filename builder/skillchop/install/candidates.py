"""One version of a skill that could be installed, from a catalog or from a bundle alone."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, partial
from typing import IO, TYPE_CHECKING

from skillchop import limits
from skillchop.bundle import archive
from skillchop.bundle.check import Bundle
from skillchop.client.bundles import fetch_bundle
from skillchop.client.cache import FileCache
from skillchop.client.connection import TrustSession
from skillchop.client.fetchers import Fetcher
from skillchop.client.prefetch import PrefetchingReader
from skillchop.diagnostics import Location, error
from skillchop.errors import InvalidSource, NotVerified, SkillchopError
from skillchop.formats import decode, frontmatter
from skillchop.formats.tokens import cost_of
from skillchop.fs.paths import is_skill_name
from skillchop.index.versions import Version, offered, version_with
from skillchop.install import current
from skillchop.install.lockfile import LockEntry
from skillchop.install.receipts import NEVER_READ, Receipt, ReleaseStatus
from skillchop.model import ENTRY_FILE
from skillchop.model.records import SkillRecord
from skillchop.model.releases import Cost, Origin, Power, PowerKind, label_of
from skillchop.trust import policy
from skillchop.trust.policy import SignerIdentity
from skillchop.trust.root import SignedRoot

if TYPE_CHECKING:
    from skillchop.jobs.pool import Progress


@dataclass(frozen=True)
class Package:
    """A verified bundle. Its powers are derived from its files, not taken from a record."""

    digests: dict[str, str]
    executables: tuple[str, ...]
    powers: tuple[Power, ...]
    nested_skills: tuple[str, ...]
    requires: tuple[str, ...]
    """The values of `metadata.requires`, of which only some may be skills."""
    estimate_cost: Callable[[], Cost]
    unpack: Callable[[], archive.Archive]

    @property
    def cost(self) -> Cost:
        """The tokens that a host loads. A plan of many skills does not ask."""
        return self.estimate_cost()


@dataclass(frozen=True)
class Candidate:
    """A version of a skill, whose bundle may not have been downloaded yet."""

    name: str
    version: str | None
    fingerprint: str
    origin: Origin
    key_chain: tuple[str, ...]
    """The keys known to be this catalog's, past and present."""
    release_status: ReleaseStatus
    yanked: bool
    refers_to: tuple[str, ...]
    package: Callable[[], Package]
    """Downloads and verifies the bundle, on the first call."""
    other_package: Callable[[str], Package | None] = lambda _fingerprint: None
    """Downloads the skill's version with this fingerprint, if its catalog still has it."""
    lacks: tuple[str, ...] = ()
    """The files that its text needs and its bundle lacks, if its record tells."""

    @property
    def label(self) -> str:
        """The version as users see it."""
        return label_of(self.version, self.fingerprint)

    def shares_catalog(self, known: Origin) -> bool:
        """Return whether `known` is this candidate's catalog, perhaps under an earlier key."""
        return policy.is_same_catalog(known, self.origin, self.key_chain)


class DownloadStore:
    """Holds verified bundles until the plan is accepted; a whole catalog may not fit in memory."""

    def __init__(
        self, file: IO[bytes], cache: FileCache | None = None, progress: Progress | None = None
    ) -> None:
        self.cache = cache or FileCache(writable=False)
        self.expected = 0
        self.snapshots: list[CatalogSnapshot] = []
        self._file = file
        self._progress = progress
        self._added = self._bytes_added = 0

    def close(self) -> None:
        """End the downloads. The packages can still be unpacked."""
        self.cache.trim()
        if self._progress:
            self._progress("", 0, 0)

    def add(self, bundle: Bundle, data: bytes) -> Package:
        """Store a verified bundle, and return the package that reads it back."""
        self._added += 1
        self._bytes_added += len(data)
        if self._progress:
            self._progress("Verifying", self._added, self.expected)
        if self._bytes_added <= limits.UNPACKED_BYTES:
            files = archive.Archive(bundle.files, frozenset(bundle.provenance.executables))

            def unpack() -> archive.Archive:
                return files

        else:
            start, size = self._file.seek(0, os.SEEK_END), self._file.write(data)
            name = bundle.provenance.name

            def unpack() -> archive.Archive:
                self._file.seek(start)
                return archive.read(self._file.read(size), name)

        executables, powers = bundle.provenance.executables, bundle.content.powers
        skill_file = bundle.files.get(ENTRY_FILE, b"")
        nested, requires = _nested_in(bundle), bundle.requires
        cost = partial(cost_of, skill_file)
        return Package(dict(bundle.digests), executables, powers, nested, requires, cost, unpack)


class CatalogSnapshot:
    """A catalog's skills, as one trusted root names them."""

    def __init__(self, fetcher: Fetcher, signed: SignedRoot, downloads: DownloadStore) -> None:
        self.reader = PrefetchingReader(fetcher, signed.root, downloads.cache)
        self.identity = SignerIdentity.of_root(signed, fetcher.address)
        self.origin = signed.origin_at(fetcher.address)
        self._signed = signed
        self._downloads = downloads
        self._offers: dict[str, current.OfferedVersion] = {}
        self._cached_offer = cache(self._offer)  # Several hosts share one download.
        downloads.snapshots.append(self)

    def has_no_news(self, receipt: Receipt) -> bool:
        """Return whether an earlier command saw these very records offer the installed version."""
        status = receipt.release_status
        installed = current.OfferedVersion(receipt.fingerprint, status.released)
        return self._known_offers.get(receipt.name) == installed and not status.notice

    def expect_news(self, installed: Iterable[Receipt]) -> None:
        """Start to fetch what may have changed for these installed skills."""
        present = {each.name: each.fingerprint for each in installed if not self.has_no_news(each)}
        self.expect(present, present)

    def offer_for(self, receipt: Receipt) -> tuple[SkillRecord | None, Candidate | None]:
        """Return an installed skill's record, and the version that is on offer to its user."""
        # A site that 0.1.0 built offers drafts, which nobody who has a release asked for.
        only_released = receipt.release_status.released and not self.origin.preview
        return self._cached_offer(receipt.name, only_released)

    def remember_offers(self) -> None:
        """Store the offers that were read, for the next `update`."""
        with suppress(OSError):  # Without them it reads the records again.
            current.save(self.origin, self._signed.root.catalog_revision, self._offers)

    def expect(self, names: Iterable[str] | None, present: Mapping[str, str]) -> None:
        """Start to fetch these skills, or all, but no bundle whose fingerprint is `present`."""
        self._downloads.expected += self.reader.expect(names, present)

    def is_source_of(self, known: Origin) -> bool:
        """Return whether `known` is this catalog, perhaps under an earlier key."""
        return policy.is_same_catalog(known, self.origin, self.identity.key_chain)

    def require_source_of(self, receipt: Receipt) -> None:
        """Raise unless an installed skill is from this catalog."""
        if not self.is_source_of(receipt.origin):
            raise self.other_catalog(receipt.name, receipt.provider_id)

    def other_catalog(self, name: str, expected: str) -> SkillchopError:
        """Return the error for an address that now serves another catalog than the skill's."""
        return SkillchopError(
            "skillchop.other_catalog",
            f"{name} is from {expected}, but {self.origin.address} is another catalog: "
            f"{self.origin.provider_id} ({self.origin.signer})",
            hint="name its own catalog with --from, or install the skill again",
        )

    def has_signed(self, entry: LockEntry) -> bool:
        """Return whether a lock entry names this catalog, and one of its keys."""
        keys = self.identity.key_chain
        return policy.is_signed_by_catalog(entry.provider_id, entry.signer, self.origin, keys)

    def offers(self, name: str) -> bool:
        """Return whether a skill has a version on offer."""
        record = self.reader.skill_named(name)
        return bool(record and offered(record))

    def members_of(self, identifier: str) -> tuple[str, ...] | None:
        """Return the skills of a collection, or None if the catalog has no such collection."""
        same = (each.skills for each in self.reader.collections if each.id == identifier)
        return next(same, None)

    def candidate(self, record: SkillRecord, version: Version) -> Candidate:
        """Return the candidate for one version of a record."""
        if not is_skill_name(version.name):
            at = Location(self.identity.signed_file)
            message = f"`{version.name}` is not a skill's name"
            hint = "do not use this copy; tell the catalog's publisher"
            raise NotVerified(error("verify.bundle", at=at, message=message, hint=hint))
        is_current = version.fingerprint == record.fingerprint
        status = release_status_of(record, version)
        if version == offered(record) and not status.notice:
            self._offers[record.id] = current.OfferedVersion(version.fingerprint, version.released)
        return Candidate(
            name=version.name,
            version=version.version,
            fingerprint=version.fingerprint,
            origin=self.origin,
            key_chain=self.identity.key_chain,
            release_status=status,
            yanked=version.yank is not None,
            refers_to=tuple(filter(is_skill_name, record.refers_to)) if is_current else (),
            lacks=record.lacks if is_current else (),
            package=cache(lambda: self._download(record, version)),
            other_package=cache(lambda fingerprint: self._download_other(record, fingerprint)),
        )

    @cached_property
    def _known_offers(self) -> dict[str, current.OfferedVersion]:
        return current.load(self.origin, self._signed.root.catalog_revision)

    def _offer(self, name: str, only_released: bool) -> tuple[SkillRecord | None, Candidate | None]:
        record = self.reader.skill_named(name)
        if record and (version := offered(record, only_released=only_released)):
            return record, self.candidate(record, version)
        return record, None

    def _download_other(self, record: SkillRecord, fingerprint: str) -> Package | None:
        version = version_with(record, fingerprint)
        return self._download(record, version) if version and version.bundle else None

    def _download(self, record: SkillRecord, version: Version) -> Package:
        fetched = fetch_bundle(self.reader, self._signed, record, version, self.reader.open_zip)
        package = self._downloads.add(*fetched)
        # A kind that a later version added cannot be derived here, so the record's word counts.
        unknown = (power for power in version.powers if not power.is_known)
        return replace(package, powers=tuple(sorted({*package.powers, *unknown})))


def release_status_of(record: SkillRecord | None, version: Version | None) -> ReleaseStatus:
    """Return what the catalog says today of a version. None means that it is not listed."""
    notices = [version.yank.notice] if version and version.yank else []
    if not record:
        notices.append("no longer in its catalog")
    elif record.status == "retired":
        notices.append("retired by its publisher")
    released = bool(version and version.released)
    releases = {version.label: version.fingerprint} if version and released else {}
    return ReleaseStatus(released, "; ".join(notices) or None, date.today().isoformat(), releases)


def from_bundle(
    bundle: Bundle, identity: SignerIdentity, trust: TrustSession, downloads: DownloadStore
) -> Candidate:
    """Return the candidate in a bundle that came without its catalog, if its signer is trusted."""
    provenance = bundle.provenance
    trust.require_trusted(identity)
    files = archive.Archive(bundle.files, frozenset(provenance.executables))
    package = downloads.add(bundle, archive.write(files))
    return Candidate(
        name=provenance.name,
        version=provenance.version,
        fingerprint=bundle.content.fingerprint,
        origin=Origin(provenance.provider_id, bundle.signer, None, provenance.preview),
        key_chain=policy.known_keys(identity, trust.pins),
        release_status=NEVER_READ,
        yanked=False,
        refers_to=(),
        package=lambda: package,
    )


def _nested_in(bundle: Bundle) -> tuple[str, ...]:
    names = set()
    for power in bundle.content.powers:
        if power.kind == PowerKind.NESTED_SKILL:
            with suppress(InvalidSource):
                parts = frontmatter.split(decode(bundle.files[power.detail], power.detail))
                names.add(frontmatter.text(parts.fields(power.detail).text, "name") or "")
    return tuple(sorted(filter(is_skill_name, names)))
