"""Read a plugin in Claude Code's layout: its manifest, and the components that a host loads.

    manifest = manifest_in(files)
    places_of(manifest, ComponentKind.AGENT)  # ["agents"], unless the manifest names others
    components_of(files)                      # Component(kind="agent", name="reviewer", ...), ...

This reads as a lenient host does. `catalog.plugins` tells a publisher what is wrong.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from posixpath import basename, dirname, normpath, splitext
from typing import Any

from skillchop import limits
from skillchop.diagnostics import shorten
from skillchop.formats import frontmatter, json, tokens
from skillchop.fs.paths import inside, with_parents
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, JsonObject, Kind, package_name
from skillchop.model.records import Component, ComponentKind
from skillchop.model.releases import Cost
from skillchop.package.files import PackageFiles
from skillchop.package.reading import as_list, fields_of, json_of, text_of

ROOT_VARIABLE = "${CLAUDE_PLUGIN_ROOT}"


@dataclass(frozen=True)
class ComponentRule:
    """Where a host looks for one kind of component."""

    default: str
    """A folder, or a JSON file."""
    key: str | None = None
    """The manifest's key that names other places, or holds the components itself."""
    replaces_default: bool = False


RULES = {
    ComponentKind.SKILL: ComponentRule("skills", "skills"),
    ComponentKind.COMMAND: ComponentRule("commands", "commands", replaces_default=True),
    ComponentKind.AGENT: ComponentRule("agents", "agents", replaces_default=True),
    ComponentKind.WORKFLOW: ComponentRule("workflows", "workflows", replaces_default=True),
    ComponentKind.OUTPUT_STYLE: ComponentRule(
        "output-styles", "outputStyles", replaces_default=True
    ),
    ComponentKind.THEME: ComponentRule("themes", "themes", replaces_default=True),
    ComponentKind.HOOK: ComponentRule("hooks/hooks.json", "hooks"),
    ComponentKind.MCP_SERVER: ComponentRule(".mcp.json", "mcpServers"),
    ComponentKind.LSP_SERVER: ComponentRule(".lsp.json", "lspServers"),
    ComponentKind.MONITOR: ComponentRule(
        "monitors/monitors.json", "monitors", replaces_default=True
    ),
    ComponentKind.PROGRAM: ComponentRule("bin"),
    ComponentKind.SETTINGS: ComponentRule("settings.json"),
}
PROMPTS = (
    ComponentKind.SKILL,
    ComponentKind.COMMAND,
    ComponentKind.AGENT,
    ComponentKind.OUTPUT_STYLE,
)
"""The components that are Markdown for the model."""
IN_JSON = (
    ComponentKind.HOOK,
    ComponentKind.MCP_SERVER,
    ComponentKind.LSP_SERVER,
    ComponentKind.MONITOR,
)
"""Those that a JSON file or the manifest declares."""


def parse_manifest(data: bytes) -> JsonObject:
    """Return the fields of a `plugin.json`, or raise ValueError with the reason why not."""
    manifest = json.decode(data)
    if not isinstance(manifest, dict):
        raise ValueError("it is not a JSON object")
    return manifest


def manifest_in(files: PackageFiles) -> JsonObject:
    """Return the fields of a plugin's manifest, or none if that cannot be read."""
    with suppress(ValueError):
        return parse_manifest(files.read(PLUGIN_MANIFEST) or b"")
    return {}


def declared_under(manifest: JsonObject, key: str | None) -> list[Any]:
    """Return the values of a key that holds one value or a list of them."""
    if key is None:
        return []
    value = manifest.get(key)
    if value is None:
        value = frontmatter.field(manifest.get("experimental"), key)
    return as_list(value)


def path_from_root(written: str) -> str:
    """Return a path of a manifest from the plugin's root, which is "". It may leave the plugin."""
    path = normpath(written.strip().replace("\\", "/").replace(ROOT_VARIABLE, "."))
    if path == ".":
        return ""
    return path


def places_of(manifest: JsonObject, kind: ComponentKind) -> list[str]:
    """Return the files and folders in which a host looks for one kind of component."""
    rule = RULES[kind]
    declared = declared_under(manifest, rule.key)
    places = [path_from_root(value) for value in declared if isinstance(value, str)]
    if not (declared and rule.replaces_default):
        places.insert(0, rule.default)
    return list(dict.fromkeys(places))


def files_of_kind(manifest: JsonObject, kind: ComponentKind, names: Collection[str]) -> list[str]:
    """Return those of a plugin's files that hold components of one kind, in order of name."""
    places = set(places_of(manifest, kind))
    found = []
    for name in names:
        around = places.intersection(with_parents(name))
        if any(is_component(kind, name, place) for place in around):
            found.append(name)
    if kind is ComponentKind.SKILL and not found and ENTRY_FILE in names:
        return [ENTRY_FILE]
    return sorted(found)


def dependencies_of(manifest: JsonObject) -> tuple[str, ...]:
    """Return the plugins that this one needs, as `plugin:NAME` or `plugin:NAME@MARKETPLACE`."""
    names = []
    for dependency in declared_under(manifest, "dependencies"):
        match dependency:
            case {"name": str(name), "marketplace": str(marketplace)}:
                names.append(f"{name}@{marketplace}")
            case {"name": str(name)} | str(name):
                names.append(name)
    return tuple(package_name(Kind.PLUGIN, name.strip()) for name in dict.fromkeys(names))


