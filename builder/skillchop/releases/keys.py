"""Where publishers' and reviewers' keys are kept. No private key goes into a repository."""

import logging
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from skillchop import limits
from skillchop.diagnostics import Location
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.fs import environment, shell
from skillchop.fs.environment import KEY_VARIABLE
from skillchop.fs.files import hex_of, locked, read_bounded, write_atomically
from skillchop.trust import PublicKey, SignatureError, SigningKey

_log = logging.getLogger(__name__)
PUBLISHER_KEY = "catalog/publisher.pub"
_WHOLE_KEY = "it must hold the whole key, from its BEGIN line to its END line"
_FROM_FILE = f"set it from the key file, as in {shell.set_from_file(KEY_VARIABLE, 'FILE')}"
# How a key gets spoilt on its way into a secret store: the sign, the cause and the fix.
_KEY_MISTAKES = (
    (rb"BEGIN PUBLIC KEY", "it is a public key", "use the private key, from the config folder"),
    (rb"ENCRYPTED", "it has a passphrase", "remove that with `openssl pkey -in FILE`"),
    (rb"-----(\\+r)?\\+n", "it has a literal \\n in place of each line break", _FROM_FILE),
    (rb"\ALS0tLS1CRUdJTi", "it is encoded in base64", _FROM_FILE),
    (rb"\A.*\.pem\Z", "it is the path of a file, not the key in it", _FROM_FILE),
    (rb"(?s)\A(?!.*-----END).*-----BEGIN", "it is cut off before its END line", _WHOLE_KEY),
)


@dataclass(frozen=True)
class Signing:
    """The key that signs a build, and whether it is a throwaway preview key."""

    key: SigningKey
    preview: bool


def publisher_key(root: Path) -> PublicKey | None:
    """Return the checkout's public key, if it has one."""
    path = root / PUBLISHER_KEY
    if not os.path.lexists(path):
        return None
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            raise SignatureError("it is not a regular file")
        return PublicKey.from_pem(read_bounded(path, limits.KEY_BYTES))
    except SignatureError as reason:
        hint = "restore the file that `skillchop key create` wrote"
        at = Location(PUBLISHER_KEY)
        raise InvalidSource.of("key.invalid", at=at, message=str(reason), hint=hint) from None


def require_publisher_key(root: Path) -> PublicKey:
    """Return the checkout's public key, or raise."""
    if key := publisher_key(root):
        return key
    message = f"there is no {PUBLISHER_KEY}, so builds are previews"
    raise SkillchopError("missing_context", message, hint="run `skillchop key create`")


def signing_for(root: Path, *, preview: bool) -> Signing:
    """Choose the publisher's key, or the preview key if asked for or if there is no other."""
    public = None if preview else publisher_key(root)
    if public is None:
        return Signing(_preview_key(root), preview=True)
    return Signing(require_private_key(public), preview=False)


def private_key(public: PublicKey) -> SigningKey | None:
    """Return the other half of `public`, from the environment or else the config folder."""
    pem = os.environ.get(KEY_VARIABLE, "").strip()
    path = private_key_path(public)
    if pem:
        origin = KEY_VARIABLE
        key = _parse(os.fsencode(pem), origin)
    elif path.exists():
        origin = str(path)
        key = _parse(read_bounded(path, limits.KEY_BYTES), origin)
    else:
        return None
    if key.public != public:
        held = key.public.signer
        wanted = public.signer
        message = f"{origin} holds the key of {held}, but {PUBLISHER_KEY} is {wanted}"
        raise _unauthenticated(message, "put this catalog's current private key there")
    _log.debug("read the private key of %s from %s", public.signer, origin)
    return key


def require_private_key(public: PublicKey) -> SigningKey:
    """Return the other half of `public`, or raise."""
    if key := private_key(public):
        return key
    raise _unauthenticated(
        f"the private key of {PUBLISHER_KEY} is not on this machine",
        f"put it in {KEY_VARIABLE} or at {private_key_path(public)}; to look at the site "
        "without it, run `skillchop build --preview`; if it is lost, `skillchop key rotate --lost`",
    )


