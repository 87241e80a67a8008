"""Owners' reviews."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.records import Approval, CommandRun, Need, Requirement
from relay_events.aggregates.review import Diffs, Given, Review
from relay_events.aggregates.review import events as e
from relay_events.application import limits
from relay_events.application.decisions import asking
from relay_events.application.decisions import commands as decisions
from relay_events.application.lanes import commands as steering
from relay_events.application.lanes import dependents
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy import gate, permissions
from relay_events.projections.cards import review_card


class Covered(NamedTuple):
    """The lanes that an approval covers, and those that it leaves waiting since the person had not read them."""

    lanes: tuple[int, ...]
    unread: tuple[int, ...]


def approve(
    unit: Unit,
    key: str,
    lanes: Sequence[int] = (),
    shown: str | None = None,
    read: Diffs | None = None,
    *,
    must_have_looked: bool = False,
) -> Covered:
    """Approve the named lanes, or all that wait, as far as the person has `read` them. It waits in the undo window.

    With neither `shown` nor `read`, they have read what they last had printed. Only a script need never have looked.
    """
    unit.actor.check_not_spoken("approves")
    review, chosen, standing_in = _reviewable(unit, key, lanes)
    permissions.check_not_held(unit.actor, review)
    if read is None and shown is None:
        read = review.viewed.get(unit.actor.name)
        if read is None and must_have_looked:
            cause = f"You have not looked at {review.key} here, and lanes can join it at any time."
            raise Refused("stale_card", f"{cause} Run `relay show {review.key}`, then approve.")
    unread = tuple(n for n in chosen if read is not None and (n, review.waiting[n].need.diff) not in read.items())
    decisions.check_shown(review_card(review), shown)
    if not (chosen := tuple(lane for lane in chosen if lane not in unread)):
        cause = f"Lane {unread[0]} joined {review.key} or changed after you looked, so nothing is approved."
        raise Refused("stale_card", f"{cause} Look at it again, then answer.")
    if returning := [lane for lane in chosen if lane in review.returning]:
        first = f"{review.returning[returning[0]]} has asked for changes to lane {returning[0]}."
        raise Refused("already_answered", f"{first} It can be approved if that is undone, or once it comes back.")
    already = {n for given in review.pending if given.by.name == unit.actor.name for n in review.covered_by(given)}
    if new := tuple(lane for lane in chosen if standing_in or lane not in already):
        seen = replace(review, items={n: item for n, item in review.items.items() if n not in unread})
        approved = e.ReviewApproved(
            lanes=new,
            shown=decisions.keep_shown(unit, review_card(seen), None),
            standing_in=standing_in,
            number=review.given + 1,
            release_at=decisions.window_end(unit),
        )
        unit.emit(review, [approved], lanes=new)
    return Covered(chosen, unread)


def request_changes(
    unit: Unit, key: str, text: str, lanes: Sequence[int] = (), shown: str | None = None
) -> tuple[int, ...]:
    """Once it has waited in the undo window, the request becomes a requirement of these lanes."""
    review, chosen, _ = _reviewable(unit, key, lanes)
    _check_one(review, chosen, lanes)
    requested = e.ChangesRequested(
        lanes=chosen,
        text=limits.checked(text, "request"),
        shown=decisions.keep_shown(unit, review_card(review), shown),
        number=review.given + 1,
        release_at=decisions.window_end(unit),
    )
    unit.emit(review, [requested], lanes=chosen)
    return chosen


def undo(unit: Unit, key: str, given_at: datetime | None = None) -> Given:
    """Take back the actor's last approval or request, or the one `given_at` that time. An admin may undo anybody's."""
    review = unit.get(Review, key)
    pending = [given for given in review.pending if given_at in (None, given.at)]
    if not pending:
        cause = f"Nothing in {review.key} is in its undo window."
        raise Refused(
            "too_late" if review.given else "not_answered", f"{cause} Tell the lane what you want, or add a new one."
        )
    own = [given for given in pending if given.by.name == unit.actor.name]
    permissions.check_may_undo(unit.actor, replace(review, pending=tuple(pending)), unit.settings)
    given = (own or pending)[-1]
    dependents.close_if_done(unit, unit.emit(review, [e.ReviewUndone(number=given.number)], lanes=list(given.needs)))
    return given


def release(unit: Unit, key: str, passed: datetime | None = None) -> None:
    """Give the lanes all that has waited out its undo window. `passed` is a window's end that the runner has timed."""
    review = unit.get(Review, key)
    while (given := review.next_release) and (given.release_at <= unit.now or given.release_at == passed):
        unit.emit(review, [e.ReviewReleased(number=given.number)], lanes=list(given.needs))
        for number, need in given.needs.items():
            lane = unit.get(Lane, number)
            if given.changes:
                steering.request_changes(unit, lane, given.changes, review.key, given.by)
            elif lane.live:
                stood_in = need.handles if given.standing_in else None
                approval = Approval(review=review.key, by=given.by.name, edits=need.edits, standing_in_for=stood_in)
                seat(unit, unit.emit(lane, [lane_events.EditsApproved(approval=approval)], by=given.by))
        review = unit.fresh(review)
    dependents.close_if_done(unit, review)


