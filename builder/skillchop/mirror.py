"""Keep a folder as a copy of a signed site.

The root is put before the trust rules, and must also follow the root that the folder has. Each
file that the folder lacks is then fetched, checked against the signed checksums, and staged. Only
a complete site is placed, in the way in which a build places its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from skillchop.build.output.folder import Placer, replacing, root_in
from skillchop.build.output.last_site import INNER_WORK_FOLDER
from skillchop.build.output.staging import StagingDir
from skillchop.client.connection import TrustSession, open_fetcher
from skillchop.client.fetchers import WAIT_FOR_CACHES, Fetcher, FolderFetcher, is_web
from skillchop.client.state import pins
from skillchop.diagnostics import Diagnostic
from skillchop.errors import NotVerified, SkillchopError
from skillchop.fs.files import digest_of
from skillchop.fs.litter import is_version_control
from skillchop.jobs.pool import JobPool, Progress
from skillchop.model import layout
from skillchop.model.addresses import CatalogKind, kind_of, normal_form
from skillchop.trust import checksums, rules
from skillchop.trust.root import SignedRoot
from skillchop.trust.rules import Purpose, SignerIdentity, TrustOptions
from skillchop.verify.download import (
    HOST_SETTINGS,
    SiteManifest,
    download,
    read_manifest,
    usual_cause,
)

_EMPTY = digest_of(b"")
# Caches may hold a few old pages. Each is asked for in turn, so many would take too long.
_FILES_TO_ASK_AGAIN = 100


@dataclass(frozen=True)
class Mirrored:
    """What the folder holds now, and what that took."""

    address: str
    root: SignedRoot
    files: int
    fetched: int
    """How many files were new or had changed, besides the three that sign the site."""
    withheld: list[str]
    """The source's own host settings, which it does not serve."""


def mirror_site(
    address: str, folder: Path, trust: TrustSession, progress: Progress | None = None
) -> Mirrored:
    """Make `folder` a copy of the site at `address`, and pin its signer."""
    _require_signed(address)
    folder = folder.resolve()
    with open_fetcher(address, trust) as site:
        _refuse_overlap(site, folder)
        mirrored = _Mirror(site, folder, trust, progress).update()
    pins.store(mirrored.root.identity_at(site.address), trust.options, trust.purpose)
    return mirrored


class _Mirror:
    """One site, and the folder that is to become its copy."""

    def __init__(
        self, site: Fetcher, folder: Path, trust: TrustSession, progress: Progress | None
    ) -> None:
        self._site = site
        self._folder = folder
        self._trust = trust
        self._progress = progress

    def update(self) -> Mirrored:
        """Copy the site. If a deploy lands in that, start again with the new one."""
        manifest = self._read_manifest(fresh=False)
        try:
            return self._copy(manifest)
        except NotVerified:
            latest = self._read_manifest(fresh=True)
            if latest.signature_files == manifest.signature_files:
                raise
        self._trust.notify(f"{self._site.address} changed while it was being read; starting again")
        return self._copy(latest)

    def _read_manifest(self, *, fresh: bool) -> SiteManifest:
        copy = FolderFetcher(self._folder)
        return read_manifest(self._site, self._require_trusted, fresh=fresh, copy=copy)

    def _require_trusted(self, root: SignedRoot) -> None:
        identity = root.identity_at(self._site.address)
        self._trust.require_trusted(identity)
        _require_successor(identity, self._folder, self._trust.options)

    def _copy(self, manifest: SiteManifest) -> Mirrored:
        problems = manifest.signature_problems()
        if problems:
            raise NotVerified(*problems)
        _refuse_repository_files(manifest)
        with JobPool() as pool, replacing(self._folder, pool, Placer.MIRROR) as staging:
            self._require_trusted(manifest.root)  # Another mirror may have had the lock first.
            lacking = {}
            for path, digest in manifest.digests.items():
                if digest == _EMPTY:  # Such as `.nojekyll`, which few hosts serve.
                    staging.add({path: b""})
                elif not staging.carry_over({path: digest}):
                    lacking[path] = digest
            withheld = self._fetch(lacking, staging)
            staging.add(manifest.signature_files)
        fetched = len(lacking) - len(withheld)
        return Mirrored(self._site.address, manifest.root, len(staging.digests), fetched, withheld)

    def _fetch(self, wanted: Mapping[str, str], staging: StagingDir) -> list[str]:
        """Stage these files, or raise. Return the host's settings that it does not serve."""
        served = self._stage(wanted, staging, fresh=False)
        withheld = [path for path in HOST_SETTINGS if path in wanted and path not in served]
        faulty = {
            path: digest
            for path, digest in wanted.items()
            if served.get(path) != digest and path not in withheld
        }
        if len(faulty) <= _FILES_TO_ASK_AGAIN:
            served |= self._stage(faulty, staging, fresh=True)
        actual = {path: served[path] for path in faulty if path in served}
        problems = list(checksums.differences(faulty, actual, hint=""))
        if problems:
            raise NotVerified(*map(self._with_hint, problems))
        return withheld

    def _stage(
        self, wanted: Mapping[str, str], staging: StagingDir, *, fresh: bool
    ) -> dict[str, str]:
        """Stage each file that comes as it was signed. Return the digests of all that came."""
        served = {}
        for done, (path, reply) in enumerate(download(self._site, wanted, fresh=fresh), 1):
            if self._progress:
                self._progress("files", done, len(wanted))
            if not reply:
                continue
            served[path] = digest_of(reply.data)
            if served[path] == wanted[path]:
                staging.add({path: reply.data})
        return served

    def _with_hint(self, problem: Diagnostic) -> Diagnostic:
        if not is_web(self._site.address):
            return problem._replace(hint=f"get {self._site.address} again from where it came")
        hint = f"{WAIT_FOR_CACHES}. If it lasts, tell the publisher: {usual_cause(problem)}"
        return problem._replace(hint=hint)


