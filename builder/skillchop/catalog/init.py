"""Scan a repository for packages, and write or extend its registry and its collections."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import dirname

from msgspec import structs

from skillchop.catalog.discovery import SetAside, find_skills
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import Selector
from skillchop.catalog.groups.keep import Grouping, earlier_collections, keep_groups
from skillchop.catalog.imports import read_imports
from skillchop.catalog.leaks.secrets import secrets_in
from skillchop.catalog.leaks.waivers import waive
from skillchop.catalog.plugins.offers import PluginOffers, PluginSorter
from skillchop.catalog.registry import renames
from skillchop.catalog.registry.read import (
    REGISTRY,
    Registry,
    is_skill_file,
    registry_of,
    skill_file_in,
    skill_files_in,
    with_real_paths,
)
from skillchop.catalog.registry.text import (
    NAMESAKE_OF,
    extended,
    namesakes_excluded,
    with_plugins,
    without,
)
from skillchop.catalog.research import methods
from skillchop.catalog.settings import DEFAULT_LANGUAGES, SITE, read_settings
from skillchop.catalog.skills.skill_set import read_skills
from skillchop.diagnostics import Diagnostic, errors_in
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import decode
from skillchop.formats.language import language_of
from skillchop.formats.readme import opening_of
from skillchop.formats.yaml import quoted
from skillchop.fs.files import write_atomically
from skillchop.fs.paths import parents
from skillchop.git.anonymous import is_public
from skillchop.git.remotes import forge_address
from skillchop.jobs.pool import JobPool
from skillchop.model import PLUGIN_MANIFEST, Text
from skillchop.model.sources import Package, Settings
from skillchop.package.licensing import licensing_of_skill

_HAN = re.compile("[\u4e00-\u9fff]")
_README = re.compile(r"readme(?:[._-](?:en|zh|cn)[\w-]*)?(?:\.md|\.markdown|\.txt)?", re.IGNORECASE)
_README_START = 50_000
_ONLY_THE_SITE = "/.gitignore\n/site/\n"


@dataclass(frozen=True)
class Scan:
    """What `init` found and wrote. Skills are given by the path of their skill file."""

    provider_id: str
    listed: int
    """How many skills the registry now lists."""
    repository: str | None
    """The address that `init` wrote into the settings, and that will thus be published."""
    added: list[str] = field(default_factory=list)
    moved: dict[str, str] = field(default_factory=dict)
    """The new path of each line that named a renamed or moved skill."""
    still_excluded: set[str] = field(default_factory=set)
    """The moved skills that an `exclude` line names."""
    excluded: dict[str, str] = field(default_factory=dict)
    broken: dict[str, Diagnostic] = field(default_factory=dict)
    proprietary: dict[str, str] = field(default_factory=dict)
    plugins: PluginOffers = field(default_factory=PluginOffers)
    only_in_plugins: list[str] = field(default_factory=list)
    """The new skills that ship in a plugin, and are no entries since others have their names."""
    no_longer_excluded: list[str] = field(default_factory=list)
    """Such skills that an earlier `init` excluded."""
    description: dict[str, str] = field(default_factory=dict)
    """What `init` took from the README into the settings, and what will thus be published."""
    grouping: Grouping = field(default_factory=Grouping)
    written: list[str] = field(default_factory=list)


def initialise(root: Path, pool: JobPool, confirm: Callable[[str], bool] | None = None) -> Scan:
    """Add the new packages below `root` to its registry, and write the settings if it has none.

    `confirm` asks the maintainer a question, if one is there.
    """
    checkout = Checkout(root)
    findings = Findings()
    settings = read_settings(checkout, findings)
    registry = registry_of(checkout, findings)
    errors = errors_in(findings)
    if any(problem.code not in renames.STALE_CODES for problem in errors):
        raise InvalidSource(*errors)

    has_settings = checkout.yaml_named(SITE) is not None
    repository = None if has_settings else _public_remote(checkout)
    scan = Scan(settings.provider_id, len(registry.listed), repository)
    skills = _sort_out(checkout, settings, registry, scan, pool)
    registry_path = checkout.yaml_named(REGISTRY)
    path = registry_path or f"{REGISTRY}.yaml"
    before = _text_of(checkout, path) if registry_path else ""
    text = before
    if errors:
        text = _follow_renames(before, path, errors, skills, scan)
    skills = [skill for skill in skills if skill.document.file.path not in scan.still_excluded]
    listed = {*registry.listed, *(skill.document.file.path for skill in skills)}

    namesakes = namesakes_excluded(text, path)
    namesakes.update(file for file, why in scan.excluded.items() if why.startswith(NAMESAKE_OF))
    excluded = (registry.excluded | scan.excluded.keys() | scan.still_excluded) - namesakes
    selector = Selector(checkout, excluded, settings.ignore)
    earlier = [skill.name for skill in skills if skill.document.file.path in registry.listed]
    collections = earlier_collections(checkout)
    offers = PluginSorter(selector, settings, registry, collections, earlier, confirm).sort_out(
        pool
    )
    if offers.moved:
        text = renames.with_lines(text, offers.moved)
        scan.moved.update(offers.moved.values())
    text = _keep_in_plugins(checkout, offers.listed, namesakes, text, path, scan)
    for plugin in offers.listed:
        if plugin.name in offers.added and _has_proprietary_terms_of_its_own(plugin):
            scan.proprietary[plugin.name] = str(licensing_of_skill(plugin))
    grouping = keep_groups(checkout, skills, settings, offers.listed)
    scan = replace(scan, listed=len(listed), plugins=offers, grouping=grouping)

    after = extended(text, path, scan.added, scan.excluded, _reasons(scan.broken))
    after = with_plugins(after, path, offers.added.values(), _reasons(offers.broken))
    files = {path: after} if after != before else {}
    files |= _mended_methods(checkout, skills, scan) | grouping.files | offers.files
    if not has_settings:
        scan.description.update(_opening_of_the_readme(checkout))
        packages = [*skills, *offers.listed]
        files[f"{SITE}.yaml"] = settings_text(settings, packages, repository, scan.description)
    for path, text in (files | _ignore_file_for_the_site(checkout)).items():
        write_atomically(checkout.root / path, text.encode())
        scan.written.append(path)
    return scan


def _public_remote(checkout: Checkout) -> str | None:
    address = checkout.git and forge_address(checkout.git.remote())
    if address and is_public(address):
        return address
    return None


def _ignore_file_for_the_site(checkout: Checkout) -> dict[str, str]:
    if not checkout.git or checkout.status("dist") or (checkout.root / "dist").exists():
        return {}
    # A package at the root may come to have files of its own there.
    is_package = skill_file_in(checkout, "") or checkout.status(PLUGIN_MANIFEST)
    ours = _ONLY_THE_SITE if is_package else "*\n"
    return {"dist/.gitignore": f"# Built by skillchop.\n{ours}"}


def _reasons(broken: dict[str, Diagnostic]) -> dict[str, str]:
    return {package: f"{problem.code} at {problem.at}" for package, problem in broken.items()}


def _keep_in_plugins(
    checkout: Checkout,
    plugins: Sequence[Package],
    namesakes: Collection[str],
    text: str,
    path: str,
    scan: Scan,
) -> str:
    """Return the registry with no line that would take a namesake out of a listed plugin."""
    held = with_real_paths(checkout, set(skill_files_in(plugins)))
    for skill_file in sorted(held.intersection(namesakes)):
        if scan.excluded.pop(skill_file, None):
            scan.only_in_plugins.append(skill_file)
        else:
            scan.no_longer_excluded.append(skill_file)
    if not scan.no_longer_excluded:
        return text
    return without(
        text, path, lambda key, line: key == "exclude" and line in scan.no_longer_excluded
    )


def _text_of(checkout: Checkout, path: str) -> str:
    return (checkout.root / path).read_bytes().decode()


def _follow_renames(
    text: str, path: str, stale: Sequence[Diagnostic], skills: Sequence[Package], scan: Scan
) -> str:
    """Return the registry with its stale lines mended, or raise unless all can be."""
    new_skills = [skill for skill in skills if skill.document.file.path in scan.added]
    text, moves = renames.mended(text, path, stale, new_skills)
    if len(moves) < len(stale):
        raise InvalidSource(*stale)
    scan.moved.update({move.written: move.skill_file for move in moves})
    for move in (move for move in moves if move.is_exclusion):
        scan.still_excluded.add(move.skill_file)
        if not is_skill_file(move.written):
            folder = dirname(move.skill_file)
            scan.still_excluded.update(new for new in scan.added if folder in parents(new))
    not_new = {*scan.moved.values(), *scan.still_excluded}
    scan.added[:] = [skill_file for skill_file in scan.added if skill_file not in not_new]
    return text


def _mended_methods(checkout: Checkout, skills: Sequence[Package], scan: Scan) -> dict[str, str]:
    """Return the methods' index by its path, if any of its lines could be mended."""
    findings = Findings()
    if not (methods.read_index(checkout, set(), findings) and errors_in(findings)):
        return {}
    path = checkout.yaml_named(methods.INDEX)
    assert path
    text, moves = renames.mended(_text_of(checkout, path), path, findings, skills)
    scan.moved.update({move.written: move.skill_file for move in moves})
    if moves:
        return {path: text}
    return {}


