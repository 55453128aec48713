"""What skillchop placed where. Whether a skill is enabled or intact is read from its folder."""

import logging
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

from skillchop.errors import SkillchopError
from skillchop.formats import stored
from skillchop.fs import environment
from skillchop.fs.files import digest_of, hex_of
from skillchop.fs.paths import is_skill_name
from skillchop.hosts import Scope
from skillchop.install.state.selection import Selection, twin_of
from skillchop.install.state.targets import Target, current_project
from skillchop.model import Kind, is_package_name, package_name
from skillchop.model.citations import Citation
from skillchop.model.layout import file_name
from skillchop.model.powers import Power
from skillchop.policy.dossier import Dossier

_log = logging.getLogger(__name__)
Unreadable = tuple[str, SkillchopError]
"""A skill's name, and why its receipt cannot be read."""


@dataclass(frozen=True)
class Standing:
    """What its catalog said of a version when it was last read."""

    released: bool
    notice: str | None
    """That it is yanked, retired or gone."""
    read_on: str | None
    releases: dict[str, str]
    """The fingerprint of each released version that has been installed here."""
    bundle: str | None = None
    """The digest of its download. Unlike the fingerprint, that covers modes and the licence."""
    offered_at: str | None = None
    """The catalog's revision, if that offers this version and has no notice about it."""
    yanked: bool = False
    dated: str | None = None
    """The day of the state that was read: of its signed root, or of its commit."""
    dossier: Dossier | None = None
    """Its reviews, and all else that a policy asks. None if its catalog did not tell."""
    citation: Citation | None = None
    """Kept for a skill that has tools, so that their runs can be cited offline."""

    @property
    def is_yanked(self) -> bool:
        """Whether its publisher withdrew it. A receipt of 0.2.0 says so only in its notice."""
        return self.yanked or (self.notice or "").startswith("yanked:")


NEVER_READ = Standing(released=False, notice=None, read_on=None, releases={})


@dataclass(frozen=True, kw_only=True)
class Receipt(Selection):
    """The record of one skill that was installed in one target."""

    name: str
    target: Target
    powers: tuple[Power, ...]
    digests: dict[str, str]
    executables: tuple[str, ...]
    standing: Standing = field(compare=False)
    recalled: bool = False
    """It was disabled because of a yank, so a good version enables it again."""
    yank_accepted: bool = False
    """The user named this skill, and said to keep this version although it is yanked."""
    personal: bool = False
    """`sync --host` placed it. It follows the skill's lock entry, which does not name its host."""
    came_with_all: bool = False
    """The user asked for all of its catalog, so `update` names the skills that are added there."""
    link: str | None = None
    """The user's own folder, if only a link to it was placed. The rest is as of that day."""

    def __post_init__(self) -> None:
        if not is_package_name(self.name) or {*self.executables} - self.digests.keys():
            raise ValueError("it holds no skill's name, or an executable that is not its file")
        if not all(map(is_package_name, (*self.requires, *self.skills))):
            raise ValueError("it requires or holds what is no skill's name")
        if self.link is not None and ("\0" in self.link or not os.path.isabs(self.link)):
            raise ValueError("it links to no absolute folder")

    def is_same_as(self, other: "Receipt | None") -> bool:
        """Return whether the two are equal even in their standing, which `==` leaves out."""
        return other is not None and self == other and self.standing == other.standing

    def with_standing(self, standing: Standing) -> Self:
        """Return the receipt with a newer standing, keeping what that does not know."""
        if self.standing.is_yanked and not standing.is_yanked:  # No yank is ever taken back.
            standing = replace(standing, notice=self.standing.notice, yanked=True)
        releases = standing.releases | self.standing.releases
        bundle = standing.bundle or self.standing.bundle
        dossier = standing.dossier or self.standing.dossier
        citation = standing.citation or self.standing.citation
        standing = replace(
            standing, releases=releases, bundle=bundle, dossier=dossier, citation=citation
        )
        return replace(self, standing=standing)


def load(target: Target, name: str) -> Receipt | None:
    """Return a skill's receipt for this target, or for another that shares its folder."""
    if receipt := _load(_path(target, name)):
        return receipt
    return next((shared for shared in named(name) if shared.target.key == target.key), None)


def save(receipt: Receipt) -> None:
    """Store a receipt. It is as durable as the skill's files."""
    _log.debug("save the receipt of %s in %s", receipt.name, receipt.target.folder)
    stored.save(_path(receipt.target, receipt.name), receipt, flush=False)


def remove(receipt: Receipt) -> None:
    """Delete a skill's receipts for every target that shares this folder."""
    _log.debug("remove the receipt of %s in %s", receipt.name, receipt.target.folder)
    for other in named(receipt.name):
        if other.target.key == receipt.target.key:
            _path(other.target, other.name).unlink(missing_ok=True)


def named(name: str) -> list[Receipt]:
    """Return the readable receipts of this name, in every folder and project of this machine."""
    return _read_all([name])[0]


def in_target(target: Target, names: Iterable[str] | None = None) -> list[Receipt]:
    """Return the readable receipts of the skills in one folder: all, or those with these names."""
    if names is not None:
        names = filter(is_package_name, names)
    readable, _ = _read_all(names)
    return [receipt for receipt in readable if receipt.target.key == target.key]


