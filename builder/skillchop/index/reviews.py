"""An entry's reviews, as its record lists them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec import structs

from skillchop.model import layout
from skillchop.model.published import Link
from skillchop.model.records import PackageRecord, Record
from skillchop.model.reviews import REVIEWS, Content, ListedReview, ListedReviews, in_force
from skillchop.reviews.folder import StoredReview

R = TypeVar("R", bound=Record)


def listed_reviews(
    record: Record, content: Content, stored: Sequence[StoredReview], names: Mapping[str, str]
) -> ListedReviews:
    """Return each reviewer's last word on each version. `names` are by signer id.

    Beside a release, the reviews of a draft wait with it, and those of a purged release are gone.
    """
    digests = {each.review: each.digest for each in stored}
    contents = dict.fromkeys(review.content for review in digests)
    items = []
    for reviewed in contents:
        if _is_withheld(reviewed, record):
            continue
        for review in in_force(digests, reviewed):
            digest = digests[review]
            named = structs.replace(review, reviewer_name=names.get(review.reviewer, ""))
            items.append(ListedReview(named, Link(layout.review(digest), digest)))
    items.sort(key=lambda item: (item.review.date, item.file.digest), reverse=True)
    return ListedReviews(content, tuple(items))


def _is_withheld(content: Content, record: Record) -> bool:
    if not (isinstance(record, PackageRecord) and record.released):
        return False
    for release in record.versions:
        if release.fingerprint == content.fingerprint:
            return bool(release.yanked and release.yanked.purged)
    return True


def with_reviews(record: R, listed: ListedReviews) -> R:
    """Return a record with its reviews. They are no part of its fingerprint."""
    return structs.replace(record, extensions=(record.extensions or {}) | REVIEWS.entry(listed))


def review_files(stored: Iterable[StoredReview]) -> dict[str, bytes]:
    """Return the signed file of each review, by its address on a site."""
    return {layout.review(each.digest): each.envelope for each in stored}
