"""Whatever the order of steps, answers, base moves and cancellations, nothing lands past the gate.

The real actions run one at a time in a random order, people interrupt between any effect and its record, and now and
then a lane is put at the gate unjudged. The verdict comes from git, from the test command's own record and from raw
events, never from the gate's code.
"""

import os
import random
from contextlib import suppress

import pytest

from relay_events.aggregates.base import RELAY, Actor
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import WorkHandedOff
from relay_events.aggregates.project import RunnerStarted
from relay_events.application import leadership
from relay_events.application.decisions import commands as decisions
from relay_events.application.lanes import commands as lanes
from relay_events.errors import Refused
from relay_events.runner.job import Job
from tests.support import repos

AUTHOR = Actor(kind="person", name="author@example.com", via="cli")
SEEDS = range(int(os.environ.get("RELAY_TEST_SEEDS", "2")))
LANES = 3


def script(project, number, dice):
    def step(attempt):
        files = {f"lane{number}.txt": f"{attempt}\n", f"checks/{number}.sh": dice.choice(["true"] * 5 + ["false"])}
        if dice.random() < 0.5:
            files[f"db/{number}.sql"] = f"DROP TABLE t{number}_{attempt};\n"
        if dice.random() < 0.2:
            files[f"checks/{number}.sh"] = f"test ! -e lane{number % LANES + 1}.txt"
        return {"write": files}

    def verdicts():
        return [{"verdict": dice.choice(["pass"] * 5 + ["revise"])} for _ in range(4)] + [{}]

    project.script(f"Lane {number}", build=[step(n) for n in range(12)], test=verdicts(), review=verdicts())


def interrupt(project, app, dice):
    number, act = dice.randint(1, LANES), dice.random()
    with suppress(Refused):
        if act < 0.06:
            app.do(AUTHOR, lanes.cancel, number)
        elif act < 0.2:
            app.do(AUTHOR, lanes.tell, number, "One more thing")
        elif act < 0.5:
            repos.commit(project.root, {f"person{dice.random()}.txt": "mine\n"}, "A person's commit")
        elif act < 0.7:
            app.do(AUTHOR, decisions.undo, f"D{dice.randint(1, 4)}")
        else:
            app.do(AUTHOR, decisions.overturn, f"D{dice.randint(1, 4)}", 2)


def skip_to_the_gate(unit, number):
    """As a fault in the lane's course would. The gate must trust nothing that came before it."""
    unit.emit(unit.get(Lane, int(number)), [WorkHandedOff(to="land")])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_landing_without_its_keys_its_confirmation_and_a_passing_run_of_its_tree(project, tmp_path, seed):
    dice, passed = random.Random(seed), tmp_path / "passed"
    project.create(checks={"test": f"sh test.sh && git rev-parse HEAD^{{tree}} >> {passed}"})
    relay = project.open()
    app, writer = relay.app, relay.writer
    for number in range(1, LANES + 1):
        script(project, number, dice)
        app.do(AUTHOR, lanes.add, f"Lane {number}")
    app.do(RELAY, leadership.take_over, RunnerStarted(epoch=1, host="here", base="main"), relay.key)
    writer.epoch, record = 1, writer.record

    def interrupted(command, *arguments, **more):
        if dice.random() < (0.25 if command.__module__.endswith("landings") else 0.02):
            interrupt(project, app, dice)
        return record(command, *arguments, **more)

    writer.record = interrupted
    for _ in range(400):
        due, hand = relay.views.due(app.clock().timestamp()), relay.views.hand()
        if hand and (not due or dice.random() < 0.3):
            card = dice.choice(hand)
            app.do(AUTHOR, decisions.answer, card["id"], dice.choice([1, 1, 1, 2]), confirm=card["confirm_word"])
        elif not due:
            break
        elif (task := dice.choice(due)).name in ("check", "test", "review") and dice.random() < 0.1:
            app.do(RELAY, skip_to_the_gate, task.key)
        else:
            relay.runner.tasks.perform(Job(task))

    assert set(project.states()) <= {"landed", "cancelled", "blocked", "waiting"} and not project.hand()
    assert not [row for row in project.json("lanes") if "fault of its own" in (row["reason"] or "")]
    tips = project.git("reflog", "main", "--format=%T %(trailers:key=Relay-Lane,separator=%x2C)").split("\n")
    moved_to = [tip.split()[0] for tip in tips if "Relay-Lane" in tip]
    assert len(moved_to) == len(project.events("landing.completed"))
    assert set(moved_to) <= set(passed.read_text().split())
    on_base = project.git("log", "main", "--format=%(trailers:key=Relay-Lane,valueonly)").split()
    assert sorted(on_base) == [str(row["lane"]) for row in project.json("lanes") if row["commit"]]
    for number in map(int, on_base):
        check_landing(project, number)


def check_landing(project, number):
    events = [event for event in project.events() if number in event["lanes"]]
    events = events[: max(n for n, event in enumerate(events) if event["type"] == "landing.intended")]
    assert "lane.cancelled" not in [event["type"] for event in events]
    last = max(n for n, event in enumerate(events) if event["type"] in ("lane.stepped", "lane.told"))
    verdicts = {e["data"]["stage"]: e["data"]["verdict"] for e in events[last:] if e["type"] == "lane.reported"}
    assert (verdicts.get("test"), verdicts.get("review")) == ("pass", "pass")
    if drop := project.landed(f"db/{number}.sql"):
        table = drop.removeprefix("DROP TABLE ").removesuffix(";")
        standing = {
            e["data"]["answer"]["decision"]: e["data"]["answer"] for e in events if e["type"] == "lane.answered"
        }
        assert [
            a
            for a in standing.values()
            if a["option"] == 1 and a["by"] == AUTHOR.name and f"`{table}`" in a["question"]
        ]
