"""The record of a change to several files of a checkout, and the moves that make or undo it.

It lies in `catalog/.pending/`, which git ignores:

    plan.json   each path, with its state before and after; and the branch and commit
    0, 1, ...   what is yet to be moved to the path with that number
    0.old, ...  a copy of what was at that path

So anyone can tell later how far the change got, and which of its files were edited since.
"""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from skillchop import limits
from skillchop.errors import SkillchopError, unsupported
from skillchop.formats import json
from skillchop.fs.files import (
    digest_of,
    digest_of_file,
    is_plain_folder,
    read_bounded,
    real_path,
    rename,
    walk,
    write_atomically,
)
from skillchop.fs.paths import folded, parents, unportable
from skillchop.git import Repository

PENDING = "catalog/.pending"
PLAN = f"{PENDING}/plan.json"
_VERSION = 2
_UNKNOWN = "unknown"  # No file is in this state, and no commit has this id.


@dataclass(frozen=True)
class CheckedOut:
    """What git has checked out. Outside a repository, that is nothing."""

    branch: str | None = None
    commit: str | None = None

    @classmethod
    def of(cls, repository: Repository | None) -> Self:
        """Return what a repository has checked out now."""
        if not repository:
            return cls()
        name = repository.run("symbolic-ref", "--quiet", "HEAD", optional=True)
        return cls(name.decode(errors="replace").strip() or None, repository.head())


@dataclass(frozen=True)
class PathChange:
    """One path, with its states as `state_of` gives them. None means that nothing is there."""

    number: int
    path: str
    before: str | None
    after: str | None
    is_folder: bool = False


@dataclass(frozen=True)
class _PlanFile:
    head: CheckedOut
    changes: tuple[PathChange, ...]


@dataclass(frozen=True)
class _FirstPlanFile:
    """Version 1, which has only the paths."""

    write: tuple[str, ...]
    remove: tuple[str, ...]


@dataclass(frozen=True)
class CheckoutJournal:
    """The changes that one command set out to make, in their order, and on which commit."""

    root: Path
    head: CheckedOut
    changes: tuple[PathChange, ...]

    def save(self) -> None:
        """Copy the files that will be replaced or removed, and then write the plan."""
        for change in self.changes:
            if change.before:
                shutil.copy2(self.root / change.path, self._backup(change), follow_symlinks=False)
        plan = {"schema_version": _VERSION, "head": self.head, "changes": self.changes}
        write_atomically(self.root / PLAN, json.encode(plan))

    def staged(self, change: PathChange) -> Path:
        """Return where the new content of a path waits."""
        return staged_path(self.root, change.number)

    def was_made(self, change: PathChange) -> bool:
        """Return whether a change has reached the checkout, and has not been taken back."""
        now = self._state(change)
        if now == change.before:
            return False
        if change.after is None:
            return now is None
        return not os.path.lexists(self.staged(change))

    def can_make(self, change: PathChange) -> bool:
        """Return whether the path is as the plan found it, and its new content still waits."""
        waiting = state_of(self.staged(change), is_folder=change.is_folder)
        return self._state(change) == change.before and waiting == change.after

    def can_undo(self, change: PathChange) -> bool:
        """Return whether the path is as the plan left it, and its old content is at hand."""
        kept = state_of(self._backup(change))
        return self._state(change) == change.after and kept == change.before

    def make(self, change: PathChange) -> None:
        """Make one change, in one step."""
        with _naming(change.path):
            if change.after:
                _move(self.staged(change), self.root / change.path)
            elif change.before:
                (self.root / change.path).unlink()
                self._remove_empty_parents(change.path)

    def undo(self, change: PathChange) -> None:
        """Undo one change, in one step."""
        target = self.root / change.path
        with _naming(change.path):
            if change.before:
                _move(self._backup(change), target)
                return
            if change.is_folder:
                target.replace(self.staged(change))
            else:
                target.unlink()
            self._remove_empty_parents(change.path)

    def _state(self, change: PathChange) -> str | None:
        return state_of(self.root / change.path, is_folder=change.is_folder)

    def _backup(self, change: PathChange) -> Path:
        return self.staged(change).with_suffix(".old")

    def _remove_empty_parents(self, path: str) -> None:
        with suppress(OSError):
            for folder in parents(path):
                (self.root / folder).rmdir()


def state_of(path: Path, *, is_folder: bool = False) -> str | None:
    """Return a text that changes with the bytes or the mode of a file, or of a folder's files.

    Where a file is expected, a folder counts as nothing: its files have changes of their own.
    """
    try:
        status = path.lstat()
        if is_folder and is_plain_folder(status):
            states = {name: state_of(path / name) for name, _ in walk(path)}
            return f"folder {digest_of(ascii(sorted(states.items())).encode())}"
        if is_plain_folder(status):
            return None
        if not stat.S_ISREG(status.st_mode):
            return "special"
        if os.name == "posix" and status.st_mode & stat.S_IXUSR:
            return f"executable {digest_of_file(path)}"
        return f"file {digest_of_file(path)}"
    except (FileNotFoundError, NotADirectoryError):
        return None


