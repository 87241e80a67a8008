"""Says which conversation a run goes on in, and what reaches it meanwhile."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from relay_events.agents.adapter import AgentSpec
from relay_events.agents.conversations import ConversationFolder, agent_digest
from relay_events.agents.programs import adapter_for
from relay_events.agents.protocol import AgentRequest
from relay_events.aggregates.lane import Lane
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.services import Machine
from relay_events.settings import Role, Settings

_LOOK_SECONDS = 0.25


def conversation_for(machine: Machine, role: Role, request: AgentRequest) -> ConversationFolder | None:
    """Each role of a lane has its own. A builder begins with a copy of the planner's, and a fork of the builder's.

    Nothing goes the other way, so no planner or judge ever has what a builder thought or wrote there.
    """
    if request.stage == "readback":
        return None
    lane = machine.conversations / str(request.lane.number)
    own = ConversationFolder(lane / (f"fork-{request.fork.key}" if request.fork else role))
    if request.fork:
        own.forget()
        own.begin_as(ConversationFolder(lane / "build"))
    if role == "build":
        own.begin_as(ConversationFolder(lane / "plan"))
    return own


def by_hand(machine: Machine, settings: Settings, lane: int) -> str | None:
    """Give the shell line with which a person goes on in a copy of the builder's conversation, if there is one here."""
    agent = settings.agents.for_role("build")
    spec = AgentSpec(agent.use or "", agent.command, agent.model, agent.env)
    folder = ConversationFolder(machine.conversations / str(lane) / "build")
    kept = folder.load(agent_digest(spec.use, spec.command, spec.model), most_tokens=math.inf)
    return adapter_for(spec).by_hand(kept.session, folder.files(kept)) if kept and kept.files else None


def step_before(snapshots: Snapshots, request: AgentRequest) -> str | None:
    """Name the run whose agent made the lane's last step, for a builder."""
    steps = snapshots.get(Lane, request.lane.number).build.steps if request.stage == "build" else ()
    return steps[-1].run if steps and not steps[-1].by else None


@dataclass
class AddedRequirements:
    """Returns, when called, what people have added to a lane since a request was built."""

    snapshots: Snapshots
    request: AgentRequest

    def __post_init__(self) -> None:
        self._texts: Sequence[str] = ()
        self._next_look = 0.0

    def __call__(self) -> Sequence[str]:
        if time.monotonic() >= self._next_look:
            lane = self.snapshots.get(Lane, self.request.lane.number)
            self._texts, self._next_look = lane.added_texts[len(self.request.added) :], time.monotonic() + _LOOK_SECONDS
        return self._texts
