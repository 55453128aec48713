"""What each host gets of a plugin.

A host that loads no plugins gets the plugin's listed skills. One that does never has both the
plugin and one of its skills: the plan removes the one to make way for the other.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from skillchop.errors import SkillchopError
from skillchop.hosts.table import PLUGIN_HOSTS
from skillchop.install.plan import notes
from skillchop.install.plan.candidates import Candidate
from skillchop.install.plan.finish.graph import arranged
from skillchop.install.plan.requests import Cause, Exact, Request
from skillchop.install.plan.resolve import Resolver
from skillchop.install.plan.steps import (
    Amend,
    Keep,
    Place,
    Refuse,
    Remove,
    SkillCopy,
    Step,
    by_folder,
    copy_of,
    hold,
    intended,
    refuse,
)
from skillchop.install.state import receipts, requirements
from skillchop.install.state.locations import InstallLocation, occupied
from skillchop.install.state.lockfile import LockFiles
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.selection import Selection, twin_of
from skillchop.install.state.targets import Target
from skillchop.model import ENTRY_FILE, id_of, is_plugin
from skillchop.model.graphs import reachable
from skillchop.model.records import Component, ComponentKind, PackageRecord

Inspect = Callable[[Target, str], InstallLocation]
_FOR_THE_WHOLE = f"to have it whole, install it with --host {' or '.join(PLUGIN_HOSTS)}"


def shares_of(request: Request, resolver: Resolver) -> list[notes.SkillsOnly]:
    """Return what a host that loads no plugins gets of one, and of those that it needs."""
    [target] = request.targets
    candidate = resolver.resolve(replace(request, links=False))
    marketplace = resolver.catalog.marketplace() if target.is_read_as("codex") else None

    def record_of(name: str) -> PackageRecord:
        return resolver.skill_named(name) or resolver.catalog.skill(name)

    is_other_version = candidate.fingerprint != record_of(candidate.name).fingerprint
    if isinstance(request.wanted, Exact) and (is_other_version or candidate.standing.yanked):
        reason = "its skills have versions of their own"
        raise _nothing_for(target, f"{candidate.name} {candidate.label}", reason, "name no version")
    shares = []
    for name in reachable([candidate.name], lambda name: record_of(name).requires):
        record = record_of(name)
        left_out = tuple(part for part in record.components if not _is_listed(part, record))
        shares.append(notes.SkillsOnly(name, target, record.skills, left_out, marketplace))
    if not any(share.skills for share in shares):
        hint = _FOR_THE_WHOLE
        if marketplace:
            hint += f"; Codex can add it from the marketplace of {marketplace.base_url}"
        raise _nothing_for(target, candidate.name, "it holds no listed skill", hint)
    return shares


def for_other_hosts(steps: Sequence[Step]) -> tuple[list[Step], list[Step]]:
    """Set apart each plugin's refusal for a host that loads none. It holds no other step."""
    others: list[Step] = []
    refusals: list[Step] = []
    for step in steps:
        location = step.location
        if not (is_plugin(step.name) and location) or location.target.loads_plugins:
            others.append(step)
        elif isinstance(step, Refuse):
            refusals.append(step)
        elif isinstance(step, Place):
            reason = "only its catalog can give its skills"
            hint = f"install {step.name} from its catalog; or, {_FOR_THE_WHOLE}"
            refusals.append(refuse(step, _nothing_for(location.target, step.name, reason, hint)))
        else:
            others.append(step)
    return others, refusals


def with_swaps(steps: Sequence[Step], lock_files: LockFiles, inspect: Inspect) -> list[Step]:
    """Return the steps, changed so that no folder ends with both a plugin and one of its skills."""
    has_plugins = any(is_plugin(step.name) for step in steps) or receipts.has_plugins()
    changes: dict[SkillCopy, Step] = {}
    for folder, neighbours in by_folder(steps).items():
        location = neighbours[0].location
        if not (location and location.target.loads_plugins):
            continue
        entries = lock_files.entries(location.target)
        if has_plugins or any(map(is_plugin, entries)):
            present = requirements.skills_in(location.target, entries)
            changed = _HostFolder(location.target, neighbours, present, inspect).changed_steps()
            changes |= {(step.name, folder): step for step in changed}
    kept = [step for step in steps if copy_of(step) not in changes]
    return [*changes.values(), *kept]


