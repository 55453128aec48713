"""Inspect a skill's folder in a host, together with its receipt."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skillchop.errors import SkillchopError
from skillchop.hosts import Scope
from skillchop.install.state import journal, receipts
from skillchop.install.state.integrity import Integrity, check_integrity, check_link, holds_any
from skillchop.install.state.lockfile import LockEntry
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.selection import Selection, twin_of
from skillchop.install.state.targets import Target


@dataclass(frozen=True)
class InstallLocation:
    """A skill's folder in one target, as it was at one moment."""

    name: str
    target: Target
    receipt: Receipt | None
    enabled: bool
    integrity: Integrity
    """How the folder compares with the receipt. Without one, only `present` means anything."""
    disabled_copy: Integrity | None
    """The same for a disabled copy that remains after git, for example, put the skill back."""
    entry: LockEntry | None = field(default=None, compare=False)
    """The skill's entry in its lock file. Only a plan fills this in."""
    is_dropped: bool = field(default=False, compare=False)
    """Whether its lock file no longer names it for this host. Only `status` fills this in."""
    is_taken: bool = field(default=False, compare=False)
    """Whether its folder is that of its installed `twin_of`. It then counts as not present."""

    @cached_property
    def path(self) -> Path:
        """Where the skill is now, whether enabled or disabled."""
        return self.target.path(self.name, enabled=self.enabled)

    @property
    def disabled_path(self) -> Path:
        """Where the skill is while it is disabled."""
        return self.target.path(self.name, enabled=False)

    @property
    def installed(self) -> bool:
        """Whether the folder is there, and is one that skillchop placed."""
        return bool(self.receipt) and self.integrity.present and not self.integrity.foreign

    @property
    def link(self) -> str | None:
        """Where it leads, if it is a link that skillchop placed."""
        if self.receipt and self.integrity.linked:
            return self.receipt.link
        return None

    def holds(self, selection: Selection) -> bool:
        """Return whether the folder is intact, and has the selected content."""
        receipt = self.receipt
        if not (receipt and self.integrity.intact):
            return False
        same_catalog = receipt.provider_id == selection.provider_id
        if not (selection.origin.is_signed or selection.origin.address):
            same_catalog = not receipt.origin.is_signed  # The lock file does not say which.
        return same_catalog and receipt.fingerprint == selection.fingerprint

    @property
    def is_unlocked(self) -> bool:
        """Whether it is in a project whose lock file does not name it for this host."""
        if not self.target.project or (self.entry and self.receipt and self.receipt.personal):
            return False
        return not (self.entry and self.entry.covers(self.target))


def inspect(target: Target, name: str, notify: journal.Notify) -> InstallLocation:
    """Read a location without taking the lock, yet never amid another process's change."""
    while True:
        journal.recover(notify)
        try:
            location = read(target, name)
        except FileNotFoundError:  # Renamed away under us.
            continue
        if not (location.receipt or location.integrity.present):
            return location  # No change has got far enough to show.
        if not journal.pending() and receipts.load(target, name) == location.receipt:
            return location


def read(target: Target, name: str) -> InstallLocation:
    """Read a location. The caller holds the lock."""
    receipt = receipts.load(target, name)
    if receipt and receipt.target != target:  # It was installed for a host that shares the folder.
        target = receipt.target

    path = target.path(name)
    disabled_path = target.path(name, enabled=False)
    enabled = True
    disabled_copy = None
    if os.path.lexists(disabled_path):
        has_own_copy = _is_own(disabled_path, receipt)
        # If both are there, the host's folder counts, unless only the other is the skill's.
        enabled = os.path.lexists(path) and (_is_own(path, receipt) or not has_own_copy)
        if not enabled:
            path = disabled_path
        elif has_own_copy:
            disabled_copy = _compared(disabled_path, receipt)
    integrity = _compared(path, receipt)
    if integrity.present and not receipt and _is_installed(target, twin_of(name)):
        return InstallLocation(name, target, None, True, Integrity(False), None, is_taken=True)
    return InstallLocation(name, target, receipt, enabled, integrity, disabled_copy)


def _is_installed(target: Target, name: str) -> bool:
    return bool(receipts.load(target, name)) and read(target, name).installed


def _compared(path: Path, receipt: Receipt | None) -> Integrity:
    if not receipt:
        return check_integrity(path, {})
    if receipt.link:
        return check_link(path, receipt.link)
    return check_integrity(path, receipt.digests, receipt.executables)


def _is_own(path: Path, receipt: Receipt | None) -> bool:
    """Return whether a path has anything of what a receipt says was placed."""
    if receipt and receipt.link:
        return check_link(path, receipt.link).linked
    return bool(receipt and holds_any(path, receipt.digests))


def require_own_copies(
    names: Sequence[str], hosts: Sequence[str], scope: Scope | None, verb: str
) -> None:
    """Raise if the hosts have a skill only because they read another host's copy."""
    if not hosts:
        return
    installed, _ = receipts.select(names, scope=scope, optional=names)
    own = {each.name for each in installed if any(map(each.target.is_read_as, hosts))}
    for receipt in installed:
        if receipt.name in own or receipt.name not in names:
            continue
        target = receipt.target
        for host in hosts:
            if target.key in Target.named(host, target.project_folder).folders_read:
                message = f"{host} has no copy of {receipt.name}: it reads that of {target.host}"
                hint = f"`{target.command(verb, receipt.name)}` does it for both"
                raise SkillchopError("not_found", message, hint=hint)


def occupied(path: Path, reason: str, remedy: str = "move it away first") -> SkillchopError:
    """Return the error for a folder that skillchop must not overwrite."""
    return SkillchopError("skillchop.occupied", f"{path} is in the way: {reason}", hint=remedy)


def changed_meanwhile(path: Path) -> SkillchopError:
    """Return the error for a folder that changed after it was inspected."""
    message = f"something else changed {path} meanwhile, so it was left as it is"
    return SkillchopError(
        "revision_conflict",
        message,
        hint="try again",
        resolution="read",
        next_action="skill.status",
    )
