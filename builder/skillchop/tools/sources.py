"""Find a tool and its code: in a checkout, or in an installed skill."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from skillchop import limits
from skillchop.diagnostics import some_of
from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.formats import json
from skillchop.fs import shell
from skillchop.fs.files import digest_of, read_bounded, real_path
from skillchop.model import Kind
from skillchop.model.citations import Citation
from skillchop.model.releases import Origin
from skillchop.package.layout import TOOLS
from skillchop.tools import approvals
from skillchop.tools.contract import Code, LoadedTool, digest_if_there
from skillchop.tools.receipt import CodeIdentity

if TYPE_CHECKING:
    from skillchop.client.index.reader import IndexReader
    from skillchop.install.state.locations import InstallLocation
    from skillchop.install.state.receipts import Receipt

_log = logging.getLogger(__name__)
OriginTest = Callable[[Origin], bool]


def find_tool(tool_id: str, root: Path | None = None, *, uses_cache: bool = True) -> LoadedTool:
    """Return a tool of the checkout at `root`, or else of this folder or an installed skill."""
    known: list[str] = []
    checkout = _checkout(root)
    if checkout:
        tools = _read_checkout(checkout, uses_cache)
        if tool_id in tools:
            return tools[tool_id]
        known += tools
    if not root:
        tool = find_installed(tool_id)
        if tool:
            return tool
        known += (tool.id for tool, _ in _installed())
    raise _not_found(tool_id, known, root)


def find_tool_to_run(tool_id: str, root: Path | None = None) -> LoadedTool:
    """Return a tool as `find_tool` does, but without reading a checkout that has approved it."""
    checkout = _checkout(root)
    if checkout:
        approved = _as_approved(tool_id, checkout)
        if approved:
            return approved
    return find_tool(tool_id, root, uses_cache=False)  # A dry run writes nothing.


def find_installed(tool_id: str, is_wanted: OriginTest | None = None) -> LoadedTool | None:
    """Return a tool of an installed skill, from any catalog or from one that `is_wanted`."""
    copies = [(tool, place) for tool, place in _installed(is_wanted) if tool.id == tool_id]
    if not copies:
        return None
    return _usable_copy(copies)


def list_tools(root: Path | None = None) -> list[LoadedTool]:
    """Return the tools of the checkout at `root` or in this folder, or else those installed."""
    checkout = _checkout(root)
    if checkout:
        return _distinct(list(_read_checkout(checkout).values()))
    return list_installed()


def list_installed(is_wanted: OriginTest | None = None) -> list[LoadedTool]:
    """Return the tools of the enabled skills, from any catalog or from one that `is_wanted`."""
    return _distinct([tool for tool, place in _installed(is_wanted) if place.enabled])


def list_published(index: "IndexReader") -> list[LoadedTool]:
    """Return the tools that a published catalog describes. They have no code."""
    return [LoadedTool.of_record(index.tool(item.id)) for item in index.items(Kind.TOOL)]


def signed_catalog(provider_id: str, signer: str) -> str:
    """Return the name by which approvals and runs know the catalog of an installed skill."""
    return f"{provider_id}, signed by {signer}"


def _distinct(tools: list[LoadedTool]) -> list[LoadedTool]:
    first = {(tool.id, tool.provider_id): tool for tool in reversed(tools)}
    return [first[key] for key in sorted(first)]


def _checkout(root: Path | None) -> Path | None:
    if root:
        return real_path(root)
    if Path("catalog/tools").is_dir():
        return real_path(Path.cwd())
    return None


def _as_approved(tool_id: str, root: Path) -> LoadedTool | None:
    """Return the contract that an approval holds, if the files that declare it are the same.

    This is what keeps `run` quick: it parses no YAML, and reads no other skill.
    """
    approval = approvals.load(str(root), tool_id)
    if not approval or not approval.tool.code:
        return None
    identity = approval.tool.identity
    if not identity or identity.edited:  # Only the checkout can say which version it is now.
        return None
    declared_in = approval.tool.code.declared_in
    if any(digest_if_there(root / path) != digest for path, digest in declared_in.items()):
        return None
    _log.debug("the declaration of %s is as it was approved", tool_id)
    return approval.tool


def _read_checkout(root: Path, uses_cache: bool = True) -> dict[str, LoadedTool]:
    # It would add half to the time of a run, and only a tool that is not approved needs it.
    from skillchop.tools.declared import read_tools

    return read_tools(root, uses_cache)


def _identity_of_installed(receipt: "Receipt") -> CodeIdentity:
    origin = receipt.origin
    if not (origin.address or "").startswith(("https://", "http://")):
        origin = replace(origin, address=None)  # A folder of this machine.
    citation = receipt.standing.citation
    if not citation or citation.fingerprint != receipt.fingerprint:
        citation = Citation(
            authors=(),
            title=receipt.name,
            version=receipt.version,
            date=None,
            address=None,
            fingerprint=receipt.fingerprint,
            doi=None,
        )
    citation = structs.replace(citation, address=citation.address or origin.address)
    released = receipt.standing.released
    return CodeIdentity(
        origin, receipt.name, receipt.version, receipt.fingerprint, released, citation=citation
    )


def _installed(
    is_wanted: OriginTest | None = None,
) -> Iterator[tuple[LoadedTool, "InstallLocation"]]:
    """Yield the tools of the skills installed for this project, and then for the user."""
    # Slow to import, and a tool that a checkout has approved runs without it.
    from skillchop.install.state import locations, receipts

    selected, _ = receipts.select()
    for receipt in sorted(selected, key=lambda receipt: not receipt.target.project):
        has_tools = TOOLS in receipt.digests and receipt.origin.is_signed
        if not has_tools or (is_wanted and not is_wanted(receipt.origin)):
            continue
        place = locations.read(receipt.target, receipt.name)
        file = place.path / TOOLS
        data = b""
        if file.is_file():
            data = read_bounded(file, limits.DATA_BYTES)
        if digest_of(data) != receipt.digests[TOOLS]:
            # Its tools are known only by their approvals, which lets `run` say what is wrong.
            approved = (approval.tool for approval in approvals.list_approvals())
            root = str(place.path)
            yield from ((tool, place) for tool in approved if tool.runnable_code().root == root)
            continue
        origin = receipt.origin
        catalog = signed_catalog(origin.provider_id, origin.signer)
        code = Code(catalog, str(place.path), (".",), {}, origin.address)
        for fields in json.decode(data)["tools"]:
            fields["documentation"] = fields["documentation"]["path"]
            is_in_bundle = fields["entrypoint"].pop("in_bundle")
            own_code = code if is_in_bundle else None
            tool = LoadedTool.of(fields["tool_id"], origin.provider_id, fields, own_code)
            tool = replace(tool, identity=_identity_of_installed(receipt))
            if receipt.standing.is_yanked:
                yank = f"{receipt.name} {receipt.label}, which is {receipt.standing.notice}"
                tool = replace(tool, yank=yank)
            yield tool, place


def _usable_copy(copies: list[tuple[LoadedTool, "InstallLocation"]]) -> LoadedTool:
    enabled = [(tool, place) for tool, place in copies if place.enabled]
    # A recall is not the user's choice, so `run` gives its reason, and can be told to go on.
    recalled = [(tool, place) for tool, place in copies if place.receipt and place.receipt.recalled]
    tool, place = (enabled or recalled or copies)[0]
    if not (enabled or recalled):
        message = f"{tool.id} belongs to the skill {place.name}, which is disabled"
        hint = f"run `skillchop enable {place.name}`"
        raise SkillchopError("skillchop.tool_disabled", message, hint=hint)
    skills = sorted({f"{place.name} of {tool.provider_id}" for tool, place in enabled})
    if len(skills) > 1:
        message = f"several installed skills have a tool `{tool.id}`: {some_of(skills)}"
        raise SkillchopError("invalid_input", message, hint="disable all but one of them")
    edits = place.integrity.differences
    if edits:
        raise DecisionNeeded(
            "skillchop.approval_needed",
            f"the installed skill {place.name} is not as it was installed: {some_of(edits)}",
            hint=f"undo the edits, which `skillchop status {place.name}` lists",
            data={"changes": list(edits[: limits.REPLY_ITEMS])},
        )
    return tool


def _not_found(tool_id: str, known: list[str], root: Path | None) -> SkillchopError:
    close = get_close_matches(tool_id.lower(), sorted(set(known)))
    place = "in this folder or in an intact installed skill"
    hint = "`skillchop check` lists the tools; name a checkout with --root"
    if root:
        place = f"in {root}"
        hint = f"`skillchop check --root {shell.quote(str(root))}` lists the tools"
    if close:
        hint = f"did you mean {', '.join(close)}?"
    return SkillchopError(
        "not_found",
        f"there is no tool `{tool_id}` {place}",
        hint=hint,
        data={"suggestions": close},
    )
