"""Merge a lock file in which git found a conflict: by entry, three ways, from git's own stages."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from skillchop.diagnostics import Location
from skillchop.errors import DecisionNeeded, InvalidSource, SkillchopError
from skillchop.fs.files import real_path
from skillchop.git import Repository
from skillchop.install.state import lock_format, lockfile
from skillchop.install.state.lockfile import LockEntry, LockRewrite

_STAGES = 1, 2, 3  # The common ancestor, ours and theirs.


class MergeSide(StrEnum):
    """A side of a conflict, as git calls it. In a rebase, `theirs` is the user's own commit."""

    OURS = "ours"
    THEIRS = "theirs"


class _ClashError(Exception):
    """Both sides changed one thing, each in its own way."""


def merged(project: Path | None, prefer: MergeSide | None) -> LockRewrite | None:
    """Return the merge of a lock file that is no JSON, or None if no merge made it so."""
    data = lockfile.bytes_of(project) or b""
    stages = _stages_of(real_path(lockfile.path_of(project)))
    if not any(stages):
        if line := lock_format.conflict_line(data):
            raise InvalidSource.of(
                "lock.invalid",
                at=Location(lockfile.shown(project), line),
                message="it has a merge conflict, and git cannot give its two sides",
                hint="restore it from a commit, or edit it to keep one entry for each skill",
            )
        return None

    base, ours, theirs = (_by_place(stage, project) for stage in stages)
    entries: dict[str, tuple[LockEntry, ...]] = {}
    clashes = {}
    for place in sorted({*ours, *theirs}):
        name, _ = place
        sides = {MergeSide.OURS: ours.get(place), MergeSide.THEIRS: theirs.get(place)}
        try:
            entry = _merged_entry(base.get(place), ours.get(place), theirs.get(place), prefer)
        except _ClashError:
            clashes[name] = " and ".join(_described(sides))
            continue
        if entry and entry.hosts:
            entries[name] = lockfile.grouped([*entries.get(name, ()), entry])
    if clashes:
        raise _undecided(clashes, project)
    return LockRewrite(project, entries, data)


def _stages_of(file: Path) -> list[bytes]:
    """Return each stage of a file that is not merged yet. One that git lacks is empty."""
    try:
        repository = Repository.around(file.parent)
    except SkillchopError:
        return []
    if not repository:
        return []
    objects = (f":{stage}:./{file.name}" for stage in _STAGES)
    return [repository.run("cat-file", "blob", name, optional=True) for name in objects]


def _by_place(data: bytes, project: Path | None) -> dict[tuple[str, str], LockEntry]:
    """Return entries by all that has one version: a project's skill, or the user's on one host."""
    if not data:
        return {}
    by_place = {}
    for name, entries in lockfile.parse(data, project).items():
        for entry in entries:
            if project:
                by_place[name, ""] = entry
            else:
                by_place |= {(name, host): replace(entry, hosts=(host,)) for host in entry.hosts}
    return by_place


def _merged_entry(
    base: LockEntry | None,
    ours: LockEntry | None,
    theirs: LockEntry | None,
    prefer: MergeSide | None,
) -> LockEntry | None:
    """Merge what was selected as one value, and the hosts and the reasons each by themselves."""
    if not (ours and theirs):
        return _changed_side(base, ours, theirs, prefer, lambda entry: entry)
    chosen = _changed_side(base, ours, theirs, prefer, _content_of)
    assert chosen
    hosts: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    was_exact = False
    was_automatic = True
    if base:
        hosts = base.hosts
        collections = base.collections
        was_exact = base.exact
        was_automatic = base.automatic
    exact = chosen.exact
    if ours.fingerprint == theirs.fingerprint and ours.exact != theirs.exact:
        exact = not was_exact
    automatic = chosen.automatic
    if ours.automatic != theirs.automatic:
        automatic = not was_automatic
    return replace(
        chosen,
        exact=exact,
        automatic=automatic,
        hosts=_merged_set(hosts, ours.hosts, theirs.hosts),
        collections=_merged_set(collections, ours.collections, theirs.collections),
    )


def _changed_side(
    base: LockEntry | None,
    ours: LockEntry | None,
    theirs: LockEntry | None,
    prefer: MergeSide | None,
    value_of: Callable[[LockEntry], object],
) -> LockEntry | None:
    """Return the side that changed a value, or else the preferred one."""
    old, our_value, their_value = (entry and value_of(entry) for entry in (base, ours, theirs))
    if their_value in (old, our_value):
        return ours
    if our_value == old or prefer is MergeSide.THEIRS:
        return theirs
    if prefer is MergeSide.OURS:
        return ours
    raise _ClashError


def _content_of(entry: LockEntry) -> object:
    """Two commits with the same files are no clash."""
    return replace(entry.origin, commit=None), entry.version, entry.fingerprint


def _merged_set(
    base: tuple[str, ...], ours: tuple[str, ...], theirs: tuple[str, ...]
) -> tuple[str, ...]:
    removed = set(base) - (set(ours) & set(theirs))
    return tuple(sorted({*ours, *theirs} - removed))


def _described(sides: Mapping[MergeSide, LockEntry | None]) -> Iterator[str]:
    for side, entry in sides.items():
        if entry:
            yield f"{side} has {entry.label} from {entry.origin.address or entry.provider_id}"
        else:
            yield f"{side} removes it"


def _undecided(clashes: Mapping[str, str], project: Path | None) -> DecisionNeeded:
    listed = "; ".join(f"{name}, where {how}" for name, how in clashes.items())
    command = lock_format.sync_command(lockfile.scope_of(project))
    return DecisionNeeded(
        "skillchop.lock_clash",
        f"both sides of the merge changed an entry of {lockfile.shown(project)}: {listed}",
        hint=f"run `{command} --prefer ours` or `{command} --prefer theirs`; all else is merged",
        data={"clashes": list(clashes)},
    )
