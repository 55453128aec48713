"""Read a plugin marketplace: each plugin that has skills is a group."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join

from skillchop import limits
from skillchop.catalog.collections.parts import PARTS, count_parts, parts_lacking
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.groups.manifests import SkillGroup, id_of, read_manifest, text_in
from skillchop.catalog.plugins.find import PluginFinder
from skillchop.catalog.plugins.manifest import PluginSource, author_name, joined
from skillchop.catalog.registry.read import is_skill_file, skill_file_in
from skillchop.errors import Findings
from skillchop.formats import json
from skillchop.fs.litter import is_litter
from skillchop.fs.paths import inside
from skillchop.model import PLUGIN_MANIFEST
from skillchop.model.sources import Package
from skillchop.package.files import PackageFiles
from skillchop.package.plugin import IN_JSON, components_of, places_of

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PluginGroups:
    """What a marketplace gives, and the names of the plugins that give nothing."""

    groups: Sequence[SkillGroup] = ()
    without_skills: Sequence[str] = ()
    elsewhere: Sequence[str] = ()
    """The plugins whose source is another repository or a package."""


def read_marketplace(
    finder: PluginFinder, skills: Sequence[Package], listed: Sequence[Package], findings: Findings
) -> PluginGroups:
    """Return the groups of the repository's marketplace, given the `listed` plugins."""
    findings += finder.problems
    finder.expect_manifests(finder.entries)
    if not finder.entries:
        return PluginGroups(elsewhere=[plugin.id for plugin in finder.elsewhere])
    finder.checkout.expect(
        join(plugin.folder, place)
        for plugin in finder.entries
        for kind in IN_JSON
        for place in places_of({}, kind)
    )
    skill_finder = _SkillFinder(finder.checkout, skills)
    by_name = {plugin.name: plugin for plugin in listed}
    groups = []
    without_skills = []
    for plugin in finder.entries:
        with findings.caught():
            group = _group_of(_readable(plugin, findings), skill_finder, findings)
            whole = by_name.get(plugin.name)
            if whole:
                group = replace(group, not_published=parts_lacking(whole, group.not_published))
            if group.skills:
                groups.append(group)
            elif not whole:
                without_skills.append(plugin.id)
    _log.debug("%d of the marketplace's plugins have skills", len(groups))
    return PluginGroups(groups, without_skills, [plugin.id for plugin in finder.elsewhere])


def _readable(plugin: PluginSource, findings: Findings) -> PluginSource:
    """A broken manifest is reported, and the plugin's entry alone is still a group."""
    with findings.caught():
        if plugin.manifest:
            return plugin
    return replace(plugin, reads_manifest=False)


def _group_of(plugin: PluginSource, finder: "_SkillFinder", findings: Findings) -> SkillGroup:
    assert plugin.entry
    entry = plugin.entry.fields
    own = plugin.own.fields if plugin.own else {}

    def text(key: str) -> str | None:
        return text_in(entry, key) or text_in(own, key)

    return SkillGroup(
        id=id_of(entry["name"].strip()),
        source=plugin.entry.path,
        skills=finder.of(plugin),
        title=text("displayName") or text("name"),
        description=text("description"),
        category=text("category"),
        author=author_name(entry.get("author")) or author_name(own.get("author")),
        not_published=_counts_of(plugin, findings),
    )


def _counts_of(plugin: PluginSource, findings: Findings) -> dict[str, int]:
    """Count what a plugin has besides skills. No prompt is read for this."""
    checkout = plugin.checkout
    contents = {PLUGIN_MANIFEST: json.encode(plugin.manifest)}
    for kind in PARTS:
        for place in places_of(plugin.manifest, kind):
            for path in _files_at(checkout, joined(plugin.folder, place)):
                name = inside(path, plugin.folder)
                if name and kind not in IN_JSON:
                    contents[name] = b""
                elif name and name.endswith(".json"):
                    with findings.caught():
                        fields = read_manifest(checkout, path, limits.CONFIGURATION_BYTES)
                        contents[name] = json.encode(fields)
    return count_parts(components_of(PackageFiles.of(contents)))


def _files_at(checkout: Checkout, path: str) -> list[str]:
    if not path or checkout.is_folder(path):
        return [file for file in checkout.files_below(path) if not checkout.is_folder(file)]
    if checkout.status(path):
        return [path]
    return []


class _SkillFinder:
    """Finds the listed skills in a folder, also where it has a link to one, or a copy of it."""

    def __init__(self, checkout: Checkout, skills: Sequence[Package]) -> None:
        self._checkout = checkout
        self._by_folder = {skill.folder: skill.name for skill in skills}
        self._by_digest = {skill.document.file.digest: skill.name for skill in skills}

    def of(self, plugin: PluginSource) -> tuple[str, ...]:
        """Return a plugin's skills. A list adds to `skills/`, unless the folder is shared."""
        folder = plugin.folder
        paths = plugin.skill_paths
        names = [name for path in paths for name in self.at(path)]
        if not plugin.picks_its_skills or folder in paths:
            names += self.at(join(folder, "skills"))
        if not paths and (folder or not names):
            names += self.at(folder)
        return tuple(dict.fromkeys(names))

    def at(self, path: str) -> list[str]:
        """Return the skill that a manifest's path names, or else those below it."""
        if "*" in path:
            return [name for folder, name in self._by_folder.items() if fnmatchcase(folder, path)]
        folder = dirname(path) if is_skill_file(basename(path)) else path
        return list(self._walk(folder, set()))

    def _walk(self, folder: str, visited: set[str]) -> Iterator[str]:
        checkout = self._checkout
        real = checkout.real_path(folder)
        if real in visited:
            return
        visited.add(real)
        if skill_file := skill_file_in(checkout, folder):
            name = self._by_folder.get(folder) or self._by_folder.get(real)
            if not name and checkout.content(skill_file):
                name = self._by_digest.get(checkout.file(skill_file, is_skill_file=True).digest)
            yield from filter(None, [name])
            return  # The skills nested in it come in its bundle.
        for name in sorted(checkout.listing(folder)):
            if not is_litter(name) and checkout.is_folder(join(folder, name)):
                yield from self._walk(join(folder, name), visited)
