"""Turn an address as a user types it into its stored spelling, which `model.addresses` describes.

The form of the address decides its kind, and a server's answer never does.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from skillchop.client.fetchers import is_web, site_address
from skillchop.client.state import catalogs, pins
from skillchop.errors import SkillchopError
from skillchop.fs import shell
from skillchop.fs.files import real_path
from skillchop.git.fetch import RemoteRepository, Remotes
from skillchop.git.remotes import is_on_a_forge
from skillchop.git.urls import require_valid_ref, without_secrets
from skillchop.model import ENTRY_FILE, layout
from skillchop.model.addresses import FOLDER, REPOSITORY, CatalogKind, kind_of, split_ref, with_ref

ON_GITHUB = re.compile(r"[A-Za-z0-9][\w-]*/\.?\w[\w.-]*", re.ASCII)
_SHORTHAND = "github:"
_GIT_SCHEME = re.compile(r"(?i)(ssh|git|file)://")
# GitLab, whose groups nest, ends a repository's path with `/-/`. Other forges have two segments.
_GITLAB_PAGE = re.compile(r"(https?://.+?)/-/(?:tree|blob)/([^/?#][^?#]*).*")
_PAGE = re.compile(
    r"(https?://[^/]+/[^/]+/[^/]+)/(?:tree|blob|src/(?:branch|tag|commit)|src)/([^/?#][^?#]*).*"
)
# Where a forge serves files as they are, which may be those of a signed site.
_RAW_FILES = re.compile(r"https?://[^/]+/(?:.+?/-|(?:datasets/)?[^/]+/[^/]+)/(?:raw|resolve)/")
_PLACE_IN_A_PAGE = re.compile(r"\?.*|#readme$")
_FORMS = "name an added catalog, a folder, an https:// address, a git URL, or github:OWNER/REPO"


@dataclass(frozen=True)
class TypedAddress:
    """What a user's address means."""

    address: str
    """The stored spelling."""
    folder: str | None = None
    """The folder that a repository's page shows, which is `.` at the top."""


def parse_address(typed: str, remotes: Remotes, ref: str | None = None) -> TypedAddress:
    """Return what an address or an added catalog's name means. Only `remotes` gets a password.

    A repository is asked only where a page's address does not tell its ref from its folder.
    """
    typed = typed.strip()
    if ref is not None:
        require_valid_ref(ref)
    added = catalogs.address_of(typed)
    if added != typed:
        address = _added(added, ref)
    elif _is_repository(typed):
        return _repository(typed, remotes, ref)
    elif is_web(typed):
        address = site_address(typed)
    else:
        address = _local(typed, has_ref=ref is not None)
    if ref is not None and kind_of(address) is not CatalogKind.REPOSITORY:
        message = f"{address} is a signed site, which has no refs"
        hint = "leave out --ref; for a repository, start its address with git+"
        raise SkillchopError("invalid_input", message, hint=hint)
    return TypedAddress(with_ref(address, ref))


def checkout_at(address: str) -> Path | None:
    """Return the folder of a stored address, if it is a catalog's checkout."""
    folder = Path(address.removeprefix(FOLDER))
    if kind_of(address) is CatalogKind.FOLDER and catalogs.holds_sources(folder):
        return folder
    return None


def no_catalog(typed: str, reason: str) -> SkillchopError:
    """Return the error for an address at which there is no catalog."""
    hint = "name the root of a built site, such as https://HOST/PATH/ or dist/site"
    if is_web(typed) and not is_on_a_forge(typed):
        hint += f"; if it is a git repository, write git+{typed.rstrip('/')}"
    elif not is_web(typed) and not os.path.isdir(typed):
        hint = catalogs.name_hint(typed, otherwise=_FORMS)
        if ON_GITHUB.fullmatch(typed):
            hint = f"correct the path; for the repository on GitHub, write {_SHORTHAND}{typed}"
        elif is_on_a_forge(f"https://{typed}"):
            hint = f"for the repository, write {shell.quote(f'https://{typed}')}"
    return SkillchopError("not_found", f"there is no catalog at {typed}: {reason}", hint=hint)


def _added(address: str, ref: str | None) -> str:
    """An added catalog keeps its kind, whatever its address would be taken for today."""
    if ref is None:
        return address
    if kind_of(address) is CatalogKind.FOLDER:
        return _local(address, has_ref=True)
    return split_ref(address)[0]


