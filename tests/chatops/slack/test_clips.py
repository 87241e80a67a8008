"""Voice clips."""

import asyncio
import threading

import pytest

from relay_events.speech import transcribe
from tests.support import voices
from tests.support.hearing import verbatim, whisper  # noqa: F401
from tests.support.questions import read_as_answer

HEARD = "Relay heard"


def clip(words):
    return {"audio_message.m4a": words.encode()}


@pytest.fixture
def crew(verbatim, team):  # noqa: F811
    return team


@pytest.mark.usefixtures("whisper")
def test_a_real_clip_in_the_channel_starts_one_lane_once_its_speaker_accepts(team):
    audio = voices.saved(voices.spoken("Show the total price."), "ipod", "aac", 44_100)
    team.start(auto_plan=False).pm.say(team.slack.channel, "", files={"audio_message.mp4": audio})
    offer = team.told(team.pm, HEARD)
    assert "total price" in offer.visible and offer.only_for == team.pm.id
    assert "total price" not in str(team.project.events())

    team.pm.click(offer, "Start a lane")
    team.pm.click(offer, "Start a lane")
    team.told(team.pm, "no longer kept")
    [added] = team.events("lane.added")
    assert "total price" in added["data"]["prompt"]
    assert (added["actor"]["name"], added["actor"]["spoken"]) == ("pm", True)


def test_words_can_be_edited_or_discarded_and_only_by_their_speaker(crew):
    crew.start(auto_plan=False).pm.dm("", files=clip("Add a flak <!channel>"))
    offer = crew.told(crew.pm, HEARD)
    assert not offer.pings
    crew.lead.click(offer, "Start a lane")
    crew.settle()
    assert [each["data"]["refusal"] for each in crew.events("incoming.handled")] == [None, "not_allowed"]
    crew.dialog(crew.pm, offer, "Edit")
    crew.pm.submit({"prompt": "Add a flag"})
    crew.until(lambda: crew.events("lane.added"))

    crew.pm.dm("In short:", files=clip("Never mind"))
    crew.pm.click(offer := crew.told(crew.pm, "In short:\nNever mind"), "Discard")
    crew.told(crew.pm, "discarded")
    crew.pm.click(offer, "Start a lane")
    crew.told(crew.pm, "no longer kept")
    assert [(each["data"]["prompt"], each["actor"]["spoken"]) for each in crew.events("lane.added")] == [
        ("Add a flag", True)
    ]


def test_a_clip_under_a_card_is_accepted_and_then_read_back(crew, verbatim):  # noqa: F811
    card = crew.start().question(readback=read_as_answer("Green."))
    crew.bystander.reply(card, "", files=clip("Lunch?"))
    crew.stranger.say(crew.slack.channel, "", files=clip("Hello"))
    crew.pm.reply(card, "", files=clip(" "))
    crew.told(crew.pm, "No speech heard")
    crew.pm.reply(card, "", files=clip("Green."))
    offer = crew.told(crew.pm, HEARD)
    crew.settle()
    assert verbatim == [b" ", b"Green."] and crew.events("decision.said") == []
    assert not (crew.bystander.ephemerals or crew.stranger.ephemerals)

    crew.pm.click(offer, "Accept")
    crew.pm.click(crew.posted("the agent reads that as"), "Yes, that is it")
    assert crew.until(crew.answers) == [("pm", "Green.")]
    assert crew.events("decision.answered")[0]["actor"]["spoken"]


def test_a_spoken_confirm_offers_no_way_to_go_ahead(crew):
    crew.author.reply(crew.start().confirm(), "", files=clip("Confirm."))
    crew.author.click(crew.told(crew.author, HEARD), "Accept")
    assert "Go ahead" not in crew.posted("Speech never confirms").visible
    assert crew.answers() == []


def test_a_clip_under_a_review_asks_for_changes_and_cannot_approve(crew):
    crew.payments.reply(crew.start().review("fees"), "", files=clip("Approved."))
    offer = crew.told(crew.payments, "speech never approves")
    crew.dialog(crew.payments, offer, "Ask for changes")
    crew.payments.submit({"text": "Round down"})
    acts = crew.until(lambda: [e for e in crew.project.events() if e["actor"].get("spoken") and e["lanes"]])
    assert {each["data"]["text"] for each in acts} == {"Round down"}


def test_a_slow_clip_holds_nothing_up_and_is_heard_again_after_a_restart(crew, monkeypatch):
    quick, began = transcribe.in_child, threading.Event()

    async def for_ever(*_):
        began.set()
        await asyncio.Event().wait()

    monkeypatch.setattr(transcribe, "in_child", for_ever)
    card = crew.start().question()
    crew.pm.dm("", files=clip("Add a flag"))
    crew.until(began.is_set)
    crew.pm.reply(card, "2")
    assert crew.until(crew.answers) == [("pm", "Blue")]

    crew.stop()
    monkeypatch.setattr(transcribe, "in_child", quick)
    assert "Add a flag" in crew.start().told(crew.pm, HEARD).visible


def test_words_are_shown_whole_or_not_offered(crew):
    crew.start().pm.dm("", files=clip(long := "a <b> & c. " * 400 + "The end"))
    offer = crew.told(crew.pm, HEARD)
    assert long in offer.visible and "Edit" not in offer.visible
    crew.pm.dm("", files=clip(long * 2))
    crew.told(crew.pm, "more than Slack can show")
