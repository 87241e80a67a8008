"""A lane's agent runs as people read them: who ran, for how long and at what cost, and what it did."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from relay_events.agents.steps import Step
from relay_events.agents.transcripts import live_steps, steps_in
from relay_events.aggregates.run import RunAbandoned, RunClaimed, RunFinished, RunStarted
from relay_events.bootstrap import Relay
from relay_events.projections.shapes import Json

OUTPUT_LINES = 8
_TITLES = {
    **{task: task.title() for task in ("plan", "vet", "build", "test", "review")},
    **dict.fromkeys(("readback", "hear"), "Read-back"),
    **{"second": "Second review", "fork": "An option of a Pick", "reply": "Reply to an owner"},
}
_ENDINGS = {"rate_limit": "met a limit", "invalid": "gave no valid report", "timeout": "ran out of time"}


@dataclass
class AgentRun:
    """`outcome` is "running" until it ends, and "abandoned" if it never reported back."""

    run: str
    task: str
    started_at: str
    outcome: str = "running"
    message: str | None = None
    agent: str | None = None
    model: str | None = None
    worker: str | None = None
    resumed: bool = False
    seconds: float = 0
    tokens: int = 0
    usd: float = 0
    transcript: str | None = None
    report: str | None = None

    @property
    def title(self) -> str:
        return _TITLES[self.task]

    @property
    def facts(self) -> str:
        minutes, seconds = divmod(round(self.seconds), 60)
        facts = [
            " ".join(filter(None, (self.agent, self.model))),
            self.worker and f"on {self.worker}",
            self.resumed and "resumed",
            self.outcome != "done" and _ENDINGS.get(self.outcome, self.outcome),
            self.outcome != "running" and (f"{minutes} min {seconds} s" if minutes else f"{seconds} s"),
            self.tokens and f"{self.tokens:,} tokens",
            self.usd and f"${self.usd:.{2 if self.usd >= 0.1 else 3}f}",
        ]
        return " · ".join(fact for fact in facts if isinstance(fact, str) and fact)


def agent_runs(relay: Relay, lane: int) -> list[AgentRun]:
    runs: dict[str, AgentRun] = {}
    for entry in relay.views.events(lane=lane, types=[RunStarted, RunClaimed, RunFinished, RunAbandoned]):
        data, run = entry["data"], runs.get(entry["stream"])
        if entry["type"] == RunStarted.type and data["task"] in _TITLES:
            runs[entry["stream"]] = AgentRun(data["run"], data["task"], entry["at"])
        elif run and entry["type"] == RunClaimed.type:
            run.worker = data["worker"]
        elif run and entry["type"] == RunAbandoned.type:
            run.outcome, run.message = "abandoned", data["reason"]
            run.seconds = (datetime.fromisoformat(entry["at"]) - datetime.fromisoformat(run.started_at)).total_seconds()
        elif run:
            _finish(run, data)
    # A run that ended before its agent began has nothing to show.
    return [run for run in runs.values() if run.agent or run.outcome in ("running", "abandoned")]


def steps_of(relay: Relay, run: AgentRun) -> list[Step]:
    if run.transcript is None:
        return live_steps(relay.folder, run.run)
    if (transcript := relay.journal.evidence.get(run.transcript)) is None:
        return [Step("relay", "This transcript has been erased.")]
    return list(steps_in(transcript, run.agent))


def ending_of(relay: Relay, run: AgentRun) -> str | None:
    """The run's verdict and summary, or why it has none."""
    if run.report and (report := relay.journal.evidence.get(run.report)):
        return "{verdict}: {summary}".format_map(json.loads(report))
    return run.message


def in_short(steps: list[Step]) -> Iterator[Step]:
    """Leave out briefs, and all but the end of long output."""
    for kind, text in steps:
        lines = text.strip("\n").splitlines()
        if kind == "told":
            yield Step(kind, _message_in_short(lines))
        elif kind in ("output", "error") and len(lines) > OUTPUT_LINES + 1:
            yield Step(kind, "\n".join((f"… {len(lines) - OUTPUT_LINES:,} lines before these", *lines[-OUTPUT_LINES:])))
        elif text.strip():
            yield Step(kind, "\n".join(lines))


def _message_in_short(lines: list[str]) -> str:
    title = lines[0].removeprefix("# ") if lines else ""
    return title if "added" in title else "Relay gave it what is new" if title == "Go on" else "Relay gave it its brief"


def _finish(run: AgentRun, finished: Json) -> None:
    for name in ("outcome", "agent", "model", "resumed", "transcript", "report"):
        setattr(run, name, finished[name])
    run.message = finished["message"] or run.message
    if usage := finished["usage"]:
        run.seconds, run.tokens, run.usd = usage["seconds"], usage["tokens"], usage["usd"]
