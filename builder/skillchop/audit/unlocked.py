"""Judge what a host would load from a project, besides the copies that the lock file places.

A skill or a command is an error, and anything else a warning, until the user allows its name.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

from skillchop.audit.catalogs import LockedSkill
from skillchop.audit.folders import HostPath, ProjectTree
from skillchop.diagnostics import Diagnostic, Location, error, warning
from skillchop.fs import shell
from skillchop.fs.files import real_path
from skillchop.hosts.loads import LoadKind, LoadPath
from skillchop.install import loaded
from skillchop.install.loaded import HostItem
from skillchop.install.state.targets import LOCK_FILE
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST
from skillchop.policy.rules import Policy

_MUST_BE_LOCKED = (LoadKind.SKILL, LoadKind.COMMAND)


@dataclass
class UnlockedItems:
    """All that hosts load from places which the lock file does not name."""

    inside_locked: set[Path]
    """What a host that is started inside a locked skill loads there. It must have been signed."""
    links: defaultdict[LockedSkill, list[Path]] = field(default_factory=lambda: defaultdict(list))
    """The links to each locked skill, which are that skill."""
    allowed: list[HostItem] = field(default_factory=list)
    warned_of: list[HostItem] = field(default_factory=list)
    findings: list[Diagnostic] = field(default_factory=list)


def find_unlocked(
    tree: ProjectTree,
    host_paths: Iterable[HostPath],
    locked: Sequence[LockedSkill],
    allowed_names: Collection[str],
    policy: Policy | None,
) -> UnlockedItems:
    """Search these paths and the lock file's own folders, and sort what is not locked there.

    Only the `policy` that the user named admits anything.
    """
    if policy:
        allowed_names = policy.unlocked
    allowing = partial(_allowing, policy)
    places = {place: skill for skill in locked for place in skill.places}
    copies = dict(places)
    for skill in locked:
        copies |= {real_path(copy): skill for copy in skill.copies if copy.is_symlink()}
    locked_names = {skill.name for skill in locked}
    outside, inside_locked = _search(host_paths, places, tree)
    unlocked = UnlockedItems(inside_locked)
    for item in outside:
        if item.path not in places and (linked := _linked_skill(item, copies, locked_names)):
            unlocked.links[linked].append(item.path)
            continue
        taken_name = None
        if item.kind is LoadKind.SKILL:
            names = {item.name, loaded.listing_of(item.path).name}
            taken_name = min(names & locked_names, default=None)
        if item.name in allowed_names and not taken_name:
            unlocked.allowed.append(item)
        elif item.kind in _MUST_BE_LOCKED:
            unlocked.findings.append(_stray(item, tree, taken_name, allowing([item])))
        else:
            unlocked.warned_of.append(item)

    for path, group in groupby(unlocked.warned_of, key=lambda item: item.path):
        items = list(group)
        unlocked.findings.append(_unchecked(path, items, tree, allowing(items)))
    return unlocked


def _search(
    host_paths: Iterable[HostPath], places: Collection[Path], tree: ProjectTree
) -> tuple[list[HostItem], set[Path]]:
    """Return what lies in no locked place or could hide something, and `inside_locked`."""
    # Several hosts read most paths, and in the same way.
    searched = {
        HostPath(start, path, read_as._replace(path="", in_home=True))
        for start, path, read_as in host_paths
    }
    for folder in {place.parent for place in places}:
        searched.add(HostPath(tree.root, folder, LoadPath(LoadKind.SKILL, path="")))
    by_path = defaultdict(set)
    inside_locked = set()
    for start, path, read_as in searched:
        for item in loaded.items_at(path, read_as, start, tree.is_opaque):
            if _is_below(start, places) and _is_below(item.path, places):
                inside_locked.add(item.path)
            else:
                by_path[item.path].add(item)

    outside = []
    for path, items in by_path.items():
        if tree.is_opaque(path):  # It is reported once, for the worst that it may hide.
            outside.append(min(items, key=lambda item: list(LoadKind).index(item.kind)))
        elif not (os.path.isdir(path) and _is_below(path, places)):
            # A link that makes a command of a locked skill's file does not sign the command.
            outside += items
    return sorted(outside), inside_locked


def _is_below(path: Path, places: Collection[Path]) -> bool:
    return path in places or any(above in places for above in path.parents)


def _linked_skill(
    item: HostItem, copies: Mapping[Path, LockedSkill], locked_names: Collection[str]
) -> LockedSkill | None:
    """Return the locked skill whose folder or `SKILL.md` this is, even before `sync` places it."""
    if item.kind not in _MUST_BE_LOCKED or item.is_setting:
        return None
    real = real_path(item.path)
    if real.name == ENTRY_FILE:
        real = real.parent
    elif item.kind is LoadKind.COMMAND:
        return None
    skill = copies.get(real)
    poses_as_another = skill and item.name != skill.name and item.name in locked_names
    if poses_as_another:
        return None
    return skill


def _stray(item: HostItem, tree: ProjectTree, taken_name: str | None, allowing: str) -> Diagnostic:
    path = item.path
    shown = tree.shown(path)
    at = Location(shown)
    if tree.is_opaque(path):
        message = f"{shown} is {_what_hides(path)}, so it could hold any {item.kind}"
        hint = "commit the files themselves, check the submodule out, or remove it"
        return error("audit.unsearchable", at=at, message=message, hint=hint)
    if os.path.exists(path / ENTRY_FILE):
        at = Location(f"{shown}/{ENTRY_FILE}")
    if taken_name:
        message = f"{shown} has the name of {taken_name}, which {LOCK_FILE} does not place there"
        hint = f"remove it, or install {taken_name} for this host with --scope project"
    elif item.kind is LoadKind.COMMAND:
        message = f"{shown} gives a host the command {item.name}, which can do all that a skill can"
        hint = f"remove it, or add {allowing}"
    else:
        kind = "plugin" if os.path.exists(path / PLUGIN_MANIFEST) else "skill"
        message = f"{shown} is a {kind} that {LOCK_FILE} does not name"
        hint = f"remove it, install it with --scope project, or add {allowing}"
    return error("audit.unlocked", at=at, message=message, hint=hint)


def _unchecked(
    path: Path, items: Sequence[HostItem], tree: ProjectTree, allowing: str
) -> Diagnostic:
    """Return the one warning about all that a file gives a host."""
    shown = tree.shown(path)
    if tree.is_opaque(path):
        message = f"{shown} is {_what_hides(path)}, so it could give a host anything"
    elif items[0].kind is LoadKind.SETTINGS:
        message = f"{shown} cannot be parsed, so it could give a host anything"
    else:
        named = ", ".join(f"the {item.kind} {item.name}" for item in items)
        message = f"{shown} gives a host what nobody signed: {named}"
    hint = f"review it; then remove it, or add {allowing}"
    return warning("audit.unchecked", at=Location(shown), message=message, hint=hint)


def _what_hides(path: Path) -> str:
    if path.is_symlink():
        return f"a link to {os.readlink(path)}, which this checkout does not hold"
    return "a submodule that is not checked out"


def _allowing(policy: Policy | None, items: Iterable[HostItem]) -> str:
    names = dict.fromkeys(item.name for item in items)
    if policy:
        return f"{', '.join(names)} to `unlocked` in the policy that --policy names"
    return shell.join(word for name in names for word in ("--allow", name))
