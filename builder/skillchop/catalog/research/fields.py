"""The research fields that a method declares, and a skill in its `metadata`."""

from collections.abc import Mapping, Sequence
from typing import Any

from skillchop.catalog.declarations import is_translated_text, text_of, with_types
from skillchop.formats import json
from skillchop.formats.yaml import Keys, Yaml
from skillchop.model import JsonObject, Text
from skillchop.model.sources import Evidence, Research
from skillchop.package.reading import as_list

STATEMENT_KEYS = {name: name.removesuffix("_claim") for name in Research.STATEMENTS}
"""For the name under which each statement is published, the key that declares it."""


def research_of(
    parsed: Yaml, keys: Keys, fields: Mapping[str, Any], languages: Sequence[str]
) -> Research:
    """Return the research fields among `fields`, which are written at `keys` of a YAML document.

    Any shape is read, since a skill's `metadata` has no schema.
    """
    statements = {}
    mappings: dict[str, JsonObject] = {}
    for name, key in STATEMENT_KEYS.items():
        if written := fields.get(key):
            statements[name] = tuple(_texts_of(written, languages))
            if isinstance(written, dict) and not is_translated_text(written, languages):
                mappings[name] = with_types(parsed, (*keys, key), written)
    claims = as_list(fields.get("scientific_evidence"))
    return Research(statements, mappings, tuple(map(evidence_of, claims)))


def evidence_of(claim: object) -> Evidence:
    """Return one claim of `scientific_evidence`. A bare reference has the level `declared`."""
    if not isinstance(claim, dict) or "reference" not in claim:
        return Evidence("declared", _line_of(claim), None)
    level = _line_of(claim.get("level") or "declared")
    return Evidence(level, _line_of(claim["reference"]), _line_of(claim.get("date") or "") or None)


def _texts_of(written: object, languages: Sequence[str]) -> list[Text]:
    """Return a statement's texts. A mapping that is no translation gives `key: value` lines."""
    texts = []
    for item in filter(None, as_list(written)):
        if not isinstance(item, dict):
            texts.append(text_of(_line_of(item), languages))
        elif is_translated_text(item, languages):
            texts.append(text_of({tag: _line_of(text) for tag, text in item.items()}, languages))
        else:
            texts += (text_of(f"{key}: {_line_of(item[key])}", languages) for key in item)
    return texts


def _line_of(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    return json.encode(value).decode()
