"""The command `validate`."""

import os
from dataclasses import replace
from pathlib import Path

import click

from skillchop.catalog.folder import check_folder
from skillchop.catalog.registry.read import catalog_around
from skillchop.cli.command import Command, Outcome, UserPath, action, job_pool, root_option
from skillchop.cli.output.publishing import contents_in_words, totals_of, waiting_lines
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import counted, errors_in, some_of
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.fs import shell
from skillchop.index.records import translation_coverage
from skillchop.model.sources import Catalog
from skillchop.workspace.cache import open_cache
from skillchop.workspace.load import View, workspace_of
from skillchop.workspace.read import read_listing


@click.command(cls=Command)
@click.argument("folder", required=False, type=UserPath(exists=True, path_type=Path))
@root_option
@click.option("--strict", is_flag=True, help="Fail on a warning too.")
@click.option(
    "--all", "every_warning", is_flag=True, help="List every warning, not three of each kind."
)
@action("catalog.validate")
def validate(
    terminal: Terminal, folder: Path | None, root: Path, strict: bool, every_warning: bool
) -> Outcome:
    """Report every problem in the sources. It needs no key.

    With FOLDER, check only that skill or plugin, or those below it. That needs no catalog either.
    """
    if folder and root != Path():
        raise click.UsageError("give FOLDER or --root, not both")
    if folder and catalog_around(folder.resolve()) != folder.resolve():
        outcome = _validate_folder(terminal, folder)
    else:
        outcome = _validate_catalog(terminal, folder or root, every_warning)
    if strict and outcome.diagnostics and not outcome.error:
        hint = "mend them, or waive a reviewed one under `allow` in catalog/site.yaml"
        message = f"--strict: {counted(len(outcome.diagnostics), 'warning')}"
        return replace(outcome, error=SkillchopError("invalid_input", message, hint=hint))
    return outcome


def _validate_folder(terminal: Terminal, folder: Path) -> Outcome:
    root = catalog_around(folder.resolve())
    with job_pool(terminal, root) as pool:
        if root:
            open_cache(root, pool)
        check = check_folder(folder, pool)

    def from_here(path: str) -> str:
        file = check.root / path
        if file.is_relative_to(Path.cwd()):
            file = file.relative_to(Path.cwd())
        return file.as_posix()

    findings = [
        problem._replace(at=problem.at._replace(path=from_here(problem.at.path)))
        for problem in check.findings
    ]
    terminal.annotate(findings, Path())
    if errors_in(findings):
        return Outcome(error=InvalidSource(*findings), every_warning=True)
    set_aside = {from_here(path): reason.value for path, reason in check.set_aside.items()}
    totals = {"skills": len(check.skills)}
    contents = counted(len(check.skills), "skill")
    if check.plugins:
        totals["plugins"] = len(check.plugins)
        contents += f", {counted(len(check.plugins), 'plugin')}"
    lines = [f"{contents}: no errors, {counted(len(findings), 'warning')}"]
    lines += [f"not checked: {path}: {reason}" for path, reason in set_aside.items()]
    if check.is_in_catalog:
        whole = shell.quote(str(check.root))
        lines.append(f"for the rest of its catalog, run: skillchop validate {whole}")
    data = {
        "totals": totals,
        "checked": [*map(from_here, check.skills), *check.plugins],
        "not_checked": set_aside,
    }
    return Outcome(data, lines, diagnostics=findings, every_warning=True)


def _validate_catalog(terminal: Terminal, root: Path, every_warning: bool) -> Outcome:
    try:
        with job_pool(terminal, root) as pool:
            listing = read_listing(root, pool)
            workspace = workspace_of(listing, pool, View.PREVIEW)
        listing.require_publish_choice()
    except SkillchopError as invalid:
        terminal.annotate(invalid.diagnostics, root)
        if invalid.code == "missing_context":
            folder = shell.quote(os.path.join(".", root).removesuffix(f"{os.sep}."))
            invalid.hint = (
                f"to check the skills there, run `skillchop validate {folder}`; to publish them, "
                "run `skillchop init` there; or name a catalog with --root"
            )
        return Outcome(error=invalid, every_warning=every_warning)
    terminal.annotate(workspace.warnings, root)
    catalog = workspace.catalog
    warnings = counted(len(workspace.warnings), "warning")
    coverage = translation_coverage(workspace.records, catalog.settings.languages)
    lines = [f"{contents_in_words(catalog)}: no errors, {warnings}"]
    for language, parts in coverage.items():
        counts = (f"{n['present']:,} of {n['total']:,} {part}" for part, n in parts.items())
        lines.append(f"{language}: {', '.join(counts)}")
    lines += [*_uploads_refused(catalog), *waiting_lines(workspace.waiting)]
    data = {
        "totals": totals_of(catalog),
        "translations": coverage,
        "waiting": list(workspace.waiting),
    }
    scope = catalog.settings.provider_id
    return Outcome(data, lines, scope, workspace.warnings, every_warning=every_warning)


def _uploads_refused(catalog: Catalog) -> list[str]:
    """Name the skills that claude.ai refuses, in one line: a warning each would be noise."""
    names = [
        skill.name
        for skill in catalog.skills
        if any(refusal.host == "claude.ai" for refusal in skill.refusals)
    ]
    if not names:
        return []
    return [f"claude.ai and the Skills API will not take {some_of(names, 3)}; each page says why"]
