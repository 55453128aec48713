"""Diagrams, formulas, SVG images and emoji in a document."""

import base64
import sys
from html import unescape

import pytest
from playwright.sync_api import expect

from skillchop.formats.markdown import parse
from skillchop.site.markup.diagrams import draw
from skillchop.site.markup.formulas import mathml_of
from skillchop.site.markup.images import Image, NotDrawn, image_of

SVG = '<svg xmlns="http://www.w3.org/2000/svg" {}>{}</svg>'
DIAGRAM = '```mermaid\ngraph LR\nsubgraph "S"  \nA[读取] --> B --> C --> D --> E --> F\nend\n```\n'


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("$#,##0 for **sums** ($mm)", "$#,##0 for <strong>sums</strong> ($mm)"),
        ("$#,##0;($#,##0)", "$#,##0;($#,##0)"),
        ("$HOME/$USER, US$5 or A$, $5-$10", "$HOME/$USER, US$5 or A$, $5-$10"),
        ("`$a` and `b$`, \\$c\\$", "<code>$a</code> and <code>b$</code>, $c$"),
        ("[a](https://a.org/$b)", '<a href="https://a.org/$b">a</a>'),
        ("$5, or ($a_1 * b_2$)", '$5, or (<span class="math">$a_1 * b_2$</span>)'),
        ("设$x$为 $`\\$y`$", '设<span class="math">$x$</span>为 <span class="math">$\\$y$</span>'),
        ("$, $$, $$$", "$, $$, $$$"),
        ("$$a$$", '<span class="math">$$a$$</span>'),
        ("\\[ x \\]", '<span class="math">$$ x $$</span>'),
        ("\\[\na_1 * b_1 *\n\\]", '<span class="math">$$\na_1 * b_1 *\n$$</span>'),
        ("设\\(a^2\\)为", '设<span class="math">$a^2$</span>为'),
        ("\\[1\\] \\[ \\] \\(see a\\) `\\[ x \\]`", "[1] [ ] (see a) <code>\\[ x \\]</code>"),
        ("[a](b_\\(c_d\\))", '<a href="b_(c_d)">a</a>'),
        (":warning: 注意:+1::tada:", "⚠️ 注意👍🎉"),
        ("`:x:` 00:ab:cd 1:100:2 :no_such:", "<code>:x:</code> 00:ab:cd 1:100:2 :no_such:"),
        (
            '[:x:](a ":x:") $a :x: b$',
            '<a href="a" title=":x:">❌</a> <span class="math">$a :x: b$</span>',
        ),
    ],
)
def test_dollar_signs_and_colons_mean_what_they_do_on_github(markdown, html):
    assert parse(markdown).html.decode() == f"<p>{html}</p>\n"


def test_a_heading_shows_its_emoji_and_is_anchored_by_the_code():
    [heading] = parse("## :warning: Limits").headings
    assert (heading.text, heading.anchor) == ("⚠️ Limits", "warning-limits")


