"""Read the tools that a checkout declares, each with its code and which version that is."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from msgspec import structs

from skillchop.index.compose import compose
from skillchop.jobs.pool import JobPool
from skillchop.model import ENTRY_FILE, JsonObject, Kind
from skillchop.model.addresses import FOLDER
from skillchop.model.citations import citation_of
from skillchop.model.index import IndexRoot
from skillchop.model.records import PackageRecord
from skillchop.model.releases import Origin
from skillchop.model.sources import LeftOutReason, Tool
from skillchop.tools.contract import Code, LoadedTool, digest_if_there, top_of
from skillchop.tools.receipt import CodeIdentity
from skillchop.workspace.load import View, Workspace, load_workspace

_SETTINGS_FILES = ("catalog/site.yaml", "catalog/site.yml")
_RELEASE_LOG = "catalog/releases"


def read_tools(root: Path, uses_cache: bool) -> dict[str, LoadedTool]:
    """Return the tools by id and by former id."""
    settings_files = {path: digest_if_there(root / path) for path in _SETTINGS_FILES}
    logs = {log.name: digest_if_there(log) for log in (root / _RELEASE_LOG).glob("*")}
    with JobPool(root if uses_cache else None) as pool:
        workspace = load_workspace(root, pool, View.READING)
    catalog = workspace.catalog
    skill_folders = {skill.name: skill.folder for skill in catalog.skills}
    index_root = compose(catalog.settings, [], ()).root
    for top in ("", "../" * catalog.settings.repository_prefix.count("/")):
        settings_files[f"{top}CITATION.cff"] = digest_if_there(root / top / "CITATION.cff")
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


def _identity_in_checkout(tool: Tool, workspace: Workspace, root: IndexRoot) -> CodeIdentity:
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


def _yank_of(tool: Tool, workspace: Workspace) -> str | None:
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
