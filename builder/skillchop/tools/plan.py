"""Work out a run, and all that stands in its way, without writing or starting anything."""

import os
from dataclasses import dataclass
from pathlib import Path

from skillchop import limits
from skillchop.errors import DecisionNeeded, InvalidSource, SkillchopError
from skillchop.fs.environment import find_program
from skillchop.fs.files import digest_of
from skillchop.model import JsonObject
from skillchop.policy.files import user_is_bound
from skillchop.results import Outcome
from skillchop.tools import approvals, runs
from skillchop.tools.approvals import Inspection
from skillchop.tools.contract import LoadedTool
from skillchop.tools.readiness import Machine, Readiness
from skillchop.tools.receipt import RunIdentity, RunReceipt, this_platform
from skillchop.tools.tasks.task import PreparedTask, Task, prepare


@dataclass(frozen=True)
class RunOptions:
    """What the caller chooses for one run. Without a `run_id`, a new one is made."""

    run_id: str | None
    python: str
    allow_network: bool
    timeout: float
    accept_yanked: bool = False


@dataclass(frozen=True)
class Job:
    """All that a runner needs to start a tool."""

    receipt: RunReceipt
    task: PreparedTask
    interpreter: str
    python: str | None


@dataclass(frozen=True)
class RunPlan:
    """A run that has not started. It has a `job` if its task is valid and its code is here."""

    run_id: str
    readiness: Readiness
    inspection: Inspection | None
    identity: RunIdentity | None
    task: PreparedTask | None
    job: Job | None
    blockers: tuple[SkillchopError, ...]
    replay: bool
    """The run id has a receipt for this very input, so nothing would start."""

    @property
    def error(self) -> SkillchopError | None:
        """The first blocker."""
        return next(iter(self.blockers), None)

    @property
    def lacks_only_approval(self) -> bool:
        """Whether the user's approval is all that stands in the way."""
        return bool(self.inspection and self.inspection.error) and len(self.blockers) == 1

    def outcome(self) -> Outcome:
        """Return the result of a dry run, or of a run that is blocked."""
        return Outcome(
            self.to_json(),
            scope=self.readiness.tool.provider_id,
            diagnostics=[each for blocker in self.blockers[1:] for each in blocker.diagnostics],
            error=self.error,
        )

    def to_json(self) -> JsonObject:
        """Return what a dry run shows."""
        fields: JsonObject = {
            "tool_id": self.readiness.tool.id,
            "run_id": self.run_id,
            "readiness": self.readiness.status.value,
            "approved": bool(self.inspection and not self.inspection.error),
            "replay": self.replay,
        }
        if self.task:
            fields["task"] = self.task.to_json()
        if self.job:
            fields["input_digest"] = self.job.receipt.input_digest
        fields["blockers"] = [blocker.to_json() for blocker in self.blockers]
        return fields


def plan_run(tool: LoadedTool, task: Task, options: RunOptions) -> RunPlan:
    """Check the approval, the task, the machine and the run id, and collect every blocker."""
    if options.run_id is None:
        run_id = runs.new_id()
    else:
        run_id = runs.checked_id(options.run_id)
    if not 0 < options.timeout <= limits.RUN_SECONDS_AT_MOST:
        message = f"the timeout must be above 0 and at most {limits.RUN_SECONDS_AT_MOST:,} seconds"
        raise SkillchopError("invalid_input", message)
    machine = Machine(options.python)
    readiness = machine.check(tool)
    if not tool.enabled:
        return RunPlan(run_id, readiness, None, None, None, None, (tool.disabled(),), replay=False)

    inspection = identity = prepared = job = None
    inspection_error: SkillchopError | None
    task_error = None
    try:
        inspection = approvals.inspect(tool)
        inspection_error = inspection.error
        identity = _identity(inspection, machine)
    except SkillchopError as error:
        inspection_error = error
    try:
        prepared = prepare(tool, task, run_id)
    except InvalidSource as invalid:
        task_error = invalid
    if inspection and prepared:
        receipt = _first_receipt(run_id, prepared, inspection, identity, options)
        python = machine.python.executable if machine.python else None
        job = Job(receipt, prepared, _interpreter(tool, python), python)

    # The runner makes a run's files only after its receipt, so they are looked for before it.
    in_the_way = occupied(prepared) if prepared else None
    stored = runs.load(run_id)
    if stored and job:
        blockers = [inspection_error, runs.conflict(stored, job.receipt, job.task.workspace)]
    else:
        consent = _network_consent(tool, options)
        yanked = _yank_consent(tool, options)
        refusal = _policy_refusal(tool)
        blockers = [
            refusal,
            yanked,
            inspection_error,
            readiness.error,
            task_error,
            in_the_way,
            consent,
        ]
    blocking = tuple(filter(None, blockers))
    replay = bool(stored and not blocking)
    return RunPlan(run_id, readiness, inspection, identity, prepared, job, blocking, replay)


def occupied(task: PreparedTask) -> SkillchopError | None:
    """Return the error for a run that would write where something is already."""
    if os.path.lexists(task.results):
        message = f"{task.results} exists already, and a run overwrites nothing"
        return SkillchopError("skillchop.occupied", message, hint="choose another run id")
    if task.occupied:
        return InvalidSource(*task.occupied)
    return None


def _policy_refusal(tool: LoadedTool) -> SkillchopError | None:
    if not (tool.code and user_is_bound()):
        return None
    from skillchop.tools.reviewed import refusal_of  # It would double the time of a run.

    return refusal_of(tool)


def _yank_consent(tool: LoadedTool, options: RunOptions) -> SkillchopError | None:
    if options.accept_yanked or not tool.yank:
        return None
    hint = "get a good version; a person can run this one with `skillchop run --accept-yanked`"
    return DecisionNeeded("skillchop.yanked", f"{tool.id} belongs to {tool.yank}", hint=hint)


def _network_consent(tool: LoadedTool, options: RunOptions) -> SkillchopError | None:
    if options.allow_network or not tool.uses_network:
        return None
    message = f"{tool.id} uses the network"
    hint = "run it again with --allow-network"
    return DecisionNeeded("skillchop.network_consent_needed", message, hint=hint)


def _identity(inspection: Inspection, machine: Machine) -> RunIdentity | None:
    tool = inspection.current.tool
    identity = tool.identity
    if not identity:
        return None
    code = tool.runnable_code()
    if not identity.origin.is_signed:
        contracts = [path for path in code.declared_in if path.startswith("catalog/tools/")]
        watched = [*code.folders, *contracts]
        identity = identity.in_checkout(Path(code.root), watched, inspection.current.digests)
    return RunIdentity(identity, this_platform(), tuple(machine.interpreters_of(tool)))


def _interpreter(tool: LoadedTool, python: str | None) -> str:
    """Return the program to start. If there is none, readiness has said so."""
    if tool.entrypoint["kind"] == "r_script":
        return find_program("Rscript") or ""
    return python or ""


def _first_receipt(
    run_id: str,
    task: PreparedTask,
    inspection: Inspection,
    identity: RunIdentity | None,
    options: RunOptions,
) -> RunReceipt:
    inputs = task.input_digests()
    return RunReceipt(
        run_id=run_id,
        provider_id=task.tool.provider_id,
        tool_id=task.tool.id,
        tool_contract_revision=task.tool.revision,
        code_digest=inspection.current.code_digest,
        input_digest=task.input_digest(inputs),
        parameters=tuple(sorted(task.parameters)),
        inputs=inputs,
        timeout_seconds=options.timeout,
        started_at=runs.now(),
        identity=identity,
        task_digest=digest_of(task.as_shared()),
    )
