"""The commands `trust list` and `trust remove`."""

from dataclasses import asdict

import click

from skillchop.cli.command import Group, Outcome, action
from skillchop.cli.terminal import Terminal
from skillchop.client.state import pins


@click.group(cls=Group)
def trust() -> None:
    """List or remove the signers that you trust."""


@trust.command("list")
@action("trust.list")
def list_pins(terminal: Terminal) -> Outcome:
    """Show each pinned signer, and where its catalog was read."""
    known = sorted(pins.load(), key=lambda pin: (pin.provider_id, pin.signer))
    lines = []
    for pin in known:
        heading = f"{pin.provider_id}  {pin.signer}"
        if pin.preview:
            heading += "  preview"
        lines.append(heading)
        lines += [f"  at {address}" for address in pin.addresses]
        lines += [f"  formerly {signer}" for signer in pin.former_signers]
        if pin.issued_at:
            lines.append(f"  newest catalog read: {pin.issued_at}")
    return Outcome({"pins": [asdict(pin) for pin in known]}, lines or ["No signer is pinned."])


@trust.command("remove")
@click.argument("pin", metavar="PROVIDER_OR_SIGNER")
@action("trust.remove")
def remove_pin(terminal: Terminal, pin: str) -> Outcome:
    """Stop trusting a signer. Installed skills stay."""
    removed = pins.remove(pin)
    line = f"Removed the pin of {removed.provider_id}, {removed.signer}. Installed skills stay."
    return Outcome({"removed": asdict(removed)}, [line], scope=removed.provider_id)
