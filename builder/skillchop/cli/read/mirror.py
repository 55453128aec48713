"""The command `mirror`."""

from pathlib import Path

import click

from skillchop.cli.command import Command, Outcome, UserPath, action
from skillchop.cli.options.catalog import complete_address, typed_address
from skillchop.cli.options.trust import TrustFlags, signer_in_words, trust_from, trust_options
from skillchop.cli.terminal import Terminal
from skillchop.diagnostics import counted
from skillchop.mirror import mirror_site
from skillchop.verify.marketplace import marketplace_in


@click.command(cls=Command)
@click.argument("catalog", shell_complete=complete_address)
@click.argument("folder", metavar="DIR", type=UserPath(file_okay=False, path_type=Path))
@trust_options
@action("catalog.mirror", if_interrupted="the folder holds a whole site, if it had one")
def mirror(terminal: Terminal, catalog: str, folder: Path, trust_flags: TrustFlags) -> Outcome:
    """Copy a signed site into a folder, or bring that copy up to date.

    CATALOG is an added catalog, a site or a built folder. Its signer is trusted from now on. Only
    files that changed are fetched, and each is checked against the signed checksums.
    """
    trust = trust_from(terminal, trust_flags, installs=True)
    address = typed_address(terminal, catalog).address
    with terminal.progress() as progress:
        mirrored = mirror_site(address, folder, trust, progress)
    root = mirrored.root.root
    data = {
        "address": mirrored.address,
        "folder": str(folder.resolve()),
        "signer": root.signer.id,
        "preview": root.preview,
        "sequence": root.sequence,
        "issued_at": root.issued_at,
        "files": mirrored.files,
        "fetched": mirrored.fetched,
        "withheld": mirrored.withheld,
    }
    lines = [
        f"{folder} has {root.provider_id} as of {root.issued_at}: "
        f"{counted(mirrored.files, 'file')}, {mirrored.fetched:,} of them fetched now",
        f"signer {signer_in_words(root.signer.id, preview=root.preview)}",
    ]
    if mirrored.withheld:
        lines.append(f"left out, since its host does not serve it: {', '.join(mirrored.withheld)}")
    marketplace = marketplace_in(root)
    if marketplace:
        lines.append(f"its marketplace still sends hosts to {marketplace.base_url} for plugins")
    return Outcome(data, lines, scope=root.provider_id)
