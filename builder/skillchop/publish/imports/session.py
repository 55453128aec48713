"""One `import` command: its catalog, which is locked, and its sources, each opened once."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from skillchop.catalog.imports import Import
from skillchop.client.catalog import open_source
from skillchop.client.connection import TrustSession
from skillchop.client.fetchers import is_web, site_address
from skillchop.client.state import pins
from skillchop.client.state.cache import FileCache
from skillchop.errors import DecisionNeeded, NotVerified, SkillchopError
from skillchop.git.anonymous import is_public
from skillchop.package.files import PackageFiles
from skillchop.publish.imports import write
from skillchop.publish.imports.addresses import Address
from skillchop.publish.imports.copies import Scratch, UpstreamCopy
from skillchop.publish.imports.destination import Destination
from skillchop.publish.imports.plan import ImportPlan
from skillchop.publish.imports.published import CatalogSource
from skillchop.publish.imports.sources import ElsewhereSource, FolderSource, GitSource, ImportSource
from skillchop.releases.transaction import Transaction, changing
from skillchop.trust import rules

_log = logging.getLogger(__name__)


class Session:
    """The catalog and the open sources."""

    def __init__(self, stack: ExitStack, root: Path, trust: TrustSession) -> None:
        self._transaction = stack.enter_context(changing(root))
        self.destination = Destination(root)
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="skillchop-import-"))
        self.scratch = Scratch(Path(folder))
        self._stack = stack
        self._languages = self.destination.settings.languages
        self._trust = trust
        self._opened: dict[Address, ImportSource | SkillchopError] = {}
        self._is_public = cache(is_public)

    def open_typed(self, address: Address) -> ImportSource:
        """Open a source that the user named. An https address may be of either kind.

        Where a signer is named or pinned, git is not tried: it would be a way around the signature.
        """
        if self._expects_signature(address):
            return self.open(replace(address, kind="catalog"))
        try:
            return self.open(address)
        except SkillchopError as failure:
            if not address.may_be_a_site:
                raise
            _log.debug("%s is no git repository; trying it as a catalog", address.recorded)
            try:
                return self.open(replace(address, kind="catalog"))
            except (DecisionNeeded, NotVerified, rules.RollbackError):
                raise
            except SkillchopError as second:
                failure.hint += f"; nor can it be read as a catalog: {second.message}"
                raise failure from None

    def open_recorded(self, address: Address, entry: Import, signers: set[str]) -> ImportSource:
        """Open the source of an entry, among entries that name these `signers`."""
        signer = rules.signer_for_catalog(self._trust.options, {entry.signer or ""}, signers)
        return self.open(address, self._trust.with_signer(signer))

    def open(self, address: Address, trust: TrustSession | None = None) -> ImportSource:
        """Return the source at an address. A failure is remembered too."""
        if address not in self._opened:
            try:
                self._opened[address] = self._open(address, trust or self._trust)
            except SkillchopError as failure:
                self._opened[address] = failure
        source = self._opened[address]
        if isinstance(source, SkillchopError):
            raise source
        return source

    def if_public(self, address: str | None) -> str | None:
        """Return a repository's web address if anybody can read it, so that it may be published."""
        if address and self._is_public(address):
            return address
        return None

    def original_of(
        self, name: str, entry: Import, source: ImportSource, now: PackageFiles
    ) -> PackageFiles | None:
        """Return a skill as it was imported, from the nearest place that still has it."""
        if original := self.destination.original_of(name, now):
            return original
        with suppress(SkillchopError):
            for copy in self._earlier_copies(name, entry, source):
                if copy.entry.fingerprint == entry.fingerprint:
                    return copy.files
        return None

    def apply(self, plan: ImportPlan) -> Transaction:
        """Carry out an accepted plan, and pin the signer of each catalog, as `install` does."""
        for source in self._opened.values():
            if isinstance(source, CatalogSource) and source.identity:
                pins.store(source.identity, self._trust.options, self._trust.purpose)
        write.apply(self.destination, plan, self._transaction)
        return self._transaction

    def _earlier_copies(
        self, name: str, entry: Import, source: ImportSource
    ) -> Iterator[UpstreamCopy]:
        if isinstance(source, CatalogSource):
            yield from source.earlier_copies(name, entry)
        elif entry.commit:
            address = source.address
            if isinstance(source, FolderSource):
                address = replace(address, location=str(source.top))
            yield self.open(replace(address, kind="git", ref=entry.commit)).copy_for(name, entry)

    def _expects_signature(self, address: Address) -> bool:
        if self._trust.options.signer:
            return True
        if not address.may_be_a_site:
            return False
        return any(site_address(address.recorded) in pin.addresses for pin in self._trust.pins)

    def _open(self, address: Address, trust: TrustSession) -> ImportSource:
        _log.debug("opening %s as a %s source", address.recorded, address.kind)
        if address.kind == "folder":
            return FolderSource(address, self.scratch, self._languages)
        if address.kind == "git":
            url = address.location
            if os.path.isabs(url):
                url = Path(url).as_uri()
            source = ElsewhereSource if address.marketplace_entry else GitSource
            return source(address, self.scratch, self._languages, trust.remotes.at(url))
        # The client refuses a web address with credentials, but would repeat any other.
        is_local = Path(address.location).is_absolute()
        where = address.recorded
        if is_local or is_web(address.location):
            where = address.location
        catalog = self._stack.enter_context(open_source(where, trust, FileCache(writable=False)))
        return CatalogSource(address, self.scratch, catalog)


@contextmanager
def open_session(root: Path, trust: TrustSession) -> Iterator[Session]:
    """Yield a session. At its end, what was fetched is deleted."""
    with ExitStack() as stack:
        yield Session(stack, root, trust)
