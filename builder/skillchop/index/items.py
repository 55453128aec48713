"""The short form of a record: an item in a list."""

from msgspec.structs import replace

from skillchop import limits
from skillchop.diagnostics import shorten
from skillchop.model import JsonObject, Kind, Text
from skillchop.model.index import ACTION, Item
from skillchop.model.published import Link
from skillchop.model.records import DatasetRecord, PackageRecord, Record, ToolRecord


def item_of(record: Record, link: Link, extensions: JsonObject | None) -> Item:
    """Return the item that lists the record at `link`."""
    title = _shortened(record.title)
    description = _shortened(record.description)
    is_cut = {"title": title != record.title, "description": description != record.description}
    item = Item(
        id=record.id,
        kind=record.kind,
        category=record.category,
        tags=record.tags,
        version=record.version,
        status=record.status,
        fingerprint=record.fingerprint,
        title=title,
        description=description,
        truncated=tuple(field for field, cut in is_cut.items() if cut),
        record=link,
        extensions=extensions,
    )
    match record:
        case PackageRecord():
            powers = tuple(sorted({str(power.kind) for power in record.powers}))
            item = replace(item, license=record.license, powers=powers)
            if record.kind is Kind.SKILL:
                return item
        case ToolRecord():
            contract = ACTION.read(item) or link
            return replace(
                item,
                name=record.name,
                effect=record.effect,
                required_context=record.required_context,
                contract_revision=record.contract_revision,
                skills=record.skills,
                purpose=record.purpose,
                contract_ref=contract.url,
            )
        case DatasetRecord():
            return replace(item, domain=record.domain, layer=record.layer, skills=record.skills)
    return replace(item, skills=record.skills)


def describes(item: Item, record: Record) -> bool:
    """Return whether an item says what its record does, apart from its extensions."""
    return item == item_of(record, item.record, item.extensions)


def _shortened(text: Text) -> Text:
    return {language: _item_text(text[language]) for language in text}


def _item_text(text: str) -> str:
    """Shorten a text. Clients repeat this to check an item, so it is part of the format."""
    short = shorten(text, limits.ITEM_TEXT_LENGTH)
    if short == text:
        return text
    return f"{short[:-1].rstrip()}…"
