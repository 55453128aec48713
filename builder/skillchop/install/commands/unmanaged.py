"""`status --all`: everything that each host loads here, whoever placed it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from skillchop import limits
from skillchop.errors import SkillchopError
from skillchop.fs.files import read_bounded, real_path
from skillchop.fs.litter import is_generated
from skillchop.hosts import HOSTS, Scope
from skillchop.hosts.loads import LoadKind, LoadPath
from skillchop.install import loaded
from skillchop.install.loaded import HostItem
from skillchop.install.state import inventory, receipts
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.targets import Target, current_project, detect_hosts
from skillchop.model import ENTRY_FILE, is_plugin
from skillchop.model.powers import Power
from skillchop.package.files import PackageFiles


@dataclass(frozen=True)
class UnmanagedItem:
    """A skill that skillchop did not place, or anything else that a host loads."""

    name: str
    kind: LoadKind
    path: Path
    scope: Scope
    hosts: tuple[str, ...]
    powers: tuple[Power, ...] | None
    """None unless it is a skill's folder or a Markdown file, and can be read."""


@dataclass(frozen=True)
class HostLoad:
    """What one host loads when it starts."""

    host: str
    skills: int
    tokens: int


@dataclass(frozen=True)
class HostContents:
    """What lies in the hosts' folders, besides what the receipts say."""

    unmanaged: list[UnmanagedItem]
    shadows: dict[tuple[str, tuple[Path, ...]], list[str]]
    """The hosts that find one name in several folders, by that name and those folders."""
    loads: list[HostLoad]


def read_host_contents(
    installed: Sequence[InstallLocation],
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
) -> HostContents:
    """Search all that the hosts read. The filters narrow the lists, but not what a host loads."""
    project = current_project()
    listing_of = cache(loaded.listing_of)
    readers: defaultdict[HostItem, list[str]] = defaultdict(list)
    shadows = defaultdict(list)
    loads = []
    for host, items in _items_by_host(hosts, installed, project).items():
        for item in items:
            readers[item].append(host)
        by_name = defaultdict(list)
        for real in {real_path(item.path) for item in items if item.kind is LoadKind.SKILL}:
            by_name[listing_of(real).name].append(real)
        for name, copies in sorted(by_name.items()):
            if len(copies) > 1 and (not names or name in names):
                shadows[name, tuple(sorted(copies))].append(host)
        if listings := [listing_of(copy) for copies in by_name.values() for copy in copies]:
            loads.append(HostLoad(host, len(listings), sum(each.tokens for each in listings)))

    replaced = {real_path(location.path) for location in installed if not location.installed}
    placed = (receipt.target.path(receipt.name) for receipt in receipts.select()[0])
    ours = set(map(real_path, placed)) - replaced
    unmanaged = []
    for item, its_hosts in sorted(readers.items()):
        path = item.path
        name = item.name
        if item.kind is LoadKind.SKILL:
            name = listing_of(real_path(path)).name
        own_scope = Scope.PROJECT if project and path.is_relative_to(project) else Scope.USER
        is_selected = scope in (None, own_scope) and (not names or name in names)
        if is_selected and real_path(path) not in ours:
            powers = _powers(item)
            kind = item.kind
            if kind is LoadKind.SKILL and is_plugin(name):
                kind = LoadKind.PLUGIN
            unmanaged.append(UnmanagedItem(name, kind, path, own_scope, (*its_hosts,), powers))
    return HostContents(unmanaged, dict(shadows), loads)


def _items_by_host(
    hosts: Sequence[str], installed: Iterable[InstallLocation], project: Path | None
) -> dict[str, set[HostItem]]:
    """Return what these hosts load, or else those in use, and one for each item of no other."""

    @cache
    def items_at(read_as: LoadPath, path: Path) -> list[HostItem]:
        return list(loaded.items_at(path, read_as, start=project or Path.home()))

    def items_of(host: str) -> set[HostItem]:
        paths = Target.named(host, project).paths_read()
        return {item for read_as, path in paths for item in items_at(read_as, path)}

    if hosts:
        return {host: items_of(host) for host in hosts}
    in_use = [*detect_hosts(), *(location.target.host for location in installed)]
    by_host = {host: items_of(host) for host in dict.fromkeys(in_use)}
    covered = {item for items in by_host.values() for item in items}
    for host in HOSTS:
        items = items_of(host)
        if not items <= covered:
            by_host[host] = items
            covered |= items
    return by_host


def _powers(item: HostItem) -> tuple[Power, ...] | None:
    path = item.path
    try:
        if item.kind is LoadKind.SKILL and path.is_dir():
            names = [name for name in inventory.list_files(path) if not is_generated(name)]
            files = {name: (path / name).stat() for name in names if (path / name).is_file()}
            return inventory.files_on_disk(path, files, inventory.executables_among(files)).powers
        if path.suffix.lower() == ".md":  # A command or an agent declares them as a skill does.
            return PackageFiles.of({ENTRY_FILE: read_bounded(path, limits.FILE_BYTES)}, ()).powers
    except (SkillchopError, OSError):
        return None
    return None
