"""A candidate: the version that a request resolved to, whose files may not be downloaded yet.

`resolve` finds one in a catalog. The functions here make one of what came without its catalog.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import IO, TYPE_CHECKING, NoReturn

from skillchop import limits
from skillchop.bundle.check import Bundle
from skillchop.client.connection import TrustSession
from skillchop.errors import SkillchopError
from skillchop.install.plan.notes import Note, Stay
from skillchop.install.plan.requests import Cause, Request
from skillchop.install.state.inventory import files_as_installed
from skillchop.install.state.receipts import NEVER_READ, Receipt, Standing
from skillchop.install.state.selection import Selection
from skillchop.model.powers import Power
from skillchop.model.records import LackingFile
from skillchop.model.releases import Origin, label_of
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import skills_of
from skillchop.policy.dossier import Dossier
from skillchop.trust import rules
from skillchop.trust.rules import SignerIdentity

if TYPE_CHECKING:
    from skillchop.jobs.pool import Progress


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """One version of a skill that could be installed, and what its catalog says of it."""

    request: Request
    name: str
    version: str | None
    fingerprint: str
    origin: Origin
    key_chain: tuple[str, ...]
    """The keys known to be this catalog's, past and present."""
    standing: Standing
    load_files: Callable[[], PackageFiles]
    """Fetches and checks the files, on the first call."""
    load_version: Callable[[str], PackageFiles | None] = lambda fingerprint: None
    """Downloads the skill's version with this fingerprint, if its catalog still has it."""
    is_member_of: Callable[[str], bool] = lambda collection: True
    """Asks its catalog whether a collection still has the skill."""
    rewrites: Callable[[Origin], bool] = lambda installed: False
    """Asks its repository whether the ref has left the history of an installed copy."""
    link: str | None = None
    """Its folder on this machine, if a link to that is to be placed."""
    exact: bool = False
    skills: tuple[str, ...] = ()
    """If it is a plugin, the listed skills that its record names."""
    refers_to: tuple[str, ...] = ()
    lacks: tuple[LackingFile, ...] = ()
    """The files that its text needs and its bundle lacks, if its record tells."""
    load_remarks: Callable[[], Iterable[Note]] = tuple
    """Searches its sources for what the user should know before it is placed."""
    signed_route: str | None = None
    """As `OpenCatalog.signed_route` gives it."""
    notes: tuple[Note, ...] = ()
    release_notes: tuple[Note, ...] = ()
    """Those of the releases since the version that the request started from."""
    stay: Stay | None = None
    """Why this is the version that the user has, and not the one on offer."""
    passed_over: Candidate | None = None
    """The version on offer, if it stays."""
    current_standing: Standing | None = None
    """That of the version that the request started from."""
    gains: tuple[Power, ...] = ()
    """Its powers beyond the current version's, if the request `compares_offer`."""
    is_later: bool = False
    """Whether it follows the version that an update started from, and is no step back."""

    @property
    def label(self) -> str:
        """The version as users see it."""
        return label_of(self.version, self.fingerprint)

    def shares_catalog(self, known: Origin) -> bool:
        """Return whether `known` is this candidate's catalog, perhaps under an earlier key."""
        return rules.is_same_catalog(known, self.origin, self.key_chain)

    def may_replace(self, known: Origin) -> bool:
        """Return whether it may take the place of a skill from `known`.

        An unsigned skill moves to a signed catalog only if the user or the lock file says so.
        A link may take the place of any unsigned one, since a clone has an address of its own.
        """
        is_asked_for = self.request.cause not in (Cause.REQUIREMENT, Cause.UPDATE)
        if is_asked_for and self.link and not known.is_signed:
            return True
        return self.shares_catalog(known) or (is_asked_for and rules.may_move(known, self.origin))

    def has_files_of(self, receipt: Receipt) -> bool:
        """Return whether a receipt names this version's files, with their modes and licence.

        A fingerprint covers neither of those two, so the files are compared, unless the receipt
        is of the same bundle or of the same state of the catalog.
        """
        if receipt.fingerprint != self.fingerprint:
            return False
        offered_at = self.standing.offered_at
        if self.stay or (offered_at and offered_at == receipt.standing.offered_at):
            return True
        is_from_site = self.origin.is_signed and self.standing.read_on is not None
        if is_from_site and self.standing.bundle in (None, receipt.standing.bundle):
            return True
        return not files_as_installed(receipt).diff(self.load_files()).names

    def files_before(self, receipt: Receipt) -> PackageFiles:
        """Return the files of a version that this one follows, with their powers by today's rules.

        The receipt lists what the rules of its day found. Compared with that, a new rule would hold
        an update that changed nothing. A file that was edited or deleted is taken from the catalog.
        If it is lost there too, it shows no power, so whatever the new one declares counts as new.
        """

        def spare_copies() -> Iterator[PackageFiles]:
            yield self.load_files()
            if published := self.load_version(receipt.fingerprint):
                yield published

        files = files_as_installed(receipt, spare_copies)
        # A kind that a later version added cannot be derived here, so the receipt's word counts.
        unknown = [power for power in receipt.powers if not power.is_known]
        return files.with_powers([*files.powers, *unknown])


