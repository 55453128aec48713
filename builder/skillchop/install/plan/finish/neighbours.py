"""Note how each step of a plan bears on other skills, and on hosts that share its folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from skillchop.errors import SkillchopError
from skillchop.fs.files import real_path
from skillchop.install.plan import notes
from skillchop.install.plan.notes import Note
from skillchop.install.plan.steps import Disable, Place, Refuse, Remove, Step, intended
from skillchop.install.state import requirements
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.lockfile import LockFiles
from skillchop.install.state.targets import Target, detect_hosts, last_choice, loads_as
from skillchop.model import ENTRY_FILE, id_of, is_plugin
from skillchop.model.graphs import reachable
from skillchop.package.kinds import nested_skills_of


def with_neighbour_notes(steps: Sequence[Step], lock_files: LockFiles) -> list[Step]:
    """Add notes on duplicate, missing and unneeded skills, and on hosts that share a folder."""
    neighbours = _Neighbours(steps, lock_files)
    return [step.noting(*neighbours.notes_on(step)) for step in steps]


class _Neighbours:
    """The hosts' folders as they will be once the plan has been taken."""

    def __init__(self, steps: Sequence[Step], lock_files: LockFiles) -> None:
        self._lock_files = lock_files
        self._placed = [step for step in steps if isinstance(step, Place)]
        self._coming = {_real_path_of(step.location): step for step in self._placed}
        coming_receipts = {path: step.after for path, step in self._coming.items()}
        self._unmet = notes.UnmetRequirements(coming_receipts)
        self._going = {_real_path_of(step.location) for step in steps if isinstance(step, Remove)}
        self._readers_of = cache(_readers_of)

    def notes_on(self, step: Step) -> Iterator[Note]:
        if isinstance(step, Remove):
            yield from self._on_removal(step)
            return
        receipt = step.after or step.before
        if receipt and not isinstance(step, Refuse):
            yield from self._unmet.of(receipt)
        if isinstance(step, Disable) and step.needed_by:
            yield notes.StillNeededBy(step.needed_by)
            return
        placing = intended(step)
        if step.needed_by and (isinstance(placing, Place) or not step.requested):
            yield notes.NeededBy(step.needed_by)
        if isinstance(placing, Place):
            yield from self._on_lacking_files(placing)
            yield from self._on_dropped_requirements(placing)
            if placing.location.enabled and not placing.comes_disabled:
                yield from self._on_placing(placing)

    def _on_removal(self, step: Remove) -> Iterator[Note]:
        target = step.location.target
        if step.makes_way_for:
            yield notes.MakesWay(step.name, step.makes_way_for)
        if step.needed_by:
            yield notes.StillNeededBy(step.needed_by)
        if sharing := tuple(filter(target.is_read_as, target.also_seen_by)):
            yield notes.AlsoGoesFor(sharing)
        if losing := tuple(
            each.host for each in self._readers_of(target) if self._loses(each, step)
        ):
            yield notes.LastCopyOf(losing)
        for path in target.copies_seen(step.name):
            if path not in self._going:
                yield notes.StillFound(target.host, path)

    def _loses(self, reader: Target, step: Remove) -> bool:
        if is_plugin(step.name):  # It has never loaded that.
            return False
        return step.location.enabled and self._going.issuperset(reader.copies_seen(step.name))

    def _on_placing(self, step: Place) -> Iterator[Note]:
        target = step.location.target
        if target.also_seen_by:
            yield notes.AlsoReadBy(tuple(target.also_seen_by))
        for other in sorted(self._copies(step.name, target) - {_real_path_of(step.location)}):
            yield notes.Duplicate(target.host, other)
        nested = nested_skills_of(step.files)
        if is_plugin(step.name):
            nested = list(step.after.skills)
        for name in nested:
            if self._copies(name, target):
                yield notes.NestedDuplicate(name)
        for name in step.candidate.refers_to:
            is_explained = name in nested or name in step.after.requires
            if not is_explained and not self._copies(name, target):
                yield notes.MissingReference(name, target.host)

    def _on_lacking_files(self, step: Place) -> Iterator[Note]:
        # A link to a whole skill has its own note, if the host lacks that skill.
        whole_skills = {f"{name}/{ENTRY_FILE}" for name in step.candidate.refers_to}
        missing = []
        for file in step.candidate.lacks:
            path = file.installed_as
            if path in whole_skills:
                continue
            if not path or not self._will_hold(step.location.target, path):
                missing.append(file.written)
        if missing:
            yield notes.MissingFiles(tuple(missing))

    def _will_hold(self, target: Target, path: str) -> bool:
        """Return whether a host's folder will have a file or folder such as `other/notes.md`."""
        skill, _, name = path.partition("/")
        folder = _followed(target.key / skill)
        if coming := self._coming.get(folder):
            return any(f"{file}/".startswith(f"{name}/") for file in coming.files.digests)
        return folder not in self._going and os.path.exists(folder / name)

    def _on_dropped_requirements(self, step: Place) -> Iterator[Note]:
        if not step.before:
            return
        dropped = [name for name in step.before.requires if name not in step.after.requires]
        if not dropped:
            return
        target = step.location.target
        yield notes.RequirementsDropped(tuple(dropped))
        if orphans := self._orphans_among(dropped, target):
            yield notes.Orphans(orphans, target)

    def _orphans_among(self, names: Sequence[str], target: Target) -> tuple[str, ...]:
        """Return those of these skills, and of their requirements, that nobody will want."""
        skills = requirements.skills_in(target, self._lock_files.entries(target))
        needs = requirements.requirements_among(skills)
        for step in self._placed:
            if step.location.target.key == target.key:
                skills[step.name] = step.after
                needs[step.name] = list(step.after.requires)

        def required_by(name: str) -> list[str]:
            return needs.get(name, [])

        asked_for = [name for name, skill in skills.items() if not skill.is_only_required]
        wanted = set(reachable(asked_for, required_by))
        return tuple(
            name for name in reachable(names, required_by) if name in skills.keys() - wanted
        )

    def _copies(self, name: str, target: Target) -> set[Path]:
        """Return the skills of this name that a host will find."""
        paths = (_followed(folder / id_of(name)) for folder in target.folders_read)
        return {path for path in paths if self._will_load_as(path, name)}

    def _will_load_as(self, path: Path, name: str) -> bool:
        if coming := self._coming.get(path):
            return is_plugin(coming.name) == is_plugin(name)
        return path not in self._going and loads_as(path, name)


def _readers_of(target: Target) -> list[Target]:
    """Return the hosts that the user has or last chose, and that read this other host's folder."""
    known = set(detect_hosts())
    with suppress(SkillchopError, OSError):
        known.update(last_choice())
    hosts = [host for host in target.also_seen_by if host in known and not target.is_read_as(host)]
    return [Target.named(host, target.project_folder) for host in hosts]


def _real_path_of(location: InstallLocation) -> Path:
    if not location.enabled:
        return real_path(location.path)
    return _followed(location.target.key / id_of(location.name))


def _followed(path: Path) -> Path:
    """Return the real path of something whose folder is real already."""
    return real_path(path) if os.path.islink(path) else path