def _new_skill_files(checkout: Checkout, registry: Registry, scan: Scan) -> list[str]:
    """Return the skills that the registry lacks. Those that are set aside go into `scan`."""
    known = with_real_paths(checkout, {*registry.excluded, *registry.listed})
    imported = read_imports(checkout).folders
    new = []
    for path, set_aside in find_skills(checkout, registry.excluded).items():
        # A skill nested in an import is part of that copy, which excluding it would change.
        is_in_an_import = not imported.isdisjoint(parents(dirname(path)))
        if path in known or is_in_an_import:
            continue
        if set_aside is SetAside.INTERNAL:
            scan.excluded[path] = "it says metadata.internal: true"
        elif set_aside:
            scan.excluded[path] = set_aside.value
        else:
            new.append(path)
    return new


def _sort_out(
    checkout: Checkout, settings: Settings, registry: Registry, scan: Scan, pool: JobPool
) -> list[Package]:
    """Put each new skill into one part of `scan`, and return those that are then listed."""
    candidates = [*registry.listed, *_new_skill_files(checkout, registry, scan)]
    excluded = registry.excluded | scan.excluded.keys()
    selector = Selector(checkout, excluded, settings.ignore)
    results = read_skills(selector, candidates, settings.languages, pool)
    owners: dict[str, str] = {}
    skills = []
    for path, (skill, problems, _) in results.items():
        names = []
        if skill:
            names = [name.lower() for name in (skill.name, *skill.aliases)]
        if path not in registry.listed:
            if errors := errors_in(waive(problems, settings.waivers)):
                scan.broken[path] = errors[0]
                continue
            if owner := next((owners[name] for name in names if name in owners), None):
                scan.excluded[path] = f"{NAMESAKE_OF} {owner}"
                continue
            scan.added.append(path)
            if skill and _has_proprietary_terms_of_its_own(skill):
                scan.proprietary[path] = str(licensing_of_skill(skill))
        owners |= dict.fromkeys(names, path)
        if skill:
            skills.append(skill)
    scan.added.sort()
    return skills


