"""Checks again that consent came from a person, under `strict` from the right one, and that no viewer acted."""

from datetime import datetime

from owners.directory import Directory
from relay_events.aggregates.base import Actor, Envelope
from relay_events.aggregates.decision import events as decision_events
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.project import SettingsChanged
from relay_events.aggregates.review import events as review_events
from relay_events.aggregates.signoff import ReleaseSigned
from relay_events.aggregates.talk import TalkSaid
from relay_events.audit.scratch_index import ScratchIndex
from relay_events.audit.verification import Verification
from relay_events.policy.permissions import strict_fault
from relay_events.policy.viewers import logged_directory, viewer_behind


class ConsentCheck:
    """Judges each act by the settings on the log at its moment, as the command that recorded it did."""

    def __init__(self, index: ScratchIndex, found: Verification) -> None:
        self._index, self._found = index, found
        self._open_confirms: dict[str, tuple[str, ...]] = {}
        self._directory = Directory()
        self._released_at: datetime | None = None

    def apply(self, position: int, envelope: Envelope, *, strict: bool) -> None:
        stream, actor = envelope.originator_id, envelope.actor
        key = stream.partition(":")[2]
        if isinstance(envelope.data, decision_events.AnswerReleased | review_events.ReviewReleased):
            self._released_at = envelope.at
        if (viewer := viewer_behind(actor, self._directory)) and self._is_an_act(envelope):
            self._found.fail("policy", position, f"{viewer} was a viewer, and yet caused {envelope.data.type}.")
        match envelope.data:
            case SettingsChanged(settings=settings):
                self._directory = logged_directory(settings.get("people", {}))
            case lane_events.LaneAdded(lane=lane, author=author):
                self._index.add_author(lane, author)
            case lane_events.WorkReceived(by=str(name)):
                self._index.add_author(int(key), name)
            case decision_events.DecisionRaised(question=question, route=route) if question.kind == "confirm":
                self._open_confirms[stream] = route.authors
            case decision_events.AnswerReleased() | decision_events.DecisionWithdrawn():
                self._open_confirms.pop(stream, None)
            case decision_events.DecisionAnswered() if stream in self._open_confirms:
                self._judge(position, f"The Confirm {key} was answered", actor, strict, self._open_confirms[stream])
            case review_events.ReviewApproved(lanes=lanes):
                self._judge(position, f"The review {key} was given", actor, strict, self._index.authors(lanes))
            case ReleaseSigned(lanes=lanes):
                self._judge(position, f"The sign-off {key} was given", actor, strict, self._index.authors(lanes))
            case lane_events.AnswerDelivered(confirms=str()):
                self._judge(position, f"Lane {key} was confirmed", actor)
            case lane_events.EditsApproved():
                self._judge(position, f"Lane {key} was approved", actor)

    def _judge(self, position: int, act: str, by: Actor, strict: bool = False, authors: tuple[str, ...] = ()) -> None:
        if by.kind != "person":
            self._found.fail("policy", position, f"{act}, but not by a person.")
        elif strict and (fault := strict_fault(by, authors, self._directory)):
            who = "the author" if fault == "author" else "whose identity was not verified"
            self._found.fail("policy", position, f"{act}, under `strict`, by {by.name}, {who}.")

    def _is_an_act(self, envelope: Envelope) -> bool:
        """Relay passes on in a person's name what they gave earlier, and keeps a comment that it then refuses."""
        event = envelope.data
        kept = isinstance(event, TalkSaid) and event.comment is not None
        return not (kept or isinstance(event, lane_events.AnswerDelivered) or envelope.at == self._released_at)
