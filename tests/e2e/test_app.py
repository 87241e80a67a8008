"""`checks.app`: the reviewer uses the running product."""

import re
import socket
import sys
from contextlib import nullcontext

import pytest

from relay_events.agents.protocol import InvalidReport, Report, RunningApp
from relay_events.pictures import picture_format
from relay_events.runner.stages.walkthrough import Walkthrough
from tests.support import repos
from tests.support.model_server import Call, ModelServer, Shell, Verdict
from tests.support.tools import require

APP = f"exec {sys.executable} -SE -m http.server $PORT --bind 127.0.0.1"
PAGE = "<title>Shop</title><h1>Basket</h1><button id=pay onclick=\"this.outerHTML='<p>Paid ' + 6 * 7\">Pay</button>\n"
STEPS = ["Opened the basket", "Pressed Pay, and saw <b>Paid 42</b>"]
REVIEWER = """
import json, pathlib, sys, urllib.request
request = json.load(sys.stdin)
app = request["app"]
pathlib.Path(app["screenshots"], "a.png").write_bytes(b"\\x89PNG\\r\\n\\x1a\\n")
page = urllib.request.urlopen(app["url"]).read().decode()
steps = [app["url"], request["problem"]] if request["problem"] else []
score = {"requirement": 1, "met": True, "evidence": page, "steps": steps, "screenshots": ["a.png"]}
print(json.dumps({"verdict": "pass", "summary": "Used.", "scorecard": [score | {"pictures": ["0" * 64]}]}))
"""


def score_of(project):
    return next(e["data"]["check"] for e in project.events("lane.checked") if e["data"]["check"]["scorecard"])[
        "scorecard"
    ][0]


@pytest.mark.parametrize(
    ("verdict", "scores", "problem"),
    [
        ("pass", [{"steps": STEPS}], None),
        ("pass", [{"steps": STEPS, "screenshots": ["a.png"]}], None),
        ("revise", [{}], None),
        ("pass", [], "`steps`"),
        ("pass", [{"steps": STEPS}, {}], "`steps`"),
        ("pass", [{"steps": STEPS, "screenshots": ["absent.png"]}], "absent.png"),
        ("pass", [{"steps": STEPS, "screenshots": ["link.png"]}], "link.png"),
        ("revise", [{"screenshots": ["../outside.png"]}], "outside.png"),
    ],
)
def test_a_pass_needs_its_steps_and_a_screenshot_must_lie_in_its_folder(tmp_path, verdict, scores, problem):
    repos.write(tmp_path, {"shots/a.png": "GIF89a", "outside.png": "GIF89a"})
    (tmp_path / "shots/link.png").symlink_to(tmp_path / "outside.png")
    app = RunningApp(url="http://localhost:1/", browser=["sh"], screenshots=str(tmp_path / "shots"))
    scorecard = [{"requirement": number, "met": True, **score} for number, score in enumerate(scores, 1)]
    with pytest.raises(InvalidReport, match=problem) if problem else nullcontext():
        Walkthrough(app).check(Report(verdict=verdict, summary="Used.", scorecard=scorecard))


def test_the_reviewer_reaches_the_lanes_product_and_must_show_how_it_used_it(project):
    agent = {"use": "command", "command": [sys.executable, "-SE", "review.py"]}
    files = {"review.py": REVIEWER, "page.in": "Old"}
    checks = {"app": APP, "build": "cp page.in index.html", "browser": "sh"}
    project.create(files, checks=checks, agents={"review": agent}).script("Add", build=[{"write": {"page.in": "New"}}])
    project.run("Add a page")
    score = score_of(project)
    assert (score["evidence"], score["screenshots"]) == ("New", ["a.png"]) and "`steps`" in score["steps"][1]
    assert [picture_format(project.open().journal.evidence.get(each)) for each in score["pictures"]] == ["png"]
    assert all(request["app"] is None for request in project.requests()) and project.landed("index.html") is None
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("localhost", int(re.search(r"\d+", score["steps"][0])[0])))
    project.relay("audit", "export", bundle := project.stage / "bundle")
    report = (bundle / "report.html").read_text()
    assert score["steps"][0] in report and "data:image/png" in report