def with_swaps_arranged(steps: list[Step]) -> list[Step]:
    """Hold both halves of a swap if either is held, and put each removal before all else."""
    while holds := _holds_of_swaps(steps):
        steps = arranged([holds.get(copy_of(step), step) for step in steps])
    return sorted(steps, key=lambda step: not makes_way(step))


def makes_way(step: Step) -> bool:
    """Return whether a step is the first half of a swap."""
    return isinstance(step, Remove) and bool(step.makes_way_for)


class _HostFolder:
    """One folder of a host that loads plugins: what it has or locks, and what the plan brings."""

    def __init__(
        self, target: Target, steps: Sequence[Step], present: dict[str, Selection], inspect: Inspect
    ) -> None:
        self._target = target
        self._present = present
        self._inspect = inspect
        self._steps = {step.name: step for step in steps}
        self._arriving = {
            step.name: (step.candidate, step.after)
            for step in steps
            if isinstance(step, Place | Amend | Keep) and step.candidate and step.after
        }
        self._changed: dict[str, Step] = {}

    def changed_steps(self) -> list[Step]:
        """Return the steps that are new, or that take the place of one of the same name."""
        for name in filter(is_plugin, self._arriving):
            self._swap_for_plugin(name)
        for name in filter(is_plugin, self._present):
            if name not in self._arriving:
                self._swap_for_skills(name)
        for name in self._arriving:
            if self._is_new(name):
                self._claim_folder(name)
        return list(self._changed.values())

    def _is_new(self, name: str) -> bool:
        return name not in self._changed and not isinstance(self._present.get(name), Receipt)

    def _swap_for_plugin(self, name: str) -> None:
        """Remove the skills that a plugin holds, and place none of them."""
        candidate, plugin = self._arriving[name]
        for skill, present in self._present.items():
            is_held = _holds(plugin, skill, present) and candidate.shares_catalog(present.origin)
            if is_held and _may_go(present, candidate):
                self._remove(skill, name)
        for skill, (_, receipt) in self._arriving.items():
            is_held = _holds(plugin, skill, receipt) and candidate.shares_catalog(receipt.origin)
            if is_held and self._is_new(skill):
                self._leave_out(skill, name)

    def _swap_for_skills(self, name: str) -> None:
        """Remove a plugin if one of its skills is asked for by itself. Or else they stay in it."""
        plugin = self._present[name]
        skills = {}
        for skill, (candidate, receipt) in self._arriving.items():
            is_held = _holds(plugin, skill, receipt) and candidate.shares_catalog(plugin.origin)
            if is_held and self._is_new(skill):
                skills[skill] = candidate
        goes = any(_may_go(plugin, each) and self._ousts(each, name) for each in skills.values())
        for skill in sorted(skills):
            if goes:
                self._remove(name, skill)
            else:
                self._leave_out(skill, name)

    def _ousts(self, skill: Candidate, plugin: str) -> bool:
        """Return whether the user or the lock file wants a skill in the place of its plugin."""
        request = skill.request
        if request.cause is Cause.LOCK_FILE:
            location = self._inspect(self._target, plugin)
            return not (location.entry and location.entry.covers(self._target))
        is_for_this_host = any(target.key == self._target.key for target in request.targets)
        is_named = request.cause is Cause.NAMED and not request.with_all
        return is_for_this_host and (is_named or id_of(plugin) in request.collections)

    def _claim_folder(self, name: str) -> None:
        """Refuse a package if a skill and a plugin that are strangers would share one folder."""
        twin = twin_of(name)
        step = self._changed.get(twin) or self._steps.get(twin)
        if isinstance(step, Remove):
            self._remove(twin, name)
            return
        is_left_out = twin in self._changed and isinstance(step, Keep)
        if twin in self._present and not is_left_out:
            uninstall = self._target.command("uninstall", twin)
            reason = f"it is the folder of {twin}"
            remedy = f"to replace it, first run `{uninstall}`"
        elif twin in self._arriving and is_plugin(twin):
            reason = f"{twin} needs the same folder"
            remedy = "install only one of the two for this host"
        else:
            return
        error = occupied(self._target.path(name), reason, remedy)
        self._changed[name] = refuse(self._steps[name], error)

    def _remove(self, name: str, successor: str) -> None:
        step = self._changed.get(name) or self._steps.get(name)
        if not isinstance(step, Remove):
            step = Remove(name=name, location=self._inspect(self._target, name))
        if is_plugin(name) and not step.makes_way_for:
            step = replace(step, needed_by=self._left_wanting(name))
        successors = tuple(dict.fromkeys((*step.makes_way_for, successor)))
        self._changed[name] = replace(step, makes_way_for=successors)

    def _left_wanting(self, plugin: str) -> tuple[str, ...]:
        """Return the packages that need a plugin, or one of its skills that does not come."""
        lost = {plugin, *self._present[plugin].skills}.difference(self._arriving)
        present = self._present.items()
        return tuple(sorted(name for name, each in present if lost.intersection(each.requires)))

    def _leave_out(self, skill: str, plugin: str) -> None:
        step = self._steps[skill]
        note = notes.InPlugin(skill, plugin, self._target, is_locked=skill in self._present)
        self._changed[skill] = Keep(name=skill, requested=step.requested, notes=(note,))


