"""Find a repository's groups, and work out what is new in them for `catalog/collections.yaml`."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import msgspec

from skillchop.catalog.collections.members import Directory
from skillchop.catalog.collections.read import COLLECTIONS, read_collections, with_collections
from skillchop.catalog.declarations import DeclaredFields, as_written
from skillchop.catalog.files.checkout import YAML_SUFFIXES, Checkout
from skillchop.catalog.groups.folders import category_folders
from skillchop.catalog.groups.manifests import (
    GROUPINGS,
    SkillGroup,
    read_groupings,
    read_seen,
    seen_text,
    slug_of,
)
from skillchop.catalog.groups.plugins import PluginGroups, read_marketplace
from skillchop.catalog.groups.text import CollectionsText
from skillchop.catalog.groups.topics import proposed_topics
from skillchop.catalog.leaks.waivers import waive
from skillchop.catalog.plugins.find import MARKETPLACE_FILES, PluginFinder
from skillchop.diagnostics import Diagnostic, errors_in
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import yaml
from skillchop.model import Kind
from skillchop.model.collections import Collection
from skillchop.model.sources import Catalog, Package, Settings

_log = logging.getLogger(__name__)
SEEN = "catalog/collections.seen.json"


class _Seen(msgspec.Struct, omit_defaults=True):
    """What `init` has written of one group. If the maintainer deleted that, it stays deleted."""

    skills: list[str]
    not_published: dict[str, int] = {}
    is_topic: bool = False


@dataclass
class Grouping:
    """What `init` learned of a repository's groups."""

    marketplace: PluginGroups = field(default_factory=PluginGroups)
    added: list[SkillGroup] = field(default_factory=list)
    extended: dict[str, list[str]] = field(default_factory=dict)
    """The new members of collections that were there, by id."""
    problems: list[Diagnostic] = field(default_factory=list)
    """Why a manifest, or a plugin of it, was not read."""
    files: dict[str, str] = field(default_factory=dict)
    """The new text of each file that must change, by path."""


@dataclass(frozen=True)
class EarlierCollections:
    """What the collections were before this `init`."""

    slugs: set[str]
    deleted: set[str]
    """The ids that `init` wrote, but for topics, and that were since removed, and not renamed."""


def earlier_collections(checkout: Checkout) -> EarlierCollections:
    """Read the collections as they are. `keep_groups` reports what is wrong with them."""
    declarations = read_collections(checkout, Findings())
    ids = {declared.get("id") or "" for declared in declarations}
    seen = _seen_groups(checkout)
    renamed = [set(each.get("members", ())) for each in declarations if each.get("id") not in seen]
    gone = {identifier for identifier in seen.keys() - ids if not seen[identifier].is_topic}
    deleted = {identifier for identifier in gone if set(seen[identifier].skills) not in renamed}
    return EarlierCollections(set(map(slug_of, ids)), deleted)


def keep_groups(
    checkout: Checkout,
    skills: Sequence[Package],
    settings: Settings,
    plugins: Sequence[Package] = (),
) -> Grouping:
    """Return what the groups of these listed skills add to the collections. It writes nothing."""
    findings = Findings()
    declarations = read_collections(checkout, findings)
    if errors := errors_in(waive(findings, settings.waivers)):
        raise InvalidSource(*errors)
    path = checkout.yaml_named(COLLECTIONS)
    seen = _seen_groups(checkout)
    grouping = Grouping()
    groups = _declared_groups(checkout, skills, plugins, settings, grouping)
    is_sorted = any(len(group.skills) < len(skills) for group in groups)
    is_written_by_hand = path and not seen
    if not (is_sorted or is_written_by_hand or grouping.problems or _has_older(seen, groups)):
        groups += proposed_topics(skills)
    groups = _one_for_each_id(groups)
    if not groups:
        return grouping

    before = checkout.read(path).decode() if path else ""
    path = path or f"{COLLECTIONS}.yaml"
    text = CollectionsText(before, path)
    _merge(groups, declarations, seen, skills, text, grouping)
    if str(text).strip() != before.strip():
        grouping.files[path] = str(text)
    now_seen = seen | {group.id: _seen_after(seen.get(group.id), group) for group in groups}
    if now_seen != seen:
        grouping.files[SEEN] = seen_text("groups", now_seen)
    _log.debug("found %d groups, %d of them new", len(groups), len(grouping.added))
    return grouping


