"""Find the files that a skill's text needs and its bundle will lack.

Text is full of paths that mean the user's project or an example. So a path counts only on
evidence: it is a link, it starts at the skill or its plugin, or the repository has that file.
"""

from __future__ import annotations

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from posixpath import basename, dirname, join, normpath, relpath

from msgspec import Struct, structs

from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.registry.read import is_skill_file
from skillchop.diagnostics import Diagnostic, warning
from skillchop.errors import Findings
from skillchop.fs.paths import SCRIPT_SUFFIXES, SKILL_VARIABLE, inside, parents
from skillchop.model import ENTRY_FILE
from skillchop.model.records import LackingFile
from skillchop.model.sources import Package, Reference, Script

_log = logging.getLogger(__name__)

_PLUGIN_ROOT = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?/(.*)")
_HOME = re.compile(r"^\$\{?HOME\}?/")
_INSTALLED = re.compile(r"(~/|\$\{?HOME\}?/)?(?:\.config/|\.)[\w-]+/skills/([^/]+)/(.+)")
_PLACEHOLDER = re.compile(
    r"(?i)[$<>{}*]|\.\.\.|…|path/to/|(?:^|/)(?:my|your|some)[_-]|(?:skill|file)[_-]?name|xxx"
    r"|^(?:url|link|path|href)$|[_-](?:url|link)$"
)
_RESOURCE_FOLDERS = ("scripts", "references", "assets", "templates")
# Any project has these, so the catalog's own are unlikely to be meant.
_OF_ANY_PROJECT = re.compile(
    r"(?i)^\.[^.]|^(?:src|tests?|dist|build|catalog)/|(?:^|/)(?:readme|index|package|__init__)\.\w+$"
)
_COPY = "copy it into the skill, or add a symbolic link to it there, and name it from the skill"
_ADD = "correct the path or its letter case, or add the file; an untracked or ignored one stays out"
_MEND = "put the file into the skill and correct the path, or link to its web address"


class _Need(Struct, frozen=True):
    """What a reference asks for. With no `problem`, an installed copy can follow it."""

    path: str
    problem: str | None = None
    hint: str = ""
    is_local: bool = False
    """Whether its only evidence is a file that other clones lack. No record may depend on it."""
    is_beside: bool = False
    """Whether it can be followed once the skill that owns the path is installed too."""
    leads_to: str | None = None
    """Where a link leads instead, if it has a wrong path to a file that is published."""


def connect(
    checkout: Checkout,
    skills: Sequence[Package],
    findings: Findings,
    plugins: Sequence[Package] = (),
) -> list[Package]:
    """Give each skill the skills that it refers to and the files that it lacks, with warnings."""
    listed = _ListedSkills(skills, plugins)
    disk = _Disk(checkout)
    connected = []
    for skill in skills:
        if skill.references:
            surroundings = _Surroundings(checkout, disk, skill, listed)
            skill = _with_needs(skill, surroundings, findings)
        scripts = tuple(_located(checkout, script) for script in skill.scripts)
        connected.append(structs.replace(skill, scripts=scripts))
    return connected


