"""The pinned OpenCode and Gemini CLI over ACP. They are slow to start, so each test proves several things."""

import json
from dataclasses import replace

import pytest

from relay_events.agents.acp_steps import last_object
from relay_events.agents.agent import Contact
from relay_events.agents.conversations import ConversationFolder
from relay_events.sandbox.sandbox import Grants
from tests.agents.test_real_programs import DOT, PASS, in_turn
from tests.support.confined import plant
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


@pytest.mark.parametrize(
    ("use", "status", "failure"),
    [("opencode", 429, "rate_limit"), ("gemini", 429, "rate_limit"), ("gemini", 401, "login")],
)
def test_a_providers_refusal_is_told_apart(closed, use, status, failure):
    with ModelServer(in_turn(Error(status, {"retry-after-ms": 1})), closed.home) as server:
        outcome = closed.ask(server.spec(use), timeout=120)
    assert outcome.failure == failure, (len(server.turns), outcome.transcript[-1000:])


def test_any_program_can_be_named_and_is_refused_what_its_stage_may_not_do(bare):
    """Gemini CLI stands in for it. Without the preset it has its editing tools, and asks before it uses them."""
    own = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}}
    plant(bare.home / ".gemini/settings.json", json.dumps({**own, "general": {"enableAutoUpdate": False}}))
    with ModelServer(in_turn(Write("a.py", "A = 1\n"), Shell("touch b.py"), PASS), bare.home) as server:
        preset = server.spec("gemini")
        env = {**preset.env, "GEMINI_CLI_NO_RELAUNCH": "1"}
        outcome = bare.ask(replace(preset, use="acp", command=(*preset.command, "--acp"), env=env), "vet", timeout=300)
    assert (outcome.message, len(server.turns)) == ("", 3)
    assert [path.name for path in bare.worktree.iterdir()] == [".git"]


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
