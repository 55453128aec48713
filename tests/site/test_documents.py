import pytest

REPOSITORY = "https://github.com/example/lab"


@pytest.fixture
def render(sources, read):
    def build(body, **files):
        sources.skill("a", body, **files)
        sources.build()
        return read(sources, "en/skills/a").article

    return build


def test_github_markdown_renders(showcase, read):
    page = read(showcase, "en/skills/inventory")
    article = page.article
    assert article.values("input", "aria-label") == ["Done", "Not yet"]
    assert article.values("td", "align") == ["right"]
    assert "markdown-alert markdown-alert-tip" in article.values("div", "class")
    assert '<span class="k">def</span> <span class="f">total</span>' in article.source
    assert "fn-1" in article.values("li", "id")
    assert 'id="窑尘"' in read(showcase, "zh/skills/inventory").article.source


def test_hidden_comments_are_announced_with_the_plain_text(showcase, read):
    page = read(showcase, "en/skills/inventory")
    url = showcase.record("inventory")["documents"][0]["url"]
    assert "holds comments" in page.text
    assert f"../../../{url}" in page.values("a", "href")
    assert "holds comments" not in read(showcase, "zh/skills/inventory").text


def test_an_unknown_formula_or_tag_shows_as_source(render):
    article = render("$\\own{a_1} * b_2$ in <your-file>, **注意：**这是\n")
    assert article.text == "$\\own{a_1} * b_2$ in <your-file>, 注意：这是\n"


def test_frontmatter_shows_in_any_document_but_the_skills_own(sources, render, read):
    header = "---\nagent: obey <this>\n---\n"
    files = {"b.md": f"{header}# B\n", "b.zh.md": f"\ufeff{header}乙\n".replace("\n", "\r\n")}
    assert render("[b](b.md)", files=files).text == "b\n"
    assert read(sources, "en/skills/a/b").article.text == f"{header}\nB\n"
    assert read(sources, "zh/skills/a/b").article.text == f"{header}\n乙\n"


@pytest.mark.parametrize(
    "tag", ["<table>", "<code>", "<details>", "<p>", "<li>", "<ul>", "<td>", "<a>", "</b>"]
)
def test_a_placeholder_that_is_also_a_tag_shows_as_text(render, tag):
    real = "<details>\n<summary>S</summary>\n\n[`c`](#c)\n\n</details>\n"
    article = render(
        f"Use {tag} here.\n\n- And {tag} here.\n\n| a |\n|---|\n| Or {tag} |\n\n{real}"
    )
    assert article.text.count(tag) == 3
    assert article.text.count("<") == 3
    assert article.source.count("<details>") == article.source.count("<table") == 1


@pytest.mark.parametrize(
    "body",
    [
        "<ul>\n<li>a\n<li>b\n</ul>",
        '<p align="center">\n\na\n\nb',
        "| a |\n|---|\n| x <ul><li>a</li><li>b</li></ul> |",
        "<details>\n\n- a\n  b</details>",
        '<picture>\n<source srcset="d.png">\n<img src="l.png" alt="a">\n</picture>',
    ],
)
def test_html_as_people_write_it_is_not_taken_for_text(render, body):
    text = render(body).text
    assert "a" in text
    assert "<" not in text


def test_a_block_in_unknown_tags_keeps_its_lines(render):
    article = render("<rules>\n- one\n- two\n</rules>\n\nAfter.")
    assert '<span class="as-written">&lt;rules&gt;\n- one\n- two\n&lt;/rules&gt;\n</span>' in (
        article.source
    )


def test_an_address_that_cannot_be_a_link_is_shown(render):
    article = render("[data](s3://bucket/a) <ftp://example.org/b>")
    assert article.text.strip() == "data (s3://bucket/a) ftp://example.org/b"
    assert article.values("a", "href") == []


def test_anchors_are_those_of_github_and_never_the_pages_own(render):
    article = render('## हिन्दी\n\n<a id="v1.2"/>x[^a.b] <a name="page.main">y\n\n[^a.b]: z')
    assert article.values("h2", "id") == ["हिन्दी"]
    assert article.values("span", "id") == ["v1.2"]
    assert article.values("li", "id") == ["fn-a.b"]


