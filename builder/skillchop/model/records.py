"""The records of the JSON index: all that a catalog says of one entry."""

from enum import StrEnum
from typing import Literal

import msgspec

from skillchop.model import ENTRY_FILE, PLUGIN_MANIFEST, JsonObject, Kind, Text, package_name
from skillchop.model.licenses import Licensing
from skillchop.model.powers import Places, Power, PowerPlace
from skillchop.model.published import Extension, Published
from skillchop.model.releases import Cost, Download, Yank

NotDeclared = Literal["not_declared"]
Statements = tuple[Text, ...] | NotDeclared


class SourcePath(Published, frozen=True):
    """Where an entry is declared in its repository."""

    repository: str | None
    path: str


class PackageSource(SourcePath, frozen=True):
    """A skill's folder, and the last commit that changed it."""

    state: str
    commit: str | None


class ListedDocument(Published, frozen=True):
    """One Markdown document of an entry, in one language."""

    path: str
    translation_of: str | None
    language: str
    title: str
    headings: tuple[str, ...]
    rendered: bool
    size: int
    digest: str
    url: str


class ListedFile(Published, frozen=True):
    """One of a skill's own files."""

    path: str
    size: int
    digest: str


class LackingFile(msgspec.Struct, frozen=True):
    """A file that a skill's text needs and its bundle lacks."""

    written: str
    installed_as: str | None = None
    """If another skill ships it, its path in a host's folder of skills: `other/notes.md`."""


class PlacedPower(msgspec.Struct, frozen=True):
    """A power, and the line that gives it."""

    power: Power
    place: PowerPlace


class ComponentKind(StrEnum):
    """What a host loads of a plugin."""

    SKILL = "skill"
    COMMAND = "command"
    AGENT = "agent"
    WORKFLOW = "workflow"
    OUTPUT_STYLE = "output_style"
    THEME = "theme"
    HOOK = "hook"
    MCP_SERVER = "mcp_server"
    LSP_SERVER = "lsp_server"
    MONITOR = "monitor"
    PROGRAM = "program"
    SETTINGS = "settings"


class Component(Published, frozen=True):
    """One part of a plugin."""

    kind: str  # A `ComponentKind`, or a kind that a later version added.
    name: str  # For a hook, its event.
    file: str
    summary: str = ""  # A prompt's description, or what a hook or a server starts.


class DocumentedScript(Published, frozen=True):
    """A script that a skill's text names, and the tools that run it."""

    path: str
    exists: bool
    tools: tuple[str, ...]


class Changes(Published, frozen=True):
    """How one version of a skill differs from another."""

    files_added: tuple[str, ...]
    files_removed: tuple[str, ...]
    files_changed: tuple[str, ...]
    powers_added: tuple[Power, ...]
    powers_removed: tuple[Power, ...]

    @property
    def files(self) -> list[str]:
        """Every file that differs, in order of name."""
        return sorted((*self.files_added, *self.files_removed, *self.files_changed))


class ListedRelease(Published, frozen=True):
    """One released version in a skill's record."""

    version: str
    label: str
    fingerprint: str
    date: str
    bundle: Download | None
    powers: tuple[Power, ...]
    changes: Changes
    migrations: dict[str, Text]
    yanked: Yank | None


class ClaimedEvidence(Published, frozen=True):
    """Evidence that a method's author claims. Nothing checks it."""

    level: str
    reference: str
    date: str


class BaseRecord(Published, frozen=True, kw_only=True):
    """What the record of every kind of entry holds."""

    schema_version: Literal[1]
    kind: Kind
    id: str
    provider_id: str
    title: Text
    description: Text
    category: str
    tags: tuple[str, ...]
    aliases: tuple[str, ...]
    version: str
    listed: bool
    documents: tuple[ListedDocument, ...]
    declared: JsonObject
    skills: tuple[str, ...]
    tools: tuple[str, ...]
    methods: tuple[str, ...]
    datasets: tuple[str, ...]
    registered_tools_present: bool
    execution_readiness: Literal["not_checked"]
    scientific_acceptance: Literal["not_assessed"]
    authorization: Literal["not_asserted"]
    status: str
    extensions: JsonObject | None = None

    def linked(self, kind: Kind) -> tuple[str, ...]:
        """Return the ids of the entries of one kind that this entry is linked with."""
        ids: tuple[str, ...] = getattr(self, kind.plural)
        return ids


