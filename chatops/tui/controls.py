"""Which key does what."""

from collections.abc import Callable
from contextlib import suppress

from chatops.tui import answering
from chatops.tui.answering import run
from chatops.tui.desk import END, SETTLE_SECONDS, Desk, Digits, Page
from chatops.tui.entry import Entry
from chatops.tui.keys import Key
from chatops.tui.scene import BESIDE_ANSWERING, Item
from relay_events.application.decisions import commands as decisions
from relay_events.errors import RelayError

ON_CARD: dict[str, Callable[[Desk, Item], None]] = {
    "enter": answering.take_default,
    "/": answering.own_words,
    "s": answering.send_as_is,
    "n": answering.add_note,
    "@": answering.hand_over,
    "h": answering.hold,
}
PAGES = {"l": Page("lanes"), "w": Page("notes"), "?": Page("help")}
_AFTER_ANSWER = "zr+-jkolwq?"


def press(desk: Desk, key: Key, at: float) -> None:
    desk.message = None
    try:
        if desk.entry:
            _type(desk, desk.entry, key, at)
        elif key.name == "paste":
            desk.message = "Pasted text is not taken as keys. Press / first to answer in your own words."
        elif not (_in_sentence(desk, key.name, at) or _go(desk, key.name) or _on_tray(desk, key.name)) and desk.item:
            _on_card(desk, desk.item, key.name, at)
    except RelayError as error:
        desk.message = error.message


def _type(desk: Desk, entry: Entry, key: Key, at: float) -> None:
    if key.name == "escape":
        desk.entry = None
        if entry.draft and entry.text:
            desk.drafts[entry.draft] = entry.text
        desk.refresh()
    elif key.name != "enter":
        entry.edit(key)
    elif desk.settled(at):
        # After a refusal the entry stays, with its text.
        entry.submit(entry.value)
        if desk.entry is entry:
            desk.entry = None
        desk.refresh()


def _in_sentence(desk: Desk, name: str, at: float) -> bool:
    """Undo the answer of a digit that begins a sentence, as in "2 tries", and go on in the box for own words."""
    digits, desk.digits = desk.digits, None
    if not digits or at - digits.at > SETTLE_SECONDS or len(name) != 1 or name in _AFTER_ANSWER:
        return False
    if name.isdigit():
        desk.digits = Digits(digits.card, digits.text + name, at)
    elif answered := next((item for item in desk.scene.undoable if item.id == digits.card), None):
        answering.undo(desk, answered)
        desk.disturb(at)
        if desk.item and desk.item.id == digits.card:
            answering.own_words(desk, desk.item, digits.text + name)
        desk.message = f"That looks like a sentence, so {digits.card} is open again."
        return True
    return False


def _go(desk: Desk, name: str) -> bool:
    """Keys that are not about the card."""
    steps = {"j": 1, "down": 1, "k": -1, "up": -1}
    leaf = max(desk.room - 1, 1)
    scrolls = {" ": leaf, "pagedown": leaf, "b": -leaf, "pageup": -leaf, "home": -END, "end": END}
    if name in steps and desk.page is None:
        desk.move(steps[name])
    elif distance := (steps | scrolls).get(name):
        desk.scroll = max(desk.scroll + distance, 0)
    elif desk.page and (name in ("escape", "q") or PAGES.get(name) == desk.page):
        desk.open(None)
    elif name in PAGES:
        desk.open(PAGES[name])
    elif name == "o":
        _open_lane(desk)
    elif name == "x" and desk.page and desk.page.name == "lane":
        answering.withdraw_requirement(desk, desk.page.lane)
    elif name == "q":
        desk.leaving = True
    else:
        return False
    return True


def _open_lane(desk: Desk) -> None:
    def show(text: str) -> None:
        desk.open(Page("lane", desk.relay.views.lane(answering.lane_numbers(text)[0])["lane"]))

    on_card = desk.item and (desk.page is None or desk.page.about_card)
    lanes = desk.item.card["lanes"] if desk.item and on_card else [row["lane"] for row in desk.scene.lanes]
    if len(lanes) == 1:
        show(str(lanes[0]))
    else:
        desk.entry = Entry("Open lane:", show, choices=[str(lane) for lane in lanes])


def _on_tray(desk: Desk, name: str) -> bool:
    """Keys for the answer that was given last."""
    if name == "r" and (target := desk.rule_target) and target.card["answer"]:
        run(desk, target, decisions.make_rule)
        desk.message = f"Your answer to {target.id} becomes a rule. `relay rules` lists them."
    elif name not in ("z", "+", "-"):
        return False
    elif not (tray := desk.tray):
        desk.message = "There is no answer of yours to undo or rate."
    elif name == "z":
        answering.undo(desk, tray[-1])
    elif tray[-1].card["kind"] == "review":
        desk.message = "A review is not rated."
    else:
        run(desk, tray[-1], decisions.rate, name == "+")
    return True


def _on_card(desk: Desk, item: Item, name: str, at: float) -> None:
    if desk.page and not desk.page.about_card:
        return
    digit = name.isascii() and name.isdigit()
    if name in ("e", "c") and not item.offer:
        _look(desk, item, Page("evidence" if name == "e" else "compare"))
    elif name == "escape" and desk.saying:
        desk.set_aside.add((item.id, desk.saying["number"]))
    elif name == "t" and item.card["handover"] and desk.settled(at):
        run(desk, item, decisions.take_back)
    elif not (digit or name in (*ON_CARD, "r", "y")):
        # A letter that means nothing here is part of a sentence, whose other letters and digits are no answer either.
        if len(name) == 1 and name.isalpha():
            desk.disturb(at)
    elif item.refusal and not (name in BESIDE_ANSWERING and BESIDE_ANSWERING[name][0] in item.actions):
        desk.message = item.refusal
    elif desk.settled(at):
        if digit:
            answering.choose(desk, item, int(name))
            desk.digits = None if desk.entry else Digits(item.id, name, at)
        else:
            {**ON_CARD, "r": _want_rule, "y": _run_check}[name](desk, item)
        desk.refresh()


def _look(desk: Desk, item: Item, page: Page) -> None:
    desk.open(None if desk.page == page else page)
    if desk.page and item.card["kind"] != "review":
        # Looking must work with the log's server away, too.
        with suppress(RelayError):
            run(desk, item, decisions.open_evidence)


def _want_rule(desk: Desk, item: Item) -> None:
    if desk.rule_target == item:
        desk.rules_wanted ^= {item.id}
    else:
        desk.message = "There is nothing to make a rule of now. A rule needs an agent's question with a topic."


def _run_check(desk: Desk, item: Item) -> None:
    """An agent wrote the command, so it runs only from the page that has shown all of it."""
    if "run_check" not in item.actions:
        return
    if desk.page != Page("evidence"):
        desk.message = "Press e first, to see the command."
    elif desk.below:
        desk.message = "Read to the end first: Space goes on."
    else:
        run(desk, item, decisions.request_check)
