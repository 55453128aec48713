"""Our own templates render as plain Jinja would render them."""

import jinja2
import pytest
from markupsafe import Markup

from skillchop.formats.templating import OwnTemplates

VALUES = {"text": "<a href='x'>&", "html": Markup("<b>"), "items": [1, True, 1.0, ["<"], None]}
TEMPLATES = [
    "{{ text }}{{ html }}{{ text }}{% for item in items %}{{ item }}{% endfor %}",
    "{% macro m(a, b='<') %}{{ a }}{{ b }}{{ caller() }}{% endmacro %}"
    "{% call m(text) %}<i>{{ text.upper() }}{% endcall %}",
    "{% block b %}{% for n in range(2) %}{{ loop.cycle('<', html) }}{% endfor %}{% endblock %}"
    "{{ self['b']() }}",
    "{% set kept %}{{ text }}{% endset %}{{ kept }}{{ dict(a=text, **{'b': html}) }}",
]


@pytest.fixture
def render(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    (module := tmp_path / "module.py").touch()

    def render(source):
        environment = OwnTemplates(module, loader=jinja2.DictLoader({"a": source}), autoescape=True)
        return environment.get_template("a").render(VALUES)

    return render


@pytest.mark.parametrize("source", TEMPLATES)
def test_the_output_is_jinjas_whether_compiled_now_or_before(render, source):
    expected = jinja2.Environment(autoescape=True).from_string(source).render(VALUES)
    assert [render(source), render(source)] == [expected, expected]


def test_a_stale_or_damaged_compiled_template_is_compiled_again(render, tmp_path):
    assert [render("old"), render("new")] == ["old", "new"]
    [compiled] = (tmp_path / "__pycache__").iterdir()
    whole = compiled.read_bytes()
    for length in (0, 25, len(whole) - 9):
        compiled.write_bytes(whole[:length])
        assert render("new") == "new"
