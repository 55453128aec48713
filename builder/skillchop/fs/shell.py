"""Commands in hints, spelled for the user's shell: a POSIX one, or PowerShell on Windows.

Nothing that is published uses this, since a site has the same bytes wherever it was built.
"""

import re
import shlex
import sys
from collections.abc import Iterable

_ON_WINDOWS = sys.platform == "win32"
# PowerShell takes a leading `@` for a variable, and a comma for a list. Git Bash drops a bare `\`.
_PLAIN = re.compile(r"(?!@)[\w@+=:./-]+", re.ASCII)
# What PowerShell, cmd.exe or Git Bash would act on between double quotes.
_ACTIVE = re.compile(r'["“”„$`%!\n]|\\\\|\\\Z')
_SINGLE_QUOTE = re.compile("['‘’‚‛]")


def quote(word: str) -> str:
    """Return a word as it must be typed. On Windows, most also suit cmd.exe and Git Bash."""
    if not _ON_WINDOWS:
        return shlex.quote(word)
    if _PLAIN.fullmatch(word):
        return word
    if not _ACTIVE.search(word):
        return f'"{word}"'
    doubled = _SINGLE_QUOTE.sub(r"\g<0>\g<0>", word)
    return f"'{doubled}'"


def join(words: Iterable[str]) -> str:
    """Return a command as it must be typed."""
    return " ".join(map(quote, words))


def in_turn(first: str, second: str) -> str:
    """Return one line for two commands. The PowerShell that comes with Windows has no `&&`."""
    if _ON_WINDOWS:
        return f"{first}; if ($?) {{ {second} }}"
    return f"{first} && {second}"


def with_input(command: str, file: str) -> str:
    """Return a command that reads a file as its standard input."""
    if _ON_WINDOWS:
        return f"Get-Content -Raw -LiteralPath {quote(file)} | {command}"
    return f"{command} < {quote(file)}"


def set_from_file(variable: str, file: str) -> str:
    """Return the words that set a variable to the text of a file."""
    if _ON_WINDOWS:
        return f"$env:{variable} = Get-Content -Raw -LiteralPath {quote(file)}"
    return f'{variable}="$(cat {quote(file)})"'
