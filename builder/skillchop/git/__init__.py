"""Ask git about a repository. Only `process.py` starts it, and `remotes.py` reads addresses."""

from skillchop.git.repository import (
    EXECUTABLE_MODE,
    SUBMODULE_MODE,
    Commit,
    Repository,
    Tracked,
    rebased,
)

__all__ = ["EXECUTABLE_MODE", "SUBMODULE_MODE", "Commit", "Repository", "Tracked", "rebased"]
