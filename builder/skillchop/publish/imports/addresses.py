"""Tell what a source's address means, and which form of it may be recorded or published."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from skillchop.catalog.groups.manifests import text_in
from skillchop.catalog.imports import Import, SourceKind
from skillchop.catalog.plugins.find import PluginElsewhere
from skillchop.client.addresses import ON_GITHUB, parse_address
from skillchop.client.fetchers import origin_of
from skillchop.errors import SkillchopError
from skillchop.formats import json
from skillchop.fs.paths import unportable
from skillchop.git.fetch import Remotes, is_commit_id
from skillchop.git.remotes import forge_address, is_on_a_forge
from skillchop.git.urls import require_valid_ref, without_secrets
from skillchop.model.addresses import FOLDER, REPOSITORY, CatalogKind, kind_of, split_ref, with_ref
from skillchop.package.plugin import path_from_root

_KINDS: dict[CatalogKind, SourceKind] = {
    CatalogKind.SITE: "catalog",
    CatalogKind.REPOSITORY: "git",
    CatalogKind.FOLDER: "folder",
}
_IN_GIT = ("github", "url", "git-subdir")
_SCHEME_AND_HOST = re.compile(r"([a-z+]+)://[^/]*")
_SECURE_SCHEMES = ("https", "ssh", "git+ssh")
_FORMS = "name a git URL, OWNER/REPO on GitHub, a folder, or the address of a catalog"


@dataclass(frozen=True)
class Address:
    """Where skills come from."""

    kind: SourceKind
    recorded: str
    """Without credentials: the only form that is stored, logged or shown."""
    location: str = field(repr=False)
    """What is opened: a URL as it was typed, or an absolute path."""
    ref: str | None = None
    folder: str = ""
    """The folder of a repository whose page was pasted, or to which a marketplace points."""
    marketplace_entry: str | None = None
    """What that marketplace says of the plugin there, as JSON."""

    def __post_init__(self) -> None:
        if self.ref is None:
            return
        require_valid_ref(self.ref)
        if self.kind != "git":
            raise _invalid(f"{self.recorded} is not a git repository", "name no ref")

    @property
    def stored(self) -> str:
        """A repository or a folder as `model.addresses` spells it."""
        if self.kind != "git":
            return FOLDER + self.location
        url = Path(self.location).as_uri() if os.path.isabs(self.location) else self.recorded
        return with_ref(REPOSITORY + url, self.ref)

    @property
    def on_a_forge(self) -> str | None:
        """The web address, if it is a public forge's. Any other could tell of a private host."""
        if os.path.isabs(self.location):
            return None
        return forge_address(self.recorded)

    @property
    def may_be_a_site(self) -> bool:
        """Whether a catalog could be published at what was taken for a git URL."""
        is_plain_url = self.location.rstrip("/") == self.recorded
        is_git = self.ref or self.on_a_forge or self.recorded.endswith(".git")
        return is_plain_url and origin_of(self.recorded) is not None and not is_git


def parse(typed: str, root: Path, ref: str | None, remotes: Remotes) -> Address:
    """Return the address that a user means, with two guesses that `install` does not make.

    `OWNER/REPO` is on GitHub unless there is such a folder, and any web address may be git's.
    """
    typed = typed.strip()
    folder = Path(os.path.expanduser(typed.removeprefix(FOLDER)))
    if typed and os.path.isdir(folder):
        kind = kind_of(parse_address(os.path.join(os.curdir, folder), remotes, ref).address)
        return Address(_KINDS[kind], _recorded_path(folder, root), str(folder.resolve()), ref)
    if ON_GITHUB.fullmatch(typed):
        typed = f"github:{typed}"
    elif is_on_a_forge(f"https://{typed}"):
        typed = f"https://{typed}"
    elif not re.search("[:@]", typed):
        raise SkillchopError("not_found", f"there is no folder {typed}", hint=_FORMS)
    if not typed.startswith((REPOSITORY, "github:")):
        _recorded_url(typed)
        typed = REPOSITORY + typed
    parsed = parse_address(typed, remotes, ref)
    url, ref = split_ref(parsed.address)
    repository = remotes.at(url.removeprefix(REPOSITORY))
    below = parsed.folder if parsed.folder != "." else None
    return Address("git", repository.url, repository.remote.typed, ref, below or "")


