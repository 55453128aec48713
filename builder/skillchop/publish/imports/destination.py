"""The catalog that skills are imported into: what it holds, and what is free in it."""

import os
import stat
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from posixpath import dirname, join

from skillchop.catalog import imports
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import Selector
from skillchop.catalog.imports import Import
from skillchop.catalog.plugins.files import plugin_files_of
from skillchop.catalog.plugins.find import PluginFinder
from skillchop.catalog.plugins.listed import listed_plugins
from skillchop.catalog.plugins.manifest import PluginSource
from skillchop.catalog.registry import text as registry_text
from skillchop.catalog.registry.read import REGISTRY, Registry, registry_of, skill_file_in
from skillchop.catalog.research import methods
from skillchop.catalog.settings import read_settings
from skillchop.catalog.skills.files import files_of
from skillchop.catalog.skills.header import read_header
from skillchop.diagnostics import errors_in, suggestion
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs.files import digest_of_file, walk
from skillchop.fs.paths import folded, inside, parents
from skillchop.git import EXECUTABLE_MODE
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, is_plugin, split_name
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import KINDS
from skillchop.publish.imports.copies import Scratch, by_name, importable, kept_original
from skillchop.publish.imports.plan import ImportStep


class Destination:
    """A catalog's folder. It may still be empty, and its skills need not be valid."""

    def __init__(self, root: Path) -> None:
        self.checkout = Checkout(root)
        self.root = self.checkout.root
        findings = Findings()
        self.settings = read_settings(self.checkout, findings)
        if errors := errors_in(findings):
            raise InvalidSource(*errors)
        self.imports = imports.read_imports(self.checkout)
        self.registry_path = self.checkout.yaml_named(REGISTRY)

    def folder_of(self, name: str) -> str | None:
        """Return the folder of an imported package, unless it was removed."""
        folder = imports.folder_of(name)
        if is_plugin(name):
            if self.checkout.status(join(folder, PLUGIN_MANIFEST)):
                return folder
            return self._plugin_folders.get(name)
        if skill_file_in(self.checkout, folder):
            return folder
        if name in self.owners:
            return dirname(self.owners[name])
        return None

    def imported_from(self, address: str) -> set[str]:
        """Return the packages that it has from one source, by the names that they have there."""
        return {
            entry.upstream_name or name
            for name, entry in self.imports.entries.items()
            if entry.address == address and self.folder_of(name) is not None
        }

    def require_imported(self, names: Iterable[str], among: Collection[str]) -> None:
        """Raise if a name is not among these imports."""
        for name in sorted(set(names).difference(among)):
            hint = suggestion(name, among, f"{self.imports.path} lists the imports")
            kind, identifier = split_name(name)
            message = f"the catalog has no imported {kind} {identifier}"
            raise SkillchopError("not_found", message, hint=hint)

    def lists(self, skill_file: str) -> bool:
        """Return whether the registry publishes a skill at this path, be it there yet or not."""
        return skill_file not in self._registry.excluded and self._is_covered(skill_file)

    def shipped_files(self, name: str, folder: str) -> PackageFiles:
        """Return the files of a package as a build would take them."""
        selector = Selector(self.checkout, self._registry.excluded, self.settings.ignore)
        languages = self.settings.languages
        if is_plugin(name):
            plugin = PluginSource(self.checkout, folder)
            files, _ = plugin_files_of(selector, self.finder, plugin, languages, Findings())
        else:
            skill_file = skill_file_in(self.checkout, folder) or join(folder, ENTRY_FILE)
            files, _ = files_of(selector, skill_file, languages, Findings())
        return by_name(files)

    def other_files(self, folder: str, names: set[str], scratch: Scratch) -> PackageFiles:
        """Return those of these files that are on disk although they do not ship."""
        files = []
        for name in names:
            path = join(folder, name)
            with suppress(InvalidSource):
                if self.checkout.status(path):
                    files.append(self.checkout.file(path, name))
                elif (self.root / path).is_file() and not self.has_link(path):  # Git ignores it.
                    data = (self.root / path).read_bytes()
                    mode = (self.root / path).stat().st_mode
                    files.append(scratch.file(name, data, bool(mode & 0o100)))
        return by_name(files)

    def files_on_disk(self, folder: str) -> dict[str, str | None]:
        """Return the digest of all below a folder, by path; None for what is no regular file."""
        digests: dict[str, str | None] = {}
        for path, status in walk(self.root / folder, f"{folder}/"):
            digests[path] = None
            if stat.S_ISREG(status.st_mode):
                digests[path] = digest_of_file(self.root / path)
        return digests

    def original_of(self, name: str, now: PackageFiles) -> PackageFiles | None:
        """Return a skill as it was imported, if this machine or the catalog still has that."""
        entry = self.imports.entries[name]
        if kept := kept_original(entry):
            return kept
        if entry.is_unedited(now):
            return now
        return self._committed_original(name, entry)

    def _committed_original(self, name: str, entry: Import) -> PackageFiles | None:
        """Return a skill as it was imported, if the commit that recorded it holds it unedited."""
        git = self.checkout.git
        folder = self.folder_of(name)
        if not (git and folder):
            return None
        for commit in git.commits_changing(entry.fingerprint, self.imports.path):
            modes = git.modes_at(commit, folder)
            contents = {}
            executables = []
            for path, data in zip(modes, git.read_files([(commit, p) for p in modes]), strict=True):
                in_skill = inside(path, folder) or ""
                contents[in_skill] = data or b""
                if modes[path] == EXECUTABLE_MODE:
                    executables.append(in_skill)
            files = importable(PackageFiles.of(contents, executables))
            if entry.is_unedited(files):
                return files
        return None

    def blocked(self, step: ImportStep) -> list[str]:
        """Return the files of a step that would take the place of something else on disk."""
        removed = step.written.changes.files_removed
        leaving = {join(step.folder, name) for name in removed}

        def is_blocked(name: str) -> bool:
            path = join(step.folder, name)
            in_the_way = {parent for parent in parents(path) if (self.root / parent).is_file()}
            if (self.root / path).is_dir():
                in_the_way.update(below for below, _ in walk(self.root / path, f"{path}/"))
            elif name not in step.before.digests and (self.root / path).exists():
                in_the_way.add(path)
            return self.has_link(path) or bool(in_the_way - leaving)

        return sorted(filter(is_blocked, step.written.names))

    def is_free(self, name: str) -> bool:
        """Return whether no package has this name, and nothing is in the place of its folder."""
        if name in self.owners or (is_plugin(name) and name in self._plugin_folders):
            return False
        return folded(imports.folder_of(name)) not in self._in_import_folders

    def has_link(self, path: str) -> bool:
        """Return whether a path is a link, or leads through one."""
        return any((self.root / part).is_symlink() for part in (path, *parents(path)))

    def text_of(self, path: str) -> str:
        """Return the text of a file in `catalog/`, which is empty if there is none."""
        file = self.root / path
        return file.read_bytes().decode() if file.exists() else ""

    @cached_property
    def _in_import_folders(self) -> set[str]:
        tops = (kind.plural for kind in KINDS if (self.root / kind.plural).is_dir())
        return {folded(join(top, name)) for top in tops for name in os.listdir(self.root / top)}

    @cached_property
    def finder(self) -> PluginFinder:
        """What knows the catalog's own plugins."""
        return PluginFinder(self.checkout, repository=self.settings.repository)

    @cached_property
    def _plugin_folders(self) -> dict[str, str]:
        plugins = listed_plugins(self.finder, self._registry, Findings())
        return {plugin.name: plugin.folder for plugin in plugins.values()}

    @cached_property
    def _is_covered(self) -> Callable[[str], bool]:
        path = self.registry_path or f"{REGISTRY}.yaml"
        return registry_text.covered_by(self.text_of(path), path)

    @cached_property
    def _registry(self) -> Registry:
        """A line that matches nothing is left to `validate`: it may wait for this import."""
        return registry_of(self.checkout, Findings())

    @cached_property
    def owners(self) -> dict[str, str]:
        """The skill file that has each name or alias, in lower case."""
        index = methods.read_index(self.checkout, self._registry.excluded, Findings())
        owners = {}
        for path in (*self._registry.listed, *(p for method in index for p in method.skill_files)):
            with suppress(InvalidSource):
                header = read_header(self.checkout.file(path), required=True)
                for name in (header.text("name") or "", *header.aliases):
                    owners[name.lower()] = path
        return owners
