"""The commands `release` and `yank`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from skillchop.cli.command import (
    Command,
    Outcome,
    action,
    decide,
    job_pool,
    root_option,
    yes_option,
)
from skillchop.cli.output.powers import powers_in_words
from skillchop.cli.output.publishing import yank_lines
from skillchop.cli.publish.recovery import recovering
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import counted, some_of
from skillchop.model import counted_packages
from skillchop.package.kinds import kind_of
from skillchop.publish import release as releasing
from skillchop.publish import yank as yanking
from skillchop.publish.bump import Part
from skillchop.publish.release_plan import ReleasePlan

_NEXT = "Commit catalog/releases/, then build and deploy."
_REVOKE = "Revoke whatever leaked: git history, past downloads and its release file may hold it."


@click.command(cls=Command)
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("-m", "--message", "note", metavar="NOTE", help="Tell users what is new.")
@click.option(
    "--bump",
    type=click.Choice(["patch", "minor", "major"]),
    help="First raise the version in SKILL.md or plugin.json, and commit that.",
)
@root_option
@click.option("--dry-run", is_flag=True, help="Only show what would be released.")
@yes_option
@action("catalog.release", if_interrupted="either everything was released, or nothing")
def release(
    terminal: Terminal,
    names: Sequence[str],
    note: str | None,
    bump: Part | None,
    root: Path,
    dry_run: bool,
    yes: bool,
) -> Outcome:
    """Release the changed skills and plugins, or only those named.

    A released version never changes.
    """
    request = releasing.ReleaseRequest(names, _as_text(note or ""), bump, dry_run)

    def approve(plan: ReleasePlan) -> None:
        decide(terminal, yes, list(_plan_lines(plan, request)))

    with (
        recovering(terminal, root, only_reads=dry_run) as recovered,
        job_pool(terminal, root) as pool,
    ):
        result = releasing.release(root, pool, request, approve)
    plan = result.plan
    unchanged = sorted(set(names) - {new.name for new in plan.pending})
    why = "is as it was released"
    if bump:
        why += ", and --bump raises a version only for a change"
    lines = [f"nothing to release: {name} {why}" for name in unchanged]
    if plan.pending and dry_run:
        lines += [*_plan_lines(plan, request), "dry run: nothing was changed"]
    elif plan.pending:
        lines.append(f"released {counted_packages(new.name for new in plan.pending)}")
        if plan.settings_file:
            lines.append(
                f"Commit catalog/releases/ and {plan.settings_file}, then build and deploy."
            )
        else:
            lines.append(_NEXT)
    elif not names:
        lines = [f"nothing to release: everything {why}"]
    releases = [
        {
            "name": new.name,
            "label": new.label,
            "fingerprint": None if new.raised_to else new.state.files.fingerprint,
            "changes": new.changes.to_json(),
            "yanked": [change.to_json() for change in new.difference.yanked],
        }
        for new in plan.pending
    ]
    data = {
        "dry_run": dry_run,
        "releases": releases,
        "unchanged": unchanged,
        "hidden": list(plan.hidden),
        "written": list(result.written),
    }
    return Outcome(data, lines, scope=plan.provider_id, diagnostics=[*recovered, *plan.warnings])


@click.command(cls=Command)
@click.argument("target", metavar="NAME@VERSION")
@click.option("--reason", required=True, help="What its users will be told.")
@click.option("--purge", is_flag=True, help="Also remove its bytes, as for a leaked secret.")
@root_option
@yes_option
@action("catalog.yank", if_interrupted="the release was withdrawn wholly or not at all")
def yank(
    terminal: Terminal, root: Path, target: str, reason: str, purge: bool, yes: bool
) -> Outcome:
    """Withdraw a released version, so that nobody gets it by default.

    Each release of a plugin that holds the skill's files is withdrawn with it.
    """
    name, _, label = target.partition("@")
    reason = _as_text(reason)
    if not (name and label and reason):
        raise click.UsageError("name the release as NAME@VERSION, and give a --reason")
    verb = "Purge" if purge else "Yank"

    def approve(withdrawal: yanking.Withdrawal) -> None:
        plan = [f"{verb} {name} {label}: {reason}"]
        for plugin in withdrawal.plugins:
            plan.append(f"{verb} {plugin.name} {plugin.label} too, which holds those files")
        if kept := [f"{skill.name}@{skill.label}" for skill in withdrawal.skills_kept]:
            plan.append(f"Its skills stay on offer by themselves: {some_of(kept)}")
        decide(terminal, yes, [*plan, "This cannot be undone."])

    with recovering(terminal, root) as recovered:
        change = yanking.yank(root, name, label, reason, purge=purge, approve=approve)
    withdrawn = [f"{name} {label}", *(f"{each.name} {each.label}" for each in change.plugins)]
    if not change.written:
        lines = [f"{name} {label} was already withdrawn"]
    elif purge:
        lines = [f"purged {some_of(withdrawn)}", _NEXT, _REVOKE]
    else:
        lines = [f"yanked {some_of(withdrawn)}", _NEXT]
    data = {
        "name": name,
        "label": label,
        "purged": purge,
        "plugins": [{"name": each.name, "label": each.label} for each in change.plugins],
        "skills_kept": [{"name": each.name, "label": each.label} for each in change.skills_kept],
        "written": list(change.written),
        "removed": list(change.removed),
    }
    return Outcome(data, lines, diagnostics=recovered)


def _as_text(argument: str) -> str:
    """Return an argument with LF line ends, and `?` for each byte that is not UTF-8."""
    return "\n".join(argument.encode(errors="replace").decode().strip().splitlines())


def _plan_lines(plan: ReleasePlan, request: releasing.ReleaseRequest) -> Iterator[str]:
    for new in plan.pending:
        files = set(new.changes.files)
        if new.raised_to:
            files.add(kind_of(new.name).entry_file)
        changed = counted(len(files), "file")
        yield f"release {new.name} {new.label} ({changed} changed)"
        yield from (f"  {line}" for line in yank_lines(new.difference))
        gained = powers_in_words(new.changes.powers_added, new.state.files)
        yield from (f"  gains {power}" for power in gained)
        yield from (f"  changes the contract of {tool.id}" for tool in new.changed_contracts)
        if new.raised_to:
            yield f"  sets the version in {' and '.join(new.version_files)}"
        elif request.bump:
            yield "  keeps its version, which has no release yet"
    if plan.settings_file:
        yield f"set `publish: released` in {plan.settings_file}, so that users get only releases"
    if plan.hidden:
        hidden = counted_packages(plan.hidden)
        yield f"  hides {hidden} from the site until released: {some_of(plan.hidden)}"
        yield "  to publish unreleased skills too, set `publish: all` there instead"
    if commit := plan.commit:
        yield f'commit the new versions as {commit.author}, without git hooks: "{commit.message}"'
    yield from (f"note: {line}" for line in request.note.splitlines())
