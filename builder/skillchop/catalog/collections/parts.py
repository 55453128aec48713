"""A collection's `not_published`: the parts of its plugin that the catalog lacks."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import structs

from skillchop.model.collections import Collection
from skillchop.model.records import Component, ComponentKind
from skillchop.model.sources import Catalog, Package

PARTS = {
    ComponentKind.AGENT: "agents",
    ComponentKind.COMMAND: "commands",
    ComponentKind.HOOK: "hooks",
    ComponentKind.MCP_SERVER: "mcp_servers",
    ComponentKind.LSP_SERVER: "lsp_servers",
}


def count_parts(components: Iterable[Component]) -> dict[str, int]:
    """Count what a plugin has besides skills."""
    counts = Counter(part.kind for part in components if part.name.lower() != "readme")
    return {part: counts[kind] for kind, part in PARTS.items() if counts[kind]}


def parts_lacking(plugin: Package, counts: Mapping[str, int]) -> dict[str, int]:
    """Return the counts of the kinds of which a plugin ships none, as `ignore` may have it."""
    shipped = count_parts(plugin.components)
    return {part: count for part, count in counts.items() if part not in shipped}


def with_what_is_lacking(catalog: Catalog, listed: Sequence[Package]) -> Catalog:
    """Bring `not_published` up to date. A `listed` plugin that is not in the catalog waits."""
    published = {plugin.name: plugin for plugin in catalog.plugins}
    candidates = [*catalog.plugins, *listed]
    by_id = {plugin.id: plugin for plugin in reversed(candidates)}
    collections = []
    for collection in catalog.collections:
        lacking = collection.not_published
        plugin = by_id.get(collection.id) or _plugin_of_renamed(collection, candidates)
        if plugin and plugin.name in published:
            lacking = parts_lacking(plugin, lacking)
        elif plugin:
            lacking = lacking | count_parts(plugin.components)
        collections.append(structs.replace(collection, not_published=lacking))
    return structs.replace(catalog, collections=tuple(collections))


def _plugin_of_renamed(collection: Collection, plugins: Sequence[Package]) -> Package | None:
    """A collection that lost its plugin's id still has only skills of it."""
    if not (collection.not_published and collection.skills):
        return None
    for plugin in plugins:
        skills = {part.name for part in plugin.components if part.kind == ComponentKind.SKILL}
        if skills.issuperset(collection.skills):
            return plugin
    return None
