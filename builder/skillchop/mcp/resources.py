"""The server's resources: lists, records and documents, by address."""

import logging
import re
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qsl, quote, unquote, urlencode

from skillchop import limits
from skillchop.client.catalog import OpenCatalog
from skillchop.client.catalog_set import CatalogSet
from skillchop.client.entries import read_text, readable_paths, record_as_json
from skillchop.client.index.reader import IndexReader
from skillchop.errors import SkillchopError
from skillchop.mcp.replies import BASE, address_of, largest_listing, reply, to_json
from skillchop.mcp.tool import locate_entry, only_catalog
from skillchop.model import JsonObject, Kind, package_name
from skillchop.model.collections import COLLECTION, Listable
from skillchop.model.index import Root

_log = logging.getLogger(__name__)
JSON = "application/json"
_TEXT = "text/plain"
_KINDS = {kind.plural: kind for kind in Kind}
_SECTIONS: dict[str, Listable] = {**_KINDS, "collections": COLLECTION}
_ADDRESS = re.compile(rf"{BASE}(\w+)(?:/([^/?]+)(?:/documents/([^?]+))?)?(?:\?(.*))?")
_LISTED_PER_PAGE = 20


@dataclass(frozen=True)
class Resource:
    """An MCP resource, as it is listed."""

    uri: str
    name: str
    media_type: str


def list_resources(served: CatalogSet, cursor: str | None) -> tuple[list[Resource], str | None]:
    """Return a page of one catalog's resources, and the cursor of the next.

    A cursor is a catalog's name, and after a slash that catalog's own cursor.
    """
    catalogs = served.anew()
    names = catalogs.readable()
    name, _, inner = (cursor or names[0]).partition("/")
    if name not in catalogs.names:
        message = "the cursor is not from this list"
        hint = "start again without a cursor"
        raise SkillchopError("cursor_invalid", message, hint=hint, resolution="read")
    page, next_inner = catalogs.read(name, partial(_listed, cursor=inner or None))
    if name:
        page = [
            Resource(f"{each.uri}?catalog={quote(name)}", f"{name}/{each.name}", each.media_type)
            for each in page
        ]
    if next_inner:
        return page, f"{name}/{next_inner}"
    return page, next((later for later in names if later > name), None)


def templates(served: CatalogSet) -> list[Resource]:
    """Return the patterns of the addresses, as RFC 6570 writes them."""
    query = "{?catalog}" if served.catalogs else ""
    patterns = []
    for section, kind in _SECTIONS.items():
        record = f"{BASE}{section}/{{id}}"
        patterns.append(Resource(record + query, f"{kind} record", JSON))
        if kind != COLLECTION:
            document = f"{record}/documents/{{+path}}"
            patterns.append(Resource(document + query, f"{kind} document", _TEXT))
    return patterns


def read_resource(served: CatalogSet, uri: str, *, runs_tools: bool) -> list[tuple[str, str]]:
    """Return the parts of a resource, each as its text and its media type, and then any notice."""
    catalogs = served.anew()
    if catalogs.catalogs and uri == f"{BASE}capabilities":
        by_name = catalogs.each(partial(_capabilities, runs_tools=runs_tools))
        rows = [row | by_name.get(row["name"], {}) for row in catalogs.report()]
        return [(to_json({"catalogs": rows}), JSON)]
    name = _catalog_of(uri, catalogs)
    parts = catalogs.read(name, partial(_read, uri=uri, runs_tools=runs_tools))
    unsigned = catalogs.source(name).unsigned_fields()
    if unsigned and uri != f"{BASE}capabilities":
        parts.append((to_json(unsigned), JSON))
    notice = catalogs.take_notice(name)
    if notice:
        parts.append((to_json({"notice": notice}), JSON))
    return parts


def _catalog_of(uri: str, catalogs: CatalogSet) -> str:
    """Return the catalog that an address means, by its `?catalog=` or else by its entry."""
    named = dict(parse_qsl(uri.partition("?")[2])).get("catalog")
    if named and catalogs.catalogs:
        return named
    match = _ADDRESS.fullmatch(uri)
    if match and match[1] in _SECTIONS and match[2]:
        name, _ = locate_entry(catalogs, _SECTIONS[match[1]], unquote(match[2]))
        return name
    return only_catalog(catalogs)


