"""A folder with `.claude-plugin/plugin.json`, which a host loads as a whole plugin.

Each host's manifest is read key by key, and then each place that `plugin.RULES` names. What is left
over counts too, unless it is known to do nothing.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename, join
from typing import Any

from skillchop.formats import frontmatter, json
from skillchop.fs.files import digest_of
from skillchop.fs.paths import folded, inside, parents, with_parents
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, JsonObject
from skillchop.model.powers import Actor, PowerKind
from skillchop.model.records import ComponentKind
from skillchop.package import plugin
from skillchop.package.files import PackageFiles
from skillchop.package.powers import declared, prompts
from skillchop.package.powers.declared import Declaration, as_text, plain_key
from skillchop.package.powers.programs import is_for_people, suffix_of
from skillchop.package.reading import as_list, json_of, strings_in, text_of, without

# A file that several manifests name is read for the first.
_ACTOR_BY_MANIFEST = {
    PLUGIN_MANIFEST: None,
    ".codex-plugin/plugin.json": Actor.CODEX,
    ".cursor-plugin/plugin.json": Actor.CURSOR,
    "gemini-extension.json": Actor.GEMINI_CLI,
}
_OTHER_MANIFEST = re.compile(r"(?:\.[\w-]*plugin/|\.github/plugin/)?plugin\.json")
_MARKETPLACE = re.compile(r"\.[\w/-]+/marketplace\.json")
# Where other hosts look, besides the places of Claude Code.
_OTHER_DEFAULTS = {ComponentKind.MCP_SERVER: "mcp.json", ComponentKind.HOOK: "hooks.json"}
_POWER_BY_COMPONENT = {
    ComponentKind.WORKFLOW: PowerKind.WORKFLOW,
    ComponentKind.HOOK: PowerKind.HOOK,
    ComponentKind.MCP_SERVER: PowerKind.MCP_SERVER,
    ComponentKind.LSP_SERVER: PowerKind.LSP_SERVER,
    ComponentKind.MONITOR: PowerKind.MONITOR,
    ComponentKind.PROGRAM: PowerKind.PROGRAM,
    ComponentKind.SETTINGS: PowerKind.SETTINGS,
}
_COMPONENT_BY_KEY = {plain_key(rule.key): kind for kind, rule in plugin.RULES.items() if rule.key}
_COMPONENT_BY_KEY["settings"] = ComponentKind.SETTINGS
# The keys that make no host do anything. A dependency is installed, or not, on its own merits.
_DESCRIPTIVE_KEYS = frozenset(
    {
        *("schema", "name", "displayname", "version", "description", "author", "publisher"),
        *("homepage", "repository", "license", "keywords", "category", "tags", "metadata"),
        *("icon", "logo", "interface", "title", "strict", "dependencies", "contextfilename"),
    }
)
# No host loads these by their name. Their programs are scripts, and count if a power names them.
_ORDINARY_FOLDER = re.compile(
    r"\..*|(?:skill|theme|output-style|script|tool|util|lib|package|app|server|doc|reference|guide"
    r"|example|sample|template|asset|resource|image|font|schema|config|test|spec|fixture|eval"
    r"|benchmark|license)s?|src|dist|build|vendor|node_modules|data|shared|static|public|media"
)
_HIDDEN_SETTINGS = re.compile(r"\.(?!.*(?:rc|lint|release|version))[\w-]+\.json")
_PACKAGE_FILE = "package.json"
_LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb"),
    *("yarn.lock", "pnpm-lock.yaml"),
)


class PluginPowers:
    """The powers that one plugin among a package's files declares."""

    def __init__(self, root: str, files: PackageFiles) -> None:
        self._root = root
        self._files = files
        self._members: dict[str, str] = {}  # Each file's name, by its folded path from the root.
        for name in files.content_digests:
            path = inside(name, root)
            if path:
                self._members[folded(path)] = name
        self._by_place: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for path, name in self._members.items():
            for place in with_parents(path):
                self._by_place[place][path] = name
        self._read: set[tuple[ComponentKind, str]] = set()
        self._manifests = self._find_manifests()
        self.declarations: list[Declaration] = []
        for name, actor in self._manifests.items():
            self.declarations += declared.from_file(name, self._of_host(name, actor))
        self.declarations += self._installed_packages()
        self.declarations += self._unknown_parts()

    @property
    def manifests(self) -> set[str]:
        """The files that describe it to a host. Every release changes them."""
        listings = {name for path, name in self._members.items() if _MARKETPLACE.fullmatch(path)}
        return listings | self._manifests.keys()

    def has_read(self, name: str) -> bool:
        """Return whether a file was read as the component that its name alone would suggest."""
        file_name = basename(name).lower()
        if file_name == ENTRY_FILE.lower():
            is_whole_package = not self._root  # Or else it lies in a skill, and so do its skills.
            return is_whole_package and (ComponentKind.SKILL, name) in self._read
        if file_name == "hooks.json":
            return (ComponentKind.HOOK, name) in self._read
        return file_name.endswith("mcp.json") and (ComponentKind.MCP_SERVER, name) in self._read

    def without_version(self, whole_file: Declaration) -> Declaration:
        """Return a power over npm's files as one that a raised version leaves as it is."""
        npm_files = {self._members.get(path) for path in (_PACKAGE_FILE, *_LOCK_FILES)}
        if whole_file.file not in npm_files:
            return whole_file
        try:
            fields = json_of(whole_file.file, self._files)
        except ValueError:
            return whole_file
        match fields:
            case {"packages": {"": dict(own)}}:
                own.pop("version", None)
        if isinstance(fields, dict):
            fields = without(fields, "version", "description")
        digest = digest_of(json.canonical(fields))
        return replace(whole_file, subject=f"{whole_file.file}, without its version, {digest}")

    def _find_manifests(self) -> dict[str, Actor | None]:
        actors = dict(_ACTOR_BY_MANIFEST)
        for path in sorted(filter(_OTHER_MANIFEST.fullmatch, self._members)):
            actors.setdefault(path, Actor.OTHER_HOSTS)
        return {self._members[path]: actors[path] for path in actors if path in self._members}

    def _of_host(self, name: str, actor: Actor | None) -> Iterator[Declaration]:
        """Yield what one manifest declares, and what its host finds in the default places."""
        try:
            manifest = plugin.parse_manifest(self._files.read(name) or b"{}")
        except ValueError:
            manifest = {}
            yield declared.unreadable(name, self._files, PowerKind.PLUGIN_PART, actor)
            for member in self._members.values():  # It may name any file as a component.
                yield declared.by_content(PowerKind.PLUGIN_PART, member, self._files, actor=actor)
        for kind in plugin.RULES:
            # Hosts differ in whether a manifest's paths replace the default, so that always counts.
            places = plugin.places_of({}, kind)
            if actor and kind in _OTHER_DEFAULTS:
                places.append(_OTHER_DEFAULTS[kind])
            for place in places:
                yield from self._at(kind, place, actor)
        yield from self._of_keys(manifest, actor)

    def _of_keys(self, fields: JsonObject, actor: Actor | None) -> Iterator[Declaration]:
        for key, value in fields.items():
            word = plain_key(key)
            if word in _DESCRIPTIVE_KEYS:
                continue
            if word == "experimental" and isinstance(value, dict):
                yield from self._of_keys(value, actor)
            elif word in _COMPONENT_BY_KEY and not _is_list_of_settings(word, value):
                for item in as_list(value):
                    yield from self._of_item(_COMPONENT_BY_KEY[word], item, actor)
            elif word == "userconfig" and isinstance(value, dict):
                for name, option in value.items():
                    option = without(option, "title", "description")
                    yield _entry(PowerKind.PLUGIN_PART, f"{key}: {name}", option, actor)
            else:
                yield _entry(PowerKind.PLUGIN_PART, key, value, actor)

    def _of_item(
        self, kind: ComponentKind, item: Any, actor: Actor | None
    ) -> Iterator[Declaration]:
        """Yield what one value of a component's key gives: it is a path, or the thing itself."""
        if isinstance(item, str):
            place = plugin.path_from_root(item)
            if self._names_at(place) or kind not in _POWER_BY_COMPONENT:
                yield from self._at(kind, place, actor)
                return
        if kind in _POWER_BY_COMPONENT:
            yield from _in_value(kind, item, actor)
        elif kind is ComponentKind.COMMAND and isinstance(item, dict):
            for name, command in item.items():
                yield from prompts.in_manifest(name, command)
                source = frontmatter.text(command, "source")
                if source:
                    yield from self._at(kind, plugin.path_from_root(source), actor)
        else:
            yield _entry(PowerKind.PLUGIN_PART, kind, item, actor)

    def _names_at(self, place: str) -> dict[str, str]:
        """Return the name of the file at a place, or of each in that folder, by its path."""
        return self._by_place[folded(place)]

    def _at(self, kind: ComponentKind, place: str, actor: Actor | None) -> Iterator[Declaration]:
        for path, name in self._names_at(place).items():
            # A host on macOS or Windows takes `skill.md` for the entry file.
            as_seen = re.sub(r"(?<![^/])skill\.md\Z", ENTRY_FILE, path)
            is_component = plugin.is_component(kind, as_seen, folded(place))
            if is_component and (kind, name) not in self._read:
                self._read.add((kind, name))
                yield from declared.from_file(name, self._in_file(kind, name, actor))

    def _in_file(
        self, kind: ComponentKind, name: str, actor: Actor | None
    ) -> Iterator[Declaration]:
        files = self._files
        if kind is ComponentKind.THEME:
            return
        if kind in plugin.PROMPTS:
            if kind is not ComponentKind.SKILL or self.has_read(name):
                yield from prompts.in_file(kind, name, files)
            return
        power = _POWER_BY_COMPONENT[kind]
        if kind in (ComponentKind.PROGRAM, ComponentKind.WORKFLOW):
            yield declared.by_content(power, name, files, commands=(f"./{name}",), actor=actor)
            return
        try:
            value = json_of(name, files)
        except ValueError:
            yield declared.unreadable(name, files, power, actor)
        else:
            yield from _in_value(kind, value, actor)

    def _installed_packages(self) -> Iterator[Declaration]:
        """With a lock file, Claude Code installs what `package.json` asks for."""
        locks = [path for path in _LOCK_FILES if path in self._members]
        if not locks or _PACKAGE_FILE not in self._members:
            return
        for path in (_PACKAGE_FILE, *locks):
            whole_file = declared.by_content(PowerKind.PACKAGES, self._members[path], self._files)
            yield self.without_version(whole_file)

    def _unknown_parts(self) -> Iterator[Declaration]:
        known = self.manifests | {name for _, name in self._read}
        for path, name in self._members.items():
            if name not in known and self._may_be_loaded(path, name):
                yield declared.by_content(PowerKind.PLUGIN_PART, name, self._files)

    def _may_be_loaded(self, path: str, name: str) -> bool:
        folder, in_folder, _ = path.partition("/")
        if not in_folder:
            return bool(_HIDDEN_SETTINGS.fullmatch(path))
        is_beside_manifest = self._members.get(join(folder, "plugin.json")) in self._manifests
        if _ORDINARY_FOLDER.fullmatch(folder) and not is_beside_manifest:
            return False
        if self._is_part_of_skill(name):
            return False
        if is_for_people(name):  # Without a header, it can only be read.
            return text_of(name, self._files).startswith("---")
        if folder == "commands" and suffix_of(name) == "toml":  # As Gemini CLI has them.
            return bool(re.search(r"[!@]\{|\\[uUx]", text_of(name, self._files)))
        return True

    def _is_part_of_skill(self, name: str) -> bool:
        for parent in parents(name):
            if (ComponentKind.SKILL, join(parent, ENTRY_FILE)) in self._read:
                return parent != self._root
        return False


