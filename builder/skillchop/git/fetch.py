"""Fetch from other people's repositories with the user's own git, and only what is needed.

repository = Remotes().at("https://github.com/acme/tools")
commit = repository.commit_of("v2")  # one question, and no fetch
files = repository.files_of(commit)  # one commit; its blobs come when they are asked for
"""

import logging
import re
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from skillchop.diagnostics import suggestion
from skillchop.errors import SkillchopError
from skillchop.fs.files import digest_of, hex_of
from skillchop.git.commit import CommitFiles
from skillchop.git.store import DERIVED, Fetch, Store
from skillchop.git.transfer import REMOTE, Remote, Transfer, TransferFailed
from skillchop.git.urls import NAME_A_REF, require_valid_ref, without_secrets

_log = logging.getLogger(__name__)

DEFAULT_BRANCH = "HEAD"
TAGS = "refs/tags/"
BRANCHES = "refs/heads/"
_COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_ID = re.compile(r"[0-9a-f]{4,64}")
# What git says of an old or a static server, when it is asked for an object by its id.
_ONLY_BY_REF = re.compile("dumb http|unadvertised object|not our ref|find remote ref")
_FETCHED_HEAD = "refs/head"
_OWN_REFS = (f"+{BRANCHES}*:{BRANCHES}*", f"+{TAGS}*:{TAGS}*")
# Our commits lack blobs, so the server must not take them for a sign of what we have.
_NO_NEGOTIATION = {"fetch.negotiationAlgorithm": "noop"}
# Given these, git writes nothing of the remote into a store's settings.
_PARTIAL = {f"remote.{REMOTE}.promisor": "true", f"remote.{REMOTE}.partialCloneFilter": "blob:none"}
# Git's own server refuses filters unless it is told otherwise.
_LOCAL_SERVER = "--upload-pack=git -c uploadpack.allowFilter=true upload-pack"


def is_commit_id(ref: str) -> bool:
    """Return whether a ref is a whole id, for which no branch can stand in."""
    return bool(_COMMIT_ID.fullmatch(ref))


class Remotes:
    """The repositories that one command reads. Each is asked once, and keeps its typed password."""

    def __init__(
        self, *, may_ask: bool = False, progress: Callable[[str, int, int], None] | None = None
    ) -> None:
        self._may_ask = may_ask
        self.progress = progress
        self._known: dict[str, RemoteRepository] = {}

    def at(self, typed: str) -> "RemoteRepository":
        """Return the repository at a URL. One from a file is not trusted, so each is checked."""
        url = without_secrets(typed)
        if not url:
            message = "the repository's address is of no known form"
            hint = "write it as https://HOST/PATH.git, USER@HOST:PATH or file:///PATH"
            raise SkillchopError("invalid_input", message, hint=hint)
        if url not in self._known:
            self._known[url] = RemoteRepository(Remote(url, typed, self._may_ask, self.progress))
        return self._known[url]

    def ask_ahead(self, url: str) -> None:
        """Start to ask for a repository's refs, unless several might then ask for a password."""
        if not self._may_ask:
            with suppress(SkillchopError):  # Reading it meets the same fault, and reports it.
                self.at(url).start_asking()

    def close(self) -> None:
        """End what is under way, and delete what was read."""
        for repository in self._known.values():
            repository.close()


