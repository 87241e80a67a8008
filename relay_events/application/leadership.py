"""Who runs the project, and under which settings and owners."""

from collections.abc import Collection, Iterable

from owners.codeowners import CodeOwners
from relay_events.aggregates import project as e
from relay_events.aggregates.base import A
from relay_events.aggregates.decision import Decision
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane import events as lane_events
from relay_events.aggregates.run import Run
from relay_events.application import runs, task_failures
from relay_events.application.decisions import asking
from relay_events.application.unit_of_work import Unit
from relay_events.log.commit import Head
from relay_events.log.signing import SigningKey, head_text
from relay_events.policy import gate, routing


def take_over(unit: Unit, started: e.RunnerStarted, key: SigningKey) -> bool:
    """Become the runner, unless another was quicker. Whatever the last one still reports is refused."""
    this = unit.project
    if started.epoch != this.epoch + 1:
        return False
    unit.emit(this, [started.model_copy(update={"signer": key.public}), _checkpoint(unit, key)])
    for run in unit.live(Run):
        if not run.started.queued:
            task_failures.lose(unit, run, "Its runner stopped.")
        # A worker's run does not depend on the runner that queued it.
        elif not (run.claimed and runs.is_due(unit, runs.task_of(run))):
            unit.emit(run, run.abandon("Its runner stopped."))
    record_settings(unit)
    return True


def sign_head(unit: Unit, epoch: int, key: SigningKey) -> Head | None:
    """Add a checkpoint, unless the log ends with one or another runner has taken over. Returns what it signed."""
    if (this := unit.project).epoch != epoch or this.signed_to == unit.head.position:
        return None
    unit.emit(this, [_checkpoint(unit, key)])
    return unit.head


def _checkpoint(unit: Unit, key: SigningKey) -> e.LogSigned:
    signature = key.sign(head_text(unit.head.seq, unit.head.hash))
    return e.LogSigned(position=unit.head.position, signer=key.public, signature=signature)


def step_down(unit: Unit, epoch: int) -> None:
    if (this := unit.project).epoch == epoch:
        unit.emit(this, [e.RunnerStopped(epoch=epoch)])


def record_settings(unit: Unit) -> None:
    this, settings = unit.project, unit.settings
    if this.settings_digest == settings.digest:
        return
    unit.emit(this, [e.SettingsChanged(digest=settings.digest, settings=settings.for_the_log())])
    asking.reroute(unit, unit.live(Decision))
    # Owners, people or gates may have changed. An offer is withdrawn only after a look at the forge: it may be merged.
    followed = settings.land.via == "pull-request"
    _assess_afresh(unit, [lane for lane in unit.live(Lane) if not (followed and gate.on_offer(lane))])


def follow_owners(unit: Unit, codeowners: CodeOwners, only: Collection[str] | None = None) -> None:
    """Send open decisions and reviews to those who own their paths now. `only` has decisions' and lanes' streams."""
    asking.reroute(unit, _live(unit, Decision, only), codeowners)
    _assess_afresh(unit, [lane for lane in _live(unit, Lane, only) if _needs_others(unit, lane, codeowners)])


def _live(unit: Unit, kind: type[A], streams: Collection[str] | None) -> list[A]:
    if streams is None:
        return unit.live(kind)
    keys = (key for noun, _, key in (stream.partition(":") for stream in sorted(streams)) if noun == kind.noun)
    return [found for key in keys if (found := unit.get(kind, key)).live]


def _needs_others(unit: Unit, lane: Lane, codeowners: CodeOwners) -> bool:
    if not ((found := lane.proof.assessment) and found.needs):
        return False
    edits = dict.fromkeys(found.paths, "")
    now = routing.reviews_needed(edits, lane.authors, codeowners, unit.settings, found.dockerfiles)
    before, after = ({(n.handles, n.approvals, frozenset(n.edits)) for n in needs} for needs in (found.needs, now))
    return before != after


def _assess_afresh(unit: Unit, lanes: Iterable[Lane]) -> None:
    for lane in lanes:
        if lane.proof.assessment and not (lane.landing or lane.waits.questions):
            unit.emit(lane, [lane_events.WorkHandedOff(to="land")])
