"""Gates and lands lanes: assesses each, tests them together, records the intent, and moves the base once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import structlog

from relay_events.aggregates.landing import Car, Landing
from relay_events.aggregates.lane import Lane
from relay_events.application import task_failures
from relay_events.application.lanes import landings
from relay_events.errors import RelayError
from relay_events.git.repo import Repo
from relay_events.policy import turns
from relay_events.policy.due import lane_status
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.changes.commit_sync import CommitSync
from relay_events.runner.job import Job, Postponed, Stopped
from relay_events.runner.landing.commits import LandingCommits
from relay_events.runner.landing.drops import DropDetector
from relay_events.runner.landing.offers import OfferMaker
from relay_events.runner.landing.train import GatedLane, PlacedLane, Train
from relay_events.runner.services import (
    STORE_IS_AWAY,
    Bases,
    CurrentSettings,
    DueTasks,
    Machine,
    ResultWriter,
)
from relay_events.runner.testing.benches import Benches
from relay_events.runner.worktrees.cleanup import LANDING_REF
from relay_events.runner.worktrees.pool import WorktreePool

LONGEST_TRAIN = 64
LONGEST_WAIT = 300
TURN_SECONDS = 1
log = structlog.get_logger()


class _TrainSplit(Exception):
    """The landing was given up, and these parts of its train are to be tried one after the other."""

    def __init__(self, *parts: list[Lane]) -> None:
        self.parts = parts


@dataclass
class Lander:
    """Does the tasks `gate` and `land`."""

    repo: Repo
    snapshots: Snapshots
    settings: CurrentSettings
    machine: Machine
    writer: ResultWriter
    bases: Bases
    due: DueTasks
    benches: Benches
    new_train: Callable[[Job, str], Train]
    commit_sync: CommitSync
    pool: WorktreePool
    commits: LandingCommits
    drops: DropDetector
    offers: OfferMaker

    def gate(self, job: Job) -> None:
        """Assess a lane as soon as it holds both keys, so that people are asked without waiting for a train."""
        train, lane = self.new_train(job, self.bases.current.tip()), self.snapshots.get(Lane, job.task.key)
        cleared = train.line_up_and_gate([lane], in_train=False)
        if not cleared and lane_status(self.snapshots.get(Lane, lane.number)).waits_for == "review":
            train.test_base(lane)

    def land(self, job: Job) -> Postponed | None:
        for landing in self.snapshots.live(Landing):
            return self._finish(job, landing)
        ready = self.due.ready_lanes()
        lanes = sorted(self._in_turn(ready), key=lambda lane: (_is_held(lane), not lane.waits.turn))[:LONGEST_TRAIN]
        if ready and not lanes:
            return Postponed(TURN_SECONDS)
        if any(lane.effort.retries for lane in lanes):
            self.benches.forget_failures()
        refused = [
            lane for lane in lanes if _is_held(lane) and "FAIL_PUSH" in {c for k in lane.proof.checks for c in k.codes}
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

    def _attempt(self, job: Job, lanes: list[Lane]) -> Postponed | None:
        """Run a train, and split it if the base refuses it, so that the lane at fault holds up no other."""
        try:
            return self._attempt_whole(job, lanes)
        except _TrainSplit as parted:
            return self._attempt_each(job, parted.parts)

    def _attempt_each(self, job: Job, parts: Sequence[list[Lane]]) -> Postponed | None:
        waits = [self._attempt(job, part) for part in parts]
        return waits[0] if all(waits) else None

    def _attempt_whole(self, job: Job, lanes: list[Lane]) -> Postponed | None:
        """Run one train. A fault of the machine holds it all; one of Relay's own is narrowed down to its lane."""
        for landing in self.snapshots.live(Landing):
            return self._finish(job, landing)
        try:
            tip = self.bases.current.tip(fetch=True)
            return None if self.drops.detect(tip) else self._run_train(self.new_train(job, tip), job, lanes)
        except RelayError as error:
            if error.code in (*STORE_IS_AWAY, "superseded"):
                raise
            return self._hold(job, lanes, error.message)
        except OSError as error:
            return self._hold(job, lanes, f"Relay could not do its land step: {error}.")
        except (Stopped, _TrainSplit):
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

    def _run_train(self, train: Train, job: Job, lanes: list[Lane]) -> Postponed | None:
        if self.settings().land.via == "pull-request":
            moved = [self.offers.offer(train, lane) for lane in lanes]
            return None if any(moved) else Postponed(self.settings().land.poll_seconds)
        later = None
        # Tests take longest, so the gate, the commits and some of a long train's tidying are done while they run.
        with ThreadPoolExecutor(1) as background:
            while placed := train.line_up(lanes):
                if (stuck := self._in_the_way(train.base, placed)) is not None:
                    self.writer.record(landings.hold, [stuck[0]], stuck[1])
                    lanes, later = [lane for lane in lanes if lane.number != stuck[0].number], Postponed(2)
                    continue
                test = partial(train.test, placed[-1].commit, placed[-1].lane)
                early = background.submit(test) if all(car.lane.proof.assessment for car in placed) else None
                coupled = train.pass_gate(placed)
                if len(coupled) < len(placed):
                    lanes = [car.lane for car in coupled]
                    continue
                testing, cars = early or background.submit(test), self._commits(train.base, coupled)
                for car in coupled if len(coupled) > self.machine.parallel else ():
                    if not testing.done():
                        self.pool.free(f"lane-{car.lane.number}")
                if (check := testing.result()).result != "passed":
                    lanes = train.split(coupled)
                    continue
                self.writer.record(landings.record_passes, [car.lane for car in coupled], check)
                landing = self._intend(job, train.base, coupled, cars)
                return self._finish(job, landing, [car.lane for car in coupled]) if landing else None
        return later

    def _in_the_way(self, base: str, cars: list[PlacedLane]) -> tuple[Lane, str] | None:
        """Find the first lane that would harm the person's checkout. It waits, and the others go on."""
        if self.bases.current.obstacle(base, cars[-1].commit) is None:
            return None
        return next(((car.lane, why) for car in cars if (why := self.bases.current.obstacle(base, car.commit))), None)

    def _commits(self, old: str, coupled: list[GatedLane]) -> list[Car]:
        cars, log_head = list[Car](), self.commits.log_head()
        for each in coupled:
            cars.append(self.commits.landing_commit(each.lane, cars[-1].commit if cars else old, each.tree, log_head))
        return cars

    def _intend(self, job: Job, old: str, coupled: list[GatedLane], cars: list[Car]) -> Landing | None:
        self.repo.set_ref(LANDING_REF, cars[-1].commit)
        # A standby then finishes this very move, so that a late push from here can only do the same.
        self.commit_sync.share(job, cars[-1].lane, cars[-1].commit)
        assessments = [each.assessment for each in coupled]
        return self.writer.record(landings.intend, old, coupled[-1].tree, cars, assessments, self.bases.current.branch)

    def _finish(self, job: Job, landing: Landing, boarded: Sequence[Lane] = ()) -> Postponed | None:
        """Move the base by compare-and-swap, or give the landing up. After a crash this makes the same move.

        `boarded` are its lanes as they were before, if this process made the train.
        """
        intent, lanes = landing.intent, [self.snapshots.get(Lane, number) for number in landing.concerns]
        base = self.bases.named(intent.branch)
        self.writer.check_leading()
        try:
            if not (here := bool(boarded or self.repo.resolve(intent.new))):
                base.tip(fetch=True)
            move = base.move(intent.old, intent.new) if here or self.repo.resolve(intent.new) else None
            if move and move.outcome == "waiting":
                # The intent stands for as long as nobody can tell whether the push arrived.
                base.tip(fetch=True)
        except (RelayError, OSError) as error:
            return self._hold(job, lanes, str(error))
        if (move and move.outcome == "moved") or base.contains(intent.new):
            self.writer.record(landings.complete, landing.key)
            if self.drops.accounted_tip == intent.old:
                self.drops.accounted_tip = intent.new
            return None
        reason = (move and move.reason) or "The commits were made on a machine that has stopped."
        self.writer.record(landings.give_up, landing.key, reason)
        if move is None or move.outcome == "stale":
            return None
        held, fresh = [lane for lane in boarded if _is_held(lane)], [lane for lane in boarded if not _is_held(lane)]
        if held and fresh:
            raise _TrainSplit(fresh, held)
        if move.outcome == "waiting":
            return self._hold(job, lanes, reason)
        if len(boarded) > 1:
            raise _TrainSplit(list(boarded[: len(boarded) // 2]), list(boarded[len(boarded) // 2 :]))
        if len(lanes) > 1:
            return None
        self.writer.record(landings.record_refusal, lanes[0], reason)
        return Postponed(2 * job.pause(LONGEST_WAIT / 2))

    def _hold(self, job: Job, lanes: list[Lane], reason: str) -> Postponed:
        self.writer.record(landings.hold, lanes, reason)
        return Postponed(2 * job.pause(LONGEST_WAIT / 2))


def _is_held(lane: Lane) -> bool:
    return lane.waits.held is not None and not lane.awaits_turn
