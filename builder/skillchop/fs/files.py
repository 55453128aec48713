"""Digests, guarded reads, atomic writes, locks, and what a file's status tells."""

import errno
import hashlib
import logging
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillchop import limits
from skillchop.errors import SkillchopError

_log = logging.getLogger(__name__)
_DIGEST = re.compile("sha256:[0-9a-f]{64}")
_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT, which `stat` defines only on Windows
Stamp = tuple[int, int, int, int]
"""A file's size, inode, time of modification and time of change. No program can set the last."""


def digest_of(data: bytes) -> str:
    """Return `sha256:` and the SHA-256 of `data` in hexadecimal."""
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def digest_of_file(path: str | Path) -> str:
    """Return the digest of a file, without holding it in memory."""
    digest = hashlib.sha256()  # `hashlib.file_digest` takes twice as long for a small file.
    with open(path, "rb", buffering=0) as stream:
        while piece := stream.read(2**16):
            digest.update(piece)
    return f"sha256:{digest.hexdigest()}"


def is_digest(text: str) -> bool:
    """Return whether a text has the form that `digest_of` gives."""
    return bool(_DIGEST.fullmatch(text))


def hex_of(digest: str) -> str:
    """Return a digest without its `sha256:`."""
    return digest.removeprefix("sha256:")


def is_link(status: os.stat_result) -> bool:
    """Return whether an `lstat` result is a symbolic link or a Windows junction."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_junction(entry: os.DirEntry[str]) -> bool:
    """Return whether a folder's entry is a Windows junction. Elsewhere this takes no `stat`."""
    return os.name == "nt" and is_link(entry.stat(follow_symlinks=False))


def is_plain_folder(status: os.stat_result) -> bool:
    """Return whether an `lstat` result is a folder, and not a link to one."""
    return stat.S_ISDIR(status.st_mode) and not is_link(status)


def real_path(path: Path) -> Path:
    """Resolve links. Before Python 3.13, `Path.resolve` raises a RuntimeError for a circle."""
    return Path(os.path.realpath(path))


def walk(folder: str | Path, prefix: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Yield the relative path and `lstat` of all but the folders. Links are never followed."""
    pending = [(os.fspath(folder), prefix)]
    while pending:
        current, prefix = pending.pop()
        with os.scandir(current) as children:
            for child in children:
                status = child.stat(follow_symlinks=False)
                if is_plain_folder(status):
                    pending.append((child.path, f"{prefix}{child.name}/"))
                else:
                    yield prefix + child.name, status


def read_bounded(path: Path, limit: int) -> bytes:
    """Read a regular file of at most `limit` bytes."""
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise SkillchopError("invalid_input", f"{path} is not a regular file")
    if status.st_size > limit:
        message = f"{path} has {status.st_size:,} bytes; the limit is {limit:,}"
        raise SkillchopError("skillchop.limit_exceeded", message)
    return path.read_bytes()


def write_atomically(path: Path, data: bytes, *, private: bool = False, flush: bool = True) -> None:
    """Replace `path`, so that a reader or a crash finds the old bytes or the new ones.

    Without `flush`, that holds if the process is killed, but not if the power fails.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    mode = 0o600 if private else 0o666
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            if flush:
                stream.flush()
                os.fsync(stream.fileno())
        rename(staged, path)
        _log.debug("wrote %s", path)
    finally:
        staged.unlink(missing_ok=True)


def rename(path: str | Path, destination: str | Path) -> None:
    """Rename a file or a folder, over any file. On Windows, wait a little for one that is open."""
    deadline = time.monotonic() + limits.OPEN_FILE_SECONDS
    while True:
        try:
            os.replace(path, destination)
            return
        except PermissionError:
            if os.name != "nt" or time.monotonic() > deadline:
                raise
        time.sleep(0.02)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold a lock between processes. The system frees it when its holder dies."""
    import filelock  # It brings asyncio with it, which commands that only read can do without.

    path.parent.mkdir(parents=True, exist_ok=True)
    _log.debug("locking %s", path)
    try:
        held = filelock.FileLock(path).acquire(timeout=limits.LOCK_SECONDS)
    except filelock.Timeout:
        message = f"another skillchop has held {path} for over {limits.LOCK_SECONDS} seconds"
        hint = "wait for it to finish, then try again"
        raise SkillchopError(
            "deadline_exceeded", message, hint=hint, resolution="recover"
        ) from None
    with held:
        yield


def stamp_of(status: os.stat_result) -> Stamp:
    """Return the stamp that tells, as in git's index, that a file is untouched."""
    return status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def is_settled(stamp: Stamp, now: int) -> bool:
    """Return whether a change at `now` or later would give another stamp.

    A file system's clock moves in ticks, and two changes within one leave the same times.
    Windows gives the time of creation for that of change, so no stamp can be relied on there.
    """
    return os.name != "nt" and stamp[2] < now and stamp[3] < now


def same_mount(first: Path, second: Path) -> bool:
    """Return whether a file can be renamed from one existing folder into the other."""
    if first.stat().st_dev != second.stat().st_dev:
        return False
    # A bind mount shares its device. Linux compares the mounts before it looks for the file.
    absent = f".skillchop-{os.urandom(8).hex()}"
    try:
        os.rename(first / absent, second / absent)
    except OSError as error:
        return error.errno != errno.EXDEV
    return True
