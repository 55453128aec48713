"""Which folder a skill goes to, and who else reads that folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from skillchop.errors import SkillchopError
from skillchop.formats import stored
from skillchop.fs import environment, shell
from skillchop.fs.files import real_path
from skillchop.fs.paths import unportable
from skillchop.hosts import DISABLED, ENABLED, HOSTS, Host, Scope
from skillchop.hosts.loads import LoadKind, LoadPath
from skillchop.hosts.table import COMMON_HOSTS, DIR_PREFIX, PLUGIN_HOSTS
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, id_of, is_plugin

LOCK_FILE = "skillchop.lock"
USER_LOCK_FILE = "user.lock"


@dataclass(frozen=True)
class Target:
    """One host's folder, for the user or in one project."""

    host: str
    """A host's id, or `dir:PATH` for a folder that the user named."""
    folder: str
    project: str | None

    def __post_init__(self) -> None:
        paths = [path for path in (self.folder, self.project) if path is not None]
        is_known = self.host in HOSTS or self.host.startswith(DIR_PREFIX)
        if not is_known or any("\0" in p or not os.path.isabs(p) for p in paths):
            raise ValueError("it names an unknown host or no absolute folder")

    @classmethod
    def of(cls, host: Host, project: Path | None) -> Self:
        """Return a host's target in a project, or for the user."""
        if project:
            return cls(host.id, str(project / host.project), str(project))
        return cls(host.id, str(host.user_folder()), None)

    @classmethod
    def named(cls, host: str, project: Path | None) -> Self:
        """Return the target of a host's id or of `dir:PATH`, in a project or for the user."""
        if host in HOSTS:
            return cls.of(HOSTS[host], project)
        folder = os.path.abspath(Path(project or ".", host.removeprefix(DIR_PREFIX)))
        # The last separator keeps its receipts apart from those of a host that has this folder.
        return cls(host, os.path.join(folder, ""), str(project) if project else None)

    @property
    def scope(self) -> Scope:
        """Whether this is the user's folder or a project's."""
        return Scope.PROJECT if self.project else Scope.USER

    @property
    def lock_name(self) -> str:
        """The name of the lock file that lists its skills."""
        return LOCK_FILE if self.project else USER_LOCK_FILE

    @cached_property
    def is_in_use(self) -> bool:
        """Whether its host still has this folder. A variable can give the host another."""
        return Target.named(self.host, self.project_folder).key == self.key

    @cached_property
    def key(self) -> Path:
        """Where its skills really are: equal for hosts that share a folder, perhaps by a link."""
        return real_path(self.skills_folder())

    @cached_property
    def place(self) -> Path:
        """Where a skill has one version: in its project, or else in this one folder."""
        return real_path(Path(self.project)) if self.project else self.key

    def command(self, *words: str) -> str:
        """Return the command with these words, narrowed to this target, for hints."""
        return shell.join(["skillchop", *words, "--host", self.host, "--scope", self.scope])

    def skills_folder(self, *, enabled: bool = True) -> Path:
        """Return the folder of the skills that are enabled, or of those that are disabled."""
        return self._enabled_folder if enabled else self._disabled_folder

    @property
    def project_folder(self) -> Path | None:
        """Its project, if it is not the user's."""
        return Path(self.project) if self.project else None

    @cached_property  # A plan asks for each of its skills.
    def _enabled_folder(self) -> Path:
        if self.host in HOSTS:
            return Path(self.folder, ENABLED)
        return Path(self.folder)

    @cached_property
    def _disabled_folder(self) -> Path:
        return Path(f"{self._enabled_folder}{DISABLED.removeprefix(ENABLED)}")

    def path(self, name: str, *, enabled: bool = True) -> Path:
        """Return where a package is kept while it is enabled, or disabled."""
        return self.skills_folder(enabled=enabled) / id_of(name)

    @cached_property
    def loads_plugins(self) -> bool:
        """Whether this is the folder of a host that loads whole plugins."""
        return any(map(self.is_read_as, PLUGIN_HOSTS))

    def check_contained(self) -> None:
        """Raise if a link leads out of the project, whose files come from other people."""
        if self.project:
            for enabled in (True, False):
                require_inside(Path(self.project), self.skills_folder(enabled=enabled))

    @cached_property
    def folders_read(self) -> list[Path]:
        """Every folder from which this host loads skills here."""
        if self.host not in HOSTS:
            return [self.key]
        wanted = [each for each in HOSTS[self.host].skill_paths if each.is_skills_folder]
        return list(dict.fromkeys(real_path(path) for _, path in self._located(wanted)))

    def paths_read(self) -> list[tuple[LoadPath, Path]]:
        """Return all that this host reads here, each with where it is on this machine."""
        if self.host not in HOSTS:
            return [(LoadPath(LoadKind.SKILL, self.folder), self.key)]
        return list(self._located(HOSTS[self.host].load_paths))

    def _located(self, wanted: Iterable[LoadPath]) -> Iterator[tuple[LoadPath, Path]]:
        for each in wanted:
            paths = []
            if each.in_home:
                paths.append(HOSTS[self.host].under_home(each.path))
            if each.in_project and self.project:
                paths.append(Path(self.project, each.path))
            if each.path.endswith("*"):
                matches = (match for path in paths for match in path.parent.glob(path.name))
                paths = sorted(match for match in matches if match.name != DISABLED)
            for path in paths:
                yield each, path

    def is_read_as(self, host: str) -> bool:
        """Return whether this is that host's folder too."""
        if host not in self._is_read_as:
            self._is_read_as[host] = Target.named(host, self.project_folder).key == self.key
        return self._is_read_as[host]

    @cached_property  # A lock file asks for each of its skills.
    def _is_read_as(self) -> dict[str, bool]:
        return {self.host: True}

    def names_among(self, hosts: Iterable[str]) -> list[str]:
        """Return those of the hosts whose folder this is, as a lock file names them."""
        return [_as_stored(host, self.project_folder) for host in hosts if self.is_read_as(host)]

    def copies_seen(self, name: str) -> list[Path]:
        """Return the folders of this name that the host loads when it is started here."""
        paths = filter(os.path.isdir, (folder / id_of(name) for folder in self._folders_seen))
        return sorted(path for path in set(map(real_path, paths)) if loads_as(path, name))

    @cached_property  # `uninstall` and `disable` ask for each of their skills.
    def _folders_seen(self) -> set[Path]:
        if self.host not in HOSTS:
            return set(self.folders_read)
        return {*self.folders_read, *Target.named(self.host, current_project()).folders_read}

    @cached_property
    def also_seen_by(self) -> list[str]:
        """The other hosts that load this folder: the common ones, and those detected."""
        hosts = [host for host in HOSTS.values() if host in COMMON_HOSTS or host.is_detected()]
        others = [Target.of(host, self.project_folder) for host in hosts if host.id != self.host]
        return [other.host for other in others if self.key in other.folders_read]