def staged_path(root: Path, number: int) -> Path:
    """Return where a new file waits to be moved into the checkout."""
    return root / PENDING / str(number)


def start_staging(root: Path) -> None:
    """Make the folder for staged files, empty and ignored by git."""
    clear(root)
    (root / PENDING).mkdir(parents=True)
    (root / PENDING / ".gitignore").write_bytes(b"*\n")


def clear(root: Path) -> None:
    """Delete the journal. The plan goes first, and what hides the rest from git goes last."""
    folder = root / PENDING
    if folder.is_symlink() or not folder.is_dir():
        return
    (root / PLAN).unlink(missing_ok=True)
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name == ".gitignore"):
        if is_plain_folder(entry.lstat()):
            shutil.rmtree(entry)
        else:
            entry.unlink()
    folder.rmdir()


def may_change(root: Path, path: str) -> bool:
    """Return whether a path, with its links followed, is in `catalog/`, `skills/` or `plugins/`."""
    top = real_path(root)
    target = real_path(root / path)
    if not target.is_relative_to(top):
        return False
    parts = target.relative_to(top).parts
    is_ours = parts[:1] in (("catalog",), ("skills",), ("plugins",))
    return is_ours and ".git" not in map(folded, parts)


def read_journal(root: Path) -> CheckoutJournal | None:
    """Return the checkout's journal, if it has one. A clone may bring one, so it is checked."""
    try:
        match json.decode(read_bounded(root / PLAN, limits.DATA_BYTES)):
            case {"schema_version": 1, **fields}:
                return _from_version_1(root, msgspec.convert(fields, _FirstPlanFile))
            case {"schema_version": 2, **fields}:
                plan = msgspec.convert(fields, _PlanFile)
                _check_paths(root, *(change.path for change in plan.changes))
                return CheckoutJournal(root, plan.head, plan.changes)
            case {"schema_version": int(version)} if version > _VERSION:
                raise unsupported(PLAN, version)
        raise ValueError("it names no format version")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, msgspec.ValidationError) as reason:
        message = f"{PLAN} is damaged: {reason}"
        hint = f"delete {PENDING}, and see with `git status` what was written"
        raise SkillchopError("invalid_input", message, hint=hint) from None


def _check_paths(root: Path, *paths: str) -> None:
    for path in (PLAN, *paths):
        if unportable(path) or not may_change(root, path):
            raise ValueError(f"{path!r} is not in catalog/, skills/ or plugins/")


def _from_version_1(root: Path, plan: _FirstPlanFile) -> CheckoutJournal:
    """Tell by the times of the files which states, and which commit, the plan was made for.

    It kept no copies, so what it has written cannot be undone.
    """
    _check_paths(root, *plan.write, *plan.remove)
    planned_at = (root / PLAN).stat().st_mtime_ns
    repository = Repository.around(root.resolve())

    def state_when_planned(path: str, *, is_folder: bool = False) -> str | None:
        state = state_of(root / path, is_folder=is_folder)
        # Unlike the time of the last write, this one also moves with a `chmod` or a rename.
        if state and (root / path).lstat().st_ctime_ns > planned_at:
            return _UNKNOWN
        if not state and repository and repository.tracked(path):
            return _UNKNOWN  # Somebody deleted it.
        return state

    changes = []
    for number, path in enumerate(plan.remove, len(plan.write)):
        changes.append(PathChange(number, path, state_when_planned(path) or _UNKNOWN, None))
    witnesses = []  # Unless all these are older than the plan, the checkout has moved on.
    for number, path in enumerate(plan.write):
        staged = staged_path(root, number)
        is_folder = staged.is_dir()
        if after := state_of(staged, is_folder=is_folder):
            before = state_when_planned(path, is_folder=is_folder)
            changes.append(PathChange(number, path, before, after, is_folder))
        else:
            changes.append(PathChange(number, path, _UNKNOWN, _UNKNOWN))
            witnesses.append(root / path)
    if repository:
        witnesses += _files_of_head(repository)
    head = CheckedOut.of(repository)
    if not all(path.exists() and path.stat().st_mtime_ns <= planned_at for path in witnesses):
        head = CheckedOut(_UNKNOWN, _UNKNOWN)
    return CheckoutJournal(root, head, tuple(changes))


def _files_of_head(repository: Repository) -> list[Path]:
    """Return the files that git writes at a change of branch, and at a commit."""
    names = repository.run("rev-parse", "--git-path", "HEAD", "--git-path", "logs/HEAD")
    paths = [repository.root / name for name in os.fsdecode(names).splitlines()]
    return [path for path in paths if path.exists()]


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():
        target.rmdir()  # Its last file was just removed, or else this fails.
    rename(source, target)


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """Have a fault name the user's path, and not the staged file."""
    try:
        yield
    except OSError as fault:
        fault.filename = path
        raise
