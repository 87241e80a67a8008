"""The five kinds, the hand, and answering."""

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

OWNERS = {"CODEOWNERS": "* @acme/payments\n/pay/ @acme/payments\n/legal/ @acme/legal\n"}
WRITES_ANSWER = {"write": {"a.txt": "$ANSWER\n"}}
PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")


@pytest.fixture
def asked(project):
    """D1 waits for pm."""
    project.create(people=PEOPLE)
    project.script("Add", build=[ask("Which colour?", "Red", "Blue", recommended=1, topic="colour"), WRITES_ANSWER])
    project.run("Add a button", code=3)
    return project


def later(project, **delta):
    return project.open(clock=lambda: datetime.now(UTC) + timedelta(**delta)).app


def test_a_question_goes_to_the_owners_else_to_product_else_to_the_author(project):
    project.create(OWNERS, people=PEOPLE)
    project.script("Owned", plan=[ask("Which?", "A", "B", paths=["pay/fee.py"])])
    project.script("Catch-all", plan=[ask("Which?", "A", "B", paths=["ui/page.html"])])
    project.script("Other kind", plan=[ask("Which?", "A", "B", paths=["ui/page.html"], kind="pick")])
    project.script("Lane's paths", build=[{"write": {"pay/fee.txt": "1\n"}, **ask("Which?", "A", "B")}])
    project.script("Unmapped", plan=[ask("Which?", "A", "B", paths=["legal/terms.md"])])
    project.run("Owned", "Catch-all", "Other kind", "Lane's paths", "Unmapped", code=3)

    to = {card["lanes"][0]: card["to"] for card in project.hand()}
    assert to == {1: ["payments"], 2: ["pm"], 3: ["payments"], 4: ["payments"], 5: ["author"]}
    assert all(card["why"] for card in project.hand())
    assert [card["lanes"] for card in project.json("hand")] == [[5]]
    assert [card["lanes"] for card in project.json("hand", "--as", "pm")] == [[2]]
    assert any("@acme/legal cannot be reached" in note for note in project.notes())


def test_the_hand_is_ranked_by_all_the_lanes_behind_an_answer_and_then_by_age(project):
    project.create(OWNERS, parallel=1)
    project.script("Asks", plan=[ask("Which?", "A", "B", paths=["pay/fee.py"])])
    for after in ([], [], [], [3], [4], [4, 5]):
        project.relay("add", "Asks", *(word for number in after for word in ("--after", number)))
    project.run(code=3)
    assert [(card["id"], card["unblocks"]) for card in project.hand()] == [("D3", 4), ("D1", 1), ("D2", 1)]
    impact = {"lanes": [3, 4, 5, 6], "elsewhere": [], "files": ["pay/fee.py"], "owners": ["@acme/payments"]}
    assert project.hand()[0]["impact"] == impact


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
    assert asked.landed("a.txt") == "Blue"
    assert asked.refused("undo", "D1")["code"] == "too_late"
    answered, released = asked.events("decision.answered")[-1], asked.events("decision.released")[0]
    assert datetime.fromisoformat(released["at"]) - datetime.fromisoformat(answered["at"]) >= timedelta(seconds=1)


def test_when_an_undo_races_the_release_exactly_one_wins(project_on_each_store):
    project = project_on_each_store.create()
    project.script("Asks", plan=[ask("Which?", "A", "B")])
    project.run(*["Asks"] * 6, code=3)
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
    later(asked, seconds=601).do(RELAY, open_cards.release, "D1")
    asked.run()
    assert asked.landed("a.txt") == "Blue"


def test_the_log_keeps_what_was_shown_and_whether_the_evidence_was_opened(asked):
    shown = asked.json("show", "D1")["shown"]
    assert asked.hand()[0]["status"] == "open"
    assert asked.refused("answer", "D1", 1, "--shown", "0" * 64)["code"] == "stale_card"
    asked.relay("answer", "D1", 1, "--shown", shown)

    answer = asked.events("decision.answered")[0]["data"]["answer"]
    assert (answer["shown"], answer["opened_evidence"]) == (shown, True)
    kept = asked.open().journal.evidence.get(shown)
    assert (hashlib.sha256(kept).hexdigest(), json.loads(kept)["title"]) == (shown, "Which colour?")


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
    assert asked.requests("build")[1]["answers"][0]["by"] == "payments"


def test_an_overturn_sends_an_unlanded_lane_back_and_follows_up_a_landed_one(asked):
    asked.configure(owners={"review": "always"})
    asked.relay("answer", "D1", 1)
    asked.run(code=3)
    assert asked.json("overturn", "D1", 2)["follow_ups"] == []
    asked.configure(owners=None)
    asked.run()
    assert asked.landed("a.txt") == "Blue"
    assert [answer["text"] for answer in asked.requests("build")[-1]["answers"]] == ["Blue"]

    assert asked.refused("overturn", "D1", 2)["code"] == "same_answer"
    asked.script("Follow up", build=[WRITES_ANSWER])
    assert asked.json("overturn", "D1", 1, "--as", "pm")["follow_ups"] == [2]
    asked.run()
    assert (asked.landed("a.txt"), asked.lane(2)["follows"]) == ("Red", 1)


