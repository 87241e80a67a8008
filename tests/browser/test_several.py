"""Several questions, open questions and assumptions, in a browser."""

from tests.support.project import PEOPLE, until
from tests.support.questions import read_as_answer, three
from tests.support.track import ready


def test_a_person_takes_all_recommendations_answers_an_open_question_and_corrects_a_guess(project, serve, browse):
    planned = {"assumptions": ["No <b>e-mail</b> is sent.", "Gift cards count."]}
    project.create(people=PEOPLE, auto_build=False)
    project.script("Refund", plan=[three(), planned], readback=read_as_answer("30"))
    project.run("Refunds", code=3)
    site = serve()
    page = browse(site.link("pm"))
    page.get_by_role("button", name="Take all 2 recommendations").click()
    page.get_by_placeholder("Answer in your own words", exact=True).fill("30")
    page.get_by_role("button", name="Read it back").click()
    until(lambda: project.events("decision.said"))
    project.run(code=3)
    page.get_by_role("button", name="Accept").wait_for()
    page.get_by_text("Nothing is running lanes").wait_for()  # It moves the button.
    ready(page)
    page.get_by_role("button", name="Accept").click()
    until(lambda: len(project.events("decision.answered")) == 3)
    project.run(code=None)

    page.get_by_role("link", name="Correct G1 of lane 1").click()
    assert {each["text"] for each in project.requests("plan")[-1]["answers"]} == {"Blue", "Round", "30"}
    ready(page)
    page.get_by_label("What is right in place of G1").fill("Send one")
    assert page.get_by_label("What is right in place of G2").input_value() == ""
    page.locator("#correct-G1 button").click()
    page.get_by_text("G1: No <b>e-mail</b> is sent. (corrected by").wait_for()
