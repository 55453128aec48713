"""A plugin as its author declares it: in a `plugin.json`, in a marketplace's entry, or in both."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename, dirname, join
from typing import Any

from skillchop import limits
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.groups.manifests import read_manifest, text_in
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource
from skillchop.formats import json
from skillchop.fs.paths import inside
from skillchop.model import PLUGIN_MANIFEST, JsonObject, Kind, package_name
from skillchop.model.records import ComponentKind
from skillchop.package.plugin import RULES, declared_under, path_from_root

# Claude Code's, then those of Copilot, Cursor and Codex.
MANIFESTS = (
    *(PLUGIN_MANIFEST, ".github/plugin/plugin.json"),
    *(".cursor-plugin/plugin.json", ".codex-plugin/plugin.json"),
)
_ONLY_FOR_MARKETPLACES = (
    *("source", "strict", "category", "tags", "relevance", "headers", "headersHelper"),
    *("policy", "interface"),
)
_ADDS_TO_A_PLUGIN = (
    *(rule.key for rule in RULES.values() if rule.key),
    *("dependencies", "userConfig", "channels", "settings", "experimental"),
)
DESCRIPTIVE_KEYS = (
    *("name", "displayName", "description", "version", "author", "homepage", "repository"),
    *("license", "keywords"),
)
_SAME_FOR_ALL_HOSTS = (*DESCRIPTIVE_KEYS, "skills", "agents", "commands")


@dataclass(frozen=True)
class ManifestObject:
    """One JSON object of a file."""

    path: str
    fields: JsonObject
    keys: tuple[str | int, ...] = ()
    """The way to it from the top of the file."""
    data: bytes = field(default=b"", repr=False, compare=False)
    """The file's bytes, if many objects share them."""

    def locate(self, checkout: Checkout, *keys: str | int) -> Location:
        """Return the line of one of its values, or else of the nearest value around that."""
        data = self.data or checkout.read(self.path)
        return Location(self.path, json.line_of(data, *self.keys, *keys))


