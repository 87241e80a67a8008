"""Lanes that collide go back to Build one at a time, so that each resolves its conflict once.

The lane that was sent back holds the turn on the paths in conflict, for as long as it moves without a person.
"""

from collections.abc import Iterable, Sequence

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.policy.due import lane_status

_COLLISIONS = frozenset(("FAIL_MIGRATION_ORDER", "FAIL_NAME_CASE"))


def overlap(paths: Iterable[str], contested: Sequence[str]) -> str | None:
    """The first contested path that these paths touch. One that ends in a slash stands for a whole folder."""
    touched = {*paths, *(path[: end + 1] for path in paths for end, char in enumerate(path) if char == "/")}
    return next((path for path in contested if path in touched), None)


def holder(lane: Lane, others: Iterable[Lane], contested: Sequence[str] = ()) -> Lane | None:
    """The lane whose turn it is on a path that this one changes, or on one of `contested`."""
    if lane.waits.skips_turn:
        return None
    holders = (other for other in others if other.waits.turn and other.number != lane.number and _moves(other))
    return next((other for other in holders if overlap((*lane.paths, *contested), other.waits.turn)), None)


def about_to_land(lane: Lane, others: Iterable[Lane], contested: Sequence[str]) -> Lane | None:
    """A lane at the gate whose landing would make the same conflict anew."""
    ready = (other for other in others if other.phase == "land" and lane_status(other).state == "running")
    return next((other for other in ready if other.number != lane.number and overlap(other.paths, contested)), None)


def came_with_the_base(lane: Lane, check: Check) -> bool:
    """Whether the lane's last check found only collisions, after a catch-up, of which its builder had not heard."""
    caught_up = bool(lane.build.steps) and lane.build.steps[0].work.parent != lane.build.base
    heard = {finding.message for earlier in lane.proof.checks[:-1] for finding in earlier.findings}
    news = (each.code in _COLLISIONS and each.message not in heard for each in check.findings)
    return (
        caught_up
        and bool(check.findings)
        and all(news)
        and _COLLISIONS.isdisjoint(lane.proof.checks[-2].codes if lane.proof.checks[1:] else ())
    )


def reason(lane: Lane, ahead: Lane) -> str:
    path = overlap(lane.paths, ahead.waits.turn or ahead.paths) or "the same files"
    return f"Waits for its turn behind lane {ahead.number}, which also changes {path}."


def _moves(lane: Lane) -> bool:
    """An open pull request counts: until it is merged, the others would only resolve the same conflict again."""
    now = lane_status(lane)
    return now.state == "running" or now.waits_for in ("provider", "pull_request")
