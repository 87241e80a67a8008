"""The contract, the send-backs, and how loops end."""

import json

import psutil

from tests.support.project import ask

CONTRACT = {"requirements": ["Count", "Sum", "Show"], "paths": ["a.txt"]}


def revise(message):
    return {"verdict": "revise", "findings": [{"message": message}]}


def stages(project):
    return [request["stage"] for request in project.requests()]


def test_a_big_contract_is_vetted_and_the_planner_hears_why_it_came_back(project):
    project.create(auto_build=False)
    project.script("Big", plan=[{"contract": CONTRACT}], vet=[revise("Say what is out of scope."), {}])
    project.run("Big change")
    assert stages(project) == ["plan", "vet", "plan", "vet"]
    assert project.requests("plan")[1]["feedback"][0]["message"] == "Say what is out of scope."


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


def test_a_limit_stops_a_run_in_mid_flight_and_its_work_is_kept(project, tmp_path):
    project.create(limits={"lane_usd": 1})
    child = f"setsid sleep 600 >/dev/null 2>&1 & echo $! > {tmp_path}/pid"
    spent = json.dumps({"usage": {"tokens": 5000, "usd": 2.5}})
    project.script("Add", build=[{"write": {"half.txt": "half\n"}, "shell": child, "print": spent, "hang": True}])
    project.run("Add a flag", code=1)

    lane = project.lane()
    assert "5,000 tokens and $2.50" in lane["reason"]
    assert project.landed("half.txt", lane["branch"]) == "half"
    pid = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_a_run_that_takes_too_long_blocks_its_lane(project):
    project.create(limits={"stage_minutes": 0.002}).script("Add", plan=[{"hang": True}])
    project.run("Add a flag", code=1)
    assert "did not finish in time" in project.lane()["reason"]


def test_spending_adds_up_over_runs(project):
    project.create(limits={"lane_tokens": 1000})
    usage = {"usage": {"tokens": 600, "usd": 0.25}}
    project.script("Add", plan=[usage], build=[{"write": {"a.txt": "a\n"}, **usage}])
    project.run("Add a flag", code=1)
    assert (project.lane()["tokens"], project.lane()["usd"]) == (1200, 0.5)


def test_a_rate_limit_is_sat_out_and_costs_no_round(project, tmp_path):
    project.create(limits={"rounds": 0}).script("Add", build=[ask("Which?", "A", "B")])
    once = f"[ -e {tmp_path}/limited ] || {{ touch {tmp_path}/limited; echo '{{\"retry_after\": 1}}'; exit 75; }}"
    agent = {"use": "command", "command": ["sh", "-c", f'{once}; exec "$@"', "sh", *project.agent()["command"]]}
    project.configure(agents={"build": agent})
    project.run("Add a flag", code=3)
    assert (len(project.events("lane.delayed")), project.events("lane.sent_back"), len(project.hand())) == (1, [], 1)
    assert project.requests("build")[0]["attempt"] == 1


def test_an_agent_that_misbehaves_blocks_its_lane_alone(project):
    steps = {"invalid report": {"print": "\x1b[2Jrubbish", "exit": 0}, "failed": {"exit": 9}, "login": {"exit": 77}}
    for number, step in enumerate(steps.values(), 1):
        project.script(f"Bad {number}", build=[{"write": {"half.txt": "half\n"}, **step}])
    result = project.create().run("Bad 1", "Bad 2", "Bad 3", "Good", code=1)
    assert project.states() == ["blocked", "blocked", "blocked", "landed"]
    assert "Traceback" not in result.err and "\x1b" not in result.out + result.err
    for number, cause in enumerate(steps, 1):
        lane = project.lane(number)
        assert cause in lane["reason"] and f"relay retry {number}" in lane["reason"]
        assert project.landed("half.txt", lane["branch"]) == "half"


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
    project.create(parallel=2, auto_build=False)
    project.script("Asks", plan=[ask("Which?", "A", "B")])
    # Neither planner can finish unless the other is running too.
    meet = f"touch {project.stage}/left; until [ -e {project.stage}/right ]; do sleep .05; done"
    project.script("Left", plan=[{"shell": meet}])
    project.script("Right", plan=[{"await": "left", "shell": f"touch {project.stage}/right"}])
    project.run("Asks", "Left", "Right", code=3)
    assert project.states() == ["waiting", "paused", "paused"]
    assert project.requests(lane=2)[0]["cwd"] != project.requests(lane=3)[0]["cwd"]
