import psutil

from tests.support.project import ask, until


def test_a_lane_waits_for_another_and_starts_from_its_work(project):
    project.create().script("Second", build=[{"shell": "cp lane1.txt b.txt", **ask("Which?", "A", "B")}])
    project.relay("add", "First")
    assert project.json("add", "Second", "--after", 1) == {"lane": 2}
    project.run(code=3)
    assert [request["lane"]["number"] for request in project.requests()] == [1, 1, 1, 1, 2, 2]
    assert project.landed("b.txt", project.lane(2)["branch"]) == "First"


def test_cancelling_withdraws_the_question_and_keeps_the_work(project):
    project.create().script("First", build=[{"write": {"half.txt": "half\n"}, **ask("Which?", "A", "B")}])
    project.run("First", code=3)
    project.relay("cancel", 1)
    project.run()
    assert (project.states(), project.hand()) == (["cancelled"], [])
    assert project.landed("half.txt", project.lane()["branch"]) == "half"


def test_the_backlog_and_the_two_switches_hold_a_lane_until_it_is_started(project):
    project.create(auto_build=False)
    project.relay("add", "Held back", "--backlog")
    project.run("Planned only")
    project.configure(auto_plan=False)
    project.run("Not planned")
    rows = [(row["state"], row["column"]) for row in project.json("lanes")]
    assert rows == [("backlog", "backlog"), ("paused", "plan"), ("backlog", "backlog")]
    assert [(request["stage"], request["lane"]["number"]) for request in project.requests()] == [("plan", 2)]

    project.script("Planned", build=[ask("Which?", "A", "B")])
    project.relay("start", 2)
    project.relay("start", 3)
    project.run(code=3)
    assert project.states() == ["backlog", "waiting", "paused"]
    assert [row["lane"] for row in project.json("lanes", "--search", "PLANNED only")] == [2]


def test_pause_tell_and_cancel_stop_a_running_agent_and_lose_no_work(project):
    project.create()
    project.script(
        "Slow", build=[{"write": {"half.txt": "half\n"}, "shell": f"touch {project.stage}/$RELAY_LANE", "hang": True}]
    )
    with project.serving():
        for number in (1, 2, 3):
            project.relay("add", "Slow lane")
            until((project.stage / str(number)).exists)
        project.script("Slow", build=[{"write": {"rest.txt": "rest\n"}}])
        follower = project.spawn("lane", 2, "--follow")
        project.relay("pause", 1)
        project.relay("tell", 2, "Also add the rest")
        project.relay("cancel", 3)
        project.run()
        assert follower.wait(60) == 0

    assert project.states() == ["paused", "landed", "cancelled"]
    assert "Landed as" in follower.out.read_text()
    assert (project.landed("half.txt"), project.landed("rest.txt")) == ("half", "rest")
    assert project.requests("review", 2)[0]["contract"]["requirements"] == ["Slow lane", "Also add the rest"]
    saved = project.events("lane.tidied")
    [ref] = [event["data"]["saved"] for event in saved if event["lanes"] == [3]]
    assert project.landed("half.txt", ref) == "half"
    assert len(project.events("runner.started")) == 1


def test_a_report_written_without_a_requirement_that_was_to_be_passed_on_does_not_count(project, monkeypatch):
    monkeypatch.setattr("relay_events.application.lanes.commands._has_a_listener", lambda *_: True)
    project.create().script("Add", build=[{"await": "go", **ask("Which?", "A", "B")}])
    running = project.spawn("run", "Add a flag")
    until(lambda: project.requests("build"))
    project.relay("tell", 1, "Name it well")
    assert not project.events("run.abandoned")
    project.release("go")
    assert running.wait(120) == 3
    assert [request["added"] for request in project.requests("build")] == [[], ["Name it well"]]
    assert [event["data"]["stage"] for event in project.events("lane.reported")].count("build") == 1


def test_steering_a_lane_that_still_cannot_move_says_why(project):
    project.create().script("Add", plan=[{"verdict": "reject"}])
    project.run("Add a flag", code=1)
    assert "relay retry 1" in project.relay("tell", 1, "A red one").out
    project.relay("add", "Later", "--backlog", "--after", 1)
    assert "Waits for lane 1" in project.relay("start", 2).out


def test_lanes_under_way_keep_their_base_when_the_person_switches_branch(project):
    project.create(branch="master")
    project.script("Add", build=[ask("Which?", "A", "B"), {"write": {"a.txt": "$ANSWER\n"}}])
    project.run("Add a flag", code=3)
    project.git("switch", "-qc", "side")
    project.relay("answer", "D1", 1)
    project.run()
    assert (project.landed("a.txt", "master"), project.landed("a.txt", "side")) == ("A", None)


def test_kill_9_in_mid_build_leaves_no_agent_and_the_lane_lands_once(project):
    project.create()
    project.script(
        "Slow", build=[{"write": {"half.txt": "half\n"}, "shell": f"echo $PPID > {project.stage}/pid", "hang": True}]
    )
    project.relay("add", "Slow lane")
    with project.serving() as server:
        agent = psutil.Process(
            int(until(lambda: (project.stage / "pid").exists() and (project.stage / "pid").read_text()))
        )
        server.kill()
        server.wait()
    project.script("Slow", build=[{"write": {"rest.txt": "rest\n"}}])
    project.run()

    assert not agent.is_running() or agent.status() == psutil.STATUS_ZOMBIE
    assert (project.landed("half.txt"), project.git("rev-list", "--count", "main")) == ("half", "2")


def test_an_idle_server_writes_no_event_and_notices_new_settings(project):
    project.create()
    with project.serving():
        project.run("Add a flag")
        until(lambda: project.events()[-1]["type"] == "log.signed")
        before, asked = project.events(), len(project.requests())
        project.configure(ask={"pick": False})
        until(lambda: len(project.events()) > len(before))
        written = [event["type"] for event in project.events()[len(before) :]]
        assert written in (["settings.changed"], ["settings.changed", "log.signed"])
        assert len(project.requests()) == asked
    assert project.events("settings.changed")[-1]["data"]["settings"]["ask"]["pick"] is False
