"""A lane that waits for a lane of another project."""

import shutil

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import DependenciesAdded
from relay_events.application.lanes import commands
from relay_events.runner.landing import other_projects
from tests.support.project import ask, until

WAITS = ("lane.queued_elsewhere", "lane.freed_elsewhere")
ASKS = [ask("Which?", "Red", "Blue")]
"""A plan that shows that its lane has started, and takes it no further."""


def story(project):
    return [
        (each["data"]["other"]["lane"], each["data"].get("standing") or each["data"]["outcome"])
        for each in project.events(*WAITS)
    ]


@pytest.fixture
def pair(make):
    web, api = make("web"), make("api")
    web.script("Show", plan=ASKS)
    api.relay("add", "Add the feed", "--backlog")
    web.relay("add", "Show the feed", "--after", "api#1")
    return web, api


def test_the_wait_and_its_release_are_on_the_lanes_own_log(pair):
    web, api = pair
    assert list(api.events("project.siblings_changed")[-1]["data"]["waiting"].values()) == ["web"]
    assert "Waits for lane api#1 to land." in web.run(code=3).out
    assert (web.lane()["after"], web.lane()["after_elsewhere"], web.requests()) == ([], ["api#1"], [])
    api.relay("start", 1)
    api.run()
    web.run(code=3)
    [released] = web.events("lane.freed_elsewhere")
    assert (len(web.requests()), released["data"]["commit"]) == (1, api.lane()["commit"])
    shutil.rmtree(api.root)
    web.relay("audit", "verify")
    assert "No longer waits for api#1, which has landed" in web.relay("lane", 1).out


@pytest.mark.parametrize("store", ["local", "nats"], indirect=True)
def test_one_server_frees_a_lane_when_another_lands_and_run_stays_for_it(make, store):
    web, api = make("web", store), make("api", store)
    api.script("Add the feed", review=[{"await": "go"}])
    api.relay("add", "Add the feed")
    with api.serving():
        until(lambda: api.requests("review"))
        web.relay("add", "Show the feed", "--after", f"{api.name}#1")
        run = web.spawn("run")
        until(lambda: web.events("runner.started"))
        api.release("go")
        assert run.wait(90) == 0, run.err.read_text()
        until(lambda: api.events("project.siblings_changed")[-1]["data"]["waiting"] == {})
    assert web.states() == ["landed"]


def test_a_runner_that_leaves_tells_of_a_wait_that_has_just_ended(pair, monkeypatch):
    web, api = pair
    monkeypatch.setattr(other_projects, "GATHER_SECONDS", 3600)
    relay = web.open()
    with relay.runner.other_projects.following():
        relay.app.do(RELAY, commands.cancel, 1)
        assert api.events("project.siblings_changed")[-1]["data"]["waiting"]
    assert api.events("project.siblings_changed")[-1]["data"]["waiting"] == {}


def test_what_is_unknown_or_cancelled_is_refused_and_adds_nothing(pair):
    web, api = pair
    api.relay("cancel", 1)
    codes = [web.refused("add", "Go", "--after", name)["code"] for name in ("apo#1", "api#2", "api#1", "web#7")]
    assert codes == ["unknown_project", "unknown_lane", "cancelled", "unknown_lane"]
    assert web.lane(web.json("add", "Go", "--after", "web#1")["lane"])["after"] == [1]
    assert web.states() == ["waiting", "waiting"]


def test_a_cancelled_lane_blocks_until_a_person_goes_on_without_it(pair):
    web, api = pair
    api.relay("cancel", 1)
    assert "api#1, which was cancelled" in web.run(code=1).out
    assert web.states() == ["blocked"]
    web.relay("retry", 1)
    web.run(code=3)
    assert (len(web.requests()), story(web)) == (1, [(1, "open"), (1, "cancelled"), (1, "waived")])


def test_a_split_lane_is_awaited_in_its_parts(pair):
    web, api = pair
    parts = [{"prompt": "The first half"}, {"prompt": "The second half"}]
    api.script("Add the feed", plan=[{"summary": "Two things.", "lanes": parts}])
    api.script("The second half", plan=[{"verdict": "reject", "summary": "Too vague."}])
    api.relay("start", 1)
    api.run(code=3)
    api.relay("answer", "D1", 1)
    api.run(code=None)
    web.run(code=3)
    assert story(web) == [(1, "open"), (1, "split"), (2, "landed"), (3, "open")]


def test_a_revert_brings_the_wait_back_and_its_undoing_ends_it(pair):
    web, api = pair
    web.relay("pause", 1)
    api.relay("start", 1)
    api.run()
    web.run(code=None)
    api.git("revert", "--no-edit", "HEAD")
    api.run()
    web.relay("start", 1)
    assert "api#1 is no longer on its base" in web.run(code=3).out
    assert web.requests() == []
    api.git("revert", "--no-edit", "HEAD")
    api.run()
    web.run(code=3)
    assert len(web.requests()) == 1
    assert story(web) == [(1, "open"), (1, "landed"), (1, "gone"), (1, "landed")]


def test_neither_a_lost_project_nor_a_new_log_under_its_name_is_believed(pair):
    web, api = pair
    state = api.open().folder
    shutil.move(state, api.stage / "away")
    assert "The log of api cannot be read" in web.run(code=3).out
    api.relay("add", "Something else", "--backlog")
    api.relay("cancel", 1)
    web.run(code=3)
    shutil.rmtree(state)
    shutil.move(api.stage / "away", state)
    web.run(code=3)
    assert story(web) == [(1, "open"), (1, "unreadable"), (1, "open")]


def test_a_plan_may_not_close_a_circle_through_another_project(make):
    web, api = make("web"), make("api")
    web.script("First", plan=[{"contract": {"requirements": ["It works"], "after": [2]}}])
    web.relay("add", "First")
    api.relay("add", "Second", "--after", "web#1")
    web.relay("add", "Third", "--after", "api#1")
    web.run(code=3)
    assert "they would wait for each other" in web.lane(1)["reason"] and web.lane(1)["after"] == []


def test_a_circle_that_two_projects_close_at_once_is_broken(make):
    web, api = make("web"), make("api")
    web.relay("add", "First", "--backlog")
    api.relay("add", "Second", "--after", "web#1")
    web.script("Third", plan=ASKS)
    web.relay("add", "Third", "--after", "api#1")
    web.open().app.do(RELAY, lambda unit: unit.emit(unit.get(Lane, 1), [DependenciesAdded(after=(2,))]))
    assert "api#1 waits for this lane in turn" in web.run(code=1).out
    web.relay("retry", 2)
    web.run(code=3)
    assert len(web.requests(lane=2)) == 1
