"""Decide which plugins `init` adds to the registry. It writes nothing.

A plugin is offered once. `catalog/plugins.seen.json` remembers that, so a removed line stays away.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from posixpath import basename, dirname, join

from skillchop.catalog.files.selection import Selector
from skillchop.catalog.groups.keep import EarlierCollections
from skillchop.catalog.groups.manifests import id_of, read_seen, seen_text
from skillchop.catalog.imports import read_imports
from skillchop.catalog.leaks.waivers import waive
from skillchop.catalog.plugins.find import PluginFinder
from skillchop.catalog.plugins.listed import (
    excluded_plugins,
    line_for,
    listed_plugins,
    read_plugins,
)
from skillchop.catalog.plugins.manifest import PluginSource
from skillchop.catalog.registry.read import REGISTRY, Registry
from skillchop.catalog.skills.skill_set import Reading
from skillchop.diagnostics import Diagnostic, Location, errors_in
from skillchop.errors import Findings, InvalidSource
from skillchop.fs.paths import inside, parents
from skillchop.jobs.pool import JobPool
from skillchop.model import ENTRY_FILE, split_name
from skillchop.model.powers import PowerKind
from skillchop.model.sources import LeftOutReason, Package, Settings
from skillchop.package.files import PackageFiles

SEEN = "catalog/plugins.seen.json"
# These wait until the user or the model calls a prompt, as a skill's do.
_ONLY_WHEN_CALLED = (
    *(PowerKind.SCRIPT, PowerKind.NESTED_SKILL, PowerKind.REQUIREMENT),
    *(PowerKind.ALLOWED_TOOL, PowerKind.AGENT_TOOL, PowerKind.INLINE_COMMAND),
)


@dataclass(frozen=True)
class HeldPlugin:
    """A sound plugin that only its maintainer may list."""

    reason: str
    line: str
    """What would list it, under `plugins:`."""


@dataclass
class PluginOffers:
    """What `init` made of a repository's plugins, by name."""

    listed: list[Package] = field(default_factory=list)
    """All that the registry now lists, and that can be made out."""
    added: dict[str, str] = field(default_factory=dict)
    """The new line of each."""
    moved: dict[Location, tuple[str, str]] = field(default_factory=dict)
    """Each line that named a plugin's former place, and its new text."""
    broken: dict[str, Diagnostic] = field(default_factory=dict)
    held: dict[str, HeldPlugin] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The new text of each file that must change, by path."""


@dataclass(frozen=True)
class PluginSorter:
    """Sorts out the plugins of a checkout, given its catalog as it was before this `init`."""

    selector: Selector
    settings: Settings
    registry: Registry
    collections: EarlierCollections
    skills: Collection[str]
    """The names of the skills that it listed."""
    confirm: Callable[[str], bool] | None
    """Asks the maintainer, if one is there."""

    def sort_out(self, pool: JobPool) -> PluginOffers:
        """Return what to do about each plugin. Raise if a line of the registry names none."""
        checkout = self.selector.checkout
        finder = PluginFinder(checkout, repository=self.settings.repository)
        stale = Findings()
        listed = listed_plugins(finder, self.registry, stale)
        new = []
        offers = PluginOffers()
        if not finder.problems:  # An entry may change what a plugin is. `init` reports them.
            new = self._new_among(finder, listed.keys())
            listed |= self._follow_moves(stale, new, offers)
        new = [plugin for plugin in new if plugin.key not in listed]
        plugins = [*listed.values(), *new]
        readings = read_plugins(self.selector, finder, plugins, self.settings.languages, pool)
        offers.listed += filter(None, (readings[key].package for key in listed))

        seen = set()
        if checkout.yaml_named(REGISTRY):
            seen = set(read_seen(checkout, SEEN, "plugins", list[str]) or ())
        owners = {plugin.name: plugin for plugin in listed.values()}
        now_seen = seen | owners.keys()
        for plugin in new:
            reading = readings[plugin.key]
            errors = errors_in(waive(reading.findings, self.settings.waivers))
            if owner := owners.get(plugin.name):
                clash = f"its name is that of {owner.folder or '.'}, so rename it first"
                offers.held[plugin.folder or "."] = HeldPlugin(clash, line_for(plugin))
            elif reason := self._why_removed(plugin, reading, seen):
                offers.held[plugin.name] = HeldPlugin(reason, line_for(plugin))
            elif errors or not reading.package:
                offers.broken[plugin.name] = errors[0]
            else:
                owners[plugin.name] = plugin
                if self._offer(plugin, reading.package, offers):
                    now_seen.add(plugin.name)
        if now_seen != seen:
            offers.files[SEEN] = seen_text("plugins", sorted(now_seen))
        return offers

    def _new_among(self, finder: PluginFinder, listed: Collection[str]) -> list[PluginSource]:
        checkout = finder.checkout
        new = [plugin for plugin in finder.plugins if plugin.key not in listed]
        if not new:
            return []
        excluded = excluded_plugins(checkout, self.registry.excluded_plugins, new)
        imported = read_imports(checkout).folders  # What is nested in a copy is part of that.
        return [
            plugin
            for plugin in new
            if plugin not in excluded and imported.isdisjoint(parents(plugin.folder))
        ]

    def _follow_moves(
        self, stale: Sequence[Diagnostic], new: Sequence[PluginSource], offers: PluginOffers
    ) -> dict[str, PluginSource]:
        """Return the plugins that stale lines meant, by key. Raise unless each meant just one."""
        written = {at: line for line, at in self.registry.plugin_lines.items()}
        moved = {}
        for problem in stale:
            line = written.get(problem.at, "")
            last = split_name(basename(line.strip().rstrip("/")))[1]
            successors = [plugin for plugin in new if last in (plugin.id, basename(plugin.folder))]
            if len(successors) != 1 or line_for(successors[0]) == line:
                raise InvalidSource(*stale)
            offers.moved[problem.at] = line, line_for(successors[0])
            moved[successors[0].key] = successors[0]
        return moved

    def _why_removed(self, plugin: PluginSource, reading: Reading, seen: set[str]) -> str | None:
        """Say how the maintainer has shown that a plugin is not to be published."""
        if plugin.name in seen:
            return "you removed it, or declined it"
        listed_as = plugin.entry.fields["name"].strip() if plugin.entry else plugin.id
        if id_of(listed_as) in self.collections.deleted:
            return "you deleted its collection"
        if not (reading.package and reading.selection):
            return None
        has_skills = any(basename(file.name) == ENTRY_FILE for file in reading.package.files)
        withheld = (
            join(plugin.folder, file.name, ENTRY_FILE)
            for file in reading.selection.left_out
            if file.reason is LeftOutReason.EXCLUDED and file.name.startswith("skills/")
        )
        if not has_skills and not self.registry.excluded.isdisjoint(withheld):
            return "you excluded all of its skills"
        return None

    def _offer(self, plugin: PluginSource, package: Package, offers: PluginOffers) -> bool:
        """Add a sound plugin, or hold it. Return whether that is decided for good."""
        risk = self._risk_of(package)
        if risk and not (self.confirm and self.confirm(f"{risk}. Publish {plugin.name} whole?")):
            offers.held[plugin.name] = HeldPlugin(risk, line_for(plugin))
            return self.confirm is not None
        offers.added[plugin.name] = line_for(plugin)
        offers.listed.append(package)
        return True

    def _risk_of(self, plugin: Package) -> str | None:
        """Hosts hold no update, so they would start what a plugin of only skills gains."""
        was_served = plugin.id in self.skills or plugin.id in self.collections.slugs
        if not (self.settings.marketplace_name and was_served):
            return None
        files = PackageFiles.of({file.name: file for file in plugin.files})
        skills = {dirname(name) for name in files.digests if basename(name) == ENTRY_FILE} - {""}
        kinds = {
            power.kind.replace("_", " ").replace("mcp", "MCP").replace("lsp", "LSP")
            for power, place in files.places.items()
            if power.kind not in _ONLY_WHEN_CALLED
            and not any(inside(place.file, skill) for skill in skills)
        }
        if not kinds:
            return None
        return (
            f"your marketplace served {plugin.id} with only skills, and its users would get more "
            f"unasked ({', '.join(sorted(kinds))})"
        )
