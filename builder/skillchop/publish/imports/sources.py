"""What every source of an import gives, and the two that are trees: a commit and a folder."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillchop.catalog.discovery import FoundPackage, PackageTree, SetAside
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.imports import Import, lf_fingerprint
from skillchop.catalog.leaks.check import LFS_POINTER
from skillchop.catalog.plugins.find import PluginElsewhere
from skillchop.catalog.plugins.manifest import ManifestObject, PluginSource
from skillchop.catalog.skills.header import check_header
from skillchop.diagnostics import Diagnostic, Location, error, errors_in
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.formats import json
from skillchop.fs.files import digest_of
from skillchop.fs.paths import is_skill_name
from skillchop.git.fetch import RemoteRepository
from skillchop.git.remotes import web_address
from skillchop.model import Kind, is_plugin, package_name
from skillchop.model.releases import Origin
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import kind_of
from skillchop.package.plugin import path_from_root
from skillchop.publish.imports.addresses import Address
from skillchop.publish.imports.copies import Scratch, UpstreamCopy, importable, on_disk
from skillchop.publish.imports.rename import with_name

_LFS_POINTER_BYTES = range(100, 1024)


class ImportSource(ABC):
    """Somewhere to import skills and plugins from."""

    def __init__(self, address: Address, scratch: Scratch) -> None:
        self.address = address
        self.origin = Origin(address.recorded, "", address.stored, preview=False)
        self._scratch = scratch

    @abstractmethod
    def skills(self) -> list[FoundPackage]:
        """Return every skill, in order of name. `--all` passes over those that are set aside."""

    @abstractmethod
    def plugins(self) -> list[FoundPackage]:
        """Return every plugin that it holds, in order of name."""

    def elsewhere(self) -> dict[str, PluginElsewhere]:
        """Return, by name, the plugins that its marketplace only points to."""
        return {}

    @abstractmethod
    def plugins_around(self, skill: FoundPackage) -> dict[str, list[str]]:
        """Return each plugin that holds a skill, with the kinds of its other components."""

    def of_kind(self, name: str) -> list[FoundPackage]:
        """Return its `plugins` if this is the name of one, and else its `skills`."""
        if is_plugin(name):
            return self.plugins()
        return self.skills()

    def named(self, name: str) -> FoundPackage | None:
        """Return the first skill or plugin that has this name."""
        return next((found for found in self.of_kind(name) if found.name == name), None)

    def expect(self, skills: Sequence[FoundPackage]) -> None:
        """Hear which skills are about to be copied, so as to fetch them at once."""
        return

    def is_still_at(self, entry: Import) -> bool:
        """Return whether the source is known, without a look at its files, not to have moved."""
        return False

    def yank_of(self, name: str, entry: Import) -> str | None:
        """Say which version was imported and why it was yanked, if it was."""
        return None

    def copy_for(self, name: str, entry: Import) -> UpstreamCopy:
        """Return what an imported skill is now, even if it has moved within its source."""
        upstream_name = entry.upstream_name or name
        named = [found for found in self.of_kind(name) if found.name == upstream_name]
        named.sort(key=lambda found: found.path != entry.path)
        for found in named:
            if found.path == entry.path or not found.set_aside:
                return self.copy(found, name)
        in_place = [found for found in self.of_kind(name) if found.path == entry.path]
        message = f"{self.address.recorded} no longer has {upstream_name}"
        hint = "correct its `address`, or pin the last commit that has it with `ref`"
        if in_place:
            message += f"; {entry.path} now holds {in_place[0].name}"
            hint = f"to follow that, give the entry `upstream_name: {in_place[0].name}`"
        hint += f"; or run `skillchop import --remove {name}`"
        raise SkillchopError("not_found", message, hint=hint)

    @abstractmethod
    def copy(self, skill: FoundPackage, name: str) -> UpstreamCopy:
        """Return one skill's files, under `name`. Raise `InvalidSource` unless all can be taken."""

    def _copy_named(
        self,
        name: str,
        skill: FoundPackage,
        files: PackageFiles,
        findings: Findings,
        **origin: str | None,
    ) -> UpstreamCopy:
        """Return the copy with its entry, of which `origin` gives the source's own fields."""
        original = files
        upstream_name = None
        if name != skill.name:
            upstream_name = skill.name
            path = kind_of(name).entry_file
            data = with_name(files.require(path), name)
            renamed = self._scratch.file(path, data, path in files.executables)
            files = PackageFiles.of({**files.contents, path: renamed})
        with_lf = lf_fingerprint(files)
        entry = Import(
            kind=self.address.kind,
            address=self.address.recorded,
            ref=self.address.ref,
            upstream_name=upstream_name,
            path=skill.path,
            marketplace_entry=self.address.marketplace_entry,
            fingerprint=files.fingerprint,
            lf_fingerprint=with_lf if with_lf != files.fingerprint else None,
            modes=_modes_digest(files),
            **origin,
        )
        return UpstreamCopy(name, files, entry, self.origin, original, tuple(findings))


