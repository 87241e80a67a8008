"""Does the tasks `gate` and `land`: chooses the lanes of a train, and keeps one lane's fault from the others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import structlog

from relay_events.aggregates.landing import Landing
from relay_events.aggregates.lane import Lane
from relay_events.application import task_failures
from relay_events.application.lanes import landings
from relay_events.errors import RelayError
from relay_events.policy import turns
from relay_events.policy.due import lane_status
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job, Postponed
from relay_events.runner.landing.move import BaseMover, TrainSplit, is_held
from relay_events.runner.landing.offers import OfferMaker
from relay_events.runner.landing.train import Train
from relay_events.runner.services import STORE_IS_AWAY, Bases, CurrentSettings, DueTasks, ResultWriter
from relay_events.runner.testing.benches import Benches
from relay_events.stopping import Stopped

LONGEST_TRAIN = 64
TURN_SECONDS = 1
log = structlog.get_logger()


def gate(snapshots: Snapshots, bases: Bases, new_train: Callable[[Job, str], Train], job: Job) -> None:
    """Assess a lane as soon as it holds both keys, so that people are asked without waiting for a train."""
    train, lane = new_train(job, bases.current.tip()), snapshots.get(Lane, job.task.key)
    cleared = train.line_up_and_gate([lane], in_train=False)
    if not cleared and lane_status(snapshots.get(Lane, lane.number)).waits_for == "review":
        train.test_base(lane)


@dataclass
class Lander:
    """Hands the lanes that are ready to `mover`, or to `offers` where lanes land by pull request."""

    snapshots: Snapshots
    settings: CurrentSettings
    writer: ResultWriter
    due: DueTasks
    benches: Benches
    new_train: Callable[[Job, str], Train]
    mover: BaseMover
    offers: OfferMaker

    def land(self, job: Job) -> Postponed | None:
        for landing in self.snapshots.live(Landing):
            return self.mover.finish(job, landing)
        ready = self.due.ready_lanes()
        lanes = sorted(self._in_turn(ready), key=lambda lane: (is_held(lane), not lane.waits.turn))[:LONGEST_TRAIN]
        if ready and not lanes:
            return Postponed(TURN_SECONDS)
        if any(lane.effort.retries for lane in lanes):
            self.benches.forget_failures()
        refused = [
            lane for lane in lanes if is_held(lane) and "FAIL_PUSH" in {c for k in lane.proof.checks for c in k.codes}
        ]
        others = [lane for lane in lanes if lane not in refused]
        return self._attempt_each(job, [others, refused] if others and refused else [lanes])

    def _in_turn(self, ready: list[Lane]) -> list[Lane]:
        """Return the lanes that may land now. The others would send the lane whose turn it is back to Build."""
        holders, offering_all = self.snapshots.holding_turns(), self.settings().land.via == "pull-request"
        # An offer moves no base, so only those that have collided wait.
        asking = (lane for lane in ready if not lane.waits.turn and (lane.awaits_turn or not offering_all))
        waits = {lane.number: (lane, ahead) for lane in asking if (ahead := turns.holder(lane, holders))}
        if news := [(lane, ahead) for lane, ahead in waits.values() if lane.waits.held != turns.reason(lane, ahead)]:
            self.writer.record(landings.wait_for_turn, news)
        return [lane for lane in ready if lane.number not in waits]

    def _attempt_each(self, job: Job, parts: Sequence[list[Lane]]) -> Postponed | None:
        waits = [self._attempt(job, part) for part in parts]
        return waits[0] if all(waits) else None

    def _attempt(self, job: Job, lanes: list[Lane]) -> Postponed | None:
        """Run one train. A fault of the machine holds it all; one of Relay's own is narrowed down to its lane."""
        for landing in self.snapshots.live(Landing):
            return self.mover.finish(job, landing)
        try:
            if (tip := self.mover.fetch_tip()) is None:
                return None
            if (land := self.settings().land).via != "pull-request":
                return self.mover.land(self.new_train(job, tip), lanes)
            moved = [self.offers.offer(job, tip, lane) for lane in lanes]
            return None if any(moved) else Postponed(land.poll_seconds)
        except TrainSplit as refused:
            # The base refused the train, and the lane at fault must hold up no other.
            return self._attempt_each(job, refused.parts)
        except RelayError as error:
            if error.code in (*STORE_IS_AWAY, "superseded"):
                raise
            return self.mover.hold(job, lanes, error.message)
        except OSError as error:
            return self.mover.hold(job, lanes, f"Relay could not do its land step: {error}.")
        except Stopped:
            raise
        except Exception as error:
            if not lanes or self.snapshots.count_live(Landing):
                raise
            if len(lanes) > 1:
                return self._attempt(job, lanes[: len(lanes) // 2])
            log.exception("Relay met a fault of its own", task=job.task)
            cause = f"Relay met a fault of its own in land: {error!r}."
            self.writer.record(task_failures.block, lanes[0].number, "internal", cause)
            return None
