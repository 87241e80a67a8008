"""Answering in one's own words: say, hear the read-back, accept."""

from collections.abc import Sequence
from typing import Any

from relay_events.aggregates.base import never_spoken
from relay_events.aggregates.decision import GO_AHEAD, Decision, Saying
from relay_events.aggregates.decision import events as e
from relay_events.aggregates.terms import Comment, Reading
from relay_events.application import limits
from relay_events.application.decisions import commands as decisions
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy.plain_words import plain_reading


def say(
    unit: Unit,
    key: str,
    words: str,
    *,
    for_runner: bool = True,
    note: str | None = None,
    comments: Sequence[Comment] = (),
    rule: bool = False,
    confirm: str | None = None,
    shown: str | None = None,
) -> Saying | None:
    """A number, a label or `@name` takes effect at once and gives None. Other words are kept, to be read back.

    Without `for_runner` the caller has them read; words that it could not have read before are then tried again.
    """
    decision, words = decisions.answerable(unit, key), limits.checked(words, "answer")
    match _plain(unit, decision, words):
        case Reading(person=str(person)):
            decisions.hand_over(unit, key, person, note)
        case Reading(option=int(option)):
            decisions.answer(
                unit, key, option, note=note, words=words, comments=comments, rule=rule, confirm=confirm, shown=shown
            )
        case _:
            same = (unit.actor.name, words, unit.actor.spoken)
            stored = [s for s in decision.sayings if (s.by, s.words, s.spoken) == same and s.reading]
            if stored and not (for_runner or decision.is_corrected(stored[-1])):
                return stored[-1]
            said = e.WordsSaid(number=len(decision.sayings) + 1, words=words, for_runner=for_runner)
            return unit.emit(decision, [said]).sayings[-1]
    return None


def read_back(unit: Unit, key: str, words: str) -> None:
    """Have words read back before anything is done, even a bare number: `2` may mean two tries, not option 2."""
    decision, words = decisions.answerable(unit, key), limits.checked(words, "answer")
    reading = _plain(unit, decision, words)
    if reading and (reading.option or 0) > len(decision.question.options):
        reading = None
    said = e.WordsSaid(number=len(decision.sayings) + 1, words=words, for_runner=reading is None)
    unit.emit(decision, [said])
    if reading:
        record_reading(unit, key, said.number, reading, None)


def record_reading(unit: Unit, key: str, number: int, reading: Reading | None, problem: str | None) -> Saying:
    decision = unit.get(Decision, key)
    goes_ahead = decision.question.kind == "confirm" and reading is not None and reading.option == GO_AHEAD
    if goes_ahead and decision.sayings[number - 1].spoken:
        reading, problem = None, never_spoken("confirms")
    if decision.sayings[number - 1].unread:
        decision = unit.emit(decision, [e.WordsReadBack(number=number, reading=reading, problem=problem)])
    return decision.sayings[number - 1]


def accept(
    unit: Unit,
    key: str,
    number: int,
    *,
    as_is: bool = False,
    note: str | None = None,
    comments: Sequence[Comment] = (),
    rule: bool = False,
    confirm: str | None = None,
    shown: str | None = None,
) -> None:
    """Act on the reading of one's own words, or with `as_is` send the words themselves."""
    decision = decisions.answerable(unit, key)
    saying = next((saying for saying in decision.sayings if saying.number == number), None)
    if saying is None or saying.by != unit.actor.name:
        raise Refused("not_allowed", "Only the person who said those words can accept their reading. Say your own.")
    if decision.is_corrected(saying):
        raise Refused("stale_card", f"You have said more on {key} since, so nothing was sent. Use the newest reading.")
    reading = Reading(as_="answer") if as_is else saying.reading
    extras: dict[str, Any] = {"comments": comments, "rule": rule, "confirm": confirm, "shown": shown}
    with unit.acting_as(unit.actor.speaking() if saying.spoken else unit.actor):
        match reading:
            case Reading(as_="handover", person=str(person)):
                decisions.hand_over(unit, key, person, saying.words)
            case Reading(as_="option" | "answer"):
                option = reading.option if reading.as_ == "option" else None
                # With an option the person's words go along as its note, so that no condition in them is lost.
                says_more = option and not _plain(unit, decision, saying.words)
                notes = "\n".join(filter(None, [saying.words if says_more else None, note]))
                decisions.answer(unit, key, option, text=saying.words, note=notes, words=saying.words, **extras)
            case _:
                raise Refused(
                    "not_an_answer", "Those words were not read as an answer. Say more, or send them as they are."
                )


def _plain(unit: Unit, decision: Decision, words: str) -> Reading | None:
    labels = [option.label for option in decision.question.options]
    return plain_reading(words, labels, unit.settings.directory, decision.confirm_word)
