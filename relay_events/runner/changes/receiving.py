"""Takes into a lane what no builder writes: a person's commits, or the revert of a landed lane."""

from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import BranchUpdated, Revert
from relay_events.aggregates.lane.parts import Incoming
from relay_events.aggregates.terms import CommitMessage
from relay_events.application.lanes import by_hand, manual_edits, reverts
from relay_events.errors import Refused, RelayError
from relay_events.git import history
from relay_events.git.markers import mark_all
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.branches import LaneBranches
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.steps import describe_step, span
from relay_events.runner.changes.taken_branch import TakenBranch
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, EvidenceKeeper, ResultWriter


@dataclass
class Receiver:
    """Does the task `receive`."""

    repo: Repo
    snapshots: Snapshots
    writer: ResultWriter
    evidence: EvidenceKeeper
    bases: Bases
    commit_sync: CommitSync
    branches: LaneBranches
    taken_branch: TakenBranch

    def receive(self, job: Job) -> None:
        lane = self.snapshots.get(Lane, job.task.key)
        if (incoming := lane.waits.incoming) is None:
            return
        if lane.build.head is None:
            self.branches.clear_for(lane)
        if incoming.revert:
            self._revert(job, lane, incoming.revert)
            return
        if incoming.commit and not self.commit_sync.fetch_missing(lane.number, incoming.commit):
            cause = (
                f"The commit {incoming.commit[:12]} of {incoming.branch} is not on the machine that runs the project."
            )
            raise RelayError("commits_missing", f"{cause} Push that branch, and fetch it there.")
        message = self._bring(job, lane, incoming) if incoming.brought else None
        if lane.build.head and not incoming.brought:
            self._take_back(job, lane, incoming)
        if (lane := self.snapshots.get(Lane, lane.number)).build.steps:
            self.commit_sync.share_head(job, lane.number, span(lane)[1])
        self.writer.record(by_hand.record_received, job.run_id, lane.number, message)

    def _bring(self, job: Job, lane: Lane, incoming: Incoming) -> CommitMessage | None:
        """Start the lane where the branch left the base, which is only read. Returns a lone commit's message."""
        name, newest = incoming.branch, self.bases.newest_tip()
        tip = incoming.commit or self.taken_branch.on_remote(name) or self.taken_branch.here(name)
        base = start_of(self.repo, name, tip, newest, self.bases.current.branch)
        assert tip is not None
        self.writer.record(by_hand.record_start, lane.number, base)
        self.branches.take_commits(self.snapshots.get(Lane, lane.number), tip, None, job.run_id, or_by=incoming.by)
        if self.repo.resolve(f"{tip}^") != base:
            return None
        subject, _, body = history.commits(self.repo.git, [tip])[0].message.strip().partition("\n")
        return CommitMessage(subject=subject, body=body.strip()) if subject else None

    def _take_back(self, job: Job, lane: Lane, incoming: Incoming) -> None:
        """Take the giver's own commit, unless the remote has gone on from it. The branch here is taken up anyway."""
        self.branches.take_up(lane, job.run_id)
        pushed, start = self.taken_branch.on_remote(incoming.branch), incoming.handed_out
        own = incoming.commit or self.taken_branch.here(incoming.branch)
        superseded = own in (None, start) or (own and pushed and self.repo.is_ancestor(own, pushed))
        if tip := (pushed or own) if superseded else own:
            self.branches.take_commits(self.snapshots.get(Lane, lane.number), tip, start, job.run_id)
        if pushed and (
            pushed == start or self.repo.is_ancestor(pushed, span(self.snapshots.get(Lane, lane.number))[1])
        ):
            self.taken_branch.withdraw(incoming.branch, pushed)
        elif pushed:
            note = f"The remote's {incoming.branch} stays: it has commits, up to {pushed[:12]}, that were not given."
            self.writer.record(manual_edits.record_note, lane.number, note)

    def _revert(self, job: Job, lane: Lane, revert: Revert) -> None:
        repo, tip = self.repo, self.bases.newest_tip()
        reverted = self.snapshots.get(Lane, revert.lane)
        commit = reverted.outcome.commit or ""
        if (parent := repo.resolve(f"{commit}^")) is None:
            raise RelayError(
                "commits_missing", f"The commit {commit[:12]}, which lane {revert.lane} landed, is not here."
            )
        merged, whole = mark_all(repo, repo.replay(commit, parent, tip), commit, tip, parent)
        if merged.tree == repo.tree(tip):
            self.writer.record(reverts.record_needless, lane.number)
            return
        made = repo.commit(merged.tree, [tip], f"Lane {lane.number}: revert lane {revert.lane}")
        # A forge's merge commit is named after the pull request, and says nothing of the change.
        request = reverted.pull_request if repo.resolve(f"{commit}^2") else None
        [named] = history.commits(repo.git, [(request and repo.resolve(request.offer.commit)) or commit])
        subject = named.message.partition("\n")[0]
        message = CommitMessage(subject=f'Revert "{subject}"', body=f"This reverts commit {commit}.\n\n{revert.reason}")
        based = BranchUpdated(base=tip, head=tip, conflicts=merged.conflicts, unmergeable=whole)
        work = describe_step(repo, self.evidence, tip, tip, made, lane.branch)
        self.commit_sync.share(job, lane.number, made)
        self.writer.record(reverts.record_made, job.run_id, lane.number, based, work, message)


def start_of(repo: Repo, name: str, tip: str | None, base: str, base_name: str) -> str:
    """Find where a branch that a person brings left the base, or say why it cannot be a lane."""
    if tip is None:
        raise Refused("unknown_branch", f"There is no branch {name}, here or on the remote.")
    if (start := repo.merge_base(tip, base)) is None:
        raise Refused("unrelated_branch", f"The branch {name} shares no history with the base.")
    if repo.tree(start) == repo.tree(tip):
        raise Refused("empty_branch", f"The branch {name} changes nothing that the base lacks.")
    own = repo.resolve(f"refs/heads/{base_name}") if name != base_name else None
    if own and (shared := repo.merge_base(tip, own)) and not repo.is_ancestor(shared, base):
        cause = f"The branch {name} starts from commits on your {base_name} that are not pushed, and would land them."
        raise Refused(
            "unpushed_base", f"{cause} Push them, or run `git rebase --onto {start[:12]} {shared[:12]} {name}`."
        )
    return start
