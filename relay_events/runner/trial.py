"""Tries a commit with a test command, and turns the verdict into a check with its raw evidence."""

from collections.abc import Callable

from relay_events.aggregates.records import Check, CommandRun, Stage
from relay_events.aggregates.terms import Finding
from relay_events.checks.verdicts import SuiteRun, Verdict, judge
from relay_events.runner.benches import Benches, BuildFailed
from relay_events.runner.job import Job
from relay_events.runner.setup import SetupFailed

MOST_NAMES = 50


def trial(
    benches: Benches,
    job: Job,
    stage: Stage,
    line: str,
    *,
    commit: str,
    base: str,
    lane: int,
    claimed_pass: bool = False,
    build: str | None = None,
    rerun: bool = True,
) -> Check:
    """Without `rerun` a failure is believed at once, which is enough for a search whose result is tried again."""
    commands: list[CommandRun] = []
    bad_reports: dict[str | None, None] = {}

    def on_commit(go: int) -> SuiteRun:
        ran = benches.test(job, commit, line, lane, go=go, build=build)
        commands.append(ran.record)
        bad_reports[ran.bad_report] = None
        return ran.suite

    def on_base() -> SuiteRun | None:
        try:
            return benches.test(job, base, line, lane, build=build).suite
        except (SetupFailed, BuildFailed):
            return None

    try:
        first = on_commit(1)
        verdict = judge(first, lambda: on_commit(2) if rerun else first, on_base, claimed_pass)
        if verdict.result == "failed" and "{junit_dir}" in line and _never_starts(first, on_base):
            verdict = Verdict("inconclusive", message="The test command fails without a report, on the base too.")
    except (SetupFailed, BuildFailed) as failure:
        return unrunnable(stage, failure)
    findings = (Finding(code=code, message=verdict.message, evidence=commands[-1].output) for code in verdict.codes)
    return Check(
        stage=stage,
        by="relay",
        result=verdict.result,
        summary=" ".join(filter(None, (verdict.message, *bad_reports))),
        findings=tuple(findings),
        commands=tuple(commands),
        flaky=verdict.flaky[:MOST_NAMES],
        failing_on_base=verdict.failing_on_base[:MOST_NAMES],
    )


def _never_starts(run: SuiteRun, on_base: Callable[[], SuiteRun | None]) -> bool:
    """The suite is broken as a whole, and was before: sending the lane back would only use up its rounds."""
    before = on_base() if run.tests is None and run.exit_code else None
    return before is not None and before.tests is None and before.exit_code == run.exit_code


def unrunnable(stage: Stage, failure: SetupFailed | BuildFailed) -> Check:
    """A build that fails is the lane's fault. A set-up that fails says nothing about the lane."""
    record = failure.ran.record
    check = Check(stage=stage, by="relay", result="inconclusive", summary=str(failure), commands=(record,))
    if isinstance(failure, SetupFailed) or failure.ran.could_not_run:
        return check
    finding = Finding(code="FAIL_BUILD", message=str(failure), evidence=record.output)
    return check.model_copy(update={"result": "failed", "findings": (finding,)})
