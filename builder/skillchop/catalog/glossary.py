"""Read `catalog/glossary.yaml`, the publisher's own terms for search across the two languages."""

import re

from skillchop import limits
from skillchop.catalog.declarations import DeclaredFields, read_declaration
from skillchop.catalog.files.checkout import Checkout, refuse_larger
from skillchop.diagnostics import error, shorten
from skillchop.errors import Findings
from skillchop.search.glossary import length_of, term_of
from skillchop.search.words import is_unspaced

GLOSSARY = "catalog/glossary"
_BETWEEN_TERMS = "[,;，；、\n]"


def read_glossary(checkout: Checkout, findings: Findings) -> tuple[str, ...]:
    """Return the publisher's terms, as lines of a glossary."""
    lines = []
    with findings.caught():
        if path := checkout.yaml_named(GLOSSARY):
            file = checkout.file(path)
            hint = "keep only the terms that search does not find without it"
            refuse_larger("limit.glossary-size", path, file.size, limits.GLOSSARY_BYTES, hint)
            for row in read_declaration(file, "glossary", findings).children("terms"):
                if row.is_valid:
                    sides = (", ".join(_terms(row, key, findings)) for key in ("en", "zh"))
                    lines.append(" = ".join(sides))
    return tuple(lines)


def _terms(row: DeclaredFields, language: str, findings: Findings) -> list[str]:
    written = row.get(language)
    if isinstance(written, list):
        written = "\n".join(written)
    texts = [text.strip() for text in re.split(_BETWEEN_TERMS, written) if text.strip()]
    for text in texts or [written]:
        if reason := _why_unfit(text, language):
            message = f"`{shorten(text, limits.ITEM_TEXT_LENGTH)}` {reason}"
            hint = "write short terms, English under `en` and Chinese under `zh`"
            findings.append(error("glossary.term", at=row.at(language), message=message, hint=hint))
    return list(dict.fromkeys(map(term_of, texts)))


def _why_unfit(text: str, language: str) -> str | None:
    term = term_of(text)
    has_chinese = any(map(is_unspaced, term))
    if not term:
        return "has no word"
    if length_of(text) > limits.SEARCH_TERM_LENGTH:
        return f"has more than {limits.SEARCH_TERM_LENGTH} words or Chinese characters"
    if language == "en" and has_chinese:
        return "has Chinese characters"
    if language == "zh" and not has_chinese:
        return "has no Chinese character"
    return None