def _listed(catalog: OpenCatalog, cursor: str | None) -> tuple[list[Resource], str | None]:
    reader = catalog.index()
    resources = []
    if not cursor:
        sections = ("capabilities", *_totals(reader))
        resources += [Resource(BASE + name, name, JSON) for name in sections]
        if reader.collections():
            resources.append(Resource(f"{BASE}collections", "collections", JSON))
    listing = catalog.listing(None, {}, limit=_LISTED_PER_PAGE, cursor=cursor)
    for item in listing.items:
        record = reader.record(Kind(item["kind"]), item["id"])
        uri = address_of(record.kind, record.id)
        name = package_name(record.kind, record.id)
        resources.append(Resource(uri, name, JSON))
        for path in readable_paths(record):
            resources.append(Resource(f"{uri}/documents/{quote(path)}", f"{name}: {path}", _TEXT))
    return resources, listing.next_cursor


def _read(catalog: OpenCatalog, uri: str, *, runs_tools: bool) -> list[tuple[str, str]]:
    """Return the text and its media type, then, if it was cut short, where to read on."""
    _log.debug("reading the resource %s", uri.partition("?")[0])
    reader = catalog.index()
    match = _ADDRESS.fullmatch(uri)
    if not match:
        raise _no_resource(uri)
    section, identifier, path, query_string = match.groups()
    query = dict(parse_qsl(query_string or ""))
    if section == "capabilities" and not identifier:
        return [(to_json(_capabilities(reader, runs_tools) | catalog.unsigned_fields()), JSON)]
    kind = _SECTIONS.get(section)
    if not kind:
        raise _no_resource(uri)
    if not identifier:
        return [(to_json(_page(catalog, kind, query)), JSON)]
    if not path:
        record = record_as_json(reader, kind, unquote(identifier))
        return _text_page(to_json(record), JSON, uri, query)
    if kind == COLLECTION:
        raise _no_resource(uri)
    entry = reader.record(kind, unquote(identifier))
    if unquote(path) not in readable_paths(entry):
        raise _no_resource(uri)
    return _text_page(read_text(catalog, entry, unquote(path)), _TEXT, uri, query)


def _page(catalog: OpenCatalog, kind: Listable, query: dict[str, str]) -> JsonObject:
    filters = {field: value for field, value in query.items() if field not in ("cursor", "catalog")}
    ask = partial(catalog.listing, kind, filters, cursor=query.get("cursor"))
    listing = largest_listing(ask, limits.REPLY_ITEMS)
    cursor = listing.next_cursor
    next_uri = cursor and f"{BASE}{kind}s?{urlencode(query | {'cursor': cursor})}"
    return reply(catalog.index(), items=listing.items, next_cursor=cursor, next=next_uri)


def _capabilities(reader: IndexReader, runs_tools: bool) -> JsonObject:
    """Return what a catalog says of itself, and whether this server runs its tools."""
    root = reader.root
    signature: JsonObject = {"signer": None, "preview": None}
    if isinstance(root, Root):
        signature = {"signer": root.signer.id, "preview": root.preview}
    copied = ("title", "description", "languages", "conformance")
    return reply(
        reader,
        **{key: getattr(root, key) for key in copied},
        totals=_totals(reader),
        **signature,
        authorization=root.authorization,
        runs_catalog_tools=runs_tools,
    )


def _totals(reader: IndexReader) -> dict[str, int]:
    """Count the listed entries of each kind. Plugins are named only if there are some."""
    totals = {name: chain.total for name, chain in reader.root.collections.items()}
    plugins = reader.root.listed(Kind.PLUGIN).total
    if plugins:
        totals[Kind.PLUGIN.plural] = plugins
    return totals


def _text_page(
    text: str, media_type: str, uri: str, query: dict[str, str]
) -> list[tuple[str, str]]:
    offset = query.get("offset", "0")
    if not re.fullmatch("[0-9]{1,9}", offset):
        raise SkillchopError("invalid_input", "`offset` is a number of characters")
    start = int(offset)
    end = start + limits.REPLY_LENGTH
    if end >= len(text):
        return [(text[start:], _TEXT if start else media_type)]
    next_uri = f"{uri.partition('?')[0]}?{urlencode(query | {'offset': str(end)})}"
    note = {"truncated": True, "length": len(text), "next": next_uri}
    return [(text[start:end], _TEXT), (to_json(note), JSON)]


def _no_resource(uri: str) -> SkillchopError:
    hint = f"start from {BASE}capabilities"
    return SkillchopError("not_found", f"there is no resource {uri}", hint=hint)
