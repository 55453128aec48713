"""Bind the review of an adapter to the code and the contract that were reviewed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from skillchop.catalog.declarations import DeclaredFields
from skillchop.catalog.files.checkout import Checkout
from skillchop.diagnostics import Diagnostic, error, warning
from skillchop.errors import InvalidSource
from skillchop.formats import json
from skillchop.fs.files import digest_of
from skillchop.model import JsonObject
from skillchop.model.sources import AdapterReview, Package, Tool


def review_of(
    checkout: Checkout,
    fields: JsonObject,
    contract_revision: str,
    skills: Iterable[Package],
    adapters: Sequence[str],
) -> AdapterReview:
    """Return what `adapters` says of an enabled tool, whose code is in `skills` and its entrypoint.

    A name alone allows an adapter. Only `NAME@DIGEST` says which tool was reviewed.
    """
    execution = fields["execution"]
    entrypoint = fields["entrypoint"]
    adapter = execution["adapter"]
    code = {file.path: file.digest for skill in skills for file in skill.files}
    code |= _digests_at(checkout, entrypoint["path"], known=code)
    reviewed = [contract_revision, entrypoint, execution, fields.get("requirements"), code]
    entry = f"{adapter}@{digest_of(json.canonical(reviewed))}"
    return AdapterReview(
        entry, is_listed=adapter in _names_in(adapters), is_current=entry in adapters
    )


def check_adapter(tool: DeclaredFields, adapters: Sequence[str] | None) -> Iterator[Diagnostic]:
    """Refuse an adapter that the settings leave out, if they list any."""
    adapter = tool.get("execution", {}).get("adapter")
    if adapter and adapters is not None and adapter not in _names_in(adapters):
        at = tool.at("execution", "adapter")
        message = f"`{adapter}` is not among the `adapters` of catalog/site.yaml"
        hint = "review it and add it there, or disable the tool"
        yield error("tool.adapter-unreviewed", at=at, message=message, hint=hint)


def check_review(tool: Tool, adapters: Sequence[str]) -> Iterator[Diagnostic]:
    """Warn of a tool whose adapter is listed only with the digests of something else."""
    review = tool.review
    if not review or not review.is_listed or review.is_current:
        return
    if tool.declaration["execution"]["adapter"] not in adapters:
        message = "the tool has changed since the review that catalog/site.yaml lists"
        hint = f"review the tool as it is now, and list  {review.entry}  under `adapters`"
        yield warning("tool.review-outdated", at=tool.at, message=message, hint=hint)


def _names_in(adapters: Iterable[str]) -> set[str]:
    return {entry.partition("@")[0] for entry in adapters}


def _digests_at(checkout: Checkout, entrypoint: str, known: Iterable[str]) -> dict[str, str]:
    paths = [entrypoint]
    if checkout.is_folder(entrypoint):
        paths = list(checkout.files_below(entrypoint))
    digests = dict.fromkeys(set(paths).difference(known), "unread")
    for path in digests:
        # A file that cannot be read as a source, such as a huge one, counts only by its name.
        with suppress(InvalidSource):
            digests[path] = checkout.file(path).digest
    return digests
