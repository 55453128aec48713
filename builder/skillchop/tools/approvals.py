"""What the user has allowed to run: one exact tool, in the user's config folder."""

import logging
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import jsonschema_rs

from skillchop import limits
from skillchop.diagnostics import some_of
from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.formats import json, schemas, stored
from skillchop.fs import environment, shell
from skillchop.fs.files import digest_of, digest_of_file, hex_of
from skillchop.model import JsonObject
from skillchop.tools import runs
from skillchop.tools.contract import REQUIRED_FIELDS, Code, LoadedTool, entrypoint_fault

_log = logging.getLogger(__name__)
# No import statement can name these: a cached file has a tag, as in `a.cpython-311.pyc`.
_LEFT_BEHIND = re.compile(r"(^|/)(__pycache__/[^/]+\.[^/]+\.pyc|\.DS_Store|Thumbs\.db)\Z")


@dataclass(frozen=True)
class Approval:
    """A tool's contract and the digests of its code, as the user was shown them."""

    tool: LoadedTool
    digests: dict[str, str]
    approved_at: str

    @property
    def catalog(self) -> str:
        """The checkout's folder, or the catalog and signer of an installed skill."""
        return self.tool.runnable_code().catalog

    @property
    def code_digest(self) -> str:
        """One digest for all the files."""
        return digest_of(json.canonical(self.digests))

    def to_json(self) -> JsonObject:
        """Return what it binds, without the list of files."""
        return {
            "tool_id": self.tool.id,
            "catalog": self.catalog,
            **_terms(self.tool),
            "network": self.tool.uses_network,
            "files": len(self.digests),
            "code_digest": self.code_digest,
            "approved_at": self.approved_at,
        }


@dataclass(frozen=True)
class Inspection:
    """A tool as it is now, beside the approval that it has."""

    current: Approval
    approved: Approval | None
    has_bytecode: bool
    """Python has cached bytecode among it. No digest covers that, so it must not be loaded."""

    @property
    def changes(self) -> list[str]:
        """What differs from the approval, one line for each term or file."""
        if not self.approved:
            return []
        return list(_changes(self.approved, self.current))

    @property
    def error(self) -> DecisionNeeded | None:
        """Why the tool may not run, if it may not."""
        tool = self.current.tool
        changes = self.changes
        if self.approved and not changes:
            return None
        message = f"{tool.id} has not been approved"
        if changes:
            message = f"{tool.id} has changed since it was approved: {some_of(changes, 5)}"
        return DecisionNeeded(
            "skillchop.approval_needed",
            message,
            hint=f"review its code, then run `skillchop approve {tool.id}{root_option(tool)}`",
            data={"changes": changes[: limits.REPLY_ITEMS]},
        )


def inspect(tool: LoadedTool) -> Inspection:
    """Hash a tool's code, and compare it and the contract with the approval."""
    code = tool.runnable_code()
    digests, has_bytecode = _hash_files(code)
    current = Approval(tool, digests, runs.now())
    result = Inspection(current, load(code.catalog, tool.id), has_bytecode)
    fault = entrypoint_fault(code, tool.entrypoint)
    if fault and not result.changes:  # A module that was removed is a change like any other.
        hint = "correct `entrypoint.module` or `entrypoint.path`, and approve the tool"
        raise SkillchopError("invalid_input", f"{tool.id} cannot start: {fault}", hint=hint)
    return result


def save(approval: Approval) -> None:
    """Store an approval. Only a person's decision may lead here."""
    stored.save(_path(approval.catalog, approval.tool.id), approval)
    _log.debug("approved %s", approval.tool.id)


def load(catalog: str, tool_id: str) -> Approval | None:
    """Return the approval of one tool of one catalog."""
    return _load(_path(catalog, tool_id))


def list_approvals() -> list[Approval]:
    """Return every approval, by tool."""
    approvals = filter(None, map(_load, _folder().glob("*.json")))
    return sorted(approvals, key=lambda approval: (approval.tool.id, approval.catalog))


def remove(tool_id: str, catalog: str | None = None) -> list[Approval]:
    """Withdraw a tool's approval in one catalog, or in all. The tool need not exist any more."""
    removed = [
        approval
        for approval in list_approvals()
        if approval.tool.id == tool_id and catalog in (None, approval.catalog)
    ]
    if not removed:
        hint = "see `skillchop approve --list`"
        raise SkillchopError("not_found", f"`{tool_id}` has no approval", hint=hint)
    for approval in removed:
        _path(approval.catalog, tool_id).unlink(missing_ok=True)
    return removed


