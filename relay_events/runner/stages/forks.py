"""Builds one option of a Pick on a branch of its own, tests it and pictures it; later, puts the branches away."""

from collections.abc import Callable
from dataclasses import dataclass

from relay_events.agents.protocol import Fork
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision.events import ForkBuilt
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check, Work
from relay_events.aggregates.run import RunFinished
from relay_events.application import runs
from relay_events.application.decisions import open_cards
from relay_events.application.lanes.results import backoff_seconds
from relay_events.git.branch import Branch, retire_branches
from relay_events.git.repo import Repo
from relay_events.policy import handoff
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job, Postponed
from relay_events.runner.services import CurrentSettings, Machine, ResultWriter
from relay_events.runner.stages.build import BuildOutput, BuildRun
from relay_events.runner.testing.benches import Benches
from relay_events.runner.testing.trial import Trial, unrunnable
from relay_events.runner.worktrees.pool import WorktreePool
from relay_events.runner.worktrees.shell import SetupFailed
from relay_events.runner.worktrees.unfinished import UnfinishedWork
from relay_events.runner.worktrees.workspace import Workspace


@dataclass
class ForkBuilder:
    """Does the tasks `fork` and `close_forks`."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    machine: Machine
    writer: ResultWriter
    benches: Benches
    unfinished_in: Callable[[Workspace], UnfinishedWork]
    new_build: Callable[[Job, Workspace], BuildRun]
    commit_sync: CommitSync
    pool: WorktreePool

    def build_fork(self, job: Job) -> Postponed | None:
        decision, number = self.snapshots.get(Decision, job.task.key), int(job.task.detail)
        with self.pool.hold(_folder(decision, number)) as workspace:
            try:
                later = self._build(job, decision, workspace)
            finally:
                self.unfinished_in(workspace).secure()
            if later is None:
                self.pool.record_saved(workspace, self.pool.release(workspace))
        if later is None and self.machine.worker:
            self._put_away(self.snapshots.get(Lane, decision.concerns[0]), decision, number)
        return later

    def _build(self, job: Job, decision: Decision, workspace: Workspace) -> Postponed | None:
        number, unfinished = int(job.task.detail), self.unfinished_in(workspace)
        lane, option = self.snapshots.get(Lane, decision.concerns[0]), decision.option(number)
        branch, head = _branch(lane, decision, number), span(lane)[1]
        budget = handoff.budget(lane, self.settings().limits)
        finished, work, report, left = RunFinished(outcome="budget"), None, None, BuildOutput()
        check = _unbuilt("The lane has spent its budget.")
        try:
            if budget is not None:
                unfinished.secure()
                self.pool.open_at(workspace, head, branch)
                workspace.set_up(job, head, lane.number)
                fork = Fork(key=option.key or str(number), label=option.label, detail=option.detail)
                unfinished.resume(job.run_id, head, branch)
                building = self.new_build(job, workspace)
                outcome, finished = building.run(lane, budget, attempt=1, fork=fork, feedback=())
                if outcome.failure in ("rate_limit", "stopped"):
                    self.writer.record(runs.finish, job.run_id, finished)
                    return Postponed(backoff_seconds(job.tries, outcome.retry_after), soon=True)
                report = outcome.report
                work, left = building.commit(lane, report)
                if work:
                    work = work.model_copy(update={"message": report and report.commit})
                    self.commit_sync.share(job, lane.number, work.commit)
                built = report is not None and report.verdict == "pass" and not left.obstacle
                check = (
                    self._try(job, lane, work)
                    if built
                    else _unbuilt(left.obstacle or (report.summary if report else outcome.message))
                )
        except SetupFailed as failure:
            finished, check = RunFinished(outcome="done"), unrunnable("test", failure)
        declared, notes = (report.irreversible, report.notes) if report else ((), ())
        event = ForkBuilt(
            option=number,
            run=job.run_id,
            branch=branch,
            work=work,
            check=check,
            declared=declared,
            notes=(*notes, *left.notes),
            assumptions=report.assumptions if report else (),
        )
        self.writer.record(open_cards.record_fork, decision.key, finished, event)
        return None

    def close_forks(self, job: Job) -> None:
        decision = self.snapshots.get(Decision, job.task.key)
        lane = self.snapshots.get(Lane, decision.concerns[0])
        for number in range(1, len(decision.question.options) + 1):
            with self.pool.hold(_folder(decision, number)) as workspace:
                self.pool.record_saved(workspace, self.pool.release(workspace))
            self._put_away(lane, decision, number)
        self.writer.record(open_cards.record_forks_closed, decision.key)

    def _put_away(self, lane: Lane, decision: Decision, number: int) -> None:
        """Delete the branch, unless a person has it checked out. Its commit stays under refs/relay/forks/."""
        branch = Branch(self.repo, _branch(lane, decision, number))
        if tip := branch.read()[0]:
            retire_branches(self.repo, [(branch, tip, tip)], f"refs/relay/forks/{decision.key}/{number}")

    def _try(self, job: Job, lane: Lane, work: Work | None) -> Check:
        """Test and picture an option. One that changes nothing is the lane as it stands, and is tried as such."""
        checks, (base, head) = self.settings().checks, span(lane)
        commit = work.commit if work else head
        check = Trial(self.repo, self.settings, self.benches, job, "test", commit, base, [lane]).tests(
            checks.quick or checks.test
        )
        if checks.preview is None:
            return check
        with self.benches.at(job, commit, lane.number) as run:
            preview = run(checks.preview)
        unseen = "" if preview.pictures else f" The preview made no picture: it {preview.ending}."
        commands = (*check.commands, preview.record)
        return check.model_copy(
            update={"pictures": preview.pictures, "commands": commands, "summary": check.summary + unseen}
        )


def _unbuilt(why: str) -> Check:
    return Check(stage="build", by="relay", result="failed", summary=f"This option could not be built. {why}")


def _branch(lane: Lane, decision: Decision, number: int) -> str:
    return f"{lane.branch}--{decision.key}-{decision.option(number).key or number}"


def _folder(decision: Decision, number: int) -> str:
    return f"fork-{decision.key}-{number}"
