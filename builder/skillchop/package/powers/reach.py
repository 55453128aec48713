"""Find the files of a skill that a command may run or load, directly or through other files.

No language is parsed. A file counts if a command, or a file that counts, names it, its folder, its
module or a pattern that fits it. Where the text cannot show what will run, every program counts.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from fnmatch import fnmatchcase

from skillchop import limits
from skillchop.fs.paths import folded, is_pattern
from skillchop.package.files import PackageFiles
from skillchop.package.layout import TOOLS
from skillchop.package.powers.programs import is_for_people, suffix_of
from skillchop.package.reading import json_of, strings_in, text_of

ANY_PROGRAM = "./*"
"""A command that may run any program of the skill."""

Parts = tuple[str, ...]

_WORD = re.compile(r"(?:[\w./*?~+-]|\[[\w!-]{1,20}\](?=[\w.*]))+")
# What is filled in at run time: variables of shells, fields of format strings, and joined strings.
_VARIABLE = re.compile(
    r"\$\([^()\n]{0,200}\)|[$#]?\{[^{}\n]{0,200}\}|\$(?:env:)?\w+|%\w+%|%[sd]"
    r"|[\"'] ?\+(?= ?\w)|(?<=[\w)] )\+ ?[\"']|(?<=[\w)])\+[\"']"
)
# The default in `${NAME:-run.sh}`. It starts only where a word does, or a long one would take ages.
_DEFAULT = re.compile(r"(?<![\w./-])[\w./]*+-([\w./-]++)\}")
# Lines with nothing in them that could start a command.
_PLAIN_REST = r"(?:>&2|[^\n|>;&`$]|\$(?!\())*+$"
_COMMENT = re.compile(rf"^[ \t]*+(?:#(?![!\w])|//(?!\w)){_PLAIN_REST}", re.MULTILINE)
_MESSAGE = re.compile(rf"^[ \t]*+(?:echo|printf) {_PLAIN_REST}(?<!\\)", re.MULTILINE)
_IMPORT = re.compile(
    r"(?:\b(?:import|from|require\w*|load\w*|use|using|include|mod|node|tsx|ts-node)\b|\s-m\b)"
    r"((?:\([^()]{0,2000}\)|\\\n|[^\n;])*)"
)
_PACKAGE_ENTRIES = ("__init__", "__main__", "index", "package", "mod", "init")
# Programs that choose files by themselves, and calls that load code by a computed name.
_CHOOSES_FILES = re.compile(
    r"(?:^|[;&|(`\"']|\b(?:exec|then|do|env|-m) )[ \t]{0,80}"
    r"(?:make|just|task|rake|tox|nox|pytest|npm|pnpm|yarn|bun|deno|uv|poetry|pip3?|cargo|mvn|gradle"
    r"|dotnet|java|go (?:run|test|build|generate)|docker|run-parts|xargs|eval)(?![^\s\"';&|)])"
    r"|\s-(?:exec|execdir|m (?:pytest|unittest|pip))\b|\bfor \w+ in (?:\*|\$\(|`)"
    r"|\b(?:node|python[\d.]*|npx|tsx) +\"?(?:\./?|\$\{?\w*(?:dir|root)\}?/?)(?![^\s\";&|)])"
    r"|\b(?:import_module|__import__|run_module|iter_modules|listdir|scandir|iterdir|os\.walk"
    r"|r?glob|readdir|readdirsync|get-childitem|invoke-expression|list\.files)\b"
    r"|\b(?:require|import)\( *[^\s\"']",
    re.MULTILINE,
)


def files_behind(
    commands: Iterable[str], files: PackageFiles, skipped: Set[str] = frozenset()
) -> set[str]:
    """Return the names of the files that these commands may run or load, but the `skipped`."""
    pending = list(commands)
    reached: set[str] = set()
    if not pending:
        return reached
    finder = _FileFinder(files.content_digests.keys() - skipped - {TOOLS})
    while pending:
        for name in {*finder.named_in(pending.pop())} - reached:
            reached.add(name)
            pending.append(_source_of(name, files))
    return reached


def _source_of(name: str, files: PackageFiles) -> str:
    """Return the text in which a file may name others."""
    data = files.read(name) or b""
    if len(data) > limits.DOCUMENT_BYTES or b"\0" in data:
        return "" if is_for_people(name) else ANY_PROGRAM
    if suffix_of(name) == "json":
        with suppress(ValueError):
            return "\n".join(strings_in(json_of(name, files)))
    return text_of(name, files)


class _FileFinder:
    """Looks up a skill's files by the words of a text. It answers for each word only once."""

    def __init__(self, names: Iterable[str]) -> None:
        self._parts = {name: _parts_of_file(name) for name in names}
        self._by_file_name: defaultdict[str, list[str]] = defaultdict(list)
        self._by_module: defaultdict[str, list[str]] = defaultdict(list)
        self._by_folder: defaultdict[str, list[str]] = defaultdict(list)
        self._programs_and_data = {name for name in self._parts if not is_for_people(name)}
        self._seen: set[Parts] = set()
        self._patterns_tried = 0
        self._named_all = False
        for name, (*folders, file_name) in self._parts.items():
            self._by_file_name[file_name].append(name)
            if name not in self._programs_and_data:
                continue
            module = file_name.partition(".")[0]
            self._by_module[module].append(name)
            if folders and module in _PACKAGE_ENTRIES:
                self._by_module[folders[-1]].append(name)
            for folder in folders:
                self._by_folder[folder].append(name)

    def named_in(self, text: str) -> Iterator[str]:
        """Yield the files that a command or a program's source may run or load."""
        text = _COMMENT.sub("", folded(text))
        # A caller may run the program that a message names, but a message makes no prose run.
        for path in _paths_in("\n".join(_MESSAGE.findall(text))):
            yield from self._programs_and_data.intersection(self._by_file_name[path[-1]])
        text = _MESSAGE.sub("", text)
        if not self._named_all and _CHOOSES_FILES.search(text):
            self._named_all = True
            yield from self._programs_and_data
        for statement in _IMPORT.findall(text):
            for module in re.findall(r"[\w-]+", statement):
                yield from self._by_module.pop(module, ())
        for path in _paths_in(text) - self._seen:
            self._seen.add(path)
            yield from self._at(path)

    def _at(self, path: Parts) -> Iterable[str]:
        if is_pattern(path[-1]):
            return self._matching(path)
        ending = _literal_ending(path)
        names = [name for name in self._by_file_name[path[-1]] if self._may_be(name, ending)]
        names += self._by_folder.pop(path[-1], ())
        if len(path) > 1:  # Windows, Node.js and others add the suffix themselves.
            names += self._by_module.pop(path[-1], ())
        return names

    def _may_be(self, name: str, ending: Parts) -> bool:
        """Compare from the end, since we cannot know which folder a command runs in."""
        pairs = zip(reversed(self._parts[name]), reversed(ending), strict=False)
        return all(own == written for own, written in pairs)

    def _matching(self, path: Parts) -> Iterable[str]:
        *folders, pattern = path
        if not folders and not re.search(r"\w", pattern):
            return ()  # An argument or an operator, and no path.
        self._patterns_tried += 1
        if self._patterns_tried > limits.STARTED_PATTERNS:
            return self._programs_and_data
        ending = _literal_ending(tuple(folders))
        if not ending:
            candidates: Iterable[str] = self._programs_and_data
        else:
            candidates = (name for name, parts in self._parts.items() if ending[-1] in parts[:-1])
        return [name for name in candidates if fnmatchcase(self._parts[name][-1], pattern)]


def _paths_in(text: str) -> set[Parts]:
    """Return each word that may be a path, as a shell joins it and as other languages quote it."""
    patterns = _VARIABLE.sub("*", text)
    joined = re.sub(r"\\\n|[\"'\\]", "", patterns)
    words = _WORD.findall(f"{joined} {patterns} {text}".replace("\\", "/"))
    words += _DEFAULT.findall(text)
    paths = (tuple(filter(None, word.rstrip(".").split("/"))) for word in set(words))
    return set(filter(None, paths))


def _parts_of_file(name: str) -> Parts:
    """Split a file's path as `_paths_in` would see it: after a space, a new word begins."""
    last_word = _WORD.findall(f"/{folded(name)}")[-1]
    return tuple(filter(None, last_word.split("/"))) or ("",)


def _literal_ending(path: Parts) -> Parts:
    """Return the parts of a path that follow its last variable, wildcard or `..`."""
    unknown = (i for i, part in enumerate(path) if not part.strip(".") or is_pattern(part))
    return path[max(unknown, default=-1) + 1 :]