def from_bundle(
    request: Request, bundle: Bundle, identity: SignerIdentity, trust: TrustSession
) -> Candidate:
    """Return the candidate in a bundle that came without its catalog, if its signer is trusted."""
    trust.require_trusted(identity)
    skills = skills_of(bundle.provenance.name, bundle.files)  # No record says which are listed.
    if request.selection:
        skills = request.selection.skills
    keys = rules.known_keys(identity, trust.pins)
    return Candidate(
        request=request,
        name=bundle.provenance.name,
        version=bundle.provenance.version,
        fingerprint=bundle.files.fingerprint,
        origin=Origin(identity.provider_id, identity.signer, None, identity.preview),
        key_chain=keys,
        standing=replace(NEVER_READ, dossier=Dossier(keys)),
        load_files=lambda: bundle.files,
        skills=skills,
    )


def from_copy(request: Request, locked: Selection, files: PackageFiles) -> Candidate:
    """Return the candidate in an unsigned skill's folder, which has the locked fingerprint."""
    origin = replace(locked.origin, address=request.address)
    return replace(
        without_files(request, locked), origin=origin, load_files=lambda: files, stay=None
    )


def without_files(request: Request, selection: Selection) -> Candidate:
    """Return a version that no catalog gives as a candidate, which can only stay where it is."""

    def not_published() -> NoReturn:
        source = "its receipt" if isinstance(selection, Receipt) else request.targets[0].lock_name
        message = f"{request.name} {selection.label}, which {source} names, is no longer published"
        hint = f"name {request.name} too, to get the version on offer"
        raise SkillchopError("not_found", message, hint=hint)

    return Candidate(
        request=request,
        name=request.name,
        version=selection.version,
        fingerprint=selection.fingerprint,
        origin=selection.origin,
        key_chain=(selection.origin.signer,),
        standing=NEVER_READ,
        load_files=not_published,
        exact=selection.exact,
        skills=selection.skills,
        stay=Stay.NOTHING_LATER,
    )


class DownloadStore:
    """Holds fetched files until the plan is accepted. What does not fit in memory is spilled."""

    def __init__(self, spill_file: IO[bytes], progress: Progress | None) -> None:
        self.expected = 0
        self._spill_file = spill_file
        self._progress = progress
        self._added = 0
        self._bytes_added = 0

    def add(self, files: PackageFiles, origin: Origin) -> PackageFiles:
        """Return the same files, which can be read for as long as the store's file is open."""
        self._added += 1
        self._bytes_added += sum(len(data) for _, data in files.each_file())
        if self._progress:
            doing = "Verifying" if origin.is_signed else "Reading"
            self._progress(doing, self._added, self.expected)
        if self._bytes_added <= limits.UNPACKED_BYTES:
            return files

        spans = {}
        for name, data in files.each_file():
            start = self._spill_file.seek(0, os.SEEK_END)
            spans[name] = start, self._spill_file.write(data)

        def read(name: str) -> bytes:
            start, size = spans[name]
            self._spill_file.seek(start)
            return self._spill_file.read(size)

        spilled = PackageFiles.read_by(read, files.digests, files.executables)
        return spilled.with_powers(files.powers)

    def end_progress(self) -> None:
        """Clear the line that counts the downloads."""
        if self._progress:
            self._progress("", 0, 0)
