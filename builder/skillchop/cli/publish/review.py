"""The command `review`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from skillchop.cli.command import (
    EXISTING_FILE,
    Command,
    Outcome,
    action,
    decide,
    job_pool,
    root_option,
    yes_option,
)
from skillchop.cli.options.catalog import from_option, open_all_added
from skillchop.cli.options.trust import TrustFlags, trust_from, trust_options
from skillchop.cli.output.powers import power_changes, power_lines
from skillchop.cli.terminal import Terminal, is_printable
from skillchop.client.catalog import open_source
from skillchop.client.state import catalogs
from skillchop.diagnostics import counted
from skillchop.errors import SkillchopError
from skillchop.install.state.targets import current_project
from skillchop.model import Kind
from skillchop.model.releases import names_version
from skillchop.model.reviews import ReviewVerdict
from skillchop.package.files import PackageFiles
from skillchop.releases import keys
from skillchop.reviewing import subjects
from skillchop.reviewing.draft import Draft, opinion_of
from skillchop.reviewing.subjects import ReviewSubject, TypedName
from skillchop.reviews.folder import OF_CATALOG, OF_PROJECT


@click.command(cls=Command)
@click.argument("name", metavar="NAME[@VERSION]")
@click.option(
    "--criteria", required=True, metavar="LABEL", help="What you checked for, such as security."
)
@click.option("-m", "--message", "note", default="", metavar="TEXT", help="What you did and found.")
@click.option(
    "--attach",
    "attachments",
    type=EXISTING_FILE,
    multiple=True,
    metavar="FILE",
    help="Add a file, such as a scanner's report. May be repeated.",
)
@click.option("--reject", is_flag=True, help="Record that it does not meet the criteria.")
@from_option(help="Review what this catalog has, and keep the review in this project.")
@root_option
@trust_options
@yes_option
@action("review.create")
def review(
    terminal: Terminal,
    name: str,
    criteria: str,
    note: str,
    attachments: tuple[Path, ...],
    reject: bool,
    address: str | None,
    root: Path,
    trust_flags: TrustFlags,
    yes: bool,
) -> Outcome:
    """Sign that you have checked exactly this content.

    NAME is a skill, plugin:NAME, tool:ID or method:ID. In a catalog's checkout it means the
    sources, and elsewhere the installed copy. Any edit ends the review.
    """
    wanted = TypedName.parse(name)
    key = keys.require_reviewer_key()
    verdict = ReviewVerdict.REJECTED if reject else ReviewVerdict.APPROVED
    opinion = opinion_of(criteria, verdict, note, attachments)
    with _found(terminal, wanted, address, root, trust_flags) as (subject, home, folder):
        draft = Draft(subject, opinion, key, home, folder)
        before = draft.files_last_reviewed()
        decide(terminal, yes, list(_plan(draft, before)))
        signed, path = draft.sign()
        data = {"review": signed.to_json(), "path": path, "changes": None}
        if before:
            data["changes"] = before.diff(subject.files).changes.to_json()
    line = f"{signed.verdict} {signed.name} {signed.label} for {signed.criteria}"
    return Outcome(data, [line, f"next: commit {folder}/"])


@contextmanager
def _found(
    terminal: Terminal, wanted: TypedName, address: str | None, root: Path, trust_flags: TrustFlags
) -> Iterator[tuple[ReviewSubject, Path, str]]:
    """Yield the subject, and the checkout or project with its folder of reviews."""
    installed = None if address else subjects.installed_copy(wanted)
    project = current_project()
    checkout = next(filter(catalogs.holds_sources, (root, project or root)), None)
    if checkout and not address:
        try:
            with job_pool(terminal, checkout) as pool:
                subject = subjects.in_checkout(wanted, checkout, pool)
        except SkillchopError as error:
            if error.code != "not_found" or not installed:
                raise
        else:
            yield subject, checkout, OF_CATALOG
            return
    if root != Path():
        project = root
    if not project:
        message = "this is the home folder, and a review is kept in a project or a catalog"
        raise SkillchopError("missing_context", message, hint="run the command in its folder")
    if installed:
        label = wanted.version or installed.fingerprint
        if names_version(label, installed.version, installed.fingerprint):
            yield subjects.as_installed(wanted, installed), project, OF_PROJECT
            return
        address = installed.origin.address
    if address:
        with open_source(address, trust_from(terminal, trust_flags)) as catalog:
            yield catalog.read(partial(subjects.in_catalog, wanted)), project, OF_PROJECT
        return
    kind = wanted.kind
    with open_all_added(terminal, trust_flags) as added:
        owner, identifier = added.locate(wanted.id, lambda index, each: index.record(kind, each))
        wanted = TypedName(kind, identifier, wanted.version)
        yield added.read(owner, partial(subjects.in_catalog, wanted)), project, OF_PROJECT


def _plan(draft: Draft, before: PackageFiles | None) -> Iterator[str]:
    subject = draft.subject
    opinion = draft.opinion
    files = subject.files
    verb = "Approve" if opinion.verdict is ReviewVerdict.APPROVED else "Reject"
    yield f"{verb} {subject.name} {subject.label} for {opinion.criteria}."
    yield from subject.which
    if before:
        gained = before.diff(files).powers_added
        kept = [power for power in files.powers if power in before.powers]
        yield from power_lines(kept, files.places, ())
        yield from power_changes(before, files, gained)
    else:
        yield from power_lines(files.powers, files.places, ())
    if not files.powers and subject.kind is not Kind.METHOD:
        yield "powers: none found; its text can ask for anything"
    yield from _changes(draft, before)
    for name, data in opinion.attachments.items():
        yield f"attachment: {name}, {counted(len(data), 'byte')}"


def _changes(draft: Draft, before: PackageFiles | None) -> Iterator[str]:
    files = draft.subject.files
    last = draft.last
    since = last and f"since you {last.verdict} {last.label} on {last.date[:10]}"
    if not before:
        if since:
            yield f"What has changed {since} cannot be shown: those files are not at hand."
        yield f"The review covers {counted(len(files.content_digests), 'file')}:"
        for name in sorted(files.content_digests):
            yield f"  {name} (executable)" if name in files.executables else f"  {name}"
        return
    patches = before.diff(files).patches()
    if not patches:
        yield f"Nothing has changed {since}. This review replaces that one."
        return
    yield f"Changes in {counted(len(patches), 'file')} {since}:"
    for patch in patches:
        yield from patch.git_patch(is_printable, with_data=False)
