"""The options with which a user says whom to trust."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import click

from skillchop import limits
from skillchop.cli.command import EXISTING_FILE
from skillchop.cli.terminal import Terminal
from skillchop.client.connection import TrustSession
from skillchop.errors import SkillchopError
from skillchop.fs.files import read_bounded
from skillchop.git.fetch import Remotes
from skillchop.trust import PublicKey, SignatureError, signer_id
from skillchop.trust.rules import Purpose, SignerIdentity, TrustOptions

T = TypeVar("T")
_REMOTES = f"{__name__}.remotes"
allow_http_option = click.option(
    "--allow-http", is_flag=True, help="Allow plain http, for an intranet."
)
accept_older_option = click.option(
    "--accept-older", is_flag=True, help="Accept a catalog older than the one last read."
)


@dataclass(frozen=True)
class TrustFlags:
    """The trust options, as the user typed them."""

    key: Path | None = None
    signer: str | None = None
    allow_http: bool = False
    accept_older: bool = False


def trust_options(command: Callable[..., T]) -> Callable[..., T]:
    """Add four options, which reach the command as its one argument `trust_flags`."""

    @click.option(
        "--key",
        type=EXISTING_FILE,
        metavar="FILE",
        help="The publisher's public key. Do not take it from the site itself.",
    )
    @click.option("--signer", metavar="ID", help="The publisher's signer id, in place of --key.")
    @allow_http_option
    @accept_older_option
    @functools.wraps(command)
    def with_flags(*arguments: Any, **options: Any) -> T:
        flags = TrustFlags(*map(options.pop, ("key", "signer", "allow_http", "accept_older")))
        if flags.key and flags.signer is not None:
            raise click.UsageError("give --key or --signer, not both")
        return command(*arguments, trust_flags=flags, **options)

    return with_flags


def trust_from(
    terminal: Terminal, trust_flags: TrustFlags, *, installs: bool = False
) -> TrustSession:
    """Return a command's trust session. Only a command that `installs` may pin a signer."""

    purpose = Purpose.READ
    question = "Trust this signer this once?"
    if installs:
        purpose = Purpose.INSTALL
        question = "Trust this signer from now on?"

    def ask(identity: SignerIdentity) -> bool:
        if not terminal.interactive:
            return False
        terminal.say(
            f"{identity.address} says that it is {identity.provider_id}, and is signed by",
            f"  {signer_in_words(identity.signer, preview=identity.preview)}",
            "That proves nothing until you compare it with an id that came by another route.",
        )
        return terminal.confirm(question)

    signer = None
    if trust_flags.key:
        signer = signer_of_key(trust_flags.key)
    elif trust_flags.signer is not None:
        signer = signer_id(trust_flags.signer)
    options = TrustOptions(signer, trust_flags.accept_older, trust_flags.allow_http)
    return TrustSession(
        options, purpose, ask=ask, notify=terminal.say, remotes=remotes_of(terminal)
    )


def signer_in_words(signer: str, *, preview: bool) -> str:
    """Return a signer id, with a warning if its key is only a preview's."""
    if preview:
        return f"{signer} (a throwaway key for previews)"
    return signer


def remotes_of(terminal: Terminal) -> Remotes:
    """Return the repositories of the running command, which are closed when it ends."""
    context = click.get_current_context()
    if _REMOTES not in context.meta:
        progress = context.with_resource(terminal.progress())
        remotes = Remotes(may_ask=terminal.interactive, progress=progress)
        context.call_on_close(remotes.close)
        context.meta[_REMOTES] = remotes
    shared: Remotes = context.meta[_REMOTES]
    return shared


def signer_of_key(file: Path) -> str:
    """Return the signer id of the public key in a file."""

    try:
        return PublicKey.from_pem(read_bounded(file, limits.KEY_BYTES)).signer
    except SignatureError as reason:
        hint = "name the publisher's `publisher.pub`"
        raise SkillchopError("invalid_input", f"{file}: {reason}", hint=hint) from None
