"""The diagnostics for what is wrong with a site's index."""

from skillchop.client.fetchers import StaleSnapshotError
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import NotVerified, SkillchopError

DO_NOT_INSTALL = "do not install from this site; its publisher must build it again"


def index_problem(url: str, message: str) -> Diagnostic:
    """Return the diagnostic for a file of the index that disagrees with the rest."""
    return error("verify.index", at=Location(url), message=message, hint=DO_NOT_INSTALL)


def problems_of(failure: SkillchopError, url: str) -> tuple[Diagnostic, ...]:
    """Turn an error from reading `url` into diagnostics."""
    if isinstance(failure, NotVerified):
        return failure.diagnostics
    if isinstance(failure, StaleSnapshotError):
        return (index_problem(failure.url, "the index names this file, but the site lacks it"),)
    return (index_problem(url, failure.message),)
