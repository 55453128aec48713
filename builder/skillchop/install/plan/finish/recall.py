"""Keep a yanked version from the hosts, and give them the skill back once a good one is there.

A step back to the version on offer is an update like any other. This is for the folders that would
still hold the yanked version when the plan has been taken.
"""

from dataclasses import replace

from skillchop.errors import DecisionNeeded, Recalled
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.steps import Disable, Keep, Place, Refuse, Remove, Step, amended
from skillchop.install.state.locations import InstallLocation
from skillchop.install.state.receipts import Receipt


def recalled(step: Step, consent: Consent) -> Step:
    """Return the step that disables a skill, if `step` would leave a host with a yanked version."""
    location = step.location
    if isinstance(step, Place | Remove) or not (location and location.receipt):
        return step
    is_loaded = location.installed and location.enabled
    if not is_loaded or not consent.is_unwanted(location.receipt):
        return step
    error = _recall_of(location.receipt, location, step)
    return Disable(
        name=step.name,
        candidate=step.candidate,
        notes=step.notes,
        needed_by=step.needed_by,
        location=location,
        error=error,
        held=step.held if isinstance(step, Refuse) else None,
    )


def restored(step: Step, consent: Consent) -> Step:
    """Have a step enable a skill that a recall disabled, if its version is good or is accepted."""
    location = step.location
    if isinstance(step, Refuse | Remove) or not (step.candidate and location and location.receipt):
        return step
    if location.enabled or not location.receipt.recalled:
        return step
    if consent.is_unwanted(step.after or location.receipt):
        return step
    if not isinstance(step, Keep):
        return replace(step, enables=True)
    if not location.installed:
        return step
    return replace(amended(replace(step, after=step.after or location.receipt)), enables=True)


def _recall_of(receipt: Receipt, location: InstallLocation, step: Step) -> Recalled:
    message = f"{receipt.name} {receipt.label} is {receipt.standing.notice}"
    enable = location.target.command("enable", receipt.name)
    hint = f"wait for a good version, or keep this one with `{enable} --accept-yanked`"
    if not isinstance(step, Refuse) or step.error.code == "skillchop.yanked":
        return Recalled(message, hint=hint)
    # Another version was at hand. The user hears what stands in its way, and how to go on.
    obstacle = step.error
    message += f"; it is not replaced: {obstacle.cause.message}"
    if isinstance(obstacle, DecisionNeeded):
        return Recalled(message, hint=obstacle.hint, data=obstacle.data)
    return Recalled(message, hint=obstacle.cause.hint or hint)
