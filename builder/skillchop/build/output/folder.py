"""Turn the last site into the new one while it is being served, and lose nobody's file.

The folder itself is never replaced, since a mount or a server may hold on to it. New files are
renamed in first, then changed ones, then the signed root; only then do old files go. So the root
that is in place always has every file that it leads to.
"""

import logging
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path

from msgspec import Struct

from skillchop import limits
from skillchop.build.output.last_site import (
    INNER_WORK_FOLDER,
    LastSite,
    take_inventory,
    take_stamps,
)
from skillchop.build.output.modes import Modes, missing_folders, renew_own_folders, set_mode
from skillchop.build.output.staging import StagingDir
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.fs.files import (
    Stamp,
    digest_of,
    digest_of_file,
    locked,
    read_bounded,
    rename,
    same_mount,
    write_atomically,
)
from skillchop.fs.litter import is_worthless
from skillchop.fs.paths import folded, parents
from skillchop.jobs.pool import JobPool
from skillchop.model import layout
from skillchop.trust import checksums
from skillchop.trust.root import SignedRoot, verify_root

_log = logging.getLogger(__name__)
_LIST_HEADER = "skillchop output, version 1"
_PLACED_LAST = (layout.ROOT, *layout.SIGNATURE_FILES)
# Each build has a staging folder of its own, since a worker of a killed build may still write.
_STAGING_PREFIX = "draft"


class Placer(Enum):
    """Which command places a site. A mirror is stricter about the files that count as its own."""

    BUILD = "a build"
    MIRROR = "the mirror"


@contextmanager
def replacing(folder: Path, pool: JobPool, placer: Placer = Placer.BUILD) -> Iterator[StagingDir]:
    """Yield a staging folder whose site replaces the one in `folder`, unless the block raises."""
    site = folder.resolve()
    state = _state_folder(site)
    to_make = missing_folders(site)
    with locked(state / "lock"):
        (state / ".gitignore").write_bytes(b"*\n")
        work = state
        if site.exists() and not same_mount(state, site):
            work = site / INNER_WORK_FOLDER
        staged = work / f"{_STAGING_PREFIX}-{os.urandom(8).hex()}"
        written = state / "written"  # The files of the last build that finished.
        placing = work / "placing"  # Those of both sites, while one turns into the other.
        try:
            for abandoned in work.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            inode = _inode_of(site)
            own = set(_read_list(placing))
            # With no root, the user may have emptied a mirror's folder and put it to another use.
            if placer is Placer.BUILD or (site / layout.SIGNED_ROOT).exists():
                own.update(_read_list(written))
            old_files = _replaceable_files(site, own, placer)
            modes = Modes.found_at(staged)
            last = LastSite(site, old_files, modes.file, pool.cache_of(_stage_of(site)))
            staging = StagingDir(staged, last)
            yield staging
            if old_files and _inode_of(site) != inode:  # What was kept is gone.
                raise staging.changed("")
            new_files = staging.digests.keys()
            staged.mkdir(parents=True, exist_ok=True)
            _write_list(placing, old_files.keys() | new_files)
            placed_at = placing.stat().st_ctime_ns
            _place(staged, site, old_files, old_files.keys() - new_files, placer)
            set_mode(site, last.unchecked & new_files, modes.file)
            set_mode(site, _folders_of(new_files), modes.folder)
            renew_own_folders(site, to_make, modes.folder, state / "folders")
            _log.debug("%s now has %d files", site, len(new_files))
            last.remember(new_files, placed_at)
            with suppress(OSError):  # The site is in place, and `placing` lists its files too.
                _write_list(written, new_files)
                placing.unlink()
        finally:
            shutil.rmtree(staged, ignore_errors=True)
            with suppress(OSError):
                (site / INNER_WORK_FOLDER).rmdir()


def _replaceable_files(site: Path, own: set[str], placer: Placer) -> dict[str, Stamp]:
    """Return the site's files but for litter, or refuse if skillchop did not write each.

    `own` are those in our lists. The signed checksums list the same files, but a damaged or
    unfinished site lacks them.
    """
    files, irregular = take_stamps(site, own)
    if not files.keys() <= own:  # The site may be a copy, or its list may have been deleted.
        own = own | _signed_paths(site, must_be_intact=placer is Placer.MIRROR)
        files, irregular = take_stamps(site, own)
    _refuse_foreign(site, (files.keys() - own) | irregular, placer)
    return files


def root_in(site: Path) -> SignedRoot | None:
    """Return the signed root that is in a folder, if it has a valid one."""
    with suppress(OSError, ValueError, SkillchopError):
        return verify_root(read_bounded(site / layout.SIGNED_ROOT, limits.DATA_BYTES))
    return None


def _folders_of(files: Iterable[str]) -> set[str]:
    folders = set()
    for path in files:
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return folders


def _inode_of(folder: Path) -> int | None:
    return folder.stat().st_ino if folder.exists() else None


def _stage_of(site: Path) -> str:
    """Return the stage of the cache that keeps a site's stamps. A preview has its own."""
    if site.is_relative_to(environment.cache_folder().resolve()):
        return "preview"
    return "output"


