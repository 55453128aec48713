"""Plan the import of new skills and plugins."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from skillchop.catalog.discovery import FoundPackage
from skillchop.catalog.imports import folder_of
from skillchop.diagnostics import errors_in, suggestion
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs import shell
from skillchop.jobs.pool import JobPool
from skillchop.model import Kind, is_plugin, package_name, split_name
from skillchop.package.files import NO_FILES
from skillchop.publish.imports.addresses import address_of_plugin
from skillchop.publish.imports.checks import check_excluded, check_ignored, check_new, check_steps
from skillchop.publish.imports.plan import ImportPlan, ImportStep, LeftBehind, Obstacles
from skillchop.publish.imports.session import Session
from skillchop.publish.imports.sources import ImportSource
from skillchop.publish.imports.write import declarations_after


def plan_import(
    session: Session,
    source: ImportSource,
    names: Sequence[str],
    pool: JobPool,
    *,
    skipped: Collection[str],
    new_id: str | None,
) -> ImportPlan:
    """Plan to import the named packages, or else all skills. Raise unless each can come in."""
    destination = session.destination
    pointed_to = [name for name in dict.fromkeys(names) if _is_elsewhere(source, name)]
    wanted, passed_over = _choose(source, names, skipped, pointed_to)
    source.expect(wanted)
    origins = [(source, found, found.name) for found in wanted]
    origins += ((*_follow(session, source, name), name) for name in pointed_to)
    findings = Findings()
    steps = []
    refused = []
    imported = set() if names else destination.imported_from(source.address.recorded)
    for origin, found, name in origins:
        if found.name in imported:
            passed_over.append((name, "it is already imported"))
            wanted.remove(found)
            continue
        try:
            copy = origin.copy(found, package_name(found.kind, new_id) if new_id else name)
        except InvalidSource as invalid:
            findings += invalid.diagnostics
            refused.append(name)
        else:
            entry = replace(copy.entry, repository=session.if_public(copy.entry.repository))
            copy = replace(copy, entry=entry)
            steps.append(ImportStep(copy, folder_of(copy.name), NO_FILES, copy.files))
    checked = check_steps(destination, steps, check_new, pool)
    findings += checked.findings
    refused += checked.refused
    if errors_in(findings):
        obstacles = Obstacles("invalid_input", "imported", refused, findings)
        if not names:
            options = " ".join(f"--skip={shell.quote(name)}" for name in obstacles.names)
            obstacles.hint = f"to import the others, add {options}"
        raise obstacles
    findings += check_ignored(destination, checked.steps)
    findings += check_excluded(destination, checked.steps)
    left_behind = _left_behind(source, wanted)
    plan = ImportPlan(checked.steps, findings, passed_over, left_behind=left_behind)
    declarations_after(destination, plan)  # A registry that cannot grow is refused now.
    return plan


def _is_elsewhere(source: ImportSource, name: str) -> bool:
    return is_plugin(name) and name in source.elsewhere() and not source.named(name)


def _follow(session: Session, source: ImportSource, name: str) -> tuple[ImportSource, FoundPackage]:
    """Open the repository to which a marketplace points, and return it with the plugin there."""
    address = address_of_plugin(source.elsewhere()[name], source.address)
    origin = session.open(address)
    found = origin.named(name)
    if not found:
        message = f"{address.recorded} has no folder {address.folder}, where {name} should be"
        raise SkillchopError("not_found", message, hint="tell the marketplace's owner")
    return origin, found


def _left_behind(source: ImportSource, wanted: Sequence[FoundPackage]) -> list[LeftBehind]:
    skills = defaultdict(list)
    for found in wanted:
        if found.kind is Kind.SKILL:
            for plugin, kinds in source.plugins_around(found).items():
                skills[plugin, tuple(kinds)].append(found.name)
    whole = {found.name for found in wanted}
    return [
        LeftBehind(plugin, names, kinds)
        for (plugin, kinds), names in skills.items()
        if kinds and plugin not in whole
    ]


def _choose(
    source: ImportSource, names: Sequence[str], skipped: Collection[str], others: Collection[str]
) -> tuple[list[FoundPackage], list[tuple[str, str]]]:
    if names:
        return list(dict.fromkeys(_named(source, n) for n in names if n not in others)), []
    _require_skills(source)
    unwanted = {_named(source, name) for name in skipped}
    left = [skill for skill in source.skills() if skill not in unwanted]
    set_aside = [(skill.path, skill.set_aside) for skill in left if skill.set_aside]
    return [skill for skill in left if not skill.set_aside], set_aside


def _require_skills(source: ImportSource) -> None:
    if not source.skills():
        hint = "name a source that has a folder with a SKILL.md"
        if source.plugins() or source.elsewhere():
            hint = "give no name, to list its plugins"
        raise SkillchopError("not_found", f"{source.address.recorded} has no skills", hint=hint)


def _named(source: ImportSource, name: str) -> FoundPackage:
    """A skill's folder names it too, for a source in which two share a name."""
    if named := source.named(name):
        return named
    kind, identifier = split_name(name)
    plugins = [*(plugin.name for plugin in source.plugins()), *source.elsewhere()]
    if kind is Kind.PLUGIN:
        hint = suggestion(name, plugins, "give no name, to list what it has")
        message = f"{source.address.recorded} has no plugin {identifier}"
        raise SkillchopError("not_found", message, hint=hint)
    path = name.replace("\\", "/").removeprefix("./").rstrip("/")
    for skill in source.skills():
        if skill.path == path:
            return skill
    if package_name(Kind.PLUGIN, name) in plugins:
        hint = f"for the plugin, write {shell.quote(package_name(Kind.PLUGIN, name))}"
    else:
        _require_skills(source)
        known = (skill.name for skill in source.skills())
        hint = suggestion(name, known, "give no name, to list its skills")
    raise SkillchopError("not_found", f"{source.address.recorded} has no skill {name}", hint=hint)
