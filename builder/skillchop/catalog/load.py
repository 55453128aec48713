"""Read a whole catalog, and find every problem in one run."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct, structs

from skillchop import limits
from skillchop.catalog.collections.read import read_collections, with_collections
from skillchop.catalog.declarations import DeclaredFields
from skillchop.catalog.files.checkout import YAML_SUFFIXES, Checkout
from skillchop.catalog.files.selection import FileSelection, Selector
from skillchop.catalog.glossary import read_glossary
from skillchop.catalog.leaks.check import check_published
from skillchop.catalog.plugins.find import PluginFinder
from skillchop.catalog.plugins.listed import listed_plugins, read_plugins
from skillchop.catalog.plugins.manifest import PluginSource
from skillchop.catalog.registry.read import (
    REGISTRY,
    Registry,
    check_unlisted,
    is_internal,
    namesakes_in,
    read_registry,
)
from skillchop.catalog.research import datasets, methods
from skillchop.catalog.settings import SITE, read_settings
from skillchop.catalog.skills import skill_set
from skillchop.catalog.theme import read_theme
from skillchop.catalog.tools.files import TOOLS_FOLDER, ToolFile, read_tool_files
from skillchop.catalog.tools.read import read_tools
from skillchop.catalog.tools.skills import read_entrypoint_skills
from skillchop.catalog.translations import with_stale_marks
from skillchop.diagnostics import Diagnostic, Location, errors_in
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs.paths import parents
from skillchop.jobs.pool import JobPool
from skillchop.model.sources import Catalog, Package, Settings, Tool
from skillchop.policy import layers

_log = logging.getLogger(__name__)

_OWN_FOLDERS = ("catalog", "methods")


class Sources(Struct, frozen=True):
    """A checkout as it was read, errors and all."""

    checkout: Checkout
    catalog: Catalog
    findings: Sequence[Diagnostic]
    """No waiver has been applied to them."""
    readings: Mapping[str, skill_set.Reading]
    """Every listed package, even one that cannot be made out: by skill file, or a plugin's key."""
    plugins: Mapping[str, PluginSource]
    """By key."""
    tool_declarations: Mapping[str, DeclaredFields | None]
    """By path. None for a file that cannot be parsed."""
    method_skill_files: Mapping[str, Sequence[str]]
    """By method."""
    collection_declarations: Sequence[DeclaredFields]


class _EntryLists(Struct, frozen=True):
    """The files that say which entries there are."""

    registry: Registry
    method_index: list[methods.IndexedMethod]
    tool_files: Sequence[ToolFile]
    tool_ids: Mapping[str, str]
    are_whole: bool
    """False after an error, since the faulty line may be what lists an entry."""


