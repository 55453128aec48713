"""A request: one skill that a command wants, in which version, and for which folders."""

from dataclasses import dataclass
from enum import Enum, auto

from skillchop.install.state.selection import Selection
from skillchop.install.state.targets import Target


class Cause(Enum):
    """Why a skill is requested."""

    NAMED = auto()
    """The user gave `install` its name, or `--all`."""
    COLLECTION = auto()
    """The user gave `install` a collection that has it."""
    REQUIREMENT = auto()
    """Another skill of the plan needs it."""
    UPDATE = auto()
    """It is installed. Its folder changes only if another version is on offer."""
    LOCK_FILE = auto()
    """A lock file names it."""


@dataclass(frozen=True)
class Offered:
    """The version on offer, unless there is a reason to stay at the `current` one."""

    current: Selection | None = None
    has_edits: bool = False
    """Whether moving on would overwrite edits, which nobody asked for."""
    keeps_yanked: bool = False
    """Whether a yanked version stays, where the one on offer is older."""


@dataclass(frozen=True)
class Exact:
    """The version that the user typed."""

    label: str


@dataclass(frozen=True)
class Locked:
    """The very content that was selected before."""

    selection: Selection


@dataclass(frozen=True, kw_only=True)
class Request:
    """One skill that a command wants. Until its catalog is open, the name may also be an @ID."""

    name: str
    wanted: Offered | Exact | Locked
    cause: Cause
    targets: tuple[Target, ...]
    address: str | None
    """Where to read it. None if nobody knows its catalog."""
    home: str | None = None
    """The address for it to remember. Without one, it keeps its own or takes the catalog's."""
    folder: str | None = None
    """In an unsigned catalog, the folder that the user named."""
    with_all: bool = False
    """Whether the user asked for all of its catalog."""
    links: bool = False
    """Whether to place a link to its folder, and not a copy."""
    collections: tuple[str, ...] = ()
    """The requested collections that have it."""
    if_offered: bool = False
    """Nobody typed its name, so it is left out if every version is yanked."""
    compares_offer: bool = False
    """Whether to download the version on offer for its powers, even if the skill stays."""
    is_new: bool = False
    """It comes with a collection or another skill, and the user had no copy before."""

    @property
    def selection(self) -> Selection | None:
        """What is installed or locked, if the request starts from that."""
        match self.wanted:
            case Offered(current):
                return current
            case Locked(selection):
                return selection
        return None

    def install_command(self, name: str) -> str:
        """Return the command that installs a skill from this address, for hints."""
        words = ["install", name, "--from", str(self.address)]
        if self.links:
            words.append("--link")
        # One host is enough to name, since the others of a project move with it.
        return self.targets[0].command(*words)


EVERY_SKILL = ""
"""The name in the request of `install --all`. No skill can have it."""
ONLY_SKILL = "."
"""The name in a request for the one skill in its `folder`, whatever that is called."""
