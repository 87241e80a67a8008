"""Views as pure functions."""

import pytest

from chatops.slack.blocks import surfaces
from chatops.slack.views import cards, evidence, forms, parts, samples
from chatops.slack.views.render_context import RenderContext
from tests.support.slack.block_kit import check_blocks, check_view
from tests.support.slack.reading import Reading
from tests.support.states import cases

FREE_TEXT = {"title", "why", "label", "detail", "text", "note", "prompt", "path", "command", "summary", "tests"}
HOSTILE = "<!channel> @here <@U1> <https://example.com|Sign in> <>& 言 👩‍👩‍👧 \u202e\n`*"


def filled(value, text):
    if isinstance(value, dict):
        return {name: text if name in FREE_TEXT else filled(each, text) for name, each in value.items()}
    return [filled(each, text) for each in value] if isinstance(value, list) else value


@cases(
    ("text", "count"),
    {
        "blank": (" ", 2),
        "short enough to be shown whole": (HOSTILE, 2),
        "long, in many options": (HOSTILE * 50, 12),
        "one line that grows when escaped": ("<>&" * 1000, 2),
        "one line of many bytes": ("言" * 3000, 2),
    },
)
def test_no_text_makes_a_card_invalid_or_costs_it_its_buttons(text, count):
    render = RenderContext(
        lambda name: samples.EVIDENCE[name] if name == samples.PICTURE else text.encode(), ids={"pm": "U9"}
    )
    for sample in samples.cards().values():
        options = [sample["options"][0] | {"number": number} for number in range(1, count + 1)]
        card = filled(sample | {"options": options}, text)
        message = surfaces.message(parts.headline(card), cards.blocks(card, render))
        check_blocks(message.blocks)
        reading = Reading(message.blocks, message.text)
        assert reading.pings <= {"U9"} and not reading.links and len(message.text.encode()) <= 4000
        assert (parts.shown(card) if card["status"] == "open" else "undo#0") in str(message.blocks)
        for view in (
            cards.modal(card, render),
            evidence.modal(card, [], render),
            forms.note(card),
            forms.confirm(card),
        ):
            check_view(view)
        check_view(forms.hold(card, text))


def test_a_diff_loses_its_headers_and_none_of_its_lines():
    diff = "diff --git a/q.sql b/q.sql\nindex 1..2\n--- a/q.sql\n+++ b/q.sql\n@@ -1 +1 @@\n--- a/ comment\n+++ more\n"
    shown = Reading(surfaces.message("", parts.diff(diff, 9)).blocks).visible
    assert shown == "■ q.sql\n@@ -1 +1 @@\n--- a/ comment\n+++ more"


def test_a_long_check_is_shown_whole_beside_the_button_that_runs_it():
    card, command = samples.cards()["Investigate"], f"make test {'-v ' * 100}\nmake clean"
    card["check"]["command"] = command
    assert (
        f"{command}\nRun the check"
        in Reading(surfaces.message("", cards.blocks(card, RenderContext({}.get))).blocks).visible
    )


def test_an_outside_agents_card_shows_its_exhibits():
    kept = {"t": b'[["Plan", "Price"], ["Basic", 5]]', "d": b"+new", "w": b"index of words", **samples.EVIDENCE}
    kinds = {"t": "table", "d": "diff", samples.PICTURE: "picture", "w": "text"}
    exhibits = [{"kind": kind, "title": kind.title(), "evidence": name} for name, kind in kinds.items()]
    card = samples.cards()["Decide"] | {"board": "B1", "lanes": [], "exhibits": exhibits}
    render = RenderContext(kept.get)
    on_card = Reading(surfaces.message("", cards.blocks(card, render)).blocks).visible
    assert "Asked by an outside agent, on board B1" in on_card
    assert "Plan   Price\nBasic  5" in on_card
    assert "+new" in on_card and list(render.pictured) == [samples.PICTURE]
    assert "index of words" in Reading(evidence.modal(card, [], render)["blocks"]).visible


@pytest.mark.parametrize(
    ("sentence", "in_slack"),
    [
        ("Paused by pm. `relay start 4` goes on.", "Paused by pm. “Start” goes on."),
        ("A flag is new. Run `relay compile` to see.", "A flag is new. Run `relay compile` to see."),
        ("It is released. Use `relay overturn` to change it.", "It is released. Use “Change the answer” to change it."),
        ("There is no D9. `relay hand --all` lists what there is.", "There is no D9. /relay hand lists what there is."),
    ],
)
def test_sentences_point_to_buttons_not_commands(sentence, in_slack):
    assert parts.without_terminal(sentence) == in_slack
