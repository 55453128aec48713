"""Where runs are stored, and what `runs list`, `show`, `wait` and `cancel` make of them.

Each run has a folder under the user's data folder. Its runner holds `lock` from before the first
receipt until after the last, and the system frees the lock of a process that dies. So a receipt
that says `pending` while the lock is free belongs to a runner that died.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import filelock
import msgspec

from skillchop import limits
from skillchop.errors import SkillchopError
from skillchop.formats import json, stored
from skillchop.fs import environment
from skillchop.fs.files import digest_of, read_bounded, write_atomically
from skillchop.fs.paths import is_id
from skillchop.model import JsonObject
from skillchop.results import Operation, Outcome
from skillchop.tools.contract import LoadedTool
from skillchop.tools.receipt import FileFault, RunReceipt, RunStatus

RECOVER_ACTION = "runs.show"
LOGS = STDOUT, STDERR = "stdout.log", "stderr.log"
TASK = "skillchop-task.json"
OWN_FILES = (*LOGS, TASK)
POLL_SECONDS = 0.05


class _Setting(msgspec.Struct):
    name: str
    kind: str


@dataclass(frozen=True)
class RunSetup:
    """What a run was started with on this machine. Unlike a receipt, it is never shared."""

    tool: LoadedTool
    python: str | None

    def __post_init__(self) -> None:
        """A contract is stored as plain JSON, so check what an export and a repeat read of it."""
        match self.tool.contract:
            case {"execution": {"enabled": enabled}, "requirements": dict(needs)} if enabled:
                msgspec.convert(needs.get("configuration", ()), list[_Setting])
            case _:
                raise ValueError("its contract is not that of a tool that has run")
        code = self.tool.code
        if not code or any("\0" in path for path in (code.root, *code.folders)):
            raise ValueError("it does not say where the tool's code is")


@dataclass(frozen=True)
class Run:
    """A run as it stands now."""

    receipt: RunReceipt
    workspace: Path
    catalog: str
    """The checkout's folder, or the catalog and signer of an installed skill."""
    replayed: bool = False
    is_fresh: bool = False
    """This process has just hashed its files."""

    @cached_property
    def faults(self) -> dict[str, FileFault]:
        """What became of each file that is no longer as the run left it, by path."""
        faults = {}
        for file in self.receipt.files:
            if not self.is_fresh and (fault := file.fault_in(self.workspace)):
                faults[file.path] = fault
        return faults

    @property
    def status(self) -> RunStatus:
        """AXI's status."""
        return self.receipt.status

    @property
    def results(self) -> Path:
        """The folder of its logs, and of the outputs that its task did not name."""
        return self.workspace / results_path(self.receipt.run_id)

    @property
    def error(self) -> SkillchopError | None:
        """The error of a run that has ended and did not succeed."""
        if self.status == "unknown":
            return SkillchopError(
                "result_unknown",
                "the runner died, so the result is unknown; the tool is not started again",
                hint=f"see `skillchop runs show {self.receipt.run_id}` and the files in "
                f"{self.results}; a new attempt needs a new run id",
                resolution="recover",
            )
        if self.status == "cancelled":
            message = "the run was cancelled, and none of its processes is left"
            return SkillchopError("skillchop.cancelled", message, resolution="none")
        failure = self.receipt.failure
        if failure:
            hint = f"read the logs in {self.results}; a new attempt needs a new run id"
            return SkillchopError(failure.code, failure.message, hint=hint, resolution="none")
        return None

    def outcome(self) -> Outcome:
        """Return the run as an outcome, with its own status and AXI's `operation`."""
        receipt = self.receipt
        return Outcome(
            self.to_json(),
            scope=receipt.provider_id,
            error=self.error,
            operation=Operation(receipt.run_id, receipt.input_digest, RECOVER_ACTION),
            status=self.status,
        )

    def summary(self) -> JsonObject:
        """Return its row in a list."""
        fields = ("run_id", "provider_id", "tool_id", "status", "started_at", "ended_at")
        return {name: getattr(self.receipt, name) for name in fields}

    def to_json(self) -> JsonObject:
        """Return the receipt, with as much of the tool's output as a reply may hold."""
        receipt = self.receipt
        faulty_first = sorted(receipt.files, key=lambda file: file.path not in self.faults)
        document = asdict(replace(receipt, files=tuple(faulty_first[: limits.REPLY_ITEMS])))
        for name in ("failure", "identity", "printed_json", "private"):
            del document[name]
        document |= self._identity()
        document |= {name: list(document[name]) for name in ("parameters", "files", "logs")}
        for file in document["files"]:
            if file["path"] in self.faults:
                file["state"] = self.faults[file["path"]]
        document |= {
            "replayed": self.replayed,
            "scientific_validity": "not_assessed",
            "workspace": storable(str(self.workspace)),
            "receipt": storable(str(_folder(receipt.run_id) / "receipt.json")),
        }
        if self.status == "succeeded":
            document |= self._output()
        elif self.status == "failed" and (log := self._log(STDERR)):
            document["stderr_tail"] = log[-limits.RUN_EXCERPT_BYTES :].decode(errors="replace")
        return document

    def _identity(self) -> JsonObject:
        identity = self.receipt.identity
        if not identity:
            return {}
        task_file = storable(str(self.results / TASK))
        fields: JsonObject = {"identity": identity.to_json(), "task_file": task_file}
        citation = identity.code.citation
        if citation:
            fields["citation"] = {"text": citation.as_text(), "bibtex": citation.as_bibtex()}
        return fields

    def _output(self) -> JsonObject:
        output: JsonObject = {"output_file": storable(str(self.results / STDOUT))}
        if (log := self._log(STDOUT)) is None:
            return output | {"output_omitted": "changed_or_removed"}
        try:
            value = json.decode(log)
        except ValueError:
            reason = "not_json"
        else:
            if len(json.encode(value)) <= limits.RUN_REPLY_BYTES:
                return output | {"output": value}
            reason = "too_large"
        excerpt = log[: limits.RUN_EXCERPT_BYTES].decode(errors="replace")
        return output | {"output_omitted": reason, "output_excerpt": excerpt}

    def _log(self, name: str) -> bytes | None:
        """Return a log, if it is still what the receipt says."""
        with suppress(OSError, SkillchopError):
            data = read_bounded(self.results / name, limits.RUN_OUTPUT_BYTES)
            if digest_of(data) in (log.digest for log in self.receipt.logs):
                return data
        return None


