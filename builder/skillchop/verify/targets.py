"""Verify a whole site, wherever it is: a checkout's own, a built folder, or a deployed one."""

from functools import partial
from pathlib import Path

from skillchop.client.connection import TrustSession, canonical_address, open_site
from skillchop.client.fetchers import is_web
from skillchop.jobs.pool import JobPool
from skillchop.model.layout import DEFAULT_OUT
from skillchop.trust.root import SignedRoot
from skillchop.verify.deployed import read_back
from skillchop.verify.own_build import verify_own_build
from skillchop.verify.site import TrustCheck, Verdict, verify_site


def verify_site_at(target: str | None, root: Path, trust: TrustSession, pool: JobPool) -> Verdict:
    """Verify the site at a URL or in a folder or, with no `target`, that of the checkout `root`."""
    if target is None:
        if not trust.options.signer:
            return verify_own_build(root, pool)
        return verify_own_build(root, pool, _check_of_folder(str(root / DEFAULT_OUT), trust))
    if is_web(target):
        with open_site(target, trust) as site:
            check_trust = partial(_require_trusted, trust, site.address)
            return read_back(site, check_trust, root / DEFAULT_OUT, pool)
    return verify_site(Path(target), _check_of_folder(target, trust), pool)


def _check_of_folder(folder: str, trust: TrustSession) -> TrustCheck:
    return partial(_require_trusted, trust, canonical_address(folder))


def _require_trusted(trust: TrustSession, address: str, signed: SignedRoot) -> None:
    trust.require_trusted(signed.identity_at(address))
