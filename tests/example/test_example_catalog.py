"""The example catalog shows a plugin and a review, and has nothing to warn of."""

import pytest

from support import REPOSITORY


def test_it_has_no_warning(example):
    example.run("validate", "--strict").ok()


def test_its_pattern_finds_no_other_plugin_in_this_repository(cli):
    listed = cli("list", "plugin", "--from", REPOSITORY, "--json").ok().data["items"]
    assert [item["id"] for item in listed] == ["vet-skill"]


@pytest.mark.parametrize(
    ("language", "heading", "verdict"),
    [("en", "Vet a skill", "Approved"), ("zh", "技能安检", "通过")],
)
def test_the_plugins_page_has_its_readme_and_a_current_review(example, language, heading, verdict):
    """Any edit of the plugin ends its review: read it again, and run `skillchop review`."""
    example.build()
    page = (example.site / language / "plugins/vet-skill/index.html").read_text("utf-8")
    assert heading in page
    assert f"<h3>{verdict} · " in page
    assert "Claude (AI)" in page