@dataclass(frozen=True, eq=False)
class PluginSource:
    """A plugin that a tree has. Nothing says yet that it is valid."""

    checkout: Checkout
    folder: str
    """Empty at the root."""
    entry: ManifestObject | None = None
    has_siblings: bool = False
    """Whether other entries of the marketplace have the same folder."""
    reads_manifest: bool = True
    """False for a plugin as its entry alone gives it."""

    @cached_property
    def manifest_path(self) -> str | None:
        """The manifest in its folder. That of another host counts if Claude Code has none."""
        if not self.reads_manifest:
            return None
        return next(filter(self.checkout.status, (join(self.folder, m) for m in MANIFESTS)), None)

    @property
    def has_own_manifest(self) -> bool:
        """Whether its folder has Claude Code's manifest."""
        return self.manifest_path == join(self.folder, PLUGIN_MANIFEST)

    @property
    def is_named_by_entry(self) -> bool:
        """Whether its folder alone does not say which plugin it is."""
        return self.has_siblings or not self.has_own_manifest

    @cached_property
    def id(self) -> str:
        """Its name. If the manifest gives none, that of its entry or its folder stands in."""
        listed_as = self.entry and text_in(self.entry.fields, "name")
        if listed_as and self.is_named_by_entry:
            return listed_as
        try:
            own = self.own and text_in(self.own.fields, "name")
        except InvalidSource:
            own = None
        return own or listed_as or basename(self.folder) or "plugin"

    @property
    def name(self) -> str:
        """`plugin:ID`."""
        return package_name(Kind.PLUGIN, self.id)

    @property
    def key(self) -> str:
        """What tells it from every other package of the tree, as a skill's file does."""
        if self.is_named_by_entry:
            return self.name
        return join(self.folder, PLUGIN_MANIFEST)

    @cached_property
    def own(self) -> ManifestObject | None:
        """The manifest in its folder. Raise `InvalidSource` if that cannot be read."""
        if not self.manifest_path:
            return None
        fields = read_manifest(self.checkout, self.manifest_path, limits.CONFIGURATION_BYTES)
        return ManifestObject(self.manifest_path, fields)

    @property
    def declarations(self) -> list[ManifestObject]:
        """Its manifest and its entry, the one that has the last word first."""
        both = [self.own, self.entry]
        if self.is_named_by_entry:
            both.reverse()
        return [declaration for declaration in both if declaration]

    @property
    def picks_its_skills(self) -> bool:
        """Whether its entry's `skills` are all that it has, so that `skills/` adds none."""
        is_shared = self.has_siblings or not self.folder
        return is_shared and bool(self.entry and self.entry.fields.get("skills"))

    @cached_property
    def manifest(self) -> JsonObject:
        """The fields of the manifest that ships. Raise `InvalidSource` as `own` does."""
        own = self.own.fields if self.own else {}
        if not self.entry:
            return own
        entry = self.entry.fields
        if not self.has_own_manifest:
            borrowed = {key: own[key] for key in _SAME_FOR_ALL_HOSTS if key in own}
            return _without_address({"name": self.id} | borrowed | _for_a_plugin(entry))
        made = dict(own)
        if self.has_siblings and own.get("name") != entry["name"]:
            made |= _without_address(_for_a_plugin(entry))
        for key in _ADDS_TO_A_PLUGIN:
            if entry.get(key):
                made[key] = _together(key, self._with_defaults(key, own), entry)
        if self.picks_its_skills:
            made["skills"] = entry["skills"]
        return made

    def _with_defaults(self, key: str, own: JsonObject) -> JsonObject:
        """An entry adds to the prompts in their usual folder. A manifest would replace them."""
        if key not in ("agents", "commands") or own.get(key):
            return own
        names = self.checkout.listing(join(self.folder, key))
        return own | {key: [f"./{key}/{name}" for name in names if name.endswith(".md")]}

    @property
    def is_made(self) -> bool:
        """Whether the catalog makes its manifest, since no file holds just those fields."""
        return not (self.own and self.has_own_manifest and self.manifest == self.own.fields)

    @property
    def skill_paths(self) -> list[str]:
        """The paths that it lists under `skills`, from the tree's root."""
        declared = declared_under(self.manifest, "skills")
        return [joined(self.folder, path) for path in declared if isinstance(path, str)]

    def holds(self, skill_file: str) -> bool:
        """Return whether a skill of the tree is one of its own, be it through a link."""
        folder = dirname(skill_file)
        usual = join(self.folder, "skills", basename(folder))
        is_usual = self.checkout.real_path(usual) == folder
        if not (is_usual or inside(skill_file, self.folder)):
            return False
        if not {skill_file, folder, dirname(folder)}.isdisjoint(self.skill_paths):
            return True
        return (is_usual or folder == self.folder) and not self.picks_its_skills

    @property
    def kinds_besides_skills(self) -> list[ComponentKind]:
        """The other components that it has, by its manifest and the names of its files."""
        kinds: list[ComponentKind] = []
        for kind, rule in RULES.items():
            is_declared = declared_under(self.manifest, rule.key)
            is_there = is_declared or self.checkout.status(join(self.folder, rule.default))
            if is_there and kind is not ComponentKind.SKILL:
                kinds.append(kind)
        return kinds

    def text(self, key: str) -> str | None:
        """Return a text that describes it, from whichever declaration has one."""
        return next(filter(None, (text_in(each.fields, key) for each in self.declarations)), None)

    def locate(self, key: str) -> Location:
        """Return where a field of `manifest` was written."""
        declarations = self.declarations
        value = self.manifest.get(key)
        first = next((each for each in declarations if each.fields.get(key) == value), None)
        return (first or declarations[0]).locate(self.checkout, key)


def joined(*parts: str) -> str:
    """Join paths as manifests write them. The tree's root is the empty path."""
    return path_from_root(join(*map(path_from_root, parts)))


def _for_a_plugin(entry: JsonObject) -> JsonObject:
    return {key: value for key, value in entry.items() if key not in _ONLY_FOR_MARKETPLACES}


def _without_address(fields: JsonObject) -> JsonObject:
    """A marketplace's file is not published, so neither is an e-mail address in it."""
    author = fields.get("author")
    if isinstance(author, str):
        author = {"name": author}
    if not isinstance(author, dict):
        return fields
    fields = {key: value for key, value in fields.items() if key != "author"}
    if name := author_name(author):
        fields["author"] = {"name": name}
        if url := text_in(author, "url"):
            fields["author"]["url"] = url
    return fields


def author_name(author: Any) -> str | None:
    """Return the name in an `author`, without an e-mail address."""
    if isinstance(author, str):
        author = {"name": author}
    return re.sub(r"\s*(?:<[^<>]*>|\(?\S+@\S+\.\S+)", "", text_in(author, "name") or "") or None


def _together(key: str, own: JsonObject, entry: JsonObject) -> Any:
    """Return what a manifest and its entry declare under one key."""
    mine, added = own.get(key), entry[key]
    if not mine or mine == added:
        return added
    if key != "hooks" and isinstance(mine, dict) and isinstance(added, dict):
        return mine | added
    values = list(declared_under(own, key))
    values += (value for value in declared_under(entry, key) if value not in values)
    if len(values) == len(declared_under(own, key)):
        return mine
    return values
