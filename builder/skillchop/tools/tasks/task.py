"""Prepare a task, a JSON object of parameters, in the one way that `check` and `run` share."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, Self

import jsonschema_rs

from skillchop import limits
from skillchop.diagnostics import Diagnostic, Location, error, shorten, suggestion
from skillchop.errors import InvalidSource
from skillchop.formats import decode, json, schemas
from skillchop.fs.files import digest_of, digest_of_file
from skillchop.model import JsonObject
from skillchop.tools import runs
from skillchop.tools.contract import LoadedTool
from skillchop.tools.privacy import PrivateTexts
from skillchop.tools.tasks.arguments import (
    Invocation,
    ambiguous_arguments,
    bind,
    default_inputs,
    items_of,
)
from skillchop.tools.tasks.paths import (
    INPUT_ROLES,
    OUTPUT_ROLES,
    TaskPath,
    UnfitPath,
    check_path,
    output_fault,
)
from skillchop.tools.tasks.roots import Roots

_FILE_TYPE = re.compile(r"_(csv|tsv|json|txt|md|html|xml|xlsx|nc|png|svg|pdf|zip)$")


@dataclass(frozen=True)
class Task:
    """Parameters as they were written, with the text that locates each."""

    path: str
    text: str
    parameters: JsonObject
    supplied: Mapping[str, bytes] = field(default_factory=dict)
    """Input files that come with it, by their paths as written. They stand in for those there."""

    @classmethod
    def read(cls, file: Path) -> Self:
        """Read a task's file, or raise `InvalidSource`."""
        with file.open("rb") as stream:
            return cls._parse(stream.read(limits.DATA_BYTES + 1), file.as_posix())

    @classmethod
    def of(cls, parameters: JsonObject) -> Self:
        """Return the task of parameters that come from a program, under the same limits."""
        return cls._parse(json.encode(parameters), "task")

    @classmethod
    def _parse(cls, data: bytes, path: str) -> Self:
        if len(data) > limits.DATA_BYTES:
            message = f"the task has more than {limits.DATA_BYTES:,} bytes"
            hint = "put the data in a file, and give its path"
            raise InvalidSource.of("task.unreadable", at=Location(path), message=message, hint=hint)
        hint = 'write one object with each parameter once, such as {"name": "value"}'
        parameters = json.parse_object(data, path, code="task.unreadable", hint=hint)
        return cls(path, decode(data, path), parameters)

    def problem(self, code: str, name: str | None, message: str, hint: str) -> Diagnostic:
        """Return an error at the line of the parameter `name`."""
        key = name and re.search(rf'"{re.escape(name)}"\s*:', self.text)
        line = 1
        if key:
            line += self.text.count("\n", 0, key.start())
        return error(code, at=Location(self.path, line), message=message, hint=hint)


