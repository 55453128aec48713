"""The two kinds of unsigned catalog."""

import os
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from msgspec import structs

from skillchop.catalog.discovery import PackageTree
from skillchop.catalog.files.checkout import Checkout
from skillchop.client.catalog import OpenCatalog
from skillchop.client.unsigned.catalog import UnsignedCatalog
from skillchop.client.unsigned.index import UnsignedIndex, keep_index, kept_index
from skillchop.client.unsigned.reviews import is_in_catalog, read_reviews_in
from skillchop.client.unsigned.yanks import Log
from skillchop.errors import SkillchopError
from skillchop.fs.files import digest_of
from skillchop.git.fetch import DEFAULT_BRANCH, TAGS, Remotes
from skillchop.git.urls import require_valid_ref
from skillchop.jobs.pool import Progress
from skillchop.model.addresses import FOLDER, REPOSITORY, split_ref, with_ref
from skillchop.model.releases import Origin
from skillchop.reviews.folder import StoredReview
from skillchop.search.build import BuiltIndex


class RepositoryCatalog(UnsignedCatalog):
    """One commit of a git repository: that of the address's ref, unless it is given."""

    def __init__(self, address: str, remotes: Remotes, commit: str | None = None) -> None:
        super().__init__(address, remotes.progress)
        url, self._ref = split_ref(address)
        self._address = address
        self._remotes = remotes
        self._repository = remotes.at(url.removeprefix(REPOSITORY))
        self._commit = commit
        self._yanks_read_at: str | None = None
        """The commit of the default branch, once its release log has been looked at."""
        self._successor: RepositoryCatalog | None = None
        """The catalog at its ref, if this one is at a locked commit."""
        self._earlier: dict[str, RepositoryCatalog] = {}

    def revision(self) -> str:
        """Return the commit. No file is fetched for it."""
        if not self._commit:
            self._commit = self._repository.commit_of(self._ref)
        return self._commit

    def date(self) -> str | None:
        """Return the day of the commit."""
        return self._repository.files_of(self.revision()).date

    def close(self) -> None:
        """End any worker, also of the other commits that were opened through this one."""
        super().close()
        for other in self._earlier.values():
            other.close()

    def origin_as_read(self) -> Origin:
        """Return the origin with the commit."""
        return replace(self.origin, commit=self.revision())

    def at_ref(self, ref: str) -> OpenCatalog:
        """Return the same repository at another branch, tag or commit."""
        require_valid_ref(ref)
        return RepositoryCatalog(with_ref(split_ref(self._address)[0], ref), self._remotes)

    def latest(self) -> OpenCatalog:
        """Ask the repository again, and read all of its ref's commit if that is another."""
        self._repository.forget()
        latest = RepositoryCatalog(self._address, self._remotes)
        knows_all_yanks = self._is_current(self._yanks_read_at)
        if latest.revision() == self.revision() and knows_all_yanks:
            return self
        with closing(latest):
            latest.keep()
        return latest

    def as_of(self, locked: Origin, *, strictly: bool = False) -> OpenCatalog:
        """Return the catalog at the locked commit, if one of its own refs leads to that."""
        commit = locked.commit
        if not commit:
            return self
        if not self._counts(commit, strictly=strictly):
            among = "any branch or tag"
            if strictly:
                among = f"`{self._ref}`" if self._ref else "the default branch or any tag"
            message = (
                f"the commit {commit} is not in the history of {among} of {self._repository.url}"
            )
            hint = "its history was rewritten, or the commit is a fork's"
            raise SkillchopError("skillchop.commit_unknown", message, hint=hint)
        if commit == self._commit:
            return self
        if commit not in self._earlier:
            self._earlier[commit] = RepositoryCatalog(self._address, self._remotes, commit)
            self._earlier[commit]._successor = self
        return self._earlier[commit]

    def was_rewritten_since(self, known: Origin) -> bool:
        """Return whether the ref no longer leads to the known commit, or is a tag that moved."""
        if not known.commit or known.commit == self.revision():
            return False
        name = self._repository.full_name(self._ref)
        follows_another_ref = split_ref(known.address or "")[1] != self._ref
        if not name or follows_another_ref:
            return False
        return name.startswith(TAGS) or not self._repository.leads_to(known.commit, [name])

    def _counts(self, commit: str, *, strictly: bool) -> bool:
        repository = self._repository
        names = list(repository.refs())
        if strictly and self._ref:
            name = repository.full_name(self._ref)
            if not name:
                return commit == repository.commit_of(self._ref)
            names = [name]
        elif strictly:
            names = [name for name in names if name == DEFAULT_BRANCH or name.startswith(TAGS)]
        return repository.leads_to(commit, names)

    def _logs(self, name: str, path: str) -> list[Log]:
        """A tag never learns of a yank, so a release is also looked up on the default branch."""
        logs = super()._logs(name, path)
        checkout, folder = logs[0]
        if self._ref and checkout.is_folder(folder) and self._default_branch:
            logs.append((self._default_branch, folder))
        return logs

    def _stored_reviews(self, name: str, path: str) -> list[StoredReview]:
        """A review may come after the commit that it is of, so later commits are asked too."""
        own = self.tree().checkout
        checkouts = [own]
        if (self._ref or self._successor) and is_in_catalog(own, path):
            checkouts += filter(None, [self._default_branch])
            if self._ref and self._successor:
                checkouts.append(self._successor.tree().checkout)
        return read_reviews_in(checkouts, name, path)

    @cached_property
    def _default_branch(self) -> Checkout | None:
        commit = self._repository.refs().get(DEFAULT_BRANCH)
        if not commit:
            return None
        self._yanks_read_at = commit
        return PackageTree.of_commit(self._repository.files_of(commit)).checkout

    def _make_index(self) -> UnsignedIndex:
        if not self._commit:
            self._repository.start_fetching(self._ref, whole=False)
        path = self._repository.derived_file(f"index {self._ref}")
        index = kept_index(path, self.revision(), UnsignedIndex)
        if index and self._is_current(index.default_branch):
            self._yanks_read_at = self._yanks_read_at or index.default_branch
            return index
        index = super()._make_index()
        index = structs.replace(index, default_branch=self._yanks_read_at)
        keep_index(path, self.revision(), index)
        return index

    def _make_search_index(self) -> BuiltIndex:
        path = self._repository.derived_file(f"search {self._ref}")
        # A later yank changes the records of a commit.
        state = f"{self.revision()} {self.index().root.catalog_revision}"
        index = kept_index(path, state, BuiltIndex)
        if not index:
            index = super()._make_search_index()
            keep_index(path, state, index)
        return index

    def _is_current(self, default_branch: str | None) -> bool:
        """Return whether the default branch is still at this commit, if it was read at all."""
        return not default_branch or default_branch == self._repository.refs().get(DEFAULT_BRANCH)

    def _open_tree(self, *, whole: bool) -> PackageTree:
        if not self._commit:
            self._repository.start_fetching(self._ref, whole=whole)
        return PackageTree.of_commit(self._repository.files_of(self.revision(), whole=whole))


class FolderCatalog(UnsignedCatalog):
    """A folder as it is now, committed or not."""

    def __init__(self, address: str, progress: Progress | None) -> None:
        super().__init__(address, progress)
        self._folder = Path(address.removeprefix(FOLDER))
        if not self._folder.is_dir():
            message = f"there is no catalog at {self._folder}: it is not a folder"
            hint = "put it back; or uninstall its skills, and install them from where it is now"
            raise SkillchopError("not_found", message, hint=hint)
        self._revision = digest_of(os.urandom(32))

    def revision(self) -> str:
        """Return a new value for each opening, since only its files can tell a folder's state."""
        return self._revision

    def _open_tree(self, *, whole: bool) -> PackageTree:
        return PackageTree.of_folder(self._folder, with_untracked=True)
