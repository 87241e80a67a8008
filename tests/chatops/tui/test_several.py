"""Several questions, open questions and assumptions, by key."""

from tests.chatops.tui.test_controls import Seat, answers
from tests.support.questions import three


def test_recommendations_are_taken_only_once_all_were_shown_and_a_digit_begins_an_open_answer(project):
    project.create(undo_seconds=600).script("Refund", plan=[{**three(), "assumptions": ["No e-mail is sent."]}])
    project.run("Refunds", code=3)
    seat = Seat(project, "author@example.com", size=(80, 40))
    page = seat.press("A")
    assert "Which colour?" in page and "Which shape?" in page and answers(project) == []
    assert "It has no options" in seat.press("A")
    assert answers(project) == [("D1", "Blue"), ("D3", "Round")]

    assert "Your words on D2: 30" in seat.press("3", "0")
    seat.press("enter")
    assert [entry["data"]["words"] for entry in project.events("decision.said")] == ["30"]

    assert "G1: No e-mail is sent." in seat.press("o")
    assert "as the requirement A1" in seat.press("g", ["Send one"], "enter")
