"""Answering, drafts and reviews, as the page sends them."""

import pytest

from relay_events.drafts import Drafts
from relay_events.errors import Refused
from tests.support.boards import CODEOWNERS, question
from tests.support.project import PEOPLE

COMMENT = {"on": "line", "where": "pay/retry.py line 2", "text": "Too many", "quote": "TRIES = 5"}


def test_a_draft_is_its_writers_alone_is_no_answer_and_comes_back_after_an_undo(project, asked):
    site = asked(undo_seconds=600)
    payments, drafts = site.visitor("payments"), Drafts(site.relay.journal.folder)
    typed, events = {"words": "Hm", "note": "Cards only", "comments": [COMMENT]}, project.events()
    payments.post("/cards/D1/draft", **typed)
    site.visitor("bystander").post("/cards/D1/draft", words="Not mine to answer")
    assert drafts.of("d1") == [{"by": "payments", **typed}]
    assert project.events() == events
    assert ["Cards only" in each.get("/cards/D1").text for each in (payments, site.visitor("lead"))] == [True, False]

    unfinished = {**COMMENT, "text": " "}
    sent = payments.post(
        "/cards/D1/answer", option=2, shown=site.card("D1")["shown"], **typed | {"comments": [COMMENT, unfinished]}
    )
    payments.post("/cards/D1/draft", **typed)
    assert "without your own words" in sent.text
    assert (site.card("D1")["answer"]["comments"], site.card("D1")["answer"]["words"]) == ([COMMENT], None)
    assert drafts.of("D1") == [{"by": "payments", "words": "Hm", "note": "", "comments": []}]

    payments.post("/cards/D1/undo")
    assert drafts.of("D1") == [{"by": "payments", **typed}]


def test_drafts_hold_no_secret_and_survive_odd_names_and_a_torn_file(asked, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "open-sesame-123")
    site = asked()
    site.visitor("payments").post("/cards/D1/draft", words="Use open-sesame-123")
    drafts = Drafts(site.relay.journal.folder)
    drafts.save("D1", "../é", note="Kept")
    (site.relay.journal.folder / "drafts/D1/torn.json").write_text('{"by":')
    odd, masked = drafts.of("D1")
    assert (odd["note"], masked["words"].startswith("Use "), "sesame" in masked["words"]) == ("Kept", True, False)
    with pytest.raises(Refused):
        drafts.of("../D1")


def test_bad_requests_are_explained_and_change_nothing(project, asked):
    site = asked(question(), question("Delete the old cards", kind="confirm", options=[]))
    payments, shown, events = site.visitor("payments"), site.card("D1")["shown"], project.events()
    refusals = [
        payments.post("/cards/D1/answer", option=1),
        payments.post("/cards/D1/answer", option=1, shown="0" * 64),
        payments.post("/cards/D1/answer", option=9, shown=shown),
        payments.post("/cards/D2/answer", option=1, shown=site.card("D2")["shown"]),
        payments.post("/cards/D1/draft", words="x" * 20_001),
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
        *("bad_request", "empty_text", "bad_request", "unknown_lane", "bad_request", "not_allowed"),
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
    assert Drafts(site.relay.journal.folder).of("R1")[0]["comments"] == [second]
    approval = payments.post("/cards/R1/approve", lane=2, comments=[second], shown=site.card("R1")["shown"])
    assert "yours were not sent" in approval.text

    project.run(code=3)
    [finding] = project.requests("build", 1)[-1]["feedback"]
    assert finding["message"] == "payments asks for changes: Not so\nOn lane 1, pay line 1 (TRIES = 5): About 1"
    assert project.states() == ["waiting", "landed"]
