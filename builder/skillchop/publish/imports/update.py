"""Compare imported skills with their sources, and plan to bring them up to date."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from posixpath import join
from typing import Literal

from skillchop.catalog.conflicts import ConflictMarks
from skillchop.catalog.imports import Import
from skillchop.diagnostics import Diagnostic, Location, error, errors_in, some_of
from skillchop.errors import DecisionNeeded, Findings, InvalidSource, SkillchopError
from skillchop.fs.paths import inside
from skillchop.jobs.pool import JobPool
from skillchop.model import is_plugin, split_name
from skillchop.package.files import NO_FILES, PackageFiles
from skillchop.package.kinds import kind_of
from skillchop.publish.imports.addresses import address_of
from skillchop.publish.imports.checks import check_aliases, check_ignored, check_steps
from skillchop.publish.imports.copies import UpstreamCopy, version_of
from skillchop.publish.imports.merge import merge
from skillchop.publish.imports.plan import ImportPlan, ImportStep, Obstacles
from skillchop.publish.imports.session import Session
from skillchop.publish.imports.sources import ImportSource


@dataclass(frozen=True)
class UpstreamComparison:
    """One imported skill beside its source."""

    name: str
    entry: Import
    source: ImportSource | None = None
    latest: UpstreamCopy | None = None  # None if the source has not moved, or cannot give it.
    failure: SkillchopError | None = None
    yank: str | None = None  # What to tell of it, if the imported version was yanked.

    @property
    def state(self) -> Literal["current", "changed", "unavailable"]:
        """Whether the source still has what was imported."""
        if self.failure:
            return "unavailable"
        if self.latest and not self.latest.entry.has_files_of(self.entry):
            return "changed"
        return "current"


def compare(
    session: Session, names: Sequence[str], skipped: Collection[str] = (), ref: str | None = None
) -> list[UpstreamComparison]:
    """Compare the named skills, or with no names every import that the catalog still has."""
    destination = session.destination
    entries = destination.imports.entries
    present = [name for name in entries if destination.folder_of(name) is not None]
    destination.require_imported([*names, *skipped], present)
    signers = {entry.signer for entry in entries.values() if entry.signer}
    opened = []
    for name in sorted(set(names or present).difference(skipped)):
        entry = entries[name]
        try:
            address = address_of(entry, destination.root, ref)
            source = session.open_recorded(address, entry, signers)
            opened.append(UpstreamComparison(name, entry, source))
        except SkillchopError as failure:
            opened.append(UpstreamComparison(name, entry, failure=failure))
    _expect(each for each in opened if _may_have_moved(each, ref))
    return [_with_latest(each, ref) for each in opened]


def _may_have_moved(comparison: UpstreamComparison, ref: str | None) -> bool:
    source = comparison.source
    return bool(source and (ref or not source.is_still_at(comparison.entry)))


def _expect(comparisons: Iterable[UpstreamComparison]) -> None:
    """Have each source fetch these skills at once. One that fails says so again for each skill."""
    paths = defaultdict(set)
    for comparison in comparisons:
        if comparison.source and not is_plugin(comparison.name):
            paths[comparison.source].add(comparison.entry.path)
    for source, wanted in paths.items():
        with suppress(SkillchopError):
            source.expect([skill for skill in source.skills() if skill.path in wanted])


def _with_latest(comparison: UpstreamComparison, ref: str | None) -> UpstreamComparison:
    name = comparison.name
    entry = comparison.entry
    source = comparison.source
    if not source:
        return comparison
    yank = None
    try:
        yank = source.yank_of(name, entry)
        latest = source.copy_for(name, entry) if _may_have_moved(comparison, ref) else None
    except SkillchopError as failure:
        return UpstreamComparison(name, entry, failure=failure, yank=yank)
    return UpstreamComparison(name, entry, source, latest, yank=yank)


def plan_update(
    session: Session, names: Sequence[str], skipped: Collection[str], ref: str | None, pool: JobPool
) -> ImportPlan:
    """Plan to update each skill that changed upstream. Raise `Obstacles` unless each can be."""
    destination = session.destination
    comparisons = compare(session, names, skipped, ref)
    failures = [each.failure for each in comparisons if each.failure]
    for failure in failures:
        if isinstance(failure, DecisionNeeded):
            raise failure
    findings = Findings(_check_failures(session, comparisons))
    refused = [each.name for each in comparisons if each.failure]
    _expect(each for each in comparisons if not each.latest)  # `_amended` reads those too.
    steps = []
    amended = {}
    for comparison in comparisons:
        if not comparison.source:
            continue
        try:
            if comparison.latest and (ref or comparison.state == "changed"):
                steps.append(_merged(session, comparison, comparison.source, comparison.latest))
            elif entry := _amended(session, comparison, comparison.source):
                amended[comparison.name] = entry
        except InvalidSource as invalid:
            findings += invalid.diagnostics
            refused.append(comparison.name)
    checked = check_steps(destination, steps, check_aliases, pool)
    findings += checked.findings
    refused += checked.refused
    if errors := errors_in(findings):
        code = failures[0].code if failures else "invalid_input"
        raise Obstacles(code, "updated", refused, errors)
    warnings = [*findings, *check_ignored(destination, checked.steps)]
    passed_over = [(name, "you left it out") for name in sorted(set(skipped))]
    return ImportPlan(checked.steps, warnings, passed_over, amended=amended)


def hold_for_powers(plan: ImportPlan, accepted: Collection[str]) -> DecisionNeeded | None:
    """Return the decision that is needed if a skill gains powers that nobody accepted."""
    gaining = [step.name for step in plan.steps if step.diff.powers_added]
    held = [name for name in gaining if name not in accepted]
    if not held:
        return None
    message = f"nothing was updated, because of the new powers of {some_of(held)}"
    options = " ".join(f"--accept-powers {name}" for name in held)
    hint = f"review them with --diff, then add {options}"
    return DecisionNeeded("skillchop.new_powers", message, hint=hint, data={"held": held})


def _check_failures(
    session: Session, comparisons: Sequence[UpstreamComparison]
) -> Iterator[Diagnostic]:
    """Yield each failure once, though a source that cannot be read fails all of its skills."""
    told = set()
    for comparison in comparisons:
        failure = comparison.failure
        if not failure or failure in told:
            continue
        told.add(failure)
        yield from failure.diagnostics
        at = session.destination.imports.locations[comparison.name]
        message = f"{comparison.name}: {failure.message}"
        if comparison.yank:
            message += f"; {comparison.yank}"
        yield error("import.unavailable", at=at, message=message, hint=failure.hint)


def _amended(
    session: Session, comparison: UpstreamComparison, source: ImportSource
) -> Import | None:
    """Return the entry of a skill that is up to date, if the entry itself is not."""
    imported = comparison.entry
    now = (comparison.latest or source.copy_for(comparison.name, imported)).entry
    entry = replace(imported, repository=_repository_after(session, imported, now))
    if now.has_files_of(imported):
        entry = replace(entry, lf_fingerprint=now.lf_fingerprint, release=now.release)
    if entry == imported:
        return None
    return entry


def _repository_after(session: Session, imported: Import, now: Import) -> str | None:
    """The source's own address stays only while it is public. The maintainer wrote any other."""
    if imported.repository == now.repository:
        return session.if_public(imported.repository)
    return imported.repository