def address_of(entry: Import, root: Path, ref: str | None = None) -> Address:
    """Return the address of an entry. The file may come with a clone, so it is checked again."""
    written = entry.address
    ref = ref or entry.ref
    if entry.marketplace_entry:
        url = _recorded_url(written)
        folder = path_from_root(entry.path)
        return Address(entry.kind, url, written, ref, folder, entry.marketplace_entry)
    if re.match(r"[./\\~]|[A-Za-z]:[/\\]", written) or not re.search("[:@]", written):
        location = os.path.realpath(root / os.path.expanduser(written))
        return Address(entry.kind, written, location, ref)
    return Address(entry.kind, _recorded_url(written), written, ref)


def address_of_plugin(plugin: PluginElsewhere, marketplace: Address) -> Address:
    """Return the repository of a plugin that a marketplace lists, if it may be fetched. Or raise.

    The marketplace may be a stranger's, so its words never pass through `parse`, which takes a
    folder or the name of an added catalog for an address.
    """
    source = plugin.source
    if isinstance(source, str):
        source = {"source": "url", "url": source}

    def refused(reason: str) -> SkillchopError:
        message = f"{plugin.entry.path} says that plugin:{plugin.id} {reason}"
        hint = "find its repository or folder yourself, and import it from there"
        return SkillchopError("invalid_input", message, hint=hint)

    kind = text_in(source, "source")
    if kind not in _IN_GIT:
        raise refused(f"has a source of the kind `{kind or ''}`, which is no git repository")
    written = text_in(source, "repo") or text_in(source, "url") or ""
    if ON_GITHUB.fullmatch(written):
        written = f"https://github.com/{written.removesuffix('.git')}"
    url = without_secrets(written)
    if not url or not _may_be_fetched(url, marketplace):
        raise refused("is at an address that is neither https nor ssh")
    commit = text_in(source, "sha")
    if commit and not is_commit_id(commit.lower()):
        raise refused("is at a `sha` that is no whole commit id")
    folder = path_from_root(text_in(source, "path") or ".")
    if folder and unportable(folder):
        raise refused("is at a `path` that is not within its repository")
    ref = commit.lower() if commit else text_in(source, "ref")
    fields = {key: value for key, value in plugin.entry.fields.items() if key != "source"}
    return Address("git", url, url, ref, folder, marketplace_entry=json.encode(fields).decode())


def _may_be_fetched(url: str, marketplace: Address) -> bool:
    """Plain http is no weaker only on the server from which the marketplace came that way."""
    server = _SCHEME_AND_HOST.match(url)
    if not server:
        return True  # It is USER@HOST:PATH, which means ssh.
    if server[1] == "http":
        return marketplace.recorded.startswith(f"{server[0]}/")
    return server[1] in _SECURE_SCHEMES


def _recorded_url(typed: str) -> str:
    if recorded := without_secrets(typed):
        return recorded
    raise _invalid("the source's address is of no known form", _FORMS)


def _recorded_path(folder: Path, root: Path) -> str:
    """A relative path then starts at the catalog, and none names the user's home folder."""
    real = folder.resolve()
    home = Path.home().resolve()
    if not folder.is_absolute() and real.anchor == root.resolve().anchor:
        relative = Path(os.path.relpath(real, root.resolve())).as_posix()
        return relative if relative.startswith("..") else f"./{relative}"
    if real.is_relative_to(home):
        return f"~/{real.relative_to(home).as_posix()}"
    return real.as_posix()


def _invalid(message: str, hint: str) -> SkillchopError:
    return SkillchopError("invalid_input", message, hint=hint)
