"""What lists and searches share: their filters, their pages, and the cursors between those."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from skillchop.client.index.reader import IndexReader
from skillchop.errors import SkillchopError
from skillchop.formats import licenses
from skillchop.fs.files import digest_of
from skillchop.model import NOT_DECLARED, layout
from skillchop.model.filters import NO_SHELL, ORDERS, SORT, topic_of
from skillchop.model.index import Item
from skillchop.model.powers import PowerKind
from skillchop.search.entries import license_key

IN_ITEMS = frozenset({"category", "collection", "domain", "layer", "skill", "status"})
"""The filters that the pages of a list can answer. The others need the search index."""
_CHOICES = {"power": (NO_SHELL, *map(str, PowerKind)), SORT: ORDERS}
_LANGUAGE_NAMES = {"en": "English", "zh": "Chinese"}
T = TypeVar("T")


@dataclass(frozen=True)
class Listing(Generic[T]):
    """A page of results, and the cursor of the next."""

    items: list[T]
    next_cursor: str | None
    languages: tuple[str, ...] = ()
    """If a search finds nothing, the languages that the entries are written in."""

    def language_note(self) -> str:
        """Return `the catalog is written in English`, or the like. Empty without `languages`."""
        names = [_LANGUAGE_NAMES.get(tag.partition("-")[0], tag) for tag in self.languages]
        if not names:
            return ""
        return f"the catalog is written in {' and '.join(dict.fromkeys(names))}"


class Cursors:
    """Makes and reads the cursors of one `query`, which holds all that orders its results."""

    def __init__(self, query: bytes) -> None:
        self._prefix = layout.short(digest_of(query))

    def at(self, *position: int) -> str:
        """Return the cursor for a position."""
        return "-".join([self._prefix, *map(str, position)])

    def page_of(self, results: list[T], limit: int, cursor: str | None) -> Listing[T]:
        """Return up to `limit` of all the query's results, from `cursor` on."""
        [start] = self.position(cursor, start=(0,))
        end = start + limit
        if end < len(results):
            return Listing(results[start:end], self.at(end))
        return Listing(results[start:], None)

    def position(self, cursor: str | None, *, start: tuple[int, ...]) -> tuple[int, ...]:
        """Return the position in `cursor`, or `start` if there is none."""
        if cursor is None:
            return start
        match = re.fullmatch(self._prefix + "-([0-9]{1,9})" * len(start), cursor)
        if match:
            return tuple(map(int, match.groups()))
        message = "the cursor is from another query, or from another build of the catalog"
        hint = "start again without a cursor"
        raise SkillchopError("cursor_invalid", message, hint=hint, resolution="read")


def checked(
    reader: IndexReader, filters: Mapping[str, str], known: Collection[str]
) -> dict[str, str]:
    """Return the filters as one catalog spells them, with a skill under its current name."""
    spelled = normalised(filters, known)
    if "skill" in spelled:
        spelled["skill"] = reader.skill(spelled["skill"]).id
    return spelled


def normalised(filters: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    """Return the filters as the index spells their values, or refuse one that cannot be."""
    unknown = filters.keys() - set(known)
    if unknown:
        message = f"there is no filter `{min(unknown)}`"
        raise SkillchopError("invalid_input", message, hint=f"use {', '.join(known)}")
    spelled = dict(filters)
    for name in filters.keys() & _CHOICES:
        spelled[name] = filters[name].lower().replace("-", "_")
        if spelled[name] not in _CHOICES[name]:
            message = f"`{name}` cannot be `{filters[name]}`"
            raise SkillchopError("invalid_input", message, hint=f"use {', '.join(_CHOICES[name])}")
    if "category" in filters:
        spelled["category"] = topic_of(filters["category"])
    if "license" in filters:
        spelled["license"] = license_value(filters["license"])
    if "collection" in filters:
        spelled["collection"] = filters["collection"].removeprefix("@")
    return spelled


def license_value(written: str) -> str:
    """Return one spelling for a licence. A site of 0.2.0 has each as its skill wrote it."""
    return license_key(licenses.name_of(written) or written)


def has_value(values: Collection[str], wanted: str) -> bool:
    """Return whether an entry's values in a facet pass a filter, in any letter case."""
    return wanted.lower() in [value.lower() for value in values or [NOT_DECLARED]]


def matches(item: Item, filters: Mapping[str, str]) -> bool:
    """Return whether an item passes filters of `IN_ITEMS`, other than `collection`."""
    values = {
        "skill": (item.id,) if item.skills is None else item.skills,
        "category": (topic_of(item.category),),
        "status": (item.status,),
        "domain": (item.domain or "",),
        "layer": (item.layer or "",),
    }
    return all(values[name] and has_value(values[name], value) for name, value in filters.items())
