"""Look at the steps of a plan together, once each has been decided by itself."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skillchop.install.plan import notes
from skillchop.install.plan.checks import Consent, accepting_rule, checked
from skillchop.install.plan.finish.copies import with_personal_copies_marked, without_second_copies
from skillchop.install.plan.finish.graph import Node, RequirementGraph, arranged, node_of
from skillchop.install.plan.finish.neighbours import with_neighbour_notes
from skillchop.install.plan.finish.recall import recalled, restored
from skillchop.install.plan.plugins import with_swaps_arranged
from skillchop.install.plan.steps import (
    Action,
    Keep,
    LockChange,
    Place,
    Refuse,
    Remove,
    SkillCopy,
    Step,
    amended,
    by_folder,
    copy_of,
    locked_name,
)
from skillchop.install.state import lockfile
from skillchop.install.state.lockfile import LockEntry, LockFiles
from skillchop.install.state.receipts import Receipt
from skillchop.policy.refusal import PolicyRefusal
from skillchop.trust import rules


@dataclass(frozen=True)
class LockEdits:
    """How a command changes a lock file."""

    hosts: Sequence[str] = ()
    """The hosts that the user named. An entry names each, even where several share a folder."""
    follows_user: bool = False
    """Whether an entry takes the address and the exactness that the user gave this time."""


def finished(
    steps: Sequence[Step],
    consent: Consent,
    lock_files: LockFiles,
    lock_edits: LockEdits | None,
    *,
    recalls: bool,
    hosts: Sequence[str] = (),
) -> list[Step]:
    """Return the steps as they are shown and taken. Without `lock_edits`, no lock file changes.

    A command that `recalls` disables each yanked version that it does not replace. `hosts` are
    those that the user named, where `lock_edits` does not have them.
    """
    if lock_edits:
        hosts = lock_edits.hosts
    steps = _one_for_each_folder(steps)
    steps = _with_new_requirements_marked(steps)
    steps = _with_requirements_of_disabled(steps)
    steps = [restored(checked(step, consent), consent) for step in steps]
    steps = without_second_copies(steps, hosts)
    steps = with_personal_copies_marked(steps, lock_edits.hosts if lock_edits else ())
    if lock_edits:
        steps = _with_lock_changes(steps, lock_edits, lock_files)
    steps = with_swaps_arranged(arranged(steps))
    steps = [_with_word_of_policy(step, consent) for step in steps]
    if recalls:
        steps = [recalled(step, consent) for step in steps]
    return with_neighbour_notes(steps, lock_files)


def _with_word_of_policy(step: Step, consent: Consent) -> Step:
    """Tell which rule accepts new powers, and of a breach by the version that a hold leaves."""
    if rule := accepting_rule(step, consent):
        return step.noting(notes.AcceptedByReview(rule.criteria, rule.at))
    held = step.held if isinstance(step, Refuse) else None
    if not (isinstance(held, Place) and held.location.installed and held.location.receipt):
        return step
    staying = held.location.receipt
    refusal = consent.policies.refusal_of(staying)
    if isinstance(refusal, PolicyRefusal) and staying.fingerprint != held.after.fingerprint:
        return step.noting(*(notes.StaysInBreach(breach) for breach in refusal.breaches))
    return step


def _one_for_each_folder(steps: Sequence[Step]) -> list[Step]:
    """Drop repeats: a skill may be requested twice, or be required by one from another address."""
    chosen: dict[SkillCopy, Step] = {}
    for step in steps:
        key = copy_of(step)
        first = chosen.setdefault(key, step)
        if first is step:
            continue
        if isinstance(first, Keep) and (step.after or not isinstance(step, Keep)):
            chosen[key] = step
        chosen[key] = replace(chosen[key], requested=first.requested or step.requested)
    return list(chosen.values())


def _with_new_requirements_marked(steps: Sequence[Step]) -> list[Step]:
    """Count as gained the powers of a first install that another skill's new version brings.

    The user asked only for that update, so these powers are as new as any that it gained itself.
    """
    graph = RequirementGraph(steps)
    brought_by: dict[Node, str] = {}
    for step in steps:
        if isinstance(step, Place) and step.supersedes:
            brought_by |= dict.fromkeys(graph.requirements(step), step.name)
    result: list[Step] = []
    for step in steps:
        dependent = brought_by.get(node_of(step))
        if dependent and isinstance(step, Place) and _is_only_required(step) and not step.accepted:
            step = replace(step, gained=step.files.powers, brought_by=dependent)
        result.append(step)
    return result


def _with_requirements_of_disabled(steps: Sequence[Step]) -> list[Step]:
    """Place a new requirement among the disabled skills, if only disabled ones need it."""
    dormant = set()
    for folder, neighbours in by_folder(steps).items():
        if all(map(_is_active, neighbours)):
            continue
        graph = RequirementGraph(neighbours)
        own_reason = [step for step in neighbours if not _is_new_requirement(step)]
        active = graph.closure(filter(_is_active, own_reason))
        for name, _ in set(graph.closure(own_reason)).difference(active):
            dormant.add((name, folder))
    result: list[Step] = []
    for step in steps:
        if copy_of(step) in dormant and _is_new_requirement(step):
            assert isinstance(step, Place)
            step = replace(step, comes_disabled=True)
        result.append(step)
    return result


def _is_active(step: Step) -> bool:
    """Return whether the user wants the host to load a skill: they have not disabled it."""
    if not step.location or step.location.enabled:
        return True
    return bool(step.location.receipt and step.location.receipt.recalled)


def _is_only_required(step: Place) -> bool:
    return not step.requested or step.after.is_only_required


def _is_new_requirement(step: Step) -> bool:
    return isinstance(step, Place) and step.action is Action.INSTALL and _is_only_required(step)


def _with_lock_changes(
    steps: Sequence[Step], edits: LockEdits, lock_files: LockFiles
) -> list[Step]:
    """Give each step its change to the lock file, on top of those of its project's other hosts."""
    refused = {locked_name(step) for step in steps if isinstance(step, Refuse)} - {None}
    planned: dict[Node, LockEntry | None] = {}
    result: list[Step] = []
    for step in steps:
        location = step.location
        if isinstance(step, Refuse) or not location or locked_name(step) in refused:
            result.append(step)
            continue
        if lock_files.users_fault and not location.target.project:
            result.append(step)
            continue
        old = planned.get(node_of(step), location.entry)
        if old and not location.target.project and not _is_about(old, step):
            if isinstance(step, Place):
                step = step.noting(notes.LockedOtherwise(old.provider_id))
            result.append(step)
            continue
        new = planned[node_of(step)] = _entry_of_step(step, old, edits)
        if new == old:
            result.append(step)
        elif isinstance(step, Keep) and location.target.project:
            result.append(amended(step, LockChange(old, new)))
        else:
            result.append(replace(step, lock_change=LockChange(old, new)))
    return result