def has_plugins() -> bool:
    """Return whether any plugin is installed on this machine. No receipt is read."""
    pattern = f"*/{file_name(package_name(Kind.PLUGIN, '*'))}.json"
    return any((environment.data_folder() / "receipts").glob(pattern))


def select(
    names: Sequence[str] = (),
    hosts: Sequence[str] = (),
    scope: Scope | None = None,
    *,
    optional: Collection[str] = (),
    everywhere: bool = False,
) -> tuple[list[Receipt], list[Unreadable]]:
    """Return the user's and this project's receipts that match, and those that cannot be read.

    Each of `names`, which may be an @ID, must select something unless it is `optional`. With
    `everywhere`, so do the receipts of all other projects that are still there.
    """
    project = current_project()
    if names and all(map(is_skill_name, names)):
        readable, unreadable = _read_all(names)
    else:
        readable, unreadable = _read_all(None)
        unreadable = [(name, error) for name, error in unreadable if not names or name in names]

    @cache
    def is_wanted(target: Target) -> bool:
        is_elsewhere = target.project and target.place != project
        if is_elsewhere and not (everywhere and target.place.is_dir()):
            return False
        return scope in (None, target.scope) and (not hosts or any(map(target.is_read_as, hosts)))

    matching = [receipt for receipt in readable if is_wanted(receipt.target)]
    if names:
        matching = [each for each in matching if each.selectors(each.name).intersection(names)]
    unknown = set(names).difference(optional, dict(unreadable))
    for receipt in matching:
        unknown -= receipt.selectors(receipt.name)
    if unknown:
        others = [receipt for receipt in _read_all(None)[0] if is_wanted(receipt.target)]
        raise _not_installed(sorted(unknown), names, others)
    # A project that was moved and linked to can have receipts under both paths. The real one wins.
    matching.sort(key=lambda receipt: receipt.target.project == str(project))
    unique = {}
    for receipt in matching:
        target = receipt.target
        unique[receipt.name, target.scope, target.host, target.key] = receipt
    return [unique[key] for key in sorted(unique)], unreadable


def require_one_catalog(names: Sequence[str], selected: Sequence[Receipt]) -> None:
    """Raise if an @ID means a collection of each of several catalogs."""
    for name in names:
        providers = {each.provider_id for each in selected if each.collections_among([name])}
        if len(providers) > 1:
            choices = [f"{provider_id}/{name}" for provider_id in sorted(providers)]
            message = f"`{name}` is installed from several catalogs"
            hint = f"say which: {' or '.join(choices)}"
            raise SkillchopError("missing_context", message, hint=hint, data={"choices": choices})


def _not_installed(
    unknown: Sequence[str], names: Sequence[str], installed: Sequence[Receipt]
) -> SkillchopError:
    """Return the error for the `unknown` among the names, with the word that may be meant."""
    known = {word for receipt in installed for word in receipt.selectors(receipt.name)}
    hint = "see `skillchop status`; in a fresh clone, run `skillchop sync` first"
    if bare := [name.partition("/")[2] for name in names if "/" in name]:
        hint = f"name an installed skill without its catalog: {' '.join(bare)}"
    elif (twin := twin_of(unknown[0].removeprefix("@"))) in known:
        hint = f"did you mean `{twin}`?"
    listed = ", ".join(f"`{name}`" for name in unknown)
    return SkillchopError("not_found", f"skillchop has not installed {listed} here", hint=hint)


def _read_all(names: Iterable[str] | None) -> tuple[list[Receipt], list[Unreadable]]:
    readable, unreadable = [], []
    targets: dict[Target, Target] = {}  # Equal ones are shared, and resolve their links once.
    for path in _files(names):
        try:
            if receipt := _load(path):
                target = targets.setdefault(receipt.target, receipt.target)
                readable.append(replace(receipt, target=target))
        except SkillchopError as error:
            unreadable.append((path.stem.replace(".", ":"), error))
    return readable, unreadable


def _files(names: Iterable[str] | None) -> list[Path]:
    root = os.path.join(environment.data_folder(), "receipts")
    if names is None:
        return sorted(Path(root).glob("*/*.json"), key=str)
    if not os.path.isdir(root):
        return []
    folders = sorted(os.listdir(root))
    stems = map(file_name, dict.fromkeys(names))
    paths = (f"{root}/{folder}/{stem}.json" for stem in stems for folder in folders)
    return [Path(path) for path in paths if os.path.lexists(path)]


def _path(target: Target, name: str) -> Path:
    # By the folder as it is named, so that receipts survive its move behind a link.
    return _folder_of(target.folder, environment.data_folder()) / f"{file_name(name)}.json"


@cache
def _folder_of(target_folder: str, data_folder: Path) -> Path:
    return data_folder / "receipts" / hex_of(digest_of(os.fsencode(target_folder)))[:24]


def _load(path: Path) -> Receipt | None:
    hint = "delete it, and install the skill again: a folder that is intact is adopted as it is"
    try:
        return stored.load(path, Receipt, if_damaged=hint)
    except OSError as error:
        message = f"{path} cannot be read: {error.strerror or error}"
        hint = f"check its permissions, or {hint}"
    raise SkillchopError("skillchop.io_error", message, hint=hint, resolution="recover")