class _TreeSource(ImportSource):
    """The files of a commit or of a folder."""

    def __init__(self, address: Address, scratch: Scratch, languages: Sequence[str]) -> None:
        super().__init__(address, scratch)
        self._languages = languages

    def skills(self) -> list[FoundPackage]:
        """Return every skill of the tree."""
        return self._tree().skills

    def plugins(self) -> list[FoundPackage]:
        """Return every plugin of the tree."""
        return self._tree().plugins

    def elsewhere(self) -> dict[str, PluginElsewhere]:
        """Return the other entries of the tree's marketplace. Of two with one name, the first."""
        entries = reversed(self._tree().elsewhere)
        return {package_name(Kind.PLUGIN, plugin.id): plugin for plugin in entries}

    def plugins_around(self, skill: FoundPackage) -> dict[str, list[str]]:
        """Tell by manifests and the names of files, so that no more is fetched."""
        tree = self._tree()
        around = {}
        for plugin in tree.plugin_finder.plugins:
            with suppress(InvalidSource):
                if plugin.holds(tree.skill_file_of(skill)):
                    around[plugin.name] = list(map(str, plugin.kinds_besides_skills))
        return around

    def named(self, name: str) -> FoundPackage | None:
        """Return the first package that has this name, if possible without reading the rest."""
        return self._tree().named(name)

    def expect(self, skills: Sequence[FoundPackage]) -> None:
        """Fetch these skills' files at once."""
        self._tree().expect([found.path for found in skills if found.kind is Kind.SKILL])

    def copy(self, skill: FoundPackage, name: str) -> UpstreamCopy:
        """Return one package's files, with the licence that it inherits."""
        tree = self._tree()
        self.expect([skill])
        if skill.kind is Kind.SKILL and not is_skill_name(skill.name):
            raise InvalidSource(*check_header(tree.header_at(skill.path)))
        findings = Findings()
        if skill.set_aside is SetAside.INTERNAL:
            message = "it says `metadata.internal`, so no catalog would publish it"
            hint = "ask its author, or import another skill"
            at = Location(tree.skill_file_of(skill))
            findings.error("import.internal", at=at, message=message, hint=hint)
        files = importable(tree.files_of(skill, self._languages, findings))
        findings += _check_lfs(files)
        if errors_in(findings):
            raise InvalidSource(*findings)
        commit = self._commit_of(skill, files)
        repository = self.address.on_a_forge
        return self._copy_named(name, skill, files, findings, commit=commit, repository=repository)

    @abstractmethod
    def _tree(self) -> PackageTree: ...

    @abstractmethod
    def _commit_of(self, skill: FoundPackage, files: PackageFiles) -> str | None: ...


