"""Take the files that make up a skill's bundle."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from posixpath import dirname, join

from msgspec import structs

from skillchop import limits
from skillchop.catalog.documents import translations_among
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.files.selection import FileSelection, Selector
from skillchop.catalog.registry.read import is_skill_file
from skillchop.diagnostics import Diagnostic, Location, error, warning
from skillchop.errors import Findings, InvalidSource
from skillchop.formats.licenses import is_license_file
from skillchop.fs.paths import clashes, with_parents
from skillchop.model import ENTRY_FILE
from skillchop.model.sources import SourceFile
from skillchop.package.licensing import the_one_declared

_NOTICE_FILE = re.compile(r"(?i)notice(\.(md|txt))?")
_SLIM_IT = "host large data elsewhere, or add it to .skillignore"


def files_of(
    selector: Selector, skill_file: str, /, languages: Sequence[str], findings: Findings
) -> tuple[tuple[SourceFile, ...], FileSelection]:
    """Return a skill's files in order of name. Raise if its skill file cannot be read."""
    checkout = selector.checkout
    main = checkout.file(skill_file, ENTRY_FILE, is_skill_file=True)
    selection = selector.select(dirname(skill_file), skill_file)
    findings += selection.check(Location(skill_file))
    return _take(checkout, main, selection, languages, findings), selection


def _take(
    checkout: Checkout,
    main: SourceFile,
    selection: FileSelection,
    languages: Sequence[str],
    findings: Findings,
) -> tuple[SourceFile, ...]:
    names = {path: selection.name_of(path) for path in selection.paths} | {main.path: ENTRY_FILE}
    size = require_within_limits(checkout, names, Location(main.path), "skill")
    findings.extend(_check_size(main.path, len(names), size))
    findings.extend(_check_names(main.path, names))
    cleaned = translations_among(names.values(), languages).get(ENTRY_FILE, {}).values()
    files = [main]
    for path, name in names.items():
        if path != main.path:
            with findings.caught():
                is_cleaned = name in (ENTRY_FILE, *cleaned)
                files.append(checkout.file(path, name, is_skill_file=is_cleaned))
    return tuple(sorted(files, key=lambda file: file.name))


class Licenses:
    """Finds the nearest licence above a skill that has none of its own."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._paths_in = cache(self._find)

    def inherited_by(self, folder: str, declared: str | None = None) -> SourceFile | None:
        """Return the licence that the skill in `folder` inherits; None if it has its own.

        Of several side by side, such as `LICENSE-APACHE` and `LICENSE-MIT`, it is the declared one.
        """
        nearest = self._nearest(folder)
        if not nearest:
            return None
        return the_one_declared(declared, nearest)

    def _nearest(self, folder: str) -> list[SourceFile]:
        paths = next(filter(None, map(self._paths_in, with_parents(folder))), None)
        if not paths:
            return self._of_the_repository
        if dirname(paths[0]) == folder:
            return []
        files = [self._open(paths[0])]
        for path in paths[1:]:
            with suppress(InvalidSource):  # One that cannot ship is no alternative.
                files.append(self._open(path))
        return files

    def _open(self, path: str) -> SourceFile:
        return self._checkout.opened.get(path) or self._checkout.file(path)

    @cached_property
    def _of_the_repository(self) -> list[SourceFile]:
        """Return the nearest licences above a catalog that is in a subfolder."""
        prefix = self._checkout.repository_prefix
        if not prefix:
            return []
        depth = prefix.count("/")
        files = Licenses(self._checkout.top())._nearest(prefix.rstrip("/"))
        return [structs.replace(file, path="../" * depth + file.path) for file in files]

    def _find(self, folder: str) -> list[str]:
        names = filter(is_license_file, self._checkout.listing(folder))
        paths = (join(folder, name) for name in names)
        return [path for path in paths if not self._checkout.is_folder(path)]


def is_legal(name: str) -> bool:
    """Return whether a file's name is that of a licence, or of Apache's `NOTICE`."""
    return is_license_file(name) or bool(_NOTICE_FILE.fullmatch(name))


def require_within_limits(
    checkout: Checkout, paths: Collection[str], at: Location, kind: str
) -> int:
    """Return how many bytes a package's files have. Raise if they are too many, or too large."""
    if len(paths) > limits.SKILL_FILES:
        message = f"the {kind} has more than {limits.SKILL_FILES:,} files"
        raise InvalidSource.of("limit.skill-files", at=at, message=message, hint=_SLIM_IT)
    size = sum(content.size for content in map(checkout.content, paths) if content)
    if size > limits.SKILL_BYTES:
        message = f"the {kind} has {size:,} bytes; the limit is {limits.SKILL_BYTES:,}"
        raise InvalidSource.of("limit.skill-size", at=at, message=message, hint=_SLIM_IT)
    return size


def check_clashes(folder: str, names: Iterable[str]) -> Iterator[Diagnostic]:
    """Check that a package's files can all exist on macOS and Windows."""
    for name, earlier in clashes(names):
        message = f"on macOS and Windows this clashes with `{earlier}`"
        hint = "rename one, so that they differ by more than letter case or Unicode form"
        yield error("file.name-clash", at=Location(join(folder, name)), message=message, hint=hint)


def _check_size(skill_file: str, count: int, size: int) -> Iterator[Diagnostic]:
    if count > limits.SKILLS_CLI_FILES or size > limits.SKILLS_CLI_BYTES:
        message = (
            f"`npx skills` will skip this skill: it has {count:,} files and {size:,} bytes, and "
            f"the limits are {limits.SKILLS_CLI_FILES:,} and {limits.SKILLS_CLI_BYTES:,}"
        )
        yield warning("skill.large", at=Location(skill_file), message=message, hint=_SLIM_IT)


def _check_names(skill_file: str, names: dict[str, str]) -> Iterator[Diagnostic]:
    folder = dirname(skill_file)
    if not skill_file.endswith(ENTRY_FILE):
        message = f"hosts look for {ENTRY_FILE}, so the file is published under that name"
        hint = f"rename it to {ENTRY_FILE}"
        yield warning("skill.entry-case", at=Location(skill_file), message=message, hint=hint)
    yield from check_clashes(folder, names.values())
    for path, name in names.items():
        if is_skill_file(name) and "/" in name:
            message = "it ships inside another skill; Codex and OpenCode load it as a second skill"
            hint = "move it beside its parent, rename the file, or exclude it"
            yield warning("skill.nested", at=Location(path), message=message, hint=hint)
