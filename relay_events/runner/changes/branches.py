"""Takes people's commits on a lane's branch into the lane, and puts the branches of ended lanes away."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import BranchUpdated
from relay_events.application import task_failures
from relay_events.application.lanes import manual_edits
from relay_events.errors import RelayError
from relay_events.git.branch import Branch, moved_branches, retire_branches
from relay_events.git.markers import mark_all
from relay_events.git.repo import Repo
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.steps import describe_step, span
from relay_events.runner.services import Bases, EvidenceKeeper, ResultWriter


@dataclass
class LaneBranches:
    """Keeps each lane's git branch and its steps in agreement."""

    repo: Repo
    snapshots: Snapshots
    writer: ResultWriter
    evidence: EvidenceKeeper
    bases: Bases
    commit_sync: CommitSync

    def clear_for(self, lane: Lane) -> None:
        """Set aside a branch that has the lane's name before its first run. It may be from another log."""
        branch = Branch(self.repo, lane.branch)
        if tip := branch.read()[0]:
            if not self.repo.is_ancestor(tip, self.bases.current.tip()):
                self.repo.set_ref(saved := f"refs/relay/saved/{lane.branch.removeprefix('relay/')}/{tip[:12]}", tip)
                note = f"A branch {lane.branch} was there before this lane began. Its commits are saved as {saved}."
                self.writer.record(manual_edits.record_note, lane.number, note)
            branch.accept(tip)

    def take_up_all(self, lanes: Sequence[Lane]) -> bool:
        """Whether any of the lanes has got a new step, or is blocked by commits that cannot be one."""
        moved = moved_branches(self.repo, [lane.branch for lane in lanes]) if lanes else ()
        steered = False
        for lane in (lane for lane in lanes if lane.branch in moved and lane.live and not lane.landing):
            try:
                # A head that another machine made is fetched first.
                steered |= self.commit_sync.fetch_missing(lane.number, lane.build.head) and self.take_up(lane)
            except RelayError as error:
                if error.code != "diff_too_large":
                    raise
                self.writer.record(task_failures.block, lane.number, error.code, error.message)
                steered = True
        return steered

    def take_up(self, lane: Lane, during: str | None = None) -> bool:
        """Make a step of what people have committed on the branch. Any run of the lane but `during` is abandoned."""
        branch = Branch(self.repo, lane.branch)
        tip, placed = branch.read()
        if tip is None or tip == placed or lane.build.head is None:
            return False
        taken = self.take_commits(lane, tip, placed, during)
        if taken is not False:
            branch.accept(tip)
        return bool(taken)

    def take_commits(
        self, lane: Lane, tip: str, placed: str | None, during: str | None, or_by: str = ""
    ) -> bool | None:
        """Make a step of people's commits from `placed` to `tip`. None if there are none; False if the lane moved on.

        With `or_by`, commits that only agents made count too, as that person's.
        """
        repo, (base, head), newest = self.repo, span(lane), self.bases.current.tip()
        by = tuple(f"{name} <{email}>" for name, email in Branch(repo, lane.branch).authors(tip, placed, head, newest))
        if not (by := by or ((or_by,) if or_by and tip != head else ())):
            return None
        commit, conflicts, whole = tip, tuple[str, ...](), tuple[str, ...]()
        if not repo.is_ancestor(head, tip):
            # They amended or rebased, or the lane went on while they had the branch.
            start = placed or repo.merge_base(tip, head) or base
            merged, whole = mark_all(repo, repo.replay(start, tip, head), start, tip, head)
            commit, conflicts = repo.commit(merged.tree, [head, tip], f"Lane {lane.number}: take up"), merged.conflicts
        shared = repo.merge_base(tip, newest)
        if shared and repo.is_ancestor(base, shared):
            base = shared
        based = BranchUpdated(
            base=base,
            head=head,
            conflicts=(*lane.build.conflicts, *conflicts),
            unmergeable=(*lane.build.unmergeable, *whole),
        )
        work = describe_step(self.repo, self.evidence, base, head, commit, lane.branch)
        return bool(self.writer.record(manual_edits.record_commits, lane, based, work, by, during))

    def retire(self, lane: Lane) -> str | None:
        """Move an ended lane's branch to refs/relay/, where it answers to the same name. Says why if it has to stay."""
        repo, branch = self.repo, Branch(self.repo, lane.branch)
        tip, placed = branch.read()
        if not (last := (lane.build.head and lane.build.head != tip and repo.resolve(lane.build.head)) or tip):
            return None
        authors = []
        if tip and tip not in (placed, lane.build.head):
            authors = branch.authors(tip, placed, lane.build.head, self.bases.current.tip())
        if not authors and retire_branches(repo, [(branch, tip, last)]):
            return None
        repo.set_ref(kept := f"refs/relay/last/{lane.branch.removeprefix('relay/')}", last)
        if authors:
            names = ", ".join(name for name, _ in authors)
            why = f"it has commits by {names} that the lane did not take up before it ended"
            return f"The branch {lane.branch} stays: {why}."
        return f"The branch {lane.branch} stays as it is while it is checked out. The lane's work is {kept}."

    def drop_side_branch(self, lane: Lane) -> None:
        """Delete the branch on which an ended lane was taken, unless it is checked out or has commits of its own."""
        branch = Branch(self.repo, lane.side_branch)
        tip, placed = branch.read()
        if not (tip and placed) or branch.is_checked_out():
            return
        held = (placed, *(step.work.commit for step in lane.build.steps))
        if any(self.repo.resolve(commit) and self.repo.is_ancestor(tip, commit) for commit in held):
            self.repo.swap_refs({branch.ref: None, branch.placed: None}, {branch.ref: tip})

    def retire_untouched(self, lanes: Sequence[Lane]) -> bool:
        """Retire all the branches at once if each is where its lane left it, and otherwise none."""
        moves = [
            (Branch(self.repo, lane.branch), lane.build.head, lane.build.head) for lane in lanes if lane.build.head
        ]
        return len(moves) == len(lanes) and retire_branches(self.repo, moves)

    def retire_ended(self) -> None:
        """Retire the branches that had to stay when their lanes ended. One that a person made again is theirs."""
        for ref in self.repo.refs("refs/heads/relay"):
            found = re.match(r"refs/heads/relay/(\d{1,9})-", ref)
            lane = self.snapshots.find(Lane, found[1]) if found else None
            if lane and lane.outcome.tidied and ref == f"refs/heads/{lane.side_branch}":
                self.drop_side_branch(lane)
            ended = lane and lane.outcome.tidied and ref == f"refs/heads/{lane.branch}"
            if lane and ended and not self.repo.refs(f"refs/{lane.branch}"):
                self.retire(lane)
