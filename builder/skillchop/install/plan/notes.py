"""What a plan tells the user besides its steps. These are facts, which `cli` puts into words."""

from collections.abc import Iterator, Mapping
from enum import Enum, auto
from functools import cache
from pathlib import Path

from msgspec import Struct

from skillchop.diagnostics import Diagnostic, Location
from skillchop.errors import SkillchopError
from skillchop.fs.files import real_path
from skillchop.install.state import receipts
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.targets import Target, loads_as
from skillchop.model.index import Marketplace
from skillchop.model.records import Component
from skillchop.model.reviews import Review
from skillchop.policy.refusal import Breach


class Note(Struct, frozen=True):
    """Something to know about a step."""


class Stay(Enum):
    """Why a skill is not moved to the version on offer."""

    EXACT = auto()
    NOTHING_LATER = auto()
    EDITED = auto()


# Policies.


class AcceptedByReview(Note, frozen=True):
    """An approval stands in for the user's consent to the new powers, as this rule says."""

    criteria: str
    at: Location


class StaysInBreach(Note, frozen=True):
    """The installed version breaks a rule."""

    breach: Breach


class Refused(Note, frozen=True):
    """The version on offer breaks a rule."""

    breach: Breach


# The version that was chosen.


class AllYanked(Note, frozen=True):
    """The skill was not named, and has no version on offer."""


class Unloadable(Note, frozen=True):
    """The skill was not named, and hosts would not load it or it cannot be placed."""

    reason: Diagnostic


class FormerName(Note, frozen=True):
    """The user typed a name that the skill had before."""

    typed: str
    name: str


class ReleaseNote(Note, frozen=True):
    """One line that the publisher wrote about a release."""

    label: str
    line: str


class Reviewed(Note, frozen=True):
    """Somebody signed a review of this very content."""

    review: Review


class OnlyOthersReviewed(Note, frozen=True):
    """This content has no review, but these versions have."""

    labels: tuple[str, ...]


class Problems(Note, frozen=True):
    """An unsigned skill has errors that would keep a publisher from signing it."""

    errors: tuple[Diagnostic, ...]


class Namesakes(Note, frozen=True):
    """Other folders of an unsigned catalog have a skill of the same name."""

    folder: str
    others: tuple[str, ...]
    address: str | None


class StaysAt(Note, frozen=True):
    """A member or a requirement is left at its version."""

    label: str
    reason: Stay


class WouldMove(Note, frozen=True):
    """`update` leaves a skill that `install` would move to the version on offer."""

    name: str
    target: Target
    address: str | None
    label: str


class Renamed(Note, frozen=True):
    """The catalog has an installed skill under a new name."""

    name: str
    successor: str
    target: Target
    address: str | None


# Its catalog, and the lock file.


class Linked(Note, frozen=True):
    """The skill is a link to the user's own folder, and so is left as it is."""

    name: str
    target: Target
    folder: str
    locked: str | None
    """The version that its lock file names."""


class NoCatalog(Note, frozen=True):
    """The skill came as a bundle alone."""


class ReadElsewhere(Note, frozen=True):
    """The skill was read from a mirror, and keeps its own address."""

    name: str
    address: str


class LockedToLostKey(Note, frozen=True):
    """The lock file names a signer that the catalog has replaced with no hand-over."""

    receipt: Receipt
    address: str | None


class Rewritten(Note, frozen=True):
    """The skill's commit has left its ref's history, and the new one has other files."""


class SameAfterRewrite(Note, frozen=True):
    """The skill's commit has left its ref's history, and the new one has the same files."""


class NotLocked(Note, frozen=True):
    """The skill or its host was taken out of the lock file."""


class Dropped(Note, frozen=True):
    """The lock file does not name an installed skill for its host, so `sync` would remove it."""

    target: Target


class NoLongerLocked(Note, frozen=True):
    """The skill goes, because the lock file does not name it for its host."""

    target: Target


class LockedOtherwise(Note, frozen=True):
    """The user's lock file has a namesake from another catalog, and keeps that."""

    provider_id: str


class UserLockUnreadable(Note, frozen=True):
    """The user's lock file cannot be read, and so is left as it is."""

    reason: SkillchopError | OSError


class Unsynced(Note, frozen=True):
    """One host of a lock entry has no receipt, or that of another version."""

    name: str
    target: Target
    locked: str
    installed: str | None


class FolderGone(Note, frozen=True):
    """The folder is `missing` or `foreign`, so there is nothing to update."""

    state: str


# Requirements.


class RequiresOther(Note, frozen=True):
    """`metadata.requires` has values that are no skills of the catalog."""

    values: tuple[str, ...]


class RequiresUnbundled(Note, frozen=True):
    """A bundle that came alone requires what is not installed."""

    name: str
    values: tuple[str, ...]


class RequirementUnmet(Note, frozen=True):
    """The host will not find a required skill."""

    name: str
    target: Target
    is_disabled: bool


class NewRequirement(Note, frozen=True):
    """The version on offer would bring a skill that has powers."""

    name: str
    powers: int


class RequirementsDropped(Note, frozen=True):
    """The new version no longer needs these skills, which stay."""

    names: tuple[str, ...]


class Orphans(Note, frozen=True):
    """These came only for this skill, and nothing needs them any more."""

    names: tuple[str, ...]
    target: Target


