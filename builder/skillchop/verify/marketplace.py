"""Check a site's marketplace, by making its files again from the signed index and bundles.

A tarball must have the very bytes that we would pack, so it holds exactly the signed bundles,
whichever program unpacks it.
"""

from collections.abc import Iterator, Mapping, Sequence

from skillchop.client.bundles import DO_NOT_INSTALL
from skillchop.client.index.reader import IndexReader
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.fs.files import digest_of
from skillchop.marketplace.listings import listings_of
from skillchop.marketplace.plugins import FORMAT, plugin_list_of
from skillchop.marketplace.tarball import integrity_of, tarball_of
from skillchop.model import layout
from skillchop.model.index import MARKETPLACE, IndexRoot, Marketplace
from skillchop.model.records import Record


def marketplace_in(root: IndexRoot) -> Marketplace | None:
    """Return what a root says of its marketplace, if it has one that this version can check."""
    marketplace = MARKETPLACE.read(root)
    if marketplace and marketplace.format <= FORMAT:
        return marketplace
    return None


def check_marketplace(
    marketplace: Marketplace,
    reader: IndexReader,
    records: Sequence[Record],
    signed: Mapping[str, str],
) -> tuple[int, list[Diagnostic]]:
    """Return the number of plugins, and the problems. The bundles must have been verified."""
    plugins = plugin_list_of(
        records, reader.collections(), reader.bundle, format_version=marketplace.format
    ).plugins
    if marketplace.format == 1:
        plugins = tuple(plugin for plugin in plugins if plugin.bundles)
    expected = {}
    integrities = {}
    for plugin in plugins:
        data = tarball_of(plugin, reader.bundle)
        expected[plugin.tarball] = digest_of(data)
        integrities[plugin.tarball] = integrity_of(data)
    listings = listings_of(marketplace, reader.root, plugins, integrities)
    expected |= {path: digest_of(data) for path, data in listings.items()}
    published = {
        path: digest
        for path, digest in signed.items()
        if path.partition("/")[0] in layout.MARKETPLACE_PATHS
    }
    return len(plugins), list(_differences(expected, published))


def _differences(expected: Mapping[str, str], published: Mapping[str, str]) -> Iterator[Diagnostic]:
    for path in sorted({path for path, _ in expected.items() ^ published.items()}):
        if path not in published:
            message = "the marketplace needs this file, but the site lacks it"
        elif path not in expected:
            message = "it belongs to no plugin that the catalog offers"
        elif path.endswith(".tgz"):
            message = "it does not hold exactly the plugin's manifests and signed bundles"
        else:
            message = "it disagrees with the signed index and the plugins' tarballs"
        yield error("verify.marketplace", at=Location(path), message=message, hint=DO_NOT_INSTALL)
