"""Take the files that make up a plugin's bundle.

A plugin in a folder of its own ships that folder. One that shares its folder, with other plugins or
with the catalog, ships its manifests, components, README and licence, and the files that they name.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath
from typing import Any

from msgspec import structs

from skillchop import limits
from skillchop.catalog.documents import is_markdown, translations_among
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import FileSelection, Selector
from skillchop.catalog.plugins.check import (
    check_made,
    check_manifest,
    check_places,
    require_folder,
    require_small_settings,
)
from skillchop.catalog.plugins.find import MARKETPLACE_FILES, PluginFinder
from skillchop.catalog.plugins.manifest import DESCRIPTIVE_KEYS, MANIFESTS, PluginSource
from skillchop.catalog.registry.read import (
    REGISTRY,
    is_skill_file,
    is_test_data,
    skill_file_in,
    skill_files_below,
)
from skillchop.catalog.skills.files import check_clashes, is_legal, require_within_limits
from skillchop.catalog.skills.mentions import paths_in
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import json
from skillchop.fs.files import digest_of
from skillchop.fs.paths import (
    SKILL_VARIABLE,
    inside,
    is_pattern,
    local_target,
    parents,
    with_parents,
)
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, JsonObject
from skillchop.model.records import ComponentKind
from skillchop.model.sources import Cleanup, LeftOut, LeftOutReason, LocalPath, SourceFile
from skillchop.package import plugin as layout
from skillchop.package.files import PackageFiles
from skillchop.package.powers.programs import is_for_people, suffix_of
from skillchop.package.powers.reach import files_behind
from skillchop.package.reading import json_of, strings_in, text_of, without

_OTHER_MANIFESTS = (*MANIFESTS[1:], "gemini-extension.json", "plugin.json", "mcp.json")
_README = re.compile(r"(?i)readme(?:[._-][\w-]+)?(?:\.md)?")
_LINK = re.compile(
    r"\]\(\s*(?:<([^<>\n]+)>|([^\s()]+))|^ {0,3}\[[^\]\n]+\]: *(\S+)|\b(?:src|href)=[\"']([^\"']+)",
    re.MULTILINE,
)
_FROM_PLUGIN_ROOT = re.compile(r"(?:PLUGIN_ROOT|extensionPath)[}%]?[\"']?[/\\]([\w./\\*@+-]+)")
_LOOKS_OUTSIDE = re.compile(r"\.\.[/\\\"']|PLUGIN_ROOT|\.parents\[|\.parent\.parent")
_NODE_SUFFIXES = ("js", "mjs", "cjs", "ts", "mts")
_NODE_FILES = ("package.json", "package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb")
_NOT_NAMED = "the plugin shares its folder, and none of its files names this"


def plugin_files_of(
    selector: Selector,
    finder: PluginFinder,
    plugin: PluginSource,
    languages: Sequence[str],
    findings: Findings,
) -> tuple[tuple[SourceFile, ...], FileSelection]:
    """Return a plugin's files in order of name. Raise if its manifest cannot be read."""
    checkout = selector.checkout
    selection = select_plugin(selector, finder, plugin)
    at = plugin.locate("name")
    names = {path: selection.name_of(path) for path in selection.paths}
    findings += check_manifest(plugin, names.values())
    findings += [*check_places(plugin, selection), *selection.check(at)]
    checkout.expect(names)
    require_within_limits(checkout, names, at, "plugin")
    findings += check_clashes(plugin.folder, names.values())
    cleaned = _cleaned(plugin.manifest, list(names.values()), languages)
    files = {}
    for path, name in names.items():
        with findings.caught():
            files[name] = checkout.file(path, name, is_skill_file=name in cleaned)
    if plugin.is_made:
        files[PLUGIN_MANIFEST] = made_manifest(plugin)
        findings += check_made(plugin, files[PLUGIN_MANIFEST])
    elif PLUGIN_MANIFEST not in files:
        checkout.file(join(plugin.folder, PLUGIN_MANIFEST))  # It raises the reason.
    require_small_settings(plugin.manifest, files)
    return tuple(files[name] for name in sorted(files)), selection


