"""Typing outside a box, and Enter after a button has gone, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support import boards
from tests.support.drawings import EXHIBITS
from tests.support.project import until
from tests.support.track import Finger, pose, press, ready, tab_to

TABLE = {"title": "Costs", "table": [["tries", "fee"], ["3", "1"], ["5", "2"]]}


def type_on(page, sentence, pause=0.1):
    """The first keys bear the times at which they were meant, however slow the machine is."""
    ready(page)
    finger = Finger(page)
    for key, after in zip(sentence, (None, pause, 0.1, 0.1), strict=False):
        finger.press(key, after=after)
    page.keyboard.type(sentence[4:])


def test_a_digit_that_begins_a_sentence_is_undone_and_the_sentence_is_kept(project, serve, browse):
    boards.shop(project, undo_seconds=600).script("a", build=[{"write": {"pay/a.txt": "1\n"}}])
    project.run("a", code=3)
    pose(project, boards.question(topic="tries"), boards.question("How many rows?"))
    site = serve()
    page = browse(site.link("payments"))

    for card, box, sentence, pause in (
        ("R1", "What to change", "1 test looks wrong", 2),
        ("D1", "Answer in your own words", "12 retries, or so", 0.1),
        ("D2", "Answer in your own words", "1k rows", 0.1),
    ):
        page.goto(f"{site.address}/?card={card}")
        type_on(page, sentence, pause)
        expect(page.locator("#toast")).to_have_text(f"That looks like a sentence, so {card} is open again.")
        page.keyboard.type("?")
        expect(page.get_by_label(box)).to_have_value(f"{sentence}?")
        assert (site.card(card)["status"], site.card(card)["pending"]) == ("open", [])

    press(page, "Escape")
    ready(page)
    finger = Finger(page)
    for key, after in (("2", None), ("k", 0.1), ("e", 1), (" ", 0.1)):
        finger.press(key, after=after)
    assert until(lambda: site.card("D2")["answer"])["option"] == 2
    ready(page)
    assert len(project.events("decision.undone")) == 2


def test_a_sentence_whose_digit_answers_nothing_goes_whole_into_the_box(project, serve, browse):
    boards.shop(project).script("a", build=[{"write": {"pay/a.txt": "1\n"}}])
    project.run("a", code=3)
    pose(project, boards.question(), boards.question("Delete the old cards", kind="confirm", options=[]))
    site = serve()
    page = browse(site.link("payments"))
    for card, sentence in (("R1", "3 tests fail"), ("D1", "3 is better"), ("D2", "1 test is missing")):
        page.goto(f"{site.address}/?card={card}")
        type_on(page, sentence)
        expect(page.locator(f"#card-{card} [name=words]:focus")).to_have_value(sentence)
    assert project.events("decision.answered", "review.asked") == []


def test_a_sentence_whose_digit_cannot_be_undone_says_so_and_is_kept(project, serve, browse):
    pose(boards.shop(project, undo_seconds=0), boards.question())
    page = browse(serve().link("payments"), refusals=True)

    def after_release(route):
        project.run()
        route.continue_()

    page.route("**/undo", after_release)
    type_on(page, "2 looks wrong")
    expect(page.locator("#what-happened")).to_contain_text("Your first key answered D1.")
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#not-sent")).to_contain_text("2 looks wrong")


@pytest.mark.parametrize(
    ("place", "where"), [("[role=listbox][aria-label=Fees]", "Fees, bar 1"), ("[aria-label=Costs]", "Costs")]
)
def test_typing_at_a_spot_comments_and_changing_comments_never_answers(project, serve, browse, place, where):
    pose(boards.shop(project), boards.question(exhibits=[EXHIBITS[0], TABLE], recommended=2))
    site = serve()
    page = browse(site.link("payments"))
    page.locator(place).wait_for()
    tab_to(page, place)
    for text in ("2 is wrong", "1"):
        press(page, "ArrowDown", *text[0])
        page.keyboard.type(f"{text[1:]}\n")
    expect(page.locator(".remark")).to_contain_text([where, where[:4]])

    tab_to(page, ".remark")
    press(page, "Enter", "!", "Enter", "Enter")
    tab_to(page, "#comments li:last-child .quiet")
    press(page, "Enter", "Enter")
    ready(page)
    assert site.card("D1")["status"] == "open"

    press(page, "1")
    answer = until(lambda: site.card("D1")["answer"])
    assert (answer["option"], [each["text"] for each in answer["comments"]]) == (1, ["2 is wrong!"])


def test_enter_after_removing_the_only_comment_does_not_answer(project, serve, browse):
    pose(boards.shop(project), boards.question(exhibits=EXHIBITS[:1], recommended=2))
    site = serve()
    page = browse(site.link("payments"))
    page.get_by_role("listbox").focus()
    press(page, "ArrowRight", "x", "Enter")
    tab_to(page, "#comments .quiet")
    press(page, "Enter", "Enter")
    expect(page.locator(".remark")).to_have_count(0)
    ready(page)
    assert site.card("D1")["status"] == "open"
