"""Carry out a plan: claim the run id, store a receipt, start the tool once, and record its end."""

import logging
import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from skillchop.errors import SkillchopError
from skillchop.fs import environment
from skillchop.fs.files import real_path
from skillchop.tools import approvals, runs
from skillchop.tools.contract import top_of
from skillchop.tools.evidence import last_receipt
from skillchop.tools.plan import Job, RunPlan, occupied
from skillchop.tools.process import supervise
from skillchop.tools.receipt import Failure, RunReceipt
from skillchop.tools.runs import Run
from skillchop.tools.tasks.paths import TaskPath, output_fault
from skillchop.tools.tasks.roots import variables_for
from skillchop.tools.tasks.task import PreparedTask

_log = logging.getLogger(__name__)
_LAUNCH = Path(__file__).parent / "programs/launch.py"


def run(plan: RunPlan, *, detach: bool = False) -> Run:
    """Run a plan, or raise its first blocker. A run id that has a receipt starts nothing."""
    error = plan.error
    if error:
        raise error
    assert plan.job
    if detach and plan.replay:
        return _replay(plan.job)
    if detach:
        return _detach(plan.job)
    result = _run_once(plan.job, on_start=lambda _: None)
    if result.status == "pending":  # Another process runs it.
        return replace(runs.wait(plan.run_id), replayed=True)
    return result


def _run_once(job: Job, on_start: Callable[[Run], None]) -> Run:
    run_id = job.receipt.run_id
    while not runs.has_receipt(run_id):
        with runs.held(run_id) as is_ours:
            if is_ours and not runs.has_receipt(run_id):
                with _reserved(job.task):
                    return _start(job, on_start)
    return _replay(job)


def _replay(job: Job) -> Run:
    stored = runs.show(job.receipt.run_id)
    conflict = runs.conflict(stored, job.receipt, job.task.workspace)
    if conflict:
        raise conflict
    _log.debug("the run %s has a receipt, so nothing is started", job.receipt.run_id)
    return replace(stored, replayed=True)


@contextmanager
def _reserved(task: PreparedTask) -> Iterator[None]:
    """Keep other runs from the outputs that the task names, which must still be free."""
    error = occupied(task)
    if error:
        raise error
    named = {out.path: out for out in task.outputs if not out.path.is_relative_to(task.results)}
    with ExitStack() as locks:
        for path, output in named.items():
            is_ours = locks.enter_context(runs.held(f".outputs/{environment.name_for(path)}"))
            if not is_ours or output_fault(output.role, path):
                message = f"another run or program is writing `{output.name}`"
                hint = "name a new path in the workspace, or leave it out"
                raise SkillchopError("skillchop.occupied", message, hint=hint)
        yield


def _start(job: Job, on_start: Callable[[Run], None]) -> Run:
    # Hashing a large input, or waiting for a lock, may have taken long since the plan was made.
    inspection = approvals.inspect(job.task.tool)
    if inspection.error:
        raise inspection.error
    job = replace(job, receipt=replace(job.receipt, code_digest=inspection.current.code_digest))
    started = Run(job.receipt, job.task.workspace, inspection.current.catalog)
    runs.save_setup(job.receipt.run_id, runs.RunSetup(job.task.tool, job.python))
    runs.save(started)
    on_start(started)
    try:
        receipt = _execute(job, inspection.has_bytecode)
    except OSError as error:
        failure = Failure("skillchop.io_error", f"the run could not go on: {error.strerror}")
        receipt = replace(job.receipt, status="failed", ended_at=runs.now(), failure=failure)
    ended = replace(started, receipt=receipt, is_fresh=True)
    runs.save(ended)
    return ended


