"""The checks that may hold a step. Every step of every command passes `CHECKS`, in that order.

A check takes a step and the user's consent, and returns an error or None. It changes nothing.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillchop.diagnostics import Location, counted, some_of
from skillchop.errors import DecisionNeeded, NotVerified, SkillchopError
from skillchop.fs.files import real_path
from skillchop.install.plan.dossiers import subject_of_receipt
from skillchop.install.plan.notes import FolderGone
from skillchop.install.plan.policies import FolderPolicies
from skillchop.install.plan.requests import Cause
from skillchop.install.plan.steps import Action, Keep, Place, Refuse, Remove, Step, hold, refuse
from skillchop.install.state.integrity import Integrity
from skillchop.install.state.locations import InstallLocation, occupied
from skillchop.install.state.lock_format import sync_command
from skillchop.install.state.receipts import Receipt
from skillchop.install.state.targets import LOCK_FILE
from skillchop.model import id_of, is_plugin
from skillchop.model.releases import Origin
from skillchop.policy.judge import Rulebook
from skillchop.policy.refusal import PolicyRefusal
from skillchop.policy.rules import ReviewRule
from skillchop.trust import rules


@dataclass(frozen=True)
class Consent:
    """What the user allowed beyond `--yes`, and the policies that no flag overrides."""

    force: bool = False
    powers_of: Collection[str] = ()
    yanked: bool = False
    replace: bool = False
    rewritten: bool = False
    addresses: Sequence[str] = ()
    """Those that the user gave with --from."""
    command: Sequence[str] = ("sync",)
    """The command that would go on, were a lock file's unsigned address given with --from."""
    ask_for_address: Callable[[str], bool] = lambda address: False
    """Asks a person whether an unsigned address, which only a lock file names, may be read."""
    policies: FolderPolicies = field(default_factory=FolderPolicies)

    def is_unwanted(self, receipt: Receipt) -> bool:
        """Return whether a version is yanked, and the user has not said to keep it."""
        return receipt.standing.is_yanked and not (self.yanked or receipt.yank_accepted)


Check = Callable[[Step, Consent], SkillchopError | None]


