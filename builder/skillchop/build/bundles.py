"""Add each skill's bundle to a site. Workers prepare and pack it, and this process signs it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import normpath
from typing import TYPE_CHECKING

from msgspec import structs

from skillchop import __version__
from skillchop.build.output.cached import LackingInput, StagedFiles, add_cached, stage_files
from skillchop.build.output.staging import StagingDir, StagingWriter
from skillchop.bundle.instructions import Guide
from skillchop.bundle.pack import BundleSpec, pack, signed_files, unsigned_files
from skillchop.bundle.provenance import Provenance
from skillchop.errors import InvalidSource
from skillchop.fs.files import digest_of
from skillchop.index.records import source_of
from skillchop.jobs.pool import Job, JobPool
from skillchop.model import layout
from skillchop.model.records import PackageRecord, Record
from skillchop.model.releases import Download, label_of
from skillchop.model.sources import Settings
from skillchop.package.licensing import licensing_of_skill
from skillchop.package.release import release_of
from skillchop.trust import SigningKey

if TYPE_CHECKING:  # A worker that packs need not load how a checkout is read.
    from skillchop.releases.keys import Signing
    from skillchop.workspace.listed import PackageState
    from skillchop.workspace.load import Workspace

_STAGE = "bundles"


def add_bundles(
    workspace: Workspace, signing: Signing, staging: StagingDir, pool: JobPool
) -> list[Record]:
    """Add every release's frozen bundle, and pack each skill that is no release.

    Return the records, which now name these bundles. That is all that they need a key for.
    """
    staging.copy(workspace.history.frozen)
    downloads = {}
    specs = []
    for name, state in workspace.states.items():
        release = release_of(state.files, workspace.history.releases.get(name, ()))
        if release:
            downloads[name] = release.bundle
        else:
            specs.append(bundle_spec(state, workspace.catalog.settings, preview=signing.preview))

    key = signing.key
    inputs = [(spec, key.public) for spec in specs]
    pack_all = partial(_pack_all, specs, key, staging.writer, pool)
    zips = add_cached(_STAGE, inputs, pack_all, staging, pool.cache_of(_STAGE))
    for spec, packed in zip(specs, zips, strict=True):
        [(url, digest)] = packed.digests.items()
        [size] = packed.sizes
        downloads[spec.provenance.name] = Download(url, digest, size, key.public.signer)

    records = []
    for record in workspace.records:
        if isinstance(record, PackageRecord) and record.name in downloads:
            record = structs.replace(record, bundle=downloads[record.name])
        records.append(record)
    return records


def _pack_all(
    specs: Sequence[BundleSpec],
    key: SigningKey,
    writer: StagingWriter,
    pool: JobPool,
    lacking: Sequence[LackingInput],
) -> Iterator[StagedFiles | InvalidSource]:
    jobs = _packing_jobs(specs, [each.place for each in lacking], key, writer, pool)
    for _, outcome in pool.as_finished(_STAGE, jobs, len(lacking)):
        yield outcome


def _packing_jobs(
    specs: Sequence[BundleSpec],
    places: Sequence[int],
    key: SigningKey,
    writer: StagingWriter,
    pool: JobPool,
) -> Iterator[Job[StagedFiles]]:
    """Sign each bundle's files as a worker prepares them, and yield the job that packs them."""
    jobs = (partial(unsigned_files, specs[place], key.public) for place in places)
    for number, unsigned in pool.as_finished("instructions", jobs, len(places), quiet=True):
        if isinstance(unsigned, InvalidSource):
            raise unsigned
        place = places[number]
        signed = signed_files(specs[place], unsigned, key)
        yield partial(_pack, place, specs[place], signed, writer)


def _pack(
    place: int, spec: BundleSpec, signed: dict[str, bytes], writer: StagingWriter
) -> StagedFiles:
    data = pack(spec, signed)
    return stage_files(place, {_address_of(spec, digest_of(data)): data}, writer)


def bundle_spec(state: PackageState, settings: Settings, *, preview: bool) -> BundleSpec:
    """Return all that goes into the bundle of a skill's sources."""
    skill = state.package
    paths = [reference.path for reference in skill.references if reference.leaves]
    outside = {normpath(settings.repository_prefix + path) for path in paths}
    guide = Guide(skill.compatibility, licensing_of_skill(skill), tuple(sorted(outside)))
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
    return BundleSpec(state.files, provenance, guide)


def download_of(spec: BundleSpec, data: bytes, signer: str) -> Download:
    """Return where a packed bundle goes on the site."""
    digest = digest_of(data)
    return Download(_address_of(spec, digest), digest, len(data), signer)


def _address_of(spec: BundleSpec, digest: str) -> str:
    label = label_of(spec.provenance.version, spec.files.fingerprint)
    return layout.bundle(spec.provenance.name, label, digest)
