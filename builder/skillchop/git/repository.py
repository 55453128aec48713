"""What git knows about a catalog's files."""

import io
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from posixpath import normpath, relpath
from typing import Self

from skillchop.errors import SkillchopError
from skillchop.fs.litter import is_litter
from skillchop.fs.paths import inside, with_parents
from skillchop.git.process import isolated, run_git, users_environment
from skillchop.git.remotes import web_address
from skillchop.model.sources import Revision

EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
# It grows with every release and is no skill's source, yet `ls-files --eol` would read all of it.
_NO_RELEASE_LOG = ":(exclude)catalog/releases"
# So that the commit found holds exactly what is here now.
_ALONG_FIRST_PARENTS = "--first-parent", "--diff-merges=first-parent", "--root"
# A new repository has no commit. Any other failure must not pass for an empty history.
_HEAD_IF_ANY = "--ignore-missing", "HEAD"
# Where a commit starts in a log of the format `%x01%H`. A file's name may hold that byte too.
_BEFORE_A_COMMIT = re.compile(r"\x01(?=[0-9a-f]{40})")
# One change in `--name-status -z`: a move has two paths.
_CHANGE = re.compile(r"(?:R100\0([^\0]+)|[A-Z]+)\0([^\0]+)\0")


@dataclass(frozen=True)
class Tracked:
    """A file as git's index has it."""

    mode: str
    blob: str
    converted_to_crlf: bool
    wants_crlf: bool
    """Its attributes say `eol=crlf`, so that is how every clone has it."""
    unwatched: bool
    """Marked skip-worktree or assume-unchanged, so `git status` does not look at it."""


@dataclass(frozen=True)
class Commit:
    """A commit's place in history, and its committer's Unix time."""

    id: str
    time: int
    parents: tuple[str, ...]


