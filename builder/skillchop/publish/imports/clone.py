"""Read other people's repositories with the user's own git, so that nothing in them runs."""

import logging
import os
import re
from pathlib import Path

from skillchop import limits
from skillchop.catalog.files.checkout import Checkout
from skillchop.errors import SkillchopError
from skillchop.git import Repository
from skillchop.git.process import isolated, run_git
from skillchop.publish.imports.addresses import Address

_log = logging.getLogger(__name__)

_IN_A_CLONE = {
    # A link is checked out as a file that names its target, so nothing is written through one.
    "core.symlinks": "false",
    "core.autocrlf": "false",
    "core.sparseCheckout": "false",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": str(limits.FETCH_SECONDS),
}
# These outrank the source's own `.gitattributes`: no filter runs, and files keep their bytes.
_ATTRIBUTES = "* -filter -text -eol -ident -working-tree-encoding\n"
_COMMIT_ID = re.compile(r"[0-9a-f]{4,64}")


class Clone:
    """One commit of a repository, fetched into an empty folder."""

    def __init__(self, address: Address, folder: Path, *, may_ask: bool) -> None:
        self._address = address
        self._folder = folder
        self._environment = isolated(_IN_A_CLONE, may_fetch=True)
        if not may_ask:
            self._environment["GIT_TERMINAL_PROMPT"] = "0"
        self._git("init", "--quiet", "--template=")
        (folder / ".git/info").mkdir(exist_ok=True)
        (folder / ".git/info/attributes").write_text(_ATTRIBUTES)
        self.commit = self._fetch(address.ref or "HEAD")

    def check_out(self) -> Checkout:
        """Write the commit's files, and return them."""
        self._git("checkout", "--quiet", "--force", "--detach", self.commit)
        return Checkout(self._folder, lambda root: Repository(root, self._environment))

    def _fetch(self, ref: str) -> str:
        _log.debug("fetching %s of %s", ref, self._address.recorded)
        fetch = "fetch", "--quiet", "--no-tags", "--no-recurse-submodules"
        source = "--", self._address.location
        try:
            self._git(*fetch, "--depth=1", *source, ref)
        except SkillchopError as failure:
            if _COMMIT_ID.fullmatch(ref):  # No server takes a short id, and some take none.
                self._git(*fetch, *source, "refs/heads/*:refs/source/*", "refs/tags/*:refs/tags/*")
                return self._commit_of(ref)
            if "dumb http" not in failure.message:
                raise
            self._git(*fetch, *source, ref)
        return self._commit_of("FETCH_HEAD")

    def _commit_of(self, ref: str) -> str:
        done = run_git(self._folder, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
        if commit := done.stdout.decode().strip():
            return commit
        message = f"{self._address.recorded} has no commit {self._address.ref}"
        raise SkillchopError("not_found", message, hint="name a branch, a tag or a commit")

    def _git(self, *arguments: str) -> None:
        done = run_git(self._folder, *arguments, environment=self._environment)
        if done.returncode:
            lines = self._address.without_credentials(os.fsdecode(done.stderr)).splitlines()
            reason = " ".join(line.removeprefix("fatal: ") for line in lines[:2]).strip()
            message = f"git cannot read {self._address.recorded}: {reason}"
            hint = "check the address and the ref, and that `git ls-remote` can read it"
            raise SkillchopError("unavailable", message, hint=hint, resolution="recover")


def open_folder(folder: Path) -> tuple[Checkout, str]:
    """Return a checkout around a folder, and the folder's path in it.

    That is its whole repository, for the licence and the targets of links. A folder that merely
    lies in a repository, untracked, gets neither from it.
    """
    for top in (folder, *folder.parents):
        if (top / ".git").exists():
            repository = Repository(top, isolated(_without_filters(top)))
            path = "" if top == folder else folder.relative_to(top).as_posix()
            if not path or repository.tracks(path):
                return Checkout(top, {top: repository}.get), path
            break
    return Checkout(folder, lambda _: None, is_public=True), ""


def _without_filters(repository: Path) -> dict[str, str]:
    """`git status` passes files through filters, which a repository's own settings can define."""
    listed = run_git(repository, "config", "-z", "--name-only", "--get-regexp", r"^filter\.")
    keys = filter(None, os.fsdecode(listed.stdout).split("\0"))
    return dict.fromkeys(keys, "")
