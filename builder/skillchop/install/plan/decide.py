"""Decide what a candidate means for one folder. The `checks` then say whether that may be done."""

import os
from collections.abc import Sequence
from dataclasses import replace

from skillchop.install.plan import notes
from skillchop.install.plan.candidates import Candidate
from skillchop.install.plan.requests import Cause, Locked
from skillchop.install.plan.steps import Action, Amend, Keep, Place, keep_link
from skillchop.install.state import lockfile, receipts
from skillchop.install.state.folders import clashing
from skillchop.install.state.integrity import Integrity, check_integrity
from skillchop.install.state.locations import InstallLocation, changed_meanwhile
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.recognize import recognize, why_foreign
from skillchop.model.addresses import ref_of
from skillchop.model.powers import powers_gained
from skillchop.model.releases import Origin
from skillchop.package.kinds import skills_of
from skillchop.package.layout import PROVENANCE


def decide(candidate: Candidate, location: InstallLocation) -> Place | Amend | Keep:
    """Return the step that makes a folder hold a candidate."""
    current = location.receipt
    if current and not candidate.shares_catalog(current.origin):
        current = None
    if location.link and candidate.request.cause is not Cause.NAMED:
        return keep_link(location)
    if location.link and location.link == candidate.link:
        receipt = _new_receipt(candidate, location, current, known=())
        return _amend_or_keep(candidate, location, _selected(candidate, location, receipt))
    if candidate.request.cause is Cause.UPDATE and (step := _not_updated(candidate, location)):
        return step
    if current and _is_in_place(candidate, location, current):
        return _amend_or_keep(candidate, location, _selected(candidate, location, current))
    try:
        return _place(candidate, location, current)
    except FileNotFoundError:
        raise changed_meanwhile(location.path) from None


def _not_updated(candidate: Candidate, location: InstallLocation) -> Amend | Keep | None:
    """Return the step for a skill that `update` leaves as it is, edits included."""
    keep = Keep(name=candidate.name, candidate=candidate, location=location)
    receipt = location.receipt
    if not receipt:
        return keep
    if location.is_unlocked:
        return keep.noting(notes.NotLocked())
    if not location.installed:
        return keep.noting(notes.FolderGone(location.integrity.state))
    if not candidate.has_files_of(receipt):
        return None

    receipt = receipt.with_standing(candidate.standing)
    location = replace(location, receipt=receipt)
    is_behind = location.entry and location.entry.fingerprint != receipt.fingerprint
    if is_behind:
        return replace(keep, location=location)
    told: tuple[notes.Note, ...] = ()
    if not receipt.origin.address:  # It came as a bundle alone, and learns where its catalog is.
        origin = replace(receipt.origin, address=candidate.origin.address)
    elif not candidate.stay and candidate.rewrites(receipt.origin):
        origin = candidate.origin  # Or else the lock file would name a commit that is gone.
        told = (notes.SameAfterRewrite(),)
    else:
        return replace(keep, location=location)
    after = replace(lockfile.as_locked(receipt, location.entry), origin=origin)
    return Amend(
        name=candidate.name, candidate=candidate, location=location, after=after, notes=told
    )


def _is_in_place(candidate: Candidate, location: InstallLocation, current: Receipt) -> bool:
    """Return whether the folder needs no new files. A skill that stays may keep its edits."""
    if candidate.link or current.link:
        return False
    is_usable = location.integrity.intact or (candidate.stay and location.installed)
    return bool(is_usable) and candidate.has_files_of(current)


def _amend_or_keep(candidate: Candidate, location: InstallLocation, after: Receipt) -> Amend | Keep:
    before = location.receipt
    assert before
    is_same = before.origin.address == after.origin.address and before.exact == after.exact
    if is_same and not location.integrity.not_executable:
        return Keep(name=candidate.name, candidate=candidate, location=location, after=after)
    return Amend(name=candidate.name, candidate=candidate, location=location, after=after)


def _selected(candidate: Candidate, location: InstallLocation, receipt: Receipt) -> Receipt:
    """Return a receipt for the candidate's content, with where it is from and why it is there."""
    request = candidate.request
    if candidate.standing.read_on and receipt.standing is not candidate.standing:
        receipt = receipt.with_standing(candidate.standing)
    if not candidate.stay:
        receipt = replace(receipt, origin=_origin_after(candidate, receipt.origin))
    receipt = lockfile.as_locked(receipt, location.entry)
    if isinstance(request.wanted, Locked):
        receipt = lockfile.as_locked(receipt, request.wanted.selection)

    automatic = receipt.automatic or request.is_new
    collections = set(receipt.collections)
    if request.cause is Cause.NAMED:
        automatic = False
    if request.cause in (Cause.NAMED, Cause.COLLECTION) and not automatic:
        # A skill that the user named is free of any collection that has dropped it.
        collections = set(filter(candidate.is_member_of, collections))
    collections.update(request.collections)
    # Unless the user accepts that, a check holds the step.
    names_yanked = request.cause is Cause.NAMED and candidate.standing.yanked
    return replace(
        receipt,
        exact=candidate.exact,
        automatic=automatic,
        collections=tuple(sorted(collections)),
        came_with_all=receipt.came_with_all or request.with_all,
        yank_accepted=receipt.yank_accepted or names_yanked,
    )


def _origin_after(candidate: Candidate, known: Origin) -> Origin:
    """Return the origin to record for a candidate, whose very files are `known` from there."""
    origin = candidate.origin
    if origin.is_signed:
        return replace(origin, address=candidate.request.home or known.address or origin.address)
    # Only an address that was read is recorded, since a receipt counts as consent to it.
    is_locked = isinstance(candidate.request.wanted, Locked)
    same_ref = ref_of(known.address) == ref_of(origin.address)
    if is_locked or not (origin.commit and same_ref) or candidate.rewrites(known):
        return origin
    return replace(known, address=origin.address)  # The commit moves only when the files do.


