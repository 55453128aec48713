"""Choose the address to read for each request, and open those catalogs.

No address grants trust in a signer. An unsigned catalog has only its address, so one that comes
from a lock file is not even asked a question until the user has consented to it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from skillchop.client.catalog import OpenCatalog, open_source
from skillchop.client.connection import TrustSession, request_roots
from skillchop.client.fetchers import StaleSnapshotError
from skillchop.client.state import catalogs, pins
from skillchop.client.state.cache import FileCache
from skillchop.diagnostics import some_of
from skillchop.errors import DecisionNeeded, NotVerified, SkillchopError
from skillchop.fs import shell
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.requests import Request
from skillchop.install.state import receipts
from skillchop.install.state.lockfile import Entries, LockEntry
from skillchop.install.state.receipts import Receipt
from skillchop.model.addresses import CatalogKind, kind_of
from skillchop.model.releases import Origin
from skillchop.trust import rules

T = TypeVar("T")


class Addresses:
    """Knows the added catalogs, and the `sources` that the user named with --from.

    A source that is unsigned or an added catalog serves only its own skills. Any other is a mirror
    for all that are signed.
    """

    def __init__(self, sources: Sequence[str] = ()) -> None:
        self._sources = sources
        self._added = [catalog.address for catalog in catalogs.load()]
        self._pins = pins.load() if self._added else []

    def serves(self, origin: Origin) -> bool:
        """Return whether such a skill is meant: a source is for it, or the user named none."""
        return not self._sources or self.source_for(origin) is not None

    def source_for(self, origin: Origin) -> str | None:
        """Return the source to read for such a skill, if the user named one."""
        if not origin.is_signed:
            return rules.unsigned_address(origin, self._sources)
        for source in filter(_is_site, self._sources):
            if source not in self._added or source in (origin.address, *self.copies_of(origin)):
                return source
        return None

    def of_locked(self, entry: LockEntry, project: Path | None) -> str | None:
        """Return a source, or else the entry's address, or else that of its added catalog."""
        origin = entry.origin_in(project)
        if address := self.source_for(origin) or origin.address:
            return address
        if not origin.is_signed:
            return rules.unsigned_address(origin, self._added)
        return next(iter([*self.copies_of(origin), *filter(_is_site, self._sources)]), None)

    def holders_of(self, entries: Entries, trust: TrustSession) -> dict[str, str]:
        """Return where each unsigned skill is that is locked without an address, if in doubt."""
        unsigned = [each for each in (*self._sources, *self._added) if not _is_site(each)]
        if len(unsigned) < 2:
            return {}
        lost = {
            name: entry
            for name, (entry, *_) in entries.items()
            if not (entry.origin.is_signed or entry.origin.address)
        }
        holders: dict[str, str] = {}
        for address in unsigned:
            names = [name for name in lost if rules.unsigned_address(lost[name].origin, [address])]
            if not set(names).difference(holders):
                continue
            with suppress(SkillchopError), open_source(address, trust.with_signer(None)) as catalog:
                for name in names:
                    if _holds(catalog, name, lost[name]):
                        holders.setdefault(name, address)
        return holders

    def copies_of(self, origin: Origin) -> list[str]:
        """Return the added addresses at which the skill's signer is pinned."""
        own_pins = (pin for pin in self._pins if pin.covers(origin.provider_id, origin.signer))
        return [address for pin in own_pins for address in pin.addresses if address in self._added]

    def consented(self, address: str) -> str | None:
        """Return an unsigned address as the user has given, added or installed from it, if so."""
        given = rules.consented_address(address, [*self._sources, *self._added])
        return given or rules.consented_address(address, self._installed_from)

    @cached_property
    def _installed_from(self) -> list[str]:
        installed, _ = receipts.select(everywhere=True)
        origins = (receipt.origin for receipt in installed if not receipt.origin.is_signed)
        return sorted({origin.address for origin in origins if origin.address})


