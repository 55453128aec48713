"""Which version of a skill was chosen, from where, and why."""

from collections.abc import Iterable
from dataclasses import dataclass

from skillchop.model import Kind, is_plugin, package_name, split_name
from skillchop.model.releases import Origin, label_of


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What a receipt and a lock entry both say of a skill."""

    origin: Origin
    version: str | None
    fingerprint: str
    exact: bool
    """The user named this version, so `update` leaves it."""
    requires: tuple[str, ...] = ()
    """The packages of its catalog that this version needs."""
    skills: tuple[str, ...] = ()
    """If it is a plugin, the skills of its catalog that this version holds."""
    collections: tuple[str, ...] = ()
    """The collections that it was installed with. `plugin:ID` is that of a plugin's skills."""
    automatic: bool = False
    """Nobody named it: it came with a collection, or because another skill needs it."""

    @property
    def provider_id(self) -> str:
        """The id of its catalog."""
        return self.origin.provider_id

    @property
    def label(self) -> str:
        """The version as users see it."""
        return label_of(self.version, self.fingerprint)

    @property
    def is_only_required(self) -> bool:
        """Whether nobody asked for it, by its name or by a collection's."""
        return self.automatic and not self.collections

    @property
    def stands_for(self) -> set[str]:
        """The packages that a host has by this one: a plugin's skills, or a member's plugins."""
        return {*self.skills, *filter(is_plugin, self.collections)}

    def selectors(self, name: str) -> set[str]:
        """Return the words by which a command selects the skill: its name, and its collections."""
        words = {name}
        for identifier in self.collections:
            words |= self._words_for(identifier)
        return words

    def collections_among(self, words: Iterable[str]) -> set[str]:
        """Return those of its collections that a command names."""
        return {each for each in self.collections if self._words_for(each).intersection(words)}

    def _words_for(self, collection: str) -> set[str]:
        word = word_for(collection)
        return {word, f"{self.provider_id}/{word}"}


def word_for(collection: str) -> str:
    """Return one of a selection's `collections` as commands take it."""
    if is_plugin(collection):
        return collection
    return f"@{collection}"


def twin_of(name: str) -> str:
    """Return the name of the package that has the same id, and so wants the same folder."""
    kind, identifier = split_name(name)
    if kind is Kind.PLUGIN:
        return identifier
    return package_name(Kind.PLUGIN, identifier)
