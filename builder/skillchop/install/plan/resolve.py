"""Choose the version that a request means in an open catalog."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from skillchop.client.catalog import OpenCatalog
from skillchop.diagnostics import Location
from skillchop.errors import NotVerified, SkillchopError
from skillchop.fs.files import real_path
from skillchop.fs.paths import is_skill_name
from skillchop.index import versions
from skillchop.index.versions import Version
from skillchop.install.plan import notes, standings
from skillchop.install.plan.candidates import Candidate, DownloadStore, without_files
from skillchop.install.plan.dossiers import Dossiers
from skillchop.install.plan.notes import Note, Stay
from skillchop.install.plan.requests import Cause, Exact, Locked, Offered, Request
from skillchop.install.plan.sources import fault_of_one_skill
from skillchop.install.state import receipts
from skillchop.install.state.receipts import Receipt, Standing
from skillchop.install.state.selection import Selection
from skillchop.model import PLUGIN_MANIFEST, Kind, is_package_name, is_plugin, layout
from skillchop.model.addresses import FOLDER, ref_of
from skillchop.model.citations import citation_of
from skillchop.model.records import LackingFile, PackageRecord
from skillchop.model.releases import Origin
from skillchop.package.files import NO_FILES, PackageFiles
from skillchop.package.kinds import requirements_of
from skillchop.policy.dossier import Dossier


class Resolver:
    """Resolves requests in one state of one catalog."""

    def __init__(
        self,
        catalog: OpenCatalog,
        downloads: DownloadStore,
        *,
        strictly: bool = False,
        for_policy: bool = False,
    ) -> None:
        """If `strictly`, a locked commit must be on the catalog's own ref, and not on any."""
        self.catalog = catalog
        self._strictly = strictly
        self._dossiers = Dossiers(catalog, in_depth=for_policy)
        self._signed_route = cache(catalog.signed_route)
        self._downloads = downloads
        self._files: dict[tuple[str, str], PackageFiles] = {}  # Several hosts share one download.
        self._record = cache(catalog.skill_named)
        self._folders: dict[str, str] = {}  # Of namesakes, the one that a request meant.
        self._was_rewritten_since = cache(catalog.was_rewritten_since)
        self._locked_names: defaultdict[str | None, list[str]] = defaultdict(list)
        self._pinned: dict[str, Resolver | SkillchopError] = {}

    def skill_named(self, name: str) -> PackageRecord | None:
        """Return the skill with exactly this name."""
        return self._record(name, self._folders.get(name))

    def expect_locked(self, requests: Iterable[Request]) -> None:
        """Hear which skills are locked to each commit, so as to fetch those together."""
        for request in requests:
            if isinstance(request.wanted, Locked):
                self._locked_names[request.wanted.selection.origin.commit].append(request.name)

    def resolve(self, request: Request) -> Candidate:
        """Return the candidate for a request, or raise if the catalog has none."""
        if folder := request.folder or (request.selection and request.selection.origin.folder):
            self._folders[request.name] = folder
        match request.wanted:
            case Exact(label):
                record = self.skill_named(request.name) or self.catalog.skill(request.name)
                version = versions.version_named(record, label)
                return replace(self._candidate(request, record, version), exact=True)
            case Locked(selection):
                return self._locked(request, selection)
            case Offered(current) as wanted:
                if current:
                    return self._following(request, wanted, current)
                return self._offered(request)

    def has_no_news(self, request: Request) -> bool:
        """Return whether this very state of the catalog was seen to offer the installed version."""
        receipt = request.selection
        if request.cause is not Cause.UPDATE or not isinstance(receipt, Receipt):
            return False
        dossier = receipt.standing.dossier
        if self._dossiers.in_depth and not (dossier and dossier.in_depth):
            return False
        return receipt.standing.offered_at == self.catalog.revision()

    def yanked_copies(self, name: str) -> list[Receipt]:
        """Return each receipt on this machine that has yet to learn that its version is yanked."""
        record = self.skill_named(name)
        if not record or not any(version.yank for version in versions.versions_of(record)):
            return []
        marked = []
        for receipt in receipts.named(name):
            if receipt.link:
                continue
            if self.catalog.is_source_of(receipt.origin) and not receipt.standing.is_yanked:
                standing = standings.of_current(record, receipt, versions.offered(record), None)
                if standing.yanked:
                    marked.append(receipt.with_standing(standing))
        return marked

    def present_name(self, name: str) -> str | None:
        """Return the skill that has or had this name, or None if it is no skill's."""
        if (record := self.skill_named(name)) and record.listed:
            return name
        return self.catalog.present_name(name)

    def requirements_of(self, candidate: Candidate) -> list[str]:
        """Return the skills that a version needs. Its files are read only if no record tells."""
        record = self.skill_named(candidate.name)
        if record and record.fingerprint == candidate.fingerprint:
            return list(record.requires)
        names = map(
            self.present_name, requirements_of(candidate.name, candidate.load_files()) or ()
        )
        return [name for name in dict.fromkeys(names) if name and name != candidate.name]

    def members_of(self, collection: str) -> tuple[str, ...] | None:
        """Return the skills of a collection or a plugin, or None if the catalog has no such one."""
        if is_plugin(collection):
            plugin = self.skill_named(collection)
            return plugin.skills if plugin and plugin.listed else None
        for each in self.catalog.collections():
            if each.id == collection:
                return each.skills
        return None

    def has_offer(self, name: str, folder: str | None = None) -> bool:
        """Return whether a skill has a version on offer."""
        record = self._record(name, folder)
        return bool(record and versions.offered(record))

    def _offered(self, request: Request) -> Candidate:
        record = self.skill_named(request.name)
        if not (record and record.listed):  # The name may have passed to a renamed skill.
            record = self.catalog.skill(request.name)
        version = versions.offered(record)
        if not version:
            newest = versions.versions_of(record)[0]
            notice = standings.of_version(record, newest).notice
            message = f"{record.name} has no version on offer: it was {notice}"
            hint = f"to have it all the same, name a version: {record.name}@{newest.label}"
            raise SkillchopError("not_found", message, hint=hint)
        candidate = self._candidate(request, record, version)
        if record.name != request.name:
            return replace(candidate, notes=(notes.FormerName(request.name, record.name),))
        return candidate

    def _locked(self, request: Request, selection: Selection) -> Candidate:
        if not self.catalog.is_locked_as(selection.origin):
            raise self._other_catalog(request.name, selection.origin.label)
        try:
            pinned = self._as_of(selection.origin)
        except SkillchopError as error:
            if error.code != "skillchop.commit_unknown":
                raise
            install = request.install_command(request.name)
            hint = f"{error.hint}; to review what it has now, run `{install}`"
            raise SkillchopError(error.code, error.message, hint=hint) from None
        candidate = pinned._with_locked_content(request, selection)
        if pinned is self:
            return candidate
        return self._with_todays_standing(candidate, selection)

    def _as_of(self, locked: Origin) -> "Resolver":
        """Return the resolver of a locked commit. Each commit is asked for once."""
        if not locked.commit:
            return self
        if locked.commit not in self._pinned:
            try:
                catalog = self.catalog.as_of(locked, strictly=self._strictly)
                catalog.expect(self._locked_names[locked.commit], {})
                for_policy = self._dossiers.in_depth
                resolver = Resolver(catalog, self._downloads, for_policy=for_policy)
                self._pinned[locked.commit] = resolver
            except SkillchopError as error:
                self._pinned[locked.commit] = error
        pinned = self._pinned[locked.commit]
        if isinstance(pinned, SkillchopError):
            raise pinned
        return pinned

    def _with_todays_standing(self, candidate: Candidate, selection: Selection) -> Candidate:
        """Add what an earlier commit cannot know: a later yank or review, or no change."""
        revision = self.catalog.revision()
        if candidate.origin.commit == revision:
            return candidate
        standing = self._with_earlier_yank(candidate.standing, candidate.name, selection)
        candidate = replace(candidate, standing=standing)
        try:
            record = self.skill_named(candidate.name)
            if not record:
                return candidate
            dossier = self._dossier(candidate.request, record, selection.fingerprint)
            version = versions.version_with(record, selection.fingerprint)
            if not version:
                return replace(candidate, standing=replace(standing, dossier=dossier))
            standing = replace(self._dated(standings.of_version(record, version)), dossier=dossier)
            is_offer = version == versions.offered(record) and not standing.notice
            if is_offer and not candidate.load_files().diff(self._download(record, version)).names:
                standing = replace(standing, offered_at=revision)
        except SkillchopError as error:
            fault_of_one_skill(error)  # What is wrong with a later commit is `update`'s to tell.
            return candidate
        return replace(candidate, standing=standing)

    def _with_locked_content(self, request: Request, selection: Selection) -> Candidate:
        record = self._record(request.name, selection.origin.folder)
        version = versions.version_with(record, selection.fingerprint)
        if not (record and version):
            message = (
                f"{request.name} {selection.label} with the locked content is no longer published "
                f"at {self.catalog.origin.address}"
            )
            hint = "name a mirror that has it with --from, or install the skill again"
            raise SkillchopError("not_found", message, hint=hint)
        return replace(self._candidate(request, record, version), exact=selection.exact)

    def _following(self, request: Request, wanted: Offered, current: Selection) -> Candidate:
        """Return the version on offer for a skill that the user has, or that one if it stays."""
        if request.cause is Cause.UPDATE and not self.catalog.is_source_of(current.origin):
            raise self._other_catalog(request.name, current.provider_id)
        followed = request.home or current.origin.address
        if request.cause is Cause.UPDATE and ref_of(followed) != ref_of(request.address):
            hint = f"to change that, run `{request.install_command(request.name)}`"
            raise SkillchopError("invalid_input", f"{request.name} follows another ref", hint=hint)
        if isinstance(current, Receipt) and self.has_no_news(request):
            standing = replace(current.standing, read_on=standings.today())
            if self.catalog.identity:  # A repository would have to be fetched for its date.
                standing = self._dated(standing)
            return self._as_it_is(request, current, standing)

        record = self.skill_named(request.name)
        successor = self._successor_of(request.name, record)
        offer = self._offer_for(current, record)
        standing = self._dated(standings.of_current(record, current, offer, successor))
        standing = self._with_earlier_yank(standing, request.name, current)
        if record:
            standing = replace(
                standing, dossier=self._dossier(request, record, current.fingerprint)
            )
        stay = _why_it_stays(wanted, record, current, offer)

        candidate = None
        if record and offer:
            candidate = self._candidate(request, record, offer)
            if offer.fingerprint != current.fingerprint and request.cause is Cause.UPDATE:
                candidate = _as_update(candidate, record, current, offer)
        if stay or not candidate:
            staying = self._staying(request, record, current, standing)
            candidate = replace(staying, link=None, stay=stay, passed_over=candidate)
        if successor:
            address = self.catalog.origin.address
            renamed = notes.Renamed(request.name, successor, request.targets[0], address)
            candidate = replace(candidate, notes=(*candidate.notes, renamed))
        return replace(candidate, current_standing=standing)

    def _offer_for(self, current: Selection, record: PackageRecord | None) -> Version | None:
        if not record:
            return None
        # A site that 0.1.0 built offers drafts, which nobody who has a release asked for.
        has_release = isinstance(current, Receipt) and current.standing.released
        origin = self.catalog.origin
        only_released = has_release and origin.is_signed and not origin.preview
        return versions.offered(record, only_released=only_released)

    def _staying(
        self, request: Request, record: PackageRecord | None, current: Selection, standing: Standing
    ) -> Candidate:
        version = versions.version_with(record, current.fingerprint)
        if not (record and version):
            return self._as_it_is(request, current, standing)
        candidate = self._candidate(request, record, version)
        standing = replace(standing, offered_at=candidate.standing.offered_at)
        return replace(candidate, exact=current.exact, standing=standing)

    def _as_it_is(self, request: Request, current: Selection, standing: Standing) -> Candidate:
        return replace(
            without_files(request, current),
            origin=self.catalog.origin,
            key_chain=self.catalog.key_chain,
            standing=standing,
            current_standing=standing,
            stay=None,
        )

    def _candidate(self, request: Request, record: PackageRecord, version: Version) -> Candidate:
        if not is_package_name(version.name):
            at = Location(layout.SIGNED_ROOT)
            message = f"`{version.name}` is not a skill's name"
            hint = "do not use this copy; tell the catalog's publisher"
            raise NotVerified.of("verify.bundle", at=at, message=message, hint=hint)
        refers_to: tuple[str, ...] = ()
        lacks: tuple[LackingFile, ...] = ()
        if version.fingerprint == record.fingerprint:  # A record describes one version only.
            refers_to = tuple(filter(is_skill_name, record.refers_to))
            lacks = record.lacks
        return Candidate(
            request=request,
            name=version.name,
            version=version.version,
            fingerprint=version.fingerprint,
            origin=self.catalog.origin_of(record),
            key_chain=self.catalog.key_chain,
            standing=self._standing_of(request, record, version),
            link=self._folder_to_link(record) if request.links else None,
            skills=record.skills if record.kind is Kind.PLUGIN else (),
            refers_to=refers_to,
            lacks=lacks,
            signed_route=self._signed_route(),
            load_remarks=partial(self._remarks_on, request, record, version),
            rewrites=partial(self._rewrites, request),
            load_files=partial(self._download, record, version),
            load_version=partial(self._download_other, record),
            is_member_of=lambda collection: record.name in (self.members_of(collection) or ()),
        )

    def _standing_of(self, request: Request, record: PackageRecord, version: Version) -> Standing:
        """Return all that a receipt keeps of what the catalog says of a version."""
        standing = standings.of_version(record, version)
        citation = None
        if record.tools and self.catalog.origin.is_signed:
            citation = citation_of(self.catalog.index().root, record, version.fingerprint)
        is_offer = version == versions.offered(record) and not standing.notice
        return replace(
            standing,
            dated=self.catalog.date(),
            dossier=self._dossier(request, record, version.fingerprint),
            bundle=version.bundle.digest if version.bundle else None,
            citation=citation,
            offered_at=self.catalog.revision() if is_offer else None,
        )

    def _folder_to_link(self, record: PackageRecord) -> str:
        root = Path(str(self.catalog.origin_of(record).address).removeprefix(FOLDER))
        folder = root / record.source.path
        if record.kind is Kind.PLUGIN and not (folder / PLUGIN_MANIFEST).is_file():
            reason = f"{folder} has no {PLUGIN_MANIFEST}"
            message = f"no host would load a link to {record.name}: {reason}"
            hint = "add that file; or leave out --link, and the copy gets one"
            raise SkillchopError("invalid_input", message, hint=hint)
        return str(real_path(folder))

    def _dossier(self, request: Request, record: PackageRecord, fingerprint: str) -> Dossier:
        came_with = set(request.collections)
        if request.selection:
            came_with.update(request.selection.collections)
        return self._dossiers.of(record, fingerprint, sorted(came_with))

    def _remarks_on(
        self, request: Request, record: PackageRecord, version: Version
    ) -> Iterator[Note]:
        content = self._download(record, version).content(record.kind)
        reviews = self.catalog.reviews_of(record)
        yield from standings.review_notes(record.name, content, reviews, request.targets)
        if problems := self.catalog.problems_of(record):
            yield notes.Problems(tuple(problems))
        is_named = request.cause is Cause.NAMED and not request.if_offered
        if is_named and (plugins := self.catalog.plugins_with_more(record)):
            yield notes.PartOf(tuple(plugins))
        is_by_name = not (request.folder or request.selection)
        if is_by_name and (others := self.catalog.namesakes_of(record)):
            origin = self.catalog.origin_of(record)
            yield notes.Namesakes(origin.folder or ".", tuple(others), origin.address)

    def _with_earlier_yank(self, standing: Standing, name: str, selection: Selection) -> Standing:
        if yank := self.catalog.earlier_yank(name, selection.fingerprint, selection.origin.folder):
            return replace(standing, notice=yank.notice, yanked=True, offered_at=None)
        return standing

    def _dated(self, standing: Standing) -> Standing:
        return replace(standing, dated=self.catalog.date())

    def _rewrites(self, request: Request, installed: Origin) -> bool:
        if isinstance(request.wanted, Locked):  # The lock file chooses its commit.
            return False
        return self._was_rewritten_since(replace(installed, folder=None))

    def _download(self, record: PackageRecord, version: Version) -> PackageFiles:
        key = record.name, version.fingerprint
        if key not in self._files:
            files = self.catalog.files(record, version)
            self._files[key] = self._downloads.add(files, self.catalog.origin)
        return self._files[key]

    def _download_other(self, record: PackageRecord, fingerprint: str) -> PackageFiles | None:
        version = versions.version_with(record, fingerprint)
        if version and version.bundle:
            return self._download(record, version)
        return None

    def _successor_of(self, name: str, record: PackageRecord | None) -> str | None:
        """Return the name that a skill has now, if it was renamed."""
        if not record:
            return self.present_name(name)
        if record.status == "retired":
            return next(iter(record.refers_to), None)
        return None

    def _other_catalog(self, name: str, expected: str) -> SkillchopError:
        """Return the error for an address that now serves another catalog than the skill's."""
        found = self.catalog.origin
        return SkillchopError(
            "skillchop.other_catalog",
            f"{name} is from {expected}, but {found.address} is another catalog: {found.label}",
            hint="name its own catalog with --from, or install the skill again",
        )


def _as_update(
    candidate: Candidate, record: PackageRecord, current: Selection, offer: Version
) -> Candidate:
    """Return the candidate for the version on offer, with how it relates to the current one."""
    if not standings.is_step_back(record, current, offer):
        release_notes = tuple(standings.release_notes(record, current, offer))
        candidate = replace(candidate, is_later=True, release_notes=release_notes)
    if not candidate.request.compares_offer:
        return candidate
    if isinstance(current, Receipt):
        before = candidate.files_before(current)
    else:
        before = candidate.load_version(current.fingerprint) or NO_FILES
    return replace(candidate, gains=before.diff(candidate.load_files()).powers_added)


def _why_it_stays(
    wanted: Offered, record: PackageRecord | None, current: Selection, offer: Version | None
) -> Stay | None:
    """Return why a skill that nobody named is not moved to the version on offer."""
    if current.exact:
        return Stay.EXACT
    if not (record and offer):
        return Stay.NOTHING_LATER
    is_accepted = isinstance(current, Receipt) and current.yank_accepted
    if (wanted.keeps_yanked or is_accepted) and standings.is_step_back(record, current, offer):
        return Stay.NOTHING_LATER
    if wanted.has_edits:
        return Stay.EDITED
    return None
