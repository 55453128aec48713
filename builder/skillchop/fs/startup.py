"""Fit this process to its surroundings: any locale, and a cap on address space (`ulimit -v`).

File names stay in UTF-8, as git, bundles and hosts have them. Python reads and writes them in the
locale's encoding, unless it was started in UTF-8 mode.
"""

import io
import os
import sys

from skillchop.errors import SkillchopError

if sys.platform == "linux":
    import resource

_NAMES_ARE_UTF8 = sys.getfilesystemencoding() == "utf-8"
_M_ARENA_MAX = -8


def restart_in_utf8_mode() -> None:
    """Replace this process with the same command in UTF-8 mode, if its names are not UTF-8."""
    if _NAMES_ARE_UTF8:
        return
    # Workers inherit the variable. The terminal keeps its own encoding.
    environment = {"PYTHONIOENCODING": sys.getfilesystemencoding(), **os.environ, "PYTHONUTF8": "1"}
    command = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
    os.execve(sys.executable, list(map(_in_utf8, command)), environment)


def prepare_streams() -> None:
    """Have the output streams take any text. On Windows, a pipe or a file gets UTF-8 and LF.

    Python would use the system's code page there, in which an agent cannot read Chinese.
    """
    for stream in (sys.stdout, sys.stderr):
        if not isinstance(stream, io.TextIOWrapper):
            continue
        if sys.platform == "win32" and not stream.isatty():
            stream.reconfigure(encoding="utf-8", newline="\n")
        stream.reconfigure(errors="backslashreplace")  # A terminal that cannot show Chinese.


def require_readable_name(name: str) -> None:
    """Refuse a file name that this process has garbled. A library cannot restart its caller."""
    if not _NAMES_ARE_UTF8 and not name.isascii():
        message = (
            f"the file name `{os.fsencode(name).decode(errors='replace')}` is not ASCII, and "
            f"Python reads names as {sys.getfilesystemencoding()} under this locale"
        )
        hint = "set PYTHONUTF8=1, or use a UTF-8 locale"
        raise SkillchopError("unavailable", message, hint=hint, resolution="recover")


def _in_utf8(argument: str) -> bytes:
    """Return text that was typed in the locale's encoding as UTF-8. A path stays as it is."""
    typed = os.fsencode(argument)
    is_utf8 = typed.decode(errors="ignore").encode() == typed
    if is_utf8 or os.path.lexists(typed):
        return typed
    return argument.encode(errors="surrogateescape")


def spare_address_space() -> None:
    """Under a cap, have all threads share one heap. Call this before the first of them starts.

    Otherwise glibc reserves 64 MiB for each thread. It is hardly used, but counts against the cap.
    """
    if sys.platform == "linux":
        if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
            return
        import ctypes  # A Python that was built without libffi lacks it, and must still start.

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has none.
            mallopt(_M_ARENA_MAX, 1)
