"""A checkout as an open catalog: the index that a build would write, held in memory."""

from collections.abc import Sequence
from pathlib import Path

from skillchop.bundle.check import open_zip
from skillchop.client.catalog import OpenCatalog
from skillchop.client.fetchers import MemoryFetcher
from skillchop.client.index.reader import IndexReader
from skillchop.errors import SkillchopError
from skillchop.index.compose import compose
from skillchop.index.versions import Version
from skillchop.jobs.pool import JobPool, Progress
from skillchop.model.records import PackageRecord, Record
from skillchop.model.releases import Origin
from skillchop.model.sources import LeftOut
from skillchop.package.files import PackageFiles
from skillchop.search.build import BuiltIndex
from skillchop.trust.rules import TrustOptions
from skillchop.workspace.cache import open_cache
from skillchop.workspace.load import View, load_workspace


class CheckoutCatalog(OpenCatalog):
    """The sources in a folder, as they were when they were read. Nobody has signed them."""

    def __init__(self, root: Path, options: TrustOptions, progress: Progress | None = None) -> None:
        if options.signer:
            raise SkillchopError(
                "invalid_input",
                f"{root} is not a built catalog, so there is no signature to check",
                hint="name the built folder, such as dist/site, or name no signer",
            )
        with JobPool(root, progress) as pool:
            workspace = load_workspace(root, pool, View.READING)
        catalog = workspace.catalog
        index = compose(
            catalog.settings,
            workspace.records,
            catalog.collections,
            reviews=workspace.review_files(),
        )
        files = index.files | workspace.documents | dict(workspace.history.frozen)
        self._workspace = workspace
        self.checkout = workspace.root
        self._progress = progress
        self._index = IndexReader(MemoryFetcher(str(workspace.root), files), index.root)
        self.origin = Origin(index.root.provider_id, signer="", address=None, preview=False)

    def index(self) -> IndexReader:
        """Return the index, which is in memory."""
        return self._index

    def _make_search_index(self) -> BuiltIndex:
        with JobPool(self._workspace.root, self._progress) as pool:
            open_cache(self._workspace.root, pool)
            return self._workspace.search_index(pool)

    def files(self, record: PackageRecord, version: Version) -> PackageFiles:
        """Return the sources of the listed version, or else the frozen files of a release."""
        state = self._workspace.states.get(record.name)
        if state and version.fingerprint == record.fingerprint:
            return state.files
        if not version.bundle:
            message = f"{version.name} {version.label} was purged, so its files are gone"
            raise SkillchopError("not_found", message, hint="name another version")
        return open_zip(self._index.bundle(version.bundle), version.bundle.url).files

    def files_to_review(self, record: Record, version: str | None = None) -> PackageFiles:
        """Return the sources of a tool or a method. A tool's code may be anywhere among them."""
        if version:
            return super().files_to_review(record, version)
        return self._workspace.files_to_review(record)

    def left_out(self, name: str) -> Sequence[LeftOut]:
        """Return the files in a skill's folder that it does not ship."""
        return self._workspace.catalog.left_out.get(name, ())
