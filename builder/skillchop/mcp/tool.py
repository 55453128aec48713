"""What one MCP tool is: its description for an agent, and the function that answers it."""

from collections.abc import Callable
from dataclasses import dataclass

from skillchop.client.catalog_set import CatalogSet
from skillchop.errors import SkillchopError
from skillchop.model import JsonObject
from skillchop.model.collections import Listable


@dataclass(frozen=True)
class McpTool:
    """A tool of the server, as opposed to a tool of the catalog."""

    name: str
    description: str
    input_schema: JsonObject
    output_schema: JsonObject
    answer: Callable[[JsonObject], JsonObject]
    refusal: Callable[[SkillchopError], JsonObject]
    """Returns an error in the form of `output_schema`."""
    read_only: bool = True


def arguments(*required: str, **properties: JsonObject) -> JsonObject:
    """Return the schema of a tool's arguments."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(required),
        "additionalProperties": False,
    }


def with_catalog_argument(takes: JsonObject, catalogs: CatalogSet) -> JsonObject:
    """Return the schema of a tool's arguments, with `catalog` if added catalogs are served."""
    if not catalogs.catalogs:
        return takes
    choice = text("Only this catalog. Needed where several have an id.") | {"enum": catalogs.names}
    return takes | {"properties": takes["properties"] | {"catalog": choice}}


def locate_entry(catalogs: CatalogSet, kind: Listable, typed: str) -> tuple[str, str]:
    """Return the catalog that has an entry of this kind, and the entry's id there."""
    return catalogs.locate(typed, lambda index, identifier: index.entry(kind, identifier))


def only_catalog(catalogs: CatalogSet) -> str:
    """Return the catalog that a request means if it names none, or raise if there are several."""
    names = catalogs.names
    if len(names) > 1:
        message = "several catalogs are served"
        hint = f"give `catalog`, with one of: {', '.join(names)}"
        raise SkillchopError("missing_context", message, hint=hint, data={"choices": names})
    return names[0]


def text(description: str) -> JsonObject:
    """Return the schema of a string."""
    return {"type": "string", "description": description}


def error_data(error: SkillchopError) -> JsonObject:
    """Return an error as the reading tools and the resources give it."""
    return error.to_json() | error.data
