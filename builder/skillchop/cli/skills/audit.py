"""The command `audit`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from skillchop.audit import project
from skillchop.audit.catalogs import AuditedCatalogs
from skillchop.audit.project import AuditedSkill, AuditReport
from skillchop.cli.command import EXISTING_FILE, Command, Outcome, action
from skillchop.cli.options.catalog import complete_address, typed_address
from skillchop.cli.options.trust import (
    TrustFlags,
    accept_older_option,
    allow_http_option,
    signer_of_key,
    trust_from,
)
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import counted, errors_in, some_of
from skillchop.errors import SkillchopError
from skillchop.install.loaded import HostItem
from skillchop.install.plan.checks import Consent
from skillchop.install.plan.policies import FolderPolicies
from skillchop.install.plan.session import open_session
from skillchop.install.state.targets import require_project
from skillchop.model import counted_packages
from skillchop.policy import layers
from skillchop.trust import signer_id

_NEVER_CHECKED = {
    "home_folder": "the home folder",
    "instructions": "instructions such as AGENTS.md",
    "permissions": "hosts' permissions",
    "untracked_dependencies": "untracked dependencies",
}


@click.command(cls=Command)
@click.option(
    "--from",
    "addresses",
    multiple=True,
    metavar="CATALOG",
    shell_complete=complete_address,
    help="A catalog to read, in place of the lock file's addresses, or a repository or folder "
    "to trust. May be repeated.",
)
@click.option(
    "--key",
    "keys",
    multiple=True,
    type=EXISTING_FILE,
    metavar="FILE",
    help="A publisher's public key. May be repeated.",
)
@click.option(
    "--signer", "signers", multiple=True, metavar="ID", help="A signer id. May be repeated."
)
@allow_http_option
@accept_older_option
@click.option(
    "--allow",
    "allowed",
    multiple=True,
    metavar="NAME",
    help="Allow a skill, command or agent that is not in the lock file. Give several with commas.",
)
@click.option(
    "--policy",
    "policy_file",
    type=EXISTING_FILE,
    metavar="FILE",
    help="A policy to enforce besides the project's own. Its `sources` are trusted, and its "
    "`unlocked` are allowed.",
)
@action("project.audit")
def audit(
    terminal: Terminal,
    addresses: Sequence[str],
    keys: Sequence[Path],
    signers: Sequence[str],
    allow_http: bool,
    accept_older: bool,
    allowed: Sequence[str],
    policy_file: Path | None,
) -> Outcome:
    """Check this project's skills against its lock file and policies."""
    if policy_file and allowed:
        raise click.UsageError("with --policy, list those names under its `unlocked`, not --allow")
    root = require_project()
    signer_ids = [*map(signer_of_key, keys), *map(signer_id, signers)]
    flags = TrustFlags(allow_http=allow_http, accept_older=accept_older)
    trust = replace(trust_from(terminal, flags), ask=lambda identity: False)
    # A folder's own name may have a comma.
    names = {*allowed, *(name.strip() for value in allowed for name in value.split(","))}
    given = [_address_of(terminal, typed) for typed in addresses]
    try:
        policy = policy_file and layers.named(policy_file, root)
        consent = Consent()
        if policy:
            consent = Consent(policies=FolderPolicies(partial(layers.for_audit, policy)))
        with open_session(trust, consent) as session:
            catalogs = AuditedCatalogs(session, given, signer_ids)
            if policy:
                catalogs = catalogs.trusting(policy)
            report = project.audit(root, catalogs, names)
    except SkillchopError as failure:
        terminal.annotate(failure.diagnostics, root)
        raise
    terminal.annotate(report.findings, root)
    return _outcome(report, root)


def _address_of(terminal: Terminal, typed: str) -> str:
    """A folder that is missing is taken for a site, so that its skills are reported as unread."""
    try:
        return typed_address(terminal, typed).address
    except SkillchopError as failure:
        if failure.code == "not_found" and os.path.isabs(typed):
            return typed
        raise


def _outcome(report: AuditReport, root: Path) -> Outcome:
    allowed = sorted({_shown(item, root) for item in report.unlocked.allowed})
    unchecked = [
        {"kind": item.kind, "name": item.name, "path": _shown(item, root)}
        for item in sorted([*report.unlocked.allowed, *report.unlocked.warned_of])
    ]
    data = {
        "items": [_item(skill) for skill in report.skills],
        "allowed": allowed,
        "not_checked": {
            "items": unchecked,
            "ignored_checkouts": report.ignored_checkouts,
            "never": list(_NEVER_CHECKED),
        },
    }
    lines = []
    if absent := [skill.locked.name for skill in report.skills if not skill.paths]:
        lines.append(f"Locked, and left for `skillchop sync` to place: {some_of(absent)}")
    if allowed:
        lines.append(f"Allowed, and not checked: {some_of(allowed)}")
    if report.ignored_checkouts:
        lines.append(f"Ignored by git, and not checked: {some_of(report.ignored_checkouts)}")
    outcome = Outcome(data, lines, diagnostics=report.findings, every_warning=True)
    if errors := errors_in(report.findings):
        message = f"the audit found {counted(len(errors), 'problem')}"
        failure = SkillchopError("skillchop.audit_failed", message)
        return replace(outcome, error=failure, status="failed")
    unsigned = [
        each.locked.name for each in report.skills if not each.locked.entry.origin.is_signed
    ]
    if unsigned:
        lines.append(f"Unsigned, and checked only against their sources: {some_of(unsigned)}")
    names = [each.locked.name for each in report.skills]
    passed = f"The audit passed: {counted_packages(names)} as locked."
    never = f"Not checked: {', '.join(_NEVER_CHECKED.values())}."
    return replace(outcome, lines=[*lines, passed, never])


def _shown(item: HostItem, root: Path) -> str:
    return item.path.relative_to(root).as_posix()


def _item(skill: AuditedSkill) -> dict[str, object]:
    entry = skill.locked.entry
    return {
        "name": skill.locked.name,
        "version": entry.label,
        **entry.origin.to_json(),
        "paths": skill.paths,
        "passed": not errors_in(skill.findings),
    }
