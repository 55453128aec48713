"""The skills that a server hands out from one catalog. It needs the extra `mcp`.

`stock` goes from what is wanted to the entries of the Skills extension:

    names ─ record ─ version ─ objection? ─ verified files ─ objection? ─ entry ─ requirements

So a bundle is fetched only if its record raises no objection, and only once for the list. Entries
stay in memory, but only the bytes of the skills that were used last.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import quote

from mcp.extensions.skills.client import verify_file
from mcp.extensions.skills.types import Skill, SkillResource
from pydantic import ValidationError

from skillchop import limits
from skillchop.client.catalog import OpenCatalog
from skillchop.client.fetchers import StaleSnapshotError
from skillchop.client.index.reader import IndexReader
from skillchop.errors import SkillchopError
from skillchop.formats import decode, frontmatter
from skillchop.fs import shell
from skillchop.fs.paths import is_skill_name
from skillchop.index import versions
from skillchop.index.versions import Version
from skillchop.install.plan.dossiers import Dossiers
from skillchop.mcp.admission import EVERY_SKILL, Objection, SkillToServe, Wanted, objection_to
from skillchop.model import ENTRY_FILE, JsonObject, Kind, is_plugin
from skillchop.model.addresses import FOLDER
from skillchop.model.powers import Power
from skillchop.model.records import PackageRecord
from skillchop.model.releases import label_of
from skillchop.package import layout
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import requirements_of
from skillchop.policy.judge import Rulebook
from skillchop.policy.refusal import PolicyRefusal
from skillchop.policy.subjects import subject_of

SCHEME = "skill://"
ORIGIN = "org.skillchop/origin"
"""The key in `_meta` that says where a skill is from, and who signed it."""
_Key = tuple[Version, str | None]
"""A version and, if no bundle's digest pins all its files, the revision of its catalog."""


@dataclass(frozen=True)
class _ChosenVersion:
    record: PackageRecord
    version: Version
    is_named: bool
    """Whether the user typed the version."""


@dataclass(frozen=True)
class _Examined:
    """What is kept of a version's files."""

    entry: Skill | Objection
    outline: PackageFiles
    """The digests, modes and powers, without the bytes."""
    sizes: tuple[int, ...]
    requires: tuple[str, ...]


