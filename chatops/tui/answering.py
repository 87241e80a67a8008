"""What the keys do to the card under the cursor. Every rule stays in the application's commands."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from chatops.cli.render.cards import can_accept
from chatops.hands import teammates
from chatops.tui.desk import Desk
from chatops.tui.entry import Entry
from chatops.tui.scene import Item
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.lane import Lane
from relay_events.application import holds, reviews, rules
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.application.lanes import commands as lanes
from relay_events.errors import Refused
from relay_events.policy.plain_words import plain_reading
from relay_events.projections.cards import APPROVE, ASK_FOR_CHANGES
from relay_events.projections.shapes import Json

T = TypeVar("T")

ACCEPT_OFFER, DECLINE_OFFER = 1, 2


def choose(desk: Desk, item: Item, number: int) -> None:
    if item.offer:
        _settle_offer(desk, item, number)
    elif not 1 <= number <= len(item.card["options"]):
        desk.message = f"{item.id} has no option {number}."
    elif item.card["kind"] == "review":
        _review(desk, item, number)
    else:
        _with_word(desk, item, number, partial(_give, desk, decisions.answer, number))


def take_default(desk: Desk, item: Item) -> None:
    """Enter: accept the read-back if there is one, and otherwise the recommendation."""
    if saying := desk.saying:
        if can_accept(saying):
            option = saying["reading"]["option"] if saying["reading"]["as"] == "option" else None
            _with_word(desk, item, option, partial(_accept, desk, saying, False))
        else:
            desk.message = "There is no reading to accept. Say more with /, or set your words aside with Esc."
    elif item.offer or not item.card["recommended"]:
        desk.message = f"{item.id} has no recommendation. Choose by number."
    else:
        choose(desk, item, item.card["recommended"])


def send_as_is(desk: Desk, item: Item) -> None:
    if saying := desk.saying:
        _accept(desk, saying, True, None)


def own_words(desk: Desk, item: Item, begun: str = "") -> None:
    def say(text: str) -> None:
        labels = [option["label"] for option in item.card["options"]]
        plain = plain_reading(text, labels, desk.relay.settings().directory, item.card["confirm_word"])
        _with_word(desk, item, plain.option if plain else None, partial(_give, desk, free_text.say, text))

    if _is_decision(desk, item):
        correcting = desk.saying["words"] if desk.saying and can_accept(desk.saying) else ""
        _type(desk, f"Your words on {item.id}:", say, correcting)
        if begun and desk.entry:
            desk.entry.replace(begun if desk.entry.text == correcting else f"{desk.entry.text} {begun}")


def add_note(desk: Desk, item: Item) -> None:
    if _is_decision(desk, item):
        keep = partial(desk.notes.__setitem__, item.id)
        desk.entry = Entry(f"Note to go with your answer to {item.id}:", keep, desk.notes.get(item.id, ""))


def hand_over(desk: Desk, item: Item) -> None:
    def to(person: str) -> None:
        name = run(desk, item, decisions.hand_over, person, desk.notes.get(item.id))
        desk.message = f"{item.id} is with {name} now."

    if _is_decision(desk, item):
        people = teammates(item.card, desk.relay.settings().directory, but=item.actor.name)
        desk.entry = Entry(f"Hand {item.id} to @", to, choices=[person.name for person in people])


def hold(desk: Desk, item: Item) -> None:
    def lift(answer: str) -> None:
        if answer == "yes":
            run(desk, item, holds.lift)

    if item.offer:
        return
    if holders := [each["by"] for each in item.card["holds"]]:
        whose = "your hold" if item.actor.name in holders else f"the hold of {' and '.join(holders)}, who will be told"
        desk.entry = Entry(f"Lift {whose}?", lift, choices=["no", "yes"])
    else:
        _type(desk, f"Put {item.id} on hold, because:", partial(run, desk, item, holds.hold))


def undo(desk: Desk, item: Item) -> None:
    """The words of a request for changes come back as its draft."""
    if item.card["kind"] != "review":
        run(desk, item, decisions.undo)
    elif (given := run(desk, item, reviews.undo)).changes:
        desk.drafts[f"Changes for {_named(given.needs)}:"] = given.changes
    desk.message, desk.last_answered = f"{item.id} is open again.", None
    desk.refresh(prefer=item.id)


def withdraw_requirement(desk: Desk, lane: int) -> None:
    def withdraw(name: str) -> None:
        gone = desk.relay.app.do(desk.actor_for(None), lanes.withdraw_requirement, lane, name)
        desk.message = f"Lane {lane} no longer has the requirement: {gone}"

    if added := [each.id for each in desk.relay.app.snapshots.get(Lane, lane).numbered.values()]:
        desk.entry = Entry(f"Take back which of {', '.join(added)}?", withdraw)
    else:
        desk.message = f"Nobody has added a requirement to lane {lane}."


def run(desk: Desk, item: Item, command: Callable[..., T], /, *args: Any, **kwargs: Any) -> T:
    return desk.relay.app.do(item.actor, command, item.id, *args, **kwargs)


def _give(desk: Desk, command: Callable[..., object], what: object, confirm: str | None, **more: Any) -> None:
    """Answers the card as it is on the screen now, which may be later than when the typing began."""
    item = desk.item
    assert item is not None
    extras = {"note": desk.notes.get(item.id), "rule": item.id in desk.rules_wanted, "shown": item.card["shown"]}
    run(desk, item, command, what, confirm=confirm, **extras, **more)
    if desk.relay.views.card(item.id)["answer"]:
        desk.last_answered = item.id


def _accept(desk: Desk, saying: Json, as_is: bool, confirm: str | None) -> None:
    assert desk.item is not None
    _give(desk, free_text.accept, saying["number"], confirm, as_is=as_is)
    desk.set_aside.add((desk.item.id, saying["number"]))


def _with_word(desk: Desk, item: Item, option: int | None, then: Callable[[str | None], None]) -> None:
    if (word := item.card["confirm_word"]) and option == GO_AHEAD:
        desk.entry = Entry(f"This cannot be undone. Type {word} to go ahead:", then)
    else:
        then(None)


def _settle_offer(desk: Desk, item: Item, number: int) -> None:
    if number == ACCEPT_OFFER:
        run(desk, item, rules.accept)
        desk.message = f"{item.id} is active. Each use leaves a note."
    elif number == DECLINE_OFFER:
        run(desk, item, rules.delete)
        desk.message = f"{item.id} is declined. Relay goes on asking."


def _review(desk: Desk, item: Item, number: int) -> None:
    def on(lanes: list[int]) -> None:
        named = _named(lanes)
        if number == APPROVE:
            run(desk, item, reviews.approve, lanes, item.card["shown"])
            desk.message = f"You approved {named}."
        elif number == ASK_FOR_CHANGES:
            _type(desk, f"Changes for {named}:", partial(write, reviews.request_changes, lanes))
        else:
            _type(desk, f"Your question about {named}:", partial(write, reviews.ask, lanes))

    def write(command: Callable[..., object], lanes: list[int], text: str) -> None:
        run(desk, item, command, text, lanes)

    waiting = [each["lane"] for each in item.card["items"] if each["status"] == "waiting"]
    listed = " ".join(map(str, waiting))
    if len(waiting) == 1:
        on(waiting)
    elif number == APPROVE:
        desk.entry = Entry("Approve lanes:", lambda text: on(lane_numbers(text)), listed)
    else:
        desk.entry = Entry(f"Which of lanes {listed}?", lambda text: on(lane_numbers(text)))


def _named(numbers: Iterable[int]) -> str:
    return f"lane {', '.join(map(str, numbers))}"


def lane_numbers(text: str) -> list[int]:
    numbers = [word for word in re.split(r"[\s,]+", text) if word]
    if not numbers or not all(re.fullmatch(r"[0-9]{1,9}", word) for word in numbers):
        raise Refused("usage", "Give lanes by their numbers, such as 4.")
    return [int(word) for word in numbers]


def _type(desk: Desk, label: str, submit: Callable[[str], None], text: str = "") -> None:
    desk.entry = Entry(label, submit, desk.drafts.pop(label, text), draft=label)


def _is_decision(desk: Desk, item: Item) -> bool:
    if item.offer or item.card["kind"] == "review":
        desk.message = f"{item.id} is answered by number."
        return False
    return True
