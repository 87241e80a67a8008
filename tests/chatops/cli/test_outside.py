import json
import signal
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

import pytest

from chatops import outside
from relay_events.aggregates.base import Actor
from relay_events.aggregates.terms import Comment
from relay_events.application.decisions import commands as decisions
from relay_events.drafts import Drafts
from tests.support.boards import DOT, board, question, saved, shop
from tests.support.project import until


def put(project, content, *options, code=3):
    return json.loads(project.relay("ask", "--file", saved(project, content), "--detach", *options, code=code).out)


def collect(project, code):
    return project.json("wait", "b1", "--timeout", 0, code=code)


def test_a_waiting_agent_gets_choice_note_and_comments_with_no_runner(project_on_each_store):
    project = shop(project_on_each_store, undo_seconds=1)
    asking = project.spawn("ask", "--file", saved(project, board(question(), question("Which wording?", paths=[]))))
    until(lambda: "B1 waits for payments, pm" in asking.err.read_text())
    comment = Comment(on="line", where="pay/retry.py line 2", text="Name this", quote="TRIES = 5")
    payments = Actor(kind="person", name="payments", via="web", verified=True)
    project.open().app.do(payments, decisions.answer, "D1", 1, note="Log each", comments=[comment])
    project.relay("answer", "D2", "--say", "Neither", "--as-is", "--as", "pm")

    assert asking.wait(90) == 0
    result = json.loads(asking.out.read_text())
    assert (result["id"], result["status"], result["waiting"]) == ("B1", "answered", [])
    answers = [(a["decision"], a["option"], a["text"], a["note"], a["by"], a["verified"]) for a in result["answers"]]
    assert answers == [("D1", 1, "Three", "Log each", "payments", True), ("D2", None, "Neither", None, "pm", False)]
    assert result["comments"] == [{"decision": "D1", "by": "payments", **comment.model_dump()}]
    assert not project.events("runner.started")


def test_neither_a_draft_nor_an_answer_in_its_undo_window_is_an_answer(project):
    put(shop(project, undo_seconds=600), board(question(), question("And the delay?")))
    later = project.open(clock=lambda: datetime.now(UTC) + timedelta(hours=1))
    Drafts(later.journal.folder).write("D2", "payments", "words", "Perhaps")
    project.relay("answer", "D1", 2)

    result = project.json("wait", "B1", "--timeout", 0.1, code=3)
    assert (result["status"], result["answers"], len(result["waiting"])) == ("open", [], 2)
    assert result["unfinished"] == [
        {"decision": "D2", "by": "payments", "words": "Perhaps", "note": "", "comments": []}
    ]
    result = outside.wait(later, "B1", 0, Event())
    assert (result["status"], [answer["text"] for answer in result["answers"]]) == ("open", ["Five"])


@pytest.mark.parametrize("page", ["docs/outside-agents.md", "deploy/agent-instructions.md"])
def test_the_documented_boards_can_be_asked(project, page):
    example = (Path(__file__).parents[3] / page).read_text().split("```json")[1].split("```")[0]
    (shop(project).root / "shots").mkdir()
    (project.root / "shots/five.png").write_bytes(DOT)
    assert put(project, example.encode())["waiting"][0]["to"] == ["payments"]


def test_a_stopped_wait_leaves_the_board_open(project):
    put(shop(project), board())
    waiting = project.spawn("wait", "B1")
    until(lambda: "waits for" in waiting.err.read_text())
    waiting.send_signal(signal.SIGTERM)
    assert (waiting.wait(60), json.loads(waiting.out.read_text())["status"]) == (3, "open")


def test_the_same_board_returns_the_first_however_it_was_saved(project):
    shop(project)
    content = board(question("Wie höflich?", exhibits=[{"title": "Now", "picture": "shot.png"}]))
    text = json.dumps(content, indent=2, sort_keys=True, ensure_ascii=False).replace("\n", "\r\n")
    forms = [content, text.encode("utf-8-sig"), text.encode("utf-16"), b"\xfe\xff" + text.encode("utf-16-be")]
    assert [put(project, form)["id"] for form in forms] == ["B1"] * 4
    project.relay("answer", "D1", 1)
    assert put(project, content, code=0)["answers"][0]["text"] == "Three"
    (project.root / "shot.png").write_bytes(DOT + b"\0")
    assert put(project, content)["id"] == "B2"


def test_a_board_can_be_withdrawn_and_asked_anew(project):
    put(shop(project), board())
    assert project.refused("ask", "--withdraw", "B1", "--as", "bystander")["code"] == "not_allowed"
    assert (project.json("ask", "--withdraw", "B1")["status"], project.hand()) == ("withdrawn", [])
    assert put(project, board())["id"] == "B2"


