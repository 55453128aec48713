"""The command `serve`."""

from contextlib import suppress
from pathlib import Path

import click

from skillchop.build.preview import watch
from skillchop.cli.command import Command, Outcome, action, root_option
from skillchop.cli.terminal import Terminal


@click.command(cls=Command)
@root_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="NUMBER",
    help="The port to listen on; 0 picks a free one.",
)
@action("catalog.serve")
def serve(terminal: Terminal, root: Path, port: int) -> Outcome:
    """Preview the site on this machine, rebuilding it as you edit."""

    address = None
    with suppress(KeyboardInterrupt):
        for preview in watch.serve(root, port):
            terminal.report(preview.diagnostics)
            if preview.failure:
                message, hint = preview.failure
                kept = "; still serving the last good build" if preview.revision else ""
                terminal.say(f"error: {message}{kept}")
                if hint:
                    terminal.say(f"  fix: {hint}")
            elif address:
                terminal.say("rebuilt")
            if not address:
                address = preview.address
                message = f"serving a preview at {address} (Ctrl-C stops it)"
                click.echo(message, err=terminal.machine)
    return Outcome({"address": address})
