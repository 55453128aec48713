"""The types and the published JSON Schemas describe the same documents."""

import json

import pytest
from msgspec import inspect

from skillchop.formats import schemas
from skillchop.install.state.lockfile import StoredEntry
from skillchop.model import index, records
from skillchop.search.format import Head

JSON_TYPES = {
    "string": (inspect.StrType, inspect.EnumType, inspect.LiteralType),
    "integer": inspect.IntType,
    "boolean": inspect.BoolType,
    "array": (inspect.VarTupleType, inspect.TupleType),
    "object": (inspect.DictType, inspect.StructType, inspect.DataclassType),
}
# The schema of a source is that of every kind of entry; only a skill's has these.
ONLY_OF_A_SKILL = {"state", "commit"}


def shipped(name):
    return json.loads(schemas.shipped()[f"{name}.schema.json"])


def resolved(schema, name):
    """Follow `$ref`, and take the structured side of a value that may also be null or a word."""
    if "anyOf" in schema:
        return resolved(schema["anyOf"][-1], name)
    if "$ref" not in schema:
        return schema, name
    file, _, pointer = schema["$ref"].partition("#/$defs/")
    name = file.removesuffix(".schema.json") or name
    return resolved(shipped(name)["$defs"][pointer], name)


def assert_agree(shape, schema, name, kind=None):
    schema, name = resolved(schema, name)
    if isinstance(shape, inspect.UnionType):
        shape = shape.types[0]
    if isinstance(schema.get("type"), str):
        assert isinstance(shape, JSON_TYPES[schema["type"]]), schema
    if isinstance(shape, inspect.VarTupleType):
        assert_agree(shape.item_type, schema["items"], name)
    if not hasattr(shape, "fields"):
        return
    properties, required = dict(schema["properties"]), set(schema["required"])
    for branch in schema.get("allOf", ()):
        condition = branch["if"]["properties"]["kind"]
        if kind in (None, condition.get("const"), *condition.get("enum", ())):
            properties = branch["then"]["properties"] | properties
            required |= set(branch["then"]["required"] if kind else ())
    if shape.cls is records.SourcePath:
        properties = {key: properties[key] for key in properties.keys() - ONLY_OF_A_SKILL}
    assert {field.name for field in shape.fields} == properties.keys(), shape.cls
    assert {field.name for field in shape.fields if field.required} - ONLY_OF_A_SKILL == required
    for field in shape.fields:
        assert_agree(field.type, properties[field.name], name)


@pytest.mark.parametrize(
    ("shape", "name", "kind"),
    [
        *((shape, "record", kind) for kind, shape in records.RECORD_TYPES.items()),
        (index.ItemPage, "page", None),
        (index.Queries, "queries", None),
        (Head, "search", None),
        (index.Root, "root", None),
    ],
)
def test_a_type_of_the_index_has_the_fields_of_its_schema(shape, name, kind):
    assert_agree(inspect.type_info(shape), shipped(name), name, kind)


def test_a_lock_entry_has_the_fields_of_its_schema():
    entry = shipped("lock")["properties"]["skills"]["additionalProperties"]
    assert_agree(inspect.type_info(StoredEntry), entry, "lock")