class Repository:
    """A git repository. Paths start at the catalog's root, which may be a subfolder of it."""

    def __init__(self, root: Path, environment: Mapping[str, str] | None = None) -> None:
        self.root = root
        self._environment = environment or users_environment()
        answers = self._git("rev-parse", "--is-shallow-repository", "--show-prefix")
        shallow, self.prefix = answers.split("\n")[:2]
        self.shallow = shallow == "true"

    @classmethod
    def around(cls, root: Path) -> Self | None:
        """Return the repository that `root` is part of, if any."""
        if not any((folder / ".git").exists() for folder in (root, *root.parents)):
            return None
        repository = cls(root)
        # A folder that the repository around it ignores is no part of that repository.
        if repository.prefix and repository.would_ignore("."):
            return None
        return repository

    @cached_property
    def top(self) -> Self:
        """Return the same repository, with paths that start at its own root."""
        if self.prefix:
            return type(self)(self.root.parents[self.prefix.count("/") - 1])
        return self

    @cached_property
    def index_file(self) -> Path:
        """Return the file that changes whenever something is staged."""
        return self.root / self._git("rev-parse", "--git-path", "index").removesuffix("\n")

    def tracked(self, path: str) -> Tracked | None:
        """Return what the index holds for `path`, if git tracks it."""
        return self._tracked.get(composed(path))

    def tracks(self, path: str) -> bool:
        """Return whether the index holds this file, or any file below this folder."""
        path = composed(path)
        return path in self._tracked or path in self._tracked_folders

    def stands_for_link(self, path: str) -> bool:
        """Return whether a regular file is a link that git had to check out as its target's path.

        Windows does so without the right to make links. A link replaced by a file is no such file.
        """
        return bool(self._links) and composed(path) in self._links

    def ignores(self, path: str) -> bool:
        """Return whether an entry of a folder that is not ignored is, and has no tracked file."""
        return composed(path) in self._ignored

    def would_ignore(self, *paths: str) -> list[str]:
        """Return those that git would ignore of paths yet to be made. A folder's ends in `/`."""
        ignored = self.run("check-ignore", "-z", "--stdin", optional=True, stdin="\0".join(paths))
        return os.fsdecode(ignored).split("\0")[:-1]

    def remote(self) -> str | None:
        """Return the web address of `origin`, or of the only remote."""
        own_settings = "config", "--local", "--includes", "-z"
        listed = self._git(*own_settings, "--get-regexp", r"^remote\..*\.url$", optional=True)
        urls = {}
        for record in listed.split("\0")[:-1]:
            key, _, url = record.partition("\n")
            urls[key] = url
        if len(urls) == 1:
            return web_address(*urls.values())
        return web_address(urls.get("remote.origin.url", ""))

    def head(self) -> str | None:
        """Return the id of the last commit, if there is one."""
        return self._git("rev-parse", "--quiet", "--verify", "HEAD", optional=True).strip() or None

    def commits(self) -> list[Commit]:
        """Return the last commit and all its ancestors, each after its parents."""
        options = "--timestamp", "--parents", "--topo-order", "--reverse"
        lines = self._git("rev-list", *options, *_HEAD_IF_ANY, "--").splitlines()
        return [
            Commit(commit, int(time), (*rest,)) for time, commit, *rest in map(str.split, lines)
        ]

    def ever_added(self, folder: str) -> dict[str, str]:
        """Return each file that any ancestor added below `folder`, with a commit that has it."""
        commits = "--full-history", "--diff-merges=first-parent", "--root", "--diff-filter=A"
        return {path: commit for commit, _, paths in self._log(commits, folder) for path in paths}

    def commits_changing(self, text: str, path: str) -> list[str]:
        """Return the commits that added `text` to a file or removed it, newest first."""
        form = "--format=%H", "--no-textconv"
        return self._git("log", *form, f"-S{text}", "--", path, optional=True).split()

    def modes_at(self, commit: str, folder: str) -> dict[str, str]:
        """Return the mode of each file that a commit has below `folder`."""
        listing = self._git("ls-tree", "-r", "-z", commit, "--", f"{folder}/", optional=True)
        records = (record.split("\t", 1) for record in listing.split("\0")[:-1])
        return {path: about.split()[0] for about, path in records}

    def uncommitted(self, sources: Collection[str]) -> list[str]:
        """Return the files that differ from the last commit, among `sources` or tracked below them.

        As in `revisions`, a path may lead above the catalog with `../`.
        """
        if _any_above(sources):
            paths = self.top.uncommitted([self._from_top(path) for path in sources])
            return [rebased(path, self.prefix) for path in paths]
        wanted = set(map(composed, sources))
        changed = {path for path in self._changed if not wanted.isdisjoint(_affected([path]))}
        return sorted(changed | (self._untracked & wanted))

    def untracked_in(self, folder: str) -> list[str]:
        """Return the files below `folder` that are neither tracked, ignored nor litter."""
        paths = (path for path in self._untracked if inside(path, folder))
        return [path for path in paths if not any(map(is_litter, path.split("/")))]

    def deleted(self) -> list[str]:
        """Return the files that a commit or the working tree has removed."""
        log = self._log([*_ALONG_FIRST_PARENTS, "--diff-filter=D"], ".")
        in_history = {path for _, _, paths in log for path in paths}
        return sorted(in_history | {path for state, path in self._status if "D" in state})

    def revisions(self, watched: Mapping[str, Sequence[str]]) -> dict[str, Revision]:
        """Return, for each name, the last commit that changed any of its files or folders.

        An untracked file makes a name uncommitted only if the file itself is watched.
        """
        if any(map(_any_above, watched.values())):
            from_top = {name: list(map(self._from_top, paths)) for name, paths in watched.items()}
            return self.top.revisions(from_top)
        dirty = _affected(self._changed) | self._untracked
        revisions = {
            name: Revision("uncommitted")
            for name, paths in watched.items()
            if not dirty.isdisjoint(map(composed, paths))
        }
        watchers = defaultdict(list)
        for name in watched.keys() - revisions.keys():
            for path in watched[name]:
                watchers[composed(path)].append(name)
        log = self._log(_ALONG_FIRST_PARENTS, ".", _NO_RELEASE_LOG) if watchers else ()
        for commit, has_parents, paths in log:
            revision = Revision("committed", commit)
            if self.shallow and not has_parents:
                revision = Revision("unknown_in_shallow_clone")
            for path in _affected(paths):
                for name in watchers.pop(path, ()):
                    revisions.setdefault(name, revision)
            if not watchers:
                break
        return {name: revisions.get(name, Revision("uncommitted")) for name in watched}

    def last_edits(self, paths: Iterable[str], among: Iterable[str]) -> dict[str, tuple[str, str]]:
        """Return the commit that last changed each file's bytes, and the file's path in it.

        A move changes nothing, and is followed among the files that match these patterns.
        """
        followed = {composed(path): path for path in paths}
        if not followed:
            return {}
        form = "--relative", "--name-status", "-z", "--format=%x01%H"
        commits = "--topo-order", "--root", "--diff-merges=combined", "--find-renames=100%"
        log = self._git("log", *commits, *form, *_HEAD_IF_ANY, "--", *among)
        edits = {}
        for record in _BEFORE_A_COMMIT.split(composed(log))[1:]:
            commit, _, changes = record.partition("\0")
            for moved_from, path in _CHANGE.findall(changes):
                if path in followed and moved_from:
                    followed[moved_from] = followed.pop(path)
                elif path in followed:
                    edits[followed.pop(path)] = commit, path
        return edits

    def read_files(self, files: Sequence[tuple[str, str]]) -> Iterator[bytes | None]:
        """Yield the bytes at each commit and path; None where there was no such file."""
        names = "".join(f"{commit}:./{path}\n" for commit, path in files)
        command = "cat-file", "--batch=%(objectsize)", "--follow-symlinks"
        answers = io.BytesIO(self.run(*command, optional=True, stdin=names))
        for _ in files:
            header = answers.readline().split()
            has_body = bool(header) and header[-1].isdigit()  # A broken link has one too.
            body = None
            if has_body:
                body = answers.read(int(header[-1]) + 1)[:-1]
            is_a_file = len(header) == 1
            yield body if is_a_file else None

    def changed_since(self, base: str) -> set[str] | None:
        """Return the files that differ from where `base` branched off. None if it is unknown."""
        start = self._git("merge-base", "--end-of-options", base, "HEAD", optional=True).strip()
        if not start:
            return None
        paths = self.top._listed("diff", "--name-only", "--no-renames", start)
        return {rebased(path, self.prefix) for path in paths} | self._untracked

    def run(
        self, *arguments: str, optional: bool = False, stdin: str = "", as_any_clone: bool = False
    ) -> bytes:
        """Return what a git command prints. If it fails, raise, unless it is `optional`.

        `as_any_clone` leaves out the attributes that this user and this machine give to files.
        """
        environment = self._environment
        settings = {}
        if as_any_clone:
            environment = {**environment, "GIT_ATTR_NOSYSTEM": "1"}
            settings = {"core.attributesFile": os.devnull}
        given = os.fsencode(stdin)
        done = run_git(
            self.root, *arguments, environment=environment, settings=settings, stdin=given
        )
        if done.returncode and not optional:
            reason = os.fsdecode(done.stderr).strip().partition("\n")[0]
            message = f"the catalog is in a git repository, but git cannot read it: {reason}"
            hint = "make `git status` work here; only git knows which files are tracked or ignored"
            raise SkillchopError("unavailable", message, hint=hint, resolution="recover")
        if done.returncode:
            return b""
        return done.stdout

    def _from_top(self, path: str) -> str:
        return normpath(self.prefix + path)

    def _log(self, options: Sequence[str], *paths: str) -> Iterator[tuple[str, bool, list[str]]]:
        """Each commit, newest first, with whether it has parents and the files that it changed."""
        form = "--relative", "--no-renames", "--name-only", "-z", "--format=%x01%H %P"
        log = self._git("log", *options, *form, *_HEAD_IF_ANY, "--", *paths)
        for record in _BEFORE_A_COMMIT.split(log)[1:]:
            header, *lines = record.split("\0")
            commit, *ancestors = header.split()
            yield commit, bool(ancestors), [line.lstrip("\n") for line in lines if line]

    @cached_property
    def _tracked(self) -> dict[str, Tracked]:
        tracked = {}
        command = "ls-files", "--stage", "--eol", "-v", "-z", "--", ".", _NO_RELEASE_LOG
        listing = self.run(*command, as_any_clone=True)
        for record in composed(os.fsdecode(listing)).split("\0")[:-1]:
            stage, line_ends, path = record.split("\t", 2)
            tag, mode, blob, _ = stage.split()
            converted = line_ends.split()[:2] == ["i/lf", "w/crlf"]
            unwatched = tag == "S" or tag.islower()
            wants_crlf = line_ends.startswith("i/lf") and "eol=crlf" in line_ends
            tracked[path] = Tracked(mode, blob, converted, wants_crlf, unwatched)
        return tracked

    @cached_property
    def _tracked_folders(self) -> set[str]:
        return _affected({path.rpartition("/")[0] for path in self._tracked})

    @cached_property
    def _links(self) -> set[str]:
        links = {path for path, file in self._tracked.items() if file.mode == LINK_MODE}
        return links - {path for state, path in self._status if state[1] == "T"}

    @cached_property
    def _untracked(self) -> set[str]:
        return {path.rstrip("/") for state, path in self._status if state == "??"}

    @cached_property
    def _ignored(self) -> set[str]:
        return {path.rstrip("/") for state, path in self._status if state == "!!"}

    @cached_property
    def _changed(self) -> set[str]:
        seen = {path.rstrip("/") for state, path in self._status if state not in ("!!", "??")}
        unwatched = {path: file.blob for path, file in self._tracked.items() if file.unwatched}
        present = [path for path in unwatched if (self.root / path).is_file()]
        blobs = []
        if present:
            blobs = self._git("hash-object", "--", *present).split()
        unseen = {path for path, _ in unwatched.items() - zip(present, blobs, strict=True)}
        return {
            path
            for path in seen | unseen
            if not any(is_litter(name, tracked=True) for name in path.split("/"))
        }

    @cached_property
    def _status(self) -> list[tuple[str, str]]:
        options = "--porcelain", "--no-renames", "--untracked-files=all", "--ignored=matching"
        records = self._listed("status", *options, "--ignore-submodules=dirty")
        return [(record[:2], record[3:].removeprefix(composed(self.prefix))) for record in records]

    def _listed(self, *arguments: str) -> list[str]:
        return composed(self._git(*arguments, "-z", "--", ".")).split("\0")[:-1]

    def _git(self, *arguments: str, optional: bool = False) -> str:
        return os.fsdecode(self.run(*arguments, optional=optional))


