"""Find a tree's plugins: its marketplace's local entries, and the folders that have a manifest."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname, join

from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.groups.manifests import objects_in, read_manifest, text_in
from skillchop.catalog.plugins.manifest import MANIFESTS, ManifestObject, PluginSource, joined
from skillchop.catalog.registry.read import (
    is_in_host_folder,
    is_test_data,
    plugin_folders_below,
    skill_file_in,
)
from skillchop.errors import Findings, InvalidSource
from skillchop.fs.paths import inside, parents
from skillchop.git.remotes import web_address
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, JsonObject

# Claude Code's folder, then those in which Copilot, Cursor and Codex keep the same file.
_MARKETPLACE_FOLDERS = (".claude-plugin", ".github/plugin", ".cursor-plugin", ".agents/plugins")
MARKETPLACE_FILES = [f"{folder}/marketplace.json" for folder in _MARKETPLACE_FOLDERS]


@dataclass(frozen=True)
class PluginElsewhere:
    """A marketplace's entry whose source is another repository or a package."""

    id: str
    source: JsonObject | str
    """As written, such as `{"source": "github", "repo": "OWNER/NAME", "sha": ...}`."""
    entry: ManifestObject


@dataclass(frozen=True)
class _Marketplace:
    here: list[PluginSource]
    elsewhere: list[PluginElsewhere]
    problems: Findings


