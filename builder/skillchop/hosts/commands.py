"""What the by-hand commands of every shell share: see `posix` and `powershell`.

A package's id is validated, so no command needs to quote it.
"""

from typing import NamedTuple

# Disabling keeps a different, earlier disabled copy in `<name>.older/`: it may hold edits.
OLDER = ".older"
# What every bundle holds, whatever its kind.
IN_ANY_BUNDLE = "BUNDLE-INFO"


class Steps(NamedTuple):
    """Commands that need `$dir` from `choose_folder`.

    Each can be repeated, and only `uninstall` deletes a file that has no equal elsewhere.
    """

    install: str
    disable: str
    enable: str
    uninstall: str


class Messages(NamedTuple):
    """What a command prints before a folder's path. They go between double quotes as they are."""

    in_the_way: str
    set_aside: str


_ENGLISH = Messages(
    in_the_way="A different copy is installed. Uninstall it or move it away first:",
    set_aside="The copy that was disabled earlier is now in",
)
_CHINESE = Messages(
    in_the_way="已安装的副本内容不同，请先卸载或移走：",
    set_aside="此前停用的副本已移至",
)


def indent(lines: str, prefix: str) -> str:
    """Return `lines`, none of which is empty, with `prefix` before each."""
    return prefix + lines.replace("\n", f"\n{prefix}")


def messages_in(language: str) -> Messages:
    """Return the messages for a reader of `language`."""
    if language.partition("-")[0] == "zh":
        return _CHINESE
    return _ENGLISH
