"""What a catalog holds, once it has been read and validated.

Paths use forward slashes and are relative to the catalog's root, unless a field says otherwise.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import ClassVar, Literal

from msgspec import Struct, structs

from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource
from skillchop.fs.files import digest_of
from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, JsonObject, Kind, Text, split_name
from skillchop.model.collections import Collection
from skillchop.model.index import Credit
from skillchop.model.records import Component, LackingFile, PlacedPower
from skillchop.model.releases import Cost


class Cleanup(StrEnum):
    """How a file's published bytes differ from those on disk."""

    NONE = "none"
    LINE_ENDS = "line_ends"
    MARK_AND_LINE_ENDS = "mark_and_line_ends"
    CRLF = "crlf"

    def apply(self, data: bytes) -> bytes:
        """Return the bytes to publish for the bytes on disk."""
        if self is Cleanup.NONE:
            return data
        if b"\r" in data:  # One byte is found many times faster than two.
            data = data.replace(b"\r\n", b"\n")
        if self is Cleanup.CRLF:
            return data.replace(b"\n", b"\r\n")
        if self is Cleanup.LINE_ENDS:
            return data
        return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")


class LocalPath(str):
    """A path on this machine. It is never published, and the cache keeps it from the root."""

    __slots__ = ()


class SourceFile(Struct, frozen=True):
    """A file that will be published. Its size and digest are those of the published bytes."""

    path: str
    name: str  # Its path within its entry: `SKILL.md`, `scripts/run.py`.
    size: int
    digest: str
    executable: bool
    cleanup: Cleanup
    origin: LocalPath
    offset: int | None = None  # Where it starts, if `origin` holds other files too.
    target: str | None = None  # The path of its content, if `path` leads through a link.
    made: bytes | None = None  # Its bytes, if the catalog made it of what `origin` says.

    def read(self) -> bytes:
        """Return the bytes that were validated, and no others."""
        if self.made is not None:
            return self.made
        if self.offset is None:
            with open(self.origin, "rb", buffering=0) as whole:
                data = self.cleanup.apply(whole.read())
        else:
            with open(self.origin, "rb") as archive:
                archive.seek(self.offset)
                data = archive.read(self.size)
        if digest_of(data) != self.digest:
            at, message = Location(self.path), "the file changed while it was being read"
            hint = "run the command again"
            raise InvalidSource.of("file.changed", at=at, message=message, hint=hint)
        return data


class LeftOutReason(StrEnum):
    """Why a file in a package's folder does not ship."""

    UNTRACKED = "untracked"
    GIT_IGNORED = "git_ignored"
    IGNORED = "ignored"
    LITTER = "litter"
    OURS = "ours"
    EXCLUDED = "excluded"
    INTERNAL = "internal"
    NOT_NAMED = "not_named"


class LeftOut(Struct, frozen=True, order=True):
    """A file that does not ship, or a whole folder, whose name then ends in a slash."""

    name: str
    reason: LeftOutReason
    why: str
    """The reason in words, with the pattern that decided it."""


class Heading(Struct, frozen=True, array_like=True):
    """A heading of a document, with the id that links to it."""

    level: int
    text: str
    anchor: str


class Markup(Struct, frozen=True):
    """Parsed Markdown."""

    html: bytes
    """Sanitised, in UTF-8. Addresses are still as written, and code is not yet highlighted."""
    headings: tuple[Heading, ...]
    links: tuple[str, ...]  # The address of each link and image.
    has_comments: bool


class Document(Struct, frozen=True):
    """A Markdown file, with its translations."""

    file: SourceFile
    language: str
    title: str
    markup: Markup | None  # None if the file is too large to render.
    translations: tuple[Document, ...] = ()
    images: tuple[SourceFile, ...] = ()
    """Those that it or a translation shows, if it is in no skill. A skill has its own files."""
    is_stale: bool = False  # For a translation: its original has changed since it was last edited.

    @property
    def in_every_language(self) -> tuple[Document, ...]:
        """The original, then its translations."""
        return (self, *self.translations)


class Revision(Struct, frozen=True):
    """The last commit that changed an entry, or why there is none."""

    state: Literal["committed", "uncommitted", "not_in_git", "unknown_in_shallow_clone"]
    commit: str | None = None


class Upstream(Struct, frozen=True):
    """What is published of where an imported skill came from."""

    repository: str | None  # None, as is the path, unless the address may be public.
    path: str | None
    commit: str | None  # None if no commit held the files.
    fingerprint: str  # Of the copy as it was imported.
    modified: bool  # Whether the skill's files differ from that copy.


class Reference(Struct, frozen=True):
    """A link or a path in a skill's document that may lead out of the bundle, or to a skill."""

    written: str
    path: str
    """What it means, if it starts at its document."""
    at: Location
    is_link: bool
    leaves: bool = False
    """Whether it is a link to somewhere outside the skill's folder."""


