"""How a lock file spells addresses and folders, so that they mean the same on another machine.

| Lock file   | Site          | Repository         | Folder                 | Host           |
|-------------|---------------|--------------------|------------------------|----------------|
| A project's | `vendor/site` | `git+vendor/tools` | `folder:vendor/skills` | `dir:agent`    |
| The user's  | `~/site`      | `git+~/tools`      | `folder:/srv/skills`   | `dir:~/agent`  |

A URL is spelled as everywhere else. `base` is the project, or the user's home. Many entries share
one address, so the answers are cached.
"""

import os
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from skillchop.client.fetchers import is_web
from skillchop.errors import SkillchopError
from skillchop.fs.paths import unportable
from skillchop.hosts import HOSTS, Scope
from skillchop.hosts.table import DIR_PREFIX
from skillchop.model.addresses import FOLDER, REPOSITORY, CatalogKind, kind_of, split_ref, with_ref

_PREFIXES = {CatalogKind.SITE: "", CatalogKind.REPOSITORY: REPOSITORY, CatalogKind.FOLDER: FOLDER}
_FILE_URL = "file://"
_BEFORE_A_DRIVE = re.compile("^/(?=[A-Za-z]:/)")  # As in file:///C:/tools.
_HOME = "~"


@cache
def address_in_file(address: str, base: Path, scope: Scope) -> str | None:
    """Return an address as a project's or the user's lock file holds it, if that can."""
    prefix, place, ref = _parts(address)
    if _is_remote(prefix, place):
        return address
    if prefix == REPOSITORY:
        place = _BEFORE_A_DRIVE.sub("", unquote(place.removeprefix(_FILE_URL)))
    if scope is Scope.USER:
        spelled = prefix + _with_tilde(place, base)
    elif Path(place).is_relative_to(base):
        spelled = prefix + Path(place).relative_to(base).as_posix()
    else:
        return None
    if fault_of(spelled, scope) or kind_of(spelled) is not kind_of(address):
        return None
    return with_ref(spelled, ref)


@cache
def address_here(address: str, base: Path, scope: Scope) -> str:
    """Return what a lock file's address means on this machine."""
    prefix, place, ref = _parts(address)
    if _is_remote(prefix, place):
        return address
    path = base / place
    if scope is Scope.USER:
        path = _without_tilde(place, base)
    if prefix == REPOSITORY:
        return with_ref(prefix + path.as_uri(), ref)
    return prefix + str(path)


def host_in_users_file(host: str, home: Path) -> str:
    """Return a host as the user's lock file holds it."""
    if host in HOSTS:
        return host
    return DIR_PREFIX + _with_tilde(host.removeprefix(DIR_PREFIX), home)


def users_host_here(host: str, home: Path) -> str:
    """Return what a host of the user's lock file means on this machine."""
    if host in HOSTS:
        return host
    return DIR_PREFIX + str(_without_tilde(host.removeprefix(DIR_PREFIX), home))


def is_lockable_host(host: str, scope: Scope) -> bool:
    """Return whether a lock file may name this: a known host, or a folder that it can spell."""
    if host.startswith(DIR_PREFIX):
        return _is_lockable_path(host.removeprefix(DIR_PREFIX), scope)
    return host in HOSTS


@cache
def fault_of(address: str, scope: Scope) -> str | None:
    """Say why a lock file may not hold an address, whose ref is stored apart, or return None."""
    prefix, place, _ = _parts(address)
    if prefix == REPOSITORY and "#" in address:
        return "the address has a `#`, but a ref belongs in `ref`"
    if _is_remote(prefix, place):
        if prefix == REPOSITORY and not _is_plain_git_url(place):
            return "the address is not a plain git URL, with no password or query"
        return None
    is_the_project = bool(prefix) and place == "." and scope is Scope.PROJECT
    if is_the_project or _is_lockable_path(place, scope):
        return None
    if scope is Scope.USER:
        return "the address is neither a URL, nor a path that starts at `~` or the root"
    return "the address is neither a URL nor a folder in the project"


def is_ref(ref: str) -> bool:
    """Return whether git would take this for no more than a name."""
    from skillchop.git.urls import require_valid_ref  # It adds over a tenth to `status`.

    try:
        require_valid_ref(ref)
    except SkillchopError:
        return False
    return True


def _is_plain_git_url(url: str) -> bool:
    from skillchop.git.urls import without_secrets  # It adds over a tenth to `status`.

    try:
        return without_secrets(url) == url.rstrip("/")
    except SkillchopError:
        return False


def _is_lockable_path(path: str, scope: Scope) -> bool:
    if scope is Scope.PROJECT:
        return not unportable(path)
    return "\0" not in path and (os.path.isabs(path) or path.partition("/")[0] == _HOME)


def _with_tilde(path: str, home: Path) -> str:
    if Path(path).is_relative_to(home):
        return (_HOME / Path(path).relative_to(home)).as_posix()
    return path


def _without_tilde(path: str, home: Path) -> Path:
    first, _, rest = path.partition("/")
    if first == _HOME:
        return home / rest
    return Path(path)


def _parts(address: str) -> tuple[str, str, str | None]:
    """Return the prefix that says an address's kind, its URL or path, and its ref."""
    prefix = _PREFIXES[kind_of(address)]
    without_ref, ref = split_ref(address)
    return prefix, without_ref.removeprefix(prefix), ref


def _is_remote(prefix: str, place: str) -> bool:
    if prefix == REPOSITORY:
        is_path = os.path.isabs(place) or place.lower().startswith(("file:", f"{_HOME}/"))
        return ":" in place and not is_path
    return prefix != FOLDER and is_web(place)