def select_plugin(selector: Selector, finder: PluginFinder, plugin: PluginSource) -> FileSelection:
    """Sort out all in a plugin's folder. A manifest that the catalog makes is not among it."""
    checkout = selector.checkout
    folder = plugin.folder
    require_folder(plugin)
    others = finder.folders_inside(plugin)
    own_skill = skill_file_in(checkout, folder)
    is_withheld = bool(own_skill and selector.withholds(own_skill))
    has_catalog = not folder or checkout.yaml_named(join(folder, REGISTRY))
    is_shared = bool(has_catalog or others or plugin.has_siblings or is_withheld)
    checkout.expect(skill_files_below(checkout, folder) if is_shared else [folder])
    selection = selector.select(folder, join(folder, PLUGIN_MANIFEST), is_limited=not is_shared)
    if own_skill and is_withheld:
        withheld = LeftOut(basename(own_skill), LeftOutReason.EXCLUDED, "its skill is not public")
        selection = _without(selection, [withheld])
    selection = _without(selection, _left_out_of_skills(selector, selection, plugin.manifest))
    if is_shared:
        other_folders = {selection.name_of(other) for other in others}
        selection = _only(selection, _NamedFiles(checkout, plugin, selection, other_folders).find())
    if plugin.entry and plugin.is_made:
        return structs.replace(selection, watched=[*selection.watched, plugin.entry.path])
    return selection


def _skills_among(manifest: JsonObject, names: Iterable[str]) -> list[str]:
    return layout.files_of_kind(manifest, ComponentKind.SKILL, list(filter(is_skill_file, names)))


def _left_out_of_skills(
    selector: Selector, selection: FileSelection, manifest: JsonObject
) -> Iterator[LeftOut]:
    """What a skill's own bundle leaves out stays out of its plugin too."""
    for name in _skills_among(manifest, map(selection.name_of, selection.paths)):
        if "/" in name:
            skill_file = join(selection.folder, name)
            for file in selector.select(dirname(skill_file), skill_file).left_out:
                yield structs.replace(file, name=join(dirname(name), file.name))


def _without(selection: FileSelection, files: Iterable[LeftOut]) -> FileSelection:
    """Leave out these files and folders too. Only one that would have shipped is listed."""
    by_name = {file.name.rstrip("/"): file for file in files}
    if not by_name:
        return selection
    kept = []
    left_out = set(selection.left_out)
    for path in selection.paths:
        name = selection.name_of(path)
        if covering := [each for each in (name, *parents(name)) if each in by_name]:
            left_out.add(by_name[covering[-1]])
        else:
            kept.append(path)
    return structs.replace(selection, paths=kept, left_out=sorted(left_out))


def _only(selection: FileSelection, names: set[str]) -> FileSelection:
    """Leave out all other files. A folder of which nothing ships is listed as one."""
    folders = {folder for name in names for folder in parents(name)}

    def is_relevant(path: str) -> bool:
        return path in names or path in folders or dirname(path) in folders

    def outermost(name: str) -> str:
        unused = [f"{folder}/" for folder in parents(name) if folder not in folders]
        return [name, *unused][-1]

    left_out = set()
    others = [name for name in map(selection.name_of, selection.paths) if name not in names]
    for file in selection.left_out:
        is_asked_for = is_relevant(file.name.rstrip("/"))
        if file.reason is LeftOutReason.UNTRACKED and not is_asked_for:
            others.append(file.name)
        else:
            left_out.add(file)
    left_out.update(LeftOut(outermost(n), LeftOutReason.NOT_NAMED, _NOT_NAMED) for n in others)
    return FileSelection(
        selection.folder,
        paths=[path for path in selection.paths if selection.name_of(path) in names],
        left_out=sorted(left_out),
        watched=[path for path in selection.watched if is_relevant(selection.name_of(path))],
        errors=[each for each in selection.errors if is_relevant(selection.name_of(each.at.path))],
        is_partial=True,
    )


