"""Find release files that git's history has and the checkout lacks, as after a `git revert`.

Clients refuse a catalog that has lost one, and its version could be released again otherwise.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import SkillchopError
from skillchop.fs import shell
from skillchop.git import Repository
from skillchop.model import JsonObject
from skillchop.model.releases import label_of
from skillchop.releases.files import FOLDER, frozen_path, parse_notice
from skillchop.releases.keys import PUBLISHER_KEY
from skillchop.trust import rules
from skillchop.trust.statements import SignedStatement


@dataclass(frozen=True)
class _Deleted:
    path: str
    commit: str
    """One that has the file."""
    notice: SignedStatement


def check_none_deleted(
    root: Path, present: Mapping[str, SignedStatement], provider_id: str, publisher: str
) -> Iterator[Diagnostic]:
    """Yield an error for each release, yank or change of key that was committed and is gone."""
    repository = Repository.around(root.resolve())
    if not repository:
        return
    deleted = list(_deleted_notices(repository, present))
    if not deleted:
        return
    known = [*present.values(), *(file.notice for file in deleted)]
    endorsed = rules.endorsed_statements(known, publisher)
    released = {_release_of(notice.statement) for notice in present.values()} - {None}
    for file in deleted:
        statement = file.notice.statement
        # A fork's inherited files, and those that missed a change of key, could not be restored.
        counts = file.notice.digest in endorsed or statement.get("from") == publisher
        if not counts or statement["provider_id"] != provider_id or statement["event"] == "vouch":
            continue
        # Of two branches' releases of one version, one has to go.
        if _release_of(statement) not in released:
            yield _report(root, file, deleted, known)


def lost_paths(repository: Repository, present: Collection[str]) -> dict[str, str]:
    """Return each path that may have held a release file and is gone, with a commit that has it."""
    added = repository.ever_added(FOLDER)
    return {path: added[path] for path in added if path.endswith(".json") and path not in present}


def _deleted_notices(
    repository: Repository, present: Mapping[str, SignedStatement]
) -> Iterator[_Deleted]:
    seen = {notice.digest for notice in present.values()}  # A file may have been moved.
    lost = [(commit, path) for path, commit in lost_paths(repository, present).items()]
    if not lost:
        return
    for (commit, path), data in zip(lost, repository.read_files(lost), strict=True):
        with suppress(ValueError, SkillchopError):  # It never was a release file.
            notice = parse_notice(data or b"")
            if notice.digest not in seen:
                seen.add(notice.digest)
                yield _Deleted(path, commit, notice)


def _release_of(statement: JsonObject) -> str | None:
    """Return NAME@VERSION if the statement is a release."""
    if statement["event"] != "release":
        return None
    return f"{statement['name']}@{label_of(statement['version'], statement['fingerprint'])}"


def _report(
    root: Path, file: _Deleted, deleted: Collection[_Deleted], known: Collection[SignedStatement]
) -> Diagnostic:
    statement = file.notice.statement
    paths = [file.path]
    if release := _release_of(statement):
        what = f"the release of {release}"
        then = f"to withdraw it, then run `skillchop yank {shell.quote(release)} --reason TEXT`"
        purged = {n.statement["fingerprint"] for n in known if n.statement.get("purged")}
        if statement["fingerprint"] not in purged:
            paths.append(frozen_path(statement))
    elif statement["event"] == "yank":
        what = f"a yank of {statement['name']}"
        then = "a yank is final, so offer the skill again as a new version"
    else:
        what = "a change of key"
        then = "to stop using that key, then run `skillchop key rotate`"
        vouches = (other for other in deleted if other.notice.statement["event"] == "vouch")
        paths += [vouch.path for vouch in vouches if vouch.commit == file.commit]
        paths.append(PUBLISHER_KEY)
    git = ["git"]
    if root.resolve() != Path.cwd().resolve():
        git += ["-C", str(root)]
    restore = shell.join([*git, "checkout", file.commit[:12], "--", *paths])
    message = f"{what} was committed and is now gone, so clients would refuse the catalog"
    hint = f"restore it with `{restore}`; {then}"
    return error("release.deleted", at=Location(file.path), message=message, hint=hint)