@dataclass(frozen=True)
class CatalogVisit:
    """The requests for one address, and the trust with which its catalog may be opened."""

    address: str | None
    requests: list[Request]
    sessions: Sequence[TrustSession]
    cache: FileCache
    copies: Sequence[str] = ()
    """Added catalogs with the same signer, for when the address does not answer."""
    refusal: SkillchopError | None = None
    """Why the address may not be read at all."""

    @property
    def trust(self) -> TrustSession:
        """The session that is tried first."""
        return self.sessions[0]

    def read(self, action: Callable[[OpenCatalog], T]) -> T:
        """Run `action` on the catalog, or on a copy of it if it is down."""
        if self.refusal:
            raise self.refusal
        if not self.address:
            names = some_of([request.name for request in self.requests])
            message = f"{self.requests[0].targets[0].lock_name} has no address for {names}"
            raise SkillchopError("missing_context", message, hint="name one with --from")
        try:
            return self._read_at(self.address, action)
        except SkillchopError as failure:
            if not (failure.is_unreachable or failure.code == "not_found"):
                raise
            for copy in self.copies:
                try:
                    result = self._read_at(copy, action)
                except SkillchopError as fault:
                    self.trust.notify(f"the copy at {copy} cannot stand in: {fault.message}")
                    continue
                self.trust.notify(f"{failure.message}; using {copy}, which has the same signer")
                return result
            raise

    def _read_at(self, address: str, action: Callable[[OpenCatalog], T]) -> T:
        """Run `action` under the first signer that fits."""
        refusals: list[SkillchopError] = []
        for trust in self.sessions:
            try:
                with open_source(address, trust, self.cache) as catalog:
                    return catalog.read(action)
            except (NotVerified, DecisionNeeded) as refusal:
                refusals.append(refusal)
        raise refusals[0]


def visits(
    requests: Iterable[Request],
    trust: TrustSession,
    cache: FileCache,
    consent: Consent,
    signers: Sequence[str | None] = (),
) -> Iterator[CatalogVisit]:
    """Group requests by address. `signers` are those to try, if not the one that `trust` names.

    All the roots are requested at once. They are trusted in order, so no race decides a pin.
    """
    known = Addresses(consent.addresses)
    by_address, refused = _grouped(requests, known, consent)
    request_roots([address for address in by_address if address not in refused], trust)
    all_signers = set[str]().union(*map(_signers_of, by_address.values()))
    has_sites = any(address and _is_site(address) for address in by_address)
    for address, group in by_address.items():
        choices = []
        for signer in signers or [trust.options.signer]:
            options = replace(trust.options, signer=signer)
            choices.append(rules.signer_for_catalog(options, _signers_of(group), all_signers))
        if address and not _is_site(address) and (has_sites or signers):
            choices = [None]  # The signer that the user named is for another catalog.
        sessions = [trust.with_signer(signer) for signer in dict.fromkeys(choices)]
        visit = CatalogVisit(address, group, sessions, cache)
        if address in refused:
            yield replace(visit, refusal=_consent_needed(refused, consent, group[0]))
        elif address in consent.addresses or not group[0].selection:
            yield visit
        else:
            copies = known.copies_of(group[0].selection.origin)
            yield replace(visit, copies=[copy for copy in copies if copy != address])


def fault_of_one_skill(error: SkillchopError) -> SkillchopError:
    """Return the error, so that it stops one skill, or raise it if it is the whole catalog's."""
    if isinstance(error, StaleSnapshotError) or error.is_unreachable:
        raise error
    return error


def _grouped(
    requests: Iterable[Request], known: Addresses, consent: Consent
) -> tuple[dict[str | None, list[Request]], list[str]]:
    """Return the requests by the address to read, and the addresses that lack consent."""
    by_address = defaultdict(list)
    consented: dict[str, str | None] = {}
    for request in requests:
        if (address := request.address) and _needs_consent(request, address):
            if address not in consented:
                consented[address] = known.consented(address)
                if not consented[address] and consent.ask_for_address(address):
                    consented[address] = address
            request = replace(request, address=consented[address] or address)
        by_address[request.address].append(request)
    return by_address, [address for address in consented if not consented[address]]


def _needs_consent(request: Request, address: str) -> bool:
    """Return whether an address is unsigned, and neither typed nor the skill's own receipt's."""
    selection = request.selection
    if _is_site(address) or not selection:
        return False
    is_own = isinstance(selection, Receipt) and selection.origin.address == address
    return selection.origin.is_signed or not is_own


def _consent_needed(refused: Sequence[str], consent: Consent, request: Request) -> DecisionNeeded:
    command = ["skillchop", *consent.command]
    addresses = [*consent.addresses, *refused]
    if request.compares_offer:  # `outdated` takes one.
        addresses = [str(request.address)]
    if not request.targets[0].project:
        command += ["--scope", "user"]
    for address in addresses:
        command += ["--from", address]
    return DecisionNeeded(
        "skillchop.trust_needed",
        f"only the lock file names {' and '.join(refused)}: unsigned, and so not read",
        hint=f"if you trust whoever can write there, run `{shell.join(command)}`",
        data={"addresses": list(refused), "signed": False},
    )


def _holds(catalog: OpenCatalog, name: str, entry: LockEntry) -> bool:
    try:
        record = catalog.as_of(entry.origin).skill_named(name, entry.origin.folder)
    except SkillchopError:
        return False
    return bool(record and record.fingerprint == entry.fingerprint)


def _is_site(address: str) -> bool:
    return kind_of(address) is CatalogKind.SITE


def _signers_of(requests: Iterable[Request]) -> set[str]:
    return {request.selection.origin.signer for request in requests if request.selection}
