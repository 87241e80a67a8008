"""A lane's events as lines, with the output of what failed."""

from collections.abc import Iterator

from chatops import story
from chatops.cli import output, session
from chatops.cli.render import lanes as render
from relay_events.aggregates.lane.events import WorkChecked
from relay_events.aggregates.run import RunFinished
from relay_events.projections.shapes import Json


def _failed_runs(entry: Json) -> list[Json]:
    runs = entry["data"]["check"]["commands"] if entry["type"] == WorkChecked.type else []
    return [run for run in runs if run["exit_code"] != 0]


def story_lines(entries: list[Json], evidence: bool) -> Iterator[str]:
    """Without `evidence`, the only raw output is the end of the last command that failed."""
    last = next((entry for entry in reversed(entries) if _failed_runs(entry)), None)
    for entry in entries:
        data = entry["data"]
        for told in story.tell([entry]):
            yield from render.told_lines(told, f"{entry['position']:>7}")
        if entry["type"] == WorkChecked.type and (evidence or entry is last):
            for run in data["check"]["commands"] if evidence else _failed_runs(entry)[-1:]:
                yield from render.raw_output(run, session.evidence_text(run["output"]), 9, None if evidence else 100)
        elif evidence and entry["type"] == RunFinished.type and data["outcome"] != "done" and data["transcript"]:
            yield output.paint(f"{entry['position']:>7}  The transcript of a run that gave no report", "bold")
            yield from render.quoted(session.evidence_text(data["transcript"]), 9)
