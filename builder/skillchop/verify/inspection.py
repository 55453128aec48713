"""The part of verifying a site that workers do: hashing files and opening bundles."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from posixpath import dirname, join, normpath

from skillchop.client.bundles import fetch_bundle
from skillchop.client.fetchers import FolderFetcher
from skillchop.client.index.reader import IndexReader
from skillchop.diagnostics import Diagnostic
from skillchop.errors import SkillchopError
from skillchop.fs.files import digest_of, digest_of_file
from skillchop.fs.paths import local_target
from skillchop.index import versions
from skillchop.model.records import PackageRecord
from skillchop.trust.root import SignedRoot
from skillchop.verify.index import problems_of

# In our pages every `<` starts a tag, and every attribute is in double quotes.
_ADDRESS = re.compile(
    rb'<(?:a|img|link|script)\s++(?:[^\s=<>]++(?:="[^"]*+")?+\s++)*?(?:href|src)="([^"#][^"]*+)"'
)


def inspect_files(
    folder: Path, paths: Sequence[str], languages: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return each file's digest, and each link target in our pages with a page that has it."""
    digests = {}
    links = {}
    for path in paths:
        file = f"{folder}/{path}"
        if path == "index.html" or (path.endswith(".html") and path.split("/")[0] in languages):
            with open(file, "rb", buffering=0) as stream:
                page = stream.readall()
            digests[path] = digest_of(page)
            start = dirname(path)
            for target in filter(None, map(_path_in, set(_ADDRESS.findall(page)))):
                links[normpath(join(start, target))] = path
        else:
            digests[path] = digest_of_file(file)
    return digests, links


def inspect_bundles(
    folder: Path, skills: Sequence[PackageRecord], root: SignedRoot
) -> tuple[list[Diagnostic], int]:
    """Check the bundles of these skills, and return their problems and their number."""
    reader = IndexReader(FolderFetcher(folder), root.root)
    problems: list[Diagnostic] = []
    count = 0
    for record in skills:
        for version in versions.versions_of(record):
            if version.bundle:
                count += 1
                try:
                    fetch_bundle(reader, root, record, version)
                except SkillchopError as failure:
                    problems += problems_of(failure, version.bundle.url)
    return problems, count


@lru_cache(maxsize=4096)
def _path_in(address: bytes) -> str | None:
    """Return the file that a relative address means, from its page's folder; else None."""
    target = local_target(html.unescape(address.decode(errors="replace")))
    if not target or target.startswith("/"):
        return None
    if target.endswith(("/", ".")):
        return join(target, "index.html")
    return target
