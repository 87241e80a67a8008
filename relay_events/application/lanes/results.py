"""Records what a stage's run brought, and moves the lane as the policy says."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import cast

from owners.codeowners import CodeOwners
from relay_events.agents.protocol import Report
from relay_events.aggregates.base import Actor
from relay_events.aggregates.decision.events import Exhibit
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as e
from relay_events.aggregates.records import STAGE_OF, Check, Work
from relay_events.aggregates.run import Run, RunFinished
from relay_events.aggregates.terms import AgentStage, Finding
from relay_events.application import runs
from relay_events.application.decisions import asking
from relay_events.application.lanes import check_notes, dependents, disputes
from relay_events.application.unit_of_work import Unit
from relay_events.policy import handoff, turns

LONGEST_BACKOFF = 900


@dataclass(frozen=True)
class AgentResult:
    """`work` is what a builder left, whether or not it reported. `wrote` are files that a reader changed.

    `risky` says that Relay has found a loss in the lane's diff. An `obstacle` is what the builder left that can neither
    land nor be dropped. `exhibits` has a list for each of the report's questions.
    """

    finished: RunFinished
    codeowners: CodeOwners
    report: Report | None = None
    work: Work | None = None
    wrote: Sequence[str] = ()
    exhibits: Sequence[Sequence[Exhibit]] = ()
    retry_after: float | None = None
    risky: bool = False
    notes: Sequence[str] = ()
    obstacle: str | None = None


def record_base(unit: Unit, run: str, based: e.BranchUpdated) -> bool:
    """False when the run has been abandoned meanwhile."""
    opened = unit.get(Run, run)
    if opened.live:
        unit.emit(unit.get(Lane, opened.concerns[0]), [based])
    return opened.live


def record_agent(unit: Unit, run: str, result: AgentResult) -> None:
    if not runs.finish(unit, run, result.finished):
        return
    lane = unit.get(Lane, unit.get(Run, run).concerns[0])
    if result.work:
        lane = unit.emit(lane, lane.step(run, result.work))
    if result.risky or handoff.touches_risk(lane.paths, unit.settings):
        lane = unit.emit(lane, lane.flag())
    lane = unit.emit(lane, lane.note(*result.notes))
    if result.obstacle and result.report and result.report.verdict == "pass":
        unit.emit(lane, handoff.block(lane, "cannot_commit", result.obstacle))
    elif result.wrote:
        _reader_wrote(unit, lane, run, result.wrote)
    elif result.report is None:
        _no_report(unit, lane, result)
    else:
        _take_report(unit, lane, run, result.report, result)


def record_check(
    unit: Unit, run: str, check: Check, codeowners: CodeOwners, *, notes: Sequence[str] = (), risky: bool = False
) -> None:
    """Relay's own check at Test, or its start of the product for a review."""
    if not runs.finish(unit, run, RunFinished(outcome="done")):
        return
    lane = unit.get(Lane, unit.get(Run, run).concerns[0])
    flagged, noted = lane.flag() if risky else [], [*check_notes.of(unit, lane, check), *lane.note(*notes)]
    lane = unit.emit(lane, [*flagged, e.WorkChecked(check=check), *noted])
    if check.result == "passed":
        unit.emit(lane, handoff.after_pass(lane, unit.settings))
    elif check.result == "inconclusive":
        # It goes on from Test, since a lane takes up a mended base only there.
        back = [e.WorkHandedOff(to="check")] if check.stage == "review" else []
        unit.emit(lane, [*handoff.inconclusive(lane, check, lane.build.base), *back])
    elif "CONFLICT" in check.codes:
        lane = unit.emit(lane, [e.WorkSentBack(to="build", findings=check.findings)])
        unit.emit(lane, handoff.block(lane, "conflict", check.summary))
    elif turns.came_with_the_base(lane, check):
        unit.emit(lane, [e.WorkSentBack(to="build", findings=check.findings)])
    elif not disputes.put(unit, lane, disputes.of_checks(lane, check.findings), codeowners):
        unit.emit(lane, handoff.send_back(lane, check.findings, unit.settings.limits))


def record_behind(unit: Unit, run: str) -> None:
    """The lane was to be checked on the newer base, but conflicts with it. That costs it no round."""
    if runs.finish(unit, run, RunFinished(outcome="done")):
        finding = Finding(message="The base has moved and is merged in. Resolve the conflicts, keeping both intents.")
        lane = unit.get(Lane, unit.get(Run, run).concerns[0])
        unit.emit(lane, [e.WorkSentBack(to="build", findings=(finding,), catch_up=True)])


def backoff_seconds(delays: int, retry_after: float | None) -> float:
    return max(retry_after, 1) if retry_after is not None else min(15 * 2 ** min(delays, 10), LONGEST_BACKOFF)


