"""A published catalog as the source of an import."""

from collections.abc import Iterator
from dataclasses import replace

from skillchop.bundle.provenance import Provenance
from skillchop.catalog.discovery import FoundPackage
from skillchop.catalog.imports import Import, folder_of
from skillchop.client.catalog import OpenCatalog
from skillchop.diagnostics import Location, warning
from skillchop.errors import Findings, SkillchopError
from skillchop.git.remotes import forge_address
from skillchop.index import versions
from skillchop.model import Kind, package_name
from skillchop.model.records import ComponentKind, PackageRecord
from skillchop.package import layout
from skillchop.policy.dossier import Dossier
from skillchop.publish.imports.addresses import Address
from skillchop.publish.imports.copies import Scratch, UpstreamCopy, by_name
from skillchop.publish.imports.sources import ImportSource
from skillchop.trust import envelope


class CatalogSource(ImportSource):
    """A published catalog, whose signer is trusted and whose bundles are verified."""

    def __init__(self, address: Address, scratch: Scratch, catalog: OpenCatalog) -> None:
        super().__init__(address, scratch)
        self.identity = catalog.identity
        self.origin = catalog.origin
        self._catalog = catalog
        self._listed: dict[Kind, list[FoundPackage]] = {}

    def skills(self) -> list[FoundPackage]:
        """Return every skill that the catalog lists."""
        return self._list(Kind.SKILL)

    def plugins(self) -> list[FoundPackage]:
        """Return every plugin that the catalog lists."""
        return self._list(Kind.PLUGIN)

    def _list(self, kind: Kind) -> list[FoundPackage]:
        if kind not in self._listed:
            self._listed[kind] = []
            for item in sorted(self._catalog.index().items(kind), key=lambda item: item.id):
                description = next(iter(item.description.values()), "")
                name = package_name(kind, item.id)
                self._listed[kind].append(FoundPackage(name, item.id, description, kind=kind))
        return self._listed[kind]

    def plugins_around(self, skill: FoundPackage) -> dict[str, list[str]]:
        """Tell by the records."""
        index = self._catalog.index()
        around = {}
        for identifier in index.skill(skill.name).part_of:
            plugin = index.skill(package_name(Kind.PLUGIN, identifier))
            kinds = dict.fromkeys(part.kind for part in plugin.components)
            around[plugin.name] = [kind for kind in kinds if kind != ComponentKind.SKILL]
        return around

    def copy(self, skill: FoundPackage, name: str) -> UpstreamCopy:
        """Return the version that the catalog offers."""
        record = self._catalog.index().skill(skill.name)
        version = versions.offered(record)
        if not version:
            message = f"every version of {skill.name} at {self.address.recorded} was withdrawn"
            raise SkillchopError("not_found", message, hint="ask its publisher, or do without it")
        return self._copy_of(record, version, name)

    def copy_for(self, name: str, entry: Import) -> UpstreamCopy:
        """Return what an imported skill is now, if this is still the catalog that it came from."""
        origin = self._catalog.origin
        known = replace(
            origin,
            provider_id=entry.provider_id or origin.provider_id,
            signer=entry.signer or origin.signer,
        )
        if not self._catalog.has_signed(known):
            message = f"{name} came from {known.provider_id}, signed by {known.signer}; "
            message += f"{self.address.recorded} is {origin.provider_id}, signed by {origin.signer}"
            hint = "if that is right, change `provider_id` and `signer` in catalog/imports.yaml"
            raise SkillchopError("skillchop.signature_invalid", message, hint=hint)
        return super().copy_for(name, entry)

    def yank_of(self, name: str, entry: Import) -> str | None:
        """Say which version was imported and why it was yanked, if it was."""
        try:
            record = self._catalog.index().skill(entry.upstream_name or name)
        except SkillchopError:
            return None  # `copy_for` says why.
        for version in versions.versions_of(record):
            if not version.yank:
                continue
            is_imported = version.fingerprint == (entry.release or entry.fingerprint)
            if not is_imported and not entry.release and version.bundle:
                is_imported = self._copy_of(record, version, name).entry.has_files_of(entry)
            if is_imported:
                return f"upstream's {version.label} is {version.yank.notice}"
        return None

    def earlier_copies(self, name: str, entry: Import) -> Iterator[UpstreamCopy]:
        """Yield each version of a skill that can still be downloaded, newest first."""
        record = self._catalog.index().skill(entry.upstream_name or name)
        return (self._copy_of(record, v, name) for v in versions.versions_of(record) if v.bundle)

    def _copy_of(self, record: PackageRecord, version: versions.Version, name: str) -> UpstreamCopy:
        bundle = self._catalog.files(record, version)
        # The catalog has verified every file of the bundle, this one among them.
        statement = envelope.parse_unverified(bundle.require(layout.PROVENANCE))
        provenance = Provenance.from_statement(statement)
        names = {name: name for name in bundle.content_digests if name != layout.TOOLS}
        if layout.LICENSE in bundle.digests:
            names.setdefault("LICENSE", layout.LICENSE)
        files = by_name(
            self._scratch.file(name, bundle.require(member), member in bundle.executables)
            for name, member in names.items()
        )
        findings = Findings()
        if layout.TOOLS in bundle.digests:
            message = "its tools are not imported"
            hint = "declare them in catalog/tools/"
            at = Location(folder_of(name))
            findings.append(warning("import.tools", at=at, message=message, hint=hint))
        copy = self._copy_named(
            name,
            FoundPackage(provenance.name, provenance.path or ".", ""),
            files,
            findings,
            commit=provenance.revision.commit,
            repository=forge_address(provenance.repository),
            provider_id=provenance.provider_id,
            signer=self._catalog.origin.signer,
            release=version.fingerprint,
        )
        return replace(copy, dossier=Dossier(self._catalog.key_chain, record.aliases))
