"""What all documents of the JSON index share: their encoding, links and extensions.

Fields are written in the order in which they are declared, and one that has its default is left
out. `formats/schemas/` publishes the same shapes, and a test holds the two together.
`docs/formats.md` says what each extension holds.
"""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import msgspec

from skillchop.model import JsonObject

T = TypeVar("T")


class Published(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value of the index."""

    def to_json(self) -> JsonObject:
        """Return it as plain dicts and lists, for templates, `--json` and `skillchop.api`."""
        document: JsonObject = msgspec.json.decode(msgspec.json.encode(self))
        return document


class Link(Published, frozen=True):
    """Another file of the site, with the digest that it must have."""

    url: str
    digest: str


class Extensible(Protocol):
    """A record, an item or a root."""

    @property
    def extensions(self) -> JsonObject | None:
        """What was added to its format later, or by someone else."""


@dataclass(frozen=True)
class Extension(Generic[T]):
    """One of our keys under `extensions`, with the type of its value.

    A document keeps its `extensions` as JSON, since it may have keys of a later version or of
    someone else, which are shown as they are. Code reads and writes ours only through this class.
    """

    name: str
    kind: type[T]

    @property
    def key(self) -> str:
        """The key as documents have it."""
        return f"org.skillchop/{self.name}"

    def is_in(self, document: Extensible) -> bool:
        """Return whether a document has this key, with whatever value."""
        return document.extensions is not None and self.key in document.extensions

    def read(self, document: Extensible) -> T | None:
        """Return the value in a document. One of another type counts as none."""
        if not document.extensions or self.key not in document.extensions:
            return None
        try:
            return msgspec.convert(document.extensions[self.key], self.kind)
        except msgspec.ValidationError:
            return None

    def entry(self, value: T | None) -> JsonObject:
        """Return what to add to a document's `extensions`: nothing, if the value is empty."""
        if not value:
            return {}
        return {self.key: msgspec.to_builtins(value)}
