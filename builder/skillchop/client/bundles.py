"""Fetch a bundle and hold it against its record, for `verify` and the installer alike."""

from skillchop import __version__
from skillchop.bundle.check import Bundle, open_zip
from skillchop.client.index.reader import IndexReader
from skillchop.diagnostics import Location
from skillchop.errors import NotVerified, SkillchopError
from skillchop.index.versions import Version
from skillchop.model.records import PackageRecord
from skillchop.package.layout import TOOLS
from skillchop.trust import rules
from skillchop.trust.root import SignedRoot

DO_NOT_INSTALL = "do not install from this site; its publisher must build it again"


def fetch_bundle(
    reader: IndexReader, signed: SignedRoot, record: PackageRecord, version: Version
) -> Bundle:
    """Return one version's verified bundle, if it is all that the record says."""
    download = version.bundle
    if not download:
        message = f"{version.name} {version.label} is no longer published"
        if version.yank:
            message += f"; it was {version.yank.notice}"
        raise SkillchopError("not_found", message, hint="install another version")
    bundle = open_zip(reader.bundle(download), download.url)
    provenance = bundle.provenance
    content = bundle.files
    is_current = version.fingerprint == record.fingerprint and record.listed
    files = {name: digest for name, digest in content.content_digests.items() if name != TOOLS}
    agrees_in = {
        "signer": bundle.signer == download.signer
        and rules.may_sign_bundle(signed.root, bundle.signer),
        "provider": provenance.provider_id == signed.root.provider_id,
        "name": provenance.name == version.name,
        "version": provenance.version == version.version,
        "fingerprint": content.fingerprint == version.fingerprint,
        "preview mark": provenance.preview == (signed.root.preview and not version.released),
        # Another version of skillchop may derive other powers from the same files.
        "list of powers": provenance.builder_version != __version__
        or content.powers == tuple(power for power in version.powers if power.is_known),
        "list of files": not is_current or files == {f.path: f.digest for f in record.files},
        "download": not is_current or download == record.bundle,
    }
    differences = [claim for claim, agrees in agrees_in.items() if not agrees]
    if differences:
        raise NotVerified.of(
            "verify.bundle",
            at=Location(download.url),
            message=f"it differs from the catalog in its {', '.join(differences)}",
            hint=DO_NOT_INSTALL,
        )
    return bundle
