"""Read `catalog/skills.yaml`, and find the `SKILL.md` files that its lines mean."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from posixpath import basename, dirname, join

from msgspec import Struct

from skillchop.catalog.declarations import read_yaml
from skillchop.catalog.files.checkout import YAML_SUFFIXES, Checkout, plain_path
from skillchop.catalog.settings import SITE
from skillchop.diagnostics import Diagnostic, Location, warning
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import decode, frontmatter
from skillchop.formats.schemas import check_shape
from skillchop.formats.yaml import Yaml
from skillchop.fs.paths import is_pattern, parents
from skillchop.hosts import HOSTS
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, Kind
from skillchop.model.layout import DEFAULT_OUT
from skillchop.model.records import ComponentKind
from skillchop.model.sources import Package

REGISTRY = "catalog/skills"
# These grow with the catalog, and hold no skill.
_WRITTEN_BY_US = ("catalog/releases", "catalog/reviews", DEFAULT_OUT)
# Where installers write. Which files a skill has depends on this, and so does its fingerprint.
_HOST_FOLDERS = {".codex", *(host.project.split("/")[0] for host in HOSTS.values())} - {"."}
_TEST_FOLDER = re.compile(r"(?i)_*(tests?|fixtures?|test[-_]?(data|fixtures)|evals|e2e)_*")
_YES = ("true", "yes", "y", "on", "1")
_SAYS_INTERNAL = re.compile(
    rf"internal[^\w:]*+:(?:#.*|!!bool|\W)*+(?i:{'|'.join(_YES)})\b".encode()
)


class Registry(Struct, frozen=True):
    """The skill files (paths of `SKILL.md`, spelt as on disk) that are listed or excluded."""

    listed: dict[str, Location] = {}
    excluded: set[str] = set()
    plugin_lines: dict[str, Location] = {}
    """As written: a folder, a pattern or `plugin:NAME`. `plugins.listed` finds what they name."""
    excluded_plugins: dict[str, Location] = {}
    """The lines of `exclude` that may name a plugin."""


def is_skill_file(path: str) -> bool:
    """Return whether `path` is a `SKILL.md`, in any letter case."""
    return basename(path).lower() == ENTRY_FILE.lower()


def skill_file_in(checkout: Checkout, folder: str) -> str | None:
    """Return the path of the skill file in `folder`, if it has one."""
    name = next(filter(is_skill_file, checkout.listing(folder)), None)
    if not name:
        return None
    return join(folder, name)


def skill_files_below(checkout: Checkout, top: str = "") -> Iterator[str]:
    """Yield every skill file below a folder. No link, litter or ignored folder is entered."""
    folders = checkout.folders_below(top, but=_WRITTEN_BY_US)
    return filter(None, (skill_file_in(checkout, folder) for folder in folders))


def plugin_folders_below(checkout: Checkout, top: str = "") -> Iterator[str]:
    """Yield every folder in and below one that has a plugin's manifest."""
    for folder in checkout.folders_below(top, but=_WRITTEN_BY_US):
        has_sign = dirname(PLUGIN_MANIFEST) in checkout.listing(folder)
        if has_sign and checkout.status(join(folder, PLUGIN_MANIFEST)):
            yield folder


def with_real_paths(checkout: Checkout, skill_files: set[str]) -> set[str]:
    """Return these skill files, and the same ones where a scan finds them: behind any link."""
    real = {join(checkout.real_path(dirname(path)), basename(path)) for path in skill_files}
    return skill_files | real


def is_internal(checkout: Checkout, skill_file: str) -> bool:
    """Return whether a skill says `metadata.internal: true`, in any of YAML's words for that."""
    try:
        data = checkout.read(skill_file)
    except InvalidSource:
        return False
    if not _SAYS_INTERNAL.search(data):
        return False
    try:
        fields = frontmatter.split(decode(data, skill_file)).fields(skill_file).text
    except InvalidSource:
        return True  # It seems to say so, and a typing error must not publish it.
    return (frontmatter.extra(fields, "internal") or "").lower() in _YES


