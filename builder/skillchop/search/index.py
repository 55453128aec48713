"""Read a search index, fetching only the files that a query needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, TypeVar

import msgspec

from skillchop.diagnostics import Location
from skillchop.errors import NotVerified, unsupported
from skillchop.formats import json
from skillchop.model.filters import REVIEWED
from skillchop.model.published import Link
from skillchop.search import format
from skillchop.search.format import Branches, Card, Facets, GlossaryFile, Head, unpack
from skillchop.search.glossary import Glossary, glossary_file, glossary_of
from skillchop.search.tables import Node, Table
from skillchop.trust.root import GET_IT_AGAIN

T = TypeVar("T")
Fetch = Callable[[Link], bytes]
"""Returns the bytes that have a link's digest, or raises."""
Expect = Callable[[Sequence[Link]], None]
"""Hears which links are about to be fetched."""
_LENGTH_EFFECT = 0.75  # BM25's b.
# No count that fits in a file has a higher level, and a far higher one would overflow.
_HIGHEST_NUMBER = 1023


@dataclass(frozen=True)
class Postings:
    """The entries that have one term."""

    weights: dict[int, int]
    """By the number of the entry."""
    forms: tuple[str, ...]
    """The term, and the other words whose stem it is."""


class SearchIndex:
    """The search index whose head is at `link`."""

    def __init__(self, link: Link, fetch: Fetch, expect: Expect = lambda links: None) -> None:
        self._link = link
        self._fetch = fetch
        self._expect = expect
        self._facets: Facets | None = None
        self._glossary: GlossaryFile | None = None
        self._nodes: dict[tuple[str, object], Node[Any]] = {}
        self.bytes_read = 0
        self.head = self._parse(link, fetch(link), Head)
        self.size = len(self.head.text_lengths)
        self.words: Table[tuple[str, int]] = self._table(self.head.words, Node[tuple[str, int]])
        self.reversed_words: Table[None] = self._table(self.head.reversed_words, Node[None])
        self._postings: Table[tuple[str, tuple[str, ...]]] = self._table(
            self.head.postings, Node[tuple[str, tuple[str, ...]]]
        )
        self._cards: Table[Card] = self._table(self.head.cards, Node[Card])

    def postings(self, terms: Iterable[str]) -> dict[str, Postings]:
        """Return the postings of those terms that the index has."""
        postings = {}
        for term, (packed, forms) in self._postings.get(terms).items():
            numbers = unpack(packed)
            gaps = numbers[::2]
            weights = numbers[1::2]
            self._require(len(gaps) == len(weights) and _are_within(weights, _HIGHEST_NUMBER))
            self._require(_are_within([*gaps, sum(gaps)], self.size - 1))
            of_entries = dict(zip(accumulate(gaps), weights, strict=True))
            postings[term] = Postings(of_entries, (term, *forms))
        return postings

    def cards(self, entries: Sequence[int]) -> list[Card]:
        """Return the cards of some entries, in the same order."""
        keys = list(map(format.card_key, entries))
        cards = self._cards.get(keys)
        self._require(len(cards) == len(keys))
        return [cards[key] for key in keys]

    def facet(self, name: str) -> list[tuple[str, ...]]:
        """Return the values that each entry has in one of `entries.FACETS`."""
        if not self._facets:
            self._facets = self._parse(self.head.facets, self._fetch(self.head.facets), Facets)
        if name == REVIEWED and name not in self._facets.facets:
            return [()] * self.size
        self._require(name in self._facets.facets)
        facet = self._facets.facets[name]
        places = unpack(facet.entries) or [0] * self.size
        self._require(len(places) == self.size and _are_within(places, len(facet.sets) - 1))
        return [facet.sets[place] for place in places]

    def languages(self) -> Counter[str]:
        """Return how many entries have a text in each language."""
        if self.head.languages is None:
            return Counter(tag for tags in self.facet("language") for tag in tags)
        return Counter(self.head.languages)

    def glossary_file(self) -> GlossaryFile:
        """Fetch the index's glossary, once. Ours stands in for that of an index without one."""
        link = self.head.glossary
        if not link:
            return glossary_file()
        if not self._glossary:
            self._glossary = self._parse(link, self._fetch(link), GlossaryFile)
        return self._glossary

    def glossary(self) -> Glossary:
        """Return what translates a query."""
        return glossary_of(self.glossary_file().terms)

    @cached_property
    def norms(self) -> tuple[list[float], list[float]]:
        """What to divide a count by in each entry's summary, and in its text, for their length."""
        return self._norms(self.head.summary_lengths), self._norms(self.head.text_lengths)

    def load_all(self) -> None:
        """Fetch and parse every file now."""
        self.facet("kind")
        self.glossary_file()
        for table in (self.words, self.reversed_words, self._postings, self._cards):
            table.load_all()

    def _norms(self, packed: str) -> list[float]:
        levels = unpack(packed)
        self._require(len(levels) == self.size and _are_within(levels, _HIGHEST_NUMBER))
        lengths = {level: format.count_of(level, format.LENGTH_STEPS) for level in set(levels)}
        mean = sum(map(lengths.__getitem__, levels)) / (self.size or 1) or 1
        return [1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths[level] / mean for level in levels]

    def _table(self, top: Branches, shape: type[Node[T]]) -> Table[T]:
        return Table(top, partial(self._load, shape))

    def _load(self, shape: type[Node[T]], digests: Sequence[str]) -> list[Node[T]]:
        missing = [digest for digest in digests if (digest, shape) not in self._nodes]
        links = [Link(format.node_path(digest), digest) for digest in missing]
        self._expect(links)
        for link in links:
            self._nodes[link.digest, shape] = self._parse(link, self._fetch(link), shape)
        return [self._nodes[digest, shape] for digest in digests]

    def _parse(self, link: Link, data: bytes, shape: type[T]) -> T:
        self.bytes_read += len(data)
        try:
            document = json.decode(data)
            match document:
                case {"schema_version": version} if version != format.VERSION:
                    raise unsupported(link.url, version)
            return msgspec.convert(document, shape)
        except (ValueError, msgspec.ValidationError) as invalid:
            raise _malformed(link, str(invalid)) from None

    def _require(self, condition: bool) -> None:
        if not condition:
            raise _malformed(self._link, "its parts disagree about its entries")


def _are_within(numbers: Sequence[int], highest: int) -> bool:
    return not numbers or (min(numbers) >= 0 and max(numbers) <= highest)


def _malformed(link: Link, reason: str) -> NotVerified:
    message = f"the search index is not valid: {reason}"
    return NotVerified.of("verify.index", at=Location(link.url), message=message, hint=GET_IT_AGAIN)
