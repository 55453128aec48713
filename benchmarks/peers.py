"""Set up Hugo, MkDocs Material and Zensical as a careful user would, with the same pages.

Each renders every SKILL.md as a page in two languages, with highlighted code and a table of
contents. None gets a navigation that lists every page, nor taxonomies or feeds.
"""

import re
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


def hugo_work(catalog: Path, folder: Path, programs: Path) -> Work:
    """Return Hugo's full build of the catalog's skills."""
    files = dict(HUGO)
    for page, body in _pages(catalog).items():
        # Hugo would take these for its own shortcodes and attributes, and stop.
        text = re.sub(r"\{\{([<%])", r"{ {\1", body)
        text = re.sub(r"(?m)^(\W*```.*?)\{.*", r"\1", text)
        files[f"content/{page}"] = f"---\ntitle: {Path(page).stem}\n---\n{text}"
    _write(files, folder)
    outputs = folder / "public", folder / "resources"
    # The program itself. The script of that name would add Python's start to Hugo's time.
    [hugo] = programs.parent.glob("lib/*/site-packages/hugo/binaries/hugo*")
    return Work("Hugo", [hugo], folder, lambda: remove(*outputs))


def mkdocs_works(catalog: Path, folder: Path, programs: Path) -> list[Work]:
    """Return the full builds of MkDocs Material and of Zensical, which reads the same settings."""
    files = {"mkdocs.yml": MKDOCS, "docs/index.md": "# Skills"}
    _write(files | {f"docs/{page}": body for page, body in _pages(catalog).items()}, folder)
    outputs = folder / "site", folder / ".cache"
    return [
        Work(name, [programs / program, "build"], folder, lambda: remove(*outputs))
        for name, program in (("MkDocs Material", "mkdocs"), ("Zensical", "zensical"))
    ]


def _pages(catalog: Path) -> dict[str, str]:
    pages = {}
    for number, entry in enumerate(sorted(catalog.rglob("SKILL.md"))):
        body = re.sub(r"(?s)\A---\n.*?\n---\n", "", entry.read_text("utf-8-sig"))
        pages |= {f"{language}/s{number}.md": body for language in ("en", "zh")}
    return pages


def _write(files: dict[str, str], folder: Path) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
