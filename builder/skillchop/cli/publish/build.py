"""The command `build`."""

from pathlib import Path

import click

from skillchop.build import WARM_UPS
from skillchop.cli.command import Command, Outcome, UserPath, action, job_pool, root_option
from skillchop.cli.output.publishing import contents_in_words, totals_of, waiting_lines
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import counted


@click.command(cls=Command)
@root_option
@click.option(
    "--out",
    type=UserPath(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Build into this folder, in place of dist/site.",
)
@click.option(
    "--preview", is_flag=True, help="Include unreleased changes, and sign with a throwaway key."
)
@action("catalog.build", if_interrupted="the output folder holds one whole build")
def build(terminal: Terminal, root: Path, out: Path | None, preview: bool) -> Outcome:
    """Make the signed site: pages, JSON index and bundles."""
    with job_pool(terminal, root) as pool:
        pool.warm_up(*WARM_UPS)
        from skillchop.build.pipeline import build  # The worker starts meanwhile.

        built = build(root, out, pool, preview=preview)
    catalog = built.workspace.catalog
    signed = built.root
    lines = [
        f"built {contents_in_words(catalog)} into {built.out} ({counted(built.files, 'file')})"
    ]
    signer = signed.signer.id
    if signed.preview:
        advice = ""
        if not built.workspace.publisher:
            advice = "; `skillchop key create` makes one to publish with"
        lines += [f"preview, signed with a throwaway key{advice}", f"preview signer {signer}"]
    else:
        lines.append(f"signer {signer}")
    lines += waiting_lines(built.workspace.waiting)
    data = {
        "out": str(built.out),
        "files": built.files,
        "totals": totals_of(catalog),
        "signer": signer,
        "waiting": list(built.workspace.waiting),
        "preview": signed.preview,
        "catalog_revision": signed.catalog_revision,
        "issued_at": signed.issued_at,
    }
    return Outcome(data, lines, scope=catalog.settings.provider_id, diagnostics=built.warnings)
