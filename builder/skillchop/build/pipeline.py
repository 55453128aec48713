"""Build a catalog's site, stage by stage."""

from pathlib import Path

from msgspec import Struct

from skillchop.build import checks
from skillchop.build.bundles import add_bundles
from skillchop.build.dating import date_root
from skillchop.build.index import add_index
from skillchop.build.output.folder import replacing
from skillchop.build.pages import add_pages
from skillchop.build.plugins import add_marketplace
from skillchop.build.signing import sign_site
from skillchop.diagnostics import Diagnostic
from skillchop.jobs.pool import JobPool
from skillchop.model.index import Root
from skillchop.model.layout import DEFAULT_OUT
from skillchop.model.releases import Publication
from skillchop.releases import keys
from skillchop.site.jobs import page_jobs
from skillchop.workspace.load import View, Workspace, workspace_of
from skillchop.workspace.read import read_listing


class Built(Struct, frozen=True):
    """A finished build, with the number of its files."""

    workspace: Workspace
    out: Path
    root: Root
    files: int
    warnings: tuple[Diagnostic, ...]
    """Those of the sources, and those about deploying this site."""


def build(root: Path, out: Path | None, pool: JobPool, *, preview: bool = False) -> Built:
    """Load the checkout at `root` and build its site. A `preview` shows the drafts."""
    listing = read_listing(root, pool)
    if not preview:
        listing.require_publish_choice()
    view = View.PREVIEW if preview else View.PUBLISHED
    workspace = workspace_of(listing, pool, view)
    return build_from(workspace, out or root / DEFAULT_OUT, pool, preview=preview)


def build_from(workspace: Workspace, out: Path, pool: JobPool, *, preview: bool) -> Built:
    """Build the site of a workspace, and place it in `out` if every stage succeeds."""
    catalog = workspace.catalog
    checks.refuse_overlap(out, workspace)
    signing = keys.signing_for(workspace.root, preview=preview)
    publication = Publication(signing.key.public.signer, signing.preview)

    with replacing(out, pool) as staging:
        date = date_root(workspace, signing, out)
        records = add_bundles(workspace, signing, staging, pool)
        index = add_index(workspace, records, date, staging, pool)
        plugins, plugin_warnings = add_marketplace(catalog, records, index.root, staging, pool)
        jobs = page_jobs(catalog, records, index, publication, plugins.names, date.issued_at)
        add_pages(jobs, staging, pool)
        root = sign_site(workspace, index.root, date, signing, staging)

    warnings = (
        *workspace.warnings,
        *date.warnings,
        *plugin_warnings,
        *checks.check_size(staging.size),
        *checks.check_extras(catalog),
    )
    return Built(workspace, out, root, len(staging.digests), warnings)
