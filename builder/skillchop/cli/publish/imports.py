"""The command `import`."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from skillchop.cli.command import Command, action, decide, job_pool, root_option, yes_option
from skillchop.cli.options.trust import TrustFlags, trust_from, trust_options
from skillchop.cli.output.imports import (
    passed_over_lines,
    plan_lines,
    removal_json,
    source_outcome,
    step_json,
    upstream_label,
)
from skillchop.cli.publish.recovery import recovering
from skillchop.cli.terminal import Terminal, table
from skillchop.diagnostics import counted, some_of
from skillchop.errors import DecisionNeeded, SkillchopError
from skillchop.fs import shell
from skillchop.git.urls import without_secrets
from skillchop.model import counted_packages, is_package_name, split_name
from skillchop.publish.imports import addresses
from skillchop.publish.imports.add import plan_import
from skillchop.publish.imports.destination import Destination
from skillchop.publish.imports.plan import ImportPlan, Obstacles
from skillchop.publish.imports.remove import plan_removal
from skillchop.publish.imports.session import Session, open_session
from skillchop.publish.imports.sources import ImportSource
from skillchop.publish.imports.update import (
    UpstreamComparison,
    compare,
    hold_for_powers,
    plan_update,
)
from skillchop.results import Outcome

_NOTHING = {"imported": "nothing to import", "updated": "nothing to update"}
_FEW_SKILLS = 10  # For more, warnings are grouped as `validate` groups them.


@click.command("import", cls=Command)
@click.argument("words", nargs=-1, metavar="[REPO_OR_DIR] [NAME]...")
@click.option("--all", "everything", is_flag=True, help="Import every skill of the source.")
@click.option(
    "--skip", multiple=True, metavar="NAME", help="With --all or --update, leave this skill out."
)
@click.option(
    "--as", "new_name", metavar="NAME", help="Import the one named skill or plugin under this name."
)
@click.option(
    "--ref", metavar="REF", help="The branch, tag or commit to import. --update follows it."
)
@click.option("--check", is_flag=True, help="Exit 1 if an import has changed upstream.")
@click.option("--update", is_flag=True, help="Take upstream's changes, and keep local edits.")
@click.option("--diff", "shows_diff", is_flag=True, help="With --update, show each changed line.")
@click.option("--remove", is_flag=True, help="Drop the named imports, with their files.")
@click.option("--accept-powers", multiple=True, metavar="NAME", help="Let this import gain powers.")
@root_option
@trust_options
@yes_option
@action("catalog.import", if_interrupted="either every skill was imported, or none")
def import_(
    terminal: Terminal,
    words: Sequence[str],
    everything: bool,
    skip: Sequence[str],
    new_name: str | None,
    ref: str | None,
    check: bool,
    update: bool,
    shows_diff: bool,
    remove: bool,
    accept_powers: Sequence[str],
    root: Path,
    trust_flags: TrustFlags,
    yes: bool,
) -> Outcome:
    """Copy skills and plugins from a repository, folder or catalog.

    The source is a git URL, OWNER/REPO on GitHub, a folder, or a published catalog. A plugin's NAME
    is plugin:NAME. With no NAME, what the source has is listed. With --check, --update or --remove,
    give no source, only names.
    """
    _require_sense(click.get_current_context().params)
    only_lists = not (check or update or remove or everything or words[1:])
    only_reads = check or only_lists
    trust = trust_from(terminal, trust_flags, installs=not only_reads)
    with (
        recovering(terminal, root, only_reads=only_reads) as recovered,
        open_session(root, trust) as session,
    ):
        if check:
            return _checked(session.destination, compare(session, words))
        if remove:
            plan = plan_removal(session.destination, words)
            outcome = _carry_out(terminal, session, plan, "removed", yes)
        elif update:
            try:
                with job_pool(terminal, None) as pool:
                    plan = plan_update(session, words, skip, ref, pool)
            except Obstacles as obstacles:
                asked_for = words or session.destination.imports.entries
                if set(asked_for).difference(skip, obstacles.names):
                    command = _update_command(words, obstacles.names)
                    obstacles.hint = f"to update the others, run `{command}`"
                raise
            hold = hold_for_powers(plan, accept_powers)
            outcome = _carry_out(terminal, session, plan, "updated", yes, hold, shows_diff)
        else:
            source = session.open_typed(addresses.parse(words[0], root, ref, trust.remotes))
            if only_lists:
                return source_outcome(session.destination, source)
            new_id = new_name and split_name(new_name)[1]
            with job_pool(terminal, None) as pool:
                plan = plan_import(session, source, words[1:], pool, skipped=skip, new_id=new_id)
            outcome = _carry_out(terminal, session, plan, "imported", yes, source=source)
    return replace(outcome, diagnostics=[*recovered, *outcome.diagnostics])


def _require_sense(given: Mapping[str, Any]) -> None:
    words = given["words"]
    update = given["update"]
    new_name = given["new_name"]
    has_ref = given["ref"] is not None
    modes = sum(given[mode] for mode in ("everything", "check", "update", "remove"))
    misuses = {
        "give only one of --all, --check, --update and --remove": modes > 1,
        "--remove needs the names of imports": given["remove"] and not words,
        "name a source, or give --check or --update": not (words or given["check"] or update),
        "give names or --all, not both": given["everything"] and len(words) > 1,
        "--skip needs --all or --update": given["skip"] and not (given["everything"] or update),
        "--as needs a source and one name": new_name is not None and (modes or len(words) != 2),
        "--as takes lower-case letters and digits, with single hyphens between words": (
            new_name is not None and not is_package_name(new_name)
        ),
        "--accept-powers needs --update": given["accept_powers"] and not update,
        "--diff needs --update": given["shows_diff"] and not update,
        "--check and --remove take no --ref": has_ref and (given["check"] or given["remove"]),
        "with --update, --ref needs the names of its skills": update and has_ref and not words,
    }
    for message, applies in misuses.items():
        if applies:
            raise click.UsageError(message)


def _update_command(names: Sequence[str], skipped: Sequence[str] = ()) -> str:
    """Return the command that updates these skills, with the options that this one was given."""
    options = _given_options(but=("check", "update"))
    skips = (f"--skip={name}" for name in skipped)
    return shell.join(["skillchop", "import", "--update", *names, *options, *skips])


def _import_command(name: str, address: addresses.Address) -> str:
    """Return the command that imports something else from the same source, with no password."""
    typed = click.get_current_context().params["words"][0]
    options = _given_options(but=("everything", "skip", "new_name", "yes"))
    if not os.path.isabs(address.location) and without_secrets(typed) not in (None, typed):
        typed = address.recorded + (f"#{address.ref}" if address.ref else "")
    return shell.join(["skillchop", "import", typed, name, *options])


def _given_options(but: Collection[str]) -> list[str]:
    context = click.get_current_context()
    words = []
    for option in context.command.params:
        name = option.name or ""
        is_given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if not (is_given and isinstance(option, click.Option)) or name in but:
            continue
        if option.is_flag:
            words.append(option.opts[0])
        else:
            values = context.params[name] if option.multiple else [context.params[name]]
            words += (f"{option.opts[0]}={each}" for each in values)
    return words


def _carry_out(
    terminal: Terminal,
    session: Session,
    plan: ImportPlan,
    verb: str,
    yes: bool,
    hold: DecisionNeeded | None = None,
    shows_diff: bool = False,
    source: ImportSource | None = None,
) -> Outcome:
    left_behind = []
    if source:
        for rest in plan.left_behind:
            left_behind.append(
                asdict(rest) | {"command": _import_command(rest.plugin, source.address)}
            )
    data: dict[str, Any] = {
        "skills": [*map(step_json, plan.steps), *map(removal_json, plan.removals)],
        "passed_over": [{"skill": name, "reason": why} for name, why in plan.passed_over],
        "left_behind": left_behind,
    }
    scope = session.destination.settings.provider_id
    names = [*plan.entries, *(removal.name for removal in plan.removals)]
    if not names:
        return Outcome(data, [*passed_over_lines(plan), _NOTHING[verb]], scope)
    warnings = plan.warnings
    if not terminal.machine:  # A person needs them before the question.
        terminal.report(warnings, every_warning=len(names) <= _FEW_SKILLS)
        warnings = ()
    lines = list(plan_lines(plan, session.destination, shows_diff))
    for each in left_behind:
        skills = some_of(each["skills"])
        kinds = ", ".join(kind.replace("_", " ") for kind in each["kinds"])
        lines.append(f"{each['plugin']} holds {skills}. These parts of it stay behind: {kinds}.")
        lines.append(f"  For the whole plugin, run `{each['command']}`")
    try:
        if hold:
            terminal.say(*lines)
            raise hold
        decide(terminal, yes, lines)
    except DecisionNeeded as undecided:
        return Outcome(data, scope=scope, diagnostics=warnings, error=undecided)
    change = session.apply(plan)
    data |= {"written": change.written, "removed": change.removed}
    done = f"{verb} {counted_packages(names)}"
    conflicts = [conflict for step in plan.steps for conflict in step.conflicts]
    if not conflicts:
        folders = ", ".join(sorted({f"{split_name(name)[0].plural}/" for name in names}))
        next_step = f"Review and commit {folders} and catalog/, then build or release."
        return Outcome(data, [done, next_step], scope, warnings)
    message = f"the update left conflicts in {counted(len(conflicts), 'file')}"
    hint = "settle them, then run `skillchop validate`"
    error = SkillchopError("revision_conflict", message, hint=hint, diagnostics=conflicts)
    return Outcome(data, [done], scope, warnings, error, partial=True)


def _checked(destination: Destination, comparisons: Sequence[UpstreamComparison]) -> Outcome:
    skills = []
    rows: list[tuple[str, str, str]] = []
    for comparison in comparisons:
        failure = comparison.failure
        latest = comparison.latest
        skill = {
            "name": comparison.name,
            "state": comparison.state,
            "commit": comparison.entry.commit,
        }
        if failure:
            skill["reason"] = failure.message
            rows.append((comparison.name, comparison.state, failure.message))
        elif latest and comparison.state == "changed":
            skill["upstream_commit"] = latest.entry.commit
            move = f"{upstream_label(comparison.entry)} -> {upstream_label(latest.entry)}"
            rows.append((comparison.name, comparison.state, f"{move} at {latest.entry.address}"))
        if comparison.yank:
            skill["yanked"] = comparison.yank
            rows.append(("", "", comparison.yank))
        skills.append(skill)
    current = sum(comparison.state == "current" for comparison in comparisons)
    lines = [*table(rows), f"{current:,} of {len(skills):,} imports are up to date"]
    changed = [comparison.name for comparison in comparisons if comparison.state == "changed"]
    failures = list(dict.fromkeys(filter(None, (each.failure for each in comparisons))))
    error = None
    if changed:
        message = f"changed upstream: {some_of(changed)}"
        is_every_import = len(comparisons) == len(destination.imports.entries)
        names = [] if is_every_import and not failures else changed
        hint = f"run `{_update_command(names)}`"
        error = SkillchopError("skillchop.upstream_changed", message, hint=hint)
    elif failures:
        error = failures[0]
    others = [item for failure in failures if failure is not error for item in failure.diagnostics]
    return Outcome({"skills": skills}, lines, destination.settings.provider_id, others, error)