def collections_after_init(
    checkout: Checkout, skills: Sequence[Package], settings: Settings
) -> tuple[Collection, ...]:
    """Return the collections that a tree would have, in memory. A faulty file gives none."""
    declared = (COLLECTIONS + suffix for suffix in YAML_SUFFIXES)
    checkout.expect([*declared, SEEN, GROUPINGS, *MARKETPLACE_FILES])
    findings = Findings()
    with findings.caught():
        declarations = read_collections(checkout, findings)
        for path, text in keep_groups(checkout, skills, settings).files.items():
            if path != SEEN:
                parsed = yaml.parse(text, path)
                file = DeclaredFields(parsed, (), as_written(parsed, ()), set())
                declarations = file.children("collections")
        catalog = Catalog(settings, tuple(skills), tools=(), methods=(), datasets=())
        collections = with_collections(catalog, declarations, findings, is_whole=False).collections
        return tuple(collection for collection in collections if collection.skills)
    return ()


def _declared_groups(
    checkout: Checkout,
    skills: Sequence[Package],
    plugins: Sequence[Package],
    settings: Settings,
    grouping: Grouping,
) -> list[SkillGroup]:
    """Return the groups of the manifests, and the category folders that those do not cover."""
    problems = Findings()
    finder = PluginFinder(checkout, repository=settings.repository)
    grouping.marketplace = read_marketplace(finder, skills, plugins, problems)
    groups = list(grouping.marketplace.groups)
    with problems.caught():
        groups += list(read_groupings(checkout, skills))
    grouping.problems = problems
    if problems:  # Folders would stand in for the unread groups, and stay when those are mended.
        return groups
    grouped = {name for group in groups if len(group.skills) < len(skills) for name in group.skills}
    return groups + [group for group in category_folders(skills) if not {*group.skills} <= grouped]


def _has_older(seen: Mapping[str, _Seen], groups: Sequence[SkillGroup]) -> bool:
    """Return whether `init` once sorted the skills in another way, as 0.2.0 did by their names.

    Topics would stand beside those collections as near copies, or add to one of the same id.
    """
    if any(group.is_topic for group in seen.values()):
        return False
    return not seen.keys() <= {group.id for group in groups}


def _one_for_each_id(groups: Sequence[SkillGroup]) -> list[SkillGroup]:
    """Keep the first group of each id. A later one that has other skills gets a number."""
    by_id: dict[str, SkillGroup] = {}
    for group in groups:
        identifier = group.id
        number = 1
        while same := by_id.get(identifier.lower()):
            if set(group.skills) <= set(same.skills):
                break
            number += 1
            identifier = f"{group.id}-{number}"
        by_id.setdefault(identifier.lower(), replace(group, id=identifier))
    return list(by_id.values())


def _merge(
    groups: Sequence[SkillGroup],
    declarations: Sequence[DeclaredFields],
    seen: Mapping[str, _Seen],
    skills: Sequence[Package],
    text: CollectionsText,
    grouping: Grouping,
) -> None:
    """Add to `text` what was never written before, and is not there already."""
    directory = Directory({(Kind.SKILL, skill.name): skill.aliases for skill in skills})
    places = {declared.get("id").lower(): index for index, declared in enumerate(declarations)}
    for group in groups:
        index = places.get(group.id.lower())
        if index is None:
            if group.id not in seen:
                grouping.added.append(group)
            continue
        earlier = seen.get(group.id, _Seen([]))
        members = (member.lstrip("!") for member in declarations[index].get("members"))
        decided = {*earlier.skills, *(name for _, name in directory.select(members))}
        if new := [name for name in group.skills if name not in decided]:
            text.add_members(index, new)
            grouping.extended[group.id] = new
        if group.not_published != earlier.not_published:
            text.set_not_published(index, group.not_published)
    if grouping.added:
        text.add_groups(grouping.added)


def _seen_after(earlier: _Seen | None, group: SkillGroup) -> _Seen:
    skills = set(group.skills)
    if earlier:
        skills.update(earlier.skills)
    return _Seen(sorted(skills), dict(group.not_published), group.is_topic)


def _seen_groups(checkout: Checkout) -> dict[str, _Seen]:
    if not checkout.yaml_named(COLLECTIONS):
        return {}
    return read_seen(checkout, SEEN, "groups", dict[str, _Seen]) or {}
