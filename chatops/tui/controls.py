"""Which key does what."""

from collections.abc import Callable
from contextlib import suppress

from chatops import qualified
from chatops.tui import answering
from chatops.tui.answering import run
from chatops.tui.input_line import InputLine
from chatops.tui.keys import Key
from chatops.tui.log_view import BESIDE_ANSWERING, HandItem
from chatops.tui.state import END, SETTLE_SECONDS, Digits, Page, ScreenState
from relay_events.application.decisions import commands as decisions
from relay_events.errors import RelayError

ON_CARD: dict[str, Callable[[ScreenState, HandItem], None]] = {
    "enter": answering.take_default,
    "/": answering.own_words,
    "s": answering.send_as_is,
    "n": answering.add_note,
    "@": answering.hand_over,
    "h": answering.hold,
    "A": answering.take_recommendations,
}
PAGES = {"l": Page("lanes"), "w": Page("notes"), "?": Page("help")}
_AFTER_ANSWER = "zr+-jkolwq?"
_SENTENCE_SECONDS = 3


def press(ui: ScreenState, key: Key, at: float) -> None:
    ui.message = None
    try:
        if ui.entry:
            _type(ui, ui.entry, key, at)
        elif key.name == "paste":
            ui.message = "Pasted text is not taken as keys. Press / first to answer in your own words."
        elif not (_in_sentence(ui, key.name, at) or _go(ui, key.name) or _on_tray(ui, key.name)) and ui.item:
            _on_card(ui, ui.item, key.name, at)
    except RelayError as error:
        ui.message = qualified.hints(ui.item.project if ui.item else None, error.message)


def _type(ui: ScreenState, entry: InputLine, key: Key, at: float) -> None:
    if key.name == "escape":
        ui.entry = None
        if entry.draft and entry.text:
            ui.drafts[entry.draft] = entry.text
        ui.refresh()
    elif key.name != "enter":
        entry.edit(key)
    elif ui.settled(at):
        # After a refusal the entry stays, with its text.
        entry.submit(entry.value)
        if ui.entry is entry:
            ui.entry = None
        ui.refresh()


def _in_sentence(ui: ScreenState, name: str, at: float) -> bool:
    """Undo the answer of a digit that begins a sentence, as in "2 tries", and go on in the box for own words."""
    digits, ui.digits = ui.digits, None
    if not digits or at - digits.at > _SENTENCE_SECONDS or len(name) != 1:
        return False
    at_once = (
        digits.text.isdigit() and at - digits.at <= SETTLE_SECONDS and not (name.isdigit() or name in _AFTER_ANSWER)
    )
    second_word = digits.text.endswith(" ") and name.isalpha()
    if not (at_once or second_word):
        ui.digits = digits._replace(text=digits.text + name)
    elif answered := next((item for item in ui.view.undoable if item.id == digits.card), None):
        answering.undo(ui, answered)
        ui.disturb(at)
        if ui.item and ui.item.id == digits.card:
            answering.own_words(ui, ui.item, digits.text + name)
        ui.message = f"That looks like a sentence, so {digits.card} is open again."
        return True
    return False


def _go(ui: ScreenState, name: str) -> bool:
    """Keys that are not about the card."""
    steps = {"j": 1, "down": 1, "k": -1, "up": -1}
    leaf = max(ui.room - 1, 1)
    scrolls = {" ": leaf, "pagedown": leaf, "b": -leaf, "pageup": -leaf, "home": -END, "end": END}
    if name in steps and ui.page is None:
        ui.move(steps[name])
    elif distance := (steps | scrolls).get(name):
        ui.scroll = max(ui.scroll + distance, 0)
    elif ui.page and (name in ("escape", "q") or PAGES.get(name) == ui.page):
        ui.open(None)
    elif name in PAGES:
        ui.open(PAGES[name])
    elif name == "o":
        _open_lane(ui)
    elif name == "x" and ui.page and ui.page.name == "lane":
        answering.withdraw_requirement(ui, ui.page.lane)
    elif name == "g" and ui.page and ui.page.name == "lane":
        answering.correct_assumption(ui, ui.page.lane)
    elif name == "q":
        ui.leaving = True
    else:
        return False
    return True


