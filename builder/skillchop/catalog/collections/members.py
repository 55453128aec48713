"""Find the entries that a maintainer names, as members of a collection or as featured."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from skillchop.diagnostics import suggestion
from skillchop.fs.paths import is_pattern
from skillchop.model import Kind
from skillchop.model.sources import Catalog

Entry = tuple[Kind, str]
_KINDS_BY_PREFIX = {name: [kind] for kind in Kind for name in (kind.value, kind.plural)}
_KINDS_BY_PREFIX[""] = list(Kind)


class Directory:
    """The listed entries of a catalog, by their ids and their former ids."""

    def __init__(self, aliases: Mapping[Entry, Sequence[str]]) -> None:
        self._entries = sorted(aliases, key=lambda entry: entry[1])
        self._former = {(entry[0], old): entry for entry in aliases for old in aliases[entry]}
        self._current = {entry: entry for entry in aliases}

    @classmethod
    def of(cls, catalog: Catalog) -> "Directory":
        """Return the directory of all that a catalog lists, but its plugins."""
        datasets = [dataset for dataset in catalog.datasets if not dataset.fallback]
        return cls(
            {(Kind.SKILL, skill.name): skill.aliases for skill in catalog.skills}
            | {(Kind.TOOL, tool.id): tool.aliases for tool in catalog.tools}
            | {(Kind.METHOD, method.id): method.aliases for method in catalog.methods}
            | {(Kind.DATASET, dataset.id): dataset.aliases for dataset in datasets}
        )

    def find(self, written: str) -> list[Entry]:
        """Return what a name or a pattern stands for. Either may follow a kind, as in `tool:x`.

        A name is one entry, of the first kind that has it. A pattern is every entry that matches.
        """
        prefix, _, name = map(str.strip, written.rpartition(":"))
        if prefix not in _KINDS_BY_PREFIX:
            return []
        kinds = _KINDS_BY_PREFIX[prefix]
        if is_pattern(name):
            of_kinds = (entry for entry in self._entries if entry[0] in kinds)
            return [entry for entry in of_kinds if fnmatchcase(entry[1], name)]
        for ids in (self._current, self._former):
            for kind in kinds:
                if (kind, name) in ids:
                    return [ids[kind, name]]
        return []

    def select(self, members: Iterable[str]) -> list[Entry]:
        """Return the entries of a list of members, less those that a `!` in it leaves out."""
        chosen: list[Entry] = []
        left_out: set[Entry] = set()
        for member in members:
            if member.startswith("!"):
                left_out.update(self.find(member[1:]))
            else:
                chosen += self.find(member)
        return [entry for entry in dict.fromkeys(chosen) if entry not in left_out]

    def hint_for(self, written: str, others: Iterable[str] = ()) -> str:
        """Suggest what a name that stands for nothing may have meant."""
        if any(separator in written for separator in ",，、"):
            return "put each name on its own line after `- `, or write [a, b] with ASCII commas"
        if is_pattern(written):
            return "correct the pattern, which is matched against whole ids, or remove it"
        name = written.rstrip("/").removesuffix("/SKILL.md").rpartition("/")[2]
        if ":" in name:
            known = [f"{kind}:{identifier}" for kind, identifier in self._entries]
        else:
            known = [identifier for _, identifier in self._entries]
        otherwise = "remove it, or list the entry in the catalog; `skillchop init` lists new skills"
        return suggestion(name.lower(), [*known, *others], otherwise)
