"""The Python interface: open a catalog, and read its items and records as plain JSON values."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from skillchop import limits
from skillchop.client.addresses import parse_address
from skillchop.client.catalog import OpenCatalog, open_source
from skillchop.client.connection import TrustSession
from skillchop.client.entries import record_as_json
from skillchop.client.index.query import Listing
from skillchop.errors import SkillchopError
from skillchop.model import JsonObject, Kind
from skillchop.model.collections import Listable
from skillchop.trust import signer_id
from skillchop.trust.rules import TrustOptions

__all__ = ["Kind", "Listing", "Reader", "SkillchopError", "open_catalog", "search"]


class Reader:
    """One snapshot of a catalog. Its items and records are plain JSON values."""

    def __init__(self, catalog: OpenCatalog) -> None:
        self._catalog = catalog
        self._index = catalog.index()
        origin = catalog.origin_as_read()
        self.provider_id = origin.provider_id
        self.signer = origin.signer or None
        """None if the catalog is unsigned."""
        self.address = origin.address
        self.commit = origin.commit
        """That of a repository."""

    def items(self, kind: Kind) -> Iterator[JsonObject]:
        """Yield every listed item of one kind, in id order."""
        return (item.to_json() for item in self._index.items(kind))

    def collections(self) -> list[JsonObject]:
        """Return every collection, in the publisher's order."""
        return [collection.to_json() for collection in self._index.collections()]

    def collection(self, id: str) -> JsonObject:
        """Return one collection, with the ids of its `skills`, `tools`, `methods`, `datasets`."""
        return self._index.collection(id).to_json()

    def listing(
        self,
        kind: Listable | None,
        filters: Mapping[str, str] | None = None,
        limit: int = 50,
        cursor: str | None = None,
    ) -> Listing[JsonObject]:
        """Return up to `limit` items that match `filters`, of one kind or of all."""
        return self._catalog.listing(kind, filters or {}, limit=limit, cursor=cursor)

    def record(self, kind: Listable, id: str) -> JsonObject:
        """Return the record of an entry, found by its id or a former one, listed or not."""
        return record_as_json(self._index, kind, id)

    def reviews(self, kind: Kind, id: str) -> JsonObject:
        """Return the `reviews` of an entry's version, or the `other_versions` that have one.

        Each signature is checked. Which reviewers to believe is for the caller to say.
        """
        return self._index.standing(self._index.record(Kind(kind), id)).to_json()

    def text(self, document: JsonObject) -> str:
        """Return the text of one of a record's `documents`."""
        data = self._index.fetch(document["url"], document["digest"], limits.FILE_BYTES)
        return data.decode("utf-8-sig", errors="replace")


@contextmanager
def open_catalog(
    where: str | Path = ".",
    signer: str | None = None,
    allow_http: bool = False,
    *,
    ref: str | None = None,
) -> Iterator[Reader]:
    """Open what `--from` would: a site, a checkout, a repository, a folder or an added name.

    A site needs `signer` or a stored pin. A repository is read at `ref`, or at its default branch.
    """
    named_signer = None
    if signer:
        named_signer = signer_id(signer)
    options = TrustOptions(named_signer, allow_http=allow_http)

    def open_checkout(root: Path) -> OpenCatalog:
        from skillchop.checkout import CheckoutCatalog  # A site needs nothing of the builder.

        return CheckoutCatalog(root, options)

    if not isinstance(where, str):  # A path is never the name of an added catalog.
        where = os.path.join(os.curdir, os.path.expanduser(where))
    trust = TrustSession(options)
    with closing(trust.remotes):
        address = parse_address(where, trust.remotes, ref).address
        with open_source(address, trust, open_checkout=open_checkout) as catalog:
            yield Reader(catalog)


def search(
    reader: Reader,
    words: str,
    kind: Kind | None = None,
    limit: int = 20,
    cursor: str | None = None,
    *,
    filters: Mapping[str, str] | None = None,
) -> Listing[JsonObject]:
    """Return the entries that match a sentence or some keywords, the best first."""
    filters = dict(filters or {})
    if kind:
        filters["kind"] = kind.value
    return reader._catalog.searcher.search(words, filters, limit=limit, cursor=cursor)
