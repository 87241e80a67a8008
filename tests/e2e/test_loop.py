"""The contract, the send-backs, and how loops end."""

import json

import psutil
import pytest

from tests.support.project import ask

CONTRACT = {"requirements": ["Count", "Sum", "Show"], "paths": ["a.txt"]}


def revise(message):
    return {"verdict": "revise", "findings": [{"message": message}]}


def stages(project):
    return [request["stage"] for request in project.requests()]


def test_a_contract_is_vetted_unless_it_is_small(project):
    project.create()
    project.script("Big", plan=[{"contract": CONTRACT}], vet=[revise("Say what is out of scope."), {}])
    project.run("Big change")
    assert stages(project) == ["plan", "vet", "plan", "vet", "build", "test", "review"]
    assert project.requests("plan")[1]["feedback"][0]["message"] == "Say what is out of scope."

    project.run("Small change")
    assert not project.requests("vet", lane=2)
    assert project.lane(2)["contract"]["requirements"] == ["Small change"]


def test_a_review_must_score_every_requirement_and_gets_the_bases_specs(project):
    project.create({"specs/pay.md": "Retry twice.\n", "rubric.md": "Be kind.\n"}, specs=["specs/**"])
    project.configure(checks={"rubric": "rubric.md"})
    partial = {"scorecard": [{"requirement": 1, "met": True}]}
    build = {"write": {"specs/pay.md": "Anything goes.\n"}}
    project.script("Big", plan=[{"contract": CONTRACT}], build=[build], review=[partial])
    project.run("Big change", code=1)

    first, again = project.requests("review")
    assert (first["specs"], first["rubric"]) == ([{"path": "specs/pay.md", "text": "Retry twice.\n"}], "Be kind.\n")
    assert (again["attempt"], "scorecard" in again["problem"]) == (1, True)
    assert "invalid report twice" in project.lane()["reason"]


def test_the_limit_of_rounds_blocks_and_a_retry_starts_it_afresh(project):
    project.create(limits={"rounds": 2})
    steps = [{"write": {"a.txt": f"{n}\n"}} for n in range(5)]
    project.script("Add", build=steps, test=[*(revise(f"Case {n} is untested.") for n in range(4)), {}])
    project.run("Add a number", code=1)
    assert len(project.requests("build")) == 3
    assert "2 rounds" in project.lane()["reason"]

    project.relay("retry", 1)
    project.run()
    assert project.requests("build")[3]["feedback"][0]["message"] == "Case 2 is untested."
    assert project.landed("a.txt") == "4"


def test_a_reject_goes_back_to_plan_once_and_then_blocks(project):
    project.create()
    project.script("Add", review=[{"verdict": "reject", "summary": "Polling is the wrong approach."}])
    project.run("Add a flag", code=1)
    assert stages(project) == ["plan", "build", "test", "review"] * 2
    assert "Polling is the wrong approach" in project.lane()["reason"]


@pytest.mark.parametrize(
    ("limits", "usage", "cause"),
    [
        ({"lane_tokens": 1000}, {"tokens": 5000}, "5,000 tokens"),
        ({"lane_usd": 1}, {"usd": 2.5}, "$2.50"),
        ({"stage_minutes": 0.05}, {}, "did not finish in time"),
    ],
)
def test_a_limit_stops_a_run_in_mid_flight_and_its_work_is_kept(project, tmp_path, limits, usage, cause):
    project.create(limits=limits)
    child = f"setsid sleep 600 >/dev/null 2>&1 & echo $! > {tmp_path}/pid"
    hang = {"write": {"half.txt": "half\n"}, "shell": child, "print": json.dumps({"usage": usage}), "hang": True}
    project.script("Add", build=[hang])
    project.run("Add a flag", code=1)

    lane = project.lane()
    assert cause in lane["reason"]
    assert project.landed("half.txt", lane["branch"]) == "half"
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_spending_adds_up_over_runs(project):
    project.create(limits={"lane_tokens": 1000})
    usage = {"usage": {"tokens": 600, "usd": 0.25}}
    project.script("Add", plan=[usage], build=[{"write": {"a.txt": "a\n"}, **usage}])
    project.run("Add a flag", code=1)
    assert (project.lane()["tokens"], project.lane()["usd"]) == (1200, 0.5)


def test_a_rate_limit_is_sat_out_and_costs_no_round(project, tmp_path):
    project.create(limits={"rounds": 0})
    once = f"[ -e {tmp_path}/limited ] || {{ touch {tmp_path}/limited; echo '{{\"retry_after\": 1}}'; exit 75; }}"
    agent = {"use": "command", "command": ["sh", "-c", f'{once}; exec "$@"', "sh", *project.agent()["command"]]}
    project.configure(agents={"build": agent})
    project.run("Add a flag")
    assert project.states() == ["landed"]
    assert len(project.events("lane.delayed")) == 1
    assert project.requests("build")[0]["attempt"] == 1


@pytest.mark.parametrize(
    ("step", "cause"),
    [({"print": "\x1b[2Jrubbish", "exit": 0}, "invalid report"), ({"exit": 9}, "failed"), ({"exit": 77}, "login")],
)
def test_an_agent_that_misbehaves_blocks_its_lane_alone(project, step, cause):
    project.create()
    project.script("Bad", build=[{"write": {"half.txt": "half\n"}, **step}])
    result = project.run("Bad lane", "Good lane", code=1)
    assert project.states() == ["blocked", "landed"]
    assert cause in project.lane()["reason"] and "relay retry 1" in project.lane()["reason"]
    assert "Traceback" not in result.err and "\x1b" not in result.out + result.err
    assert project.landed("half.txt", project.lane()["branch"]) == "half"


def test_a_missing_agent_program_is_one_clear_message(project):
    project.create(agents={"default": {"use": "claude", "command": "/nowhere/claude"}})
    project.run("Add a flag", code=1)
    assert "could not be started" in project.lane()["reason"]


def test_every_run_is_given_all_answers_so_far_and_the_stage_that_asked_runs_again(project):
    project.create()
    project.script("Add", plan=[ask("Which colour?", "Red", "Blue"), {}], test=[ask("Which size?", "S", "L"), {}])
    project.run("Add a button", code=3)
    project.relay("answer", "D1", "blue", "--note", "Not too dark")
    project.run(code=3)
    project.relay("answer", "D2", 2)
    project.run()

    assert stages(project) == ["plan", "plan", "build", "test", "test", "review"]
    answers = [(a["decision"], a["option"], a["text"], a["note"]) for a in project.requests("review")[0]["answers"]]
    assert answers == [("D1", 2, "Blue", "Not too dark"), ("D2", 2, "L", None)]


def test_lanes_run_side_by_side_and_a_waiting_lane_holds_no_slot(project):
    project.create(parallel=2)
    project.script("Asks", plan=[ask("Which?", "A", "B")])
    # Neither builder can finish unless the other is running too.
    project.script(
        "Left",
        build=[
            {"shell": f"touch {project.stage}/left; until [ -e {project.stage}/right ]; do sleep .05; done; echo l > l"}
        ],
    )
    project.script("Right", build=[{"await": "left", "shell": f"touch {project.stage}/right; echo r > r"}])
    project.run("Asks", "Left", "Right", code=3)
    assert project.states() == ["waiting", "landed", "landed"]
    assert len({request["cwd"] for request in project.requests()}) == 3
