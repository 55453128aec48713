"""The command `show`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import click
import msgspec

from skillchop import limits
from skillchop.cli.command import Command, Outcome, action
from skillchop.cli.completion import offered_names
from skillchop.cli.options.catalog import CatalogOptions, catalog_options
from skillchop.cli.output.files import file_lines, files_despite, left_out_as_json
from skillchop.cli.output.listing import KINDS, full_name
from skillchop.cli.output.powers import power_in_words
from skillchop.cli.output.reviews import standing_lines
from skillchop.cli.reading import from_catalogs, open_catalogs
from skillchop.cli.terminal import Terminal
from skillchop.client.catalog import OpenCatalog
from skillchop.client.catalog_set import CatalogSet
from skillchop.client.entries import kinds_of, look_up, path_in, read_file
from skillchop.client.index.reader import IndexReader
from skillchop.errors import InvalidSource, SkillchopError
from skillchop.fs.files import digest_of
from skillchop.model import NOT_DECLARED, JsonObject, Kind, package_name
from skillchop.model.collections import COLLECTION, Listable, listable
from skillchop.model.powers import by_effect
from skillchop.model.records import COMPONENTS, LICENSING, PART_OF, PLACES, Component, PackageRecord
from skillchop.model.reviews import REVIEWS, ReviewStanding

# The fields that only `--json` gives, since they tell a person nothing.
_JSON_ONLY = ("schema_version", "kind", "id", "name", "purpose", "listed", "supporting_documents")
_ONE_LINE = {
    "documents": "{path} ({language}): {title}",
    "files": "{path} ({size:,} bytes)",
    "scientific_evidence": "claimed by the author: {level}, {date}, {reference}",
}


@dataclass(frozen=True)
class _Request:
    """What the user asked to see. `path` is empty for the main document, and None for no text."""

    kind: Listable | None
    ids: Sequence[str]
    files: bool
    path: str | None

    def kinds_in(self, reader: IndexReader, identifier: str) -> list[Listable]:
        kind = self.kind
        if self.files and not kind:
            is_plugin = reader.item(Kind.PLUGIN, identifier)
            kind = Kind.SKILL
            if is_plugin and not reader.item(Kind.SKILL, identifier):
                kind = Kind.PLUGIN
        return kinds_of(reader, identifier, kind)


@click.command(cls=Command)
@click.argument("words", nargs=-1, metavar="[KIND] ID...", shell_complete=offered_names)
@click.option(
    "--files", is_flag=True, help="List what a skill or plugin ships, and what is left out and why."
)
@click.option(
    "--text",
    "path",
    is_flag=False,
    flag_value="",
    metavar="[PATH]",
    help="Print the SKILL.md or a plugin's README, or the file at PATH.",
)
@catalog_options
@action("catalog.show")
def show(
    terminal: Terminal,
    options: CatalogOptions,
    words: Sequence[str],
    files: bool,
    path: str | None,
) -> Outcome:
    """Show the details of entries, or the text of one.

    Write CATALOG/ID to name the catalog, plugin:ID for a plugin, and @ID for a collection.
    """
    request = _request_of(words, files, path)
    if any("/" in typed for typed in request.ids):
        options = replace(options, names_added=True)
    try:
        with open_catalogs(terminal, options) as catalogs:
            if request.path is None:
                return from_catalogs(_records(request, catalogs), catalogs)
            return from_catalogs(_text(request, catalogs, request.path), catalogs)
    except InvalidSource as errors:
        checkout = options.checkout()
        if files and checkout:
            return files_despite(errors, checkout, request.ids)
        raise


def _request_of(words: Sequence[str], files: bool, path: str | None) -> _Request:
    if path and not words:  # `show --text NAME`
        words = [path]
        path = ""
    if not words:
        raise click.UsageError("name what to show")
    kind: Listable | None = None
    first = words[0].lower().removesuffix("s")
    if len(words) > 1 and first in (*KINDS, COLLECTION):
        kind = listable(first)
        words = words[1:]
    if files and (kind not in (None, Kind.SKILL, Kind.PLUGIN) or path is not None):
        raise click.UsageError("--files goes with a skill or a plugin, and not with --text")
    if path is not None and len(words) > 1:
        raise click.UsageError("--text prints one file: give one ID, and any PATH after --text")
    if len(words) > limits.BATCH_IDS:
        message = f"{len(words):,} ids were given; the limit is {limits.BATCH_IDS}"
        raise SkillchopError("invalid_input", message, hint="ask for fewer at a time")
    return _Request(kind, words, files, path)


def _records(request: _Request, catalogs: CatalogSet) -> Outcome:
    results: list[JsonObject] = []
    faults = []
    lines = []
    for typed in request.ids:
        try:
            name, identifier = catalogs.locate(typed, request.kinds_in)
            found = catalogs.read(name, partial(_look_up, request, identifier))
            results += [catalogs.label(name) | result for result in found]
        except SkillchopError as fault:
            if fault.code not in ("not_found", "missing_context"):
                raise
            results.append({"id": typed, "status": "failed", "error": fault.to_json() | fault.data})
            faults.append(fault)
    for result in results:
        record = result.get("record")
        if record:
            record = record | {"id": full_name(result | record)}
            if request.files:
                lines += ["", *file_lines(record, result["left_out"])]
            else:
                groups = {key: result.get(key) for key in ("collections", "plugins")}
                lines += ["", *_record_lines(record | groups)]
            if "reviews" in result and not request.files:
                standing = msgspec.convert(result["reviews"], ReviewStanding)
                lines += (f"  {line}" for line in standing_lines(standing))
    return Outcome({"items": results}, lines[1:], error=_as_one(faults), partial=bool(lines))


def _look_up(request: _Request, identifier: str, catalog: OpenCatalog) -> list[JsonObject]:
    kinds = request.kinds_in(catalog.index(), identifier)
    results = [look_up(catalog.index(), kind, identifier) for kind in kinds]
    if request.files:
        for result in results:
            name = package_name(Kind(result["record"]["kind"]), result["record"]["id"])
            result["left_out"] = left_out_as_json(catalog.left_out(name))
    return results


def _as_one(faults: Sequence[SkillchopError]) -> SkillchopError | None:
    if not faults:
        return None
    message = "; ".join(fault.message for fault in faults)
    hint = "; ".join(fault.hint for fault in faults)
    choices = [choice for fault in faults for choice in fault.data.get("choices", ())]
    data = {"choices": choices} if choices else {}
    return SkillchopError(faults[0].code, message, hint=hint, data=data)


def _text(request: _Request, catalogs: CatalogSet, typed_path: str) -> Outcome:
    name, typed_id = catalogs.locate(request.ids[0], request.kinds_in)

    def read(catalog: OpenCatalog) -> tuple[str, str, bytes]:
        kind = request.kinds_in(catalog.index(), typed_id)[0]
        if not isinstance(kind, Kind):
            raise SkillchopError("invalid_input", "a collection has no text", hint="drop --text")
        record = catalog.index().record(kind, typed_id)
        path = path_in(record, typed_path)
        return record.id, path, read_file(catalog, record, path)

    identifier, path, data = catalogs.read(name, read)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        hint = "install it to get the file"
        raise SkillchopError("invalid_input", f"{path} is not UTF-8 text", hint=hint) from None
    fields = {"id": identifier, "path": path, "digest": digest_of(data), "text": text}
    lines = re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text))
    provider_id = catalogs.source(name).origin.provider_id
    return Outcome(catalogs.label(name) | fields, lines, scope=provider_id)


def _record_lines(record: Mapping[str, Any]) -> Iterator[str]:
    yield f"{record['kind']} {record['id']}"
    for key, value in _in_words(record).items():
        if key in _ONE_LINE:
            value = [_ONE_LINE[key].format_map(item) for item in value]
        elif key == "versions":
            value = [_version(item) for item in value]
        elif key == "extensions":
            value = {name: _declared(fields) for name, fields in value.items()}
            value.pop(REVIEWS.key, None)  # The checked reviews follow.
        if key not in _JSON_ONLY:
            yield from _outline(f"{key}:", value, "  ")


def _in_words(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Fold the extensions that say more of a package's field into that field."""
    if record["kind"] not in (Kind.SKILL, Kind.PLUGIN):
        return record
    package = msgspec.convert(record, PackageRecord)
    # What a plugin holds comes before its long lists of documents and files.
    fields = {key: record[key] for key in ("provider_id", "title", "description")}
    fields["components"] = list(map(_component, package.components))
    fields |= record
    if licensing := LICENSING.read(package):
        fields["license"] = str(licensing)
    places = package.places
    powers = by_effect(package.powers, places).values()
    fields["powers"] = [power_in_words(power, places) for alike in powers for power in alike]
    folded = (COMPONENTS.key, LICENSING.key, PART_OF.key, PLACES.key)
    extensions = package.extensions or {}
    fields["extensions"] = {key: value for key, value in extensions.items() if key not in folded}
    return fields


def _component(component: Component) -> str:
    line = f"{component.kind} {component.name} ({component.file})"
    if component.summary:
        line += f": {component.summary}"
    return line


def _declared(fields: object) -> object:
    """Leave out the fields of an extension that the author did not declare."""
    if not isinstance(fields, dict):
        return fields
    return {key: value for key, value in fields.items() if value != NOT_DECLARED}


def _version(version: Mapping[str, Any]) -> str:
    yanked = version["yanked"]
    line = f"{version['label']} ({version['date']})"
    if yanked:
        reason = next(iter(yanked["reason"].values()), "")
        line += f", yanked: {reason}"
    return line


def _outline(label: str, value: object, indent: str) -> Iterator[str]:
    if value is None or value == [] or value == {}:
        return
    if isinstance(value, dict):
        yield indent + label
        for key, inner in value.items():
            yield from _outline(f"{key}:", inner, f"{indent}  ")
    elif isinstance(value, list):
        yield indent + label
        for inner in value:
            yield from _outline("-", inner, f"{indent}  ")
    elif isinstance(value, bool):
        yield f"{indent}{label} {str(value).lower()}"
    else:
        yield f"{indent}{label} {' '.join(str(value).split())}"
