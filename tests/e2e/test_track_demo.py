"""The whole demo in Chromium, by keyboard alone."""

import itertools

from playwright.sync_api import expect

from chatops.demo.shop import create_shop
from chatops.demo.story import add_lanes, play_for
from relay_events.aggregates.decision.events import DecisionAnswered
from relay_events.bootstrap import Relay
from tests.support.project import until
from tests.support.track import browse, chromium, press, ready, serve, sign_in, tab_to  # noqa: F401


def open_card(page, name):
    ready(page)
    expect(page.locator(f"#hand-{name}")).to_be_visible()
    while (current := page.get_attribute("[data-card]", "data-card")) != name:
        order = page.locator("[data-in-hand]").evaluate_all("cards => cards.map((card) => card.dataset.inHand)")
        press(page, "j" if order.index(name) > order.index(current) else "k")
        expect(page.locator(f"#card-{current}")).to_be_hidden()


def play(page, card):
    open_card(page, card["id"])
    match card["kind"]:
        case "decide":
            press(page, "/")
            page.keyboard.type("Please suggest another card\n")
            expect(page.locator("#read-back")).to_contain_text("Read as option 1")
            press(page, "Enter")
        case "investigate":
            expect(page.get_by_text("Recommended", exact=True)).to_be_hidden()
            press(page, "e")
            expect(page.locator(".runs")).to_be_visible()
            press(page, "e")
            expect(page.locator("pre.output")).to_be_visible()
            press(page, "Enter" if page.get_by_text("Recommended", exact=True).count() else "1")
        case "pick":
            press(page, "c")
            expect(page.locator(".sheet .options .listing")).not_to_have_count(0)
            press(page, "r", str(play_for(card).option))
            expect(page.locator("#settled")).to_be_visible()
            press(page, "c")
            expect(page.locator("#track")).to_be_visible()
        case "confirm":
            ready(page)
            page.keyboard.down("1")
            expect(page.locator(f"#card-{card['id']}")).to_be_hidden()
            page.keyboard.up("1")
        case _:
            press(page, str(play_for(card).option))


def test_the_whole_demo_is_played_by_keyboard(tmp_path, serve, browse):  # noqa: F811
    relay = Relay(create_shop(tmp_path / "demo", undo_seconds=0))
    add_lanes(relay)
    site, played, tries = serve(relay, work=True), [], itertools.count()
    page = browse(site.link("lead"), viewport={"width": 1100, "height": 1000})
    while until(lambda: relay.views.hand() or not relay.views.current_lanes(), 240) is not True:
        card = relay.views.hand()[0]
        if page.locator(".visitor .name").inner_text() != play_for(card).person:
            sign_in(page, site.link(play_for(card).person))
        play(page, card)
        # Lanes are running, so the card may change just before the key, which is then refused.
        ready(page)
        now = site.card(card["id"])
        if now["status"] != "open" or now["lanes"] != card["lanes"]:
            played.append(card["kind"])
        assert next(tries) < 30
    expect(page.locator(".lane[data-state=landed]")).to_have_count(8)
    assert set(played) == {"decide", "correct", "pick", "investigate", "confirm", "review"}
    answers = list(relay.views.events(types=[DecisionAnswered]))
    assert {answer["actor"]["via"] for answer in answers} == {"rule", "web"}
    looked = sum(answer["data"]["answer"]["opened_evidence"] for answer in answers)
    assert looked == played.count("investigate") + played.count("pick")

    stops = {"#lane-1 .label": "Relay log", ".tabs a[href$=diff]": "As it landed", ".added a": "D1"}
    for stop, arrival in stops.items():
        tab_to(page, stop)
        with page.expect_navigation():
            press(page, "Enter")
        expect(page.locator("main")).to_contain_text(arrival)
    expect(page.locator("#story")).to_contain_text("pm, via web, verified")

    tab_to(page, "nav a[href=replay]")
    press(page, "Enter")
    expect(page.get_by_role("slider")).to_be_focused()
    press(page, "Home")
    expect(page.locator(".lane[data-state=landed]")).to_have_count(0)
