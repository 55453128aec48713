"""Read one plugin from its files. This runs as a job, so it sees nothing outside them."""

from collections.abc import Mapping, Sequence
from posixpath import dirname

from msgspec import structs

from skillchop import limits
from skillchop.catalog import documents
from skillchop.catalog.declarations import text_of
from skillchop.catalog.documents import Translations
from skillchop.catalog.groups.manifests import parse_manifest_file
from skillchop.catalog.leaks.check import check_portable, check_published
from skillchop.catalog.plugins.check import check_settings
from skillchop.catalog.plugins.manifest import PluginSource, author_name
from skillchop.catalog.skills.mentions import links_in
from skillchop.catalog.skills.read import group_translations, placed_powers
from skillchop.diagnostics import Diagnostic, Location
from skillchop.errors import Findings
from skillchop.formats import frontmatter, json
from skillchop.fs.paths import inside
from skillchop.model import PLUGIN_MANIFEST, Kind, package_name
from skillchop.model.records import ComponentKind
from skillchop.model.sources import Document, Package, SourceFile
from skillchop.package import plugin as layout
from skillchop.package.files import PackageFiles

_README = "readme.md"


def read_plugin(
    files: tuple[SourceFile, ...], languages: tuple[str, ...], repository_prefix: str = ""
) -> tuple[Package | None, list[Diagnostic]]:
    """Return the plugin, unless it cannot be made out at all, and all that is wrong with it."""
    findings = Findings()
    for file in files:
        if not file.made:  # `check_made` knows where its lines were written.
            data = file.read()
            findings += [*check_published(file, data), *check_portable(file, data)]
    package = None
    with findings.caught():
        package = _read(files, languages, repository_prefix, findings)
    return package, list(findings)


def read_released_plugin(
    files: tuple[SourceFile, ...], languages: tuple[str, ...], repository_prefix: str
) -> Package:
    """Return the plugin that a released bundle holds. It was checked when it was released."""
    return _read(files, languages, repository_prefix, Findings())


def outline_plugin(files: Sequence[SourceFile], languages: Sequence[str]) -> Package:
    """Return what a plugin's manifest and components say. No Markdown is parsed."""
    by_name = {file.name: file for file in files}
    main = by_name[PLUGIN_MANIFEST]
    data = main.read()
    manifest = parse_manifest_file(data, main.path)
    identifier = frontmatter.text(manifest, "name") or ""
    description = text_of(frontmatter.text(manifest, "description"), languages)
    language = next(iter(description), languages[0])
    title = frontmatter.text(manifest, "displayName") or identifier
    contents = PackageFiles.of(by_name)
    keywords = layout.declared_under(manifest, "keywords")
    declared = {}
    if author := author_name(manifest.get("author")):
        declared["author"] = author
    return Package(
        name=package_name(Kind.PLUGIN, identifier),
        at=Location(main.path, json.line_of(data, "name")),
        folder=dirname(dirname(main.path)),
        title={language: title},
        description=description,
        version=frontmatter.text(manifest, "version"),
        version_at=Location(main.path, json.line_of(data, "version")),
        license=frontmatter.text(manifest, "license"),
        license_at=Location(main.path, json.line_of(data, "license")),
        compatibility=None,
        category=frontmatter.text(manifest, "category"),
        tags=tuple(keyword for keyword in keywords if isinstance(keyword, str)),
        aliases=(),
        metadata={},
        declared=declared,
        interface={},
        files=tuple(files),
        document=Document(main, language, title, markup=None),
        supporting=(),
        supporting_left_out=0,
        scripts=(),
        references=(),
        requires=layout.dependencies_of(manifest),
        components=layout.components_of(contents),
        cost=layout.cost_of(contents),
    )


def as_declared(package: Package, plugin: PluginSource, languages: Sequence[str]) -> Package:
    """Return a package with what only its marketplace's entry says, and that entry's lines.

    Every release has a description, so the title stands in for a missing one.
    """
    title = plugin.text("displayName") or package.id
    description = package.description or text_of(plugin.text("description") or title, languages)
    package = structs.replace(
        package,
        title=dict.fromkeys(description, title),
        description=description,
        category=package.category or plugin.text("category"),
    )
    if not plugin.is_made:
        return package
    return structs.replace(
        package,
        at=plugin.locate("name"),
        version_at=plugin.locate("version"),
        license_at=plugin.locate("license"),
    )


def _read(
    files: Sequence[SourceFile], languages: Sequence[str], prefix: str, findings: Findings
) -> Package:
    package = outline_plugin(files, languages)
    by_name = {file.name: file for file in files}
    findings += check_settings(layout.manifest_in(PackageFiles.of(by_name)), by_name)
    groups = group_translations(by_name, languages)
    readme = next((name for name in groups if name.lower() == _README), "")
    prompts = [part for part in package.components if part.kind in layout.PROMPTS]
    pages = _read_pages([readme, *(part.file for part in prompts)], groups, languages, findings)
    for part in prompts:
        if (page := pages.get(part.file)) and part.file != readme:
            pages[part.file] = structs.replace(page, title=part.name)

    skills = tuple(f"{dirname(part.file)}/" for part in prompts if part.kind == ComponentKind.SKILL)
    links = (path for page in pages.values() for _, path in links_in(page, prefix))
    names = dict.fromkeys(inside(path, package.folder) or "" for path in links)
    linked = [name for name in names if name in groups and not name.startswith(skills)]
    pages |= _read_pages(linked[: limits.SUPPORTING_DOCUMENTS], groups, languages, findings)
    return structs.replace(
        package,
        document=pages.pop(readme, package.document),
        supporting=tuple(pages.values()),
        supporting_left_out=max(0, len(linked) - limits.SUPPORTING_DOCUMENTS),
        places=placed_powers(by_name, findings),
    )


def _read_pages(
    names: Sequence[str],
    groups: Mapping[str, Translations],
    languages: Sequence[str],
    findings: Findings,
) -> dict[str, Document]:
    """Read these documents. One that is missing, or only translates another, gets no page."""
    pages = {}
    for name in names:
        if name in groups:
            with findings.caught():
                pages[name] = documents.read_document(groups[name], languages, must_render=False)
    return pages
