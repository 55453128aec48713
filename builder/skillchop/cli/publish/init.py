"""The command `init`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from skillchop.catalog.files.checkout import Checkout
from skillchop.catalog.init import Scan, initialise
from skillchop.catalog.settings import (
    INSTALL_FROM_HINT,
    default_provider_id,
    is_install_source,
    read_settings,
    write_install_from,
)
from skillchop.cli.command import Command, Outcome, action, job_pool, root_option
from skillchop.cli.output.grouping import grouping_data, grouping_lines
from skillchop.cli.publish.recovery import recovering
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import counted
from skillchop.errors import Findings, SkillchopError
from skillchop.formats.yaml import quoted
from skillchop.fs import shell
from skillchop.fs.environment import KEY_VARIABLE
from skillchop.publish.github_pages import (
    ENVIRONMENT,
    Workflow,
    installs_another,
    plan_workflow,
    set_up,
)
from skillchop.releases.keys import private_key_path
from skillchop.trust import PublicKey
from skillchop.workspace.cache import open_cache


@click.command(cls=Command)
@root_option
@click.option(
    "--github-pages", is_flag=True, help="Also create the key and a workflow that deploys."
)
@click.option(
    "--install-from",
    metavar="SOURCE",
    help="The git URL or the wheel from which visitors and the workflow get skillchop.",
)
@action("catalog.init", if_interrupted="no file was left half written; run it again")
def init(terminal: Terminal, root: Path, github_pages: bool, install_from: str | None) -> Outcome:
    """List this repository's skills and plugins in catalog/."""
    if install_from is not None and not is_install_source(install_from):
        message = "--install-from is not a source of skillchop that the site can show"
        raise SkillchopError("invalid_input", message, hint=INSTALL_FROM_HINT)
    workflow = None
    if github_pages:
        install_from = install_from or read_settings(Checkout(root), Findings()).install_from
        if not install_from and terminal.interactive:
            question = "Where do CI and visitors get skillchop? (git+https://...@COMMIT)"
            install_from = click.prompt(question, err=True)
        workflow = plan_workflow(root, install_from)
    with recovering(terminal, root) as recovered, job_pool(terminal, root) as pool:
        open_cache(root, pool, default_provider_id(Checkout(root)))
        scan = initialise(root, pool, terminal.confirm if terminal.interactive else None)
    if install_from:
        path = write_install_from(Checkout(root), install_from)
        if path and path not in scan.written:
            scan.written.append(path)
    data: dict[str, object] = {
        "listed": scan.listed,
        "added": scan.added,
        "moved": scan.moved,
        "excluded": scan.excluded,
        "not_listed": {path: problem.to_json() for path, problem in scan.broken.items()},
        "proprietary": scan.proprietary,
        "plugins": _plugins_data(scan),
        "collections": grouping_data(scan.grouping),
        "repository": scan.repository,
        "description": scan.description,
        "written": scan.written,
    }
    steps = ["Next: " + shell.in_turn("skillchop build", "skillchop verify")]
    if workflow:
        pages = set_up(root, workflow)
        scan.written.extend(pages.written)
        data["signer"] = pages.key.signer
        steps = [f"signer {pages.key.signer}", *_github_steps(pages.key, workflow)]
    lines = [*_scan_lines(scan), *_source_lines(root), *steps]
    return Outcome(data, lines, scope=scan.provider_id, diagnostics=recovered)


def _source_lines(root: Path) -> Iterator[str]:
    """Say who does not get skillchop from `install_from`."""
    source = read_settings(Checkout(root), Findings()).install_from
    if source and "://" not in source and "catalog/static/" not in source:
        yield f"visitors cannot get {source}: for that, keep the wheel in catalog/static/"
    if source and installs_another(root, source):
        yield "the workflow installs another skillchop; to change it: skillchop init --github-pages"


def _plugins_data(scan: Scan) -> dict[str, object]:
    plugins = scan.plugins
    return {
        "listed": len(plugins.listed),
        "added": list(plugins.added),
        "not_listed": {name: problem.to_json() for name, problem in plugins.broken.items()},
        "held": {name: asdict(held) for name, held in plugins.held.items()},
        "only_in_plugins": scan.only_in_plugins,
        "no_longer_excluded": scan.no_longer_excluded,
    }


def _scan_lines(scan: Scan) -> Iterator[str]:
    plugins = scan.plugins
    for path, problem in (scan.broken | plugins.broken).items():
        yield f"not listed: {path}"
        yield f"  {problem.at}: {problem.code}: {problem.message}"
        yield f"  fix: {problem.hint}"
    for name, held in plugins.held.items():
        yield f"not listed: {name}: {held.reason}"
        yield f"  to publish it, add under `plugins:` in catalog/skills.yaml  - {quoted(held.line)}"
    yield from (f"moved: {old} -> {new}" for old, new in scan.moved.items())
    yield from (f"excluded: {path}: {reason}" for path, reason in scan.excluded.items())
    for path in scan.only_in_plugins:
        yield f"only in its plugin, since another skill has its name: {path}"
    for path in scan.no_longer_excluded:
        yield f"no longer excluded, so that its plugin is whole: {path}"
    for path, licence in scan.proprietary.items():
        yield f"check that you may publish {path}; its licence is: {licence}"
    yield f"{counted(scan.listed, 'skill')} listed, {len(scan.added):,} of them new"
    if plugins.listed:
        yield f"{counted(len(plugins.listed), 'plugin')} listed, {len(plugins.added):,} of them new"
    yield from grouping_lines(scan.grouping)
    if scan.repository:
        yield f"the site will name the repository: {scan.repository}"
        yield "  to keep that private, remove `repository` from catalog/site.yaml"
    for text in scan.description.values():
        yield f"the site's description is the README's opening: {text}"
    if scan.description:
        yield "  to change it, edit `description` in catalog/site.yaml"
    yield f"wrote {', '.join(scan.written)}" if scan.written else "no file needed a change"


def _github_steps(key: PublicKey, workflow: Workflow) -> Iterator[str]:
    path = private_key_path(key)
    store = shell.with_input(f"gh secret set {KEY_VARIABLE} --env {ENVIRONMENT}", str(path))
    if workflow.replaces_another:
        yield "the workflow was replaced: see with `git diff` whether it had edits of yours"
    if path.exists():
        yield f"1. Back up the private key, in a password manager for example: {path}"
    else:
        yield f"1. Get the private key from its holder or your backup, and put it at {path}"
    yield "2. In the repository's settings, set Pages > Source to GitHub Actions. Then, under"
    yield f"   Environments > {ENVIRONMENT}, select only the default branch."
    yield "3. Store the key as a secret of that environment, which other branches cannot read:"
    yield f"     {store}"
    if workflow.replaces_another:
        yield "   Once it is there, delete the repository's own secret, if you made one:"
        yield f"     gh secret delete {KEY_VARIABLE}"
    yield "4. Commit catalog/ and the workflow, and push."
    yield "5. Tell your users the signer id by another route than the site."
    yield "In a private repository, the workflow refuses a public site until you allow that in it."
