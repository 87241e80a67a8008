"""`--audio` and `--heard`, and what speech may never do."""

import os
import shlex
import sys

import pytest

from relay_events.aggregates.base import Actor
from relay_events.application import auditing, reviews
from relay_events.application.decisions import commands as decisions
from relay_events.errors import Refused
from relay_events.speech import limits, transcribe
from tests.support import boards
from tests.support.project import ask
from tests.support.questions import read_as_answer
from tests.support.terminal import Pane

MAILS = {"write": {"mail.txt": "all\n"}, "irreversible": ["Mails every customer"]}
HEARS_ONE_THING = """
import asyncio, chatops.cli.main, relay_events.speech.transcribe as transcribe
transcribe.in_child = lambda *_: asyncio.sleep(0, "Show the total price.")
raise SystemExit(chatops.cli.main.main())
"""


@pytest.fixture
def shop(project, verbatim):
    return boards.shop(project)


def hear(project, words, *command):
    (clip := project.stage / "clip.wav").write_text(words)
    return project.json(*command, "--audio", clip, code=3)


def test_a_lane_starts_only_when_its_speaker_accepts_the_words_and_only_once(shop):
    heard = hear(shop, "Add a flag.", "add")
    assert heard["words"] == "Add a flag." and shop.events("lane.added") == []
    kept = next(shop.home.rglob(heard["heard"]))
    copy = kept.read_bytes()
    assert shop.refused("add", "--heard", heard["heard"], "--as", "pm")["code"] == "not_allowed"
    assert shop.refused("add", "--heard", heard["heard"], "--after", "7")["code"] == "unknown_lane"

    assert shop.json("add", "--heard", heard["heard"], "--backlog") == {"lane": 1}
    assert not kept.exists()
    kept.write_bytes(copy)  # As a crash, or a second command at the same moment, would find it.
    assert shop.refused("add", "--heard", heard["heard"])["code"] == "not_heard"
    [added] = shop.events("lane.added")
    assert (added["data"]["prompt"], added["data"]["backlog"], added["actor"]["spoken"]) == ("Add a flag.", True, True)
    assert "author (spoken)" in shop.relay("lane", 1).out

    shop.relay("add", "Typed")
    assert "spoken" not in shop.events("lane.added")[1]["actor"]


def test_a_mistyped_code_is_not_said_to_have_expired(shop):
    assert shop.refused("add", "--heard", "0123abcd")["message"].startswith("No words have that code. Check it")


def test_words_that_nobody_accepts_are_forgotten_after_a_day(shop):
    code = hear(shop, "Add a flag.", "add")["heard"]
    os.utime(kept := next(shop.home.rglob(code)), (0, 0))
    assert shop.refused("add", "--heard", code)["code"] == "not_heard" and not kept.exists()


def test_a_secret_is_masked_before_it_is_shown_or_kept(project, verbatim, monkeypatch):
    monkeypatch.setenv("SHOP_API_TOKEN", secret := "q7Zp41mXv09LkTe3")
    heard = hear(project.create(), f"Use {secret} for now.", "add")
    assert secret not in heard["words"] + next(project.home.rglob(heard["heard"])).read_text()


def test_yes_accepts_a_reading_but_never_words_that_were_not_seen(shop):
    shop.script("Paint", plan=[ask("Which?", "Red", "Blue"), {}], readback=read_as_answer("Green."))
    shop.run("Paint it", code=3)
    code = hear(shop, "Green.", "answer", "D1", "--yes")["heard"]
    assert shop.events("decision.said", "decision.answered") == []
    assert shop.refused("add", "--heard", code)["code"] == "usage"

    assert f"--heard {code}" in shop.relay("answer", "D1", "--heard", code, code=3).err
    assert shop.json("answer", "D1", "--heard", code, "--yes")["answer"]["text"] == "Green."
    assert [each["actor"]["spoken"] for each in shop.events("decision.answered")] == [True]
    assert not list(shop.home.rglob(code))
    shop.run()
    assert "In their words, spoken: Green." in shop.relay("why", "lane1.txt:1").out


def test_speech_never_confirms(shop):
    goes_ahead = {"Yes, do it.": {"reading": {"as": "option", "option": 1}}}
    shop.script("Mail", build=[MAILS], readback=goes_ahead)
    shop.run("Mail them", code=3)
    word = shop.json("show", "D1")["confirm_word"]
    for words in ("Confirm.", "1", "Yes, do it."):
        code = hear(shop, words, "answer", "D1")["heard"]
        result = shop.relay("answer", "D1", "--heard", code, "--yes", "--confirm", word, code=None)
        assert result.code and "Speech never confirms" in result.out + result.err
    assert shop.events("decision.answered") == []
    assert shop.json("answer", "D1", "1", "--confirm", word)["answer"]["confirms"]


def test_speech_neither_approves_nor_signs_but_may_decline(shop):
    shop.script("Pay", build=[{"write": {"pay/fee.txt": "1\n"}}])
    shop.script("Mail", build=[MAILS])
    shop.run("Pay less", "Mail them", code=3)
    app, speaker = shop.open().app, Actor(kind="person", name="payments", via="cli").speaking()
    with pytest.raises(Refused, match="Speech never approves"):
        app.do(speaker, reviews.approve, "R1")
    with pytest.raises(Refused, match="Speech never signs"):
        app.do(speaker, auditing.sign, "main", None, shop.git("rev-parse", "main"), [], [], "Released")
    app.do(speaker.model_copy(update={"name": "author"}), decisions.answer, "D1", 2)
    assert shop.json("show", "D1")["answer"]["confirms"] is False


def test_bad_input_is_refused_before_anything_is_heard(shop, verbatim, monkeypatch):
    (clip := shop.stage / "clip.wav").touch()
    os.truncate(clip, limits.LARGEST_BYTES + 1)
    assert "over 64 MB" in shop.refused("add", "--audio", clip)["message"]
    assert "No such file" in shop.refused("add", "--audio", "gone.wav")["message"]
    assert shop.refused("add", "Words too", "--audio", clip)["code"] == shop.refused("add")["code"] == "usage"
    assert shop.refused("add", "--heard", "../log")["code"] == "usage"
    assert shop.refused("answer", "D1", "--audio", clip)["code"] == "unknown_decision"
    monkeypatch.setattr(transcribe, "find_spec", lambda name: None)
    assert "'relay-events[speech]'" in shop.refused("add", "--audio", clip)["message"]
    assert verbatim == []


def test_at_a_terminal_keys_pressed_early_accept_nothing_and_the_words_can_be_edited(project, whisper):
    (project.create().root / "clip.ogg").touch()
    with Pane(
        project, f"read start; {shlex.join([sys.executable, '-c', HEARS_ONE_THING])} add --audio clip.ogg"
    ) as pane:
        pane.type("\ny\n")
        pane.sees("total price", "Accept these words?")
        pane.type("e\n")
        pane.sees("> ")
        pane.type(" In bold.\r")
        assert pane.exit_code() == 0
    assert project.lane()["prompt"].endswith("total price. In bold.")
