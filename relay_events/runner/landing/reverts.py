"""Notices a person's own `git revert` of a landed lane, and the end of any revert."""

import re
from collections.abc import Sequence, Set

from relay_events.application.lanes import reverts
from relay_events.git.history import lanes_named
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Landed
from relay_events.runner.services import ResultWriter

_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{40,64})\b", re.MULTILINE)


def find_reverts(repo: Repo, writer: ResultWriter, landed: Sequence[Landed], tip: str, reverting: Set[int]) -> bool:
    """Bring the log into line with the reverts of these lanes, which are on the base. True if one is news.

    The commit of a lane that is still `reverting` is left to that lane's landing, which knows the reason.
    """
    if not landed:
        return False
    listing = (
        "log",
        "-z",
        "--no-show-signature",
        "--topo-order",
        "--format=%H%n%an%n%B",
        "--grep=^This reverts commit",
    )
    oldest = repo.git("merge-base", "--octopus", *(each.commit for each in landed[-50:])).strip()
    standing: dict[str, tuple[str, str]] = {}
    for entry in filter(None, repo.git.fields(*listing, tip, f"^{oldest}", "--")):
        commit, author, message = entry.split("\n", 2)
        if lanes_named(message) & reverting:
            continue
        # Newest first, so a revert that was itself reverted is known to be by now.
        for target in () if commit in standing else _REVERTS.findall(message):
            if _takes_out(repo, commit, target):
                standing.setdefault(target, (commit, author))
    for lane in landed:
        if found := standing.get(lane.commit):
            if not lane.reverted_at:
                writer.record(reverts.record_found, lane.number, *found)
        elif (at := lane.reverted_at) and (at in standing or not (repo.resolve(at) and repo.is_ancestor(at, tip))):
            writer.record(reverts.record_undone, lane.number)
    return any(lane.commit in standing and not lane.reverted_at for lane in landed)


def _takes_out(repo: Repo, commit: str, target: str) -> bool:
    """Whether nothing of `target` is left to revert after `commit`. A message alone proves nothing."""
    if (parent := repo.resolve(f"{target}^")) is None:
        return False
    merged = repo.replay(target, parent, commit)
    if merged.conflicts:  # The person resolved these, so it is enough that they changed them.
        return set(merged.conflicts) <= set(repo.changed_paths(f"{commit}^", commit))
    return merged.tree == repo.tree(commit)
