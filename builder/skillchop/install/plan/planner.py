"""The one way from requests to steps, which `install`, `update`, `sync` and `outdated` share."""

from __future__ import annotations

import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeGuard

from skillchop.bundle.check import open_folder
from skillchop.client.catalog import OpenCatalog
from skillchop.client.connection import TrustSession
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.install.plan import candidates, notes, plugins, unnamed
from skillchop.install.plan.candidates import Candidate
from skillchop.install.plan.checks import downgrade_of
from skillchop.install.plan.finish.graph import node_of
from skillchop.install.plan.requests import EVERY_SKILL, Cause, Exact, Locked, Offered, Request
from skillchop.install.plan.resolve import Resolver
from skillchop.install.plan.session import PlanSession
from skillchop.install.plan.sources import fault_of_one_skill, visits
from skillchop.install.plan.steps import (
    Amend,
    Keep,
    Place,
    Plan,
    Refuse,
    Step,
    folder_of,
    refuse,
    with_requires,
)
from skillchop.install.state import receipts, requirements
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.recognize import plain_files_in
from skillchop.install.state.targets import Target
from skillchop.model import is_plugin
from skillchop.package.kinds import requirements_of
from skillchop.trust import rules

_log = logging.getLogger(__name__)


def plan_requests(session: PlanSession, requests: Iterable[Request]) -> Plan:
    """Resolve and decide each request, and all that comes with it. The plan is not finished yet."""
    plan = Plan()
    for visit in visits(requests, session.trust, session.cache, session.consent):
        try:
            plan.add(visit.read(partial(_plan_in_catalog, session, visit.requests)))
        except SkillchopError as failure:
            for request in visit.requests:
                plan.add(_without_catalog(session, request, visit.trust, failure))
    return plan


def _plan_in_catalog(
    session: PlanSession, requests: Sequence[Request], catalog: OpenCatalog
) -> Plan:
    has_policy = session.consent.policies.bind_any(t for each in requests for t in each.targets)
    resolver = Resolver(catalog, session.downloads, for_policy=has_policy)
    return _CatalogPlanner(session, resolver).plan(requests)


def _without_catalog(
    session: PlanSession, request: Request, trust: TrustSession, failure: SkillchopError
) -> Plan:
    """Plan a request whose catalog cannot be read. That stops `install`, but no other command."""
    if request.cause is Cause.LOCK_FILE:
        return _from_committed(session, request, trust, failure)
    if request.cause is not Cause.UPDATE:
        raise failure
    location = session.inspect(request.targets[0], request.name)
    if not request.address:
        return Plan([Keep(name=request.name, location=location, notes=(notes.NoCatalog(),))])
    return Plan([Refuse(name=request.name, error=failure, location=location)])


def _from_committed(
    session: PlanSession, request: Request, trust: TrustSession, failure: SkillchopError
) -> Plan:
    """Plan a locked skill that its catalog cannot serve, from the project's own folders."""
    assert isinstance(request.wanted, Locked)
    locked = request.wanted.selection
    try:
        found = session.locations(request.name, request)
        for location in found:
            if downgrade := downgrade_of(location, locked.origin):
                raise downgrade
        if all(location.holds(locked) for location in found):
            return Plan(session.steps_for(candidates.without_files(request, locked)))
        for location in found:
            if locked.origin.is_signed:
                plan = _from_bundle(session, request, location.path, trust, failure)
            else:
                plan = _from_copy(session, request, location.path, failure)
            if plan:
                return plan
    except SkillchopError as error:
        failure = error
    return Plan([Refuse(name=request.name, error=failure)])


def _from_copy(
    session: PlanSession, request: Request, folder: Path, failure: SkillchopError
) -> Plan | None:
    """Plan an unsigned skill from a folder that has the locked fingerprint.

    Only a repository that the user consented to can be unreachable, since no other is asked.
    """
    locked = request.selection
    assert locked
    if not failure.is_unreachable:
        return None
    files = plain_files_in(folder)
    if not files or files.fingerprint != locked.fingerprint:
        return None
    session.trust.notify(f"{failure.message}; using {folder}, which has the locked fingerprint")
    files = session.downloads.add(files, locked.origin)
    return Plan(session.steps_for(candidates.from_copy(request, locked, files)))


