"""The example catalog shows a plugin and a review, and has nothing to warn of."""

import pytest


def test_it_has_no_warning(example):
    example.run("validate", "--strict").ok()


@pytest.mark.parametrize(
    ("language", "heading", "verdict"),
    [("en", "Vet a skill", "Approved"), ("zh", "技能安检", "通过")],
)
def test_the_plugins_page_has_its_readme_and_a_current_review(example, language, heading, verdict):
    """Any edit of the plugin ends its review: read it again, and run `skillchop review`."""
    example.build()
    page = (example.site / language / "plugins/vet-skill/index.html").read_text("utf-8")
    assert f"<h1>{heading} <small>" in page
    assert f"<h3>{verdict} · " in page
    assert "Claude (AI)" in page
