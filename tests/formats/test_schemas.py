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
