"""Writes the report as a JSON schema for a model, with only the parts that its stage uses."""

from functools import cache
from typing import Any

from relay_events.agents.protocol import Report
from relay_events.aggregates.terms import AgentStage

_JUDGE = ("findings", "irreversible", "notes", "question", "more_questions")
_PARTS: dict[AgentStage, tuple[str, ...]] = {
    "plan": ("contract", "answer", "lanes", "assumptions", "notes", "question", "more_questions"),
    "vet": ("findings", "notes", "question", "more_questions"),
    "build": ("claims", "commit", "links", "disputes", "assumptions", *_JUDGE),
    "test": _JUDGE,
    "review": ("scorecard", *_JUDGE),
    "readback": ("reading", "claims"),
}


@cache
def report_schema(stage: AgentStage, *, strict: bool = False) -> dict[str, Any]:
    """Build a stage's schema. OpenAI's `strict` form wants every property, so an optional one may be null."""
    whole = Report.model_json_schema()
    definitions = whole["$defs"]
    for relays_own in ("code", "evidence", "tests"):
        del definitions["Finding"]["properties"][relays_own]
    del definitions["Score"]["properties"]["pictures"]
    # A model is offered only what its words cannot do. It writes a chart as text, since a strict object has fixed keys.
    for in_words in ("picture", "diff", "table", "text"):
        del definitions["ExhibitForm"]["properties"][in_words]

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return plain(definitions[node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return plain(node["anyOf"][0])
        kept: dict[str, Any] = {key: node[key] for key in ("type", "enum") if key in node}
        if "items" in node:
            kept["items"] = plain(node["items"])
        if "properties" in node:
            required = node.get("required", [])
            kept["properties"] = {
                name: plain(part) if name in required else {"anyOf": [plain(part), {"type": "null"}]}
                for name, part in node["properties"].items()
            }
            kept["required"] = list(node["properties"]) if strict else required
            kept["additionalProperties"] = not strict
        return kept

    # A model may write the fields that follow a long text into that text. Lost so, these two would pass for empty.
    parts = {name: whole["properties"][name] for name in (*_PARTS[stage], "summary", "verdict")}
    needed = [name for name in ("findings", "irreversible", "summary", "verdict") if name in parts]
    return plain({**whole, "properties": parts, "required": needed})


@cache
def report_outline(stage: AgentStage) -> str:
    """Write the same form in a few lines, for a brief."""

    def outline(node: dict[str, Any], name: str = "") -> str:
        if name == "more_questions":
            return "[question]"
        if "anyOf" in node:
            return outline(node["anyOf"][0])
        if "properties" in node:
            return "{" + ", ".join(f'"{key}": {outline(part, key)}' for key, part in node["properties"].items()) + "}"
        if "items" in node:
            return f"[{outline(node['items'])}]"
        return " | ".join(f'"{word}"' for word in node["enum"]) if "enum" in node else str(node["type"])

    return outline(report_schema(stage))
