"""Which relative paths can be published: those that unpack the same on every system."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from posixpath import dirname, join, normpath
from urllib.parse import unquote

from skillchop import limits

SCRIPT_SUFFIXES = (
    *("py", "sh", "bash", "zsh", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "lua", "r", "jl"),
    *("ps1", "psm1", "bat", "cmd", "vbs"),
)
# How hosts and authors write the skill's own folder: `{baseDir}/`, `${CLAUDE_SKILL_DIR}/`.
SKILL_VARIABLE = re.compile(
    r"(?i)^(?:\$\{?|\{\{?|<)(?:baseDir|(?:claude_)?skill[_-]?(?:dir|root))(?:\}\}?|>)?/+"
)
_ON_ANOTHER_SITE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]')
_UNDECODABLE = re.compile("[\ud800-\udfff]")
_DEVICE = re.compile(r"(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]) *(\.|$)", re.IGNORECASE)
# Nearly every path is as plain as this, and breaks none of the rules.
_PLAIN_NAME = r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\b)[\w.+-]++(?<!\.)"
_PLAIN_PATH = re.compile(rf"{_PLAIN_NAME}(?:/{_PLAIN_NAME})*+", re.ASCII)


def unportable(path: str) -> str | None:
    """Say why `path` is not safe to create under a folder, or return None."""
    if len(path) <= limits.FILE_NAME_BYTES and _PLAIN_PATH.fullmatch(path):
        return None
    if _UNDECODABLE.search(path):
        return "its name is not UTF-8"
    if match := _FORBIDDEN.search(path):
        return f"Windows cannot create a name with {match[0]!r}"
    if len(path.encode()) > limits.PATH_BYTES:
        return f"its path is longer than {limits.PATH_BYTES:,} bytes"
    for part in path.split("/"):
        if part in ("", ".", ".."):
            return "it is not a plain path inside its folder"
        if part.endswith((".", " ")):
            return "Windows cannot create a name that ends in a dot or a space"
        if _DEVICE.match(part):
            return f"Windows reserves the name {part!r} for a device"
        if len(part.encode()) > limits.FILE_NAME_BYTES:
            return f"a name in it is longer than {limits.FILE_NAME_BYTES} bytes"
    return None


def is_skill_name(name: str) -> bool:
    """Return whether `name` is valid: it names a folder, and stands unquoted in commands."""
    well_formed = re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) and len(name) <= limits.NAME_LENGTH
    return bool(well_formed) and not unportable(name)


def unfit_as_id(name: str) -> str | None:
    """Say why `name` cannot be the folder of an entry's page, or return None."""
    if folded(name) == "index.html":
        return "the list's own page has that name"
    return unportable(name)


def is_id(name: str) -> bool:
    """Return whether `name` is an id: up to 128 letters, digits and `._-` that name a folder."""
    return bool(re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}", name)) and not unfit_as_id(name)


def is_pattern(text: str) -> bool:
    """Return whether a name or a path has a wildcard."""
    return "*" in text or "?" in text or "[" in text


def folded(path: str) -> str:
    """Return the form in which macOS and Windows compare names."""
    return unicodedata.normalize("NFC", path).casefold()


def clashes(paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each file path that cannot exist beside an earlier file or folder, with that one."""
    seen: dict[str, tuple[str, bool]] = {}
    for path in paths:
        for name, is_file in [*((folder, False) for folder in parents(path)), (path, True)]:
            earlier = seen.get(folded(name))
            if earlier and (is_file or earlier != (name, False)):
                yield path, earlier[0]
                break
            seen[folded(name)] = name, is_file


def parents(path: str) -> Iterator[str]:
    """Yield `a/b` and then `a`, for `a/b/c`."""
    while path := path.rpartition("/")[0]:
        yield path


def with_parents(path: str) -> tuple[str, ...]:
    """Return a path, and then each folder around it. The last is the root, which is `""`."""
    return (path, *parents(path), "")


def inside(path: str, folder: str) -> str | None:
    """Return `path` relative to `folder`, or None if it is outside. The root is `""`."""
    if not folder:
        return path
    if path.startswith(f"{folder}/"):
        return path[len(folder) + 1 :]
    return None


def local_target(address: str) -> str | None:
    """Return the path in a link's address; None if it leads to another site or within the page."""
    if address.startswith("#") or _ON_ANOTHER_SITE.match(address):
        return None
    path = address.partition("?")[0].partition("#")[0]
    return unquote(path).replace("\\", "/") or None


def resolve_link(
    document_path: str, address: str, repository_prefix: str, skill_folder: str | None = None
) -> str | None:
    """Return the path, from the catalog's root, that a link in a document means; else None."""
    target = local_target(address)
    if not target:
        return None
    variable = SKILL_VARIABLE.match(target)
    if variable and skill_folder is not None:
        return normpath(join(skill_folder, target[variable.end() :]))
    path = normpath(join(dirname(document_path), target))
    if not path.startswith("/"):
        return path
    path = path.lstrip("/")  # As on GitHub, it starts at the root of the repository.
    return inside(path, repository_prefix[:-1]) or "../" * repository_prefix.count("/") + path
