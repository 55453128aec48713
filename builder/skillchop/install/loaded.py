"""Find what a host loads from a path, whoever placed it there. For `audit` and `status --all`."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillchop import limits
from skillchop.errors import SkillchopError
from skillchop.formats import decode, frontmatter
from skillchop.formats.tokens import cost_of
from skillchop.fs.files import read_bounded, real_path
from skillchop.hosts.loads import LoadKind, LoadPath
from skillchop.hosts.settings import enabled_by
from skillchop.install.state.inventory import files_on_disk, list_files
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, Kind, package_name
from skillchop.package.kinds import PLUGIN

# In lower case, as macOS and Windows match them. Droid loads MDX too, and Claude Code a plugin.
_MARKS = {ENTRY_FILE.lower(), "skill.mdx", ".claude-plugin"}

IsOpaque = Callable[[Path], bool]
"""Says whether a path must not be searched."""


@dataclass(frozen=True)
class SkillListing:
    """What a host tells its model of a skill in every session."""

    name: str
    tokens: int


@dataclass(frozen=True, order=True)
class HostItem:
    """One thing that a host loads: a folder, a file, or an entry in a file of settings."""

    path: Path
    kind: LoadKind
    name: str
    is_setting: bool = False


def items_at(
    path: Path, read_as: LoadPath, start: Path, is_opaque: IsOpaque = lambda path: False
) -> Iterator[HostItem]:
    """Yield what a host that was started in the folder `start` loads from one of its paths.

    What cannot be searched is yielded too, since it may hold anything: a folder or settings that
    cannot be read, and whatever `is_opaque`.
    """
    if is_opaque(path):
        yield HostItem(path, read_as.kind, path.name)
    elif read_as.kind is LoadKind.SETTINGS:
        yield from _enabled_in(path, start, is_opaque)
    elif read_as.is_skills_folder:
        yield from _skills_in(real_path(path), is_opaque)
    else:
        yield from _files_in(real_path(path), read_as, is_opaque)


def _skills_in(folder: Path, is_opaque: IsOpaque) -> Iterator[HostItem]:
    """Yield the outermost skills at any depth of a folder, also those hidden or behind links."""
    pending = [folder]
    seen = set()
    while pending:
        path = pending.pop()
        children = None if is_opaque(path) else _children_of(path)
        is_skill = children is None or any(child.name.lower() in _MARKS for child in children)
        if is_skill:
            yield HostItem(path, LoadKind.SKILL, path.name)
        if children and (path == folder or not is_skill) and real_path(path) not in seen:
            seen.add(real_path(path))
            pending += children


def _files_in(folder: Path, read_as: LoadPath, is_opaque: IsOpaque) -> Iterator[HostItem]:
    """Yield the files of a folder that are each one item. `git/commit.md` is `git:commit`."""
    suffix = read_as.suffix or ""
    pending = [folder]
    seen = set()
    while pending:
        parent = pending.pop()
        if real_path(parent) in seen:
            continue
        seen.add(real_path(parent))
        children = _children_of(parent)
        if children is None:
            yield HostItem(parent, read_as.kind, parent.name)
            continue
        for path in children:
            has_suffix = path.name.casefold().endswith(suffix)
            if not has_suffix and not read_as.at_any_depth:
                continue
            if os.path.isdir(path) and not is_opaque(path):
                if read_as.at_any_depth:
                    pending.append(path)
            elif is_opaque(path) or (has_suffix and not _is_placeholder(path, read_as)):
                yield HostItem(path, read_as.kind, _name_of(path.relative_to(folder), suffix))


def _is_placeholder(file: Path, read_as: LoadPath) -> bool:
    """Return whether a file only marks its folder: for git or Finder, or as a skill itself."""
    if read_as.kind is LoadKind.SKILL:
        return file.name.lower() in _MARKS
    return file.name in (".gitkeep", ".keep", ".gitignore", ".DS_Store")


def _name_of(file: Path, suffix: str) -> str:
    *folders, name = file.parts
    if folders and name.lower() in _MARKS:
        return ":".join(folders)
    if suffix and name.casefold().endswith(suffix):
        return ":".join([*folders, name[: -len(suffix)] or name])
    return ":".join([*folders, file.stem])


def _children_of(folder: Path) -> list[Path] | None:
    """Return what a folder holds, or None if it cannot be read. What is no folder holds nothing."""
    if not os.path.isdir(folder):
        return []
    try:
        return sorted(folder.iterdir(), reverse=True)
    except OSError:
        return None


def _enabled_in(file: Path, start: Path, is_opaque: IsOpaque) -> Iterator[HostItem]:
    if not os.path.isfile(file):
        return
    try:
        text = read_bounded(file, limits.DATA_BYTES).decode("utf-8-sig", errors="replace")
        settings = enabled_by(text, file.name)
    except (SkillchopError, OSError, ValueError):
        yield HostItem(file, LoadKind.SETTINGS, file.name)
        return
    for setting in settings:
        yield HostItem(file, setting.kind, setting.name, is_setting=True)
        if setting.is_skills_folder:
            folder = start / os.path.expanduser(setting.name)
            if not is_opaque(folder):
                yield from _skills_in(real_path(folder), is_opaque)


def listing_of(skill: Path) -> SkillListing:
    """Return the name in a skill's header, else its own, and its estimated tokens at start."""
    file = skill / ENTRY_FILE
    name = skill.name
    if os.path.exists(skill / PLUGIN_MANIFEST) and not os.path.exists(file):
        return _plugin_listing(skill)
    if os.path.isfile(skill):
        file = skill
        name = skill.stem
    with suppress(SkillchopError, OSError):
        data = read_bounded(file, limits.DOCUMENT_BYTES)
        fields = frontmatter.split(decode(data, ENTRY_FILE)).fields(ENTRY_FILE).text
        return SkillListing(frontmatter.text(fields, "name") or name, cost_of(data).always)
    return SkillListing(name, tokens=0)


def _plugin_listing(plugin: Path) -> SkillListing:
    name = package_name(Kind.PLUGIN, plugin.name)
    with suppress(SkillchopError, OSError):
        statuses = list_files(plugin)
        plain = [file for file in statuses if stat.S_ISREG(statuses[file].st_mode)]
        return SkillListing(name, PLUGIN.cost_of(files_on_disk(plugin, plain, ())).always)
    return SkillListing(name, tokens=0)
