"""The short form of a record: an item in a list."""

from collections.abc import Iterable

from msgspec.structs import replace

from skillchop import limits
from skillchop.diagnostics import shorten
from skillchop.model import Text
from skillchop.model.records import DatasetRecord, Item, Link, Record, SkillRecord, ToolRecord

# A list may name only these kinds of power: version 0.1.0 refuses a whole page that names another.
_LISTABLE_POWERS = {
    *("allowed_tool", "hook", "inline_command", "script", "mcp_server", "nested_skill"),
    *("writes", "network", "authentication", "requirement"),
}


def item_of(record: Record, link: Link) -> Item:
    """Return the item that lists the record at `link`."""
    title, description = _shortened(record.title), _shortened(record.description)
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
    )
    match record:
        case SkillRecord():
            powers = _listable(str(power.kind) for power in record.powers)
            return replace(item, license=record.license, powers=powers)
        case ToolRecord():
            return replace(
                item,
                name=record.name,
                effect=record.effect,
                required_context=record.required_context,
                contract_revision=record.contract_revision,
                skills=record.skills,
                purpose=record.purpose,
                contract_ref=link.url,
            )
        case DatasetRecord():
            return replace(item, domain=record.domain, layer=record.layer, skills=record.skills)
    return replace(item, skills=record.skills)


def describes(item: Item, record: Record) -> bool:
    """Return whether an item says what its record does, apart from what a later version adds."""
    powers = item.powers and _listable(item.powers)
    expected = item_of(record, item.record)
    return replace(item, powers=powers, extensions=expected.extensions) == expected


def _listable(kinds: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(_LISTABLE_POWERS.intersection(kinds)))


def _shortened(text: Text) -> Text:
    return {language: _item_text(text[language]) for language in text}


def _item_text(text: str) -> str:
    """Shorten a text. Clients repeat this to check an item, so it is part of the format."""
    short = shorten(text, limits.ITEM_TEXT_LENGTH)
    return text if short == text else f"{short[:-1].rstrip()}…"
