"""What a skill's text points at: documents, scripts, and files that are not there."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from posixpath import basename, join
from urllib.parse import unquote

from skillchop import limits
from skillchop.diagnostics import Location
from skillchop.formats import decode
from skillchop.fs.paths import SCRIPT_SUFFIXES, inside, resolve_link
from skillchop.model.sources import Document, Script

_SCRIPT_END = re.compile(rf"\.(?i:{'|'.join(SCRIPT_SUFFIXES)})(?![A-Za-z0-9_]|\.[A-Za-z])")
_NOT_IN_A_PATH = re.compile(r"[^\w.${}<>~:/\\-]")
_LONGEST_PATH = 200
# A path is found by its first slash, since `re` finds fixed text many times faster.
_PATH_TAIL = re.compile(
    r"/(?:(?=[\w-]*+[./$<{*])|(?<=scripts/)|(?<=bin/)|(?<=ROOT/)|(?<=[.}]/))"  # Not `and/or`.
    r"[\w./${}<>*-]*[\w/}>]"
)
_NOT_IN_A_FOLDER = re.compile(r"[^\w.${}<>~-]")
_LONGEST_FOLDER = 60
# Chinese puts no space between a word and a path.
_AFTER_CHINESE = re.compile(r"^[^\x00-\x7f]+(?=[!-.0-~])|(?<=[A-Za-z])[^\x00-\x7f][^/.]*$")
_MAY_NAME_A_FILE = re.compile(r"^(?:[.~${]|scripts/|bin/).*[^/]$|/.*\.[A-Za-z]\w*$")
# Code comes first, since a `<!--` that is quoted there opens no comment.
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>^[ \t]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`++)[^\n]+?(?P=ticks))"
    r"|<!--(?s:.*?)(?:-->|\Z)|^ {0,3}\[[^\]\n]*\]: *(?:#|<>) +[(\"'].*",
    re.MULTILINE,
)
_LINK_AS_COMMENT = re.compile(r"\]: *(?:#|<>) ")
_HTML_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HEADER = re.compile(r"\ufeff?---\s*?\n.*?\n---", re.DOTALL)
# The group is a `#` that a quote follows. That is inside a value, and stays.
_YAML_COMMENT = re.compile(r"^[ \t]*#.*|(?<= )(?:(# [^\"'\n]*+[\"'])|# .*)", re.MULTILINE)


def without_comments(text: str) -> str:
    """Return a document without the comments of its header and its body. Every line stays."""
    header = _HEADER.match(text)
    if header and "#" in header[0]:
        text = _YAML_COMMENT.sub(r"\1", header[0]) + text[header.end() :]
    if "<!--" not in text and not _LINK_AS_COMMENT.search(text):
        return text
    return _CODE_OR_COMMENT.sub(_without_comment, text)


def _without_comment(found: re.Match[str]) -> str:
    if found["code"]:
        return _HTML_COMMENT.sub(_line_ends, found[0])
    return _line_ends(found)


def _line_ends(comment: re.Match[str]) -> str:
    is_unclosed = comment[0].startswith("<!--") and not comment[0].endswith("-->")
    if is_unclosed or "!`" in comment[0]:  # A host runs an inline command even in a comment.
        return comment[0]
    return "\n" * comment[0].count("\n")


def links_in(
    document: Document, repository_prefix: str, skill_folder: str | None = None
) -> Iterator[tuple[str, str]]:
    """Yield each local link as written, with the path that it means from the catalog's root."""
    if not document.markup:
        return
    for address in document.markup.links:
        path = resolve_link(document.file.path, address, repository_prefix, skill_folder)
        if path is not None:
            yield address, path


def paths_in(text: str) -> Iterator[tuple[str, int]]:
    """Yield each distinct relative path in `text` that may name a file, with its first line."""
    text = without_comments(text).replace("\\", "/")
    seen = set()
    line = 1
    counted_to = 0
    for tail in _PATH_TAIL.finditer(text):
        start = tail.start()
        if tail[0].startswith("//") or len(tail[0]) > _LONGEST_PATH:
            continue
        backwards = text[max(0, start - _LONGEST_FOLDER) : start][::-1]
        head = _NOT_IN_A_FOLDER.split(backwards, maxsplit=1)[0][::-1]
        written = _AFTER_CHINESE.sub("", head + tail[0]).rstrip("./").removeprefix("./")
        if written in seen or written.startswith("/") or not _MAY_NAME_A_FILE.search(written):
            continue
        seen.add(written)
        line += text.count("\n", counted_to, start)
        counted_to = start
        yield written, line


def locate(document: Document, addresses: Sequence[str]) -> list[Location]:
    """Return the line of each link. The parser keeps none, and only a faulty link needs one."""
    if not addresses:
        return []
    file = document.file
    text = without_comments(decode(file.read(), file.path))
    locations = []
    for address in addresses[: limits.LINES_LOCATED]:
        spellings = (f"]({address}", f"]({unquote(address)}", address, unquote(address))
        offset = next((offset for offset in map(text.find, spellings) if offset >= 0), 0)
        locations.append(Location(file.path, text.count("\n", 0, offset) + 1))
    return locations + [Location(file.path)] * (len(addresses) - len(locations))


def named_in(text: str, names: Collection[str]) -> list[str]:
    """Return the `names` that `text` holds, whole or by an unambiguous last part, in its order."""
    text = text.replace("\\", "/")
    last_parts = Counter(map(basename, names))
    positions = {}
    for name in names:
        spelling = name
        if last_parts[basename(name)] == 1:
            spelling = basename(name)
        start = -1
        while (start := text.find(spelling, start + 1)) >= 0:
            if not re.match(r"[A-Za-z0-9_-]", text[start - 1 : start]):
                positions[name] = start
                break
    return sorted(positions, key=lambda name: (positions[name], name))


def scripts_in(text: str, folder: str, names: Collection[str]) -> tuple[Script, ...]:
    """Return the script paths in `text`. A bare name must exist: `Node.js` is no script."""
    text = without_comments(text)
    scripts = {}
    for end in _SCRIPT_END.finditer(text):
        backwards = text[max(0, end.start() - _LONGEST_PATH) : end.start()][::-1]
        stem = _NOT_IN_A_PATH.split(backwards, maxsplit=1)[0][::-1]
        written = (stem + end[0]).replace("\\", "/").removeprefix("./")
        if "//" in written or basename(written) == end[0]:
            continue
        if name := _in_skill(written, folder, names):
            scripts[name] = Script(name, join(folder, name))
        elif "/" in written:
            scripts[written] = Script(written, None)
    return tuple(scripts.values())


def _in_skill(written: str, folder: str, names: Collection[str]) -> str | None:
    """Authors start from the skill, the repository, an installed copy or a variable."""
    if "CLAUDE_PLUGIN_ROOT" in written:  # An installed skill has no plugin around it.
        return None
    after_chinese = re.sub(r"^[^\x00-\x7f]+", "", written)
    after_folder = f"/{after_chinese}".rpartition(f"/{basename(folder)}/")[2]
    after_variable = re.sub(r"^[$<{][^/]*/", "", after_chinese)
    shortened = (inside(written, folder), after_chinese, after_folder, after_variable)
    candidates = (written, *shortened, f"scripts/{written}")
    return next((name for name in candidates if name in names), None)
