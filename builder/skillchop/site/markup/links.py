"""Decide where each relative link in a document leads, once the document is a page."""

from collections.abc import Iterable, Iterator, Mapping
from posixpath import basename, normpath
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from skillchop.fs.paths import inside, parents, resolve_link
from skillchop.model import Kind, layout
from skillchop.model.records import ToolRecord
from skillchop.model.sources import Catalog, Document, Method, Package, SourceFile, Tool
from skillchop.site import addresses


class LinkTarget(Struct, frozen=True):
    """Where a link leads. With no address and no file, the link is broken."""

    address: str | None = None
    start: Literal["language", "site", "web"] = "web"  # What the address is relative to.
    file: SourceFile | None = None  # The file itself, which may be an image.
    in_bundle: str | None = None  # What the viewer opens, on the skill's page at `address`.
    download: str = ""  # For a document's plain text, the name to save it under.


class PageText(Struct, frozen=True):
    """A document with its translations, and all that is needed to put it on a page."""

    document: Document
    address: str
    targets: Mapping[tuple[str, str], LinkTarget]
    """By the path of the document and the address as written."""


def pages_of(entry: Package | Method | Tool) -> Iterator[tuple[Document, str]]:
    """Yield each document of an entry, the main one first, with the address of its page."""
    if isinstance(entry, Tool):
        if entry.document:
            yield entry.document, addresses.entry(Kind.TOOL, entry.id)
        return
    if isinstance(entry, Package):
        address = addresses.entry(entry.kind, entry.id)
    else:
        address = addresses.entry(Kind.METHOD, entry.id)
    yield entry.document, address
    for document in entry.supporting:
        yield document, addresses.supporting(address, document.file.name)


def in_repository(repository: str | None, commit: str | None, path: str) -> str | None:
    """Return the address at which GitHub, GitLab and Gitee show a file or a folder."""
    if not repository or not commit:
        return None
    return f"{repository}/blob/{commit}/{quote(path)}"


class LinkResolver:
    """Resolves links against every page of a catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self._settings = catalog.settings
        self._pages: dict[str, tuple[Document, str]] = {}
        entries: list[Package | Method | Tool]
        entries = [*catalog.packages, *catalog.methods, *catalog.tools]
        pages = [list(pages_of(entry)) for entry in entries]
        # A nested skill's text is also a supporting document of its parent. Its own page wins.
        ranked = [page for group in pages for page in group[:1]]
        ranked += [page for group in pages for page in group[1:]]
        for document, address in ranked:
            for variant in document.in_every_language:
                self._pages.setdefault(variant.file.path, (document, address))
        # A skill that shares its folder with a plugin wins.
        self._packages = {each.folder: each for each in (*catalog.plugins, *catalog.skills)}
        self._others = {
            **{tool.file.path: addresses.entry(Kind.TOOL, tool.id) for tool in catalog.tools},
            **{folder: addresses.entry(p.kind, p.id) for folder, p in self._packages.items()},
        }
        self._members: dict[str, dict[str, SourceFile | None]] = {}
        self._static = {file.path: file for file in catalog.theme.static}

    def of_tool(self, record: ToolRecord) -> dict[str, str | None]:
        """Return the address of its documentation's page, and the link from its own to its code."""
        _, documented_at = self._pages.get(record.documentation, (None, None))
        home = addresses.up_from(addresses.entry(Kind.TOOL, record.id))
        path = record.entrypoint.get("path", "")
        code = self._in_bundle(path, None)
        if code and code.in_bundle:
            code_link = f"{home}{code.address}{addresses.file_link(code.in_bundle)}"
        elif path in self._packages:
            code_link = f"{home}{self._others[path]}{addresses.FILES_ANCHOR}"
        else:
            code_link = self._in_repository(path, "HEAD") or ""
        return {"documented_at": documented_at, "code_link": code_link}

    def of_entry(self, entry: Package | Method | Tool) -> tuple[PageText, ...]:
        """Return each document of an entry with its links resolved, the main one first."""
        package = entry if isinstance(entry, Package) else None
        return tuple(
            self.resolve(document, address, package) for document, address in pages_of(entry)
        )

    def resolve(self, document: Document, address: str, package: Package | None = None) -> PageText:
        """Return a document of the page at `address` with its links resolved."""
        images = {file.path: file for file in document.images}
        targets = {}
        for variant, href, path in self._relative_links(document.in_every_language, package):
            target = self._page_at(path, document) or self._file_at(path, package, images)
            targets[variant.file.path, href] = target
        return PageText(document, address, targets)

    def _file_at(
        self, path: str, package: Package | None, images: Mapping[str, SourceFile]
    ) -> LinkTarget:
        """Return a file that has no page: on the site, in a bundle, or else in the repository."""
        if path in self._static:
            file = self._static[path]
            return LinkTarget(quote(file.name), "site", file)
        member = self._in_bundle(path, package)
        if member:
            return member
        if package and inside(path, package.folder):
            return LinkTarget()
        commit = package.revision.commit if package else "HEAD"
        return LinkTarget(self._in_repository(path, commit), file=images.get(path))

    def _relative_links(
        self, documents: Iterable[Document], package: Package | None
    ) -> Iterator[tuple[Document, str, str]]:
        prefix = self._settings.repository_prefix
        folder = package.folder if package else None
        for document in documents:
            if not document.markup:
                continue
            for href in document.markup.links:
                path = resolve_link(document.file.path, href, prefix, folder)
                if path is not None:
                    yield document, href, path

    def _page_at(self, path: str, referrer: Document) -> LinkTarget | None:
        if path not in self._pages:
            if path in self._others:
                return LinkTarget(self._others[path], "language")
            return None
        original, address = self._pages[path]
        linked = next(
            variant for variant in original.in_every_language if variant.file.path == path
        )
        if linked is original and not (referrer.translations and referrer.file == original.file):
            return LinkTarget(address, "language")
        # A link to a translation, or back from one, asks for that language.
        if linked.language in self._settings.languages:
            return LinkTarget(f"{linked.language}/{address}", "site")
        return LinkTarget(layout.document(linked.file.digest), "site", download=basename(path))

    def _in_bundle(self, path: str, own: Package | None) -> LinkTarget | None:
        """Return a file or folder of the document's own package, or else of one that holds it."""
        folders = sorted((*parents(path), ""), key=len, reverse=True)
        for package in filter(None, (own, *map(self._packages.get, folders))):
            members = self._members_of(package)
            name = inside(path, package.folder)
            if name and path in members:
                address = addresses.entry(package.kind, package.id)
                return LinkTarget(address, "language", members[path], in_bundle=name)
        return None

    def _members_of(self, package: Package) -> Mapping[str, SourceFile | None]:
        """Return a package's files by path, and its folders as None."""
        if package.name not in self._members:
            folders = {folder: None for file in package.files for folder in parents(file.path)}
            self._members[package.name] = {**folders, **{file.path: file for file in package.files}}
        return self._members[package.name]

    def _in_repository(self, path: str, commit: str | None) -> str | None:
        full_path = normpath(self._settings.repository_prefix + path)
        if full_path.split("/")[0] == "..":
            return None
        return in_repository(self._settings.repository, commit, full_path)
