"""What signs in to a private site: tokens from the environment, or a login from `.netrc`.

No secret is stored, and no message repeats what a user typed here, since that may be one.
"""

import os
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from skillchop.client.fetchers import is_web, origin_of
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.formats import decode
from skillchop.fs.environment import KEY_VARIABLE, TOKEN_VARIABLE
from skillchop.model.addresses import CatalogKind, kind_of

ORIGIN_VARIABLE = "SKILLCHOP_TOKEN_ORIGIN"
BASIC = "basic"
CLOUDFLARE_ACCESS = "cloudflare-access"
# These say where a request goes or how its answer comes, or are for the proxy.
_NOT_FOR_TOKENS = re.compile(
    r"(?i)host|connection|upgrade|te|range|cache-control|(accept|transfer)-encoding"
    r"|(content|proxy|if)-.*"
)
_NETRC_WORD = re.compile(r'"(?P<quoted>(?:\\.|[^"\\])*)"|(?P<bare>(?:\\.|\S)+)')
_NETRC_MACRO = re.compile(r"^[ \t]*macdef\s.*(?:\n.+)*", re.MULTILINE)


@dataclass(frozen=True)
class TokenHeader:
    """A header whose whole value is in an environment variable."""

    name: str
    token_variable: str
    """`fs.environment` keeps every variable that is stored under this key from git and tools."""


@dataclass(frozen=True)
class TokenVariables:
    """The environment variables that an added catalog names for its site."""

    bearer: str | None = None
    headers: tuple[TokenHeader, ...] = ()

    def over(self, stored: "TokenVariables") -> "TokenVariables":
        """Return these, and for each option that was not given again, what is stored."""
        return TokenVariables(self.bearer or stored.bearer, self.headers or stored.headers)


NO_TOKENS = TokenVariables()


class Credentials:
    """The secrets for one site. `headers` go with each request to it, and to no other."""

    def __init__(self, address: str, variables: TokenVariables) -> None:
        self._address = address
        self._variables = variables
        self._bearer = self._bearer_in_use()
        self._tried_netrc = False
        self.headers = self._token_headers()

    def answer_basic_challenge(self) -> None:
        """From now on send the host's login, if `.netrc` has one. Only a site that asks gets it."""
        if any(name.lower() == "authorization" for name in self._named_headers()):
            return
        login = _login_for(urlsplit(self._address).hostname or "")
        if login:
            self._tried_netrc = True
            self.headers = self.headers | {"Authorization": f"Basic {login}"}

    def hint(self, challenges: Sequence[str] = ()) -> str:
        """Return what to do when the site refuses a request, and asks for one of these schemes."""
        named = [header.token_variable for header in self._variables.headers]
        unset = [variable for variable in named if not _is_set(variable)]
        if unset:
            return f"set {' and '.join(unset)}, which its headers come from"
        host = urlsplit(self._address).hostname
        if BASIC in challenges and self._tried_netrc:
            return f"check the login and password for {host} in {_netrc_file()}"
        if BASIC in challenges and "bearer" not in challenges and not named:
            return f"add the line `machine {host} login NAME password PASSWORD` to {_netrc_file()}"
        if CLOUDFLARE_ACCESS in challenges and not named:
            return (
                "export a service token of Cloudflare Access, and give `skillchop catalog add` "
                "--header-env CF-Access-Client-Id=VARIABLE "
                "--header-env CF-Access-Client-Secret=VARIABLE"
            )
        in_use = list(filter(None, [self._bearer, *named]))
        if in_use:
            return f"check that the token in {' and '.join(in_use)} is still valid"
        if self._variables.bearer:
            return f"set {self._variables.bearer} to its token"
        return (
            f"set {TOKEN_VARIABLE} to a token and {ORIGIN_VARIABLE} to {origin_of(self._address)}, "
            "or give `skillchop catalog add` the option --token-env or --header-env"
        )

    def _token_headers(self) -> dict[str, str]:
        headers = self._named_headers()
        if self._bearer and "authorization" not in map(str.lower, headers):
            token = os.environ[self._bearer].strip()
            if not re.fullmatch("[!-~]+", token):
                message = f"{self._bearer} holds a space or a character that no token has"
                hint = "set it to the token alone, without `Bearer`"
                raise SkillchopError("invalid_input", message, hint=hint)
            headers["Authorization"] = f"Bearer {token}"
        return headers

    def _named_headers(self) -> dict[str, str]:
        headers = {}
        for header in self._variables.headers:
            value = os.environ.get(header.token_variable, "").strip()
            if not re.fullmatch("[ -~]*", value):
                message = f"{header.token_variable} holds a character that no header may have"
                hint = f"set it to the value of {header.name} alone, on one line"
                raise SkillchopError("invalid_input", message, hint=hint)
            if value:
                headers[header.name] = value
        return headers

    def _bearer_in_use(self) -> str | None:
        variable = self._variables.bearer
        if variable and _is_set(variable):
            return variable
        is_for_site = origin_of(os.environ.get(ORIGIN_VARIABLE, "")) == origin_of(self._address)
        if is_for_site and _is_set(TOKEN_VARIABLE):
            return TOKEN_VARIABLE
        return None


