"""The microphone button, in Chromium with a file in place of a microphone."""

import pytest
from playwright.sync_api import expect

from relay_events.speech import limits, transcribe
from relay_events.speech.child.decoding import decode
from relay_events.speech.child.whisper import speech_in
from tests.support import boards
from tests.support.hearing import whisper  # noqa: F401
from tests.support.project import until
from tests.support.track import pose, press, ready


@pytest.fixture(autouse=True)
def recordings(whisper, monkeypatch):  # noqa: F811
    """In place of the child process: every recording says "Three"."""
    heard = []

    async def in_child(job, source, language, audio):
        heard.append(audio)
        return "Three"

    monkeypatch.setattr(transcribe, "in_child", in_child)
    return heard


def speak(page):
    page.get_by_role("button", name="Stop").click()
    expect(words := page.get_by_label("The words that were heard")).to_be_visible()
    ready(page)
    return words


def test_a_spoken_request_becomes_a_lane_once_it_is_accepted(project, serve, browse, recordings, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_SECONDS", 3)
    site = serve(boards.shop(project).open())
    page = browse(site.link("pm"), permissions=["microphone"])
    press(page, "a")
    page.locator("#new-lane").get_by_role("button", name="Say it").click()
    expect(words := page.get_by_label("The words that were heard")).to_be_visible()  # It stops itself at the limit.
    assert words.input_value() == "Three"
    assert speech_in(decode(*recordings)).any()
    assert project.events("lane.added") == [] and not list(project.home.rglob("drafts/*/*.json"))

    words.fill("Three columns")
    ready(page)
    page.locator("#speech").get_by_role("button", name="Add the lane").dblclick()
    expect(page.locator("#toast")).to_contain_text("Lane 1 is added")
    [added] = project.events("lane.added")
    assert (added["data"]["prompt"], added["actor"]["spoken"]) == ("Three columns", True)
    expect(page.locator("#new-lane textarea")).to_have_value("")


def test_words_for_a_card_are_discarded_or_read_back(project, serve, browse):
    pose(boards.shop(project), boards.question())
    page = browse((site := serve()).link("payments"), permissions=["microphone"])
    press(page, "v")
    speak(page)
    page.get_by_role("button", name="Discard").click()
    expect(page.get_by_label("Answer in your own words")).to_have_value("")

    press(page, "v")
    speak(page)
    assert site.card("D1")["sayings"] == []
    page.locator("#speech").get_by_role("button", name="Read it back").click()
    expect(page.locator("#read-back")).to_contain_text("option 1: Three")
    press(page, "Enter")
    [answered] = until(lambda: project.events("decision.answered"))
    assert (answered["data"]["answer"]["text"], answered["actor"]["spoken"]) == ("Three", True)


def test_words_for_a_card_that_was_answered_meanwhile_go_to_no_other(project, serve, browse):
    pose(boards.shop(project), boards.question(), boards.question("How many days?"))
    page = browse((site := serve()).link("payments"), permissions=["microphone"])
    press(page, "v")
    speak(page)
    site.visitor("payments").post("/cards/D1/answer", option=2, shown=site.card("D1")["shown"])
    expect(page.locator("[data-card=D2] [data-speaks]")).to_be_attached()
    ready(page)
    page.locator("#speech").get_by_role("button", name="Read it back").click()
    expect(page.locator("#toast")).to_contain_text("were not sent")
    assert site.card("D2")["sayings"] == []


def test_a_missing_extra_or_permission_is_told_before_anyone_speaks(project, serve, browse, monkeypatch):
    pose(boards.shop(project), boards.question())
    page = browse(serve().link("payments"), refusals=True, permissions=[])
    press(page, "v")
    expect(page.locator("#speech")).to_contain_text("does not let this page use the microphone")
    monkeypatch.setattr(transcribe, "find_spec", lambda name: None)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#speech")).to_contain_text("extra `speech` is not installed")
