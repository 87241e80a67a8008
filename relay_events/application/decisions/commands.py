"""People's commands on decisions."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision import events as e
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Comment
from relay_events.application import limits, rules
from relay_events.application.decisions import asking, releasing
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import RefusedOnRecord, Unit
from relay_events.errors import Refused
from relay_events.policy import permissions
from relay_events.projections.cards import decision_card, shown_bytes
from relay_events.projections.shapes import Card


def answer(
    unit: Unit,
    key: str,
    option: int | None,
    *,
    text: str | None = None,
    note: str | None = None,
    words: str | None = None,
    comments: Sequence[Comment] = (),
    rule: bool = False,
    confirm: str | None = None,
    shown: str | None = None,
) -> None:
    """Choose an option, or with `option=None` give `text` as the answer. It then waits in the undo window."""
    decision = answerable(unit, key)
    permissions.check_not_held(unit.actor, decision)
    if decision.question.kind == "confirm":
        permissions.check_consent(unit.actor, decision.raised.route.authors, "a Confirm", unit.settings, unit.project)
    if len(comments) > limits.COMMENTS:
        raise Refused("too_many", f"An answer takes at most {limits.COMMENTS} comments. Join some of them.")
    given = e.Answer(
        option=option,
        text=limits.checked(text or "", "answer") if option is None else decision.option(option).label,
        note=limits.optional(note, "note"),
        words=words,
        comments=tuple(comments),
        shown=keep_shown(unit, decision_card(decision), shown),
        opened_evidence=unit.actor.name in decision.evidence_opened_by,
        recommended=decision.recommended,
    )
    unit.emit(decision, decision.give(unit.actor, given, window_end(unit), confirm))
    _note_masking(unit, decision, given)
    if rule:
        make_rule(unit, key)


def take_recommendations(unit: Unit, shown: Mapping[str, str | None]) -> list[str]:
    """Answer, as recommended, each of these cards that waits for the actor. Returns those that were answered.

    One that an earlier recommendation makes moot is left, to be withdrawn when that answer is released.
    """
    taken, moot = list[str](), set[str]()
    for key, seen in shown.items():
        decision = unit.get(Decision, key)
        if decision.status == "answered" and decision.answer:
            moot.update(decision.mooted_by(decision.answer.option))
        theirs = unit.actor.name in decision.asked and not decision.holds
        if decision.status == "open" and theirs and decision.recommended and decision.key not in moot:
            answer(unit, key, decision.recommended, shown=seen)
            taken.append(decision.key)
            moot.update(decision.mooted_by(decision.recommended))
    if not taken:
        cause = f"No question with a recommendation waits for {unit.actor.name} there."
        raise Refused("no_recommendation", f"{cause} A card that is for someone else, or on hold, is answered alone.")
    return taken


def _note_masking(unit: Unit, decision: Decision, given: e.Answer) -> None:
    said = f"{given.text}\n{given.note or ''}"
    for number in decision.concerns if unit.mask(said) != said else ():
        lanes.note_masking(unit, unit.get(Lane, number), said, "answer")


def window_end(unit: Unit) -> datetime:
    """When the undo window of what the actor says now will close."""
    seconds = unit.settings.slack.undo_seconds if unit.actor.in_chat else unit.settings.undo_seconds
    return unit.now + timedelta(seconds=seconds)


def answerable(unit: Unit, key: str) -> Decision:
    """The open decision, if the actor may answer it. Whoever comes second is remembered, in case of an undo."""
    decision, name = unit.get(Decision, key), unit.actor.name
    permissions.check_may_answer(unit.actor, decision, unit.settings)
    try:
        decision.check_open()
    except Refused as refusal:
        first = decision.answered_by.name if decision.answered_by else None
        if decision.status == "answered" and name not in (first, *decision.turned_away):
            unit.emit(decision, [e.LateAnswerRefused()])
        raise RefusedOnRecord(refusal.code, refusal.message) from None
    return decision


def keep_shown(unit: Unit, card: Card, shown: str | None) -> str:
    """Refuse an answer to a card that has changed, and keep what the person saw."""
    check_shown(card, shown)
    return unit.evidence.put(shown_bytes(card))


def check_shown(card: Card, shown: str | None) -> None:
    if shown is not None and (len(shown) < 8 or not card["shown"].startswith(shown.lower())):
        raise Refused("stale_card", f"{card['id']} has changed since you saw it. Look at it again, then answer.")


def undo(unit: Unit, key: str) -> tuple[str, ...]:
    """Returns those who were turned away meanwhile, and can answer now."""
    decision = unit.get(Decision, key)
    events = decision.undo()
    permissions.check_may_undo(unit.actor, decision, unit.settings)
    unit.emit(decision, events)
    return decision.turned_away


def overturn(unit: Unit, key: str, option: int | None, note: str | None = None, words: str | None = None) -> list[int]:
    """Change a released answer to an option, or to one's own `words` as they are. Returns the follow-up lanes."""
    decision = unit.get(Decision, key)
    permissions.check_may_answer(unit.actor, decision, unit.settings, despite_handover=True)
    words = limits.optional(words, "answer")
    if (option is None) == (words is None):
        raise Refused("usage", "Give the new answer either as an option or in your own words. A note can go with both.")
    changed = e.Answer(
        option=option,
        text=words or decision.option(option or 0).label,
        words=words,
        note=limits.optional(note, "note"),
        shown=keep_shown(unit, decision_card(decision), None),
        opened_evidence=unit.actor.name in decision.evidence_opened_by,
        recommended=decision.recommended,
    )
    overturned = unit.emit(decision, decision.overturn(unit.actor, changed))
    _note_masking(unit, decision, changed)
    rules.count_overturn(unit, decision)
    follow_ups = releasing.redeliver(unit, overturned)
    asking.ask_again(unit, decision, follow_ups)
    return follow_ups


