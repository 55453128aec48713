"""Packs of records, and bundles' addresses in items, with which an install needs fewer requests.

Both only save round trips. A packed record counts if it has the digest that its item gives, and a
bundle if it is the one that its record names.
"""

from collections.abc import Iterator

import msgspec

from skillchop import limits
from skillchop.fs.files import digest_of
from skillchop.index import versions
from skillchop.model import JsonObject, layout
from skillchop.model.records import IndexRoot, Item, Link, SkillRecord
from skillchop.model.releases import Download

BUNDLE = "org.skillchop/bundle"
RECORD_PACKS = "org.skillchop/record_packs"


def bundle_extension(record: SkillRecord) -> JsonObject | None:
    """Return the extension of a skill's item, which gives the bundle on offer."""
    offered = versions.offered(record)
    return {BUNDLE: msgspec.to_builtins(offered.bundle)} if offered and offered.bundle else None


def bundle_of(item: Item) -> Download | None:
    """Return the bundle that an item gives. A site that 0.1.0 built gives none."""
    try:
        return msgspec.convert((item.extensions or {}).get(BUNDLE), Download)
    except msgspec.ValidationError:
        return None


def add_packs(
    items: list[Item], page_size: int, files: dict[str, bytes]
) -> list[JsonObject | None]:
    """Add a pack for each page of skills, and return their links. One too large has none."""
    links: list[JsonObject | None] = []
    for start in range(0, len(items), page_size):
        records = (files[item.record.url] for item in items[start : start + page_size])
        data = b"[%s]" % b",".join(records)  # Each record keeps the bytes of its own file.
        if len(data) > limits.DATA_BYTES:
            links.append(None)
            continue
        files[url := layout.part("records", digest := digest_of(data))] = data
        links.append(Link(url, digest).to_json())
    return links


def links_in(root: IndexRoot) -> list[Link | None]:
    """Return the link to each page's pack. A site that 0.1.0 built has none."""
    try:
        return msgspec.convert((root.extensions or {}).get(RECORD_PACKS), list[Link | None])
    except msgspec.ValidationError:
        return []


def records_in(data: bytes) -> Iterator[bytes]:
    """Yield the bytes of each record in a pack, or nothing if it is damaged."""
    try:
        yield from map(bytes, msgspec.json.decode(data, type=list[msgspec.Raw]))
    except (msgspec.DecodeError, RecursionError):
        return
