"""Fetch many skills with few round trips: their records in packs, and all ahead of need.

That changes only how the bytes arrive: each is checked against the same digest as without it.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import chain, repeat

from skillchop import limits
from skillchop.client.index.reader import IndexReader
from skillchop.model import Kind
from skillchop.model.index import OFFERED_BUNDLE, RECORD_PACKS, IndexRoot, Item, PageRange
from skillchop.model.published import Link


def prefetch(index: IndexReader, names: Iterable[str] | None, present: Mapping[str, str]) -> int:
    """Start to fetch these listed skills of a site, or all. Return how many need their bundles.

    A skill needs none if `present` has its fingerprint.
    """
    if not index.site:
        return 0
    wanted = None
    if names is not None:
        wanted = list(dict.fromkeys(names))
    pages, packs = _pages_and_packs(index.root, wanted)
    index.expect_pages(pages)
    index.expect_files(packs)
    items = _items_in(index, pages, wanted)
    for pack in packs:
        index.unpack(pack)

    absent = 0
    for item in items:
        index.expect_record(item)
        if present.get(item.id) == item.fingerprint:
            continue
        absent += 1
        bundle = OFFERED_BUNDLE.read(item)
        if bundle and not index.has_at_hand(bundle.digest):
            size = min(bundle.size, limits.BUNDLE_BYTES)
            index.site.expect(bundle.url, size, size=size)
    return absent


def _pages_and_packs(
    root: IndexRoot, names: list[str] | None
) -> tuple[list[PageRange], list[Link]]:
    """Return the pages that list these skills, and the packs of records that are worth it."""
    pages = []
    packs = []
    pack_links = chain(RECORD_PACKS.read(root) or (), repeat(None))
    for page, pack in zip(root.collections[Kind.SKILL.plural].pages, pack_links, strict=False):
        in_page = math.inf
        if names is not None:
            first = page.first_id or ""
            last = page.last_id or ""
            in_page = sum(first <= name <= last for name in names)
        if in_page:
            pages.append(page)
        if pack and in_page >= limits.RECORDS_WORTH_A_PACK:
            packs.append(pack)
    return pages, packs


def _items_in(index: IndexReader, pages: list[PageRange], names: list[str] | None) -> list[Item]:
    """Return the skills' items, in the order in which they are wanted."""
    listed: dict[str, Item] = {}
    for page in pages:
        listed |= {item.id: item for item in index.page(page.cursor).items}
    if names is None:
        return list(listed.values())
    return [listed[name] for name in names if name in listed]
