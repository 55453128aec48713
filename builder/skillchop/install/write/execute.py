"""Run a plan: ask, pin its signers, and take its steps in a safe order."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard

from skillchop import limits
from skillchop.client.connection import TrustSession
from skillchop.client.state import pins
from skillchop.errors import SkillchopError
from skillchop.install.plan import notes
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.finish.graph import Node, RequirementGraph, node_of
from skillchop.install.plan.finish.recall import recalled
from skillchop.install.plan.notes import Note
from skillchop.install.plan.plugins import makes_way
from skillchop.install.plan.session import PlanSession, open_session
from skillchop.install.plan.steps import (
    Action,
    Amend,
    ChangingStep,
    Disable,
    Keep,
    Place,
    Plan,
    Refuse,
    Remove,
    SkillCopy,
    Step,
    copy_of,
    folder_of,
    hold,
)
from skillchop.install.state import journal, receipts
from skillchop.install.state.journal import Notify, Settled
from skillchop.install.state.locations import changed_meanwhile
from skillchop.install.write import switch, writer
from skillchop.install.write.writer import BatchWriter, WritingStep
from skillchop.trust.rules import Purpose

if TYPE_CHECKING:
    from skillchop.jobs.pool import Progress


@dataclass
class StepResult:
    """What became of one step."""

    step: Step
    failure: BaseException | None = None
    because: Note | None = None
    """Why, where the failure is another skill's."""
    done: bool = False
    backup: Path | None = None

    @classmethod
    def not_taken(cls, step: Step) -> StepResult:
        """Return the result of a step for as long as nothing is written."""
        if isinstance(step, Refuse):
            return cls(step, step.error, step.because)
        return cls(step)


@contextmanager
def preparing(
    trust: TrustSession, consent: Consent, progress: Progress | None, *, dry_run: bool
) -> Iterator[PlanSession]:
    """Yield the session to plan in, once no change that was cut off is left."""
    if dry_run:
        journal.require_settled()
        trust = replace(trust, ask=lambda identity: False)  # It asks about trust "from now on".
    else:
        journal.recover(trust.notify)
    with open_session(trust, consent, progress, caches_files=not dry_run) as session:
        yield session


def execute(
    plan: Plan, trust: TrustSession, confirm: Callable[[], None], progress: Progress | None
) -> list[StepResult]:
    """Take a finished plan's steps, unless `confirm` raises."""
    writer.save_standings(plan.refreshed, trust.notify)
    try:
        confirm()
        if not all(isinstance(step, Refuse) for step in plan.steps):
            for identity in plan.identities:
                pins.store(identity, trust.options, Purpose.INSTALL)
    finally:
        for identity in plan.identities:
            pins.store(identity, trust.options, Purpose.PLAN)
    for rewrite in plan.lock_rewrites:
        writer.rewrite_lock_file(rewrite, trust.notify)
    return _Execution(plan, trust.notify).run(progress)


