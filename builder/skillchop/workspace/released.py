"""Make a skill and its tools of a frozen bundle. No rule for sources is applied to them."""

from collections.abc import Mapping, Sequence
from functools import partial
from posixpath import join

from msgspec import structs

from skillchop.bundle.check import Bundle
from skillchop.catalog.declarations import text_of
from skillchop.catalog.load import Sources
from skillchop.catalog.plugins.read import read_released_plugin
from skillchop.catalog.skills.read import read_released_skill
from skillchop.catalog.tools.files import TOOLS_FOLDER
from skillchop.catalog.tools.read import holds
from skillchop.catalog.tools.review import review_of
from skillchop.catalog.tools.skills import skills_around
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource
from skillchop.formats import frontmatter, json
from skillchop.fs.paths import parents
from skillchop.jobs.pool import JobPool
from skillchop.model import JsonObject, Kind, is_plugin
from skillchop.model.sources import Document, Package, SourceFile, Tool
from skillchop.package.kinds import kind_of
from skillchop.package.layout import LICENSE, TOOLS
from skillchop.package.release import Release
from skillchop.workspace.listed import PackageState, Releases


def read_released(
    wanted: Sequence[Releases], sources: Sources, pool: JobPool, stage: str
) -> dict[str, PackageState]:
    """Return the shown release of each of these skills by name, as yet without its tools."""
    settings = sources.catalog.settings
    opened = []
    jobs = []
    for releases in wanted:
        if releases.shown and releases.shown_bundle:
            opened.append(
                (releases.shown, releases.shown_bundle, releases.folder_of(releases.shown))
            )
            files = _own_files(releases.shown_bundle)
            read = read_released_plugin if is_plugin(releases.shown.name) else read_released_skill
            jobs.append(partial(read, files, settings.languages, settings.repository_prefix))
    states = {}
    for (release, bundle, folder), skill in zip(opened, pool.attempt(stage, jobs), strict=True):
        if isinstance(skill, InvalidSource):
            skill = _unrendered(release, _own_files(bundle), folder)
        if skill.kind is Kind.PLUGIN:
            skill = _with_entry(skill, release, sources)
        states[release.name] = PackageState(as_released(skill, bundle), (), bundle.files)
    return states


def as_released(skill: Package, bundle: Bundle) -> Package:
    """Return the skill with the licence, commit and origin that its bundle names."""
    return structs.replace(
        skill,
        inherited_license=_members(bundle).get(LICENSE),
        revision=bundle.provenance.revision,
        upstream=bundle.provenance.upstream,
    )


def _with_entry(plugin: Package, release: Release, sources: Sources) -> Package:
    """A marketplace's entry is in no bundle. The release file has its texts, but no category."""
    entries = (each.entry for each in sources.plugins.values() if each.name == plugin.name)
    entry = next(filter(None, entries), None)
    category = plugin.category
    if entry and not category:
        category = frontmatter.text(entry.fields, "category")
    return structs.replace(
        plugin, title=release.title, description=release.description, category=category
    )


def tools_in(state: PackageState, published: Mapping[str, Package], sources: Sources) -> list[Tool]:
    """Return the tools whose contracts a released bundle holds."""
    data = state.files.read(TOOLS)
    if not data:
        return []
    contracts = json.decode(data)["tools"]
    return [_tool(contract, state.package, published, sources) for contract in contracts]


def _members(bundle: Bundle) -> dict[str, SourceFile]:
    contents = bundle.files.contents
    return {name: file for name, file in contents.items() if isinstance(file, SourceFile)}


def _own_files(bundle: Bundle) -> tuple[SourceFile, ...]:
    return tuple(file for name, file in _members(bundle).items() if name not in (TOOLS, LICENSE))


def _tool(
    contract: JsonObject, owner: Package, published: Mapping[str, Package], sources: Sources
) -> Tool:
    def path_of(place: JsonObject) -> str:
        path: str = place["path"]
        return join(owner.folder, path) if place["in_bundle"] else path

    settings = sources.catalog.settings
    revision = contract["contract_revision"]
    path = path_of(contract["entrypoint"])
    documentation = path_of(contract["documentation"])
    entrypoint = {key: value for key, value in contract["entrypoint"].items() if key != "in_bundle"}
    fields: JsonObject = {**contract, "documentation": documentation}
    fields["entrypoint"] = entrypoint | {"path": path}
    by_folder = {skill.folder: name for name, skill in published.items()}
    holders = (published[by_folder[at]] for at in (path, *parents(path)) if at in by_folder)
    holder = next(holders, None)
    skills = [skill for skill in (owner, holder) if skill]
    review = None
    if fields["execution"]["enabled"]:
        review = review_of(sources.checkout, fields, revision, skills, settings.adapters or ())
    current = next((tool for tool in sources.catalog.tools if tool.id == fields["tool_id"]), None)
    at = Location(f"{TOOLS_FOLDER}/{fields['tool_id']}.yaml")
    document = None
    if current:
        at = current.at
        if current.document and current.document.file.path == documentation:
            document = current.document
    return Tool(
        id=fields["tool_id"],
        at=at,
        file=structs.replace(owner.document.file, path=at.path, name=TOOLS),
        title=text_of(fields["title"], settings.languages),
        description=text_of(fields["description"], settings.languages),
        category=fields["category"],
        aliases=tuple(fields.get("aliases", ())),
        skill=owner.name,
        entrypoint_skill=holder.name if holder else None,
        parent_skills=skills_around(skills, by_folder),
        is_bundled=holds(owner, path),
        effect=fields["effect"],
        contract_revision=revision,
        review=review,
        migration=text_of(fields.get("migration"), settings.languages),
        declaration=fields,
        document=document,
    )


def _unrendered(release: Release, files: tuple[SourceFile, ...], folder: str) -> Package:
    """Return what the release file tells of a skill whose text today's parser refuses."""
    main = next(file for file in files if file.name == kind_of(release.name).entry_file)
    language, title = next(iter(release.title.items()))
    return Package(
        name=release.name,
        at=Location(main.path),
        folder=folder,
        title=release.title,
        description=release.description,
        version=release.version,
        version_at=Location(main.path),
        license=None,
        compatibility=None,
        category=None,
        tags=(),
        aliases=(),
        metadata={},
        declared={},
        interface={},
        files=files,
        document=Document(main, language, title, None),
        supporting=(),
        supporting_left_out=0,
        scripts=(),
        references=(),
    )
