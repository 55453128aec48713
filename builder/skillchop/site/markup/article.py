"""Finish a document's HTML: its links, images, anchors, code, diagrams and formulas.

The HTML is sanitised and canonical: every `<` starts a tag, and every value is in double quotes.
"""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from html import escape, unescape
from importlib.util import find_spec

from msgspec import Struct, structs

from skillchop.diagnostics import shorten
from skillchop.formats import decode, frontmatter
from skillchop.fs.files import digest_of
from skillchop.jobs.worker import deadline
from skillchop.model import ENTRY_FILE, layout
from skillchop.model.sources import Document, Heading, SourceFile
from skillchop.site import addresses
from skillchop.site.markup.highlight import highlight
from skillchop.site.markup.images import Image, NotDrawn, image_of
from skillchop.site.markup.links import LinkTarget, PageText

_LINK_OR_IMAGE = re.compile(r"<(?=[ai])(?:a( [^>]*|)>(.*?)</a>|img( [^>]*)?>)", re.DOTALL)
_IMAGE = re.compile(r"<img( [^>]*)?>")
_ATTRIBUTE = re.compile(r' ([\w-]+)="([^"]*)"')
_CODE = re.compile(r'<pre><code class="language-([^"]*)">([^<]*)</code></pre>')
_AFTER_LANGUAGE = re.compile("[,:{]")
_FORMULA = re.compile(r'<span class="math">(\$\$?)([^<]*)\1</span>')
_TASK = re.compile(r"<input ([^>]*)>(?=(.*))")
_SCROLLS = re.compile(r"<(pre|table)(?=[ >])")
_STRING = re.compile(r'<span data-string="(\w+)">')
_TAG = re.compile(r"<[^>]*>")
_ON_THE_WEB = re.compile(r"(?i)https?:|mailto:")
# A diagram wider than so many pixels scrolls, rather than shrink until it cannot be read.
_DIAGRAM_WIDTHS = {"widest": 1400, "wider": 900, "wide": 480}


class Article(Struct, frozen=True, dict=True):
    """One document in one language. Its links suit the page of any language."""

    name: str
    language: str
    title: str
    html: str | None  # None if the file is too large to render.
    headings: tuple[Heading, ...]
    has_comments: bool
    text_url: str
    newer_original: str | None = None
    """For a stale translation, the address of its original from the site's root."""

    @property
    def shows_title(self) -> bool:
        """Whether the document starts with its own title."""
        return bool(self.title and self.headings and self.headings[0].level == 1)

    def html_in(self, language: str, string: Callable[[str], str]) -> str:
        """Return `html` with our own remarks, each an interface string of the page's language."""
        start = f'<span lang="{escape(language)}">'
        return _STRING.sub(lambda slot: start + escape(string(slot[1])), self.html or "")

    @cached_property
    def contents(self) -> list[Heading]:
        """The two highest levels under the title."""
        headings = [heading for heading in self.headings if heading.text]
        if [heading.level for heading in headings].count(1) == 1 and headings[0].level == 1:
            del headings[0]
        levels = sorted({heading.level for heading in headings})[:2]
        shown = (heading for heading in headings if heading.level in levels)
        return [Heading(levels.index(each.level) + 1, each.text, each.anchor) for each in shown]


def articles_of(
    text: PageText, languages: tuple[str, ...], assets: dict[str, bytes]
) -> dict[str, Article]:
    """Return the article to show in each language, and add the files that it needs to `assets`."""
    by_language = {
        variant.language: variant for variant in reversed(text.document.in_every_language)
    }
    shown = {language: by_language.get(language, text.document) for language in languages}
    distinct = {document.file.path: document for document in shown.values()}
    finished = {path: _article(variant, text, assets) for path, variant in distinct.items()}
    for path, variant in distinct.items():
        if not variant.is_stale:
            continue
        if text.document.language in languages:
            original = f"{text.document.language}/{text.address}"
        else:
            original = layout.document(text.document.file.digest)
        finished[path] = structs.replace(finished[path], newer_original=original)
    return {language: finished[document.file.path] for language, document in shown.items()}


