"""Check the skills and plugins of one folder, by the settings of a catalog if it lies in one."""

from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname

from skillchop.catalog.discovery import PackageTree, SetAside, find_skills
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import Selector
from skillchop.catalog.files.tree import Tree
from skillchop.catalog.leaks.waivers import waive
from skillchop.catalog.plugins.find import PluginFinder
from skillchop.catalog.plugins.listed import read_plugins
from skillchop.catalog.registry.read import (
    Registry,
    catalog_around,
    check_unlisted,
    is_skill_file,
    namesakes_in,
    registry_of,
    skill_file_in,
    with_real_paths,
)
from skillchop.catalog.settings import read_settings
from skillchop.catalog.skills import skill_set
from skillchop.diagnostics import Diagnostic, Severity, errors_in
from skillchop.errors import Findings, SkillchopError
from skillchop.fs.paths import inside
from skillchop.jobs.pool import JobPool
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST
from skillchop.model.sources import Package

_NAME_REPEATED = "skill.name-repeated"


@dataclass(frozen=True)
class FolderCheck:
    """What is wrong with the packages of a folder. Paths start at `root`."""

    root: Path
    is_in_catalog: bool
    skills: list[str]
    """The skill files that were checked."""
    plugins: list[str]
    """The names of those that were checked."""
    set_aside: dict[str, SetAside]
    findings: list[Diagnostic]


def check_folder(target: Path, pool: JobPool) -> FolderCheck:
    """Check one skill file, or each skill and plugin in and below a folder.

    The skills around them are read too, since these may link to them or require them.
    """
    folder = _folder_of(target)
    checkout, is_in_catalog = _checkout_around(folder)
    below = "/".join(folder.relative_to(checkout.root).parts)
    findings = Findings()
    settings = read_settings(checkout, findings)
    registry = registry_of(checkout, Findings())
    is_whole = target.is_dir() or not is_skill_file(target.name)
    chosen, set_aside = _choose(checkout, registry, below, with_nested=is_whole)
    finder = PluginFinder(checkout, below, settings.repository)
    plugins = []
    if is_whole:
        plugins = finder.plugins
        findings += (problem for problem in finder.problems if inside(problem.at.path, below))
    if not (chosen or plugins or errors_in(findings)):
        raise _no_skill(target, set_aside)
    around = list(registry.listed)
    selector = plugin_selector = Selector(checkout, registry.excluded, settings.ignore)
    if not is_in_catalog:
        around = [path for path, reason in find_skills(checkout, ()).items() if not reason]
        tree = PackageTree(checkout, below)
        selector = tree.selector
        plugin_selector = tree.plugin_selector
    # The chosen come last, since it is the later of two skills with one name that is reported.
    skill_files = [*(path for path in around if checkout.real_path(path) not in chosen), *chosen]
    readings = skill_set.read_skills(selector, skill_files, settings.languages, pool)
    findings += (problem for path in chosen for problem in readings[path].findings)

    whole = read_plugins(plugin_selector, finder, plugins, settings.languages, pool).values()
    findings += (problem for reading in whole for problem in reading.findings)

    packages = [reading.package for reading in whole if reading.package]
    by_file = {path: reading.package for path, reading in readings.items() if reading.package}
    entries = [skill for path, skill in by_file.items() if path in registry.listed]
    namesakes = namesakes_in(packages, entries if is_in_catalog else by_file.values())
    namesakes -= registry.listed.keys()
    skills = list(by_file.values())
    together = _check_together(checkout, skills, chosen, packages, namesakes)
    if is_in_catalog:
        together += check_unlisted(checkout, registry.listed, registry.excluded | namesakes)
    else:
        together = list(map(_outside_a_catalog, together))
    findings += (problem for problem in together if inside(problem.at.path, below))
    left = [
        problem for problem in waive(findings, settings.waivers) if problem.code != "allow.unused"
    ]
    return FolderCheck(
        checkout.root, is_in_catalog, chosen, [plugin.name for plugin in plugins], set_aside, left
    )


def _folder_of(target: Path) -> Path:
    if target.is_dir():
        return target.resolve()
    if target.absolute().parent.name == dirname(PLUGIN_MANIFEST):
        return target.absolute().parent.parent.resolve()
    if not is_skill_file(target.name):
        hint = f"name a skill's folder or its {ENTRY_FILE}, a plugin's folder, or one above them"
        raise SkillchopError("invalid_input", f"{target} is not a {ENTRY_FILE}", hint=hint)
    return target.parent.resolve()


def _checkout_around(folder: Path) -> tuple[Checkout, bool]:
    """Return the tree to read a folder in, and whether that is a catalog."""
    root = catalog_around(folder)
    if root:
        checkout = Checkout(root)
        if root == folder or checkout.is_folder(folder.relative_to(root).as_posix()):
            return checkout, True
    checkout = PackageTree.of_folder(folder).checkout
    if not checkout.git and folder.parent.name == "skills" and skill_file_in(checkout, ""):
        with_neighbours = Checkout(folder.parent, tree=Tree(folder.parent, None, is_public=True))
        if with_neighbours.is_folder(folder.name):
            checkout = with_neighbours
    return checkout, False


def _choose(
    checkout: Checkout, registry: Registry, below: str, *, with_nested: bool
) -> tuple[list[str], dict[str, SetAside]]:
    """Return the skill files to check, and those that are set aside. One that is named never is."""
    listed = with_real_paths(checkout, set(registry.listed))
    chosen = []
    set_aside = {}
    for path, reason in find_skills(checkout, registry.excluded, below).items():
        is_named = dirname(path) == below
        if not is_named and not with_nested:
            continue
        if reason and not is_named and path not in listed:
            set_aside[path] = reason
        else:
            chosen.append(path)
    return chosen, set_aside


def _check_together(
    checkout: Checkout,
    skills: list[Package],
    chosen: list[str],
    plugins: list[Package],
    namesakes: set[str],
) -> list[Diagnostic]:
    """Check the packages as a catalog does. A plugin's skill may have another's name."""
    findings = Findings()
    packages = skill_set.check_together(checkout, skills, plugins, findings)
    others = {skill.at.path for skill in skills}.difference(chosen)
    findings += skill_set.check_licenses([each for each in packages if each.at.path not in others])
    return [
        problem
        for problem in findings
        if not (problem.code == _NAME_REPEATED and problem.at.path in namesakes)
    ]


def _outside_a_catalog(problem: Diagnostic) -> Diagnostic:
    """Skills of one name can still be installed, by their folders."""
    if problem.code == _NAME_REPEATED:
        return problem._replace(severity=Severity.WARNING, hint="rename one of them")
    return problem


def _no_skill(target: Path, set_aside: dict[str, SetAside]) -> SkillchopError:
    hint = f"a skill is a folder with a {ENTRY_FILE}; `skillchop new NAME` writes one"
    if set_aside:
        path = min(set_aside)
        hint = f"{path} is passed over, as {set_aside[path]}; to check it, name its own folder"
    return SkillchopError("not_found", f"{target} holds no skill or plugin to check", hint=hint)