def test_links_between_documents_lead_to_their_pages(sources, render, read):
    sources.skill("b")
    article = render(
        "[1](../b/SKILL.md#x) [2](../b) [3](/skills/b/SKILL.md) [4](./Notes/Long.md) "
        "[5](SKILL_ZH.md) [6](<说明 一.md>)",
        files={
            "Notes/Long.md": "[up](../SKILL.md)",
            "SKILL_ZH.md": "[en](SKILL.md)",
            "说明 一.md": "甲",
        },
    )
    *plain, chinese = article.values("a", "href")
    assert plain == [
        "../../skills/b/#x",
        "../../skills/b/",
        "../../skills/b/",
        "../../skills/a/notes/long/",
        "../../../zh/skills/a/",
    ]
    assert read(sources, f"en/skills/a/{chinese}").article.text.strip() == "甲"
    assert read(sources, "zh/skills/a").article.values("a", "href") == ["../../../en/skills/a/"]
    assert read(sources, "zh/skills/a/notes/long").article.values("a", "href") == [
        "../../../../skills/a/"
    ]
    sources.run("verify").ok()


def test_other_files_open_in_the_viewer_and_broken_links_are_text(sources, render):
    sources.settings(f"repository: {REPOSITORY}\n")
    sources.skill("b", files={"lib.py": "pass\n"})
    links = {
        "scripts/run.py#L2-L3": "../../skills/a/?file=scripts/run.py&line=2-3#page.files",
        "./scripts/": "../../skills/a/?file=scripts#page.files",
        "{baseDir}/a%20&%20b.txt": "../../skills/a/?file=a%20%26%20b.txt#page.files",
        "../b/lib.py": "../../skills/b/?file=lib.py#page.files",
        "first.md": "../../skills/a/first/",
    }
    body = " ".join(f"[it]({link})" for link in links)
    body += " [gone](gone.md) [out](../../../x) [empty]()"
    files = {"scripts/run.py": "pass\n", "a & b.txt": "", "first.md": "[On](2.md)", "2.md": "Two"}
    article = render(body, files=files)
    assert article.values("a", "href") == list(links.values())
    assert article.text.endswith("gone out empty\n")
    first = (sources.site / "en/skills/a/first/index.html").read_text("utf-8")
    assert '<a href="../../../skills/a/?file=2.md#page.files">On</a>' in first

    sources.write("tools/shared.py", "pass\n")
    sources.skill("a", "[shared](../../tools/shared.py)")
    commit = sources.commit()
    assert render("[shared](../../tools/shared.py)").values("a", "href") == [
        f"{REPOSITORY}/blob/{commit}/tools/shared.py"
    ]


def test_only_local_images_are_loaded(sources, render, pixel):
    article = render(
        "![real](a.png) ![fake](b.png) ![vector](c.svg) ![remote](https://example.org/d.png) "
        "[![badge](https://example.org/e.svg)](https://example.org/) <img src='//example.org/f'>",
        files={"a.png": pixel, "b.png": "<script>", "c.svg": "<svg/>"},
    )
    [source] = article.values("img", "src")
    assert (sources.site / "en/skills/a" / source).read_bytes() == pixel
    assert article.text.split() == ["fake", "vector", "remote", "badge", "f"]
    assert article.values("a", "href") == [
        "../../skills/a/?file=b.png#page.files",
        "../../skills/a/?file=c.svg#page.files",
        "https://example.org/d.png",
        "https://example.org/",
        "https://example.org/f",
    ]


def test_a_document_too_large_to_render_links_to_its_text(sources, render, read):
    render("[Big](big.md)", files={"big.md": "Many words.\n" * 200_000})
    assert "too large to show" in read(sources, "en/skills/a/big").text


@pytest.mark.parametrize("language", ["python", "console", "json", "yml", "http", "nothing"])
def test_highlighting_keeps_every_character(render, language):
    code = '\n\n$ a <b> & "c"\n\ttab\u00a0{{ d }}\n'
    assert render(f"```{language}\n{code}```\n").text == f"{code}\n"


def test_the_header_of_a_supporting_document_keeps_every_character(sources, render, read):
    header = '---\nabout: "it\'s <b> &amp; &quot;"\n---\n'
    render("[R](r.md)", files={"r.md": f"{header}Text.\n"})
    assert read(sources, "en/skills/a/r").article.text.startswith(header)


def test_a_methods_figure_is_shown_unless_git_ignores_it(sources, pixel):
    sources.skill("a")
    sources.write(
        "methods/index.yaml",
        (
            "schema_version: 2\nmethods:\n- "
            "{method_id: m, title: M, document: m.md, skills: [], tool_ids: []}\n"
        ),
    )
    sources.write("methods/m.md", "![shown](figures/a.png) ![private](local.png)")
    sources.write("methods/figures/a.png", pixel)
    sources.write("methods/local.png", pixel + b"private")
    sources.write(".gitignore", "local.png")
    sources.build()
    assert [image.read_bytes() for image in sources.site.glob("assets/*.png")] == [pixel]
    sources.write("methods/figures/a.png", pixel + b"edited")
    assert sources.run("verify", "--json").found == [("verify.stale", "dist/site", 1)]
