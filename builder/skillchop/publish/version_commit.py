"""Write and commit the versions that `--bump` raised, so that a kill at any point loses nothing.

A record in the data folder comes first. It has the edits until the commit is made or
given up. It has the raised version for longer, so that a repeated command does not raise it again.
"""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from skillchop.diagnostics import Diagnostic, Location, some_of, warning
from skillchop.errors import InvalidSource
from skillchop.formats import stored
from skillchop.fs import environment
from skillchop.fs.files import digest_of, digest_of_file, rename, write_atomically
from skillchop.git import Repository
from skillchop.git.repository import composed
from skillchop.publish.bump import Part
from skillchop.releases import interrupted, journal


@dataclass(frozen=True)
class RaisedVersion:
    """A version that `--bump` gives a skill."""

    name: str
    part: Part
    version: str


@dataclass(frozen=True)
class VersionEdit:
    """The bytes that change in a skill file, and the file's digests before and after."""

    path: str
    offset: int
    old: bytes
    new: bytes
    before: str
    after: str

    @classmethod
    def between(cls, path: str, before: bytes, after: bytes) -> Self:
        """Return the edit that turns one content into the other."""
        offset = _same_at_start(before, after)
        same_at_end = _same_at_start(before[offset:][::-1], after[offset:][::-1])
        old = before[offset : len(before) - same_at_end]
        new = after[offset : len(after) - same_at_end]
        return cls(path, offset, old, new, digest_of(before), digest_of(after))

    def reverse(self) -> Self:
        """Return the edit that undoes this one."""
        return replace(self, old=self.new, new=self.old, before=self.after, after=self.before)


@dataclass(frozen=True)
class VersionCommit:
    """The commit of raised versions. A bundle's provenance names the commit that holds it."""

    message: str
    author: str
    versions: Sequence[RaisedVersion]
    edits: Sequence[VersionEdit]


@dataclass(frozen=True)
class _BumpRecord:
    versions: tuple[RaisedVersion, ...] = ()
    """The last of each skill, whether or not it came to be committed or released."""
    edits: tuple[VersionEdit, ...] = ()
    """Those that are under way."""


def author_of_a_commit(repository: Repository) -> str | None:
    """Return the `Name <address>` of a new commit, unless git does not know who makes it."""
    if not repository.run("var", "GIT_COMMITTER_IDENT", optional=True):
        return None
    author_and_time = repository.run("var", "GIT_AUTHOR_IDENT", optional=True)
    return os.fsdecode(author_and_time).rsplit(" ", 2)[0] or None


def raised_earlier(root: Path) -> frozenset[RaisedVersion]:
    """Return the version that `--bump` last gave each skill of this checkout."""
    return frozenset(_load(root).versions)


def commit_versions(repository: Repository, commit: VersionCommit) -> None:
    """Write these committed files and commit them alone, or else leave them as they were."""
    root = repository.root
    latest = {raised.name: raised for raised in (*_load(root).versions, *commit.versions)}
    record = _BumpRecord(tuple(latest.values()), tuple(commit.edits))
    try:
        stored.save(_record_path(root), record)
        for edit in commit.edits:
            _apply(root, edit)
        _run_on(repository, commit.edits, "commit", "--only", "--message", commit.message)
    except BaseException:
        settle(root)
        raise
    stored.save(_record_path(root), replace(record, edits=()))


def require_settled(root: Path) -> None:
    """Raise if a command that was cut off left a raised version that is not committed."""
    edits = _load(root).edits
    repository = edits and Repository.around(root.resolve())
    if repository and _uncommitted(repository, _as_written(root, edits)):
        raise interrupted.cut_off("release")


def settle(root: Path) -> Diagnostic | None:
    """Undo the edits that were neither committed nor edited further, and say what was done."""
    record = _load(root)
    if not record.edits:
        return None
    report = None
    if repository := Repository.around(root.resolve()):
        report = _undo(repository, record.edits)
    stored.save(_record_path(root), replace(record, edits=()))
    return report


def _undo(repository: Repository, edits: Sequence[VersionEdit]) -> Diagnostic | None:
    root = repository.root
    restored = _uncommitted(repository, _as_written(root, edits))
    for edit in restored:
        _apply(root, edit.reverse())
    kept = _uncommitted(repository, edits)
    # A git that is killed as it commits leaves its index behind, and so may a `git add`.
    listed = repository.uncommitted([edit.path for edit in edits])
    ours = [edit for edit in edits if _digest_at(root / edit.path) in (edit.before, edit.after)]
    stale = [edit for edit in ours if edit.path in listed and edit not in kept]
    if stale:
        _run_on(repository, stale, "reset", "--quiet")
    if not (restored or kept):
        return None
    message = (
        "the last `release` was cut off before it committed the new versions: "
        f"restored {_paths(restored)}; kept {_paths(kept)}"
    )
    hint = "commit your edits, with the version as it is now" if kept else ""
    return warning("release.recovered", at=Location("catalog"), message=message, hint=hint)


def _as_written(root: Path, edits: Sequence[VersionEdit]) -> list[VersionEdit]:
    return [edit for edit in edits if _digest_at(root / edit.path) == edit.after]


def _uncommitted(repository: Repository, edits: Sequence[VersionEdit]) -> list[VersionEdit]:
    """Return those whose file differs from the last commit, whatever the index holds."""
    changed = repository.changed_since("HEAD") or set()
    return [edit for edit in edits if composed(edit.path) in changed]


def _paths(edits: Sequence[VersionEdit]) -> str:
    return some_of([edit.path for edit in edits]) or "nothing"


def _run_on(repository: Repository, edits: Sequence[VersionEdit], *command: str) -> None:
    paths = "\0".join(f":(literal){edit.path}" for edit in edits)
    repository.run(*command, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=paths)


def _apply(root: Path, edit: VersionEdit) -> None:
    """Replace a file in one step. A temporary file beside it would be part of the skill."""
    file = root / edit.path
    data = file.read_bytes()
    if digest_of(data) != edit.before:
        message = "the file changed while the plan was shown"
        hint = "commit your edit, and run the command again"
        raise InvalidSource.of("file.changed", at=Location(edit.path), message=message, hint=hint)
    journal.start_staging(root)
    try:
        staged = journal.staged_path(root, 0)
        end = edit.offset + len(edit.old)
        write_atomically(staged, data[: edit.offset] + edit.new + data[end:])
        shutil.copymode(file, staged)
        rename(staged, file)
    finally:
        journal.clear(root)


def _same_at_start(first: bytes, second: bytes) -> int:
    return len(os.path.commonprefix([first, second]))  # noqa: RUF071 - These are not paths.


def _digest_at(path: Path) -> str | None:
    return digest_of_file(path) if path.is_file() else None


def _load(root: Path) -> _BumpRecord:
    hint = "delete it, and see with `git status` whether a version was left uncommitted"
    return stored.load(_record_path(root), _BumpRecord, if_damaged=hint) or _BumpRecord()


def _record_path(root: Path) -> Path:
    return environment.data_folder() / "bumps" / f"{environment.name_for(root)}.json"
