"""The files that lead a host to a plugin: `marketplace.json`, npm's metadata, and `catalog.git`."""

from collections.abc import Mapping, Sequence

from skillchop.formats import json
from skillchop.marketplace.git_repository import repository_of
from skillchop.marketplace.plugins import Plugin, first_text
from skillchop.model import JsonObject, layout
from skillchop.model.index import IndexRoot, Marketplace

_IN_THE_REPOSITORY = ".claude-plugin/marketplace.json"


def listings_of(
    marketplace: Marketplace,
    root: IndexRoot,
    plugins: Sequence[Plugin],
    integrities: Mapping[str, str],
) -> dict[str, bytes]:
    """Return every file but the tarballs, by path. `integrities` is by the tarball's path."""
    title = first_text(root.title)
    listing = json.encode(
        {
            "name": marketplace.name,
            "owner": {"name": title},
            "description": first_text(root.description) or title,
            "plugins": [_entry(plugin, marketplace) for plugin in plugins],
        }
    )
    files = {layout.MARKETPLACE: listing}
    for path, data in repository_of(_IN_THE_REPOSITORY, listing).items():
        files[f"{layout.GIT_REPOSITORY}/{path}"] = data
    for plugin in plugins:
        packument = _packument(plugin, marketplace, integrities[plugin.tarball])
        files[layout.npm_packument(plugin.name)] = json.encode(packument)
    return files


def _entry(plugin: Plugin, marketplace: Marketplace) -> JsonObject:
    registry = f"{marketplace.base_url}{layout.NPM_REGISTRY}/"
    source = {"package": plugin.name, "version": plugin.version, "registry": registry}
    entry = {
        "name": plugin.name,
        "version": plugin.version,
        "description": plugin.description,
        "source": {"source": "npm", **source},
    }
    if plugin.category:
        entry["category"] = plugin.category
    return entry


def _packument(plugin: Plugin, marketplace: Marketplace, integrity: str) -> JsonObject:
    """Return what an npm registry says of a package. It lists one version: none that is yanked."""
    name = plugin.name
    version = plugin.version
    dist = {"tarball": marketplace.base_url + plugin.tarball, "integrity": integrity}
    versions = {version: {"name": name, "version": version, "dist": dist}}
    return {"name": name, "dist-tags": {"latest": version}, "versions": versions}