class _NamedFiles:
    """Finds what a plugin needs of a shared folder. Names start at that folder."""

    def __init__(
        self, checkout: Checkout, plugin: PluginSource, selection: FileSelection, others: set[str]
    ) -> None:
        self._checkout = checkout
        self._plugin = plugin
        names = [selection.name_of(path) for path in selection.paths]
        self._skills = self._own_skills(names)
        self._components = set(self._in_components(names))
        foreign = others | {dirname(name) for name in names if is_skill_file(name)}
        foreign -= {"", *self._skills}
        # No file that is merely named may add a skill or a plugin to this one.
        self._names = self._components.union(name for name in names if not _is_entry_file(name))
        self._names.update({PLUGIN_MANIFEST, *_OTHER_MANIFESTS}.intersection(names))
        self._files = PackageFiles.read_by(self._read, dict.fromkeys(self._names, ""))
        self._at_hand = {
            name
            for name in self._names - self._components
            if foreign.isdisjoint(parents(name)) and not _is_for_maintainers(name)
        }

    def find(self) -> set[str]:
        """Return the names of the files that ship."""
        manifests = self._names.intersection((PLUGIN_MANIFEST, *_OTHER_MANIFESTS))
        texts = list(strings_in(_without_description(self._plugin.manifest)))
        working = self._components | manifests | set(self._named_by_settings(texts))
        followed = {PLUGIN_MANIFEST}
        while texts or working - followed:
            new = sorted(working - followed)
            followed.update(new)
            self._checkout.expect(join(self._plugin.folder, name) for name in new)
            for name in new:
                working.update(self._named_by(name, texts))
            working |= self._behind(texts)
            texts.clear()
        top = (name for name in self._names if "/" not in name)
        return working | self._linked_from([n for n in top if _README.fullmatch(n) or is_legal(n)])

    def _own_skills(self, names: Sequence[str]) -> set[str]:
        manifest = self._plugin.manifest
        skill_files = _skills_among(manifest, names)
        if self._plugin.picks_its_skills:
            declared = layout.declared_under(manifest, "skills")
            places = [layout.path_from_root(path) for path in declared if isinstance(path, str)]
            skill_files = [
                name
                for name in skill_files
                if "" in places or any(_is_at(name, place) for place in places)
            ]
        return set(map(dirname, skill_files))

    def _in_components(self, names: Sequence[str]) -> Iterator[str]:
        kinds = (kind for kind in layout.RULES if kind is not ComponentKind.SKILL)
        places = {place for k in kinds for place in layout.places_of(self._plugin.manifest, k)}
        places = self._skills | places - {""}
        return (name for name in names if not places.isdisjoint(with_parents(name)))

    def _named_by(self, name: str, commands: list[str]) -> Iterator[str]:
        """Yield the files whose paths a file holds, and add to `commands` what it may run."""
        if is_for_people(name) and not is_markdown(name):
            return
        text = text_of(name, self._files)[: limits.DOCUMENT_BYTES]
        skill = next((folder for folder in parents(name) if folder in self._skills), None)
        for path in _FROM_PLUGIN_ROOT.findall(text):
            yield from self._at(path.rstrip("."), with_folders=True)
        for path in {*_links_in(text), *(written for written, _ in paths_in(text))}:
            for folder in {dirname(name), skill or "", ""}:
                yield from self._at(join(folder, SKILL_VARIABLE.sub("", path)))
        if suffix_of(name) in _NODE_SUFFIXES and not skill:
            around = (join(folder, file) for folder in (*parents(name), "") for file in _NODE_FILES)
            yield from self._names.intersection(around)
        if is_markdown(name) or basename(name) in _NODE_FILES:
            return
        if suffix_of(name) == "json" and not skill:
            with suppress(ValueError):
                value = _without_description(json_of(name, self._files))
                commands += strings_in(value)
                yield from self._named_by_settings(strings_in(value))
        elif not skill or _LOOKS_OUTSIDE.search(text):
            commands.append(text)

    def _named_by_settings(self, values: Iterable[str]) -> Iterator[str]:
        for value in values:
            for path in (value, *_FROM_PLUGIN_ROOT.findall(value)):
                yield from self._at(path)

    def _behind(self, commands: Sequence[str]) -> set[str]:
        """Return what commands may run. Only a path leads into another package, or into tests."""
        return files_behind(commands, self._files, skipped=self._names - self._at_hand)

    def _linked_from(self, documents: list[str]) -> set[str]:
        """Return these files, and all that links lead to from them."""
        found = set(documents)
        while documents := list(filter(is_markdown, documents)):
            self._checkout.expect(join(self._plugin.folder, name) for name in documents)
            linked = set()
            for name in documents:
                for path in _links_in(text_of(name, self._files)):
                    linked.update(self._at(join(dirname(name), path)))
            documents = sorted(linked.intersection(self._at_hand) - found)
            found.update(documents)
        return found

    def _at(self, written: str, *, with_folders: bool = False) -> list[str]:
        path = normpath(layout.path_from_root(written).lstrip("/"))
        if path in self._names:
            return [path]
        if with_folders:
            return [name for name in self._at_hand if _is_at(name, path)]
        return []

    def _read(self, name: str) -> bytes | None:
        with suppress(InvalidSource):  # Taking the file reports it.
            return self._checkout.read(join(self._plugin.folder, name))
        return None


