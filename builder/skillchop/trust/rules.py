"""Every rule about whom to trust. Nothing here reads a file, a clock or the network.

By the time a root or a bundle gets here its signature holds, but only under the key that it names
itself, which proves nothing. `decide` says whether that key counts. The functions after it answer
the narrower questions that come up once it does.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from skillchop import limits
from skillchop.diagnostics import Location
from skillchop.errors import DecisionNeeded, NotVerified, SkillchopError
from skillchop.model.addresses import CatalogKind, is_within, kind_of, normal_form, ref_of
from skillchop.model.index import Root
from skillchop.model.releases import Origin
from skillchop.trust.keys import SignatureError
from skillchop.trust.statements import SignedStatement


class CatalogState(NamedTuple):
    """How far a catalog has come. A later state compares as greater."""

    sequence: int
    issued_at: str


@dataclass(frozen=True)
class SignerIdentity:
    """Who a root or a bundle says that it is from."""

    provider_id: str
    key_chain: tuple[str, ...]
    """The signers that handed over, oldest first, and then its own."""
    preview: bool
    address: str
    """The catalog's address, or the bundle's path."""
    signed_file: str
    state: CatalogState | None = None
    """None for a bundle that came without its catalog."""
    has_receipt: bool = False
    """Whether a receipt shows that this very bundle was once installed."""
    uncommitted_at: str = ""
    """When it was built, if it is an uncommitted build. That has the state of its commit."""

    @property
    def signer(self) -> str:
        """The id of the key that signed it."""
        return self.key_chain[-1]


@dataclass(frozen=True)
class Pin:
    """A catalog that the user trusts, and the newest state that an install has seen of it."""

    provider_id: str
    signer: str
    preview: bool
    former_signers: tuple[str, ...]
    """Keys that handed over, and so can no longer sign a root."""
    addresses: tuple[str, ...]
    sequence: int
    issued_at: str
    """Empty if only a bundle was seen."""
    drafted_at: str = ""
    """The time of the newest uncommitted build that was seen in this state, if any."""
    draft_replaced: bool = False
    """Whether the commit's own root was seen after that build."""

    @property
    def state(self) -> CatalogState:
        """The state below which a root is a rollback."""
        return CatalogState(self.sequence, self.issued_at)

    def covers(self, provider_id: str, signer: str) -> bool:
        """Return whether `signer` is this catalog's key, now or formerly."""
        return provider_id == self.provider_id and signer in (self.signer, *self.former_signers)


@dataclass(frozen=True)
class TrustOptions:
    """What the user said for this command, besides the pins."""

    signer: str | None = None
    accept_older: bool = False
    allow_http: bool = False


class Purpose(Enum):
    """Why a catalog is read, which decides what may happen to its pin."""

    READ = auto()
    """To list, show or verify. No pin is stored or moved."""
    PLAN = auto()
    """For a plan that was declined or held. A pin may move forward, which grants nothing."""
    INSTALL = auto()
    """For a plan that was accepted. The signer and its address are pinned."""


class SignerVerdict(Enum):
    """Whether a signer counts."""

    ACCEPT = auto()
    ASK = auto()
    REFUSE = auto()


@dataclass(frozen=True)
class Decision:
    """The answer of `decide`."""

    verdict: SignerVerdict
    reason: str
    pin: Pin | None = None
    """The pin to store, if any. With `ASK`, only once a person has agreed."""
    error: SkillchopError | None = None
    """What to raise on `REFUSE`, and on `ASK` if nobody agrees."""


class RollbackError(SkillchopError):
    """A root is older than the pinned state of its catalog."""


class RotatedKeyError(NotVerified):
    """The signer has handed over to another key."""


def decide(
    identity: SignerIdentity,
    pins: Sequence[Pin],
    options: TrustOptions,
    purpose: Purpose,
    now: datetime,
) -> Decision:
    """Return whether the signer of a root or a bundle counts, and the pin to store."""
    own_pin = _pin_of(identity, pins)
    refusal = (
        _check_named_signer(identity, options)
        or _check_key_is_current(identity, pins, options, purpose)
        or _check_address(identity, pins, own_pin)
        or _check_provider(identity, pins, own_pin, options)
        or _check_time(identity, now)
        or _check_rollback(identity, own_pin, options)
    )
    if refusal:
        return Decision(SignerVerdict.REFUSE, refusal.cause.message, error=refusal)
    pin = _pin_to_store(identity, own_pin, purpose)
    if own_pin:
        return Decision(SignerVerdict.ACCEPT, "the signer is pinned", pin)
    if options.signer:
        return Decision(SignerVerdict.ACCEPT, "the user named the signer", pin)
    if successor_of(identity, pins):
        return Decision(
            SignerVerdict.ACCEPT, "it was installed before the pinned key replaced its own"
        )
    return Decision(SignerVerdict.ASK, "the signer is unknown", pin, _unknown_signer(identity))


