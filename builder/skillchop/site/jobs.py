"""Plan a site as jobs. Each carries only what it shows, so an edit renders little again."""

import heapq
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from skillchop import limits
from skillchop.bundle.pack import files_of
from skillchop.index.compose import Index
from skillchop.index.requirements import required_by_all
from skillchop.model import LINKED_KINDS, NOT_DECLARED, JsonObject, Kind, package_name, split_name
from skillchop.model.collections import COLLECTION, Collection
from skillchop.model.filters import topic_of
from skillchop.model.index import Item
from skillchop.model.powers import PowerKind
from skillchop.model.records import PART_OF, MethodRecord, PackageRecord, Record, ToolRecord
from skillchop.model.releases import Publication
from skillchop.model.sources import Catalog, Method, Package, Tool
from skillchop.package.files import NO_FILES, PackageFiles
from skillchop.search.entries import memberships_of
from skillchop.site import addresses
from skillchop.site.context import RenderContext, render_context_of
from skillchop.site.markup.links import LinkResolver, PageText
from skillchop.site.pages import overviews
from skillchop.site.pages.citations import citations_of
from skillchop.site.pages.entries import collection_pages, entry_pages
from skillchop.site.pages.facets import filter_variables, titles_of
from skillchop.site.pages.plugins import counts_of

_log = logging.getLogger(__name__)
Job = Callable[[], dict[str, bytes]]
_Key = tuple[str, str]

_CARD_FIELDS = (
    *("kind", "id", "title", "description", "version"),
    *("status", "category", "powers", "skills", "domain"),
)
_ON_THE_HOME_PAGE = 9
_LATEST_RELEASES = 5


def page_jobs(
    catalog: Catalog,
    records: Sequence[Record],
    index: Index,
    publication: Publication,
    plugin_names: Mapping[_Key, str],
    issued_at: str = "",
) -> list[Job]:
    """Return the jobs that render a site. Each returns files by path; two may share an image.

    `issued_at` is the date of the root, and so of the last commit.
    """
    cards = _cards_of(catalog, index)
    lists: dict[Kind, list[JsonObject]] = {Kind.PLUGIN if catalog.plugins else Kind.SKILL: []}
    for record in records:
        if record.listed:
            lists.setdefault(record.kind, []).append(cards[record.kind, record.id])
    releases = _latest_releases(records)
    context, assets = render_context_of(catalog, publication, tuple(lists), has_feed=bool(releases))
    resolver = LinkResolver(catalog)
    titles = titles_of(catalog, records)
    jobs: list[Job] = [
        partial(overviews.facet_titles, context, titles),
        partial(overviews.fixed_files, context, assets, catalog.theme.static),
        _home_job(context, catalog, resolver, lists, cards, _news(issued_at, releases)),
        _directories_job(context, catalog, records, index, cards),
    ]
    if releases:
        jobs.append(partial(overviews.feeds, context, releases))
    for kind, items in lists.items():
        filters = filter_variables(catalog, records, kind, titles)
        jobs += _list_jobs(context, kind, items, filters, catalog.settings.page_size)
    jobs += _collection_jobs(context, catalog, records, cards, plugin_names)
    jobs += _entry_jobs(context, catalog, resolver, records, index, cards, plugin_names)
    _log.debug("planned %d page jobs for %d records", len(jobs), len(records))
    return jobs


def _cards_of(catalog: Catalog, index: Index) -> dict[_Key, JsonObject]:
    """Return the card of each entry and collection. A plugin's stands for its collection too."""
    cards: dict[_Key, JsonObject] = {key: _card_of(item) for key, item in index.items.items()}
    cards |= {(COLLECTION, each.id): _collection_card(each) for each in catalog.collections}
    for plugin in catalog.plugins:
        card = cards[Kind.PLUGIN, plugin.id]
        card["counts"] = counts_of(plugin.components)
        cards[COLLECTION, plugin.id] = card
    return cards


def _home_job(
    context: RenderContext,
    catalog: Catalog,
    resolver: LinkResolver,
    lists: dict[Kind, list[JsonObject]],
    cards: dict[_Key, JsonObject],
    news: JsonObject,
) -> Job:
    text = None
    if catalog.theme.home:
        text = resolver.resolve(catalog.theme.home, addresses.HOME)
    sections: dict[str, list[JsonObject]] = {}
    if context.site.has_collections:
        keys = [(COLLECTION, collection.id) for collection in catalog.plain_collections]
        keys.sort(key=lambda key: key in catalog.featured)  # Those are shown above already.
        sections[COLLECTION] = [cards[key] for key in keys]
    sections.update(lists.items())
    totals = {kind: len(items) for kind, items in sections.items()}
    first = {kind: items[:_ON_THE_HOME_PAGE] for kind, items in sections.items()}
    featured = _distinct(cards[key] for key in catalog.featured)
    return partial(overviews.home_pages, context, text, totals, first, featured, news)