def _with_needs(skill: Package, surroundings: _Surroundings, findings: Findings) -> Package:
    listed = surroundings.listed
    referred = set()
    unrequired: dict[str, Reference] = {}
    lacking: dict[str, LackingFile] = {}
    problems: dict[str, Diagnostic] = {}
    only_here: dict[str, Diagnostic] = {}
    for reference in skill.references:
        need = surroundings.need_of(reference)
        if not need:
            continue
        if need.is_local:
            if need.problem:
                only_here.setdefault(need.path, _warning(skill, reference, need))
            continue
        owner = listed.owner_of(need.path)
        if owner and owner is not skill:
            referred.add(owner.name)
            if {owner.name, *owner.aliases}.isdisjoint(skill.requires):
                if need.problem:
                    need = _with_requires_hint(need, skill, owner.name)
                elif reference.is_link and need.is_beside:
                    unrequired.setdefault(owner.name, reference)
            elif need.is_beside:
                continue
        if need.problem:
            if need.path not in problems:
                need = _with_plugin_that_has_it(need, skill, listed)
                problems[need.path] = _warning(skill, reference, need)
            is_shipped = need.leads_to and _is_within(need.path, skill)
            if not is_shipped:
                file = LackingFile(reference.written, listed.installed_path(need.path, owner))
                lacking.setdefault(need.path, file)
    findings += (only_here | problems).values()
    findings += _check_unrequired(skill, unrequired)
    by_written = {file.written: file for file in lacking.values()}
    if by_written:
        _log.debug("the bundle of %s lacks %s", skill.name, ", ".join(by_written))
    refers_to = tuple(sorted(referred))
    return structs.replace(skill, refers_to=refers_to, lacking=tuple(by_written.values()))


class _ListedSkills:
    """The skills that a path may lead into, and the plugins that hold them."""

    def __init__(self, skills: Sequence[Package], plugins: Sequence[Package]) -> None:
        self._by_folder = {skill.folder: skill for skill in skills}
        self.by_name = {skill.name: skill for skill in skills}
        self._shipped = {
            (each.name, each.folder): _shipped_by(each) for each in (*skills, *plugins)
        }
        self._plugins_by_path: defaultdict[str, list[Package]] = defaultdict(list)
        for plugin in plugins:
            for file in plugin.files:
                self._plugins_by_path[file.target or file.path].append(plugin)

    def shipped_by(self, package: Package) -> set[str]:
        """Return the names of a package's files and folders."""
        return self._shipped[package.name, package.folder]

    def plugins_with(self, skill: Package) -> list[Package]:
        """Return the plugins that ship a skill's own skill file."""
        return self._plugins_by_path[skill.document.file.path]

    def owner_of(self, path: str) -> Package | None:
        """Return the skill that `path` is, or is in."""
        while path and path not in self._by_folder:
            path = path.rpartition("/")[0]
        return self._by_folder[path] if path else None

    def installed_path(self, path: str, owner: Package | None) -> str | None:
        """Return where a path is in a host's folder, if its owner ships it and is installed."""
        if not owner:
            return None
        name = ENTRY_FILE if path == owner.folder else inside(path, owner.folder)
        if name not in self.shipped_by(owner):
            return None
        return f"{owner.name}/{name}"


def _shipped_by(skill: Package) -> set[str]:
    names = [file.name for file in skill.files]
    return {*names, *(folder for name in names for folder in parents(name))}


def _requiring(skill: Package, names: Sequence[str]) -> str:
    """Suggest the line that makes `skill` require these skills too."""
    values = ", ".join((*skill.requires, *names))
    if isinstance(skill.metadata.get("requires"), dict):
        return f"under `requires:` in SKILL.md, write  skills: {values}"
    return f"under `metadata:` in SKILL.md, write  requires: {values}"


def _with_requires_hint(need: _Need, skill: Package, owner: str) -> _Need:
    hint = _requiring(skill, [owner])
    if not need.is_beside:
        hint = f"{need.hint}; to install both, {hint}"
    return structs.replace(need, hint=hint)


def _with_plugin_that_has_it(need: _Need, skill: Package, listed: _ListedSkills) -> _Need:
    """Name the published plugin with which a skill works as it is written."""
    if need.leads_to:  # Its path is wrong in the plugin too.
        return need
    from_root = _PLUGIN_ROOT.match(need.path)
    for plugin in listed.plugins_with(skill):
        name = from_root[1] if from_root else inside(need.path, plugin.folder)
        if name in listed.shipped_by(plugin):
            hint = f"tell its users to install {plugin.name}; for the skill alone, {need.hint}"
            return structs.replace(need, problem=f"{need.problem}; {plugin.name} has it", hint=hint)
    return need


