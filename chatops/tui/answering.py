"""What the keys do to the card under the cursor. Every rule stays in the application's commands."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from chatops import qualified
from chatops.cli.render.cards import can_accept
from chatops.hands import teammates
from chatops.phrases import correction_text
from chatops.tui.input_line import InputLine
from chatops.tui.log_view import HandItem
from chatops.tui.state import Page, ScreenState
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.lane import Lane
from relay_events.application import holds, reviews, rules
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.application.lanes import commands as lanes
from relay_events.errors import Refused
from relay_events.policy.plain_words import plain_reading
from relay_events.projections.actions import recommended_with
from relay_events.projections.cards import APPROVE, ASK_FOR_CHANGES
from relay_events.projections.shapes import Card, Json

T = TypeVar("T")

ACCEPT_OFFER, DECLINE_OFFER = 1, 2


def choose(ui: ScreenState, item: HandItem, number: int) -> None:
    if item.offer:
        _settle_offer(ui, item, number)
    elif not item.card["options"]:
        own_words(ui, item, str(number))
    elif not 1 <= number <= len(item.card["options"]):
        ui.message = f"{item.id} has no option {number}."
    elif item.card["kind"] == "review":
        _review(ui, item, number)
    else:
        _with_word(ui, item, number, partial(_give, ui, decisions.answer, number))


def take_default(ui: ScreenState, item: HandItem) -> None:
    """Enter: accept the read-back if there is one, and otherwise the recommendation."""
    if saying := ui.saying:
        if can_accept(saying):
            option = saying["reading"]["option"] if saying["reading"]["as"] == "option" else None
            _with_word(ui, item, option, partial(_accept, ui, saying, False))
        else:
            ui.message = "There is no reading to accept. Say more with /, or set your words aside with Esc."
    elif not (item.offer or item.card["options"]):
        own_words(ui, item)
    elif item.offer or not item.card["recommended"]:
        ui.message = f"{item.id} has no recommendation. Choose by number."
    else:
        choose(ui, item, item.card["recommended"])


def recommended_with_it(ui: ScreenState, item: HandItem) -> list[Card]:
    """This person's cards that were asked with this one, if several recommend an option."""
    own = (each.card for each in ui.view.hand if not each.offer and each.relay is item.relay)
    return [] if item.offer else recommended_with(item.card, (card for card in own if item.actor.name in card["to"]))


def take_recommendations(ui: ScreenState, item: HandItem) -> None:
    """Only from the page that has shown each question with what it recommends."""
    if not (cards := recommended_with_it(ui, item)):
        ui.message = f"No other card of yours with a recommendation was asked with {item.id}."
    elif ui.page != Page("recommended"):
        ui.open(Page("recommended"))
    elif ui.below:
        ui.message = "Read to the end first: Space goes on."
    else:
        shown = {card["id"]: card["shown"] for card in cards}
        last = item.relay.app.do(item.actor, decisions.take_recommendations, shown)[-1]
        ui.last_answered = item._replace(card=item.relay.views.card(last))
        ui.open(None)


def send_as_is(ui: ScreenState, item: HandItem) -> None:
    if saying := ui.saying:
        _accept(ui, saying, True, None)


def own_words(ui: ScreenState, item: HandItem, begun: str = "") -> None:
    def say(text: str) -> None:
        labels = [option["label"] for option in item.card["options"]]
        plain = plain_reading(text, labels, item.relay.settings().directory, item.card["confirm_word"])
        _with_word(ui, item, plain.option if plain else None, partial(_give, ui, free_text.say, text))

    if _is_decision(ui, item):
        correcting = ui.saying["words"] if ui.saying and can_accept(ui.saying) else ""
        _type(ui, f"Your words on {item.id}:", say, correcting)
        if begun and ui.entry:
            ui.entry.replace(begun if ui.entry.text == correcting else f"{ui.entry.text} {begun}")


def add_note(ui: ScreenState, item: HandItem) -> None:
    if _is_decision(ui, item):
        keep = partial(ui.notes.__setitem__, item.id)
        ui.entry = InputLine(f"Note to go with your answer to {item.id}:", keep, ui.notes.get(item.id, ""))


def hand_over(ui: ScreenState, item: HandItem) -> None:
    def to(person: str) -> None:
        name = run(ui, item, decisions.hand_over, person, ui.notes.get(item.id))
        ui.message = f"{item.id} is with {name} now."

    if _is_decision(ui, item):
        people = teammates(item.card, item.relay.settings().directory, but=item.actor.name)
        ui.entry = InputLine(f"Hand {item.id} to @", to, choices=[person.name for person in people])


def hold(ui: ScreenState, item: HandItem) -> None:
    def lift(answer: str) -> None:
        if answer == "yes":
            run(ui, item, holds.lift)

    if item.offer:
        return
    if holders := [each["by"] for each in item.card["holds"]]:
        whose = "your hold" if item.actor.name in holders else f"the hold of {' and '.join(holders)}, who will be told"
        ui.entry = InputLine(f"Lift {whose}?", lift, choices=["no", "yes"])
    else:
        _type(ui, f"Put {item.id} on hold, because:", partial(run, ui, item, holds.hold))


