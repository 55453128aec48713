"""The reviews in a repository or a folder that is a catalog's checkout."""

from collections.abc import Iterable
from posixpath import join

from skillchop.catalog.files.checkout import Checkout
from skillchop.fs.paths import with_parents
from skillchop.reviews.folder import OF_CATALOG, StoredReview, folder_of, is_review, parse_review


def review_paths(checkout: Checkout, name: str, package_folder: str) -> list[str]:
    """Return the files of a package's reviews, in the nearest catalog around it that has any."""
    for above in _around(package_folder):
        reviews = join(above, OF_CATALOG)
        if checkout.is_folder(reviews):
            folder = folder_of(reviews, name)
            paths = (join(folder, file) for file in sorted(checkout.entries(folder)))
            return list(filter(is_review, paths))
    return []


def is_in_catalog(checkout: Checkout, package_folder: str) -> bool:
    """Return whether a package may ever get a review in its repository."""
    return any(checkout.is_folder(join(above, "catalog")) for above in _around(package_folder))


def _around(folder: str) -> tuple[str, ...]:
    if folder == ".":
        return ("",)
    return with_parents(folder)


def read_reviews_in(
    checkouts: Iterable[Checkout], name: str, package_folder: str
) -> list[StoredReview]:
    """Return a package's reviews. Raise `InvalidSource` for a damaged one, which may hide one."""
    stored = []
    for checkout in checkouts:
        paths = review_paths(checkout, name, package_folder)
        if paths:
            checkout.expect(paths)
        stored += [parse_review(path, checkout.read(path)) for path in paths]
    return stored
