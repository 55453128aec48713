"""The AXI catalog: one capability, and one `action` document, for each enabled tool."""

from collections.abc import Sequence
from typing import TypeGuard

from skillchop import AXI_VERSION, limits
from skillchop.formats import json
from skillchop.fs.files import digest_of, hex_of
from skillchop.model import NOT_DECLARED, JsonObject, layout
from skillchop.model.published import Link
from skillchop.model.records import Record, ToolRecord
from skillchop.model.sources import Settings

_SCHEMA_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_CAPABILITY_FIELDS = ("name", "purpose", "effect", "required_context", "contract_revision")


def is_action(record: Record) -> TypeGuard[ToolRecord]:
    """Return whether a record is that of an enabled tool. No template or reference is enabled."""
    return isinstance(record, ToolRecord) and bool(record.execution["enabled"])


def contract_of(tool: ToolRecord) -> JsonObject:
    """Return the fields of a tool's action that follow from its record alone."""
    return {
        "name": f"tool.{tool.id}",
        "purpose": tool.purpose or tool.id,
        # Only a tool that writes or uses the network can lack an effect, and AXI needs one.
        "effect": "submit" if tool.effect == NOT_DECLARED else tool.effect,
        "required_context": list(dict.fromkeys(tool.required_context)),
        "contract_revision": tool.contract_revision,
        "input_schema": tool.input_schema | _SCHEMA_DRAFT,
        "output_schema": tool.output_schema | _SCHEMA_DRAFT,
    }


def capability_of(tool: ToolRecord, action: Link) -> JsonObject:
    """Return the catalog's entry for a tool whose action is at `action`."""
    contract = contract_of(tool)
    return {**{key: contract[key] for key in _CAPABILITY_FIELDS}, "contract_ref": action.url}


def add_action(tool: ToolRecord, files: dict[str, bytes]) -> Link:
    """Add a tool's `action` document to `files`, and return the link to it."""
    authorization = f"Not asserted. The user must first run `skillchop approve {tool.id}`."
    if tool.effects["network"]:
        authorization += " The tool uses the network, so each run also needs `--allow-network`."
    command = f"skillchop run {tool.id} --task FILE --run-id RUN_ID --json"
    action = {
        "spec_version": AXI_VERSION,
        "kind": "action",
        **contract_of(tool),
        "authorization": authorization,
        "idempotency": {
            "mode": "required",
            "key_field": "run_id",
            "recovery_action": "runs.show",
            "retention_seconds": limits.RUN_RECEIPT_SECONDS,
        },
        "bindings": [{"kind": "cli", "target": command}],
    }
    data = json.encode(action)
    digest = digest_of(data)
    url = layout.action(tool.id, digest)
    files[url] = data
    return Link(url, digest)


def add_catalog(
    capabilities: Sequence[JsonObject], settings: Settings, revision: str, files: dict[str, bytes]
) -> Link:
    """Add the catalog's pages to `files`, last first, and return the link to the first."""
    cursor = None
    for start in reversed(range(0, len(capabilities) or 1, settings.page_size)):
        page = {
            "spec_version": AXI_VERSION,
            "kind": "catalog",
            "provider_id": settings.provider_id,
            "catalog_revision": revision,
            "capabilities": capabilities[start : start + settings.page_size],
            "next_cursor": cursor,
        }
        data = json.encode(page)
        digest = digest_of(data)
        cursor = hex_of(digest)
        if start == 0:
            files[layout.AXI_CATALOG] = data
        else:
            files[layout.axi_page(cursor)] = data
    return Link(layout.AXI_CATALOG, digest)
