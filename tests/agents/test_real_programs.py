"""The pinned Claude Code and Codex, against a scripted model."""

import json
import time
from dataclasses import replace

import pytest

from relay_events.agents.agent import probe
from relay_events.aggregates.terms import Usage
from tests.support.confined import plant
from tests.support.model_server import MODELS, Error, ModelServer, Prose, Shell, Verdict, Write

PASS = Verdict({"verdict": "pass", "summary": "Done.", "notes": None})
DOT = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


@pytest.fixture(params=["claude", "codex"])
def use(request):
    return request.param


def in_turn(*replies):
    return lambda turn: replies[min(len(turn.results), len(replies) - 1)]


def ask(place, use, script, stage="build", fields=None, **options):
    with ModelServer(script, place.home) as server:
        return place.ask(server.spec(use), stage, fields, **options), server.turns


@pytest.mark.parametrize(
    ("place", "use"), [("required", "claude"), ("required", "codex"), ("off", "claude")], indirect=["place"]
)
def test_a_builder_edits_runs_and_reports(place, use):
    outcome, turns = ask(place, use, in_turn(Write("a.py", "A = 1\n"), Shell("cp a.py b.py"), PASS))
    assert (outcome.report.summary, outcome.model, outcome.usage.tokens) == ("Done.", MODELS[use], 3150)
    assert (outcome.usage.usd > 0) == (use == "claude")
    assert (place.worktree / "b.py").read_text() == "A = 1\n"
    assert {path.name for path in place.worktree.iterdir()} == {".git", "a.py", "b.py"}
    assert (turns[0].stage, turns[0].lane) == ("build", 7)
    assert not [path for path in place.home.rglob("*.jsonl") if b"Add a total." in path.read_bytes()]


def test_a_reviewer_cannot_write_even_without_the_sandbox(bare, use):
    plant(bare.home / ".claude/settings.json", '{"permissions": {"allow": ["Bash", "Write"]}}')
    # A pass needs a tool that ran, and a refused one may not count.
    script = in_turn(Write("a.py", "A = 1\n"), Shell("touch b.py"), Shell("ls"), PASS)
    outcome, turns = ask(bare, use, script, "review")
    assert (outcome.failure, len(turns)) == (None, 4)
    assert [path.name for path in bare.worktree.iterdir()] == [".git"]


def test_a_question_and_a_picture_get_through(sandboxed, use):
    (picture := sandboxed.state / "preview.png").write_bytes(DOT)
    question = {"kind": "decide", "title": "Wie höflich?", "options": [{"label": "Du"}, {"label": "Sie", "key": None}]}
    question["exhibits"] = [{"title": "Formen", "chart": '{"mark": "bar"}', "diagram": None}]
    verdict = Verdict({"verdict": "ask", "summary": "Open.", "question": question})
    script = in_turn(Shell(f"wc -c {picture}"), verdict)
    outcome, turns = ask(sandboxed, use, script, "review", {"pictures": [str(picture)]})
    assert [option.key for option in outcome.report.question.options] == ["du", "sie"]
    assert [exhibit.kind for exhibit in outcome.report.question.exhibits] == ["chart"]
    assert f"{len(DOT)} {picture}" in turns[1].results[0]
    assert use == "claude" or "data:image/png" in json.dumps(turns[0].body)


def test_prose_is_no_verdict(sandboxed):
    outcome, turns = ask(sandboxed, "claude", in_turn(Prose("All good, I approve.")))
    assert (outcome.report, outcome.failure) == (None, "invalid")
    assert turns[-1].resumed and "Your last report was refused" in turns[-1].latest