def private_key_path(public: PublicKey) -> Path:
    """Return where the other half of `public` is stored."""
    return environment.config_folder() / "keys" / f"{hex_of(public.signer)}.pem"


def create(root: Path) -> PublicKey:
    """Create the checkout's first key."""
    if existing := publisher_key(root):
        message = f"{PUBLISHER_KEY} already holds {existing.signer}"
        hint = "to replace it so that clients follow, run `skillchop key rotate`"
        raise SkillchopError("revision_conflict", message, hint=hint)
    key = generate(root)
    write_atomically(root / PUBLISHER_KEY, key.public.pem)
    return key.public


def generate(root: Path) -> SigningKey:
    """Make a key and store its private half, before anything comes to depend on it."""
    key = SigningKey.generate()
    _store(key, private_key_path(key.public), root)
    return key


def reviewer_key_path() -> Path:
    """Return where the user's personal key for reviews is stored."""
    return environment.config_folder() / "keys" / "reviewer.pem"


def create_reviewer_key(root: Path) -> PublicKey:
    """Create the user's key for reviews. It is never replaced, since policies name it."""
    path = reviewer_key_path()
    if path.exists():
        message = f"you already have the reviewer's key {require_reviewer_key().public.signer}"
        hint = f"use that one; to start anew, move {path} away"
        raise SkillchopError("revision_conflict", message, hint=hint)
    key = SigningKey.generate()
    root = root.resolve()
    is_in_git = any((folder / ".git").exists() for folder in (root, *root.parents))
    _store(key, path, root if is_in_git else Path.home())
    return key.public


def require_reviewer_key() -> SigningKey:
    """Return the user's key for reviews, or raise."""
    path = reviewer_key_path()
    if not path.exists():
        hint = "run `skillchop key create --reviewer`"
        raise SkillchopError("missing_context", "you have no reviewer's key yet", hint=hint)
    return _parse(read_bounded(path, limits.KEY_BYTES), str(path))


def preview_signer(root: Path) -> str | None:
    """Return the signer of this checkout's previews, if it has built one."""
    if not _preview_path(root).exists():
        return None
    return _preview_key(root).public.signer


def _preview_key(root: Path) -> SigningKey:
    path = _preview_path(root)
    if not path.exists():
        with locked(path.with_name(".lock")):
            if not path.exists():
                _store(SigningKey.generate(), path, root)
    return _parse(read_bounded(path, limits.KEY_BYTES), str(path))


def _preview_path(root: Path) -> Path:
    return environment.data_folder() / "preview-keys" / f"{environment.name_for(root)}.pem"


def _store(key: SigningKey, path: Path, root: Path) -> None:
    root = root.resolve()
    repository = next((folder for folder in root.parents if (folder / ".git").exists()), root)
    # A home folder that is itself under git is where the config folder belongs all the same.
    guarded = {root, repository} - {Path.home().resolve()}
    if any(map(path.resolve().is_relative_to, guarded)):
        message = f"the private key would be written inside the repository, at {path}"
        hint = "set SKILLCHOP_HOME to a folder outside it"
        raise SkillchopError("invalid_input", message, hint=hint)
    write_atomically(path, key.pem, private=True)


def _parse(pem: bytes, origin: str) -> SigningKey:
    try:
        return SigningKey.from_pem(pem)
    except SignatureError as reason:
        for pattern, cause, hint in _KEY_MISTAKES:
            if re.search(pattern, pem):
                raise _unauthenticated(f"{origin}: {cause}", hint) from None
        raise _unauthenticated(f"{origin}: {reason}", _WHOLE_KEY) from None


def _unauthenticated(message: str, hint: str) -> SkillchopError:
    return SkillchopError("unauthenticated", message, hint=hint, resolution="reauthenticate")
