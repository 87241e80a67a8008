"""Words in a lane's thread: say, hear the read-back, accept."""

import hashlib
from collections.abc import Sequence

from relay_events.aggregates import talk as e
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.talk import Talk
from relay_events.aggregates.terms import Reading
from relay_events.application import limits, pull_request_talk
from relay_events.application.decisions import commands as decisions
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions


def key_of(message: str) -> str:
    """The key of the talk that a chat's message holds, through all of its edits."""
    return f"T{hashlib.sha256(message.encode()).hexdigest()[:16].upper()}"


def say(
    unit: Unit, key: str, lane: int, words: str, pictures: Sequence[str] = (), under: str | None = None
) -> e.TalkSaid:
    """Keep the words, for the lane's agent to read back."""
    permissions.check_known(unit.actor, unit.settings)
    earlier = unit.find(Talk, key)
    said = e.TalkSaid(
        talk=key,
        number=earlier.said.number + 1 if earlier else 1,
        lane=unit.get(Lane, lane).number,
        words=limits.checked(words, "message"),
        pictures=tuple(pictures),
        under=under,
    )
    return (unit.emit(earlier, [said]) if earlier else unit.create(Talk, said)).said


def retract(unit: Unit, key: str) -> str | None:
    """Returns the requirement that the words became. It stays until it is taken back."""
    if (talk := unit.find(Talk, key)) is None:
        return None
    unit.emit(talk, [e.TalkRetracted()])
    return _requirement_of(unit, talk)


def record_reading(unit: Unit, key: str, read: e.TalkReadBack) -> None:
    talk = unit.get(Talk, key)
    if talk.live and talk.reply is None and talk.said.number == read.number:
        talk = unit.emit(talk, [read])
        if talk.said.comment:
            pull_request_talk.follow_reading(unit, talk)


def accept_as_requirement(unit: Unit, key: str, number: int, *, as_is: bool) -> str:
    """Add the agent's reading, or the words themselves. An edited message replaces what it had added before."""
    talk = _acceptable(unit, key, number)
    said, reading = talk.said, _reading(talk)
    if not (text := said.words if as_is else reading.text if reading.as_ == "answer" else None):
        raise Refused("not_an_answer", "Those words were not read as a requirement. Add them as they are.")
    if replaced := _requirement_of(unit, talk):
        lanes.withdraw_requirement(unit, said.lane, replaced)
    added = lanes.tell(unit, said.lane, text, said.pictures)
    unit.emit(talk, [e.TalkAccepted(number=number, requirement=added)])
    return added


def accept_as_answer(unit: Unit, key: str, number: int, shown: str) -> None:
    """Answer the lane's open decision. With an option the words go along as its note, as they do under a card."""
    talk = _acceptable(unit, key, number)
    if talk.read is None or talk.read.decision is None:
        raise Refused("not_an_answer", "Those words were not read as an answer. Answer on the card.")
    words, reading = talk.said.words, _reading(talk)
    option = reading.option if reading.as_ == "option" else None
    decisions.answer(
        unit, talk.read.decision, option, text=words, note=words if option else None, words=words, shown=shown
    )
    unit.emit(talk, [e.TalkAccepted(number=number)])


def _acceptable(unit: Unit, key: str, number: int) -> Talk:
    talk = unit.get(Talk, key)
    if talk.by != unit.actor.name:
        raise Refused("not_allowed", "Only the person who said those words can accept their reading. Say your own.")
    if talk.retracted or talk.said.number != number:
        raise Refused("stale_card", "That message has been edited or deleted since, so nothing was added.")
    if not talk.on_offer:
        raise Refused("already_answered", "You have accepted those words already.")
    return talk


def _reading(talk: Talk) -> Reading:
    return (talk.read and talk.read.reading) or Reading(as_="chat")


def _requirement_of(unit: Unit, talk: Talk) -> str | None:
    holding = [each.id for each in unit.get(Lane, talk.said.lane).numbered.values()]
    return talk.accepted.requirement if talk.accepted and talk.accepted.requirement in holding else None