def _execute(job: Job, has_bytecode: bool) -> RunReceipt:
    task = job.task
    receipt = job.receipt
    task.results.mkdir(parents=True)
    (task.results / runs.TASK).write_bytes(task.as_shared())
    for output in task.outputs:
        if output.role == "output_directory":
            output.path.mkdir(parents=True, exist_ok=True)
        else:
            output.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="skillchop-run-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        invocation = task.invocation(_frozen_copies(task, scratch))
        variables = variables_for(task.tool, invocation.environment) | _own_folders(scratch)
        if has_bytecode:
            variables = _without_cached_bytecode(variables, scratch)
        ending = supervise(
            [*_program(job, has_bytecode), *invocation.arguments],
            variables,
            folder=task.results,
            scratch=scratch,
            timeout=receipt.timeout_seconds,
            is_cancelled=lambda: runs.cancel_requested(receipt.run_id),
        )
    return last_receipt(receipt, task, ending)


def _frozen_copies(task: PreparedTask, scratch: Path) -> dict[TaskPath, Path]:
    copies = {}
    for number, path in enumerate(task.paths):
        if path.frozen is not None:
            copy = copies[path] = scratch / f"configuration-{number}" / path.path.name
            copy.parent.mkdir()
            copy.write_bytes(path.frozen)
            copy.chmod(0o400)
    return copies


def _own_folders(scratch: Path) -> dict[str, str]:
    home = scratch / "home"
    temporary = scratch / "tmp"
    home.mkdir()
    temporary.mkdir()
    if os.name == "nt":
        homes = dict.fromkeys(("HOME", "USERPROFILE"), str(home))
        return homes | dict.fromkeys(("TEMP", "TMP"), str(temporary))
    return {"HOME": str(home), "TMPDIR": str(temporary)}


def _without_cached_bytecode(variables: dict[str, str], scratch: Path) -> dict[str, str]:
    """Have each Python of the run pass over cached bytecode, which nobody approved."""
    others = {name: value for name, value in variables.items() if not name.startswith("PYTHON")}
    return others | {"PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}


def _program(job: Job, has_bytecode: bool) -> list[str]:
    """Return the command, up to the task's own arguments."""
    code = job.task.tool.runnable_code()
    entrypoint = job.task.tool.entrypoint
    top = Path(code.root, top_of(Path(code.root), entrypoint) or "")
    if entrypoint["kind"] == "r_script":
        return [job.interpreter, "--vanilla", str(top)]
    # `-I` would ignore the variable above. With no other `PYTHON*` variable, `-s` isolates as well.
    isolation = "-s" if has_bytecode else "-I"
    python = [job.interpreter, isolation, "-B", "-X", "utf8", str(_LAUNCH)]
    if entrypoint["kind"] == "python_script":
        return [*python, "script", str(top)]
    folders = (real_path(Path(code.root, folder)) for folder in code.folders)
    parent_is_approved = any(map(real_path(top.parent).is_relative_to, folders))
    form = "module" if parent_is_approved else "package"
    subcommand = entrypoint.get("subcommand", "").split()
    return [*python, form, str(top.parent), entrypoint["module"], *subcommand]


def _detach(job: Job) -> Run:
    """Hand the job to a runner of its own, and return once that has stored the first receipt."""
    runner = subprocess.Popen(
        [sys.executable, "-P", "-c", f"import {__name__} as runner; runner.serve_detached()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment.for_child_process(),
        start_new_session=True,
        # On Windows, only a console of its own lets it outlive the terminal.
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert runner.stdin
    assert runner.stdout
    threading.Thread(target=runner.wait, daemon=True).start()  # A server must leave no zombie.
    with runner.stdin:
        pickle.dump(job, runner.stdin)
    with runner.stdout:
        try:
            answer: Run | Exception = pickle.load(runner.stdout)
        except EOFError:
            answer = runs.load(job.receipt.run_id) or SkillchopError(
                "unavailable", "the runner died before it started the tool", hint="try again"
            )
    if isinstance(answer, Exception):
        raise answer
    return answer


def serve_detached() -> None:
    """Be the runner that `_detach` starts: read a job, answer once, and see the run to its end."""
    answered = False

    def answer(value: Run | Exception) -> None:
        nonlocal answered
        if not answered:
            answered = True
            with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb") as pipe:
                pickle.dump(value, pipe)

    try:
        answer(_run_once(pickle.load(sys.stdin.buffer), on_start=answer))
    except (SkillchopError, OSError) as error:
        answer(error)
