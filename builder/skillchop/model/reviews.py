"""A review: what one person says of exactly some content, and which of many reviews count.

`trust.reviews` signs one and checks it. Nothing but that check makes a `Review` of stored bytes.
"""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum

from skillchop.model import Kind, layout, package_name
from skillchop.model.published import Extension, Link, Published
from skillchop.model.records import BaseRecord, PackageRecord

REVIEWED_KINDS = (Kind.SKILL, Kind.PLUGIN, Kind.TOOL, Kind.METHOD)
_INERT_SUFFIXES = (".txt", ".md", ".log", ".json", ".jsonl", ".sarif", ".pdf", ".png", ".jpg")


class ReviewVerdict(StrEnum):
    """What the reviewer concluded."""

    APPROVED = "approved"
    REJECTED = "rejected"


class Content(Published, frozen=True):
    """What a review is bound to. It holds wherever an entry has this content, under any address."""

    kind: Kind
    fingerprint: str
    executables: tuple[str, ...]
    """Sorted. A fingerprint does not cover them."""


class Attachment(Published, frozen=True):
    """A file that a reviewer added, such as a scanner's report. Its name is outside text."""

    name: str
    digest: str
    size: int

    @property
    def url(self) -> str:
        """Where it is on a site."""
        return layout.attachment(self.digest)

    @property
    def download_name(self) -> str:
        """What a browser saves it as. Only a known format of data keeps its own suffix."""
        name = re.sub(r"[^\w.-]+", "-", self.name).strip(".-") or "attachment"
        if name.lower().endswith(_INERT_SUFFIXES):
            return name
        return f"{name}.txt"


class Review(Published, frozen=True, kw_only=True):
    """One signed statement. `label`, `criteria`, `note` and `date` are its reviewer's own words."""

    name: str
    """What was reviewed: its `review_name`."""
    label: str
    """The version that it had."""
    content: Content
    criteria: str
    verdict: ReviewVerdict
    note: str
    date: str
    """In UTC, to the second, as `2027-01-03T09:30:00Z`."""
    attachments: tuple[Attachment, ...]
    reviewer: str
    """The signer id of the key that signed it."""
    reviewer_name: str = ""
    """What its catalog calls that id. This is the publisher's claim, and no part of the review."""

    @property
    def approves(self) -> bool:
        """Whether it is an approval."""
        return self.verdict is ReviewVerdict.APPROVED


class ListedReview(Published, frozen=True):
    """A review as a record repeats it, and the signed file that alone can show it."""

    review: Review
    file: Link


class ListedReviews(Published, frozen=True):
    """What a record says of its entry's reviews."""

    content: Content
    """That of the version which the record describes."""
    items: tuple[ListedReview, ...]
    """Each reviewer's last word on each version, newest first."""

    def describes(self, record: BaseRecord) -> bool:
        """Return whether `content` is the record's, as far as a record tells."""
        if isinstance(record, PackageRecord) and self.content.fingerprint != record.fingerprint:
            return False
        return self.content.kind is record.kind

    @property
    def current(self) -> list[ListedReview]:
        """Those of the recorded version."""
        return [item for item in self.items if item.review.content == self.content]

    @property
    def standing(self) -> "ReviewStanding":
        """Where the recorded version stands."""
        return standing_of([item.review for item in self.items], self.content)


REVIEWS = Extension("reviews", ListedReviews)
"""Of a record."""
REVIEW_DIGESTS = Extension("review_digests", tuple[str, ...])
"""Of a skill's item, so that a client fetches its version's reviews beside its record."""


class ReviewStanding(Published, frozen=True):
    """What readers are told of one version's reviews."""

    reviews: tuple[Review, ...]
    """Those in force, rejections first."""
    other_versions: tuple[str, ...]
    """If there is none, the labels of the versions that have one, newest first."""

    @property
    def criteria_met(self) -> list[str]:
        """The criteria for which it is approved. One rejection, for any, leaves none."""
        if not all(review.approves for review in self.reviews):
            return []
        return sorted({review.criteria for review in self.reviews})


def standing_of(reviews: Sequence[Review], content: Content) -> ReviewStanding:
    """Return where a version stands, given the reviews of all versions of its entry."""
    own = sorted(in_force(reviews, content), key=lambda review: review.approves)
    if own:
        return ReviewStanding(tuple(own), ())
    newest_first = sorted(reviews, key=lambda review: review.date, reverse=True)
    return ReviewStanding((), tuple(dict.fromkeys(review.label for review in newest_first)))


def criteria_met_by(record: BaseRecord) -> list[str]:
    """Return the criteria for which a record says that its version is approved."""
    listed = REVIEWS.read(record)
    return listed.standing.criteria_met if listed else []


def review_name(kind: Kind, identifier: str) -> str:
    """Return what a review calls an entry: a `package_name`, `tool:ID` or `method:ID`."""
    if kind in (Kind.SKILL, Kind.PLUGIN):
        return package_name(kind, identifier)
    return f"{kind}:{identifier}"


def in_force(reviews: Iterable[Review], content: Content) -> list[Review]:
    """Return each reviewer's last word on this very content, for each criteria.

    A later review replaces an earlier one, and a rejection wins a tie.
    """
    latest: dict[tuple[str, str], Review] = {}
    for review in sorted(reviews, key=lambda review: (review.date, not review.approves)):
        if review.content == content:
            latest[review.criteria, review.reviewer] = review
    return [latest[key] for key in sorted(latest)]
