"""Find an entry whose kind was not given, give it as JSON, and read one of its files."""

from collections.abc import Sequence

from skillchop.client.catalog import OpenCatalog
from skillchop.client.index.reader import IndexReader
from skillchop.diagnostics import some_of, suggestion
from skillchop.errors import SkillchopError
from skillchop.index.versions import version_with
from skillchop.model import JsonObject, Kind, is_plugin, package_name
from skillchop.model.collections import COLLECTION, Collection, Listable
from skillchop.model.records import PART_OF, PackageRecord, Record
from skillchop.model.reviews import REVIEWS


def kinds_of(reader: IndexReader, identifier: str, kind: Listable | None) -> list[Listable]:
    """Return the kinds, of all or of the given one, that have `identifier`, or raise `not_found`.

    A collection often has the name of one of its skills, so it counts only if no entry does.
    """
    if not kind and identifier.startswith("@"):
        kind = COLLECTION
    if kind in (None, Kind.SKILL) and is_plugin(identifier):
        kind = Kind.PLUGIN
    if kind:
        reader.entry(kind, identifier)
        return [kind]
    kinds: list[Listable] = []
    close: list[str] = []
    every_kind: tuple[Listable, ...] = (*Kind, COLLECTION)
    for candidate in every_kind:
        try:
            if candidate != COLLECTION or not kinds:
                kinds += kinds_of(reader, identifier, candidate)
        except SkillchopError as miss:
            if miss.code != "not_found":
                raise
            close += miss.data["suggestions"]
    if not kinds:
        close = list(dict.fromkeys(close))[:3]
        hint = "see `skillchop list`"
        if close:
            hint = f"did you mean {', '.join(close)}?"
        message = f"{reader.root.provider_id} has no `{identifier}`"
        raise SkillchopError("not_found", message, hint=hint, data={"suggestions": close})
    return kinds


def record_as_json(reader: IndexReader, kind: Listable, identifier: str) -> JsonObject:
    """Return a collection, or an entry's record once the reviews that it repeats are checked."""
    entry = reader.entry(kind, identifier)
    if not isinstance(entry, Collection):
        reader.reviews(entry)
    return entry.to_json()


def look_up(reader: IndexReader, kind: Listable, identifier: str) -> JsonObject:
    """Return an entry's `record` as a result, with any `collections` and checked `reviews`.

    `plugins` names those that hold a skill and more, or the one that a collection is of.
    """
    entry = reader.entry(kind, identifier)
    result: JsonObject = {"id": identifier, "status": "succeeded", "record": entry.to_json()}
    plugins: Sequence[str] = ()
    if isinstance(entry, Collection):
        if reader.item_in(reader.root.listed(Kind.PLUGIN), entry.id):
            plugins = [entry.id]
    else:
        plugins = PART_OF.read(entry) or ()
        holders = [
            each.id for each in reader.collections() if (entry.kind, entry.id) in each.entries
        ]
        if holders:
            result["collections"] = holders
        if REVIEWS.is_in(entry):
            result["reviews"] = reader.standing(entry).to_json()
    if plugins:
        result["plugins"] = [package_name(Kind.PLUGIN, plugin) for plugin in plugins]
    return result


def path_in(record: Record, typed: str) -> str:
    """Return the path of one of an entry's files, by default of its main document."""
    paths = [document.path for document in record.documents]
    if isinstance(record, PackageRecord):
        paths = list(
            dict.fromkeys([record.main_file, *(file.path for file in record.files), *paths])
        )
    name = package_name(record.kind, record.id)
    if not paths:
        hint = f"see `skillchop show {name}`"
        raise SkillchopError("not_found", f"{name} has no text", hint=hint)
    path = typed.replace("\\", "/").removeprefix("./") or paths[0]
    if path not in paths:
        hint = suggestion(path, paths, f"it has {some_of(paths)}")
        raise SkillchopError("not_found", f"{name} has no file {path}", hint=hint)
    return path


def readable_paths(record: Record) -> list[str]:
    """Return the files that an agent may read: an entry's documents, and a plugin's components."""
    paths = [document.path for document in record.documents]
    if isinstance(record, PackageRecord):
        shipped = {file.path for file in record.files}
        paths += [part.file for part in record.components if part.file in shipped]
    return list(dict.fromkeys(paths))


def read_text(catalog: OpenCatalog, record: Record, path: str) -> str:
    """Return `read_file` as text, whatever its bytes."""
    return read_file(catalog, record, path).decode("utf-8-sig", errors="replace")


def read_file(catalog: OpenCatalog, record: Record, path: str) -> bytes:
    """Return a file of an entry, checked as far as this kind of catalog allows."""
    for document in record.documents:
        if document.path == path:
            return catalog.index().document(document)
    if isinstance(record, PackageRecord):
        version = version_with(record, record.fingerprint)
        if version:
            files = catalog.files(record, version)
            if path in files.digests:
                return files.require(path)
    name = package_name(record.kind, record.id)
    hint = f"see `skillchop show {name}`"
    raise SkillchopError("not_found", f"{path} of {name} is not published", hint=hint)
