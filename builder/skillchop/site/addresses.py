"""Where pages are, and the links into the viewer, which shows a bundle's files in the browser.

A page's address is a folder, the same under each language.
"""

import re
from functools import lru_cache
from urllib.parse import quote

from skillchop.fs.files import digest_of, hex_of
from skillchop.fs.paths import unportable

HOME = ""
GUIDE = "guide/"
FACET_TITLES = "titles.json"
FEED = "feed.xml"
VIEWER_STRINGS = "viewer.json"

_PLAIN_NAME = re.compile(r"(?:[a-z0-9][a-z0-9_-]*/)*[a-z0-9][a-z0-9_-]*")
# Without JavaScript, a link into the viewer ends at the list of files, which offers the download.
FILES_ANCHOR = "#page.files"
_LINES_AS_ON_GITHUB = re.compile(r"L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?")


def entry(kind: str, identifier: str) -> str:
    """Return the address of the page of an entry or a collection."""
    return f"{kind}s/{identifier}/"


def listing(kind: str, number: int = 1) -> str:
    """Return the address of one page of the list of a kind."""
    plural = f"{kind}s"
    if number == 1:
        return f"{plural}/"
    return f"lists/{plural}/{number}/"  # Not `skills/2/`: that may be the name of a skill.


def supporting(entry_address: str, name: str) -> str:
    """Return a supporting document's address: its path if plain ASCII, else a slug and a hash."""
    stem = name.lower().removesuffix(".md")
    if not _PLAIN_NAME.fullmatch(stem) or unportable(stem):
        readable = "-".join(re.findall("[a-z0-9]+", stem))[:64] or "document"
        stem = f"{readable}-page.{hex_of(digest_of(name.encode()))[:8]}"
    return f"{entry_address}{stem}/"


def file_of(language: str, address: str) -> str:
    """Return the path of the file that serves an address in a language."""
    return f"{language}/{address}index.html"


def up_from(address: str) -> str:
    """Return the way from a page to the home page of its language."""
    return "../" * address.count("/")


def way_between(start: str, end: str) -> str:
    """Return the link from one page to another of the same entry."""
    kind, identifier, below = start.split("/", 2)
    return up_from(below) + end.removeprefix(f"{kind}/{identifier}/") or "./"


@lru_cache  # A page has the same links in each language.
def file_link(name: str, line: int | str | None = None, version: str | None = None) -> str:
    """Return the link from a skill's page to one of its files or folders."""
    return f"{_query(file=name, version=version, line=line)}{FILES_ANCHOR}"


@lru_cache
def diff_link(version: str, name: str | None = None) -> str:
    """Return the link from a skill's page to what a release changed, or to one file of that."""
    return f"{_query(diff=version, file=name)}{FILES_ANCHOR}"


def lines_in(fragment: str) -> str | None:
    """Return `12-20` for `L12-L20`, which is how a link names lines on GitHub."""
    match = _LINES_AS_ON_GITHUB.fullmatch(fragment)
    if not match:
        return None
    return "-".join(filter(None, match.groups()))


def _query(**values: int | str | None) -> str:
    given = {key: str(value) for key, value in values.items() if value is not None}
    return "?" + "&".join(f"{key}={quote(value)}" for key, value in given.items())
