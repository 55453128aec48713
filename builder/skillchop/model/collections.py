"""Collections: the named groups of a catalog's entries, as the index publishes them.

They are one file, which the root links to under `extensions`. The root's own key `collections` is
older, and holds the chains of pages.
"""

from typing import Final, Literal

from skillchop.model import LINKED_KINDS, JsonObject, Kind, Text
from skillchop.model.published import Published

COLLECTION: Final = "collection"
"""What commands take for a collection, where they otherwise take a kind of entry."""
Listable = Kind | Literal["collection"]


class Collection(Published, frozen=True, kw_only=True):
    """A group of listed entries. Each kind's members are in the order of their declaration."""

    kind: Literal["collection"]
    id: str
    title: Text
    description: Text
    category: str
    author: str
    skills: tuple[str, ...]
    tools: tuple[str, ...]
    methods: tuple[str, ...]
    datasets: tuple[str, ...]
    not_published: dict[str, int]
    """How many parts of its plugin the catalog lacks, by kind: `agents`, `commands`, `hooks`."""
    extensions: JsonObject | None = None

    def members(self, kind: Kind) -> tuple[str, ...]:
        """Return the ids of its members of one kind."""
        ids: tuple[str, ...] = getattr(self, kind.plural)
        return ids

    @property
    def entries(self) -> list[tuple[Kind, str]]:
        """The kind and id of every member."""
        return [(kind, member) for kind in LINKED_KINDS for member in self.members(kind)]


class CollectionList(Published, frozen=True):
    """The file that holds every collection, in the publisher's order."""

    schema_version: Literal[1]
    kind: Literal["collections"]
    provider_id: str
    collections: tuple[Collection, ...]
    extensions: JsonObject | None = None


def listable(name: str) -> Listable:
    """Return the kind of entry, or `COLLECTION`, that has this name."""
    if name == COLLECTION:
        return COLLECTION
    return Kind(name)
