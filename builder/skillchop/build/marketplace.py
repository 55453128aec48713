"""Add the plugin marketplace to a site. A tarball that the last site has is not packed again."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec import structs

from skillchop import limits
from skillchop.build.staging import StagingDir
from skillchop.catalog.settings import SITE
from skillchop.diagnostics import Diagnostic, Location, warning
from skillchop.jobs.pool import JobPool
from skillchop.marketplace.listings import listings_of
from skillchop.marketplace.plugins import FORMAT, MAKE_IT_SMALLER, Plugin, PluginList, offer_of
from skillchop.marketplace.tarball import integrity_of, tarball_of
from skillchop.model.marketplace import MARKETPLACE_EXTENSION, Marketplace
from skillchop.model.records import IndexRoot, Record
from skillchop.model.releases import Download
from skillchop.model.sources import Catalog

_log = logging.getLogger(__name__)
_AT_SETTINGS = Location(f"{SITE}.yaml")


@dataclass(frozen=True)
class MarketplaceBuild:
    """What the rest of a build needs to know of its marketplace, which may be off."""

    root: IndexRoot
    """The index's root, which names the marketplace."""
    plugin_names: dict[tuple[str, str], str] = field(default_factory=dict)
    """By the kind and id of a skill or collection."""
    warnings: list[Diagnostic] = field(default_factory=list)
    """Filled in once the files have been added."""


class _Packed(NamedTuple):
    digest: str
    integrity: str
    size: int


@contextmanager
def adding_marketplace(
    catalog: Catalog, records: Sequence[Record], root: IndexRoot, staging: StagingDir, pool: JobPool
) -> Iterator[MarketplaceBuild]:
    """Add the marketplace's files while the block runs. The bundles must have been added."""
    name, base_url = catalog.settings.marketplace_name, catalog.settings.base_url
    if not name or not base_url:
        yield MarketplaceBuild(root)
        return
    marketplace = Marketplace(format=FORMAT, name=name, base_url=base_url)
    offer = offer_of(records, catalog.collections, partial(_read_bundle, staging))
    extensions = {**(root.extensions or {}), MARKETPLACE_EXTENSION: marketplace.to_json()}
    plugin_names: dict[tuple[str, str], str] = {
        (plugin.kind, plugin.id): plugin.name for plugin in offer.plugins
    }
    build = MarketplaceBuild(structs.replace(root, extensions=extensions), plugin_names)

    def add_files() -> None:
        packed = _add_tarballs(offer.plugins, staging, pool)
        integrities = {path: tarball.integrity for path, tarball in packed.items()}
        staging.add(listings_of(marketplace, root, offer.plugins, integrities))
        build.warnings.extend(_check(offer, packed))

    with ThreadPoolExecutor(1) as background:
        adding = background.submit(add_files)
        yield build
        adding.result()


def _add_tarballs(
    plugins: Sequence[Plugin], staging: StagingDir, pool: JobPool
) -> dict[str, _Packed]:
    """Add each plugin's tarball, and return its digests by its path.

    The path has a hash of all that is in the tarball, so it is the key of the cache. Packing only
    copies bytes, which costs less here than sending them from a worker would.
    """
    cache = pool.cache_of("plugins")
    key = cache.key_of(FORMAT)
    known = cache.get(key, dict[str, _Packed]) or {}
    packed: dict[str, _Packed] = {}
    for path in (plugin.tarball for plugin in plugins):
        if path in known and staging.carry_over({path: known[path].digest}):
            packed[path] = known[path]
    changed = [plugin for plugin in plugins if plugin.tarball not in packed]
    packed |= {plugin.tarball: _add_tarball(plugin, staging) for plugin in changed}
    if changed:
        cache.store(key, packed)
        cache.save()
    _log.debug("packed %d of %d plugins", len(changed), len(plugins))
    return packed


def _add_tarball(plugin: Plugin, staging: StagingDir) -> _Packed:
    """A tarball may be large, so it leaves memory before the next one is made."""
    data = tarball_of(plugin, partial(_read_bundle, staging))
    digests = staging.add({plugin.tarball: data})
    return _Packed(digests[plugin.tarball], integrity_of(data), len(data))


def _read_bundle(staging: StagingDir, bundle: Download) -> bytes:
    return staging.read(bundle.url)


def _check(offer: PluginList, packed: dict[str, _Packed]) -> Iterator[Diagnostic]:
    for omission in offer.omissions:
        message = f"the marketplace leaves out the {omission.kind} {omission.id}: {omission.reason}"
        yield warning("marketplace.left-out", at=_AT_SETTINGS, message=message, hint=omission.fix)
    for plugin in offer.plugins:
        if (size := packed[plugin.tarball].size) > limits.CODEX_PLUGIN_BYTES:
            message = (
                f"the plugin {plugin.name} has {size:,} bytes; "
                f"Codex takes at most {limits.CODEX_PLUGIN_BYTES:,}"
            )
            hint = MAKE_IT_SMALLER
            yield warning("marketplace.plugin-size", at=_AT_SETTINGS, message=message, hint=hint)
