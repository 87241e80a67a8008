"""Who is told what: the messages that each event calls for. A chat service only draws and sends them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol

from relay_events.aggregates import access, rule, talk
from relay_events.aggregates.base import Channel, Envelope, Event
from relay_events.aggregates.chat.delivery import DeliveryPlanned
from relay_events.aggregates.decision import events as decision_events
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.review import events as review_events
from relay_events.aggregates.terms import Reading
from relay_events.policy.affected import passed_over, told_of_problem

NEWS = timedelta(days=1)
"""An older event is history. Only what still waits for someone is posted then."""
_OPENING = (
    decision_events.DecisionOpened,
    decision_events.AnswerUndone,
    review_events.ReviewOpened,
    review_events.ReviewUndone,
)
_NUDGES = (
    decision_events.DecisionHandedOver,
    decision_events.DecisionRerouted,
    decision_events.CheckRan,
    decision_events.DecisionReminded,
    review_events.ReviewReminded,
    review_events.OwnersUnreachable,
)


class Lookups(Protocol):
    """What the rules need to know beyond the event itself."""

    def lane(self, number: int) -> Lane: ...

    def is_open(self, card: str) -> bool: ...

    def sent_with(self, card: str) -> list[str]: ...

    def is_planned(self, delivery: str) -> bool: ...

    def thread_of(self, words: str) -> str | None:
        """The delivery under which that talk was written."""

    def channel_of(self, stream: str, kind: type[Event], number: int) -> Channel | None:
        """Where the stream's first, second, ... event of that kind came from."""


def messages(
    position: int, envelope: Envelope, channel: Channel, known: Lookups, now: datetime
) -> Iterator[DeliveryPlanned]:
    """Yield the messages that this event calls for in the chat service `channel`."""
    cause, event, news = _Cause(position, envelope), envelope.data, now - envelope.at < NEWS
    if isinstance(event, _OPENING) and (news or known.is_open(cause.key)):
        yield card(envelope.originator_id, position, known)
    if not (news or isinstance(event, lane_events.LaneBlocked)):
        return
    yield from cause.to_each("passed_over", passed_over(envelope))
    yield from cause.to_each("problem", told_of_problem(envelope))
    thread = drawn_in(envelope.originator_id, known).partition(":")[2]
    match event:
        case decision_events.AnswerUndone() if event.tell:
            yield cause.message("nudge", under=thread)
        case decision_events.DecisionReminded() if known.sent_with(cause.key):
            yield cause.message("reminder", f"reminder.{thread}.{'first' if event.next_at else 'last'}", under=thread)
        case _ if isinstance(event, _NUDGES):
            yield cause.message("nudge", under=thread)
        case review_events.AgentReplied():
            yield cause.message("reply", under=thread)
        case decision_events.WordsReadBack() if _needs_reply(event.reading):
            if known.channel_of(envelope.originator_id, decision_events.WordsSaid, event.number) == channel:
                yield cause.message("read_back", under=thread)
        case talk.TalkReadBack() if _needs_reply(event.reading, "handover") and known.thread_of(cause.key):
            yield cause.message("heard", under=known.thread_of(cause.key))
        case rule.RuleOffered() if envelope.actor.kind == "relay":
            yield cause.message("offer", under=next(iter(known.sent_with(event.sources[-1])), event.sources[-1]))
        case access.AccessRequested():
            yield from cause.to_each("access_request", event.admins)
        case access.AccessGranted():
            yield cause.message("access_answer", person=event.entry.slack)
        case access.AccessDeclined():
            yield cause.message("access_answer", person=event.account)
        case _:
            yield from _about_lane(cause, channel, known)


def drawn_in(stream: str, known: Lookups) -> str:
    """The stream whose message shows this one. Cards that are sent together are in the message of the first."""
    noun, _, key = stream.partition(":")
    return f"{noun}:{together[0]}" if noun == "decision" and (together := known.sent_with(key)) else stream


def message_of(stream: str) -> str:
    """Name the message that is kept up to date with a card, or that heads a lane's thread."""
    noun, _, key = stream.partition(":")
    return f"lane.{key}" if noun == "lane" else key


def card(stream: str, position: int, known: Lookups) -> DeliveryPlanned:
    """Plan the message that holds a decision's or review's card. It is named after the card, so there is only one."""
    stream = drawn_in(stream, known)
    return DeliveryPlanned(delivery=stream.partition(":")[2], kind="card", about=stream, position=position)


@dataclass(frozen=True)
class _Cause:
    """An event that calls for messages. Their names are stored, and keep a restart from sending one again."""

    position: int
    envelope: Envelope

    @property
    def key(self) -> str:
        return self.envelope.originator_id.partition(":")[2]

    def message(
        self, kind: str, name: str = "", *, person: str | None = None, under: str | None = None
    ) -> DeliveryPlanned:
        name, about = name or f"{kind}.{self.position}", self.envelope.originator_id
        return DeliveryPlanned(
            delivery=name, kind=kind, about=about, position=self.position, person=person, under=under
        )

    def to_each(self, kind: str, people: Iterable[str]) -> list[DeliveryPlanned]:
        return [self.message(kind, f"{kind}.{self.position}.{n}", person=name) for n, name in enumerate(people)]


def _about_lane(cause: _Cause, channel: Channel, known: Lookups) -> Iterator[DeliveryPlanned]:
    """A lane that was added in the chat service has a thread there. Of any other, its author hears directly."""
    thread = message_of(cause.envelope.originator_id)

    def to_author(kind: str, *, directly: bool = True) -> list[DeliveryPlanned]:
        if known.channel_of(cause.envelope.originator_id, lane_events.LaneAdded, 1) == channel:
            return [cause.message(kind, under=thread)]
        return [cause.message(kind, person=known.lane(int(cause.key)).author)] if directly else []

    match cause.envelope.data:
        case lane_events.LaneAdded() if cause.envelope.actor.via == channel:
            yield cause.message("lane", thread)
        case lane_events.RequirementAdded(review=None) | lane_events.RequirementWithdrawn() if known.is_planned(thread):
            yield cause.message("requirement", under=thread)
        case lane_events.RemarkReceived():
            yield from to_author("remarked")
        case lane_events.BranchHandedOut() if taken := known.lane(int(cause.key)).waits.taken:
            yield cause.message("handed_out", person=taken.by)
        case lane_events.TakerReminded(tell=people):
            yield from cause.to_each("still_taken", people)
        case lane_events.PromptAnswered():
            yield from to_author("answered")
        case lane_events.LaneBlocked():
            lane = known.lane(int(cause.key))
            yield from to_author("blocked")
            yield from cause.to_each("blocked", (name for name in lane.unmet_requesters if name != lane.author))
        case lane_events.LaneLanded(watchers=watchers):
            yield from to_author("landed", directly=False)
            yield from cause.to_each("notice", watchers)


def _needs_reply(reading: Reading | None, *ignored: str) -> bool:
    """Talk among colleagues gets no reply."""
    return reading is None or reading.command is not None or reading.as_ not in ("chat", *ignored)
