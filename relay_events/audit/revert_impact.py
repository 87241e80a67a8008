"""What a person should know before a lane is reverted: what built on it, and what no revert undoes."""

from typing import NamedTuple

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import LaneLanded
from relay_events.checks.irreversible.migrations import recognise
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views


class BuiltOn(NamedTuple):
    """A later lane that came `after` the reverted one, or changed the same `files`."""

    lane: int
    prompt: str
    landed: bool
    after: bool
    files: list[str]


class RevertImpact(NamedTuple):
    built_on: list[BuiltOn]
    conflicts: list[str]
    not_undone: list[str]


def revert_impact(repo: Repo, views: Views, lane: Lane, tip: str) -> RevertImpact:
    snapshots, paths = Snapshots(views.database), set(lane.landed_paths)
    landing = next(views.events(lane=lane.number, types=[LaneLanded]))
    later = [snapshots.get(Lane, e["lanes"][0]) for e in views.events(after=landing["position"], types=[LaneLanded])]
    built_on = [
        BuiltOn(other.number, other.prompt, not other.live, other.depends_on(lane.number), sorted(shared))
        for other in (*later, *snapshots.live(Lane))
        if not (other.outcome.is_gone or other.reverts == lane.number)
        and ((shared := paths.intersection(other.landed_paths)) or other.depends_on(lane.number))
    ]
    commit = lane.outcome.commit or ""
    conflicts = repo.replay(commit, parent, tip).conflicts if (parent := repo.resolve(f"{commit}^")) else ()
    return RevertImpact(built_on, list(conflicts), [*_losses(lane), *_migrations(repo, lane)])


def _losses(lane: Lane) -> list[str]:
    part = lane.proof.assessment.irreversible if lane.proof.assessment else None
    return [f"What was lost stays lost: {loss.message}" for loss in (part.losses if part else ())]


def _migrations(repo: Repo, lane: Lane) -> list[str]:
    commit = lane.outcome.commit or ""
    found = (path for path in lane.landed_paths if repo.resolve(commit) and recognise(path, repo.read(commit, path)))
    return [
        f"Wherever the migration {path} has run, its effect stays. A revert changes only the file." for path in found
    ]
