"""Name what a host's settings enable. No value is ever shown, since it may hold a secret.

Hosts copy each other's keys, so one list of keys serves them all.
"""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from skillchop import limits
from skillchop.hosts.loads import LoadKind

# Each of these holds its entries by name, or as a list of names.
_KIND_BY_KEY = {
    "command": LoadKind.COMMAND,
    "agent": LoadKind.AGENT,
    "hooks": LoadKind.HOOK,
    **dict.fromkeys(("enabledPlugins", "plugin", "plugins", "packages"), LoadKind.PLUGIN),
    **dict.fromkeys(("extraKnownMarketplaces", "marketplaces"), LoadKind.SOURCE),
    **dict.fromkeys(("mcpServers", "amp.mcpServers", "mcp_servers", "mcp"), LoadKind.SERVER),
    **dict.fromkeys(("servers", "lspServers", "lsp"), LoadKind.SERVER),
}
# Each of these names one program, which the host runs unasked.
_PROGRAM_KEYS = (
    *("statusLine", "fileSuggestion", "apiKeyHelper", "otelHeadersHelper"),
    *("awsAuthRefresh", "awsCredentialExport", "notify"),
)
# Most hosts take JSON with comments, and with a comma after the last item.
_TEXT = r'("(?:[^"\\]|\\.)*+"?)'
_TEXT_OR_COMMENT = re.compile(rf"{_TEXT}|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TEXT_OR_LAST_COMMA = re.compile(rf"{_TEXT}|,(?=\s*[]}}])")
# tomllib's memory grows with the square of the parts of a key: 40 KB of `a.a.a` take a gigabyte.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{limits.DATA_DEPTH}}}")
_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/]*@|\?.*")
_NO_CHARACTER = re.compile(r"[\0\ud800-\udfff]")  # Only JSON can spell these.


class Setting(NamedTuple):
    """One thing that a file of settings enables."""

    kind: LoadKind
    name: str
    is_skills_folder: bool = False
    """Whether the name is the path of one more folder of skills."""


def enabled_by(text: str, file_name: str) -> list[Setting]:
    """Return what a file of settings enables. Raise ValueError if it cannot be parsed."""
    settings = _parse(text, file_name.lower())
    enabled = [Setting(LoadKind.HOOK, key) for key in _PROGRAM_KEYS if settings.get(key)]
    for key, kind in _KIND_BY_KEY.items():
        enabled += [Setting(kind, name) for name in _names_in(settings.get(key), kind)]
    skills = settings.get("skills")
    if not isinstance(skills, dict):
        skills = {"paths": skills}
    for path in _texts_in(skills.get("paths")):
        enabled.append(Setting(LoadKind.SOURCE, path, is_skills_folder=True))
    enabled += [Setting(LoadKind.SOURCE, url) for url in _texts_in(skills.get("urls"))]
    return [each._replace(name=_NO_CHARACTER.sub("\ufffd", each.name)) for each in enabled]


def _parse(text: str, file_name: str) -> dict[str, Any]:
    is_toml = file_name.endswith(".toml")
    if is_toml and _DEEP_KEY.search(text):
        raise ValueError("it is nested too deeply")
    try:
        if is_toml:
            return tomllib.loads(text)
        plain = _TEXT_OR_LAST_COMMA.sub(r"\1", _TEXT_OR_COMMENT.sub(r"\1", text))
        settings = json.loads(plain.strip() or "{}")
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(settings, dict):
        raise ValueError("it is not an object")
    # A file of only hooks, or of only servers, may hold them without a key around them.
    if settings.keys().isdisjoint(_KIND_BY_KEY):
        if "hooks" in file_name:
            return {"hooks": settings}
        if "mcp" in file_name:
            return {"mcp": settings}
    return settings


def _names_in(entries: object, kind: LoadKind) -> Iterator[str]:
    if not isinstance(entries, dict):
        yield from _texts_in(entries)
        return
    for name, entry in entries.items():
        if isinstance(entry, dict):
            is_off = entry.get("enabled") is False or entry.get("disabled") is True
            # We cannot tell which hosts honour those keys, and an unlocked command is an error.
            if kind is LoadKind.COMMAND or not is_off:
                yield name
        elif entry and kind in (LoadKind.PLUGIN, LoadKind.HOOK):
            yield name


def _texts_in(entries: object) -> Iterator[str]:
    """Yield the names in a list. One that has options is the first item of a list of its own."""
    if not isinstance(entries, list):
        return
    for entry in entries:
        if isinstance(entry, list) and entry:
            entry = entry[0]
        if isinstance(entry, dict):
            entry = entry.get("name") or entry.get("source") or "(unnamed)"
        if isinstance(entry, str):
            yield _LOGIN_OR_QUERY.sub("", entry)