def _from_bundle(
    session: PlanSession,
    request: Request,
    folder: Path,
    trust: TrustSession,
    failure: SkillchopError,
) -> Plan | None:
    """Plan from a folder, if that verifies by itself as the locked version."""
    locked = request.selection
    assert locked
    if not (failure.is_unreachable or failure.code in ("not_found", "missing_context")):
        return None
    try:
        bundle = open_folder(folder)
    except (SkillchopError, OSError):
        return None
    identity = bundle.identity(str(folder))
    is_locked_content = (
        bundle.provenance.name == request.name
        and bundle.files.fingerprint == locked.fingerprint
        and rules.may_stand_in(identity, locked.provider_id, locked.origin.signer)
    )
    if not is_locked_content:
        return None
    candidate = candidates.from_bundle(request, bundle, identity, trust)
    trust.notify(f"{failure.message}; using {folder}, which verifies by itself")
    files = session.downloads.add(bundle.files, candidate.origin)
    origin = replace(candidate.origin, address=request.home)
    candidate = replace(candidate, origin=origin, exact=locked.exact, load_files=lambda: files)
    return Plan(session.steps_for(candidate), [identity])


class _CatalogPlanner:
    """Plans the requests for one state of one catalog."""

    def __init__(self, session: PlanSession, resolver: Resolver) -> None:
        self._session = session
        self._resolver = resolver
        self._catalog = resolver.catalog
        self._plan = Plan()
        self._marked: dict[str, list[Receipt]] = {}
        self._decided: defaultdict[str, list[Step]] = defaultdict(list)

    def plan(self, requests: Sequence[Request]) -> Plan:
        requests = unnamed.with_skills_of_folders(requests, self._catalog)
        self._plan.notes += unnamed.plugins_besides(requests, self._resolver)
        requests = [each for request in requests for each in self._for_each_kind_of_host(request)]
        self._expect(requests)
        waiting: deque[Step] = deque()
        for request in self._expanded(requests):
            waiting += self._steps_for(request)
        while waiting:
            step = waiting.popleft()
            if _brings_requirements(step):
                step = self._with_requirements(step)
                waiting += self._requirement_steps(step)
            self._plan.steps.append(step)

        self._plan.notes += self._on_what_else_is_offered(requests)
        return self._plan

    def _for_each_kind_of_host(self, request: Request) -> list[Request]:
        """Split a plugin's request: a host that loads no plugins gets its skills, as members."""
        if request.cause is not Cause.NAMED or not is_plugin(request.name):
            return [request]
        whole = tuple(target for target in request.targets if target.loads_plugins)
        requests = [replace(request, targets=whole)] if whole else []
        for target in request.targets:
            if target not in whole:
                requests += self._for_skills_of_plugin(replace(request, targets=(target,)))
        return requests

    def _for_skills_of_plugin(self, request: Request) -> list[Request]:
        try:
            shares = plugins.shares_of(request, self._resolver)
        except SkillchopError as error:
            location = self._session.inspect(request.targets[0], request.name)
            error = fault_of_one_skill(error)
            self._plan.steps.append(Refuse(name=request.name, error=error, location=location))
            return []
        self._plan.skills_only += [each for each in shares if each not in self._plan.skills_only]
        group = replace(request, wanted=Offered(), cause=Cause.COLLECTION, folder=None)
        group = replace(group, home=self._catalog.origin.address)
        return [replace(group, name=share.plugin) for share in shares]

    def _on_what_else_is_offered(self, requests: Sequence[Request]) -> Iterator[notes.Note]:
        """Tell what collections and `--all` would bring now. With no news, nothing is fetched."""
        updates = [request for request in requests if request.cause is Cause.UPDATE]
        installed = [each.selection for each in updates if isinstance(each.selection, Receipt)]
        lock_files = self._session.lock_files
        has_news = not all(map(self._resolver.has_no_news, updates))
        if has_news or self._catalog.origin.is_signed:  # A site's collections are one small file.
            yield from unnamed.membership_notes(installed, self._resolver, lock_files)
        if has_news:
            yield from unnamed.added_skills_notes(installed, self._resolver, lock_files)

    def _expect(self, requests: Sequence[Request]) -> None:
        """Start to fetch what the requests name, in the order in which they are planned."""
        self._resolver.expect_locked(requests)
        names: list[str] = []
        for request in requests:
            if unnamed.is_group(request):
                names += self._resolver.members_of(request.name.removeprefix("@")) or ()
            elif not (isinstance(request.wanted, Exact) or self._resolver.has_no_news(request)):
                names.append(request.name)
        expected = None if EVERY_SKILL in names else names
        if names:
            present = _present(requests, expected)
            self._session.downloads.expected += self._catalog.expect(expected, present)

    def _expanded(self, requests: Sequence[Request]) -> list[Request]:
        """Return the requests with one for each skill that `--all` or an @ID means."""
        expanded = []
        for request in requests:
            if request.cause is Cause.NAMED:
                request = replace(request, home=self._catalog.origin.address)
            if request.name == EVERY_SKILL:
                request = replace(request, if_offered=True, with_all=True)
                expanded += unnamed.for_every_skill(request, self._catalog)
            else:
                expanded.append(request)
        return unnamed.with_members(expanded, self._resolver)

    def _steps_for(self, request: Request) -> list[Step]:
        """Resolve and decide one request, so that its fault stops no other."""
        try:
            steps = self._resolve_and_decide(request)
        except SkillchopError as error:
            steps = self._unresolved(request, fault_of_one_skill(error))
        if request.cause is Cause.REQUIREMENT:
            steps = [replace(step, requested=False) for step in steps]
        for step in steps:
            self._decided[step.name].append(step)
        return steps

    def _resolve_and_decide(self, request: Request) -> list[Step]:
        if request.if_offered and not self._resolver.has_offer(request.name, request.folder):
            return [Keep(name=request.name, notes=(notes.AllYanked(),))]
        found = None
        is_unnamed = request.cause in (Cause.COLLECTION, Cause.REQUIREMENT)
        if is_unnamed and isinstance(request.wanted, Offered):
            found = self._session.locations(request.name, request)
            consent = self._session.consent
            request = unnamed.from_what_is_there(request, found, self._resolver, consent)
        candidate = self._resolver.resolve(request)
        self._pin_signer()
        if is_unnamed and candidate.stay:
            stays = notes.StaysAt(candidate.label, candidate.stay)
            candidate = replace(candidate, notes=(*candidate.notes, stays))
        if not self._resolver.has_no_news(request):
            self._mark_yanked_copies(candidate.name)
        found = found or self._session.locations(candidate.name, request)
        return [self._decide(candidate, location) for location in found]

    def _mark_yanked_copies(self, name: str) -> None:
        """Tell every copy on this machine of a yank, whichever project or command learns of it."""
        if name not in self._marked:
            self._marked[name] = self._resolver.yanked_copies(name)
            self._plan.refreshed += self._marked[name]

    def _decide(self, candidate: Candidate, location: InstallLocation) -> Step:
        """Decide for one folder, and remember what the catalog says of the installed version."""
        stored = location.receipt
        for marked in self._marked.get(location.name, ()):
            if marked == stored:
                location = replace(location, receipt=marked)
        if candidate.request.cause is not Cause.UPDATE:
            return self._session.step_for(candidate, location)
        if stored and candidate.current_standing:
            location = replace(location, receipt=stored.with_standing(candidate.current_standing))
        step = self._session.step_for(candidate, location)
        refreshed = step.location and step.location.receipt
        if refreshed and not refreshed.is_same_as(stored):
            self._plan.refreshed.append(refreshed)
        return step

    def _unresolved(self, request: Request, error: SkillchopError) -> list[Step]:
        if request.cause is Cause.UPDATE:
            location = self._session.inspect(request.targets[0], request.name)
            return [Refuse(name=request.name, error=error, location=location)]
        if request.if_offered and isinstance(error, InvalidSource):
            return [Keep(name=request.name, notes=(notes.Unloadable(error.diagnostics[0]),))]
        if request.cause is not Cause.LOCK_FILE:
            return [Refuse(name=request.name, error=error)]
        assert request.selection
        trust = self._session.trust
        if self._catalog.is_locked_as(request.selection.origin):
            self._pin_signer()
            trust = trust.with_signer(request.selection.origin.signer)  # The root vouches for it.
        return _from_committed(self._session, request, trust, error).steps

    def _pin_signer(self) -> None:
        """Pin the catalog's signer with the plan, now that it is known to be the one meant."""
        if self._catalog.identity:
            self._plan.identities[:] = [self._catalog.identity]

    def _with_requirements(self, step: Place | Amend | Keep) -> Step:
        """Record what a skill requires, by its files: a record describes one version only."""
        assert step.after
        if isinstance(step, Place):
            declared = requirements_of(step.name, step.files) or ()
        else:
            declared = requirements.declared_by(step.after)
        try:
            names = {value: self._resolver.present_name(value) for value in declared}
        except SkillchopError as error:
            return refuse(step, fault_of_one_skill(error))
        required = dict.fromkeys(name for name in names.values() if name and name != step.name)
        step = with_requires(step, required)
        others = tuple(value for value, name in names.items() if not name)
        if others and isinstance(step, Place):
            return step.noting(notes.RequiresOther(others))
        return step

    def _requirement_steps(self, dependent: Step) -> Iterator[Step]:
        """Yield the steps that put a skill's requirements beside it, beyond those decided."""
        after = dependent.after
        if not (after and dependent.candidate):
            return
        for name in after.requires:
            _log.debug("%s %s requires %s", after.name, after.label, name)
            if is_plugin(name) and not after.target.loads_plugins:
                continue
            decided = [s for s in self._decided[name] if s.after or isinstance(s, Refuse)]
            if any(folder_of(step) in (None, after.target.key) for step in decided):
                continue
            request = Request(
                name=name,
                wanted=Offered(),
                cause=Cause.REQUIREMENT,
                targets=(after.target,),
                address=dependent.candidate.request.address,
                home=after.origin.address,
                links=dependent.candidate.request.links,
            )
            in_project = [step for step in decided if node_of(step) == (name, after.target.place)]
            if not in_project:
                yield from self._steps_for(request)
            elif chosen := in_project[0].after:  # If not, the project's hosts are held together.
                yield from self._steps_for(replace(request, wanted=Locked(chosen)))