def test_exhibits_are_shown_and_masked(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", secret := 'swordfish"-0123456789')
    exhibits = [
        {"title": "Costs", "table": [["tries", "fee"], [3, secret], [500, None]]},
        {"title": "Change", "diff": f"-TRIES = 5\n+KEY = {secret}\x1b[2J"},
    ]
    options = [{"label": "Three", "image": str(project.root / "shot.png")}, {"label": "Five", "detail": secret}]
    quotes = [{"path": "./pay/retry.py", "line": 2, "text": "TRIES  = 5"}]
    put(shop(project), board(question(exhibits=exhibits, options=options, quotes=quotes)))
    shown = project.relay("show", "D1").out
    for part in ("To look at: Costs, Change", "│ tries  fee\n    │ 3      [", "-TRIES = 5", "Option 1 as a picture"):
        assert part in shown
    assert "\x1b" not in shown
    assert not [path for path in project.home.rglob("*") if path.is_file() and b"swordfish" in path.read_bytes()]


def test_a_confirm_takes_the_typed_word(project):
    put(shop(project), board({"kind": "confirm", "title": "Drop the carts table?", "word": "carts"}))
    [card] = project.hand()
    assert (card["confirm_word"], card["title"]) == ("carts", "This cannot be undone. Drop the carts table?")
    assert project.refused("answer", "D1", 1)["code"] == "needs_word"
    project.relay("answer", "D1", 1, "--confirm", "carts")
    assert collect(project, 0)["answers"][0]["text"] == "Go ahead"


def test_no_switch_answers_a_board_or_runs_its_check(project):
    shop(project, ask={"decide": False, "investigate": False})
    ran = project.stage / "ran"
    put(project, board(question(recommended=1), question("Flaky?", kind="investigate", check={"command": f">{ran}"})))
    project.run()
    assert (len(project.hand()), ran.exists()) == (2, False)
    project.relay("evidence", "D2")
    project.run()
    assert ran.exists()


def picture(path):
    return board(question(), question("And?", exhibits=[{"title": "Shot", "picture": path}]))


BAD = {
    "empty": (b"", "not valid JSON"),
    "binary": (b"\x80\x81", "not UTF-8"),
    "deep": (b"[" * 100_000, "not valid JSON"),
    "a list": (b"[]", "should be an object"),
    "huge": (b" " * 2_000_000, "larger than 1,000,000 bytes"),
    "no questions": ({"title": "T", "questions": []}, "at least 1 item"),
    "many questions": (board(*[question()] * 21), "at most 20 items"),
    "misspelt": (board(question(exibits=[])), "question 1, exibits is not a key"),
    "one option": (board(question(options=[{"label": "A"}])), "question 1 needs from 2 to 9"),
    "twins": (board(question(options=[{"label": "A"}, {"label": "a"}])), "label of its own"),
    "no label": (board(question(options=[{"label": "A"}, {}])), "question 1, option 2, label is missing"),
    "recommended": (board(question(recommended=3)), "does not have"),
    "confirm": (board(question(kind="confirm")), "options are Relay's"),
    "check": (board(question(check={"command": "true"})), "only the kind investigate"),
    "path": (board(question(paths=["../a"])), "outside the repository"),
    "quote": (
        board(question(quotes=[{"path": "pay/retry.py", "line": 1, "text": "TRIES"}])),
        "on line 1: it starts on line",
    ),
    "picture outside": (picture("../out.png"), "outside the repository"),
    "picture linked": (picture("link.png"), "lies inside the repository"),
    "no picture": (picture("README.md"), "is not a PNG"),
}


@pytest.mark.parametrize(("content", "said"), BAD.values(), ids=BAD)
def test_a_bad_board_is_refused_whole(project, content, said):
    (shop(project).root.parent / "out.png").write_bytes(DOT)
    (project.root / "link.png").symlink_to("../out.png")
    assert said in project.refused("ask", "--file", saved(project, content), "--detach")["message"]
    assert project.events() == []


def test_wrong_usage_and_asking_from_a_lane_are_refused(project, monkeypatch):
    assert shop(project).refused("ask", "--file", "absent.json")["code"] == "bad_board"
    assert project.refused("wait", "B9")["code"] == "unknown_board"
    assert project.refused("ask")["code"] == project.refused("wait", "B1", "--timeout", "nan")["code"] == "usage"
    monkeypatch.setenv("RELAY_LANE", "1")
    assert project.refused("ask", "--file", saved(project, board()))["code"] == "in_lane"
