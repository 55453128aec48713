"""The command `audit`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from skillchop.cli.command import Command, Outcome, UserPath, action
from skillchop.cli.options.catalog import complete_address
from skillchop.cli.options.trust import TrustFlags, trust_from
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import Diagnostic, counted, errors_in, some_of
from skillchop.errors import SkillchopError

if TYPE_CHECKING:
    from skillchop.audit.project import AuditedSkill, Report


@click.command(cls=Command)
@click.option(
    "--from",
    "addresses",
    multiple=True,
    metavar="CATALOG",
    shell_complete=complete_address,
    help="A catalog to read, in place of the lock file's addresses. May be repeated.",
)
@click.option(
    "--key",
    "keys",
    multiple=True,
    type=UserPath(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="A publisher's public key. May be repeated.",
)
@click.option(
    "--signer", "signers", multiple=True, metavar="ID", help="A signer id. May be repeated."
)
@click.option("--allow-http", is_flag=True, help="Allow plain http, for an intranet.")
@click.option("--accept-older", is_flag=True, help="Accept a catalog older than the one last read.")
@click.option(
    "--allow",
    "allowed",
    multiple=True,
    metavar="NAME",
    help="Allow a skill that is not in the lock file. Give several with commas.",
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
) -> Outcome:
    """Check that this project's skills are as skillchop.lock says."""
    from skillchop.audit import project
    from skillchop.audit.catalogs import Catalogs
    from skillchop.client.catalogs import address_of
    from skillchop.install.planner import open_planner
    from skillchop.install.targets import require_project

    root = require_project()
    flags = TrustFlags(None, None, allow_http, accept_older)
    named = [replace(flags, key=key) for key in keys]
    named += [replace(flags, signer=signer) for signer in signers]
    signer_ids = [str(trust_from(terminal, each).options.signer) for each in named]
    trust = replace(trust_from(terminal, flags), ask=lambda identity: False)
    names = {name.strip() for value in allowed for name in value.split(",")}
    try:
        with open_planner(trust) as planner:
            catalogs = Catalogs(planner, list(map(address_of, addresses)), signer_ids)
            report = project.audit(root, catalogs, names)
    except SkillchopError as failure:
        _annotate(terminal, failure.diagnostics, root)
        raise
    _annotate(terminal, report.findings, root)
    return _outcome(report)


def _annotate(terminal: Terminal, findings: Sequence[Diagnostic], project: Path) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        checkout = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or project)
        terminal.annotate(findings, Path(os.path.relpath(project, checkout)))


def _outcome(report: Report) -> Outcome:
    data = {"items": [_item(skill) for skill in report.skills], "allowed": report.allowed}
    lines = []
    if absent := [skill.locked.name for skill in report.skills if not skill.paths]:
        lines.append(f"Locked, and left for `skillchop sync` to place: {some_of(absent)}")
    if report.allowed:
        lines.append(f"Allowed, and not checked: {some_of(report.allowed)}")
    outcome = Outcome(data, lines, diagnostics=report.findings, every_warning=True)
    if errors := errors_in(report.findings):
        message = f"the audit found {counted(len(errors), 'problem')}"
        failure = SkillchopError("skillchop.audit_failed", message)
        return replace(outcome, error=failure, status="failed")
    passed = f"The audit passed: {counted(len(report.skills), 'skill')} as locked."
    return replace(outcome, lines=[*lines, passed])


def _item(skill: AuditedSkill) -> dict[str, object]:
    entry = skill.locked.entry
    return {
        "name": skill.locked.name,
        "version": entry.label,
        "provider_id": entry.provider_id,
        "signer": entry.signer,
        "paths": skill.paths,
        "passed": not errors_in(skill.findings),
    }