@pytest.mark.parametrize(
    ("tex", "part"),
    [
        (r"\frac{a}{2} < \alpha", "</mfrac><mo>&lt;</mo><mi>α</mi>"),
        (r"\begin{aligned}a &= b \\ c &= d\end{aligned}", '<mtd columnalign="right"><mi>c</mi>'),
        (r"\text{<script>a</script>}", "<mtext>&lt;script&gt;a&lt;/script&gt;</mtext>"),
        (r"\cancel{x}", '<mrow class="updiagonalstrike"><mrow><mi>x'),
        (r"\boxed{x}", '<mrow class="box"><mrow><mi>x'),
        (r"\overline{ab}", '<mrow class="overline"><mrow><mi>a</mi><mi>b</mi></mrow></mrow>'),
        (r"\tag{1} x \label{a}", '<mi>x</mi><mspace width="2em"></mspace><mtext>(1)</mtext>'),
        (r"\begin{pmatrix}a\end{pmatrix}^T", "<mo>)</mo></mrow><mi>T</mi></msup>"),
        (r"\begin{matrix}a\\[2pt]b\end{matrix}", "<mtr><mtd><mi>b</mi></mtd></mtr>"),
        (r"\begin{gather}a\\b\end{gather}", "<mtr><mtd><mi>b</mi></mtd></mtr>"),
        (r"\begin{array}{c|c}a&b\end{array}", 'class="line-after"><mi>a'),
        (r"\lim_x", '<munder><mo lspace="0.167em" rspace="0.167em" movablelimits="true">lim'),
        (r"\mathbf v \mathcal L \boldsymbol\beta", "<mi>𝐯</mi><mi>ℒ</mi><mi>𝜷</mi>"),
        (r"a \not= \text{5\%}", "<mo>≠</mo><mtext>5%</mtext>"),
        (r"\href{javascript:a}{b}", None),
        (r"\begin{alignat}{2}a\end{alignat}", None),
        (r"\mathds{1}", None),
        (r"\rule{1em}{1em}", None),
        (r"\text{if $x$}", None),
        (r"\frac{a}", None),
        (r"a \\ b", None),
        ("a & b", None),
        ("50% of x", None),
        (r"\nosuchcommand{a}", None),
        (r"\left( a^", None),
        ("{" * 5000, None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_formula_is_safe_mathml_or_stays_as_source(tex, part):
    mathml = mathml_of(tex, is_block=False)
    assert mathml is None if part is None else part in mathml
    assert " href=" not in (mathml or "")


@pytest.mark.parametrize(
    ("attributes", "size"),
    [
        ('width="40px" height="15pt"', (40, 20)),
        ('width="100%" viewBox="-4,-4 80.4 20"', (80, 20)),
        ('height="10" viewBox="0 0 80 20"', (40, 10)),
        ('width="&quot;&gt;" viewBox="0 0 0 0"', (300, 150)),
    ],
)
def test_an_svg_keeps_its_size_and_its_bytes(attributes, size):
    data = SVG.format(attributes, "").encode("utf-16")
    image = image_of(data)
    assert (image.width, image.height) == size
    assert base64.b64encode(data) in image.data


@pytest.mark.parametrize(
    "text", ["", "<svg/>", SVG.format("", "<g>"), '<?xml version="1.0" encoding="no"?><a/>']
)
def test_what_no_browser_draws_is_no_image(text):
    assert image_of(text.encode()) is None


def test_a_diagram_is_drawn_alike_each_time_or_shows_its_source(sources, read, monkeypatch):
    def build(body):
        sources.skill("a", body)
        result = sources.run("build", "--json").ok()
        return read(sources, "en/skills/a").article, [code for code, *_ in result.found]

    first, _ = build(DIAGRAM)
    article, codes = build(f"{DIAGRAM}\n```mermaid\nA --> <B>\n```\n")
    assert article.values("img", "src") == first.values("img", "src") != []
    assert "A[读取] --> B" in article.text
    assert "A --> <B>\n</code></pre><figcaption>" in unescape(article.source)
    assert "its source could not be read" in article.text
    assert "无法解析图表源码" in sources.page("a", "zh")
    assert "document.diagrams-not-drawn" not in codes
    monkeypatch.setitem(sys.modules, "merman", None)
    article, codes = build(DIAGRAM)
    assert article.values("img", "src") == []
    assert "built without support for diagrams" in article.text
    assert "document.diagrams-not-drawn" in codes


def test_only_a_diagram_far_past_the_ordinary_is_too_large():
    def flowchart(boxes):
        edges = (f"N{box // 2} --> N{box} --> N{box * 7 % boxes}" for box in range(boxes))
        return "\n".join(["flowchart TD", *edges])

    assert isinstance(draw(flowchart(40)), Image)
    assert draw(flowchart(1000)) == NotDrawn("too_large")


LABELLED = [
    "classDiagram\nclass PaymentProcessor {\n+MAXIMUM_WINDOW int\n}",
    "erDiagram\nCUSTOMER_ACCOUNT ||--o{ 订单明细 : places",
    "stateDiagram-v2\n[*] --> WaitingForPayment : payment WAS received",
    'block-beta\nA["MEMORY WAREHOUSE"]',
    "kanban\n todo[To do]\n  a[Write the PaymentProcessor documentation and more]",
    "mindmap\n root((PaymentProcessor))\n  修复登录页面的问题，以及其他很多很多问题",
    "requirementDiagram\nelement GatewayModule {\ntype: simulation\n}",
    "flowchart LR\nA[PaymentProcessor] -->|MAXIMUM WINDOW| B[A label of several lines in a box]",
]


def test_every_label_fits_the_box_that_was_made_for_it(visit):
    page = visit("about:blank")
    past_their_boxes = """boxes => boxes.filter(box => {
        const text = document.createRange();
        text.selectNodeContents(box.querySelector("span") ?? box);
        const [own, room] = [text, box].map(each => each.getBoundingClientRect());
        return own.right > room.right + 1 || own.bottom > room.bottom + 3;
    }).map(box => box.textContent)"""
    for source in LABELLED:
        encoded = draw(source).data.partition(b"base64,")[2].partition(b'"')[0]
        page.set_content(base64.b64decode(encoded).decode())
        boxes = page.locator("foreignObject")
        assert boxes.count()
        assert boxes.evaluate_all(past_their_boxes) == []


def test_a_browser_draws_figures_runs_none_and_reads_the_plain_text(sources, visit, serve):
    scripted = SVG.format(
        'width="9" height="9" onload="console.error(1)"',
        '<rect width="9" height="9" fill="red"/><script>console.error(2)</script>'
        '<image href="http://127.0.0.1:1/a.png" width="1" height="1"/>',
    )
    body = f"![red](a.svg) 面积 $r^2$\n\n{DIAGRAM}\n```math\n{'a+' * 60}b\n```\n\n[法文](b.zh.md)"
    sources.settings("languages: [en]\n")
    sources.skill("a", body, files={"a.svg": scripted, "b.md": "B", "b.zh.md": "乙方"})
    sources.build()
    sources.run("verify").ok()
    address = f"{serve(sources.site)}en/skills/a/"
    page = visit(
        address, viewport={"width": 360, "height": 800}, color_scheme="dark", tolerating="404"
    )  # A file that is opened on its own makes the browser ask for /favicon.ico.
    expect(page.locator("article math")).to_have_count(2)
    assert page.locator("article").evaluate("it => it.scrollWidth <= it.clientWidth")
    diagram, picture = page.locator(".mermaid > a"), page.get_by_alt_text("red")
    assert "invert" in diagram.evaluate("it => getComputedStyle(it).filter")
    page.get_by_role("button", name="light and dark").click()
    expect(diagram).to_have_css("filter", "none")
    picture.scroll_into_view_if_needed()
    middle = """async image => {
        await image.decode();
        const canvas = new OffscreenCanvas(9, 9).getContext("2d");
        canvas.drawImage(image, 0, 0);
        return [...canvas.getImageData(4, 4, 1, 1).data];
    }"""
    assert picture.evaluate(middle) == [255, 0, 0, 255]
    page.goto(picture.evaluate("it => it.src"))  # `visit` fails on its script, or its request.
    for link, text in (("Plain text", "面积"), ("法文", "乙方")):
        page.goto(address)
        page.get_by_role("link", name=link).click()
        expect(page.locator("body > pre")).to_contain_text(text)  # It is shown once it is fetched.
        assert page.evaluate("document.characterSet") == "UTF-8"
