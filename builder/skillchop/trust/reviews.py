"""Sign a review, and check one. Whether its reviewer counts is for a policy or a reader to say."""

from datetime import datetime
from typing import Annotated

import msgspec

from skillchop import limits
from skillchop.fs.files import is_digest
from skillchop.model import Kind
from skillchop.model.reviews import Attachment, Content, Review, ReviewVerdict
from skillchop.trust import envelope
from skillchop.trust.envelope import Statement
from skillchop.trust.keys import PublicKey, SignatureError, SigningKey

PREDICATE_TYPE = "urn:skillchop:review:v1"
DATE_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_DATE = r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z\Z"


class _Predicate(msgspec.Struct, frozen=True):
    kind: Kind
    label: str
    executables: tuple[str, ...]
    criteria: str
    verdict: ReviewVerdict
    note: str
    date: Annotated[str, msgspec.Meta(pattern=_DATE)]
    attachments: tuple[Attachment, ...]
    public_key: str


def sign(review: Review, key: SigningKey) -> bytes:
    """Return the envelope in which the reviewer's key signs a review."""
    assert review.reviewer == key.public.signer
    predicate = _Predicate(
        kind=review.content.kind,
        label=review.label,
        executables=review.content.executables,
        criteria=review.criteria,
        verdict=review.verdict,
        note=review.note,
        date=review.date,
        attachments=review.attachments,
        public_key=key.public.pem.decode(),
    )
    fields = msgspec.json.decode(msgspec.json.encode(predicate))
    statement = Statement(review.name, review.content.fingerprint, PREDICATE_TYPE, fields)
    return envelope.sign(statement, key)


def verify(signed: bytes) -> Review:
    """Return the review in an envelope, if the key that it names signed it. Or raise."""
    statement = envelope.verify_by_own_key(signed, _key_named_in, PREDICATE_TYPE)
    try:
        predicate = msgspec.convert(statement.predicate, _Predicate)
        datetime.fromisoformat(predicate.date)
    except ValueError as invalid:
        raise SignatureError(f"it is not a review: {invalid}") from None
    digests = [statement.digest] + [attachment.digest for attachment in predicate.attachments]
    if not all(map(is_digest, digests)):
        raise SignatureError("it is not a review: one of its digests is no SHA-256")
    if not _is_within_limits(predicate):
        raise SignatureError("its note, criteria or attachments are past their limits")
    return Review(
        name=statement.subject,
        label=predicate.label,
        content=Content(predicate.kind, statement.digest, tuple(sorted(predicate.executables))),
        criteria=predicate.criteria,
        verdict=predicate.verdict,
        note=predicate.note,
        date=predicate.date,
        attachments=predicate.attachments,
        reviewer=_key_named_in(statement).signer,
    )


def _is_within_limits(predicate: _Predicate) -> bool:
    sizes = [attachment.size for attachment in predicate.attachments]
    return (
        len(predicate.note) <= limits.NOTE_LENGTH
        and 0 < len(predicate.criteria) <= limits.NAME_LENGTH
        and len(sizes) <= limits.ATTACHMENTS
        and all(0 <= size <= limits.ATTACHMENT_BYTES for size in sizes)
    )


def _key_named_in(statement: Statement) -> PublicKey:
    pem = statement.predicate.get("public_key")
    if not isinstance(pem, str):
        raise SignatureError("it names no reviewer's key")
    return PublicKey.from_pem(pem.encode(errors="replace"))