def undo(ui: ScreenState, item: HandItem) -> None:
    """The words of a request for changes come back as its draft."""
    if item.card["kind"] != "review":
        run(ui, item, decisions.undo)
    elif (given := run(ui, item, reviews.undo)).changes:
        ui.drafts[f"Changes for {_named(item, given.needs)}:"] = given.changes
    ui.message, ui.last_answered = f"{item.id} is open again.", None
    ui.refresh(prefer=item.id)


def withdraw_requirement(ui: ScreenState, lane: int) -> None:
    def withdraw(name: str) -> None:
        gone = ui.relay.app.do(ui.actor_for(None), lanes.withdraw_requirement, lane, name)
        ui.message = f"Lane {lane} no longer has the requirement: {gone}"

    if added := [each.id for each in ui.relay.app.snapshots.get(Lane, lane).numbered.values()]:
        ui.entry = InputLine(f"Take back which of {', '.join(added)}?", withdraw)
    else:
        ui.message = f"Nobody has added a requirement to lane {lane}."


def correct_assumption(ui: ScreenState, lane: int) -> None:
    def correct(name: str, text: str) -> None:
        assumed = ui.relay.app.do(ui.actor_for(None), lanes.correct, lane, name, text)
        ui.message = correction_text(lane, assumed.model_dump())

    def ask(name: str) -> None:
        _type(ui, f"In place of {name} of lane {lane}:", partial(correct, name))

    standing = [each.id for each in ui.relay.app.snapshots.get(Lane, lane).inputs.assumptions if not each.correction]
    if standing[1:]:
        ui.entry = InputLine("Correct which assumption?", ask, choices=standing)
    elif standing:
        ask(standing[0])
    else:
        ui.message = f"Lane {lane} has no assumption to correct."


def run(ui: ScreenState, item: HandItem, command: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    return item.relay.app.do(item.actor, command, item.key, *args, **kwargs)


def _give(ui: ScreenState, command: Callable[..., object], what: object, confirm: str | None, **more: Any) -> None:
    """Answers the card as it is on the screen now, which may be later than when the typing began."""
    item = ui.item
    assert item is not None
    extras = {"note": ui.notes.get(item.id), "rule": item.id in ui.rules_wanted, "shown": item.card["shown"]}
    run(ui, item, command, what, confirm=confirm, **extras, **more)
    if item.relay.views.card(item.key)["answer"]:
        ui.last_answered = item


def _accept(ui: ScreenState, saying: Json, as_is: bool, confirm: str | None) -> None:
    assert ui.item is not None
    _give(ui, free_text.accept, saying["number"], confirm, as_is=as_is)
    ui.set_aside.add((ui.item.id, saying["number"]))


def _with_word(ui: ScreenState, item: HandItem, option: int | None, then: Callable[[str | None], None]) -> None:
    if (word := item.card["confirm_word"]) and option == GO_AHEAD:
        ui.entry = InputLine(f"This cannot be undone. Type {word} to go ahead:", then)
    else:
        then(None)


def _settle_offer(ui: ScreenState, item: HandItem, number: int) -> None:
    if number == ACCEPT_OFFER:
        run(ui, item, rules.accept)
        ui.message = f"{item.id} is active. Each use leaves a note."
    elif number == DECLINE_OFFER:
        run(ui, item, rules.delete)
        ui.message = f"{item.id} is declined. Relay goes on asking."


def _review(ui: ScreenState, item: HandItem, number: int) -> None:
    def on(lanes: list[int]) -> None:
        named = _named(item, lanes)
        if number == APPROVE:
            run(ui, item, reviews.approve, lanes, item.card["shown"])
            ui.message = f"You approved {named}."
        elif number == ASK_FOR_CHANGES:
            _type(ui, f"Changes for {named}:", partial(write, reviews.request_changes, lanes))
        else:
            _type(ui, f"Your question about {named}:", partial(write, reviews.ask, lanes))

    def write(command: Callable[..., object], lanes: list[int], text: str) -> None:
        run(ui, item, command, text, lanes)

    waiting = [each["lane"] for each in item.card["items"] if each["status"] == "waiting"]
    listed = " ".join(map(str, waiting))
    if len(waiting) == 1:
        on(waiting)
    elif number == APPROVE:
        ui.entry = InputLine("Approve lanes:", lambda text: on(lane_numbers(text)), listed)
    else:
        ui.entry = InputLine(f"Which of lanes {listed}?", lambda text: on(lane_numbers(text)))


def _named(item: HandItem, numbers: Iterable[int]) -> str:
    return f"lane {', '.join(qualified.name(item.project, number) for number in numbers)}"


def lane_numbers(text: str) -> list[int]:
    numbers = [word for word in re.split(r"[\s,]+", text) if word]
    if not numbers or not all(re.fullmatch(r"[0-9]{1,9}", word) for word in numbers):
        raise Refused("usage", "Give lanes by their numbers, such as 4.")
    return [int(word) for word in numbers]


def _type(ui: ScreenState, label: str, submit: Callable[[str], None], text: str = "") -> None:
    ui.entry = InputLine(label, submit, ui.drafts.pop(label, text), draft=label)


def _is_decision(ui: ScreenState, item: HandItem) -> bool:
    if item.offer or item.card["kind"] == "review":
        ui.message = f"{item.id} is answered by number."
        return False
    return True
