"""Check a lock file's entries against the catalogs that they name. The file grants no trust."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

from skillchop.client.catalog import OpenCatalog, open_source
from skillchop.client.fetchers import is_web, site_address
from skillchop.diagnostics import Diagnostic, Location, error, some_of, warning
from skillchop.errors import DecisionNeeded, NotVerified, SkillchopError
from skillchop.fs import shell
from skillchop.install.plan.candidates import Candidate
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.requests import Cause, Locked, Request
from skillchop.install.plan.resolve import Resolver
from skillchop.install.plan.session import PlanSession
from skillchop.install.plan.sources import Addresses, fault_of_one_skill, visits
from skillchop.install.state.lockfile import LockEntry
from skillchop.install.state.targets import Target
from skillchop.model import Kind
from skillchop.model.addresses import CatalogKind, kind_of
from skillchop.model.reviews import Review
from skillchop.policy.judge import unlisted_source
from skillchop.policy.rules import Policy
from skillchop.policy.sources import CatalogRule, FolderRule, RepositoryRule, SourceRule
from skillchop.trust import rules


@dataclass(frozen=True)
class LockedSkill:
    """One entry of a lock file."""

    name: str
    entry: LockEntry
    project: Path
    at: Location
    places: tuple[Path, ...]
    """Where the lock file lets it lie, enabled or disabled."""
    copies: tuple[Path, ...]
    """The places that hold something."""

    def request(self, address: str) -> Request:
        """Return the request for the locked version at an address."""
        # One host is enough to name in a hint, since the others move with it.
        target = Target.named(self.entry.hosts[0], self.project)
        wanted = Locked(self.entry)
        return Request(
            name=self.name, wanted=wanted, cause=Cause.LOCK_FILE, targets=(target,), address=address
        )


CheckSkill = Callable[[LockedSkill, Candidate, Sequence[str]], list[Diagnostic]]
"""Checks a project against a locked version, and the skills that this requires."""
_Findings = dict[LockedSkill, list[Diagnostic]]


@dataclass(frozen=True)
class AuditedCatalogs:
    """The catalogs that an audit reads, and the signers that the user named for them."""

    session: PlanSession
    addresses: Sequence[str]
    """If there are any, the lock file's own addresses are not read. An unsigned one never is."""
    signers: Sequence[str]
    policy: Policy | None = None
    """The one that the user named. Its sources are trusted, and no lock file's address is read."""

    def trusting(self, policy: Policy) -> Self:
        """Return these catalogs, and before them those that a policy lists."""
        addresses = []
        signers = []
        for rule in policy.sources or ():
            if isinstance(rule, CatalogRule):
                addresses.append(_address_of(rule))
                signers.append(rule.signer)
            elif isinstance(rule, FolderRule):
                addresses.append(rule.address)
        addresses = list(dict.fromkeys([*addresses, *self.addresses]))
        return replace(self, addresses=addresses, signers=[*signers, *self.signers], policy=policy)

    def reviews_of(self, names: Sequence[str]) -> list[Review]:
        """Return the reviews that the named policy's catalogs have of skills with these names.

        A lock file may take the same files from another listed source, which lacks a rejection.
        """
        reviews = []
        for rule in self._listed:
            if isinstance(rule, CatalogRule) and len(self._listed) > 1 and names:
                address = _address_of(rule)
                trust = self.session.trust.with_signer(rule.signer)
                with open_source(address, trust, self.session.cache) as catalog:
                    reviews += catalog.read(partial(_reviews_by_name, names))
        return reviews

    def check(self, skills: Sequence[LockedSkill], check_skill: CheckSkill) -> _Findings:
        """Return the findings of each skill, and those of `check_skill` if it is published."""
        known = Addresses()
        by_request = {}
        for skill in skills:
            for address in self._addresses_for(skill, known):
                by_request[skill.request(address)] = skill
        signers: list[str | None] = list(self.signers)
        if len(self._sites) > 1:  # The signers that were named may be those of the others.
            signers.append(None)

        findings: _Findings = {}
        failures = []

        def is_settled(skill: LockedSkill) -> bool:
            """A commit that one of the given refs does not lead to may be on another."""
            codes = {finding.code for finding in findings.get(skill, ())}
            is_final = skill.entry.origin.is_signed or "audit.mismatch" not in codes
            return skill in findings and is_final

        repositories = [
            str(r.address) for r, skill in by_request.items() if skill.entry.origin.commit
        ]
        consent = Consent(addresses=[*self.addresses, *dict.fromkeys(repositories)])
        for visit in visits(by_request, self.session.trust, self.session.cache, consent, signers):
            pending = {r: by_request[r] for r in visit.requests if not is_settled(by_request[r])}
            try:
                findings |= visit.read(partial(self._check_in_catalog, pending, check_skill))
            except SkillchopError as failure:
                failures.append((str(visit.address), list(pending.values()), failure))

        unread = defaultdict(list)
        for address, group, fault in failures:
            if unchecked := [skill for skill in group if skill not in findings]:
                finding = _unread(unchecked, address, fault)
                for skill in unchecked:
                    unread[skill].append(finding)
        for skill in skills:
            if skill not in findings:
                findings[skill] = unread[skill] or [self._of_no_catalog(skill)]
        return findings

    @property
    def _listed(self) -> Sequence[SourceRule]:
        return (self.policy and self.policy.sources) or ()

    @property
    def _sites(self) -> list[str]:
        return [address for address in self.addresses if kind_of(address) is CatalogKind.SITE]

    def _addresses_for(self, skill: LockedSkill, known: Addresses) -> list[str]:
        if skill.entry.origin.is_signed:
            own_address = None if self.policy else known.of_locked(skill.entry, skill.project)
            return self._sites or list(filter(None, [own_address]))
        origin = skill.entry.origin_in(skill.project)
        covered = [rules.unsigned_address(origin, [each], any_ref=True) for each in self.addresses]
        for rule in self._listed:
            if isinstance(rule, RepositoryRule) and origin.address:
                covered.append(rule.address_to_read(origin.address))
        return list(filter(None, covered))

    def _check_in_catalog(
        self, skills: dict[Request, LockedSkill], check_skill: CheckSkill, catalog: OpenCatalog
    ) -> _Findings:
        """Return the findings of those skills that are locked to this catalog."""
        if not rules.may_be_locked(catalog.origin):
            return {}
        own = {r: skill for r, skill in skills.items() if catalog.is_locked_as(skill.entry.origin)}
        absent = {each.name: each.entry.fingerprint for each in own.values() if not each.copies}
        has_policy = self.session.consent.policies.bind_any(r.targets[0] for r in own)
        catalog.expect([skill.name for skill in own.values()], present={} if has_policy else absent)
        resolver = Resolver(catalog, self.session.downloads, strictly=True, for_policy=has_policy)
        resolver.expect_locked(own)
        findings: _Findings = {}
        for request, skill in own.items():
            findings[skill] = []
            try:
                findings[skill].extend(_check_entry(skill, request, resolver, check_skill))
            except SkillchopError as failure:
                fault = fault_of_one_skill(failure)
                findings[skill].append(_unread([skill], str(catalog.origin.address), fault))
        return findings

    def _of_no_catalog(self, skill: LockedSkill) -> Diagnostic:
        entry = skill.entry
        if self.policy and self.policy.sources is not None:
            origin = entry.origin_in(skill.project)
            return unlisted_source(skill.name, origin, self.policy).finding(skill.at)
        if not entry.origin.is_signed:
            address = entry.origin_in(skill.project).address
            message = f"{skill.name} is unsigned, and its source was not given"
            hint = "it came from somebody's own disk; name a copy of that source with --from"
            if address:
                hint = f"if you trust whoever can write there, add --from {shell.quote(address)}"
            return error("audit.unsigned", at=skill.at, message=message, hint=hint)
        if not self._sites and (self.policy or not entry.origin.address):
            message = f"{skill.name} is locked without an address"
            if self.policy:
                message = f"the policy lists no `sources`, so {skill.name} has no trusted address"
            return error("audit.catalog", at=skill.at, message=message, hint="name one with --from")
        places = " or ".join(self._sites or [str(entry.origin.address)])
        message = (
            f"{skill.name} is locked to {entry.origin.label}, "
            f"which is not the publisher of {places}"
        )
        hint = "install it from a catalog that you trust, or add --from and --signer for this one"
        return error("audit.signer", at=skill.at, message=message, hint=hint)


