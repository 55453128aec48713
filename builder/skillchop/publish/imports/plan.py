"""What an import would change: a step for each package, and the plan of one command."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import join

from skillchop.catalog.conflicts import ConflictMarks
from skillchop.catalog.imports import Import
from skillchop.catalog.registry.read import is_skill_file
from skillchop.diagnostics import Diagnostic, errors_in, some_of
from skillchop.errors import SkillchopError
from skillchop.formats.licenses import is_license_file
from skillchop.model import ENTRY_FILE, Kind, counted_packages, split_name
from skillchop.model.licenses import Licensing
from skillchop.model.sources import Package
from skillchop.package.files import Diff, PackageFiles
from skillchop.package.licensing import licensing_of
from skillchop.publish.imports.copies import UpstreamCopy, version_of


@dataclass(frozen=True)
class ImportStep:
    """One package to add or update. `review` sets `package`, and derives both sides' powers."""

    copy: UpstreamCopy
    folder: str
    before: PackageFiles
    """The catalog's copy, which is `NO_FILES` for a new skill."""
    after: PackageFiles
    """With upstream's side of each conflict."""
    package: Package | None = None
    marked: PackageFiles | None = None
    """The result of a merge, with the marks of each conflict."""
    imported_version: str | None = None
    """Upstream's version at the last import."""
    yank: str | None = None
    """What to tell of it, if that version was yanked."""
    new_skills: Mapping[str, str | None] = field(default_factory=dict)
    """The path of each skill file that is new in a plugin, with why it is not listed, if so."""

    @property
    def kind(self) -> Kind:
        """Whether it is a skill or a plugin."""
        return split_name(self.name)[0]

    @property
    def listed_skill_files(self) -> list[str]:
        """The skill files that the registry gains."""
        if self.kind is Kind.SKILL and self.is_new:
            return [join(self.folder, ENTRY_FILE)]
        return [path for path, reason in self.new_skills.items() if not reason]

    @property
    def lost_skill_files(self) -> list[str]:
        """The skill files that a plugin no longer has."""
        if self.kind is Kind.SKILL:
            return []
        removed = filter(is_skill_file, self.written.changes.files_removed)
        return [join(self.folder, name) for name in removed]

    @cached_property
    def written(self) -> Diff:
        """How the files on disk change."""
        return self.before.diff(self.marked or self.after)

    @cached_property
    def conflicts(self) -> list[Diagnostic]:
        """The errors that the catalog will have, until the marks of each conflict are gone."""
        if not self.marked:
            return []
        marks = ConflictMarks(self.copy.entry.fingerprint)
        names = self.after.diff(self.marked).names
        files = ((join(self.folder, name), self.marked.read(name)) for name in names)
        return [
            each for path, data in files if data is not None for each in marks.check(path, data)
        ]

    @property
    def steps_back(self) -> bool:
        """Whether upstream's version is now lower than at the last import."""
        now = _numbers_in(version_of(self.name, self.copy.files))
        return bool(now) and now < _numbers_in(self.imported_version)

    @property
    def is_new(self) -> bool:
        """Whether the catalog does not have the skill yet."""
        return not self.before.digests

    @cached_property
    def diff(self) -> Diff:
        """How the catalog's copy changes."""
        return self.before.diff(self.after)

    @property
    def name(self) -> str:
        """The name that the skill has in the catalog."""
        return self.copy.name

    @property
    def names(self) -> list[str]:
        """Each name that it will answer to, in lower case."""
        if not self.package:
            return [self.name.lower()]
        return [name.lower() for name in (self.package.name, *self.package.aliases)]

    @property
    def keeps_edits(self) -> bool:
        """Whether the result differs from upstream, through the catalog's own edits."""
        return not self.copy.entry.is_unedited(self.after)

    @property
    def licensing(self) -> Licensing:
        """The licence of the result."""
        return licensing_of(self.name, self.after)

    @property
    def changes_license(self) -> bool:
        """Whether an update adds, removes or alters a licence file."""
        return not self.is_new and any(map(is_license_file, self.diff.names))


@dataclass(frozen=True)
class Removal:
    """One import to drop. It has no folder if that was deleted by hand."""

    name: str
    folder: str | None
    files: Mapping[str, str | None]
    """The digest of all in the folder, by path. It is None for what is no regular file."""


@dataclass(frozen=True)
class LeftBehind:
    """What else a plugin has, of which only skills are imported."""

    plugin: str
    skills: Sequence[str]
    kinds: Sequence[str]
    """Of its other components."""


@dataclass(frozen=True)
class ImportPlan:
    """The steps of one command, and the warnings about their skills."""

    steps: Sequence[ImportStep] = ()
    warnings: Sequence[Diagnostic] = ()
    passed_over: Sequence[tuple[str, str]] = ()
    """Each skill that is left alone, with the reason."""
    amended: Mapping[str, Import] = field(default_factory=dict)
    """The entries that change although their skills do not."""
    removals: Sequence[Removal] = ()
    left_behind: Sequence[LeftBehind] = ()

    @property
    def entries(self) -> dict[str, Import]:
        """Each entry that is written."""
        return {**self.amended, **{step.name: step.copy.entry for step in self.steps}}


class Obstacles(SkillchopError):
    """Nothing was done, because of some skills. The command can go on without them."""

    def __init__(
        self, code: str, verb: str, names: Iterable[str], diagnostics: Sequence[Diagnostic]
    ) -> None:
        self.names = sorted(set(names))
        if all(problem.code == "policy.refused" for problem in errors_in(diagnostics)):
            code = "skillchop.policy"
        super().__init__(
            code,
            f"nothing was {verb}, because of {counted_packages(self.names)}: {some_of(self.names)}",
            hint="correct the errors above",
            data={"obstacles": self.names},
            diagnostics=diagnostics,
        )


def _numbers_in(version: str | None) -> list[int]:
    """Return the major, minor and patch number, or nothing for a version that has none."""
    release = re.match(r"[vV]?([0-9]{1,18})(?:\.([0-9]{1,18}))?(?:\.([0-9]{1,18}))?", version or "")
    if not release:
        return []
    return [int(number) for number in release.groups("0")]