def with_pin(pins: Iterable[Pin], new: Pin) -> list[Pin]:
    """Return `pins` with `new` in the place of any earlier pin of its catalog."""
    return [*(pin for pin in pins if not new.covers(pin.provider_id, pin.signer)), new]


def successor_of(identity: SignerIdentity, pins: Iterable[Pin]) -> str | None:
    """Return the pinned signer that a key of `identity` has handed over to, if any."""
    for pin in pins:
        is_known = any(pin.covers(identity.provider_id, signer) for signer in identity.key_chain)
        if is_known and pin.signer not in identity.key_chain:
            return pin.signer
    return None


def known_keys(identity: SignerIdentity, pins: Iterable[Pin]) -> tuple[str, ...]:
    """Return the keys of a catalog, past and present. A bundle alone names only its own."""
    own_pin = _pin_of(identity, pins)
    if identity.state or not own_pin:
        return identity.key_chain
    return (*own_pin.former_signers, *identity.key_chain)


def key_chain(
    rotations: Sequence[SignedStatement], provider_id: str, current: str
) -> tuple[str, ...]:
    """Return the signers whose trust passes to `current`, oldest first, and then `current`.

    Trust passes only through a hand-over that both keys signed. A key that replaced a lost one
    starts afresh.
    """
    signers = [current]
    for rotation in reversed(rotations):
        match rotation.statement:
            case {"event": "rotation", "provider_id": provider, "from": str(old), "to": new} if (
                provider == provider_id and new == signers[0] and new in rotation.signers
            ):
                if old not in rotation.signers:
                    break
                signers.insert(0, old)
            case _:
                raise SignatureError("its changes of key do not lead to the current key")
    return tuple(signers)


def allows_http(address: str, pins: Iterable[Pin], options: TrustOptions) -> bool:
    """Return whether plain http may be used. An address that was pinned over it stays allowed."""
    return options.allow_http or any(address in pin.addresses for pin in pins)


def require_safe_transport(address: str, *, loopback: bool, allow_http: bool) -> None:
    """Raise if `address` is plain http, unless that stays on this machine or is allowed."""
    if address.startswith("http:") and not (loopback or allow_http):
        message = f"{address} is plain http, which anyone on the way can read or hold back"
        hint = "use https; on an intranet that has none, add --allow-http"
        raise SkillchopError("invalid_input", message, hint=hint)


def is_from_the_future(issued_at: str, now: datetime) -> bool:
    """Return whether a root is dated so far ahead that it would make later ones look old."""
    return datetime.fromisoformat(issued_at) > now + timedelta(seconds=limits.CLOCK_AHEAD_SECONDS)


def signer_for_catalog(
    options: TrustOptions, own_signers: Collection[str], all_signers: Collection[str]
) -> str | None:
    """Return the named signer, unless it is plainly that of another of a command's catalogs."""
    if options.signer in all_signers and options.signer not in own_signers:
        return None
    return options.signer


def may_sign_bundle(root: Root, signer: str) -> bool:
    """Return whether `signer` counts for a bundle whose digest this trusted root leads to."""
    return signer == root.signer.id or any(
        signer == former.id for former in root.signer.former_keys
    )


def is_signed_by_catalog(
    provider_id: str, signer: str, catalog: Origin, keys: Collection[str]
) -> bool:
    """Return whether a lock entry or a folder is that of a trusted catalog with these `keys`."""
    return provider_id == catalog.provider_id and signer in keys


def may_adopt(folder: SignerIdentity, catalog: Origin, keys: Collection[str]) -> bool:
    """Return whether a signed folder without a receipt counts as a trusted catalog's."""
    is_signed = is_signed_by_catalog(folder.provider_id, folder.signer, catalog, keys)
    return is_signed and folder.preview == catalog.preview


def may_stand_in(folder: SignerIdentity, provider_id: str, signer: str) -> bool:
    """Return whether a signed folder may replace the catalog that a lock entry names.

    The entry grants no trust, so `decide` must still accept the folder's signer.
    """
    return (folder.provider_id, folder.signer) == (provider_id, signer)


