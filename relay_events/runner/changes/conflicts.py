"""Merges the base into a lane that was sent back for it, and checks that the builder resolved the conflicts."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import BranchUpdated
from relay_events.aggregates.terms import Finding
from relay_events.git.markers import mark_all, stands_in
from relay_events.git.repo import Repo
from relay_events.log.commit import storable
from relay_events.runner.changes.collisions import case_clashes, migration_clashes
from relay_events.runner.changes.steps import onto, span
from relay_events.runner.services import Bases


def newer_base(repo: Repo, bases: Bases, lane: Lane) -> BranchUpdated | None:
    """Move a lane without steps to the newest base, or merge that into one that was sent back for it."""
    if lane.build.steps and not lane.build.behind:
        return None
    tip = bases.newest_tip()
    if tip == lane.build.base:
        return BranchUpdated(base=tip, head=span(lane)[1]) if lane.build.behind else None
    if not lane.build.steps:
        return BranchUpdated(base=tip, head=tip)
    merged, unmergeable = mark_all(repo, onto(repo, lane, tip), span(lane)[0], tip, span(lane)[1])
    head = repo.commit(merged.tree, [span(lane)[1], tip], f"Lane {lane.number}: catch up with {bases.current.branch}")
    return BranchUpdated(base=tip, head=head, conflicts=merged.conflicts, unmergeable=unmergeable)


def unresolved_conflicts(repo: Repo, lane: Lane) -> tuple[Finding, ...]:
    """Find the conflict markers that are still there, or else what collides with the base without them."""
    base, head = span(lane)
    changed = repo.changed_paths(base, head) if lane.build.conflicts else []
    paths = [path for path in changed if storable(path) in lane.build.conflicts]
    stripped = (
        path for path in paths if storable(path) in lane.build.unmergeable and stands_in(repo.read(head, path) or b"")
    )
    markers = dict.fromkeys(stripped, 1) | dict(reversed(repo.conflict_markers(head, paths)))
    stays = "The merge conflict in {} is still there after Build."
    left = tuple(Finding(code="CONFLICT", message=stays.format(path), path=path, line=n) for path, n in markers.items())
    return left or (*case_clashes(repo, lane.paths, base, head), *migration_clashes(repo, lane, base, head))
