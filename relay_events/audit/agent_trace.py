"""A file's blame as a record of Agent Trace 0.1.0, the open format for code attribution."""

import json
from collections.abc import Sequence
from datetime import datetime
from importlib.metadata import version
from uuid import NAMESPACE_URL, uuid5

from relay_events.agents.registry import PROGRAMS
from relay_events.projections.shapes import Json
from relay_events.provenance.document import spans

_PROVIDERS = {name: program.provider for name, program in PROGRAMS.items()}


def agent_trace(path: str, blamed: Sequence[Json], revision: str, log: str | None, now: datetime) -> Json:
    """Build the record.

    One conversation for each step and set of decisions. Relay cannot know who or what wrote the other lines.
    """
    groups: dict[str, list[Json]] = {}
    for line in blamed:
        groups.setdefault(json.dumps([line["lane"], line["step"], line["decisions"]]), []).append(line)
    return {
        "version": "0.1.0",
        "id": str(uuid5(NAMESPACE_URL, f"relay://{log}/{revision}/{path!a}")),
        "timestamp": now.isoformat(timespec="seconds").replace("+00:00", "Z"),
        "vcs": {"type": "git", "revision": revision},
        "tool": {"name": "relay", "version": version("relay-events")},
        "files": [{"path": path, "conversations": [_conversation(lines, log) for lines in groups.values()]}],
    }


def _conversation(lines: Sequence[Json], log: str | None) -> Json:
    ranges = [{"start_line": span.start, "end_line": span[-1]} for span in spans(line["line"] for line in lines)]
    first = lines[0]
    if first["lane"] is None:
        return {"contributor": {"type": "unknown"}, "ranges": ranges}
    step = first["step"]
    model, provider = (step["model"], _PROVIDERS.get(step["agent"])) if step else (None, None)
    model_id = f"{provider}/{model}" if model and provider and "/" not in model else model
    # No model wrote a step that has no agent: it is a person's, or a revert that git made.
    kind = "ai" if not step or step["agent"] else "human" if step.get("by") else "unknown"
    return {
        "url": f"relay://{log}/lanes/{first['lane']}" + (f"/steps/{step['number']}" if step else ""),
        "contributor": {"type": kind, **({"model_id": model_id} if model_id else {})},
        "ranges": ranges,
        "related": [
            {"type": "decision", "url": f"relay://{log}/decisions/{each['id']}?link={each['link']}"}
            for each in first["decisions"]
        ],
    }