def show(run_id: str) -> Run:
    """Return a run as it stands now."""
    run = load(checked_id(run_id))
    if not run:
        hint = "see `skillchop runs list`"
        raise SkillchopError("not_found", f"there is no run `{run_id}`", hint=hint)
    return run


def list_runs() -> list[Run]:
    """Return every run whose receipt can be read, the newest first."""
    runs = []
    for file in (environment.data_folder() / "runs").glob("*/receipt.json"):
        with suppress(SkillchopError):
            runs.append(show(file.parent.name))
    return sorted(runs, key=lambda run: (run.receipt.started_at, run.receipt.run_id), reverse=True)


def wait(run_id: str, seconds: float | None = None) -> Run:
    """Return a run once it has ended, or as `pending` after `seconds`. This stops nothing."""
    run = show(run_id)
    if seconds is None:
        seconds = run.receipt.timeout_seconds + limits.RUN_STOP_SECONDS
    deadline = time.monotonic() + seconds
    while run.status == "pending" and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
        run = show(run_id)
    return run


def cancel(run_id: str) -> Run:
    """Have a run's runner end the tool, and wait for that. One that has ended stays as it is."""
    if show(run_id).status == "pending":
        (_folder(run_id) / "cancel").touch()
    return wait(run_id, limits.RUN_STOP_SECONDS)


def cancel_requested(run_id: str) -> bool:
    """Return whether somebody has asked to cancel a run."""
    return (_folder(run_id) / "cancel").exists()


