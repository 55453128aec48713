"""Open a bundle, zipped or unpacked, if all of it is signed by the key that it names.

That key proves nothing by itself: the caller must compare `Bundle.signer` with one it trusts.
"""

import logging
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from skillchop import limits
from skillchop.bundle import archive, manifest
from skillchop.bundle.provenance import PREDICATE_TYPE, Provenance
from skillchop.diagnostics import Diagnostic, Location, error
from skillchop.errors import NotVerified, SkillchopError
from skillchop.fs.files import walk
from skillchop.fs.litter import is_system_litter
from skillchop.model import is_package_name
from skillchop.package import layout
from skillchop.package.files import PackageFiles
from skillchop.package.kinds import KINDS, kind_of
from skillchop.trust import PublicKey, SignatureError, checksums, envelope
from skillchop.trust.rules import SignerIdentity

_log = logging.getLogger(__name__)
_HINT = "get the bundle again from its publisher"


@dataclass(frozen=True)
class Bundle:
    """A bundle whose files all match its signatures."""

    files: PackageFiles
    provenance: Provenance
    signer: str

    def identity(self, path: str) -> SignerIdentity:
        """Return who this bundle, found at `path`, says that it is from."""
        provider_id, preview = self.provenance.provider_id, self.provenance.preview
        signed_file = f"{path}/{layout.MANIFEST}"
        return SignerIdentity(provider_id, (self.signer,), preview, path, signed_file)


def looks_like_bundle(path: Path) -> bool:
    """Return whether `path` is a file, or a folder with any file that marks a bundle."""
    marks = (layout.MANIFEST, layout.INFO, *(kind.entry_file for kind in KINDS.values()))
    return path.is_file() or any((path / mark).exists() for mark in marks)


def open_zip(data: bytes, label: str) -> Bundle:
    """Verify a zipped bundle. `label` names the zip in diagnostics."""
    unpacked = archive.read(data, label)
    try:
        bundle = _open(unpacked)
        if wrong := sorted(set(unpacked.executables) ^ set(bundle.files.executables)):
            raise NotVerified(*(_problem(name, "its mode is not the one signed") for name in wrong))
    except NotVerified as failed:
        problems = failed.diagnostics
        located = (item._replace(at=Location(f"{label}/{item.at.path}")) for item in problems)
        raise NotVerified(*located) from None
    return bundle


def open_folder(folder: Path) -> Bundle:
    """Verify an unpacked bundle."""
    return open_unpacked(read_folder(folder))


def read_folder(folder: Path) -> PackageFiles:
    """Return every file of a folder, if that could be an unpacked bundle."""
    statuses = dict(islice(walk(folder), limits.BUNDLE_FILES + 1))
    size = sum(status.st_size for status in statuses.values())
    if len(statuses) > limits.BUNDLE_FILES or size > limits.BUNDLE_BYTES:
        largest = f"{limits.BUNDLE_FILES:,} files and {limits.BUNDLE_BYTES:,} bytes"
        message = f"{folder} is larger than any bundle: {largest}"
        raise SkillchopError("skillchop.limit_exceeded", message)
    if links := sorted(name for name in statuses if not stat.S_ISREG(statuses[name].st_mode)):
        raise NotVerified(*(_problem(name, "it is a link, or not a plain file") for name in links))
    return PackageFiles.of({name: (folder / name).read_bytes() for name in statuses})


def open_unpacked(files: PackageFiles) -> Bundle:
    """Verify a folder's files, apart from unsigned ones that a file manager has left in it.

    Modes are not checked, since other installers lose them.
    """
    litter = {name for name in files.digests if any(map(is_system_litter, name.split("/")))}
    return _open(files, litter)


def _open(found: PackageFiles, litter: Collection[str] = ()) -> Bundle:
    with _checking(layout.PUBLIC_KEY, found) as pem:
        key = PublicKey.from_pem(pem)
    with _checking(layout.MANIFEST, found, key_file=layout.PUBLIC_KEY) as signed_envelope:
        listed = envelope.verify(signed_envelope, key, manifest.PREDICATE_TYPE)
        signed = manifest.digests_in(listed) | {layout.MANIFEST: found.digests[layout.MANIFEST]}
    names = [name for name in found.digests if name in signed or name not in litter]
    digests = {name: found.digests[name] for name in names}
    if differences := list(checksums.differences(signed, digests, hint=_HINT)):
        raise NotVerified(*differences)

    # The signer vouches for every byte. Now check that the signed files agree with each other.
    files = PackageFiles(digests, contents={name: found.contents[name] for name in names})
    provenance = _checked_provenance(files, key, listed.subject)
    kind = kind_of(provenance.name)
    with _checking(kind.entry_file, files) as entry:
        try:
            header = kind.read_header(entry)
        except ValueError as invalid:
            raise SignatureError(str(invalid)) from None
        is_as_signed = (header.name, header.version) == (provenance.name, provenance.version)
        _require(is_as_signed, "its name or version is not the one signed")
    _log.debug("verified the %d files of the bundle of %s", len(digests), provenance.name)
    files = PackageFiles(digests, tuple(sorted(set(provenance.executables))), files.contents)
    return Bundle(files.with_powers(files.powers), provenance, key.signer)


def _checked_provenance(files: PackageFiles, key: PublicKey, listed_name: str) -> Provenance:
    """Return the provenance, if it and the list of checksums are about these very files."""
    content = files.content_digests
    with _checking(layout.CHECKSUMS, files) as listing:
        _require(listing == checksums.encode(content), "it does not list exactly the content")
    with _checking(layout.CHECKSUMS_SIGNATURE, files) as signature:
        key.check(signature, listing)
    with _checking(layout.PROVENANCE, files) as signed_envelope:
        statement = envelope.verify(signed_envelope, key, PREDICATE_TYPE)
        provenance = Provenance.from_statement(statement)
        fingerprint = files.digests[layout.CHECKSUMS]
        _require(statement == provenance.statement(fingerprint), "it is about other content")
        _require(provenance.name == listed_name, f"it names another package than {layout.MANIFEST}")
        _require(is_package_name(provenance.name), "it holds no valid name")
        has_executables = set(provenance.executables) <= content.keys()
        _require(has_executables, "it names an executable that is not there")
    return provenance


@contextmanager
def _checking(name: str, files: PackageFiles, key_file: str = "") -> Iterator[bytes]:
    """Give one file's bytes, and blame that file for whatever does not hold in the block."""
    if name not in files.digests:
        message = "every bundle has this file, but it is missing"
        raise NotVerified.of("verify.file-missing", at=Location(name), message=message, hint=_HINT)
    try:
        yield files.require(name)
    except SignatureError as reason:
        message = str(reason)
        if key_file:
            message += f"; this file or {key_file} was changed"
        raise NotVerified(_problem(name, message)) from None


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise SignatureError(otherwise)


def _problem(name: str, message: str) -> Diagnostic:
    return error("verify.bundle", at=Location(name), message=message, hint=_HINT)