class PluginFinder:
    """The plugins in and below a folder. A manifest is read only when its plugin is asked about.

    An entry whose source is `repository`, by default git's remote, is in the tree itself.
    """

    def __init__(self, checkout: Checkout, folder: str = "", repository: str | None = None) -> None:
        self.checkout = checkout
        self._folder = folder
        self._repository = repository

    @cached_property
    def plugins(self) -> list[PluginSource]:
        """Every plugin: the marketplace's in its order, and then the others, shallowest first."""
        entries = [plugin for plugin in self.entries if self._is_below(plugin.folder)]
        taken = {self.checkout.real_path(plugin.folder) for plugin in entries}
        others = sorted(
            set(plugin_folders_below(self.checkout, self._folder)) - taken,
            key=lambda folder: (folder.count("/"), folder),
        )
        unlisted = [PluginSource(self.checkout, folder) for folder in others]
        return [*entries, *filter(self._is_meant, unlisted)]

    @property
    def entries(self) -> list[PluginSource]:
        """The marketplace's local entries."""
        return self._marketplace.here

    @property
    def elsewhere(self) -> list[PluginElsewhere]:
        """The marketplace's other entries."""
        return self._marketplace.elsewhere

    @property
    def problems(self) -> Findings:
        """Why the marketplace's file cannot be read."""
        return self._marketplace.problems

    def expect_manifests(self, plugins: Iterable[PluginSource]) -> None:
        """Fetch at once what tells these plugins' names."""
        self.checkout.expect(join(each.folder, name) for each in plugins for name in MANIFESTS)

    def with_id(self, identifier: str) -> PluginSource | None:
        """Return the first plugin of this name. The rest are read only if need be."""
        for candidates in (self._by_likely_id.get(identifier, []), self.plugins):
            self.expect_manifests(candidates)
            for plugin in candidates:
                if plugin.id == identifier:
                    return plugin
        return None

    def in_folder(self, folder: str) -> list[PluginSource]:
        """Return the plugins whose folder this is, wherever that lies."""
        entries = self._entries_by_folder.get(folder, [])
        if entries or not self.checkout.status(join(folder, PLUGIN_MANIFEST)):
            return entries
        return [PluginSource(self.checkout, folder)]

    def folders_inside(self, plugin: PluginSource) -> set[str]:
        """Return the folders of the other plugins that lie in this one's."""
        return self._folders_by_parent.get(plugin.folder, set())

    def skills_among(self, skill_files: Iterable[str]) -> set[str]:
        """Return the skill files that a plugin ships, and that are thus meant to be public.

        A plugin may be called `e2e`, or list a skill in `.claude`.
        """
        self.expect_manifests(self.plugins)
        places = set()
        for plugin in self.plugins:
            places.add(join(plugin.folder, "skills"))
            with suppress(InvalidSource):
                places.update(plugin.skill_paths)
        places.discard("")
        return {
            file
            for file in skill_files
            if not places.isdisjoint((file, dirname(file), dirname(dirname(file))))
        }

    @cached_property
    def _by_likely_id(self) -> dict[str, list[PluginSource]]:
        """The plugins by the names of their folders and entries, which take no manifest."""
        by_id = defaultdict(list)
        for plugin in self.plugins:
            listed_as = plugin.entry and text_in(plugin.entry.fields, "name")
            for identifier in {basename(plugin.folder), listed_as or ""}:
                by_id[identifier].append(plugin)
        return by_id

    @cached_property
    def _entries_by_folder(self) -> dict[str, list[PluginSource]]:
        by_folder = defaultdict(list)
        for plugin in self.entries:
            by_folder[plugin.folder].append(plugin)
        return by_folder

    @cached_property
    def _folders_by_parent(self) -> dict[str, set[str]]:
        by_parent = defaultdict(set)
        for folder in {plugin.folder for plugin in self.plugins} - {""}:
            for parent in (*parents(folder), ""):
                by_parent[parent].add(folder)
        return by_parent

    def _is_below(self, folder: str) -> bool:
        return folder == self._folder or bool(inside(folder, self._folder))

    def _is_meant(self, plugin: PluginSource) -> bool:
        """Test data, installed copies and a skill's templates have manifests too."""
        below = inside(plugin.folder, self._folder) or ""
        if is_in_host_folder(below) or is_test_data(join(below, ENTRY_FILE)):
            return False
        around = (join(self._folder, folder) for folder in parents(below))
        return not any(skill_file_in(self.checkout, folder) for folder in around)

    @cached_property
    def _marketplace(self) -> _Marketplace:
        """The nearest one in or above the folder."""
        marketplace = _Marketplace([], [], Findings())
        for root in (self._folder, *parents(self._folder), ""):
            paths = (join(root, name) for name in MARKETPLACE_FILES)
            if path := next(filter(self.checkout.status, paths), None):
                with marketplace.problems.caught():
                    self._read(path, root, marketplace)
                break
        return marketplace

    def _read(self, path: str, root: str, marketplace: _Marketplace) -> None:
        manifest = read_manifest(self.checkout, path)
        plugin_root = text_in(manifest.get("metadata"), "pluginRoot") or ""
        data = self.checkout.read(path)
        local = []
        entries = objects_in(self.checkout, path, manifest, "plugins", named_by="name")
        for index, fields in enumerate(entries):
            entry = ManifestObject(path, fields, ("plugins", index), data)
            folder = self._folder_of(fields.get("source", "."), root, plugin_root)
            if folder is None:
                elsewhere = PluginElsewhere(fields["name"].strip(), fields["source"], entry)
                marketplace.elsewhere.append(elsewhere)
            else:
                local.append((folder, entry))
        users = Counter(folder for folder, _ in local)
        for folder, entry in local:
            marketplace.here.append(PluginSource(self.checkout, folder, entry, users[folder] > 1))

    def _folder_of(self, source: object, root: str, plugin_root: str) -> str | None:
        """Return the folder of an entry, or None if its source is not in this repository."""
        if isinstance(source, dict):
            if source.get("source") == "local" or self._is_this_repository(source):
                return joined(root, text_in(source, "path") or ".")
            return None
        if not isinstance(source, str) or ":" in source:
            return None
        # Authors write the source both with and without the plugin root.
        as_written = joined(root, source)
        below_root = joined(root, plugin_root, source)
        sign_of_a_plugin = below_root
        if as_written == root:
            sign_of_a_plugin = join(below_root, "skills")
        if self.checkout.is_folder(sign_of_a_plugin):
            return below_root
        return as_written

    def _is_this_repository(self, source: JsonObject) -> bool:
        written = text_in(source, "repo") or text_in(source, "url") or ""
        if ":" not in written:
            written = f"https://github.com/{written}"
        address = web_address(written)
        return bool(address and address.lower() == self._address)

    @cached_property
    def _address(self) -> str:
        git = self.checkout.git
        return (self._repository or (git and git.remote()) or "").lower()
