"""Keep a frozen dataclass in a versioned JSON file. A field that is added later needs a default."""

from pathlib import Path
from typing import TypeVar

import msgspec

from skillchop import limits
from skillchop.errors import SkillchopError, unsupported
from skillchop.formats import json
from skillchop.fs.files import read_bounded, write_atomically

_VERSION = 1
T = TypeVar("T")


def encode(value: object) -> bytes:
    """Return the bytes of a value's file."""
    document = {"schema_version": _VERSION, **msgspec.to_builtins(value)}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def decode(data: bytes, shape: type[T], path: Path) -> T:
    """Return the value in the bytes of the file at `path`, or raise ValueError."""
    # Our own decoder comes first, since msgspec's accepts a repeated key.
    match json.decode(data):
        case {"schema_version": version, **fields} if version == _VERSION:
            return msgspec.convert(fields, shape)
        case {"schema_version": int(version)} if version > _VERSION:
            raise unsupported(path, version)
    raise ValueError("it names no format version")


def save(path: Path, value: object, *, flush: bool = True) -> None:
    """Write `value` to `path`, atomically."""
    try:
        data = encode(value)
    except UnicodeEncodeError:
        message = "the name of a folder is not UTF-8, so it cannot be recorded"
        raise SkillchopError("invalid_input", message, hint="rename the folder") from None
    if len(data) > limits.STATE_BYTES:
        message = f"{path} would be larger than {limits.STATE_BYTES:,} bytes"
        raise SkillchopError("skillchop.limit_exceeded", message)
    write_atomically(path, data, flush=flush)


def load(path: Path, shape: type[T], *, if_damaged: str) -> T | None:
    """Read the value at `path`, or None if there is no such file. `if_damaged` is the hint."""
    try:
        return decode(read_bounded(path, limits.STATE_BYTES), shape, path)
    except FileNotFoundError:
        return None
    except (ValueError, msgspec.ValidationError) as reason:
        raise damaged(path, str(reason), if_damaged) from None


def damaged(path: Path, reason: str, hint: str) -> SkillchopError:
    """Return the error for a stored file that cannot be used."""
    message = f"{path} is damaged: {reason}"
    return SkillchopError("skillchop.state_damaged", message, hint=hint, resolution="recover")
