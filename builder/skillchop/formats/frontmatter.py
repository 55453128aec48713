"""Split a Markdown file into its YAML header and its body, and read the header's fields."""

import re

from msgspec import Struct

from skillchop.formats import yaml

# Only a whole line ends the header, so `---` inside a description is safe.
_HEADER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# The first line that is neither blank nor a comment, if it is no key; or a heading on its own.
_NOT_YAML = re.compile(r"(?=\s*\S)(?:[ \t]*(?:#.*)?\n)*+(?![\w\"'-]+:\s)")
# The format allows only text in `metadata`, so a list is often written inside a string.
_IN_A_STRING = re.compile(r"""[^\s,;，、；\[\]"']+""")
_CLAUSE_END = re.compile(r"[,;，、；\n]")
# No list of names has these between its items. "and" is missing because many do.
_PROSE = re.compile(
    r"(?i)(?:^|\s)(?:an|the|to|for|with|without|or|of|in|on|from|is|are|be|must|if"
    r"|no|not|your|installed|access|account|token|key|optional(?:ly)?)(?:\s|$)"
)


class Parts(Struct, frozen=True):
    """A Markdown file's header, if it has one, and its body."""

    header: str | None
    body: str

    def fields(self, path: str) -> yaml.Yaml:
        """Parse the header as YAML."""
        return yaml.parse(self.header or "", path, first_line=2)


def split(markdown: str, *, optional: bool = False) -> Parts:
    """Split a file. Where a header is `optional`, two rules around plain text are not one."""
    match = _HEADER.match(markdown)
    if match and not (optional and _NOT_YAML.match(match[1])):
        return Parts(match[1], markdown[match.end() :])
    return Parts(None, markdown)


def text(fields: object, key: str) -> str | None:
    """Return a field's stripped text, or None if it is empty or no text."""
    value = field(fields, key)
    if not isinstance(value, str):
        return None
    return value.strip() or None


def extra(fields: object, key: str) -> str | None:
    """Return a text from `metadata`, or else from the top level, where many authors put it."""
    return text(field(fields, "metadata"), key) or text(fields, key)


def field(fields: object, key: str) -> object:
    """Return a field's value, or None. Authors may write anything where a mapping belongs."""
    if isinstance(fields, dict):
        return fields.get(key)
    return None


def requires_in(metadata: object) -> tuple[str, ...]:
    """Return the values of `requires` in a skill's `metadata`, each once and in order.

    They name the skills that this one needs, but some authors use the key for programs or
    variables. Only the catalog can tell which values are skills, so all are returned.
    """
    declared = field(metadata, "requires")
    if isinstance(declared, dict):  # Such as `{bins: [git], skills: [pdf]}`.
        declared = declared.get("skills")
    if isinstance(declared, str):
        declared = [value for clause in _CLAUSE_END.split(declared) for value in _values(clause)]
    if not isinstance(declared, list):
        return ()
    items = (item for item in declared if isinstance(item, str))
    values = (value.strip() for item in items for value in re.split("[,，、]", item))
    return tuple(dict.fromkeys(filter(None, values)))


def _values(clause: str) -> list[str]:
    """Return the names in a clause. Prose is one value, so that none of its words names a skill."""
    words = _IN_A_STRING.findall(clause)
    is_prose = len(words) > 1 and _PROSE.search(clause)
    if is_prose:
        return [clause]
    return words
