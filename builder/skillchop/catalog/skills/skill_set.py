"""Read many skills at once, and check what holds only among them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from posixpath import join
from typing import NamedTuple

from msgspec import structs

from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import FileSelection, Selector
from skillchop.catalog.imports import with_upstreams
from skillchop.catalog.skills import outside
from skillchop.catalog.skills.files import Licenses, files_of
from skillchop.catalog.skills.read import read_skill
from skillchop.catalog.skills.unfinished import check_requirements
from skillchop.diagnostics import Diagnostic, error, some_of, warning
from skillchop.errors import Findings, InvalidSource
from skillchop.jobs.pool import JobPool
from skillchop.model.sources import Package, SourceFile
from skillchop.package.licensing import licensing_of_skill


class Reading(NamedTuple):
    """What came of reading one skill or plugin, which is None if it cannot be made out."""

    package: Package | None
    findings: Findings
    selection: FileSelection | None


def read_skills(
    selector: Selector,
    skill_files: Iterable[str],
    languages: Sequence[str],
    pool: JobPool,
    stage: str = "skills",
) -> dict[str, Reading]:
    """Read the skills, and return them by skill file. A `stage` caches only its last call."""
    takers = {path: partial(files_of, selector, path, languages) for path in skill_files}
    return read_packages(selector.checkout, takers, read_skill, languages, pool, stage)


def read_packages(
    checkout: Checkout,
    takers: Mapping[str, Callable[[Findings], tuple[tuple[SourceFile, ...], FileSelection]]],
    read: Callable[..., tuple[Package | None, list[Diagnostic]]],
    languages: Sequence[str],
    pool: JobPool,
    stage: str,
) -> dict[str, Reading]:
    """Take each package's files, and `read` them in a job."""
    findings = {key: Findings() for key in takers}
    pool.expect(stage, len(findings))
    jobs = {}
    selections = {}
    for key, take in takers.items():
        with findings[key].caught():
            files, selections[key] = take(findings[key])
            jobs[key] = partial(read, files, tuple(languages), checkout.repository_prefix)
    packages = {}
    licenses = Licenses(checkout)
    for key, outcome in zip(jobs, pool.attempt(stage, list(jobs.values())), strict=True):
        with findings[key].caught():
            if isinstance(outcome, InvalidSource):
                raise outcome
            package, problems = outcome
            findings[key] += problems
            packages[key] = package  # It stays, even if the licence above it is refused.
            if package:
                inherited = licenses.inherited_by(package.folder, package.license)
                packages[key] = structs.replace(package, inherited_license=inherited)
    return {key: Reading(packages.get(key), findings[key], selections.get(key)) for key in findings}


def check_together(
    checkout: Checkout, skills: Sequence[Package], plugins: Sequence[Package], findings: Findings
) -> list[Package]:
    """Check what holds only among packages, and return each with what it refers to or copies."""
    findings += check_names([*skills, *plugins])
    findings += check_requirements(skills)
    connected = outside.connect(checkout, skills, findings, plugins)
    return with_upstreams(checkout, [*connected, *plugins], findings)


def check_names(skills: Sequence[Package]) -> Iterator[Diagnostic]:
    """Check that no name or alias is used twice. A name has the first claim."""
    owners: dict[str, Package] = {}
    claims = [(skill.name, skill) for skill in skills if skill.name]
    claims += [(alias, skill) for skill in skills for alias in skill.aliases]
    for name, skill in claims:
        if name.lower() in owners:
            message = f"`{name}` already names the {skill.kind} at {owners[name.lower()].at}"
            hint = "rename one, or put one under `exclude` in catalog/skills.yaml"
            yield error("skill.name-repeated", at=skill.at, message=message, hint=hint)
        owners.setdefault(name.lower(), skill)


def check_licenses(skills: Sequence[Package]) -> Iterator[Diagnostic]:
    """Warn once for each file and declared licence that disagree, at the first such skill."""
    conflicts: defaultdict[tuple[str | None, str | None, str], list[Package]] = defaultdict(list)
    for skill in skills:
        licensing = licensing_of_skill(skill)
        if licensing.has_conflict:
            file = licensing.files[0]
            path = join(skill.folder, file.path)
            if skill.inherited_license and file is licensing.inherited:
                path = skill.inherited_license.path
            conflicts[licensing.name, file.name, path].append(skill)
    for (declared, held, path), alike in conflicts.items():
        names = some_of([skill.name for skill in alike], 3)
        message = f"the licence of {names} is declared as {declared}, but {path} ships with "
        message += f"{'it' if len(alike) == 1 else 'them'} and is {held}"
        hint = "correct `license`, or put the declared terms into a LICENSE in the "
        hint += f"{alike[0].kind}'s folder"
        at = alike[0].license_at or alike[0].at
        yield warning("skill.license-conflict", at=at, message=message, hint=hint)


def check_languages(skills: Sequence[Package], languages: Sequence[str]) -> Iterator[Diagnostic]:
    """Warn once for each language that skills are written in, and that the catalog lacks."""
    by_language: defaultdict[str, list[Package]] = defaultdict(list)
    for skill in skills:
        if skill.unlisted_language:
            by_language[skill.unlisted_language].append(skill)
    for tag, alike in by_language.items():
        names = some_of([skill.name for skill in alike], 3)
        label = alike[0].document.language
        message = f"the text of {names} seems to be in `{tag}`, but is labelled `{label}`"
        is_most = 2 * len(alike) > len(skills)
        mended = (tag, *languages) if is_most else (*languages, tag)
        hint = (
            f"for a site in that language, write `languages: [{', '.join(mended)}]` in "
            f"catalog/site.yaml and add catalog/strings/{tag}.yaml; or, to label only the text, "
            f"under `metadata:` in each SKILL.md write  language: {tag}"
        )
        yield warning("skill.language-unlisted", at=alike[0].at, message=message, hint=hint)
