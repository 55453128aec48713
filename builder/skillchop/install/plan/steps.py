"""The steps of a plan. Each says what becomes of one skill in one folder.

A step is one of `Place`, `Remove`, `Amend`, `Keep` and `Refuse`. `Disable` is the refusal to
leave a yanked version where a host loads it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import ClassVar, Self

from skillchop.errors import SkillchopError
from skillchop.install.plan.candidates import Candidate
from skillchop.install.plan.notes import FolderGone, Linked, Note, SkillsOnly
from skillchop.install.state.integrity import Integrity
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.lockfile import LockEntry, LockRewrite
from skillchop.install.state.receipts import Receipt
from skillchop.model.powers import Power
from skillchop.package.files import PackageFiles
from skillchop.trust.rules import SignerIdentity


class Action(StrEnum):
    """What a step is called in a plan and in `--json`."""

    INSTALL = "install"
    UPDATE = "update"
    ADOPT = "adopt"
    """The folder has the right content already, but no receipt for it."""
    REPLACE = "replace"
    """A folder that another tool placed goes to a backup."""
    AMEND = "amend"
    UNINSTALL = "uninstall"
    KEEP = "keep"
    REFUSE = "refuse"
    DISABLE = "disable"


@dataclass(frozen=True)
class LockChange:
    """A skill's lock entry before and after a step."""

    old: LockEntry | None
    new: LockEntry | None


@dataclass(frozen=True, kw_only=True)
class _AnyStep:
    name: str
    candidate: Candidate | None = None
    notes: tuple[Note, ...] = ()
    requested: bool = True
    """False if the step is in the plan only because another needs it."""
    needed_by: tuple[str, ...] = ()
    """The skills of the plan that need this one or, if it is to go, those that stay and do."""

    def noting(self, *notes: Note) -> Self:
        """Return the step with more notes."""
        if not notes:
            return self
        return replace(self, notes=(*self.notes, *notes))


@dataclass(frozen=True, kw_only=True)
class Place(_AnyStep):
    """A folder gets a candidate's files, and a receipt for them."""

    action: Action
    candidate: Candidate
    location: InstallLocation
    after: Receipt
    files: PackageFiles
    before: Receipt | None = None
    """The version that the folder holds now, whether or not its own receipt says so."""
    files_before: PackageFiles | None = None
    integrity: Integrity
    """How the folder compares with `before`."""
    why_foreign: str | None = None
    """Why the folder is taken for another tool's, if it is to be replaced."""
    writes_files: bool = True
    """False if the folder is adopted as it is."""
    clashes: tuple[str, ...] = ()
    """The files that the user added, and that are in the way of new ones."""
    over_signatures: bool = False
    """Whether the folder has a signed bundle's provenance, and the candidate has none."""
    rewritten: bool = False
    """Whether its ref has left the history of the version that the folder holds."""
    known: tuple[Receipt, ...] = ()
    """The receipts of this catalog's skill, in every folder of this machine."""
    namesakes: tuple[Receipt, ...] = ()
    """All receipts of its name, whatever their catalog, and also those of links."""
    accepted: tuple[str, ...] = ()
    """The fingerprints of the versions whose powers the user has accepted."""
    gained: tuple[Power, ...] = ()
    """The powers that the user has not accepted, and would not by accepting the plan."""
    brought_by: str | None = None
    """The skill whose update newly brings this one, which nobody asked for."""
    comes_disabled: bool = False
    enables: bool = False
    """Whether the skill, which a recall disabled, is then enabled again."""
    lock_change: LockChange | None = None

    @property
    def path(self) -> Path:
        """Where the files go."""
        if self.comes_disabled:
            return self.location.disabled_path
        return self.location.path

    @property
    def supersedes(self) -> bool:
        """Whether it brings another version of a skill that the user has accepted before."""
        return bool(self.accepted) and self.after.fingerprint not in self.accepted


@dataclass(frozen=True, kw_only=True)
class _InPlace(_AnyStep):
    location: InstallLocation

    @property
    def before(self) -> Receipt | None:
        """The version that the folder holds now."""
        return self.location.receipt


@dataclass(frozen=True, kw_only=True)
class Remove(_InPlace):
    """A skill's folder and its receipt go."""

    action: ClassVar = Action.UNINSTALL
    after: ClassVar[None] = None
    makes_way_for: tuple[str, ...] = ()
    """The packages that are swapped in for it. It goes first, and only if one of them comes."""
    lock_change: LockChange | None = None


@dataclass(frozen=True, kw_only=True)
class Amend(_InPlace):
    """The content stays. Its modes, its address, its exactness or its lock entry change."""

    action: ClassVar = Action.AMEND
    after: Receipt
    enables: bool = False
    lock_change: LockChange | None = None