class Shelf:
    """One catalog's served skills. Call it within `CatalogSet.read`, which holds a lock."""

    def __init__(
        self, name: str, wanted: Sequence[Wanted], rulebook: Rulebook, say: Callable[[str], None]
    ) -> None:
        """`name` is that of an added catalog, or empty. `say` hears of each skill left out."""
        self._prefix = f"{name}/" if name else ""
        self._wanted = wanted
        self._rulebook = rulebook
        self._say = say
        self._stocked_from: IndexReader | None = None
        self._served: dict[str, _ChosenVersion] = {}
        self._entries: dict[str, Skill] = {}
        self._left_out: dict[str, str] = {}
        self._required_by: dict[str, str] = {}
        self._said: set[str] = set()
        self._examined: dict[_Key, _Examined] = {}
        self._recent: OrderedDict[_Key, dict[str, bytes]] = OrderedDict()
        self._recent_bytes = 0
        self._pinned: dict[str, tuple[str, tuple[Power, ...]]] = {}
        """What each typed version first meant. Only a release's label cannot move on."""

    def require_wanted(self, catalog: OpenCatalog) -> None:
        """Raise if something that the user typed is not in the catalog, or is in conflict."""
        labels: dict[str, str] = {}
        for wanted in self._wanted:
            names = _skills_meant_by(catalog, wanted.name)
            if not wanted.label:
                continue
            if catalog.origin.is_signed:  # Any other forgets a version with the next commit.
                versions.version_named(catalog.skill(wanted.name), wanted.label)
            if labels.setdefault(names[0], wanted.label) != wanted.label:
                message = f"`{names[0]}` is named twice, with different versions"
                raise SkillchopError("invalid_input", message, hint="name one")

    def entries(self, catalog: OpenCatalog) -> list[Skill]:
        """Return every served skill. One whose files could not be had is tried again."""
        self._stock(catalog)
        return [self._entries[name] for name in sorted(self._entries)]

    def entry(self, catalog: OpenCatalog, name: str) -> Skill:
        """Return one served skill, or raise with the reason why it is not."""
        self._require_served(catalog, name)
        return self._entries[name]

    def file(self, catalog: OpenCatalog, name: str, path: str) -> tuple[bytes, JsonObject]:
        """Return a file of a served skill, and its `_meta`."""
        self._require_served(catalog, name)
        choice = self._served[name]
        key = _key_of(catalog, choice.version)
        if key not in self._recent:
            self._keep(key, _contents(catalog.files(choice.record, choice.version)))
        self._recent.move_to_end(key)
        if path not in self._recent[key]:
            hint = "its entry in `skills/list` names its files"
            raise SkillchopError("not_found", f"{name} has no file `{path}`", hint=hint)
        return self._recent[key][path], _meta(catalog, choice.version)

    def _require_served(self, catalog: OpenCatalog, name: str) -> None:
        if catalog.index() is not self._stocked_from:
            self._stock(catalog)
        if name not in self._served:
            message = self._left_out.get(name, f"no skill `{self._prefix}{name}` is served")
            raise SkillchopError("not_found", message, hint="see `skills/list`")

    def _stock(self, catalog: OpenCatalog) -> None:
        """Decide anew what is served, from the catalog's present state."""
        self._stocked_from = None
        self._served = {}
        self._entries = {}
        self._left_out = {}
        self._required_by = {}
        labels = self._labels(catalog)
        dossiers = Dossiers(catalog, in_depth=True)
        names = list(labels)
        in_use = set()
        while names:
            required = []
            for choice in self._choose(catalog, names, labels):
                in_use.add(_key_of(catalog, choice.version))
                with self._leaving_out(choice.record.name):
                    required += self._serve(catalog, choice, dossiers)
            names = [name for name in dict.fromkeys(required) if name not in labels]
            labels |= dict.fromkeys(names)
        self._stocked_from = catalog.index()

        for key in self._examined.keys() - in_use:
            del self._examined[key]
        for line in self._left_out.values():
            if line not in self._said:
                self._say(line)
        self._said = set(self._left_out.values())

    def _labels(self, catalog: OpenCatalog) -> dict[str, str | None]:
        """Return the skills that the user asked for, each with any version that was typed."""
        labels: dict[str, str | None] = {}
        for wanted in self._wanted:
            with self._leaving_out(wanted.name):
                for name in _skills_meant_by(catalog, wanted.name):
                    labels[name] = wanted.label or labels.get(name)
        return labels

    def _choose(
        self, catalog: OpenCatalog, names: list[str], labels: dict[str, str | None]
    ) -> list[_ChosenVersion]:
        """Return the versions whose records raise no objection, and start to fetch their files."""
        items = filter(None, (catalog.index().item(Kind.SKILL, name) for name in names))
        catalog.expect(names, present={item.id: item.fingerprint for item in items})
        choices = []
        to_fetch = []
        for name in names:
            with self._leaving_out(name):
                record = catalog.skill(name)
                choice = _ChosenVersion(
                    record, self._version(record, labels[name]), bool(labels[name])
                )
                # Under a policy, only its files tell whether naming the version would serve it.
                is_pinned = choice.is_named or bool(self._rulebook)
                self._admit(choice, _as_recorded(choice, is_pinned))
                choices.append(choice)
                is_new = _key_of(catalog, choice.version) not in self._examined
                if is_new and choice.version == versions.offered(record):
                    to_fetch.append(name)
        catalog.expect(to_fetch, present={})
        return choices

    def _version(self, record: PackageRecord, label: str | None) -> Version:
        if label:
            try:
                return versions.version_named(record, label)
            except SkillchopError:
                reason = f"it has no version {label}"
                raise self._refusal(reason, versions.offered(record)) from None
        if record.status == "retired":
            raise self._refusal("its publisher has retired it", None)
        return versions.offered(record) or versions.versions_of(record)[0]

    def _serve(self, catalog: OpenCatalog, choice: _ChosenVersion, dossiers: Dossiers) -> list[str]:
        """Serve a skill if its files raise no objection, and return the skills that it needs."""
        name = choice.record.name
        key = _key_of(catalog, choice.version)
        if key not in self._examined:
            files = catalog.files(choice.record, choice.version)
            contents = _contents(files)
            sizes = tuple(map(len, contents.values()))
            entry = _entry_of(f"{SCHEME}{self._prefix}{name}/", files, contents)
            requires = tuple(filter(is_skill_name, requirements_of(name, files) or ()))
            outline = PackageFiles(files.digests, files.executables, known_powers=files.powers)
            self._examined[key] = _Examined(entry, outline, sizes, requires)
            self._keep(key, contents)
        examined = self._examined[key]
        powers = examined.outline.powers
        content = choice.version.fingerprint, powers
        is_pinned = choice.is_named and self._pinned.setdefault(name, content) == content
        refusal = self._policy_refusal(catalog, choice, examined.outline, dossiers)
        self._admit(
            choice, SkillToServe(choice.version, is_pinned, powers, examined.sizes, refusal)
        )
        if isinstance(examined.entry, Objection):
            raise self._refusal(examined.entry.reason, None)
        self._served[name] = choice
        meta = _meta(catalog, choice.version)
        self._entries[name] = examined.entry.model_copy(update={"meta": meta})

        required = list(filter(None, map(catalog.present_name, examined.requires)))
        self._required_by |= dict.fromkeys(required, name)
        return required

    def _policy_refusal(
        self, catalog: OpenCatalog, choice: _ChosenVersion, files: PackageFiles, dossiers: Dossiers
    ) -> PolicyRefusal | None:
        if not self._rulebook:
            return None
        record = choice.record
        asked_for = (
            catalog.skill_named(each.name) for each in self._wanted if is_plugin(each.name)
        )
        plugins = [plugin.name for plugin in asked_for if plugin and record.name in plugin.skills]
        dossier = dossiers.of(record, choice.version.fingerprint, plugins)
        origin = catalog.origin_of(record)
        if catalog.checkout:
            origin = replace(origin, address=FOLDER + str(catalog.checkout))
        subject = subject_of(record.name, choice.version.label, files, origin, dossier, plugins)
        return self._rulebook.refusal_of(subject)

    def _admit(self, choice: _ChosenVersion, candidate: SkillToServe) -> None:
        objection = objection_to(candidate)
        if not objection:
            return
        if choice.version.yank:
            raise self._refusal(objection.reason, versions.offered(choice.record))
        if not objection.ends_if_pinned:
            raise self._refusal(objection.reason, None)
        if choice.is_named:
            raise self._refusal(f"it has changed, and {objection.reason}", choice.version)
        raise self._refusal(objection.reason, choice.version)

    def _refusal(self, reason: str, servable: Version | None) -> SkillchopError:
        """Return the error for a skill that is left out, with the argument that would serve it."""
        if not servable:
            return SkillchopError("forbidden", reason)
        label = label_of(None, servable.fingerprint)
        if servable.released:
            label = servable.label
        argument = shell.quote(f"{self._prefix}{servable.name}@{label}")
        return SkillchopError("forbidden", f"{reason}; you can give --skills {argument}")

    @contextmanager
    def _leaving_out(self, name: str) -> Iterator[None]:
        """Leave out a skill that fails. What is wrong with the whole catalog is raised."""
        try:
            yield
        except SkillchopError as error:
            if error.is_unreachable or isinstance(error, StaleSnapshotError):
                raise
            subject = f"{self._prefix}{name}"
            if name in self._required_by:
                subject += f", which {self._required_by[name]} requires,"
            self._left_out[name] = f"{subject} is not served: {error.cause.message}"

    def _keep(self, key: _Key, contents: dict[str, bytes]) -> None:
        self._recent_bytes += _size_of(contents) - _size_of(self._recent.pop(key, {}))
        self._recent[key] = contents
        while self._recent_bytes > limits.MCP_KEPT_BYTES and len(self._recent) > 1:
            _, oldest = self._recent.popitem(last=False)
            self._recent_bytes -= _size_of(oldest)