class GitSource(_TreeSource):
    """One commit of a repository. Its files are fetched only when they are asked for."""

    def __init__(
        self,
        address: Address,
        scratch: Scratch,
        languages: Sequence[str],
        repository: RemoteRepository,
    ) -> None:
        super().__init__(address, scratch, languages)
        self._repository = repository
        self._commit = repository.commit_of(address.ref)
        self._fetched: PackageTree | None = None

    def is_still_at(self, entry: Import) -> bool:
        """Return whether this is the commit that was imported."""
        return entry.commit == self._commit

    def copy_for(self, name: str, entry: Import) -> UpstreamCopy:
        """A plugin that was found through the page of its folder may be hidden from the top."""
        folder = path_from_root(entry.path)
        may_be_hidden = is_plugin(name) and folder != self.address.folder
        if may_be_hidden and not self.named(entry.upstream_name or name):
            address = replace(self.address, folder=folder)
            below = GitSource(address, self._scratch, self._languages, self._repository)
            return below.copy_for(name, entry)
        return super().copy_for(name, entry)

    def _tree(self) -> PackageTree:
        if not self._fetched:
            files = self._repository.files_of(self._commit)
            self._fetched = PackageTree.of_commit(files, self.address.folder)
            self._fetched.repository = web_address(self.address.recorded)
        return self._fetched

    def _commit_of(self, skill: FoundPackage, files: PackageFiles) -> str:
        return self._commit


class ElsewhereSource(GitSource):
    """The one plugin to which a marketplace points. Its entry there may stand in for a manifest."""

    def plugins(self) -> list[FoundPackage]:
        """Return that plugin, unless its folder is gone."""
        tree = self._tree()
        path = f"{self.address.recorded}: the marketplace's entry"
        text = self.address.marketplace_entry or ""
        hint = "restore `marketplace_entry` in catalog/imports.yaml from git"
        fields = json.parse_object(text.encode(), path, code="manifest.invalid", hint=hint)
        if tree.folder and not tree.checkout.is_folder(tree.folder):
            return []
        plugin = PluginSource(tree.checkout, tree.folder, _EntryElsewhere(path, fields))
        return [tree.describe_plugin(plugin)]

    def named(self, name: str) -> FoundPackage | None:
        """Return that plugin, whatever its own manifest calls it."""
        return next(iter(self.plugins()), None)


class _EntryElsewhere(ManifestObject):
    def locate(self, checkout: Checkout, *keys: str | int) -> Location:
        """The plugin's repository has no file with this entry."""
        return Location(self.path)


class FolderSource(_TreeSource):
    """A folder as it is now, committed or not."""

    def __init__(self, address: Address, scratch: Scratch, languages: Sequence[str]) -> None:
        super().__init__(address, scratch, languages)
        if not Path(address.location).is_dir():
            hint = "restore it, or correct its `address` in catalog/imports.yaml"
            raise SkillchopError("not_found", f"there is no folder {address.recorded}", hint=hint)
        self._opened = PackageTree.of_folder(Path(address.location))
        self.top = self._opened.checkout.root
        git = self._opened.checkout.git
        self._head = git.head() if git else None

    def _tree(self) -> PackageTree:
        return self._opened

    def _commit_of(self, skill: FoundPackage, files: PackageFiles) -> str | None:
        if self._opened.is_committed(skill, files):
            return self._head
        return None


def _modes_digest(files: PackageFiles) -> str | None:
    """Return an entry's `modes`, since a fingerprint leaves out which files are executable."""
    if not files.executables:
        return None
    return digest_of("\n".join(files.executables).encode())


def _check_lfs(files: PackageFiles) -> Iterator[Diagnostic]:
    for file in on_disk(files).values():
        if file.size in _LFS_POINTER_BYTES and file.read().startswith(LFS_POINTER):
            message = "this is a Git LFS pointer, and `import` fetches nothing from LFS"
            hint = "clone the repository, run `git lfs pull` there, and import from that folder"
            yield error("import.lfs", at=Location(file.path), message=message, hint=hint)