def plugins_among(files: PackageFiles) -> list[PluginPowers]:
    """Return the plugin that a package is, and any that lie in its folders."""
    plugins = []
    for name in files.content_digests:
        if f"/{name}".lower().endswith(f"/{PLUGIN_MANIFEST}"):
            plugins.append(PluginPowers(name[: -len(PLUGIN_MANIFEST)].rstrip("/"), files))
    return plugins


def _in_value(kind: ComponentKind, value: Any, actor: Actor | None) -> Iterator[Declaration]:
    """Yield the components of a JSON value, which may have their key around them."""
    power = _POWER_BY_COMPONENT[kind]
    key = plugin.RULES[kind].key
    if isinstance(value, dict) and (key in value or kind is ComponentKind.HOOK):
        yield from _beside_components(value, key, actor)
        value = value.get(key, without(value, "modules", "description", "$schema"))
    if kind is ComponentKind.HOOK:
        for hook in declared.hooks(value):
            yield replace(hook, actor=actor)
    elif kind is ComponentKind.MCP_SERVER:
        yield from declared.servers(value, actor)
    elif isinstance(value, dict) and kind is not ComponentKind.MONITOR:
        for name, fields in value.items():
            yield _entry(power, name, fields, actor)
    else:
        for fields in as_list(value):
            name = frontmatter.text(fields, "name") or kind
            yield _entry(power, name, without(fields, "name", "description"), actor)


def _beside_components(
    fields: JsonObject, key: str | None, actor: Actor | None
) -> Iterator[Declaration]:
    for other, value in fields.items():
        if other == "modules":
            for module in as_list(value):
                yield _entry(PowerKind.HOOK_MODULE, other, module, actor)
        elif key in fields and other not in (key, "description", "version", "$schema"):
            yield _entry(PowerKind.PLUGIN_PART, other, value, actor)


def _is_list_of_settings(key: str, value: Any) -> bool:
    """Gemini CLI's `settings` are questions to the user, and no settings of the host."""
    return key == "settings" and isinstance(value, list)


def _entry(kind: PowerKind, name: str, value: Any, actor: Actor | None) -> Declaration:
    command = " ".join(strings_in(value))
    return Declaration(kind, f"{name}: {as_text(value)}", (command,), actor)
