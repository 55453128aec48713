"""Start git so that it runs no program that a repository names, and sees none of our secrets.

Whatever the user's settings and environment say, it also prints the same.
"""

import logging
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skillchop.errors import SkillchopError
from skillchop.fs.environment import find_program, for_child_process

_log = logging.getLogger(__name__)
_RUNS_NOTHING = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "log.showSignature": "false",
}
# Each setting that would change what our commands print, where no flag of theirs outranks it.
_PRINTS_ALIKE = {
    "advice.graftFileDeprecated": "false",
    "color.diff": "never",
    "core.longpaths": "true",
    "core.safecrlf": "false",
    "diff.autoRefreshIndex": "true",
    "diff.ignoreSubmodules": "untracked",
    "diff.orderFile": os.devnull,
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
    "log.date": "default",
    "log.follow": "false",
    "log.showRoot": "true",
}
# No clone gets another's replaced commits or grafts, so they are no part of a catalog's history.
_ALWAYS = {"GIT_NO_REPLACE_OBJECTS": "1", "GIT_GRAFT_FILE": os.devnull, "LANGUAGE": "en"}
_FOR_OTHERS = {"submodule.recurse": "false", "maintenance.auto": "false", "gc.auto": "0"}
# A partial clone fetches what it lacks, with whatever command its settings name.
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
# Set while git runs a hook, and then about the repository that the user is in.
_OF_ANOTHER_REPOSITORY = re.compile(
    r"GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|SHALLOW_FILE|.*OBJECT_DIRECTOR.*)"
)
_CHANGES_OUTPUT = re.compile(
    r"GIT_(.*_PATHSPECS|CONFIG|ATTR_SOURCE|CEILING_DIRECTORIES|DEFAULT_HASH|REDIRECT_.*|TRACE.*)"
)


def run_git(
    folder: Path,
    *arguments: str,
    environment: Mapping[str, str] | None = None,
    settings: Mapping[str, str] | None = None,
    stdin: bytes = b"",
    seconds: float | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run git in `folder`, by default with no way to another repository."""
    command = _command(arguments, settings or {})
    environment = environment or isolated({})
    return subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, timeout=seconds
    )


def start_git(
    folder: Path, *arguments: str, environment: Mapping[str, str], **streams: Any
) -> "subprocess.Popen[bytes]":
    """Start git in `folder`, and return at once. `streams` go to `Popen`."""
    return subprocess.Popen(_command(arguments, {}), cwd=folder, env=environment, **streams)


def _command(arguments: Sequence[str], settings: Mapping[str, str]) -> list[str]:
    _log.debug("running git %s", arguments[0])  # The rest may hold a credential.
    command = [_git_program(), "--no-optional-locks"]
    for key, value in {**_RUNS_NOTHING, **_PRINTS_ALIKE, **settings}.items():
        command += ["-c", f"{key}={value}"]
    return [*command, *arguments]


def _git_program() -> str:
    if program := find_program("git"):
        return program
    hint = "install git; only it can read a repository"
    raise SkillchopError("unavailable", "git is not installed", hint=hint, resolution="recover")


def users_environment() -> dict[str, str]:
    """Return the environment in which git knows the user, with their credentials and filters."""
    variables = {}
    for name, value in for_child_process().items():
        if not (_OF_ANOTHER_REPOSITORY.fullmatch(name) or _CHANGES_OUTPUT.fullmatch(name)):
            variables[name] = value
    return variables | _ALWAYS


def isolated(settings: Mapping[str, str], *, may_fetch: bool = False) -> dict[str, str]:
    """Return the environment for somebody else's repository. `settings` outrank git's files."""
    variables = users_environment()
    count = variables.get("GIT_CONFIG_COUNT", "")
    first = int(count) if count.isdecimal() else 0
    for number, (key, value) in enumerate({**_FOR_OTHERS, **settings}.items(), first):
        variables[f"GIT_CONFIG_KEY_{number}"] = key
        variables[f"GIT_CONFIG_VALUE_{number}"] = value
        variables["GIT_CONFIG_COUNT"] = str(number + 1)
    if may_fetch:
        return variables
    return variables | _OFFLINE
