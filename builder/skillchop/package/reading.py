"""Read a package's files as a lenient host does. A file that is lost reads as empty."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from skillchop.errors import InvalidSource
from skillchop.formats import decode, json, yaml
from skillchop.model import JsonObject
from skillchop.package.files import PackageFiles


def text_of(name: str, files: PackageFiles) -> str:
    """Return a file's text, with a replacement character for each byte that is not UTF-8."""
    data = files.read(name) or b""
    return decode(data.decode(errors="replace").encode(), name)


def json_of(name: str, files: PackageFiles) -> Any:
    """Return a JSON file's value. Raise ValueError."""
    data = files.read(name)
    if data is None:
        return {}
    return json.decode_source(data)


@lru_cache(maxsize=8)  # A skill's releases are read in a row, and mostly share their header.
def parse_yaml(text: str) -> Any:
    """Return a YAML document's value, with every scalar as text. Raise ValueError."""
    try:
        return yaml.parse(text, "").text
    except InvalidSource as invalid:
        raise ValueError(invalid.cause.message) from None


def fields_of(header: str | None) -> JsonObject:
    """Return the fields of a prompt's header, or none if that is no mapping."""
    with suppress(ValueError):
        fields = parse_yaml(header or "")
        if isinstance(fields, dict):
            return fields
    return {}


def as_list(value: Any) -> list[Any]:
    """Return a value that may be given once or as a list, as a list."""
    if isinstance(value, list):
        return value
    return [value] if value else []


def without(fields: Any, *keys: str) -> Any:
    """Return a mapping without these keys, and any other value as it is."""
    if not isinstance(fields, dict):
        return fields
    return {key: value for key, value in fields.items() if key not in keys}


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string among the values of parsed JSON or YAML, however deep."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        for child in value.values():
            yield from strings_in(child)
    elif isinstance(value, list):
        for child in value:
            yield from strings_in(child)
