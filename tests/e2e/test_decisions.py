"""The five kinds, and answering from the terminal. Their rules are in tests/application."""

import base64
import hashlib
import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from relay_events.aggregates.base import RELAY, Actor
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import open_cards
from relay_events.errors import Refused
from tests.support.project import PEOPLE, ask
from tests.support.questions import at_once

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")


@pytest.fixture
def asked(project):
    """D1 waits for pm. With its answer the lane is planned, and stops there."""
    project.create(people=PEOPLE, auto_build=False)
    project.script("Add", plan=[ask("Which colour?", "Red", "Blue", recommended=1, topic="colour"), {}])
    project.run("Add a button", code=3)
    return project


def planner_got(project):
    [answer] = project.requests("plan")[1]["answers"]
    return answer["text"], answer["by"]


def test_the_first_answer_wins_and_an_undo_reopens_it_for_whoever_was_refused(asked):
    asked.configure(undo_seconds=600)
    asked.relay("answer", "D1", 1, "--as", "pm")
    assert asked.hand() == []
    assert "pm answered D1 first: Red" in asked.refused("answer", "D1", 2)["message"]
    assert asked.refused("undo", "D1")["code"] == "not_allowed"
    assert asked.refused("overturn", "D1", 2)["code"] == "not_released"
    assert "author tried to answer meanwhile" in asked.relay("undo", "D1", "--as", "pm").out

    asked.configure(undo_seconds=1)
    asked.relay("answer", "D1", 2)
    asked.run()
    assert planner_got(asked) == ("Blue", "author")
    assert asked.refused("undo", "D1")["code"] == "too_late"
    answered, released = asked.events("decision.answered")[-1], asked.events("decision.released")[0]
    assert datetime.fromisoformat(released["at"]) - datetime.fromisoformat(answered["at"]) >= timedelta(seconds=1)


def test_when_an_undo_races_the_release_exactly_one_wins(project_on_each_store):
    project = project_on_each_store.create()
    project.script("Asks", plan=[at_once(*(ask(f"Which, {number}?", "A", "B") for number in range(6)))])
    project.run("Asks", code=3)
    person, one, other = (
        Actor(kind="person", name="author@example.com", via="cli"),
        project.open().app,
        project.open().app,
    )
    for name in (f"D{number}" for number in range(1, 7)):
        one.do(person, decisions.answer, name, 1)
        release = threading.Thread(target=other.do, args=(RELAY, open_cards.release, name))
        release.start()
        try:
            one.do(person, decisions.undo, name)
            expected = "decision.undone"
        except Refused:
            expected = "decision.released"
        release.join()
        after = [
            e["type"]
            for e in project.events("decision.undone", "decision.released")
            if e["stream"] == f"decision:{name}"
        ]
        assert after == [expected]


def test_a_restart_inside_the_window_loses_neither_the_answer_nor_the_undo(asked):
    asked.configure(undo_seconds=600)
    with asked.serving() as server:
        asked.relay("answer", "D1", 1)
        server.kill()
        server.wait()
    with asked.serving():
        assert asked.json("show", "D1")["status"] == "answered"
        asked.relay("undo", "D1")
        asked.relay("answer", "D1", 2)
    asked.open(clock=lambda: datetime.now(UTC) + timedelta(seconds=601)).app.do(RELAY, open_cards.release, "D1")
    asked.run()
    assert planner_got(asked) == ("Blue", "author")


def test_the_log_keeps_what_was_shown_and_whether_the_evidence_was_opened(asked):
    shown = asked.json("show", "D1")["shown"]
    assert asked.hand()[0]["status"] == "open"
    assert asked.refused("answer", "D1", 1, "--shown", "0" * 64)["code"] == "stale_card"
    asked.relay("answer", "D1", 1, "--shown", shown)

    answer = asked.events("decision.answered")[0]["data"]["answer"]
    assert (answer["shown"], answer["opened_evidence"]) == (shown, True)
    kept = asked.open().journal.evidence.get(shown)
    assert (hashlib.sha256(kept).hexdigest(), json.loads(kept)["title"]) == (shown, "Which colour?")


def test_a_rule_is_made_with_an_answer_offered_to_planners_and_answers_until_it_is_deleted(asked):
    asked.relay("answer", "D1", 2, "--rule")
    asked.run()
    asked.run("Add another")
    assert asked.json("show", "D2")["answer"]["by"] == "L1"
    assert asked.requests("plan", 2)[0]["topics"][0]["topic"] == "colour"
    assert asked.refused("rules", "accept", "L1", "--as", "bystander")["code"] == "not_allowed"
    asked.relay("rules", "delete", "L1")
    asked.run("Add a third", code=3)
    assert ([card["id"] for card in asked.hand()], asked.json("rules")) == (["D3"], [])


def test_a_rating_reaches_the_metrics(asked):
    asked.relay("answer", "D1", 1)
    for rating, precision in (("needed", 1), ("unneeded", 0)):
        asked.relay("rate", "D1", rating)
        assert asked.json("metrics")["precision"]["value"] == precision