def _article(document: Document, text: PageText, assets: dict[str, bytes]) -> Article:
    article = Article(
        name=document.file.name,
        language=document.language,
        title=document.title,
        html=None,
        headings=(),
        has_comments=False,
        text_url=layout.document(document.file.digest),
    )
    markup = document.markup
    if not markup:
        return article
    with deadline(document.file.path):
        linker = _Linker(document, text, assets)
        html = linker.rewrite(markup.html.decode())
        if text.document.file.name != ENTRY_FILE:  # A skill's page shows its header's fields.
            html = _header_of(document.file) + html
        html = _TASK.sub(_labelled, html)
        html = _FORMULA.sub(_inline_formula, html)
        html = _CODE.sub(lambda block: _fenced_block(block, linker), html)
        html = _SCROLLS.sub(_focusable, html)
    return structs.replace(
        article, html=html, headings=markup.headings, has_comments=markup.has_comments
    )


def _header_of(file: SourceFile) -> str:
    """Return a document's frontmatter as a block of code, since an agent reads that too."""
    header = frontmatter.split(decode(file.read(), file.path), optional=True).header
    if not header:
        return ""
    return (
        f'<pre><code class="language-yaml">---\n{escape(header, quote=False)}---\n</code></pre>\n'
    )


class _Linker:
    def __init__(self, document: Document, text: PageText, assets: dict[str, bytes]) -> None:
        self._path = document.file.path
        self._targets = text.targets
        self._assets = assets
        up = addresses.up_from(text.address)
        self._starts = {"language": up, "site": f"{up}../", "web": ""}

    def rewrite(self, html: str) -> str:
        """Return `html` with its links and images pointing at the site."""
        return _LINK_OR_IMAGE.sub(self._link_or_image, html)

    def serve(self, image: Image) -> str:
        """Add an image to the site, and return its address from this page."""
        address = layout.asset(f"image.{image.suffix}", digest_of(image.data))
        self._assets[address] = image.data
        return self._starts["site"] + address

    def _link_or_image(self, match: re.Match[str]) -> str:
        link_attributes, inner, image_attributes = match.groups()
        if inner is None:
            return self._image(image_attributes)
        return self._link(link_attributes, inner)

    def _link(self, written: str, inner: str) -> str:
        attributes = _attributes(written)
        href = attributes.pop("href", "")
        address = self._address(href)
        attributes["download"] = self._target(href).download
        inner = _IMAGE.sub(lambda match: self._image(match[1], linked=True), inner)
        # A table lets links nest, and then `inner` holds the start of another.
        inner = re.sub(r"<a( [^>]*)?>", "", inner)
        if address and inner.strip():
            return f"<a{_format_attributes({'href': address, **attributes})}>{inner}</a>"
        anchor = attributes.get("id") or attributes.get("name")
        return f"<span{_format_attributes({'id': anchor})}>{inner}</span>"

    def _image(self, written: str | None, *, linked: bool = False) -> str:
        attributes = _attributes(written or "")
        src = attributes.get("src", "")
        file = self._target(src).file
        label = attributes.get("alt", "").strip() or src.partition("?")[0].rpartition("/")[2]
        image = file and image_of(file.read())
        if image:
            shown = {"src": self.serve(image), "alt": label, "loading": "lazy"}
            return f"<img{_format_attributes(attributes | shown)}>"
        # Loading it would tell another site who reads this one.
        if not linked and (link := self._address(src)):
            return (
                f'<a class="image"{_format_attributes({"href": link})}>{escape(label or link)}</a>'
            )
        return f'<span class="image">{escape(label or src)}</span>'

    def _address(self, href: str) -> str | None:
        if href.startswith("//"):
            return f"https:{href}"
        if href.startswith("#") or _ON_THE_WEB.match(href):
            return href
        target = self._target(href)
        if target.address is None:
            return None
        page = self._starts[target.start] + target.address
        if target.in_bundle:
            lines = addresses.lines_in(href.partition("#")[2])
            return page + addresses.file_link(target.in_bundle, lines)
        return page + "".join(href.partition("#")[1:])

    def _target(self, href: str) -> LinkTarget:
        return self._targets.get((self._path, href), LinkTarget())


