"""The one rule for what ships: which files of a folder are published, and why the rest are not."""

import logging
from collections.abc import Container, Iterator, Sequence
from posixpath import basename, dirname, join

from msgspec import Struct

from skillchop import limits
from skillchop.catalog.files.checkout import Checkout, refuse_larger
from skillchop.catalog.files.ignores import Patterns, SitePatterns, as_meant
from skillchop.catalog.files.tree import EntryType, TreeEntry
from skillchop.catalog.leaks.credentials import is_credential_name
from skillchop.catalog.registry.read import (
    is_in_host_folder,
    is_internal,
    skill_file_in,
    with_real_paths,
)
from skillchop.diagnostics import Diagnostic, Location, error, some_of, warning
from skillchop.formats import decode
from skillchop.fs.litter import is_litter, is_system_litter
from skillchop.fs.paths import folded, inside, parents
from skillchop.model import layout
from skillchop.model.sources import LeftOut, LeftOutReason

_log = logging.getLogger(__name__)

SKILL_IGNORE = ".skillignore"
_OURS_IN_ANY_SKILL = ("skill.oms.sig", "bundle-info", "skillchop.lock", "skillchop.reviews")
_OURS_AT_THE_ROOT = (
    *("catalog", layout.DEFAULT_OUT, "dist/.site.skillchop", ".github/workflows/skillchop.yml"),
)
_LOCAL_SETTINGS = ("settings.local.json", "CLAUDE.local.md")
_WHY = {
    LeftOutReason.GIT_IGNORED: "git ignores it",
    LeftOutReason.UNTRACKED: "git does not track it",
    LeftOutReason.LITTER: "an editor, a tool or the system left it behind",
    LeftOutReason.OURS: "it is skillchop's own",
    LeftOutReason.EXCLUDED: "it is a skill that the registry excludes",
    LeftOutReason.INTERNAL: "it is a skill that says `metadata.internal`",
}


class FileSelection(Struct, frozen=True):
    """What ships of one folder. Paths start at the catalog's root. Its lists are shared."""

    folder: str
    paths: list[str] = []
    left_out: list[LeftOut] = []
    watched: list[str] = []
    """What else decides its content than the folder's tracked files, such as a link's target."""
    errors: list[Diagnostic] = []
    is_partial: bool = False
    """Whether it is a plugin's share of a folder that has more."""

    def name_of(self, path: str) -> str:
        """Return a path from the folder."""
        return inside(path, self.folder) or ""

    def check(self, at: Location) -> Iterator[Diagnostic]:
        """Yield its errors, and one warning that names the untracked files."""
        yield from self.errors
        if names := [file.name for file in self.left_out if file.reason is LeftOutReason.UNTRACKED]:
            message = f"these files are left out, since git does not track them: {some_of(names)}"
            hint = "`git add` what should be published, and put the rest in .gitignore"
            yield warning("file.untracked", at=at, message=message, hint=hint)


