"""Make a recorded run's task again, with its outputs in a new folder, and plan it as any run."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skillchop.errors import SkillchopError
from skillchop.formats import json
from skillchop.fs.files import digest_of, digest_of_file
from skillchop.fs.paths import inside
from skillchop.model import JsonObject
from skillchop.tools import approvals, runs, sources
from skillchop.tools.contract import LoadedTool
from skillchop.tools.interpreters import normal_name
from skillchop.tools.plan import RunOptions, RunPlan, plan_run
from skillchop.tools.privacy import MASK, PrivateTexts, texts_in, with_texts
from skillchop.tools.receipt import RunReceipt
from skillchop.tools.reproduce.compare import Aspect, Compared, compare
from skillchop.tools.reproduce.record import RecordedRun, as_shared
from skillchop.tools.reproduce.remedies import clone_for, with_remedy
from skillchop.tools.tasks.paths import INPUT_ROLES, OUTPUT_ROLES, UnfitPath, check_path
from skillchop.tools.tasks.roots import Roots
from skillchop.tools.tasks.task import Task, with_defaults, written_paths

_STEPS_UP = re.compile(r"(^|[/\\=])\.\.([/\\]|$)")
_IN_FULL = re.compile(r"(?i)(^|[=\s,;]|file:)([/\\]+[\w.]|~\w*[/\\]|[a-z]:[/\\])")
_BY_HAND = "to choose for yourself, unpack task.json, edit it, and give it to `skillchop run`"


@dataclass(frozen=True)
class RepeatPlan:
    """A repeat that has not started. It has a `run` if the tool is on this machine."""

    record: RecordedRun
    run: RunPlan | None
    task: Task | None
    differences: tuple[Compared, ...]
    cautions: tuple[str, ...]
    error: SkillchopError | None

    def outputs_of(self, repeated: RunReceipt) -> list[Compared]:
        """Return the verdict on each output of the new run."""
        if self.run and not self.record.setup:  # Its names must be as a crate has them.
            private = PrivateTexts.of(self.run.readiness.tool, repeated.run_id)
            repeated = as_shared(repeated, private)
        verdicts = compare(self.record.receipt, repeated)
        return [each for each in verdicts if each.aspect is Aspect.OUTPUT]


def plan_repeat(record: RecordedRun, root: Path | None, options: RunOptions) -> RepeatPlan:
    """Find the tool, compare all that is here with the record, and collect what is in the way."""
    run_id = runs.checked_id(options.run_id or runs.new_id())
    if runs.has_receipt(run_id):
        message = f"the run id `{run_id}` is taken, and a repeat is a new run"
        raise SkillchopError("idempotency_conflict", message, hint="choose another, or none")
    tool = closest_tool(record, root)
    if not tool:
        here = replace(record.receipt, code_digest="", identity=None)
        differences = _differences(record, here, options.python, ())
        absent = code_error(differences[0], "is not on this machine, and `repeat` installs nothing")
        return RepeatPlan(record, None, None, differences, (), absent)

    parameters = _in_new_folder(_parameters(record, tool), tool, record.receipt.run_id, run_id)
    inputs, supplied = _inputs_here(record, tool, parameters)
    task = replace(Task.of(parameters), supplied=supplied)
    plan = plan_run(tool, task, replace(options, run_id=run_id))
    here = replace(
        record.receipt,
        code_digest=plan.inspection.current.code_digest if plan.inspection else "",
        tool_contract_revision=tool.revision,
        identity=plan.identity,
        inputs=inputs,
    )
    differences = _differences(record, here, options.python, _declared_packages(tool))
    free_values = _free_values(tool, task)
    if not record.setup:
        _require_no_paths(free_values)
    error = _unknown_input(record, differences) or plan.error or _stray_output(plan)
    return RepeatPlan(record, plan, task, differences, tuple(_cautions(free_values)), error)


def closest_tool(record: RecordedRun, root: Path | None) -> LoadedTool | None:
    """Return the copy of the tool that has the run's code, or else the one that `run` takes."""
    if root:
        return sources.find_tool_to_run(record.receipt.tool_id, root)
    closest = first_fault = None
    for find in _ways_to_find(record):
        try:
            tool = find(record.receipt.tool_id)
            if tool and has_code_of(tool, record):
                return tool
            closest = closest or tool
        except SkillchopError as fault:
            if fault.code not in ("not_found", "missing_context"):
                first_fault = first_fault or fault
    if first_fault and not closest:
        raise first_fault
    return closest


def _ways_to_find(record: RecordedRun) -> Iterator[Callable[[str], LoadedTool | None]]:
    """Look in the run's checkout, in the clone of a printed command, and then as `run` does."""
    roots = [clone_for(record)]
    if record.setup and not record.identity.code.origin.is_signed:
        roots.insert(0, Path(record.setup.tool.runnable_code().root))
    for root in roots:
        if root and root.is_dir():
            yield partial(sources.find_tool_to_run, root=root)
    yield sources.find_tool_to_run
    yield sources.find_installed


