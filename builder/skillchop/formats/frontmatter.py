"""Split a Markdown file into its YAML header and its body."""

import re

from msgspec import Struct

from skillchop.formats import yaml

# Only a whole line ends the header, so `---` inside a description is safe.
_HEADER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
# The first line that is neither blank nor a comment, if it is no key; or a heading on its own.
_NOT_YAML = re.compile(r"(?=\s*\S)(?:[ \t]*(?:#.*)?\n)*+(?![\w\"'-]+:\s)")


class Parts(Struct, frozen=True):
    """A Markdown file's header, if it has one, and its body."""

    header: str | None
    body: str

    def fields(self, path: str) -> yaml.Yaml:
        """Parse the header as YAML."""
        return yaml.parse(self.header or "", path, first_line=2)


def split(markdown: str, *, optional: bool = False) -> Parts:
    """Split a file. Where a header is `optional`, two rules around plain text are not one."""
    if (match := _HEADER.match(markdown)) and not (optional and _NOT_YAML.match(match[1])):
        return Parts(match[1], markdown[match.end() :])
    return Parts(None, markdown)


def text(fields: object, key: str) -> str | None:
    """Return a field's stripped text, or None if it is empty or no text."""
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, str):
        return None
    return value.strip() or None


def extra(fields: object, key: str) -> str | None:
    """Return a text from `metadata`, or else from the top level, where many authors put it."""
    metadata = fields.get("metadata") if isinstance(fields, dict) else None
    return text(metadata, key) or text(fields, key)