def _news(issued_at: str, releases: Sequence[JsonObject]) -> JsonObject:
    """Return what the home page says is new."""
    latest: dict[str, JsonObject] = {}
    for entry in releases:
        if entry["is_listed"] and not entry["release"]["yanked"]:
            latest.setdefault(entry["name"], entry)
    return {"changed_on": issued_at[:10], "releases": list(latest.values())[:_LATEST_RELEASES]}


def _collection_jobs(
    context: RenderContext,
    catalog: Catalog,
    records: Sequence[Record],
    cards: dict[_Key, JsonObject],
    plugin_names: Mapping[_Key, str],
) -> Iterator[Job]:
    if not catalog.collections:
        return
    listed = [cards[COLLECTION, collection.id] for collection in catalog.plain_collections]
    yield partial(overviews.collection_lists, context, listed)
    requires = _requirements(records)
    for collection in catalog.plain_collections:
        members = [cards[entry] for entry in collection.entries]
        required = [
            cards[split_name(name)] for name in required_by_all(collection.skills, requires)
        ]
        plugin = plugin_names.get((COLLECTION, collection.id))
        yield partial(collection_pages, context, collection, members, required, plugin)


def _requirements(records: Sequence[Record]) -> dict[str, Sequence[str]]:
    return {record.name: record.requires for record in records if isinstance(record, PackageRecord)}


def _entry_jobs(
    context: RenderContext,
    catalog: Catalog,
    resolver: LinkResolver,
    records: Sequence[Record],
    index: Index,
    cards: dict[_Key, JsonObject],
    plugin_names: Mapping[_Key, str],
) -> Iterator[Job]:
    entries: dict[_Key, Package | Method | Tool] = {
        **{(package.kind, package.id): package for package in catalog.packages},
        **{(Kind.TOOL, tool.id): tool for tool in catalog.tools},
        **{(Kind.METHOD, method.id): method for method in catalog.methods},
    }
    taken = {(kind, identifier.lower()) for kind, identifier in cards}
    tools_by_skill = defaultdict(list)
    for tool in catalog.tools:
        tools_by_skill[tool.skill].append(tool)
    memberships = memberships_of(catalog.collections)
    collections = {collection.id: collection for collection in catalog.collections}
    packages = {record.name: record for record in records if isinstance(record, PackageRecord)}
    requires = _requirements(records)
    for record in records:
        kind = record.kind
        entry = entries.get((kind, record.id))
        package = NO_FILES
        if isinstance(record, PackageRecord) and isinstance(entry, Package):
            package = _files_for_places(record, entry, tools_by_skill[entry.name])
        aliases = [name for name in record.aliases if (kind, name.lower()) not in taken]
        taken.update((kind, name.lower()) for name in aliases)
        texts: tuple[PageText, ...] = ()
        if entry:
            texts = resolver.of_entry(entry)
        related = _related_cards(record, memberships[kind, record.id], cards, requires)
        collection = None
        if kind is Kind.PLUGIN and record.listed:
            collection = collections.get(record.id)
        if collection:
            related["collected"] = [cards[Kind.SKILL, name] for name in collection.skills]
        yield partial(
            entry_pages,
            context,
            record,
            record_url=index.items[kind, record.id].record.url,
            texts=texts,
            linked=_linked_cards(record, collection, cards),
            aliases=aliases,
            links=resolver.of_tool(record) if isinstance(record, ToolRecord) else {},
            citations=citations_of(index.root, record, packages),
            related=related,
            plugin=plugin_names.get((kind, record.id)),
            package=package,
            collection=collection,
        )


def _linked_cards(
    record: Record, collection: Collection | None, cards: dict[_Key, JsonObject]
) -> list[JsonObject]:
    """Return the entries that a record names, but for the skills that it requires.

    A plugin lists its own skills as components. It gets the other members of its `collection`.
    """
    keys: list[_Key] = [(kind, name) for kind in LINKED_KINDS for name in record.linked(kind)]
    if isinstance(record, PackageRecord):
        keys += [(Kind.SKILL, name) for name in record.refers_to if name not in record.requires]
    if collection:
        keys += collection.entries
    if record.kind is Kind.PLUGIN:
        own = {(Kind.SKILL, name) for name in record.skills}
        keys = [key for key in keys if key not in own]
    return [cards[key] for key in dict.fromkeys(keys) if key in cards]


