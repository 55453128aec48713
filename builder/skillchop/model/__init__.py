"""The types that every layer shares: `sources` go into a build; `records` and `index` come out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any

from skillchop.diagnostics import counted
from skillchop.fs.paths import is_skill_name

JsonObject = dict[str, Any]
Text = Mapping[str, str]
"""One text by language, the original first. Empty if it is not declared."""

NOT_DECLARED = "not_declared"
ENTRY_FILE = "SKILL.md"
PLUGIN_MANIFEST = ".claude-plugin/plugin.json"


class Kind(StrEnum):
    """The kinds of entry in a catalog."""

    SKILL = "skill"
    TOOL = "tool"
    METHOD = "method"
    DATASET = "dataset"
    PLUGIN = "plugin"

    @property
    def plural(self) -> str:
        """The kind as it is named in folders and addresses."""
        return f"{self.value}s"


LINKED_KINDS = (Kind.SKILL, Kind.TOOL, Kind.METHOD, Kind.DATASET)
"""The kinds for which roots, records and collections have fields. Plugins are in `extensions`."""
_PLUGIN_PREFIX = f"{Kind.PLUGIN}:"


def package_name(kind: Kind, identifier: str) -> str:
    """Return the name of a skill or a plugin in commands, releases, receipts and lock files.

    That is a skill's id, or `plugin:ID`. So a skill and a plugin may have the same id.
    """
    if kind is Kind.PLUGIN:
        return _PLUGIN_PREFIX + identifier
    return identifier


def split_name(name: str) -> tuple[Kind, str]:
    """Return the kind and the id in a `package_name`."""
    if name.startswith(_PLUGIN_PREFIX):
        return Kind.PLUGIN, name.removeprefix(_PLUGIN_PREFIX)
    return Kind.SKILL, name


def is_plugin(name: str) -> bool:
    """Return whether a `package_name` is a plugin's."""
    return name.startswith(_PLUGIN_PREFIX)


def id_of(name: str) -> str:
    """Return the id in a `package_name`, which is also its folder's name on a host."""
    return name.removeprefix(_PLUGIN_PREFIX)


def is_package_name(name: str) -> bool:
    """Return whether `name` is a valid `package_name`."""
    return is_skill_name(name.removeprefix(_PLUGIN_PREFIX))


def counted_packages(names: Iterable[str]) -> str:
    """Return how many packages of each kind these names are: `2 skills and 1 plugin`."""
    counts = Counter(split_name(name)[0] for name in names)
    kinds = [kind for kind in Kind if counts[kind]] or [Kind.SKILL]
    return " and ".join(counted(counts[kind], kind) for kind in kinds)
