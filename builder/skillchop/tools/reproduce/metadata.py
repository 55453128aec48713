"""Describe a run and its files in `ro-crate-metadata.json`, by the Process Run Crate profile."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from skillchop.formats import json
from skillchop.fs.files import digest_of, hex_of
from skillchop.model import JsonObject
from skillchop.model.citations import full_name
from skillchop.tools.receipt import RunIdentity, RunReceipt

_FILE = "ro-crate-metadata.json"
_RO_CRATE = "https://w3id.org/ro/crate/1.1"
_PROFILE = "https://w3id.org/ro/wfrun/process/0.5"
_CONTEXT = [f"{_RO_CRATE}/context", {"sha256": "http://schema.org/sha256"}]


@dataclass(frozen=True)
class CrateFile:
    """A file of a run. Without `data` it is only named, and `why` says why."""

    name: str
    role: str
    digest: str
    data: bytes | None = None
    why: str = ""
    title: str = ""

    @classmethod
    def of(cls, name: str, role: str, data: bytes) -> Self:
        """Return a file that is at hand."""
        return cls(name, role, digest_of(data), data)

    def to_json(self) -> JsonObject:
        """Return its row in a result."""
        fields: JsonObject = {"path": self.name, "role": self.role, "digest": self.digest}
        if self.data is None:
            return fields | {"included": False, "reason": self.why}
        return fields | {"included": True, "size": len(self.data)}


def describe(receipt: RunReceipt, task: JsonObject, files: Sequence[CrateFile]) -> CrateFile:
    """Return the metadata file. It has no time but the run's, so it is always the same."""
    assert receipt.identity
    entities = [_file_entity(file) for file in files]

    def with_role(*roles: str) -> list[JsonObject]:
        return _links(
            each for each, file in zip(entities, files, strict=True) if file.role in roles
        )

    parameters = [_parameter_entity(name, value) for name, value in task.items()]
    tool, *of_the_tool = _tool_entities(receipt, receipt.identity)
    tool["subjectOf"] = with_role("contract", "method", "code")
    run = {
        "@id": f"#run/{receipt.run_id}",
        "@type": "CreateAction",
        "name": f"Run {receipt.run_id} of {receipt.tool_id}",
        "description": f"skillchop ran {receipt.tool_id} on {receipt.identity.platform}.",
        "actionStatus": "http://schema.org/CompletedActionStatus",
        "startTime": _with_offset(receipt.started_at),
        "endTime": _with_offset(receipt.ended_at),
        "instrument": _link(tool),
        "object": [*with_role("task", "input"), *_links(parameters)],
        "result": with_role("output"),
    }
    parts = [each for each in entities if each["@type"] == "File"]
    graph = [*_crate_entities(run, parts), run, tool, *of_the_tool, *parameters, *entities]
    filled = [
        {key: value for key, value in each.items() if value not in (None, [])} for each in graph
    ]
    document = json.encode({"@context": _CONTEXT, "@graph": filled}, readable=True)
    return CrateFile.of(_FILE, "metadata", document)


def _crate_entities(run: JsonObject, parts: Sequence[JsonObject]) -> list[JsonObject]:
    """Return what describes the crate itself: this file, the whole, and its profile."""
    profile = {
        "@id": _PROFILE,
        "@type": "CreativeWork",
        "name": "Process Run Crate",
        "version": "0.5",
    }
    root = {
        "@id": "./",
        "@type": "Dataset",
        "conformsTo": _link(profile),
        "name": run["name"],
        "description": "One run of a tool. `skillchop runs repeat` runs this zip's task again.",
        "datePublished": run["endTime"],
        "license": "This crate states no licence. Ask whoever shared it.",
        "mentions": _link(run),
        "hasPart": _links(parts),
    }
    descriptor = {
        "@id": _FILE,
        "@type": "CreativeWork",
        "conformsTo": {"@id": _RO_CRATE},
        "about": _link(root),
    }
    return [descriptor, root, profile]


def _file_entity(file: CrateFile) -> JsonObject:
    entity: JsonObject = {"@id": quote(file.name), "@type": "File", "name": file.title or file.name}
    if file.data is None:
        entity |= {"@id": f"#{quote(file.name)}", "@type": "CreativeWork"}
        entity["description"] = "It is not in this crate, which has only its digest."
    else:
        entity["contentSize"] = str(len(file.data))
    return entity | {"sha256": hex_of(file.digest)}


def _parameter_entity(name: str, value: object) -> JsonObject:
    if not isinstance(value, str):
        value = json.encode(value).decode()
    return {"@id": f"#task/{quote(name)}", "@type": "PropertyValue", "name": name, "value": value}


def _tool_entities(receipt: RunReceipt, identity: RunIdentity) -> list[JsonObject]:
    """Return the tool, and then its authors and the software that it ran on."""
    code = identity.code
    software = list(_software_entities(identity))
    authors: list[JsonObject] = []
    tool: JsonObject = {
        "@id": f"#tool/{receipt.tool_id}",
        "@type": "SoftwareApplication",
        "name": receipt.tool_id,
        "description": f"A tool of {code.origin.provider_id}, from {code.label}.",
        "softwareVersion": code.version or code.origin.commit or code.fingerprint,
        "identifier": [code.fingerprint or receipt.code_digest],
        "softwareRequirements": _links(software),
    }
    citation = code.citation
    if citation:
        for number, author in enumerate(citation.authors, 1):
            kind = "Organization" if author.name else "Person"
            authors.append({"@id": f"#author/{number}", "@type": kind, "name": full_name(author)})
        tool |= {"url": citation.address, "author": _links(authors)}
        if citation.doi:
            tool["identifier"].append(f"https://doi.org/{citation.doi}")
    return [tool, *authors, *software]


def _software_entities(identity: RunIdentity) -> Iterator[JsonObject]:
    for interpreter in identity.interpreters:
        for name, version in [
            (interpreter.name, interpreter.version),
            *interpreter.packages.items(),
        ]:
            yield {
                "@id": f"#software/{quote(interpreter.name)}/{quote(name)}",
                "@type": "SoftwareApplication",
                "name": name,
                "softwareVersion": version,
            }


def _with_offset(time: str | None) -> str:
    return (time or "").replace("Z", "+00:00")


def _link(entity: JsonObject) -> JsonObject:
    return {"@id": entity["@id"]}


def _links(entities: Iterable[JsonObject]) -> list[JsonObject]:
    return list(map(_link, entities))
