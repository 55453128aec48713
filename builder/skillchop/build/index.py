"""Add to a site what programs read: the search index, the JSON index, and the documents' texts."""

from collections.abc import Sequence

from skillchop.build.dating import RootDate
from skillchop.build.output.staging import StagingDir
from skillchop.build.plugins import marketplace_of
from skillchop.formats import schemas
from skillchop.index.compose import Index, compose, discovery_index
from skillchop.jobs.pool import JobPool
from skillchop.model import layout
from skillchop.model.index import MARKETPLACE, SEARCH_INDEX, UNCOMMITTED_AT
from skillchop.model.records import Record
from skillchop.workspace.load import Workspace


def add_index(
    workspace: Workspace,
    records: Sequence[Record],
    date: RootDate,
    staging: StagingDir,
    pool: JobPool,
) -> Index:
    """Stage the index and the files that it links to, but for the bundles and the root."""
    catalog = workspace.catalog
    staging.copy(workspace.documents)
    search = workspace.search_index(pool)
    staging.add(search.files)

    extensions = {
        **MARKETPLACE.entry(marketplace_of(catalog.settings)),
        **SEARCH_INDEX.entry(search.head),
        **UNCOMMITTED_AT.entry(date.uncommitted_at),
    }
    index = compose(
        catalog.settings, records, catalog.collections, extensions, workspace.review_files()
    )
    staging.copy(workspace.attachments())
    staging.add(index.files)
    staging.add({layout.DISCOVERY: discovery_index(records)})
    staging.add({f"{layout.SCHEMAS}/{name}": data for name, data in schemas.shipped().items()})
    return index