def _holds(plugin: Selection, name: str, skill: Selection) -> bool:
    """Return whether a plugin has a skill of its catalog in it.

    An unsigned catalog also gives namesakes, by their folders. There the folder or the text tells.
    """
    if plugin.origin.is_signed or is_plugin(name):
        return name in plugin.skills
    if not (isinstance(plugin, Receipt) and isinstance(skill, Receipt)):
        return name in plugin.skills
    is_inside = PurePosixPath(str(skill.origin.folder)).is_relative_to(str(plugin.origin.folder))
    has_its_text = skill.digests.get(ENTRY_FILE) in plugin.digests.values()
    return has_its_text or (is_inside and name in plugin.skills)


def _may_go(present: Selection, successor: Candidate) -> bool:
    """Only `install` replaces a link, and `sync` changes no lock entry."""
    cause = successor.request.cause
    if not isinstance(present, Receipt):
        return cause is not Cause.LOCK_FILE
    return not present.link or cause in (Cause.NAMED, Cause.COLLECTION)


def _holds_of_swaps(steps: Sequence[Step]) -> dict[SkillCopy, Step]:
    """Return the hold of each half of a swap whose other half is held."""
    by_key = {copy_of(step): step for step in steps}
    holds: dict[SkillCopy, Step] = {}
    for (name, folder), step in by_key.items():
        removal = intended(step)
        if not (isinstance(removal, Remove) and removal.makes_way_for):
            continue
        successors = [
            by_key[each, folder] for each in removal.makes_way_for if (each, folder) in by_key
        ]
        refused = [each for each in successors if isinstance(each, Refuse)]
        if isinstance(step, Refuse):
            for each in successors:
                if isinstance(each, Place):
                    held = hold(each, step.error)
                    holds[each.name, folder] = replace(held, because=notes.InTheWay(name))
        elif refused and len(refused) == len(successors):
            held = hold(removal, refused[0].error)
            holds[name, folder] = replace(held, because=notes.StaysFor(refused[0].name))
    return holds


def _is_listed(component: Component, plugin: PackageRecord) -> bool:
    return component.kind == ComponentKind.SKILL and component.name in plugin.skills


def _nothing_for(target: Target, plugin: str, reason: str, hint: str) -> SkillchopError:
    message = f"{target.host} gets nothing of {plugin}: it loads no whole plugins, and {reason}"
    return SkillchopError("skillchop.nothing_for_host", message, hint=hint)