def is_same_catalog(installed: Origin, catalog: Origin, keys: Collection[str]) -> bool:
    """Return whether a trusted catalog with these `keys` may update a skill that is installed.

    The same address counts too: it passes `decide` with another signer only after the user has
    removed the pin and trusted it anew, as after a lost key. A signed catalog is never the same
    as an unsigned one, whatever the two call themselves.
    """
    if installed.is_signed != catalog.is_signed:
        return False
    if not catalog.is_signed:
        # A lock entry with no address is from somebody's own disk. Only its content can tell.
        is_personal = installed.address is None or catalog.address is None
        return is_personal or installed.provider_id == catalog.provider_id
    if is_signed_by_catalog(installed.provider_id, installed.signer, catalog, keys):
        return True
    same_address = installed.address is not None and installed.address == catalog.address
    return same_address and installed.provider_id == catalog.provider_id


def may_move(installed: Origin, catalog: Origin) -> bool:
    """Return whether a skill may pass to another catalog with no uninstall: only to a signer."""
    return catalog.is_signed and not installed.is_signed


def unsigned_address(origin: Origin, given: Sequence[str], *, any_ref: bool = False) -> str | None:
    """Return what to read for an unsigned skill, if the user has `given` its catalog."""
    if origin.address:
        return consented_address(origin.address, given, any_ref=any_ref)
    kind = CatalogKind.REPOSITORY if origin.commit else CatalogKind.FOLDER
    return next((address for address in given if kind_of(address) is kind), None)


def consented_address(locked: str, given: Sequence[str], *, any_ref: bool = False) -> str | None:
    """Return what to read for an unsigned address, if the user has `given` it.

    A repository is read as the user spelled it, so a lock file cannot choose a weaker transport.
    Nor can it choose a ref, which anybody with a branch may have written.
    """
    if locked in given:
        return locked
    for address in given:
        if not is_within(locked, address):
            continue
        if kind_of(address) is CatalogKind.FOLDER:
            return locked
        has_the_ref = any_ref or ref_of(address) == ref_of(locked)
        if has_the_ref and normal_form(address) == normal_form(locked):
            return address
    return None


def is_republished(version: str, fingerprint: str, seen: Mapping[str, str]) -> bool:
    """Return whether a version was seen as a release with other content, which none may get."""
    return seen.get(version, fingerprint) != fingerprint


def may_be_locked(origin: Origin) -> bool:
    """Return whether a project's lock file may name this signer. A preview's key is throwaway."""
    return not origin.preview


def is_own_build(root: Root, publisher: str | None, preview_signer: str | None) -> bool:
    """Return whether a site is signed by its checkout's own key, which needs no pin."""
    if root.preview:
        return root.signer.id == preview_signer
    return root.signer.id == publisher


def endorsed_statements(statements: Iterable[SignedStatement], publisher: str) -> set[str]:
    """Return the digests of the release files that the current key signed or vouched for.

    A former key can therefore add nothing to a catalog's history.
    """
    endorsed: set[str] = set()
    for signed in statements:
        if publisher in signed.signers:
            endorsed.update((signed.digest, *signed.statement.get("notices", ())))
    return endorsed


def _pin_of(identity: SignerIdentity, pins: Iterable[Pin]) -> Pin | None:
    """Find a catalog's pin by provider and key, not by address, so a mirror needs no decision."""
    for pin in pins:
        if pin.provider_id == identity.provider_id and pin.signer in identity.key_chain:
            return pin
    return None


def _pin_to_store(identity: SignerIdentity, old: Pin | None, purpose: Purpose) -> Pin | None:
    is_newer = old and _is_newer(identity, old)
    if purpose is Purpose.READ or (purpose is Purpose.PLAN and not is_newer):
        return None
    new = old or Pin(identity.provider_id, identity.signer, identity.preview, (), (), 0, "")
    if identity.state:
        new = replace(
            _with_uncommitted_build(new, identity),
            signer=identity.signer,
            former_signers=tuple(dict.fromkeys([*new.former_signers, *identity.key_chain[:-1]])),
            sequence=identity.state.sequence,
            issued_at=identity.state.issued_at,
        )
        if purpose is Purpose.INSTALL and identity.address not in new.addresses:
            new = replace(new, addresses=(*new.addresses, identity.address))
    if new == old:
        return None
    return new


def _with_uncommitted_build(pin: Pin, identity: SignerIdentity) -> Pin:
    """Return `pin` with what this root adds to its knowledge of uncommitted builds."""
    if identity.uncommitted_at or identity.state != pin.state:
        return replace(pin, drafted_at=identity.uncommitted_at, draft_replaced=False)
    return replace(pin, draft_replaced=bool(pin.drafted_at))


def _is_newer(identity: SignerIdentity, pin: Pin) -> bool:
    if not identity.state or _is_older(identity, pin):
        return False
    return identity.state > pin.state or _with_uncommitted_build(pin, identity) != pin