def load(run_id: str) -> Run | None:
    """Return the run of this id, if it has a receipt."""
    receipt = _receipt(run_id)
    if not receipt:
        return None
    if receipt.status == "pending":
        with held(run_id) as runner_is_gone:
            if runner_is_gone:
                receipt = _receipt(run_id) or receipt  # It may have ended a moment ago.
                if receipt.status == "pending":
                    receipt = replace(receipt, status="unknown")
    return Run(receipt, _workspace(run_id), os.fsdecode((_folder(run_id) / "catalog").read_bytes()))


def has_receipt(run_id: str) -> bool:
    """Return whether a run of this id was ever started."""
    return (_folder(run_id) / "receipt.json").exists()


def save(run: Run) -> None:
    """Store or replace a run's receipt, atomically. Only the holder of its lock may."""
    folder = _folder(run.receipt.run_id)
    if run.status == "pending":  # Kept apart, so that a receipt names no folder of this machine.
        write_atomically(folder / "workspace", os.fsencode(run.workspace))
        write_atomically(folder / "catalog", os.fsencode(run.catalog))
    stored.save(folder / "receipt.json", run.receipt)


def save_setup(run_id: str, setup: RunSetup) -> None:
    """Keep what an update of the tool would take away."""
    stored.save(_folder(run_id) / "setup.json", setup, flush=False)


def load_setup(run_id: str) -> RunSetup | None:
    """Return what a run was started with, unless 0.2.0 started it."""
    return stored.load(_folder(run_id) / "setup.json", RunSetup, if_damaged="run the tool again")


def conflict(run: Run, wanted: RunReceipt, workspace: Path) -> SkillchopError | None:
    """Return the error for a run id that was used for other code, input or workspace."""
    used = run.receipt
    if not used.has_code(wanted.code_digest, wanted.code):
        message = f"the run id `{wanted.run_id}` was used when the tool's code was different"
    elif used.input_digest != wanted.input_digest:
        message = f"the run id `{wanted.run_id}` was used with other input"
    elif run.workspace != workspace:
        message = f"the run id `{wanted.run_id}` was used in another workspace"
    else:
        return None
    hint = f"choose another id, or see `skillchop runs show {wanted.run_id}`"
    return SkillchopError("idempotency_conflict", message, hint=hint)


@contextmanager
def held(name: str) -> Iterator[bool]:
    """Try to hold the lock of a run, or of an output, and yield whether that worked."""
    _folder(name).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_folder(name) / "lock")
    with suppress(filelock.Timeout):  # Long enough to outlast a process that only looks.
        lock.acquire(timeout=2 * POLL_SECONDS, poll_interval=POLL_SECONDS / 10)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def new_id() -> str:
    """Return an id that no run has."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"


def checked_id(run_id: str) -> str:
    """Return a run id, if it can name a folder on every system."""
    if not is_id(run_id):
        hint = "use up to 128 letters, digits, `.`, `_` and `-`, and start with a letter or digit"
        raise SkillchopError("invalid_input", "the run id is not valid", hint=hint)
    return run_id


def results_path(run_id: str) -> str:
    """Return a run's own folder, from the workspace."""
    return f"results/{run_id}"


def is_results_folder(folder: Path) -> bool:
    """Return whether a run of this user made `folder`. What a tool wrote there is not its code."""
    if folder.parent.name != "results" or not has_receipt(folder.name):
        return False
    return _workspace(folder.name) == folder.parent.parent


def now() -> str:
    """Return the time in UTC, as receipts and approvals hold it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def storable(path: str) -> str:
    """Return a path that JSON can hold: bytes that are not UTF-8 become escapes."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _folder(name: str) -> Path:
    return environment.data_folder() / "runs" / name


def _receipt(run_id: str) -> RunReceipt | None:
    file = _folder(run_id) / "receipt.json"
    return stored.load(file, RunReceipt, if_damaged="use another run id")


def _workspace(run_id: str) -> Path:
    return Path(os.fsdecode((_folder(run_id) / "workspace").read_bytes()))
