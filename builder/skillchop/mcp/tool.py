"""What one MCP tool is: its description for an agent, and the function that answers it."""

from collections.abc import Callable
from dataclasses import dataclass

from skillchop.errors import SkillchopError
from skillchop.model import JsonObject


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


def text(description: str) -> JsonObject:
    """Return the schema of a string."""
    return {"type": "string", "description": description}


def error_data(error: SkillchopError) -> JsonObject:
    """Return an error as the reading tools and the resources give it."""
    return error.to_json() | error.data
