"""Check the steps of an import by the rules of a build, and against what the catalog holds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from posixpath import basename, dirname, join

from msgspec import structs

from skillchop.catalog.files.ignores import rules_in
from skillchop.catalog.leaks.waivers import waive
from skillchop.catalog.plugins.read import read_plugin
from skillchop.catalog.registry import text as registry_text
from skillchop.catalog.skills.outside import connect
from skillchop.catalog.skills.read import read_skill
from skillchop.catalog.skills.skill_set import check_names
from skillchop.diagnostics import Diagnostic, Location, error, errors_in, some_of, warning
from skillchop.errors import Findings, InvalidSource
from skillchop.formats.licenses import is_license_file
from skillchop.fs.paths import inside, parents
from skillchop.jobs.pool import JobPool
from skillchop.model import PLUGIN_MANIFEST, Kind, id_of, package_name
from skillchop.model.powers import Power
from skillchop.model.sources import Package
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import kind_of
from skillchop.policy import layers
from skillchop.policy.subjects import Subject, subject_of
from skillchop.publish.imports.copies import on_disk
from skillchop.publish.imports.destination import Destination
from skillchop.publish.imports.plan import ImportStep
from skillchop.publish.imports.plugin_skills import with_skills_listed

NameCheck = Callable[[Destination, ImportStep], Iterator[Diagnostic]]


@dataclass(frozen=True)
class CheckedSteps:
    """The steps whose packages could be read, with all that is wrong with any step."""

    steps: list[ImportStep]
    findings: Findings
    refused: list[str]
    """The name of each step that has an error."""


def check_steps(
    destination: Destination, steps: Sequence[ImportStep], check_name: NameCheck, pool: JobPool
) -> CheckedSteps:
    """Read each package as it would be in the catalog, and check it by every rule."""
    reviewed, findings = _review(destination, steps, pool)
    findings += _check_policy(destination, reviewed)
    reviewed = with_skills_listed(reviewed, destination, pool, findings)
    at_fault = {folder for problem in errors_in(findings) for folder in parents(problem.at.path)}
    refused = [step.name for step in steps if step.folder in at_fault]
    for step in reviewed:
        if clashes := list(check_name(destination, step)):
            findings += clashes
            refused.append(step.name)
    return CheckedSteps(reviewed, findings, refused)


def check_new(destination: Destination, step: ImportStep) -> Iterator[Diagnostic]:
    """Check that a new package's folder, name and aliases are free."""
    taken = [destination.owners[name] for name in step.names if name in destination.owners]
    if not destination.is_free(step.name):
        taken.append(step.folder)
    if taken:
        message = f"the catalog already has this name or folder, so {step.name} cannot come in"
        entry = step.copy.entry
        known = destination.imports.entries.get(step.name)
        if known and (known.address, known.path) == (entry.address, entry.path):
            hint = f"run `skillchop import --update {step.name}`"
        else:
            hint = f"import it alone, and add --as {_free_name(destination, step.name)}"
        yield error("import.name-taken", at=Location(taken[0]), message=message, hint=hint)


def check_aliases(destination: Destination, step: ImportStep) -> Iterator[Diagnostic]:
    """Check that an update takes no name of another skill."""
    for name in step.names:
        if name in destination.owners and dirname(destination.owners[name]) != step.folder:
            at = Location(destination.owners[name])
            message = f"{step.name} now claims `{name}` too"
            hint = "rename or remove the catalog's own skill"
            yield error("import.name-taken", at=at, message=message, hint=hint)


def check_ignored(destination: Destination, steps: Sequence[ImportStep]) -> Iterator[Diagnostic]:
    """Warn of new files that `git add` would pass over, so that they would never ship."""
    paths = [join(s.folder, name) for s in steps for name in s.diff.changes.files_added]
    if not destination.checkout.git or not paths:
        return
    by_ours = destination.checkout.git.would_ignore(*paths)
    by_theirs = {path for step in steps for path in _ignored_by_the_skill(step)}
    ignored = sorted(by_theirs.intersection(paths).union(by_ours))
    if ignored:
        message = f"git would ignore {some_of(ignored)}"
        hint = "add them with `git add --force`, or they are not published"
        yield warning("import.ignored", at=Location(ignored[0]), message=message, hint=hint)


