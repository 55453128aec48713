"""The pages of one entry or collection: its own, its supporting documents', and old addresses."""

from collections.abc import Mapping, Sequence

from skillchop import limits
from skillchop.index import versions
from skillchop.model import NOT_DECLARED, PLUGIN_MANIFEST, JsonObject, Kind
from skillchop.model.citations import Citation
from skillchop.model.collections import COLLECTION, Collection
from skillchop.model.powers import Power, PowerKind, PowerPlace, by_effect
from skillchop.model.records import LICENSING, MethodRecord, PackageRecord, Record, ToolRecord
from skillchop.model.reviews import REVIEWS
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import kind_of
from skillchop.site import addresses
from skillchop.site.context import RenderContext
from skillchop.site.markup.article import Article, articles_of
from skillchop.site.markup.links import PageText
from skillchop.site.pages import templates
from skillchop.site.pages.citations import citation_html
from skillchop.site.pages.contracts import fields_of
from skillchop.site.pages.diagram import diagram_of
from skillchop.site.pages.page import Page
from skillchop.site.pages.plugins import plugin_variables
from skillchop.site.pages.strings import strings_for


def entry_pages(
    context: RenderContext,
    record: Record,
    *,
    record_url: str,
    texts: Sequence[PageText],
    linked: Sequence[JsonObject],
    aliases: Sequence[str],
    links: Mapping[str, str | None],
    citations: Mapping[str, Citation],
    related: Mapping[str, Sequence[JsonObject]],
    plugin: str | None,
    package: PackageFiles,
    collection: Collection | None,
) -> dict[str, bytes]:
    """Render an entry's pages in every language. The first of `texts` is on its own page.

    `related` has the cards of its `collections`, of the skills it `needs`, and is `needed_by`,
    and of the plugins that it is `part_of`. It `brings` what it needs at any depth. `plugin` is
    its name in the marketplace, if it is listed there. `package` has its files, if it has a power
    that is not a script. A plugin's page is also that of its `collection`. Only a tool has `links`.
    """
    files: dict[str, bytes] = {}
    kind = record.kind
    record_json = record.to_json()
    address = addresses.entry(kind, record.id)
    articles = {text.address: articles_of(text, context.site.languages, files) for text in texts}
    main = articles.pop(address, {})
    # `plugin.html` is the route through a marketplace.
    template = "whole-plugin.html" if kind is Kind.PLUGIN else f"{kind}.html"
    of_package = {}
    if isinstance(record, PackageRecord):
        of_package = _package_variables(record, package, collection)
    former = [addresses.entry(kind, alias) for alias in aliases]
    if of_package.get("main_file") == PLUGIN_MANIFEST:
        main = {}  # It has no README.
    if collection:
        former.append(addresses.entry(COLLECTION, collection.id))
    for language in context.site.languages:
        page = Page(context, language, address, _sections_of(record, is_cited=bool(citations)))
        supporting = {path: translations[language] for path, translations in articles.items()}
        shared = {"record": record_json, "record_url": record_url, "supporting": supporting}
        files |= page.file(
            template,
            **shared,
            **of_package,
            **_kind_variables(page, record, record_json, linked),
            article=main.get(language),
            anchors=_anchors(main, language),
            linked=linked,
            reviews=REVIEWS.read(record),
            **related,
            plugin=plugin,
            pages=_addresses_by_file(texts[1:]),
            **links,
            citation=citation_html(citations.get(language)),
        )
        files |= _supporting_pages(context, language, articles, shared)
        for path in former:
            files |= Page(context, language, path).file("moved.html", **shared)
    return files


def _supporting_pages(
    context: RenderContext,
    language: str,
    articles: Mapping[str, Mapping[str, Article]],
    variables: Mapping[str, object],
) -> dict[str, bytes]:
    """Render, in one language, the `articles` that are given by address and then by language.

    Each page lists its neighbours. The entry's own page lists them all.
    """
    files: dict[str, bytes] = {}
    in_order = list(articles)
    for start in range(0, len(in_order), limits.NEIGHBOURS_LISTED):
        group = in_order[start : start + limits.NEIGHBOURS_LISTED]
        neighbours = {address: articles[address][language] for address in group}
        for address, article in neighbours.items():
            anchors = _anchors(articles[address], language)
            own = {"article": article, "anchors": anchors, "supporting": neighbours}
            files |= Page(context, language, address).file("document.html", **{**variables, **own})
    return files


