"""Undo the escapes and encodings behind which a secret may stand."""

import binascii
import re
import string
from collections.abc import Iterator

Piece = tuple[int, bytes]
"""Some bytes, and the offset in the file that they came from."""


def _mask(letters: str) -> bytes:
    """Return a table that turns each of these letters into `a`.

    In a copy made with it, a run of them starts with fixed text, and so is found quickly.
    """
    return bytes.maketrans(b"a" + letters.encode(), b"." + b"a" * len(letters))


_TERMINAL_CODE = rb"(?:\[[0-9;?]*[A-Za-z]|\(B)"
# Each alternative starts with a fixed byte, so that `re` skips quickly over binary data.
_ESCAPE = re.compile(
    rb"\\(?:u001[bB]|x1[bB]|033|e)%b|\x1b%b|\^\[%b"
    % ((_TERMINAL_CODE,) * 3)
    + rb"|\\(?P<octal>[0-3][0-7]{2})"
    rb"|%(?:25)*(?P<percent>[0-9A-Fa-f]{2})"
    rb"|\\(?:u(?P<unicode>[0-9A-Fa-f]{4})|x(?P<byte>[0-9A-Fa-f]{2})|(?P<mark>[_/-])|[nrtbfv0])"
    rb"|&#(?:[xX](?P<entity>[0-9A-Fa-f]{1,4})|(?P<decimal>[0-9]{1,5}));"
)
_BASES = {"octal": 8, "decimal": 10}
_FROM_AN_ESCAPE_TO_THE_LINE_END = [
    re.compile(start + rb".*")
    for start in (rb"\\\S", rb"%[0-9A-Fa-f]{2}", rb"&#", rb"\x1b", rb"\^\[")
]
_WORD_MASK = _mask(string.ascii_letters + string.digits + "_-")
_BASE64_MASK = _mask(string.ascii_letters + string.digits + "+/")
_HEX_MASK = _mask(string.hexdigits)
_SPACES = string.whitespace.encode()
# The shortest token has 20 characters: 27 in Base64, and 40 in hexadecimal.
_LONG_WORD = b"a" * 20
_LONG_BASE64 = b"a" * 27
_LONG_HEX = b"a" * 40
_LONG_SPACED_HEX = b"aa " * 19
_REST_OF_A_WORD = re.compile(rb"a*+")
_REST_OF_BASE64 = re.compile(rb"a*+(?:\r?\n *a++)*+")
_REST_OF_SPACED_HEX = re.compile(rb"(?:aa\s*)*+")
_TEXT_IN_HEX = re.compile(rb"(?i)(?:[2-7][0-9a-f]|0[9ad]){20,}+")


def long_words(data: bytes) -> Iterator[Piece]:
    """Yield each word that is as long as a token."""
    return _runs(data, data.translate(_WORD_MASK), _LONG_WORD, _REST_OF_A_WORD)


def decoded_runs(data: bytes) -> Iterator[Piece]:
    """Yield what each run of Base64 or of hexadecimal digits stands for."""
    masked = data.translate(_BASE64_MASK)
    for offset, run in _runs(data, masked, _LONG_BASE64, _REST_OF_BASE64):
        letters = run.translate(None, _SPACES)
        # A lone last letter holds no whole byte, and the decoder ignores surplus padding.
        whole = letters[:-1] if len(letters) % 4 == 1 else letters
        yield offset, binascii.a2b_base64(whole + b"==")
        yield from _texts_in_hex(offset, letters)
    for offset, run in _runs(data, masked, _LONG_SPACED_HEX, _REST_OF_SPACED_HEX):
        yield from _texts_in_hex(offset, run.translate(None, _SPACES))


def unescaped_lines(data: bytes) -> Iterator[Piece]:
    """Yield the plain text of each line that holds an escape."""
    lines = {
        (data.rfind(b"\n", 0, rest.start()) + 1, rest.end())
        for pattern in _FROM_AN_ESCAPE_TO_THE_LINE_END
        for rest in pattern.finditer(data)
    }
    for start, end in sorted(lines):
        line, escapes = _ESCAPE.subn(_unescape, data[start:end])
        if escapes:
            yield start, line


def _unescape(escape: re.Match[bytes]) -> bytes:
    """Return the character that an escape means, or a space if no secret could hold it."""
    kind = escape.lastgroup
    if not kind:
        return b" "
    if kind == "mark":
        return escape[kind]
    code = int(escape[kind], _BASES.get(kind, 16))
    if 0x20 < code < 0x7F:
        return bytes([code])
    return b" "


def _runs(data: bytes, masked: bytes, start: bytes, rest: re.Pattern[bytes]) -> Iterator[Piece]:
    """Yield each part of `data` where its masked copy has `start`, and then `rest`."""
    end = 0
    while (offset := masked.find(start, end)) >= 0:
        run = rest.match(masked, offset)
        if not run:
            return
        end = run.end()
        yield offset, data[offset:end]


def _texts_in_hex(offset: int, letters: bytes) -> Iterator[Piece]:
    if _LONG_HEX in letters.translate(_HEX_MASK):
        yield from ((offset, binascii.a2b_hex(text)) for text in _TEXT_IN_HEX.findall(letters))