class NeededBy(Note, frozen=True):
    """Other skills of the plan need this one."""

    names: tuple[str, ...]


class StillNeededBy(Note, frozen=True):
    """The skill goes, although others need it."""

    names: tuple[str, ...]


class StaysInstalled(Note, frozen=True):
    """A member outlasts its collection: it was named, or others have or need it."""

    was_named: bool
    collections: tuple[str, ...]
    needed_by: tuple[str, ...]


class BlockedBy(Note, frozen=True):
    """The step is not taken, because that of a requirement is not."""

    requirement: str


class OnlyFor(Note, frozen=True):
    """The step is not taken, because that of the skill which it came for is not."""

    dependent: str


# Other skills, and other hosts.


class AlsoReadBy(Note, frozen=True):
    """Other hosts load the folder too."""

    hosts: tuple[str, ...]


class AlsoGoesFor(Note, frozen=True):
    """The folder is that of other hosts too, which lose the skill."""

    hosts: tuple[str, ...]


class NoSecondCopy(Note, frozen=True):
    """Named hosts get no copy of their own, since they read this one."""

    hosts: tuple[str, ...]


class LastCopyOf(Note, frozen=True):
    """Hosts that the user has read this copy and no other, and so lose the skill."""

    hosts: tuple[str, ...]


class Duplicate(Note, frozen=True):
    """The host has another skill of this name."""

    host: str
    path: Path


class StillFound(Note, frozen=True):
    """The skill goes, and the host has another of its name."""

    host: str
    path: Path


class NestedDuplicate(Note, frozen=True):
    """The skill holds one that is also installed by itself."""

    name: str


class MissingFiles(Note, frozen=True):
    """The skill's text needs files that neither its bundle nor a skill beside it has."""

    paths: tuple[str, ...]


class MissingReference(Note, frozen=True):
    """The skill's text names one that the host does not have."""

    name: str
    host: str


# Collections.


class CollectionGone(Note, frozen=True):
    """The catalog no longer has a collection that was installed."""

    collection: str
    target: Target


class MembersAdded(Note, frozen=True):
    """A collection has skills that did not come with it."""

    collection: str
    target: Target
    names: tuple[str, ...]
    address: str | None


class SkillsAdded(Note, frozen=True):
    """A catalog has skills that did not come when all of it was installed."""

    target: Target
    names: tuple[str, ...]
    address: str | None


class MembersDropped(Note, frozen=True):
    """A collection no longer has skills that came with it."""

    collection: str
    target: Target
    names: tuple[str, ...]


# Plugins.


class SkillsOnly(Note, frozen=True):
    """A host that loads no plugins gets the listed skills of one."""

    plugin: str
    target: Target
    skills: tuple[str, ...]
    left_out: tuple[Component, ...]
    marketplace: Marketplace | None


class LockedWhole(Note, frozen=True):
    """`sync` has a plugin for a host that loads none, and no entry locks its skills."""

    plugin: str
    target: Target
    address: str | None
    skills: tuple[str, ...]


class PartOf(Note, frozen=True):
    """The skill is in plugins that have more than skills."""

    plugins: tuple[str, ...]


class PluginsBesides(Note, frozen=True):
    """`--all` and @ID bring only skills, and the catalog has these plugins too."""

    plugins: tuple[str, ...]
    target: Target
    address: str | None


class InPlugin(Note, frozen=True):
    """The skill is not placed by itself, because the host has it in a plugin."""

    name: str
    plugin: str
    target: Target
    is_locked: bool
    """Whether the lock file names both for this host, as a merge can leave it."""


class MakesWay(Note, frozen=True):
    """A skill is swapped for its plugin, or a plugin for some of its skills."""

    name: str
    successors: tuple[str, ...]


class InTheWay(Note, frozen=True):
    """The step is not taken, because what had to make way for it stays."""

    name: str


class StaysFor(Note, frozen=True):
    """The package stays, because the one that was to take its place is not placed."""

    successor: str


class UnmetRequirements:
    """Finds the required packages that a host will not have. It reads a folder's receipts once."""

    def __init__(self, coming: Mapping[Path, Receipt] | None = None) -> None:
        """`coming` has what a plan would place, by its real path."""
        self._coming = coming or {}
        self._coming_in_others = {
            (receipt.target.key, name)
            for receipt in self._coming.values()
            for name in receipt.stands_for
        }
        self._stand_ins = cache(_stand_ins)

    def of(self, receipt: Receipt) -> Iterator[Note]:
        """Yield a note for each required package that the host will not find beside this one."""
        target = receipt.target
        for required in receipt.requires:
            path = target.path(required)
            if loads_as(path, required) or real_path(path) in self._coming:
                continue
            if (target.key, required) in self._coming_in_others:
                continue
            name = self._stand_ins(target).get(required, required)
            if name == required or not target.path(name).exists():
                is_disabled = loads_as(target.path(name, enabled=False), name)
                yield RequirementUnmet(name, target, is_disabled)


def _stand_ins(target: Target) -> dict[str, str]:
    """Return the first installed package that stands for each name."""
    installed = reversed(receipts.in_target(target))
    return {name: receipt.name for receipt in installed for name in receipt.stands_for}
