"""Work out which skills of a catalog require which, for their records."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from skillchop.model import JsonObject
from skillchop.model.graphs import reachable
from skillchop.model.published import Extension
from skillchop.model.records import REQUIRED_BY, REQUIRES
from skillchop.model.sources import Package


def skills_by_name(aliases: Mapping[str, Sequence[str]], unlisted: Iterable[str]) -> dict[str, str]:
    """Return the skill that each name in `metadata.requires` would mean.

    `aliases` has every listed skill, in order of name.
    """
    # As in a client's look-up: a listed skill, then a former name, then a retired skill.
    names = {name: name for name in unlisted}
    names |= {alias: name for name in aliases for alias in aliases[name]}
    return names | {name: name for name in aliases}


def requirement_extensions(
    skills: Sequence[Package], unlisted: Iterable[str]
) -> dict[str, JsonObject]:
    """Return, by skill, the extensions that name those that it needs and those that need it.

    `skills` are the listed ones, in order of name.
    """
    names = skills_by_name({skill.name: skill.aliases for skill in skills}, unlisted)
    links: defaultdict[str, dict[Extension[tuple[str, ...]], list[str]]] = defaultdict(dict)
    for skill in skills:
        named = (names[value] for value in skill.requires if value in names)
        for required in dict.fromkeys(name for name in named if name != skill.name):
            links[skill.name].setdefault(REQUIRES, []).append(required)
            links[required].setdefault(REQUIRED_BY, []).append(skill.name)
    extensions: defaultdict[str, JsonObject] = defaultdict(dict)
    for name, linked in links.items():
        for extension, others in linked.items():
            extensions[name] |= extension.entry(tuple(others))
    return dict(extensions)


def required_by_all(names: Sequence[str], requires: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the other skills that these need, at any depth, given what each skill `requires`."""
    return [name for name in reachable(names, requires.__getitem__) if name not in names]
