"""Evidence, forks, a review and a line's story, by keyboard alone."""

from playwright.sync_api import expect

from tests.support import boards
from tests.support.project import ask, until
from tests.support.track import pose, press, tab_to


def test_a_check_is_run_and_read_and_only_then_is_there_a_recommendation(project, serve, browse):
    options = [{"label": "Land it", "if_check": "passes"}, {"label": "Fix it", "if_check": "fails"}]
    check = {"command": "echo Sold twice; exit 1"}
    pose(boards.shop(project), boards.question(kind="investigate", options=options, check=check))
    site = serve()
    page = browse(site.link("payments"))
    expect(page.get_by_text("Recommended", exact=True)).to_be_hidden()
    press(page, "e")
    until(lambda: project.events("decision.check_requested"))
    project.run()
    expect(page.locator(".runs")).to_be_visible()
    press(page, "e")
    expect(page.locator("pre.output")).to_contain_text("Sold twice")
    expect(page.get_by_text("Recommended", exact=True)).to_be_visible()
    press(page, "Enter")
    answer = until(lambda: site.card("D1")["answer"])
    assert (answer["text"], answer["opened_evidence"]) == ("Fix it", True)


def test_forks_are_compared_and_the_pick_is_made_a_rule(project, serve, browse):
    forks = {name: {"write": {"ui.css": f"{name}: on\n"}} for name in ("wrap", "cut")}
    question = ask("Which fix?", "Wrap", "Cut", kind="pick", topic="overflow")
    boards.shop(project).script("Fit", build=[question], forks=forks)
    project.run("Fit", code=3)
    site = serve()
    page = browse(site.link("lead"))
    press(page, "c")
    expect(page.locator(".sheet .options .listing")).to_contain_text(["wrap: on", "cut: on"])
    press(page, "r", "2")
    expect(page.locator("#settled")).to_be_visible()
    answer = site.card("D1")["answer"]
    assert (answer["text"], answer["opened_evidence"], answer["rule_wanted"]) == ("Cut", True, True)
    press(page, "c")
    expect(page.locator("#track")).to_be_visible()


def test_an_approved_lane_is_followed_to_its_lines_story_and_replayed(project, serve, browse):
    boards.shop(project).script("Pay", build=[{"write": {"pay/fee.txt": "1\n"}}])
    project.run("Pay less", code=3)
    page = browse(serve().link("payments"))
    press(page, "1")
    until(lambda: project.events("review.approved"))
    project.run()
    expect(page.locator(".lane[data-state=landed]")).to_have_count(1)

    stops = {"#lane-1 .label": "Relay log", ".tabs a[href$=diff]": "As it landed", ".added a": "Pay less"}
    for stop, arrival in stops.items():
        tab_to(page, stop)
        with page.expect_navigation():
            press(page, "Enter")
        expect(page.locator("main")).to_contain_text(arrival)
    expect(page.locator("#story")).to_contain_text("payments approved it in R1")

    tab_to(page, "nav a[href=replay]")
    press(page, "Enter")
    expect(page.get_by_role("slider")).to_be_focused()
    press(page, "Home")
    expect(page.locator(".lane[data-state=landed]")).to_have_count(0)
