"""How to cite one version of an entry: whom its catalog credits, and the text and BibTeX."""

import re
from urllib.parse import quote

from msgspec import Struct

from skillchop.model import NOT_DECLARED
from skillchop.model.index import CREDIT, Author, Credit, IndexRoot
from skillchop.model.records import UPSTREAM, PackageRecord, Record

_FAMILY_NAME_FIRST = re.compile(r"[\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]+")
_TEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_"},
        # BibTeX counts even an escaped brace.
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)


class Citation(Struct, frozen=True, kw_only=True):
    """One version of an entry, as a paper names it. What nobody declared is empty or None."""

    authors: tuple[Author, ...]
    title: str
    version: str | None
    date: str | None
    """The day of its release."""
    address: str | None
    fingerprint: str
    doi: str | None

    def as_text(self) -> str:
        """Return one line, which has no word of any language."""
        work = self.title
        if self.version:
            work += f" ({self.version})"
        sentences = [", ".join(map(full_name, self.authors)), work, self.date]
        parts = [f"{each.removesuffix('.')}." for each in sentences if each]
        # No full stop follows these, since it would be copied with them.
        if self.address:
            parts.append(self.address)
        if self.doi:
            parts.append(f"doi:{self.doi}")
        return " ".join(" ".join([*parts, self.fingerprint]).split())

    def as_bibtex(self) -> str:
        """Return a `@software` entry, which a style that lacks the type takes for `@misc`."""
        fields = {
            "author": " and ".join(map(_bibtex_name, self.authors)),
            "title": f"{{{_tex(self.title)}}}",  # The braces keep its capitals.
            "version": _tex(self.version or ""),
            "year": _tex(self.date or "")[:4],
            "url": _verbatim(self.address or ""),
            "doi": _verbatim(self.doi or ""),
            "note": _tex(self.fingerprint),
        }
        lines = [f"  {name} = {{{value}}}" for name, value in fields.items() if value]
        words = re.findall("[a-z0-9]+", self.title.lower())[:3]
        key = "-".join([*words, re.sub(r"^sha256:|\W", "", self.fingerprint)[:8]])
        return f"@software{{{key},\n" + ",\n".join(lines) + "\n}"


def citation_of(
    root: IndexRoot,
    record: Record,
    fingerprint: str,
    *,
    part: Record | None = None,
    language: str | None = None,
    address: str | None = None,
) -> Citation:
    """Return the citation of the version of `record` that has this fingerprint.

    To cite a tool or a method that a package holds, give the package as `record` and it as `part`.
    A release's address is its page. Anything else has `address`, or else its repository's.
    """
    credit = CREDIT.read(root) or Credit()
    if UPSTREAM.is_in(record):  # The catalog's authors did not write what they imported.
        credit = Credit(site=credit.site)
    entry = part or record
    language = language or root.languages[0]
    version = date = None
    if fingerprint == record.fingerprint:
        version = record.version
    releases = record.versions if isinstance(record, PackageRecord) else ()
    for release in releases:
        if release.fingerprint == fingerprint:
            version = release.version
            date = release.date
    if date and credit.site:
        address = f"{credit.site}{language}/{entry.kind.plural}/{entry.id}/"
    return Citation(
        authors=credit.authors,
        title=entry.title.get(language) or next(iter(entry.title.values()), entry.id),
        version=None if version == NOT_DECLARED else version,
        date=date,
        address=address or record.source.repository,
        fingerprint=fingerprint,
        doi=credit.doi,
    )


def full_name(author: Author) -> str:
    """Return a name in its usual order: `Ludwig van Beethoven`, but `张三`."""
    if _is_one_word(author):
        return author.name or author.family + author.given
    return " ".join(filter(None, (author.given, author.particle, author.family, author.suffix)))


def _is_one_word(author: Author) -> bool:
    """Return whether no style may reorder or abbreviate a name."""
    return bool(author.name or _FAMILY_NAME_FIRST.fullmatch(author.family + author.given))


def _bibtex_name(author: Author) -> str:
    if _is_one_word(author) or not (author.family and author.given):
        return f"{{{_tex(full_name(author))}}}"
    parts = (f"{author.particle} {author.family}", author.suffix, author.given)
    return ", ".join(_name_part(part) for part in parts if part)


def _name_part(text: str) -> str:
    """Protect what BibTeX would take for the end of a part, or of a name."""
    if re.search(r"(?i),|\band\b", text):
        return f"{{{_tex(text)}}}"
    return _tex(text)


def _tex(text: str) -> str:
    return " ".join(text.split()).translate(_TEX)


def _verbatim(address: str) -> str:
    """Styles print `url` and `doi` as they are, so only what would end the field is encoded."""
    return re.sub(r"[{}\\\s]", lambda match: quote(match[0]), address)
