"""POSIX shell commands that do by hand what the installer does."""

from posixpath import join

from skillchop.hosts.commands import (
    IN_ANY_BUNDLE,
    OLDER,
    Messages,
    Steps,
    indent,
)
from skillchop.hosts.table import DISABLED, ENABLED, Host, Scope

_NAME = "${name:?}"  # Without a name, a step would take the folder of all skills for that of one.


def choose_folder(host: Host, scope: Scope) -> str:
    """Return the command that sets `$dir`."""
    if scope is Scope.PROJECT:
        return f'dir="$PWD/{host.project}"'
    if not host.user_moved_by:
        return f'dir="$HOME/{host.user}"'
    variable, replaced = host.user_moved_by
    default = join("$HOME", replaced).rstrip("/")
    rest = host.user.removeprefix(replaced).lstrip("/")
    folder = join(f"${{{variable}:-{default}}}", rest).rstrip("/")
    return f'dir="{folder}"'


def steps(messages: Messages) -> Steps:
    """Return the commands for any package. They need `$name`, `$url` and `$sha256` too."""
    download = f"""\
work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
zip="$work/bundle.zip" from="$work/{_NAME}"
curl -fsSL "$url" -o "$zip"
echo "$sha256  $zip" | sha256sum -c -
unzip -q "$zip" -d "$from\""""
    set_aside = f"""\
mkdir -p "$to{OLDER}"
older="$(mktemp -d "$to{OLDER}/XXXXXX")"
mv "$to" "$older"
echo "{messages.set_aside} $older\""""
    disabled = f"$dir/{DISABLED}/{_NAME}"
    return Steps(
        install=_subshell(download, _copy(messages)),
        disable=_subshell(_move(ENABLED, DISABLED, set_aside)),
        enable=_subshell(_move(DISABLED, ENABLED, _refuse(messages))),
        uninstall=f'rm -rf "${{dir:?}}/{ENABLED}/{_NAME}" "{disabled}" "{disabled}{OLDER}"',
    )


def _copy(messages: Messages) -> str:
    return f"""\
to="${{dir:?}}/{ENABLED}/{_NAME}"
ls "$from/{IN_ANY_BUNDLE}" >/dev/null
[ -e "$to" ] || {{ mkdir -p "$to"; cp -R "$from/." "$to"; }}
diff -rq "$from" "$to" || {{ {_refuse(messages)}; }}"""


def _move(source: str, target: str, on_conflict: str) -> str:
    return f"""\
from="${{dir:?}}/{source}/{_NAME}" to="$dir/{target}/{_NAME}"
if [ -e "$to" ]; then
  [ -e "$from" ] || exit 0
  if diff -r "$from" "$to" >/dev/null; then rm -rf "$to"; else
{indent(on_conflict, "    ")}
  fi
fi
ls "$from" >/dev/null
mkdir -p "$dir/{target}"
mv "$from" "$to\""""


def _refuse(messages: Messages) -> str:
    return f'echo "{messages.in_the_way} $to" >&2; exit 1'


def _subshell(*parts: str) -> str:
    """Return one command that stops at its first failure, and leaves the user's shell as it was."""
    body = "\n".join(("set -e", *parts))
    return f"(\n{indent(body, '  ')}\n)"
