"""What `init` says about a repository's groups."""

from collections import Counter
from collections.abc import Iterator, Mapping

from skillchop.catalog.groups.keep import Grouping
from skillchop.diagnostics import counted, some_of

_NAMES_SHOWN = 5


def grouping_data(grouping: Grouping) -> dict[str, object]:
    """Return the `collections` of the result of `init`."""
    marketplace = grouping.marketplace
    return {
        "added": {group.id: group.source for group in grouping.added},
        "extended": grouping.extended,
        "not_published": _not_published(grouping),
        "plugins_without_skills": list(marketplace.without_skills),
        "plugins_elsewhere": list(marketplace.elsewhere),
        "not_read": [problem.to_json() for problem in grouping.problems],
    }


def grouping_lines(grouping: Grouping) -> Iterator[str]:
    """Yield what `init` prints about the groups."""
    for problem in grouping.problems:
        yield f"not read: {problem.at}: {problem.code}: {problem.message}"
        yield f"  fix: {problem.hint}"
    for source in dict.fromkeys(group.source for group in grouping.added):
        groups = [group for group in grouping.added if group.source == source]
        ids = [group.id for group in groups]
        yield f"{counted(len(ids), 'collection')} from {source}: {some_of(ids, _NAMES_SHOWN)}"
        if any(group.is_topic for group in groups):
            yield "  these are proposals: edit or delete them in catalog/collections.yaml"
    for identifier, names in grouping.extended.items():
        yield f"added to the collection {identifier}: {some_of(names, _NAMES_SHOWN)}"
    if by_plugin := _not_published(grouping):
        totals = sum(map(Counter, by_plugin.values()), Counter[str]())
        parts = ", ".join(counted(count, _noun(part)) for part, count in totals.items())
        yield f"not published: {parts} of {counted(len(by_plugin), 'plugin')}; each page says so"
    marketplace = grouping.marketplace
    for plugins, why in (
        (marketplace.without_skills, "with no listed skill"),
        (marketplace.elsewhere, "kept elsewhere, which `skillchop import` can copy"),
    ):
        if plugins:
            count = counted(len(plugins), "plugin")
            yield f"no collection for {count} {why}: {some_of(plugins, _NAMES_SHOWN)}"


def _not_published(grouping: Grouping) -> dict[str, Mapping[str, int]]:
    groups = grouping.marketplace.groups
    return {group.id: group.not_published for group in groups if group.not_published}


def _noun(part: str) -> str:
    """Return the singular for a part of a plugin: `mcp_servers` is `MCP server`."""
    protocol, _, noun = part.removesuffix("s").rpartition("_")
    return f"{protocol.upper()} {noun}".strip()
