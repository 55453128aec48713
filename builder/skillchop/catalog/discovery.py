"""Find the skills and plugins of a tree, whether or not it is a catalog, and take their files.

`find_skills` and `PluginFinder` are the one rule for what is meant to be public. `init` applies it
to the maintainer's own checkout, and `PackageTree` to somebody else's repository or folder:

    tree = PackageTree.of_folder(path)
    found = tree.named("plugin:tides")          # Or "tides", or one of `skills` or `plugins`.
    own, selection = tree.take(found, languages, findings)
    package = tree.outline(found, own, languages)   # No Markdown is parsed.
    files = tree.files_of(found, languages, findings)  # `own`, and the licence that it inherits.

A plugin is a `FoundPackage` whose name is `plugin:ID`. Several may have one `path`, so tell found
packages apart by name and path together. Of a commit, `named` fetches only manifests, and `take`
what the package may need. Among a plugin's files is always its manifest, which may be `made` from
the marketplace's entry, and then is on no disk. `plugin_of(found)` gives that entry and its lines.
`elsewhere` lists the entries that are kept in other repositories, each with its `source`.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname, join
from typing import Self

from skillchop.catalog.citation import CITATION_FILE
from skillchop.catalog.files.checkout import YAML_SUFFIXES, Checkout
from skillchop.catalog.files.commit import CommitTree
from skillchop.catalog.files.selection import FileSelection, Selector
from skillchop.catalog.files.tree import Tree
from skillchop.catalog.imports import IMPORTS, Imports, read_imports
from skillchop.catalog.plugins.files import plugin_files_of
from skillchop.catalog.plugins.find import PluginElsewhere, PluginFinder
from skillchop.catalog.plugins.listed import excluded_plugins
from skillchop.catalog.plugins.manifest import PluginSource
from skillchop.catalog.plugins.read import as_declared, outline_plugin
from skillchop.catalog.registry.read import (
    REGISTRY,
    Registry,
    exclusions_of,
    is_in_host_folder,
    is_internal,
    is_test_data,
    registry_of,
    skill_files_below,
)
from skillchop.catalog.settings import SITE, read_settings
from skillchop.catalog.skills.files import Licenses, files_of, is_legal
from skillchop.catalog.skills.header import Header, read_header
from skillchop.catalog.skills.read import outline_skill
from skillchop.errors import Findings, InvalidSource
from skillchop.fs.paths import inside, parents
from skillchop.git.commit import CommitFiles
from skillchop.git.repository import repository_tracking
from skillchop.model import Kind, split_name
from skillchop.model.sources import Package, Settings, SourceFile
from skillchop.package.files import PackageFiles

_SETTINGS_FILES = [stem + end for stem in (SITE, REGISTRY, IMPORTS) for end in YAML_SUFFIXES]
_SETTINGS_FILES.append(CITATION_FILE)


class SetAside(StrEnum):
    """Why a skill seems not to be meant for the public."""

    INTERNAL = "it is internal"
    EXCLUDED = "its catalog excludes it"
    AMONG_TESTS = "it sits among tests"
    IN_HOST_FOLDER = "it sits in an agent host's own folder"


def find_skills(
    checkout: Checkout, excluded: Collection[str], folder: str = ""
) -> dict[str, SetAside | None]:
    """Return every skill file below `folder`, the shallowest first, with why it is set aside."""
    finder = _Finder(checkout, excluded, folder)
    return {path: finder.set_aside(path) for path in finder.skill_files}


class _Finder:
    """The skill files below a folder. Those above say nothing, since the user pointed into them."""

    def __init__(self, checkout: Checkout, excluded: Container[str], folder: str) -> None:
        self._checkout = checkout
        self._excluded = excluded
        self._from_folder = {}
        for path in skill_files_below(checkout, folder):
            if below := inside(path, folder):
                self._from_folder[path] = below
        self.skill_files = sorted(self._from_folder, key=_precedence)
        self._has_ordinary_skills = any(
            not is_in_host_folder(below) and not is_test_data(below)
            for below in self._from_folder.values()
        )

    def set_aside(self, path: str) -> SetAside | None:
        """Return why a skill is not public. No other skill is read."""
        below = self._from_folder[path]
        if is_internal(self._checkout, path):
            return SetAside.INTERNAL
        if path in self._excluded:
            return SetAside.EXCLUDED
        if is_test_data(below) and path not in self._in_plugins:
            return SetAside.AMONG_TESTS
        if self._has_ordinary_skills and is_in_host_folder(below) and path not in self._in_plugins:
            return SetAside.IN_HOST_FOLDER
        return None

    @cached_property
    def _in_plugins(self) -> set[str]:
        return PluginFinder(self._checkout).skills_among(self._from_folder)


@dataclass(frozen=True)
class FoundPackage:
    """A skill or a plugin that a source has. Nothing says yet that it is valid."""

    name: str
    path: str
    """Its folder, which is `.` at the root."""
    description: str
    set_aside: str | None = None
    """Why it is taken only if it is named."""
    aliases: tuple[str, ...] = ()
    kind: Kind = Kind.SKILL

    @property
    def folder(self) -> str:
        """Its folder, which is empty at the root."""
        return "" if self.path == "." else self.path


class PackageTree:
    """Somebody else's skills below one folder. The same files ship as in a catalog of our own.

    The tree's own registry, settings and imports count where it has them, and they can be read.
    """

    def __init__(
        self, checkout: Checkout, folder: str = "", *, with_untracked: bool = False
    ) -> None:
        self.checkout = checkout
        self._with_untracked = with_untracked
        self.folder = folder
        self.licenses = Licenses(checkout)
        self._headers: dict[str, Header | InvalidSource] = {}
        self._described: dict[str, FoundPackage] = {}
        self._expected: set[str] = set()
        self._plugins: dict[tuple[str, str], PluginSource] = {}
        self.repository: str | None = None
        """Its web address, if git does not know it. A marketplace may name its own repository."""

    @classmethod
    def of_commit(cls, files: CommitFiles, folder: str = "") -> Self:
        """Return the tree of a commit, whose files are fetched as they are needed."""
        tree = CommitTree(files)
        return cls(Checkout(tree.root, tree=tree), folder)

    @classmethod
    def of_folder(cls, folder: Path, *, with_untracked: bool = False) -> Self:
        """Return the tree of a folder as it is now, committed or not.

        Its whole repository gives the licence and the targets of links. A folder that merely lies
        in a repository, untracked, gets neither from it.
        """
        folder = folder.resolve()
        repository = repository_tracking(folder)
        if not repository:
            return cls(Checkout(folder, tree=Tree(folder, None, is_public=True)))
        checkout = Checkout(repository.root, open_git=lambda _: repository)
        below = "/".join(folder.relative_to(repository.root).parts)
        return cls(checkout, below, with_untracked=with_untracked)

    @cached_property
    def skills(self) -> list[FoundPackage]:
        """Every skill, in order of name. Of several with one name, only the first is not aside."""
        return self.first_of_each_name(self.folders)

    @cached_property
    def plugins(self) -> list[FoundPackage]:
        """Every plugin, in order of name. Of several with one name, only the first is not aside."""
        finder = self.plugin_finder
        finder.expect_manifests(finder.plugins)
        return _with_namesakes_aside(map(self.describe_plugin, finder.plugins))

    @property
    def elsewhere(self) -> list[PluginElsewhere]:
        """The marketplace's entries that are kept in another repository or in a package."""
        return self.plugin_finder.elsewhere

    @cached_property
    def plugin_finder(self) -> PluginFinder:
        """What knows its plugins, and any `problems` of its marketplace's file."""
        repository = self.repository or self.settings.repository
        return PluginFinder(self.checkout, self.folder, repository)

    def plugin_of(self, found: FoundPackage) -> PluginSource:
        """Return the manifest and the entry of a plugin that this tree has found."""
        return self._plugins[found.name, found.path]

    def describe_plugin(self, plugin: PluginSource) -> FoundPackage:
        """Return a plugin of this tree as one that was found, and that can thus be taken."""
        path = plugin.folder or "."
        self._plugins.setdefault((plugin.name, path), plugin)
        description = None
        with suppress(InvalidSource):
            description = plugin.text("description")
        set_aside = None
        if excluded_plugins(self.checkout, self._exclusions.excluded_plugins, [plugin]):
            set_aside = SetAside.EXCLUDED
        return FoundPackage(plugin.name, path, description or "", set_aside, kind=Kind.PLUGIN)

    def first_of_each_name(self, folders: Collection[str]) -> list[FoundPackage]:
        """Return the `skills` as if there were only these. One in a folder of its name is first."""
        self.checkout.expect([*_SETTINGS_FILES, *(self._skill_files[each] for each in folders)])
        found = [self.skill_at(folder) for folder in folders]
        found.sort(
            key=lambda skill: (bool(skill.set_aside), basename(skill.path) not in (skill.name, "."))
        )
        return _with_namesakes_aside(found)

    @property
    def folders(self) -> Collection[str]:
        """The folder of every skill, the shallowest first. No skill is read for this."""
        return self._skill_files.keys()

    def expect(self, folders: Collection[str]) -> None:
        """Hear which skills are about to be read, so that a commit's are fetched all at once."""
        new = set(folders) - self._expected
        if not new:
            return
        self._expected |= new
        paths = [*_SETTINGS_FILES, *(dirname(self._skill_files[folder]) for folder in new)]
        self.checkout.expect([*paths, *self._legal_files_above(new)])

    def _legal_files_above(self, folders: Collection[str]) -> Iterator[str]:
        for above in {"", *(parent for folder in folders for parent in parents(folder))}:
            yield from (
                join(above, name) for name in self.checkout.listing(above) if is_legal(name)
            )

    def expect_headers(self, folders: Collection[str]) -> None:
        """Fetch what tells these skills' names, and with it the skills, but for one at the root."""
        self.expect([folder for folder in folders if folder != "."])
        self.checkout.expect(self._skill_files[folder] for folder in folders)

    def folders_called(self, names: Collection[str]) -> list[str]:
        """Return the skills' folders that have one of these names. The root may have any."""
        return [folder for name in (".", *names) for folder in self._folders_by_name.get(name, ())]

    def named(self, name: str) -> FoundPackage | None:
        """Return the first skill or plugin with this name. The rest are read only if need be."""
        kind, identifier = split_name(name)
        if kind is Kind.PLUGIN:
            plugin = self.plugin_finder.with_id(identifier)
            return self.describe_plugin(plugin) if plugin else None
        folders = self.folders_called([name])
        self.expect_headers(folders)
        for skill in map(self.skill_at, folders):
            if skill.name == name and not skill.set_aside:
                return skill
        return next((skill for skill in self.skills if skill.name == name), None)

    def skill_at(self, folder: str) -> FoundPackage:
        """Return the skill in one of `folders`, whatever other skills have its name."""
        if folder not in self._described:
            self._described[folder] = self._describe(folder)
        return self._described[folder]

    def _describe(self, folder: str) -> FoundPackage:
        set_aside = self._finder.set_aside(self._skill_files[folder])
        own_name = os.fsencode(basename(folder)).decode(errors="replace")
        try:
            header = self.header_at(folder)
        except InvalidSource:
            return FoundPackage(own_name, folder, "", set_aside)
        name = header.text("name") or own_name
        return FoundPackage(
            name, folder, header.text("description") or "", set_aside, header.aliases
        )

    def header_at(self, folder: str) -> Header:
        """Return the frontmatter of the skill in one of `folders`, or raise `InvalidSource`."""
        if folder not in self._headers:
            try:
                file = self.checkout.file(self._skill_files[folder], is_skill_file=True)
                self._headers[folder] = read_header(file, required=True)
            except InvalidSource as invalid:
                self._headers[folder] = invalid
        header = self._headers[folder]
        if isinstance(header, InvalidSource):
            raise header
        return header

    def skill_file_of(self, skill: FoundPackage) -> str:
        """Return the path of a skill's `SKILL.md`, as it is spelt on disk."""
        return self._skill_files[skill.path]

    def take(
        self, found: FoundPackage, languages: Sequence[str], findings: Findings
    ) -> tuple[tuple[SourceFile, ...], FileSelection]:
        """Return a package's own files in order of name, and what was left out of its folder.

        A file that cannot be taken is a finding. If that is its entry file, raise `InvalidSource`.
        """
        if found.kind is Kind.SKILL:
            return files_of(self.selector, self.skill_file_of(found), languages, findings)
        plugin = self.plugin_of(found)
        self.checkout.expect(self._legal_files_above([plugin.folder]))
        finder = self.plugin_finder
        return plugin_files_of(self.plugin_selector, finder, plugin, languages, findings)

    def outline(
        self, found: FoundPackage, own: Sequence[SourceFile], languages: Sequence[str]
    ) -> Package:
        """Return the package of the files that `take` gave. It has no links or pages."""
        if found.kind is Kind.SKILL:
            return outline_skill(self.header_at(found.path), own, languages)
        return as_declared(outline_plugin(own, languages), self.plugin_of(found), languages)

    def files_of(
        self, found: FoundPackage, languages: Sequence[str], findings: Findings
    ) -> PackageFiles:
        """Return the files that `take` gives, and beside them the licence that is inherited."""
        own, _ = self.take(found, languages, findings)
        inherited = self._inherited_by(found.folder)
        return PackageFiles.of({file.name: file for file in (*inherited, *own)})

    def is_committed(self, found: FoundPackage, files: PackageFiles) -> bool:
        """Return whether the repository's last commit holds these very files of a package."""
        git = self.checkout.git
        if not git:
            return False
        paths = [found.folder]
        if found.kind is Kind.PLUGIN:
            paths += (each.path for each in self.plugin_of(found).declarations)
        for file in files.contents.values():
            if isinstance(file, SourceFile):
                paths += [file.path, *self.checkout.behind(file.path)]
        return not git.uncommitted(paths)

    def _inherited_by(self, folder: str) -> Iterator[SourceFile]:
        """Yield the nearest licence above a skill, any second one, and Apache's `NOTICE`."""
        nearest = self.licenses.inherited_by(folder)
        if not nearest or folder in self._imported_folders:
            return
        for name in self.checkout.listing(dirname(nearest.path)):
            path = join(dirname(nearest.path), name)
            if is_legal(name) and not self.checkout.is_folder(path):
                yield self.checkout.file(path, name)

    @cached_property
    def _finder(self) -> _Finder:
        excluded = _SkillFilesWhere(lambda path: path in self._exclusions.excluded)
        return _Finder(self.checkout, excluded, self.folder)

    @cached_property
    def _skill_files(self) -> dict[str, str]:
        return {dirname(path) or ".": path for path in self._finder.skill_files}

    @cached_property
    def _folders_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for folder in self._skill_files:
            by_name[basename(folder)].append(folder)
        return by_name

    @cached_property
    def settings(self) -> Settings:
        """The tree's own settings, with a default for each that it lacks or that is invalid."""
        self.checkout.expect(_SETTINGS_FILES)
        return read_settings(self.checkout, Findings())

    @cached_property
    def selector(self) -> Selector:
        """What says which files ship. Only a skill that holds another makes it read every skill."""
        excluded = _SkillFilesWhere(
            lambda path: path in self._exclusions.excluded or path in self._init_excludes
        )
        return Selector(
            self.checkout, excluded, self.settings.ignore, with_untracked=self._with_untracked
        )

    @cached_property
    def plugin_selector(self) -> Selector:
        """The same for plugins, which keep a skill that only has the name of another."""
        return Selector(
            self.checkout,
            _SkillFilesWhere(self._is_withheld_from_plugins),
            self.settings.ignore,
            with_untracked=self._with_untracked,
        )

    def _is_withheld_from_plugins(self, skill_file: str) -> bool:
        folder = dirname(skill_file)
        if any(parent in self._skill_files for parent in parents(folder)):
            return bool(self.selector.withholds(skill_file))  # As from the skill around it.
        if self._skill_files.get(folder or ".") != skill_file:
            return skill_file in self._exclusions.excluded
        return bool(self._finder.set_aside(skill_file))

    @cached_property
    def _exclusions(self) -> Registry:
        with suppress(InvalidSource):
            return exclusions_of(self.checkout)
        return Registry()

    @cached_property
    def _init_excludes(self) -> set[str]:
        """The skill files that `init` would exclude, so that no skill around one ships it."""
        excluded = set()
        for skill in self.skills:
            skill_file = self.skill_file_of(skill)
            is_in_an_import = not self._imported_folders.isdisjoint(parents(skill.path))
            if skill.set_aside and not is_in_an_import and skill_file not in self._registry.listed:
                excluded.add(skill_file)
        return excluded

    @cached_property
    def _registry(self) -> Registry:
        with suppress(InvalidSource):
            return registry_of(self.checkout, Findings())
        return Registry()

    @cached_property
    def imports(self) -> Imports:
        """What the tree's owner imported, which the tree's licence and authors do not cover."""
        with suppress(InvalidSource):
            return read_imports(self.checkout)
        return Imports()

    @cached_property
    def _imported_folders(self) -> set[str]:
        return self.imports.folders


@dataclass(frozen=True)
class _SkillFilesWhere(Container[str]):
    """The skill files of which a rule holds. It is asked about one at a time."""

    rule: Callable[[str], bool]

    def __contains__(self, member: object) -> bool:
        return isinstance(member, str) and self.rule(member)


def _with_namesakes_aside(packages: Iterable[FoundPackage]) -> list[FoundPackage]:
    """Return the packages in order of name. Of several with one name, the later are set aside."""
    first_by_name: dict[str, FoundPackage] = {}
    marked = []
    for found in packages:
        first = first_by_name.setdefault(found.name, found)
        if found is not first and not found.set_aside:
            found = replace(found, set_aside=f"its name is that of {first.path}")
        marked.append(found)
    return sorted(marked, key=lambda found: found.name)


def _precedence(skill_file: str) -> tuple[int, bool, str]:
    """The shallowest comes first, and `skills/pdf` before a namesake such as `archive/pdf`."""
    return skill_file.count("/"), "skills" not in skill_file.split("/"), skill_file
