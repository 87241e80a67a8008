"""The whole path with every part real but the models and Slack: NATS, Claude Code, Codex, git and Bolt."""

import json

from tests.support import repos
from tests.support.model_server import ModelServer, Shell, Verdict, Write
from tests.support.project import ask
from tests.support.slack.fixtures import slack, team  # noqa: F401

QUESTION = ask("How do we word a decline?", "Declined", "Try another card", paths=["locales/en.txt"])
REQUIREMENT = "A declined payment shows a message"


def model(turn):
    done = {"verdict": "pass", "summary": "Done."}
    match turn.stage:
        case "plan":
            return Verdict(done | {"contract": {"requirements": [REQUIREMENT], "paths": ["locales/en.txt"]}})
        case "build" if "Try another card" not in turn.brief:
            return Verdict({"verdict": "ask", "summary": "The wording is open.", **QUESTION})
        case "build" if not turn.results:
            return Write("locales/en.txt", "Try another card\n")
        case "build":
            return Verdict(done | {"links": [{"path": "locales/en.txt", "start": 1, "end": 1, "decision": "D1"}]})
        case "test" | "review" if not turn.results:
            return Shell("cat locales/en.txt")
        case "review":
            met = "Try another card" in turn.results[0]
            return Verdict(done | {"scorecard": [{"requirement": 1, "met": met, "evidence": turn.results[0]}]})
    return Verdict(done)


def test_claude_builds_codex_reviews_and_the_answer_comes_from_a_thread(team, nats_url, tmp_path):  # noqa: F811
    project = team.project
    with ModelServer(model, tmp_path / "home") as models:
        team.create(store=nats_url, sandbox="auto", agents=None, access={"hosts": []})
        tables = [models.settings(role, use) for role, use in (("default", "claude"), ("review", "codex"))]
        repos.write(project.root, {"relay.toml": "\n".join([(project.root / "relay.toml").read_text(), *tables])})
        project.git("commit", "--all", "--message", "Name the agents")
        with project.serving(env=models.environment()):
            project.relay("add", "Word the decline")
            card = team.posted("How do we word a decline?")
            assert card.pings == {team.pm.id}
            team.pm.reply(card, "2")
            team.until(lambda: team.events("lane.landed", "lane.blocked"))
    assert project.states() == ["landed"]
    assert {(turn.stage, turn.use) for turn in models.turns} >= {("build", "claude"), ("review", "codex")}

    why = project.json("why", "locales/en.txt:1")
    [decision] = why["decisions"]
    assert (why["lane"], why["step"]["agent"]) == (1, "claude")
    expected = {
        "id": "D1",
        "link": "declared",
        "answer": "Try another card",
        "by": "pm",
        "via": "slack",
        "verified": True,
    }
    assert {name: decision[name] for name in expected} == expected
    project.relay("audit", "verify")


def test_claude_keeps_its_conversation_through_a_tell_and_a_send_back_and_shares_it_with_no_judge(project, tmp_path):
    def model(turn):
        done = {"verdict": "pass", "summary": "Done."}
        match turn.stage, len(turn.results):
            case "plan", _:
                return Verdict(done)
            case "build", 0 if "Say please" in turn.latest:
                return Write("please.txt", "Please\n")
            case "build", 0:
                assert project.spawn("tell", 1, "Greet in German too").wait(60) == 0
                return Shell("echo Hello > hello.txt # the builder's own thought")
            case "build", _ if "Greet in German too" not in json.dumps(turn.body):
                return Shell("sleep 0.2")
            case "review", 1 if "Please" not in turn.results[0]:
                return Verdict({"verdict": "revise", "summary": "Say please"})
            case "test" | "review", 0:
                return Shell("cat *.txt")
        return Verdict(done)

    with ModelServer(model, tmp_path / "home") as models:
        project.create(sandbox="auto", agents=None, access={"hosts": []})
        settings = (project.root / "relay.toml").read_text() + models.settings("default", "claude")
        repos.commit(project.root, {"relay.toml": settings})
        running = project.spawn("run", "Greet people", env=models.environment())
        assert running.wait(300) == 0, running.out.read_text()
    assert (project.landed("hello.txt"), project.landed("please.txt")) == ("Hello", "Please")
    assert not project.events("run.abandoned")
    runs = [event["data"] for event in project.events("run.finished") if event["data"]["agent"]]
    assert [run["resumed"] for run in runs] == [False, True, False, False, True, True, True]
    assert sum(run["usage"]["tokens"] for run in runs) == 1050 * len(models.turns)
    again = next(turn for turn in models.turns if turn.stage == "build" and "Say please" in turn.latest)
    assert "1. Greet people\n2. Greet in German too" in again.latest and "diff --git" not in again.latest
    assert {turn.stage for turn in models.turns if "own thought" in json.dumps(turn.body)} == {"build"}
    assert not list(project.home.glob("*/conversations/*"))
    project.relay("audit", "verify")
