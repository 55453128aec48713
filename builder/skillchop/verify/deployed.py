"""Verify a deployed site: fetch all of it, and name what the host did to it."""

import tempfile
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from posixpath import splitext

from skillchop.client.fetchers import FolderFetcher
from skillchop.client.http.fetcher import HttpFetcher
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.jobs.pool import JobPool
from skillchop.model import layout
from skillchop.trust.root import SignedRoot, verify_root
from skillchop.verify.download import HOST_SETTINGS, download, read_manifest, usual_cause
from skillchop.verify.marketplace import marketplace_in
from skillchop.verify.site import TrustCheck, Verdict, read_signature_file, verify_site

# Browsers and clients refuse or misread these under any other type.
_MEDIA_TYPES = {
    ".html": ("text/html",),
    ".css": ("text/css",),
    ".js": ("text/javascript", "application/javascript"),
    ".json": ("application/json",),
    ".txt": ("text/plain",),
}


def read_back(site: HttpFetcher, check_trust: TrustCheck, local: Path, pool: JobPool) -> Verdict:
    """Download a site and verify it. Compare it with `local` if that is the same catalog."""
    manifest = read_manifest(site, check_trust)
    root = manifest.root
    types = {}
    with tempfile.TemporaryDirectory(prefix="skillchop-") as copy:
        for path, data in manifest.signature_files.items():
            _save(Path(copy, path), data)
        for path, reply in download(site, manifest.digests):
            if reply:
                _save(Path(copy, path), reply.data)
                types[path] = reply.content_type
        verdict = verify_site(Path(copy), lambda _: None, pool)

    missing = [problem for problem in verdict.problems if problem.code == "verify.file-missing"]
    unserved = {problem for problem in missing if problem.at.path in HOST_SETTINGS}
    problems = verdict.problems - unserved
    verdict.problems = {problem._replace(hint=usual_cause(problem)) for problem in problems}
    verdict.problems.update(_wrong_types(types))
    verdict.checked.append("content types")
    verdict.not_checked.append("files that the host serves besides these")
    for path in sorted(problem.at.path for problem in unserved):
        verdict.not_checked.append(f"{path}, which the host does not serve")
    marketplace = marketplace_in(root.root)
    if marketplace and marketplace.base_url != site.address:
        verdict.not_checked.append(f"{marketplace.base_url}, from which hosts fetch the plugins")
    _compare_with_local(root, local, verdict)
    return verdict


def _save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def _wrong_types(served: dict[str, str]) -> Iterator[Diagnostic]:
    """Yield one problem for each suffix and wrong type, since the cause is one setting."""
    paths = sorted(served, reverse=True)
    examples = {(splitext(path)[1], served[path]): path for path in paths}
    for (suffix, kind), path in examples.items():
        wanted = _MEDIA_TYPES.get(suffix, ())
        if (suffix, kind) == (".zip", "text/html"):  # Any other type will do for a bundle.
            wanted = ("application/zip",)
        if wanted and kind not in wanted:
            message = f"the host serves {suffix} files as {kind or 'no type'}"
            hint = f"set it to serve them as {wanted[0]}"
            yield error("verify.content-type", at=Location(path), message=message, hint=hint)


def _compare_with_local(deployed: SignedRoot, local: Path, verdict: Verdict) -> None:
    built = None
    if (local / layout.SIGNED_ROOT).exists():
        built = verify_root(read_signature_file(FolderFetcher(local), layout.SIGNED_ROOT))
    catalog_of = attrgetter("root.provider_id", "root.preview")
    if not built or catalog_of(built) != catalog_of(deployed):
        reason = f"{local} holds no build of this catalog"
        verdict.not_checked.append(f"whether it is the latest build: {reason}")
        return
    verdict.checked.append(f"that it is the build in {local}")
    if built.checksums_digest != deployed.checksums_digest:
        served = deployed.root.issued_at
        expected = built.root.issued_at
        message = f"the deployed site is dated {served}, but {local} is dated {expected}"
        hint = "deploy it, or wait for the host's cache; if the site is the newer one, build again"
        at = Location(layout.SIGNED_ROOT)
        verdict.problems.add(error("verify.other-build", at=at, message=message, hint=hint))
