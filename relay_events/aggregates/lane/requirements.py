"""Folds the requirements that people add to a lane, and what its builder says to them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from relay_events.aggregates.base import Envelope
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import Requirement

if TYPE_CHECKING:
    from relay_events.aggregates.lane import Lane


def requirement_changes(lane: Lane, envelope: Envelope) -> dict[str, Any]:
    who = envelope.actor.name
    match event := envelope.data:
        case e.RequirementAdded():
            new = Requirement(id=f"A{len(lane.added) + 1}", by=who, step=len(lane.steps), **event.model_dump())
            return {"added": (*lane.added, new), "pictures": (*lane.pictures, *event.pictures)}
        case e.RequirementWithdrawn():
            gone = lane.requirement(event.requirement)
            pictures = list(lane.pictures)
            for picture in gone.pictures:
                pictures.remove(picture)
            withdrawn = {"withdrawn_by": who, "withdrawn_after": len(lane.steps)}
            return {**_updated(lane, {gone.id: withdrawn}), "pictures": tuple(pictures)}
        case e.AgentReported(stage="build") if lane.requests:
            latest = [each for each in lane.requests if each.step == lane.requests[-1].step]
            unheard = [each for each in latest if event.summary not in each.replies]
            return _updated(lane, {each.id: {"replies": (*each.replies, event.summary)} for each in unheard})
    return {}


def _updated(lane: Lane, updates: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {"added": tuple(each.model_copy(update=updates.get(each.id)) for each in lane.added)}
