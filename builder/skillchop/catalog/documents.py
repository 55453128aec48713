"""Read Markdown documents, each with the translations that sit beside it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from posixpath import basename, dirname, join, splitext

from msgspec import Struct, structs

from skillchop import limits
from skillchop.catalog.declarations import language_tag
from skillchop.catalog.files.checkout import Checkout, refuse_larger
from skillchop.catalog.leaks.check import check_published
from skillchop.catalog.skills import mentions
from skillchop.diagnostics import Diagnostic, Location, warning
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import decode, frontmatter
from skillchop.formats.language import language_of
from skillchop.jobs.pool import JobPool
from skillchop.jobs.worker import deadline
from skillchop.model import ENTRY_FILE
from skillchop.model.sources import Document, SourceFile

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".svg")
_SUFFIX = re.compile(r"(?i)(.+?)[._]([a-z]{2,3}(?:[-_](?:[a-z]{2}|han[st]))?)\.md")


class Translations(Struct, frozen=True):
    """A document's file and those of its translations, by language."""

    original: SourceFile
    translations: Mapping[str, SourceFile]


def is_markdown(name: str) -> bool:
    """Return whether a file's name is that of a Markdown document."""
    return name.lower().endswith((".md", ".markdown"))


def translations_among(names: Iterable[str], languages: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return, for each name that has translations, their names by language."""
    originals = {name.lower(): name for name in names}
    translations: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(originals.values()):
        parts = _SUFFIX.fullmatch(name)
        if not parts:
            continue
        original = originals.get(f"{parts[1].lower()}.md")
        language = language_tag(parts[2])
        if original and language in (*languages, "en", "zh"):
            translations[original].setdefault(language, name)
    return dict(translations)


def original_language(text: str, translated: Collection[str], languages: Sequence[str]) -> str:
    """Return the language of a document, by its script and by the translations beside it."""
    if translated:
        candidates = (tag for tag in (*languages, "en", "zh") if tag not in translated)
        return next(candidates, languages[0])
    return language_of(text, languages)


def read_document(group: Translations, languages: Sequence[str], *, must_render: bool) -> Document:
    """Parse a document and its translations, in the language that it seems to be written in."""
    text = group.original.read()[: limits.DOCUMENT_BYTES].decode(errors="replace")
    language = original_language(text, group.translations, languages)
    return read_with_translations(group, language, must_render=must_render)


def read_with_translations(group: Translations, language: str, *, must_render: bool) -> Document:
    """Parse a document and its translations. Call it in a job, which can be given up if slow."""
    others = {tag: file for tag, file in group.translations.items() if tag != language}
    translations = tuple(_read(file, tag, must_render) for tag, file in others.items())
    return structs.replace(_read(group.original, language, must_render), translations=translations)


def check_size(file: SourceFile) -> None:
    """Raise `InvalidSource` if a document is too large to render."""
    hint = "move the detail into supporting documents"
    refuse_larger("limit.document-size", file.path, file.size, limits.DOCUMENT_BYTES, hint)


def document_path(checkout: Checkout, written: str, at: Location, *, under: str = "") -> str:
    """Return the path from the root of the Markdown file that a maintainer named at `at`."""
    path = checkout.declared(written, at, under=under)
    if not is_markdown(path) or checkout.is_folder(path):
        message = f"`{written}` is not a Markdown file"
        hint = "name a .md file, which can link to other files"
        raise InvalidSource.of("document.not-markdown", at=at, message=message, hint=hint)
    return path


def read_documents(
    checkout: Checkout,
    main: set[str],
    supporting: set[str],
    languages: Sequence[str],
    pool: JobPool,
    stage: str,
    findings: Findings,
) -> dict[str, Document]:
    """Read documents that are in no skill, by path. Only a supporting one may go unrendered."""
    jobs = {}
    for path in sorted(main | supporting):
        with findings.caught():
            folder = dirname(path)
            beside = translations_among(checkout.listing(folder), languages).get(basename(path), {})
            translations = {tag: checkout.file(join(folder, name)) for tag, name in beside.items()}
            group = Translations(checkout.file(path), translations)
            jobs[path] = partial(_read_and_check, group, tuple(languages), path in main)
    documents = {}
    for path, outcome in zip(jobs, pool.attempt(stage, list(jobs.values())), strict=True):
        if isinstance(outcome, InvalidSource):
            findings += outcome.diagnostics
            continue
        document, problems = outcome
        findings += problems
        for page in document.in_every_language:
            findings += _check_links(checkout, page)
        documents[path] = structs.replace(document, images=_images(checkout, document, findings))
    return documents


def read_released_document(
    path: str, files: Sequence[SourceFile], languages: Sequence[str]
) -> Document:
    """Parse the document at `path` among the files of a released bundle. Call it in a job."""
    by_path = {file.path: file for file in files}
    beside = translations_among(by_path, languages).get(path, {})
    group = Translations(by_path[path], {tag: by_path[other] for tag, other in beside.items()})
    return read_document(group, languages, must_render=False)


def _read_and_check(
    group: Translations, languages: Sequence[str], must_render: bool
) -> tuple[Document, list[Diagnostic]]:
    document = read_document(group, languages, must_render=must_render)
    files = [page.file for page in document.in_every_language]
    return document, [problem for file in files for problem in check_published(file, file.read())]


def _read(file: SourceFile, language: str, must_render: bool) -> Document:
    from skillchop.formats import markdown  # Slow to import, and only workers need it.

    if must_render:
        check_size(file)
    title = splitext(basename(file.name))[0]
    if file.size > limits.DOCUMENT_BYTES:
        return Document(file, language, title, None)
    parts = frontmatter.split(decode(file.read(), file.path), optional=file.name != ENTRY_FILE)
    with deadline(file.path):
        markup = markdown.parse(parts.body)
    if markup.headings and markup.headings[0].level == 1:
        title = markup.headings[0].text
    return Document(file, language, title, markup)


def _images(checkout: Checkout, document: Document, findings: Findings) -> tuple[SourceFile, ...]:
    pages = document.in_every_language
    prefix = checkout.repository_prefix
    linked = {path for page in pages for _, path in mentions.links_in(page, prefix)}
    images = []
    for path in sorted(linked):
        with findings.caught():
            if path.lower().endswith(_IMAGE_SUFFIXES) and checkout.status(path):
                image = checkout.file(path)
                images.append(image)
                findings += check_published(image, image.read())
    return tuple(images)


def _check_links(checkout: Checkout, document: Document) -> Iterator[Diagnostic]:
    broken = [
        address
        for address, path in mentions.links_in(document, checkout.repository_prefix)
        if path not in ("", ".") and not checkout.status(path)
    ]
    for address, at in zip(broken, mentions.locate(document, broken), strict=True):
        message = f"the link to `{address}` leads to no file of the catalog"
        yield warning("link.broken", at=at, message=message, hint="correct it, or add the file")
