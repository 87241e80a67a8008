"""Puts Codex's output into words."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from relay_events.agents.adapter import json_line, mapping
from relay_events.agents.steps import Step, did, text_of


def steps_in(line: bytes) -> Iterator[Step]:
    match json_line(line):
        case {"type": "item.started", "item": dict(item)}:
            yield from _begun(item)
        case {"type": "item.completed", "item": dict(item)}:
            yield from _ended(item)
        case {"type": "turn.failed", "error": {"message": str(message)}}:
            yield Step("error", message)
        case {"type": _}:
            pass
        case _:
            yield Step("error", line.decode(errors="replace"))


def _begun(item: dict[str, Any]) -> Iterator[Step]:
    match item:
        case {"type": "command_execution", "command": str(command)}:
            yield did("execute", _without_shell(command))
        case {"type": "file_change", "changes": list(changes)}:
            for change in map(mapping, changes):
                yield did("delete" if change.get("kind") == "delete" else "edit", change.get("path"))
        case {"type": "mcp_tool_call", "server": server, "tool": tool}:
            yield did("tool", f"{server}: {tool}")
        case {"type": "collab_tool_call", "tool": "spawn_agent"}:
            yield did("subagent", item.get("prompt"))
        case {"type": "web_search"}:
            yield did("search", item.get("query"))


def _ended(item: dict[str, Any]) -> Iterator[Step]:
    match item:
        case {"type": "agent_message", "text": str(text)}:
            # The report's schema holds for every message, so a word on the way comes as a summary.
            yield Step("said", str(json_line(text.encode(errors="replace")).get("summary", text)))
        case {"type": "command_execution", "aggregated_output": str(output)}:
            yield Step("error" if item.get("exit_code") else "output", output)
        case {"error": {"message": str(message)}} | {"type": "error", "message": str(message)}:
            yield Step("error", message)
        case {"type": "mcp_tool_call", "result": {"content": content}}:
            yield Step("output", text_of(content))


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-c" | "-lc", line]:
                return line
    return command
