"""The shell commands that a page shows. Its script fills in each `data-slot` placeholder."""

import shlex
from collections.abc import Sequence
from urllib.parse import quote

from markupsafe import Markup, escape

from skillchop.fs.files import hex_of
from skillchop.hosts import Scope, messages_in, posix, powershell
from skillchop.hosts.commands import Steps
from skillchop.index.versions import Version
from skillchop.model import layout, split_name
from skillchop.site.assets import HOST_CHOICES
from skillchop.site.context import Site

_SHELLS = {"sh": posix, "powershell": powershell}


class Commands:
    """The `commands` of a template. Each is written for the first host and the user's scope."""

    hosts = HOST_CHOICES

    def __init__(self, site: Site) -> None:
        self._site = site
        self._base_url = site.base_url or "CATALOG_URL/"

    def from_site(self, *words: str) -> Markup:
        """Return a skillchop command that reads this site, and trusts only its signer."""
        return self._from_site(words)

    def verify(self) -> Markup:
        """Return the command that verifies this site."""
        return _line("skillchop verify", self._address(), self._trust())

    def add_catalog(self, flag: str) -> Markup:
        """Return the command that adds this site to the user's catalogs."""
        start = f"skillchop catalog add {self._site.provider_id[:64]}"
        return _line(start, self._address(), self._trust(), escape(flag))

    def install(self, name: str, *, yanked: bool = False) -> Markup:
        """Return the command that installs a package from this site."""
        flags = list(_WHERE)
        if yanked:
            flags.append("--accept-yanked")
        return self._from_site(("install", name), *flags)

    def install_with_uvx(self, name: str) -> Markup:
        """Return `install` for a machine that lacks skillchop. The site must say where it is."""
        return _line("uvx --from", self._source()) + " " + self.install(name)

    def get_skillchop(self) -> list[Markup]:
        """Return the ways to install skillchop for good. The site must say where it is."""
        return [_line(program, self._source()) for program in ("uv tool install", "pipx install")]

    def manage(self, step: str, name: str) -> Markup:
        """Return the command for a step, such as `disable`, on an installed package."""
        return _line(f"skillchop {step} {_word(name)}", *_WHERE)

    def with_npx(self, *names: str) -> Markup:
        """Return the command that installs skills with the `skills` CLI."""
        skills = (f"--skill {escape(name)}" for name in names)
        return _line("npx skills add", self._address(), *skills, f"--agent {_AGENT}")

    def as_plugin(self, name: str, *, with_codex: bool = True) -> dict[str, dict[str, Markup]]:
        """Return each host's own commands for a plugin, by its title and then by step."""
        base_url = self._site.base_url
        marketplace = self._site.marketplace_name
        # Not the address being viewed: a mirror's marketplace would still lead to `base_url`.
        listing = escape(shlex.quote(f"{base_url}{layout.MARKETPLACE}"))
        repository = escape(shlex.quote(f"{base_url}{layout.GIT_REPOSITORY}"))
        plugin = escape(f"{name}@{marketplace}")
        hosts = {
            "Claude Code": {
                "install": _lines(
                    _line("claude plugin marketplace add", listing),
                    _line("claude plugin install", plugin),
                ),
                "update": _lines(
                    _line(f"claude plugin marketplace update {marketplace}"),
                    _line("claude plugin update", plugin),
                ),
                "uninstall": _line("claude plugin uninstall", plugin),
            },
            "Codex": {
                "install": _lines(
                    _line("codex plugin marketplace add", repository),
                    _line("codex plugin add", plugin),
                ),
                "update": _line(f"codex plugin marketplace upgrade {marketplace}"),
                "uninstall": _line("codex plugin remove", plugin),
            },
        }
        if not with_codex:
            del hosts["Codex"]
        return hosts

    def variables(self, shell: str, version: Version) -> Markup:
        """Return the lines that tell `steps` which bundle to take, and where to put it."""
        assert version.bundle
        _, name = split_name(version.name)
        sha256 = hex_of(version.bundle.digest)
        url = self._quoted_address(version.bundle.url)
        if shell == "sh":
            return Markup(f"{_POSIX_FOLDER}\nname={name}\nurl={url}\nsha256={sha256}")
        lines = (_POWERSHELL_FOLDER, f"$name = '{name}'", f"$url = {url}", f"$sha256 = '{sha256}'")
        return Markup("\n".join(lines))

    @staticmethod
    def steps(shell: str, language: str) -> dict[str, str]:
        """Return the commands by step, for any package. Each stops at its first failure."""
        steps: Steps = _SHELLS[shell].steps(messages_in(language))
        return steps._asdict()

    def by_hand(self, version: Version, language: str = "en") -> dict[str, Markup]:
        """Return POSIX shell commands by step, each with its `variables`."""
        return self._whole_steps("sh", version, language)

    def in_powershell(self, version: Version, language: str = "en") -> dict[str, Markup]:
        """Return the steps of `by_hand` for PowerShell."""
        return self._whole_steps("powershell", version, language)

    def _whole_steps(self, shell: str, version: Version, language: str) -> dict[str, Markup]:
        start = self.variables(shell, version)
        return {step: start + f"\n{text}" for step, text in self.steps(shell, language).items()}

    def _from_site(self, words: Sequence[str], *flags: str) -> Markup:
        command = " ".join(["skillchop", *map(_word, words)])
        return _line(command, f"--from {self._address()}", self._trust(), *flags)

    def _source(self) -> str:
        source = self._site.install_from
        assert source
        if "://" in source:
            return f"'{escape(source)}'"  # The settings admit no character that a quote lets act.
        return self._quoted_address(source)

    def _trust(self) -> str:
        is_plain_http = (self._site.base_url or "").startswith("http:")
        flag = " --allow-http" if is_plain_http else ""
        return f"--signer {escape(self._site.signer)}<span data-plain-http>{flag}</span>"

    def _address(self) -> str:
        return f"<span data-address>{escape(shlex.quote(self._base_url))}</span>"

    def _quoted_address(self, path: str) -> str:
        """Return an address in single quotes, with nothing that could end them in any shell."""
        site, file = (escape(quote(part, safe=":/%[]+#=")) for part in (self._base_url, path))
        return f"'<span data-address data-quoted>{site}</span>{file}'"


def _word(text: str) -> str:
    """Quote a name. PowerShell would take a collection's `@ID` for a variable."""
    if text.startswith("@"):
        return f"'{text}'"
    return shlex.quote(text)


def _line(start: str, *flags: str) -> Markup:
    """Join a command into one line, which any shell takes and the page wraps between flags.

    `start` is text, and each flag is HTML.
    """
    spans = "".join(f' <span class="flag">{flag}</span>' for flag in flags)
    return Markup(f"{escape(start)}{spans}")


def _lines(*commands: Markup) -> Markup:
    return Markup("\n".join(commands))


def _placeholder(name: str, text: str) -> str:
    return f'<span data-slot="{name}">{escape(text)}</span>'


_WHERE = (
    "--host " + _placeholder("host", HOST_CHOICES[0]["host"]),
    "--scope " + _placeholder("scope", Scope.USER),
)
_AGENT = _placeholder("agent", HOST_CHOICES[0]["agent"]) + _placeholder("global", " --global")
_POSIX_FOLDER = _placeholder("folder", HOST_CHOICES[0][Scope.USER])
_POWERSHELL_FOLDER = _placeholder("powershell", HOST_CHOICES[0]["powershell"][Scope.USER])
