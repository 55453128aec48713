"""Warn of what an author has yet to write, or wrote under a key that nothing reads."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache

from skillchop.catalog.skills.header import Header, read_header
from skillchop.diagnostics import Diagnostic, Location, warning
from skillchop.formats.frontmatter import requires_in
from skillchop.model import JsonObject
from skillchop.model.sources import Package

# Each must be the whole text, since a real skill may well be about to-do lists or placeholders.
_PLACEHOLDER = re.compile(
    r"(?i)\W*+(?:"
    r"(?:todo|tbd|fixme|placeholder|待填写|待补充|待定)(?:\s*[:：].*|\s+-\s.*)?"
    r"|(?:(?:a|your|the) )?(?:(?:brief|short|skill) )?description"
    r"(?: (?:goes )?here| of (?:what )?(?:this|the|your) skill\b.*)?"
    r"|replace (?:this )?with (?:a )?description\b.*|lorem ipsum\b.*|placeholder for [\w-]+"
    r")?\W*"
)
_HEADING_OR_TO_DO = re.compile(r"#{1,6}(?:\s.*)?|\[?(?:TODO|TBD|FIXME)(?::.*|\W*)")
_REQUIRES = ("metadata", "requires")
_WORDS_FOR_REQUIRES = frozenset({"requires", "requires-skills", "depends-on", "dependencies"})
_LIKE_A_TYPO = 0.87
"""One wrong letter in eight."""


def check_written(header: Header) -> Iterator[Diagnostic]:
    """Warn of a description that a template left, and of a body with no instructions."""
    description = " ".join((header.text("description") or "").split())
    if description and _PLACEHOLDER.fullmatch(description):
        at = header.parsed.locate("description")
        message = "the description is a placeholder, and hosts choose a skill by its description"
        hint = "say what the skill does and when to use it"
        yield warning("skill.description-placeholder", at=at, message=message, hint=hint)
    lines = filter(None, map(str.strip, header.parts.body.splitlines()))
    if all(map(_HEADING_OR_TO_DO.fullmatch, lines)):
        closing_line = 2 + len((header.parts.header or "").splitlines())
        at = Location(header.parsed.path, closing_line + 1)
        message = "it has no instructions"
        hint = "below the frontmatter, write what the agent should do"
        yield warning("skill.body-empty", at=at, message=message, hint=hint)


def check_requirements(skills: Sequence[Package]) -> Iterator[Diagnostic]:
    """Warn of a requirement that is nearly a skill's name, or is under the wrong key.

    Authors also use such keys for programs, so there must be some sign that a skill is meant.
    """
    known = frozenset(name for skill in skills for name in (skill.name, *skill.aliases))
    for skill in skills:
        required = skill.requires
        for name in required:
            if name in known:
                continue
            meant = next((each for each in _closest(name, known) if each != skill.name), None)
            if meant:
                message = f"it requires `{name}`, which is no skill here, so nothing installs that"
                yield _mistyped(skill, _REQUIRES, message, f"did you mean `{meant}`?")
        fields = skill.declared | {"metadata": skill.metadata}
        for keys, value in _keys_like_requires(fields):
            names = [name for name in requires_in({"requires": value}) if name not in required]
            names_a_skill = any(name in known and name != skill.name for name in names)
            if names_a_skill or (names and _is_misspelt(keys[-1])):
                message = f"`{'.'.join(keys)}` is not `metadata.requires`, so it installs nothing"
                hint = f"under `metadata:`, write  requires: {', '.join([*required, *names])}"
                yield _mistyped(skill, keys, message, hint)


def _keys_like_requires(
    fields: JsonObject, above: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], object]]:
    """Yield the path and value of each key that could be meant as `metadata.requires`."""
    for key, value in fields.items():
        keys = (*above, key)
        words = _WORDS_FOR_REQUIRES
        if above == _REQUIRES:
            words = frozenset({"skills"})
        if keys != _REQUIRES and _closest(key, words):
            yield keys, value
        elif isinstance(value, dict):
            yield from _keys_like_requires(value, keys)


def _is_misspelt(key: str) -> bool:
    """Return whether a key can only be a slip for `requires`."""
    return key not in ("requires", "required") and bool(_closest(key, frozenset({"requires"})))


@lru_cache(maxsize=1024)  # Most skills of a catalog have the same keys, and need the same programs.
def _closest(word: str, among: frozenset[str]) -> list[str]:
    """Return the two words that `word` is most likely a slip for, or fewer."""
    return get_close_matches(word.lower().replace("_", "-"), among, n=2, cutoff=_LIKE_A_TYPO)


def _mistyped(skill: Package, keys: Sequence[str], message: str, hint: str) -> Diagnostic:
    at = read_header(skill.document.file, required=True).parsed.locate(*keys)
    return warning("skill.requires-mistyped", at=at, message=message, hint=hint)
