"""What all YAML sources share: reading one, checking its shape, and its texts by language."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, reduce
from operator import getitem
from typing import Any, Self

from msgspec import Struct, structs

from skillchop import limits
from skillchop.catalog.files.checkout import refuse_larger
from skillchop.catalog.leaks.check import check_published, home_paths
from skillchop.diagnostics import Diagnostic, Location, error, warning
from skillchop.errors import Findings, InvalidSource
from skillchop.formats import decode, json, schemas, yaml
from skillchop.formats.language import language_of
from skillchop.formats.schemas import check_shape
from skillchop.formats.yaml import Keys, Yaml
from skillchop.fs.paths import unfit_as_id
from skillchop.model import JsonObject, Text
from skillchop.model.sources import SourceFile

_CREDENTIALS = (
    re.compile(rb"://[^\s/?#@:]*:([^\s/?#@]+)@"),
    re.compile(rb"(?i)https?://([^\s/?#@:]+)@"),
    re.compile(
        rb"(?i)[?&][\w-]{0,20}(?:api[-_]?key|token|password|secret|signature|sig)=([^\s&\"']+)"
    ),
)
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")
_PLACEHOLDER = re.compile(rb"(?i)[$<{*.]|your|xxx|[A-Z_]*(?:key|token|password)\b")


def read_yaml(file: SourceFile) -> Yaml:
    """Parse a YAML file, unless it is past the size limit."""
    refuse_larger("limit.yaml-size", file.path, file.size, limits.DATA_BYTES, "split or shorten it")
    return yaml.parse(decode(file.read(), file.path), file.path)


def language_tag(written: str) -> str:
    """Normalise a language tag: `zh-CN`, `zh_Hans` and `CN` are `zh`; others keep their region."""
    language, *rest = written.strip().lower().replace("_", "-").split("-")
    if language == "en":
        return "en"
    if language in ("zh", "cn") and {*rest} <= {"cn", "hans", "sg"}:
        return "zh"
    subtags = [part.upper() if len(part) == 2 else part.title() for part in rest]
    return "-".join([language, *subtags])


def text_of(written: str | Mapping[str, str] | None, languages: Sequence[str]) -> Text:
    """Return a text by language, the catalog's own first. A plain string is told by its script."""
    if not written:
        return {}
    if isinstance(written, str):
        return {language_of(written, languages): written.strip()}
    texts = {language_tag(tag): text.strip() for tag, text in written.items()}
    return dict(sorted(texts.items(), key=lambda text: text[0] != languages[0]))


def is_translated_text(mapping: Mapping[str, object], languages: Collection[str]) -> bool:
    """Return whether a mapping is one text by language, as `{en: a}` is and `{api: a}` is not."""
    is_known = not {*languages, "en", "zh"}.isdisjoint(map(language_tag, mapping))
    is_flat = not any(isinstance(value, dict | list) for value in mapping.values())
    return is_known and is_flat and all(map(_LANGUAGE_TAG.fullmatch, mapping))


def as_written(parsed: Yaml, typed: Collection[Keys] = ()) -> Any:
    """Return a file's tree with scalars as text, but for `schema_version` and the `typed` keys.

    An empty field is left out, unless it is what a comma cut off in `{en: a, b}`.
    """

    def read(value: Any, text: Any, keys: Keys) -> Any:
        if keys in typed or keys == ("schema_version",):
            return value
        if isinstance(value, list):
            return [read(item, text[n], (*keys, n)) for n, item in enumerate(value)]
        if not isinstance(value, dict):
            return text
        on_line = Counter(parsed.lines[*keys, key] for key in value)
        return {
            key: read(item, text[key], (*keys, key))
            for key, item in value.items()
            if item is not None or (not text[key] and on_line[parsed.lines[*keys, key]] > 1)
        }

    return read(parsed.typed, parsed.text, ())


def with_types(parsed: Yaml, keys: Keys, written: Any) -> Any:
    """Return the value `written` at `keys` with its booleans and numbers. `1.10` stays text."""
    if isinstance(written, dict):
        return {key: with_types(parsed, (*keys, key), item) for key, item in written.items()}
    if isinstance(written, list):
        return [with_types(parsed, (*keys, index), item) for index, item in enumerate(written)]
    typed = reduce(getitem, keys, parsed.typed)
    is_exact = isinstance(typed, bool) or (typed is not None and str(typed) == written)
    if is_exact:
        return typed
    return written