def _size_of(contents: dict[str, bytes]) -> int:
    return sum(map(len, contents.values()))


def _skills_meant_by(catalog: OpenCatalog, name: str) -> Sequence[str]:
    if name == EVERY_SKILL:
        return catalog.skill_names()
    if name.startswith("@"):
        return catalog.index().collection(name).skills
    record = catalog.skill(name)
    if record.kind is Kind.PLUGIN:
        return record.skills
    return [record.name]


def _as_recorded(choice: _ChosenVersion, is_pinned: bool) -> SkillToServe:
    record = choice.record
    version = choice.version
    sizes = []
    if version.fingerprint == record.fingerprint:  # A record lists the files of one version only.
        sizes = [file.size for file in record.files]
    powers = record.current_powers(version.fingerprint, version.powers)
    return SkillToServe(version, is_pinned, powers, sizes)


def _key_of(catalog: OpenCatalog, version: Version) -> _Key:
    if version.bundle:
        return version, None
    return version, catalog.revision()


def _contents(files: PackageFiles) -> dict[str, bytes]:
    """Return the bytes of a skill's own files, and of any licence that it inherits."""
    contents = {}
    for name in files.digests:
        if name == layout.LICENSE or (layout.is_content(name) and name != layout.TOOLS):
            contents[name] = files.require(name)
    return contents


def _entry_of(root: str, files: PackageFiles, contents: dict[str, bytes]) -> Skill | Objection:
    """Return a skill's entry, if it passes the checks that a host will make."""
    resources = []
    for name, data in contents.items():
        # As little is escaped as may be, since hosts also make these addresses of links.
        uri = root + quote(name, safe="/!$&'()*+,;=:@")
        resources.append(SkillResource(uri=uri, digest=files.digests[name], size=len(data)))
    skill_file = contents[ENTRY_FILE]
    fields = frontmatter.split(decode(skill_file, ENTRY_FILE)).fields(ENTRY_FILE).typed
    try:
        entry = Skill(uri=root + ENTRY_FILE, frontmatter=fields, resources=resources)
        verify_file(entry, ENTRY_FILE, skill_file)
    except ValueError as invalid:
        reason = str(invalid)
        if isinstance(invalid, ValidationError):
            reason = invalid.errors()[0]["msg"].removeprefix("Value error, ")
        return Objection(f"hosts would refuse it: {reason}")
    return entry


def _meta(catalog: OpenCatalog, version: Version) -> JsonObject:
    origin = {
        "provider_id": catalog.origin.provider_id,
        "version": version.label,
        "fingerprint": version.fingerprint,
        "signed": catalog.origin.is_signed,
        "signer": catalog.origin.signer or None,
    }
    return {ORIGIN: origin | catalog.unsigned_fields()}
