"""What a repository and a folder share: a tree of skills, of which only the needed are read."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from posixpath import normpath

from msgspec import structs

from skillchop.catalog.discovery import FoundPackage, PackageTree
from skillchop.catalog.glossary import read_glossary
from skillchop.catalog.groups.keep import collections_after_init
from skillchop.catalog.registry.read import REGISTRY
from skillchop.catalog.settings import SITE
from skillchop.client.catalog import OpenCatalog
from skillchop.client.fetchers import MemoryFetcher
from skillchop.client.index.reader import IndexReader, not_found_among
from skillchop.client.index.search import index_of_records
from skillchop.client.unsigned.examine import SKILLS_WORTH_A_WORKER, Examiner
from skillchop.client.unsigned.folders import plugin_at, plugins_around, plugins_below, skills_below
from skillchop.client.unsigned.index import OwnIndexReader, UnsignedIndex, compose_unsigned
from skillchop.client.unsigned.reviews import read_reviews_in, review_paths
from skillchop.client.unsigned.skills import PackageReader, UnsignedPackage, key_of
from skillchop.client.unsigned.yanks import Log, log_folder, statement_files, with_yank, yank_of
from skillchop.diagnostics import Diagnostic, errors_in, some_of
from skillchop.errors import Findings, InvalidSource, SkillchopError
from skillchop.fs import shell
from skillchop.fs.paths import inside
from skillchop.index.records import records_of
from skillchop.index.reviews import listed_reviews, review_files, with_reviews
from skillchop.index.versions import Version
from skillchop.jobs.pool import JobPool, Progress
from skillchop.model import (
    Kind,
    id_of,
    is_package_name,
    is_plugin,
    package_name,
    split_name,
)
from skillchop.model.addresses import normal_form
from skillchop.model.collections import Collection
from skillchop.model.records import (
    REQUIRES,
    UPSTREAM,
    ComponentKind,
    PackageRecord,
    PackageSource,
    Record,
)
from skillchop.model.releases import Origin, Yank
from skillchop.model.reviews import REVIEWS, ListedReviews, Review
from skillchop.model.sources import Catalog, LeftOut, Package, Settings
from skillchop.package.files import PackageFiles
from skillchop.reviews.folder import StoredReview
from skillchop.search.build import BuiltIndex


class UnsignedCatalog(OpenCatalog):
    """Packages as `init` would list them. A record's `source.path` is its package's folder."""

    def __init__(self, address: str, progress: Progress | None) -> None:
        self._progress = progress
        self.origin = Origin(normal_form(address), signer="", address=address, preview=False)
        self._examiner = Examiner()
        self._reader: PackageReader | None = None
        self._index: IndexReader | None = None
        self._terms: Sequence[str] = ()
        self._by_name: dict[str, FoundPackage | None] = {}
        self._records: dict[str, PackageRecord] = {}
        """By `key_of`."""
        self._review_files: dict[str, bytes] = {}
        """Those that the records list, by their address in the index."""

    @abstractmethod
    def _open_tree(self, *, whole: bool) -> PackageTree:
        """Return the tree. If it is wanted `whole`, every skill is about to be read."""

    def tree(self, *, whole: bool = False) -> PackageTree:
        """Return the tree of skills, which the first call may have to fetch."""
        return self._open(whole=whole).tree

    def close(self) -> None:
        """End any worker. What has been read can still be used."""
        self._examiner.close()

    def index(self) -> IndexReader:
        """Return the index of every skill that is not refused."""
        if not self._index:
            index = self._make_index()
            fetcher = MemoryFetcher(self.origin.address or "", index.files)
            self._index = OwnIndexReader(fetcher, index.root, self.reviews_of)
            self.refused = index.refused
            self._terms = index.glossary
        return self._index

    def files(self, record: PackageRecord, version: Version) -> PackageFiles:
        """Return the files that the skill's bundle would have, less its signatures."""
        return self._skill_of(record).files

    def skill_names(self) -> list[str]:
        """Return the name of each skill that is meant to be public, even if it is then refused."""
        tree = self.tree(whole=True)
        listed = [skill for skill in tree.skills if not skill.set_aside]
        self._by_name |= {skill.name: skill for skill in listed}
        return [skill.name for skill in listed]

    def plugin_names(self) -> list[str]:
        """Return the name of each plugin that is meant to be public."""
        return [plugin.name for plugin in self.tree().plugins if not plugin.set_aside]

    def skill_named(self, name: str, folder: str | None = None) -> PackageRecord | None:
        """Return the skill with this name, or raise if it is refused.

        If `folder` no longer has it, it is looked for elsewhere, since it may have moved.
        """
        if folder and (found := self._found_at(name, self._in_tree(folder))):
            return self._record_of(found)
        if named := self._named(name):
            return self._record_of(named)
        return None

    def skill(self, name: str) -> PackageRecord:
        """Return the skill that has or had this name, or raise with the closest names."""
        record = self.skill_named(self.present_name(name) or name)
        if record:
            return record
        kind, identifier = split_name(name)
        plugin = package_name(Kind.PLUGIN, identifier)
        if kind is Kind.PLUGIN:
            known = list(map(id_of, self.plugin_names()))
        elif self._named(plugin):
            known = [plugin]
        else:
            known = [skill.name for skill in self.tree().skills if not skill.set_aside]
        missing = not_found_among(known, kind, identifier, self.origin.provider_id)
        address = shell.quote(self.origin.address or "")
        if any(each.id == identifier for each in self.tree().elsewhere):
            missing.hint = (
                f"its marketplace only points to {plugin}: install that from its own repository, "
                f"or copy it into your catalog with `skillchop import {address} {plugin}`"
            )
        elif not missing.data["suggestions"]:
            missing.hint = f"see `skillchop list --from {address}`"
        raise missing

    def present_name(self, name: str) -> str | None:
        """Return the name of the skill that has or had this name, if there is one."""
        if self._named(name):
            return name
        if is_plugin(name):
            return None
        public = (skill for skill in self.tree().skills if not skill.set_aside)
        return next((skill.name for skill in public if name in skill.aliases), None)

    def skills_in(self, folder: str) -> list[PackageRecord]:
        """Return the skill in a folder, or else all below it that are not refused, or raise."""
        tree = self.tree()
        path = self._in_tree(folder)
        if path in tree.folders:
            tree.expect([path])
            return [self._record_of(tree.skill_at(path))]
        found = skills_below(tree, path)
        self._open().expect(found)
        records = []
        refusals: list[Diagnostic] = []
        for skill in found:
            try:
                records.append(self._record_of(skill))
            except InvalidSource as refused:
                refusals += refused.diagnostics
        if refusals and not records:
            raise InvalidSource(*refusals)
        if not records:
            message = f"{self.origin.provider_id} has no skill in or below `{folder}`"
            hint = "name a folder that has a SKILL.md"
            if plugins := [plugin.name for plugin in plugins_below(tree, path)]:
                hint = f"name one of its plugins, with --from: {some_of(plugins, 30)}"
            raise SkillchopError("not_found", message, hint=hint)
        return records

    def plugin_in(self, folder: str) -> PackageRecord | None:
        """Return the plugin that a folder is, if it is one."""
        plugin = plugin_at(self.tree(), self._in_tree(folder))
        if not plugin:
            return None
        return self._record_of(plugin)

    def plugins_with_more(self, record: PackageRecord) -> list[str]:
        """Return the plugins around a skill that hold it, and more than skills."""
        if record.kind is Kind.PLUGIN:
            return []
        return plugins_around(self.tree(), self._path(record))

    def reviews_of(self, record: Record) -> Sequence[Review]:
        """Return the reviews in `catalog/reviews/`. They were checked when the record was made."""
        listed = REVIEWS.read(record)
        if not listed:
            return ()
        if not listed.items:  # One is damaged, and reading them again says which.
            assert isinstance(record, PackageRecord)
            self._stored_reviews(record.name, self._path(record))
        return [item.review for item in listed.items]

    def collections(self) -> tuple[Collection, ...]:
        """Return the collections that `init` would leave."""
        return self._collections

    def origin_of(self, record: PackageRecord) -> Origin:
        """Return the origin with the skill's folder, and any commit."""
        return replace(self.origin_as_read(), folder=record.source.path or ".")

    def problems_of(self, record: PackageRecord) -> Sequence[Diagnostic]:
        """Return the errors that would keep a publisher from signing this skill."""
        return self._skill_of(record).problems

    def namesakes_of(self, record: PackageRecord) -> list[str]:
        """Return the other folders of this name that hold a public skill of this name."""
        if record.kind is Kind.PLUGIN:
            return []
        tree = self.tree()
        others = [path for path in tree.folders_called([record.id]) if path != self._path(record)]
        tree.expect_headers(others)
        found = map(tree.skill_at, others)
        same = (skill for skill in found if skill.name == record.id and not skill.set_aside)
        return [self._from_address(skill.path) for skill in same]

    def earlier_yank(self, name: str, fingerprint: str, folder: str | None) -> Yank | None:
        """Return the yank of this content, if these are a catalog's sources."""
        return yank_of(self._logs(name, self._in_tree(folder or ".")), fingerprint)

    def signed_route(self) -> str | None:
        """Return the site's address, if these are a catalog's sources."""
        tree = self.tree()
        with suppress(InvalidSource):
            if tree.checkout.yaml_named(SITE) or tree.checkout.yaml_named(REGISTRY):
                return tree.settings.base_url or ""
        return None

    def expect(self, names: Iterable[str] | None, present: Mapping[str, str]) -> int:
        """Fetch these skills' files at once. Only they can tell whether a skill is `present`."""
        tree = self.tree(whole=names is None)
        if names is None:
            if len(tree.folders) >= SKILLS_WORTH_A_WORKER:
                self._examiner.warm_up()
            names = self.skill_names()
        wanted = list(dict.fromkeys(filter(is_package_name, names)))
        tree.expect_headers(tree.folders_called(wanted))
        found = list(filter(None, map(self._named, wanted)))
        self._open().expect(found)
        reviews = [
            path for each in found for path in review_paths(tree.checkout, each.name, each.path)
        ]
        if reviews:
            tree.checkout.expect(reviews)
        return len(found)

    def left_out(self, name: str) -> Sequence[LeftOut]:
        """Return the files in a skill's folder that it does not ship."""
        return self._skill_of(self.skill(name)).left_out

    @cached_property
    def _settings(self) -> Settings:
        """The tree's own settings say what ships, but not what the catalog is called."""
        settings = self.tree().settings
        provider_id = self.origin.provider_id
        title = {settings.languages[0]: provider_id}
        return structs.replace(settings, provider_id=provider_id, title=title, repository_prefix="")

    @cached_property
    def _collections(self) -> tuple[Collection, ...]:
        tree = self.tree()
        outlines = [skill.outline for skill in self._listed_skills()]
        settings = self._settings
        if not settings.repository:
            settings = structs.replace(settings, repository=f"https://{self.origin.provider_id}")
        return collections_after_init(tree.checkout, outlines, settings)

    def _make_index(self) -> UnsignedIndex:
        skills = [*self._listed_skills(), *self._readable(self.plugin_names())]
        tree = self.tree()
        names = [skill.found.name for skill in skills]
        logs = (log_folder(tree.checkout, each.found.name, each.found.path) for each in skills)
        tree.checkout.expect(path for log in logs for path in statement_files(tree.checkout, log))
        return compose_unsigned(
            skills,
            self.collections(),
            self._settings,
            glossary=self._glossary(),
            refused=sorted({*self.skill_names(), *self.plugin_names()}.difference(names)),
            complete=self._completed,
            reviews=self._review_files,
            progress=self._progress,
        )

    def _make_search_index(self) -> BuiltIndex:
        with JobPool(None, self._progress) as pool:
            return index_of_records(self.index(), self._terms, partial(pool.run, quiet=True))

    def _glossary(self) -> tuple[str, ...]:
        """Return the tree's own terms for search, unless their file has a fault."""
        findings = Findings()
        lines = read_glossary(self.tree().checkout, findings)
        if errors_in(findings):
            return ()
        return lines

    def _listed_skills(self) -> list[UnsignedPackage]:
        self.tree()  # Not whole: a repository may hold much else.
        self.expect(None, {})
        return self._readable(self.skill_names())

    def _readable(self, names: Iterable[str]) -> list[UnsignedPackage]:
        found = list(filter(None, map(self._named, names)))
        self._open().expect([each for each in found if each.kind is Kind.PLUGIN])
        packages = []
        for each in found:
            with suppress(InvalidSource):
                packages.append(self._open().read(each))
        return packages

    def _found_at(self, name: str, path: str) -> FoundPackage | None:
        """Return the package of this name in one folder of the tree, whatever its namesakes."""
        tree = self.tree()
        if is_plugin(name):
            first = self._named(name)
            if not first or first.path == path:
                return first
            return next((p for p in tree.plugins if (p.name, p.path) == (name, path)), None)
        if path not in tree.folders:
            return None
        tree.expect([path])
        found = tree.skill_at(path)
        return found if found.name == name else None

    def _named(self, name: str) -> FoundPackage | None:
        if name not in self._by_name:
            self._by_name[name] = self.tree().named(name)
        return self._by_name[name]

    def _open(self, *, whole: bool = False) -> PackageReader:
        if not self._reader:
            self._reader = PackageReader(self._open_tree(whole=whole), self._examiner)
        return self._reader

    def _skill_of(self, record: PackageRecord) -> UnsignedPackage:
        found = self._found_at(record.name, self._path(record))
        assert found
        return self._open().read(found)

    def _record_of(self, found: FoundPackage) -> PackageRecord:
        key = key_of(found)
        if key in self._records:
            return self._records[key]
        skill = self._open().read(found)
        catalog = Catalog(self._settings, (), (), (), ()).with_packages([skill.outline])
        [record] = records_of(catalog, {found.name: skill.files}, {}, {}, ())
        assert isinstance(record, PackageRecord)
        names = map(self.present_name, filter(is_package_name, skill.outline.requires))
        required = tuple(name for name in dict.fromkeys(names) if name and name != found.name)
        extensions = (record.extensions or {}) | REQUIRES.entry(required)
        record = structs.replace(record, extensions=extensions)
        if found.kind is Kind.PLUGIN:
            record = structs.replace(record, skills=self._listed_in(skill.outline))
        self._records[key] = self._completed(record, skill)
        return self._records[key]

    def _listed_in(self, plugin: Package) -> tuple[str, ...]:
        """Return the listed skills that a plugin holds. Another plugin's namesake is none."""
        tree = self.tree()
        files = {file.name: file for file in plugin.files}
        held = set()
        for part in plugin.components:
            if part.kind != ComponentKind.SKILL:
                continue
            found = self._named(part.name)
            if found and not found.set_aside:
                with suppress(InvalidSource):
                    listed = tree.checkout.file(tree.skill_file_of(found), is_skill_file=True)
                    if listed.digest == files[part.file].digest:
                        held.add(found.name)
        return tuple(sorted(held))

    def _completed(self, record: PackageRecord, skill: UnsignedPackage) -> PackageRecord:
        """Return a record with where the skill was really read or imported, and any yank."""
        commit = self.origin_as_read().commit
        path = self._from_address(skill.found.path)
        source = PackageSource(None, path, "committed" if commit else "not_in_git", commit)
        logs = self._logs(skill.found.name, skill.found.path)
        if upstream := self.tree().imports.upstream_of(skill.outline):
            extensions = (record.extensions or {}) | UPSTREAM.entry(structs.asdict(upstream))
            record = structs.replace(record, extensions=extensions)
        record = self._with_reviews(structs.replace(record, source=source), skill)
        return with_yank(record, logs)

    def _with_reviews(self, record: PackageRecord, skill: UnsignedPackage) -> PackageRecord:
        """A record whose reviews cannot all be read lists none, and `reviews_of` then raises."""
        content = skill.files.content(record.kind)
        try:
            stored = self._stored_reviews(skill.found.name, skill.found.path)
        except InvalidSource:
            return with_reviews(record, ListedReviews(content, ()))
        if not stored:
            return record
        self._review_files |= review_files(stored)
        names = dict(self._settings.reviewers)
        return with_reviews(record, listed_reviews(record, content, stored, names))

    def _stored_reviews(self, name: str, path: str) -> list[StoredReview]:
        return read_reviews_in([self.tree().checkout], name, path)

    def _logs(self, name: str, path: str) -> list[Log]:
        """Return where a yank of the skill in this folder of the tree would be."""
        checkout = self.tree().checkout
        return [(checkout, log_folder(checkout, name, path))]

    def _path(self, record: PackageRecord) -> str:
        return self._in_tree(record.source.path)

    def _in_tree(self, folder: str) -> str:
        """A folder's tree is its whole repository, so its paths may start above the address."""
        return normpath(f"./{self.tree().folder}/{folder}")

    def _from_address(self, path: str) -> str:
        return inside(path, self.tree().folder) or "."