def variables_from(
    address: str, token_env: str | None, header_env: Sequence[str]
) -> TokenVariables:
    """Return what the options of `catalog add` name, or raise unless that may be stored."""
    if token_env is not None or header_env:
        hint = "drop --token-env and --header-env"
        if kind_of(address) is CatalogKind.REPOSITORY:
            message = "a repository needs no token, since your own git signs in to it"
            raise SkillchopError("invalid_input", message, hint=hint)
        if not is_web(address):
            raise SkillchopError("invalid_input", "a folder needs no token", hint=hint)
    taken = set()
    if token_env is not None:
        _require_variable(token_env, "--token-env")
        taken.add("authorization")
    headers = []
    for typed in header_env:
        name, equals, variable = typed.partition("=")
        if not equals or not re.fullmatch("[A-Za-z][A-Za-z0-9_-]*", name):
            message = "--header-env takes a header's name, `=`, and a variable's name"
            hint = "write it as --header-env X-Api-Key=LAB_KEY"
            raise SkillchopError("invalid_input", message, hint=hint)
        _require_variable(variable, "--header-env")
        if name.lower() in taken or _NOT_FOR_TOKENS.fullmatch(name):
            message = f"--header-env cannot set {name}: another option or skillchop decides it"
            raise SkillchopError("invalid_input", message, hint="drop that --header-env")
        taken.add(name.lower())
        headers.append(TokenHeader(name, variable))
    return TokenVariables(token_env, tuple(headers))


def _require_variable(variable: str, option: str) -> None:
    if variable.upper() == KEY_VARIABLE:  # Windows ignores the letter case.
        message = f"{KEY_VARIABLE} is a private key, which is never sent anywhere"
        raise SkillchopError("invalid_input", message, hint="name the token's variable")
    if not (re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", variable) and _is_set(variable)):
        message = f"{option} does not name an environment variable that is set"
        hint = "export the token, and give the variable's name without `$`, such as LAB_TOKEN"
        raise SkillchopError("invalid_input", message, hint=hint)


def _is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())


def _netrc_file() -> Path:
    if os.environ.get("NETRC"):
        return Path(os.path.expanduser(os.environ["NETRC"]))
    usual = Path.home() / ".netrc"
    on_windows = Path.home() / "_netrc"
    if on_windows.exists() and not usual.exists():
        return on_windows
    return usual


def _login_for(host: str) -> str | None:
    """Return a host's login as HTTP Basic spells it.

    The file's `default` never counts, or any address in a lock file could ask for that password.
    """
    file = _netrc_file()
    try:
        text = decode(file.read_bytes(), str(file))
    except FileNotFoundError:
        return None
    except InvalidSource as invalid:
        [problem] = invalid.diagnostics
        message = f"{host} asks for a login, and {problem.at} is not UTF-8"
        raise SkillchopError("invalid_input", message, hint=problem.hint) from None
    except OSError:
        message = f"{host} asks for a login, and {file} cannot be read"
        hint = "make it a file that you may read, or name another in NETRC"
        raise SkillchopError("invalid_input", message, hint=hint) from None
    for entry in _netrc_entries(text):
        if entry.get("machine", "").lower() == host:
            login = entry.get("login") or entry.get("user", "")
            return b64encode(f"{login}:{entry.get('password', '')}".encode()).decode()
    return None


def _netrc_entries(text: str) -> list[dict[str, str]]:
    """Return each entry's values by their keywords.

    Other programs share the file. Python's `netrc` refuses their keywords, and some comments.
    """
    entries: list[dict[str, str]] = [{}]
    keyword = None
    for line in _NETRC_MACRO.sub("", text).split("\n"):
        for word in _NETRC_WORD.finditer(line):
            if keyword:
                entries[-1][keyword] = re.sub(r"\\(.)", r"\1", word["quoted"] or word["bare"] or "")
                keyword = None
            elif word[0].startswith("#"):
                break
            elif word[0] == "default":
                entries.append({})
            elif word[0] == "machine":
                entries.append({})
                keyword = word[0]
            elif word[0] in ("login", "user", "password", "account"):
                keyword = word[0]
    return entries
