"""Find passwords in addresses and connection strings, and tell them from placeholders."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote_to_bytes

_PLACEHOLDER = re.compile(rb"(?i)example|xxxx|your|(.)\1{5}")
_PASSWORDS_IN_ADDRESSES = (
    # A number before a query is a port.
    re.compile(rb"://[^\s/:\"'`]{0,100}:(?!\d{2,5}[?#]\w+=)([^\s/\"'`]{3,200})@[\w\[$<{]"),
    # A database's address has no `@` in its path, so a slash is part of the password.
    re.compile(
        rb"://(?:(?<=sql://)|(?<=gres://)|(?<=db://)|(?<=srv://)|(?<=redis://))"
        rb"\w{0,100}:(?!\d+/)(?=[^\s@]*/)([^\s@\"'`]{3,200})@\w"
    ),
    re.compile(rb"jdbc:oracle:\w+:\w+/([^\s@\"'`]{3,200})@"),
)
_PASSWORD_IN_GO_ADDRESS = re.compile(rb"(?<![^\s\"'`=])\w{1,100}:([^\s\"'`]{3,200})@tcp\(")
# As in `Server=db;Password=...`, `jdbc:...?password=...` and `host=db password=...`.
_PASSWORD_FIELD = re.compile(
    rb"=(?i:(?:(?<=\bpassword=)|(?<=\bpwd=)|(?<=;accountkey=)|(?<=;sharedaccesskey=))['\"]?"
    rb"|(?:(?<=;password =)|(?<=; password =)) ?)"
    rb"([^\s;&\"'`,()\[\]\\]{3,200})(?![^\s;&\"'`\\])"
)
# ODBC quotes a value with braces. A template's field looks the same, but holds a variable's name.
_PASSWORD_IN_BRACES = re.compile(
    rb"=\{(?i:(?<=\bpassword=\{)|(?<=\bpwd=\{))(?!(?:[a-z_]+\d*|[A-Z_]+\d*|\w+(?:\.[a-z_]\w*)+)\})"
    rb"(?!\w[\w.]*[(\[].*?[)\]]\})((?:[^\s{}]|\}\}){3,200})\}(?![^\s;\"'`\\])"
)
_CONNECTION_FIELD = re.compile(rb"(?i)://|\b(?:server|host|data source|dsn|uid|user id|dbname)=")
_PASSWORD_PLACEHOLDER = re.compile(
    rb"(?i)^[$%@][a-z_]\w*%?$|^\$env:|\$[{(]|%\(|^\{.*\}$|\{[\w. -]*\}|<.*>|\[.*\]|\*\*\*|\.\.\."
    rb"|p[a@][s$5]{2}|pwd|s[e3]cr[e3]t|token|api.?key|change|replace|redacted|placeholder|dummy"
    rb"|sample|test|demo|admin|hunter2|1234|^[a-z_]+(?:\.[a-z_]+)+$"
    rb"|^Eby8vdM02xNOcqF|^C2y6yDjf5/R"  # The published keys of Azure's emulators.
)
_CHARACTER_CLASSES = [re.compile(letters) for letters in (rb"[a-z]", rb"[A-Z]", rb"[0-9]")]
_WORDS = re.compile(rb"(?:[A-Z]?[a-z]{2,}+[_-]?){1,3}|[A-Z]+(?:[_-][A-Z]+)+")
_LONGER_THAN_A_WORD = 16
_SHORTEST_STRONG_PASSWORD = 8

_SERVER = re.compile(
    rb"""(?ix)(?:@(?:tcp\(|//)?|://|(?:server|host|source)=(?:tcp:)?)
    ( (?:[a-z0-9-]+\.)+(?:[a-z]{2}|com|org|net|edu|gov|int|info|tech|dev|app|cloud|internal)
    | (?:[0-9]{1,3}\.){3}[0-9]{1,3} ) (?![\w.@-])"""
)
_SERVER_IN_AN_EXAMPLE = re.compile(
    rb"""(?ix) example | sample | your | company | domain | acme | contoso | xxx | localhost
    | (?:^|\.)(?:(?:my|some)[\w-]* | host(?:name)? | server | foo | bar | proxy(?=\.\w+$))\.
    | ^(?:127\.|0\.|1\.2\.3\.4|192\.0\.2\.|198\.51\.100\.|203\.0\.113\.)"""
)
_WEAK_PLACEHOLDER = re.compile(
    rb"""(?x) [A-Z_-]+\d? | \W+ | .*[^!-~].*
    | (?i: .*(?:pw|key|auth|cred).* | my.* | x+ | y+ | abc | xyz | 123 | foo | bar | baz | none
         | null | true | false | guest | anonymous | root | default | postgres | value )"""
)


def passwords_in(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each password that is no placeholder, after its offset."""
    matches = [match for pattern in _PASSWORDS_IN_ADDRESSES for match in pattern.finditer(data)]
    if b"@tcp(" in data:  # The pattern starts with no fixed text, and so is slow.
        matches += _PASSWORD_IN_GO_ADDRESS.finditer(data)
    servers = {match: _SERVER.match(data, match.end(1)) for match in matches}
    for field in (*_PASSWORD_FIELD.finditer(data), *_PASSWORD_IN_BRACES.finditer(data)):
        before = data[max(0, field.start() - 300) : field.start()].rpartition(b"\n")[2]
        after = data[field.end() : field.end() + 300].partition(b"\n")[0]
        if _CONNECTION_FIELD.search(before + after):
            servers[field] = _SERVER.search(before + after)
    for match, server in servers.items():
        password = unquote_to_bytes(match[1])
        if is_placeholder(password) or _PASSWORD_PLACEHOLDER.search(password):
            continue
        if _is_strong(password) or (server and _opens_a_real_server(password, server[1])):
            yield match.start(1), password


def is_placeholder(value: bytes) -> bool:
    """Return whether a token or password is filled with `xxxx`, or a run such as `abcdef`."""
    steps = bytes(after - before == 1 for before, after in pairwise(value))
    return bool(_PLACEHOLDER.search(value)) or b"\1" * 5 in steps


def _is_strong(password: bytes) -> bool:
    if len(password) < _SHORTEST_STRONG_PASSWORD:
        return False
    if password.isalnum() and len(password) >= _LONGER_THAN_A_WORD:
        return True
    classes = sum(bool(letters.search(password)) for letters in _CHARACTER_CLASSES)
    return classes > 1 and not _WORDS.fullmatch(password)


def _opens_a_real_server(weak_password: bytes, server: bytes) -> bool:
    """Return whether neither looks made up. An example with a weak password fakes its server."""
    return not (_WEAK_PLACEHOLDER.fullmatch(weak_password) or _SERVER_IN_AN_EXAMPLE.search(server))
