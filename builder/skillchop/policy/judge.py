"""Hold one subject against the policies that bind a command. Nothing here reads a file."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from msgspec import Struct

from skillchop.diagnostics import some_of
from skillchop.fs import shell
from skillchop.model.powers import Power, PowerKind
from skillchop.model.releases import Origin
from skillchop.model.reviews import Content, Review, in_force
from skillchop.policy.refusal import Breach, PolicyRefusal
from skillchop.policy.rules import Layer, Policy, ReviewRule

if TYPE_CHECKING:
    from skillchop.policy.subjects import Subject

_OR_ASK = "or ask the policy's owner to change that line"
_NO_LINK = "install a copy, without --link"


class Rulebook(Struct, frozen=True):
    """The policies that bind a command. All must pass, so one can only tighten another."""

    policies: Sequence[Policy] = ()
    reviews: Sequence[Review] = ()
    """Those that lie with the policies, which count whatever a subject's source."""
    has_project: bool = False
    """Whether a review that is made here is kept here."""

    def __bool__(self) -> bool:
        return bool(self.policies)

    @property
    def needs_reviews(self) -> bool:
        """Whether any rule asks for them."""
        return any(policy.reviews for policy in self.policies)

    def refusal_of(self, subject: Subject) -> PolicyRefusal | None:
        """Return the error that names every rule which a subject breaks, if it breaks any."""
        breaches: list[Breach] = []
        for policy in self.policies:
            breaches += _of_sources(subject, policy)
            breaches += _of_powers(subject, policy)
            breaches += _of_names_and_content(subject, policy)
        for rule in (rule for policy in self.policies for rule in policy.reviews):
            breaches += list(self._rejections(subject, rule)) or self._of_approval(subject, rule)
        if not breaches:
            return None
        return PolicyRefusal(list(dict.fromkeys(breaches)))

    def accepts_powers(self, subject: Subject) -> ReviewRule | None:
        """Return the rule by which an approval stands in for the user's consent to new powers.

        Only the user's and the machine's policy can have one. Where the machine has a policy,
        only that can.
        """
        by_layer = {policy.layer: policy for policy in self.policies}
        policy = by_layer.get(Layer.MACHINE) or by_layer.get(Layer.USER)
        if not policy or self.refusal_of(subject):
            return None
        for rule in policy.reviews:
            if rule.accept_powers and self._is_approved(subject, rule):
                return rule
        return None

    def _rejections(self, subject: Subject, rule: ReviewRule) -> Iterator[Breach]:
        for part in (subject, *subject.held):
            verdicts = self._verdicts(subject, part.content, rule)
            if rejectors := [review.reviewer for review in verdicts if not review.approves]:
                message = f"{_named(part, subject)} was rejected for {rule.criteria}"
                message += f" by {some_of(rejectors)}"
                yield Breach("reviews", rule.at, message, "choose another version, or do without")

    def _of_approval(self, subject: Subject, rule: ReviewRule) -> list[Breach]:
        name = subject.title
        if subject.is_link:
            message = f"a link to {subject.name} can change after any review"
            hint = _NO_LINK
        elif subject.fault:
            message = f"a review of {name} cannot be read, and may be a rejection: {subject.fault}"
            hint = "tell its publisher"
        elif rule.only_with_powers and not subject.powers:
            return []
        elif subject.is_bumped:
            message = f"--bump would edit {subject.name}, and an edit ends every review"
            hint = "raise the version yourself and commit it; release once that is reviewed"
        elif self._is_approved(subject, rule):
            return []
        else:
            message = f"no listed reviewer has approved {name} for {rule.criteria}"
            hint = self._how_to_review(subject, rule)
        return [Breach("reviews", rule.at, message, hint)]

    def _is_approved(self, subject: Subject, rule: ReviewRule) -> bool:
        for content in (subject.content, *subject.holders):
            verdicts = self._verdicts(subject, content, rule)
            if verdicts and all(review.approves for review in verdicts):
                return True
        return False

    def _verdicts(self, subject: Subject, content: Content, rule: ReviewRule) -> list[Review]:
        """Return what the rule's reviewers last said of this very content."""
        known = (*subject.reviews, *self.reviews)
        about = [each for each in known if each.content.fingerprint == content.fingerprint]
        listed = [each for each in in_force(about, content) if each.reviewer in rule.reviewers]
        return [each for each in listed if each.criteria.casefold() == rule.criteria.casefold()]

    def _how_to_review(self, subject: Subject, rule: ReviewRule) -> str:
        words = ["skillchop", "review", subject.name]
        place = "in its catalog's checkout"
        origin = subject.origin
        if origin and origin.is_signed and subject.label:
            words[-1] += f"@{subject.label}"
        if origin and origin.address and self.has_project:
            words += ["--from", origin.address]
            place = "in this project"
        command = shell.join([*words, "--criteria", rule.criteria])
        return f"ask one of that rule's reviewers to run `{command}` {place}"


