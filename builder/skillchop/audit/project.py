"""Audit a project. It needs no receipt, trusts nothing in the checkout, and writes nothing."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from msgspec import structs

from skillchop import limits
from skillchop.audit.catalogs import AuditedCatalogs, LockedSkill
from skillchop.audit.files import check_folder
from skillchop.audit.folders import ProjectTree
from skillchop.audit.unlocked import UnlockedItems, find_unlocked
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import InvalidSource
from skillchop.formats import json
from skillchop.fs.files import read_bounded, real_path
from skillchop.install.plan.candidates import Candidate
from skillchop.install.state import lockfile
from skillchop.install.state.targets import LOCK_FILE, Target
from skillchop.model import id_of, is_plugin
from skillchop.model.reviews import Review
from skillchop.policy.dossier import Dossier
from skillchop.policy.judge import Rulebook
from skillchop.policy.subjects import subject_of


@dataclass(frozen=True)
class AuditedSkill:
    """A locked skill, its folders in the checkout, and what is wrong with either."""

    locked: LockedSkill
    paths: list[str]
    findings: list[Diagnostic]


@dataclass(frozen=True)
class AuditReport:
    """The result of an audit."""

    skills: list[AuditedSkill]
    unlocked: UnlockedItems
    ignored_checkouts: list[str]

    @property
    def findings(self) -> list[Diagnostic]:
        """Every error and warning."""
        of_skills = (finding for skill in self.skills for finding in skill.findings)
        return sorted({*self.unlocked.findings, *of_skills})


def audit(project: Path, catalogs: AuditedCatalogs, allowed_names: Collection[str]) -> AuditReport:
    """Check all that a host loads from a project against the lock file and the catalogs."""
    tree = ProjectTree(project)
    host_paths = list(tree.host_paths())
    starts = dict.fromkeys([project, *(each.start for each in host_paths)])
    locked = [skill for start in starts for skill in _locked_in(start, tree)]
    unlocked = find_unlocked(tree, host_paths, locked, allowed_names, catalogs.policy)
    policies = catalogs.session.consent.policies
    rulebooks = {each: policies.require(each) for each in (project, *(s.project for s in locked))}
    elsewhere = []
    if any(rulebook.needs_reviews for rulebook in rulebooks.values()):
        elsewhere = catalogs.reviews_of([skill.name for skill in locked])

    provided = {place for skill in locked for place in skill.places}
    provided |= {link for links in unlocked.links.values() for link in links}
    for item in unlocked.allowed:
        provided |= {item.path, real_path(item.path)}
    plugins = [each for each in locked if is_plugin(each.name)]
    for plugin in plugins:
        provided |= {place.parent / name for place in plugin.places for name in plugin.entry.skills}

    def check_skill(
        skill: LockedSkill, candidate: Candidate, required: Sequence[str]
    ) -> list[Diagnostic]:
        if clash := _clash_of(skill, plugins):
            return [clash]
        findings = list(_missing_requirements(skill, required, provided, candidate))
        findings += _breaches(skill, candidate, rulebooks[skill.project], elsewhere)
        for real in sorted(set(map(real_path, skill.copies))):
            findings += check_folder(real, candidate, tree, unlocked.inside_locked)
        return findings

    findings = catalogs.check(locked, check_skill)
    skills = []
    for skill in locked:
        paths = [*skill.copies, *filter(os.path.exists, unlocked.links.get(skill, ()))]
        skills.append(AuditedSkill(skill, list(map(tree.shown, paths)), findings[skill]))
    return AuditReport(skills, unlocked, tree.ignored_checkouts)


def _breaches(
    skill: LockedSkill, candidate: Candidate, rulebook: Rulebook, elsewhere: Sequence[Review]
) -> list[Diagnostic]:
    """Judge the version as its catalog has it. The lock file's word can only add a name."""
    if not rulebook:
        return []
    dossier = candidate.standing.dossier or Dossier()
    dossier = structs.replace(dossier, reviews=(*dossier.reviews, *elsewhere))
    files = candidate.load_files()
    plugins = filter(is_plugin, skill.entry.collections)
    subject = subject_of(skill.name, candidate.label, files, candidate.origin, dossier, plugins)
    refusal = rulebook.refusal_of(subject)
    if not refusal:
        return []
    return refusal.findings(skill.at)


def _clash_of(skill: LockedSkill, plugins: Sequence[LockedSkill]) -> Diagnostic | None:
    """Return the error if a host is to have both a skill and a plugin with it, or with its id."""
    for plugin in plugins:
        shares_catalog = skill.entry.provider_id == plugin.entry.provider_id
        is_held = shares_catalog and skill.name in plugin.entry.skills
        if not (is_held or skill.name == id_of(plugin.name)):
            continue
        for host in plugin.entry.hosts:
            target = Target.named(host, plugin.project)
            if target.key / skill.name in skill.places:
                message = f"{LOCK_FILE} names both {skill.name} and {plugin.name} for {host}"
                hint = f"keep one, as with `{target.command('uninstall', skill.name)}`"
                return error("audit.mismatch", at=skill.at, message=message, hint=hint)
    return None


def _missing_requirements(
    skill: LockedSkill, required: Sequence[str], provided: Collection[Path], candidate: Candidate
) -> Iterator[Diagnostic]:
    """Yield an error for each required skill that one of the entry's hosts would not get."""
    for name in required:
        for host in skill.entry.hosts:
            target = Target.named(host, skill.project)
            can_have_it = target.loads_plugins or not is_plugin(name)
            if can_have_it and target.key / id_of(name) not in provided:
                message = f"{skill.name} needs {name}, which {LOCK_FILE} does not name for {host}"
                install = target.command("install", name, "--from", str(candidate.origin.address))
                hint = f"run `{install}`"
                yield error("audit.requirement", at=skill.at, message=message, hint=hint)


def _locked_in(folder: Path, tree: ProjectTree) -> Iterator[LockedSkill]:
    """Yield the entries of the lock file in the project's root or in one of its folders."""
    shown = tree.shown(folder / LOCK_FILE)
    try:
        entries = lockfile.read(folder)
    except InvalidSource as invalid:
        located = (each._replace(at=Location(shown, each.at.line)) for each in invalid.diagnostics)
        raise InvalidSource(*located) from None
    if not entries:
        return
    data = read_bounded(folder / LOCK_FILE, limits.DATA_BYTES)
    folders_of = cache(partial(_skills_folders, project=folder))
    for name, entry in entries.items():
        # A copy from `sync --host` is checked as a locked one. Only a receipt can show that it is.
        own_hosts = tuple(target.host for target in lockfile.personal_copies(name, folder))
        places = tuple(skills / id_of(name) for skills in folders_of(entry.hosts + own_hosts))
        copies = tuple(p for p in places if os.path.lexists(p) and not tree.is_opaque(p))
        at = Location(shown, json.line_of(data, "skills", name))
        yield LockedSkill(name, entry, folder, at, places, copies)


def _skills_folders(hosts: Collection[str], project: Path) -> list[Path]:
    """Return the real folders of these hosts' skills, enabled or disabled."""
    folders = []
    for host in hosts:
        target = Target.named(host, project)
        target.check_contained()
        folders += [real_path(target.skills_folder(enabled=enabled)) for enabled in (True, False)]
    return list(dict.fromkeys(folders))