class DeclaredFields(Struct, frozen=True):
    """One mapping of a YAML file, which may be the whole file."""

    parsed: Yaml
    keys: Keys
    written: JsonObject
    invalid_keys: Collection[Keys]
    """The keys that lead to whatever breaks the file's schema."""

    @property
    def is_valid(self) -> bool:
        """Return whether every field in it follows the schema."""
        return self.keys not in self.invalid_keys

    def get(self, key: str, default: Any = None) -> Any:
        """Return a field. An invalid one counts as left out, so the others are still checked."""
        if (*self.keys, key) in self.invalid_keys:
            return default
        return self.written.get(key, default)

    def at(self, *keys: str | int) -> Location:
        """Return the location of the field that `keys` lead to."""
        return self.parsed.locate(*self.keys, *keys)

    def each(self, key: str) -> list[tuple[Any, Location]]:
        """Return the items of a list, each with its location."""
        return [(item, self.at(key, index)) for index, item in enumerate(self.get(key, ()))]

    def children(self, key: str) -> list[Self]:
        """Return the mappings in the list under `key`, valid or not."""
        items = self.written.get(key)
        if not isinstance(items, list):
            return []
        return [
            structs.replace(self, keys=(*self.keys, key, index), written=item)
            for index, item in enumerate(items)
            if isinstance(item, dict)
        ]

    def others(self, *held: str) -> JsonObject:
        """Return every field but those in `held`."""
        return {key: value for key, value in self.written.items() if key not in held}


def read_declaration(
    file: SourceFile, schema: str, findings: Findings, *, typed: Collection[Keys] = ()
) -> DeclaredFields:
    """Read and check a YAML file. Scalars stay as written, but at and below the `typed` keys."""
    parsed = read_yaml(file)
    data = file.read()
    findings += check_published(file, data)
    findings += _check_private(file, data)
    written = as_written(parsed, typed)
    problems = list(check_shape(parsed, schema, written))
    # The other fields of an unknown version may be right for it.
    unsupported = [problem for problem in problems if problem.code == "field.unsupported-version"]
    if unsupported or not isinstance(written, dict):
        raise InvalidSource(*(unsupported or problems))
    if problems and not schemas.is_explained(written):  # Any other field may be invalid too.
        raise InvalidSource(*problems)
    findings += problems
    broken = [problem.keys for problem in schemas.violations(schema, written)]
    invalid_keys = {keys[:depth] for keys in broken for depth in range(len(keys) + 1)}
    return DeclaredFields(parsed, (), written, invalid_keys)


def check_ids(
    kind: str, declarations: Sequence[DeclaredFields], key: str = ""
) -> Iterator[Diagnostic]:
    """Check ids and aliases. Each names a folder, so they must differ by more than case."""
    key = key or f"{kind}_id"
    claims = [(owner.get(key), owner.at(key)) for owner in declarations if owner.get(key)]
    claims += [claim for owner in declarations for claim in owner.each("aliases")]
    taken: dict[str, Location] = {}
    for name, at in claims:
        if reason := unfit_as_id(name):
            yield error(f"{kind}.id-invalid", at=at, message=reason, hint="choose another id")
        elif name.lower() in taken:
            message = f"`{name}` already names the {kind} at {taken[name.lower()]}"
            hint = "rename or remove one of the two"
            yield error(f"{kind}.id-repeated", at=at, message=message, hint=hint)
        taken.setdefault(name.lower(), at)


def check_near_misses(
    declaration: DeclaredFields, schema: str, part: str | None = None
) -> Iterator[Diagnostic]:
    """Warn of unknown keys that look like known ones mistyped, which would lose their meaning."""
    known = _known_keys(schema, part)
    unused = known - declaration.written.keys()
    for key in declaration.written.keys() - known:
        lacking = [name for name in unused if abs(len(name) - len(key)) <= 3]
        match declaration.written[key]:
            case [dict(), *_]:  # Records under `sources` are not a mistyped `source`.
                lacking = [name for name in lacking if key != f"{name}s"]
        if close := get_close_matches(key.lower(), lacking, n=1, cutoff=0.75):
            message = f"`{key}` is not a known field, but is close to one"
            hint = f"did you mean `{close[0]}`?"
            yield warning("field.near-miss", at=declaration.at(key), message=message, hint=hint)


def check_listed_text(
    text: object, at: Location, languages: Collection[str]
) -> Iterator[Diagnostic]:
    """Refuse an item such as `- CO: inert`, which YAML reads as a text in the language `CO`."""
    if isinstance(text, dict) and not is_translated_text(text, languages):
        message = f"`{next(iter(text))}` is not a language of this catalog"
        yield error("field.invalid", at=at, message=message, hint="put text with `: ` in quotes")


@cache
def _known_keys(schema: str, part: str | None) -> frozenset[str]:
    rule = json.decode(schemas.shipped()[f"{schema}.schema.json"])
    if part:
        rule = rule["$defs"][part]
    return frozenset(rule["properties"])


def _check_private(file: SourceFile, data: bytes) -> Iterator[Diagnostic]:
    for number, line in enumerate(data.splitlines(), 1):
        at = Location(file.path, number)
        if next(home_paths(line), None) is not None:
            message = "a path into one person's home folder would be published"
            hint = "start the path with a variable, such as ${DATA_DIR}"
            yield error("declaration.home-path", at=at, message=message, hint=hint)
        secrets = (match[1] for pattern in _CREDENTIALS for match in pattern.finditer(line))
        if b"://" in line and not all(map(_PLACEHOLDER.match, secrets)):
            message = "an address with credentials would be published"
            hint = "remove them, or write a placeholder such as ${TOKEN}"
            yield error("declaration.url-credentials", at=at, message=message, hint=hint)