def _has_proprietary_terms_of_its_own(skill: Package) -> bool:
    """The repository's own licence is left out, since that is its owner's to give."""
    return licensing_of_skill(structs.replace(skill, inherited_license=None)).is_proprietary


def _languages_of(skills: Sequence[Package]) -> Sequence[str]:
    """Put Chinese first if most skills are described in it. A character counts as a word."""
    texts = [next(iter(skill.description.values())) for skill in skills if skill.description]
    chinese = sum(len(_HAN.findall(text)) > len(re.findall("[A-Za-z]+", text)) for text in texts)
    if 2 * chinese > len(texts):
        return ("zh", "en")
    return DEFAULT_LANGUAGES


def _opening_of_the_readme(checkout: Checkout) -> Text:
    """Return how the README and its translation open, unless that may hold a secret."""
    openings: dict[str, str] = {}
    for name in sorted(filter(_README.fullmatch, checkout.entries("")), key=len):
        with suppress(InvalidSource):
            start = decode(checkout.file(name).read(), name)[:_README_START]
            opening = opening_of(start)
            if opening and not secrets_in(opening.encode()):
                openings.setdefault(language_of(opening, DEFAULT_LANGUAGES), opening)
    return openings


def settings_text(
    settings: Settings,
    skills: Sequence[Package],
    repository: str | None,
    description: Text | None = None,
) -> str:
    """Return the text of a new `site.yaml`."""
    description_lines = "# description: What the catalog is for"
    if description:
        translations = (f"\n  {tag}: {quoted(text)}" for tag, text in description.items())
        description_lines = "description:  # from the README" + "".join(translations)
    languages = ", ".join(_languages_of(skills))
    repository_line = "# repository: https://github.com/example/skills"
    if repository:
        repository_line = f"repository: {quoted(repository)}"
    return f"""\
schema_version: 1
# Clients know the catalog by this id. Choose it before the first release.
provider_id: {quoted(settings.provider_id)}
title: {quoted(settings.provider_id)}  # or {{en: ..., zh: ...}}
{description_lines}
# publisher: {{name: Example Lab, link: https://example.org/, contact: lab@example.org}}
languages: [{languages}]  # the first is the language of files without a suffix
# base_url: https://example.org/skills/
# marketplace: true  # also serve plugins to Claude Code and Codex; needs base_url
{repository_line}  # published, for source links and provenance
# featured: [ID, ID]  # collections and entries that the home page shows first
# ignore: [evals/, tests/]  # left out of every skill and plugin
"""
