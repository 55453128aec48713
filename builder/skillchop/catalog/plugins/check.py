"""Say what is wrong with a plugin's manifest, and with the files of its hooks and servers."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from posixpath import join
from typing import Any

from msgspec import structs

from skillchop import limits
from skillchop.catalog.files.selection import FileSelection
from skillchop.catalog.groups.manifests import parse_manifest_file, refuse_large_manifest
from skillchop.catalog.leaks.check import check_published
from skillchop.catalog.plugins.manifest import MANIFESTS, ManifestObject, PluginSource
from skillchop.diagnostics import Diagnostic, Location, error, warning
from skillchop.errors import InvalidSource
from skillchop.formats import json
from skillchop.fs.paths import SCRIPT_SUFFIXES, is_pattern, is_skill_name, parents
from skillchop.model import JsonObject
from skillchop.model.records import ComponentKind
from skillchop.model.sources import SourceFile
from skillchop.package.plugin import IN_JSON, ROOT_VARIABLE, RULES, path_from_root, places_of

_Keys = tuple[str | int, ...]
_Fault = tuple[_Keys, str, str, str]
"""The way to a value, and the code, message and hint of what is wrong with it."""
_FILE_MISSING = "plugin.file-missing"
_HOOK_IGNORED = "plugin.hook-ignored"
_TEXT = ((str,), "text in double quotes")
_PATHS = ((str, list), "a path, or a list of paths")
_PATHS_OR_OBJECT = ((str, list, dict), "a path, a list or an object")
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    **dict.fromkeys(("name", "displayName", "version", "description", "license"), _TEXT),
    **dict.fromkeys(("skills", "agents", "workflows", "outputStyles", "themes"), _PATHS),
    **dict.fromkeys(("commands", "hooks", "mcpServers", "lspServers"), _PATHS_OR_OBJECT),
    "monitors": _PATHS,
    "author": ((dict,), 'an object, such as {"name": "Ada"}'),
    "keywords": ((list,), "a list"),
    "dependencies": ((list,), "a list"),
    "userConfig": ((dict,), "an object"),
}
_KINDS = {rule.key: kind for kind, rule in RULES.items() if rule.key}
_OUTSIDE = re.compile(r"/|~/|[A-Za-z]:/|\.\.(?:/|$)")
_FROM_ROOT = re.compile(rf"{re.escape(ROOT_VARIABLE)}[\"']?/[^\s\"'`;&|<>()]+")
_KNOWN_TRANSPORTS = ("stdio", "http", "sse", "ws")


def require_folder(plugin: PluginSource) -> None:
    """Raise `InvalidSource` unless the `source` of a plugin's entry is a folder of the tree."""
    checkout = plugin.checkout
    if not plugin.entry or not plugin.folder or checkout.is_folder(plugin.folder):
        return
    at = plugin.entry.locate(checkout, "source")
    if _OUTSIDE.match(plugin.folder):
        message = f"`{plugin.folder}` is outside the repository"
        hint = "move the plugin into it, and start its `source` with `./`"
        raise InvalidSource.of("path.outside", at=at, message=message, hint=hint)
    checkout.declared(plugin.folder, at)
    message = f"`{plugin.folder}` is not a folder"
    raise InvalidSource.of("path.missing", at=at, message=message, hint="name the plugin's folder")


def check_manifest(plugin: PluginSource, names: Collection[str]) -> Iterator[Diagnostic]:
    """Check a plugin's name, the type of each field that we know, and inline hooks and servers."""
    name = plugin.manifest.get("name")
    if not name or (isinstance(name, str) and not is_skill_name(name)):
        message = (
            f"a plugin needs a `name` of up to {limits.NAME_LENGTH} lower-case letters, digits "
            "and single hyphens"
        )
        hint = 'write one such as  "name": "tide-tables"'
        yield error("plugin.name-invalid", at=plugin.locate("name"), message=message, hint=hint)
    for declaration, key, value in _shipped_fields(plugin):
        faults = list(_type_faults(key, value))
        if not faults and _KINDS.get(key) in IN_JSON:
            for keys, item in _items_of(key, value):
                if isinstance(item, dict):
                    faults += _settings_faults(_KINDS[key], item, keys)
            faults += _path_faults(value, (key,), names)
        locate = partial(declaration.locate, plugin.checkout)
        yield from (_diagnostic(fault, locate) for fault in faults)