def _check_unrequired(skill: Package, links: Mapping[str, Reference]) -> Iterator[Diagnostic]:
    """Warn of the first link to each skill that is not required. One line mends them all."""
    for name, link in links.items():
        message = f"`{link.written}` leads to the skill {name}, which this one does not require"
        hint = _requiring(skill, list(links))
        yield warning("link.leaves-skill", at=link.at, message=message, hint=hint)


def _located(checkout: Checkout, script: Script) -> Script:
    """Find a script outside its skill, where it may be a tool's entrypoint."""
    if script.found_at or script.path.startswith("/") or not checkout.status(script.path):
        return script
    return Script(script.path, script.path)


def _warning(skill: Package, reference: Reference, need: _Need) -> Diagnostic:
    if not reference.is_link:
        code = "text.file-missing"
    elif _is_within(need.leads_to or need.path, skill):
        code = "link.broken"
    else:
        code = "link.leaves-skill"
    message = f"the bundle lacks `{reference.written}`: {need.problem}"
    if need.leads_to:
        message = f"`{reference.written}` leads to `{need.leads_to}`, {need.problem}"
    return warning(code, at=reference.at, message=message, hint=need.hint)


def _is_resource(name: str) -> bool:
    """Return whether a skill would bring such a file along, and not write it when it runs."""
    is_script = name.rpartition(".")[2].lower() in SCRIPT_SUFFIXES
    return is_script or name.endswith(".md") or name.partition("/")[0] in _RESOURCE_FOLDERS


def _is_within(path: str, skill: Package) -> bool:
    return inside(path, skill.folder) is not None and not path.startswith(("../", "$", "~"))


class _Disk:
    """What this machine has in the repository, ignored or not.

    Each name is looked up in its folder's list. Asked for a whole path, Windows and macOS would
    ignore letter case, and a record would depend on the system that made it.
    """

    def __init__(self, checkout: Checkout) -> None:
        self._root = str(checkout.root)
        self._prefix = checkout.repository_prefix
        self._names_by_folder: dict[str, set[str]] = {}

    def has(self, path: str) -> bool:
        """Return whether there is a file or a folder at a path from the catalog's root."""
        return self._is_spelt_right(path) and os.path.exists(f"{self._root}/{path}")

    def has_file(self, path: str) -> bool:
        """Return whether there is a file at such a path."""
        return self._is_spelt_right(path) and os.path.isfile(f"{self._root}/{path}")

    def _is_spelt_right(self, path: str) -> bool:
        if ".." in path and normpath(self._prefix + path).startswith(".."):
            return False
        folder = self._root
        for name in path.split("/"):
            if name not in ("", ".", "..") and name not in self._names_in(folder):
                return False
            folder += f"/{name}"
        return True

    def _names_in(self, folder: str) -> set[str]:
        if folder not in self._names_by_folder:
            try:
                self._names_by_folder[folder] = set(os.listdir(folder))
            except OSError:
                self._names_by_folder[folder] = set()
        return self._names_by_folder[folder]


