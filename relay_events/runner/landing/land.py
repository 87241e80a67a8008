"""The gate and the landing: assess each lane, test them together, record the intent, move the base once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import structlog

from relay_events.aggregates.landing import Car, Landing
from relay_events.aggregates.lane import Lane
from relay_events.application import task_failures
from relay_events.application.lanes import landings
from relay_events.errors import RelayError
from relay_events.policy import turns
from relay_events.policy.course import standing
from relay_events.runner.changes import commit_sync
from relay_events.runner.job import Job, Later, Stopped
from relay_events.runner.landing import drops, offers
from relay_events.runner.landing.commits import anchor, landing_commit
from relay_events.runner.landing.train import Coupled, Placed, Train
from relay_events.runner.testing.benches import Benches
from relay_events.runner.workplace import STORE_IS_AWAY, Workplace
from relay_events.runner.worktrees import pool
from relay_events.runner.worktrees.cleanup import LANDING_REF

LONGEST_TRAIN = 64
LONGEST_WAIT = 300
TURN_SECONDS = 1
log = structlog.get_logger()


class _Parted(Exception):
    """The landing was given up, and these parts of its train are to be tried one after the other."""

    def __init__(self, *parts: list[Lane]) -> None:
        self.parts = parts


def gate(place: Workplace, benches: Benches, job: Job) -> None:
    """As soon as a lane holds both keys, so that people are asked without waiting for a train."""
    train, lane = Train(place, benches, job, place.base.tip()), place.snapshots.get(Lane, job.task.key)
    cleared = train.couple([lane], in_train=False)
    if not cleared and standing(place.snapshots.get(Lane, lane.number)).waits_for == "review":
        train.test_base(lane)


def land(place: Workplace, benches: Benches, job: Job) -> Later | None:
    for landing in place.snapshots.live(Landing):
        return _finish(place, job, landing)
    ready = place.ready_lanes()
    lanes = sorted(_in_turn(place, ready), key=lambda lane: (_is_held(lane), not lane.waits.turn))[:LONGEST_TRAIN]
    if ready and not lanes:
        return Later(TURN_SECONDS)
    if any(lane.effort.retries for lane in lanes):
        benches.forget_failures()
    refused = [
        lane for lane in lanes if _is_held(lane) and "FAIL_PUSH" in {c for k in lane.proof.checks for c in k.codes}
    ]
    others = [lane for lane in lanes if lane not in refused]
    return _attempt_each(place, benches, job, [others, refused] if others and refused else [lanes])


def _in_turn(place: Workplace, ready: list[Lane]) -> list[Lane]:
    """The others wait: to land now would only send the lane whose turn it is back to Build again."""
    holders, offering_all = place.snapshots.holding_turns(), place.settings.land.via == "pull-request"
    # An offer moves no base, so only those that have collided wait.
    asking = (lane for lane in ready if not lane.waits.turn and (lane.awaits_turn or not offering_all))
    waits = {lane.number: (lane, ahead) for lane in asking if (ahead := turns.holder(lane, holders))}
    if news := [(lane, ahead) for lane, ahead in waits.values() if lane.waits.held != turns.reason(lane, ahead)]:
        place.record(landings.wait_for_turn, news)
    return [lane for lane in ready if lane.number not in waits]


def _is_held(lane: Lane) -> bool:
    return lane.waits.held is not None and not lane.awaits_turn


def _attempt(place: Workplace, benches: Benches, job: Job, lanes: list[Lane]) -> Later | None:
    """A train that the base does not take is parted, so that the lane at fault holds up no other."""
    try:
        return _attempt_whole(place, benches, job, lanes)
    except _Parted as parted:
        return _attempt_each(place, benches, job, parted.parts)


def _attempt_each(place: Workplace, benches: Benches, job: Job, parts: Sequence[list[Lane]]) -> Later | None:
    waits = [_attempt(place, benches, job, part) for part in parts]
    return waits[0] if all(waits) else None


def _attempt_whole(place: Workplace, benches: Benches, job: Job, lanes: list[Lane]) -> Later | None:
    """A fault of the machine holds the whole train. One of Relay's own is narrowed down to the lane that causes it."""
    for landing in place.snapshots.live(Landing):
        return _finish(place, job, landing)
    try:
        tip = place.base.tip(fetch=True)
        return None if drops.notice(place, tip) else _run_train(place, Train(place, benches, job, tip), job, lanes)
    except RelayError as error:
        if error.code in (*STORE_IS_AWAY, "superseded"):
            raise
        return _hold(place, job, lanes, error.message)
    except OSError as error:
        return _hold(place, job, lanes, f"Relay could not do its land step: {error}.")
    except (Stopped, _Parted):
        raise
    except Exception as error:
        if not lanes or place.snapshots.count_live(Landing):
            raise
        if len(lanes) > 1:
            return _attempt(place, benches, job, lanes[: len(lanes) // 2])
        log.exception("Relay met a fault of its own", task=job.task)
        cause = f"Relay met a fault of its own in land: {error!r}."
        place.record(task_failures.block, lanes[0].number, "internal", cause)
        return None


def _run_train(place: Workplace, train: Train, job: Job, lanes: list[Lane]) -> Later | None:
    if place.settings.land.via == "pull-request":
        moved = [offers.offer(place, train, lane) for lane in lanes]
        return None if any(moved) else Later(place.settings.land.poll_seconds)
    later = None
    # Tests take longest, so the gate's work, the commits and some of a long train's tidying are done while they run.
    with ThreadPoolExecutor(1) as background:
        while placed := train.line_up(lanes):
            if (stuck := _in_the_way(place, train.base, placed)) is not None:
                place.record(landings.hold, [stuck[0]], stuck[1])
                lanes, later = [lane for lane in lanes if lane.number != stuck[0].number], Later(2)
                continue
            test = partial(train.test, placed[-1].commit, placed[-1].lane)
            early = background.submit(test) if all(car.lane.proof.assessment for car in placed) else None
            coupled = train.clear(placed)
            if len(coupled) < len(placed):
                lanes = [car.lane for car in coupled]
                continue
            testing, cars = early or background.submit(test), _commits(place, train.base, coupled)
            for car in coupled if len(coupled) > place.parallel else ():
                if not testing.done():
                    pool.free(place, f"lane-{car.lane.number}")
            if (check := testing.result()).result != "passed":
                lanes = train.split(coupled)
                continue
            place.record(landings.record_passes, [car.lane for car in coupled], check)
            landing = _intend(place, job, train.base, coupled, cars)
            return _finish(place, job, landing, [car.lane for car in coupled]) if landing else None
    return later


def _in_the_way(place: Workplace, base: str, cars: list[Placed]) -> tuple[Lane, str] | None:
    """The first lane that would harm the person's checkout. It waits, and the others go on."""
    if place.base.obstacle(base, cars[-1].commit) is None:
        return None
    return next(((car.lane, why) for car in cars if (why := place.base.obstacle(base, car.commit))), None)


def _commits(place: Workplace, old: str, coupled: list[Coupled]) -> list[Car]:
    cars, log_head = list[Car](), anchor(place)
    for each in coupled:
        cars.append(landing_commit(place, each.lane, cars[-1].commit if cars else old, each.tree, log_head))
    return cars


def _intend(place: Workplace, job: Job, old: str, coupled: list[Coupled], cars: list[Car]) -> Landing | None:
    place.repo.set_ref(LANDING_REF, cars[-1].commit)
    # A standby then finishes this very move, so that a late push from here can only do the same.
    commit_sync.share(place, job, cars[-1].lane, cars[-1].commit)
    assessments = [each.assessment for each in coupled]
    return place.record(landings.intend, old, coupled[-1].tree, cars, assessments, place.base.branch)


def _finish(place: Workplace, job: Job, landing: Landing, boarded: Sequence[Lane] = ()) -> Later | None:
    """The same move, first time or after a crash: done by compare-and-swap, or given up.

    `boarded` are its lanes as they were before, if this process made the train.
    """
    intent, lanes = landing.intent, [place.snapshots.get(Lane, number) for number in landing.concerns]
    base = place.base_named(intent.branch)
    place.check_leading()
    try:
        if not (here := bool(boarded or place.repo.resolve(intent.new))):
            base.tip(fetch=True)
        move = base.move(intent.old, intent.new) if here or place.repo.resolve(intent.new) else None
        if move and move.outcome == "waiting":
            # The intent stands for as long as nobody can tell whether the push arrived.
            base.tip(fetch=True)
    except (RelayError, OSError) as error:
        return _hold(place, job, lanes, str(error))
    if (move and move.outcome == "moved") or base.contains(intent.new):
        place.record(landings.complete, landing.key)
        if place.accounted_tip == intent.old:
            place.accounted_tip = intent.new
        return None
    reason = (move and move.reason) or "The commits were made on a machine that has stopped."
    place.record(landings.give_up, landing.key, reason)
    if move is None or move.outcome == "stale":
        return None
    held, fresh = [lane for lane in boarded if _is_held(lane)], [lane for lane in boarded if not _is_held(lane)]
    if held and fresh:
        raise _Parted(fresh, held)
    if move.outcome == "waiting":
        return _hold(place, job, lanes, reason)
    if len(boarded) > 1:
        raise _Parted(list(boarded[: len(boarded) // 2]), list(boarded[len(boarded) // 2 :]))
    if len(lanes) > 1:
        return None
    place.record(landings.record_refusal, lanes[0], reason)
    return Later(2 * job.pause(LONGEST_WAIT / 2))


def _hold(place: Workplace, job: Job, lanes: list[Lane], reason: str) -> Later:
    place.record(landings.hold, lanes, reason)
    return Later(2 * job.pause(LONGEST_WAIT / 2))