def _is_about(entry: LockEntry, step: Step) -> bool:
    """Return whether an entry is of a step's skill, and not another machine's namesake."""
    before = step.before
    if isinstance(step, Remove) and not before:
        return True
    if before and rules.is_same_catalog(entry.origin, before.origin, [before.origin.signer]):
        return True
    return bool(step.candidate and step.candidate.may_replace(entry.origin))


def _entry_of_step(step: Step, old: LockEntry | None, edits: LockEdits) -> LockEntry | None:
    if step.after and step.candidate:
        needs_entry = old or not step.after.personal
        if needs_entry and lockfile.is_lockable(step.after):
            return _entry_after(step.after, old, edits)
    # The user's lock file lists the copies that they have. A project's is the team's, and stays.
    becomes_users_link = step.before and step.after and step.after.link and not locked_name(step)
    copy_goes = isinstance(step, Remove) or becomes_users_link
    is_lockable = not step.before or lockfile.is_lockable(step.before)
    if old and step.location and copy_goes and is_lockable:
        return lockfile.without_host(old, step.location.target)
    return old


def _entry_after(receipt: Receipt, old: LockEntry | None, edits: LockEdits) -> LockEntry:
    hosts = set(receipt.target.names_among(edits.hosts))
    if old:
        hosts.update(old.hosts)
    new = lockfile.entry_of(receipt, tuple(sorted(hosts)))
    if not receipt.personal:
        new = lockfile.with_host(new, receipt.target)
    if not old or old.provider_id != new.provider_id:  # It has moved to another catalog.
        return new
    if edits.follows_user:
        address = new.origin.address or old.origin.address
    else:
        address = old.origin.address or new.origin.address
        new = replace(new, exact=old.exact)
    return replace(new, origin=replace(new.origin, address=address))