def hand_over(unit: Unit, key: str, person: str, note: str | None = None) -> str:
    """Returns the recipient's name in the directory."""
    decision, directory = answerable(unit, key), unit.settings.directory
    permissions.check_not_held(unit.actor, decision)
    found = directory.find(person)
    name = found.name if found else person.strip()
    if found is None and name not in decision.raised.route.authors:
        known = ", ".join(dict.fromkeys((*decision.raised.route.to, *sorted(each.name for each in directory.people))))
        raise Refused("unknown_person", f"{person} is not under [people]. Choose from: {known}.")
    if directory.is_viewer(name):
        raise Refused("viewer", f"{name} is a viewer, who cannot answer. Hand {decision.key} to someone else.")
    if name != decision.holder:
        unit.emit(decision, [e.DecisionHandedOver(to=name, note=limits.optional(note, "note"))])
    return name


def take_back(unit: Unit, key: str) -> None:
    decision = unit.get(Decision, key)
    permissions.check_may_take_back(unit.actor, decision, unit.settings)
    decision.check_open()
    permissions.check_not_held(unit.actor, decision)
    if decision.holder is None:
        raise Refused("not_passed", f"{decision.key} has not been handed to anyone, so there is nothing to take back.")
    unit.emit(decision, [e.DecisionTakenBack()])


def request_check(unit: Unit, key: str) -> None:
    decision = answerable(unit, key)
    unit.emit(decision, decision.request_check())


def open_evidence(unit: Unit, key: str) -> None:
    """Remember that the actor has looked, where that can bear on an answer. Looking never chooses."""
    decision, name = unit.get(Decision, key), unit.actor.name
    could_answer = decision.status == "open" and name in permissions.answerers(decision, unit.settings)
    if could_answer and name not in decision.evidence_opened_by:
        unit.emit(decision, [e.EvidenceOpened()])


def make_rule(unit: Unit, key: str) -> None:
    """Make the answer a rule: now, or if it is in its undo window, when it is released."""
    decision = unit.get(Decision, key)
    permissions.check_may_answer(unit.actor, decision, unit.settings, despite_handover=True)
    rules.check_teaches(decision)
    if not decision.rule_wanted:
        decision = unit.emit(decision, [e.RuleWanted()])
    if decision.status == "released":
        rules.make(unit, decision, unit.actor)


def rate(unit: Unit, key: str, needed: bool) -> None:
    decision = unit.get(Decision, key)
    permissions.check_may_answer(unit.actor, decision, unit.settings, despite_handover=True)
    if decision.answered_by is None or decision.answered_by.kind != "person":
        raise Refused("not_answered", f"No person has answered {decision.key}. Rate a decision after answering it.")
    if decision.needed != needed:
        unit.emit(decision, [e.DecisionRated(needed=needed)])
