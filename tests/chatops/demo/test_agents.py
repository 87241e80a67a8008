import json
import subprocess
import sys
from pathlib import Path

import pytest

from chatops.demo.agents import files
from chatops.demo.agents.banners import French, German
from chatops.demo.agents.cast import respond
from chatops.demo.agents.prices import FreeDelivery, Vouchers
from chatops.demo.agents.retries import Retries
from chatops.demo.agents.stock import Stock
from chatops.demo.agents.wishlists import Wishlists
from chatops.demo.agents.wording import MESSAGES, Wording, locale_file
from chatops.demo.shop import create_shop
from relay_events.agents.protocol import AgentRequest
from relay_events.agents.validation import validate


@pytest.fixture(autouse=True)
def shop(tmp_path, clean_machine, monkeypatch):
    monkeypatch.chdir(create_shop(tmp_path / 'a "shop" é'))


def run(script, stage, **more):
    request = AgentRequest(stage=stage, lane={"number": 7, "prompt": script.prompt}, **{"attempt": 2, **more})
    return validate(respond(request.model_dump(mode="json")), request)


def answer(question, option, text="", **more):
    return [{"decision": "D1", "question": question, "option": option, "text": text, "by": "pm", **more}]


def dev(*words):
    return subprocess.run(["sh", "dev", *map(str, words)], capture_output=True, text=True)


@pytest.mark.parametrize("adapts", [FreeDelivery, Vouchers])
def test_two_lanes_fail_only_together_and_either_can_give_way(adapts):
    other = Vouchers if adapts is FreeDelivery else FreeDelivery
    run(other, "build")
    assert dev("test").returncode == 0
    run(adapts, "build")
    assert "FAIL: test_ten_euros_off_saves_ten_euros" in dev("test").stdout
    run(adapts, "build", answers=answer("Which one gives way?", 1, "Lane 7 adapts to lane 8"))
    assert dev("test").returncode == 0


def test_the_race_is_found_by_running_it_and_the_lock_ends_it():
    run(Stock, "build")
    question = run(Stock, "test").question
    assert question.kind == "investigate"
    run(Stock, "build", answers=answer(question.title, 1))
    assert [dev("test", "rush_hour").returncode for _ in range(8)] == [0] * 8


WORDING = "What should a customer read when their card is declined?"
OVERFLOW = "The German decline message overflows its banner. Which fix should ship?"
TRIES = "The code tries a payment 5 times, and the spec allows 3. Which is right?"
RACE = "The rush-hour test fails now and then. Is it the test, or a real race?"


@pytest.mark.parametrize(
    ("script", "given", "path", "written"),
    [
        (Wording, answer(WORDING, None, 'Say "No luck."'), "locales/en.json", '"card_declined": "No luck."'),
        (German, answer(OVERFLOW, 2), "locales/de.json", '"banner": "shrink"'),
        (Retries, answer(TRIES, None, "Make it 4 tries"), "shop/payments.py", "MAX_TRIES = 4"),
        (Retries, answer(TRIES, 2), "docs/specs/payments.md", "at most 5 times"),
        (Stock, answer(RACE, 2), "shop/stock.py", "D1 chose to land this as it is"),
        (Wishlists, answer("Drop it?", 2), "db/migrations/002_remove_wishlists.sql", "RENAME"),
    ],
)
def test_other_answers_give_other_code_that_passes_the_shops_tests(script, given, path, written):
    assert run(script, "build", answers=given).verdict == "pass"
    assert written in files.read(path)
    assert dev("test").returncode == 0


@pytest.mark.parametrize("message", [*MESSAGES.values(), "Own words."])
def test_each_translation_overflows_and_each_fork_fits(message):
    english = json.loads(files.read("locales/en.json"))
    files.write({"locales/en.json": locale_file({**english, "card_declined": message})})
    widths = (
        "from shop import locales, page\n"
        "print([page.message_width(locales.words(each)) <= page.BANNER_ROOM for each in ('de', 'en', 'fr')])"
    )
    for fork in (None, "wrap", "shrink", "short"):
        for script in (German, French):
            run(script, "build", fork=fork and {"key": fork, "label": fork})
        fits = subprocess.check_output([sys.executable, "-ESB", "-c", widths], text=True)
        assert fits.strip() == str([bool(fork), True, bool(fork)])


def test_words_are_read_back_only_where_they_leave_no_doubt():
    labels = ["Follow the spec", "Change the spec"]
    card = {"options": [{"number": number, "label": label} for number, label in enumerate(labels, 1)]}

    def read(said, script=Retries):
        reading = run(script, "readback", said=said, decision=card, people=["lead"]).reading
        return reading.option or reading.person or (reading.text if reading.as_ == "answer" else None)

    assert [read(said) for said in ("Go with the second one", "let's follow the spec", "2 please")] == [2, 1, 2]
    assert [read(said) for said in ("Ask the lead", "make it 4 tries")] == ["lead", "4"]
    doubtful = ["not 2", "1 or 2?", "don't change the spec", "the spec", "follow it unless it breaks", "nicht 2", "7"]
    assert [read(said) for said in (*doubtful, "ask nobody", "not 4 tries", "ok")] == [None] * 10
    assert [read(said, Wording) for said in ('Say "No luck?"', 'Never say "Oops"', '"A" and "B"')] == [
        "No luck?",
        None,
        None,
    ]


def test_a_clash_with_a_spec_is_flagged():
    def conflicts(script, said):
        return run(script, "readback", said=said, decision={"options": []}).reading.conflicts

    assert (conflicts(Retries, "2 tries"), conflicts(Wording, '"Short."')) == ((), ())
    assert "at most 3" in conflicts(Retries, "6 tries")[0]
    assert "banner" in conflicts(Wording, f'"{"Far too long. " * 5}"')[0]


def test_words_that_cannot_be_read_are_asked_again_and_free_text_is_kept():
    title = run(Wording, "plan").question.title
    assert run(Wording, "plan", answers=answer(title, None, "whatever you like")).verdict == "ask"
    report = run(Wording, "build", answers=answer(title, 2), added=["Add a smile"])
    assert MESSAGES["plain"] in files.read("locales/en.json")
    assert "- Add a smile" in Path("docs/requests/lane-7.md").read_text()
    assert "cannot act on free text" in report.notes[0]


def test_the_shop_is_typed():
    checked = subprocess.run([sys.executable, "-m", "mypy", "--strict", "."], capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
