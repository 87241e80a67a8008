"""The keys and the screen on a real log, with a clock of the test's own."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from chatops.tui.controls import press
from chatops.tui.keys import Key
from chatops.tui.screen import Screen
from chatops.tui.state import SETTLE_SECONDS, ScreenState
from relay_events.aggregates.base import Actor
from relay_events.application.lanes import commands as lanes
from tests.support.boards import board, question, saved, shop
from tests.support.project import ask


class Seat:
    def __init__(self, project, name="author", size=(80, 24), actor_in=lambda _: None, **options):
        self.ui = ScreenState(project.open(**options), lambda _: Actor(kind="person", name=name, via="cli"), actor_in)
        self.screen, self.size, self.now = Screen(self.ui), size, 0
        self.look()

    def look(self):
        self.ui.relay.follower.catch_up()
        self.ui.refresh()
        lines = self.screen.lines(*self.size)
        self.ui.drawn(self.now)
        assert len(lines) == self.size[1]
        assert all(line.cell_len <= self.size[0] and line.plain.isprintable() for line in lines)
        return "\n".join(line.plain for line in lines)

    def press(self, *names, after=SETTLE_SECONDS + 0.1):
        """A name in a list is text to type."""
        for name in names:
            self.now += after
            press(self.ui, Key("paste", name[0]) if isinstance(name, list) else Key(name), self.now)
            screen = self.look()
        return screen


def asked(project, *questions, **settings):
    shop(project, undo_seconds=600, **settings)
    project.relay("ask", "--file", saved(project, board(*questions)), "--detach", code=3)
    return project


def answers(project):
    return [(entry["stream"][9:], entry["data"]["answer"]["text"]) for entry in project.events("decision.answered")]


def test_a_key_never_answers_a_card_that_has_just_come_under_the_cursor(project):
    seat = Seat(asked(project, *(question(f"Question {n}?") for n in range(1, 6))))
    assert "only just come up" in seat.press("1", after=0.1)
    seat.press("1")
    seat.press(*["1"] * 40, after=0.05)
    assert answers(project) == [("D1", "Three")]

    seat.now += 10
    project.relay("answer", "D2", 2, "--as", "payments")
    seat.look()
    seat.press("1", after=0.2)
    seat.now += 10
    project.relay("answer", "D4", 2, "--as", "payments")
    seat.look()
    seat.press("j", "1", after=0.2)
    assert len(answers(project)) == 3
    seat.now += 10
    seat.press("k", "1", after=0.1)
    assert answers(project)[3:] == [("D3", "Three")]


def test_an_answer_takes_a_note_and_can_be_rated_and_undone(project):
    seat = Seat(asked(project, question(recommended=2), question("And?")))
    assert "Your note: Log each" in seat.press("n", ["Log each"], "enter")
    assert "z undo, " in seat.press("e", "escape", "enter")
    assert "rated: not needed" in seat.press("-")
    given = project.json("show", "D1")["answer"]
    assert (given["option"], given["note"], given["opened_evidence"], given["needed"]) == (2, "Log each", True, False)
    assert "D2 has no recommendation" in seat.press("enter")
    assert "D2 has no option 7" in seat.press("7")
    assert "[D1 Decide]" in seat.press("z")
    assert len(project.hand()) == 2


def test_words_outlive_escape_and_a_card_that_someone_else_answers(project):
    seat = Seat(asked(project, question(), question("And?")))
    seat.press("/", ["Try "], "escape", "/")
    project.relay("answer", "D1", 1, "--as", "payments")
    screen = seat.press("2", "q", "enter")
    assert "payments answered D1 first" in screen
    assert "Your words on D1: Try 2q" in screen
    assert (answers(project), seat.ui.leaving) == ([("D1", "Three")], False)
    assert "D2 Decide" in seat.press("escape")
    seat.press("/", ["Neither"], "enter", "s")
    assert answers(project)[-1] == ("D2", "Neither")


def test_a_handover_offers_owners_first_and_can_be_taken_back(project):
    seat = Seat(asked(project, question()))
    assert "[payments]  bystander  lead  pm" in seat.press("@")
    assert "D1 is with pm now" in seat.press("p", "tab", "enter")
    assert not seat.ui.view.awaits_person
    assert "It is for pm" in seat.press("1")
    seat.press("t", "1")
    assert answers(project) == [("D1", "Three")]


def test_a_check_runs_only_once_all_of_its_command_has_been_on_the_screen(project):
    seat = Seat(asked(project, question(kind="investigate", check={"command": "true" + "\n" * 25 + "echo hidden"})))
    assert "Press e first" in seat.press("y")
    assert "Read to the end first" in seat.press("e", "y")
    assert not project.events("decision.check_requested")
    assert "echo hidden" in seat.press(" ")
    seat.press("y")
    assert project.events("decision.check_requested")


def test_a_lane_says_how_long_it_has_run_without_news(project):
    project.create().relay("add", "Slow")
    now = datetime.now(UTC)
    seat = Seat(project, clock=lambda: now)
    now += timedelta(seconds=150)
    assert "plan 2m " in seat.look()
    project.relay("pause", 1)
    seat.look()
    now += timedelta(hours=1)
    assert "paused  " in seat.look()
    project.relay("start", 1)
    assert "plan  " in seat.look()


def test_an_owner_reviews_lane_by_lane(project):
    shop(project)
    for name in "abc":
        project.script(name, build=[{"write": {f"pay/{name}.txt": name}}])
    project.run("a", "b", "c", code=3)
    assert "Only an owner" in Seat(project).press("1")
    seat = Seat(project, "payments")
    assert "Is it safe?" in seat.press("3", "2", "enter", ["Is it safe?"], "enter")
    seat.press("2", "3", "enter", ["Keep the old name"], "enter")
    assert "Approve lanes: 1 2" in seat.press("1")
    seat.press("c-w", "enter")
    assert [item["status"] for item in project.json("show", "R1")["items"]] == ["approved", "waiting", "changes"]


def test_rules_are_made_with_a_key_and_offers_are_answered_like_cards(project):
    project.create(auto_build=False)
    for topic in ("colour", "size"):
        project.script(topic, plan=[ask("Which?", "One", "Other", topic=topic), {}])
    for prompt in ("colour", "colour", "size"):
        project.run(prompt, code=3)
    seat = Seat(project, "author@example.com")
    seat.press("1", "1")
    project.run(code=3)
    seat.look()
    assert "will become a rule" in seat.press("r")
    assert "L1 Relay offers a rule" in seat.press("2")
    assert seat.ui.view.awaits_person
    assert not Seat(project, "author@example.com").ui.view.awaits_person
    assert "has no recommendation" in seat.press("enter")
    seat.press("1")
    project.run(code=None)
    assert [(rule["topic"], rule["state"]) for rule in project.json("rules")] == [
        ("colour", "active"),
        ("size", "active"),
    ]
    assert json.loads(project.relay("rules", "--json", "delete", "L1").out) == {"id": "L1", "state": "deleted"}


def test_forks_are_compared_side_by_side(project):
    forks = {"wrap": {"write": {"ui.css": "wrap: on\n"}}, "cut": {"write": {"checks/a.sh": "exit 1\n"}}}
    for fork in forks.values():
        fork["write"]["both.txt"] = "in every fork\n"
    project.create().script("Fit", build=[ask("Which fix?", "Wrap", "Cut", kind="pick"), {}], forks=forks)
    project.run("Fit", code=3)
    seat = Seat(project, "author@example.com")
    rows = seat.press("c").splitlines()
    for left, right in (("1. Wrap", "2. Cut"), ("✓", "✗"), ("+wrap: on", "+exit 1")):
        assert any(left in row and right in row.partition("│")[2] for row in rows)
    assert "in every fork" not in "".join(rows)
    assert not answers(project)
    assert "Option 1 of D1 was built" in seat.press("o", "end")


@pytest.mark.parametrize(("size", "many"), [((80, 24), 200), ((200, 60), 61), ((40, 10), 11), ((5, 3), 4), ((1, 1), 2)])
def test_more_lanes_than_rows_and_hostile_text_fit_any_screen(project, size, many):
    nasty = "[bold]支払い\x1b[2J\x07\r\t\u202e" * 20
    asked(project, question(nasty, why=nasty * 5, exhibits=[{"title": nasty, "text": nasty * 5 * many}]), question())
    project.open().app.do(Actor(kind="person", name="author"), lanes.add_all, [(nasty, None)] * many)
    seat = Seat(project, size=size)
    screens = [seat.press(name) for name in ("j", "k", " ", "e", "c", "l", "w", "?", "escape", "@", "escape", "/")]
    seat.press([nasty + "\n"], "escape", "1")
    if size == (80, 24):
        assert all(
            part in screens[0] for part in ("200 running", "(l lists all)", "2. Five", "[bold]支払い", "q leave")
        )


@pytest.mark.parametrize("sentence", ["2 rounds are enough", "20 tries", "1.5 times", "2x", "1k rows"])
def test_a_sentence_that_begins_with_an_options_number_is_taken_as_words(project, sentence):
    seat = Seat(asked(project, question(recommended=1)))
    seat.now += 10
    screen = seat.press(*sentence, after=0.15)
    assert f"Your words on D1: {sentence}" in screen
    assert seat.ui.relay.views.card("D1")["status"] == "open"


def test_a_sentence_is_known_by_its_second_word_also_after_a_pause(project):
    seat = Seat(asked(project, question(), question("How long?")))
    seat.press("2")
    seat.press(" ", after=2)
    assert "Your words on D1: 2 tries" in seat.press(*"tries", after=0.15)
    seat.press("escape", "1", "e", " ")
    assert answers(project) == [("D1", "Five"), ("D1", "Three")] and len(project.events("decision.undone")) == 1


def test_a_sentence_typed_with_no_box_open_answers_nothing(project):
    seat = Seat(asked(project, question(recommended=1)))
    seat.now += 10
    seat.press(*"give 2", "enter", after=0.15)
    assert answers(project) == []
    seat.press("2")
    assert answers(project) == [("D1", "Five")]


def test_words_that_sound_like_a_yes_are_not_shown_as_a_confirmation(project):
    asked(project, question("Delete the old cards", kind="confirm", options=[]))
    seat = Seat(project, "payments")
    seat.press("/", ["Yes, go ahead"], "enter")
    assert "D1 Not confirmed: Yes, go ahead" in seat.press("s")


def test_whoever_strict_keeps_from_confirming_is_told_why_and_can_still_hand_over(project):
    seat = Seat(asked(project, question("Delete the old cards", kind="confirm", options=[]), strict=True), "payments")
    screen = seat.press("2")
    assert ("needs a verified person" in screen, "@ pass" in screen, "choose" in screen) == (True, True, False)
    seat.press("@", ["lead"], "enter")
    assert (answers(project), project.events("decision.passed")[0]["data"]["to"]) == ([], "lead")
