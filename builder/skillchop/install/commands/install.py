"""The requests of `install`."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from skillchop import limits
from skillchop.bundle.check import open_zip
from skillchop.errors import SkillchopError
from skillchop.fs.files import read_bounded
from skillchop.install.plan import candidates, notes
from skillchop.install.plan.candidates import Candidate
from skillchop.install.plan.finish.together import LockEdits
from skillchop.install.plan.planner import plan_requests
from skillchop.install.plan.requests import EVERY_SKILL, ONLY_SKILL, Cause, Exact, Offered, Request
from skillchop.install.plan.session import PlanSession
from skillchop.install.plan.steps import (
    Plan,
    Refuse,
    Remove,
    SkillCopy,
    Step,
    copy_of,
    with_requires,
)
from skillchop.install.state import receipts
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.targets import Target, targets_for
from skillchop.model import is_package_name
from skillchop.package.kinds import requirements_of


def from_catalogs(
    session: PlanSession,
    typed: Mapping[str, Sequence[str]],
    hosts: Sequence[str],
    project: Path | None,
    *,
    everything: bool = False,
    links: bool = False,
) -> Plan:
    """Plan to install each NAME, NAME@VERSION, @ID or ./FOLDER from its address.

    No word means all skills. A folder means its one skill, or with `everything` all below it.
    """
    targets = tuple(targets_for(hosts, project))
    requests = []
    for address, words in typed.items():
        for word in dict.fromkeys(words or [EVERY_SKILL]):
            request = replace(_request(word, targets, address), links=links)
            if request.folder and everything:
                request = replace(request, name=EVERY_SKILL)
            requests.append(request)
    plan = plan_requests(session, requests)
    _require_one_of_each(plan.steps)
    return session.finish(plan, LockEdits(hosts, follows_user=True))


def from_file(session: PlanSession, file: Path, hosts: Sequence[str], project: Path | None) -> Plan:
    """Plan to install a downloaded bundle. It brings no other skill."""
    bundle = open_zip(read_bounded(file, limits.BUNDLE_BYTES), file.name)
    identity = bundle.identity(file.name)
    request = _request(bundle.provenance.name, tuple(targets_for(hosts, project)), None)
    candidate = candidates.from_bundle(request, bundle, identity, session.trust)
    steps = [_with_installed_requirements(each, candidate) for each in session.steps_for(candidate)]
    return session.finish(Plan(steps, [identity]), LockEdits(hosts, follows_user=True))


def _request(word: str, targets: tuple[Target, ...], address: str | None) -> Request:
    request = Request(
        name=word, wanted=Offered(), cause=Cause.NAMED, targets=targets, address=address
    )
    if word.startswith("./"):
        return replace(request, name=ONLY_SKILL, folder=posixpath.normpath(word))
    name, at_sign, label = word.partition("@")
    if name and at_sign:
        return replace(request, name=name, wanted=Exact(label))
    return request


def _require_one_of_each(steps: Sequence[Step]) -> None:
    """Raise if one skill would come from two catalogs, or in two versions."""
    addresses: dict[str, str | None] = {}
    chosen: dict[SkillCopy, Receipt] = {}
    for step in steps:
        if not (step.after and step.candidate):
            continue
        address = step.candidate.request.address
        first_address = addresses.setdefault(step.name, address)
        if first_address != address:
            message = f"`{step.name}` would come from both {first_address} and {address}"
            hint = "a host has one skill of each name, so install it from one of them"
            raise SkillchopError("invalid_input", message, hint=hint)
        first = chosen.setdefault(copy_of(step), step.after)
        if (first.fingerprint, first.exact) != (step.after.fingerprint, step.after.exact):
            message = f"`{step.name}` is named twice, with different versions"
            raise SkillchopError("invalid_input", message, hint="name one")


def _with_installed_requirements(step: Step, candidate: Candidate) -> Step:
    """Record the requirements that are in place. Only a catalog knows if the rest are skills."""
    if isinstance(step, Refuse | Remove) or not step.after:
        return step
    requires = list(step.after.requires)
    unknown = []
    for value in requirements_of(candidate.name, candidate.load_files()) or ():
        if value == step.name or value in requires:
            continue
        receipt = is_package_name(value) and receipts.load(step.after.target, value)
        if receipt and candidate.shares_catalog(receipt.origin):
            requires.append(value)
        else:
            unknown.append(value)
    if unknown:
        step = step.noting(notes.RequiresUnbundled(step.name, tuple(unknown)))
    return with_requires(step, requires)