def _without_description(settings: Any) -> Any:
    """Words such as "hooks" and "tests" would be taken for the names of folders."""
    return without(settings, *DESCRIPTIVE_KEYS)


def _is_at(name: str, place: str) -> bool:
    """Return whether a file is at or below a path or a pattern."""
    if is_pattern(place):
        return any(fnmatchcase(path, place) for path in (name, *parents(name)))
    return name == place or bool(inside(name, place))


def _is_entry_file(name: str) -> bool:
    return is_skill_file(name) or name.endswith((*MANIFESTS, *MARKETPLACE_FILES))


def _is_for_maintainers(name: str) -> bool:
    return name.startswith(".git") or is_test_data(join(name, ENTRY_FILE))


def _links_in(text: str) -> Iterator[str]:
    """Yield the local targets of links and images. A file that ships is found with no parser."""
    for spellings in _LINK.findall(text):
        if target := local_target("".join(spellings)):
            yield target


def _cleaned(manifest: JsonObject, names: Collection[str], languages: Sequence[str]) -> set[str]:
    """Return the files that a host parses, and that thus lose a byte-order mark and CRLF."""
    skill_files = _skills_among(manifest, names)
    translations = translations_among(names, languages)
    cleaned = {PLUGIN_MANIFEST, *skill_files}
    for name in skill_files:
        cleaned.update(translations.get(name, {}).values())
    skills = set(map(dirname, skill_files))
    for kind in (*layout.PROMPTS, *layout.IN_JSON):
        for name in layout.files_of_kind(manifest, kind, names):
            if name.endswith((".md", ".json")) and skills.isdisjoint((*parents(name), "")):
                cleaned.add(name)
    return cleaned


def made_manifest(plugin: PluginSource) -> SourceFile:
    """Return the manifest that the catalog makes for a plugin. No disk has it."""
    data = json.encode(plugin.manifest, readable=True)
    return SourceFile(
        path=join(plugin.folder, PLUGIN_MANIFEST),
        name=PLUGIN_MANIFEST,
        size=len(data),
        digest=digest_of(data),
        executable=False,
        cleanup=Cleanup.NONE,
        origin=LocalPath(plugin.checkout.root / plugin.declarations[0].path),
        made=data,
    )
