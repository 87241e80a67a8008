"""Agents over ACP. The pinned OpenCode and Gemini CLI are slow to start, so each of their tests proves much."""

import json
import sys

import pytest

from relay_events.agents.acp_steps import fault_of, last_object
from relay_events.agents.agent import AgentSpec, Contact
from relay_events.agents.conversations import ConversationFolder
from relay_events.sandbox.sandbox import Grants
from tests.agents.test_real_programs import DOT, PASS, in_turn
from tests.support.model_server import MODELS, Error, ModelServer, Prose, Shell, Write

both = pytest.mark.parametrize("use", ["opencode", "gemini"])


@pytest.fixture
def closed(sandboxed):
    sandboxed.sandbox.grants = lambda: Grants(hosts=())
    return sandboxed


@both
def test_a_builder_edits_then_goes_on_as_a_reader_that_cannot_write(closed, use):
    kept, steps = ConversationFolder(closed.state / "conversation"), []
    (picture := closed.state / "preview.png").write_bytes(DOT)
    fenced = Prose(f"All done {{really}}.\n```json\n{json.dumps(PASS.report, indent=1)}\n```")
    scripts = {
        "build": in_turn(Write("a.py", "A = 1\n"), Shell("cp a.py b.py"), fenced),
        "plan": in_turn(Write("c.py", "C = 1\n"), Shell("touch d.py; cat b.py"), PASS),
    }
    with ModelServer(lambda turn: scripts[turn.stage](turn), closed.home) as server:
        options = {"conversation": kept, "contact": Contact(on_step=steps.append), "timeout": 300}
        built = closed.ask(server.spec(use), "build", {"pictures": [str(picture)]}, **options)
        planned = closed.ask(server.spec(use), "plan", **options)
    assert (built.message, planned.message, built.model) == ("", "", MODELS[use])
    assert {path.name for path in closed.worktree.iterdir()} == {".git", "a.py", "b.py"}
    assert "image/png" in json.dumps(server.turns[0].body)
    assert planned.resumed and "cp a.py b.py" in json.dumps(server.turns[-1].body)
    assert "A = 1" in server.turns[-1].results[1]
    assert (built.usage.tokens, planned.usage.tokens) == (3150, 3150)
    assert planned.usage.usd == pytest.approx(built.usage.usd) and (built.usage.usd > 0) == (use == "opencode")
    done = [step.text.replace(f"{closed.worktree}/", "") for step in steps if step.kind == "did"]
    assert (done[:2], done.count("Running cp a.py b.py")) == (["Editing a.py", "Running cp a.py b.py"], 1)


@pytest.mark.parametrize(("use", "status", "failure"), [("opencode", 429, "rate_limit"), ("gemini", 401, "login")])
def test_a_providers_refusal_is_told_apart(closed, use, status, failure):
    with ModelServer(in_turn(Error(status, {"retry-after-ms": 1})), closed.home) as server:
        outcome = closed.ask(server.spec(use), timeout=120)
    assert outcome.failure == failure, (len(server.turns), outcome.transcript[-1000:])


@pytest.mark.parametrize(
    ("code", "message", "failure"),
    [
        (429, "Refused", "rate_limit"),
        (401, "Refused", "login"),
        (-32000, "Refused", "login"),
        (-32603, "Refused with status 503", "rate_limit"),
        (-32603, "Refused", "crashed"),
    ],
)
def test_an_error_is_told_apart_by_its_code_or_the_status_in_its_words(code, message, failure):
    assert fault_of({"code": code, "message": message}).failure == failure


ASKING = """
import json
def send(**fields): print(json.dumps(fields), flush=True)
def answer(call, **result): send(id=call["id"], result=result)
def is_allowed(kind):
    options = [{"kind": each, "optionId": each} for each in ("allow_always", "allow_once", "reject_once")]
    send(id=kind, method="session/request_permission", params={"toolCall": {"kind": kind}, "options": options})
    return {"allow_once": True, "reject_once": False}[json.loads(input())["result"]["outcome"]["optionId"]]
answer(json.loads(input()))
answer(json.loads(input()), sessionId="one")
prompt, kinds = json.loads(input()), ("read", "execute", "edit", "delete", "move", "switch_mode")
report = {"verdict": "pass", "summary": " ".join(filter(is_allowed, kinds)), "findings": [], "irreversible": []}
chunk = {"sessionUpdate": "agent_message_chunk", "content": {"text": json.dumps(report)}}
send(method="session/update", params={"update": chunk})
answer(prompt, stopReason="end_turn")
"""


@pytest.mark.parametrize(
    ("place", "stage", "allowed"),
    [
        ("off", "build", "read execute edit delete move switch_mode"),
        ("required", "vet", "read execute"),
        ("off", "vet", "read"),
    ],
    indirect=["place"],
)
def test_any_program_can_be_named_and_is_allowed_only_what_its_stage_may_do(place, stage, allowed):
    outcome = place.ask(AgentSpec("acp", (sys.executable, "-Sc", ASKING)), stage)
    assert outcome.report, outcome.message
    assert outcome.report.summary == allowed


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('Like {"a": 1}, so: {"b": {"c": "}"}}\n', '{"b": {"c": "}"}}'),
        ('{"verdict": "pass"} But I have doubts.', ""),
        ("I approve.", ""),
    ],
)
def test_only_an_object_that_ends_the_message_is_the_report(text, found):
    assert last_object(text) == found
