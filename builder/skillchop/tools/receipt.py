"""A run's receipt: what made the run, and what it left.

Nothing here names a folder of this machine or a configured value, so a receipt can be shared.
"""

import os
import platform
import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import msgspec

from skillchop.fs.files import digest_of_file
from skillchop.fs.paths import inside
from skillchop.git.working_tree import working_tree_at
from skillchop.model import JsonObject
from skillchop.model.addresses import REPOSITORY
from skillchop.model.citations import Citation
from skillchop.model.releases import Origin, label_of
from skillchop.tools.interpreters import Interpreter

FILE_NAMES = "."
"""In `RunReceipt.private`, this stands for the names of all the files."""
RunStatus = Literal["pending", "succeeded", "failed", "cancelled", "unknown"]
FileFault = Literal["gone", "changed", "unreadable"]


@dataclass(frozen=True)
class CodeIdentity:
    """Which version of which skill a tool's code is."""

    origin: Origin
    """A catalog and its signer, or a checkout's repository, commit and folder there."""
    skill: str | None = None
    version: str | None = None
    fingerprint: str | None = None
    released: bool = False
    edited: bool = False
    """No commit of its checkout has this code, so it has no version and cannot be cited."""
    citation: Citation | None = None

    @property
    def label(self) -> str:
        """The skill and its version, or else the commit, as users see them."""
        if self.edited:
            return "an edited checkout"
        if self.skill and self.fingerprint:
            return f"{self.skill} {label_of(self.version, self.fingerprint)}"
        if self.origin.commit:
            return f"commit {self.origin.commit[:12]}"
        return "a checkout"

    def as_edited(self) -> "CodeIdentity":
        """Return the identity of code that started from this one."""
        return CodeIdentity(self.origin, self.skill, edited=True)

    def in_checkout(
        self, root: Path, watched: Collection[str], files: Collection[str]
    ) -> "CodeIdentity":
        """Add what git says of the `watched` paths. A new file counts if it is among `files`."""
        tree = working_tree_at(root, watched)
        if not tree:
            return self
        address = tree.remote and f"{REPOSITORY}{tree.remote}"
        origin = replace(self.origin, address=address, commit=tree.commit, folder=tree.folder)
        citation = self.citation
        if citation and not citation.address:
            citation = msgspec.structs.replace(citation, address=tree.remote)
        identity = replace(self, origin=origin, citation=citation)
        new = {path for path in tree.untracked if path in files or inside(path, "catalog/tools")}
        if tree.changed or new:
            return identity.as_edited()
        return identity


@dataclass(frozen=True)
class RunIdentity:
    """What made a run. Its receipt, its result and its crate all hold this one value."""

    code: CodeIdentity
    platform: str
    interpreters: tuple[Interpreter, ...]

    def to_json(self) -> JsonObject:
        """Return it as plain dicts and lists."""
        document: JsonObject = msgspec.json.decode(msgspec.json.encode(self))
        document["code"]["origin"] = self.code.origin.to_json()
        return document


@dataclass(frozen=True)
class WrittenFile:
    """A file that a run left, by its path from the workspace."""

    path: str
    size: int
    digest: str

    def path_in(self, workspace: Path) -> Path:
        """Return where it is, also if its name is not UTF-8."""
        if os.path.lexists(workspace / self.path):
            return workspace / self.path
        name = re.sub(rb"\\x([89a-f][0-9a-f])", _unescaped, self.path.encode())
        return workspace / os.fsdecode(name)

    def fault_in(self, workspace: Path) -> FileFault | None:
        """Say what became of the file, unless it is still as the run left it."""
        file = self.path_in(workspace)
        try:
            is_same_size = file.is_file() and file.stat().st_size == self.size
            if is_same_size and digest_of_file(file) == self.digest:
                return None
        except OSError:
            return "unreadable"
        if os.path.lexists(file):
            return "changed"
        return "gone"


@dataclass(frozen=True)
class Failure:
    """Why a run did not succeed. It quotes nothing of the task or of the tool's output."""

    code: str
    message: str


@dataclass(frozen=True)
class RunReceipt:
    """What is kept of a run: digests, names and logical paths, but no value and no log."""

    run_id: str
    provider_id: str
    tool_id: str
    tool_contract_revision: str
    code_digest: str
    input_digest: str
    parameters: tuple[str, ...]
    inputs: dict[str, str]
    timeout_seconds: float
    started_at: str
    status: RunStatus = "pending"
    ended_at: str | None = None
    exit_code: int | None = None
    failure: Failure | None = None
    files: tuple[WrittenFile, ...] = ()
    files_total: int = 0
    logs: tuple[WrittenFile, ...] = ()
    identity: RunIdentity | None = None
    task_digest: str | None = None
    """That of `TASK`, in the run's folder. A receipt of 0.2.0 has neither."""
    printed_json: bool = False
    """Its standard output is a result. Any other is only a log."""
    private: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """By path, the variables whose values a file or the standard output holds."""

    @property
    def code(self) -> CodeIdentity | None:
        """Which version its code is."""
        return self.identity.code if self.identity else None

    def has_code(self, digest: str, other: CodeIdentity | None) -> bool:
        """Return whether the run had this code.

        An installed skill's digest covers its signatures too, so there the fingerprint decides.
        """
        own = self.code
        if digest == self.code_digest:
            return True
        if not (own and other and own.fingerprint):
            return False
        is_installed = own.origin.is_signed or other.origin.is_signed
        return is_installed and own.fingerprint == other.fingerprint


def this_platform() -> str:
    """Return the system and the processor, without the machine's name."""
    return f"{platform.system()} {platform.machine()}"


def _unescaped(escape: re.Match[bytes]) -> bytes:
    return bytes.fromhex(escape[1].decode())