@dataclass(frozen=True)
class PreparedTask:
    """A valid task, with its defaults and outputs filled in and its paths resolved."""

    tool: LoadedTool
    parameters: JsonObject
    unexpanded: JsonObject
    """The same, with each `${ROOT}` as it was written."""
    paths: tuple[TaskPath, ...]
    workspace: Path
    results: Path
    """The run's own folder."""
    occupied: tuple[Diagnostic, ...]
    """The outputs that are in the way. They stop a new run, but not the replay of a stored one."""

    @property
    def outputs(self) -> list[TaskPath]:
        """The files and folders that the tool is to write."""
        return [path for path in self.paths if path.role in OUTPUT_ROLES]

    def invocation(self, copies: Mapping[TaskPath, Path] | None = None) -> Invocation:
        """Return the arguments and variables, with each path in full or replaced by its copy."""
        places = {path: str((copies or {}).get(path, path.path)) for path in self.paths}
        return bind(self.tool.entrypoint, self._with_paths(self.parameters, places))

    def input_digests(self) -> dict[str, str]:
        """Hash each file that the task reads, by its logical path."""
        digests = {}
        for path in self.paths:
            if path.role not in INPUT_ROLES:
                continue
            if path.frozen is not None:
                digests[path.logical] = digest_of(path.frozen)
            else:
                digests[path.logical] = digest_of_file(path.path)
        return digests

    def input_digest(self, files: dict[str, str]) -> str:
        """Return AXI's `input_digest`, given `input_digests()`. The manual has a test vector."""
        logical = {path: path.logical for path in self.paths}
        document = {
            "provider_id": self.tool.provider_id,
            "tool_id": self.tool.id,
            "contract_revision": self.tool.revision,
            "parameters": self._with_paths(self.parameters, logical),
            "files": files,
        }
        return digest_of(json.canonical(document))

    def as_shared(self) -> bytes:
        """Return the task as it lies beside the results, with no folder or configured value."""
        logical = {path: path.logical for path in self.paths}
        parameters = self._with_paths(self.unexpanded, logical)
        private = PrivateTexts.of(self.tool, self.results.name)
        masked = {name: private.masked(parameters[name]) for name in sorted(parameters)}
        return json.encode(masked, readable=True)

    def to_json(self) -> JsonObject:
        """Return what would be started."""
        invocation = self.invocation()
        return {
            "entrypoint": self.tool.program,
            "arguments": invocation.arguments,
            "environment": invocation.environment,
        }

    def _with_paths(self, given: JsonObject, texts: Mapping[TaskPath, str]) -> JsonObject:
        parameters = dict(given)
        for name in {path.name for path in self.paths}:
            own = [texts[path] for path in self.paths if path.name == name]
            if isinstance(parameters[name], list):
                parameters[name] = own
            else:
                parameters[name] = own[0]
        return parameters


def prepare(tool: LoadedTool, task: Task, run_id: str) -> PreparedTask:
    """Fill in a task and check all of it, or raise `InvalidSource`. No message repeats a value."""
    roots = Roots.of(tool)
    results = runs.results_path(run_id)
    filled = with_defaults(tool, task.parameters, run_id)
    supplied = {roots.expand(written): data for written, data in task.supplied.items()}
    parameters = {name: _expanded(value, roots) for name, value in filled.items()}

    problems = list(islice(_check_inputs(tool, task, parameters), limits.REPLY_ITEMS))
    paths: list[TaskPath] = []
    for name, role, written in written_paths(tool, parameters):
        try:
            paths.append(check_path(name, role, written, roots, supplied))
        except UnfitPath as unfit:
            problems.append(_path_problem(task, name, role, str(unfit)))
            if len(problems) > limits.REPLY_ITEMS:
                break
    texts = {name: value for name, value in parameters.items() if name not in tool.path_roles}
    # A path is passed in full, so it never starts with `-`: any absolute one stands for it here.
    in_full = {name: "/" for name in parameters.keys() - texts if parameters[name]}
    for name, cause, hint in ambiguous_arguments(tool.entrypoint, texts | in_full):
        problems.append(task.problem("task.argument-ambiguous", name, f"`{name}` {cause}", hint))

    folder = roots.resolve(results)
    occupied = tuple(_check_outputs(task, paths, folder))
    if not folder.is_relative_to(roots.workspace) or roots.is_private(folder):
        message = f"`{results}` leads out of the workspace, or into a folder for credentials"
        hint = "replace the link with a folder, or use another workspace"
        problems.append(task.problem("task.path-invalid", None, message, hint))
    if problems:
        raise InvalidSource(*sorted({*problems, *occupied}))
    return PreparedTask(tool, parameters, filled, tuple(paths), roots.workspace, folder, occupied)


def with_defaults(tool: LoadedTool, parameters: JsonObject, run_id: str) -> JsonObject:
    """Fill in each input that is left out or null."""
    given = {name: value for name, value in parameters.items() if value is not None}
    return _defaults(tool, runs.results_path(run_id)) | given


