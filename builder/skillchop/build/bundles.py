"""Add each skill's bundle to a site. Workers prepare its files, and this process signs them."""

import logging
from functools import partial
from posixpath import normpath

from skillchop import __version__
from skillchop.build.drafts import SkillState
from skillchop.build.staging import StagingDir
from skillchop.build.workspace import Workspace
from skillchop.bundle.instructions import Guide
from skillchop.bundle.pack import BundleSpec, sign_and_pack, unsigned_files
from skillchop.bundle.provenance import Provenance
from skillchop.errors import InvalidSource
from skillchop.fs.files import digest_of
from skillchop.index import versions
from skillchop.index.records import source_of
from skillchop.jobs.pool import JobPool
from skillchop.model import layout
from skillchop.model.releases import Download, label_of
from skillchop.model.sources import Settings
from skillchop.releases.keys import Signing

_log = logging.getLogger(__name__)


def add_bundles(
    workspace: Workspace, signing: Signing, staging: StagingDir, pool: JobPool
) -> dict[str, Download]:
    """Add the bundles that no release has frozen. Return each skill's download by its name."""
    downloads, specs = {}, {}
    for name, state in workspace.states.items():
        history = workspace.history.releases.get(name, ())
        if release := versions.release_of(state.content, history):
            downloads[name] = release.bundle
        else:
            specs[name] = bundle_spec(state, workspace.catalog.settings, preview=signing.preview)

    cache = pool.cache_of("bundles")
    lacking = []
    for name, spec in specs.items():
        key = cache.key_of((spec, signing.key.public))
        download = cache.get(key, Download)
        if download and staging.carry_over({download.url: download.digest}):
            downloads[name] = download
        else:
            lacking.append((key, spec))
    jobs = [partial(unsigned_files, spec, signing.key.public) for _, spec in lacking]
    for place, unsigned in pool.as_finished("bundles", jobs):
        if isinstance(unsigned, InvalidSource):
            raise unsigned
        key, spec = lacking[place]
        data = sign_and_pack(spec, unsigned, signing.key)
        download = download_of(spec, data, signing.key.public.signer)
        downloads[spec.provenance.name] = download
        staging.add({download.url: data})
        cache.store(key, download)
    cache.save()
    _log.debug("packed %d of %d bundles", len(lacking), len(specs))
    return {name: downloads[name] for name in workspace.states}


def bundle_spec(state: SkillState, settings: Settings, *, preview: bool) -> BundleSpec:
    """Return all that goes into the bundle of a skill's sources."""
    skill, content = state.skill, state.content
    paths = [reference.path for reference in skill.references if reference.leaves]
    outside = {normpath(settings.repository_prefix + path) for path in paths}
    stem = layout.stem(skill.name, label_of(skill.version, content.fingerprint))
    guide = Guide(skill.compatibility, skill.license, tuple(sorted(outside)), f"{stem}.zip")
    provenance = Provenance(
        provider_id=settings.provider_id,
        name=skill.name,
        version=skill.version,
        executables=skill.executables,
        preview=preview,
        repository=settings.repository,
        path=source_of(skill, settings).path,
        revision=skill.revision,
        builder_version=__version__,
        upstream=skill.upstream,
    )
    files, inherited = skill.files, skill.inherited_license
    return BundleSpec(files, state.contracts, inherited, content, provenance, guide)


def download_of(spec: BundleSpec, data: bytes, signer: str) -> Download:
    """Return where a packed bundle goes on the site."""
    digest = digest_of(data)
    label = label_of(spec.provenance.version, spec.content.fingerprint)
    return Download(layout.bundle(spec.provenance.name, label, digest), digest, len(data), signer)