def _require_signed(address: str) -> None:
    kind = kind_of(address)
    if kind is CatalogKind.REPOSITORY:
        message = f"{normal_form(address)} is a git repository, which is unsigned"
        hint = "name the site that it publishes; to copy a repository, use `git clone --mirror`"
    elif kind is CatalogKind.FOLDER:
        message = f"{normal_form(address)} has no {layout.SIGNED_ROOT}, so it is unsigned"
        hint = f"name a built site, such as a catalog's {layout.DEFAULT_OUT}"
    else:
        return
    raise SkillchopError("invalid_input", f"{message}, and nobody could verify a copy", hint=hint)


def _refuse_overlap(site: Fetcher, folder: Path) -> None:
    if not isinstance(site, FolderFetcher):
        return
    if folder.is_relative_to(site.folder) or site.folder.is_relative_to(folder):
        message = f"the mirror {folder} and its source {site.folder} overlap"
        raise SkillchopError("invalid_input", message, hint="name a folder outside the source")


def _refuse_repository_files(manifest: SiteManifest) -> None:
    """No build signs such a file. In a mirror that is kept in git, it could make git run code."""
    for path in manifest.digests:
        parts = path.lower().split("/")
        if parts[0] == INNER_WORK_FOLDER or any(map(is_version_control, parts)):
            message = f"the site lists {path}, which no site may have"
            raise SkillchopError("invalid_input", message, hint="tell its publisher")


def _require_successor(new: SignerIdentity, folder: Path, options: TrustOptions) -> None:
    """Raise unless the site may follow the one in `folder`.

    That root counts as a pin of its own, since another user or machine may have put it there.
    """
    held = root_in(folder)
    if not held:
        return
    old = held.identity_at(str(folder))
    if old.provider_id != new.provider_id:
        raise SkillchopError(
            "revision_conflict",
            f"{folder} holds the catalog {old.provider_id}, but {new.address} is {new.provider_id}",
            hint="name another folder, or delete that one first",
        )
    now = datetime.now(UTC)
    pin = rules.decide(old, [], TrustOptions(old.signer), Purpose.INSTALL, now).pin
    if not pin:  # It is dated in the future, so no client has accepted it.
        return
    decision = rules.decide(new, [replace(pin, addresses=())], options, Purpose.READ, now)
    if decision.error:
        raise decision.error