def _merged(
    session: Session, comparison: UpstreamComparison, source: ImportSource, latest: UpstreamCopy
) -> ImportStep:
    """Return the step that merges upstream's copy into ours. Raise if something is in its way."""
    destination = session.destination
    name = comparison.name
    imported = comparison.entry
    folder = destination.folder_of(name) or ""
    kind, _ = split_name(name)
    if not inside(folder, kind.plural):
        message = f"`import` changes nothing outside {kind.plural}/"
        hint = f"move the {kind} back there"
        at = Location(join(folder, kind_of(name).entry_file))
        raise InvalidSource.of("import.conflict", at=at, message=message, hint=hint)
    if left := list(ConflictMarks(imported.fingerprint).check_folder(destination.checkout, folder)):
        raise InvalidSource(*left)

    scratch = session.scratch
    shipped = destination.shipped_files(name, folder)
    base = session.original_of(name, imported, source, shipped)
    upstream_names = {*(base or NO_FILES).digests, *latest.files.digests}
    unshipped = destination.other_files(folder, upstream_names - shipped.digests.keys(), scratch)
    ours = PackageFiles.of({**shipped.contents, **unshipped.contents})
    result = merge(base, ours, latest.files, ConflictMarks(latest.entry.fingerprint), scratch)
    entry = replace(latest.entry, repository=_repository_after(session, imported, latest.entry))
    step = ImportStep(
        replace(latest, entry=entry),
        folder,
        before=ours,
        after=result.as_upstream,
        marked=result.marked,
        imported_version=version_of(name, base or ours),
        yank=comparison.yank,
    )
    findings = Findings()
    for blocked in destination.blocked(step):
        message = "upstream has a file here, and a link, file or folder of yours is in its way"
        at = Location(join(folder, blocked))
        findings.error("import.conflict", at=at, message=message, hint="move yours elsewhere")
    if findings:
        raise InvalidSource(*findings)
    return step