def repository_tracking(folder: Path) -> Repository | None:
    """Open somebody's repository around a folder, unless the folder is untracked in it."""
    for top in (folder, *folder.parents):
        if (top / ".git").exists():
            repository = Repository(top, isolated(without_filters(top)))
            if top == folder or repository.tracks(folder.relative_to(top).as_posix()):
                return repository
            return None
    return None


def without_filters(repository: Path) -> dict[str, str]:
    """`git status` passes files through filters, which a repository's own settings can define."""
    listed = run_git(repository, "config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    keys = filter(None, os.fsdecode(listed.stdout).split("\0"))
    return dict.fromkeys(keys, "")


def rebased(path: str, prefix: str) -> str:
    """Return a path from a repository's root as one from its subfolder `prefix`."""
    if prefix:
        return relpath(f"/{path}", f"/{prefix}")
    return path


def _any_above(paths: Iterable[str]) -> bool:
    return any(path.startswith("../") for path in paths)


def _affected(paths: Iterable[str]) -> set[str]:
    """These files and every folder around them, the root as the empty string."""
    return {affected for path in paths for affected in with_parents(path)}


def composed(path: str) -> str:
    """Return a path in the one form that git keeps. macOS may spell an accent otherwise."""
    return unicodedata.normalize("NFC", path)
