"""Move, copy and delete a skill's folder, and carry the user's files from one to the next.

`journal` records a change before these make it.
"""

import logging
import os
import shutil
import stat
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from skillchop.errors import SkillchopError
from skillchop.fs.files import is_link, is_plain_folder, rename
from skillchop.fs.litter import is_worthless
from skillchop.fs.paths import folded, parents

_log = logging.getLogger(__name__)


def move(path: Path, destination: Path) -> None:
    """Rename a file or a folder, and log it."""
    _log.debug("move %s to %s", path, destination)
    rename(path, destination)


def copy_folder(path: Path, destination: Path) -> None:
    """Copy a folder with its modes and links. A copy that fails is deleted."""
    _log.debug("copy %s to %s", path, destination)
    if path.is_symlink():
        make_link(destination, os.readlink(path))
        return
    try:
        shutil.copytree(path, destination, symlinks=True, copy_function=_copy_data)
    except shutil.Error as failed:
        delete(destination)
        _, _, reason = failed.args[0][0]  # It lists every file that failed.
        raise OSError(reason) from None


def make_link(path: Path, folder: str) -> None:
    """Make a symbolic link to a folder."""
    _log.debug("link %s to %s", path, folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.symlink_to(folder, target_is_directory=True)
    except OSError as refused:
        message = f"the system refuses to make a link to {folder}: {refused.strerror}"
        hint = "leave out --link to install a copy; on Windows, links need Developer Mode"
        raise SkillchopError("skillchop.io_error", message, hint=hint) from None


def make_writable(path: Path) -> None:
    """Make a path writable, so that it can be moved, emptied or, on Windows, deleted."""
    status = path.lstat()
    blocks = stat.S_ISDIR(status.st_mode) or os.name == "nt"
    if blocks and not is_link(status) and ~status.st_mode & stat.S_IRWXU:
        path.chmod(status.st_mode | stat.S_IRWXU)


def delete(path: Path) -> None:
    """Delete a file or a folder, even a read-only one. Links are not followed."""
    with suppress(OSError):  # Most often it is an empty work folder.
        path.rmdir()
    if not os.path.lexists(path):
        return
    make_writable(path)
    if is_link(path.lstat()) or not path.is_dir():
        _log.debug("remove %s", path)
        path.unlink()
        return
    for child in sorted(os.listdir(path)):
        delete(path / child)
    path.rmdir()


def clashing(added: Iterable[str], signed: Collection[str]) -> list[str]:
    """Return the added files that cannot lie beside the signed ones, on some file system."""
    files = set(map(folded, signed))
    folders = {folder for name in files for folder in parents(name)}

    def clashes(name: str) -> bool:
        return name in files or name in folders or not files.isdisjoint(parents(name))

    return [name for name in added if clashes(folded(name))]


def carry(source: Path, destination: Path, signed: Collection[str]) -> None:
    """Move all that is not `signed` from one copy of a skill to another, if its place is free.

    Each move is one rename, so this can be cut off, repeated, or undone by carrying back. Compiled
    Python is left: it could stand in for a script that has changed.
    """
    signed_folders = {folder for name in signed for folder in parents(name)}

    def carry_folder(prefix: str) -> None:
        for child in sorted(os.listdir(source / prefix)):
            name = prefix + child
            if name in signed or child == "__pycache__" or is_worthless(name):
                continue
            old = source / name
            new = destination / name
            if name not in signed_folders and not os.path.lexists(new):
                new.parent.mkdir(parents=True, exist_ok=True)
                move(old, new)
            elif _is_folder(old) and (_is_folder(new) or not os.path.lexists(new)):
                carry_folder(f"{name}/")

    if _is_folder(source) and not destination.is_symlink():
        carry_folder("")


def _is_folder(path: Path) -> bool:
    return os.path.lexists(path) and is_plain_folder(path.lstat())


def _copy_data(source: str, destination: str) -> None:
    if os.path.isfile(source):  # A pipe or socket holds nothing.
        with open(source, "rb") as original, open(destination, "xb") as copy:
            shutil.copyfileobj(original, copy)
            copy.flush()
            os.fsync(copy.fileno())  # The original is deleted next, and may be the user's only one.
        shutil.copystat(source, destination)
