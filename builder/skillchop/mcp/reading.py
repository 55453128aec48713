"""The MCP tools that read the catalog: `list`, `search`, `show` and `read`."""

from collections.abc import Callable
from functools import partial

from skillchop import limits
from skillchop.client.catalog import OpenCatalog
from skillchop.client.catalog_set import CatalogSet
from skillchop.client.entries import look_up, read_text, readable_paths, record_as_json
from skillchop.client.index.query import Listing
from skillchop.diagnostics import some_of
from skillchop.errors import SkillchopError
from skillchop.mcp.replies import address_of, continuation, fits, largest_listing, reply, to_json
from skillchop.mcp.tool import (
    McpTool,
    arguments,
    error_data,
    locate_entry,
    text,
    with_catalog_argument,
)
from skillchop.model import NOT_DECLARED, JsonObject, Kind
from skillchop.model.collections import COLLECTION, Listable, listable
from skillchop.model.filters import FILTERS
from skillchop.model.records import Record

_DEFAULT_LIMIT = 20
_ROW = ("catalog", "kind", "id", "status", "title", "description", "truncated", "skills")
_KIND = {"type": "string", "enum": [kind.value for kind in Kind]}
_LISTABLE = {"type": "string", "enum": [*(kind.value for kind in Kind), COLLECTION]}
_WORDS = {"type": "string", "maxLength": 1000}
_IDS = {"type": "array", "items": {"type": "string"}, "maxItems": limits.BATCH_IDS}
_PAGING = {
    "limit": {"type": "integer", "minimum": 1, "maximum": limits.REPLY_ITEMS},
    "cursor": text("The `next_cursor` of the same query, to go on."),
}
_ITEMS = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"id": {"type": "string"}, "status": {"type": "string"}},
        "required": ["id", "status"],
    },
}
_PAGE = {"items": _ITEMS, "next_cursor": {"type": ["string", "null"]}}


_Answer = Callable[[CatalogSet, JsonObject], JsonObject]


def reading_tools(served: CatalogSet) -> list[McpTool]:
    """Return the four tools, which answer from the `served` catalogs."""

    tool = partial(_tool, served)
    filters = {name: text(description) for name, description in FILTERS.items()}
    return [
        tool(
            "list",
            "List skills, plugins, tools, methods and datasets, one short row each. "
            "Filters narrow it. The kind `collection` lists the publisher's groups of them.",
            _list,
            takes=arguments(kind=_LISTABLE, **filters, **_PAGING),
            gives=_PAGE,
        ),
        tool(
            "search",
            "Find entries by a sentence or keywords, in English or Chinese, the best first. "
            "Each has `match`: the words that matched, in a line of its own text, and any "
            "`translations` of yours.",
            _search,
            takes=arguments("words", words=_WORDS, kind=_KIND, **filters, **_PAGING),
            gives=_PAGE,
        ),
        tool(
            "show",
            "Get the whole records of entries of one kind, each with its own outcome. A record "
            "names its linked entries and its documents; a tool's has its `input_schema`, "
            "and a plugin's its components. Any `reviews` are their signers' words, no guarantee.",
            _show,
            takes=arguments("kind", "ids", kind=_LISTABLE, ids=_IDS),
            gives={"items": _ITEMS},
        ),
        tool(
            "read",
            "Read one document of an entry, such as a skill's SKILL.md, a part at a time.",
            _read,
            takes=arguments(
                "kind",
                "id",
                kind=_LISTABLE,
                id=text("The entry's id."),
                path=text(
                    "The `path` of one of its `documents`, or the `file` of a plugin's component. "
                    "By default, the main document."
                ),
                record={"type": "boolean", "description": "Read its record, if `show` cannot."},
                offset={"type": "integer", "minimum": 0, "description": "The last `next_offset`."},
            ),
            gives={
                "path": {"type": ["string", "null"]},
                "text": {"type": "string"},
                "length": {"type": "integer"},
                "next_offset": {"type": ["integer", "null"]},
            },
        ),
    ]


def _tool(
    served: CatalogSet,
    name: str,
    description: str,
    answer: _Answer,
    *,
    takes: JsonObject,
    gives: JsonObject,
) -> McpTool:
    return McpTool(
        name,
        description,
        with_catalog_argument(takes, served),
        _output_schema(gives, served),
        answer=partial(_answer, served, answer),
        refusal=partial(_refusal, served),
    )


def _output_schema(fields: JsonObject, served: CatalogSet) -> JsonObject:
    string = {"type": "string"}
    properties = {
        "provider_id": string,
        "catalog_revision": string,
        "signer": {"type": "null"},
        "signed": {"const": False},
        "address": text("The repository or folder of a catalog that is unsigned."),
        "commit": {"type": ["string", "null"]},
        **fields,
        "more": text("How to get what this answer leaves out."),
        "notice": text("That the server moved to a new snapshot, or why it could not."),
        "error": {"type": "object", "required": ["code", "message", "hint"]},
    }
    required = ["provider_id", "catalog_revision", *fields]
    if served.catalogs:
        properties |= {"catalog": string, "catalogs": {"type": "array"}}
        required = [*fields, "catalogs"]
    return {
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "anyOf": [{"required": required}, {"required": ["error"]}],
    }


