"""The rules of runs, landings and runners: each piece of work has one owner and one end."""

import pytest

from relay_events.aggregates.landing import Car, Landing, LandingCompleted, LandingGivenUp, LandingIntended
from relay_events.aggregates.project import Project, RunnerStarted, RunnerStopped
from relay_events.aggregates.run import Run, RunAbandoned, RunClaimed, RunFinished, RunStarted
from relay_events.errors import RelayError
from tests.support.aggregates import after, outcome

CLAIMED, FINISHED = RunClaimed(worker="big", host="h", process="p"), RunFinished(outcome="done")
ABANDONED = RunAbandoned(reason="Paused.")


def run(*events, **started):
    return after(Run, RunStarted(run="r1", task="build", subject="lane:1", **started), *events)


@pytest.mark.parametrize(
    ("started", "events", "workers"),
    [
        ({}, [], []),
        ({"queued": True}, [], ["big", "small"]),
        ({"queued": True, "pinned_to": "big"}, [], ["big"]),
        ({"queued": True}, [CLAIMED], []),
        ({"queued": True}, [ABANDONED], []),
    ],
)
def test_which_workers_may_claim_a_run(started, events, workers):
    assert [name for name in ("big", "small") if run(*events, **started).open_to(name)] == workers


@pytest.mark.parametrize(
    ("events", "expected"), [([], [RunAbandoned]), ([CLAIMED], [RunAbandoned]), ([FINISHED], []), ([ABANDONED], [])]
)
def test_a_run_ends_once(events, expected):
    assert outcome(run(*events).abandon, "Cancelled.") == expected


@pytest.mark.parametrize(
    ("events", "live"), [([], True), ([LandingCompleted()], False), ([LandingGivenUp(reason="Moved.")], False)]
)
def test_a_landing_is_live_until_its_result_is_known(events, live):
    cars = tuple(Car(lane=lane, step=1, commit="c", footprint="f") for lane in (4, 2))
    it = after(Landing, LandingIntended(landing="T1", branch="main", old="a", new="b", tree="t", cars=cars), *events)
    assert (it.live, it.concerns) == (live, (4, 2))


def test_only_the_latest_runner_may_work():
    runners = [
        RunnerStarted(epoch=1, host="old", base="main", seat="s"),
        RunnerStarted(epoch=2, host="new", base="main"),
    ]
    it = after(Project, *runners)
    it.check_epoch(2)
    with pytest.raises(RelayError, match="A runner on new has taken over"):
        it.check_epoch(1)
    assert (it.running, it.seat, after(Project, *runners, RunnerStopped(epoch=2)).running) == (True, None, False)
