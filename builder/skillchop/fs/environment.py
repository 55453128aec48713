"""What skillchop takes from its environment: the user's three folders, programs and secrets."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

import platformdirs

KEY_VARIABLE = "SKILLCHOP_SIGNING_KEY"
TOKEN_VARIABLE = "SKILLCHOP_TOKEN"
_DATA_VARIABLES = ("HOME", "XDG_DATA_HOME", "LOCALAPPDATA")
_DEFAULT = platformdirs.PlatformDirs("skillchop", appauthor=False)


def for_child_process() -> dict[str, str]:
    """Return this process's environment without the signing key and any catalog's token."""
    secrets = {KEY_VARIABLE, TOKEN_VARIABLE, *_token_variables()}
    return {name: value for name, value in os.environ.items() if name.upper() not in secrets}


def find_program(name: str, *, or_batch_file: bool = False) -> str | None:
    """Search PATH, but never the current folder as Windows would: it may be a catalog.

    A batch file is found only on request, since cmd.exe would read its arguments as commands.
    """
    if os.path.dirname(name):
        places = [os.path.abspath(os.path.expanduser(name))]
    else:
        places = [os.path.join(path, name) for path in os.get_exec_path() if os.path.isabs(path)]
    for place in places:
        for suffix in _suffixes_for(name, or_batch_file):
            if os.path.isfile(place + suffix) and os.access(place + suffix, os.X_OK):
                return place + suffix
    return None


def _suffixes_for(program: str, or_batch_file: bool) -> list[str]:
    """Return what a program's file may have after its name."""
    if os.name != "nt":
        return [""]
    suffixes = [".com", ".exe"]
    if or_batch_file:
        suffixes = os.environ.get("PATHEXT", ".com;.exe;.bat;.cmd").lower().strip(";").split(";")
    if program.lower().endswith(tuple(suffixes)):
        return [""]
    return suffixes


def _token_variables() -> list[str]:
    """Return the variables that added catalogs name. A damaged file still keeps its secrets."""
    try:
        text = catalogs_file().read_text("utf-8", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [name.upper() for name in re.findall(r'"token_variable"\s*:\s*"(\w+)"', text)]


def catalogs_file() -> Path:
    """Return the file that lists the added catalogs."""
    return config_folder() / "catalogs.json"


def config_folder() -> Path:
    """Return the folder for what the user decided: private keys and pins."""
    return _in_skillchop_home("config") or _DEFAULT.user_config_path


def data_folder() -> Path:
    """Return the folder for what skillchop must remember: receipts, backups, preview keys."""
    return _in_skillchop_home("data") or _default_data_folder(*map(os.environ.get, _DATA_VARIABLES))


@cache  # It is asked several times for each installed skill.
def _default_data_folder(*decided_by: str | None) -> Path:
    return _DEFAULT.user_data_path


def cache_folder() -> Path:
    """Return the folder for whatever can be made again."""
    return _in_skillchop_home("cache") or _DEFAULT.user_cache_path


def _in_skillchop_home(name: str) -> Path | None:
    home = os.environ.get("SKILLCHOP_HOME")
    if not home:
        return None
    return Path(home).expanduser().absolute() / name


def name_for(folder: Path) -> str:
    """Return a file name that stands for one folder of this machine."""
    return hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
