"""Check the text of a lock file. It comes from other people, or from another machine."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import msgspec

from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import InvalidSource, unsupported
from skillchop.formats import json
from skillchop.fs.paths import is_id, is_skill_name
from skillchop.hosts import HOSTS, Scope
from skillchop.install.state import portable
from skillchop.model import is_package_name
from skillchop.model.addresses import CatalogKind, kind_of

VERSION = 2
FURTHER_ENTRY = "#"
"""In the user's lock file, `pdf#codex` is a second entry of `pdf`, for hosts that differ."""
_MEND = "mend it, or restore it from git"
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_KEYS_OF_KIND = {  # Those that an entry must have, and those that it may.
    CatalogKind.SITE: (("signer",), ()),
    CatalogKind.REPOSITORY: (("commit", "folder"), ("ref",)),
    CatalogKind.FOLDER: (("folder",), ()),
}


_Digest = Annotated[str, msgspec.Meta(pattern=r"^sha256:[0-9a-f]{64}\Z")]
_Commit = Annotated[str, msgspec.Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})\Z")]


class _EntryShape(msgspec.Struct, forbid_unknown_fields=True):
    """What `lock.schema.json` allows. The schema is loaded only to explain what does not fit."""

    address: str | None
    provider_id: Annotated[str, msgspec.Meta(min_length=1)]
    version: str | None
    fingerprint: _Digest
    exact: bool
    hosts: Annotated[list[str], msgspec.Meta(min_length=1)]
    signer: _Digest = ""
    ref: str = ""
    commit: _Commit = ""
    folder: str = ""
    requires: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    automatic: bool = False


class _DocumentShape(msgspec.Struct, forbid_unknown_fields=True):
    schema_version: Literal[1, 2]
    skills: dict[str, _EntryShape]


class LockNotJson(InvalidSource):
    """A lock file is no JSON, as after a merge that git or the user could not finish."""


class LockConflict(LockNotJson):
    """A lock file has the marks of a conflict."""


def entries_in(data: bytes, file: str, scope: Scope) -> dict[str, Any]:
    """Return the entries of a lock file as it spells them, or raise its first problem."""
    try:
        document = json.parse_object(data, file, code="lock.invalid", hint=_MEND)
    except InvalidSource as invalid:
        if line := conflict_line(data):
            hint = f"run `{sync_command(scope)}`, which merges it"
            raise LockConflict(_invalid(file, line, "it has a merge conflict", hint)) from None
        raise LockNotJson(*invalid.diagnostics) from None
    match document:
        case {"schema_version": int(version)} if version > VERSION:
            raise unsupported(file, version)
    for keys, message, hint in _problems_in(document, scope):
        raise InvalidSource(_invalid(file, json.line_of(data, *keys), message, hint))
    entries: dict[str, Any] = document["skills"]
    return entries


def conflict_line(data: bytes) -> int | None:
    """Return the line of the first conflict that git marked."""
    if marker := re.search(rb"^<{7} ", data, re.MULTILINE):
        return data.count(b"\n", 0, marker.start()) + 1
    return None


def sync_command(scope: Scope) -> str:
    """Return the command that reads this scope's lock file."""
    if scope is Scope.USER:
        return "skillchop sync --scope user"
    return "skillchop sync"


def _invalid(file: str, line: int, message: str, hint: str) -> Diagnostic:
    return error("lock.invalid", at=Location(file, line), message=message, hint=hint)


def _problems_in(document: Any, scope: Scope) -> Iterator[tuple[tuple[str | int, ...], str, str]]:
    """Yield the keys that lead to each problem, a message and a hint."""
    try:
        msgspec.convert(document, _DocumentShape)
    except msgspec.ValidationError as invalid:
        from skillchop.formats import schemas  # It would add a tenth to each `status`.

        for violation in schemas.violations("lock", document):
            yield violation.keys, violation.message, violation.hint
        yield (), str(invalid), _MEND
        return
    for key, entry in document["skills"].items():
        name = key
        if scope is Scope.USER:
            name = key.partition(FURTHER_ENTRY)[0]
        if not is_package_name(name):
            yield ("skills", key), f"`{name}` is not a skill's name", "remove the entry"
        for field, message, hint in (
            *_faults_of_lists(entry, scope),
            *_faults_of_origin(entry, scope),
        ):
            yield ("skills", key, field), message, hint


def _faults_of_lists(entry: Mapping[str, Any], scope: Scope) -> Iterator[tuple[str, str, str]]:
    for name in entry.get("requires", ()):
        if not is_package_name(name):
            yield "requires", f"`{name}` is not a skill's name", "remove it from the list"
    for name in entry.get("skills", ()):
        if not is_skill_name(name):
            yield "skills", f"`{name}` is not a skill's name", "remove it from the list"
    for host in entry["hosts"]:
        if not portable.is_lockable_host(host, scope):
            hint = f"upgrade skillchop, or write one of: {', '.join(HOSTS)}"
            yield "hosts", f"`{host}` is not a known host", hint


def _faults_of_origin(entry: Mapping[str, Any], scope: Scope) -> Iterator[tuple[str, str, str]]:
    """Yield a key, a message and a hint for each fault. No message repeats an address."""
    again = "restore the entry from git, or remove it and install the skill again"
    address = entry["address"]
    is_signed = "signer" in entry
    if is_signed and not is_id(entry["provider_id"]):
        yield "provider_id", "`provider_id` is not a catalog's id", again
    if _CONTROL.search(entry["provider_id"]):
        yield "provider_id", "`provider_id` is not one line of text", again
    if address is not None and (reason := portable.fault_of(address, scope)):
        yield "address", reason, "correct it; or write null, and use `sync --from`"

    kind = CatalogKind.SITE
    if address is not None:
        kind = kind_of(address)
    elif not is_signed:
        kind = CatalogKind.REPOSITORY if "commit" in entry else CatalogKind.FOLDER
    needed, optional = _KEYS_OF_KIND[kind]
    what = f"a skill from a {kind.name.lower()}"
    for key in ("signer", "ref", "commit", "folder"):
        if key in entry and key not in (*needed, *optional):
            yield key, f"{what} cannot have `{key}`", again
        if key in needed and key not in entry:
            yield "address", f"{what} lacks `{key}`", again

    if entry.get("folder", ".") != "." and not _is_plain_path(entry["folder"]):
        yield "folder", "`folder` is not a plain path inside the catalog", again
    if "ref" in entry and not portable.is_ref(entry["ref"]):
        yield "ref", "`ref` is not the name of a branch, a tag or a commit", again


def _is_plain_path(path: str) -> bool:
    """Return whether a path stays inside its tree. It is only read, so it need not be portable."""
    parts = set(path.replace("\\", "/").split("/"))
    return not _CONTROL.search(path) and parts.isdisjoint(("", ".", ".."))