def check_places(plugin: PluginSource, selection: FileSelection) -> Iterator[Diagnostic]:
    """Check that each path which the manifest gives for a component is in the plugin, and ships."""
    names = set(map(selection.name_of, selection.paths))
    present = {"", *names, *(folder for name in names for folder in parents(name))}
    left_out = {file.name.rstrip("/"): file for file in selection.left_out}
    for declaration, key, value in _shipped_fields(plugin):
        for keys, written in _paths_among(key, value):
            path = path_from_root(written)
            is_sound = path in present and (written == "." or written.startswith("./"))
            if is_sound or is_pattern(path) or "://" in written:
                continue
            at = declaration.locate(plugin.checkout, *keys)
            reasons = [left_out[each] for each in (path, *parents(path)) if each in left_out]
            if _OUTSIDE.match(path):
                message = f"`{written}` leaves the plugin, and a host copies only the plugin"
                hint = "move it into the plugin's folder, and start its path with `./`"
                yield error("path.outside", at=at, message=message, hint=hint)
            elif path in present:
                message = f"Claude Code refuses `{written}`, since a path must start with `./`"
                yield warning("plugin.path-form", at=at, message=message, hint=f"write  ./{path}")
            elif reasons or plugin.checkout.status(join(plugin.folder, path)):
                why = reasons[0].why if reasons else "nothing in it ships"
                message = f"`{written}` is left out of the plugin: {why}"
                hint = "take it out of this list, or publish it"
                yield warning("plugin.left-out", at=at, message=message, hint=hint)
            elif path == RULES[_KINDS[key]].default and _KINDS[key] not in IN_JSON:
                # A host looks there anyway, and git keeps no empty folder.
                message = f"`{written}` does not exist, so the plugin has no {key}"
                hint = f"remove `{key}`, or add the folder"
                yield warning("plugin.left-out", at=at, message=message, hint=hint)
            else:
                hint = "correct the path (letter case counts), or add the file"
                yield error("path.missing", at=at, message=f"`{written}` does not exist", hint=hint)


def check_made(plugin: PluginSource, manifest: SourceFile) -> Iterator[Diagnostic]:
    """Look for secrets in a manifest that we made, and report each where it was written."""
    data = manifest.read()
    starts = {json.line_of(data, key): key for key in plugin.manifest}
    for problem in check_published(manifest, data):
        key = starts[max(line for line in starts if line <= problem.at.line)]
        at = plugin.locate(key)
        for found in check_published(structs.replace(manifest, path=at.path), data):
            if found.at.line == problem.at.line:
                yield found._replace(at=at)


def check_settings(manifest: JsonObject, files: Mapping[str, SourceFile]) -> Iterator[Diagnostic]:
    """Check the files that declare hooks, servers, monitors and settings."""
    for kind, file in _settings_files(manifest, files):
        yield from _check_settings_file(kind, file, files)


def require_small_settings(manifest: JsonObject, files: Mapping[str, SourceFile]) -> None:
    """Raise `InvalidSource` if a manifest or such a file is too large to derive powers from."""
    manifests = [files[name] for name in MANIFESTS if name in files]
    for file in (*manifests, *(file for _, file in _settings_files(manifest, files))):
        refuse_large_manifest(file.path, file.size, limits.CONFIGURATION_BYTES)


def _settings_files(
    manifest: JsonObject, files: Mapping[str, SourceFile]
) -> Iterator[tuple[ComponentKind, SourceFile]]:
    for kind in (*IN_JSON, ComponentKind.SETTINGS):
        for name in places_of(manifest, kind):
            if name in files and name.endswith(".json"):
                yield kind, files[name]


def _check_settings_file(
    kind: ComponentKind, file: SourceFile, names: Collection[str]
) -> Iterator[Diagnostic]:
    data = file.read()
    if kind is ComponentKind.MONITOR and data.lstrip().startswith(b"["):
        data = b'{"monitors":' + data + b"}"
    try:
        value = parse_manifest_file(data, file.path)
    except InvalidSource as invalid:
        yield from invalid.diagnostics
        return

    def locate(*way: str | int) -> Location:
        return Location(file.path, json.line_of(data, *way))

    keys: _Keys = ()
    key = RULES[kind].key
    if key and key in value:
        keys, value = (key,), value[key]
    elif kind is ComponentKind.HOOK:
        value = {event: each for event, each in value.items() if isinstance(each, list | dict)}
        value.pop("modules", None)
        if value:
            yield _diagnostic(_ignored_hook((), 'its events are not under "hooks"'), locate)
    for fault in (*_settings_faults(kind, value, keys), *_path_faults(value, keys, names)):
        yield _diagnostic(fault, locate)


def _shipped_fields(plugin: PluginSource) -> Iterator[tuple[ManifestObject, str, Any]]:
    """Yield each field that has a part in the manifest that ships, with its declaration."""
    for declaration in plugin.declarations:
        for key, value in declaration.fields.items():
            shipped = plugin.manifest.get(key)
            is_replaced = key == "skills" and plugin.picks_its_skills
            is_merged = key in _KINDS and plugin.has_own_manifest and not is_replaced
            if value is not None and (value == shipped or is_merged):
                yield declaration, key, value


def _items_of(key: str, value: Any) -> list[tuple[_Keys, Any]]:
    if isinstance(value, list):
        return [((key, index), item) for index, item in enumerate(value)]
    return [((key,), value)]


