"""Find every folder of a project from which some host could load a skill."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from skillchop import limits
from skillchop.fs.files import read_bounded, real_path
from skillchop.fs.litter import is_generated
from skillchop.fs.paths import parents
from skillchop.git import Repository
from skillchop.hosts import DISABLED, ENABLED, HOSTS

_log = logging.getLogger(__name__)
_HOST_FOLDERS = {Path(path).parts for host in HOSTS.values() for path in host.folders_in_project}
_SUBMODULE_PATH = re.compile(r'(?im)^\s*path\s*=\s*"?(.*?)/*"?\s*$')


class ProjectTree:
    """A project's files, as a teammate's clone would have them."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def shown(self, path: Path) -> str:
        """Return a path from the project's root."""
        return Path(os.path.relpath(path, self.root)).as_posix()

    def is_opaque(self, path: Path) -> bool:
        """Return whether a clone may hold other files here than this checkout does.

        That is so behind a link that leads nowhere or out of the project, and in a submodule that
        is not checked out.
        """
        if not os.path.lexists(path):
            return False
        real = real_path(path)
        is_inside = real.is_relative_to(self.root) and os.path.exists(real)
        return not is_inside or real in self._empty_submodules

    def is_tracked(self, path: Path) -> bool:
        """Return whether a clone would have this. Without git, anything may have come with it."""
        git, shown = self._repository, self.shown(path)
        return not git or git.tracks(shown) or any(map(git.tracked, parents(shown)))

    def host_folders(self) -> Iterator[tuple[Path, Path]]:
        """Yield each folder in which a host could start, with a folder of skills that it has.

        That is any folder, as in a monorepo. A plain `skills/` counts only at the top.
        """
        for start, subfolders, files in os.walk(self.root):
            names = {name.casefold() for name in (*subfolders, *files)}
            hosts = [parts for parts in _HOST_FOLDERS if names.intersection(parts[:1])]
            if Path(start) == self.root:
                hosts.append(())
            for parts in sorted(hosts):
                for last in (ENABLED, DISABLED):
                    for folder in self._matches(Path(start), (*parts, last)):
                        _log.debug("search %s", folder)
                        yield Path(start), folder
            subfolders[:] = [
                name for name in sorted(subfolders) if self._is_searched(Path(start, name))
            ]

    def _is_searched(self, folder: Path) -> bool:
        if is_generated(f"{folder.name}/"):
            return self.is_tracked(folder)
        return folder.name != ".git"

    def _matches(self, folder: Path, parts: Sequence[str]) -> Iterator[Path]:
        """Yield the paths of these parts in any case, as macOS and Windows match them.

        What is opaque is yielded in place of what may lie behind it.
        """
        if not parts or self.is_opaque(folder):
            yield folder
        elif folder.is_dir():
            for name in sorted(os.listdir(folder)):
                if name.casefold() == parts[0]:
                    yield from self._matches(folder / name, parts[1:])

    @cached_property
    def _repository(self) -> Repository | None:
        return Repository.around(self.root)

    @cached_property
    def _empty_submodules(self) -> set[Path]:
        if not (file := self.root / ".gitmodules").is_file():
            return set()
        text = read_bounded(file, limits.DATA_BYTES).decode(errors="replace")
        folders = (self.root / path for path in _SUBMODULE_PATH.findall(text))
        return {folder for folder in folders if os.path.isdir(folder) and not os.listdir(folder)}
