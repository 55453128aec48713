from xml.etree import ElementTree

import pytest


def in_order(text, *parts):
    position = 0
    for part in parts:
        position = text.index(part, position)
    return True


def test_a_skills_page_is_in_the_order_of_a_decision(showcase, read):
    record = showcase.record("inventory")
    page = read(showcase, "en/skills/inventory")
    assert in_order(
        page.text,
        "Air inventory 1.1.0",
        "About inventory.",
        "MIT",
        f"--signer {showcase.signer}",
        "Bash(curl:*)",
        "Kiln dust",
        "Linked tools",
        "Linked methods",
        "Linked datasets",
        record["files"][0]["digest"].removeprefix("sha256:"),
        "Provenance",
        record["source"]["commit"],
        "JSON",
    )
    assert f"../../../{record['bundle']['url']}" in page.values("a", "href")


def test_versions_show_their_changes_and_migration_notes(showcase, read):
    versions = read(showcase, "en/skills/inventory").text.rpartition("Versions")[2]
    assert in_order(
        versions, "1.1.0", "Powers added", "Bash(curl:*)", "Say --rows now.", "SKILL.md", "1.0.0"
    )
    assert "skillchop install inventory@1.0.0" in versions


def test_a_yanked_skill_gives_the_reason_and_offers_the_release_before(showcase, read):
    page = read(showcase, "en/skills/shaky")
    assert in_order(page.text, "2.0 is yanked", "It deletes the input.", "install 1.0", "url=")
    assert "/shaky-1.0.zip'\nsha256=" in page.text
    assert "It deletes the input.\n<br>" in page.source


def test_retired_and_fallback_entries_have_a_page_but_are_in_no_list(showcase, read):
    assert "is retired" in read(showcase, "en/skills/gone").text
    assert "install gone --from" not in read(showcase, "en/skills/gone").text
    assert "fallback record" in read(showcase, "en/datasets/spare").text
    assert "Spare" not in read(showcase, "en/datasets").text


def test_the_pages_of_a_list_hold_every_listed_skill_once(showcase, read):
    pages = [read(showcase, f"en/{at}") for at in ("skills", "lists/skills/2", "lists/skills/3")]
    links = [link for page in pages for link in page.values("a", "href")]
    names = [link.split("/")[-2] for link in links if link.lstrip("./").startswith("skills/")]
    listed = [*(f"filler-{number:02}" for number in range(40)), "inventory", "shaky"]
    assert [name for name in names if name != "skills"] == listed


def test_a_tool_shows_its_contract_as_tables(showcase, read):
    text = read(showcase, "en/tools/total_up").text
    assert in_order(text, "Uses the network", "Yes", "table required", "--rows", "The rows to add.")
    assert in_order(text, "Outputs", "list (object)", "sums[].tonnes", "number", "(unreviewed)")


def test_a_method_links_its_diagram_and_calls_evidence_a_claim(showcase, read):
    page = read(showcase, "en/methods/accounting")
    diagram = page.source.partition('class="diagram"')[2].partition("</svg>")[0]
    for target in ("skills/inventory", "tools/total_up", "datasets/factors"):
        assert f'href="../../{target}/"' in diagram
    assert diagram.count('aria-current="page"') == 1
    assert in_order(page.text, "has not checked them", "Level claimed", "2026-11-02")


def test_untranslated_text_is_the_marked_original(showcase, read):
    page = read(showcase, "zh/methods/accounting")
    assert page.values("article", "lang") == ["en"]
    assert "暂无中文译文" in page.text
    assert '<span lang="en">Uses the inventory to find totals.</span> <small' in page.source
    assert "暂无中文译文" not in read(showcase, "zh/skills/inventory").text


def test_every_page_of_a_preview_says_so_and_no_other_does(sources, showcase):
    sources.skill("a", "[B](b.md)", header="metadata: {aliases: [old]}\n", files={"b.md": "B"})
    sources.build()
    for site, is_preview in ((sources.site, True), (showcase.site, False)):
        texts = [page.read_text("utf-8") for page in site.rglob("*.html")]
        assert {"Preview" in text or "预览版" in text for text in texts} == {is_preview}


def test_base_url_is_in_commands_the_sitemap_and_llms_txt(sources, read):
    sources.skill("a", "[B](b.md)", files={"b.md": "B"})
    sources.build()
    assert not (sources.site / "sitemap.xml").exists()
    sources.settings("base_url: https://example.org/lab\n")
    sources.build()
    base = "https://example.org/lab/"
    assert f"skillchop install a --from {base} --signer" in read(sources, "en/skills/a").text
    listed = {url[0].text for url in ElementTree.parse(sources.site / "sitemap.xml").getroot()}
    folders = (page.parent.relative_to(sources.site) for page in sources.site.glob("*/**/*.html"))
    assert listed == {f"{base}{folder.as_posix()}/" for folder in folders}
    text = sources.record("a")["documents"][0]["url"]
    assert f"- [a]({base}{text}): About a.\n" in (sources.site / "llms.txt").read_text("utf-8")
    assert (sources.site / ".nojekyll").exists()


def test_commands_for_a_plain_http_site_allow_it(sources, read):
    sources.skill("a")
    sources.settings("base_url: http://skills.example/\n")
    signer = sources.build()
    assert f"--signer {signer} --allow-http --host" in read(sources, "en/skills/a").text


def test_editing_one_skill_renders_no_other_skills_page_again(sources):
    for name in "ab":
        sources.skill(name)
    sources.build()
    pages = [sources.site / f"en/skills/{name}/index.html" for name in "ab"]
    before = [page.stat().st_mtime_ns for page in pages]
    sources.skill("a", "Other words.\n")
    sources.build()
    assert [page.stat().st_mtime_ns == then for page, then in zip(pages, before, strict=True)] == [
        False,
        True,
    ]


@pytest.mark.parametrize("name", ["2", "index", "lists"])
def test_a_skills_name_never_takes_a_lists_address(sources, read, name):
    sources.settings("page_size: 1\n")
    sources.skill(name)
    sources.skill("z")
    sources.build()
    assert f"install {name} " in read(sources, f"en/skills/{name}").text
    sources.run("verify").ok()