def load(root: Path, pool: JobPool) -> Sources:
    """Read the catalog at `root`. What has an error that no waiver lifts must not be published."""
    checkout = Checkout(root)
    findings = Findings()
    settings = read_settings(checkout, findings)
    listed = _read_lists(checkout, findings)
    selector = Selector(checkout, listed.registry.excluded, settings.ignore)
    plugin_sources, plugin_readings = _read_plugins(selector, settings, listed, pool, findings)
    plugins = [reading.package for reading in plugin_readings.values() if reading.package]
    readings = _read_skills(selector, settings, listed, plugin_readings, pool, findings)
    by_skill_file = {path: reading.package for path, reading in readings.items()}
    readings |= plugin_readings
    skills = [skill for skill in by_skill_file.values() if skill]
    packages = skill_set.check_together(checkout, skills, plugins, findings)
    findings += skill_set.check_languages(skills, settings.languages)
    findings += skill_set.check_licenses(packages)

    dataset_set = datasets.read_datasets(checkout, settings, by_skill_file, findings)
    tools = read_tools(
        checkout, settings, listed.tool_files, by_skill_file, dataset_set.skill_ids, pool, findings
    )
    all_methods = methods.read_methods(
        checkout, settings, listed.method_index, by_skill_file, listed.tool_ids, pool, findings
    )
    _check_count(sum(map(len, (packages, tools, all_methods, dataset_set.datasets))))
    theme = read_theme(checkout, settings.languages, pool, findings)
    findings += _check_shared_files(checkout, packages)
    glossary = read_glossary(checkout, findings)
    declared_collections = read_collections(checkout, findings)

    selections = {
        skill.name: selection for skill, _, selection in readings.values() if skill and selection
    }
    watched = {name: _watched(checkout, selection) for name, selection in selections.items()}
    uncommitted = _uncommitted(checkout, packages, watched)
    packages = _with_revisions(checkout, packages, tools, watched)
    catalog = Catalog(
        settings=settings,
        skills=(),
        tools=tools,
        methods=all_methods,
        datasets=dataset_set.datasets,
        theme=theme,
        glossary=glossary,
        left_out={name: tuple(selection.left_out) for name, selection in selections.items()},
        uncommitted=uncommitted,
    ).with_packages(packages)
    has_every_entry = not errors_in(findings) or _has_all(catalog, listed, len(readings))
    catalog = with_collections(catalog, declared_collections, findings, is_whole=has_every_entry)
    return Sources(
        checkout=checkout,
        catalog=with_stale_marks(catalog, checkout.git, findings),
        findings=findings,
        readings=readings,
        plugins=plugin_sources,
        tool_declarations=_tool_declarations(checkout, listed),
        method_skill_files={
            each.declaration.get("method_id"): each.skill_files for each in listed.method_index
        },
        collection_declarations=declared_collections,
    )


def _read_lists(checkout: Checkout, findings: Findings) -> _EntryLists:
    registry = _registry(checkout, findings)
    method_index = methods.read_index(checkout, registry.excluded, findings)
    tool_files, tool_ids = read_tool_files(checkout, findings)
    are_whole = not errors_in(findings)
    return _EntryLists(registry, method_index, tool_files, tool_ids, are_whole)


def _read_plugins(
    selector: Selector, settings: Settings, listed: _EntryLists, pool: JobPool, findings: Findings
) -> tuple[dict[str, PluginSource], dict[str, skill_set.Reading]]:
    """Return the registry's plugins, and what came of reading each, by key."""
    if not listed.registry.plugin_lines:
        return {}, {}
    finder = PluginFinder(selector.checkout, repository=settings.repository)
    plugins = listed_plugins(finder, listed.registry, findings)
    readings = read_plugins(selector, finder, plugins.values(), settings.languages, pool)
    findings += (problem for reading in readings.values() for problem in reading.findings)
    return plugins, readings


def _read_skills(
    selector: Selector,
    settings: Settings,
    listed: _EntryLists,
    plugins: Mapping[str, skill_set.Reading],
    pool: JobPool,
    findings: Findings,
) -> dict[str, skill_set.Reading]:
    """Read the skills of the registry, and those that a method maps or a tool runs."""
    checkout = selector.checkout
    excluded = listed.registry.excluded
    method_skills = {path for method in listed.method_index for path in method.skill_files}
    mapped = {path for path in method_skills if not is_internal(checkout, path)}
    skill_files = sorted({*listed.registry.listed, *mapped})
    _check_count(len(skill_files))

    read = partial(skill_set.read_skills, selector, languages=settings.languages, pool=pool)
    readings = read(skill_files)
    read_unlisted = partial(read, stage="unlisted skills")
    readings |= read_entrypoint_skills(
        checkout, listed.tool_files, readings, excluded, read_unlisted, findings
    )
    if listed.are_whole:
        skills = [reading.package for reading in readings.values() if reading.package]
        packages = [reading.package for reading in plugins.values() if reading.package]
        findings += check_unlisted(checkout, readings, excluded | namesakes_in(packages, skills))
    findings += (problem for reading in readings.values() for problem in reading.findings)
    return readings


