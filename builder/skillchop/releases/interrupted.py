"""What becomes of the journal that a killed command left.

A command that reads calls `require_whole`, and changes nothing. One that writes calls `settle`:

1. If all that was written can be undone, it is, and the command can simply be repeated.
2. Some of it may have been edited or committed. Then the rest is written, provided that those
   paths are as the plan found them, and that this is the plan's own branch and commit, or the
   commit on top that took part of it.
3. Otherwise what can be undone is undone, and every other file is kept.
"""

import errno
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from skillchop.diagnostics import Diagnostic, Location, some_of, warning
from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.fs.files import locked
from skillchop.git import Repository
from skillchop.releases import journal
from skillchop.releases.files import FOLDER
from skillchop.releases.journal import CheckedOut, CheckoutJournal, PathChange, read_journal
from skillchop.releases.keys import PUBLISHER_KEY

# A file where a folder must go, or the reverse. The journal then stays, for another try.
_IN_THE_WAY = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY)
_ACTIONS = {
    "import": "catalog.import",
    "release": "catalog.release",
    "yank": "catalog.yank",
    "key rotate": "key.rotate",
}


def lock(root: Path) -> AbstractContextManager[None]:
    """Return the lock that a command holds while it changes a checkout."""
    return locked(environment.data_folder() / "locks" / environment.name_for(root))


def require_whole(root: Path, *, has_lock: bool = False) -> None:
    """Raise if the checkout holds part of a change that was cut off."""
    record = read_journal(root)
    if not record or not any(map(record.was_made, record.changes)):
        return
    if has_lock:
        raise cut_off(_command_of(record))
    with lock(root):  # The journal's own command may still be at work.
        require_whole(root, has_lock=True)


def cut_off(command: str) -> SkillchopError:
    """Return the error for a checkout that holds part of what a command was writing."""
    return SkillchopError(
        "skillchop.interrupted",
        f"the last `{command}` was cut off, so the checkout may hold only part of its changes",
        hint=f"repeat that `{command}`: it first undoes or finishes them, and keeps your edits",
        resolution="recover",
        next_action=_ACTIONS[command],
    )


def settle(root: Path) -> Diagnostic | None:
    """Undo or finish a change that was cut off, and say what was done. The caller has the lock."""
    record = read_journal(root)
    report = None
    if record and any(map(record.was_made, record.changes)):
        try:
            report = _settle(record)
        except OSError as fault:
            if fault.errno not in _IN_THE_WAY:
                raise
            error = cut_off(_command_of(record))
            error.hint = f"move what is in the way of {fault.filename}, and {error.hint}"
            raise error from None
    journal.clear(root)
    return report


def _settle(record: CheckoutJournal) -> Diagnostic:
    repository = Repository.around(record.root.resolve())
    head = CheckedOut.of(repository)
    waiting, undoable, kept = [], [], []
    is_partly_committed = False
    for change in record.changes:
        if not record.was_made(change):
            waiting.append(change)
        elif repository and head != record.head and _is_committed(change, repository):
            is_partly_committed = True
            kept.append(change)
        elif record.can_undo(change):
            undoable.append(change)
        else:
            kept.append(change)

    is_own_commit = head == record.head
    if repository and is_partly_committed and head.branch == record.head.branch:
        is_own_commit = _descends_from(record.head.commit, repository)
    if kept and is_own_commit and all(map(record.can_make, waiting)):
        for change in waiting:
            record.make(change)
        done = f"is now finished: wrote {_paths(waiting)}; kept {_paths(kept)}"
        return _report(record, done, "review the result with `git status`")

    for change in reversed(undoable):
        record.undo(change)
    if not kept:
        return _report(record, f"is now undone: restored {_paths(undoable)}", "")
    done = f"cannot be finished here: restored {_paths(undoable)}; kept {_paths(kept)}"
    hint = f"review those; the files that it had yet to write are in {_set_aside(record, waiting)}"
    return _report(record, done, hint)


def _is_committed(change: PathChange, repository: Repository) -> bool:
    if change.before is None:
        return bool(repository.run("ls-tree", "HEAD", "--", change.path, optional=True))
    return not repository.uncommitted([change.path])


def _descends_from(commit: str | None, repository: Repository) -> bool:
    return commit is None or any(commit == earlier.id for earlier in repository.commits())


def _set_aside(record: CheckoutJournal, waiting: Sequence[PathChange]) -> Path:
    """Move the staged files to the data folder: a signed one could not be made again."""
    parent = environment.data_folder() / "interrupted"
    parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=parent))
    for change in waiting:
        staged = record.staged(change)
        if staged.exists():
            (folder / change.path).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staged, folder / change.path)
    return folder


def _report(record: CheckoutJournal, done: str, hint: str) -> Diagnostic:
    message = f"the last `{_command_of(record)}` was cut off, and {done}"
    return warning("release.recovered", at=Location("catalog"), message=message, hint=hint)


def _paths(changes: Sequence[PathChange]) -> str:
    return some_of([change.path for change in changes]) or "nothing"


def _command_of(record: CheckoutJournal) -> str:
    paths = [change.path for change in record.changes if change.after]
    in_the_log = [path for path in paths if path.startswith(f"{FOLDER}/")]
    if not in_the_log:
        return "import"
    if PUBLISHER_KEY in paths:
        return "key rotate"
    if any(path.endswith(".zip") for path in in_the_log):
        return "release"
    return "yank"
