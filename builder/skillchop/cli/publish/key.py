"""The commands `key create`, `key show` and `key rotate`."""

from pathlib import Path

import click

from skillchop.cli.command import Group, Outcome, action, decide, root_option, yes_option
from skillchop.cli.publish.recovery import recovering
from skillchop.cli.terminal import Terminal
from skillchop.fs.environment import KEY_VARIABLE
from skillchop.publish import rotate as rotating
from skillchop.releases import keys
from skillchop.trust import PublicKey

_reviewer_option = click.option(
    "--reviewer", is_flag=True, help="Your personal key for reviews, and not the catalog's."
)


@click.group(cls=Group)
def key() -> None:
    """Create, show or replace a publisher's or a reviewer's key."""


@key.command()
@root_option
@_reviewer_option
@action("key.create")
def create(terminal: Terminal, root: Path, reviewer: bool) -> Outcome:
    """Create the signing key.

    Commit the public half. The private half is kept outside the repository.
    """
    if reviewer:
        public = keys.create_reviewer_key(root)
        lines = [
            f"reviewer {public.signer}",
            "next: give this id to whoever relies on you",
        ]
        terminal.say(f"private key: {keys.reviewer_key_path()}")
        return Outcome(_key_data(public, keys.reviewer_key_path()), lines)
    public = keys.create(root)
    return Outcome(_key_data(public), [f"signer {public.signer}", *_next_steps(public)])


@key.command()
@root_option
@_reviewer_option
@action("key.show")
def show(terminal: Terminal, root: Path, reviewer: bool) -> Outcome:
    """Print the signer id, and whether this machine can sign."""
    if reviewer:
        public = keys.require_reviewer_key().public
        terminal.say(f"private key: {keys.reviewer_key_path()}")
        data = _key_data(public, keys.reviewer_key_path())
        return Outcome({**data, "can_sign": True}, [public.signer])
    public = keys.require_publisher_key(root)
    can_sign = keys.private_key(public) is not None
    path = keys.private_key_path(public)
    if not can_sign:
        place = "not on this machine"
    elif path.exists():
        place = str(path)
    else:
        place = f"in {KEY_VARIABLE}"
    terminal.say(f"private key: {place}")
    return Outcome({**_key_data(public), "can_sign": can_sign}, [public.signer])


@key.command()
@root_option
@click.option(
    "--lost", is_flag=True, help="The old private key is gone. Users must trust the new one."
)
@yes_option
@action("key.rotate", if_interrupted="the key was changed wholly or not at all")
def rotate(terminal: Terminal, root: Path, lost: bool, yes: bool) -> Outcome:
    """Replace the key. Users who trust the old key then trust the new."""
    consequence = "Clients follow, and then refuse any catalog signed with the old key."
    if lost:
        consequence = "Every user must remove the old pin and trust the new signer."

    def approve(old: PublicKey) -> None:
        decide(terminal, yes, [f"Replace {old.signer}.", consequence])

    with recovering(terminal, root) as recovered:
        rotation = rotating.rotate(root, lost=lost, approve=approve)
    data = {
        "former_signer": rotation.old.signer,
        "handed_over": not lost,
        "written": rotation.written,
    }
    lines = [f"signer {rotation.new.signer}", *_next_steps(rotation.new, "catalog/")]
    return Outcome(_key_data(rotation.new) | data, lines, diagnostics=recovered)


def _next_steps(public: PublicKey, to_commit: str = "catalog/publisher.pub") -> list[str]:
    """Return what a publisher must do with a new key."""
    path = keys.private_key_path(public)
    return [
        f"1. Back up the private key, in a password manager for example: {path}",
        f"2. For CI, store that file's text as {KEY_VARIABLE}, for the default branch only.",
        "   On GitHub, make it a secret of the github-pages environment, not of the repository.",
        f"3. Commit {to_commit}, and tell your users the signer id by another route than the site.",
    ]


def _key_data(public: PublicKey, private: Path | None = None) -> dict[str, object]:
    path = str(private or keys.private_key_path(public))
    return {"signer": public.signer, "public_key": public.pem.decode(), "private_key_path": path}
