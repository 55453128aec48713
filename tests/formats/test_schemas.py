"""A value gets all its violations, unless listing them could fill the memory."""

import pytest

from skillchop import limits
from skillchop.formats import schemas


@pytest.mark.parametrize(("items", "reported"), [(3, 3), (limits.EXPLAINED_LENGTH, 1)])
def test_how_many_violations_are_reported(items, reported):
    registry = {"schema_version": 1, "skills": [[]] * items}
    found = [violation.keys for violation in schemas.violations("skills", registry)]
    assert found == [("skills", index) for index in range(reported)]


def test_a_long_declaration_is_not_read_past_its_first_error(sources, monkeypatch):
    monkeypatch.setattr(limits, "EXPLAINED_LENGTH", 10)
    sources.skill("a")
    faulty = "- {id: one, members: 5}\n- {id: two, members: 5}\n"
    sources.write("catalog/collections.yaml", f"schema_version: 1\ncollections:\n{faulty}")
    [(_, path, line)] = sources.run("validate", "--json").found
    assert (path, line) == ("catalog/collections.yaml", 3)


def test_a_long_default_is_checked_though_another_input_is_required(sources, monkeypatch):
    monkeypatch.setattr(limits, "EXPLAINED_LENGTH", 10)
    sources.skill("a", files={"run.py": ""})
    inputs = {"table": {}, "count": {"type": "integer"}}
    entrypoint = {
        "kind": "python_script",
        "path": "skills/a/run.py",
        "argument_bindings": {"table": "--table", "count": "--count"},
        "default_arguments": {"count": "a great many"},
    }
    schema = {"type": "object", "required": ["table"], "properties": inputs}
    sources.contract("fit", "a", "run.py", entrypoint=entrypoint, input_schema=schema)
    codes = [code for code, _, _ in sources.run("validate", "--json").found]
    assert "tool.default-invalid" in codes
