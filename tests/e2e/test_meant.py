"""What a person saw and meant, from the terminal and on the track."""

import pytest

from tests.chatops.tui.test_controls import Seat
from tests.support.project import PEOPLE, ask
from tests.support.terminal import Pane
from tests.support.track import serve  # noqa: F401

TWO_OWNERS = {**PEOPLE, "second": {"handles": ["@acme/payments"]}}


@pytest.fixture
def shop(project):
    project.create({"CODEOWNERS": "/pay/ @acme/payments\n"}, people=TWO_OWNERS)
    project.script("pay", build=[{"shell": "mkdir -p pay; echo $RELAY_LANE > pay/$RELAY_LANE.txt"}])
    return project


def test_an_approval_covers_what_was_printed_and_every_face_can_undo_it(shop, serve):  # noqa: F811
    shop.run("pay one", code=3)
    shop.relay("hand", "--as", "payments")
    shop.run("pay two", code=3)
    shop.configure(undo_seconds=600)
    approval = shop.relay("review", "R1", "--approve", "--as", "payments")
    assert "Approved lane 1." in approval.out and "Lane 2 came after you looked" in approval.err
    assert shop.refused("undo", "R1", "--as", "second")["code"] == "not_allowed"
    shop.relay("undo", "R1", "--as", "payments")

    seat = Seat(shop, "payments")
    assert "Changes to lane 2: Round down" in seat.press("2", "2", "enter", ["Round down"], "enter")
    assert "Round down" in seat.press("z", "2", "2", "enter")

    site = serve()
    payments = site.visitor("payments")
    payments.post("/cards/R1/approve", shown=site.card("R1")["shown"])
    assert 'id="undo-R1"' in payments.get("/").text
    assert payments.post("/cards/R1/undo", shown=site.card("R1")["shown"]).status == 200
    assert (len(shop.events("review.undone")), shop.hand()[0]["lanes"]) == (3, [1, 2])
    assert shop.events("lane.approved", "lane.told") == []


def test_at_a_terminal_nobody_approves_a_review_that_they_never_looked_at(shop):
    shop.run("pay one", code=3)
    approve = "relay review R1 --approve --as payments"
    with Pane(shop, approve, size=(160, 24)) as pane:
        pane.sees("You have not looked at R1", "relay show R1")
    assert shop.events("review.approved") == []
    with Pane(shop, f"relay show R1 --as payments; {approve}") as pane:
        pane.sees("Approved lane 1.")


def test_a_declined_request_comes_back_with_the_reply_in_the_terminal_and_on_the_track(shop, serve):  # noqa: F811
    shop.script("fee", build=[{"write": {"pay/fee.txt": "5\n"}}, {"summary": "It rounds down already."}])
    shop.run("fee", code=3)
    shop.relay("review", "R1", "--changes", "Round down", "--as", "payments")
    shop.run(code=3)
    payments = serve().visitor("payments")
    for face in (shop.relay("show", "R2").out, payments.get("/cards/R2").text):
        for words in ("payments asked in R1", "It rounds down already.", "Nothing has changed since then."):
            assert words in face
    assert payments.post("/lanes/1/requirements/A1/take-back").status == 200
    assert shop.lane()["contract"]["requirements"] == ["fee"]


def test_an_owner_who_held_a_card_hears_of_a_fellow_owners_answer_and_puts_it_in_other_words(shop, serve):  # noqa: F811
    shop.script("retry", build=[ask("How often?", "Once", "Twice", paths=["pay/a"]), {"write": {"n.txt": "$ANSWER"}}])
    shop.run("retry", code=3)
    assert "payments has put this on hold: The bank" in Seat(shop, "payments").press("h", ["The bank"], "enter")
    assert shop.refused("answer", "D1", 1, "--as", "second")["code"] == "on_hold"
    shop.relay("hold", "D1", "--lift", "--as", "payments")
    shop.relay("answer", "D1", "--say", "Three times", "--as-is", "--as", "second")
    site = serve()
    payments = site.visitor("payments")
    for face in (shop.relay("hand", "--as", "payments").out, payments.get("/").text):
        assert "second answered D1, via cli: Three times" in face
    shop.run()
    payments.post("/cards/D1/overturn", option=0, instead="Four times", shown=site.card("D1")["shown"])
    shop.relay("overturn", "D1", "--say", "Five times", "--as", "payments")
    answers = [entry["data"]["answer"] for entry in shop.events("decision.overturned")]
    assert [(each["option"], each["text"]) for each in answers] == [(None, "Four times"), (None, "Five times")]
    assert shop.states() == ["landed", "cancelled", "running"]