def root_option(tool: LoadedTool) -> str:
    """Return the option, with a space before it, that a printed command needs to find `tool`."""
    if tool.code and tool.code.declared_in and tool.code.root != os.path.realpath(os.curdir):
        return f" --root {shell.quote(tool.code.root)}"
    return ""


def _hash_files(code: Code) -> tuple[dict[str, str], bool]:
    """Hash every file in the code's folders, ignored by git or not, and behind any link.

    Return the digests, and whether there is cached bytecode.
    """
    digests: dict[str, str] = {}
    has_bytecode = False
    for name, path in _files(code):
        has_bytecode |= "__pycache__" in name.split("/")
        if _LEFT_BEHIND.search(name):
            continue
        if os.path.isfile(path):
            digests[name] = digest_of_file(path)
        else:  # A link to a folder or to nothing, a pipe or a socket.
            digests[name] = digest_of(os.fsencode(os.path.realpath(path)))
        if len(digests) > limits.TOOL_FILES:
            message = f"the tool's skill has more than {limits.TOOL_FILES:,} files"
            hint = "move data and virtual environments out of its folder"
            raise SkillchopError("skillchop.limit_exceeded", message, hint=hint)
    _log.debug("hashed the %d files of the tool's code", len(digests))
    return dict(sorted(digests.items())), has_bytecode


def _files(code: Code) -> Iterator[tuple[str, str]]:
    """Yield the name and path of each file and link. Each real folder is entered once."""
    pending = [PurePosixPath(folder) for folder in code.folders]
    entered = set()
    while pending:
        folder = pending.pop()
        path = Path(os.path.realpath(Path(code.root, folder)))
        if path in entered or not path.is_dir() or runs.is_results_folder(path):
            continue
        entered.add(path)
        for name in sorted(os.listdir(path)):
            child = os.path.join(path, name)
            if name == ".git":  # Git's own store changes with every fetch, and is no module.
                continue
            if os.path.isdir(child):
                pending.append(folder / name)
            if not stat.S_ISDIR(os.lstat(child).st_mode):
                yield runs.storable(str(folder / name)), child


def _terms(tool: LoadedTool) -> JsonObject:
    """Return all that an approval binds, but for the catalog's place and the files."""
    return {
        "provider_id": tool.provider_id,
        "tool_contract_revision": tool.revision,
        "entrypoint": tool.program,
        "adapter": tool.contract["execution"].get("adapter"),
        "path_roles": tool.path_roles,
        "variables": tool.settings,
    }


def _changes(approved: Approval, current: Approval) -> Iterator[str]:
    before = _terms(approved.tool)
    after = _terms(current.tool)
    for term in before:
        if before[term] != after[term]:
            yield f"the {term.removeprefix('tool_').replace('_', ' ')} changed"
    for name in sorted(approved.digests.keys() | current.digests.keys()):
        if name not in approved.digests:
            yield f"{name} was added"
        elif name not in current.digests:
            yield f"{name} was removed"
        elif approved.digests[name] != current.digests[name]:
            yield f"{name} changed"


def _folder() -> Path:
    return environment.config_folder() / "approvals"


def _path(catalog: str, tool_id: str) -> Path:
    name = hex_of(digest_of(os.fsencode(f"{catalog}\n{tool_id}")))[:24]
    return _folder() / f"{name}.json"


def _load(path: Path) -> Approval | None:
    hint = "delete it, and approve the tool again"
    approval = stored.load(path, Approval, if_damaged=hint)
    if approval and (fault := _fault_of(approval.tool)):
        raise stored.damaged(path, fault, hint)
    return approval


def _fault_of(tool: LoadedTool) -> str | None:
    """Say why a stored tool cannot be one that was approved. `run` may use it as it is."""
    for name in REQUIRED_FIELDS:
        if name not in tool.contract:
            return f"its contract lacks `{name}`"
    declared = dict(tool.contract)
    declared.pop("effect", None)  # It is derived, and may be `not_declared`.
    for violation in schemas.violations("tool", declared):
        # A contract lacks some fields of a declaration, and has others.
        if violation.keys and violation.rule != "unknown":
            return violation.message
    for name in ("input_schema", "output_schema"):
        try:
            jsonschema_rs.Draft202012Validator(tool.contract[name], offline=True)
        except ValueError:
            return f"its `{name}` is no JSON Schema"
    if not (tool.enabled and tool.code):
        return "its tool cannot be run"
    paths = (tool.code.root, *tool.code.folders, *tool.code.declared_in, *tool.program.values())
    if "\0" in "".join(map(str, paths)):
        return "a path in it has a null character"
    return None
