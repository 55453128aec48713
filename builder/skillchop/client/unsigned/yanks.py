"""The yanks in the release log of a catalog's checkout.

No signature is checked: whoever could forge one could as well change the skill, and a yank only
ever keeps content from being installed.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from posixpath import dirname, join

import msgspec
from msgspec import Struct, structs

from skillchop.catalog.files.checkout import Checkout
from skillchop.errors import InvalidSource
from skillchop.formats import json
from skillchop.fs.paths import is_skill_name, parents
from skillchop.model import NOT_DECLARED, Kind
from skillchop.model.layout import file_name
from skillchop.model.records import Changes, ListedRelease, PackageRecord
from skillchop.model.releases import Yank, label_of
from skillchop.package import layout
from skillchop.package.files import PackageFiles
from skillchop.package.release import held_releases

_LOG = "catalog/releases"
Log = tuple[Checkout, str]
"""A checkout, and a package's `log_folder` in it."""


class _Statement(Struct):
    event: str
    fingerprint: str
    date: str = ""
    files: dict[str, str] = {}
    reason: list[tuple[str, str]] = []

    def as_yank(self) -> Yank:
        return Yank(dict(self.reason), purged=False)


class _ReleaseFile(Struct):
    statement: _Statement


class _SkillRelease(Struct):
    files: PackageFiles
    yanking: _Statement | None

    @property
    def yank(self) -> Yank | None:
        if not self.yanking:
            return None
        return self.yanking.as_yank()


def log_folder(checkout: Checkout, name: str, skill_folder: str) -> str:
    """Return where a skill's statements would be: in the nearest release log around it."""
    for above in (skill_folder, *parents(skill_folder)):
        if checkout.is_folder(join(above, _LOG)):
            return join(above, _LOG, file_name(name))
    return join(_LOG, file_name(name))


def statement_files(checkout: Checkout, folder: str) -> list[str]:
    """Return the paths of the statements in a skill's `log_folder`, if one of them is a yank."""
    names = [file for file in checkout.listing(folder) if file.endswith(".json")]
    if not any(".yank." in file for file in names):
        return []
    return [join(folder, file) for file in names]


def with_yank(record: PackageRecord, logs: Sequence[Log]) -> PackageRecord:
    """Return the record as that of a yanked release, if its content is one or holds one."""
    yank = _yanking(logs, record.fingerprint)
    if not yank and record.kind is Kind.PLUGIN:
        yank = _yanking_a_skill_of(record, logs)
    if not yank:
        return record
    version = record.version if record.version != NOT_DECLARED else None
    release = ListedRelease(
        version=record.version,
        label=label_of(version, record.fingerprint),
        fingerprint=record.fingerprint,
        date=yank.date,
        bundle=None,
        powers=record.powers,
        changes=Changes((), (), (), (), ()),
        migrations={},
        yanked=yank.as_yank(),
    )
    return structs.replace(record, status="yanked", released=True, versions=(release,))


def yank_of(logs: Iterable[Log], fingerprint: str) -> Yank | None:
    """Return the yank of a skill's content, which the sources need not have any more."""
    yank = _yanking(logs, fingerprint)
    if not yank:
        return None
    return yank.as_yank()


def _yanking(logs: Iterable[Log], fingerprint: str) -> _Statement | None:
    statements = [each for checkout, folder in logs for each in _statements(checkout, folder)]
    yanks = {each.fingerprint: each for each in statements if each.event == "yank"}
    alike = [each.fingerprint for each in statements if _is_release_of(each, fingerprint)]
    if not alike or any(released not in yanks for released in alike):
        return None
    return yanks[alike[0]]


def _yanking_a_skill_of(plugin: PackageRecord, logs: Iterable[Log]) -> _Statement | None:
    """A plugin may hold a copy of any skill, so the statements of all are looked at."""
    releases = []
    for checkout, own_folder in logs:
        log = dirname(own_folder)
        for name in filter(is_skill_name, checkout.listing(log)):
            statements = _statements(checkout, join(log, name))
            yanks = {each.fingerprint: each for each in statements if each.event == "yank"}
            for statement in statements:
                yanking = yanks.get(statement.fingerprint)
                releases.append(_SkillRelease(PackageFiles(statement.files), yanking))
    held = held_releases({file.path: file.digest for file in plugin.files}, releases)
    return next((release.yanking for release in held if release.yanking), None)


def _statements(checkout: Checkout, folder: str) -> list[_Statement]:
    paths = statement_files(checkout, folder)
    checkout.expect(paths)
    statements = []
    for path in paths:
        with suppress(InvalidSource, ValueError, msgspec.ValidationError):
            document = json.decode(checkout.read(path))
            statements.append(msgspec.convert(document, _ReleaseFile).statement)
    return statements


def _is_release_of(statement: _Statement, fingerprint: str) -> bool:
    """A bundle's fingerprint also covers its tools' contracts, which a repository does not ship."""
    own = {name: digest for name, digest in statement.files.items() if name != layout.TOOLS}
    return fingerprint in (statement.fingerprint, PackageFiles(own).fingerprint)
