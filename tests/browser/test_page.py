"""The page in Chromium."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from relay_events.drafts import Drafts
from tests.support import boards
from tests.support.project import PEOPLE, ask, until
from tests.support.track import PHONE, pose, press, ready, sign_in, tab_to, write_comment

CONFIRM = boards.question("Delete the old cards", kind="confirm", options=[])
EXHIBITS = [
    {"title": "Change", "diff": "--- a/pay/retry.py\n+++ b/pay/retry.py\n@@ -2 +2 @@\n-TRIES = 5\n+TRIES = 3\n"},
    {"title": "Costs", "table": [["Tries", "Fee"], [3, "€1"], [5, "€2"]]},
    {"title": "Reason", "text": "Each try costs money."},
    {"title": "Screen", "picture": "shot.png"},
]
COUNT_FLIGHTS = """() => {
  window.flights = 0;
  new MutationObserver((changes) => {
    window.flights += changes.filter((change) => change.addedNodes[0]?.className === "flying-baton").length;
  }).observe(document.body, { childList: true });
}"""
FAINT_TEXT = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
    const linear = (v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => linear(v / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (each) => (each ? [...behind(each.parentElement), getComputedStyle(each).backgroundColor] : []);
  const worded = (element) => [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const texts = [...document.querySelectorAll("body *")].filter((each) => worded(each) && each.checkVisibility());
  return texts.filter((each) => {
    const pair = [luminance(behind(each)), luminance([getComputedStyle(each).color])];
    return Math.max(...pair) / Math.min(...pair) < 4.5;
  }).map((each) => each.outerHTML);
}"""


def test_comments_keep_their_anchors_through_a_reload_and_reach_the_agent_with_the_answer(project, serve, browse):
    pose(boards.shop(project), boards.question(exhibits=EXHIBITS))
    site = serve()
    page = browse(site.link("payments"), viewport={"width": 1100, "height": 1200})
    page.locator("tr.added").click()
    write_comment(page, "Good")
    tab_to(page, "[aria-label=Costs]")
    press(page, "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
    write_comment(page, "Dear")
    page.locator("pre.text").select_text()
    press(page, "m")
    write_comment(page, "Does it?")
    page.get_by_label("Enlarge Screen").press("Enter")
    press(page, "ArrowLeft", "Enter")
    write_comment(page, "1 is hidden")
    press(page, "Escape", "n")
    page.keyboard.type("For 2 weeks")

    until(lambda: [each for each in Drafts(site.relay.journal.folder).of("D1") if each["note"] == "For 2 weeks"])
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator(".comments li")).to_have_count(4)
    assert site.card("D1")["status"] == "open"
    press(page, "1")
    result = project.json("wait", "B1", "--timeout", 90)
    assert result["answers"][0]["note"] == "For 2 weeks"
    assert [(each["on"], each["where"], each["quote"], each["text"]) for each in result["comments"]] == [
        ("line", "Change, pay/retry.py line 2", "TRIES = 3", "Good"),
        ("cell", "Costs, row 2, column 2 (Fee)", "€2", "Dear"),
        ("text", "Reason", "Each try costs money.", "Does it?"),
        ("picture", "Screen at 45%, 50%", None, "1 is hidden"),
    ]


def test_the_page_recovers_from_a_restart_with_what_was_typed_meanwhile(project, serve, browse):
    pose(boards.shop(project))
    server = project.spawn("serve", "--port", 0)
    until(server.out.read_text)
    page = browse(project.link(), outage=True)
    server.kill()
    server.wait()
    expect(page.locator("#connection")).to_contain_text("Reconnecting")
    page.get_by_label("Answer in your own words").fill("Typed in the dark")
    project.relay("add", "Added in the dark", "--backlog")

    serve(port=urlsplit(page.url).port)
    expect(page.locator("#lane-1")).to_contain_text("Added in the dark")
    expect(page.locator("#connection")).to_be_empty()
    expect(page.get_by_label("Answer in your own words")).to_be_focused()
    [draft] = until(lambda: Drafts(project.open().journal.folder).of("D1"))
    assert draft["words"] == "Typed in the dark"


