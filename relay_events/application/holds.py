"""An owner's hold on a card: nobody else settles it until the hold is lifted, which the owner hears of."""

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision import events as decision_events
from relay_events.aggregates.review import Review
from relay_events.aggregates.review import events as review_events
from relay_events.application import limits
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import permissions


def hold(unit: Unit, key: str, note: str | None = None) -> None:
    card, note = _open_card(unit, key), limits.optional(note, "note")
    permissions.check_may_hold(unit.actor, card)
    if (unit.actor.name, note) not in card.holds.items():
        held = review_events.ReviewHeld if isinstance(card, Review) else decision_events.DecisionHeld
        unit.emit(card, [held(note=note)])


def lift(unit: Unit, key: str) -> tuple[str, ...]:
    """Lift one's own hold or, having none, everybody's. Returns whose they were."""
    card = _open_card(unit, key)
    if isinstance(card, Review):
        permissions.check_may_review(unit.actor, card, unit.settings)
    else:
        permissions.check_may_answer(unit.actor, card, unit.settings, despite_handover=True)
    if not card.holds:
        raise Refused("not_held", f"{card.key} is not on hold.")
    people = (unit.actor.name,) if unit.actor.name in card.holds else tuple(card.holds)
    lifted = review_events.ReviewHoldLifted if isinstance(card, Review) else decision_events.DecisionHoldLifted
    unit.emit(card, [lifted(people=people)])
    return people


def _open_card(unit: Unit, key: str) -> Decision | Review:
    permissions.check_person(unit.actor)
    if not key.strip().upper().startswith("R"):
        decision = unit.get(Decision, key)
        decision.check_open()
        return decision
    review = unit.get(Review, key)
    if not review.undecided:
        raise Refused("too_late", f"No lane waits for {review.key} any more. `relay hand` shows what is open.")
    return review
