"""Slips of the finger, and interruptions, in Chromium."""

from playwright.sync_api import expect

from tests.support import boards
from tests.support.project import until
from tests.support.track import PHONE, Finger, pose, press, ready

SHOT = {"title": "Screen", "picture": "shot.png"}
SLIP_SECONDS = 0.7


def answers(project):
    return [(e["stream"][9:], e["data"]["answer"]["option"]) for e in project.events("decision.answered")]


def centre(locator):
    box = locator.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def test_no_second_tap_or_key_and_no_tap_that_closes_a_dialog_answers(project, serve, browse):
    confirm = boards.question("Delete the old cards", kind="confirm", options=[])
    others = [boards.question(f"Question {n}?", recommended=1, exhibits=[SHOT]) for n in "abcd"]
    pose(boards.shop(project), confirm, *others)
    page = browse(serve().link("payments"), **PHONE)
    finger = Finger(page)
    press(page, "Enter", "1")
    page.keyboard.down("1")
    expect(page.locator("#card-D2")).to_be_visible()
    page.keyboard.down("1")
    page.keyboard.up("1")
    ready(page)
    finger.press("2")
    expect(page.locator("#card-D3")).to_be_visible()
    finger.press("2", after=SLIP_SECONDS)

    ready(page)
    page.locator("#hand-D4").scroll_into_view_if_needed()
    ready(page)
    finger.tap(centre(page.locator("#hand-D4")))
    expect(page.locator("#card-D4")).to_be_visible()
    finger.tap(centre(page.get_by_role("button", name="Three")), after=SLIP_SECONDS)

    ready(page)
    page.get_by_label("Enlarge Screen").tap()
    page.locator("#zoom .picture").tap()
    page.keyboard.type("Too red")
    ready(page)
    finger.press("Enter")
    press(page, "Escape")
    page.locator(".remark").tap()
    ready(page)
    finger.press("Enter")
    page.locator("#card-D4").focus()
    finger.press("Enter", after=SLIP_SECONDS)

    page.locator(".remark").tap()
    beneath = centre(page.get_by_role("button", name="Three"))
    ready(page)
    finger.tap(beneath)
    expect(page.locator("#commenter")).to_be_hidden()
    finger.tap(beneath, after=SLIP_SECONDS)
    ready(page)
    assert answers(project) == [("D1", 1), ("D2", 2)]
    finger.tap(centre(page.get_by_role("button", name="Five")))
    until(lambda: answers(project)[2:] == [("D4", 2)])
    assert project.json("show", "D4")["answer"]["comments"][0]["text"] == "Too red"


def test_a_finger_that_confirms_and_then_comments_on_a_review_approves_nothing(project, serve, browse):
    boards.shop(project, undo_seconds=600).script("a", build=[{"write": {"pay/a.txt": "1\n"}}])
    project.run("a", code=3)
    pose(project, boards.question("Delete the old cards", kind="confirm", options=[]))
    site = serve()
    page = browse(site.link("payments"), **PHONE)
    finger = Finger(page)
    page.goto(f"{site.address}/?card=D1")
    page.locator("[data-holds]").scroll_into_view_if_needed()
    ready(page)
    finger.send(
        "Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [centre(page.locator("[data-holds]"))]}
    )
    expect(page.locator("#card-R1")).to_be_visible()
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    ready(page)

    page.get_by_text("1 file and the tests").tap()
    page.locator("tr.added").tap()
    expect(page.get_by_label("Your comment", exact=True)).to_be_focused()
    page.keyboard.type("Do not land this")
    page.locator(".choice").evaluate("(button) => button.scrollIntoView({ block: 'start' })")
    ready(page)
    finger.tap(centre(page.locator(".choice")))
    expect(page.locator("#commenter")).to_be_hidden()
    ready(page)
    page.get_by_role("button", name="Ask for changes").tap()
    [request] = until(lambda: project.events("review.changes_requested"))
    assert request["data"]["text"].endswith(": Do not land this")
    assert (answers(project), project.events("review.approved")) == ([("D1", 1)], [])


def test_a_draft_stays_whole_and_with_its_card_whatever_interrupts_it(project, serve, browse):
    boards.shop(project, undo_seconds=600)
    for name in "ab":
        project.script(name, build=[{"write": {f"pay/{name}.txt": "1\n"}}])
    project.run("a", "b", code=3)
    pose(project, boards.question(), boards.question("And then?"))
    site = serve()
    page = browse(site.link("payments"))
    page.get_by_label("About which lane").select_option("2")
    page.get_by_label("What to change").fill("Rename it")
    press(page, "Escape", "j")
    expect(page.locator("#hand-R1 .folded")).to_contain_text("Rename it")

    press(page, "/")
    page.keyboard.type("2\n")
    expect(page.locator("#read-back")).to_contain_text("Read as option 2")
    page.keyboard.type(" tries")
    expect(page.get_by_role("button", name="Accept")).to_be_hidden()
    second = page.context.new_page()
    second.goto(page.url)
    press(second, "n")
    second.keyboard.type("Yours, I think")
    expect(page.get_by_label("A note or condition")).to_have_value("Yours, I think")
    press(second, "Escape", "@")
    second.get_by_label("Teammate").select_option("pm")
    ready(second)
    second.get_by_role("button", name="Hand it over with your note").click()

    expect(page.locator("#what-happened")).to_have_text("payments handed D1 to pm.")
    page.keyboard.type(", 1 at a time\n")
    press(page, "Escape", "t")
    expect(page.get_by_label("Answer in your own words")).to_have_value("2 tries, 1 at a time\n")
    press(page, "1")
    assert until(lambda: site.card("D1")["answer"])["note"] is None

    second.close()
    page.goto(f"{site.address}/?card=R1")
    expect(page.locator("#not-sent")).to_contain_text("2 tries, 1 at a time")
    press(page, "2")
    [request] = until(lambda: project.events("review.changes_requested"))
    assert (request["data"]["lanes"], request["data"]["text"]) == ([2], "Rename it")
    assert answers(project) == [("D1", 1)]


def test_what_is_typed_after_enter_or_after_a_tap_on_a_panel_is_never_taken_as_keys(project, serve, browse):
    pose(boards.shop(project, undo_seconds=600), boards.question())
    site = serve()
    page = browse(site.link("payments"))
    page.locator("#note summary").click()
    press(page, "2")
    expect(page.get_by_label("A note or condition")).to_have_value("2")
    press(page, "Escape", "/", "1", "Enter")
    expect(page.locator("#read-back")).to_contain_text("Read as option 1")
    press(page, "2")
    expect(page.get_by_label("Answer in your own words")).to_have_value("12")
    page.get_by_role("button", name="Read it back").click()
    press(page, "Backspace", "2", "Backspace", "Enter")
    assert answers(project) == []
    expect(page.get_by_role("button", name="Accept")).to_be_visible()
    press(page, "Enter")
    answer = until(lambda: site.card("D1")["answer"])
    assert (answer["option"], answer["note"]) == (1, "2")
