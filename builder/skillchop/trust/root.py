"""The signed root, from which every other file of a site is reached by hash."""

from dataclasses import dataclass
from datetime import datetime

from skillchop.diagnostics import Location
from skillchop.errors import NotVerified, unsupported
from skillchop.formats import json, schemas
from skillchop.fs.files import digest_of
from skillchop.model.index import UNCOMMITTED_AT, Root
from skillchop.model.layout import CHECKSUMS, SIGNED_ROOT
from skillchop.model.releases import Origin
from skillchop.trust import PublicKey, SignatureError, SigningKey, envelope, rules, statements
from skillchop.trust.rules import CatalogState, SignerIdentity

GET_IT_AGAIN = "do not use this copy; get the catalog again from its publisher"
_PREDICATE_TYPE = "urn:skillchop:catalog-root"


@dataclass(frozen=True)
class SignedRoot:
    """A root that is signed by the key it names. `rules.decide` says whether that key counts."""

    root: Root
    key: PublicKey
    key_chain: tuple[str, ...]
    """The signers that handed over to this key, oldest first, and then its own id."""
    checksums_digest: str
    digest: str
    """The digest of the root as plain JSON, which a site also has as a file."""

    def identity_at(self, address: str) -> SignerIdentity:
        """Return who this root says that it is from, when it was read at `address`."""
        return SignerIdentity(
            provider_id=self.root.provider_id,
            key_chain=self.key_chain,
            preview=self.root.preview,
            address=address,
            signed_file=SIGNED_ROOT,
            state=CatalogState(self.root.sequence, self.root.issued_at),
            uncommitted_at=self.uncommitted_at,
        )

    def origin_at(self, address: str) -> Origin:
        """Return this catalog as a receipt names it, when it was read at `address`."""
        return Origin(self.root.provider_id, self.key.signer, address, self.root.preview)

    @property
    def uncommitted_at(self) -> str:
        """When it was built, if that was from uncommitted changes; else empty."""
        return UNCOMMITTED_AT.read(self.root) or ""


def sign_root(root: Root, checksums_digest: str, key: SigningKey) -> bytes:
    """Return the envelope that signs the root together with the site's list of checksums."""
    statement = envelope.Statement(CHECKSUMS, checksums_digest, _PREDICATE_TYPE, root.to_json())
    return envelope.sign(statement, key)


def verify_root(data: bytes) -> SignedRoot:
    """Parse a signed root, and check its signature and its changes of key."""
    try:
        statement = envelope.verify_by_own_key(data, _key_named_in, _PREDICATE_TYPE)
        key = _key_named_in(statement)
        root = schemas.parse("root", statement.predicate, Root)
        if (statement.subject, root.signer.id) != (CHECKSUMS, key.signer):
            raise SignatureError("its subject or its signer id is not what it should be")
        datetime.fromisoformat(root.issued_at)
        rotations = [statements.check(rotation) for rotation in root.signer.rotations]
        key_chain = rules.key_chain(rotations, root.provider_id, key.signer)
    except ValueError as reason:
        raise NotVerified.of(
            "verify.signature", at=Location(SIGNED_ROOT), message=str(reason), hint=GET_IT_AGAIN
        ) from None
    digest = digest_of(json.encode(statement.predicate))
    return SignedRoot(root, key, key_chain, statement.digest, digest)


def _key_named_in(statement: envelope.Statement) -> PublicKey:
    match statement.predicate:
        case {"schema_version": 1, "signer": {"public_key": str(pem)}}:
            return PublicKey.from_pem(pem.encode())
        case {"schema_version": int(version)} if version != 1:
            raise unsupported(SIGNED_ROOT, version)
    raise SignatureError("it names no key")
