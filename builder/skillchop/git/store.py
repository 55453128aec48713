"""A bare repository in the cache, into which one remote is fetched.

Its settings name no remote, so they hold no credential, and git fetches nothing unasked. Deleting
it loses nothing. Only a command that has its lock writes to it, and objects are never rewritten.
"""

import logging
import os
import re
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from skillchop import limits
from skillchop.fs import environment
from skillchop.fs.files import digest_of, hex_of, locked, rename
from skillchop.git.process import isolated, run_git
from skillchop.git.transfer import REMOTE, Remote, Transfer, TransferFailed, bytes_in, pack_bytes

_log = logging.getLogger(__name__)

DERIVED = "derived"
_FETCH = (
    *("fetch", "--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head"),
    "--no-auto-maintenance",
)
_SETTINGS = {
    "fetch.unpackLimit": "1",
    "fetch.writeCommitGraph": "false",
}
# What git says of a repository with the other hash: by protocol 2, by protocol 0, and if static.
_OTHER_HASH = re.compile("mismatched algorithms|object format|bad revision '[0-9a-f]{64}'")
# What a killed git leaves behind.
_LEFTOVERS = ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*", "objects/pack/*.keep", "shallow_*")


class Store:
    """One such repository. A remote has one for its files, and one for its history."""

    def __init__(self, remote: Remote, purpose: str) -> None:
        self.remote = remote
        name = hex_of(digest_of(os.fsencode(remote.url)))[:24]
        self.folder = environment.cache_folder() / "repositories" / f"{name}.{purpose}"
        self._has_fetched = False

    def environment(self) -> dict[str, str]:
        """Return the environment in which git reads this repository, and reaches no other."""
        return isolated({}) | {"GIT_DIR": str(self.folder)}

    def git(self, *arguments: str, stdin: str = "") -> str | None:
        """Return what a command prints that only reads, or None if it fails."""
        if not self.folder.is_dir():
            return None
        given = os.fsencode(stdin)
        done = run_git(self.folder, *arguments, environment=self.environment(), stdin=given)
        if done.returncode:
            return None
        return os.fsdecode(done.stdout)

    def start(
        self, arguments: Sequence[str], wanted: Sequence[str], settings: Mapping[str, str] = {}
    ) -> "Fetch":
        """Take the lock, and start to fetch these refspecs."""
        return Fetch(self, [*_FETCH, *arguments, "--stdin", REMOTE], wanted, settings)

    def prepare(self) -> None:
        """With the lock held, make the repository, or clear it of what a killed command left."""
        packs = len(list(self.folder.glob("objects/pack/*.pack")))
        is_overgrown = (
            packs > limits.GIT_CACHE_PACKS or pack_bytes(self.folder) > limits.GIT_CACHE_BYTES
        )
        if not (self.folder / "HEAD").is_file() or (is_overgrown and not self._has_fetched):
            self.start_over("sha1")
        for pattern in _LEFTOVERS:
            for leftover in self.folder.glob(pattern):
                _remove(leftover)
        self._has_fetched = True
        self.mark_used()

    def start_over(self, object_format: str) -> None:
        """With the lock held, replace the repository by an empty one. Its `HEAD` comes last."""
        _discard(self.folder)
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # Some are private.
        for folder in ("objects/pack", "refs"):
            (self.folder / folder).mkdir(parents=True, exist_ok=True)
        settings = "[core]\nrepositoryformatversion = 1\nbare = true\n"
        settings += f"[extensions]\nobjectformat = {object_format}\n"
        (self.folder / "config").write_bytes(settings.encode())
        (self.folder / "HEAD.new").write_bytes(b"ref: refs/unborn\n")
        rename(self.folder / "HEAD.new", self.folder / "HEAD")

    def other_hash(self) -> str:
        """Return the object format that the repository does not have."""
        if b"sha256" in (self.folder / "config").read_bytes():
            return "sha1"
        return "sha256"

    def discard(self) -> None:
        """Delete a repository that is damaged."""
        with locked(lock_of(self.folder)):
            _discard(self.folder)

    def drop_if_empty(self) -> None:
        """With the lock held, leave nothing of a first fetch that failed."""
        has_objects = any(self.folder.glob("objects/pack/*.idx")) or any(
            self.folder.glob("objects/??")
        )
        if not has_objects:
            _discard(self.folder)

    def mark_used(self) -> None:
        """Keep it from being the first to go when the cache is full."""
        with suppress(OSError):
            os.utime(self.folder)

    def make_room(self) -> None:
        """Delete the other repositories that were used longest ago, until the cache fits."""
        used = {}
        for folder in self.folder.parent.iterdir():
            with suppress(FileNotFoundError):
                used[folder] = folder.stat().st_mtime
        total = 0
        for folder in sorted(used, key=used.__getitem__, reverse=True):
            total += pack_bytes(folder) + bytes_in(folder / DERIVED)
            may_be_in_use = time.time() - used[folder] < limits.GIT_FETCH_SECONDS
            if total > limits.GIT_CACHE_BYTES and not may_be_in_use:
                _log.debug("making room: deleting %s", folder)
                _discard(folder)


class Fetch:
    """A fetch that is under way. It holds its store's lock until `wait` or `end`."""

    def __init__(
        self,
        store: Store,
        arguments: Sequence[str],
        wanted: Sequence[str],
        settings: Mapping[str, str],
    ) -> None:
        self._store = store
        self._arguments = arguments
        self._wanted = "".join(f"{refspec}\n" for refspec in wanted)
        self._settings = {**_SETTINGS, **settings}
        with ExitStack() as stack:
            stack.enter_context(locked(lock_of(store.folder)))
            store.prepare()
            stack.callback(store.drop_if_empty)
            self._transfer = self._start()
            self._lock = stack.pop_all()

    def wait(self) -> None:
        """Wait for the objects, or raise."""
        try:
            self._wait()
            self._store.make_room()
        finally:
            self.end()

    def end(self) -> None:
        """Give up, unless the fetch has finished, and free the lock."""
        self._transfer.end()
        self._lock.close()

    def _wait(self) -> None:
        try:
            self._transfer.wait()
        except TransferFailed as failure:
            if not _OTHER_HASH.search(failure.message):
                raise
            self._store.start_over(self._store.other_hash())
            self._transfer = self._start()
            self._transfer.wait()

    def _start(self) -> Transfer:
        store = self._store
        return Transfer(store.remote, store.folder, self._arguments, self._settings, self._wanted)


def lock_of(folder: Path) -> Path:
    """Return the lock of a store."""
    return folder.parent.parent / "locks" / folder.name


def _discard(folder: Path) -> None:
    """Without its `HEAD`, what a kill leaves of a repository counts as none."""
    _remove(folder / "HEAD")
    for pack in folder.glob("objects/pack/*"):
        _remove(pack)
    shutil.rmtree(folder, ignore_errors=True)


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.chmod(0o600)  # Windows keeps a file that is read-only.
        file.unlink()
