"""Find a tool and its code: in a checkout, or in an installed skill."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from msgspec import structs

from skillchop import limits
from skillchop.diagnostics import some_of
from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.formats import json
from skillchop.fs import shell
from skillchop.fs.files import digest_of, digest_of_file, read_bounded, real_path
from skillchop.model import ENTRY_FILE, JsonObject, Kind
from skillchop.model.addresses import FOLDER
from skillchop.model.citations import Citation, citation_of
from skillchop.model.records import IndexRoot, PackageRecord
from skillchop.model.releases import Origin
from skillchop.model.sources import LeftOutReason, Tool
from skillchop.package.layout import TOOLS
from skillchop.tools import approvals
from skillchop.tools.code import top_of
from skillchop.tools.contract import Code, LoadedTool
from skillchop.tools.receipt import CodeIdentity

if TYPE_CHECKING:
    from skillchop.client.index.reader import IndexReader
    from skillchop.install.state.locations import InstallLocation
    from skillchop.install.state.receipts import Receipt
    from skillchop.workspace.load import Workspace

_log = logging.getLogger(__name__)
_SETTINGS_FILES = ("catalog/site.yaml", "catalog/site.yml")
_RELEASE_LOG = "catalog/releases"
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
    if any(_digest_if_there(root / path) != digest for path, digest in declared_in.items()):
        return None
    _log.debug("the declaration of %s is as it was approved", tool_id)
    return approval.tool


def _digest_if_there(path: Path) -> str | None:
    """Of a folder of releases and yanks, the names are enough: each file has its digest there."""
    if path.is_dir():
        return digest_of(ascii(sorted(os.listdir(path))).encode())
    if path.is_file():
        return digest_of_file(path)
    return None


def _read_checkout(root: Path, uses_cache: bool = True) -> dict[str, LoadedTool]:
    """Return the tools by id and by former id."""
    # Slow to import, and only a checkout that has not approved the tool needs them.
    from skillchop.index.compose import compose
    from skillchop.jobs.pool import JobPool
    from skillchop.workspace.load import View, load_workspace

    settings_files = {path: _digest_if_there(root / path) for path in _SETTINGS_FILES}
    logs = {log.name: _digest_if_there(log) for log in (root / _RELEASE_LOG).glob("*")}
    with JobPool(root if uses_cache else None) as pool:
        workspace = load_workspace(root, pool, View.READING)
    catalog = workspace.catalog
    skill_folders = {skill.name: skill.folder for skill in catalog.skills}
    index_root = compose(catalog.settings, [], ()).root
    for top in ("", "../" * catalog.settings.repository_prefix.count("/")):
        settings_files[f"{top}CITATION.cff"] = _digest_if_there(root / top / "CITATION.cff")
    tools: dict[str, LoadedTool] = {}
    for declared in catalog.tools:
        folders = set(_folders_around(root, declared.declaration["entrypoint"]))
        if declared.skill:
            folders.add(PurePosixPath(skill_folders[declared.skill]))
        outermost = sorted(str(folder) for folder in folders if folders.isdisjoint(folder.parents))
        declared_in = {declared.file.path: declared.file.digest, **settings_files}
        for name in filter(None, (declared.skill, declared.entrypoint_skill)):
            declared_in[f"{_RELEASE_LOG}/{name}"] = logs.get(name)
            declared_in |= {
                each.file.path: each.file.digest for each in workspace.states[name].tools
            }
        code = Code(str(root), str(root), tuple(outermost), declared_in, f"{FOLDER}{root}")
        fields = declared.declaration | {
            "effect": declared.effect,
            "contract_revision": declared.contract_revision,
        }
        if declared.review and not declared.review.is_current:
            fields["adapter_review"] = "unreviewed"
        tool = LoadedTool.of(declared.id, catalog.settings.provider_id, fields, code)
        identity = _identity_in_checkout(declared, workspace, index_root)
        tool = replace(tool, yank=_yank_of(declared, workspace), identity=identity)
        tools |= dict.fromkeys((declared.id, *declared.aliases), tool)
    return tools


def _identity_in_checkout(tool: Tool, workspace: "Workspace", root: IndexRoot) -> CodeIdentity:
    """Return what the sources say. The commit is asked for at each run."""
    origin = Origin(root.provider_id, signer="", address=None, preview=False)
    name = tool.entrypoint_skill or tool.skill
    wanted = (Kind.SKILL, name) if name else (Kind.TOOL, tool.id)
    record = next(each for each in workspace.records if (each.kind, each.id) == wanted)
    citation = citation_of(root, record, record.fingerprint)
    if not isinstance(record, PackageRecord):
        return CodeIdentity(origin, citation=citation)
    left_out = workspace.catalog.left_out.get(record.name, ())
    if any(file.reason is LeftOutReason.UNTRACKED for file in left_out):
        return CodeIdentity(origin, name, edited=True)
    is_of_other_files = any(release.version == citation.version for release in record.versions)
    if is_of_other_files and not record.released:  # That number means the release, and not these.
        citation = structs.replace(citation, version=None)
    return CodeIdentity(
        origin, name, citation.version, record.fingerprint, record.released, citation=citation
    )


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


def _yank_of(tool: Tool, workspace: "Workspace") -> str | None:
    """Return what to say of a tool whose skill, or whose code's, is still as a yanked release."""
    for name in filter(None, (tool.skill, tool.entrypoint_skill)):
        fingerprint = workspace.states[name].files.fingerprint
        for release in workspace.history.releases.get(name, ()):
            if release.yank and release.files.fingerprint == fingerprint:
                return f"{name} {release.label}, which is {release.yank.notice}"
    return None


def _folders_around(root: Path, entrypoint: JsonObject) -> Iterator[PurePosixPath]:
    """Yield the nearest skill above an entrypoint, listed or not, and its own folder or package."""
    path = PurePosixPath(entrypoint["path"])
    for folder in path.parents:
        if (root / folder / ENTRY_FILE).is_file():
            yield folder
            break
    top = top_of(root, entrypoint) or path
    if (root / top).is_dir():
        yield top
    else:
        yield top.parent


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