def loads_as(folder: Path, name: str) -> bool:
    """Return whether a folder is of a package's kind. A skill and a plugin may have one id."""
    has_manifest = os.path.exists(folder / PLUGIN_MANIFEST)
    if is_plugin(name):
        return has_manifest
    return os.path.exists(folder / ENTRY_FILE if has_manifest else folder)


def targets_for(hosts: Iterable[str], project: Path | None) -> list[Target]:
    """Return the hosts' targets, one for each distinct folder."""
    targets: dict[Path, Target] = {}
    for host in hosts:
        target = Target.named(_as_stored(host, project), project)
        target.check_contained()
        targets.setdefault(target.key, target)
    return list(targets.values())


def _as_stored(host: str, project: Path | None) -> str:
    """Return a host as it is stored. In a project, `dir:PATH` is relative, for teammates."""
    if host in HOSTS:
        return host
    target = Target.named(host, project)
    folder = target.skills_folder()
    if not target.project:
        return f"{DIR_PREFIX}{folder}"
    host = DIR_PREFIX + Path(os.path.relpath(target.key, target.place)).as_posix()
    if unportable(host.removeprefix(DIR_PREFIX)):
        message = f"{LOCK_FILE} cannot name {folder}: it is no portable path below {target.project}"
        hint = "name a folder inside the project, or leave out --scope project"
        raise SkillchopError("invalid_input", message, hint=hint)
    return host


def require_inside(project: Path, path: Path) -> None:
    """Raise unless `path`, with its links followed, is among the project's files."""
    real = real_path(path)
    root = real_path(project)
    if not real.parent.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        raise SkillchopError(
            "invalid_input",
            f"{path} leaves the project's files through a link, to {real}",
            hint="remove the link; skillchop never follows one out of a project",
        )


def current_project() -> Path | None:
    """Return the nearest folder with a lock file or repository, else this one, but never home."""
    here = real_path(Path.cwd())
    home = real_path(Path.home())
    if here == home:
        return None
    for folder in (here, *here.parents):
        if folder == home:
            break
        if os.path.lexists(folder / LOCK_FILE) or os.path.lexists(folder / ".git"):
            return folder
    return here


def require_project() -> Path:
    """Return the current project, or raise in the home folder."""
    if project := current_project():
        return project
    message = "this is the home folder, not a project"
    hint = "run the command in the project's folder, or give --scope user"
    raise SkillchopError("missing_context", message, hint=hint)


@dataclass(frozen=True)
class _Choice:
    hosts: tuple[str, ...]


def last_choice() -> list[str]:
    """Return the hosts of the last install."""
    path = environment.config_folder() / "hosts.json"
    choice = stored.load(path, _Choice, if_damaged="delete it")
    if not choice:
        return []
    return [host for host in choice.hosts if host in HOSTS]


def remember_choice(hosts: Sequence[str]) -> None:
    """Store the hosts, as the default for the next install. A named folder is not remembered."""
    if known := tuple(host for host in hosts if host in HOSTS):
        stored.save(environment.config_folder() / "hosts.json", _Choice(known))


def detect_hosts() -> list[str]:
    """Return the hosts that have a folder in the user's home."""
    return [host.id for host in HOSTS.values() if host.is_detected()]