def _open_lane(ui: ScreenState) -> None:
    def show(text: str) -> None:
        ui.open(Page("lane", ui.relay.views.lane(answering.lane_numbers(text)[0])["lane"]))

    on_card = ui.item and (ui.page is None or ui.page.about_card)
    lanes = ui.item.card["lanes"] if ui.item and on_card else [row["lane"] for row in ui.view.lanes]
    if ui.item and on_card and ui.item.project:
        ui.message = qualified.hints(
            ui.item.project, f"`relay lane {lanes[0]}` tells its story." if lanes else "It has no lane."
        )
    elif len(lanes) == 1:
        show(str(lanes[0]))
    else:
        ui.entry = InputLine("Open lane:", show, choices=[str(lane) for lane in lanes])


def _on_tray(ui: ScreenState, name: str) -> bool:
    """Keys for the answer that was given last."""
    if name == "r" and (target := ui.rule_target) and target.card["answer"]:
        run(ui, target, decisions.make_rule)
        ui.message = f"Your answer to {target.id} becomes a rule. `relay rules` lists them."
    elif name not in ("z", "+", "-"):
        return False
    elif not (tray := ui.tray):
        ui.message = "There is no answer of yours to undo or rate."
    elif name == "z":
        answering.undo(ui, tray[-1])
    elif tray[-1].card["kind"] == "review":
        ui.message = "A review is not rated."
    else:
        run(ui, tray[-1], decisions.rate, name == "+")
    return True


def _on_card(ui: ScreenState, item: HandItem, name: str, at: float) -> None:
    if ui.page and not ui.page.about_card:
        return
    digit = name.isascii() and name.isdigit()
    if name in ("e", "c") and not item.offer:
        _look(ui, item, Page("evidence" if name == "e" else "compare"))
    elif name == "escape" and ui.saying:
        ui.set_aside.add((item.id, ui.saying["number"]))
    elif name == "t" and item.card["handover"] and ui.settled(at):
        run(ui, item, decisions.take_back)
    elif not (digit or name in (*ON_CARD, "r", "y")):
        # A letter that means nothing here is part of a sentence, whose other letters and digits are no answer either.
        if len(name) == 1 and name.isalpha():
            ui.disturb(at)
    elif item.refusal and not (name in BESIDE_ANSWERING and BESIDE_ANSWERING[name][0] in item.actions):
        ui.message = item.refusal
    elif ui.settled(at):
        if digit:
            answering.choose(ui, item, int(name))
            ui.digits = None if ui.entry else Digits(item.id, name, at)
        else:
            {**ON_CARD, "r": _want_rule, "y": _run_check}[name](ui, item)
        ui.refresh()


def _look(ui: ScreenState, item: HandItem, page: Page) -> None:
    ui.open(None if ui.page == page else page)
    if ui.page and item.card["kind"] != "review":
        # Looking must work with the log's server away, too.
        with suppress(RelayError):
            run(ui, item, decisions.open_evidence)


def _want_rule(ui: ScreenState, item: HandItem) -> None:
    if ui.rule_target == item:
        ui.rules_wanted ^= {item.id}
    else:
        ui.message = "There is nothing to make a rule of now. A rule needs an agent's question with a topic."


def _run_check(ui: ScreenState, item: HandItem) -> None:
    """An agent wrote the command, so it runs only from the page that has shown all of it."""
    if "run_check" not in item.actions:
        return
    if ui.page != Page("evidence"):
        ui.message = "Press e first, to see the command."
    elif ui.below:
        ui.message = "Read to the end first: Space goes on."
    else:
        run(ui, item, decisions.request_check)