def check_excluded(destination: Destination, steps: Sequence[ImportStep]) -> Iterator[Diagnostic]:
    """Warn of new packages that the registry would keep out of the catalog."""
    path = destination.registry_path
    if not path:
        return
    folders = {file: dirname(file) for step in steps for file in step.listed_skill_files}
    for step in steps:
        if step.kind is Kind.PLUGIN:
            folders |= dict.fromkeys((step.name, join(step.folder, PLUGIN_MANIFEST)), step.folder)
    for excluded, at in registry_text.exclusions(destination.text_of(path), path, list(folders)):
        message = f"this line excludes {folders[excluded]}, so it would not be published"
        yield warning("import.excluded", at=at, message=message, hint="narrow or remove it")


def _review(
    destination: Destination, steps: Sequence[ImportStep], pool: JobPool
) -> tuple[list[ImportStep], Findings]:
    """Read each skill as it would be in the catalog, where the catalog's waivers apply to it."""
    checkout = destination.checkout
    languages = destination.settings.languages
    prefix = checkout.repository_prefix
    jobs = [partial(_read, s.kind, s.folder, s.before, s.after, languages, prefix) for s in steps]
    findings = Findings(finding for step in steps for finding in step.copy.findings)
    reviewed = []
    for step, outcome in zip(steps, pool.attempt("imports", jobs, use_cache=False), strict=True):
        if isinstance(outcome, InvalidSource):
            findings += outcome.diagnostics
            continue
        package, problems, powers_before, powers_after = outcome
        findings += problems
        before = step.before.with_powers(powers_before)
        after = step.after.with_powers(powers_after)
        reviewed.append(replace(step, before=before, after=after, package=package))
    packages = [step.package for step in reviewed if step.package]
    findings += check_names(packages)
    connect(checkout, [each for each in packages if each.kind is Kind.SKILL], findings)
    left = waive(findings, destination.settings.waivers)
    return reviewed, Findings(finding for finding in left if finding.code != "allow.unused")


def _check_policy(destination: Destination, steps: Sequence[ImportStep]) -> Iterator[Diagnostic]:
    rulebook = layers.for_imports(destination.root)
    if not rulebook:
        return
    for step in steps:
        if refusal := rulebook.refusal_of(_subject_of(step)):
            yield from refusal.findings(Location(join(step.folder, kind_of(step.name).entry_file)))


def _free_name(destination: Destination, name: str) -> str:
    return next(filter(destination.is_free, (f"{name}-{number}" for number in count(2))))


def _ignored_by_the_skill(step: ImportStep) -> Iterator[str]:
    """Yield what upstream tracks in spite of a `.gitignore` that comes with the skill."""
    names = step.after.digests
    for gitignore in names:
        if basename(gitignore) == ".gitignore":
            rules = rules_in(step.after.require(gitignore))
            for name in names:
                below = inside(name, dirname(gitignore))
                if below and rules.match_file(below):
                    yield join(step.folder, name)


def _subject_of(step: ImportStep) -> Subject:
    """Return the result of a step, which is also known by upstream's name and fingerprints."""
    copy = step.copy
    names = [package_name(step.kind, id_of(name)) for name in step.names]
    names.append(copy.entry.upstream_name or step.name)
    subject = subject_of(step.name, None, step.after, copy.origin, copy.dossier, names)
    # Upstream's fingerprint does not cover a licence that it only inherits.
    own = {name: digest for name, digest in copy.original.digests.items() if not _is_legal(name)}
    fingerprints = {
        copy.original.fingerprint,
        PackageFiles(own).fingerprint,
        copy.entry.release or "",
    }
    return structs.replace(subject, other_fingerprints=fingerprints)


def _is_legal(name: str) -> bool:
    return "/" not in name and (is_license_file(name) or name.upper().startswith("NOTICE"))


def _read(
    kind: Kind,
    folder: str,
    before: PackageFiles,
    after: PackageFiles,
    languages: tuple[str, ...],
    prefix: str,
) -> tuple[Package | None, list[Diagnostic], tuple[Power, ...], tuple[Power, ...]]:
    """Return the package as it would be in `folder`, its problems, and both sides' powers."""
    placed = [
        structs.replace(file, path=join(folder, name)) for name, file in on_disk(after).items()
    ]
    read = read_plugin if kind is Kind.PLUGIN else read_skill
    package, problems = read(tuple(placed), languages, prefix)
    return package, problems, before.powers, after.powers
