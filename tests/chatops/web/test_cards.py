"""Answering, drafts and reviews, as the page sends them."""

import json

import pytest

from relay_events.drafts import Drafts, comment_key
from relay_events.errors import Refused
from tests.support.boards import CODEOWNERS, question
from tests.support.project import PEOPLE

COMMENT = {"on": "line", "where": "pay/retry.py line 2", "text": "Too many", "quote": "TRIES = 5"}


def save(visitor, scope, fields, bases=()):
    changes = [{"scope": scope, "key": key, "value": value, "bases": bases} for key, value in fields.items()]
    return json.loads(visitor.post("/drafts", changes=changes).text)["kept"]["drafts"]


def test_a_draft_is_its_writers_alone_is_no_answer_and_comes_back_after_an_undo(project, asked):
    site = asked(undo_seconds=600)
    payments, drafts, events = site.visitor("payments"), Drafts(site.relay.journal.folder), project.events()
    sent = {"note": "Cards only", comment_key(COMMENT): COMMENT["text"]}
    save(payments, "D1", {"words": "Hm", **sent})
    save(site.visitor("bystander"), "D1", {"words": "Not mine to answer"})
    whole = {"decision": "D1", "by": "payments", "words": "Hm", "note": "Cards only", "comments": [COMMENT]}
    assert project.json("wait", "B1", "--timeout", 0, code=3)["unfinished"] == [whole]
    assert project.events() == events
    assert ["Cards only" in each.get("/cards/D1").text for each in (payments, site.visitor("lead"))] == [True, False]

    given = {"note": "Cards only", "comments": [COMMENT], "shown": site.card("D1")["shown"]}
    assert "without your own words" in payments.post("/cards/D1/answer", option=2, scope="D1", spent=sent, **given).text
    assert (site.card("D1")["answer"]["comments"], site.card("D1")["answer"]["words"]) == ([COMMENT], None)
    assert drafts.get("D1", "payments") == {"words": "Hm"}
    assert "Hm" in payments.get("/").text.partition('id="not-sent"')[2]

    payments.post("/cards/D1/undo")
    assert drafts.get("D1", "payments") == {"words": "Hm", **sent}


def test_two_windows_that_write_in_one_box_lose_nothing(asked):
    payments = asked().visitor("payments")
    save(payments, "D1", {"words": "From the desk"}, [""])
    save(payments, "D1", {"words": "From the", "note": "Soon"}, [""])
    assert save(payments, "D1", {"words": "From the train"}, ["", "From the"]) == {
        "D1": {"words": "From the desk\nFrom the train", "note": "Soon"}
    }
    assert save(payments, "D1", {"note": ""}, ["An older note"])["D1"]["note"] == "Soon"
    assert "note" not in save(payments, "D1", {"note": ""}, ["Soon"])["D1"]


def test_words_are_always_read_back_and_only_those_in_the_box_are_sent(asked):
    site = asked(undo_seconds=600)
    payments, shown = site.visitor("payments"), site.card("D1")["shown"]
    for words in ("@pm", "five", "7", "2"):
        payments.post("/cards/D1/say", words=words, shown=shown)
    card = site.card("D1")
    assert (card["status"], card["handover"]) == ("open", None)
    assert [each["reading"] and each["reading"]["option"] for each in card["sayings"]] == [None, 2, None, 2]
    assert payments.post("/cards/D1/accept", saying=4, words="2 tries", shown=shown).code == "stale_words"
    payments.post("/cards/D1/accept", saying=4, words="2 ", as_is=True, shown=shown)
    assert (site.card("D1")["answer"]["option"], site.card("D1")["answer"]["text"]) == (None, "2")


def test_drafts_hold_no_secret_and_survive_odd_names_and_a_torn_file(asked, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "open-sesame-123")
    site = asked()
    save(site.visitor("payments"), "D1", {"words": "Use open-sesame-123"})
    drafts = Drafts(site.relay.journal.folder)
    drafts.write("D1", "../é", "note", "Kept")
    (site.relay.journal.folder / "drafts/D1/torn.json").write_text('{"by":')
    odd, masked = drafts.of("D1")
    assert (odd["note"], masked["words"].startswith("Use "), "sesame" in masked["words"]) == ("Kept", True, False)
    with pytest.raises(Refused):
        drafts.of("../D1")


