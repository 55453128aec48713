"""The only way into a catalog's folder. It hands out no ignored file, nor any from outside."""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator
from pathlib import Path
from posixpath import basename, dirname, join

from msgspec import structs

from skillchop import limits
from skillchop.catalog.files.tree import BadLink, EntryType, Tree, TreeEntry
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource
from skillchop.fs.files import digest_of
from skillchop.fs.litter import is_litter
from skillchop.fs.paths import parents, unportable
from skillchop.git import Repository, rebased
from skillchop.model.sources import Cleanup, SourceFile

YAML_SUFFIXES = (".yaml", ".yml")
_NEED_CRLF = (".bat", ".cmd")  # With LF, cmd.exe misses labels.


class Checkout:
    """A catalog's folder, in which a link to tracked content stands for that content.

    Paths start at its root. What breaks a rule raises `InvalidSource`.
    """

    def __init__(
        self,
        root: Path,
        open_git: Callable[[Path], Repository | None] = Repository.around,
        *,
        tree: Tree | None = None,
    ) -> None:
        """A `tree` takes the place of the one on disk, and of what git says of that."""
        self.root = root.resolve()
        self._tree = tree or Tree(self.root, open_git(self.root))
        self.git = self._tree.git
        self.repository_prefix = self._tree.prefix
        self.opened: dict[str, SourceFile] = {}
        """Every file handed out, by path."""
        self.followed: set[str] = set()
        """The links behind those files, and their targets."""
        self.kept_bytes: dict[str, bytes] = {}
        """By digest, the bytes of the first files that were handed out after `keep_bytes`."""
        self._room = 0
        self._listings: dict[str, dict[str, TreeEntry]] = {}
        self._sound_folders: set[str] = set()

    def top(self) -> "Checkout":
        """Return the whole repository around a catalog that is in a subfolder."""
        return Checkout(self._tree.top.root, tree=self._tree.top)

    def keep_bytes(self) -> None:
        """From now on keep files in memory, as far as they fit, which spares hashing them again."""
        self._room = limits.UNPACKED_BYTES

    def expect(self, paths: Iterable[str]) -> None:
        """Hear which files and folders are about to be read, so as to fetch them at once."""
        self._tree.expect(paths)

    def listing(self, folder: str) -> dict[str, TreeEntry]:
        """Return all in `folder` that git does not ignore, by name."""
        if folder not in self._listings:
            entries = self.entries(folder).items()
            self._listings[folder] = {name: entry for name, entry in entries if not entry.ignored}
        return self._listings[folder]

    def entries(self, folder: str) -> dict[str, TreeEntry]:
        """Return all in `folder`, ignored or not, by name. A link among them is not followed."""
        if not folder:
            return self._tree.children("")
        real = self.content(folder)
        if not real or real.type is not EntryType.FOLDER:
            return {}
        children = real.tree.children(real.path)
        if not real.links:
            return children
        return {name: entry._replace(links=real.links) for name, entry in children.items()}

    def status(self, path: str) -> TreeEntry | None:
        """Return the entry at `path`. Letter case counts, so that all file systems agree."""
        folder, _, name = path.rpartition("/")
        return self.listing(folder).get(name)

    def content(self, path: str) -> TreeEntry | None:
        """Return the entry at `path`, or the one that it links to. None for a link not allowed."""
        entry = self.status(path)
        try:
            return entry and self._followed(entry)
        except BadLink:
            return None

    def is_folder(self, path: str) -> bool:
        """Return whether `path` is a folder, or stands for one."""
        content = self.content(path)
        return content is not None and content.type is EntryType.FOLDER

    def subfolders(self, folder: str) -> list[str]:
        """Return the paths of the folders in `folder`, but for litter and links."""
        return [
            join(folder, name)
            for name, entry in self.listing(folder).items()
            if entry.type is EntryType.FOLDER and not is_litter(name)
        ]

    def folders_below(self, top: str, *, but: Container[str] = ()) -> Iterator[str]:
        """Yield a folder and all below it. No link or litter is entered, nor a folder of `but`."""
        pending = [top]
        while pending:
            folder = pending.pop()
            yield folder
            pending += (path for path in self.subfolders(folder) if path not in but)

    def files_below(self, top: str, *, but: Container[str] = ()) -> Iterator[str]:
        """Yield the path of each file and link in the `folders_below`, but for litter."""
        for folder in self.folders_below(top, but=but):
            for name, entry in self.listing(folder).items():
                if entry.type is not EntryType.FOLDER and not is_litter(name):
                    yield join(folder, name)

    def real_path(self, path: str) -> str:
        """Return where the content of `path` is. Above the catalog, that starts with `../`."""
        content = self.content(path)
        if not content or not content.links:
            return path
        return rebased(content.path, self.repository_prefix)

    def behind(self, path: str) -> list[str]:
        """Return the links that lead from `path` to its content, and that content's own path."""
        content = self.content(path)
        if not content or not content.links:
            return []
        return [rebased(step, self.repository_prefix) for step in (*content.links, content.path)]

    def yaml_named(self, stem: str) -> str | None:
        """Return the path of `<stem>.yaml` or `<stem>.yml`, if there is one."""
        self._check_folders_around(stem, Location(stem))
        paths = [stem + suffix for suffix in YAML_SUFFIXES if self.status(stem + suffix)]
        if len(paths) > 1:
            message = f"{paths[0]} is there as well"
            raise _invalid("file.name-clash", Location(paths[1]), message, "keep one of the two")
        if not paths:
            return None
        return paths[0]

    def yaml_in(self, folder: str) -> list[str]:
        """Return the paths of the YAML files in and below `folder`."""
        self._check_folders_around(join(folder, "*"), Location(folder))
        found = []
        for path in self.files_below(folder):
            is_yaml = path.lower().endswith(YAML_SUFFIXES) and not self.is_folder(path)
            if is_yaml and not any(map(is_git_setting, path.split("/"))):
                found.append(path)
        return sorted(found)

    def declared(self, written: str, at: Location, *, under: str = "") -> str:
        """Turn a path that a maintainer wrote at `at` into one from the root. It must exist."""
        path = join(under, plain_path(written, at)).rstrip("/")
        self._check_folders_around(path, at)
        if entry := self.status(path):
            self._allowed(entry, path, at)
        elif path:
            hint = "correct the path (letter case counts), or add the file"
            if os.path.lexists(os.path.join(self.root, path)):
                hint = "check its letter case, and that git does not ignore it"
            raise _invalid("path.missing", at, f"`{path}` does not exist", hint)
        return path

    def read(self, path: str) -> bytes:
        """Return the bytes of a file, even an ignored one, without taking it for publication."""
        entry = self.entries(dirname(path)).get(basename(path))
        content = self._regular(path, entry)
        return content.tree.read(content.path)

    def file(
        self, path: str, name: str | None = None, *, is_skill_file: bool = False
    ) -> SourceFile:
        """Take an existing file for publication under `name`, by default its path.

        A skill file, or a translation of one, loses its byte-order mark and CRLF.
        """
        content = self._regular(path, self.status(path))
        reason = name and unportable(name)
        if reason:
            raise _invalid("file.name-unportable", Location(path), reason, "rename it")
        tracked = content.in_index
        cleanup = Cleanup.NONE
        if is_skill_file:
            cleanup = Cleanup.MARK_AND_LINE_ENDS
        elif tracked and tracked.wants_crlf and path.lower().endswith(_NEED_CRLF):
            cleanup = Cleanup.CRLF
        elif tracked and tracked.converted_to_crlf:
            cleanup = Cleanup.LINE_ENDS
        data, origin, offset = content.tree.take(content.path, cleanup)
        executable = content.tree.is_executable(content.path) or data.startswith(b"#!")
        name = name or path
        digest = digest_of(data)
        if len(data) < self._room and digest not in self.kept_bytes:
            self.kept_bytes[digest] = data
            self._room -= len(data)
        file = SourceFile(path, name, len(data), digest, executable, cleanup, origin, offset)
        if content.links:
            file = structs.replace(file, target=content.path)
            self.followed.update(self.behind(path))
        self.opened[path] = file
        return file

    def _regular(self, path: str, entry: TreeEntry | None) -> TreeEntry:
        at = Location(path)
        self._check_folders_around(path, at)
        if not entry:
            raise _invalid("path.missing", at, "the file is not there", "add it")
        content = self._allowed(entry, path, at)
        if content.is_repository:
            raise _repository(path, at)
        if content.type is not EntryType.FILE:
            raise _invalid("file.special", at, "it is not a regular file", "use a regular file")
        hint = "host it elsewhere and link to it"
        refuse_larger("limit.file-size", path, content.size, limits.FILE_BYTES, hint)
        return content

    def _check_folders_around(self, path: str, at: Location) -> None:
        if path.rpartition("/")[0] in self._sound_folders:
            return
        for folder in parents(path):
            entry = self.status(folder)
            if entry and self._allowed(entry, folder, at).is_repository:
                raise _repository(folder, at)
        self._sound_folders.add(dirname(path))

    def _allowed(self, entry: TreeEntry, path: str, at: Location) -> TreeEntry:
        try:
            return self._followed(entry)
        except BadLink as bad:
            raise _invalid("file.link", at, f"the link `{path}` {bad.reason}", bad.hint) from None

    def _followed(self, entry: TreeEntry) -> TreeEntry:
        if entry.links and not entry.may_be_reached_by(entry.links[0]):
            raise BadLink.untracked(entry.path)
        if entry.type is EntryType.LINK:
            return self._tree.follow(entry)
        return entry


