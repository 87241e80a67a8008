"""Has a lane's agent talk to a person: it reads their words back, or answers an owner's question."""

from dataclasses import dataclass, replace
from typing import Any

from relay_events.agents.agent import AgentOutcome
from relay_events.agents.protocol import LaneRef
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import CommandRun
from relay_events.aggregates.review import Review
from relay_events.aggregates.talk import Talk, TalkReadBack, TalkReplied, TalkSaid
from relay_events.aggregates.terms import Reading
from relay_events.application import reviews, runs, talk
from relay_events.application.decisions import free_text
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, ResultWriter
from relay_events.runner.stages.agent_run import AgentRunner
from relay_events.runner.stages.request import RequestBuilder
from relay_events.runner.testing.benches import Benches
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.runner.worktrees.shell import SetupFailed
from relay_events.sandbox import scratch

MOST_EARLIER = 10


@dataclass
class TalkRunner:
    """Does the tasks `readback`, `hear` and `reply`."""

    repo: Repo
    snapshots: Snapshots
    views: Views
    writer: ResultWriter
    bases: Bases
    benches: Benches
    pool: WorktreePool
    requests: RequestBuilder
    agents: AgentRunner

    def read_back(self, job: Job) -> None:
        """Read back a person's answer to a card. It needs no runner: a terminal calls this itself."""
        decision, number = self.snapshots.get(Decision, job.task.key), int(job.task.detail)
        lane = self.snapshots.get(Lane, decision.concerns[0]) if decision.concerns else None
        card = self.views.card(decision.key)
        outcome = self._ask(job, lane, said=decision.sayings[number - 1].words, decision=card)
        self.writer.record(free_text.record_reading, decision.key, number, *_reading(outcome))

    def hear(self, job: Job) -> None:
        """Read back what a person wrote in the lane's thread, or on its pull request."""
        heard = self.snapshots.get(Talk, job.task.key)
        lane, row = self.snapshots.get(Lane, heard.said.lane), self.views.lane(heard.said.lane)
        cards = [card for card in map(self.views.card, row["decisions"]) if card["status"] == "open"]
        card = cards[0] if len(cards) == 1 else None  # Among several, words do not say which they answer.
        thread: dict[str, Any] = {"by": heard.by, "state": row["state"], "stage": row["stage"], "reason": row["reason"]}
        if comment := heard.said.comment:
            exchange = self.views.events(lane=lane.number, types=(TalkSaid, TalkReplied))
            earlier = [
                f"{entry['actor']['name']}: {entry['data'].get('words') or entry['data']['text']}"
                for entry in exchange
                if entry["stream"] != heard.stream and (entry["data"].get("comment") or "text" in entry["data"])
            ]
            thread |= {"on": "the pull request", "place": comment.place or None, "earlier": earlier[-MOST_EARLIER:]}
        lane = replace(lane, inputs=replace(lane.inputs, pictures=(*lane.inputs.pictures, *heard.said.pictures)))
        reading, problem = _reading(self._ask(job, lane, said=heard.said.words, decision=card, thread=thread))
        read = TalkReadBack(
            number=heard.said.number, reading=reading, problem=problem, decision=card["id"] if card else None
        )
        self.writer.record(talk.record_reading, heard.key, read)

    def reply(self, job: Job) -> None:
        review, number = self.snapshots.get(Review, job.task.key), int(job.task.detail)
        exchange = review.exchanges[number - 1]
        lane = self.snapshots.get(Lane, exchange.asked.lane)
        outcome = self._ask(job, lane, said=exchange.asked.text, review={"id": review.key, "by": exchange.by})
        report, commands = outcome.report, list[CommandRun]()
        text = (report.reading and report.reading.text) or report.summary if report else f"No reply. {outcome.message}"
        try:
            if report and report.claims.commands and lane.build.head:
                with self.benches.at(job, lane.build.head, lane.number) as run:
                    commands = [run(line).record for line in report.claims.commands]
        except SetupFailed as failure:
            commands = [failure.ran.record]
        if report and not commands and (tested := lane.last_check("relay", "test")):
            commands = [run.model_copy(update={"reused": True}) for run in tested.commands]
        self.writer.record(reviews.record_reply, review.key, number, text, commands)

    def _ask(self, job: Job, lane: Lane | None, **more: Any) -> AgentOutcome:
        """Run the agent. On a machine that lacks the lane's commits it reads the base and the diff."""
        tip = self.bases.current.tip()
        if lane and not (lane.build.head and self.repo.resolve(lane.build.head)):
            lane = replace(lane, build=replace(lane.build, base=tip, head=tip))
        with self.pool.borrow((lane and lane.build.head) or tip) as workspace, scratch.folder() as folder:
            if lane:
                request = self.requests.for_lane(lane, "readback", folder, **more)
            else:
                request = self.requests.for_project(
                    "readback", LaneRef(number=0, prompt=more["decision"]["title"]), tip, **more
                )
            outcome, finished = self.agents.run(job, "build", request, workspace.path)
        job.check_stop()
        summary = outcome.report.summary if outcome.report else None
        self.writer.record(runs.record_whole, job.task, lane.number if lane else None, finished, summary)
        return outcome


def _reading(outcome: AgentOutcome) -> tuple[Reading | None, str | None]:
    """Return the reading, or else the problem."""
    reading = outcome.report.reading if outcome.report else None
    return reading, None if reading else outcome.message.replace("then retry the lane", "then say it again")
