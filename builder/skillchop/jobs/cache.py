"""Keep the results of jobs on disk, by a key made from their inputs.

The cache's folder is not trusted, since CI may restore one that a pull request wrote. Each file
starts with an HMAC of all the rest, which is checked first. The rest is MessagePack, and is only
ever decoded as the type that the caller names.
"""

import hashlib
import hmac
import logging
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import msgspec

from skillchop.fs import environment
from skillchop.model.sources import LocalPath

_log = logging.getLogger(__name__)
T = TypeVar("T")
_FORMAT = "skillchop cache, version 3"
_OUR_PACKAGES = ("skillchop", "skillchop.site_templates")
_TAG_BYTES = _KEY_BYTES = hashlib.sha256().digest_size
_LENGTH_BYTES = 8
# What MessagePack cannot hold: a file name that is not UTF-8, or an integer of over 64 bits.
_UNENCODABLE = (UnicodeEncodeError, OverflowError)


class Cache:
    """A cache that keeps nothing."""

    def key_of(self, inputs: object) -> bytes:
        """Return the key of a job, or of other inputs."""
        return b""

    def get(self, key: bytes, kind: type[T]) -> T | None:
        """Return the result under `key`, or None for a miss."""
        return None

    def store(self, key: bytes, result: object) -> None:
        """Add a result, which `save` will write."""

    def save(self) -> None:
        """Write the results that were got or stored, and so drop the others."""

    def attachments(self) -> Path | None:
        """Return a folder for large data. The caller checks it against digests in a result."""
        return None


class DiskCache(Cache):
    """One stage's results, in one file. What is damaged, forged or unwritable is a miss.

    Neither keys nor results say where the checkout is, so they also serve a clone elsewhere.
    """

    def __init__(self, file: Path, root: Path, secret: bytes) -> None:
        self._file = file
        self._root, self._secret = os.path.join(root, ""), secret
        self._encode = msgspec.msgpack.Encoder(enc_hook=self._as_builtin).encode
        self._decoders: Callable[[Any], Any] = cache(
            partial(msgspec.msgpack.Decoder, dec_hook=self._as_local_path)
        )
        self._stored = self._read()
        self._used: dict[bytes, bytes | memoryview] = {}
        self._has_news = False

    def key_of(self, inputs: object) -> bytes:
        """Return a hash of all the values in `inputs`."""
        try:
            return hashlib.sha256(self._encode(inputs)).digest()
        except _UNENCODABLE:
            return os.urandom(_KEY_BYTES)

    def get(self, key: bytes, kind: type[T]) -> T | None:
        """Decode the result under `key` as a `kind`."""
        if key not in self._stored:
            return None
        try:
            result: T = self._decoders(kind).decode(self._stored[key])
        except msgspec.ValidationError as invalid:
            _log.debug("a result in %s is not of its type: %s", self._file, invalid)
            return None
        self._used[key] = self._stored[key]
        return result

    def store(self, key: bytes, result: object) -> None:
        """Encode a result."""
        with suppress(*_UNENCODABLE):
            self._used[key] = self._encode(result)
            self._has_news = True

    def save(self) -> None:
        """Write the file anew, unless it would be the same."""
        if not self._has_news and len(self._used) == len(self._stored):
            return
        parts = []
        for key, data in self._used.items():
            parts += [key + len(data).to_bytes(_LENGTH_BYTES), data]
        with suppress(OSError):
            self._file.unlink(missing_ok=True)  # If it is a link, we must not write through it.
            with open(self._file, "xb", buffering=2**20) as stream:
                stream.writelines([self._tag(parts), *parts])

    def attachments(self) -> Path | None:
        """Return the folder beside the file, unless it cannot be used."""
        return _real_folder(self._file.with_suffix(".attachments"))

    def _read(self) -> dict[bytes, memoryview]:
        try:
            if self._file.is_symlink() or not self._file.is_file():
                return {}
            content = memoryview(self._file.read_bytes())
        except (OSError, MemoryError):
            return {}
        tag, rest = content[:_TAG_BYTES], content[_TAG_BYTES:]
        if not hmac.compare_digest(tag, self._tag([rest])):
            _log.debug("%s is damaged, forged or from another builder", self._file)
            return {}
        results, start = {}, _KEY_BYTES + _LENGTH_BYTES
        while rest:
            end = start + int.from_bytes(rest[_KEY_BYTES:start])
            results[bytes(rest[:_KEY_BYTES])], rest = rest[start:end], rest[end:]
        return results

    def _tag(self, parts: Iterable[bytes | memoryview]) -> bytes:
        heading = f"{_FORMAT}\n{self._file.name}\n{builder_digest()}\n"
        tag = hmac.new(self._secret, heading.encode(), "sha256")
        for part in parts:
            tag.update(part)
        return tag.digest()

    def _as_builtin(self, value: object) -> object:
        match value:
            case LocalPath():
                return value.removeprefix(self._root)
            case partial():
                return value.func, value.args, value.keywords
            case FunctionType():
                return value.__module__, value.__qualname__
        raise NotImplementedError(f"a job cannot be given a {type(value).__name__}")

    def _as_local_path(self, kind: type, path: Any) -> LocalPath:
        return LocalPath(path if os.path.isabs(path) else self._root + path)


def cache_folder(name: str, secret: bytes) -> Path | None:
    """Return the folder of the cache called `name`, unless it cannot be used."""
    # Each secret has its own folder, so that no command replaces results that it cannot read.
    own = hmac.new(secret, f"{_FORMAT}: {name}".encode(), "sha256").hexdigest()[:24]
    return _real_folder((environment.cache_folder() / "work").resolve() / own)


def _real_folder(folder: Path) -> Path | None:
    """Make a folder of the cache, or return None. A link would have us write elsewhere."""
    with suppress(OSError, RuntimeError):
        if folder.resolve() == folder:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            return folder
    _log.debug("%s is not used, since it is a link or cannot be made", folder)
    return None


@cache
def builder_digest() -> str:
    """Return a digest that changes with Python, our code and templates, and any library.

    It does not depend on where or when they were installed.
    """
    digest = hashlib.sha256(f"{sys.version}\n{sys.platform}\n".encode())
    for top in (import_module(name).__path__[0] for name in _OUR_PACKAGES):
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
            for name in sorted(names):
                with open(path := f"{folder}/{name}", "rb", buffering=0) as stream:
                    data = stream.read()
                digest.update(f"{path.removeprefix(top)} {len(data)}\n".encode() + data)
    for folder in sys.path:
        with suppress(OSError):
            libraries = sorted(name for name in os.listdir(folder) if name.endswith(".dist-info"))
            digest.update(os.fsencode("".join(libraries)))
    return digest.hexdigest()