class RemoteRepository:
    """One repository as it was when it was first asked. A ref of None is its default branch."""

    def __init__(self, remote: Remote) -> None:
        self.url = remote.url
        self.remote = remote
        self._files = Store(remote, "files")
        self._history = Store(remote, "history")
        self._options = []
        if remote.url.startswith("file://"):
            self._options.append(_LOCAL_SERVER)
        self._stack = ExitStack()
        self._refs: dict[str, str] | None = None
        self._question: Transfer | None = None
        self._first_fetch: Fetch | None = None
        self._head: str | None = None
        self._has_history = False
        self._commits: dict[str, CommitFiles] = {}

    def close(self) -> None:
        """End what is under way, and delete what was read."""
        self._stack.close()
        self.__dict__.pop("_scratch", None)
        self._question = self._first_fetch = None
        self._commits.clear()

    def forget(self) -> None:
        """Ask again from now on, as a server does that outlasts a push."""
        self._refs = self._head = None
        self._has_history = False

    def start_asking(self) -> None:
        """Start the one question that `refs` waits for, unless a fetch is answering it."""
        if not self._first_fetch and not self._head:
            self._ask()

    def _ask(self) -> None:
        if self._refs is None and not self._question:
            arguments = "ls-remote", *self._options, REMOTE, "HEAD", f"{BRANCHES}*", f"{TAGS}*"
            self._question = Transfer(self.remote, self._scratch, arguments)
            self._stack.callback(self._question.end)

    def start_fetching(self, ref: str | None, *, whole: bool) -> None:
        """Start what `commit_of` waits for first. With nothing cached, a question saves nothing."""
        is_under_way = self._first_fetch or self._head or self._question or self._refs is not None
        if ref or self._files.folder.exists():
            self.start_asking()
        elif not is_under_way:
            self._first_fetch = self._start_commit(f"+HEAD:{_FETCHED_HEAD}", whole=whole)
            self._stack.callback(self._first_fetch.end)

    def refs(self) -> dict[str, str]:
        """Return the commit of the default branch, and of each branch and tag by its full name."""
        if self._refs is None:
            self._ask()
            question, self._question = self._question, None
            assert question
            refs = {}
            for line in question.wait().split("\n"):  # A name may hold any other line end.
                commit, _, name = line.partition("\t")
                is_own = name == DEFAULT_BRANCH or name.startswith((BRANCHES, TAGS))
                if is_own and _COMMIT_ID.fullmatch(commit):
                    refs[name.removesuffix("^{}")] = commit  # A tag's commit follows the tag.
            self._refs = refs
        return self._refs

    def full_name(self, ref: str | None) -> str | None:
        """Return a ref's name in `refs`, or None if it is not there, as a commit's id is not.

        A whole id is never a name, or else a branch could stand in for a pinned commit.
        """
        if not ref:
            return DEFAULT_BRANCH
        if _COMMIT_ID.fullmatch(ref):
            return None
        names = ref, TAGS + ref, BRANCHES + ref
        return next((name for name in names if name in self.refs()), None)

    def commit_of(self, ref: str | None) -> str:
        """Return the commit that a ref means. An id counts if a branch or a tag leads to it."""
        if not ref:
            return self._default_commit()
        require_valid_ref(ref)
        if name := self.full_name(ref):
            return self.refs()[name]
        if ref in self.refs().values():
            return ref
        if _SHORT_ID.fullmatch(ref):
            commit = self._in_history("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
            if commit.startswith(ref) and self.leads_to(commit, self.refs()):
                return commit
            message = f"no branch or tag of {self.url} leads to a commit {ref}"
            raise SkillchopError("not_found", message, hint=NAME_A_REF)
        names = (name.removeprefix(TAGS).removeprefix(BRANCHES) for name in self.refs())
        message = f"{self.url} has no branch or tag `{ref}`"
        raise SkillchopError("not_found", message, hint=suggestion(ref, names, NAME_A_REF))

    def leads_to(self, commit: str, names: Collection[str]) -> bool:
        """Return whether a commit is in the history of one of these `refs`."""
        tips = {self.refs()[name] for name in names if name in self.refs()}
        if commit in tips:
            return True
        if not tips or not _COMMIT_ID.fullmatch(commit):
            return False
        revisions = "".join(f"{tip}\n" for tip in tips)
        question = "rev-list", "--ignore-missing", "--stdin"
        if commit in (self._history.git(*question, stdin=revisions) or "").split():
            return True  # The history of a commit never changes, so an earlier fetch can tell.
        return commit in self._in_history(*question, stdin=revisions).split()

    def files_of(self, commit: str, *, whole: bool = False) -> CommitFiles:
        """Return the files of a commit that `commit_of` or `leads_to` has vouched for.

        If they are wanted `whole`, the blobs come with the commit.
        """
        if commit not in self._commits:
            try:
                self._commits[commit] = self._open(commit, whole=whole)
            except LookupError:
                _log.debug("the cache of %s is damaged", self.url)
                self._files.discard()
                self._commits[commit] = self._open_or_refuse(commit, whole=whole)
        return self._commits[commit]

    def derived_file(self, purpose: str) -> Path:
        """Return where to keep something that was made of the files. It goes when they do."""
        self._files.mark_used()
        return self._files.folder / DERIVED / hex_of(digest_of(purpose.encode()))[:24]

    def _open_or_refuse(self, commit: str, *, whole: bool) -> CommitFiles:
        try:
            return self._open(commit, whole=whole)
        except LookupError:
            message = f"{self.url} did not send a commit for {commit}"
            raise SkillchopError("not_found", message, hint=NAME_A_REF) from None

    def _open(self, commit: str, *, whole: bool) -> CommitFiles:
        self._finish_first_fetch()
        if commit not in (self._ref_file(_FETCHED_HEAD), self._ref_file(f"refs/commits/{commit}")):
            self._fetch_commit(commit, whole=whole)
        self._files.mark_used()
        scratch = Path(tempfile.mkdtemp(dir=self._scratch))
        return CommitFiles(self._files, commit, scratch, self._fetch_blobs)

    @cached_property
    def _scratch(self) -> Path:
        folder = tempfile.TemporaryDirectory(prefix="skillchop-", ignore_cleanup_errors=True)
        return Path(self._stack.enter_context(folder)).resolve()

    def _default_commit(self) -> str:
        self._finish_first_fetch()
        self._head = self._head or self.refs().get(DEFAULT_BRANCH)
        if not self._head:
            message = f"{self.url} has no default branch"
            raise SkillchopError("not_found", message, hint="name a branch or a tag with --ref")
        return self._head

    def _finish_first_fetch(self) -> None:
        fetch, self._first_fetch = self._first_fetch, None
        if not fetch:
            return
        try:
            fetch.wait()
        except TransferFailed as failure:
            if not _ONLY_BY_REF.search(failure.message):
                raise
            return
        self._head = self._ref_file(_FETCHED_HEAD)

    def _ref_file(self, name: str) -> str | None:
        """Git writes a ref once it has the objects, and nothing packs the refs of a store."""
        try:
            return (self._files.folder / name).read_text("utf-8").strip()
        except (OSError, ValueError):
            return None

    def _start_commit(self, refspec: str, *, whole: bool) -> Fetch:
        _log.debug("fetching a commit of %s", self.url)
        blobs = "--no-filter" if whole else "--filter=blob:none"
        return self._files.start([*self._options, "--depth=1", blobs], [refspec], _PARTIAL)

    def _fetch_commit(self, commit: str, *, whole: bool, may_repeat: bool = True) -> None:
        refspec = f"+{commit}:refs/commits/{commit}"
        try:
            self._start_commit(refspec, whole=whole).wait()
        except TransferFailed as failure:
            if _ONLY_BY_REF.search(failure.message):
                self._fetch_everything(commit)
            elif may_repeat:  # The remote has just answered, so the cache may be what is at fault.
                self._files.discard()
                self._fetch_commit(commit, whole=whole, may_repeat=False)
            else:
                raise

    def _fetch_blobs(self, commit: str, blobs: Sequence[str]) -> None:
        _log.debug("fetching %d files of %s", len(blobs), self.url)
        try:
            options = [*self._options, "--filter=blob:none"]
            self._files.start(options, blobs, _PARTIAL | _NO_NEGOTIATION).wait()
        except TransferFailed as failure:
            if not _ONLY_BY_REF.search(failure.message):
                raise
            self._files.discard()
            self._fetch_commit(commit, whole=True)

    def _fetch_everything(self, commit: str) -> None:
        """An old or a static server gives only what a ref names, with all its history."""
        _log.debug("fetching all of %s", self.url)
        self._files.discard()
        self._files.start([*self._options, "--no-filter"], _OWN_REFS).wait()
        self._files.git("update-ref", f"refs/commits/{commit}", commit)

    def _in_history(self, *arguments: str, stdin: str = "") -> str:
        """Ask about the commits of all branches and tags, which are fetched without their files."""
        if not self._has_history:
            _log.debug("fetching the history of %s", self.url)
            wanted = [*_OWN_REFS]
            if DEFAULT_BRANCH in self.refs():
                wanted.append(f"+HEAD:{_FETCHED_HEAD}")
            options = [*self._options, "--filter=tree:0", "--prune"]
            try:
                self._history.start(options, wanted, _PARTIAL).wait()
            except TransferFailed:  # The cache may be what is at fault.
                self._history.discard()
                self._history.start(options, wanted, _PARTIAL).wait()
            self._has_history = True
        return (self._history.git(*arguments, stdin=stdin) or "").strip()