def test_a_lane_is_started_on_the_board_and_its_baton_goes_to_the_hand_and_back(project, serve, browse):
    question = ask("Which?", "Red", "Blue", topic="colour")
    project.create(people=PEOPLE, undo_seconds=600).script("Paint", plan=[{**question, "await": "go"}])
    site = serve(work=True)
    page = browse(site.link("pm"), reduced_motion="no-preference")
    press(page, "b")
    expect(page.locator(".board")).to_be_visible()
    press(page, "a")
    page.keyboard.type("Paint it")
    press(page, "Tab", "Tab", "Tab")
    expect(page.get_by_label("Keep it in the backlog")).to_be_focused()
    press(page, "Space", "Tab", "Enter")
    expect(page.locator("#column-backlog")).to_contain_text("Paint it")
    ready(page)
    page.locator("#column-backlog").get_by_label("Start lane 1").press("Enter")
    expect(page.locator("#column-plan")).to_contain_text("Paint it")
    press(page, "b")
    expect(page.locator("#track #lane-1")).to_contain_text("Planning")

    page.evaluate(COUNT_FLIGHTS)
    project.release("go")
    expect(page.locator("#lane-1 [data-baton=D1]")).to_be_visible()
    press(page, "2")
    expect(page.locator("#tray")).to_contain_text("Blue")
    assert page.evaluate("window.flights") == 2

    page.emulate_media(reduced_motion="reduce")
    press(page, "z")
    expect(page.locator("#card-D1")).to_be_focused()
    press(page, "1")
    expect(page.locator("#tray")).to_contain_text("Red")
    assert page.evaluate("window.flights") == 2
    press(page, "r")
    until(lambda: site.card("D1")["answer"]["rule_wanted"])


def test_a_card_is_handed_over_rated_and_overturned_and_a_review_is_questioned(project, serve, browse):
    boards.shop(project)
    reply = {"reading": {"as": "question", "text": "It is tested."}}
    builds = [ask("Which?", "Red", "Blue"), {"write": {"pay/a.txt": "$ANSWER"}}]
    project.script("Paint", build=builds, readback={"Is it safe?": reply})
    project.run("Paint it", code=3)
    site = serve()
    page = browse(site.link("pm"), refusals=True)
    press(page, "@")
    page.get_by_label("Teammate").select_option("payments")
    press(page, "Tab", "Enter")
    expect(page.locator("#handover")).to_contain_text("pm handed this to payments")

    sign_in(page, site.link("payments"))
    press(page, "1")
    until(lambda: site.card("D1")["answer"])
    project.run(code=3)
    expect(page.locator("#answered-D1")).to_be_visible()
    press(page, "+")
    expect(page.get_by_role("button", name="Needed me", pressed=True)).to_be_visible()
    expect(page.locator("#card-R1")).to_be_visible()
    press(page, "3")
    page.keyboard.type("Is it safe?")
    press(page, "Escape", "3")
    until(lambda: project.events("review.asked"))
    project.run(code=3)
    expect(page.locator("#exchange-1")).to_contain_text("It is tested.")

    page.locator("#answered-D1 a").click()
    page.get_by_text("Overturn it").click()
    page.get_by_label("Why").fill("On second thoughts")
    press(page, "Enter")
    expect(page.get_by_text("Give the new answer")).to_be_visible()
    page.get_by_label("The new answer", exact=True).select_option(label="Blue")
    page.get_by_label("Why").focus()
    press(page, "Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#settled")).to_contain_text("payments overturned it with: Blue")
    page.keyboard.press("Enter")
    ready(page)
    assert len(project.events("decision.overturned")) == 1


def test_on_a_phone_the_hand_comes_first_and_can_be_answered(project, serve, browse):
    pose(boards.shop(project, undo_seconds=600), boards.question("Long" * 100, exhibits=EXHIBITS), CONFIRM)
    project.relay("add", "Long" * 100, "--backlog")
    site = serve()
    page = browse(site.link("payments"), **PHONE)
    assert page.locator("#hand").bounding_box()["y"] < page.locator("#track").bounding_box()["y"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    expect(page.get_by_text("Nothing is running lanes")).to_be_attached()
    # Exhibits load as they come into view. One that came late would move the button, and the tap be rightly refused.
    for exhibit in page.locator("#card-D1 figure").all():
        exhibit.scroll_into_view_if_needed()
        expect(exhibit.get_by_role("link", name="Open the evidence")).to_have_count(0)
    expect(page.get_by_role("img", name="Screen")).to_have_js_property("complete", True)
    three = page.get_by_role("button", name="Three")
    three.scroll_into_view_if_needed()
    ready(page)
    three.tap()
    expect(page.locator("#card-D2 > header")).to_be_in_viewport()
    ready(page)
    page.get_by_text("Hold to confirm").hover()
    page.mouse.down()
    expect(page.locator("#hand")).to_contain_text("Nothing needs you")
    assert [site.card(name)["answer"]["option"] for name in ("D1", "D2")] == [1, 1]


def test_all_text_has_aa_contrast_in_both_themes(project, serve, browse):
    kinds = [boards.question(kind, kind=kind) for kind in ("correct", "pick", "investigate")]
    pose(boards.shop(project), boards.question(exhibits=EXHIBITS, recommended=1), CONFIRM, *kinds)
    project.script("Paint", plan=[ask("Which?", "Red", "Blue")])
    project.run("Paint it", "Add a flag", code=3)
    site = serve()
    page = browse(site.link("payments"))
    for path in ("/", "/board", "/lanes/2", "/lanes/2/diff", "/code?path=lane2.txt&line=1", "/measures", "/rules"):
        page.goto(site.address + path)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert page.evaluate(FAINT_TEXT) == [], (path, theme)