def _related_cards(
    record: Record,
    collections: Iterable[Collection],
    cards: dict[_Key, JsonObject],
    requires: Mapping[str, Sequence[str]],
) -> dict[str, list[JsonObject]]:
    related: dict[str, list[JsonObject]] = {"collections": []}
    holders: dict[str, JsonObject] = {}
    for collection in collections:
        card = cards[COLLECTION, collection.id]
        link = {"id": collection.id, "title": card["title"]}
        if card["kind"] == COLLECTION:
            related["collections"].append(link)
        elif record.kind is Kind.SKILL and record.id in card["skills"]:
            holders[collection.id] = link | {"counts": {}}
        else:
            related["collections"].append(link | {"kind": card["kind"]})
    for plugin in PART_OF.read(record) or ():
        card = cards[Kind.PLUGIN, plugin]
        more = {kind: count for kind, count in card["counts"].items() if kind != Kind.SKILL}
        holders[plugin] = {"id": plugin, "title": card["title"], "counts": more}
    related["part_of"] = list(holders.values())
    if isinstance(record, PackageRecord):
        related["needs"] = [cards[split_name(name)] for name in record.requires]
        related["brings"] = [{"id": name} for name in required_by_all([record.name], requires)]
        related["needed_by"] = [cards[split_name(name)] for name in record.required_by]
    return related


def _distinct(cards: Iterable[JsonObject]) -> list[JsonObject]:
    return list({(card["kind"], card["id"]): card for card in cards}.values())


def _files_for_places(record: PackageRecord, skill: Package, tools: Sequence[Tool]) -> PackageFiles:
    """Return a skill's files, or none if each power is a script, whose name says where it is."""
    powers = record.current_powers(record.fingerprint, record.powers)
    if all(power.kind == PowerKind.SCRIPT for power in powers):
        return NO_FILES
    return files_of(skill, tools)


def _list_jobs(
    context: RenderContext,
    kind: Kind,
    cards: Sequence[JsonObject],
    filters: Mapping[str, object],
    size: int,
) -> Iterator[Job]:
    starts = range(0, len(cards) or 1, size)
    shared = {"total": len(cards), "last": len(starts), **filters}
    for number, start in enumerate(starts, 1):
        variables = {"cards": cards[start : start + size], **shared}
        yield partial(overviews.list_pages, context, kind, number, variables)


def _directories_job(
    context: RenderContext,
    catalog: Catalog,
    records: Sequence[Record],
    index: Index,
    cards: dict[_Key, JsonObject],
) -> Job:
    pages = [addresses.HOME, addresses.GUIDE, *map(addresses.listing, context.site.kinds)]
    entries: list[JsonObject] = []
    if context.site.has_collections:
        pages.append(addresses.listing(COLLECTION))
    for collection in catalog.plain_collections:
        address = addresses.entry(COLLECTION, collection.id)
        pages.append(address)
        card = cards[COLLECTION, collection.id]
        description = card.get("description") or card["title"]
        url = f"{context.site.languages[0]}/{address}"
        entries.append(
            {"kind": COLLECTION, "id": collection.id, "description": description, "url": url}
        )
    for record in records:
        kind = record.kind
        address = addresses.entry(kind, record.id)
        pages.append(address)
        url = index.items[kind, record.id].record.url
        if isinstance(record, PackageRecord | MethodRecord) and record.documents:
            pages += (addresses.supporting(address, name) for name in record.supporting_documents)
            url = record.documents[0].url
        if record.listed:
            description = cards[kind, record.id]["description"]
            name = package_name(kind, record.id)
            entries.append({"kind": kind, "id": name, "description": description, "url": url})
    return partial(overviews.directories, context, entries, pages)


def _latest_releases(records: Sequence[Record]) -> list[JsonObject]:
    """Return what the feed says of each of the latest releases, newest first."""
    packages = (record for record in records if isinstance(record, PackageRecord))
    releases = ((package, release) for package in packages for release in package.versions)
    latest = heapq.nlargest(limits.FEED_ENTRIES, releases, key=lambda pair: pair[1].date)
    return [
        {
            "kind": package.kind,
            "id": package.id,
            "name": package.name,
            "description": package.description,
            "note": package.note_of(release.fingerprint),
            "is_listed": package.listed,
            "is_first": release is package.versions[-1],
            "updated": f"{release.date}T00:00:00Z",  # Atom needs a time, and a release has a day.
            "release": release.to_json(),
        }
        for package, release in latest
    ]


def _card_of(item: Item) -> JsonObject:
    """Return what templates get to show an entry in a list. It has no link, which an edit moves."""
    fields = item.to_json()
    return {key: fields[key] for key in _CARD_FIELDS if key in fields}


def _collection_card(collection: Collection) -> JsonObject:
    counts = {
        kind.value: len(collection.members(kind))
        for kind in LINKED_KINDS
        if collection.members(kind)
    }
    fields = collection.to_json() | {"status": NOT_DECLARED, "skills": ()}
    card = {key: fields[key] for key in _CARD_FIELDS if key in fields}
    return card | {"counts": counts, "topic": topic_of(collection.category)}
