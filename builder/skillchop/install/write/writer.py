"""Take one batch of steps, under the lock. Their changes are all recorded before any is made."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from skillchop.errors import SkillchopError
from skillchop.fs import shell
from skillchop.fs.files import real_path
from skillchop.install.plan.steps import Action, Amend, Keep, Place, Remove
from skillchop.install.state import gitattributes, journal, locations, lockfile, receipts
from skillchop.install.state.integrity import check_integrity, holds_any
from skillchop.install.state.journal import Change, Notify, Settled
from skillchop.install.state.locations import InstallLocation, changed_meanwhile
from skillchop.install.state.lockfile import LockEntry, LockRewrite, StoredEntry
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.targets import Target, targets_for
from skillchop.install.write.swap import make_executable, remove_disabled_copy, remove_folder, swap

_log = logging.getLogger(__name__)
WritingStep = Place | Remove | Amend | Keep


class BatchWriter:
    """Checks each step's folder against the plan, records the changes, and makes them on demand."""

    def __init__(self, steps: Sequence[WritingStep], notify: Notify) -> None:
        self._notify = notify
        self._errors: dict[Path, SkillchopError | OSError] = {}
        self._taken_by_another: set[Path] = set()
        self._changes: dict[Path, Change] = {}
        self._lock_changes: defaultdict[Target, dict[str, LockEntry | None]] = defaultdict(dict)
        self._awaiting_lock_file: list[Settled] = []
        self._work_place = cache(journal.work_place_for)
        self._check_contained = cache(Target.check_contained)
        for step in steps:
            try:
                self._prepare(step)
            except (SkillchopError, OSError) as error:
                self._errors[_location_of(step).path] = error
        self._batch = None
        if self._changes:
            self._batch = journal.Batch(list(self._changes.values()), notify)

    def take(self, step: WritingStep) -> Settled:
        """Take a step, or raise why it cannot be."""
        path = _location_of(step).path
        _log.debug("%s %s", step.action, path)
        if path in self._errors:
            raise self._errors[path]
        if path in self._taken_by_another:
            return Settled()
        if not (self._batch and path in self._changes):
            return self._change_records(step)
        change = self._changes[path]
        files = step.files if isinstance(step, Place) else None
        return self._batch.perform(change, lambda: swap(change, files))

    def close(self) -> None:
        """Write what the batch has gathered. A fault is added to the results that it concerns."""
        if self._batch:
            self._batch.close()
        shared = Settled()
        for target, entries in self._lock_changes.items():
            with shared.on_fault("the lock file was not changed"):
                journal.record_entries(target, entries, self._notify)
        for settled in self._awaiting_lock_file:
            settled.faults += shared.faults

    def _prepare(self, step: WritingStep) -> None:
        planned = _location_of(step)
        self._check_contained(planned.target)
        current = locations.read(planned.target, planned.name)
        if current.is_taken and step.after:
            raise changed_meanwhile(planned.path)
        if current != planned and _ignoring_litter(current) != _ignoring_litter(planned):
            if current.receipt != step.after or (step.after and not current.integrity.intact):
                raise changed_meanwhile(planned.path)
            self._taken_by_another.add(planned.path)
            return
        if isinstance(step, Place | Remove):
            remove_disabled_copy(planned, self._notify)
        if isinstance(step, Place) and step.writes_files:
            self._changes[planned.path] = _placing(step, self._work_folder_for(step.path))
        elif isinstance(step, Remove) and planned.installed:
            self._changes[planned.path] = _removing(step, self._work_folder_for(planned.path))

    def _work_folder_for(self, path: Path) -> str:
        return journal.work_folder_in(self._work_place(path.parent))

    def _change_records(self, step: WritingStep) -> Settled:
        """Take a step that moves no folder. At most it mends modes."""
        location = _location_of(step)
        after = step.after
        if after and not isinstance(step, Keep):
            integrity = check_integrity(location.path, after.digests, after.executables)
            make_executable(location.path, integrity.not_executable)
        if after and not after.is_same_as(receipts.load(after.target, after.name)):
            receipts.save(after)
        elif not after and location.receipt:
            receipts.remove(location.receipt)
        settled = Settled()
        if step.lock_change:
            entry = step.lock_change.new if after else None
            self._lock_changes[location.target][step.name] = entry
            self._awaiting_lock_file.append(settled)
        return settled


