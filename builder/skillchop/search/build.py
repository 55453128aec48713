"""Make the search index of some entries.

Words are counted in blocks of entries, and then gathered in sections of the alphabet. Each of those
is one job, so with a cache an edit redoes its own block and the sections of the words it changed.
"""

import logging
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain, filterfalse, groupby
from operator import itemgetter
from typing import Any

import msgspec
import snowballstemmer
from msgspec import Struct

from skillchop.fs.files import digest_of
from skillchop.model import layout
from skillchop.model.filters import REVIEWED
from skillchop.model.published import Link
from skillchop.model.sources import SourceFile
from skillchop.search import common_words, format
from skillchop.search.entries import FACETS, Entry
from skillchop.search.format import (
    Branches,
    Card,
    Facet,
    Facets,
    GlossaryFile,
    Head,
    level_of,
    pack,
)
from skillchop.search.query import may_be_mistyped
from skillchop.search.tables import add_leaves, add_tree
from skillchop.search.words import WORDS, Memo, body_of, is_unspaced, name_term, spellings_in

_log = logging.getLogger(__name__)
RULES = "skillchop 2, Snowball 3.1.0"  # The version that pyproject.toml requires.
"""Raise the number when the same entries would give other bytes."""
RunJobs = Callable[[str, Sequence[Callable[[], Any]]], list[Any]]
"""Returns the results of a named stage's jobs, as `JobPool.run` does."""

_USUAL_BLOCK = 24
_LARGEST_BLOCK = 32
_TERMS: Memo[bytes, list[str]] = Memo(lambda spelling: _stems_of(WORDS[spelling]))


class BuiltIndex(Struct, frozen=True):
    """The files of a search index by their address, and the link to its head."""

    files: dict[str, bytes]
    head: Link


class _Share(msgspec.Struct, array_like=True):
    """What one block has for one section."""

    postings: dict[str, list[int]] = {}
    """By term: the number of an entry in the block, its weight, the next number, and so on."""
    words: list[str] = []
    reversed_words: list[str] = []


