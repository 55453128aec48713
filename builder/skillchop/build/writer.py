"""Write a build's files into its staging folder. The main process and the workers all do."""

import os

from skillchop.errors import SkillchopError
from skillchop.fs.paths import unportable
from skillchop.fs.stamps import Stamp, stamp_of


def write_file(folder: str, path: str, data: bytes) -> Stamp:
    """Write the file at `path` below `folder`, and return its stamp."""
    if reason := unportable(path):
        raise SkillchopError("invalid_input", f"cannot publish {path}: {reason}")
    target = f"{folder}/{path}"
    parent, _, name = target.rpartition("/")
    try:
        return _write(target, "xb", data)
    except FileNotFoundError:
        _make_folder(parent)
        return write_file(folder, path, data)
    except FileExistsError:
        if name not in os.listdir(parent):  # To this disk, it is another name in other letter case.
            raise
        return _write(target, "wb", data)  # Two pages may show one image.


def _write(target: str, mode: str, data: bytes) -> Stamp:
    with open(target, mode) as stream:
        stream.write(data)
        stream.flush()
        return stamp_of(os.fstat(stream.fileno()))


def _make_folder(folder: str) -> None:
    """Unlike `os.makedirs`, this takes one call where only the last folder is new."""
    try:
        os.mkdir(folder)
    except (FileNotFoundError, FileExistsError):
        os.makedirs(folder, exist_ok=True)
