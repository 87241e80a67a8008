"""Reads a run's steps: from its transcript once it has ended, and from a file on its machine until then."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from relay_events.activity import FOLDER
from relay_events.agents.adapter import AgentSpec
from relay_events.agents.programs import adapter_for
from relay_events.agents.registry import ADAPTERS
from relay_events.agents.steps import Step

_RELAYS_REMARK = re.compile(rb"\[(?:\.\.\. )?(Relay .*?)(?: \.\.\.)?\]")


def steps_in(transcript: bytes, agent: str | None) -> Iterator[Step]:
    adapter = adapter_for(AgentSpec(agent if agent in ADAPTERS else "command"))
    for line in filter(None, transcript.split(b"\n")):
        if remark := _RELAYS_REMARK.fullmatch(line):
            yield Step("relay", remark[1].decode(errors="replace"))
        else:
            yield from adapter.steps(line)


def live_file(state: Path, run: str) -> Path:
    return state / FOLDER / f"{run}.jsonl"


def live_steps(state: Path, run: str) -> list[Step]:
    """Read the steps so far of a run of the runner's, or of a worker on this machine."""
    for folder in (state, *state.glob("worker-*")):
        with suppress(OSError):
            return [Step(*json.loads(line)) for line in live_file(folder, run).read_bytes().split(b"\n")[:-1]]
    return []