def _paths_among(key: str, value: Any) -> Iterator[tuple[_Keys, str]]:
    if key not in _KINDS:
        return
    for keys, item in _items_of(key, value):
        if isinstance(item, str):
            yield keys, item
        elif key == "commands" and isinstance(item, dict):
            for name, fields in item.items():
                if isinstance(fields, dict) and isinstance(fields.get("source"), str):
                    yield (*keys, name, "source"), fields["source"]


def _type_faults(key: str, value: Any) -> Iterator[_Fault]:
    if key not in _TYPES:
        return
    types, wanted = _TYPES[key]
    if not isinstance(value, types):
        yield _wrong_type((key,), f"`{key}`", wanted)
    elif isinstance(value, list):
        may_be_object = dict in types or key in ("monitors", "dependencies")
        for keys, item in _items_of(key, value):
            if not isinstance(item, str) and not (may_be_object and isinstance(item, dict)):
                yield _wrong_type(keys, f"each of `{key}`", "text in double quotes")


def _settings_faults(kind: ComponentKind, value: Any, keys: _Keys) -> Iterator[_Fault]:
    """Yield what is wrong with hooks by event, or with servers by name."""
    if kind in (ComponentKind.MONITOR, ComponentKind.SETTINGS):
        return
    key = RULES[kind].key
    if not isinstance(value, dict):
        yield _wrong_type(keys, f"`{key}`", "an object")
        return
    if key and isinstance(value.get(key), dict):
        keys, value = (*keys, key), value[key]
    for name, fields in value.items():
        if name in ("$schema", "description") and isinstance(fields, str):
            continue
        if kind is ComponentKind.HOOK:
            yield from _event_faults(name, fields, (*keys, name))
        elif not isinstance(fields, dict):
            yield _wrong_type((*keys, name), f"the server `{name}`", "an object")
        elif fields.get("type", "stdio") not in _KNOWN_TRANSPORTS:
            continue
        elif not isinstance(fields.get("command", fields.get("url")), str):
            yield _wrong_type((*keys, name), f"the `command` or `url` of `{name}`", "text")
        elif not isinstance(fields.get("args", []), list):
            yield _wrong_type((*keys, name, "args"), "`args`", "a list")


def _event_faults(event: str, matchers: Any, keys: _Keys) -> Iterator[_Fault]:
    if not isinstance(matchers, list) or not all(isinstance(each, dict) for each in matchers):
        yield _wrong_type(keys, f"`{event}`", 'a list, such as [{"hooks": [...]}]')
        return
    if not event[:1].isupper():
        yield _ignored_hook(keys, f"the name of the event `{event}` starts with no capital")
        return
    for index, matcher in enumerate(matchers):
        if "hooks" not in matcher:
            yield _ignored_hook((*keys, index), f'an item of `{event}` has no list of "hooks"')
        handlers = matcher.get("hooks", [])
        if not isinstance(handlers, list) or not all(isinstance(each, dict) for each in handlers):
            yield _wrong_type((*keys, index, "hooks"), "`hooks`", "a list of objects")
            continue
        for number, handler in enumerate(handlers):
            way = (*keys, index, "hooks", number)
            kind = handler.get("type")
            if not isinstance(kind, str) or not re.fullmatch("[a-z_]+", kind):
                yield _ignored_hook((*way, "type"), "its `type` is missing or misspelt")
            elif kind == "command" and not isinstance(handler.get("command"), str):
                yield _wrong_type((*way, "command"), "`command`", "text")


def _path_faults(value: Any, keys: _Keys, names: Collection[str]) -> Iterator[_Fault]:
    """Yield what is wrong with the paths in commands. Any but a script may be made when it runs."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _path_faults(child, (*keys, key), names)
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from _path_faults(child, (*keys, index), names)
    elif isinstance(value, str):
        for written in _FROM_ROOT.findall(value):
            path = path_from_root(re.sub("[\"']", "", written))
            is_script = path.rpartition(".")[2] in SCRIPT_SUFFIXES and not re.search("[$*]", path)
            if _OUTSIDE.match(path):
                message = f"`{written}` leaves the plugin, and a host copies only the plugin"
                yield keys, "path.outside", message, "move the file into the plugin's folder"
            elif is_script and path not in names and "node_modules/" not in path:
                hint = "correct the path, or add the file; an untracked or ignored one stays out"
                yield keys, _FILE_MISSING, f"the plugin ships no `{path}`", hint


def _diagnostic(fault: _Fault, locate: Callable[..., Location]) -> Diagnostic:
    keys, code, message, hint = fault
    report = warning if code in (_FILE_MISSING, _HOOK_IGNORED) else error
    return report(code, at=locate(*keys), message=message, hint=hint)


def _wrong_type(keys: _Keys, subject: str, wanted: str) -> _Fault:
    return keys, "field.invalid", f"{subject} must be {wanted}", "correct the value"


def _ignored_hook(keys: _Keys, reason: str) -> _Fault:
    hint = 'write  {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "..."}]}]}}'
    return keys, _HOOK_IGNORED, f"Claude Code will not run this hook: {reason}", hint
