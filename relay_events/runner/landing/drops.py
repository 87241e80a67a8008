"""Notices when a reset or a force push takes a landed lane off the base, and when its change is there again."""

from dataclasses import dataclass

from relay_events.aggregates.landing import LandingIntended
from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import drops
from relay_events.git import history
from relay_events.git.repo import Repo
from relay_events.log.journal import Journal
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views
from relay_events.runner.landing.reverts import find_reverts
from relay_events.runner.services import Bases, ResultWriter

MOST_LANES = 2000
MOST_REWRITES = 5
"""Of the commits that took the place of a lane's, this many of the oldest are searched for its change."""


@dataclass
class DropDetector:
    """Compares the landed lanes with the base."""

    repo: Repo
    snapshots: Snapshots
    views: Views
    journal: Journal
    writer: ResultWriter
    bases: Bases

    def __post_init__(self) -> None:
        self.accounted_tip: str | None = None
        """The base's tip at the last comparison."""

    def detect(self, tip: str) -> bool:
        """Bring the log into line with the base, if others have moved it to `tip`. True if a lane has left it."""
        if tip == self.accounted_tip:
            return False
        # The log is read before the base, so that a landing in between is not missed on it.
        landed, repo, base = self.snapshots.landings(MOST_LANES), self.repo, self.bases.current
        tip, gone = base.tip() if landed else tip, False
        commits = [each.commit for each in landed]
        if _off_base(repo, commits, tip) and base.remote:
            tip = base.tip(fetch=True)  # Another machine may have landed them since this one fetched.
        missing = _off_base(repo, commits, tip)
        for number, commit, dropped, _ in landed:
            if commit not in missing:
                if dropped:
                    self.writer.record(drops.record_found, number, commit)
            elif self._branch_of(number) == base.branch:
                if found := self._rewritten(number, commit, tip):
                    self.writer.record(drops.record_found, number, found)
                elif not dropped and not (repo.common_dir / "shallow").exists():
                    self.writer.record(drops.record_dropped, number, base.branch, tip)
                    gone = True
        on_base = [each for each in landed if each.commit not in missing]
        reverting = {lane.number for lane in self.snapshots.live(Lane) if lane.reverts and lane.pull_request}
        gone |= find_reverts(repo, self.writer, on_base, tip, reverting)
        self.accounted_tip = tip
        return gone

    def _branch_of(self, number: int) -> str | None:
        intents = [entry["data"]["branch"] for entry in self.views.events(lane=number, types=[LandingIntended])]
        request = self.snapshots.get(Lane, number).pull_request
        return request.offer.base if request and not intents else next(reversed(intents), None)

    def _rewritten(self, number: int, commit: str, tip: str) -> str | None:
        """Find a commit on the base that names the lane (a rebase) or holds its change (a squash)."""
        repo, landed = self.repo, self.snapshots.get(Lane, number).outcome.commit or commit
        since = [f"^{commit}"] if repo.resolve(commit) else []
        named = ("-F", "--all-match", f"--grep=Relay-Lane: {number}", f"--grep=Relay-Log: {self.journal.log_id()}:")
        for entry in repo.git.fields("log", "-z", "--no-show-signature", "--format=%H%n%B", *named, tip, *since, "--"):
            if number in history.lanes_named(entry):
                return entry.partition("\n")[0]
        if (parent := repo.resolve(f"{landed}^")) is None:
            return None
        for other in dict.fromkeys((*(repo.first_parent_commits(commit, tip) if since else [])[:MOST_REWRITES], tip)):
            merged = repo.merge(repo.commit(repo.tree(other), [parent], "Stand in for the base"), landed)
            if not merged.conflicts and merged.tree == repo.tree(other):
                return other
        return None


def _off_base(repo: Repo, commits: list[str], tip: str) -> set[str]:
    """Return the commits that are not in the history of `tip`, or not in this repository at all."""
    if not commits:
        return set()
    lines = "".join(f"{commit}\n" for commit in commits).encode()
    beyond = set(repo.git("rev-list", "--ignore-missing", "--stdin", f"^{tip}", stdin=lines).split())
    kinds = repo.git("cat-file", "--batch-check", stdin=lines).split("\n")
    return {commit for commit, kind in zip(commits, kinds, strict=True) if commit in beyond or "missing" in kind}
