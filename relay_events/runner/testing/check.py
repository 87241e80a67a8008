"""Checks a lane at Test: the builder's claims against the diff, then the project's tests. No model is asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import Claims, Finding
from relay_events.application.lanes import results
from relay_events.checks.claims.check import check_claims
from relay_events.checks.local_paths import Folders, local_paths
from relay_events.diff import FileChange
from relay_events.git.repo import Repo
from relay_events.policy.exemptions import combined_contract
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.changes.conflicts import newer_base, unresolved_conflicts
from relay_events.runner.changes.leaks import LeakGuard
from relay_events.runner.changes.losses import find_losses
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, CurrentSettings, Machine, ResultWriter
from relay_events.runner.testing.benches import Benches
from relay_events.runner.testing.grounds import find_grounds
from relay_events.runner.testing.trial import Trial, join_checks, unrunnable
from relay_events.runner.worktrees.shell import SetupFailed
from relay_events.settings_file import FILE_NAME
from relay_events.stopping import Stopped

MOST_FINDINGS = 50


@dataclass
class LaneChecker:
    """Does the task `check`."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    machine: Machine
    writer: ResultWriter
    bases: Bases
    benches: Benches
    leaks: LeakGuard
    commit_sync: CommitSync

    def check_lane(self, job: Job) -> None:
        lane, checks = self.snapshots.get(Lane, job.task.key), self.settings().checks
        if based := newer_base(self.repo, self.bases, lane) if lane.build.behind else None:
            if based.conflicts and based.base != lane.build.base:
                self.writer.record(results.record_behind, job.run_id)
                return
            self.commit_sync.share_head(job, lane.number, based.head)
            if not self.writer.record(results.record_base, job.run_id, based):
                raise Stopped
            lane = self.snapshots.get(Lane, lane.number)
        base, head = span(lane)
        changes = self.repo.changes(base, head)
        found = find_losses(self.repo, base, changes, checks.irreversible)
        risky = lane.proof.risky or bool(found.losses)
        if lane.effort.retries or lane.tree == lane.effort.last_failed_tree:
            self.benches.forget_failures()
        if findings := unresolved_conflicts(self.repo, lane) or (
            *self.leaks.findings(lane, base, changes),
            *_false_claims(self.repo, lane, changes),
            *self._local_paths(lane, changes),
        ):
            summary = " ".join(finding.message for finding in findings[:3])
            check = Check(stage="test", by="relay", result="failed", summary=summary, findings=findings[:MOST_FINDINGS])
        else:
            try:
                check = self._run(job, lane, risky)
            except SetupFailed as failure:
                check = unrunnable("test", failure)
        if check.result == "passed" and not (risky or check.flaky or lane.is_plain_revert):
            trial = Trial(self.repo, self.settings, self.benches, job, "test", head, base, [lane])
            check = check.model_copy(update={"grounds": find_grounds(trial, changes)})
        check = check.model_copy(
            update={"run": job.run, "step": len(lane.build.steps) or None, "tree": self.repo.tree(head)}
        )
        notes = (
            [f"New table {name}, in {path}." for path, name in found.added_tables] if check.result == "passed" else []
        )
        self.writer.record(results.record_check, job.run_id, check, self.bases.codeowners(), notes=notes, risky=risky)

    def _run(self, job: Job, lane: Lane, risky: bool) -> Check:
        checks, claims, (base, head) = self.settings().checks, lane.build.claims or Claims(), span(lane)
        trial = Trial(self.repo, self.settings, self.benches, job, "test", head, base, [lane])
        check = trial.tests_and_lint(checks.quick or checks.test, claimed_pass=bool(claims.tests_pass))
        if check.result == "passed" and risky and checks.heavy:
            check = join_checks(check, trial.tests(checks.heavy), "The heavy check: ")
        claimed = [line for line in dict.fromkeys(claims.commands) if line not in (checks.test, checks.quick)]
        if check.result != "passed" or not (claimed or checks.preview):
            return check

        with self.benches.at(job, head, lane.number) as run:
            ran = [run(line) for line in claimed]
            preview = [run(checks.preview)] if checks.preview else []
        unverified = "The builder says that `{}` works, but Relay's own run of it {}."
        failed = ((unverified.format(each.record.command, each.ending), each.record) for each in ran if not each.passed)
        found = [Finding(code="FAIL_UNVERIFIED_RUNTIME", message=text, evidence=it.output) for text, it in failed]
        findings = _unwaived(lane, found)
        update: dict[str, object] = {
            "commands": (*check.commands, *(each.record for each in ran + preview)),
            "pictures": tuple(picture for each in preview for picture in each.pictures),
        }
        if findings:
            update |= {"result": "failed", "summary": findings[0].message, "findings": findings}
        return check.model_copy(update=update)

    def _local_paths(self, lane: Lane, changes: Sequence[FileChange]) -> tuple[Finding, ...]:
        def base_names(path: str) -> bool:
            return any(name != FILE_NAME for name, _, _ in self.repo.grep(span(lane)[0], path))

        folder, top = self.machine.folder.resolve(), self.repo.git.fields("ls-tree", "-z", "--name-only", span(lane)[0])
        state, code = folder.parent if self.machine.worker else folder, [name for name in top if name != FILE_NAME]
        folders = Folders(self.machine.checkout.resolve(), state, folder / "worktrees", code)
        return _unwaived(lane, list(local_paths(changes, folders, base_names)))


def _false_claims(repo: Repo, lane: Lane, changes: Sequence[FileChange]) -> tuple[Finding, ...]:
    if lane.is_plain_revert:
        return ()
    findings = check_claims(
        changes, lane.build.claims or Claims(), combined_contract([lane]), partial(repo.files_with, span(lane)[1])
    )
    return _unwaived(lane, findings)


def _unwaived(lane: Lane, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if not any(waiver.covers(finding) for waiver in lane.proof.waivers))