def unlisted_source(name: str, origin: Origin, policy: Policy) -> Breach:
    """Return the breach of an entry that comes from none of a policy's sources."""
    source = origin.label if origin.is_signed else origin.address or "somebody's own disk"
    message = f"{name} comes from {source}, which is not listed"
    return Breach("sources", policy.sources_at, message, f"use a listed source, {_OR_ASK}")


def _of_sources(subject: Subject, policy: Policy) -> Iterator[Breach]:
    origin = subject.origin
    if policy.sources is None or origin is None:
        return
    if not any(source.admits(origin.address, subject.keys) for source in policy.sources):
        yield unlisted_source(subject.name, origin, policy)


def _of_powers(subject: Subject, policy: Policy) -> Iterator[Breach]:
    for denial in policy.denied_powers:
        if any(_may_be(power, denial.value) for power in subject.powers):
            message = f"{subject.title} has the power {denial.value}"
            yield Breach("deny.powers", denial.at, message, f"do without it, {_OR_ASK}")
    if subject.is_link and policy.denied_powers:
        message = f"a link to {subject.name} can gain any power"
        yield Breach("deny.powers", policy.denied_powers[0].at, message, _NO_LINK)


def _may_be(power: Power, denied: str) -> bool:
    """Return whether a power is of a denied kind, under any name, or could hide one."""
    if denied in (power.kind, power.effect.name):
        return True
    if power.kind == PowerKind.HOOK_MODULE:
        return denied == PowerKind.HOOK
    if power.kind == PowerKind.PLUGIN_PART:  # Its manifest is one only if we cannot parse that.
        return "-plugin/plugin.json sha256:" in power.detail
    if power.kind == PowerKind.ALLOWED_TOOL and power.detail.startswith("unknown; "):
        return denied.partition("_")[0] in power.detail.lower()  # A header that we cannot parse.
    return power.effect.name == "plugin"  # 0.2.0 did not tell a plugin's parts apart.


def _of_names_and_content(subject: Subject, policy: Policy) -> Iterator[Breach]:
    for part in (subject, *subject.held):
        named = _named(part, subject)
        names = [part.name, *sorted(part.other_names)]
        for denial in policy.denied_names:
            name = next((name for name in names if fnmatchcase(name.lower(), denial.value)), None)
            if name:
                message = f"{named} has a denied name"
                if name != part.name:
                    message = f"{named} also goes by the denied name {name}"
                yield Breach("deny.names", denial.at, message, f"do without it, {_OR_ASK}")
        for denial in policy.denied_fingerprints:
            if denial.value in (part.content.fingerprint, *part.other_fingerprints):
                hint = f"choose another version, {_OR_ASK}"
                yield Breach("deny.fingerprints", denial.at, f"{named} has denied content", hint)


def _named(part: Subject, whole: Subject) -> str:
    if part is whole:
        return whole.title
    return f"{part.name}, in {whole.title},"
