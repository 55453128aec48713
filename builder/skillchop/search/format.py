"""The files of the search index. `docs/search.md` describes them, and `ranking.js` reads them too.

Entries are numbered in order of id and kind. A long list of numbers is packed into a string.
"""

from collections.abc import Iterable
from functools import cache
from typing import Literal

from skillchop.model import Kind, Text, layout
from skillchop.model.published import Link, Published
from skillchop.search.common_words import SPELLINGS

VERSION: Literal[2] = 2
IN_NAME = 1
"""The lowest bit of a posting's weight. Above it are two counts: the summary's and the text's."""
MOST_IN_SUMMARY = 3
# The `steps` of the level of a word's count, and of a text's length.
COUNT_STEPS = 2
LENGTH_STEPS = 4
# The scores of an exact name.
IS_ID = 2
IS_OTHER_NAME = 1
_ZERO = ord("#")  # Past the characters that JSON escapes, but for the backslash.
_SURROGATES = range(0xD800, 0xE000)

Branches = tuple[tuple[str, str], ...]
"""For each node below, its first key and its digest."""


class Head(Published, frozen=True, kw_only=True):
    """The file that the root links to. It leads to every other file of the search index."""

    schema_version: Literal[2]
    kind: Literal["search"]
    provider_id: str
    rules: str
    """What made the terms. The same rules give the same bytes."""
    stop_words: tuple[str, ...]
    endings: tuple[tuple[str, str], ...]
    summary_lengths: str
    text_lengths: str
    facets: Link
    words: Branches
    reversed_words: Branches
    postings: Branches
    cards: Branches
    # An index of 0.2.0 lacks the rest, and has `.NET` only as `net`.
    spellings: tuple[tuple[str, str], ...] = (*SPELLINGS, ("dotnet", "net"))
    languages: dict[str, int] | None = None
    """How many entries have a text in each language."""
    glossary: Link | None = None


class GlossaryFile(Published, frozen=True):
    """The file by which a query is translated."""

    terms: str
    """Lines, as `glossary` reads them."""
    traditional: str
    """Each Traditional character, followed by its Simplified form. Only a browser needs it."""


class Facet(Published, frozen=True):
    """The values that entries have in one field."""

    sets: tuple[tuple[str, ...], ...]
    """Each combination of values that some entry has."""
    entries: str
    """The place of each entry's values in `sets`. Empty if there is only one."""


class Facets(Published, frozen=True):
    """The file by which all entries are filtered, counted and sorted."""

    facets: dict[str, Facet]


class Card(Published, frozen=True, kw_only=True):
    """What a result shows of an entry."""

    id: str
    kind: Kind
    title: Text
    description: Text
    category: str
    tags: tuple[str, ...]
    aliases: tuple[str, ...]
    version: str
    status: str
    powers: tuple[str, ...]
    collections: tuple[str, ...]
    """The ids and titles of its collections, which are searched with its summary."""
    documents: tuple[tuple[str, int], ...]
    """The digest and size of its main document, in each language."""
    components: tuple[tuple[str, str], ...] = ()
    """The name and the summary of each part of a plugin."""

    @property
    def names(self) -> tuple[str, ...]:
        """Its id and its former ids."""
        return (self.id, *self.aliases)

    @property
    def summaries(self) -> tuple[str, ...]:
        """The short texts that describe it. A title is often a phrase, so it is one of them."""
        lists = [", ".join(self.tags), ", ".join(self.collections)]
        if self.components:
            lists.append(", ".join(dict.fromkeys(name for name, _ in self.components)))
        return (*self.description.values(), *self.title.values(), *lists)

    @property
    def context_lines(self) -> list[str]:
        """The lines that may show why it matched. A collection's titles come before its id."""
        return [
            *self.description.values(),
            *self.title.values(),
            ", ".join(self.tags),
            *reversed(self.collections),
            *self.names,
            *(name for name, _ in self.components),
            *self.component_lines,
        ]

    @property
    def component_lines(self) -> list[str]:
        """What a plugin says of its parts. That counts as its text does."""
        return [f"{name}: {summary}" for name, summary in self.components if summary]


def node_path(digest: str) -> str:
    """Return the path of a node of one of the tables."""
    return layout.part("search/node", digest)


def card_key(number: int) -> str:
    """Return the key of an entry's card. Keys sort as the numbers do."""
    return f"{number:07}"


@cache
def pack_number(number: int) -> str:
    """Return the character that stands for a number. Small ones take one byte of UTF-8."""
    code = number + _ZERO
    if code >= _SURROGATES.start:
        code += len(_SURROGATES)
    return chr(code)


def pack(numbers: Iterable[int]) -> str:
    """Return the string that stands for these numbers."""
    return "".join(map(pack_number, numbers))


def unpack(packed: str) -> list[int]:
    """Return the numbers that a string stands for."""
    first = _SURROGATES.start
    later = _ZERO + len(_SURROGATES)
    return [code - _ZERO if code < first else code - later for code in map(ord, packed)]


def level_of(count: int, steps: int) -> int:
    """Return a count on a logarithmic scale with `steps` levels for each doubling. 0 is 0."""
    return int(count**steps).bit_length()


def count_of(level: int, steps: int) -> float:
    """Return about the count that `level_of` was given."""
    if not level:
        return 0.0
    return float(2 ** ((level - 1) / steps))