def test_words_that_sound_like_a_yes_are_not_shown_as_a_confirmation(asked):
    site = asked(question("Delete the old cards", kind="confirm", options=[]), undo_seconds=600)
    payments, said = site.visitor("payments"), {"words": "Yes, go ahead", "shown": site.card("D1")["shown"]}
    payments.post("/cards/D1/say", **said)
    payments.post("/cards/D1/accept", saying=1, as_is=True, **said)
    tray = payments.get("/").text.partition('id="tray"')[2].partition("</aside>")[0]
    assert "Not confirmed" in tray and "Yes, go ahead" in tray


def test_bad_requests_are_explained_and_change_nothing(project, asked):
    site = asked(question(), question("Delete the old cards", kind="confirm", options=[]))
    payments, shown, events = site.visitor("payments"), site.card("D1")["shown"], project.events()
    refusals = [
        payments.post("/cards/D1/answer", option=1),
        payments.post("/cards/D1/answer", option=1, shown="0" * 64),
        payments.post("/cards/D1/answer", option=9, shown=shown),
        payments.post("/cards/D2/answer", option=1, shown=site.card("D2")["shown"]),
        payments.post("/cards/D1/say", words="x" * 20_001, shown=shown),
        payments.post("/cards/D1/approve", shown=shown),
        payments.post("/lanes", prompt="Add", after="one"),
        payments.post("/lanes", prompt=" "),
        payments.send("POST", "/lanes", b"\xff", {"Origin": site.address}),
        payments.get("/lanes/9"),
        payments.get("/replay?at=soon"),
        site.visitor("bystander").post("/cards/D1/answer", option=1, shown=shown),
    ]
    assert [each.code for each in refusals] == [
        *("bad_request", "stale_card", "unknown_option", "needs_word", "bad_request", "unknown_review"),
        *("usage", "empty_text", "bad_request", "unknown_lane", "bad_request", "not_allowed"),
    ]
    assert project.events() == events


def test_a_handover_offers_owners_first_and_can_be_taken_back(asked):
    site = asked()
    lead, shown = site.visitor("lead"), site.card("D1")["shown"]
    assert lead.get("/cards/D1").text.partition("<option")[2].startswith(' value="payments">payments (owner)')
    lead.post("/cards/D1/pass", person="pm", shown=shown)
    assert "It is for pm" in lead.get("/cards/D1").text
    lead.post("/cards/D1/take-back", shown=shown)
    assert site.card("D1")["to"] == ["payments"]


def test_a_request_for_changes_takes_its_own_lanes_comments_to_the_agent(project, serve):
    project.create({"CODEOWNERS": CODEOWNERS}, people=PEOPLE)
    for name in "ab":
        project.script(name, build=[{"write": {f"pay/{name}.txt": "1\n"}}, {"write": {f"pay/{name}.txt": "2\n"}}])
    project.run("a", "b", code=3)
    site = serve()
    first, second = ({**COMMENT, "where": f"lane {n}, pay line 1", "text": f"About {n}"} for n in (1, 2))
    payments = site.visitor("payments")
    payments.post("/cards/R1/changes", lane=1, words="Not so", comments=[first, second], shown=site.card("R1")["shown"])
    save(payments, "R1", {comment_key(second): second["text"]})
    approval = payments.post("/cards/R1/approve", lane=2, shown=site.card("R1")["shown"])
    assert "What you typed was not sent" in approval.text

    project.run(code=3)
    [finding] = project.requests("build", 1)[-1]["feedback"]
    assert finding["message"].startswith(
        "payments asks for changes: Not so\nOn lane 1, pay line 1 (TRIES = 5): About 1\n\nThey will read"
    )
    assert project.states() == ["waiting", "landed"]
