"""Owners' reviews."""

from collections.abc import Sequence

from relay_events.aggregates import lane_events
from relay_events.aggregates import review as e
from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Approval, CommandRun, Need
from relay_events.aggregates.review import Review
from relay_events.aggregates.terms import Finding
from relay_events.application import asking, decisions, limits, ripples, strictness
from relay_events.application.core import Unit
from relay_events.errors import Refused
from relay_events.policy import gate, permissions
from relay_events.projections.cards import review_card


def approve(unit: Unit, key: str, lanes: Sequence[int] = (), shown: str | None = None) -> tuple[int, ...]:
    """Approve the named lanes, or all that wait. Returns them."""
    review, chosen, standing_in = _reviewable(unit, key, lanes)
    waiting = review.waiting
    seen = decisions.keep_shown(unit, review_card(review), shown)
    unit.emit(review, [e.Approved(lanes=chosen, shown=seen, standing_in=standing_in)], lanes=chosen)
    for number in chosen:
        need = waiting[number].need
        stood_in = need.handles if standing_in else None
        approval = Approval(review=review.key, by=unit.actor.name, edits=need.edits, standing_in_for=stood_in)
        seat(unit, unit.emit(unit.get(Lane, number), [lane_events.Approved(approval=approval)]))
    return chosen


def request_changes(unit: Unit, key: str, text: str, lanes: Sequence[int] = ()) -> tuple[int, ...]:
    review, chosen, _ = _reviewable(unit, key, lanes)
    _check_one(review, chosen, lanes)
    text = limits.checked(text, "request")
    unit.emit(review, [e.ChangesRequested(lanes=chosen, text=text)], lanes=chosen)
    for number in chosen:
        ripples.rework(unit, unit.get(Lane, number), Finding(message=f"{unit.actor.name} asks for changes: {text}"))
    ripples.close_if_done(unit, review)
    return chosen


def ask(unit: Unit, key: str, text: str, lanes: Sequence[int] = ()) -> tuple[int, ...]:
    """Put a question to a lane's agent, which answers with a run as evidence."""
    review = unit.get(Review, key)
    chosen = review.choose(tuple(lanes))
    permissions.stands_in(unit.actor, review, unit.settings)
    _check_one(review, chosen, lanes)
    for number in chosen:
        asked = e.Asked(number=len(review.exchanges) + 1, lane=number, text=limits.checked(text, "question"))
        review = unit.emit(review, [asked], lanes=[number])
    return chosen


def record_reply(unit: Unit, key: str, number: int, text: str, commands: Sequence[CommandRun]) -> None:
    review = unit.get(Review, key)
    exchange = review.exchanges[number - 1]
    if exchange.replied is None:
        unit.emit(review, [e.Replied(number=number, text=text, commands=tuple(commands))], lanes=[exchange.asked.lane])


def report_unreachable(unit: Unit, key: str, people: Sequence[str]) -> None:
    """A face could not reach these people, say because their Slack account is deactivated."""
    review = unit.get(Review, key)
    if new := tuple(name for name in people if name in review.opened.to and name not in review.unreachable):
        unit.emit(review, [e.Unreachable(people=new)])
        for lane in (unit.get(Lane, number) for number in review.waiting):
            unit.emit(lane, lane.note(f"{', '.join(new)} cannot be reached for {review.key}. An admin may stand in."))


def seat(unit: Unit, lane: Lane) -> None:
    """Put the lane in the reviews that it still needs, and in no other."""
    ripples.leave_reviews(unit, lane, staying=[_join(unit, lane, need).key for need in gate.open_needs(lane)])


def _join(unit: Unit, lane: Lane, need: Need) -> Review:
    theirs = (r for r in unit.live(Review) if r.opened.to == need.people and (need.people or _same_handles(r, need)))
    review = next(theirs, None)
    if review is None:
        key, remind_at = f"R{unit.next_number(Review)}", asking.reminder_time(unit)
        review = unit.create(
            Review, e.Opened(review=key, to=need.people, handles=need.handles, remind_at=remind_at), by=RELAY
        )
    present = review.waiting.get(lane.number)
    if present and present.need.edits == need.edits:
        return review
    tests = lane.last_check("relay", "test")
    joined = e.Joined(lane=lane.number, prompt=lane.prompt[:2000], author=lane.author, need=need, tests=tests)
    return unit.emit(review, [joined], by=RELAY, lanes=lane.concerns)


def _same_handles(review: Review, need: Need) -> bool:
    return review.opened.handles == need.handles


def _reviewable(unit: Unit, key: str, lanes: Sequence[int]) -> tuple[Review, tuple[int, ...], bool]:
    review = unit.get(Review, key)
    chosen = review.choose(tuple(dict.fromkeys(lanes)))
    standing_in = permissions.stands_in(unit.actor, review, unit.settings)
    if standing_in:
        chosen = chosen if lanes else review.stranded_lanes
        permissions.check_stranded(review, chosen)
    authors = tuple(review.waiting[lane].author for lane in chosen)
    strictness.check(unit, authors, "a review")
    return review, chosen, standing_in


def _check_one(review: Review, chosen: Sequence[int], named: Sequence[int]) -> None:
    if len(chosen) > 1 and not named:
        raise Refused("which_lane", f"{review.key} holds lanes {', '.join(map(str, chosen))}. Say which lane you mean.")
