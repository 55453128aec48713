"""The plan of `uninstall`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillchop.hosts import Scope
from skillchop.install.commands.status import read_status
from skillchop.install.plan import notes
from skillchop.install.plan.checks import checked
from skillchop.install.plan.finish.graph import Node, node_of
from skillchop.install.plan.finish.together import LockEdits
from skillchop.install.plan.session import PlanSession
from skillchop.install.plan.steps import (
    Keep,
    LockChange,
    Plan,
    Refuse,
    Remove,
    Step,
    amended,
)
from skillchop.install.state import receipts, requirements
from skillchop.install.state.locations import InstallLocation, occupied, require_own_copies
from skillchop.install.state.lock_format import sync_command
from skillchop.install.state.receipts import Receipt
from skillchop.model import is_package_name
from skillchop.model.graphs import reachable


def plan(
    session: PlanSession, names: Sequence[str], hosts: Sequence[str], scope: Scope | None
) -> Plan:
    """Plan to remove each NAME, and what only the collections written as @ID brought."""
    require_own_copies(names, hosts, scope, "uninstall")
    only_locked = _only_locked(session, names, hosts, scope)
    optional = {step.name for step in only_locked}
    for step in only_locked:
        if step.location and step.location.entry:
            optional |= step.location.entry.selectors(step.name)
    selected, unreadable = receipts.select(names, hosts, scope, optional=optional)
    receipts.require_one_catalog(names, selected)
    by_folder: defaultdict[Path, list[Receipt]] = defaultdict(list)
    for receipt in selected:
        by_folder[receipt.target.key].append(receipt)
    folders = [_Folder(session, group, names) for group in by_folder.values()]
    removals = [step for folder in folders for step in folder.removals.values()]
    held = {
        node_of(step) for step in removals if isinstance(checked(step, session.consent), Refuse)
    }
    steps = [step for folder in folders for step in folder.steps(held)] + only_locked
    steps.sort(key=lambda step: not isinstance(step, Remove))
    steps += [Refuse(name=name, error=error) for name, error in unreadable]
    return session.finish(Plan(steps), LockEdits())


def _only_locked(
    session: PlanSession, names: Sequence[str], hosts: Sequence[str], scope: Scope | None
) -> list[Step]:
    """Drop the lock entries of the names that mean no installed skill, as when `sync` fails."""
    installed, unreadable = receipts.select(names, hosts, scope, optional=names)
    absent = set(names) - {receipt.name for receipt in installed} - dict(unreadable).keys()
    absent = set(filter(is_package_name, absent))
    if not absent:
        return []
    notify = session.trust.notify
    _, unsynced, _ = read_status(sorted(absent), hosts, scope, notify, any_name=True)
    steps: list[Step] = []
    for skill in unsynced:
        came_only_with_it = skill.entry.automatic and absent.issuperset(skill.entry.collections)
        if skill.receipt or not (skill.name in absent or came_only_with_it):
            continue
        location = session.inspect(skill.target, skill.name)
        if location.integrity.present:
            sync = sync_command(skill.target.scope)
            remedy = f"run `{sync} {skill.name}` first, or delete the folder"
            error = occupied(location.path, "skillchop has not installed it here", remedy)
            steps.append(Refuse(name=skill.name, error=error, location=location))
        else:
            steps.append(Remove(name=skill.name, location=location))
    return steps


class _Folder:
    """One folder's skills, and those of them that the command may remove."""

    def __init__(
        self, session: PlanSession, selected: Sequence[Receipt], names: Sequence[str]
    ) -> None:
        target = selected[0].target
        target.check_contained()
        self._words = names
        self._named = [receipt.name for receipt in selected if receipt.name in names]
        self._skills = requirements.skills_in(target, session.lock_files.entries(target))
        self._requirements = requirements.requirements_among(self._skills)

        installed = {name: s for name, s in self._skills.items() if isinstance(s, Receipt)}
        members = [name for name in installed if installed[name].collections_among(names)]
        brought = reachable(members, self._requirements.__getitem__)
        concerned = [*self._named, *members, *filter(self._is_unclaimed, brought)]
        self._locations: dict[str, InstallLocation] = {}
        self.removals: dict[str, Remove] = {}
        for name in filter(installed.get, dict.fromkeys(concerned)):
            location = self._locations[name] = session.inspect(installed[name].target, name)
            if location.receipt and (name in self._named or self._is_unclaimed(name)):
                self.removals[name] = Remove(name=name, location=location)

    def steps(self, held: Collection[Node]) -> Iterator[Step]:
        """Yield the steps. What a skill needs stays if that skill does, even if it is only held."""
        going = {name for name, step in self.removals.items() if node_of(step) not in held}
        staying = [name for name in self._skills if name not in going]
        needed = reachable(staying, lambda name: set(self._requirements[name]) - set(self._named))
        remaining = {name: self._requirements[name] for name in needed}
        claimed = [name for name in remaining if not self._is_unclaimed(name)]
        unwanted = remaining.keys() - reachable(claimed, lambda name: remaining.get(name, ()))
        for name, location in self._locations.items():
            dependents = tuple(requirements.dependents_of(name, remaining))
            step = self.removals.get(name)
            if step and (name in self._named or not dependents):
                if orphans := self._orphans_of(name, unwanted):
                    step = step.noting(notes.Orphans(orphans, location.target))
                yield replace(step, needed_by=dependents)
            elif location.receipt:
                yield self._leaving_collections(location, location.receipt, dependents)

    def _is_unclaimed(self, name: str) -> bool:
        """Return whether nobody named the skill, and no collection that stays has it."""
        skill = self._skills[name]
        return skill.automatic and not self._staying_collections(name)

    def _staying_collections(self, name: str) -> tuple[str, ...]:
        skill = self._skills[name]
        going = skill.collections_among(self._words)
        return tuple(each for each in skill.collections if each not in going)

    def _orphans_of(self, name: str, unwanted: Collection[str]) -> tuple[str, ...]:
        """Return what stays, although it came only as a requirement of a skill that goes."""
        required = reachable([name], self._requirements.__getitem__)[1:]
        return tuple(other for other in required if other in unwanted)

    def _leaving_collections(
        self, location: InstallLocation, receipt: Receipt, dependents: tuple[str, ...]
    ) -> Step:
        """Return the step for a skill that stays, and only ceases to count as a member."""
        skill = self._skills[location.name]
        others = self._staying_collections(location.name)
        step = Keep(
            name=location.name,
            location=location,
            after=replace(receipt, collections=others),
            needed_by=dependents,
            notes=(notes.StaysInstalled(not skill.automatic, others, dependents),),
        )
        entry = location.entry
        if entry and entry.covers(location.target) and entry.collections != others:
            change = LockChange(entry, replace(entry, collections=others))
            if location.target.project:
                return amended(step, change)
            if entry.provider_id == receipt.provider_id:
                return replace(step, lock_change=change)
        return step
