"""Something that a person wrote in a lane's thread, or to Relay on its pull request.

In a thread it changes nothing until they accept what it was read as.
"""

from dataclasses import dataclass
from typing import Self

from relay_events.aggregates.base import Aggregate, Envelope, Event
from relay_events.aggregates.copying import replace
from relay_events.aggregates.terms import EvidenceHash, Reading, Value


class PullRequestComment(Value):
    """Where on a pull request the words stand. `place` names a line of the diff, and `thread` its thread."""

    pull: int
    login: str
    url: str = ""
    place: str = ""
    thread: int | None = None


class TalkSaid(Event):
    """A person wrote these words `under` a delivery, or as a `comment`. Each edit has the next `number`."""

    type = "talk.said"
    talk: str
    number: int
    lane: int
    words: str
    pictures: tuple[EvidenceHash, ...] = ()
    under: str | None = None
    comment: PullRequestComment | None = None


class TalkReadBack(Event):
    """An agent said how it understood those words, or a `problem` kept it from saying. `decision` was open then."""

    type = "talk.read_back"
    number: int
    reading: Reading | None
    problem: str | None = None
    decision: str | None = None


class TalkAccepted(Event):
    """Their author made the words a `requirement`, or else an answer."""

    type = "talk.accepted"
    number: int
    requirement: str | None = None


class TalkReplied(Event):
    """Relay will post this reply to a comment on a pull request."""

    type = "talk.replied"
    text: str


class TalkReplyPosted(Event):
    """The reply is on the pull request."""

    type = "talk.reply_posted"


class TalkRetracted(Event):
    """The message was deleted."""

    type = "talk.retracted"


@dataclass(frozen=True, kw_only=True)
class Talk(Aggregate):
    noun = "talk"

    said: TalkSaid
    by: str
    read: TalkReadBack | None = None
    accepted: TalkAccepted | None = None
    retracted: bool = False
    reply: str | None = None
    posted: bool = False

    @property
    def key(self) -> str:
        return self.said.talk

    @property
    def concerns(self) -> tuple[int, ...]:
        return (self.said.lane,)

    @property
    def on_offer(self) -> bool:
        """Whether its latest words can still be accepted."""
        return not (self.retracted or (self.accepted and self.accepted.number == self.said.number))

    @property
    def live(self) -> bool:
        return not self.posted if self.said.comment else self.read is None and self.on_offer

    @classmethod
    def begin(cls, first: Envelope) -> Self:
        assert isinstance(first.data, TalkSaid)
        return cls(said=first.data, by=first.actor.name)

    def evolve(self, envelope: Envelope) -> Self | None:
        match event := envelope.data:
            case TalkSaid():
                return replace(self, said=event, read=None)
            case TalkReadBack():
                return replace(self, read=event)
            case TalkAccepted():
                return replace(self, accepted=event)
            case TalkReplied():
                return replace(self, reply=event.text)
            case TalkReplyPosted():
                return replace(self, posted=True)
            case TalkRetracted():
                return replace(self, retracted=True)
        return None
