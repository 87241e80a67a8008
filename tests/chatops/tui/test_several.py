"""Several questions, open questions and assumptions, by key."""

from contextlib import closing

from relay_events.aggregates.base import Actor
from tests.chatops.tui.test_controls import Seat, answers
from tests.support.boards import board, question, saved
from tests.support.questions import three
from tests.support.siblings import serve_together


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


def test_a_card_of_another_project_is_answered_and_undone_in_that_project(make):
    web, api = make("web", undo_seconds=600), make("api", undo_seconds=600)
    for project in (api, web):
        project.relay("ask", "--file", saved(project, board(question(f"For {project.name}?"))), "--detach", code=3)
    serve_together(web, api)
    seat = Seat(web, actor_in=lambda _: Actor(kind="person", name="author", via="cli"))
    with closing(seat.ui.elsewhere):
        assert "[api#D1 Decide]" in (page := seat.look()) and "D1 Decide  For web?" in page
        assert "api#D1 Three" in seat.press("1")
        assert (answers(api), answers(web)) == ([("D1", "Three")], [])
        assert "api#D1 is open again" in seat.press("z")
    assert len(api.events("decision.undone")) == 1
