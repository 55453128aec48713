"""Which hosts need a copy of a skill, and which copies are this machine's alone."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from skillchop.install.plan import notes
from skillchop.install.plan.finish.graph import RequirementGraph
from skillchop.install.plan.requests import Cause
from skillchop.install.plan.steps import (
    Action,
    Place,
    Refuse,
    Remove,
    SkillCopy,
    Step,
    by_folder,
    copy_of,
    folder_of,
)
from skillchop.install.state.targets import Target


def without_second_copies(steps: Sequence[Step], hosts: Sequence[str]) -> list[Step]:
    """Leave out a new copy if each of the named `hosts` that it is for reads another of the plan.

    A copy that is installed or locked already stays, and so does all that it requires.
    """
    if not hosts or len({folder_of(step) for step in steps} - {None}) < 2:
        return list(steps)
    optional = _needed_only_by(steps, _is_new_copy)
    by_name = defaultdict(list)
    for step in steps:
        if step.location and _will_be_loaded(step):
            by_name[step.name].append(step.location.target)

    @cache
    def readers_of(target: Target) -> list[Target]:
        own = filter(target.is_read_as, hosts)
        return [Target.named(host, target.project_folder) for host in own]

    left_out: set[SkillCopy] = set()
    told: defaultdict[SkillCopy, list[str]] = defaultdict(list)
    for name, targets in by_name.items():
        folders = [target.key for target in targets]
        served: list[Target] = []
        for target in reversed(targets):
            others = [folder for folder in folders if folder != target.key]
            readers = [*readers_of(target), *served]
            are_served = all(_first_read(reader, others) for reader in readers)
            if (name, target.key) in optional and readers_of(target) and are_served:
                left_out.add((name, target.key))
                folders = others
                served = readers
        for reader in served:
            told[name, _first_read(reader, folders)].append(reader.host)

    result = []
    for step in steps:
        if copy_of(step) in told:
            step = step.noting(notes.NoSecondCopy(tuple(told[copy_of(step)])))
        if copy_of(step) not in left_out:
            result.append(step)
    return result


def with_personal_copies_marked(steps: Sequence[Step], locked_hosts: Sequence[str]) -> list[Step]:
    """Mark each copy that `sync --host` brings, or that it brought, and what only those require.

    A copy ceases to be personal once the lock file names its host, or `locked_hosts` will.
    """

    def is_unnamed(step: Step) -> bool:
        return _is_unlocked(step) and not any(map(_target_of(step).is_read_as, locked_hosts))

    def is_personal(step: Step) -> bool:
        was_personal = bool(step.before and step.before.personal)
        return (was_personal or _cause_of(step) is Cause.LOCK_FILE) and is_unnamed(step)

    def may_be_personal(step: Step) -> bool:
        is_new_requirement = not step.before and _cause_of(step) is Cause.REQUIREMENT
        return is_personal(step) or (is_new_requirement and is_unnamed(step))

    personal: set[SkillCopy] = set()
    if any(map(is_personal, steps)):
        personal = _needed_only_by(steps, may_be_personal)
    result: list[Step] = []
    for step in steps:
        if not isinstance(step, Refuse | Remove) and step.after:
            is_marked = copy_of(step) in personal or is_personal(step)
            if step.after.personal != is_marked:
                step = replace(step, after=replace(step.after, personal=is_marked))
        result.append(step)
    return result


def _needed_only_by(steps: Sequence[Step], is_chosen: Callable[[Step], bool]) -> set[SkillCopy]:
    """Return the copies of the chosen steps, but for those that another in their folder needs."""
    chosen = set(map(copy_of, filter(is_chosen, steps)))
    for folder, neighbours in by_folder(steps).items():
        others = [step for step in neighbours if copy_of(step) not in chosen]
        chosen -= {(name, folder) for name, _ in RequirementGraph(neighbours).closure(others)}
    return chosen


def _first_read(reader: Target, folders: Sequence[Path]) -> Path | None:
    return next((folder for folder in folders if folder in reader.folders_read), None)


def _is_new_copy(step: Step) -> bool:
    is_new = isinstance(step, Place) and step.action is Action.INSTALL and not step.before
    return is_new and _is_unlocked(step)


def _is_unlocked(step: Step) -> bool:
    location = step.location
    if not location:
        return False
    return not (location.entry and location.entry.covers(location.target))


def _will_be_loaded(step: Step) -> bool:
    if isinstance(step, Refuse | Remove) or not (step.after and step.location):
        return False
    return step.location.enabled and not (isinstance(step, Place) and step.comes_disabled)


def _cause_of(step: Step) -> Cause | None:
    return step.candidate.request.cause if step.candidate else None


def _target_of(step: Step) -> Target:
    assert step.location
    return step.location.target