class Refusal(Struct, frozen=True):
    """Why one host will not take a skill that is valid for the others."""

    host: str
    reason: str
    detail: str


class Script(Struct, frozen=True):
    """A script that a skill's text names."""

    path: str  # Relative to the skill if it is there, else as written.
    found_at: str | None


class Evidence(Struct, frozen=True):
    """What an author cites in support of a method. Nothing checks it."""

    level: str
    reference: str
    date: str | None


class Research(Struct, frozen=True):
    """The question that a method or a skill answers, its assumptions, and the evidence for it."""

    STATEMENTS: ClassVar = (
        *("research_question", "disciplinary_basis", "assumptions"),
        *("applicability", "implementation", "evidence_claim"),
    )

    statements: Mapping[str, tuple[Text, ...]] = {}
    """Those of `STATEMENTS` that are declared. A mapping is here as `key: value` lines."""
    mappings: Mapping[str, JsonObject] = {}
    """The statements that are mappings of the author's own fields, as declared."""
    evidence: tuple[Evidence, ...] = ()


class Package(Struct, frozen=True):
    """A skill, which is a folder with a SKILL.md, or a plugin."""

    name: str  # Its `package_name`.
    at: Location
    folder: str  # Empty for a skill at the root.
    title: Text
    description: Text
    version: str | None
    version_at: Location
    license: str | None
    compatibility: str | None
    category: str | None
    tags: tuple[str, ...]
    aliases: tuple[str, ...]
    metadata: JsonObject
    declared: JsonObject  # The frontmatter keys that no field above holds.
    interface: JsonObject  # Display hints from `agents/openai.yaml`.
    files: tuple[SourceFile, ...]
    document: Document  # Of a plugin, its README, or else its manifest with no markup.
    supporting: tuple[Document, ...]
    supporting_left_out: int
    scripts: tuple[Script, ...]
    references: tuple[Reference, ...]
    refusals: tuple[Refusal, ...] = ()
    research: Research = Research()
    refers_to: tuple[str, ...] = ()
    lacking: tuple[LackingFile, ...] = ()
    places: tuple[PlacedPower, ...] = ()
    """The powers that a line of its own files gives."""
    unlisted_language: str | None = None
    """The language that it seems to be written in, if the catalog does not list that."""
    license_at: Location | None = None
    inherited_license: SourceFile | None = None
    revision: Revision = Revision("not_in_git")
    upstream: Upstream | None = None
    cost: Cost | None = None
    requires: tuple[str, ...] = ()
    """What it says that it needs. Only its catalog can tell which of those are packages."""
    components: tuple[Component, ...] = ()
    """Only a plugin has them."""

    @property
    def kind(self) -> Kind:
        """Whether it is a skill or a plugin."""
        return split_name(self.name)[0]

    @property
    def id(self) -> str:
        """Its name among the entries of its kind."""
        return split_name(self.name)[1]

    @property
    def entry_file(self) -> SourceFile:
        """The file that gives its name and version."""
        wanted = PLUGIN_MANIFEST if self.kind is Kind.PLUGIN else ENTRY_FILE
        return next(file for file in self.files if file.name == wanted)

    def without_pages_of(self, skills: Iterable[Package]) -> Package:
        """Return a plugin without a page for any of these skills, which have their own."""
        listed = {(skill.name, skill.document.file.digest) for skill in skills}
        names = {part.file: part.name for part in self.components}
        pages = []
        for page in self.supporting:
            if (names.get(page.file.name), page.file.digest) not in listed:
                pages.append(page)
        return structs.replace(self, supporting=tuple(pages))

    @property
    def executables(self) -> tuple[str, ...]:
        """The names of its executable files."""
        return tuple(file.name for file in self.files if file.executable)


class AdapterReview(Struct, frozen=True):
    """What the `adapters` of the settings say of one enabled tool."""

    entry: str  # The `NAME@DIGEST` that stands for the tool as it is now.
    is_listed: bool  # Whether the adapter's name is there, with any digest or none.
    is_current: bool  # Whether `entry` itself is there.


class Tool(Struct, frozen=True):
    """A tool's declared contract."""

    id: str
    at: Location
    file: SourceFile
    title: Text
    description: Text
    category: str
    aliases: tuple[str, ...]
    skill: str | None  # The name of the skill that `skill_id` means; None for `core`.
    entrypoint_skill: str | None  # The nearest skill above the entrypoint, if it is published.
    parent_skills: tuple[str, ...]  # The skills in which either of those two is nested.
    is_bundled: bool  # Whether the bundle of `skill` holds the entrypoint.
    effect: str
    contract_revision: str
    """A digest of what a caller relies on: schemas, bindings, effects and authentication."""
    review: AdapterReview | None  # None for a disabled tool.
    migration: Text
    declaration: JsonObject  # The whole file, as the tool schema describes it.
    document: Document | None  # Its documentation, unless that is a document of a skill.

    @property
    def enabled(self) -> bool:
        """Whether the tool may be run at all."""
        return bool(self.declaration["execution"]["enabled"])