def _attributes(written: str) -> dict[str, str]:
    return {name: unescape(value) for name, value in _ATTRIBUTE.findall(written)}


def _format_attributes(attributes: Mapping[str, str | None]) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value)


def _focusable(start: re.Match[str]) -> str:
    return f'{start[0]} tabindex="0"'  # So that a keyboard can scroll it.


def _labelled(task: re.Match[str]) -> str:
    label = unescape(_TAG.sub("", task[2])).strip()[:80] or "…"
    checked = " checked" if "checked" in _attributes(f" {task[1]}") else ""
    return f'<input type="checkbox" disabled{checked} aria-label="{escape(label)}">'


def _inline_formula(match: re.Match[str]) -> str:
    return _formula(unescape(match[2]), is_block=match[1] == "$$") or match[0]


def _formula(tex: str, *, is_block: bool) -> str | None:
    # Only a catalog with a formula loads latex2mathml's tables.
    from skillchop.site.markup.formulas import mathml_of

    math = mathml_of(tex, is_block=is_block)
    if math and is_block:
        return f'<span class="formula" tabindex="0">{math}</span>'
    return math


def _fenced_block(block: re.Match[str], linker: _Linker) -> str:
    """Return a fenced block as a formula, a diagram or highlighted code, or else as it is."""
    language = _AFTER_LANGUAGE.split(block[1])[0].lower()
    code = _text_of(block[2])
    if language == "math":
        return _formula(code, is_block=True) or block[0]
    if language == "mermaid":
        diagram = _diagram(code)
        if isinstance(diagram, NotDrawn):
            return _source_and_reason(diagram, source=block[0])
        return _figure(diagram, linker.serve(diagram), source=block[0])
    highlighted = highlight(code, language) or block[2]
    return f'<pre><code class="language-{block[1]}">{highlighted}</code></pre>'


def _diagram(source: str) -> Image | NotDrawn:
    if not find_spec("merman"):
        return NotDrawn("no_extra")
    from skillchop.site.markup.diagrams import draw  # Only a catalog with a diagram loads 21 MB.

    return draw(source)


def _source_and_reason(diagram: NotDrawn, source: str) -> str:
    """The reason is left for `Article.html_in`, since the page's language is not the document's."""
    detail = ""
    if diagram.detail:
        detail = f' <small lang="en">{escape(shorten(diagram.detail, 120))}</small>'
    return (
        f'<figure class="mermaid">{source}'
        f'<figcaption><span data-string="diagram_{diagram.reason}"></span>{detail}</figcaption>'
        "</figure>"
    )


def _text_of(html: str) -> str:
    """Undo the only escapes that canonical HTML has in text, which is quicker than `unescape`."""
    text = html.replace("&lt;", "<").replace("&gt;", ">").replace("&nbsp;", "\u00a0")
    return text.replace("&amp;", "&")


def _figure(diagram: Image, address: str, source: str) -> str:
    """Return a diagram that opens at full size. Its source is its text, and what an agent reads."""
    widths = (name for name, width in _DIAGRAM_WIDTHS.items() if (diagram.width or 0) > width)
    image = {
        "src": address,
        "alt": "Mermaid",
        "class": next(widths, None),
        "width": str(diagram.width),
        "height": str(diagram.height),
        "loading": "lazy",
    }
    return (
        f'<figure class="mermaid"><a href="{address}"><img{_format_attributes(image)}></a>'
        f"<details><summary>Mermaid</summary>{source}</details></figure>"
    )
