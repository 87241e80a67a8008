"""Pointing at charts and diagrams, in Chromium."""

import json

from playwright.sync_api import expect

from tests.support import boards
from tests.support.drawings import EXHIBITS
from tests.support.track import PHONE, pose, press, tab_to, write_comment

ALONG = """(spot, share) => {
  const path = spot.querySelector(".thin");
  const { x, y } = path.getPointAtLength(path.getTotalLength() * share).matrixTransform(path.getScreenCTM());
  return [x, y];
}"""


def test_comments_by_mouse_keyboard_and_touch_reach_the_agent_and_never_choose(project, serve, browse):
    pose(boards.shop(project), boards.question(exhibits=EXHIBITS, recommended=2))
    site = serve()
    page = browse(site.link("payments"), **PHONE)

    page.get_by_role("option", name="Sum of fee: 4; card: credit").locator("path").hover(force=True)
    expect(page.locator(".pointed-at").first).to_contain_text("bar 2")
    page.mouse.down()
    page.mouse.up()
    write_comment(page, "Dear")

    tab_to(page, "[role=listbox][aria-label=Flow]")
    press(page, "Enter", "ArrowRight", "ArrowRight")
    expect(page.get_by_role("option", name="node bank", selected=True)).to_have_count(1)
    press(page, "Enter")
    write_comment(page, "Which?")

    edge = page.get_by_role("option", name="edge shop -> bank, 2 of 2")
    edge.scroll_into_view_if_needed()
    x, y = edge.evaluate(ALONG, 0.1)
    page.touchscreen.tap(x + 3, y)
    write_comment(page, "Twice?")
    expect(page.locator(".spot[data-is-commented]")).to_have_count(3)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert site.card("D1")["status"] == "open"

    page.locator("[data-card]").first.focus()
    press(page, "1")
    comments = project.json("wait", "B1", "--timeout", 60)["comments"]
    assert {each["text"]: (each["on"], each["where"], json.loads(each["quote"])) for each in comments} == {
        "Dear": (
            "mark",
            "Fees, bar 2 (tries: three; Sum of fee: 4; card: credit)",
            {"tries": "three", "card": "credit", "sum_fee": 4},
        ),
        "Which?": ("node", "Flow, node bank (The bank)", {"node": "bank", "label": "The bank"}),
        "Twice?": (
            "edge",
            "Flow, edge shop -> bank, 2 of 2 (charge)",
            {"from": "shop", "to": "bank", "number": 2, "label": "charge"},
        ),
    }