def _present(requests: Sequence[Request], names: list[str] | None) -> dict[str, str]:
    """Return the fingerprint of each skill that all the folders of its requests have."""
    targets_by_name: defaultdict[str, list[Target]] = defaultdict(list)
    for request in requests:
        targets_by_name[request.name] += request.targets
    all_targets = {target for request in requests for target in request.targets}
    installed: defaultdict[str, dict[Target, str]] = defaultdict(dict)
    for target in all_targets:
        for receipt in receipts.in_target(target, names):
            installed[receipt.name][target] = receipt.fingerprint
    present = {}
    for name, by_target in installed.items():
        fingerprints = {by_target.get(target) for target in targets_by_name[name] or all_targets}
        if len(fingerprints) == 1 and (fingerprint := fingerprints.pop()):
            present[name] = fingerprint
    return present


def _brings_requirements(step: Step) -> TypeGuard[Place | Amend | Keep]:
    """Return whether the catalog is to be asked for what a step's skill requires.

    The lock file names all that `sync` needs, and a skill that `update` leaves brings nothing.
    """
    if isinstance(step, Refuse) or not (step.after and step.candidate):
        return False
    cause = step.candidate.request.cause
    return cause is not Cause.LOCK_FILE and (cause is not Cause.UPDATE or isinstance(step, Place))
