"""Relay's own check at Test: the builder's claims against the diff, then the project's tests. No model is asked."""

from collections.abc import Sequence
from functools import partial

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Check
from relay_events.aggregates.terms import Claims, Finding
from relay_events.application.lanes import results
from relay_events.checks.claims.check import check_claims
from relay_events.checks.local_paths import Folders, local_paths
from relay_events.diff import FileChange
from relay_events.git.repo import Repo
from relay_events.policy.leave import leave_of
from relay_events.runner.changes import commit_sync
from relay_events.runner.changes.conflicts import newer_base, unresolved_conflicts
from relay_events.runner.changes.leaks import leak_findings
from relay_events.runner.changes.losses import find_losses
from relay_events.runner.changes.steps import span
from relay_events.runner.job import Job, Stopped
from relay_events.runner.testing.benches import Benches
from relay_events.runner.testing.trial import Trial, joined, unrunnable
from relay_events.runner.workplace import Workplace
from relay_events.runner.worktrees.setup import SetupFailed
from relay_events.settings_file import FILE_NAME

MOST_FINDINGS = 50


def check_lane(place: Workplace, benches: Benches, job: Job) -> None:
    lane, checks = place.snapshots.get(Lane, job.task.key), place.settings.checks
    if based := newer_base(place, lane) if lane.build.behind else None:
        if based.conflicts and based.base != lane.build.base:
            place.record(results.record_behind, job.run_id)
            return
        commit_sync.share_head(place, job, lane.number, based.head)
        if not place.record(results.record_base, job.run_id, based):
            raise Stopped
        lane = place.snapshots.get(Lane, lane.number)
    base, head = span(lane)
    changes = place.repo.changes(base, head)
    found = find_losses(place.repo, base, changes, checks.irreversible)
    risky = lane.proof.risky or bool(found.losses)
    if lane.effort.retries or lane.tree == lane.effort.last_failed_tree:
        benches.forget_failures()
    if findings := unresolved_conflicts(place.repo, lane) or (
        *leak_findings(place, lane, base, changes),
        *_false_claims(place.repo, lane, changes),
        *_local_paths(place, lane, changes),
    ):
        summary = " ".join(finding.message for finding in findings[:3])
        check = Check(stage="test", by="relay", result="failed", summary=summary, findings=findings[:MOST_FINDINGS])
    else:
        try:
            check = _run(place, benches, job, lane, risky)
        except SetupFailed as failure:
            check = unrunnable("test", failure)
    check = check.model_copy(
        update={"run": job.run, "step": len(lane.build.steps) or None, "tree": place.repo.tree(head)}
    )
    notes = [f"New table {name}, in {path}." for path, name in found.added_tables] if check.result == "passed" else []
    place.record(results.record_check, job.run_id, check, place.codeowners(), notes=notes, risky=risky)


def _false_claims(repo: Repo, lane: Lane, changes: Sequence[FileChange]) -> tuple[Finding, ...]:
    findings = check_claims(
        changes, lane.build.claims or Claims(), leave_of([lane]), partial(repo.files_with, span(lane)[1])
    )
    return _unwaived(lane, findings)


def _run(place: Workplace, benches: Benches, job: Job, lane: Lane, risky: bool) -> Check:
    checks, claims, (base, head) = place.settings.checks, lane.build.claims or Claims(), span(lane)
    trial = Trial(place, benches, job, "test", head, base, [lane])
    check = trial.tests_and_lint(checks.quick or checks.test, claimed_pass=bool(claims.tests_pass))
    if check.result == "passed" and risky and checks.heavy:
        check = joined(check, trial.tests(checks.heavy), "The heavy check: ")
    claimed = [line for line in dict.fromkeys(claims.commands) if line not in (checks.test, checks.quick)]
    if check.result != "passed" or not (claimed or checks.preview):
        return check

    with benches.at(job, head, lane.number) as run:
        ran = [run(line) for line in claimed]
        preview = [run(checks.preview)] if checks.preview else []
    unverified = "The builder says that `{}` works, but Relay's own run of it {}."
    findings = _unwaived(
        lane,
        [
            Finding(
                code="FAIL_UNVERIFIED_RUNTIME",
                message=unverified.format(each.record.command, each.ending),
                evidence=each.record.output,
            )
            for each in ran
            if not each.passed
        ],
    )
    update: dict[str, object] = {
        "commands": (*check.commands, *(each.record for each in ran + preview)),
        "pictures": tuple(picture for each in preview for picture in each.pictures),
    }
    if findings:
        update |= {"result": "failed", "summary": findings[0].message, "findings": findings}
    return check.model_copy(update=update)


def _local_paths(place: Workplace, lane: Lane, changes: Sequence[FileChange]) -> tuple[Finding, ...]:
    def base_names(path: str) -> bool:
        return any(name != FILE_NAME for name, _, _ in place.repo.grep(span(lane)[0], path))

    folder = place.folder.resolve()
    code = [name for name in place.repo.git.fields("ls-tree", "-z", "--name-only", span(lane)[0]) if name != FILE_NAME]
    folders = Folders(place.checkout.resolve(), folder.parent if place.worker else folder, folder / "worktrees", code)
    return _unwaived(lane, list(local_paths(changes, folders, base_names)))


def _unwaived(lane: Lane, findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if not any(waiver.covers(finding) for waiver in lane.proof.waivers))