def _defaults(tool: LoadedTool, results: str) -> JsonObject:
    """Return the value of each input that a task may leave out."""
    schema = tool.contract["input_schema"]
    defaults = {}
    for name, rules in schema.get("properties", {}).items():
        if not isinstance(rules, dict):  # A schema may be `true`.
            rules = {}
        role = tool.path_roles.get(name)
        if role in OUTPUT_ROLES:
            file_name = name
            if role == "output_file":
                file_name = _FILE_TYPE.sub(r".\1", name)
            path = f"{results}/{file_name}"
            defaults[name] = [path] if rules.get("type") == "array" else path
        elif name in schema.get("required", ()) and "default" in rules:
            defaults[name] = rules["default"]
    defaults |= default_inputs(tool.entrypoint)
    return {name: value for name, value in defaults.items() if value is not None}


def _expanded(value: Any, roots: Roots) -> Any:
    if isinstance(value, list):
        return [_expanded(item, roots) for item in value]
    if isinstance(value, str):
        return roots.expand(value)
    return value


def _check_inputs(tool: LoadedTool, task: Task, parameters: JsonObject) -> Iterator[Diagnostic]:
    """Check against the schema. An unknown key is always an error, since it would be lost."""
    schema = tool.contract["input_schema"]
    inputs = list(schema.get("properties", ()))
    for name in sorted(task.parameters.keys() - inputs):
        hint = suggestion(name, inputs, f"remove it; the inputs are: {', '.join(inputs) or 'none'}")
        yield task.problem("task.input-unknown", name, f"the tool has no input `{name}`", hint)
    known = {name: value for name, value in parameters.items() if name in inputs}
    validator = jsonschema_rs.Draft202012Validator(schema, offline=True, mask="the value")
    for failure in schemas.failures(validator, known):
        keys = [str(key) for key in failure.instance_path]
        message = failure.message
        input_name = None
        if keys:
            message = f"`{'.'.join(keys)}`: {message}"
            input_name = keys[0]
        hint = _what_to_give(tool, input_name)
        yield task.problem("task.input-invalid", input_name, message, hint)


def _what_to_give(tool: LoadedTool, name: str | None) -> str:
    """Quote the schema, since `skillchop show` cannot reach the tool of an installed skill."""
    schema = tool.contract["input_schema"]
    if name:
        rules = json.encode(schema["properties"][name]).decode()
        return f"give a value that fits {shorten(rules, limits.ITEM_TEXT_LENGTH)}"
    required = schema.get("required")
    if required:
        return f"the required inputs are: {', '.join(required)}"
    return f"see the tool's `input_schema`, or read {tool.contract['documentation']}"


def written_paths(tool: LoadedTool, parameters: JsonObject) -> Iterator[tuple[str, str, object]]:
    """Yield the name, the role and the value of each path, which is not yet checked."""
    for name, role in tool.path_roles.items():
        value = parameters.get(name, [])
        for written in items_of(value):
            yield name, role, written


def _check_outputs(task: Task, paths: list[TaskPath], results: Path) -> Iterator[Diagnostic]:
    outputs = [path for path in paths if path.role in OUTPUT_ROLES]
    ours = {results / name for name in runs.OWN_FILES}
    folders = {output.path for output in outputs if output.role == "output_directory"}
    folders |= {parent for output in outputs for parent in output.path.parents}
    folders |= {results, *results.parents}
    files = set()
    for output in outputs:
        fault = output_fault(output.role, output.path)
        if output.role == "output_file":
            if output.path in folders:
                fault = fault or "is a folder that this run needs"
            if output.path in files:
                fault = "would overwrite another file of this task"
            files.add(output.path)
        if any(map(output.path.is_relative_to, ours)):
            fault = "would overwrite another file of this task"
        if fault:
            yield _path_problem(task, output.name, output.role, fault)


def _path_problem(task: Task, name: str, role: str, fault: str) -> Diagnostic:
    hint = f"name another {role.replace('_', ' ')}; a relative path starts at the workspace"
    if role in OUTPUT_ROLES:
        hint = "name a new path in the workspace, or leave it out"
    return task.problem("task.path-invalid", name, f"`{name}` {fault}", hint)
