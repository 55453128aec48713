"""Raise the version in a SKILL.md, leave every other byte of it as it is, and commit it."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from skillchop.catalog.files.checkout import Checkout
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.formats import decode, frontmatter
from skillchop.git import Repository
from skillchop.model.sources import Skill

Part = Literal["patch", "minor", "major"]
_VERSION = re.compile(
    r"([vV]?)([0-9]{1,18})(?:\.([0-9]{1,18}))?(?:\.([0-9]{1,18}))?(-[^+]+)?(\+.+)?"
)
_KEY = re.compile(rb"""(?<![\w-])version["']?[ \t]*:""")
_FLOW_METADATA = re.compile(rb"(?m)^metadata[ \t]*:[ \t]*\{")
_BLOCK_METADATA = re.compile(rb"(?m)^metadata[ \t]*:.*\n(?=(?:[ \t]*(?:#.*|\r)?\n)*([ \t]*))")
_CLOSING_RULE = re.compile(rb"(?<=\n)---[ \t]*(?:\r?\n|\Z)")


class _Number(NamedTuple):
    parts: tuple[int, int, int]
    is_final: bool
    """False for `1.1.0-draft`, which comes before `1.1.0`."""
    prefix: str


def next_version(current: str | None, released: Collection[str], part: Part) -> str | None:
    """Return the version after `current` and all that are `released`; None if it is no number."""
    if not (own := _parse(current or "0")):
        return None
    (major, minor, patch), is_final, _ = max([own, *filter(None, map(_parse, released))])
    if part == "patch":
        patch += is_final
    elif part == "minor":
        minor, patch = minor + (is_final or patch > 0), 0
    else:
        major, minor, patch = major + (is_final or (minor, patch) > (0, 0)), 0, 0
    return f"{own.prefix}{major}.{minor}.{patch}"


def with_version(skill: Skill, version: str) -> bytes:
    """Return the bytes on disk of a skill file, with another version."""
    data = Path(skill.document.file.origin).read_bytes()
    if skill.version:
        line_start = sum(map(len, data.splitlines(keepends=True)[: skill.version_at.line - 1]))
        key = _KEY.search(data, line_start)
        start = key.end() if key else line_start
        edited = data[:start] + data[start:].replace(skill.version.encode(), version.encode(), 1)
    else:
        edited = _with_first_version(data, version.encode())
    if _version_in(edited) != version:
        message = f"--bump cannot edit the version in {skill.document.file.path}"
        raise SkillchopError("invalid_input", message, hint=f"set it to {version} and commit it")
    return edited


def author_of_a_commit(repository: Repository) -> str | None:
    """Return the `Name <address>` of a new commit, unless git does not know who makes it."""
    if not repository.run("var", "GIT_COMMITTER_IDENT", optional=True):
        return None
    author_and_time = repository.run("var", "GIT_AUTHOR_IDENT", optional=True)
    return os.fsdecode(author_and_time).rsplit(" ", 2)[0] or None


def commit_edits(checkout: Checkout, edits: Mapping[str, bytes], message: str) -> None:
    """Write these committed files and commit them alone, or else leave them as they were."""
    assert checkout.git
    by_path = {checkout.real_path(path): data for path, data in edits.items()}
    originals = {path: (checkout.root / path).read_bytes() for path in by_path}
    try:
        for path, data in by_path.items():
            (checkout.root / path).write_bytes(data)
        listing = "--pathspec-from-file=-", "--pathspec-file-nul"
        paths = "\0".join(f":(literal){path}" for path in by_path)
        checkout.git.run("commit", "--only", "--message", message, *listing, stdin=paths)
    except BaseException:
        for path, data in originals.items():
            (checkout.root / path).write_bytes(data)
        raise


def _parse(version: str) -> _Number | None:
    if not (match := _VERSION.fullmatch(version)):
        return None
    major, minor, patch = (int(number or 0) for number in match.group(2, 3, 4))
    return _Number((major, minor, patch), not match[5], match[1])


def _with_first_version(data: bytes, version: bytes) -> bytes:
    """Add the version under `metadata`, the one place for it that every host allows."""
    closing = _CLOSING_RULE.search(data)
    end = closing.start() if closing else 0
    line_end = b"\r\n" if data[:end].endswith(b"\r\n") else b"\n"
    if flow := _FLOW_METADATA.search(data, 0, end):
        at, addition = flow.end(), b"version: %b, " % version
    elif block := _BLOCK_METADATA.search(data, 0, end):
        at, addition = block.end(), b"%bversion: %b%b" % (block[1] or b"  ", version, line_end)
    else:
        at, addition = end, b"metadata:%b  version: %b%b" % (line_end, version, line_end)
    return data[:at] + addition + data[at:]


def _version_in(data: bytes) -> str | None:
    try:
        return frontmatter.extra(frontmatter.split(decode(data, "")).fields("").text, "version")
    except InvalidSource:
        return None