def _address_of(rule: CatalogRule) -> str:
    if is_web(rule.address):
        return site_address(rule.address)
    return rule.address


def _reviews_by_name(names: Sequence[str], catalog: OpenCatalog) -> list[Review]:
    items = [item for item in catalog.index().items(Kind.SKILL) if item.id in names]
    catalog.expect(names, present={item.id: item.fingerprint for item in items})
    records = filter(None, map(catalog.skill_named, names))
    return [review for record in records for review in catalog.reviews_of(record)]


def _unread(skills: Sequence[LockedSkill], address: str, failure: SkillchopError) -> Diagnostic:
    """Return one finding for all the skills that a failure kept from being checked."""
    names = some_of([skill.name for skill in skills], 5)
    at = skills[0].at
    cause = failure.cause
    if isinstance(failure, NotVerified | DecisionNeeded):
        message = f"{names} cannot be trusted from {address}: {cause.message}"
        return error("audit.signer", at=at, message=message, hint=cause.hint)
    message = f"{names} could not be checked: {cause.message}"
    return error("audit.catalog", at=at, message=message, hint=cause.hint or "try again")


def _check_entry(
    skill: LockedSkill, request: Request, resolver: Resolver, check_skill: CheckSkill
) -> Iterator[Diagnostic]:
    locked = f"{skill.name} {skill.entry.label}"
    address = str(resolver.catalog.origin.address)
    install = request.targets[0].command("install", skill.name, "--from", address)
    hint = f"move to the version on offer: `{install}`"
    try:
        candidate = resolver.resolve(request)
    except SkillchopError as failure:
        if failure.code not in ("not_found", "skillchop.commit_unknown"):
            raise
        message = f"{locked} with the locked content is not published at {address}"
        if not skill.entry.origin.is_signed:
            message = f"{locked} is not in {address} as it is locked: {failure.message}"
        yield error("audit.mismatch", at=skill.at, message=message, hint=hint)
        return
    if candidate.version != skill.entry.version:
        message = f"{locked} is locked, but with the content of {candidate.label}"
        yield error("audit.mismatch", at=skill.at, message=message, hint=hint)
    if candidate.standing.yanked:
        message = f"{locked} was {candidate.standing.notice}"
        yield error("audit.yanked", at=skill.at, message=message, hint=hint)
    elif candidate.standing.notice:
        message = f"{locked} was {candidate.standing.notice}"
        uninstall = f"skillchop uninstall {skill.name} --scope project"
        hint = f"it gets no more fixes; replace it, or run `{uninstall}`"
        yield warning("audit.retired", at=skill.at, message=message, hint=hint)
    has_files = candidate.standing.bundle or not candidate.origin.is_signed
    is_purged = candidate.standing.yanked and not has_files
    if not is_purged:
        yield from check_skill(skill, candidate, resolver.requirements_of(candidate))
