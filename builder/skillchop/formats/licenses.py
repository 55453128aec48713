"""Name licences in SPDX terms: those that people write in a header, and those that files hold."""

import re
from functools import lru_cache

from packaging.licenses import canonicalize_license_expression

from skillchop.formats.license_texts import identify
from skillchop.model.licenses import PROPRIETARY

_FILE_NAME = re.compile(r"(?i)(licen[cs]e|copying)(-[\w-]+(\.[0-9]+)*)?(\.(md|txt|rst))?")
_RESERVES_ALL = re.compile(
    r"(?i)proprietary|all rights reserved|unlicensed|confidential|保留所有权利|专有|保密"
)
# Open licences start with "All rights reserved" too, and some speak of proprietary programs.
_GRANTS_OPENLY = re.compile(
    r"(?i)permission\s+is\s+hereby\s+granted,\s+free|redistribution\s+and\s+use"
    r"|permission\s+to\s+use,\s+copy|(?:apache|public)\s+licen[cs]e|creative\s+commons"
)
_SAYS_NOTHING = re.compile(
    r"\b(?:the|licen[cs]ed?|under|version|software|gnu|international|universal|see|refer|to|for|in"
    r"|has|file|complete|full|terms|text|details)\b|(?:开源)?(?:许可证|许可|协议)|详?见"
)
_SHORT_FORMS = {
    "affero general public": "agpl",
    "lesser general public": "lgpl",
    "general public": "gpl",
    "mozilla public": "mpl",
    "eclipse public": "epl",
    "creative commons": "cc",
    "attribution": "by",
    "noncommercial": "nc",
    "sharealike": "sa",
}


def is_license_file(name: str) -> bool:
    """Return whether a file of this name holds a licence, as `LICENSE-MIT.txt` does."""
    return bool(_FILE_NAME.fullmatch(name))


def name_of_text(text: str) -> str | None:
    """Return the SPDX identifier of a licence's whole text, or `PROPRIETARY`, or None."""
    if identifier := identify(text):
        return identifier
    if is_proprietary(text):
        return PROPRIETARY
    return None


def is_proprietary(text: str) -> bool:
    """Return whether a licence, or its name, reserves all rights."""
    return bool(_RESERVES_ALL.search(text)) and not _GRANTS_OPENLY.search(text)


@lru_cache
def name_of(written: str) -> str | None:
    """Return the SPDX expression for a name such as `The MIT License`, or `PROPRIETARY`.

    A name that could mean several licences, as `GPL` and `BSD` could, gets none.
    """
    words = words_of(written)
    if _RESERVES_ALL.fullmatch(" ".join(words)):
        return PROPRIETARY
    joined = "-".join(dict.fromkeys(words))  # `MIT License (MIT)` says it twice.
    with_minor_version = re.sub(r"-(\d)(?=$|-o)", r"-\1.0", joined)
    return _expression(written) or _expression(joined) or _expression(with_minor_version)


def words_of(written: str) -> list[str]:
    """Return the words of a licence's name that tell it from another, spelled as SPDX does."""
    text = " ".join(written.lower().split())
    for long, short in _SHORT_FORMS.items():
        text = text.replace(long, short)
    text = re.sub(r"(?:\b|(?<=gpl))v(?=\d)|(?:(?<=apache)|(?<=gpl))(?=\d)", " ", text)
    return re.findall(r"\w+(?:\.\d+)*\+?", _SAYS_NOTHING.sub(" ", text))


def licenses_in(expression: str) -> set[str]:
    """Return the licences of an expression. A GNU text is the same for `only` and `or-later`."""
    terms = re.findall(r"[\w.-]+", expression)
    return {term.removesuffix("-only").removesuffix("-or-later") for term in terms}


def _expression(text: str) -> str | None:
    try:
        return canonicalize_license_expression(text)
    except ValueError:
        return None
