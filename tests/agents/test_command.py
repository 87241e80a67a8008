import json
import sys
import threading

import pytest

from relay_events.agents.agent import AgentSpec, probe
from relay_events.agents.protocol import InvalidReport
from relay_events.aggregates.terms import Usage

START = """
import json, os, sys, time
request = json.load(sys.stdin)
def say(**fields): print(json.dumps(fields), flush=True)
def done(summary="Done.", **fields): say(verdict="pass", summary=summary, **fields)
"""


def agent(code, **fields):
    return AgentSpec("command", (sys.executable, "-Sc", START + code), **fields)


def test_the_request_goes_in_and_the_last_line_comes_out(place):
    code = (
        "print('thinking'); done(json.dumps([request, dict(os.environ)]), model='small', usage={'tokens': 9}); print()"
    )
    outcome = place.ask(agent(code, model="large", env={"TONE": "plain"}))
    request, env = json.loads(outcome.report.summary)
    expected = {"protocol": 1, "stage": "build", "attempt": 1, "contract": None, "feedback": [], "fork": None}
    assert expected.items() <= request.items()
    assert "Add a total." in request["instructions"]
    assert (env["RELAY_LANE"], env["RELAY_MODEL"], env["TONE"]) == ("7", "large", "plain")
    assert (outcome.failure, outcome.model, outcome.usage.tokens) == (None, "small", 9)
    assert outcome.transcript.startswith(b"thinking\n")


@pytest.mark.parametrize("stage", ["plan", "vet", "build", "test", "review", "readback"])
def test_only_the_builder_can_write(sandboxed, stage):
    outcome = sandboxed.ask(agent("os.system('touch a.py'); done(reading={'as': 'chat'})"), stage)
    assert outcome.report
    assert (sandboxed.worktree / "a.py").exists() == (stage == "build")


def test_pictures_in_the_state_folder_can_be_read(sandboxed):
    (picture := sandboxed.state / "preview.png").write_text("pixels")
    outcome = sandboxed.ask(agent("done(open(request['pictures'][0]).read())"), "review", {"pictures": [str(picture)]})
    assert outcome.report.summary == "pixels"


def test_an_invalid_report_is_retried_once_with_the_error(bare):
    code = (
        "say(usage={'tokens': 5}); done(f\"{request['attempt']}: {request['problem']}\") if request['problem'] else 0"
    )
    outcome = bare.ask(agent(code))
    assert outcome.report.summary.startswith("1: the report must be one JSON object")
    assert outcome.usage.tokens == 10


def test_the_callers_check_counts_as_validation(bare):
    def check(report):
        raise InvalidReport("the quote is not in the file")

    outcome = bare.ask(agent("done()"), check=check)
    assert (outcome.report, outcome.failure) == (None, "invalid")
    assert "the quote is not in the file" in outcome.message
    assert outcome.transcript.count(b"Done.") == 2


@pytest.mark.parametrize(
    ("code", "failure", "words"),
    [
        ("sys.stdout.buffer.write(bytes(range(256)))", "invalid", "invalid report twice"),
        ("say(usage={'tokens': float('inf'), 'usd': 'much'})", "invalid", "invalid report twice"),
        ("done(); sys.exit('\\x1b[31mout of disk')", "crashed", "exit code 1; out of disk"),
        ("os.abort()", "crashed", "exit code 134"),
        ("sys.exit(75)", "rate_limit", "waits"),
        ("sys.exit(77)", "login", "no valid login"),
    ],
)
def test_an_agents_fault_is_an_outcome(bare, code, failure, words):
    outcome = bare.ask(agent(code))
    assert (outcome.report, outcome.failure) == (None, failure)
    assert words in outcome.message


def test_an_agent_may_say_when_to_come_back(bare):
    assert bare.ask(agent("say(retry_after=90); sys.exit(75)")).retry_after == 90


def test_a_report_does_not_count_until_the_program_has_ended(bare):
    assert bare.ask(agent("done(); time.sleep(200)"), timeout=0.5).failure == "timeout"
    stop = threading.Event()
    stop.set()
    assert bare.ask(agent("time.sleep(200)"), stop=stop).failure == "stopped"


@pytest.mark.parametrize("budget", [Usage(tokens=50), Usage(usd=0.5)])
def test_a_budget_stops_a_run_in_mid_flight(place, budget):
    outcome = place.ask(agent("say(usage={'tokens': 60, 'usd': 0.6}); time.sleep(200)"), budget=budget)
    assert (outcome.failure, outcome.usage.tokens, outcome.usage.usd) == ("budget", 60, 0.6)


@pytest.mark.parametrize(("limit", "spent"), [(30, 30), (50, 60)])
def test_the_retry_shares_the_budget(bare, limit, spent):
    outcome = bare.ask(agent("say(usage={'tokens': 30})"), budget=Usage(tokens=limit))
    assert (outcome.failure, outcome.usage.tokens) == ("budget", spent)


@pytest.mark.parametrize("use", ["command", "claude", "codex"])
def test_a_missing_program_is_one_clear_message(place, use):
    spec = AgentSpec(use, (str(place.home / "absent"),))
    assert place.ask(spec).failure == "missing"
    assert "relay.toml" in probe(spec, place.sandbox)


def test_a_probe_does_not_start_a_command(bare):
    assert probe(AgentSpec("command", ("touch", str(bare.home / "started"))), bare.sandbox) is None
    assert not (bare.home / "started").exists()


def test_a_shell_script_can_match_the_request_as_text(bare):
    script = """grep -q '"stage":"build"' && echo '{"verdict":"pass","summary":"Matched."}'"""
    assert bare.ask(AgentSpec("command", ("sh", "-c", script))).report.summary == "Matched."