def plain_path(written: str, at: Location) -> str:
    """Return a declared path without `./` and with forward slashes. It may not leave its folder."""
    path = written.strip().replace("\\", "/")
    if re.match(r"/|~/|[A-Za-z]:", path):
        hint = "write it relative to the catalog"
        raise _invalid("path.absolute", at, "the path is absolute", hint)
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if ".." in parts:
        hint = "move the file into the catalog, and write its path without `..`"
        raise _invalid("path.outside", at, f"`{written}` holds `..`", hint)
    return "/".join(parts)


def refuse_larger(code: str, path: str, size: int, limit: int, hint: str) -> None:
    """Raise `InvalidSource` if the file at `path` has more than `limit` bytes."""
    if size > limit:
        raise _invalid(code, Location(path), f"it has {size:,} bytes; the limit is {limit:,}", hint)


def is_git_setting(path: str) -> bool:
    """Return whether a name speaks to git or a forge, as `.gitkeep` and `.github` do."""
    return basename(path).startswith(".git")


def _repository(path: str, at: Location) -> InvalidSource:
    hint = "copy its files in without `.git`, or add the folder to .gitignore"
    return _invalid("file.nested-repository", at, f"`{path}` is another git repository", hint)


def _invalid(code: str, at: Location, message: str, hint: str) -> InvalidSource:
    return InvalidSource.of(code, at=at, message=message, hint=hint)
