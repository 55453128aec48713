"""`enable` and `disable`: move installed skills into or out of a host's sight."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.hosts import Scope
from skillchop.install.plan import notes
from skillchop.install.plan.notes import Note
from skillchop.install.plan.policies import FolderPolicies
from skillchop.install.state import receipts, requirements
from skillchop.install.state.journal import Notify, recover
from skillchop.install.state.locations import require_own_copies
from skillchop.install.state.targets import Target
from skillchop.install.write import switch


@dataclass(frozen=True)
class Switched:
    """What became of one installed skill."""

    receipt: receipts.Receipt
    moved: bool = False
    failure: SkillchopError | OSError | None = None
    needed_by: tuple[str, ...] = ()
    """The enabled skills that need one which is now disabled."""
    notes: tuple[Note, ...] = ()


def set_enabled(
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
    enabled: bool,
    notify: Notify,
    *,
    accept_yanked: bool = False,
) -> tuple[list[Switched], list[SkillchopError]]:
    """Move each skill that matches. Also return the errors of unreadable receipts."""
    recover(notify)
    require_own_copies(names, hosts, scope, "enable" if enabled else "disable")
    selected, unreadable = receipts.select(names, hosts, scope)
    receipts.require_one_catalog(names, selected)
    policies = FolderPolicies()
    moves = []
    for receipt in selected:
        try:
            if enabled and (refusal := policies.refusal_of(receipt)):
                raise refusal
            revives_yanked = enabled and receipt.standing.is_yanked and not receipt.yank_accepted
            if revives_yanked and not accept_yanked:
                message = f"{receipt.name} {receipt.label} is {receipt.standing.notice}"
                hint = "run `skillchop update` for a good version, or add --accept-yanked"
                raise DecisionNeeded("skillchop.yanked", message, hint=hint)
            moved = switch.set_enabled(receipt, enabled, notify, accepts_yank=revives_yanked)
            moves.append(Switched(receipt, moved))
        except (SkillchopError, OSError) as error:
            moves.append(Switched(receipt, failure=error))
    if enabled:
        unmet = notes.UnmetRequirements()
        moves = [replace(move, notes=tuple(unmet.of(move.receipt))) for move in moves]
    else:
        moves = _with_what_remains(moves)
    return moves, [error for _, error in unreadable]


def _with_what_remains(moves: Sequence[Switched]) -> list[Switched]:
    """Add to each disabled skill those that still need it, and the namesakes that hosts load."""

    @cache
    def requirements_of_enabled(target: Target) -> dict[str, list[str]]:
        installed = {receipt.name: receipt for receipt in receipts.in_target(target)}
        needed = requirements.requirements_among(installed)
        return {name: needed[name] for name in installed if target.path(name).exists()}

    result = []
    for move in moves:
        name = move.receipt.name
        target = move.receipt.target
        told: list[Note] = [
            notes.StillFound(target.host, path) for path in target.copies_seen(name)
        ]
        needed_by = tuple(requirements.dependents_of(name, requirements_of_enabled(target)))
        if needed_by:
            told.append(notes.StillNeededBy(needed_by))
        result.append(replace(move, needed_by=needed_by, notes=tuple(told)))
    return result
