"""A folder of reviews. Each is one file, so branches merge.

NAME/DIGEST.json    a review
NAME/DIGEST.txt     an attachment of one, whatever it was called
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from posixpath import basename, dirname

from msgspec import Struct

from skillchop import limits
from skillchop.diagnostics import Location
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import json
from skillchop.fs.files import digest_of, is_link, is_plain_folder, walk, write_atomically
from skillchop.fs.litter import is_litter
from skillchop.fs.paths import parents
from skillchop.model import layout
from skillchop.model.reviews import Review
from skillchop.trust import SignatureError, reviews
from skillchop.trust.envelope import as_signed

OF_CATALOG = "catalog/reviews"
OF_PROJECT = "skillchop.reviews"
_ATTACHMENT = re.compile(r"[0-9a-f]{16}\.txt")
_RESTORE = "restore it from git, or remove it; a review is never edited, a later one replaces it"
_GIT_ATTRIBUTES = b"# Digests cover these bytes, so git must not convert them.\n* -text\n"


class StoredReview(Struct, frozen=True):
    """A review whose signature holds, with the bytes that show it."""

    review: Review
    envelope: bytes
    digest: str
    """Of the envelope."""
    path: str


def folder_of(folder: str, name: str) -> str:
    """Return the folder that holds the reviews of one entry."""
    return f"{folder}/{layout.file_name(name)}"


def attachment_path(entry_folder: str, digest: str) -> str:
    """Return where an attachment of one of an entry's reviews is."""
    return f"{entry_folder}/{layout.short(digest)}.txt"


def is_review(path: str) -> bool:
    """Return whether a file in such a folder must be a review. Few may be anything else."""
    name = basename(path)
    is_other = _ATTACHMENT.fullmatch(name) or name.startswith(".git") or name == "README.md"
    return not (is_other or is_litter(name) or is_litter(basename(dirname(path))))


def read_reviews(root: Path, folder: str, findings: Findings) -> list[StoredReview]:
    """Return the reviews in a folder. A file that is none is an error, since it may hide one."""
    stored = []
    for path, data in read_files(root, folder, findings):
        with findings.caught():
            stored.append(parse_review(path, data))
    return stored


def read_files(
    root: Path, folder: str, findings: Findings, *, with_attachments: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the bytes of each file that must be a review, as yet unchecked."""
    if not os.path.lexists(root / folder):
        return
    if not is_plain_folder((root / folder).lstat()):
        findings += _invalid(folder, "it is a link or a file, not a folder").diagnostics
        return
    for path, status in sorted(walk(root / folder, f"{folder}/")):
        if not (is_review(path) or (with_attachments and _ATTACHMENT.fullmatch(basename(path)))):
            continue
        if not stat.S_ISREG(status.st_mode):
            findings += _invalid(path, "it is a link, or not a plain file").diagnostics
        elif status.st_size > limits.ATTACHMENT_BYTES:
            findings += _invalid(path, "it is larger than an attachment may be").diagnostics
        else:
            with open(os.path.join(root, path), "rb", buffering=0) as file:
                yield path, file.read()


def parse_review(path: str, data: bytes) -> StoredReview:
    """Return the review in a file, or raise `InvalidSource`."""
    envelope = _as_written(path, data)
    try:
        review = reviews.verify(envelope)
    except SignatureError as reason:
        raise _invalid(path, f"it is not a signed review: {reason}") from None
    home = layout.file_name(review.name)
    if not dirname(path).endswith(f"reviews/{home}"):
        message = f"it is a review of {review.name}, and nobody would look for it here"
        raise _invalid(path, message, f"move it into the folder {home}")
    return StoredReview(review, envelope, digest_of(envelope), path)


def write_review(
    root: Path, folder: str, name: str, envelope: bytes, attachments: Iterable[bytes]
) -> str:
    """Store a review after its attachments, so that none is ever missing. Return its path."""
    path = f"{folder_of(folder, name)}/{layout.short(digest_of(envelope))}.json"
    for above in parents(path):
        if os.path.lexists(root / above) and is_link((root / above).lstat()):
            raise _invalid(above, "it is a link, not a folder", "put a folder in its place")
    if not os.path.lexists(root / folder / ".gitattributes"):
        write_atomically(root / folder / ".gitattributes", _GIT_ATTRIBUTES)
    for data in attachments:
        write_atomically(root / attachment_path(dirname(path), digest_of(data)), data)
    write_atomically(root / path, envelope)
    return path


def _as_written(path: str, data: bytes) -> bytes:
    """Undo what an editor or a formatter does to JSON."""
    try:
        return as_signed(json.parse_object(data, path, code="review.invalid", hint=_RESTORE))
    except InvalidSource as invalid:
        [problem] = invalid.diagnostics
        message = f"it is not a signed review: {problem.message}"
        raise InvalidSource.of(
            "review.invalid", at=problem.at, message=message, hint=_RESTORE
        ) from None


def _invalid(path: str, message: str, hint: str = _RESTORE) -> InvalidSource:
    return InvalidSource.of("review.invalid", at=Location(path), message=message, hint=hint)