def _place(candidate: Candidate, location: InstallLocation, current: Receipt | None) -> Place:
    files = candidate.load_files()
    namesakes = receipts.named(candidate.name)
    # A link has no version to compare with, so what follows it is shown as a first install.
    copies = [each for each in namesakes if not each.link]
    known = tuple(each for each in copies if candidate.shares_catalog(each.origin))
    before = location.receipt
    if before and before.link:
        before = None
    after = _selected(candidate, location, _new_receipt(candidate, location, current, known))
    step = Place(
        name=candidate.name,
        action=Action.INSTALL,
        candidate=candidate,
        location=location,
        after=after,
        files=files,
        notes=tuple(candidate.load_remarks()),
        before=before,
        integrity=location.integrity,
        rewritten=bool(current and candidate.rewrites(current.origin)),
        known=known,
        namesakes=tuple(namesakes),
    )

    found = None
    if location.integrity.present:
        found = recognize(location, after, known, candidate.key_chain)
        step = _over_folder(step, found)
        if not (location.installed or PROVENANCE in files.digests):
            step = replace(step, over_signatures=os.path.lexists(location.path / PROVENANCE))
    if before and candidate.may_replace(before.origin):
        return _with_powers_compared(step, [before])
    if known or not found:
        return _with_powers_compared(step, list(known))
    return _with_powers_compared(step, [found])


def _new_receipt(
    candidate: Candidate,
    location: InstallLocation,
    current: Receipt | None,
    known: Sequence[Receipt],
) -> Receipt:
    """Return a receipt for the candidate's files, which keeps what `current` knew of the skill."""
    files = candidate.load_files()
    receipt = Receipt(
        name=candidate.name,
        target=location.target,
        origin=candidate.origin,
        version=candidate.version,
        fingerprint=candidate.fingerprint,
        exact=candidate.exact,
        powers=files.powers,
        digests=dict(files.digests),
        executables=files.executables,
        standing=candidate.standing,
        link=candidate.link,
    )
    if candidate.skills:  # A record describes one version only.
        held = [name for name in skills_of(candidate.name, files) if name in candidate.skills]
        receipt = replace(receipt, skills=tuple(held))
    for twin in known:  # A project's hosts share one lock entry, and so one commit.
        same_files = (twin.digests, twin.executables) == (receipt.digests, receipt.executables)
        if same_files and twin.origin.commit and twin.target.project == location.target.project:
            receipt = replace(receipt, origin=twin.origin)
        if same_files and twin.standing.read_on and not candidate.standing.read_on:
            # It comes without its catalog, whose reviews another copy knows.
            standing = replace(receipt.standing, dossier=twin.standing.dossier)
            receipt = replace(receipt, standing=standing)
    if not current:
        return receipt
    standing = replace(receipt.standing, releases=current.standing.releases)
    if current.fingerprint == candidate.fingerprint and not standing.read_on:
        standing = replace(current.standing, bundle=None, offered_at=None)
    address = receipt.origin.address
    if receipt.origin.is_signed:
        address = current.origin.address or address
    return replace(
        receipt,
        origin=replace(receipt.origin, address=address),
        came_with_all=current.came_with_all,
        collections=current.collections,
        automatic=current.automatic,
        recalled=current.recalled,
        standing=standing,
    )


def _over_folder(step: Place, found: Receipt | None) -> Place:
    """Fit a step to the folder that is there. `found` is its version, if its receipt is not."""
    location = step.location
    if not (found or location.installed):
        why = why_foreign(location, step.after)
        return replace(step, action=Action.REPLACE, why_foreign=why, integrity=Integrity(True))

    action = Action.UPDATE
    if found:
        step = replace(step, integrity=check_integrity(location.path, found.digests))
        if not (step.after.link or _differs(found, step)):
            action = Action.ADOPT
        is_packed = found.digests.keys() >= step.after.digests.keys()
        if action is Action.ADOPT and is_packed:
            # It may have been packed again since, with other provenance or another key.
            after = replace(step.after, digests=found.digests)
            return replace(step, action=action, after=after, writes_files=False)
        step = replace(step, before=found)
    clashes = tuple(clashing(step.integrity.added, step.after.digests))
    if step.after.link:  # Nothing is carried into the user's own folder.
        clashes = step.integrity.added
    return replace(step, action=action, clashes=clashes)


def _differs(found: Receipt, step: Place) -> bool:
    """Return whether a folder's version has other content or modes than the one to place."""
    same_content = found.fingerprint == step.after.fingerprint
    return not same_content or set(found.executables) != set(step.after.executables)


def _with_powers_compared(step: Place, accepted: list[Receipt]) -> Place:
    """Add the files that the step replaces, and the powers that it gains over those accepted."""
    if step.before:
        step = replace(step, files_before=step.candidate.files_before(step.before))
    if not accepted:
        return step  # A first install gains nothing: accepting its plan accepts its powers.
    gained = set(step.files.powers)
    for receipt in accepted:
        if receipt is step.before and step.files_before:
            gained = powers_gained(step.files_before.powers, gained)
        elif gained:
            gained = powers_gained(step.candidate.files_before(receipt).powers, gained)
    fingerprints = tuple(receipt.fingerprint for receipt in accepted)
    return replace(step, gained=tuple(sorted(gained)), accepted=fingerprints)
