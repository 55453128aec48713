"""The reviews of a checkout: what each entry's review is bound to, and what may be published."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import partial
from itertools import filterfalse
from pathlib import Path
from posixpath import dirname, join

from skillchop.bundle.pack import contracts_of
from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.leaks.check import check_bytes, home_paths
from skillchop.catalog.leaks.waivers import waivable_error
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import Findings
from skillchop.fs.files import digest_of
from skillchop.fs.paths import parents
from skillchop.jobs.pool import JobPool
from skillchop.model.reviews import Attachment, Review, in_force
from skillchop.model.sources import Cleanup, LocalPath, SourceFile, Tool
from skillchop.package.files import PackageFiles
from skillchop.package.layout import TOOLS
from skillchop.releases.files import FOLDER as RELEASE_LOG
from skillchop.reviews.content import files_of_tool
from skillchop.reviews.folder import (
    OF_CATALOG,
    OF_PROJECT,
    StoredReview,
    attachment_path,
    folder_of,
    is_review,
    parse_review,
    read_files,
)
from skillchop.workspace.listed import PackageState

# Otherwise each review and each release would end the review of a tool at the root.
_NEVER_CODE = (OF_CATALOG, OF_PROJECT, RELEASE_LOG)


def read_catalog_reviews(
    root: Path, known: Set[str], pool: JobPool, findings: Findings
) -> dict[str, list[StoredReview]]:
    """Return the reviews in `catalog/reviews/` by entry, and report all that is wrong with them."""
    by_folder: defaultdict[str, dict[str, SourceFile]] = defaultdict(dict)
    for path, data in read_files(root, OF_CATALOG, findings, with_attachments=True):
        by_folder[dirname(path)][path] = _file_at(root, path, path, len(data), digest_of(data))
    if not by_folder:
        return {}
    by_name = defaultdict(list)
    jobs = [partial(_check_folder, files) for files in by_folder.values()]
    for stored, problems in pool.run("reviews", jobs):
        findings += problems
        for each in stored:
            by_name[each.review.name].append(each)
    for name in by_name.keys() - known:
        at = Location(dirname(by_name[name][0].path))
        message = f"the catalog has no {name}, so these reviews are not published"
        findings.warning("review.unlisted", at=at, message=message, hint="remove them")
    return dict(by_name)


def _check_folder(files: dict[str, SourceFile]) -> tuple[list[StoredReview], list[Diagnostic]]:
    """Check the reviews of one entry, as a job. Only what can be published is searched."""
    findings = Findings()
    stored = []
    for path in filter(is_review, files):
        with findings.caught():
            stored.append(parse_review(path, files[path].read()))
    reviews = [each.review for each in stored]
    for each in stored:
        if each.review in in_force(reviews, each.review.content):
            findings += _check_outside_text(each, files)
    return stored, list(findings)


def _check_outside_text(
    stored: StoredReview, files: Mapping[str, SourceFile]
) -> Iterator[Diagnostic]:
    review = stored.review
    names = [attachment.name for attachment in review.attachments]
    text = "\n".join([review.note, review.criteria, review.label, *names])
    for leak in leaks_in(stored.path, "", text.encode()):
        yield leak._replace(at=Location(stored.path))
    for attachment in review.attachments:
        path = attachment_path(dirname(stored.path), attachment.digest)
        file = files.get(path)
        if not file or (file.digest, file.size) != (attachment.digest, attachment.size):
            message = f"its attachment {attachment.name} is missing or changed: {path}"
            hint = "restore that file, and check that git neither ignores nor converts it"
            yield error("review.attachment", at=Location(stored.path), message=message, hint=hint)
        else:
            yield from leaks_in(path, attachment.name, file.read())


def attachment_file(root: Path, review: Review, attachment: Attachment) -> SourceFile:
    """Return an attachment as a file to publish. Reading it checks its digest."""
    path = attachment_path(folder_of(OF_CATALOG, review.name), attachment.digest)
    return _file_at(root, path, attachment.name, attachment.size, attachment.digest)


def _file_at(root: Path, path: str, name: str, size: int, digest: str) -> SourceFile:
    return SourceFile(path, name, size, digest, False, Cleanup.NONE, LocalPath(root / path))


def tool_files(tool: Tool, states: Mapping[str, PackageState], checkout: Checkout) -> PackageFiles:
    """Return a tool's contract and code.

    Code outside its skill is in no bundle. It is then all that an approval covers: the tool's
    skills and its entrypoint's folder or package, by their paths in the checkout.
    """
    if tool.skill and (bundled := files_of_tool(tool.id, states[tool.skill].files)):
        return bundled
    code = {}
    for path in _files_around(tool.declaration["entrypoint"]["path"], checkout):
        code[path] = checkout.file(path)
    for name in filter(None, (tool.skill, tool.entrypoint_skill)):
        code |= {file.path: file for file in states[name].package.files}
    contract = contracts_of((), [tool])
    assert contract
    return PackageFiles.of({**code, TOOLS: contract})


def _files_around(entrypoint: str, checkout: Checkout) -> Iterator[str]:
    top = entrypoint if checkout.is_folder(entrypoint) else dirname(entrypoint)
    for above in parents(top):
        if checkout.status(join(above, "__init__.py")):
            top = above
    paths = checkout.files_below(top, but=_NEVER_CODE)
    return filterfalse(checkout.is_folder, paths)


def leaks_in(path: str, name: str, data: bytes) -> Iterator[Diagnostic]:
    """Yield the secrets, hidden text and home paths in a note or an attachment called `name`."""
    yield from check_bytes(path, data, name)
    # A report may be UTF-16, escape its slashes, or name files by URL, as SARIF does.
    text = data.replace(b"\0", b"").replace(b"\\/", b"/").replace(b"file://", b" ")
    offset = next(home_paths(text), None)
    if offset is not None:
        at = Location(path, text.count(b"\n", 0, offset) + 1)
        message = "a path into one person's home folder would be published"
        yield waivable_error("review.home-path", at, message, data)