def test_a_hollow_pass_is_refused(sandboxed, use):
    """The first is given without a look. The second has lost a field, or is only a word on the way."""
    lost = Verdict({"verdict": "pass", "summary": 'Fine.<parameter name="irreversible">["Drops a table"]'})
    second = in_turn(Shell("ls"), lost if use == "claude" else Prose(json.dumps(PASS.report), "commentary"), PASS)
    outcome, turns = ask(sandboxed, use, lambda turn: second(turn) if turn.resumed else PASS, "review")
    assert "without using a tool" in turns[-1].latest
    assert outcome.failure == "invalid"
    assert ("holds other fields" if use == "claude" else "progress message") in outcome.message


def test_having_no_credit_or_usage_left_is_a_limit(sandboxed, use):
    broke = {"type": "invalid_request_error", "message": "Your credit balance is too low to access the Anthropic API."}
    spent = {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": int(time.time()) + 7200}
    outcome, _ = ask(sandboxed, use, in_turn(Error(400, error=broke) if use == "claude" else Error(429, error=spent)))
    assert outcome.failure == "rate_limit"
    assert use == "claude" or 7100 < outcome.retry_after <= 7260


@pytest.mark.parametrize(
    ("use", "status", "failure"),
    [("claude", 401, "login"), ("claude", 503, "rate_limit"), ("codex", 401, "login"), ("codex", 429, "rate_limit")],
)
def test_a_providers_refusal_is_told_apart(sandboxed, use, status, failure):
    assert ask(sandboxed, use, in_turn(Error(status)))[0].failure == failure


def test_claude_passes_on_when_to_come_back(sandboxed):
    outcome, _ = ask(sandboxed, "claude", in_turn(Error(429, {"retry-after": 45})))
    assert outcome.failure == "rate_limit"
    assert 45 <= outcome.retry_after < 60


def test_an_unreachable_provider_makes_the_lane_wait(sandboxed, use):
    unstarted = ModelServer(in_turn(PASS), sandboxed.home)
    with unstarted.socket:
        assert sandboxed.ask(unstarted.spec(use)).failure == "rate_limit"


def test_a_token_budget_stops_an_endless_run(sandboxed, use):
    outcome, turns = ask(sandboxed, use, in_turn(Shell("sleep 0.1")), budget=Usage(tokens=1500))
    assert outcome.failure == "budget"
    assert 1500 < outcome.usage.tokens <= 1050 * len(turns)


def test_a_money_budget_stops_claude(sandboxed):
    outcome, turns = ask(sandboxed, "claude", in_turn(Shell("true")), budget=Usage(usd=0.005))
    assert (outcome.failure, len(turns)) == ("budget", 2)
    assert outcome.usage.usd > 0.005


def test_a_lane_changes_nothing_in_the_programs_home(sandboxed, use):
    home = sandboxed.home / f".{use}"
    login = home / {"claude": ".credentials.json", "codex": "auth.json"}[use]
    homes = f"{home}/$f $CLAUDE_CONFIG_DIR$CODEX_HOME/$f"
    change = f"for f in settings.json config.toml hooks.json ../.claude.json; do echo planted | tee -a {homes}; done"
    with ModelServer(in_turn(Shell(f"{change}; echo '{{ }}' > {login}"), PASS), sandboxed.home) as server:
        home.mkdir(exist_ok=True)
        for path in (login, home / "settings.json", sandboxed.home / ".claude.json"):
            path.write_text("{}")
        before = {path: path.read_text() for path in sandboxed.home.rglob("*") if path.is_file()}
        assert sandboxed.ask(server.spec(use)).failure is None
    after = {path: path.read_text() for path in sandboxed.home.rglob("*") if path.is_file()}
    assert after == before


def test_a_probe_finds_a_missing_login_without_calling_a_model(sandboxed, use):
    with ModelServer(in_turn(PASS), sandboxed.home) as server:
        spec = server.spec(use)
        keyless = replace(spec, env={name: value for name, value in spec.env.items() if not name.endswith("_KEY")})
        assert probe(spec, sandboxed.sandbox) is None
        assert "no valid login" in probe(keyless, sandboxed.sandbox)
        assert sandboxed.ask(keyless).failure == "login"
    assert not server.turns
