"""Verify a built site: its signature, every file, its index, its bundles and its links."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from skillchop import limits
from skillchop.build.output.last_site import take_inventory
from skillchop.client.fetchers import Fetcher, FileMissingError, FolderFetcher
from skillchop.client.index.reader import IndexReader
from skillchop.diagnostics import Diagnostic, Location, counted, error, some_of
from skillchop.errors import NotVerified
from skillchop.fs.files import digest_of
from skillchop.jobs.pool import JobPool
from skillchop.model import Kind, layout
from skillchop.model.index import MARKETPLACE
from skillchop.model.records import PackageRecord, Record
from skillchop.trust import SignatureError, checksums
from skillchop.trust.root import SignedRoot, verify_root
from skillchop.verify.index import WholeIndex
from skillchop.verify.inspection import inspect_bundles, inspect_files
from skillchop.verify.marketplace import check_marketplace, marketplace_in

_log = logging.getLogger(__name__)
T = TypeVar("T")

REBUILD = "build the site again, or get it again from its publisher"
NEVER_CHECKED = ("whether a skill or plugin is safe, or works", "links to other sites")
_FILES_PER_JOB = 200
_RECORDS_PER_JOB = 20

TrustCheck = Callable[[SignedRoot], None]
"""Raises unless the root's signer is trusted."""


@dataclass
class Verdict:
    """The problems of a site, and what was and was not checked."""

    root: SignedRoot
    problems: set[Diagnostic] = field(default_factory=set)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=lambda: list(NEVER_CHECKED))
    fingerprints: dict[tuple[Kind, str], str] = field(default_factory=dict)
    """By kind and id."""
    waiting: tuple[str, ...] = ()
    """The skills whose changes wait for a release, if the sources were checked too."""


def verify_site(folder: Path, check_trust: TrustCheck, pool: JobPool) -> Verdict:
    """Verify the site in `folder`. Raise only if its root or checksums cannot be trusted."""
    with verifying(folder, check_trust, pool) as verdict:
        return verdict


@contextmanager
def verifying(folder: Path, check_trust: TrustCheck, pool: JobPool) -> Iterator[Verdict]:
    """Have the workers verify a site during the block. The verdict is complete only after it."""
    fetcher = FolderFetcher(folder)
    root = verify_root(read_signature_file(fetcher, layout.SIGNED_ROOT))
    check_trust(root)
    verdict = Verdict(root)
    signed = signed_files(fetcher, root)
    present = take_inventory(folder, signed)
    file_jobs = [
        partial(inspect_files, folder, batch, root.root.languages)
        for batch in _batches(sorted(present.files & signed.keys()), _FILES_PER_JOB)
    ]
    with pool.meanwhile(partial(pool.run, "files", file_jobs, use_cache=False)) as file_results:
        index = WholeIndex(fetcher, root)
        records = index.records
        skills = [record for record in records if isinstance(record, PackageRecord)]
        batches = _batches(skills, _RECORDS_PER_JOB)
        jobs = [partial(inspect_bundles, folder, batch, root) for batch in batches]
        with (
            pool.meanwhile(partial(pool.run, "bundles", jobs, use_cache=False)) as bundles,
            pool.meanwhile(partial(index.check_derived, signed, pool)) as derived,
        ):
            yield verdict
    derived.result()
    bundle_results = bundles.result()
    problems = [*index.problems, *(problem for batch, _ in bundle_results for problem in batch)]
    actual = dict.fromkeys((present.files | present.irregular) - {*layout.SIGNATURE_FILES}, "")
    for digests, links in file_results.result():
        actual |= digests
        problems += _broken_links(links, signed)
    differences = set(checksums.differences(signed, actual, hint=REBUILD))
    # A file that is not the signed one needs no second diagnostic.
    changed = {problem.at.path for problem in differences}
    verdict.problems |= differences
    verdict.problems.update(problem for problem in problems if problem.at.path not in changed)
    verdict.problems.update(check_signature(fetcher, root))
    verdict.fingerprints = {(record.kind, record.id): record.fingerprint for record in records}
    verdict.checked += [
        "the signature",
        counted(len(signed) + len(layout.SIGNATURE_FILES), "file"),
        f"{counted(len(records), 'record')} and the page chains, against the schemas",
        counted(sum(count for _, count in bundle_results), "bundle"),
        "the discovery index",
        "links within the site",
    ]
    if index.reviews:
        verdict.checked.append(f"{counted(index.reviews, 'review')}, with any attachments")
        verdict.not_checked.append("who holds a reviewer's key, and whether a review was left out")
    _verify_marketplace(fetcher, records, signed, verdict)
    verdict.not_checked += index.not_checked
    if present.litter:
        verdict.not_checked.append(
            f"unsigned files that a system or editor left: {some_of(sorted(present.litter))}"
        )
    _log.debug("checked %d files in %s: %d problems", len(signed), folder, len(verdict.problems))


