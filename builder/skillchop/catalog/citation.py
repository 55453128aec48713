"""Read the authors' names and the DOI in a repository's `CITATION.cff`, and nothing else of it.

The file was not written for skillchop, so a fault in it is only a warning.
"""

import re
import unicodedata
from urllib.parse import unquote

from skillchop.catalog.declarations import as_written, read_yaml
from skillchop.catalog.files.checkout import Checkout
from skillchop.diagnostics import Location, Severity
from skillchop.errors import Findings, InvalidSource
from skillchop.formats.yaml import Yaml
from skillchop.model import JsonObject
from skillchop.model.index import Author, Credit

CITATION_FILE = "CITATION.cff"
_NAME_PARTS = {
    "family-names": "family",
    "given-names": "given",
    "name-particle": "particle",
    "name-suffix": "suffix",
}
_DOI = re.compile(r"(?i)(?:doi: *|(?:https?://)?(?:dx\.|www\.)?doi\.org/)?(10\.[\d.]+/[!-~]+)")
_E_MAIL = re.compile(r"\w@\w")


def read_credit(checkout: Checkout, findings: Findings) -> Credit:
    """Return whom the file credits: that of the catalog, or else that of its whole repository."""
    problems = Findings()
    credit = Credit()
    depth = 0
    if not _file_in(checkout) and checkout.repository_prefix:
        depth = checkout.repository_prefix.count("/")
        checkout = checkout.top()
    if path := _file_in(checkout):
        with problems.caught():
            credit = _credit_in(read_yaml(checkout.file(path)), problems)
    for problem in problems:
        at = Location("../" * depth + problem.at.path, problem.at.line)
        findings.append(problem._replace(at=at, severity=Severity.WARNING, code="citation.invalid"))
    return credit


def _file_in(checkout: Checkout) -> str | None:
    names = (name for name in checkout.listing("") if name.lower() == CITATION_FILE.lower())
    return next(names, None)


def _credit_in(parsed: Yaml, findings: Findings) -> Credit:
    fields = as_written(parsed)
    if not isinstance(fields, dict):
        message = "the file is not a list of fields, so citations name no author"
        hint = "write `authors:`, and below it each one's `family-names` and `given-names`"
        raise InvalidSource.of("citation.invalid", at=parsed.locate(), message=message, hint=hint)
    return Credit(_authors(fields, parsed, findings), _doi(fields, parsed, findings))


def _authors(fields: JsonObject, parsed: Yaml, findings: Findings) -> tuple[Author, ...]:
    """Return all of the authors or none, since a list that lacks one would wrong them."""
    written = fields.get("authors")
    hint = "give each author `family-names` and `given-names`, or an organisation its `name`"
    if not written or not isinstance(written, list):
        message = "`authors` is missing or is no list, so citations name no author"
        findings.warning(
            "citation.invalid", at=parsed.locate("authors"), message=message, hint=hint
        )
        return ()
    authors = [_author(each) for each in written]
    for place, author in enumerate(authors):
        if not author:
            message = "this author has no name, or an e-mail address in it, so citations name none"
            at = parsed.locate("authors", place)
            findings.warning("citation.invalid", at=at, message=message, hint=hint)
    if not all(authors):
        return ()
    return tuple(filter(None, authors))


def _author(written: object) -> Author | None:
    if not isinstance(written, dict):
        return None
    parts = {field: _plain(written.get(key)) for key, field in _NAME_PARTS.items()}
    if not (parts["family"] or parts["given"]):
        parts = {"name": _plain(written.get("name")) or _plain(written.get("alias"))}
    if not any(parts.values()) or any(map(_E_MAIL.search, parts.values())):
        return None
    return Author(**parts)


def _plain(written: object) -> str:
    """Return a text on one line, without the characters that control a terminal or hide."""
    if not isinstance(written, str):
        return ""
    line = " ".join(written.split())
    return "".join(each for each in line if unicodedata.category(each) not in ("Cc", "Cf"))


def _doi(fields: JsonObject, parsed: Yaml, findings: Findings) -> str | None:
    """Return `doi`, or else the first DOI among `identifiers`."""
    candidates = []
    if "doi" in fields:
        candidates.append((fields["doi"], parsed.locate("doi")))
    if isinstance(fields.get("identifiers"), list):
        for place, identifier in enumerate(fields["identifiers"]):
            if isinstance(identifier, dict) and _plain(identifier.get("type")).lower() == "doi":
                at = parsed.locate("identifiers", place, "value")
                candidates.append((identifier.get("value"), at))
    for written, at in candidates:
        if match := _DOI.fullmatch(unquote(_plain(written))):
            return match[1]
        message = "this is no DOI, so citations leave it out"
        hint = "write one such as 10.5281/zenodo.1234567"
        findings.warning("citation.invalid", at=at, message=message, hint=hint)
    return None
