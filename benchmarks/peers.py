"""Set up Hugo, MkDocs Material and Zensical as a careful user would, with the same pages.

Each renders every document that our site shows, as a page in each language, with highlighted code
and a table of contents. None gets a navigation that lists every page, nor taxonomies or feeds.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from measure import Work, remove

MKDOCS = """\
site_name: Skills
theme: {name: material}
nav: [index.md]
not_in_nav: "/*/*.md"
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences, {toc: {permalink: true}}]
"""
HUGO = {
    "hugo.toml": 'disableKinds = ["taxonomy", "term", "rss"]\n',
    "layouts/single.html": "<title>{{ .Title }}</title>{{ .TableOfContents }}{{ .Content }}",
    "layouts/list.html": '{{ range .Pages }}<a href="{{ .Permalink }}">{{ .Title }}</a>{{ end }}',
}


def hugo_work(site: Path, folder: Path, programs: Path) -> Work:
    """Return Hugo's full build of the documents of our built `site`."""
    files = dict(HUGO)
    for page, body in _pages(site).items():
        # Hugo would take these for its own shortcodes and attributes, and stop.
        text = re.sub(r"\{\{([<%])", r"{ {\1", body)
        text = re.sub(r"(?m)^(\W*```.*?)\{.*", r"\1", text)
        files[f"content/{page}"] = f"---\ntitle: {Path(page).stem}\n---\n{text}"
    _write(files, folder)
    outputs = folder / "public", folder / "resources"
    # The program itself. The script of that name would add Python's start to Hugo's time.
    [hugo] = programs.parent.glob("lib/*/site-packages/hugo/binaries/hugo*")
    return Work("Hugo", [hugo], folder, lambda: remove(*outputs))


def mkdocs_works(site: Path, folder: Path, programs: Path) -> list[Work]:
    """Return the full builds of MkDocs Material and of Zensical, which reads the same settings."""
    files = {"mkdocs.yml": MKDOCS, "docs/index.md": "# Skills"}
    _write(files | {f"docs/{page}": body for page, body in _pages(site).items()}, folder)
    outputs = folder / "site", folder / ".cache"
    return [
        Work(name, [programs / program, "build"], folder, lambda: remove(*outputs))
        for name, program in (("MkDocs Material", "mkdocs"), ("Zensical", "zensical"))
    ]


def _pages(site: Path) -> dict[str, str]:
    languages = json.loads((site / "api/v1/index.json").read_bytes())["languages"]
    pages = {}
    for number, texts in enumerate(_documents(site)):
        for language in languages:
            text = texts.get(language) or next(iter(texts.values()))
            pages[f"{language}/s{number}.md"] = re.sub(r"(?s)\A---\n.*?\n---\n", "", text)
    return pages


def _documents(site: Path) -> Iterator[dict[str, str]]:
    """Yield each rendered document, with its translations, by language."""
    for record in sorted(site.glob("api/v1/records/*/*.json")):
        by_original = defaultdict(dict)
        for document in json.loads(record.read_bytes())["documents"]:
            if document["rendered"]:
                texts = by_original[document["translation_of"] or document["path"]]
                texts[document["language"]] = (site / document["url"]).read_text("utf-8-sig")
        yield from by_original.values()


def _write(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