def run_here(stage: str, jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Run a stage's jobs in this process, with no cache."""
    return [job() for job in jobs]


def build_index(
    provider_id: str, entries: Sequence[Entry], glossary: GlossaryFile, run: RunJobs = run_here
) -> BuiltIndex:
    """Index `entries`, which are in order."""
    blocks = list(_blocks(entries))
    has_sections = len(entries) > _LARGEST_BLOCK  # A small catalog needs only a few files.
    sources = ([(entry.card, entry.texts) for entry in block] for block in blocks)
    counted = run("search-blocks", [partial(_count, block, has_sections) for block in sources])
    sections = defaultdict(list)
    for start, (shares, _) in zip(accumulate(map(len, blocks), initial=0), counted, strict=False):
        for section, share in shares.items():
            sections[section].append((start, share))
    gathered = run("search-sections", [partial(_gather, sections[key]) for key in sorted(sections)])
    files = {path: data for section_files, _ in gathered for path, data in section_files.items()}

    def add_file(name: str, value: object) -> Link:
        data = msgspec.json.encode(value)
        digest = digest_of(data)
        url = layout.part(name, digest)
        files[url] = data
        return Link(url, digest)

    def table(name: str) -> Branches:
        return add_tree(tuple(chain.from_iterable(leaves[name] for _, leaves in gathered)), files)

    lengths = [length for _, of_block in counted for length in of_block]
    cards = ((format.card_key(number), entry.card) for number, entry in enumerate(entries))
    head = Head(
        schema_version=format.VERSION,
        kind="search",
        provider_id=provider_id,
        rules=RULES,
        stop_words=common_words.STOP_WORDS,
        endings=common_words.ENDINGS,
        summary_lengths=pack(level_of(summary, format.LENGTH_STEPS) for summary, _ in lengths),
        text_lengths=pack(level_of(text, format.LENGTH_STEPS) for _, text in lengths),
        facets=add_file("search/facets", _facets(entries)),
        words=table("words"),
        reversed_words=table("reversed_words"),
        postings=table("postings"),
        cards=add_tree(add_leaves(cards, files), files),
        spellings=common_words.SPELLINGS,
        languages=_languages(entries),
        glossary=add_file("search/glossary", glossary),
    )
    link = add_file("search", head)
    _log.debug("indexed %d entries for search in %d files", len(entries), len(files))
    return BuiltIndex(files, link)


def _blocks(entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Ids decide where a block ends, so a new entry leaves the other blocks as they were."""
    block: list[Entry] = []
    for entry in entries:
        block.append(entry)
        if len(block) == _LARGEST_BLOCK or zlib.crc32(entry.card.id.encode()) % _USUAL_BLOCK == 0:
            yield block
            block = []
    if block:
        yield block


def _count(
    block: Sequence[tuple[Card, Sequence[bytes | SourceFile]]], has_sections: bool
) -> tuple[dict[str, bytes], list[tuple[int, int]]]:
    """Return a block's share of each section, and the length of each summary and text."""
    postings: defaultdict[str, list[int]] = defaultdict(list)
    spellings: set[bytes] = set()
    lengths = []
    for number, (card, files) in enumerate(block):
        texts = [body_of(file if isinstance(file, bytes) else file.read()) for file in files]
        texts += card.component_lines
        fields = [
            Counter(spellings_in("\n".join(field))) for field in (card.names, card.summaries, texts)
        ]
        spellings.update(*fields)
        counts = list(map(_term_counts, fields))
        for term, weight in _weights(card, *counts).items():
            postings[term] += (number, weight)
        lengths.append((sum(counts[1].values()), sum(counts[2].values())))

    shares: defaultdict[str, _Share] = defaultdict(_Share)
    section_of = _section_of if has_sections else lambda letter: ""
    for term, of_term in postings.items():
        shares[section_of(term[0])].postings[term] = of_term
    vocabulary = sorted(set(chain.from_iterable(map(WORDS.__getitem__, spellings))))
    for letter, words in groupby(vocabulary, key=itemgetter(0)):
        shares[section_of(letter)].words += words
    backwards = sorted(word[::-1] for word in filter(may_be_mistyped, vocabulary))
    for letter, words in groupby(backwards, key=itemgetter(0)):
        shares[section_of(letter)].reversed_words += words
    encode = msgspec.msgpack.Encoder(order="deterministic").encode
    return {section: encode(share) for section, share in shares.items()}, lengths


def _term_counts(spellings: Counter[bytes]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for spelling, count in spellings.items():
        for term in _TERMS[spelling]:
            counts[term] = counts.get(term, 0) + count
    return counts


def _weights(
    card: Card, in_names: dict[str, int], in_summary: dict[str, int], in_text: dict[str, int]
) -> dict[str, int]:
    weights = dict(zip(in_text, map(_text_weight, in_text.values()), strict=True))
    for term, count in in_summary.items():
        weights[term] = weights.get(term, 0) | min(count, format.MOST_IN_SUMMARY) << 1
    for term in in_names:
        weights[term] = weights.get(term, 0) | format.IN_NAME
    other_names = (*card.aliases, *card.title.values())
    weights |= dict.fromkeys(map(name_term, other_names), format.IS_OTHER_NAME)
    weights[name_term(card.id)] = format.IS_ID
    return weights


@lru_cache
def _text_weight(count: int) -> int:
    return level_of(count, format.COUNT_STEPS) << 3


@lru_cache(maxsize=2**13)
def _section_of(letter: str) -> str:
    """Return a key that sorts as the words in its section do. A stem starts as its words do."""
    if letter.isascii():
        return "0" if letter.isdigit() else letter
    return chr(max(ord(letter) // 2048 * 2048, 128))


def _gather(shares: Sequence[tuple[int, bytes]]) -> tuple[dict[str, bytes], dict[str, Branches]]:
    """Return the files of one section, and its leaves in each table."""
    numbers: defaultdict[str, list[int]] = defaultdict(list)
    last_entry: dict[str, int] = {}
    words = set()
    reversed_words = set()
    for start, data in shares:
        share = msgspec.msgpack.decode(data, type=_Share)
        words.update(share.words)
        reversed_words.update(share.reversed_words)
        for term, of_term in share.postings.items():
            previous = last_entry.get(term, 0) - start
            for place in range(0, len(of_term), 2):
                entry = of_term[place]
                of_term[place] = entry - previous
                previous = entry
            last_entry[term] = start + previous
            numbers[term] += of_term

    # A word of an unspaced script is its own term, and is neither completed nor corrected.
    spaced = sorted(filterfalse(is_unspaced, words))
    stems = dict(zip(spaced, _stems_of(spaced), strict=True))
    forms = defaultdict(list)
    for word, stem in stems.items():
        if word != stem:
            forms[stem].append(word)
    # A stem is listed as a word too, since other forms of a word are looked for by their stem.
    known = sorted(({stem: stem for stem in forms} | stems).items())
    tables = {
        "words": ((word, (stem, len(numbers[stem]) // 2)) for word, stem in known),
        "reversed_words": ((word, None) for word in sorted(reversed_words)),
        "postings": ((term, (pack(numbers[term]), forms[term])) for term in sorted(numbers)),
    }
    files: dict[str, bytes] = {}
    return files, {name: add_leaves(rows, files) for name, rows in tables.items()}


def _languages(entries: Sequence[Entry]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for entry in entries:
        counts.update({*entry.facets["language"], *entry.card.description})
    return dict(sorted(counts.items()))


def _facets(entries: Sequence[Entry]) -> Facets:
    facets = {name: _facet(name, entries) for name in FACETS}
    if not any(facets[REVIEWED].sets):  # So that it is as in a site from before reviews.
        del facets[REVIEWED]
    return Facets(facets)


def _facet(name: str, entries: Sequence[Entry]) -> Facet:
    sets = tuple(values for values, _ in Counter(e.facets[name] for e in entries).most_common())
    places = {values: place for place, values in enumerate(sets)}
    if len(sets) < 2:
        return Facet(sets, "")
    return Facet(sets, pack(places[entry.facets[name]] for entry in entries))


def _stems_of(words: list[str]) -> list[str]:
    """Stem in C where PyStemmer is installed. Otherwise a stemmer must not be shared by threads."""
    stems: list[str] = snowballstemmer.stemmer("english").stemWords(words)
    return stems