def _is_older(identity: SignerIdentity, pin: Pin) -> bool:
    """Return whether a root is a rollback.

    A commit's own root may follow any of its uncommitted builds, but none of those comes back.
    """
    if not identity.state:
        return False
    if identity.state != pin.state or not identity.uncommitted_at:
        return identity.state < pin.state
    if identity.uncommitted_at == pin.drafted_at:
        return pin.draft_replaced
    return identity.uncommitted_at < pin.drafted_at


def _check_named_signer(identity: SignerIdentity, options: TrustOptions) -> NotVerified | None:
    if not options.signer or options.signer in identity.key_chain:
        return None
    message = f"it is signed by {identity.signer}, not by {options.signer}"
    return _wrong_signer(identity, message, "check the id or key with the publisher")


def _check_key_is_current(
    identity: SignerIdentity, pins: Sequence[Pin], options: TrustOptions, purpose: Purpose
) -> NotVerified | None:
    successor = successor_of(identity, pins)
    if not successor:
        return None
    # One may still verify an old bundle: by naming its key, or because a trusted root listed it.
    if purpose is Purpose.READ and not identity.state and (options.signer or identity.has_receipt):
        return None
    message = (
        f"it is signed by {identity.signer}, but {identity.provider_id} has changed its key "
        f"to {successor}"
    )
    hint = "get it from the catalog's current site, which says which old bundles count"
    return RotatedKeyError(*_wrong_signer(identity, message, hint).diagnostics)


def _check_address(
    identity: SignerIdentity, pins: Sequence[Pin], own_pin: Pin | None
) -> NotVerified | None:
    """Refuse another signer at a pinned address, even one that the user names."""
    for pin in pins:
        if identity.state and identity.address in pin.addresses and pin is not own_pin:
            return _swapped_key(identity, pin, f"run `skillchop trust remove {pin.signer}`")
    return None


def _check_provider(
    identity: SignerIdentity, pins: Sequence[Pin], own_pin: Pin | None, options: TrustOptions
) -> NotVerified | None:
    """Refuse a second catalog with a pinned provider id, unless the user names its signer."""
    if own_pin or options.signer or successor_of(identity, pins):
        return None
    for pin in pins:
        if pin.provider_id == identity.provider_id:
            return _swapped_key(identity, pin, "name the new signer with --signer")
    return None


def _check_time(identity: SignerIdentity, now: datetime) -> SkillchopError | None:
    if not identity.state or not is_from_the_future(identity.state.issued_at, now):
        return None
    return SkillchopError(
        "revision_conflict",
        f"{identity.address} is dated {identity.state.issued_at}, over a day ahead of this "
        "machine's clock",
        hint="check the clock; if it is right, tell the publisher",
        resolution="recover",
    )


def _check_rollback(
    identity: SignerIdentity, pin: Pin | None, options: TrustOptions
) -> RollbackError | None:
    state = identity.state
    if options.accept_older or not (state and pin and _is_older(identity, pin)):
        return None
    served = state.issued_at
    read = pin.issued_at
    if state == pin.state:
        served = f"uncommitted changes of {identity.uncommitted_at}"
        if not pin.draft_replaced:
            read = pin.drafted_at
    return RollbackError(
        "revision_conflict",
        f"{identity.address} serves an older catalog (release {state.sequence}, "
        f"{served}) than was read before (release {pin.sequence}, {read})",
        hint="a cache or a mirror may be behind: wait for it to catch up; "
        "if it was taken back on purpose, add --accept-older",
        resolution="recover",
    )


def _swapped_key(identity: SignerIdentity, pin: Pin, remedy: str) -> NotVerified:
    message = (
        f"it is signed by {identity.signer} as {identity.provider_id}, "
        f"but {pin.signer} is pinned for {pin.provider_id}"
    )
    hint = f"ask the publisher by another route; only if this is expected, {remedy}"
    return _wrong_signer(identity, message, hint)


def _wrong_signer(identity: SignerIdentity, message: str, hint: str) -> NotVerified:
    at = Location(identity.signed_file)
    return NotVerified.of("verify.signer", at=at, message=message, hint=hint)


def _unknown_signer(identity: SignerIdentity) -> DecisionNeeded:
    preview = ", a throwaway key for previews" if identity.preview else ""
    return DecisionNeeded(
        "skillchop.trust_needed",
        f"{identity.address} says that it is {identity.provider_id}, and is signed by "
        f"{identity.signer}{preview}, which you have not trusted",
        hint="get the signer id from the publisher by another route, and pass it as --signer ID",
        data={key: getattr(identity, key) for key in ("provider_id", "signer", "preview")},
    )