def record_view(unit: Unit, key: str, diffs: Diffs) -> None:
    """Remember what an owner had printed, so that a later approval covers no more than that."""
    review, name = unit.get(Review, key), unit.actor.name
    may_give = name in (*review.opened.to, *unit.settings.directory.with_role("admin"))
    if review.live and may_give and review.viewed.get(name) != diffs:
        unit.emit(review, [e.ReviewViewed(diffs=diffs)], lanes=())


def ask(unit: Unit, key: str, text: str, lanes: Sequence[int] = ()) -> tuple[int, ...]:
    """Put a question to a lane's agent, which answers with a run as evidence."""
    review = unit.get(Review, key)
    chosen = review.choose(tuple(lanes))
    permissions.check_may_review(unit.actor, review, unit.settings)
    _check_one(review, chosen, lanes)
    for number in chosen:
        asked = e.OwnerAsked(number=len(review.exchanges) + 1, lane=number, text=limits.checked(text, "question"))
        review = unit.emit(review, [asked], lanes=[number])
    return chosen


def record_reply(unit: Unit, key: str, number: int, text: str, commands: Sequence[CommandRun]) -> None:
    review = unit.get(Review, key)
    exchange = review.exchanges[number - 1]
    if exchange.replied is None:
        unit.emit(
            review, [e.AgentReplied(number=number, text=text, commands=tuple(commands))], lanes=[exchange.asked.lane]
        )


def report_unreachable(unit: Unit, key: str, people: Sequence[str]) -> None:
    """A face could not reach these people, say because their Slack account is deactivated."""
    review = unit.get(Review, key)
    if new := tuple(name for name in people if name in review.opened.to and name not in review.unreachable):
        unit.emit(review, [e.OwnersUnreachable(people=new)])
        for lane in (unit.get(Lane, number) for number in review.waiting):
            away = f"{', '.join(new)} cannot be reached for {review.key}. An admin may stand in."
            unit.emit(lane, lane.note(away, problem=True))


def seat(unit: Unit, lane: Lane) -> None:
    """Put the lane in the reviews that it still needs, and in no other."""
    dependents.leave_reviews(unit, lane, staying=[_join(unit, lane, need).key for need in gate.open_needs(lane)])


def _join(unit: Unit, lane: Lane, need: Need) -> Review:
    theirs = (each for each in unit.live(Review) if each.opened.to == need.people)
    review = next((each for each in theirs if need.people or each.opened.handles == need.handles), None)
    if review is None:
        key, remind_at = f"R{unit.next_number(Review)}", asking.reminder_time(unit)
        review = unit.create(
            Review, e.ReviewOpened(review=key, to=need.people, handles=need.handles, remind_at=remind_at), by=RELAY
        )
    present = review.waiting.get(lane.number)
    if present and present.need.edits == need.edits:
        return review
    joined = e.LaneJoined(
        lane=lane.number,
        prompt=lane.prompt[:2000],
        author=lane.author,
        co_authors=lane.co_authors,
        need=need,
        tests=lane.last_check("relay", "test"),
        requests=_scored(lane),
        assumptions=lane.inputs.assumptions,
    )
    return unit.emit(review, [joined], by=RELAY, lanes=lane.concerns)


def _scored(lane: Lane) -> tuple[Requirement, ...]:
    """Owners' requests for changes, each with what the review agent made of it."""
    check = lane.last_check("review")
    scores = {score.requirement: score for score in check.scorecard} if check else {}
    by_id = {added.id: scores.get(number) for number, added in lane.numbered.items()}
    return tuple(each.model_copy(update={"score": by_id.get(each.id)}) for each in lane.requests)


def _reviewable(unit: Unit, key: str, lanes: Sequence[int]) -> tuple[Review, tuple[int, ...], bool]:
    review = unit.get(Review, key)
    chosen = review.choose(tuple(dict.fromkeys(lanes)))
    standing_in = permissions.check_may_review(unit.actor, review, unit.settings)
    if standing_in:
        chosen = chosen if lanes else review.stranded_lanes
        permissions.check_stranded(review, chosen)
    authors = tuple(name for lane in chosen for name in (review.waiting[lane].author, *review.waiting[lane].co_authors))
    permissions.check_consent(unit.actor, authors, "a review", unit.settings, unit.project)
    return review, chosen, standing_in


def _check_one(review: Review, chosen: Sequence[int], named: Sequence[int]) -> None:
    if len(chosen) > 1 and not named:
        raise Refused("which_lane", f"{review.key} holds lanes {', '.join(map(str, chosen))}. Say which lane you mean.")