def test_silence_brings_a_reminder_then_the_author_and_never_an_answer(asked):
    later(asked, hours=3).do(RELAY, open_cards.remind, "D1")
    assert asked.hand()[0]["reminders"] == 0
    later(asked, hours=5).do(RELAY, open_cards.remind, "D1")
    assert asked.json("hand") == []
    for days in (1, 400):
        later(asked, days=days).do(RELAY, open_cards.remind, "D1")
    assert [(card["id"], card["reminders"]) for card in asked.json("hand")] == [("D1", 2)]
    asked.run(code=3)


@pytest.mark.parametrize(
    ("line", "text", "asks"), [(2, "at most  twice", True), (1, "at most twice", False), (2, "thrice", False)]
)
def test_a_correct_is_asked_only_with_true_quotes(project, line, text, asks):
    project.create({"specs/pay.md": "# Paying\nRetry at most twice.\n"}, specs=["specs/**"])
    quotes = [
        {"path": "specs/pay.md", "line": line, "text": text},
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


def investigate(project, command):
    options = [{"label": "Fix the race", "if_check": "fails"}, {"label": "Ship it", "if_check": "passes"}]
    claims = [{"by": "test", "text": "It is a race."}, {"by": "build", "text": "It was a fluke."}]
    check = {"command": command, "runs": 4}
    project.script(
        "Add", test=[ask("Race?", *options, kind="investigate", claims=claims, check=check, recommended=2), {}]
    )


@pytest.mark.parametrize(
    ("command", "summary", "recommended"),
    [
        ("echo x >> n; test $(wc -l < n) != 3", "1 of 4 runs failed.", 1),
        ("test -e lane1.txt", "4 of 4 runs passed.", 2),
        ("no-such-tool", "Run 1 could not be run (exit 127).", None),
    ],
)
def test_an_investigate_recommends_nothing_until_its_check_has_run(project, command, summary, recommended):
    project.create()
    investigate(project, command)
    project.run("Add a flag", code=3)
    [before] = project.hand()
    assert (before["recommended"], len(before["claims"]), before["check"]["result"]) == (None, 2, None)
    assert project.events("decision.raised")[0]["data"]["question"]["recommended"] is None
    assert command in project.relay("show", "D1").out

    project.relay("evidence", "D1")
    project.run(code=3)
    [after] = project.hand()
    assert (after["check"]["summary"], after["recommended"]) == (summary, recommended)
    assert project.refused("answer", "D1", 1, "--shown", before["shown"])["code"] == "stale_card"


def test_a_person_may_decide_an_investigate_at_once(project):
    project.create()
    investigate(project, "true")
    project.run("Add a flag", code=3)
    project.relay("answer", "D1", 2)
    project.run()
    assert project.events("decision.check_ran") == []


def test_switched_off_an_investigate_gathers_its_evidence_and_then_takes_the_recommendation(project):
    project.create(ask={"investigate": False})
    investigate(project, "false")
    project.run("Add a flag")
    assert [event["type"] for event in project.events() if event["stream"] == "decision:D1"][-3:] == [
        "decision.check_ran",
        "decision.answered",
        "decision.released",
    ]
    assert project.lane()["answers"][0]["text"] == "Fix the race"


@pytest.mark.parametrize("stage", ["build", "review"])
def test_a_pick_builds_tests_and_pictures_each_option_and_the_chosen_one_goes_on(project, stage):
    project.create({"shot.png": PNG}, checks={"preview": "cat shot.png style.txt > {out}/page.png"})
    forks = {
        "wrap": {"write": {"style.txt": "wrap\n"}},
        "shrink": {"write": {"style.txt": "shrink\n"}},
        "cut": {"write": {"style.txt": "cut\n", "checks/a.sh": "exit 1"}},
        "crash": {"exit": 1},
    }
    question, start = (
        ask("It overflows", "Wrap", "Shrink", "Cut", "Crash", kind="pick", recommended=3),
        {"write": {"style.txt": "wide\n"}},
    )
    steps = {"build": [{**start, **question}, {}]} if stage == "build" else {"build": [start], "review": [question, {}]}
    project.script("Translate", forks=forks, **steps)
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
    project.run("Pick one", "Second", "Third", code=3)
    order = [request["fork"]["key"] if request["fork"] else request["lane"]["number"] for request in project.requests()]
    assert order[:4] == [1, 1, "a", "b"]