@dataclass(frozen=True, kw_only=True)
class Keep(_AnyStep):
    """Nothing changes that the user would have to accept."""

    action: ClassVar = Action.KEEP
    location: InstallLocation | None = None
    after: Receipt | None = None
    """The receipt to store, which may know more than the present one."""
    lock_change: LockChange | None = None
    """Only in the user's own lock file, which follows what they have without asking."""

    @property
    def before(self) -> Receipt | None:
        """The version that the folder holds now."""
        return self.location.receipt if self.location else None


@dataclass(frozen=True, kw_only=True)
class Refuse(_AnyStep):
    """Nothing changes, because of an error or a decision that is the user's."""

    action: ClassVar[Action] = Action.REFUSE
    error: SkillchopError
    location: InstallLocation | None = None
    held: Place | Remove | Amend | Keep | None = None
    """What would have been done, if the user should see that."""
    because: Note | None = None
    """Why, where the error is another skill's."""

    @property
    def before(self) -> Receipt | None:
        """The version that the folder holds now."""
        if self.held:
            return self.held.before
        return self.location.receipt if self.location else None

    @property
    def after(self) -> Receipt | None:
        """The receipt that the held step would have stored."""
        return self.held.after if self.held else None


@dataclass(frozen=True, kw_only=True)
class Disable(Refuse):
    """A folder keeps a yanked version, and so leaves the host's sight."""

    action: ClassVar[Action] = Action.DISABLE
    location: InstallLocation


Step = Place | Remove | Amend | Keep | Refuse
ChangingStep = Place | Remove | Amend
"""The steps that the user must accept, besides `Disable`."""
SkillCopy = tuple[str, Path | None]
"""A skill's name, and its real folder of skills."""


@dataclass
class Plan:
    """Everything that one command would write."""

    steps: list[Step] = field(default_factory=list)
    identities: list[SignerIdentity] = field(default_factory=list)
    """The signers to pin once the plan is accepted."""
    refreshed: list[Receipt] = field(default_factory=list)
    """Receipts with today's standing, which are saved even if the plan is declined."""
    notes: list[Note] = field(default_factory=list)
    """What to tell the user that is about no one step."""
    skills_only: list[SkillsOnly] = field(default_factory=list)
    """What each host that loads no plugins gets of one, and what it does not."""
    recalls: bool = False
    """Whether a yanked version is disabled too if the step that would replace it fails."""
    lock_rewrites: list[LockRewrite] = field(default_factory=list)
    """The lock files to write whole, before any step."""

    def add(self, other: Plan) -> None:
        """Append another plan to this one."""
        self.steps += other.steps
        self.identities += other.identities
        self.refreshed += other.refreshed
        self.notes += other.notes
        self.skills_only += other.skills_only


def keep_link(location: InstallLocation) -> Keep:
    """Return the step for a linked skill, which only a command that names it may replace."""
    note: Note = FolderGone(location.integrity.state)
    if location.link:
        locked = location.entry.label if location.entry else None
        note = Linked(location.name, location.target, location.link, locked)
    return Keep(name=location.name, location=location, notes=(note,))


def hold(step: Place | Remove | Amend | Keep, error: SkillchopError) -> Refuse:
    """Return the refusal of a step, which still shows what the step would do."""
    return replace(refuse(step, error), held=step, notes=step.notes)


def refuse(step: Step, error: SkillchopError) -> Refuse:
    """Return the refusal of a step that cannot be taken at all."""
    return Refuse(
        name=step.name,
        error=error,
        location=step.location,
        candidate=step.candidate,
        requested=step.requested,
        needed_by=step.needed_by,
    )


def intended(step: Step) -> Step:
    """Return what a step would do if nothing held it."""
    if isinstance(step, Refuse) and step.held:
        return step.held
    return step


def amended(step: Keep, lock_change: LockChange | None = None) -> Amend:
    """Return the step for a skill whose files stay, while something about it changes."""
    assert step.location
    assert step.after
    return Amend(**vars(replace(step, lock_change=lock_change or step.lock_change)))


def with_requires(step: Place | Amend | Keep, names: Iterable[str]) -> Place | Amend | Keep:
    """Return the step with these requirements in the receipt that it stores."""
    requires = tuple(names)
    if not step.after or step.after.requires == requires:
        return step
    return replace(step, after=replace(step.after, requires=requires))


def folder_of(step: Step) -> Path | None:
    """Return the real folder of skills that a step is about."""
    return step.location.target.key if step.location else None


def copy_of(step: Step) -> SkillCopy:
    """Return the copy that a step is about. A finished plan has one step for each."""
    return step.name, folder_of(step)


def by_folder(steps: Iterable[Step]) -> dict[Path | None, list[Step]]:
    """Return the steps by their real folder of skills."""
    grouped = defaultdict(list)
    for step in steps:
        grouped[folder_of(step)].append(step)
    return grouped


def locked_name(step: Step) -> str | None:
    """Return the skill's name if it is in a project, which uses one version on every host."""
    if step.location and step.location.target.project:
        return step.name
    return None
