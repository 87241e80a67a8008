"""Lands a train directly: tests it, records the intent, and moves the base once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

from relay_events.aggregates.landing import Car, Landing
from relay_events.aggregates.lane import Lane
from relay_events.application.lanes import landings
from relay_events.errors import RelayError
from relay_events.projections.snapshots import Snapshots
from relay_events.runner.job import Job, Postponed
from relay_events.runner.landing.commits import LandingCommits
from relay_events.runner.landing.drops import DropDetector
from relay_events.runner.landing.train import GatedLane, PlacedLane, Train
from relay_events.runner.services import (
    Bases,
    Machine,
    ResultWriter,
)
from relay_events.runner.worktrees.cleanup import LANDING_REF
from relay_events.runner.worktrees.pool import WorktreePool

LONGEST_WAIT = 300


class TrainSplit(Exception):
    """The landing was given up, and these parts of its train are to be tried one after the other."""

    def __init__(self, *parts: list[Lane]) -> None:
        self.parts = parts


@dataclass
class BaseMover:
    """Moves the base to a train that has passed the gate and its tests."""

    snapshots: Snapshots
    machine: Machine
    writer: ResultWriter
    bases: Bases
    pool: WorktreePool
    commits: LandingCommits
    drops: DropDetector

    def fetch_tip(self) -> str | None:
        """Fetch the base. None if it has lost a landed lane, which may change what is due."""
        tip = self.bases.current.tip(fetch=True)
        return None if self.drops.detect(tip) else tip

    def land(self, train: Train, lanes: list[Lane]) -> Postponed | None:
        later = None
        # Tests take longest, so the gate, the commits and some of a long train's tidying are done while they run.
        with ThreadPoolExecutor(1) as background:
            while placed := train.line_up(lanes):
                if (stuck := self._in_the_way(train, placed)) is not None:
                    self.writer.record(landings.hold, [stuck[0]], stuck[1])
                    lanes, later = [lane for lane in lanes if lane.number != stuck[0].number], Postponed(2)
                    continue
                test = partial(train.test, placed[-1].commit, placed[-1].lane)
                assessed = all(car.lane.proof.assessment for car in placed)
                early = background.submit(copy_context().run, test) if assessed else None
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
                landing = self._intend(train, coupled, cars)
                return self.finish(train.job, landing, [car.lane for car in coupled]) if landing else None
        return later

    def _in_the_way(self, train: Train, cars: list[PlacedLane]) -> tuple[Lane, str] | None:
        """Find the first lane that would harm the person's checkout. It waits, and the others go on."""
        # A lone lane holds up no other, so the first time the move itself may find what a quick look cannot.
        base, quick = train.base, len(cars) == 1 and not (train.job.tries or is_held(cars[0].lane))
        if self.bases.current.obstacle(base, cars[-1].commit, quick=quick) is None:
            return None
        return next(((car.lane, why) for car in cars if (why := self.bases.current.obstacle(base, car.commit))), None)

    def _commits(self, old: str, coupled: list[GatedLane]) -> list[Car]:
        cars, log_head = list[Car](), self.commits.log_head()
        for each in coupled:
            cars.append(self.commits.landing_commit(each.lane, cars[-1].commit if cars else old, each.tree, log_head))
        return cars

    def _intend(self, train: Train, coupled: list[GatedLane], cars: list[Car]) -> Landing | None:
        # A standby then finishes this very move, so that a late push from here can only do the same.
        train.keep(LANDING_REF, cars[-1].lane, cars[-1].commit)
        assessments, branch = [each.assessment for each in coupled], self.bases.current.branch
        return self.writer.record(landings.intend, train.base, coupled[-1].tree, cars, assessments, branch)

    def finish(self, job: Job, landing: Landing, boarded: Sequence[Lane] = ()) -> Postponed | None:
        """Move the base by compare-and-swap, or give the landing up. After a crash this makes the same move.

        `boarded` are its lanes as they were before, if this process made the train.
        """
        intent, lanes = landing.intent, [self.snapshots.get(Lane, number) for number in landing.concerns]
        base = self.bases.named(intent.branch)
        self.writer.check_leading()
        try:
            if not (here := bool(boarded or base.repo.resolve(intent.new))):
                base.tip(fetch=True)
            move = base.move(intent.old, intent.new) if here or base.repo.resolve(intent.new) else None
            if move and move.outcome == "waiting":
                # The intent stands for as long as nobody can tell whether the push arrived.
                base.tip(fetch=True)
        except (RelayError, OSError) as error:
            return self.hold(job, lanes, str(error))
        if (move and move.outcome == "moved") or base.contains(intent.new):
            self.writer.record(landings.complete, landing.key)
            if self.drops.accounted_tip == intent.old:
                self.drops.accounted_tip = intent.new
            return None
        reason = (move and move.reason) or "The commits were made on a machine that has stopped."
        self.writer.record(landings.give_up, landing.key, reason)
        if move is None or move.outcome == "stale":
            return None
        held, fresh = [lane for lane in boarded if is_held(lane)], [lane for lane in boarded if not is_held(lane)]
        if held and fresh:
            raise TrainSplit(fresh, held)
        if move.outcome == "waiting":
            return self.hold(job, lanes, reason)
        if len(boarded) > 1:
            raise TrainSplit(list(boarded[: len(boarded) // 2]), list(boarded[len(boarded) // 2 :]))
        if len(lanes) > 1:
            return None
        self.writer.record(landings.record_refusal, lanes[0], reason)
        return Postponed(2 * job.pause(LONGEST_WAIT / 2))

    def hold(self, job: Job, lanes: list[Lane], reason: str) -> Postponed:
        self.writer.record(landings.hold, lanes, reason)
        return Postponed(2 * job.pause(LONGEST_WAIT / 2))


def is_held(lane: Lane) -> bool:
    return lane.waits.held is not None and not lane.awaits_turn