def has_code_of(tool: LoadedTool, record: RecordedRun) -> bool:
    """Return whether a copy of the tool has the code that the run had."""
    digest = approvals.inspect(tool).current.code_digest
    return record.receipt.has_code(digest, tool.identity)


def code_error(difference: Compared, problem: str) -> SkillchopError:
    """Return the error for a run's code that is needed, and is not here."""
    commands = ", then ".join(f"`{command}`" for command in difference.commands)
    hint = difference.advice or f"run {commands}"
    return SkillchopError("missing_context", f"the code of {difference.name} {problem}", hint=hint)


def _parameters(record: RecordedRun, tool: LoadedTool) -> JsonObject:
    """Return the task. Only the user's own gets back the private texts that it had."""
    parameters = record.task
    if record.setup:
        parameters = PrivateTexts.of(tool, record.receipt.run_id).unmasked(parameters)
    for name, value in parameters.items():
        for mask in filter(None, map(MASK.search, texts_in(value))):
            message = f"`{name}` held the value of {mask[1]}, which the task does not keep"
            hint = f"set {mask[1]}" if record.setup else _BY_HAND
            raise SkillchopError("missing_context", message, hint=hint)
    return with_defaults(tool, parameters, record.receipt.run_id)


def _in_new_folder(given: JsonObject, tool: LoadedTool, old_id: str, new_id: str) -> JsonObject:
    def moved(path: str) -> str:
        within = inside(f"{path}/", runs.results_path(old_id))
        if within is None:
            within = path
        return f"{runs.results_path(new_id)}/{within}".rstrip("/")

    parameters = dict(given)
    for name, role in tool.path_roles.items():
        if role in OUTPUT_ROLES and name in given:
            parameters[name] = with_texts(given[name], moved)
    return parameters


def _inputs_here(
    record: RecordedRun, tool: LoadedTool, parameters: JsonObject
) -> tuple[dict[str, str], dict[str, bytes]]:
    """Return the digest of each input that a run would get, and those that the crate must supply.

    A copy of the user's comes first, since a tool may read the files beside it.
    """
    roots = Roots.of(tool)
    digests = {}
    supplied = {}
    for name, role, written in written_paths(tool, parameters):
        if role not in INPUT_ROLES or not isinstance(written, str):
            continue
        with suppress(UnfitPath):
            path = check_path(name, role, roots.expand(written), roots, {})
            digests[written] = digest_of_file(path.path)
        if written in record.supplied and digests.get(written) != record.receipt.inputs[written]:
            supplied[written] = record.supplied[written]
            digests[written] = digest_of(supplied[written])
    return digests, supplied


def _differences(
    record: RecordedRun, here: RunReceipt, python: str, declared: tuple[str, ...]
) -> tuple[Compared, ...]:
    """The packages that the tool declares come before the others."""
    found = [each for each in compare(record.receipt, here) if each.was != each.now]
    found.sort(key=lambda each: each.aspect.is_package and normal_name(each.name) not in declared)
    return tuple(with_remedy(each, record, python) for each in found)


def _declared_packages(tool: LoadedTool) -> tuple[str, ...]:
    needs = tool.requirements
    declared = (*needs.get("python_packages", ()), *needs.get("r_packages", ()))
    return tuple(normal_name(re.split(r"[^\w.-]", each)[0]) for each in declared)


def _free_values(tool: LoadedTool, task: Task) -> JsonObject:
    """Return the inputs that no path rule checks, and the settings in the files of a crate."""
    values = {name: value for name, value in task.parameters.items() if name not in tool.path_roles}
    for _, role, written in written_paths(tool, task.parameters):
        if role == "configuration_file" and str(written) in task.supplied:
            with suppress(ValueError):  # The plan reports it.
                values[str(written)] = json.decode(task.supplied[str(written)])
    return values


def _require_no_paths(values: JsonObject) -> None:
    for name, value in values.items():
        for text in texts_in(value):
            if _STEPS_UP.search(text) or _IN_FULL.search(text):
                message = (
                    f"the crate's `{name}` holds a path that leads out of the run's folder, "
                    "and the tool could read or write there"
                )
                raise SkillchopError("invalid_input", message, hint=_BY_HAND)


def _cautions(values: JsonObject) -> Iterator[str]:
    for name, value in values.items():
        for text in texts_in(value):
            if text.startswith("${") or _STEPS_UP.search(text) or _IN_FULL.search(text):
                yield f"`{name}` is no declared path, so the tool may read or overwrite {text}"


def _unknown_input(record: RecordedRun, differences: tuple[Compared, ...]) -> SkillchopError | None:
    """A crate gets only those of the user's files whose digests it knows."""
    for each in differences:
        if each.aspect is Aspect.INPUT and each.now and not record.setup:
            message = f"{each.name} is not the file that the crate's run read, so it is not used"
            return SkillchopError("invalid_input", message, hint=each.advice or _BY_HAND)
    return None


def _stray_output(plan: RunPlan) -> SkillchopError | None:
    assert plan.task
    for output in plan.task.outputs:
        if not output.path.is_relative_to(plan.task.results):
            message = f"`{output.name}` leads out of the new run's folder"
            return SkillchopError("invalid_input", message, hint=_BY_HAND)
    return None
