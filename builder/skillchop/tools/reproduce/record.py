"""A run that can be exported or repeated: one of this machine, or one in somebody's crate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from skillchop import limits
from skillchop.bundle import archive
from skillchop.errors import NotVerified, SkillchopError
from skillchop.formats import json, stored
from skillchop.fs.files import digest_of, is_digest, read_bounded
from skillchop.fs.paths import inside, is_id, is_skill_name, unportable
from skillchop.model import JsonObject
from skillchop.package.files import PackageFiles
from skillchop.tools import runs
from skillchop.tools.privacy import PrivateTexts
from skillchop.tools.receipt import RunIdentity, RunReceipt, WrittenFile
from skillchop.tools.runs import RunSetup

RECEIPT = "receipt.json"
TASK = "task.json"
PRINTED = "output.json"
"""In a crate, the JSON that the tool printed."""
_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*%]')
_GET_IT_AGAIN = "use the zip just as `skillchop runs export` wrote it"


@dataclass(frozen=True)
class RecordedRun:
    """A run that succeeded, with its task."""

    receipt: RunReceipt
    task: JsonObject
    setup: RunSetup | None
    """None if it is from a crate, and so is outside input."""
    supplied: dict[str, bytes] = field(default_factory=dict)
    """The inputs that its crate holds, by their paths in the task."""

    @property
    def identity(self) -> RunIdentity:
        """What made it."""
        assert self.receipt.identity
        return self.receipt.identity

    @property
    def python(self) -> str | None:
        """The Python that ran it, if that is on this machine."""
        if self.setup and self.setup.python and Path(self.setup.python).exists():
            return self.setup.python
        return None


def read_stored(run: runs.Run) -> RecordedRun:
    """Return the record of a run of this machine."""
    receipt = run.receipt
    name = f"the run `{receipt.run_id}`"
    hint = "start a new one with `skillchop run`"
    if run.status != "succeeded":
        message = f"{name} has no result: its status is {run.status}"
        raise SkillchopError(
            "invalid_input", message, hint=f"see `skillchop runs show {receipt.run_id}`"
        )
    setup = runs.load_setup(receipt.run_id)
    if not (setup and receipt.identity):
        message = f"{name} is from an earlier skillchop, which did not keep its task"
        raise SkillchopError("missing_context", message, hint=hint)
    file = run.results / runs.TASK
    data = read_bounded(file, limits.DATA_BYTES) if file.is_file() else b""
    if digest_of(data) != receipt.task_digest:
        message = f"the task of {name} is gone or changed: {file}"
        raise SkillchopError("missing_context", message, hint=f"restore that file, or {hint}")
    return RecordedRun(receipt, json.decode(data), setup)


def read_crate(file: Path) -> RecordedRun:
    """Return the record in a crate. Its zip gets the checks of a bundle's."""
    try:
        files = archive.read(read_bounded(file, limits.BUNDLE_BYTES), str(file))
    except NotVerified as refused:
        faults = [each._replace(hint=_GET_IT_AGAIN) for each in refused.diagnostics]
        message = f"{file} is not a run's crate"
        raise SkillchopError("invalid_input", message, diagnostics=faults) from None
    try:
        receipt = stored.decode(_document(files, RECEIPT), RunReceipt, file)
        task = msgspec.convert(json.decode(_document(files, TASK)), dict)
        for fault in _faults(receipt, files):
            raise ValueError(fault)
    except (ValueError, msgspec.ValidationError) as reason:
        message = f"{file} is not a run's crate: {reason}"
        raise SkillchopError("invalid_input", message, hint=_GET_IT_AGAIN) from None
    supplied = {}
    for path in receipt.inputs:
        if member_name("inputs", path) in files.digests:
            supplied[path] = files.require(member_name("inputs", path))
    return RecordedRun(receipt, task, None, supplied)


def outputs_of(receipt: RunReceipt) -> dict[str, WrittenFile]:
    """Return a run's files, by the paths that a repeat gives them in its own folder."""
    paths = {file.path for file in receipt.files}
    outputs = {}
    for file in receipt.files:
        name = inside(file.path, runs.results_path(receipt.run_id))
        if not name or name in paths:
            name = file.path
        outputs[name] = file
    return outputs


def printed_by(receipt: RunReceipt) -> WrittenFile | None:
    """Return a run's standard output, if that is a result and not a log."""
    if receipt.printed_json and receipt.logs:
        return receipt.logs[0]
    return None


def as_shared(receipt: RunReceipt, private: PrivateTexts) -> RunReceipt:
    """Return a receipt without its logs, and with no private text in the name of a file."""
    files = tuple(replace(file, path=private.masked(file.path)) for file in receipt.files)
    printed = printed_by(receipt)
    logs = (printed,) if printed else ()
    return replace(
        receipt, inputs=private.masked(receipt.inputs), files=files, logs=logs, private={}
    )


def member_name(folder: str, path: str) -> str:
    """Return a file's name in a crate, in which every system can unpack it."""
    return f"{folder}/" + _NOT_IN_A_NAME.sub(lambda match: f"%{ord(match[0]):02X}", path)


def _document(files: PackageFiles, name: str) -> bytes:
    data = files.read(name)
    if data is None:
        raise ValueError(f"it has no {name}")
    if len(data) > limits.DATA_BYTES:
        raise ValueError(f"its {name} has more than {limits.DATA_BYTES:,} bytes")
    return data


def _faults(receipt: RunReceipt, files: PackageFiles) -> Iterator[str]:
    """Check each name that may go into a command, and that the files are those of the receipt."""
    if receipt.status != "succeeded" or not receipt.identity:
        yield "its run has no result"
        return
    code = receipt.identity.code
    are_valid = {
        "run id": is_id(receipt.run_id),
        "tool id": re.fullmatch(r"[a-z][a-z0-9_]{0,127}", receipt.tool_id),
        "skill's name": code.skill is None or is_skill_name(code.skill),
        "code digest": is_digest(receipt.code_digest),
        "fingerprint": not code.fingerprint or is_digest(code.fingerprint),
        "commit": not code.origin.commit or re.fullmatch(r"[0-9a-f]{40,64}", code.origin.commit),
        "folder": code.origin.folder in (None, ".") or not unportable(str(code.origin.folder)),
    }
    yield from (f"its {name} is not valid" for name, is_valid in are_valid.items() if not is_valid)
    listed = {member_name("inputs", path): digest for path, digest in receipt.inputs.items()}
    for path, file in outputs_of(receipt).items():
        listed[member_name("outputs", path)] = file.digest
    printed = printed_by(receipt)
    if printed:
        listed[PRINTED] = printed.digest
    listed[TASK] = receipt.task_digest or ""
    for name, digest in files.digests.items():
        must_be_listed = name in (TASK, PRINTED) or name.startswith(("inputs/", "outputs/"))
        if must_be_listed and listed.get(name) != digest:
            yield f"its {name} is not the file that its receipt names"