class Selector:
    """Applies the rule, given the registry's excluded skill files and the settings' `ignore`.

    What is not published may be taken `with_untracked` files beside those that git tracks.
    """

    def __init__(
        self,
        checkout: Checkout,
        excluded: Container[str] = (),
        ignore: Sequence[str] = (),
        *,
        with_untracked: bool = False,
    ) -> None:
        self.checkout = checkout
        self._with_untracked = with_untracked
        self._excluded = excluded
        self._ignore = list(as_meant(ignore))
        self._skill_ignores: dict[str, list[Patterns]] = {}
        self._selections: dict[tuple[str, str | None, bool], FileSelection] = {}

    def select(
        self, folder: str, skill_file: str | None = None, *, is_limited: bool = True
    ) -> FileSelection:
        """Sort out all below `folder`. Its skill file always ships, unless it is a bad link.

        A walk that `is_limited` ends once the folder is known to have too many files.
        """
        key = folder, skill_file, is_limited
        if key not in self._selections:  # Many plugins may share a folder, and the skills in it.
            self._selections[key] = self._walk(*key)
        return self._selections[key]

    def _walk(self, folder: str, skill_file: str | None, is_limited: bool) -> FileSelection:
        checkout = self.checkout
        selection = FileSelection(folder)
        has_tracked = any(entry.is_tracked for entry in checkout.listing(folder).values())
        only_tracked = has_tracked and not self._with_untracked
        selection.watched.extend(checkout.behind(folder))
        pending = [(folder, self._site_patterns(folder))]
        links = 0
        while pending and links <= limits.SKILL_FILES:
            if is_limited and len(selection.paths) > limits.SKILL_FILES:
                break
            current, outer = pending.pop()
            patterns = self._skill_ignore_in(current) + outer
            for name, entry in checkout.entries(current).items():
                path = join(current, name)
                if name == SKILL_IGNORE:
                    selection.watched.extend([path, *checkout.behind(path)])
                is_private = bool(entry.links) and not entry.may_be_reached_by(entry.links[0])
                must_be_tracked = only_tracked or is_private
                left_out = self._left_out(selection, path, entry, patterns, must_be_tracked)
                if left_out and path != skill_file:
                    _log.debug("leaving out %s: %s", path, left_out.why)
                    selection.left_out.append(left_out)
                    continue
                if entry.type is EntryType.LINK:
                    links += 1
                    selection.watched.extend(checkout.behind(path))
                if self._is_entered(path, entry):
                    pending.append((path, patterns))
                    continue
                selection.paths.append(path)
                if not entry.is_tracked:
                    selection.watched.append(path)
        if links > limits.SKILL_FILES:
            message = f"it has over {limits.SKILL_FILES:,} links"
            hint = "link to fewer folders"
            at = Location(skill_file or folder)
            selection.errors.append(error("limit.skill-files", at=at, message=message, hint=hint))
        selection.paths.sort()
        selection.left_out.sort()
        return selection

    def withholds(self, skill_file: str) -> LeftOutReason | None:
        """Return why a skill ships inside no other package, if it does not."""
        if is_internal(self.checkout, skill_file):
            return LeftOutReason.INTERNAL
        if any(path in self._excluded for path in with_real_paths(self.checkout, {skill_file})):
            return LeftOutReason.EXCLUDED
        return None

    def _is_entered(self, path: str, entry: TreeEntry) -> bool:
        if entry.type is EntryType.LINK:
            return self.checkout.is_folder(path)
        return entry.type is EntryType.FOLDER and not entry.is_repository

    def _left_out(
        self,
        selection: FileSelection,
        path: str,
        entry: TreeEntry,
        patterns: Sequence[Patterns],
        must_be_tracked: bool,
    ) -> LeftOut | None:
        is_folder = entry.type is not EntryType.FILE and self.checkout.is_folder(path)
        slash = "/" if is_folder or entry.type is EntryType.FOLDER else ""
        name = selection.name_of(path) + slash
        reason = self._fixed_reason(selection.folder, path, entry, is_folder)
        if reason:
            return LeftOut(name, reason, _WHY[reason])
        if why := _ignored_by(patterns, path + slash):
            return LeftOut(name, LeftOutReason.IGNORED, why)
        # An untracked folder is entered, so that its files are named.
        if must_be_tracked and not entry.is_tracked:
            if entry.type is EntryType.FOLDER and not entry.is_repository:
                return None
            return LeftOut(name, LeftOutReason.UNTRACKED, _WHY[LeftOutReason.UNTRACKED])
        if basename(path) in _LOCAL_SETTINGS and not entry.is_tracked:
            return LeftOut(name, LeftOutReason.LITTER, "it holds one person's settings for a host")
        is_link = entry.type is EntryType.LINK
        if not is_link and not entry.links:
            return None
        if why := self._target_ignored(selection, path, slash):
            if is_link:
                message = f"the link `{path}` leads to a file that is left out by {why}"
                hint = "leave out the link too, or change that pattern"
                problem = error("file.link", at=Location(path), message=message, hint=hint)
                selection.errors.append(problem)
            return LeftOut(name, LeftOutReason.IGNORED, why)
        return None

    def _fixed_reason(
        self, folder: str, path: str, entry: TreeEntry, is_folder: bool
    ) -> LeftOutReason | None:
        name = basename(path)
        if is_litter(name) and is_litter(name, tracked=entry.is_tracked):
            # A backup of a credential file goes on, to be refused: its owner must learn of it.
            holds_credentials = not is_folder and is_credential_name(path)
            if is_system_litter(name) or not holds_credentials:
                return LeftOutReason.LITTER
        if entry.ignored:
            return LeftOutReason.GIT_IGNORED
        if name == SKILL_IGNORE or (dirname(path) == folder and folded(name) in _OURS_IN_ANY_SKILL):
            return LeftOutReason.OURS
        if not folder and path in _OURS_AT_THE_ROOT:
            return LeftOutReason.OURS
        if name == ".gitattributes" and dirname(dirname(path)) == folder:
            in_skill = inside(path, folder) or ""
            if is_in_host_folder(in_skill):  # An install into this project wrote it.
                return LeftOutReason.OURS
        if not is_folder:
            return None
        return self._reason_for_folder(folder, path)

    def _reason_for_folder(self, folder: str, path: str) -> LeftOutReason | None:
        checkout = self.checkout
        marker = checkout.status(join(path, "pyvenv.cfg"))
        if marker and not marker.is_tracked:
            return LeftOutReason.LITTER  # A virtual environment, by whatever name.
        if not folder and checkout.status(join(path, layout.SIGNED_ROOT)):  # Built with `--out`.
            return LeftOutReason.OURS
        nested = skill_file_in(checkout, path)
        if not nested:
            return None
        is_unpacked = "BUNDLE-INFO" in checkout.entries(path)
        if is_unpacked and is_in_host_folder(inside(path, folder) or ""):  # An installed copy.
            return LeftOutReason.OURS
        return self.withholds(nested)

    def _target_ignored(self, selection: FileSelection, path: str, slash: str) -> str | None:
        """Say which pattern leaves out the content behind a link, where that content really is."""
        folder = selection.folder
        target = self.checkout.real_path(path)
        around_the_skill = {"", *parents(folder)} - {folder}
        patterns: list[Patterns] = []
        for parent in (*parents(target), ""):
            if parent not in around_the_skill:
                patterns += self._skill_ignore_in(parent)
        patterns += self._site_patterns(folder)
        candidates = (target + slash, *(f"{parent}/" for parent in parents(target)))
        return next(filter(None, (_ignored_by(patterns, path) for path in candidates)), None)

    def _site_patterns(self, folder: str) -> list[Patterns]:
        if not self._ignore:
            return []
        return [SitePatterns(self._ignore, folder, "`ignore`")]

    def _skill_ignore_in(self, folder: str) -> list[Patterns]:
        """It counts even if git ignores it: in doubt, less is published."""
        if folder not in self._skill_ignores:
            self._skill_ignores[folder] = []
            if SKILL_IGNORE in self.checkout.entries(folder):
                path = join(folder, SKILL_IGNORE)
                data = self.checkout.read(path)
                hint = "use fewer, wider patterns"
                refuse_larger("limit.file-size", path, len(data), limits.SKILL_IGNORE_BYTES, hint)
                text = decode(data, path)
                self._skill_ignores[folder] = [Patterns(as_meant(text.split("\n")), folder, path)]
        return self._skill_ignores[folder]


def _ignored_by(patterns: Sequence[Patterns], path: str) -> str | None:
    """Say which line leaves out `path`. The nearest file that has a match decides."""
    for source in patterns:
        if line := source.last_match(path):
            if line.startswith("!"):
                return None
            return f"`{line.strip()}` in {source.source}"
    return None
