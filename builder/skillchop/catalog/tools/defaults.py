"""A tool's `default_arguments`, which are keyed by input name or by flag."""

from collections.abc import Iterator

import jsonschema_rs

from skillchop.catalog.declarations import DeclaredFields
from skillchop.catalog.tools.json_schemas import validator_of
from skillchop.diagnostics import Diagnostic, error, suggestion, warning
from skillchop.model import JsonObject

_KEYS = ("entrypoint", "default_arguments")


def published_defaults(tool: DeclaredFields) -> JsonObject:
    """Return the defaults. An input's has its type; a flag's is a switch, or text as written."""
    defaults = dict(tool.get("entrypoint").get("default_arguments", {}))
    for key, value in defaults.items():
        if _is_flag(key) and not isinstance(value, bool):
            defaults[key] = _as_text(tool, key)
    return defaults


def check_defaults(tool: DeclaredFields, input_schema: JsonObject) -> Iterator[Diagnostic]:
    """Check each default against the schema of the input that it stands for."""
    entrypoint = tool.get("entrypoint", {})
    defaults = entrypoint.get("default_arguments")
    if not defaults:
        return
    validator = validator_of(input_schema)
    inputs = input_schema.get("properties", {})
    bindings = entrypoint.get("argument_bindings", {})
    by_flag = {binding.removesuffix("="): name for name, binding in bindings.items()}
    for key, value in defaults.items():
        at = tool.at(*_KEYS, key)
        text = _as_text(tool, key)
        hint = "correct the default or the schema"
        if _is_flag(key):
            # It goes to the script as text, and a script may take more than a task can give.
            name = by_flag.get(key.removesuffix("="), "")
            faults = [_fault_of(validator, name, form) for form in (value, text, [value], [text])]
            if all(faults):
                yield warning("tool.default-invalid", at=at, message=str(faults[0]), hint=hint)
        elif key not in inputs:
            message = f"`{key}` has a default, but is not an input"
            hint = suggestion(key, inputs, "name an input, or write a flag as --flag or --flag=")
            yield error("tool.default-unknown", at=at, message=message, hint=hint)
        elif fault := _fault_of(validator, key, value):
            if not _fault_of(validator, key, text):
                hint = "put it in quotes, to make it text"
            yield error("tool.default-invalid", at=at, message=fault, hint=hint)


def _is_flag(key: str) -> bool:
    return key.startswith("--")


def _as_text(tool: DeclaredFields, key: str) -> object:
    return tool.parsed.text["entrypoint"]["default_arguments"][key]


def _fault_of(validator: jsonschema_rs.Validator, name: str, value: object) -> str | None:
    """Say why a value does not fit the input `name`. Rules on several inputs do not count."""
    for violation in validator.iter_errors({name: value}):
        if violation.evaluation_path[:2] == ["properties", name]:
            return f"the default breaks the schema of the input `{name}`: {violation.message}"
    return None
