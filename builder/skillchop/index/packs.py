"""Packs of records, with which an install needs fewer requests.

They only save round trips. A packed record or review counts if it has the digest that links to it.
"""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from skillchop import limits
from skillchop.fs.files import digest_of
from skillchop.model import layout
from skillchop.model.index import Item
from skillchop.model.published import Link


def add_packs(
    items: list[Item], page_size: int, files: dict[str, bytes], reviews: Mapping[str, Sequence[str]]
) -> list[Link | None]:
    """Add a pack for each page of skills, and return their links. One too large has none.

    `reviews` has the addresses of each record's reviews, by its own.
    """
    links: list[Link | None] = []
    for start in range(0, len(items), page_size):
        urls = []
        for item in items[start : start + page_size]:
            urls += [item.record.url, *reviews.get(item.record.url, ())]
        data = b"[%s]" % b",".join(files[url] for url in urls)  # Each keeps the bytes of its file.
        if len(data) > limits.DATA_BYTES:
            links.append(None)
            continue
        digest = digest_of(data)
        url = layout.part("records", digest)
        files[url] = data
        links.append(Link(url, digest))
    return links


def records_in(data: bytes) -> Iterator[bytes]:
    """Yield the bytes of each record in a pack, or nothing if it is damaged."""
    try:
        yield from map(bytes, msgspec.json.decode(data, type=list[msgspec.Raw]))
    except (msgspec.DecodeError, RecursionError):
        return
