"""Carries a branch that a person works on to and from the remote."""

from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.errors import RelayError
from relay_events.git.branch import Branch
from relay_events.git.repo import Repo
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.changes.steps import span
from relay_events.runner.services import CurrentSettings


@dataclass
class TakenBranch:
    """Publishes a taken lane's branch, and finds people's branches by name."""

    repo: Repo
    settings: CurrentSettings
    leaks: LeakGuard

    def publish(self, lane: Lane, name: str) -> str | None:
        """Put the branch at the lane's head, here and on the remote. Returns the remote, if there is one."""
        base, head = span(lane)
        Branch(self.repo, name).move(head)
        if remote := self.settings().land.remote:
            there = self.on_remote(name)
            if there and not self.repo.is_ancestor(there, head):
                cause = f"The remote's branch {name} has commits that the lane lacks, so Relay leaves it alone."
                raise RelayError("branch_taken", f"{cause} Give that branch another name there.")
            self.leaks.check_push(lane, head, there, base)
            self.repo.remotes.push(remote, f"{head}:refs/heads/{name}", force_with_lease=there or "")
        return remote

    def withdraw(self, name: str, tip: str) -> None:
        """Delete the remote's branch, if it is still at `tip`."""
        if remote := self.settings().land.remote:
            self.repo.remotes.delete_branch(remote, name, tip)

    def on_remote(self, name: str) -> str | None:
        """Fetch the remote's branch of that name, and return its commit."""
        remote = self.settings().land.remote
        if not remote:
            return None
        return self.repo.remotes.fetch_one(remote, f"refs/heads/{name}", f"refs/remotes/{remote}/{name}")

    def here(self, name: str) -> str | None:
        return self.repo.targets(ref := f"refs/heads/{name}").get(ref)
