"""Whose turn it is for a slot."""

from contextlib import ExitStack

import pytest

from relay_events import allowance
from relay_events.allowance import RunLimit


class Project:
    def __init__(self, limit, stack, parallel=8):
        self.runs = self.wakes = 0
        self.share = stack.enter_context(limit.share(lambda: self.runs, self.wake))
        self.share.parallel = parallel

    def wake(self):
        self.wakes += 1

    def start(self):
        self.runs += 1

    def step(self, due):
        waits = not all(self.share.take(self.start) for _ in range(due))
        self.share.pass_on(waits=waits)
        return self.runs


@pytest.fixture
def stack():
    with ExitStack() as held:
        yield held


def test_the_limit_is_by_default_the_highest_of_the_projects_own(stack):
    limit = RunLimit(None)
    small, large = Project(limit, stack, 2), Project(limit, stack, 5)
    assert (small.step(2), large.step(5)) == (2, 3)


def test_projects_take_turns_at_a_single_slot(stack):
    limit, order = RunLimit(1), []
    projects = [Project(limit, stack) for _ in range(3)]
    for _ in range(7):
        [running] = [number for number, each in enumerate(projects) if each.step(50)]
        order.append(running)
        projects[running].runs = 0
    assert order == [0, 1, 2, 0, 1, 2, 0]


def test_a_slot_is_kept_for_a_project_that_waits_but_not_for_one_that_is_stuck(stack):
    limit = RunLimit(2)
    busy, stuck = Project(limit, stack), Project(limit, stack)
    assert (busy.step(50), stuck.step(1)) == (2, 0)
    busy.runs -= 1
    assert (busy.step(50), stuck.wakes) == (1, 1)
    stuck.share.asked_at -= allowance.CLAIM_SECONDS
    assert busy.step(50) == 2