def test_after_a_handover_only_the_recipient_answers_until_it_is_taken_back(asked):
    options = asked.hand()[0]["options"]
    assert "Choose from: pm, " in asked.refused("pass", "D1", "nobody")["message"]
    asked.relay("pass", "D1", "@acme/payments", "--as", "pm")
    [card] = asked.json("hand", "--as", "payments")
    assert (card["options"], asked.json("hand", "--as", "pm")) == (options, [])
    error = asked.refused("answer", "D1", 1, "--as", "pm")
    assert (error["code"], "It is for payments." in error["message"]) == ("not_allowed", True)

    asked.relay("pass", "D1", "--back", "--as", "pm")
    assert asked.refused("answer", "D1", 1, "--as", "payments")["code"] == "not_allowed"
    asked.relay("answer", "D1", "--say", "@Payments")
    asked.relay("--as", "payments", "answer", "D1", 2)
    actor = asked.events("decision.answered")[0]["actor"]
    assert actor == {"kind": "person", "name": "payments", "via": "cli", "verified": False, "typed_by": "author"}
    asked.run()
    assert planner_got(asked) == ("Blue", "payments")


@pytest.mark.parametrize(("text", "asks"), [("at most  twice", True), ("thrice", False)])
def test_a_correct_is_asked_only_with_true_quotes(project, text, asks):
    project.create({"specs/pay.md": "# Paying\nRetry at most twice.\n"}, specs=["specs/**"])
    quotes = [
        {"path": "specs/pay.md", "line": 2, "text": text},
        {"path": "pay.cfg", "line": 1, "text": "retries = 5"},
    ]
    forged = {"pay.cfg": "retries = 5\n", "specs/pay.md": "# Paying\nRetry thrice.\n"}
    project.script(
        "Retry",
        build=[{"write": forged}],
        review=[ask("Which is right?", "Spec", "Code", kind="correct", quotes=quotes)],
    )
    project.run("Retry more", code=3 if asks else 1)
    assert [card["quotes"] for card in project.hand()] == ([quotes] if asks else [])
    assert asks or "does not say" in project.requests("review")[1]["problem"]


def test_an_investigate_recommends_nothing_until_its_check_has_run(project):
    checks = {
        "echo x >> n; test $(wc -l < n) != 3": ("1 of 4 runs failed.", 1),
        "test -e flag.txt": ("4 of 4 runs passed.", 2),
        "no-such-tool": ("Run 1 could not be run (exit 127).", None),
    }
    options = [{"label": "Fix the race", "if_check": "fails"}, {"label": "Ship it", "if_check": "passes"}]
    claims = [{"by": "test", "text": "It is a race."}, {"by": "build", "text": "It was a fluke."}]
    questions = (
        ask(
            f"Race {n}?", *options, kind="investigate", claims=claims, check={"command": line, "runs": 4}, recommended=2
        )
        for n, line in enumerate(checks)
    )
    project.create().script("Add", build=[at_once(*questions, write={"flag.txt": "on\n"})])
    project.run("Add a flag", code=3)
    before = project.hand()
    assert {(card["recommended"], len(card["claims"]), card["check"]["result"]) for card in before} == {(None, 2, None)}
    assert project.events("decision.raised")[0]["data"]["question"]["recommended"] is None
    assert "no-such-tool" in project.relay("show", "D3").out

    for card in before:
        project.relay("evidence", card["id"])
    project.run(code=3)
    assert [(card["check"]["summary"], card["recommended"]) for card in project.hand()] == list(checks.values())
    assert project.refused("answer", "D1", 1, "--shown", before[0]["shown"])["code"] == "stale_card"


def test_a_pick_builds_tests_and_pictures_each_option_and_the_chosen_one_goes_on(project):
    project.create({"shot.png": PNG}, checks={"preview": "cat shot.png style.txt > {out}/page.png"})
    forks = {
        "wrap": {"write": {"style.txt": "wrap\n"}},
        "shrink": {"write": {"style.txt": "shrink\n"}},
        "cut": {"write": {"style.txt": "cut\n", "checks/a.sh": "exit 1"}},
        "crash": {"exit": 1},
    }
    question = ask("It overflows", "Wrap", "Shrink", "Cut", "Crash", kind="pick", recommended=3)
    project.script("Translate", forks=forks, build=[{"write": {"style.txt": "wide\n"}}], review=[question, {}])
    project.run("Translate it", code=3)

    [card] = project.hand()
    assert [option["fork"]["result"] for option in card["options"]] == ["passed", "passed", "failed", "failed"]
    assert card["recommended"] is None
    evidence, shrink = project.open().journal.evidence, card["options"][1]
    assert evidence.get(shrink["pictures"][0]) == PNG + b"shrink\n"
    assert b"+shrink" in evidence.get(shrink["fork"]["diff"])
    assert project.landed("style.txt", shrink["fork"]["branch"]) == "shrink"
    assert "3. Cut  (its fork fails)" in project.relay("show", "D1").out

    project.relay("answer", "D1", 2)
    project.run()
    assert (project.landed("style.txt"), project.landed("checks/a.sh")) == ("shrink", None)
    assert project.git("branch", "--list", "*--D1-*") == ""
    assert len(project.git("worktree", "list").splitlines()) == 1
    assert project.events("lane.key_turned")[-1]["data"]["step"] == 2


def test_forks_do_not_queue_behind_lanes_that_have_not_begun(project):
    project.create(parallel=1)
    project.script("Pick", build=[ask("Which?", "A", "B", kind="pick")])
    project.script("Other", plan=[ask("Which?", "A", "B")])
    project.run("Pick one", "Other", "Other", code=3)
    order = [request["fork"]["key"] if request["fork"] else request["lane"]["number"] for request in project.requests()]
    assert order[:4] == [1, 1, "a", "b"]