class PackageRecord(BaseRecord, frozen=True, kw_only=True):
    """The record of a skill or a plugin. That of a checkout has no `bundle`.

    A plugin's `skills` are the listed skills that it holds.
    """

    fingerprint: str
    source: PackageSource
    license: str
    compatibility: str
    metadata: JsonObject
    interface: JsonObject
    supporting_documents: tuple[str, ...]
    supporting_documents_left_out: int
    documented_scripts: tuple[DocumentedScript, ...]
    refers_to: tuple[str, ...]
    files: tuple[ListedFile, ...]
    powers: tuple[Power, ...]
    released: bool
    versions: tuple[ListedRelease, ...]
    bundle: Download | None = None

    @property
    def name(self) -> str:
        """Its `package_name`."""
        return package_name(self.kind, self.id)

    @property
    def main_file(self) -> str:
        """The file to read first: a skill's SKILL.md, or a plugin's README or else its manifest."""
        if self.kind is not Kind.PLUGIN:
            return ENTRY_FILE
        if self.documents:
            return self.documents[0].path
        return PLUGIN_MANIFEST

    @property
    def components(self) -> tuple[Component, ...]:
        """What a host loads of the recorded version, if it is a plugin."""
        return COMPONENTS.read(self) or ()

    @property
    def part_of(self) -> tuple[str, ...]:
        """The ids of the listed plugins that hold this skill, and more than skills."""
        return PART_OF.read(self) or ()

    def current_powers(self, fingerprint: str, listed: tuple[Power, ...]) -> tuple[Power, ...]:
        """Return a version's powers by the rules of the site's builder, given those it lists."""
        return (CURRENT_POWERS.read(self) or {}).get(fingerprint, listed)

    def note_of(self, fingerprint: str) -> Text:
        """Return the note of the release with this fingerprint, which may be empty."""
        return (NOTES.read(self) or {}).get(fingerprint, {})

    @property
    def lacks(self) -> tuple[LackingFile, ...]:
        """The files that the skill's text needs and its bundle lacks."""
        elsewhere = SHIPPED_BY_OTHERS.read(self) or {}
        return tuple(LackingFile(path, elsewhere.get(path)) for path in LACKS.read(self) or ())

    @property
    def places(self) -> Places:
        """The line of each of the recorded version's powers that has one."""
        return {each.power: each.place for each in PLACES.read(self) or ()}

    @property
    def requires(self) -> tuple[str, ...]:
        """The names of the packages of its catalog that the recorded version needs."""
        return REQUIRES.read(self) or ()

    @property
    def required_by(self) -> tuple[str, ...]:
        """The names of the listed packages that require this one."""
        return REQUIRED_BY.read(self) or ()


class ToolRecord(BaseRecord, frozen=True, kw_only=True):
    """The record of a tool. `tool.schema.json` describes the parts that are copied as declared."""

    source: SourcePath
    name: str
    purpose: str
    effect: str
    required_context: tuple[str, ...]
    contract_revision: str
    adapter_review: str | None
    migration: Text
    owner_role: str
    implementation_status: str
    registration_status: str
    entrypoint: JsonObject
    input_schema: JsonObject
    output_schema: JsonObject
    requirements: JsonObject | NotDeclared
    authentication: JsonObject
    effects: JsonObject
    execution: JsonObject
    recovery: JsonObject | NotDeclared
    documentation: str
    fingerprint: str


class MethodRecord(BaseRecord, frozen=True, kw_only=True):
    """The record of a research method."""

    source: SourcePath
    supporting_documents: tuple[str, ...]
    research_question: Statements
    disciplinary_basis: Statements
    assumptions: Statements
    applicability: Statements
    implementation: Statements
    evidence_claim: Statements
    scientific_evidence: tuple[ClaimedEvidence, ...]
    fingerprint: str


class DatasetRecord(BaseRecord, frozen=True, kw_only=True):
    """The record of a dataset."""

    source: SourcePath
    domain: str
    layer: str
    fallback: bool
    fingerprint: str


Record = PackageRecord | ToolRecord | MethodRecord | DatasetRecord
RECORD_TYPES: dict[Kind, type[Record]] = {
    Kind.SKILL: PackageRecord,
    Kind.TOOL: ToolRecord,
    Kind.METHOD: MethodRecord,
    Kind.DATASET: DatasetRecord,
    Kind.PLUGIN: PackageRecord,
}


# Of a package's record. Those that only templates read are left as JSON.
COMPONENTS = Extension("components", tuple[Component, ...])
CURRENT_POWERS = Extension("powers", dict[str, tuple[Power, ...]])
DRAFT = Extension("draft", bool)
ESTIMATED_TOKENS = Extension("estimated_tokens", Cost)
LACKS = Extension("lacks", tuple[str, ...])
LICENSING = Extension("licensing", Licensing)
NOTES = Extension("notes", dict[str, dict[str, str]])
PART_OF = Extension("part_of", tuple[str, ...])
PLACES = Extension("places", tuple[PlacedPower, ...])
REFUSED_BY = Extension("refused-by", list[JsonObject])
REQUIRED_BY = Extension("required_by", tuple[str, ...])
REQUIRES = Extension("requires", tuple[str, ...])
SHIPPED_BY_OTHERS = Extension("shipped_by_others", dict[str, str])
UPSTREAM = Extension("upstream", JsonObject)
# Of a tool's or a method's record. A skill has `research` too.
BUNDLED_IN = Extension("bundled_in", str)
METHOD_INDEX = Extension("method_index", JsonObject)
RESEARCH = Extension("research", JsonObject)
REVIEW_ENTRY = Extension("review_entry", str)
STATUS_DEFINITION = Extension("status_definition", dict[str, str])
