"""Add the plugin marketplace to a site, if its settings ask for one."""

from collections.abc import Iterator, Sequence
from functools import partial

from skillchop import limits
from skillchop.build.output.cached import LackingInput, StagedFiles, add_cached, stage_files
from skillchop.build.output.staging import StagingDir
from skillchop.catalog.settings import SITE
from skillchop.diagnostics import Diagnostic, Location, warning
from skillchop.jobs.pool import JobPool
from skillchop.marketplace.listings import listings_of
from skillchop.marketplace.plugins import (
    FORMAT,
    MAKE_IT_SMALLER,
    Plugin,
    PluginList,
    plugin_list_of,
)
from skillchop.marketplace.tarball import integrity_of, tarball_of
from skillchop.model.index import IndexRoot, Marketplace
from skillchop.model.records import Record
from skillchop.model.releases import Download
from skillchop.model.sources import Catalog, Settings

_STAGE = "plugins"
_AT_SETTINGS = Location(f"{SITE}.yaml")


def marketplace_of(settings: Settings) -> Marketplace | None:
    """Return what the root says of the marketplace, if the site is one."""
    if not (settings.marketplace_name and settings.base_url):
        return None
    return Marketplace(format=FORMAT, name=settings.marketplace_name, base_url=settings.base_url)


def add_marketplace(
    catalog: Catalog, records: Sequence[Record], root: IndexRoot, staging: StagingDir, pool: JobPool
) -> tuple[PluginList, list[Diagnostic]]:
    """Add the tarballs and the files that list them. Return the plugins, and the warnings.

    The bundles must have been added, since the tarballs are made of them.
    """
    marketplace = marketplace_of(catalog.settings)
    if not marketplace:
        return PluginList(), []
    plugin_list = plugin_list_of(records, catalog.collections, partial(_read_bundle, staging))
    plugins = plugin_list.plugins
    paths = [plugin.tarball for plugin in plugins]  # A path has a hash of all in its tarball.
    pack = partial(_pack_all, plugins, staging)
    tarballs = add_cached(_STAGE, paths, pack, staging, pool.cache_of(_STAGE))

    integrities = {}
    warnings = [*_check_omissions(plugin_list), *_check_names(plugin_list)]
    for plugin, tarball in zip(plugins, tarballs, strict=True):
        integrities[plugin.tarball] = tarball.note
        warnings += _check_size(plugin, sum(tarball.sizes))
    staging.add(listings_of(marketplace, root, plugins, integrities))
    return plugin_list, warnings


def _pack_all(
    plugins: Sequence[Plugin], staging: StagingDir, lacking: Sequence[LackingInput]
) -> Iterator[StagedFiles]:
    """Packing only copies bytes, which costs less here than sending them from a worker would."""
    for each in lacking:
        yield _pack(each.place, plugins[each.place], staging)


def _pack(place: int, plugin: Plugin, staging: StagingDir) -> StagedFiles:
    """A tarball may be large, so it leaves memory before the next one is made."""
    data = tarball_of(plugin, partial(_read_bundle, staging))
    return stage_files(place, {plugin.tarball: data}, staging.writer, note=integrity_of(data))


def _read_bundle(staging: StagingDir, bundle: Download) -> bytes:
    return staging.read(bundle.url)


def _check_omissions(plugin_list: PluginList) -> Iterator[Diagnostic]:
    for omission in plugin_list.omissions:
        message = f"the marketplace leaves out the {omission.kind} {omission.id}: {omission.reason}"
        yield warning("marketplace.left-out", at=_AT_SETTINGS, message=message, hint=omission.fix)


def _check_names(plugin_list: PluginList) -> Iterator[Diagnostic]:
    for entry, other in plugin_list.name_clashes.items():
        message = (
            f"the marketplace calls the {entry.kind} {entry.id} `{plugin_list.names[entry]}`, "
            f"since the unrelated {other.kind} {other.id} has its name"
        )
        hint = "rename the newer of the two; hosts update a plugin by its name"
        yield warning("marketplace.name-taken", at=_AT_SETTINGS, message=message, hint=hint)


def _check_size(plugin: Plugin, size: int) -> Iterator[Diagnostic]:
    if size > limits.CODEX_PLUGIN_BYTES:
        message = (
            f"the plugin {plugin.name} has {size:,} bytes; "
            f"Codex takes at most {limits.CODEX_PLUGIN_BYTES:,}"
        )
        hint = MAKE_IT_SMALLER
        yield warning("marketplace.plugin-size", at=_AT_SETTINGS, message=message, hint=hint)
