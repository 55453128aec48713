"""What a catalog says of one version: whether it is yanked or gone, its notes and its reviews."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date

from skillchop.errors import Findings, InvalidSource
from skillchop.index import versions
from skillchop.index.versions import Version
from skillchop.install.plan import notes
from skillchop.install.plan.notes import Note
from skillchop.install.state.receipts import Standing
from skillchop.install.state.selection import Selection
from skillchop.install.state.targets import Target
from skillchop.model.records import PackageRecord
from skillchop.model.reviews import Content, Review, standing_of
from skillchop.reviews.folder import OF_PROJECT, folder_of, read_reviews

_RETIRED = "retired by its publisher"


def of_version(record: PackageRecord, version: Version) -> Standing:
    """Return what the catalog says today of a version that it has."""
    notices = []
    if version.yank:
        notices.append(version.yank.notice)
    if record.status == "retired":
        notices.append(_RETIRED)
    return replace(_standing(version, notices), yanked=version.yank is not None)


def of_current(
    record: PackageRecord | None, current: Selection, offer: Version | None, successor: str | None
) -> Standing:
    """Return what the catalog says today of the user's version, even if it no longer has that."""
    version = versions.version_with(record, current.fingerprint)
    notices = []
    if version and version.yank:
        notices.append(version.yank.notice)
    if record and not version:
        notices += _vanished(record, current, offer)
    if successor:
        notices.append(f"renamed to {successor}")
    elif not record:
        notices.append("no longer in its catalog")
    elif record.status == "retired":
        notices.append(_RETIRED)
    own = record and _counterpart(record, current)
    return replace(_standing(version, notices), yanked=bool(own and own.yank))


def is_step_back(record: PackageRecord, current: Selection, offer: Version) -> bool:
    """Return whether the current version is yanked, and the one on offer is older."""
    own = _counterpart(record, current)
    if not (own and own.yank):
        return False
    newest_first = versions.versions_of(record)
    return newest_first.index(offer) > newest_first.index(own)


def release_notes(record: PackageRecord, current: Selection, offer: Version) -> Iterator[Note]:
    """Yield the notes of the releases after the current one, up to the offer, oldest first."""
    newest_first = versions.versions_of(record)
    start = newest_first.index(offer)
    shown = [offer]
    if own := _counterpart(record, current):
        shown += newest_first[start + 1 : newest_first.index(own)]
    for version in reversed(shown):
        text = next(iter(record.note_of(version.fingerprint).values()), "")
        for line in filter(None, text.splitlines()):
            yield notes.ReleaseNote(version.label, line)


def review_notes(
    name: str, content: Content, of_catalog: Sequence[Review], targets: Iterable[Target]
) -> Iterator[Note]:
    """Yield each review in force: its catalog's, and those of the project that it goes into."""
    reviews = list(of_catalog)
    findings = Findings()
    for project in {target.project_folder for target in targets}:
        if project:
            stored = read_reviews(project, folder_of(OF_PROJECT, name), findings)
            reviews += (each.review for each in stored)
    if findings:
        raise InvalidSource(*findings)
    standing = standing_of(reviews, content)
    yield from map(notes.Reviewed, standing.reviews)
    if standing.other_versions:
        yield notes.OnlyOthersReviewed(standing.other_versions)


def today() -> str:
    return date.today().isoformat()


def _counterpart(record: PackageRecord, current: Selection) -> Version | None:
    """Return the current version or, if that was edited before its release, the release."""
    namesakes = (known for known in versions.versions_of(record) if known.label == current.label)
    return versions.version_with(record, current.fingerprint) or next(namesakes, None)


def _vanished(record: PackageRecord, current: Selection, offer: Version | None) -> Iterator[str]:
    """Yield what became of content that is gone, unless a plain update is all there is to it."""
    release = _counterpart(record, current)
    if offer and not (release and release.yank):
        return
    yield "no longer published in this form"
    release = release or next(iter(versions.versions_of(record)), None)
    if release and release.yank:
        yield f"the release {release.label}, with other content, is {release.yank.notice}"


def _standing(version: Version | None, notices: Sequence[str]) -> Standing:
    releases = {}
    if version and version.released:
        releases[version.label] = version.fingerprint
    notice = "; ".join(notices) or None
    return Standing(released=bool(releases), notice=notice, read_on=today(), releases=releases)