def downgraded(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse to put an unsigned skill in the place of one that came signed, whatever the flags."""
    if not isinstance(step, Place) or step.after.origin.is_signed:
        return None
    if step.over_signatures:
        reason = "it is a signed bundle, and the new skill is unsigned"
        return occupied(step.location.path, reason)
    return downgrade_of(step.location, step.after.origin)


def downgrade_of(location: InstallLocation, new: Origin) -> SkillchopError | None:
    """Return the error if a skill came signed and `new` is not, even if its folder is gone."""
    receipt = location.receipt
    if not (receipt and rules.may_move(new, receipt.origin)):
        return None
    uninstall = location.target.command("uninstall", location.name)
    return SkillchopError(
        "skillchop.downgrade",
        f"{location.name} came from {receipt.origin.label}, and is not replaced from {new.label}",
        hint=f"only if you mean to give up the signature, first run `{uninstall}`",
    )


def from_another_catalog(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse to replace a skill by its namesake from another catalog."""
    if not isinstance(step, Place) or not step.location.installed:
        return None
    receipt = step.location.receipt
    if not receipt or receipt.link or step.candidate.may_replace(receipt.origin):
        return None
    reason = f"it is from another catalog, {receipt.origin.label}"
    uninstall = step.location.target.command("uninstall", step.name)
    return occupied(step.location.path, reason, f"to replace it, first run `{uninstall}`")


def overlaps_linked_folder(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse to have a linked folder in, around or at a place where skillchop writes that skill."""
    if not isinstance(step, Place):
        return None
    for other in (step.after, *step.namesakes):
        if place := _overlap(step.after, other) or _overlap(other, step.after):
            message = f"the linked folder of {step.name} and {place} would lie one in the other"
            hint = "keep the skill's own folder apart from those that hosts load, and link to that"
            return SkillchopError("invalid_input", message, hint=hint)
    return None


def preview_in_project(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse to lock a skill whose key is a throwaway."""
    if not (step.after and step.after.target.project) or rules.may_be_locked(step.after.origin):
        return None
    return SkillchopError(
        "invalid_input",
        f"{step.name} is from a preview, whose throwaway key {LOCK_FILE} never holds",
        hint="try it with --scope user, or ask its publisher to run `skillchop key create`",
    )


def locked_to_another_catalog(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse a skill whose name the project's lock file gives to another catalog."""
    candidate = step.candidate
    location = step.location
    if not (step.after and candidate and location and location.entry and location.target.project):
        return None
    locked = location.entry.origin_in(location.target.project_folder)
    if candidate.may_replace(locked):
        return None
    return SkillchopError(
        "skillchop.occupied",
        f"{LOCK_FILE} has {step.name} from {locked.label}, not from {candidate.origin.label}",
        hint="use that catalog, or uninstall the skill first",
    )


def republished(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse a version that this machine has seen as a release with other content."""
    if not isinstance(step, Place):
        return None
    label = step.after.label
    for receipt in step.known:
        releases = receipt.standing.releases
        if rules.is_republished(label, step.after.fingerprint, releases):
            at = Location(f"{step.name}@{label}")
            message = f"this version was released as {releases[label]}, and now has other content"
            hint = "a released version never changes; ask the publisher for a new one"
            return NotVerified.of("verify.republished", at=at, message=message, hint=hint)
    return None


def against_policy(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse a version that a policy does not allow, whether it would come or would stay."""
    if isinstance(step, Place):
        return consent.policies.refusal_of(step.after, step.files)
    receipt = step.after or step.before
    location = step.location
    if isinstance(step, Remove) or not (receipt and location and location.installed):
        return None
    is_named = step.candidate and step.candidate.request.cause is Cause.NAMED
    is_loaded = (location.enabled or receipt.recalled) and not consent.is_unwanted(receipt)
    if not (is_loaded or is_named):
        return None
    refusal = consent.policies.refusal_of(receipt)
    if isinstance(refusal, PolicyRefusal) and location.enabled:
        disable = location.target.command("disable", step.name)
        refusal.hint += f"; the host still loads it, until you run `{disable}`"
    return refusal


def accepting_rule(step: Step, consent: Consent) -> ReviewRule | None:
    """Return the rule by which a reviewer's approval accepts the powers that a step gains."""
    if not (isinstance(step, Place) and step.gained):
        return None
    rulebook = consent.policies.of(step.location.target.project_folder)
    if not (isinstance(rulebook, Rulebook) and rulebook.needs_reviews):
        return None
    return rulebook.accepts_powers(subject_of_receipt(step.after, step.files))


def foreign_folder(step: Step, consent: Consent) -> SkillchopError | None:
    """Refuse to take over a folder that another tool placed."""
    if not isinstance(step, Place) or not step.why_foreign or consent.replace:
        return None
    remedy = "move it away, or add --replace to `install`, which keeps it in a backup"
    return occupied(step.location.path, step.why_foreign, remedy)


def not_updatable(step: Step, consent: Consent) -> DecisionNeeded | None:
    """Hold a skill that has another version on offer, but whose folder is gone or is another's."""
    if not (isinstance(step, Keep) and step.candidate and step.location and step.before):
        return None
    is_gone = any(isinstance(note, FolderGone) for note in step.notes)
    if not is_gone or step.candidate.has_files_of(step.before):
        return None
    location = step.location
    message = f"{step.name} cannot move to {step.candidate.label}: {location.path} is "
    install = ["install", step.name, "--from", str(step.candidate.origin.address)]
    if location.integrity.foreign:
        install.append("--replace")
    uninstall = location.target.command("uninstall", step.name)
    hint = f"run `{location.target.command(*install)}`, or forget it with `{uninstall}`"
    return DecisionNeeded("skillchop.occupied", message + location.integrity.state, hint=hint)


def swaps_unsynced(step: Step, consent: Consent) -> DecisionNeeded | None:
    """Hold a swap for a folder that came with the project, and has no receipt to compare with."""
    if not (isinstance(step, Remove) and step.makes_way_for):
        return None
    if step.before or not step.location.integrity.present:
        return None
    message = f"{step.location.path} is in the way: skillchop has not installed it here"
    hint = f"run `{sync_command(step.location.target.scope)} {step.name}` first"
    return DecisionNeeded("skillchop.occupied", message, hint=hint)


def yanked(step: Step, consent: Consent) -> DecisionNeeded | None:
    """Hold a yanked version that is new here, or that the user or the lock file names."""
    candidate = step.candidate
    if not candidate or consent.yanked:
        return None
    standings = [candidate.standing]
    if isinstance(step, Place):
        # A bundle that came alone has no standing, but another copy of it may.
        standings += [
            each.standing for each in step.known if each.fingerprint == step.after.fingerprint
        ]
    elif candidate.request.cause not in (Cause.NAMED, Cause.LOCK_FILE) or (
        step.before and step.before.yank_accepted
    ):
        return None
    standing = next((each for each in standings if each.is_yanked), None)
    if not standing:
        return None
    message = f"{step.name} {candidate.label} was {standing.notice}"
    hint = "choose another version, or add --accept-yanked"
    return DecisionNeeded("skillchop.yanked", message, hint=hint)


def rewritten(step: Step, consent: Consent) -> DecisionNeeded | None:
    """Hold new files from a history that was rewritten, or from a tag that was moved."""
    if not (isinstance(step, Place) and step.rewritten) or consent.rewritten:
        return None
    message = (
        f"{step.name} stays as it is: {step.after.provider_id} has rewritten its history "
        "or moved a tag since it was installed"
    )
    hint = "review the changes with `update --dry-run --diff`, then add --accept-rewritten"
    return DecisionNeeded("skillchop.rewritten", message, hint=hint)


def new_powers(step: Step, consent: Consent) -> DecisionNeeded | None:
    """Hold a skill that gains powers, or that has some and comes only with another's update."""
    if not isinstance(step, Place) or not step.gained:
        return None
    names = {step.name, *filter(is_plugin, step.after.collections)}
    if names.intersection(consent.powers_of) or accepting_rule(step, consent):
        return None
    powers = counted(len(step.gained), "power")
    gain = f"{step.after.label} gains {powers}"
    hint = f"review them, then add --accept-powers {step.name}"
    if step.brought_by:
        needs = f"its new version needs {step.name}, which has {powers}"
        message = f"{step.brought_by} stays as it is: {needs}"
    elif label := _in_place_with_gained_powers(step):
        message = f"{step.name} {gain}, already in place: {step.location.path} holds {label}"
        stop = "move the folder away"
        if step.location.installed:
            stop = f"run `skillchop disable {step.name}`"
        hint += f"; to keep it from the host until then, {stop}"
    else:
        message = f"{step.name} stays as it is: {gain}"
    data = {"powers_added": [power.to_json() for power in step.gained]}
    return DecisionNeeded("skillchop.new_powers", message, hint=hint, data=data)


def edited(step: Step, consent: Consent) -> DecisionNeeded | None:
    """Hold a step that would overwrite or remove the user's edits."""
    if consent.force or not isinstance(step, Place | Remove):
        return None
    location = step.location
    if isinstance(step, Place):
        decision = _edits(location.path, (*step.integrity.edits, *step.clashes), step.integrity)
    elif location.integrity.foreign:  # It is only forgotten.
        return None
    else:
        decision = _edits(location.path, location.integrity.differences, location.integrity)
    if not decision and (disabled := location.disabled_copy):
        return _edits(location.disabled_path, disabled.differences, disabled)
    return decision


CHECKS: tuple[Check, ...] = (
    overlaps_linked_folder,
    downgraded,
    from_another_catalog,
    preview_in_project,
    locked_to_another_catalog,
    republished,
    against_policy,
    foreign_folder,
    not_updatable,
    swaps_unsynced,
    yanked,
    rewritten,
    new_powers,
    edited,
)


def checked(step: Step, consent: Consent) -> Step:
    """Return the step, or its refusal by the first check that objects."""
    if isinstance(step, Refuse):
        return step
    for check in CHECKS:
        error = check(step, consent)
        if isinstance(error, DecisionNeeded | PolicyRefusal):
            return hold(step, error)  # To decide or to review, one must see what the step would do.
        if error:
            return refuse(step, error)
    return step


def _overlap(linked: Receipt, placed: Receipt) -> Path | None:
    """Return a receipt's place, if that is, holds or lies in the folder of a link."""
    if not linked.link:
        return None
    folder = Path(linked.link)
    for enabled in (True, False):
        place = real_path(placed.target.skills_folder(enabled=enabled)) / id_of(placed.name)
        if place.is_relative_to(folder) or folder.is_relative_to(place):
            return place
    return None


def _in_place_with_gained_powers(step: Place) -> str | None:
    """Return the version that the host loads now, if that has some of the gained powers."""
    if not (step.location.enabled and step.integrity.present):
        return None
    if step.before and step.files_before and set(step.gained) & set(step.files_before.powers):
        return step.before.label
    if step.action is Action.ADOPT:
        return step.after.label
    return None


def _edits(path: Path, names: Collection[str], integrity: Integrity) -> DecisionNeeded | None:
    if not names:
        return None
    what = "was edited"
    if set(names) <= set(integrity.added):
        what = "has files that were added"
    if integrity.links:
        what = "has links in place of its files"
        names = [*integrity.links, *(name for name in names if name not in integrity.links)]
    message = f"{path} {what}: {some_of(list(names))}"
    hint = "add --force to go on; your files are then kept in a backup"
    return DecisionNeeded("skillchop.edited", message, hint=hint, data={"edited": list(names)})