class Method(Struct, frozen=True):
    """A research method, and the skills and tools that carry it out."""

    id: str
    at: Location
    title: Text
    description: Text
    category: str | None
    version: str | None
    status: str | None
    status_definition: Text
    tags: tuple[str, ...]
    aliases: tuple[str, ...]
    skills: tuple[str, ...]
    tools: tuple[str, ...]
    research: Research
    declared: JsonObject
    index_fields: JsonObject  # What `methods/index.yaml` declares at its top.
    document: Document
    supporting: tuple[Document, ...]


class Dataset(Struct, frozen=True):
    """A description of data that is kept elsewhere."""

    id: str
    at: Location
    title: Text
    description: Text
    domain: str
    layer: str | None
    status: str | None
    skill: str | None  # The skill that acquires it.
    fallback: bool
    declared: JsonObject
    """Access, coverage, formats, variables, cache root and any other key, as written."""
    category: str | None = None
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()


class Waiver(Struct, frozen=True):
    """A maintainer's decision to accept a finding. The digest is empty if the line has none."""

    code: str
    path: str
    digest: str
    reason: str
    at: Location


class Publisher(Struct, frozen=True):
    """Who publishes a catalog, by their own statement."""

    name: Text
    link: str | None = None
    contact: str | None = None
    contact_link: str | None = None
    """None if the contact is only words."""


class Settings(Struct, frozen=True):
    """The catalog's own settings, from `catalog/site.yaml`."""

    provider_id: str
    title: Text
    description: Text
    languages: tuple[str, ...]
    base_url: str | None  # Ends in a slash.
    repository: str | None
    repository_prefix: str  # The catalog's root within the repository: empty, or ending in a slash.
    page_size: int
    color: str | None
    adapters: tuple[str, ...] | None
    waivers: tuple[Waiver, ...]
    ignore: tuple[str, ...] = ()
    """Gitignore patterns of what no skill ships."""
    marketplace_name: str | None = None
    """None unless the site is also a plugin marketplace."""
    categories: tuple[tuple[str, Text], ...] = ()
    """The title of each topic."""
    publish: Literal["all", "released"] | None = None
    """With `released`, a skill waits for its first release. None until somebody has chosen."""
    featured: tuple[tuple[str, Location], ...] = ()
    """As written. `Catalog.featured` has what they name."""
    publisher: Publisher | None = None
    install_from: str | None = None
    """Where to get skillchop: a URL, or a wheel's path from the top of the repository."""
    reviewers: tuple[tuple[str, str], ...] = ()
    """Each signer id that the publisher gives a name, with that name."""
    credit: Credit = Credit()
    """From `CITATION.cff`."""


class Theme(Struct, frozen=True):
    """A maintainer's own look. Each file's name is relative to its folder in `catalog/`."""

    logo: SourceFile | None = None
    home: Document | None = None
    static: tuple[SourceFile, ...] = ()
    templates: tuple[SourceFile, ...] = ()
    strings: tuple[SourceFile, ...] = ()


class Catalog(Struct, frozen=True):
    """Everything that a build reads from a repository."""

    settings: Settings
    skills: tuple[Package, ...]
    tools: tuple[Tool, ...]
    methods: tuple[Method, ...]
    datasets: tuple[Dataset, ...]
    plugins: tuple[Package, ...] = ()
    theme: Theme = Theme()
    collections: tuple[Collection, ...] = ()
    featured: tuple[tuple[str, str], ...] = ()
    """The kind and id of each collection and entry that the home page shows first."""
    glossary: tuple[str, ...] = ()
    """The publisher's terms, as lines that `search.glossary` reads."""
    left_out: Mapping[str, tuple[LeftOut, ...]] = {}
    """By package. Never published."""
    uncommitted: tuple[str, ...] = ()
    """The sources that git has otherwise, or not at all. Empty outside git."""

    @property
    def packages(self) -> tuple[Package, ...]:
        """Its skills, and then its plugins."""
        return (*self.skills, *self.plugins)

    @property
    def plain_collections(self) -> list[Collection]:
        """The collections that have a page of their own, since no plugin has their id."""
        plugins = {plugin.id for plugin in self.plugins}
        return [collection for collection in self.collections if collection.id not in plugins]

    def with_packages(self, packages: Iterable[Package]) -> Catalog:
        """Return the catalog with these skills and plugins in place of its own."""
        in_order = sorted(packages, key=lambda package: package.name)
        skills = tuple(package for package in in_order if package.kind is Kind.SKILL)
        plugins = tuple(package for package in in_order if package.kind is Kind.PLUGIN)
        return structs.replace(self, skills=skills, plugins=plugins)
