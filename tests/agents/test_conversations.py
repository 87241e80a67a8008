"""An agent goes on in its own conversation, or starts afresh when it cannot."""

import json
import os
import threading

import pytest

from relay_events.agents.adapter import read_plain
from relay_events.agents.agent import Contact
from relay_events.agents.conversations import MOST_TOKENS, ConversationFolder
from relay_events.agents.follow_up import digests, follow_up
from relay_events.agents.protocol import AgentRequest
from relay_events.sandbox import scratch
from tests.agents.test_command import agent
from tests.support.model_server import Hang, ModelServer, Shell, Verdict, Write
from tests.support.project import until

PASS = Verdict({"verdict": "pass", "summary": "Done."})
FIRST = {"contract": {"requirements": ["Show the total"]}, "guidance": "Use tabs."}
LATER = {**FIRST, "feedback": [{"message": "The total is wrong"}]}


def test_a_follow_up_has_what_is_new_and_every_requirement_answer_and_finding():
    answer = {"decision": "D1", "question": "Which?", "option": 1, "text": "In euros", "by": "pm"}
    first = AgentRequest(stage="plan", lane={"number": 7, "prompt": "Add a total."}, answers=[answer], **LATER)
    same_stage = follow_up(first.model_copy(update={"rubric": "Be brief."}), digests(first))
    assert all(text in same_stage for text in ("1. Show the total", "In euros", "The total is wrong", "Be brief."))
    assert not any(text in same_stage for text in ("Use tabs.", "Add a total.", "# Your stage"))
    next_stage = follow_up(first.model_copy(update={"stage": "build"}), digests(first))
    assert "# Your stage: Build" in next_stage and '"claims"' in next_stage
    assert "# Your part in Relay" not in next_stage


@pytest.mark.parametrize(("place", "use"), [("required", "claude"), ("off", "codex")], indirect=["place"])
def test_a_real_program_goes_on_after_a_stop_and_pays_for_each_request_once(place, use):
    kept, stop = ConversationFolder(place.state / "conversation"), threading.Event()
    sessions = [(place.home, "**/*.jsonl"), (scratch.root(), f"{os.getpid()}-*/home/**/*.jsonl")]

    def script(turn):
        if turn.stage == "plan":
            return PASS
        if not turn.results:
            return Shell("cat a.py") if stop.is_set() else Write("a.py", "A = 1\n")
        if stop.is_set():
            return PASS
        until(lambda: any(b"A = 1" in read_plain(path) for home, name in sessions for path in home.glob(name)))
        stop.set()
        return Hang()

    with ModelServer(script, place.home) as server:
        spec, turns = server.spec(use), server.turns
        planned = place.ask(spec, "plan", FIRST, conversation=kept)
        stopped = place.ask(spec, "build", FIRST, conversation=kept, stop=stop)
        built = place.ask(spec, "build", LATER, conversation=kept)
        assert [(each.failure, each.resumed) for each in (planned, stopped, built)] == [
            (None, False),
            ("stopped", True),
            (None, True),
        ]
        assert (planned.usage.tokens, built.usage.tokens) == (1050, 2100) and 1000 <= stopped.usage.tokens <= 1050
        assert built.usage.usd == pytest.approx(2 * planned.usage.usd)
        assert turns[-1].brief.count("Use tabs.") == 1 and "A = 1" in turns[-1].results[0]
        assert "Show the total" in turns[-1].latest and "The total is wrong" in turns[-1].latest
        assert not [path for path in place.home.rglob("*.jsonl") if b"Use tabs." in path.read_bytes()]

        [file] = kept.path.rglob("*.jsonl")
        file.write_text("damaged\n")
        afresh = place.ask(spec, "build", LATER, conversation=kept)
    assert (afresh.failure, afresh.resumed, afresh.usage.tokens) == (None, False, 2100)
    assert "Use tabs." in turns[-1].latest


def test_claude_hears_of_requirements_during_a_command_and_while_it_reports(sandboxed):
    added, looks = [], threading.Semaphore(0)

    def add(text):
        """Returns once Relay has looked twice, and so has written the message."""
        added.append(text)
        while looks.acquire(blocking=False):
            pass
        assert all(looks.acquire(timeout=30) for _ in range(3))

    def script(turn):
        if len(added) < 2:
            add(["In euros", "With tax"][len(added)])
            return Shell("true") if len(added) == 1 else Verdict({"verdict": "pass", "summary": "Too soon."})
        return PASS

    with ModelServer(script, sandboxed.home) as server:
        contact = Contact(added=lambda: (looks.release(), tuple(added))[1])
        outcome = sandboxed.ask(server.spec("claude"), "build", FIRST, contact=contact)
    assert (outcome.report.summary, outcome.heard, outcome.usage.tokens) == ("Done.", 2, 1050 * len(server.turns))
    assert "1. Show the total\\n2. In euros\\n3. With tax" in json.dumps(server.turns[-1].body)


def test_a_command_goes_on_if_it_names_a_session_and_is_the_same_agent(bare):
    kept = ConversationFolder(bare.state / "conversation")
    spec = agent("say(session='s1'); done(json.dumps([request['resume'], request['instructions']]))")

    def ask(spec):
        return json.loads(bare.ask(spec, "build", LATER, conversation=kept).report.summary)

    assert ask(spec)[0] is None
    resume, whole = ask(spec)
    assert resume["session"] == "s1" and "The total is wrong" in resume["instructions"]
    assert "Use tabs." in whole and "Use tabs." not in resume["instructions"]

    state = kept.path / "conversation.json"
    state.write_text(json.dumps({**json.loads(state.read_text()), "tokens": MOST_TOKENS + 1}))
    assert ask(spec)[0] is None
    assert ask(agent("done(json.dumps([request['resume']]))"))[0] is None
