"""Derive a package's `Licensing` from its files, for the builder and the installer alike."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from posixpath import basename

from skillchop import limits
from skillchop.formats import licenses
from skillchop.model import NOT_DECLARED
from skillchop.model.licenses import PROPRIETARY, LicenseFile, Licensing, names_of
from skillchop.model.sources import Package, SourceFile
from skillchop.package import layout
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import kind_of

_PATH = re.compile(r"[\w./-]*\w", re.ASCII)
_REFERS_ELSEWHERE = re.compile(r"(?i:\b(?:see|same|repo|repository|root)\b)|见|LICEN[CS]E|COPYING")
_names: dict[str, str | None] = {}
"""By digest, since most skills of a catalog share one licence."""


def licensing_of(name: str, files: PackageFiles) -> Licensing:
    """Return what a package's header and its licence files say."""
    kind = kind_of(name)
    declared = None
    with suppress(ValueError):  # A release is served as it was frozen, whatever today's rules say.
        declared = kind.read_header(files.read(kind.entry_file) or b"").license
    return _derive(declared, files)


def licensing_of_skill(skill: Package) -> Licensing:
    """Return the `licensing_of` a skill's bundle, without parsing its header again."""
    declared = skill.license or ""
    own = (
        file for file in skill.files if licenses.is_license_file(file.name) or file.name in declared
    )
    return _licensing_by(skill.license, tuple(own), skill.inherited_license)


# Most skills of a catalog have the same terms, and a check, a record and a bundle each ask.
@lru_cache(maxsize=limits.CATALOG_ENTRIES)
def _licensing_by(
    declared: str | None, own: tuple[SourceFile, ...], inherited: SourceFile | None
) -> Licensing:
    contents = {file.name: file for file in own}
    if inherited:
        contents[layout.LICENSE] = inherited
    return _derive(declared, PackageFiles.of(contents))


def _derive(declared: str | None, files: PackageFiles) -> Licensing:
    if declared == NOT_DECLARED:
        declared = None
    mentioned = _files_mentioned(declared or "", files)
    paths = {*filter(licenses.is_license_file, files.digests), *mentioned.values()}
    own = tuple(_read(path, files) for path in sorted(paths - {layout.LICENSE}))
    inherited = _read(layout.LICENSE, files) if layout.LICENSE in files.digests else None
    held = (*own, inherited) if inherited else own

    claim = _PATH.sub(lambda word: "" if word[0] in mentioned else word[0], declared or "")
    only_points = bool(mentioned) and not licenses.words_of(claim)
    has_conflict = False
    if not declared:
        name = names_of(held)
    elif only_points:
        name = names_of(tuple(file for file in held if file.path in mentioned.values()))
    else:
        name = licenses.name_of(claim) or declared
        has_conflict = bool(held) and not any(_may_agree(claim, file) for file in held)
    file_names = [file.name for file in held]
    return Licensing(
        name=name,
        declared=declared,
        own=own,
        inherited=inherited,
        has_conflict=has_conflict,
        is_proprietary=licenses.is_proprietary(claim) or PROPRIETARY in file_names,
    )


def _files_mentioned(declared: str, files: PackageFiles) -> dict[str, str]:
    """Return the files that a text such as `Complete terms in LICENSE.txt` names, by its word."""
    mentioned = {}
    for word in _PATH.findall(declared):
        name = word.removeprefix("./")
        is_above = word == "LICENSE" or word.startswith("../")
        if name not in files.digests and is_above and licenses.is_license_file(basename(word)):
            name = layout.LICENSE
        if name in files.digests:
            mentioned[word] = name
    return mentioned


def _read(path: str, files: PackageFiles) -> LicenseFile:
    digest = files.digests[path]
    if digest not in _names:
        data = files.read(path)
        if data is None:
            return LicenseFile(path, None)
        _names[digest] = licenses.name_of_text(data.decode(errors="replace"))
    return LicenseFile(path, _names[digest])


def _may_agree(claim: str, file: LicenseFile) -> bool:
    """Return False only if a header and a file surely give different licences."""
    if not file.name:
        return True
    if licenses.is_proprietary(claim):
        return file.name == PROPRIETARY
    if expression := licenses.name_of(claim):
        is_custom = "LicenseRef-" in expression and file.name == PROPRIETARY
        return is_custom or file.name in licenses.licenses_in(expression)
    if file.name == PROPRIETARY or _REFERS_ELSEWHERE.search(claim):
        return True
    family = file.name.partition("-")[0].lower()
    return family in licenses.words_of(claim)


def the_one_declared(declared: str | None, candidates: Sequence[SourceFile]) -> SourceFile:
    """Return the first of a folder's licence files that holds the declared one, or the first."""
    if declared and len(candidates) > 1:
        for file in candidates:
            held = _read(file.name, PackageFiles.of({file.name: file}))
            if held.name and _may_agree(declared, held):
                return file
    return candidates[0]
