import psutil

from tests.support.project import ask, until


def test_a_lane_waits_for_another_and_starts_from_its_work(project):
    project.create()
    project.script("First", build=[ask("Which?", "A", "B"), {"write": {"a.txt": "$ANSWER\n"}}])
    project.script("Second", build=[{"shell": "cp a.txt b.txt"}])
    project.relay("add", "First")
    assert project.json("add", "Second", "--after", 1) == {"lane": 2}
    project.run(code=3)
    assert not project.requests(lane=2)

    project.relay("answer", "D1", 2)
    project.run()
    assert project.landed("b.txt") == "B"


def test_a_contract_can_declare_a_wait_but_no_cycle(project):
    project.create()
    project.script("First", plan=[{"contract": {"after": [2]}}])
    project.relay("add", "First")
    project.relay("add", "Second", "--after", 1)
    project.script("Third", plan=[{"contract": {"after": [2]}}])
    project.run("Third", code=1)
    assert project.states() == ["blocked", "waiting", "waiting"]
    assert "wait for each other" in project.lane(1)["reason"]

    project.relay("retry", 1)
    project.run()
    assert project.git("log", "--format=%s", "-3").split() == ["Third", "Second", "First"]


def test_cancelling_withdraws_the_question_keeps_the_work_and_blocks_those_behind(project):
    project.create()
    project.script("First", build=[{"write": {"half.txt": "half\n"}, **ask("Which?", "A", "B")}])
    project.relay("add", "First")
    project.relay("add", "Second", "--after", 1)
    project.run(code=3)
    project.relay("cancel", 1)
    project.run(code=1)

    assert (project.states(), project.hand()) == (["cancelled", "blocked"], [])
    assert project.refused("answer", "D1", 1)["code"] == "too_late"
    assert project.refused("add", "Third", "--after", 1)["code"] == "cancelled"
    assert project.landed("half.txt", project.lane()["branch"]) == "half"
    project.relay("retry", 2)
    project.run()
    assert project.states() == ["cancelled", "landed"]


def test_the_backlog_and_the_two_switches_hold_a_lane_until_it_is_started(project):
    project.create(auto_build=False)
    project.relay("add", "Held back", "--backlog")
    project.run("Planned only")
    project.configure(auto_plan=False)
    project.run("Not planned")
    rows = [(row["state"], row["column"]) for row in project.json("lanes")]
    assert rows == [("backlog", "backlog"), ("paused", "plan"), ("backlog", "backlog")]
    assert [(request["stage"], request["lane"]["number"]) for request in project.requests()] == [("plan", 2)]

    project.relay("start", 2)
    project.relay("start", 3)
    project.run()
    assert [(row["state"], row["mark"]) for row in project.json("lanes")] == [
        ("backlog", "unpushed"),
        ("landed", "merged"),
        ("paused", "unpushed"),
    ]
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
    project.create().script("Add", build=[{"await": "go", "write": {"a.txt": "a"}}])
    running = project.spawn("run", "Add a flag")
    until(lambda: project.requests("build"))
    project.relay("tell", 1, "Name it well")
    assert not project.events("run.abandoned")
    project.release("go")
    assert running.wait(120) == 0
    assert [request["added"] for request in project.requests("build")] == [[], ["Name it well"]]
    assert [event["data"]["stage"] for event in project.events("lane.reported")].count("build") == 1


def test_a_requirement_added_while_a_lane_waits_for_review_resets_its_keys(project):
    project.create(owners={"review": "always"})
    project.run("Add a flag", code=3)
    project.relay("tell", 1, "Name it well")
    assert (project.lane()["keys"], project.hand()) == ([], [])
    project.run(code=3)
    assert len(project.requests("review")) == 2


def test_a_lane_that_has_ended_cannot_be_steered(project):
    project.create()
    project.run("Add a flag")
    for command in (["start", 1], ["tell", 1, "More"], ["pause", 1], ["retry", 1], ["cancel", 1]):
        assert project.refused(*command)["code"] == "too_late"


def test_lanes_under_way_keep_their_base_when_the_person_switches_branch(project):
    project.create(branch="master")
    project.script("Add", build=[ask("Which?", "A", "B"), {"write": {"a.txt": "$ANSWER\n"}}])
    project.run("Add a flag", code=3)
    project.git("switch", "-qc", "side")
    project.relay("answer", "D1", 1)
    project.run()
    assert (project.landed("a.txt", "master"), project.landed("a.txt", "side")) == ("A", None)


def test_kill_9_in_mid_build_leaves_no_agent_and_the_lane_lands_once(project_on_each_store):

    project = project_on_each_store.create()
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