def is_in_host_folder(path: str) -> bool:
    """Return whether `path` is below a folder that an agent host reads, such as `.claude`."""
    return not _HOST_FOLDERS.isdisjoint(path.split("/"))


def is_test_data(skill_file: str) -> bool:
    """Return whether a skill is below a folder of tests. `skills/tests/` is only a category."""
    folders = ["", *skill_file.split("/")[:-2]]
    return any(
        _TEST_FOLDER.fullmatch(name) and parent != "skills" for parent, name in pairwise(folders)
    )


def catalog_around(folder: Path) -> Path | None:
    """Return the root of the catalog that a folder lies in. The search ends at a repository."""
    for root in (folder, *folder.parents):
        files = (root / f"{stem}{suffix}" for stem in (REGISTRY, SITE) for suffix in YAML_SUFFIXES)
        if any(map(os.path.isfile, files)):
            return root
        if os.path.exists(root / ".git"):
            break
    return None


def registry_of(checkout: Checkout, findings: Findings) -> Registry:
    """Read a tree's registry, which is empty if it has none."""
    path = checkout.yaml_named(REGISTRY)
    if not path:
        return Registry()
    return read_registry(checkout, path, findings)


def exclusions_of(checkout: Checkout) -> Registry:
    """Read only the `exclude` of a tree's registry, less its faulty lines. No skill is read."""
    path = checkout.yaml_named(REGISTRY)
    if not path:
        return Registry()
    return _exclusions(_parsed(checkout, path), checkout, Findings())


def _parsed(checkout: Checkout, path: str) -> Yaml:
    parsed = read_yaml(checkout.file(path))
    if problems := list(check_shape(parsed, "skills")):
        raise InvalidSource(*problems)
    return parsed


def _exclusions(parsed: Yaml, checkout: Checkout, findings: Findings) -> Registry:
    registry = Registry()
    for index, line in enumerate(parsed.typed.get("exclude") or ()):
        at = parsed.locate("exclude", index)
        if not is_skill_file(line):
            registry.excluded_plugins[line] = at
        with findings.caught():
            if not _names_only_plugins(checkout, line, at):
                registry.excluded.update(expand_line(checkout, line, at, excluding=True))
    return registry


def _names_only_plugins(checkout: Checkout, line: str, at: Location) -> bool:
    """Return whether a line of `exclude` is `plugin:NAME`, or has plugins and no skill below it."""
    if is_plugin_name(line):
        return True
    if is_skill_file(line):
        return False
    folders = folders_matching(checkout, join(plain_path(line, at), "**"))
    if any(skill_file_in(checkout, folder) for folder in folders):
        return False
    return any(checkout.status(join(folder, PLUGIN_MANIFEST)) for folder in folders)


def is_plugin_name(line: str) -> bool:
    """Return whether a line of the registry is `plugin:NAME`, and not a path."""
    return line.strip().startswith(f"{Kind.PLUGIN}:")


def read_registry(checkout: Checkout, path: str, findings: Findings) -> Registry:
    """Read the registry at `path`, and expand its patterns."""
    parsed = _parsed(checkout, path)
    registry = _exclusions(parsed, checkout, findings)
    for index, line in enumerate(parsed.typed.get("skills") or ()):
        with findings.caught():
            at = parsed.locate("skills", index)
            for skill_file in expand_line(checkout, line, at):
                if skill_file in registry.excluded:
                    continue
                if not is_internal(checkout, skill_file):
                    registry.listed.setdefault(skill_file, at)
                elif not is_pattern(line):
                    message = f"{skill_file} says `metadata.internal`, so it is not published"
                    hint = "move this line under `exclude`, or remove `internal` from the skill"
                    findings.warning("registry.internal-skill", at=at, message=message, hint=hint)
    for index, line in enumerate(parsed.typed.get("plugins") or ()):
        registry.plugin_lines.setdefault(line, parsed.locate("plugins", index))
    return registry


