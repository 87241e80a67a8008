"""Pushes a lane's gated commit to its pull request, and finds it again on the base."""

from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.pull_request import Offer, PullRequest
from relay_events.errors import RelayError
from relay_events.forges.terms import Pull
from relay_events.git.repo import Repo
from relay_events.runner.changes.collisions import case_clashes, migration_clashes
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.services import Bases, CurrentSettings
from relay_events.settings_file import FILE_NAME


@dataclass
class RemoteBranch:
    """Does a pull request's git work on the remote."""

    repo: Repo
    settings: CurrentSettings
    bases: Bases
    leaks: LeakGuard

    def push(self, lane: Lane, request: PullRequest) -> None:
        """Push the offer by lease, and only over a commit of Relay's own."""
        commit, there = request.offer.commit, self.fetch(lane, f"refs/heads/{lane.branch}")
        if there == commit:
            return
        if there and not request.offer_of(there) and there not in (step.work.commit for step in lane.build.steps):
            cause = f"The remote's branch {lane.branch} has commits that are not Relay's, so Relay leaves it alone."
            mend = "Give the branch another name there."
            if request.pushed:
                mend = f"Put it back to {request.pushed[:12]}, or merge it by hand, which counts as outside the gate."
            raise RelayError("branch_taken", f"{cause} {mend}")
        self.leaks.check_push(lane, commit, there, request.offer.parent)
        self.repo.remotes.push(self._remote(), f"{commit}:refs/heads/{lane.branch}", force_with_lease=there or "")

    def fetch(self, lane: Lane, ref: str) -> str | None:
        """Fetch a ref and return its commit, if the remote has that ref."""
        return self.repo.remotes.fetch_one(self._remote(), ref, f"refs/relay/offers/{lane.number}/remote")

    def outdated(self, lane: Lane, offered: Offer, *, behind: bool) -> str | None:
        """Say why the offer will not do on today's base. `behind` means that the forge wants it up to date."""
        repo, tip = self.repo, self.bases.named(offered.base).tip(fetch=True)
        if tip == offered.parent:
            return None
        merged = repo.merge(tip, offered.commit)
        if merged.conflicts:
            return "The base has moved, and conflicts with it."
        if repo.edit_digests(tip, merged.tree) != offered.edits:
            return "The base has moved, and the diff that would land is no longer the gated one."
        clashes = migration_clashes(repo, lane, tip, merged.tree)
        if found := clashes or case_clashes(repo, lane.paths, tip, merged.tree):
            return f"The base has moved. {found[0].message}"
        if repo.read(tip, FILE_NAME) != repo.read(offered.parent, FILE_NAME):
            return f"The base's {FILE_NAME} has changed."
        return "The base has moved, and the forge merges only what is up to date." if behind else None

    def landed_commit(self, request: PullRequest, pull: Pull) -> str | None:
        """Find the commit by which a merged pull request reached the base, by content if the forge names none."""
        repo, base = self.repo, self.bases.named(request.offer.base)
        tip = base.tip(fetch=True)
        if pull.merge_commit_sha and base.contains(pull.merge_commit_sha):
            return pull.merge_commit_sha
        if repo.resolve(pull.head) is None:
            return None
        for commit in repo.first_parent_commits(self.source(request, pull.head).parent, tip):
            parent = repo.resolve(f"{commit}^")
            if parent and repo.merge(parent, pull.head).tree == repo.tree(commit) != repo.tree(parent):
                return commit
        return None

    def source(self, request: PullRequest, head: str) -> Offer:
        """Find the offer that a head is, or that somebody added to; failing that, the last one pushed."""
        repo = self.repo
        here = (each for each in reversed(request.offers) if repo.resolve(each.commit) and repo.resolve(head))
        grown_from = (each for each in here if repo.is_ancestor(each.commit, head))
        return request.offer_of(head) or next(grown_from, None) or request.offer_of(request.pushed) or request.offer

    def _remote(self) -> str:
        return self.settings().land.remote or ""
