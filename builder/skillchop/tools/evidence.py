"""Give a run that has ended the status that its exit code, output and files bear out."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import jsonschema_rs

from skillchop import limits
from skillchop.diagnostics import some_of
from skillchop.formats import json
from skillchop.fs.files import digest_of, digest_of_file, real_path, walk
from skillchop.tools import runs
from skillchop.tools.contract import LoadedTool
from skillchop.tools.privacy import PrivateTexts
from skillchop.tools.process import Ending, Stop
from skillchop.tools.receipt import FILE_NAMES, Failure, RunReceipt, RunStatus, WrittenFile
from skillchop.tools.tasks.task import PreparedTask

_ANNOTATION = re.compile(r"(title|description)(_.+)?|\$(schema|id|comment)|examples|default|x-.+")
_EMPTY_RULES: tuple[tuple[str, object], ...] = (
    ("properties", {}),
    ("required", []),
    ("additionalProperties", True),
    ("additionalProperties", {}),
)


def last_receipt(first: RunReceipt, task: PreparedTask, ending: Ending) -> RunReceipt:
    """Return the receipt of a run whose processes are gone."""
    status: RunStatus
    failure = None
    if ending.exit_code is None:
        status = "unknown"
    elif ending.stop is Stop.CANCELLED:
        status = "cancelled"
    else:
        failure = _failure(first, task, ending)
        status = "failed" if failure else "succeeded"
    written = sorted(set(_written(task)))
    folder = runs.results_path(first.run_id)
    logs = zip(runs.LOGS, (ending.stdout, ending.stderr), strict=True)
    files = {file: _described(file, task.workspace) for file in written[: limits.RUN_FILES]}
    # Searched now, since the variables may be unset or changed by the day of an export.
    private = PrivateTexts.of(task.tool, first.run_id)
    found = {each.path: private.found_in_file(file) for file, each in files.items()}
    found[f"{folder}/{runs.STDOUT}"] = private.found_in(ending.stdout)
    found[FILE_NAMES] = private.found_in(json.encode([*first.inputs, *found]))
    return replace(
        first,
        status=status,
        ended_at=runs.now(),
        exit_code=ending.exit_code,
        failure=failure,
        files=tuple(files.values()),
        files_total=len(written),
        logs=tuple(WrittenFile(f"{folder}/{name}", len(log), digest_of(log)) for name, log in logs),
        printed_json=_is_json(ending.stdout),
        private={path: names for path, names in found.items() if names},
    )


def _failure(receipt: RunReceipt, task: PreparedTask, ending: Ending) -> Failure | None:
    if ending.stop is Stop.TIMEOUT:
        message = f"the tool was stopped at its timeout of {receipt.timeout_seconds:g} s"
        return Failure("deadline_exceeded", message)
    if ending.stop is Stop.FLOOD:
        message = f"the tool printed more than {limits.RUN_OUTPUT_BYTES:,} bytes"
        return Failure("skillchop.limit_exceeded", message)
    code = ending.exit_code or 0
    if code > 0:
        return Failure("skillchop.tool_failed", f"the tool exited with {code}")
    if code < 0:
        return Failure("skillchop.tool_failed", f"the tool was ended by the signal {-code}")
    fault = _output_fault(task.tool, ending.stdout)
    if fault:
        return Failure("skillchop.output_invalid", f"the tool exited with 0, but {fault}")
    is_there = {"output_file": os.path.isfile, "output_directory": os.path.isdir}
    missing = [
        f"`{output.name}`"
        for output in task.outputs
        if real_path(output.path) != output.path or not is_there[output.role](output.path)
    ]
    if missing:
        message = f"the tool exited with 0, but did not write {some_of(missing)}"
        return Failure("skillchop.output_missing", message)
    return None


def _output_fault(tool: LoadedTool, stdout: bytes) -> str | None:
    if not _promises_json(tool):
        return None
    schema = tool.contract["output_schema"]
    try:
        output = json.decode(stdout)
    except ValueError:
        return "its standard output is not one JSON value"
    try:
        jsonschema_rs.Draft202012Validator(schema, offline=True).validate(output)
    except jsonschema_rs.ValidationError as failure:
        # The library's message may quote the output, which a receipt must not hold.
        rule = "/".join(map(str, failure.schema_path))
        return f"its output breaks `output_schema` at `{rule}`"
    return None


def _is_json(stdout: bytes) -> bool:
    try:
        json.decode(stdout)
    except ValueError:
        return False
    return True


def _promises_json(tool: LoadedTool) -> bool:
    """Return whether its schema says anything. For a script, `type: object` is only a formality."""
    rules = {}
    for keyword, value in tool.contract["output_schema"].items():
        if not _ANNOTATION.fullmatch(keyword) and (keyword, value) not in _EMPTY_RULES:
            rules[keyword] = value
    if tool.entrypoint["kind"] == "cli":
        return bool(rules)
    return rules not in ({}, {"type": "object"}, {"type": ["object"]})


def _written(task: PreparedTask) -> Iterator[Path]:
    """Yield the regular files in the run's folder and at its outputs. No link is followed."""
    ours = {task.results / name for name in runs.OWN_FILES}
    for place in {task.results, *(output.path for output in task.outputs)}:
        if real_path(place) != place:
            continue
        if place.is_file():
            yield place
        elif place.is_dir():
            files = (place / name for name, status in walk(place) if stat.S_ISREG(status.st_mode))
            yield from (file for file in files if file not in ours)


def _described(file: Path, workspace: Path) -> WrittenFile:
    path = runs.storable(file.relative_to(workspace).as_posix())
    return WrittenFile(path, file.stat().st_size, digest_of_file(file))