class _Execution:
    """Takes the steps of one plan, and none whose requirement has failed."""

    def __init__(self, plan: Plan, notify: Notify) -> None:
        steps = plan.steps
        self._recalls = plan.recalls
        self._notify = notify
        self._graph = RequirementGraph(steps)
        self._results = [StepResult.not_taken(step) for step in steps]
        self._failures: dict[Node, BaseException] = {}
        self._interrupt: KeyboardInterrupt | None = None
        self._counted_on: defaultdict[Node, list[Path]] = defaultdict(list)
        for step in steps:
            if isinstance(step, Keep | Amend) and step.location and step.location.installed:
                self._counted_on[node_of(step)].append(step.location.path)
        self._in_the_way: defaultdict[SkillCopy, list[StepResult]] = defaultdict(list)
        for result in self._results:
            if isinstance(result.step, Remove):
                for name in result.step.makes_way_for:
                    self._in_the_way[name, folder_of(result.step)].append(result)

    def run(self, progress: Progress | None) -> list[StepResult]:
        finished = 0
        for batch in _batches(self._results):
            self._take_batch(batch)
            finished += len(batch)
            if progress:
                progress("Writing", finished, len(self._results))
        for result in reversed(self._results):
            self._take_back_if_blocked(result)
        for result in self._results:
            try:
                self._switch(result)
            except (SkillchopError, OSError) as error:
                result.failure = error
        return self._results

    def _switch(self, result: StepResult) -> None:
        """Disable a yanked version that is still there, or enable the one that has replaced it."""
        step = result.step
        if isinstance(step, Place | Amend) and step.enables and result.done:
            switch.set_enabled(step.after, True, self._notify)
            return
        if self._recalls and isinstance(step, Place) and result.failure and not result.done:
            error = SkillchopError("skillchop.io_error", str(result.failure) or "interrupted")
            step = recalled(hold(step, error), Consent())
        if isinstance(step, Disable) and step.location.receipt:
            switch.set_enabled(step.location.receipt, False, self._notify, is_recall=True)
            result.step = step
            result.failure = step.error
            result.done = True

    def _take_batch(self, batch: Sequence[StepResult]) -> None:
        waiting = deque((each.step, each) for each in batch if _needs_writing(each.step))
        taken: list[tuple[StepResult, Settled]] = []
        fault: BaseException | None = None
        try:
            if waiting and not self._interrupt:
                steps = [step for step, _ in waiting]
                with writer.writing(steps, self._notify) as batch_writer:
                    self._take_waiting(batch_writer, waiting, taken)
        except KeyboardInterrupt as interrupt:
            self._interrupt = interrupt
            journal.recover(self._notify)
        except (SkillchopError, OSError) as error:
            if not waiting:
                raise
            fault = error

        for result, settled in taken:  # Closing the batch may have added faults.
            result.failure = settled.error
            result.done = isinstance(result.step, ChangingStep)
            result.backup = settled.backup
        for step, result in waiting:
            result.failure = self._interrupt or fault
            result.done = _was_written(step)
            if result.failure and (self._interrupt or not result.done):
                self._failures[node_of(step)] = result.failure

    def _take_waiting(
        self,
        batch_writer: BatchWriter,
        waiting: deque[tuple[WritingStep, StepResult]],
        taken: list[tuple[StepResult, Settled]],
    ) -> None:
        """Move steps from `waiting` to `taken`. Ctrl-C ends that, and leaves the batch to close."""
        try:
            while waiting:
                step, result = waiting[0]
                if settled := self._take(batch_writer, step, result):
                    taken.append((result, settled))
                waiting.popleft()
        except KeyboardInterrupt as interrupt:
            self._interrupt = interrupt

    def _take(
        self, batch_writer: BatchWriter, step: WritingStep, result: StepResult
    ) -> Settled | None:
        """Take one step, or put into its result why not."""
        if node_of(step) in self._failures:  # It has failed for another host of its project.
            result.failure = self._failures[node_of(step)]
            return None
        for removal in self._in_the_way.get(copy_of(step), ()):
            if removal.failure:
                result.failure = self._failures[node_of(step)] = removal.failure
                result.because = notes.InTheWay(removal.step.name)
                return None
        if isinstance(step, ChangingStep):
            self._check_requirements_remain(step)
            if blocker := self._graph.blocker(step, self._failures):
                name, result.failure = blocker
                result.because = notes.BlockedBy(name)
                return None
        try:
            return batch_writer.take(step)
        except (SkillchopError, OSError) as error:
            self._failures[node_of(step)] = error
            result.failure = error
            return None

    def _check_requirements_remain(self, step: Step) -> None:
        """Count as failed any requirement that was in place when planned, and is gone by now."""
        for node in self._graph.requirements(step):
            for path in self._counted_on.get(node, ()):
                if not os.path.lexists(path):
                    self._failures.setdefault(node, changed_meanwhile(path))

    def _take_back_if_blocked(self, result: StepResult) -> None:
        """In a cycle one skill must go first. If it is new, it goes again when another fails."""
        step = result.step
        if not (result.done and isinstance(step, Place) and step.action is Action.INSTALL):
            return
        if not (blocker := self._graph.blocker(step, self._failures)):
            return
        name, failure = blocker
        try:
            writer.take_back(step, self._notify)
        except (SkillchopError, OSError) as error:
            self._notify(f"{step.name} lacks {name}, but could not be removed again: {error}")
        else:
            result.done = False
            result.failure = failure
            result.because = notes.BlockedBy(name)


def _batches(results: Sequence[StepResult]) -> Iterator[list[StepResult]]:
    batch: list[StepResult] = []
    files = 0
    for result in results:
        # A swap may reuse a folder, and one record could not tell its two changes apart.
        if batch and makes_way(batch[-1].step) and not makes_way(result.step):
            yield batch
            batch = []
            files = 0
        batch.append(result)
        for receipt in filter(None, (result.step.before, result.step.after)):
            files += len(receipt.digests)
        if files >= limits.BATCH_FILES:
            yield batch
            batch = []
            files = 0
    yield batch


def _needs_writing(step: Step) -> TypeGuard[WritingStep]:
    if isinstance(step, Keep):
        has_news = step.after is not None and not step.after.is_same_as(step.before)
        return has_news or step.lock_change is not None
    return not isinstance(step, Refuse)


def _was_written(step: WritingStep) -> bool:
    """Return whether a step that was cut off has been finished all the same."""
    if not step.location or step.after == step.location.receipt:
        return False
    return receipts.load(step.location.target, step.name) == step.after
