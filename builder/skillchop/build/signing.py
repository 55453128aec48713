"""Make a site's root, and sign it together with the list of every other file."""

import logging

from msgspec import structs

from skillchop import __version__
from skillchop.build.dating import RootDate
from skillchop.build.output.staging import StagingDir
from skillchop.formats import json
from skillchop.fs.files import digest_of
from skillchop.model import layout
from skillchop.model.index import FormerKey, IndexRoot, Root, Signer
from skillchop.releases.keys import Signing
from skillchop.trust import checksums
from skillchop.trust.root import sign_root
from skillchop.workspace.load import Workspace

_log = logging.getLogger(__name__)


def sign_site(
    workspace: Workspace,
    index_root: IndexRoot,
    date: RootDate,
    signing: Signing,
    staging: StagingDir,
) -> Root:
    """Add the keys, the root and the signatures. No file may be added after these."""
    signer = _add_keys(workspace, signing, staging)
    root = Root(
        **structs.asdict(index_root),
        source_revision=workspace.revision,
        issued_at=date.issued_at,
        sequence=workspace.history.sequence,
        preview=signing.preview,
        builder=f"skillchop {__version__}",
        signer=signer,
    )
    staging.add({layout.ROOT: json.encode(root)})
    listing = checksums.encode(staging.digests)
    staging.add(
        {
            layout.CHECKSUMS: listing,
            layout.CHECKSUMS_SIGNATURE: signing.key.sign(listing),
            layout.SIGNED_ROOT: sign_root(root, digest_of(listing), signing.key),
        }
    )
    _log.debug("signed the root at sequence %d as %s", root.sequence, signer.id)
    return root


def _add_keys(workspace: Workspace, signing: Signing, staging: StagingDir) -> Signer:
    key = signing.key.public
    former = workspace.history.former_keys
    rotations = tuple(rotation.document for rotation in workspace.history.rotations)
    if signing.preview:
        rotations = ()
        if workspace.publisher:  # Released bundles keep the publisher's signature.
            former.append(workspace.publisher)
    urls = {old.signer: layout.former_key(old.signer) for old in former}
    staging.add({layout.PUBLIC_KEY: key.pem})
    staging.add({urls[old.signer]: old.pem for old in former})
    return Signer(
        id=key.signer,
        public_key=key.pem.decode(),
        rotations=rotations,
        former_keys=tuple(FormerKey(signer, url) for signer, url in urls.items()),
    )
