"""Files that were fetched and matched their signed digest, kept so as not to fetch them again."""

import logging
import os
from contextlib import suppress

from skillchop import limits
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.fs.files import digest_of, hex_of, is_digest, read_bounded

_log = logging.getLogger(__name__)


class FileCache:
    """A bounded folder of files by digest. No fault of it stops a command.

    A file is hashed whenever it is read, so one that is damaged or half written is only a miss.
    """

    def __init__(self, *, writable: bool) -> None:
        self._folder = environment.cache_folder() / "files"
        self._writable = writable
        self._added_bytes = 0

    def has(self, digest: str) -> bool:
        """Return whether there is an entry for a digest, which may yet prove damaged."""
        return is_digest(digest) and os.path.exists(self._folder / hex_of(digest))

    def get(self, digest: str, limit: int) -> bytes | None:
        """Return the file with this digest, or None."""
        if self.has(digest):
            with suppress(OSError, SkillchopError):
                path = self._folder / hex_of(digest)
                data = read_bounded(path, limit)
                if digest_of(data) == digest:
                    if self._writable:
                        os.utime(path)
                    return data
            _log.debug("the cache's copy of %s is damaged", digest)
        return None

    def add(self, digest: str, data: bytes) -> None:
        """Keep a file that the caller found to have this digest."""
        if not self._writable or self._added_bytes + len(data) > limits.DOWNLOAD_CACHE_BYTES:
            return
        path = self._folder / hex_of(digest)
        try:
            if not self._added_bytes:
                self._folder.mkdir(0o700, parents=True, exist_ok=True)  # A catalog may be private.
            self._added_bytes += len(data)
            path.write_bytes(data)
        except OSError as failed:
            _log.debug("%s is not cached: %s", digest, failed.strerror)
            with suppress(OSError):
                path.unlink()

    def trim(self) -> None:
        """Delete the least recently used files that are over the bound, if any file was added."""
        if not self._added_bytes:
            return
        with suppress(OSError), os.scandir(self._folder) as entries:
            files = [(entry.stat(), entry.path) for entry in entries]
            kept_bytes = 0
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
                kept_bytes += status.st_size
                if kept_bytes > limits.DOWNLOAD_CACHE_BYTES:
                    _log.debug("remove %s", path)
                    os.unlink(path)