def expand_line(
    checkout: Checkout, line: str, at: Location, *, excluding: bool = False
) -> list[str]:
    """Return the skill files that a path or a pattern names: at least one.

    In doubt, less is published: a folder lists its own skill but excludes all below it.
    """
    pattern = plain_path(line, at)
    searched = pattern
    if excluding and not is_skill_file(pattern):
        searched = join(pattern, "**")
    paths = sorted(set(_matches(checkout, searched)))
    if paths:
        return paths
    if is_pattern(pattern):
        code = "registry.no-match"
        message = f"`{line}` matches no {ENTRY_FILE}"
        hint = "correct the pattern, or remove the line"
    else:
        checkout.declared(line, at)
        code = "registry.not-a-skill"
        message = f"`{line}` is not a skill's {ENTRY_FILE}"
        hint = f"name the {ENTRY_FILE} itself; to keep other files out, use .skillignore"
        if excluding and checkout.is_folder(pattern):
            message = f"`{line}` holds no skill"
            hint = "remove the line; to keep a skill's own files out, use .skillignore"
    raise InvalidSource.of(code, at=at, message=message, hint=hint)


def check_unlisted(
    checkout: Checkout, listed: Iterable[str], excluded: set[str]
) -> Iterator[Diagnostic]:
    """Warn of each skill that is neither listed nor excluded, and may be meant for the catalog."""
    listed = set(listed)
    known = with_real_paths(checkout, {*listed, *excluded})
    folders = {dirname(skill_file) for skill_file in listed} - {""}
    groups = set(map(dirname, folders))
    for skill_file in set(skill_files_below(checkout)) - known:
        is_nested = not folders.isdisjoint(parents(skill_file))
        is_aside = is_nested or is_in_host_folder(skill_file) or is_test_data(skill_file)
        is_aside = is_aside or _is_plain_document(checkout, skill_file)
        is_beside_listed = dirname(dirname(skill_file)) in groups
        if (is_beside_listed or not is_aside) and not is_internal(checkout, skill_file):
            at = Location(skill_file)
            message = "this skill is neither listed nor excluded"
            hint = f"add it to {REGISTRY}.yaml, or run `skillchop init` in the catalog's folder"
            yield warning("registry.unlisted-skill", at=at, message=message, hint=hint)


def skill_files_in(plugins: Iterable[Package]) -> dict[str, str]:
    """Return the name of each skill that these plugins have, by the path of its skill file."""
    return {
        join(plugin.folder, part.file): part.name
        for plugin in plugins
        for part in plugin.components
        if part.kind == ComponentKind.SKILL
    }


def namesakes_in(plugins: Iterable[Package], skills: Iterable[Package]) -> set[str]:
    """Return the skill files in plugins that can be no entries, since `skills` have their names."""
    names = skill_files_in(plugins)
    if not names:
        return set()
    taken = {name.lower() for skill in skills for name in (skill.name, *skill.aliases)}
    return {skill_file for skill_file, name in names.items() if name.lower() in taken}


def _is_plain_document(checkout: Checkout, skill_file: str) -> bool:
    """Return whether a file has nothing of a skill but its name: no header, no `skills` folder."""
    if "skills" in skill_file.split("/"):
        return False
    try:
        return not re.search(rb"(?m)^\W*(?:name|description) *:", checkout.read(skill_file))
    except InvalidSource:
        return False


def _matches(checkout: Checkout, pattern: str) -> Iterator[str]:
    if is_skill_file(pattern):
        pattern = dirname(pattern)
    folders = folders_matching(checkout, pattern)
    return filter(None, (skill_file_in(checkout, folder) for folder in folders))


def folders_matching(checkout: Checkout, pattern: str) -> set[str]:
    """Return the paths that a plain path or a pattern names."""
    folders = {""}
    for part in filter(None, pattern.split("/")):
        folders = {child for folder in folders for child in _step(checkout, folder, part)}
    return folders


def _step(checkout: Checkout, folder: str, part: str) -> Iterator[str]:
    if part == "**":
        yield folder
        for child in _step(checkout, folder, "*"):
            yield from _step(checkout, child, part)
    elif part in checkout.listing(folder):  # `[draft]` may be a folder's real name.
        yield join(folder, part)
    elif is_pattern(part):
        for path in checkout.subfolders(folder):
            hidden = basename(path).startswith(".") and not part.startswith(".")
            if fnmatchcase(basename(path), part) and not hidden:
                yield path