def collection_pages(
    context: RenderContext,
    collection: Collection,
    members: Sequence[JsonObject],
    required: Sequence[JsonObject],
    plugin: str | None,
) -> dict[str, bytes]:
    """Render a collection in every language. `required` are the other skills that it brings."""
    files: dict[str, bytes] = {}
    variables = {"collection": collection.to_json(), "members": members, "required": required}
    for language in context.site.languages:
        page = Page(context, language, addresses.entry(COLLECTION, collection.id))
        files |= page.file("collection.html", **variables, plugin=plugin)
    return files


def warm_up() -> None:
    """Load our own templates and strings for a skill's page, ahead of their first use."""
    templates.compile_ours("base.html", "parts.html", "entry.html", "document.html")
    templates.compile_ours("package.html", "routes.html", "skill.html")
    strings_for("zh", ())


def _addresses_by_file(texts: Sequence[PageText]) -> dict[str, str]:
    return {
        document.file.name: text.address
        for text in texts
        for document in text.document.in_every_language
    }


def _sections_of(record: Record, *, is_cited: bool) -> list[str]:
    sections = []
    if isinstance(record, PackageRecord):
        if record.files:
            sections.append("files")
        if record.versions:
            sections.append("versions")
    if is_cited:
        sections.append("citation")
    return [*sections, "provenance"]


def _author_of(record: PackageRecord, collection: Collection | None) -> object:
    """Return the author, or several, as a package declares them."""
    authors = []
    for fields in (record.metadata, record.declared):
        for key in ("author", "authors"):
            if fields.get(key) and fields[key] not in authors:
                authors.append(fields[key])
    if collection and not authors:
        return collection.author
    return authors or NOT_DECLARED


def _package_variables(
    record: PackageRecord, package: PackageFiles, collection: Collection | None
) -> dict[str, object]:
    # They differ when the sources are yanked, and what counts is what would be installed.
    version = versions.offered(record)
    shown = version or record
    powers = record.current_powers(shown.fingerprint, shown.powers)
    places: dict[Power, PowerPlace] = {}
    if shown.fingerprint == record.fingerprint:
        places = {
            power: PowerPlace(power.detail) for power in powers if power.kind == PowerKind.SCRIPT
        }
        places |= package.places
    effects = by_effect(powers, places)
    variables: dict[str, object] = {
        "package_name": record.name,
        "main_file": record.main_file,
        "entry_file": kind_of(record.name).entry_file,
        "edition": version,
        "compared_with": versions.compared_with(record),
        "powers": [power.to_json() for power in powers],
        "effects": effects,
        "places": places,
        "licensing": LICENSING.read(record),
        "author": _author_of(record, collection),
    }
    if record.kind is Kind.PLUGIN:
        variables |= plugin_variables(record, effects)
        variables["collection"] = collection and collection.to_json()
    return variables


def _kind_variables(
    page: Page, record: Record, record_json: JsonObject, linked: Sequence[JsonObject]
) -> dict[str, object]:
    match record:
        case ToolRecord():
            return {
                "input": fields_of(record.input_schema, page),
                "output": fields_of(record.output_schema, page),
            }
        case MethodRecord():
            # The template marks the box that holds the very object it knows as `record`.
            return {"diagram": diagram_of(record_json, linked, page.plain)}
    return {}


def _anchors(articles: Mapping[str, Article], language: str) -> dict[str, dict[str, str]]:
    """Map this language's anchors to those of each translation with the same outline."""
    current = articles.get(language)
    if not current:
        return {}
    return {
        other: {a.anchor: b.anchor for a, b in zip(current.headings, article.headings, strict=True)}
        for other, article in articles.items()
        if article is not current and _outline(article) == _outline(current)
    }


def _outline(article: Article) -> list[int]:
    return [heading.level for heading in article.headings]
