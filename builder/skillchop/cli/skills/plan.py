"""Run the plan of `install`, `update`, `sync` or `uninstall`: show it, ask once, and report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from skillchop.cli.command import Outcome, decide
from skillchop.cli.output.installed import Notices, address_asker
from skillchop.cli.output.notes import in_words
from skillchop.cli.output.plan import plan_lines, show_patches
from skillchop.cli.output.results import outcome_of, skills_only_item
from skillchop.cli.terminal import Terminal
from skillchop.client.connection import TrustSession
from skillchop.errors import DecisionNeeded
from skillchop.hosts import Scope
from skillchop.install.commands import install, sync, uninstall, update
from skillchop.install.commands.sync import SyncOptions
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.policies import FolderPolicies
from skillchop.install.plan.session import PlanSession
from skillchop.install.plan.steps import ChangingStep, Disable, Plan
from skillchop.install.plan.unnamed import SeveralSkills
from skillchop.install.state import lockfile
from skillchop.install.write.execute import StepResult, execute, preparing
from skillchop.policy.judge import Rulebook


@dataclass(frozen=True)
class PlanFlags:
    """The options of a command that has a plan."""

    yes: bool
    dry_run: bool
    force: bool
    accept_powers: Sequence[str] = ()
    accept_yanked: bool = False
    accept_rewritten: bool = False
    everything: bool = False
    links: bool = False
    takes_over: bool = False
    diff: bool = False

    @property
    def consent(self) -> Consent:
        """What they allow beyond `--yes`."""
        return Consent(
            force=self.force,
            powers_of=self.accept_powers,
            yanked=self.accept_yanked,
            replace=self.takes_over,
            rewritten=self.accept_rewritten,
        )


def run_install(
    terminal: Terminal,
    trust: TrustSession,
    source: Path | Mapping[str, Sequence[str]],
    hosts: Sequence[str],
    project: Path | None,
    flags: PlanFlags,
) -> Outcome:
    """Install a bundle's file, or the words that were typed for each catalog's address."""
    if isinstance(source, Path):
        make_plan = partial(install.from_file, file=source, hosts=hosts, project=project)
        return _run(terminal, trust, make_plan, flags)
    make_plan = partial(
        install.from_catalogs,
        typed=source,
        hosts=hosts,
        project=project,
        everything=flags.everything,
        links=flags.links,
    )
    try:
        return _run(terminal, trust, make_plan, flags)
    except SeveralSkills as several:
        if not terminal.interactive:
            raise
        from skillchop.cli.skills import browse  # Its prompts are slow to load.

        source = browse.with_ticked_folders(terminal, source, several)
    return run_install(terminal, trust, source, hosts, project, flags)


def run_update(
    terminal: Terminal,
    trust: TrustSession,
    names: Sequence[str],
    scope: Scope | None,
    mirror: str | None,
    flags: PlanFlags,
) -> Outcome:
    """Update these skills, or all."""
    make_plan = partial(update.plan, names=names, scope=scope, mirror=mirror)
    consent = replace(flags.consent, addresses=[mirror] if mirror else [])
    return _run(terminal, trust, make_plan, flags, consent)


def run_sync(
    terminal: Terminal, trust: TrustSession, options: SyncOptions, flags: PlanFlags
) -> Outcome:
    """Install what a project or the user locks."""
    command = ["sync", *options.names, *(f"--host={host}" for host in options.hosts)]
    if options.prune:
        command.append("--prune")
    if options.prefer:
        command.append(f"--prefer={options.prefer.name.lower()}")
    consent = replace(flags.consent, addresses=options.sources, command=command)
    return _run(terminal, trust, partial(sync.plan, options=options), flags, consent)


def run_uninstall(
    terminal: Terminal,
    names: Sequence[str],
    hosts: Sequence[str],
    scope: Scope | None,
    flags: PlanFlags,
) -> Outcome:
    """Remove these skills and collections."""
    make_plan = partial(uninstall.plan, names=names, hosts=hosts, scope=scope)
    unbound = FolderPolicies(lambda project: Rulebook())  # Not even a broken policy stops this.
    return _run(
        terminal, TrustSession(), make_plan, flags, replace(flags.consent, policies=unbound)
    )


def _run(
    terminal: Terminal,
    trust: TrustSession,
    make_plan: Callable[[PlanSession], Plan],
    flags: PlanFlags,
    consent: Consent | None = None,
) -> Outcome:
    consent = replace(consent or flags.consent, ask_for_address=address_asker(terminal))
    notices = Notices(terminal)
    trust = replace(trust, notify=notices.add)
    with (
        terminal.progress() as progress,
        preparing(trust, consent, progress, dry_run=flags.dry_run) as session,
    ):
        plan = make_plan(session)
        patches = {}
        if flags.diff:
            patches["patches"] = show_patches(plan.steps, terminal)
        for note in plan.notes:
            notices.add(in_words(note))
        results = [StepResult.not_taken(step) for step in plan.steps]
        unanswered = None
        try:
            if not flags.dry_run:
                confirm = partial(_confirm, terminal, flags.yes, plan)
                results = execute(plan, trust, confirm, progress)
        except DecisionNeeded as question:
            unanswered = question

        outcome = outcome_of(results, notices.messages, terminal)
        outcome = replace(outcome, data={**outcome.data, **patches})
        if plan.skills_only:
            shares = list(map(skills_only_item, plan.skills_only))
            outcome = replace(outcome, data={**outcome.data, "skills_only": shares})
        if flags.dry_run:
            ending = "This was a dry run; nothing was changed."
            lines = [
                *_merges(plan),
                *plan_lines(plan.steps, terminal.verbose),
                *map(in_words, plan.skills_only),
                *outcome.lines,
                ending,
            ]
            return replace(outcome, lines=lines)
    if unanswered:
        return replace(outcome, error=unanswered, diagnostics=outcome.all_diagnostics())
    return outcome


def _confirm(terminal: Terminal, yes: bool, plan: Plan) -> None:
    """Show the plan. If it changes anything, return only once it is accepted."""
    merges = _merges(plan)
    lines = [*merges, *plan_lines(plan.steps, terminal.verbose)]
    lines += map(in_words, plan.skills_only)
    if merges or any(isinstance(step, ChangingStep | Disable) for step in plan.steps):
        decide(terminal, yes, lines)
    else:
        terminal.say(*lines)


def _merges(plan: Plan) -> list[str]:
    return [
        f"Merge {lockfile.shown(rewrite.project)}: write it anew from the two sides that git has"
        for rewrite in plan.lock_rewrites
        if rewrite.replaces is not None
    ]
