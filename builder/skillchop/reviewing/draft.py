"""A review that is not yet signed: what its reviewer is shown, and how it is stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from skillchop import limits
from skillchop.client.state.cache import FileCache
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs.files import digest_of, read_bounded
from skillchop.model.reviews import Attachment, Review, ReviewVerdict
from skillchop.package.files import PackageFiles
from skillchop.package.layout import LICENSE
from skillchop.reviewing.subjects import ReviewSubject
from skillchop.reviews.folder import folder_of, read_reviews, write_review
from skillchop.trust import SignatureError, SigningKey, checksums, reviews
from skillchop.workspace.reviews import leaks_in


@dataclass(frozen=True)
class Opinion:
    """What a reviewer says, whatever of."""

    criteria: str
    verdict: ReviewVerdict
    note: str
    attachments: Mapping[str, bytes]
    """By name."""


def opinion_of(criteria: str, verdict: ReviewVerdict, note: str, files: Sequence[Path]) -> Opinion:
    """Read the attachments. Raise if anything is past a limit, or must not be published."""
    criteria = criteria.strip()
    if not 0 < len(criteria) <= limits.NAME_LENGTH or not criteria.isprintable():
        message = f"the criteria are one line of at most {limits.NAME_LENGTH} characters"
        raise SkillchopError("invalid_input", message, hint="write a label, such as security")
    if "," in criteria:
        message = "one review has one label for its criteria"
        raise SkillchopError("invalid_input", message, hint="make a review for each")
    note = note.replace("\r\n", "\n").strip().encode(errors="replace").decode()
    if len(note) > limits.NOTE_LENGTH:
        message = f"the note has {len(note):,} characters; the limit is {limits.NOTE_LENGTH:,}"
        raise SkillchopError("skillchop.limit_exceeded", message, hint="use --attach for more")
    if len(files) > limits.ATTACHMENTS:
        message = f"a review has at most {limits.ATTACHMENTS} attachments"
        raise SkillchopError("skillchop.limit_exceeded", message, hint="join some into one file")
    leaks = [*leaks_in("--criteria", "", criteria.encode()), *leaks_in("-m", "", note.encode())]
    attachments: dict[str, bytes] = {}
    for file in files:
        name = file.name.encode(errors="replace").decode()
        data = read_bounded(file, limits.ATTACHMENT_BYTES)
        if attachments.setdefault(name, data) != data:
            message = f"two attachments are called {name}"
            raise SkillchopError("invalid_input", message, hint="rename one")
        leaks += leaks_in(str(file), name, data)
    if leaks:
        hint = "take it out: a review cannot be edited once it is signed"
        raise InvalidSource(*(leak._replace(hint=hint, digest="") for leak in leaks))
    return Opinion(criteria, verdict, note, attachments)


class Draft:
    """One reviewer's opinion of a subject, beside their last review for the same criteria."""

    def __init__(
        self, subject: ReviewSubject, opinion: Opinion, key: SigningKey, root: Path, folder: str
    ) -> None:
        self.subject = subject
        self.opinion = opinion
        self._key = key
        self._root = root
        self._folder = folder
        self._cache = FileCache(writable=True)
        self.last = self._last_review()

    def files_last_reviewed(self) -> PackageFiles | None:
        """Return the files of the last review, if this machine or their catalog still has them."""
        if not self.last:
            return None
        content = self.last.content
        now = self.subject.files
        old = now
        if content.fingerprint != now.fingerprint:
            found = self._remembered(content.fingerprint)
            found = found or self.subject.published(content.fingerprint)
            if not found:
                return None
            old = found
        contents = {name: old.require(name) for name in old.content_digests}
        if LICENSE in now.digests:  # A diff covers an inherited licence, and a review does not.
            contents[LICENSE] = now.require(LICENSE)
        return PackageFiles.of(contents, content.executables)

    def sign(self) -> tuple[Review, str]:
        """Sign and store the review. Return it, and its path."""
        opinion = self.opinion
        review = Review(
            name=self.subject.name,
            label=self.subject.label,
            content=self.subject.content,
            criteria=opinion.criteria,
            verdict=opinion.verdict,
            note=opinion.note,
            date=self._date().strftime(reviews.DATE_FORMAT),
            attachments=tuple(
                Attachment(name, digest_of(data), len(data))
                for name, data in opinion.attachments.items()
            ),
            reviewer=self._key.public.signer,
        )
        envelope = reviews.sign(review, self._key)
        attachments: Iterable[bytes] = opinion.attachments.values()
        path = write_review(self._root, self._folder, review.name, envelope, attachments)
        self._remember(self.subject.files)
        return review, path

    def _last_review(self) -> Review | None:
        findings = Findings()
        stored = read_reviews(self._root, folder_of(self._folder, self.subject.name), findings)
        if findings:
            raise InvalidSource(*findings)
        wanted = self._key.public.signer, self.opinion.criteria
        known = [*self.subject.reviews, *(each.review for each in stored)]
        own = [review for review in known if (review.reviewer, review.criteria) == wanted]
        return max(own, key=lambda review: review.date, default=None)

    def _date(self) -> datetime:
        """Return now, or else just after the last review, which this one must replace."""
        now = datetime.now(UTC)
        if not self.last:
            return now
        return max(now, datetime.fromisoformat(self.last.date) + timedelta(seconds=1))

    def _remember(self, files: PackageFiles) -> None:
        """Keep the files for the next review. The digest of their list is the fingerprint."""
        self._cache.add(files.fingerprint, checksums.encode(files.content_digests))
        for name, digest in files.content_digests.items():
            if not self._cache.has(digest):
                self._cache.add(digest, files.require(name))
        self._cache.trim()

    def _remembered(self, fingerprint: str) -> PackageFiles | None:
        listing = self._cache.get(fingerprint, limits.DATA_BYTES)
        try:
            digests = checksums.decode(listing or b"")
        except SignatureError:  # A tool's code may have a name that no skill could.
            return None
        contents = {}
        for name, digest in digests.items():
            data = self._cache.get(digest, limits.FILE_BYTES)
            if data is None:
                return None
            contents[name] = data
        return PackageFiles.of(contents) if contents else None