WALKED = {"scorecard": [{"requirement": 1, "met": True, "steps": ["Opened it"]}]}


def test_a_lane_that_keeps_the_product_from_starting_goes_back_before_any_review(project):
    project.create({"start.sh": APP}, checks={"app": "sh start.sh", "browser": "sh"})
    builds = [{"write": {"start.sh": "echo No such view; exit 3"}}, {"write": {"start.sh": f"export A=1; {APP}"}}]
    project.script("Add", build=builds, review=[WALKED])
    assert "The product answers on $PORT" in project.relay("doctor").out
    project.run("Add a view")
    [finding] = project.requests("build")[1]["feedback"]
    assert (finding["code"], finding["output"], len(project.requests("review"))) == ("FAIL_APP", "No such view\n", 1)


def test_a_person_can_rule_that_the_product_need_not_start(project):
    project.create({"start.sh": APP}, checks={"app": "sh start.sh", "browser": "sh"})
    disputes = [{"code": "FAIL_APP", "reason": "The server is being retired."}]
    project.script("Retire", build=[{"write": {"start.sh": "exit 0"}, "disputes": disputes}])
    project.run("Retire the server", code=3)
    project.relay("answer", "D1", "2")
    project.run()
    assert [request["app"] for request in project.requests("review")] == [None]


def test_a_product_that_never_answers_blocks_the_lane_until_the_base_is_mended(project):
    project.create({"start.sh": "sleep 600"}, checks={"app": "sh start.sh", "browser": "sh", "minutes": 0.05})
    project.script("Add", review=[WALKED])
    said = " ".join(project.run("Add a view", code=1).out.split())
    assert "blocked at Review" in said and "did not answer on $PORT" in said and project.requests("review") == []
    repos.commit(project.root, {"start.sh": APP})
    project.configure(checks={"minutes": 1})
    project.run()
    assert project.states() == ["landed"] and len(project.requests("build")) == 1


def test_without_a_browser_nothing_is_reviewed_blind(project):
    project.create(checks={"app": APP, "browser": "/no/chromium"})
    assert "/no/chromium was not found" in " ".join(project.run("Add a view", code=1).out.split())
    assert project.requests("review") == []
    assert "/no/chromium was not found" in " ".join(project.relay("doctor", code=1).out.split())


def model(turn):
    done = {"verdict": "pass", "summary": "Done."}
    if turn.stage != "review":
        write = f"cat > index.html <<'END'\n{PAGE}END" if turn.stage == "build" else "ls"
        return Verdict(done) if turn.results else Shell(write)
    calls = [
        ("navigate", {"url": re.search(r"http://localhost:\d+/", turn.latest)[0]}),
        ("click", {"target": "#pay"}),
        ("snapshot", {}),
        ("take_screenshot", {"filename": "paid.png", "type": "png", "scale": "css"}),
    ]
    if len(turn.results) < len(calls):
        name, arguments = calls[len(turn.results)]
        return Call(f"mcp__browser{'__' if turn.use == 'claude' else '.'}browser_{name}", arguments)
    score = {"requirement": 1, "met": True, "evidence": turn.results[2], "steps": STEPS, "screenshots": ["paid.png"]}
    return Verdict(done | {"scorecard": [score]})


@pytest.mark.parametrize("use", ["claude", "codex"])
def test_a_real_program_drives_chromium_in_a_sandbox_with_no_network(project, tmp_path, use):
    with ModelServer(model, tmp_path / "home") as models:
        checks = {"app": APP, "browser": str(require("chromium"))}
        project.create(sandbox="auto", agents=None, access={"hosts": []}, checks=checks)
        settings = (project.root / "relay.toml").read_text() + models.settings("default", use)
        repos.commit(project.root, {"relay.toml": settings})
        process = project.spawn("run", "Add a Pay button", env=models.environment())
        assert process.wait(280) == 0, process.err.read_text() + str(models.turns[-1].results)
    score = score_of(project)
    [picture] = map(project.open().journal.evidence.get, score["pictures"])
    assert "Paid 42" in score["evidence"] and picture_format(picture) == "png" and len(picture) > 2000
    assert " → ".join(STEPS) in " ".join(project.relay("lane", 1).out.split())
    project.relay("audit", "verify")
