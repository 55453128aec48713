"""An in-toto statement in a DSSE envelope in a Sigstore bundle, signed with a plain key."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from skillchop.formats import json
from skillchop.fs.files import hex_of
from skillchop.model import JsonObject
from skillchop.trust.keys import PublicKey, SignatureError, SigningKey

_MEDIA_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"
_PAYLOAD_TYPE = "application/vnd.in-toto+json"
_STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
# The keys that `_wrap` does not write in alphabetical order.
_KEY_ORDER = ("mediaType", "verificationMaterial", "sig")


@dataclass(frozen=True)
class Statement:
    """An in-toto statement about one subject."""

    subject: str
    digest: str
    predicate_type: str
    predicate: JsonObject
    annotations: JsonObject = field(default_factory=dict, compare=False)
    """The subject's annotations. They are signed, but a reader may ignore any of them."""


class _Signature(msgspec.Struct):
    sig: bytes


class _Dsse(msgspec.Struct):
    payload: bytes
    signatures: tuple[_Signature]


class _Wrapper(msgspec.Struct):
    dsse: _Dsse = msgspec.field(name="dsseEnvelope")


_WRAPPER = msgspec.json.Decoder(_Wrapper)


def sign(statement: Statement, key: SigningKey) -> bytes:
    """Return the envelope in which `key` signs `statement`."""
    subject: JsonObject = {
        "name": statement.subject,
        "digest": {"sha256": hex_of(statement.digest)},
    }
    if statement.annotations:
        subject["annotations"] = statement.annotations
    document = {
        "_type": _STATEMENT_TYPE,
        "subject": [subject],
        "predicateType": statement.predicate_type,
        "predicate": statement.predicate,
    }
    payload = json.encode(document)
    return _wrap(payload, key.sign(signed_bytes(_PAYLOAD_TYPE, payload)), key.public)


def verify(envelope: bytes, key: PublicKey, predicate_type: str) -> Statement:
    """Return the statement, if `key` signed it and it is of the expected type."""
    return verify_by_own_key(envelope, lambda _: key, predicate_type)


def verify_by_own_key(
    envelope: bytes, key_named_in: Callable[[Statement], PublicKey], predicate_type: str
) -> Statement:
    """Return a statement that names its own key. That proves nothing until the key is trusted."""
    payload, signature = _unwrap(envelope)
    statement = _statement_in(payload)
    key = key_named_in(statement)
    key.check(signature, signed_bytes(_PAYLOAD_TYPE, payload))
    # The wrapper is not signed, so it may hold nothing but what follows from the rest.
    if envelope != _wrap(payload, signature, key):
        raise SignatureError("the envelope around the signed statement was changed")
    if statement.predicate_type != predicate_type:
        raise SignatureError(f"it is signed as something other than {predicate_type}")
    return statement


def parse_unverified(envelope: bytes) -> Statement:
    """Return the statement unverified, to learn which key it claims."""
    return _statement_in(_unwrap(envelope)[0])


def as_signed(document: JsonObject) -> bytes:
    """Return a parsed envelope in its one spelling, even if a formatter has sorted its keys."""

    def ordered(value: Any) -> Any:
        if isinstance(value, dict):
            keys = [*(key for key in _KEY_ORDER if key in value), *value]
            return {key: ordered(value[key]) for key in dict.fromkeys(keys)}
        return list(map(ordered, value)) if isinstance(value, list) else value

    return json.encode(ordered(document))


def signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """Return DSSE's encoding, which keeps a signature over one type from passing for another."""
    return b"DSSEv1 %d %b %d %b" % (len(payload_type), payload_type.encode(), len(payload), payload)


def _wrap(payload: bytes, signature: bytes, key: PublicKey) -> bytes:
    material = {"publicKey": {"hint": hashlib.sha256(key.pem).hexdigest()}, "tlogEntries": []}
    dsse = {
        "payload": base64.b64encode(payload).decode(),
        "payloadType": _PAYLOAD_TYPE,
        # cosign refuses any other keyid.
        "signatures": [{"sig": base64.b64encode(signature).decode(), "keyid": ""}],
    }
    bundle = {"mediaType": _MEDIA_TYPE, "verificationMaterial": material, "dsseEnvelope": dsse}
    return json.encode(bundle)


def _unwrap(envelope: bytes) -> tuple[bytes, bytes]:
    """Return the payload and the signature. `verify` later holds the rest to its one spelling."""
    try:
        dsse = _WRAPPER.decode(envelope).dsse
    except msgspec.ValidationError:
        raise SignatureError("it is not a signed envelope") from None
    except (ValueError, RecursionError) as invalid:
        raise SignatureError(f"it is not valid JSON: {invalid}") from None
    return dsse.payload, dsse.signatures[0].sig


def _statement_in(payload: bytes) -> Statement:
    match _json_in(payload):
        case {
            "_type": kind,
            "subject": [{"name": str(subject), "digest": {"sha256": str(digest)}, **others}],
            "predicateType": str(predicate_type),
            "predicate": dict(predicate),
        } if kind == _STATEMENT_TYPE:
            notes = others.get("annotations", {})
            if isinstance(notes, dict):
                return Statement(subject, f"sha256:{digest}", predicate_type, predicate, notes)
    raise SignatureError("it holds no in-toto statement")


def from_base64(text: str) -> bytes:
    """Decode strict base64, or raise SignatureError."""
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise SignatureError("a part of it is not base64") from None


def _json_in(data: bytes) -> Any:
    try:
        return json.decode(data)
    except ValueError as invalid:
        raise SignatureError(f"it is not valid JSON: {invalid}") from None
