"""The commands that get what a recorded run had. They are only printed.

A crate's text enters one only if it is a plain name, version or address. Its signer never does:
a catalog is named only as the user added it, or installed from it.
"""

import re
from dataclasses import replace
from pathlib import Path

from skillchop.client.state import catalogs
from skillchop.fs import shell
from skillchop.hosts import HOSTS
from skillchop.install.state import receipts, targets
from skillchop.model.addresses import REPOSITORY
from skillchop.tools import runs
from skillchop.tools.receipt import CodeIdentity
from skillchop.tools.reproduce.compare import Aspect, Compared
from skillchop.tools.reproduce.record import RecordedRun

_PACKAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9.-]*")
_VERSION = re.compile(r"[A-Za-z0-9][A-Za-z0-9._+-]*")
_WEB_ADDRESS = re.compile(r"https?://[A-Za-z0-9][A-Za-z0-9._~:/-]*")


def with_remedy(difference: Compared, record: RecordedRun, python: str) -> Compared:
    """Return a difference with its commands, or else with advice."""
    name = difference.name
    was = difference.was or ""
    is_plain = _PACKAGE.fullmatch(name) and _VERSION.fullmatch(was)
    match difference.aspect:
        case Aspect.CODE:
            return _for_code(difference, record)
        case Aspect.PYTHON_PACKAGE if is_plain:
            command = [python, "-m", "pip", "install", f"{name}=={was}"]
        case Aspect.R_PACKAGE if is_plain:
            command = ["Rscript", "-e", f'remotes::install_version("{name}", "{was}")']
        case Aspect.INPUT if was:
            return replace(difference, advice=_for_input(difference, record))
        case Aspect.INTERPRETER if not was.startswith("R "):
            return replace(difference, advice="name that Python with --python")
        case _:
            return difference
    return replace(difference, commands=(shell.join(command),))


def clone_for(record: RecordedRun) -> Path | None:
    """Return the checkout that the printed commands make, if the run's code is in a commit."""
    code = record.identity.code
    if code.edited or not code.origin.commit:
        return None
    return Path(f"{record.receipt.tool_id}-{code.origin.commit[:12]}", code.origin.folder or ".")


def _for_input(difference: Compared, record: RecordedRun) -> str:
    advice = f"put the file with the digest {difference.was} there"
    if record.setup and not difference.now:
        return f"{advice}, or repeat the run in {runs.show(record.receipt.run_id).workspace}"
    return advice


def _for_code(difference: Compared, record: RecordedRun) -> Compared:
    code = record.identity.code
    approve = ["skillchop", "approve", record.receipt.tool_id]
    install = _install_command(code, is_ours=record.setup is not None)
    repository = _repository_of(record)
    clone = clone_for(record)
    is_of_our_checkout = record.setup and not code.origin.is_signed
    if install and not (is_of_our_checkout and repository):
        commands = [install, approve]
    elif clone and repository:
        folder = clone.parts[0]
        commands = [
            ["git", "clone", "--quiet", "--no-checkout", "--", repository, folder],
            ["git", "-C", folder, "checkout", "--quiet", "--detach", str(code.origin.commit)],
            [*approve, "--root", str(clone)],
        ]
    elif code.origin.is_signed:
        advice = "add its catalog, with the address and the signer that its publisher gives you"
        return replace(difference, advice=f"{advice}, and repeat the run again")
    else:
        advice = (
            "no published version is known to have that code; name a checkout of it with --root"
        )
        return replace(difference, advice=advice)
    return replace(difference, commands=tuple(map(shell.join, commands)))


def _install_command(code: CodeIdentity, *, is_ours: bool) -> list[str] | None:
    if not (code.skill and code.fingerprint and (code.released or code.origin.is_signed)):
        return None
    version = code.fingerprint
    if code.released and _VERSION.fullmatch(code.version or ""):
        version = str(code.version)
    wanted = f"{code.skill}@{version}"
    provider_id = code.origin.provider_id
    installed, _ = receipts.select([code.skill], optional=[code.skill])
    installed.sort(key=lambda receipt: not receipt.target.project)  # As `run` prefers them.
    copy = next((each for each in installed if each.provider_id == provider_id), None)
    added = [each for each in catalogs.load() if each.provider_id == provider_id]
    known_addresses = (copy and copy.origin.address, code.origin.address)
    added.sort(key=lambda catalog: catalog.address not in known_addresses)
    if added:
        words = [f"{added[0].name}/{wanted}"]
    elif copy and copy.origin.address:
        words = [wanted, "--from", copy.origin.address]
    elif is_ours and code.origin.is_signed and code.origin.address:
        words = [wanted, "--from", code.origin.address]
    else:
        return None
    if copy:  # Every copy must move, since `run` takes any one of them.
        hosts = [each.target.host for each in installed if each.target.scope == copy.target.scope]
    else:
        hosts = targets.last_choice() or (targets.detect_hosts() or list(HOSTS))[:1]
    words += [word for host in hosts for word in ("--host", host)]
    if copy and copy.target.project:
        words += ["--scope", "project"]
    return ["skillchop", "install", *words]


def _repository_of(record: RecordedRun) -> str | None:
    """Return what to clone: the checkout that the run used, or else its repository's address."""
    origin = record.identity.code.origin
    if record.setup and origin.commit:
        root = Path(record.setup.tool.runnable_code().root)
        for folder in (root, *root.parents)[: len(Path(origin.folder or ".").parts) + 1]:
            if (folder / ".git").exists():
                return str(folder)
    address = (origin.address or "").removeprefix(REPOSITORY)
    if origin.commit and _WEB_ADDRESS.fullmatch(address):
        return address
    return None
