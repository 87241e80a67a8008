"""A release: a range of commits, and the lanes that landed in it."""

from collections.abc import Callable
from dataclasses import dataclass

from relay_events.aggregates.lane.events import LaneLanded
from relay_events.errors import Refused
from relay_events.git import history, lineage
from relay_events.git.repo import Repo
from relay_events.projections.views import Views


@dataclass(frozen=True)
class Release:
    """`lanes` landed in it, as they were or rewritten. `outside` are commits that no lane landed as."""

    name: str
    old: str | None
    new: str
    commits: list[str]
    lanes: list[int]
    outside: list[str]


def release(repo: Repo, views: Views, log: str | None, name: str, locate: Callable[[str], str] = str) -> Release:
    """Work out a range's commits and lanes.

    `A..B` as in git, with HEAD for a missing B. `B` alone is everything up to B. `log` is the log's id.

    `locate` gives the revision that each end stands for.
    """
    git = history.whole_repository(repo.git)
    start, dots, end = name.strip().rpartition("..")
    if (dots and not start) or start.endswith(".") or not (dots or end):
        raise Refused("bad_range", f"{name!r} is not a range of commits. Give one such as v1.0..v1.1.")
    old, new = _commit(repo, start, locate) if dots else None, _commit(repo, end or "HEAD", locate)
    commits = lineage.between(git, old, new)
    if not commits:
        raise Refused("empty_range", f"There is no commit in {name}. Put the older revision first.")
    entries = views.events(types=[LaneLanded])
    landed = {entry["data"]["commit"]: entry["lanes"][0] for entry in entries if entry["data"]["commit"]}
    outside = [commit for commit in lineage.between(git, old, new, first_parent=True) if commit not in landed]
    lanes = {landed[commit] for commit in commits if commit in landed}
    for commit in lineage.read(git, outside):
        if f"Relay-Log: {log}:" in commit.message:  # A lane's number alone could be another log's.
            lanes |= history.lanes_named(commit.message)
    return Release(name.strip(), old, new, commits, [lane for lane in landed.values() if lane in lanes], outside)


def _commit(repo: Repo, rev: str, locate: Callable[[str], str]) -> str:
    if commit := repo.resolve(locate(rev)):
        return commit
    raise Refused("bad_revision", f"{rev!r} names no commit that Relay has. Give a tag, a branch or a hash.")