def read_signature_file(
    fetcher: Fetcher, path: str, *, fresh: bool = False, digest: str = ""
) -> bytes:
    """Read one of the files that sign a site, which must be there."""
    limit = limits.CHECKSUMS_BYTES if path == layout.CHECKSUMS else limits.DATA_BYTES
    try:
        return fetcher.read(path, limit, fresh=fresh, digest=digest)
    except FileMissingError:
        message = f"every built site has this file, but {fetcher.address} does not"
        hint = f"name the site's root, not one of its pages; if this is the root, {REBUILD}"
        at = Location(path)
        raise NotVerified.of("verify.file-missing", at=at, message=message, hint=hint) from None


def signed_files(fetcher: Fetcher, root: SignedRoot) -> dict[str, str]:
    """Return the digest of each file by path, from the checksums that `root` signs."""
    listing = read_signature_file(fetcher, layout.CHECKSUMS)
    try:
        if digest_of(listing) != root.checksums_digest:
            raise SignatureError("the file differs from the one signed")
        return checksums.decode(listing)
    except SignatureError as reason:
        at = Location(layout.CHECKSUMS)
        message = str(reason)
        raise NotVerified.of("verify.file-changed", at=at, message=message, hint=REBUILD) from None


def check_signature(fetcher: Fetcher, root: SignedRoot) -> Iterable[Diagnostic]:
    """Check the detached signature of the checksums, which `openssl` users rely on."""
    try:
        signature = read_signature_file(fetcher, layout.CHECKSUMS_SIGNATURE)
        root.key.check(signature, read_signature_file(fetcher, layout.CHECKSUMS))
    except NotVerified as missing:
        return missing.diagnostics
    except SignatureError as reason:
        at = Location(layout.CHECKSUMS_SIGNATURE)
        return [error("verify.signature", at=at, message=str(reason), hint=REBUILD)]
    return ()


def _verify_marketplace(
    fetcher: Fetcher, records: Sequence[Record], signed: Mapping[str, str], verdict: Verdict
) -> None:
    root = verdict.root.root
    if not MARKETPLACE.is_in(root):
        return
    marketplace = marketplace_in(root)
    if not marketplace:
        verdict.not_checked.append("what the plugins hold: this skillchop lacks their format")
    elif verdict.problems:  # The plugins are made again from files that must be right.
        verdict.not_checked.append("what the plugins hold, until these problems are fixed")
    else:
        reader = IndexReader(fetcher, root)
        plugins, problems = check_marketplace(marketplace, reader, records, signed)
        verdict.problems.update(problems)
        verdict.checked.append(f"{counted(plugins, 'plugin')}, against their bundles")


def _broken_links(links: Mapping[str, str], signed: Mapping[str, str]) -> Iterator[Diagnostic]:
    for target, page in links.items():
        is_file = target in signed or target in layout.SIGNATURE_FILES
        if not is_file and f"{target}/index.html" not in signed:
            message = f"the page links to {target}, which is not on the site"
            hint = "correct the link if it is in catalog/templates; otherwise report a bug"
            yield error("verify.link", at=Location(page), message=message, hint=hint)


def _batches(items: list[T], size: int) -> list[list[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
