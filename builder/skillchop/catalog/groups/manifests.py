"""A group of skills and its id, reading any JSON manifest, and the groups of `skills.sh.json`."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from posixpath import basename
from typing import TypeVar

import msgspec

from skillchop import limits
from skillchop.catalog.files.checkout import Checkout, refuse_larger
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource, unsupported
from skillchop.formats import frontmatter, json
from skillchop.fs.files import digest_of, hex_of
from skillchop.fs.paths import is_id, unfit_as_id
from skillchop.model import JsonObject
from skillchop.model.sources import Package

_INVALID = "manifest.invalid"
_TOO_LARGE = "limit.manifest-size"
_CORRECT_IT = "correct the file"
_JOINERS = "\u200c\u200d"  # Not printable, but part of emoji and of Persian words.
GROUPINGS = "skills.sh.json"
_Shape = TypeVar("_Shape")


@dataclass(frozen=True)
class SkillGroup:
    """Listed skills that belong together, by name. `source` says where that was learned."""

    id: str
    source: str
    skills: tuple[str, ...]
    title: str | Mapping[str, str] | None = None
    description: str | None = None
    category: str | None = None
    author: str | None = None
    not_published: Mapping[str, int] = field(default_factory=dict)
    is_topic: bool = False
    """Whether it is only a guess, which the maintainer should look over."""


def slug_of(text: str) -> str:
    """Return an id for a title: its words in lower case, and a hash if those say too little."""
    spelled = text.lower().replace("#", "sharp").replace("++", "pp")
    letters = unicodedata.normalize("NFKD", spelled)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    slug = "-".join(re.findall("[a-z0-9]+", bare))[: limits.NAME_LENGTH].strip("-")
    has_other_letters = any(letter.isalpha() and not letter.isascii() for letter in bare)
    if slug and not has_other_letters and not unfit_as_id(slug):
        return slug
    return f"{slug or 'group'}-{hex_of(digest_of(text.encode()))[:6]}"


def id_of(name: str) -> str:
    """Return a name as it is, if it can be a collection's id, and else its slug."""
    if is_id(name):
        return name
    return slug_of(name)


def text_in(fields: object, key: str) -> str | None:
    """Return a text field of a manifest on one line, or None if it is empty or no text."""
    line = " ".join((frontmatter.text(fields, key) or "").split())
    return "".join(letter for letter in line if letter.isprintable() or letter in _JOINERS) or None


def read_manifest(checkout: Checkout, path: str, limit: int = limits.DATA_BYTES) -> JsonObject:
    """Return the JSON object in a file, or an empty one if there is no such file."""
    if not checkout.status(path):
        return {}
    data = checkout.read(path)
    refuse_large_manifest(path, len(data), limit)
    return parse_manifest_file(data, path)


def refuse_large_manifest(path: str, size: int, limit: int) -> None:
    """Raise `InvalidSource` if a JSON file has more than `limit` bytes."""
    refuse_larger(_TOO_LARGE, path, size, limit, "shorten it")


def parse_manifest_file(data: bytes, path: str) -> JsonObject:
    """Return the JSON object in these bytes, or raise `InvalidSource` with the fault's line."""
    return json.parse_object(data, path, code=_INVALID, hint=_CORRECT_IT)


def objects_in(
    checkout: Checkout, path: str, manifest: JsonObject, key: str, *, named_by: str
) -> list[JsonObject]:
    """Return the list under `key`, in which each object must have the text `named_by`."""
    if not manifest:
        return []
    items = manifest.get(key)
    message = f"`{key}` must be a list of objects, each with a `{named_by}`"
    if not isinstance(items, list):
        raise _invalid(checkout, path, message, key)
    for index, item in enumerate(items):
        if not text_in(item, named_by):
            raise _invalid(checkout, path, message, key, index)
    return items


def _invalid(checkout: Checkout, path: str, message: str, *keys: str | int) -> InvalidSource:
    at = Location(path, json.line_of(checkout.read(path), *keys))
    return InvalidSource.of(_INVALID, at=at, message=message, hint=_CORRECT_IT)


def read_seen(checkout: Checkout, path: str, key: str, shape: type[_Shape]) -> _Shape | None:
    """Return what a file says that `init` has offered, if there is such a file."""
    document = read_manifest(checkout, path)
    if not document:
        return None
    version = document.get("schema_version")
    if not isinstance(version, int):
        message = "`schema_version` must be 1, without quotes"
        raise _invalid(checkout, path, message, "schema_version")
    if version != 1:
        raise unsupported(path, version)
    try:
        return msgspec.convert(document.get(key), shape)
    except msgspec.ValidationError as invalid:
        raise _invalid(checkout, path, str(invalid), key) from None


def seen_text(key: str, offered: object) -> str:
    """Return the text of a file from which `read_seen` gets `offered`."""
    return json.encode({"schema_version": 1, key: offered}, readable=True).decode()


def read_groupings(checkout: Checkout, skills: Sequence[Package]) -> Iterator[SkillGroup]:
    """Yield each section of the repository's page on skills.sh that has a listed skill.

    A skill is found by its name, a former name or its folder.
    """
    names = {slug_of(basename(skill.folder)): skill.name for skill in skills}
    names |= {slug_of(alias): skill.name for skill in skills for alias in skill.aliases}
    names |= {skill.name: skill.name for skill in skills}
    manifest = read_manifest(checkout, GROUPINGS)
    groupings = objects_in(checkout, GROUPINGS, manifest, "groupings", named_by="title")
    for index, grouping in enumerate(groupings):
        title = text_in(grouping, "title") or ""
        written = grouping.get("skills")
        if not isinstance(written, list) or not all(isinstance(name, str) for name in written):
            message = f"the `skills` of {title} must be a list of names"
            raise _invalid(checkout, GROUPINGS, message, "groupings", index, "skills")
        known = (names.get(name) or names.get(slug_of(name)) for name in written)
        if members := tuple(dict.fromkeys(filter(None, known))):
            yield SkillGroup(
                slug_of(title), GROUPINGS, members, title, text_in(grouping, "description")
            )