def _has_all(catalog: Catalog, listed: _EntryLists, skill_files: int) -> bool:
    """Return whether every entry could be made out, whatever errors it has."""
    return (
        listed.are_whole
        and len(catalog.packages) == skill_files
        and len(catalog.tools) == len(listed.tool_ids)
        and len(catalog.methods) == len(listed.method_index)
    )


def _tool_declarations(checkout: Checkout, listed: _EntryLists) -> dict[str, DeclaredFields | None]:
    opened = (path for path in checkout.opened if path.startswith(f"{TOOLS_FOLDER}/"))
    return dict.fromkeys(opened) | {tool.file.path: tool.declaration for tool in listed.tool_files}


def _registry(checkout: Checkout, findings: Findings) -> Registry:
    with findings.caught():
        if path := checkout.yaml_named(REGISTRY):
            return read_registry(checkout, path, findings)
        if not checkout.yaml_named(methods.INDEX) and not checkout.yaml_in(TOOLS_FOLDER):
            message = f"{checkout.root} has no {REGISTRY}.yaml"
            hint = "run `skillchop init` there, or name a catalog with --root or --from"
            raise SkillchopError("missing_context", message, hint=hint)
    return Registry()


def _check_count(count: int) -> None:
    _log.debug("the catalog has at least %d entries", count)
    if count > limits.CATALOG_ENTRIES:
        at = Location(f"{REGISTRY}.yaml")
        message = f"the catalog has {count:,} entries; the limit is {limits.CATALOG_ENTRIES:,}"
        hint = "split it into several catalogs"
        raise InvalidSource.of("limit.catalog-entries", at=at, message=message, hint=hint)


def _check_shared_files(checkout: Checkout, skills: Iterable[Package]) -> Iterator[Diagnostic]:
    """Check the files that belong to no one entry."""
    try:
        layers.for_imports(checkout.root)  # So that `validate` reports a broken policy.
    except InvalidSource as invalid:
        yield from invalid.diagnostics
    licenses = (skill.inherited_license for skill in skills)
    settings = (checkout.opened.get(SITE + suffix) for suffix in YAML_SUFFIXES)
    for file in set(filter(None, (*licenses, *settings))):
        yield from check_published(file, file.read())


def _with_revisions(
    checkout: Checkout,
    skills: Sequence[Package],
    tools: Iterable[Tool],
    watched: Mapping[str, Sequence[str]],
) -> list[Package]:
    if not checkout.git:
        return list(skills)
    with_tools = {name: list(paths) for name, paths in watched.items()}
    for tool in tools:
        if tool.skill in with_tools:
            with_tools[tool.skill] += [tool.file.path, *checkout.behind(tool.file.path)]
    revisions = checkout.git.revisions(with_tools)
    return [structs.replace(skill, revision=revisions[skill.name]) for skill in skills]


def _uncommitted(
    checkout: Checkout, skills: Iterable[Package], watched: Mapping[str, Sequence[str]]
) -> tuple[str, ...]:
    if not checkout.git:
        return ()
    sources = {*_OWN_FOLDERS, *checkout.opened, *checkout.followed}
    sources.update(*watched.values())
    sources.update(skill.inherited_license.path for skill in skills if skill.inherited_license)
    sources.update(*map(checkout.git.untracked_in, _OWN_FOLDERS))
    return tuple(checkout.git.uncommitted(sources))


def _watched(checkout: Checkout, selection: FileSelection) -> list[str]:
    """A package that shares its folder, as one at the root does, has its own files stand for it."""
    if (selection.folder and not selection.is_partial) or not checkout.git:
        return [selection.folder, *selection.watched]
    left_out = {file.name.rstrip("/") for file in selection.left_out}
    names = {path: selection.name_of(path) for path in checkout.git.deleted()}
    deleted = [path for path, name in names.items() if name and left_out.isdisjoint(parents(name))]
    return [*selection.paths, *deleted, *selection.watched]
