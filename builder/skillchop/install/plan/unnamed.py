"""Make the requests for skills that nobody named: those of a folder or a collection, and needs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse

from skillchop.client.catalog import OpenCatalog
from skillchop.diagnostics import counted, some_of
from skillchop.errors import SkillchopError
from skillchop.fs.shell import quote
from skillchop.install.plan import notes
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.notes import Note
from skillchop.install.plan.requests import EVERY_SKILL, ONLY_SKILL, Cause, Offered, Request
from skillchop.install.plan.resolve import Resolver
from skillchop.install.plan.sources import fault_of_one_skill
from skillchop.install.state import requirements
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.lockfile import LockFiles, as_locked
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.selection import Selection
from skillchop.install.state.targets import Target
from skillchop.model import Kind, is_plugin, package_name
from skillchop.model.collections import Collection
from skillchop.model.records import PackageRecord


class SeveralSkills(SkillchopError):
    """The user asked for the one skill of a folder, which has more."""

    def __init__(
        self, request: Request, records: Sequence[PackageRecord], plugins: Sequence[str]
    ) -> None:
        self.request = request
        self.records = records
        names = sorted(record.name for record in records)
        message = f"{request.address} has {counted(len(records), 'skill')}: {some_of(names, 30)}"
        if plugins:
            message += f"; and {counted(len(plugins), 'plugin')}: {some_of(plugins, 30)}"
        super().__init__(
            "missing_context",
            message,
            hint=f"add --all, or name some: `{request.install_command(names[0])}`",
            data={"choices": [*names, *plugins]},
        )


def with_skills_of_folders(requests: Sequence[Request], catalog: OpenCatalog) -> list[Request]:
    """Return the requests with each for a folder replaced by one for its plugin or each skill."""
    expanded = []
    for request in requests:
        if not request.folder:
            expanded.append(request)
            continue
        plugin = request.name == ONLY_SKILL and catalog.plugin_in(request.folder)
        records = [plugin] if plugin else catalog.skills_in(request.folder)
        if request.name == ONLY_SKILL and len(records) > 1:
            raise SeveralSkills(request, records, catalog.plugin_names())
        request = replace(request, if_offered=request.name == EVERY_SKILL)
        for record in records:
            folder = catalog.origin_of(record).folder
            expanded.append(replace(request, name=record.name, folder=folder))
    return expanded


def for_every_skill(request: Request, catalog: OpenCatalog) -> list[Request]:
    """Return the requests of `--all`. A folder without skills is a slip, and not a catalog."""
    names = catalog.skill_names()
    if not names and not catalog.origin.is_signed:
        message = f"{catalog.origin.address} has no skill to install"
        hint = "name a folder or a repository that has a SKILL.md, or build the site first"
        if plugins := catalog.plugin_names():
            hint = f"--all installs no plugins, so name them: {some_of(plugins, 30)}"
        raise SkillchopError("not_found", message, hint=hint)
    return [replace(request, name=name) for name in names]


def with_members(requests: Sequence[Request], resolver: Resolver) -> list[Request]:
    """Return the requests with each group replaced by one request for each member and target."""
    memberships: defaultdict[str, dict[str, None]] = defaultdict(dict)
    first_requests: dict[tuple[str, Target], Request] = {}
    for request in filter(is_group, requests):
        collection = request.name.removeprefix("@")
        for name in _members(request, resolver):
            memberships[name][collection] = None
            for target in request.targets:
                first_requests.setdefault((name, target), request)
    if not memberships:
        return list(requests)

    expanded = []
    for request in filterfalse(is_group, requests):
        name = resolver.present_name(request.name) or request.name
        expanded.append(replace(request, collections=tuple(memberships.pop(name, ()))))
    for (name, target), request in first_requests.items():
        if name in memberships:
            member = replace(request, name=name, collections=tuple(memberships[name]))
            expanded.append(
                replace(member, cause=Cause.COLLECTION, targets=(target,), if_offered=True)
            )
    return expanded


def is_group(request: Request) -> bool:
    """Return whether a request is for an @ID, or for the skills of a plugin."""
    return request.name.startswith("@") or request.cause is Cause.COLLECTION


def _members(request: Request, resolver: Resolver) -> tuple[str, ...]:
    if is_plugin(request.name):
        return resolver.members_of(request.name) or ()
    collection = _collection(request.name, resolver.catalog)
    if not collection.skills:
        message = f"@{collection.id} has no skills, and only skills are installed"
        hint = f"see `skillchop show collection {collection.id}`"
        raise SkillchopError("invalid_input", message, hint=hint)
    return collection.skills


def plugins_besides(requests: Sequence[Request], resolver: Resolver) -> Iterator[Note]:
    """Name the plugins that `--all` leaves out, and one that has more than its @ID brings."""
    named = {request.name for request in requests}
    for request in requests:
        plugins = []
        if request.name == EVERY_SKILL:
            plugins = resolver.catalog.plugin_names()
        elif request.name.startswith("@"):
            record = resolver.skill_named(package_name(Kind.PLUGIN, request.name[1:]))
            if record and len(record.components) > len(record.skills):
                plugins = [record.name]
        if plugins := [name for name in plugins if name not in named]:
            yield notes.PluginsBesides(tuple(plugins), request.targets[0], request.address)


def _collection(word: str, catalog: OpenCatalog) -> Collection:
    for collection in catalog.collections():
        if f"@{collection.id}" == word:
            return collection
    try:
        return catalog.index().collection(word)
    except SkillchopError as missing:  # It has the closest names.
        plugin = package_name(Kind.PLUGIN, word[1:])
        if plugin in catalog.plugin_names():
            missing.hint = f"it is a plugin: name it as {plugin}"
        elif missing.data.get("suggestions") == []:
            address = quote(str(catalog.origin.address))
            missing.hint = f"see `skillchop list collection --from {address}`"
        raise


def from_what_is_there(
    request: Request, locations: Sequence[InstallLocation], resolver: Resolver, consent: Consent
) -> Request:
    """Return the request of a member or a requirement, starting from the version that is there.

    Such a skill is never moved from an exact version, and a requirement keeps the user's edits.
    """
    catalog = resolver.catalog
    own = [each for each in locations if each.receipt and catalog.is_source_of(each.receipt.origin)]
    current: Selection | None = locations[0].entry
    if not current or current.provider_id != catalog.origin.provider_id:
        current = next((location.receipt for location in own), None)
    has_edits = any(location.installed and location.integrity.edits for location in own)
    is_new = not current and not any(location.integrity.present for location in locations)
    keeps_edits = has_edits and request.cause is Cause.REQUIREMENT and not consent.force
    wanted = Offered(current, has_edits=keeps_edits, keeps_yanked=consent.yanked)
    return replace(request, wanted=wanted, is_new=is_new)


def membership_notes(
    installed: Sequence[Receipt], resolver: Resolver, lock_files: LockFiles
) -> Iterator[Note]:
    """Tell of added and dropped members, in each collection that one of `installed` came with."""
    catalog = resolver.catalog
    followed: defaultdict[Target, set[str]] = defaultdict(set)
    for receipt in installed:
        collections = as_locked(receipt, lock_files.entry(receipt.target, receipt.name)).collections
        if collections and catalog.is_source_of(receipt.origin):
            followed[receipt.target].update(collections)
    for target, collections_followed in followed.items():
        skills = requirements.skills_in(target, lock_files.entries(target))
        own = {name: s for name, s in skills.items() if s.provider_id == catalog.origin.provider_id}
        for collection in sorted(collections_followed):
            brought = {name for name, skill in own.items() if collection in skill.collections}
            yield from _changed_members(collection, brought, target, resolver)


def added_skills_notes(
    installed: Sequence[Receipt], resolver: Resolver, lock_files: LockFiles
) -> Iterator[Note]:
    """Tell of the skills that a catalog has besides, where one of `installed` came with --all."""
    catalog = resolver.catalog
    of_all = [
        each for each in installed if each.came_with_all and catalog.is_source_of(each.origin)
    ]
    for target in dict.fromkeys(receipt.target for receipt in of_all):
        present = requirements.skills_in(target, lock_files.entries(target))
        had = set(present).union(*(each.skills for each in present.values()))
        absent = [name for name in catalog.skill_names() if name not in had]
        if added := [name for name in absent if _can_be_installed(name, resolver)]:
            yield notes.SkillsAdded(target, tuple(added), catalog.origin.address)


def _can_be_installed(name: str, resolver: Resolver) -> bool:
    try:
        return resolver.has_offer(name)
    except SkillchopError as error:
        fault_of_one_skill(error)
        return False


def _changed_members(
    collection: str, brought: set[str], target: Target, resolver: Resolver
) -> Iterator[Note]:
    members = resolver.members_of(collection)
    if members is None:
        yield notes.CollectionGone(collection, target)
        return
    if added := [name for name in members if name not in brought and resolver.has_offer(name)]:
        yield notes.MembersAdded(collection, target, tuple(added), resolver.catalog.origin.address)
    if dropped := brought.difference(members):
        yield notes.MembersDropped(collection, target, tuple(sorted(dropped)))
