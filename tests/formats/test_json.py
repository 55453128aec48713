"""A fault in a JSON file that a person wrote is reported at its line."""

import pytest

from skillchop.errors import InvalidSource
from skillchop.formats import json


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('{\n"a": "NaN",\n"b": NaN\n}', 3, "NaN is not a finite number"),
        ('{\n"a":\n[-Infinity]}', 3, "-Infinity is not a finite number"),
        ('{\r\n"a": 1e999}', 2, "1e999 is not a finite number"),
        ('{"a": 1,\n"b": 2,\n"a": 3}', 3, "'a' is repeated"),
    ],
)
def test_the_line_of_a_fault(text, line, words):
    with pytest.raises(InvalidSource) as raised:
        json.parse_object(text.encode(), "task.json", code="task.invalid", hint="")
    [problem] = raised.value.diagnostics
    assert words in problem.message
    assert problem.at.line == line


@pytest.mark.parametrize("text", ['{\n"a": 1,\n}', '{"a":\n[1,\n\n]}'])
def test_a_trailing_comma_is_reported_at_its_own_line(text):
    with pytest.raises(InvalidSource) as raised:
        json.parse_object(text.encode(), "task.json", code="task.invalid", hint="")
    [problem] = raised.value.diagnostics
    assert (problem.at.line, problem.hint) == (2, "remove the comma after the last item")
