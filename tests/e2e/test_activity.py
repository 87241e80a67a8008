"""Seeing an agent work: its activity in each face, and its transcript."""

import json

from tests.support.machines import Team
from tests.support.project import until
from tests.support.slack.fixtures import slack, team  # noqa: F401
from tests.support.track import serve  # noqa: F401

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
DOING = "Editing <b>pay/retry.py <!channel> with"


def script(project, then_wait):
    """The builder's activity has markup, a control code and a secret."""
    lines = [{"activity": "Reading pay/retry.py"}, {"usage": {"tokens": 1200, "usd": 0.25}}]
    lines += [{"activity": f"\x1b[2J{DOING} {TOKEN}"}]
    printed = "\n".join(("I will add the retry.", *map(json.dumps, lines)))
    step = {"write": {"a.txt": "a"}, "print": printed, "summary": "Added the retry."}
    project.script("Add", build=[{**step, "hang": then_wait} if then_wait else step])


def test_an_activity_is_in_every_face_and_on_no_log_and_the_transcript_follows(team, serve):  # noqa: F811
    project = team.start().project
    script(project, then_wait=True)
    team.pm.command("/relay add Add a retry")
    head = team.posted("Add a retry")
    until(lambda: project.lane()["activity"] == f"{DOING} [masked]")
    follower = project.spawn("transcript", 1, "--follow")
    team.shows(head, "pay/retry.py")
    assert "<!channel>" not in json.dumps(head.blocks)
    assert DOING in project.relay("lanes").out and DOING in project.relay("lane", 1).out
    visitor = serve().visitor("pm")
    assert all("Editing &lt;b&gt;pay/retry.py" in visitor.get(page).text for page in ("/", "/lanes/1/runs"))
    until(lambda: DOING in follower.out.read_text())

    script(project, then_wait=False)
    project.relay("tell", 1, "Twice at most")
    assert follower.wait(120) == 0
    assert project.lane()["activity"] is None and "pay/retry.py" not in json.dumps(project.events())
    for told in (follower.out.read_text(), project.relay("transcript", 1).out):
        assert told.count("▸ Reading pay/retry.py") == told.count("1,200 tokens · $0.25") == 2
        assert "= pass: Added the retry." in told and "= The lane was given something new to do." in told
        assert TOKEN not in told and "\x1b" not in told
    stopped, built = (run for run in project.json("transcript", 1) if run["task"] == "build")
    assert (stopped["outcome"], built["outcome"], built["usd"]) == ("stopped", "done", 0.25)
    assert "$0.25" in visitor.get("/lanes/1/runs").text
    assert "I will add the retry." in visitor.get(f"/lanes/1/runs/{built['run']}").text
    assert project.refused("transcript", 9)["code"] == "unknown_lane"


def test_a_workers_activity_reaches_the_server(project, nats_url):
    machines = Team(project, nats_url, workers={"enabled": True})
    script(project, then_wait=True)
    machines.serve("server")
    machines.worker("one", "--name", "one")
    project.relay("add", "Add a retry")

    def activity():
        return json.loads(machines.relay("server", "lane", 1, "--json").out)["activity"]

    until(lambda: activity() == f"{DOING} [masked]")
    project.relay("pause", 1)
    until(lambda: activity() is None)