@contextmanager
def writing(steps: Sequence[WritingStep], notify: Notify) -> Iterator[BatchWriter]:
    """Hold the lock on all installs, and yield the writer of these steps."""
    with journal.exclusively(notify):
        writer = BatchWriter(steps, notify)
        yield writer
        writer.close()


def take_back(step: Place, notify: Notify) -> None:
    """Remove the new folder that a step placed, and restore its receipt and its lock entry."""
    target = step.location.target
    _log.debug("take back %s", step.path)
    with journal.exclusively(notify):
        if receipts.load(target, step.name) != step.after:
            raise changed_meanwhile(step.path)
        remove_folder(step.path, step.after, notify)
        receipts.remove(step.after)
        if step.location.receipt:
            receipts.save(step.location.receipt)
        if step.lock_change:
            old = step.lock_change.old
            journal.record_entries(target, {step.name: old}, notify)
            if old and not old.covers(target):
                journal.record_entries(target, {step.name: None}, notify)


def rewrite_lock_file(rewrite: LockRewrite, notify: Notify) -> None:
    """Write the user's first lock file, or one that was merged."""
    with journal.exclusively(notify):
        if rewrite.replaces is None:
            _start_users_lock_file(rewrite, notify)
        else:
            _write_merged(rewrite, notify)


def _start_users_lock_file(rewrite: LockRewrite, notify: Notify) -> None:
    try:
        if lockfile.bytes_of(None) is None:  # Or else another command was first.
            lockfile.write(None, rewrite.entries)
    except (SkillchopError, OSError) as error:
        notify(lockfile.not_changed(None, error))


def _write_merged(rewrite: LockRewrite, notify: Notify) -> None:
    path = real_path(lockfile.path_of(rewrite.project))
    if lockfile.bytes_of(rewrite.project) != rewrite.replaces:
        raise changed_meanwhile(path)
    # The lock file comes last: while it has its conflict, the next `sync` does all this again.
    hosts = {host for entries in rewrite.entries.values() for e in entries for host in e.hosts}
    merged = map(gitattributes.merge, targets_for(sorted(hosts), rewrite.project))
    files = [path, *filter(None, merged)]
    lockfile.write(rewrite.project, rewrite.entries)
    names = [os.path.relpath(file, path.parent) for file in files]
    command = ["git", "add", *names]
    if real_path(Path.cwd()) != path.parent:
        command[1:1] = ["-C", str(path.parent)]
    notify(f"{path.name} is merged; run `{shell.join(command)}`, and go on with git")


def save_standings(refreshed: Sequence[Receipt], notify: Notify) -> None:
    """Save receipts' new standing, unless the rest of one has changed meanwhile."""
    if not refreshed:
        return
    with journal.exclusively(notify):
        for receipt in refreshed:
            if receipts.load(receipt.target, receipt.name) == receipt:
                receipts.save(receipt)


def _location_of(step: WritingStep) -> InstallLocation:
    assert step.location
    return step.location


def _ignoring_litter(location: InstallLocation) -> InstallLocation:
    return replace(location, integrity=replace(location.integrity, litter=()))


def _placing(step: Place, work: str) -> Change:
    takes_over = step.action is Action.REPLACE
    unlinks = bool(step.location.link)
    outgoing = {}
    if step.before and not takes_over:
        outgoing = step.before.digests
    entry = None
    if step.lock_change and step.lock_change.new:
        entry = StoredEntry.of(step.lock_change.new)
    return Change(
        path=str(step.path),
        work=work,
        digests=outgoing,
        before=step.location.receipt,
        after=step.after,
        entry=entry,
        keeps_entry=not step.lock_change,
        takes_over=takes_over,
        unlinks=unlinks,
        only_adds=not (outgoing or takes_over or unlinks),
        already_there=_already_there(step),
    )


def _already_there(step: Place) -> tuple[str, ...]:
    """Return the incoming files that the folder has before the change."""
    if step.location.link or not step.location.integrity.present:
        return ()
    digests = step.after.digests
    return tuple(name for name in digests if holds_any(step.path, {name: digests[name]}))


def _removing(step: Remove, work: str) -> Change:
    assert step.before
    path = str(step.location.path)
    return Change(
        path=path,
        work=work,
        digests=step.before.digests,
        before=step.before,
        keeps_entry=not step.lock_change,
        unlinks=bool(step.location.link),
    )
