"""Our JSON Schemas, which are shipped and published, and validation against them."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeVar

import jsonschema_rs
import msgspec
from msgspec import Struct

from skillchop import limits
from skillchop.diagnostics import Diagnostic, error, suggestion
from skillchop.formats import json

if TYPE_CHECKING:
    from skillchop.formats.yaml import Yaml

T = TypeVar("T")
_SUFFIX = ".schema.json"
# Only a base for the relative references between the files; nothing is fetched from it.
_BASE = "skillchop:///"
_TYPES = {
    "string": "text",
    "object": "a mapping",
    "array": "a list",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "empty",
}


class Violation(Struct, frozen=True):
    """One way in which a value breaks a schema."""

    keys: tuple[str | int, ...]
    rule: str  # `unknown`, `missing` or `invalid`.
    message: str
    hint: str


@cache
def shipped() -> dict[str, bytes]:
    """Return every schema, by file name."""
    children = sorted(files(__name__).iterdir(), key=lambda file: file.name)
    return {file.name: file.read_bytes() for file in children if file.name.endswith(_SUFFIX)}


def violations(name: str, value: Any) -> Iterator[Violation]:
    """Say how `value` differs from the schema `name`. No message repeats a value."""
    for failure in failures(_validator(name), value):
        yield from _explain(failure, name)


def failures(validator: jsonschema_rs.Validator, value: Any) -> list[jsonschema_rs.ValidationError]:
    """Return how `value` breaks any schema: in all ways if it `is_explained`, else in the first."""
    try:
        validator.validate(value)
    except jsonschema_rs.ValidationError as first:
        if is_explained(value):
            return list(validator.iter_errors(value))
        return [first]
    return []


def is_explained(value: object) -> bool:
    """Return whether a value is small enough for all its violations to be listed."""
    return len(repr(value)) <= limits.EXPLAINED_LENGTH


def check_shape(parsed: "Yaml", schema: str, value: object = None) -> Iterator[Diagnostic]:
    """Check `value`, by default the typed tree, against one of our schemas."""
    if value is None:
        value = parsed.typed
    for violation in violations(schema, value):
        unsupported = violation.keys == ("schema_version",) and violation.rule == "invalid"
        code = f"field.{violation.rule}"
        if unsupported:
            code = "field.unsupported-version"
        at = parsed.locate(*violation.keys)
        yield error(code, at=at, message=violation.message, hint=violation.hint)


def parse(name: str, document: Any, shape: type[T]) -> T:
    """Return a JSON document as the type `shape`, or raise ValueError if it breaks its schema."""
    if violation := first_violation(name, document):
        raise ValueError(violation)
    try:
        return msgspec.convert(document, shape)
    except msgspec.ValidationError as invalid:
        raise ValueError(str(invalid)) from None


def first_violation(name: str, value: Any) -> str | None:
    """Return the first message of `violations`, or None if `value` is valid."""
    return next((failure.message for failure in violations(name, value)), None)


@cache
def _schema(name: str) -> Any:
    return json.decode(shipped()[name + _SUFFIX])


@cache
def _validator(name: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(
        _schema(name),
        base_uri=_BASE + name + _SUFFIX,
        retriever=lambda uri: _schema(uri.removeprefix(_BASE).removesuffix(_SUFFIX)),
    )


def _explain(failure: jsonschema_rs.ValidationError, name: str) -> Iterator[Violation]:
    keys = tuple(failure.instance_path)
    subject = "the document"
    if keys:
        subject = f"`{'.'.join(map(str, keys))}`"
    detail: dict[str, Any] = failure.kind.as_dict()
    rule = _rule_of(failure, name)
    match failure.kind.name:
        case "additionalProperties":
            known = list(rule.get("properties", ()))
            for key in detail["unexpected"]:
                hint = suggestion(key, known, f"remove it; the fields are: {', '.join(known)}")
                yield Violation((*keys, key), "unknown", f"{subject} has no field `{key}`", hint)
            return
        case "required":
            key = detail["property"]
            yield Violation(keys, "missing", f"{subject} lacks `{key}`", f"add `{key}`")
            return
        case "type":
            wanted = " or ".join(_TYPES[kind] for kind in detail["types"])
            message = f"{subject} must be {wanted}"
            hint = f"write {wanted}"
        case "enum":
            message = f"{subject} is not one of the allowed values"
            hint = f"write one of: {', '.join(map(str, detail['options']))}"
        case broken:
            message = f"{subject} is not valid"
            hint = f"see `{broken}` in {name}{_SUFFIX}"
    yield Violation(keys, "invalid", message, rule.get("description", hint))


def _rule_of(failure: jsonschema_rs.ValidationError, name: str) -> Any:
    """The part of the schema that holds the broken keyword."""
    rule = _schema(name)
    for step in failure.evaluation_path[:-1]:
        if step == "$ref":
            file, _, pointer = rule[step].partition("#")
            name = file.removesuffix(_SUFFIX) or name
            rule = _schema(name)
            for part in pointer.split("/")[1:]:
                rule = rule[part]
        elif isinstance(rule, list):
            rule = rule[int(step)]
        else:
            rule = rule[str(step)]
    return rule