def components_of(files: PackageFiles) -> tuple[Component, ...]:
    """Return all that a host loads of a plugin, by kind."""
    manifest = manifest_in(files)
    components: list[Component] = []
    for kind in RULES:
        if kind in IN_JSON:
            components += _in_json(kind, manifest, files)
            continue
        for path in files_of_kind(manifest, kind, files.content_digests):
            components.append(_in_own_file(kind, path, files))
        if kind is ComponentKind.COMMAND:
            components += _commands_in_manifest(manifest)
    return tuple(components)


def cost_of(files: PackageFiles) -> Cost:
    """Return the tokens of all of a plugin's skills, commands and agents together."""
    always = on_use = 0
    for component in components_of(files):
        if component.kind not in (ComponentKind.SKILL, ComponentKind.COMMAND, ComponentKind.AGENT):
            continue
        prompt = frontmatter.split(_prompt_of(component, files))
        description = frontmatter.text(fields_of(prompt.header), "description") or component.summary
        listing = tokens.listing_of({"name": component.name, "description": description})
        always += tokens.estimate(listing)
        on_use += tokens.estimate(prompt.body)
    return Cost(always, on_use)


def _prompt_of(component: Component, files: PackageFiles) -> str:
    """Return a component's Markdown. A command may have it in the manifest, as its `content`."""
    if component.file != PLUGIN_MANIFEST:
        return text_of(component.file, files)
    for commands in declared_under(manifest_in(files), "commands"):
        if isinstance(commands, dict) and component.name in commands:
            return frontmatter.text(commands[component.name], "content") or ""
    return ""


def is_component(kind: ComponentKind, path: str, place: str) -> bool:
    """Return whether a host loads the file at `path` when it looks in `place`."""
    if kind is ComponentKind.SKILL:
        folder = dirname(path)
        return basename(path) == ENTRY_FILE and place in (path, folder, dirname(folder))
    if path == place:
        return True
    if kind in PROMPTS and not path.lower().endswith(".md"):
        return False
    return bool(inside(path, place))


def _in_own_file(kind: ComponentKind, path: str, files: PackageFiles) -> Component:
    name = splitext(basename(path))[0]
    if kind not in PROMPTS:
        return Component(kind, name, path)
    header = fields_of(frontmatter.split(text_of(path, files)).header)
    if kind is ComponentKind.SKILL:
        name = basename(dirname(path))
    if kind is not ComponentKind.COMMAND:  # A command is called by its file's name.
        name = frontmatter.text(header, "name") or name
    return Component(kind, name, path, _summary(frontmatter.text(header, "description")))


def _commands_in_manifest(manifest: JsonObject) -> Iterator[Component]:
    """`commands` may also map each name to a `source` file, or to its `content`."""
    for commands in declared_under(manifest, "commands"):
        if not isinstance(commands, dict):
            continue
        for name, fields in commands.items():
            file = path_from_root(frontmatter.text(fields, "source") or PLUGIN_MANIFEST)
            summary = _summary(frontmatter.text(fields, "description"))
            yield Component(ComponentKind.COMMAND, name, file, summary)


def _in_json(kind: ComponentKind, manifest: JsonObject, files: PackageFiles) -> Iterator[Component]:
    key = RULES[kind].key
    for path in places_of(manifest, kind):
        if path not in files.digests:
            continue
        try:
            value = json_of(path, files)
        except ValueError:
            yield Component(kind, basename(path), path)
            continue
        if isinstance(value, dict) and key in value:
            value = value[key]
        yield from _declared_in(kind, value, path)
    for value in declared_under(manifest, key):
        if kind is ComponentKind.MONITOR and isinstance(value, dict):
            value = [value]
        yield from _declared_in(kind, value, PLUGIN_MANIFEST)


def _declared_in(kind: ComponentKind, value: Any, file: str) -> Iterator[Component]:
    """Hooks are by event, and servers by name. Monitors are a list."""
    if isinstance(value, list):
        for fields in value:
            name = frontmatter.text(fields, "name") or basename(file)
            yield Component(kind, name, file, _what_it_starts(fields))
    if not isinstance(value, dict):
        return
    for name, fields in value.items():
        if kind is ComponentKind.HOOK:
            for handler in _handlers_among(fields):
                yield Component(kind, name, file, _what_it_starts(handler))
        elif isinstance(fields, dict):
            yield Component(kind, name, file, _what_it_starts(fields))


def _handlers_among(matchers: Any) -> Iterator[Any]:
    if not isinstance(matchers, list):
        return
    for matcher in matchers:
        match matcher:
            case {"hooks": list(handlers)}:
                yield from handlers
            case dict():
                yield matcher


def _what_it_starts(fields: Any) -> str:
    match fields:
        case {"command": str(command), "args": list(arguments)}:
            return _summary(" ".join([command, *map(str, arguments)]))
        case {"command": str(text)} | {"url": str(text)} | {"prompt": str(text)}:
            return _summary(text)
    return ""


def _summary(text: str | None) -> str:
    return shorten(" ".join((text or "").split()), limits.ITEM_TEXT_LENGTH)
