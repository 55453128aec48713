"""The command `verify`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillchop.bundle.check import looks_like_bundle
from skillchop.cli.command import Command, Outcome, action, job_pool, root_option
from skillchop.cli.options.trust import TrustFlags, trust_from, trust_options
from skillchop.cli.output.publishing import waiting_lines
from skillchop.cli.terminal import Terminal
from skillchop.client.fetchers import is_web
from skillchop.errors import NotVerified, SkillchopError
from skillchop.model import JsonObject
from skillchop.model.layout import DEFAULT_OUT
from skillchop.model.releases import label_of
from skillchop.verify.bundle import VerifiedBundle, verify_bundle

if TYPE_CHECKING:
    from skillchop.verify.site import Verdict


@click.command(cls=Command)
@click.argument("target", required=False)
@root_option
@trust_options
@action("catalog.verify")
def verify(terminal: Terminal, target: str | None, root: Path, trust_flags: TrustFlags) -> Outcome:
    """Check a site, its URL, a bundle or an installed skill or plugin.

    Without TARGET, check this checkout's dist/site with its own key, and against its sources.
    """
    trust = trust_from(terminal, trust_flags)
    if target is not None and not is_web(target):
        target = os.path.expanduser(target)
        if not os.path.exists(Path(target)):
            hint = "name a built site, its URL, a bundle's zip or an installed folder"
            raise SkillchopError("not_found", f"there is no {target}", hint=hint)
        if looks_like_bundle(Path(target)):
            return _bundle_outcome(verify_bundle(Path(target), trust))
    with job_pool(terminal, root if target is None else None) as pool:
        if not (target and is_web(target)):
            pool.warm_up("skillchop.verify.inspection")
        from skillchop.verify.targets import verify_site_at  # The workers start meanwhile.

        return _site_outcome(verify_site_at(target, root, trust, pool), target or DEFAULT_OUT)


def _bundle_outcome(verified: VerifiedBundle) -> Outcome:
    provenance = verified.bundle.provenance
    files = verified.bundle.files
    data = {
        "name": provenance.name,
        "version": provenance.version,
        "fingerprint": files.fingerprint,
        "powers": [power.to_json() for power in files.powers],
        "signer": verified.bundle.signer,
        "signer_replaced_by": verified.successor,
        "preview": provenance.preview,
        "checked": verified.checked,
        "not_checked": verified.not_checked,
    }
    label = label_of(provenance.version, files.fingerprint)
    lines = _lines(f"{provenance.name} {label} of {provenance.provider_id}", data)
    if verified.successor:
        lines.append(f"that key has since been replaced by {verified.successor}")
    return Outcome(data, lines, scope=provenance.provider_id)


def _site_outcome(verdict: Verdict, subject: str) -> Outcome:
    root = verdict.root.root
    problems = sorted(verdict.problems)
    data = {
        "signer": root.signer.id,
        "preview": root.preview,
        "checked": verdict.checked,
        "not_checked": verdict.not_checked,
        "waiting": list(verdict.waiting),
    }
    if problems:
        return Outcome(data, scope=root.provider_id, error=NotVerified(*problems))
    lines = [*_lines(f"{subject} ({root.provider_id})", data), *waiting_lines(verdict.waiting)]
    return Outcome(data, lines, scope=root.provider_id)


def _lines(subject: str, data: JsonObject) -> list[str]:
    signer = f"signer {data['signer']}"
    if data["preview"]:
        signer += " (preview: a throwaway key, not a publisher's)"
    return [
        f"verified {subject}",
        signer,
        f"checked: {'; '.join(data['checked'])}",
        f"not checked: {'; '.join(data['not_checked'])}",
    ]
