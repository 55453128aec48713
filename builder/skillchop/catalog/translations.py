"""Find the translations whose original has changed since they were last edited."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from posixpath import basename, dirname, join, splitext
from typing import TypeVar

from msgspec import structs

from skillchop.diagnostics import Location
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import decode, frontmatter
from skillchop.fs import shell
from skillchop.git import Repository
from skillchop.model.sources import Catalog, Document, Method, Package

_log = logging.getLogger(__name__)
_Entry = TypeVar("_Entry", Package, Method)


def with_stale_marks(catalog: Catalog, git: Repository | None, findings: Findings) -> Catalog:
    """Return the catalog with each stale translation marked, and warn of each."""
    pairs = {
        translation.file.path: original
        for original in _originals(catalog)
        for translation in original.translations
    }
    stale = _stale_among(pairs, git) if git and pairs else {}
    _log.debug("%d of %d translations are stale", len(stale), len(pairs))
    if not stale:
        return catalog
    for path, commit in stale.items():
        original = pairs[path].file.path
        message = f"{original} has changed since this translation was last edited"
        command = f"git diff {commit[:12]} -- {shell.quote(original)}"
        hint = f"bring it up to date; in the catalog's folder, `{command}` shows the change"
        findings.warning("translation.stale", at=Location(path), message=message, hint=hint)

    def marked(original: Document) -> Document:
        pages = (
            structs.replace(page, is_stale=page.file.path in stale)
            for page in original.translations
        )
        return structs.replace(original, translations=tuple(pages))

    def with_marks(entry: _Entry) -> _Entry:
        supporting = tuple(map(marked, entry.supporting))
        return structs.replace(entry, document=marked(entry.document), supporting=supporting)

    catalog = catalog.with_packages(map(with_marks, catalog.packages))
    methods = map(with_marks, catalog.methods)
    tools = (
        structs.replace(tool, document=tool.document and marked(tool.document))
        for tool in catalog.tools
    )
    theme = structs.replace(catalog.theme, home=catalog.theme.home and marked(catalog.theme.home))
    return structs.replace(catalog, methods=tuple(methods), tools=tuple(tools), theme=theme)


def _originals(catalog: Catalog) -> Iterator[Document]:
    entries: Sequence[Package | Method] = [*catalog.packages, *catalog.methods]
    for entry in entries:
        yield from (entry.document, *entry.supporting)
    yield from filter(None, (catalog.theme.home, *(tool.document for tool in catalog.tools)))


def _stale_among(pairs: Mapping[str, Document], git: Repository) -> dict[str, str]:
    """Return the commit that last edited each stale translation, by the translation's path.

    The original is compared with what it was in that commit. Dates would mislead after a rebase,
    a merge or a revert.
    """
    committed = pairs.keys() - git.uncommitted(list(pairs))
    edits = git.last_edits(committed, {f"*{splitext(path)[1]}" for path in committed})
    then = [
        (commit, join(dirname(path_then), basename(pairs[path].file.path)))
        for path, (commit, path_then) in edits.items()
    ]
    stale = {}
    for (path, (commit, _)), earlier in zip(edits.items(), git.read_files(then), strict=True):
        original = pairs[path].file
        if earlier is not None and _wording(earlier) != _wording(original.read()):
            stale[path] = commit
    return stale


def _wording(data: bytes) -> list[str]:
    """Return the words to translate, which a new version number or rewrapping does not change."""
    try:
        parts = frontmatter.split(decode(data, ""), optional=True)
        description = frontmatter.text(parts.fields("").text, "description") or ""
    except InvalidSource:
        return data.decode(errors="replace").split()
    return [*description.split(), *parts.body.split()]
