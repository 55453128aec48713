"""Merge what changed upstream into a copy that may have been edited."""

from dataclasses import dataclass, field

from msgspec import structs

from skillchop.git.process import run_git
from skillchop.model.sources import SourceFile
from skillchop.publish.imports.copies import Files, Scratch


@dataclass(frozen=True)
class Merge:
    """The merged files, and the names of those that could not be merged."""

    files: dict[str, SourceFile] = field(default_factory=dict)
    conflicts: list[str] = field(default_factory=list)


def merge(base: Files | None, ours: Files, theirs: Files, scratch: Scratch) -> Merge:
    """Merge three ways. With no base, nobody can say who changed a file that differs."""
    result = Merge()
    for name in sorted({*(base or ()), *ours, *theirs}):
        old, own, new = (base or {}).get(name), ours.get(name), theirs.get(name)
        if _same(own, new) or (base is not None and _same(old, new)):
            merged = own
        elif base is not None and _same(old, own):
            merged = new
        elif not (old and own and new and (merged := _merge_file(old, own, new, scratch))):
            result.conflicts.append(name)
            merged = own
        if merged and old and own and new:
            changed_mode = new if own.executable == old.executable else own
            merged = structs.replace(merged, executable=changed_mode.executable)
        if merged:
            result.files[name] = merged
    return result


def _same(first: SourceFile | None, second: SourceFile | None) -> bool:
    return (first and first.digest) == (second and second.digest)


def _merge_file(
    old: SourceFile, own: SourceFile, new: SourceFile, scratch: Scratch
) -> SourceFile | None:
    """Return None where both sides changed the same lines, or the file is binary."""
    folder = scratch.folder()
    versions = {"ours": own, "base": old, "theirs": new}
    for label, file in versions.items():
        (folder / label).write_bytes(file.read())
    done = run_git(folder, "merge-file", "--stdout", *versions)
    return None if done.returncode else scratch.file(own.name, done.stdout, own.executable)
