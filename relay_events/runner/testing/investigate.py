"""Runs the check that an Investigate offers, as often as it says."""

from relay_events.aggregates.decision import Decision
from relay_events.aggregates.decision.events import CheckRan
from relay_events.application.decisions import open_cards
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job
from relay_events.runner.services import Bases, ResultWriter
from relay_events.runner.testing.benches import Benches
from relay_events.runner.worktrees.shell import SetupFailed, ShellResult


def investigate(snapshots: Snapshots, writer: ResultWriter, bases: Bases, benches: Benches, job: Job) -> None:
    decision = snapshots.get(Decision, job.task.key)
    offered, ran = decision.question.check, list[ShellResult]()
    assert offered is not None
    try:
        with benches.at(job, decision.raised.commit or bases.current.tip(), next(iter(decision.concerns), 0)) as run:
            while len(ran) < offered.runs and not (ran and ran[-1].could_not_run):
                ran.append(run(offered.command))
    except SetupFailed as failure:
        event = CheckRan(result="inconclusive", summary=str(failure), runs=(failure.ran.record,))
    else:
        event = _tally(ran)
    writer.record(open_cards.record_investigation, decision.key, job.run_id, event)


def _tally(ran: list[ShellResult]) -> CheckRan:
    runs, failed = tuple(each.record for each in ran), sum(not each.passed for each in ran)
    if ran[-1].could_not_run:
        return CheckRan(result="inconclusive", summary=f"Run {len(ran)} {ran[-1].ending}.", runs=runs)
    of = f"of {len(ran)} run{'s' if len(ran) > 1 else ''}"
    if failed:
        return CheckRan(result="failed", summary=f"{failed} {of} failed.", runs=runs)
    return CheckRan(result="passed", summary=f"{len(ran)} {of} passed.", runs=runs)
