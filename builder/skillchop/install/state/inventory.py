"""List and read the files in a skill's folder: as they are now, or as they were installed."""

import logging
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from skillchop import limits
from skillchop.errors import SkillchopError
from skillchop.fs.files import digest_of, digest_of_file, read_bounded, walk
from skillchop.install.state.receipts import Receipt
from skillchop.package.files import PackageFiles

_log = logging.getLogger(__name__)


def list_files(skill: Path) -> dict[str, os.stat_result]:
    """Return a skill's files and links, or raise if they are more than a skill may have."""
    files = dict(islice(walk(skill), limits.BUNDLE_FILES + 1))
    if len(files) > limits.BUNDLE_FILES:
        message = f"{skill} has more than {limits.BUNDLE_FILES:,} files"
        raise SkillchopError("skillchop.limit_exceeded", message)
    return files


def executables_among(files: Mapping[str, os.stat_result]) -> set[str]:
    """Return the files that their owner may run. Windows does not say."""
    return {name for name in files if os.name == "posix" and files[name].st_mode & stat.S_IXUSR}


def files_on_disk(skill: Path, names: Iterable[str], executables: Iterable[str]) -> PackageFiles:
    """Return these plain files of a skill's folder, as they are now."""
    digests = {name: digest_of_file(skill / name) for name in names}

    def read(name: str) -> bytes:
        return read_bounded(skill / name, limits.FILE_BYTES)

    return PackageFiles.read_by(read, digests, executables)


def files_as_installed(
    receipt: Receipt, spare_copies: Callable[[], Iterable[PackageFiles]] = tuple
) -> PackageFiles:
    """Return the files that a receipt names. One that was edited or deleted since is lost.

    `spare_copies` are asked for such a file, one by one, until one has it.
    """

    def copies_of(name: str) -> Iterator[bytes | None]:
        for enabled in (True, False):
            path = receipt.target.path(receipt.name, enabled=enabled) / name
            with suppress(OSError, SkillchopError):
                if path.is_file():
                    yield read_bounded(path, limits.FILE_BYTES)
        for files in spare_copies():
            yield files.read(name)

    def read(name: str) -> bytes | None:
        for data in copies_of(name):
            if data is not None and digest_of(data) == receipt.digests[name]:
                return data
        _log.debug("%s of %s %s is lost", name, receipt.name, receipt.label)
        return None

    return PackageFiles.read_by(read, receipt.digests, receipt.executables)