def _is_repository(typed: str) -> bool:
    if typed.startswith(FOLDER):
        return False
    if typed.startswith((REPOSITORY, _SHORTHAND)) or _GIT_SCHEME.match(typed):
        return True
    if not is_web(typed):
        if typed.lower().startswith(("http:", "https:")):  # A mistyped URL is no host for ssh.
            return False
        is_scp_form = without_secrets(typed.partition("#")[0]) is not None
        return is_scp_form and not os.path.exists(typed)
    if not typed.lower().startswith(("http://", "https://")):
        return False
    url = re.sub(r"(?<=://)[^/]*@|[?#].*", "", typed).rstrip("/").lower()
    is_on_the_web = is_on_a_forge(url) and not _RAW_FILES.match(url)
    if not (url.endswith(".git") or is_on_the_web or _GITLAB_PAGE.fullmatch(url)):
        return False
    pinned = (address for pin in pins.load() for address in pin.addresses)
    return not any(address.rstrip("/").lower() == url for address in pinned)


def _repository(typed: str, remotes: Remotes, ref: str | None) -> TypedAddress:
    url = typed.removeprefix(REPOSITORY)
    if url.startswith(_SHORTHAND):
        name, mark, fragment = url.removeprefix(_SHORTHAND).partition("#")
        url = _on_github(name) + mark + fragment
    recorded = without_secrets(url) or ""  # A `#` in a password must not pass for a ref's.
    is_on_the_web = "/-/" in recorded or is_on_a_forge(recorded)
    page = _GITLAB_PAGE.fullmatch(url)
    if not page and "gitlab.com/" not in recorded:
        page = _PAGE.fullmatch(url)
    if page and is_on_the_web:
        repository = remotes.at(page[1])
        shown, folder = _ref_and_folder(repository, unquote(page[2]))
        return TypedAddress(with_ref(REPOSITORY + repository.url, ref or shown), folder)
    if is_on_the_web and not typed.startswith(REPOSITORY):
        url = _PLACE_IN_A_PAGE.sub("", url)
    url, _, fragment = url.partition("#")
    if fragment:
        require_valid_ref(fragment)
    if os.path.isdir(url):
        url = real_path(Path(url)).as_uri()
    return TypedAddress(with_ref(REPOSITORY + remotes.at(url).url, ref or fragment))


def _on_github(name: str) -> str:
    name = name.rstrip("/").removesuffix(".git")
    if not ON_GITHUB.fullmatch(name):
        message = "that is not the name of a repository on GitHub"
        hint = "write github:OWNER/REPO, or paste the address of a skill's page"
        raise SkillchopError("invalid_input", message, hint=hint)
    return f"https://github.com/{name}"


def _ref_and_folder(repository: RemoteRepository, rest: str) -> tuple[str | None, str]:
    """Split what follows `/tree/`. A ref may hold slashes, so the longest that exists is meant."""
    segments = [segment for segment in rest.split("/") if segment]
    if len(segments) > 1 and segments[-1].lower() == ENTRY_FILE.lower():
        segments.pop()
    length = next(
        (n for n in range(len(segments), 1, -1) if repository.full_name("/".join(segments[:n]))), 1
    )
    ref = "/".join(segments[:length])
    require_valid_ref(ref)
    folder = "/".join(segments[length:]) or "."
    if ref == "HEAD":
        return None, folder
    return ref, folder


def _local(typed: str, *, has_ref: bool) -> str:
    path = typed.removeprefix(FOLDER)
    folder = real_path(Path(os.path.expanduser(path)))
    if folder.name == ENTRY_FILE and os.path.isfile(folder):  # As a forge's page of that file.
        folder = folder.parent
    is_site = not typed.startswith(FOLDER) and _is_site(folder)
    if is_site:
        return str(folder)
    if not path or not os.path.isdir(folder):
        raise no_catalog(re.sub(r"^[^/]*:.*@", "", path), "it is not a folder")
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    if has_ref and not (is_bare or (folder / ".git").exists()):
        message = f"{folder} is not the top of a git repository, so it has no refs"
        hint = "leave out --ref, or name the repository's own folder"
        raise SkillchopError("invalid_input", message, hint=hint)
    if is_bare or has_ref:
        return REPOSITORY + folder.as_uri()
    return FOLDER + str(folder)


def _is_site(folder: Path) -> bool:
    """A pin counts too, or else deleting a site's root would make its folder unsigned."""
    if any(os.path.exists(folder / root) for root in (layout.SIGNED_ROOT, layout.ROOT)):
        return True
    return any(str(folder) in pin.addresses for pin in pins.load())