class _Surroundings:
    """One skill among the other files and skills of its repository."""

    def __init__(
        self, checkout: Checkout, disk: _Disk, skill: Package, listed: _ListedSkills
    ) -> None:
        self._checkout = checkout
        self._disk = disk
        self._skill = skill
        self.listed = listed
        self._shipped = listed.shipped_by(skill)
        self._above = {folder: checkout.entries(folder) for folder in (*parents(skill.folder), "")}

    def need_of(self, reference: Reference) -> _Need | None:
        """Return what a reference needs, or None if nothing shows that it means a real file."""
        written = reference.written
        if plugin := _PLUGIN_ROOT.match(written):
            return self._in_plugin(written, plugin[1])
        if _PLACEHOLDER.search(_HOME.sub("", SKILL_VARIABLE.sub("", written))):
            return None
        if installed := _INSTALLED.match(written):
            return self._installed(reference, *installed.groups())
        if reference.is_link:
            if self._is_web_page(reference.path):
                return None
            return self._of_link(reference)
        if SKILL_VARIABLE.match(written):
            name = inside(reference.path, self._skill.folder)
            if name is None or _is_resource(name):
                return self._at(reference.path)
            return None
        needs = (self._if_evident(path, reference) for path in self._readings(reference))
        need = min(filter(None, needs), key=lambda need: need.is_local, default=None)
        # A path from the repository's root means nothing once the skills are installed.
        if need and not written.startswith("../"):
            return structs.replace(need, is_beside=False)
        return need

    def _of_link(self, link: Reference) -> _Need:
        """Judge a link. One that leads to no file may have a wrong path to one that ships."""
        need = self._at(link.path)
        if not need.problem:
            return need
        is_shipped = self.listed.installed_path(link.path, self.listed.owner_of(link.path))
        if is_shipped or self._disk.has(link.path):
            return need
        parts = [part for part in link.written.split("/") if part not in ("", ".", "..")]
        document = inside(link.at.path, self._skill.folder) or ENTRY_FILE
        meant = self._in_own_files(parts) or self._in_named_skill(parts)
        if not meant or meant == (self._skill, document):
            return need
        skill, name = meant
        path = normpath(join(skill.folder, name))
        # Hosts keep skills side by side, so this is the path that works once they are installed.
        right = relpath(f"/{skill.name}/{name}", dirname(f"/{self._skill.name}/{document}"))
        if skill is not self._skill and right == normpath(link.written):
            if name in ("", ENTRY_FILE):
                return _Need(path, is_beside=True)
            return _Need(path, f"it belongs to the skill {skill.name}", _COPY, is_beside=True)
        problem = "where there is no file; a link starts at its own document's folder"
        if link.path.lower() == path.lower():
            problem = "but the file's name has another letter case"
        return _Need(path, problem, f"write  {right}", leads_to=link.path)

    def _in_named_skill(self, parts: Sequence[str]) -> tuple[Package, str] | None:
        """Return the skill that a path such as `skills/other/notes.md` names, and its file."""
        for position, part in enumerate(parts):
            skill = self.listed.by_name.get(part)
            name = "/".join(parts[position + 1 :])
            if skill and (name in self.listed.shipped_by(skill) or (not name and position == 0)):
                return skill, name
        return None

    def _in_own_files(self, parts: Sequence[str]) -> tuple[Package, str] | None:
        """Return the file of this skill whose name is the path, or the one that ends in it."""
        wanted = "/".join(parts).lower()
        alike = self._shipped_by_last_part[basename(wanted)]
        names = [name for name in alike if name.lower() == wanted]
        names = names or [name for name in alike if name.lower().endswith(f"/{wanted}")]
        if len(names) != 1:
            return None
        return self._skill, names[0]

    @cached_property
    def _shipped_by_last_part(self) -> defaultdict[str, list[str]]:
        names = defaultdict(list)
        for name in self._shipped:
            names[basename(name).lower()].append(name)
        return names

    def _is_web_page(self, path: str) -> bool:
        """Return whether a link is like `wiki/runbook`: no file name, in no folder of the skill."""
        folder, _, rest = (inside(path, self._skill.folder) or "").partition("/")
        is_own_folder = folder in self._shipped or folder in (*_RESOURCE_FOLDERS, "examples")
        return bool(rest) and "." not in folder + rest and not is_own_folder

    def _at(self, path: str) -> _Need:
        """Judge a path from the catalog's root that the text is known to mean."""
        if path == (self._skill.folder or ".") or self._ships(path):
            return _Need(path)
        if _is_within(path, self._skill):
            return _Need(path, "the skill ships no such file", _ADD)
        owner = self.listed.owner_of(path)
        files = owner.files if owner else ()
        is_shipped = any(file.path == path or inside(file.path, path) for file in files)
        if not (is_shipped or self._disk.has(path)):  # During an import, it is not on disk yet.
            return _Need(path, "it leads out of the skill, to no file", _MEND)
        if not owner:
            return _Need(path, "it is outside the skill", _COPY)
        entry_files = (page.file.path for page in owner.document.in_every_language)
        is_whole_skill = path in (owner.folder, *entry_files)
        # Hosts keep skills side by side, each in a folder of its name.
        is_sibling = owner.folder == join(dirname(self._skill.folder), owner.name)
        if is_whole_skill and is_sibling:
            return _Need(path, is_beside=True)
        hint = f"name the skill `{owner.name}` in words" if is_whole_skill else _COPY
        problem = f"it belongs to the skill {owner.name}"
        return _Need(path, problem, hint, is_beside=is_sibling and is_shipped)

    def _readings(self, reference: Reference) -> Iterator[str]:
        """Yield what a bare path may mean: authors start at the document, the skill, or above."""
        written = reference.written
        folder = self._skill.folder
        readings = dict.fromkeys([reference.path, normpath(join(folder, written))])
        if any(map(self._ships, readings)):
            return
        if not written.startswith("../") and not _OF_ANY_PROJECT.search(written):
            first = written.partition("/")[0]
            for parent, entries in self._above.items():
                if first in entries and self._disk.has_file(join(parent, written)):
                    yield join(parent, written)
            top = "../" * self._checkout.repository_prefix.count("/")
            if top and self._disk.has_file(top + written):
                yield top + written
        yield from readings

    def _if_evident(self, path: str, reference: Reference) -> _Need | None:
        """Judge a path if the repository has it, or the skill file names it beside its like."""
        if not _is_within(path, self._skill):
            is_named = basename(path).strip(".") and path not in parents(self._skill.folder)
            if is_named and self._disk.has(path):
                return self._on_disk(path)
            return None
        name = inside(path, self._skill.folder) or ""
        folder = name.rpartition("/")[0]
        has_siblings = folder in _RESOURCE_FOLDERS and folder in self._shipped
        if has_siblings and is_skill_file(reference.at.path) and "." in name:
            return self._at(path)
        if _is_resource(name) and self._disk.has_file(path):
            return self._on_disk(path)
        return None

    def _on_disk(self, path: str) -> _Need:
        """Judge a path that counts only because this machine has it."""
        checkout = self._checkout
        if not checkout.git or not checkout.git.tracks(self._skill.folder):
            is_shared = path.startswith("../") or checkout.status(path) is not None
        else:
            real = checkout.real_path(path)
            if real.startswith("../"):
                is_shared = checkout.git.top.tracks(normpath(checkout.repository_prefix + real))
            else:
                is_shared = checkout.git.tracks(real)
        return structs.replace(self._at(path), is_local=not is_shared)

    def _in_plugin(self, written: str, path: str) -> _Need | None:
        is_a_plugin = ".claude-plugin/plugin.json" in self._shipped
        if _PLACEHOLDER.search(path) or (is_a_plugin and path in self._shipped):
            return None
        name = path.partition(f"{basename(self._skill.folder)}/")[2]
        hint = f"{_COPY}, with ${{CLAUDE_SKILL_DIR}}"
        if name in self._shipped:
            hint = f"write  ${{CLAUDE_SKILL_DIR}}/{name}"
        return _Need(written, "a skill is installed without the plugin around it", hint)

    def _installed(
        self, reference: Reference, home: str | None, skill: str, name: str
    ) -> _Need | None:
        if skill in (self._skill.name, basename(self._skill.folder)):
            return self._if_evident(join(self._skill.folder, name), reference)
        problem = f"it belongs to an installed copy of the skill {skill}"
        if skill in self.listed.by_name:
            return _Need(
                join(self.listed.by_name[skill].folder, name), problem, _COPY, is_beside=True
            )
        if not home:
            return None
        return _Need(reference.written, problem, _COPY)

    def _ships(self, path: str) -> bool:
        return inside(path, self._skill.folder) in self._shipped
