"""Interface strings: ours for English and Chinese, and a maintainer's over or beside them."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

from skillchop.diagnostics import Diagnostic, Location, error, warning
from skillchop.errors import InvalidSource
from skillchop.formats import decode, yaml
from skillchop.model.sources import SourceFile

_BUILT_IN = ("en", "zh")
_ORIGINAL = "skillchop's site_templates/strings/en.yaml"
_SETTINGS = Location("catalog/site.yaml")
# A catalog has fields, statuses and criteria of its own, which it may label.
_LABELS = ("field_", "reviewed_", "status_")
_FOR_SCRIPTS = (
    *("kind_", "plural_", "status_", "power_", "reviewed_", "facet_"),
    *("search_", "sort_", "copy", "filters", "upload_failed"),
)
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@cache
def strings_for(language: str, overrides: tuple[SourceFile, ...]) -> dict[str, str]:
    """Return every interface string of a language. One that nobody translated is in English."""
    file = _file_for(language, overrides)
    strings = _built_in("en") | {"language_name": language}
    if language in _BUILT_IN:
        strings |= _built_in(language)
    if file:
        strings |= _read(file).text
    return strings


@cache
def plugin_strings_for(language: str, overrides: tuple[SourceFile, ...]) -> dict[str, str]:
    """Return the strings of a plugin's page, where `KEY_of_plugin` takes the place of `KEY`."""
    strings = strings_for(language, overrides)
    return {key: strings.get(f"{key}_of_plugin", string) for key, string in strings.items()}


def script_strings(language: str, overrides: tuple[SourceFile, ...]) -> dict[str, str]:
    """Return the strings that the scripts of every page need."""
    strings = strings_for(language, overrides)
    return {key: string for key, string in strings.items() if key.startswith(_FOR_SCRIPTS)}


def fill(string: str, **values: object) -> str:
    """Fill in placeholders. With `str.format`, a maintainer's string could reach into objects."""
    return _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), string)


def check_strings(
    languages: Sequence[str], overrides: Sequence[SourceFile]
) -> Iterator[Diagnostic]:
    """Yield what is missing, unused or wrong in a maintainer's string files."""
    used = {language: _file_for(language, overrides) for language in languages}
    for language, file in used.items():
        if file:
            yield from _check_file(file, complete=language not in _BUILT_IN)
        elif language not in _BUILT_IN:
            message = f"the site has no interface strings for the language `{language}`"
            hint = f"translate {_ORIGINAL} into catalog/strings/{language}.yaml"
            yield error("theme.strings-missing", at=_SETTINGS, message=message, hint=hint)
    for file in overrides:
        if file not in used.values():
            at = Location(file.path)
            message = "the file is not named for a language of the catalog"
            hint = f"name it {languages[-1]}.yaml, or add its language to catalog/site.yaml"
            yield warning("theme.strings-unused", at=at, message=message, hint=hint)


def _check_file(file: SourceFile, *, complete: bool) -> Iterator[Diagnostic]:
    try:
        parsed = _read(file)
    except InvalidSource as invalid:
        yield from invalid.diagnostics
        return
    english = _built_in("en")
    for key, string in parsed.text.items():
        if key not in english and key.startswith(_LABELS):
            continue
        if key not in english:
            message = f"no page uses `{key}`"
            hint = f"compare it with {_ORIGINAL}"
            yield warning("theme.string-unknown", at=parsed.locate(key), message=message, hint=hint)
        elif {*_PLACEHOLDER.findall(string)} != {*_PLACEHOLDER.findall(english[key])}:
            message = f"`{key}` does not have the placeholders of the original"
            hint = f"keep each name in braces as it is: {english[key]}"
            yield error("theme.string-invalid", at=parsed.locate(key), message=message, hint=hint)
    missing = [key for key in english if key not in parsed.text]
    if complete and missing:
        count = f"{len(missing)} of {len(english)}"
        examples = ", ".join(missing[:5])
        message = f"{count} strings will be in English, such as {examples}"
        at = Location(file.path)
        hint = f"translate them from {_ORIGINAL}"
        yield warning("theme.strings-incomplete", at=at, message=message, hint=hint)


def _file_for(language: str, overrides: Sequence[SourceFile]) -> SourceFile | None:
    names = (f"{language.lower()}.yaml", f"{language.lower()}.yml")
    return next((file for file in overrides if file.name.lower().replace("_", "-") in names), None)


def _read(file: SourceFile) -> yaml.Yaml:
    parsed = yaml.parse(decode(file.read(), file.path), file.path)
    if isinstance(parsed.text, dict):
        wrong = [parsed.locate(key) for key in parsed.text if not isinstance(parsed.text[key], str)]
    else:
        wrong = [parsed.locate()]
    if wrong:
        message = "each line must be `key: text`"
        hint = "put text that starts with `{` in quotes"
        raise InvalidSource(
            *(error("theme.string-invalid", at=at, message=message, hint=hint) for at in wrong)
        )
    return parsed


@cache
def _built_in(language: str) -> dict[str, str]:
    path = files("skillchop.site_templates") / "strings" / f"{language}.yaml"
    return dict(yaml.parse(path.read_text("utf-8"), path.name).text)