def _no_report(unit: Unit, lane: Lane, result: AgentResult) -> None:
    outcome, message = result.finished.outcome, result.finished.message or "The agent gave no report."
    if outcome == "rate_limit":
        until = unit.now + timedelta(seconds=backoff_seconds(lane.effort.delays, result.retry_after))
        unit.emit(lane, [e.LaneDelayed(until=until, reason=f"{message} The next try is at {until:%H:%M:%S} UTC.")])
    elif outcome == "budget":
        unit.emit(lane, handoff.over_budget(lane))
    elif outcome != "stopped":
        unit.emit(lane, handoff.block(lane, f"agent_{outcome}", f"At {STAGE_OF[lane.phase].title()}: {message}"))


def _reader_wrote(unit: Unit, lane: Lane, run: str, paths: Sequence[str]) -> None:
    cause = f"The {lane.phase} agent may only read, but changed {', '.join(paths[:5])}. Its report does not count."
    finding = Finding(code="REVIEWER_WROTE", message=cause, path=paths[0])
    check = Check(stage=STAGE_OF[lane.phase], by="relay", result="failed", summary=cause, run=run, findings=(finding,))
    unit.emit(lane, [e.WorkChecked(check=check), *handoff.block(lane, "reviewer_wrote", cause)])


def _take_report(unit: Unit, lane: Lane, run: str, report: Report, result: AgentResult) -> None:
    agent = Actor(kind="agent", name=lane.phase)
    reported = e.AgentReported(
        stage=cast(AgentStage, "review" if lane.phase == "second" else lane.phase),
        run=run,
        verdict=report.verdict,
        summary=report.summary,
        claims=report.claims,
        disputes=report.disputes,
        message=report.commit if lane.phase == "build" else None,
    )
    lane = unit.emit(
        lane, [reported, *lane.note(*report.notes), *lane.assume(lane.phase, *report.assumptions)], by=agent
    )
    lane = unit.emit(lane, lane.flag(*report.irreversible) if report.irreversible else [], by=agent)
    if report.verdict == "ask" and report.question:
        asked = [question.plain for question in report.questions]
        asking.ask_for_agent(unit, lane, asked, result.codeowners, result.exhibits)
    elif report.answer:
        dependents.end_unbuilt(unit, unit.emit(lane, [e.PromptAnswered(answer=report.answer)], by=agent))
    elif report.lanes:
        asking.ask_to_split(unit, lane, report.lanes, report.summary)
    elif lane.phase == "plan":
        _take_plan(unit, lane, report, agent)
    elif lane.phase == "build":
        _take_build(unit, lane, report, result.codeowners)
    else:
        _take_judgement(unit, lane, run, report, agent)


def _take_plan(unit: Unit, lane: Lane, report: Report, agent: Actor) -> None:
    if report.verdict != "pass":
        unit.emit(lane, handoff.block(lane, "unplannable", f"The plan agent cannot plan this: {report.summary}"))
        return
    planned, *onward = handoff.after_plan(lane, report.contract, unit.settings)
    unit.emit(lane, [planned], by=agent)
    unit.emit(lane, onward)
    after = dependents.doing(unit, report.contract.after if report.contract else ())
    if cycle := [other for other in after if dependents.would_cycle(unit, lane.number, other)]:
        cause = f"Its contract waits for lane {cycle[0]}, so they would wait for each other. A retry drops that wait."
        unit.emit(lane, handoff.block(lane, "cycle", cause))
    elif gone := [other for other in after if unit.get(Lane, other).ending == "cancelled"]:
        dependents.block_behind(unit, lane, gone[0])
    dependents.queue(unit, lane, [other for other in after if other not in cycle])


def _take_build(unit: Unit, lane: Lane, report: Report, codeowners: CodeOwners) -> None:
    """Disputes of Relay's own findings wait for its next check; those of a reviewer's go to a person now."""
    if report.verdict != "pass" and not report.disputes:
        unit.emit(lane, handoff.send_back(lane, report.findings, unit.settings.limits, rejected=True))
        return
    lane = unit.emit(lane, handoff.after_pass(lane, unit.settings))
    disputes.put(unit, lane, disputes.of_reviewers(lane), codeowners)


def _take_judgement(unit: Unit, lane: Lane, run: str, report: Report, agent: Actor) -> None:
    passed = report.verdict == "pass"
    check = Check.model_validate(
        {
            "stage": STAGE_OF[lane.phase],
            "by": lane.phase,
            "result": "passed" if passed else "failed",
            "summary": report.summary,
            "step": len(lane.build.steps) or None,
            "run": run,
            "findings": report.findings,
            "scorecard": report.scorecard,
        }
    )
    unit.emit(lane, [e.WorkChecked(check=check)], by=agent)
    if passed:
        unit.emit(lane, [*handoff.notes_on(lane, check), *handoff.after_pass(lane, unit.settings)])
    else:
        rejected = report.verdict == "reject"
        unit.emit(lane, handoff.send_back(lane, check.findings, unit.settings.limits, rejected=rejected))