def _state_folder(site: Path) -> Path:
    """Return the folder for a site's lock and list of files: beside it, where that can be."""
    if site.exists() and (os.path.ismount(site) or not os.access(site.parent, os.W_OK)):
        return environment.data_folder() / "outputs" / environment.name_for(site)
    return site.with_name(f".{site.name}.skillchop")


class _Renames(Struct):
    """The paths to rename from the staging folder into the site. A new folder moves as a whole."""

    added: list[str] = []
    replaced: list[str] = []


def _place(
    staged: Path, site: Path, old_files: Collection[str], obsolete: Collection[str], placer: Placer
) -> None:
    """Move the staged files in. An error or Ctrl-C leaves the last site, or the new one."""
    if not site.exists():
        rename(staged, site)
        return
    renames = _plan_renames(staged, site)
    if unknown := _in_the_way(site, renames.replaced).difference(old_files):
        ours = set(map(folded, old_files))  # Some disks ignore letter case.
        _refuse_foreign(site, [path for path in unknown if folded(path) not in ours], placer)
    try:
        for path in renames.added:  # Only these need room on the disk.
            rename(staged / path, site / path)
    except BaseException:
        for path in renames.added:
            with suppress(OSError):
                if not os.path.lexists(staged / path):
                    rename(site / path, staged / path)
        raise
    try:
        _switch_over(staged, site, renames.replaced, obsolete)
    except BaseException:
        with suppress(OSError):
            _switch_over(staged, site, renames.replaced, obsolete)
        raise


def _plan_renames(staged: Path, site: Path) -> _Renames:
    renames = _Renames()
    last = [*_PLACED_LAST, *parents(layout.SIGNED_ROOT)]
    pending = [""]
    while pending:
        prefix = pending.pop()
        for name in sorted(os.listdir(staged / prefix)):
            path = prefix + name
            if os.path.isdir(f"{staged}/{path}") and os.path.isdir(f"{site}/{path}"):
                pending.append(f"{path}/")
            elif path in last or os.path.lexists(f"{site}/{path}"):
                renames.replaced.append(path)
            else:
                renames.added.append(path)
    renames.replaced.sort(key=lambda path: last.index(path) if path in last else -1)
    return renames


def _in_the_way(site: Path, paths: Iterable[str]) -> set[str]:
    """Return the files that replacing these paths would delete. One may have come just now."""
    files = set()
    for path in paths:
        if os.path.isdir(site / path) and not os.path.islink(site / path):
            files |= {f"{path}/{name}" for name in take_inventory(site / path, ()).files}
        elif os.path.lexists(site / path):
            files.add(path)
    return files


def _switch_over(staged: Path, site: Path, replaced: list[str], obsolete: Collection[str]) -> None:
    """Replace changed files, and delete old ones. This is safe to repeat."""
    for path in replaced:
        source = f"{staged}/{path}"
        target = f"{site}/{path}"
        if not os.path.lexists(source):
            continue
        if os.path.isdir(target):  # A folder has become a file.
            shutil.rmtree(target)
        elif os.path.isdir(source) and os.path.lexists(target):
            os.unlink(target)
        rename(source, target)
    _remove(site, obsolete)


def _remove(site: Path, paths: Iterable[str]) -> None:
    """Delete files, and the folders that this leaves with nothing of worth."""
    folders: set[str] = set()
    for path in paths:
        if os.path.isfile(site / path):
            os.unlink(site / path)
        folders.update(parents(path))
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            if all(map(is_worthless, os.listdir(site / folder))):
                shutil.rmtree(site / folder)


def _refuse_foreign(site: Path, foreign: Collection[str], placer: Placer) -> None:
    if foreign:
        hint = "move it away or choose another --out; files to publish go in catalog/static/"
        if placer is Placer.MIRROR:
            hint = "move it away, or give the mirror a folder of its own"
        more = f" (and {len(foreign) - 1:,} more)" if len(foreign) > 1 else ""
        message = f"{site / min(foreign)}{more} was not written by skillchop"
        raise SkillchopError(
            "skillchop.output_not_ours",
            f"{message}, and {placer.value} would delete it",
            hint=hint,
            data={"files": sorted(foreign)[:100]},
        )


def _signed_paths(site: Path, *, must_be_intact: bool) -> set[str]:
    if not (root := root_in(site)):
        return set()
    with suppress(OSError, ValueError, SkillchopError):
        listing = read_bounded(site / layout.CHECKSUMS, limits.CHECKSUMS_BYTES)
        if digest_of(listing) == root.checksums_digest:
            digests = checksums.decode(listing)
            paths = set(digests)
            if must_be_intact:
                paths = {path for path in paths if _has_digest(site / path, digests[path])}
            return {*paths, *layout.SIGNATURE_FILES}
    return {layout.SIGNED_ROOT}


def _has_digest(file: Path, digest: str) -> bool:
    return file.is_file() and digest_of_file(file) == digest


def _read_list(file: Path) -> list[str]:
    with suppress(OSError, ValueError):
        header, *paths = file.read_text("utf-8").split("\n")[:-1]
        if header == _LIST_HEADER:
            return paths
    return []


def _write_list(file: Path, paths: Iterable[str]) -> None:
    write_atomically(file, "\n".join([_LIST_HEADER, *paths, ""]).encode())
