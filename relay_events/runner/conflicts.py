"""Merges the base into a lane that was sent back for it, and checks that the builder resolved the conflicts."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane_events import Based
from relay_events.aggregates.terms import Finding
from relay_events.git.repo import Repo
from relay_events.log.commit import storable
from relay_events.runner.merging import onto, span
from relay_events.runner.workplace import Workplace


def newer_base(place: Workplace, lane: Lane) -> Based | None:
    """A lane without steps starts from the newest base. One with steps merges it in when it was sent back for that."""
    if lane.steps and not lane.behind:
        return None
    tip, repo = place.newest_tip(), place.repo
    if tip == lane.base:
        return Based(base=tip, head=span(lane)[1], conflicts=lane.conflicts) if lane.behind else None
    if not lane.steps:
        return Based(base=tip, head=tip)
    merged = onto(repo, lane, tip)
    head = repo.commit(merged.tree, [span(lane)[1], tip], f"Lane {lane.number}: catch up with {place.base.branch}")
    return Based(base=tip, head=head, conflicts=merged.conflicts)


def unresolved_conflicts(repo: Repo, lane: Lane) -> tuple[Finding, ...]:
    changed = repo.changed_paths(*span(lane)) if lane.conflicts else []
    paths = [path for path in changed if storable(path) in lane.conflicts]
    markers = dict(reversed(repo.conflict_markers(span(lane)[1], paths)))
    stays = "The merge conflict in {} is still there after Build."
    return tuple(Finding(code="CONFLICT", message=stays.format(path), path=path, line=n) for path, n in markers.items())