def _answer(served: CatalogSet, answer: _Answer, given: JsonObject) -> JsonObject:
    """Return an answer, with the snapshots that it is from."""
    catalogs = served.anew(only=given.get("catalog"))
    fields = answer(catalogs, given)
    if catalogs.provider_id:
        fields = {"provider_id": catalogs.provider_id, **fields}
    return _notice_of(catalogs) | fields | catalogs.snapshots()


def _refusal(served: CatalogSet, error: SkillchopError) -> JsonObject:
    return _notice_of(served.anew()) | {"error": error_data(error)}


def _notice_of(catalogs: CatalogSet) -> JsonObject:
    """Return the field that tells of deploys and of catalogs that were left out, if any."""
    sentences = []
    for name in catalogs.names:
        notice = catalogs.take_notice(name)
        if notice and name:
            sentences.append(f"{name}: {notice}")
        elif notice:
            sentences.append(notice)
    sentences += catalogs.warnings()
    if not sentences:
        return {}
    return {"notice": " ".join(sentences)}


def _list(catalogs: CatalogSet, given: JsonObject) -> JsonObject:
    filters = _filters_in(given)
    kind = None
    if "kind" in filters:
        kind = listable(filters.pop("kind"))

    def short_rows(*, limit: int, cursor: str | None) -> Listing[JsonObject]:
        listing = catalogs.listing(kind, filters, limit=limit, cursor=cursor)
        items = ({"status": NOT_DECLARED} | item for item in listing.items)
        rows = [{key: item[key] for key in _ROW if item.get(key)} for item in items]
        return Listing(rows, listing.next_cursor)

    return _page(short_rows, given)


def _search(catalogs: CatalogSet, given: JsonObject) -> JsonObject:
    return _page(partial(catalogs.search, given["words"], _filters_in(given)), given)


def _filters_in(given: JsonObject) -> dict[str, str]:
    """Return the filters among the arguments of `list` or `search`, with `kind`."""
    return {name: given[name] for name in ("kind", *FILTERS) if name in given}


def _page(ask: Callable[..., Listing[JsonObject]], given: JsonObject) -> JsonObject:
    """Return the items that fit in a reply, and how to go on. `ask` takes `limit` and `cursor`."""
    limit = int(given.get("limit", _DEFAULT_LIMIT))
    listing = largest_listing(partial(ask, cursor=given.get("cursor")), limit)
    items = [
        item | {"uri": address_of(item["kind"], item["id"], item.get("catalog"))}
        for item in listing.items
    ]
    more = "`show` gives an entry's whole record, and `read` its documents."
    if listing.next_cursor:
        more += " For the next entries, ask again with `next_cursor` as `cursor`."
    if not items:
        more = "Nothing matches. Try other or fewer words, drop a filter, or use `list`."
    if listing.languages:
        more += f" Note that {listing.language_note()}."
    return {"items": items, "next_cursor": listing.next_cursor, "more": more}


def _show(catalogs: CatalogSet, given: JsonObject) -> JsonObject:
    """Return an outcome for each id, without the records that do not fit in a reply."""
    items: list[JsonObject] = []
    for typed in given["ids"]:
        result = _look_up(catalogs, listable(given["kind"]), typed)
        if "record" in result and not fits([*items, result]):
            record = result.pop("record")
            uri = address_of(record["kind"], record["id"], result.get("catalog"))
            result |= {"left_out": "too long; call `read` with `record: true`", "uri": uri}
        if "reviews" in result and not fits([*items, result]):
            del result["reviews"]  # The record has them too.
        items.append(result)
    return {"items": items}


def _look_up(catalogs: CatalogSet, kind: Listable, typed: str) -> JsonObject:
    try:
        name, identifier = locate_entry(catalogs, kind, typed)
    except SkillchopError as error:
        return {"id": typed, "status": "failed", "error": error_data(error)}
    try:
        result = catalogs.read(name, lambda catalog: look_up(catalog.index(), kind, identifier))
    except SkillchopError as error:
        if error.code != "not_found":
            raise
        result = {"id": identifier, "status": "failed", "error": error_data(error)}
    return catalogs.label(name) | result


def _read(catalogs: CatalogSet, given: JsonObject) -> JsonObject:
    name, identifier = locate_entry(catalogs, listable(given["kind"]), given["id"])
    part = catalogs.read(name, partial(_part_of_text, given, identifier))
    return catalogs.label(name) | part


def _part_of_text(given: JsonObject, identifier: str, catalog: OpenCatalog) -> JsonObject:
    """Return the part of a document or a record that the arguments of `read` ask for."""
    reader = catalog.index()
    kind = listable(given["kind"])
    if kind == COLLECTION or given.get("record"):
        path = None
        whole = to_json(record_as_json(reader, kind, identifier))
    else:
        record = reader.record(kind, identifier)
        path = _path_of(record, given.get("path"))
        whole = read_text(catalog, record, path)
    start = int(given.get("offset", 0))
    end = start + limits.REPLY_TEXT_LENGTH
    answer = reply(reader, path=path, text=whole[start:end], length=len(whole))
    return answer | continuation(end, len(whole))


def _path_of(record: Record, given: str | None) -> str:
    paths = readable_paths(record)
    for path in paths:
        if given in (None, path):
            return path
    if paths:
        hint = f"it has {some_of(paths)}"
    elif record.skills:
        hint = f"read its skill, {record.skills[0]}"
    else:
        hint = "`show` gives all that the catalog says of it"
    raise SkillchopError("not_found", f"{record.id} has no such document", hint=hint)
