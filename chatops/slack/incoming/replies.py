"""What a reply under a card means. Talk among colleagues is left alone."""

from contextlib import suppress
from datetime import datetime

from chatops.slack.incoming.request import BEING_READ, TAKEN, Outcome, Request, offering, saying
from chatops.slack.incoming.speech import Speech
from chatops.slack.views.parts import press
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.aggregates.delivery import Delivery
from relay_events.application import decisions, reviews, words
from relay_events.application.core import Unit
from relay_events.errors import Refused
from relay_events.policy.plain_words import plain_reading
from relay_events.projections.shapes import Card

_APPROVE = 1


async def to_card(request: Request, delivery: Delivery, speech: Speech) -> Outcome | None:
    card = await request.card(delivery.planned.about.partition(":")[2])
    shown = delivery.shown_at(request.received.sent_at)
    labels, directory = [option["label"] for option in card["options"]], request.desk.relay.settings().directory
    reading = plain_reading(speech.words, labels, directory)
    option = reading.option if reading else None
    if card["kind"] == "review":
        return await _to_review(request, card, speech, option, shown)
    answer = card["answer"]
    if answer and request.incoming.acted_at == datetime.fromisoformat(answer["at"]):
        return await _second_thoughts(request, card, speech, shown)
    if request.received.retracted:
        return None
    if speech.words.casefold() == "undo" and answer:
        await request.on_card(decisions.undo, card["id"])
        return Outcome(reaction=TAKEN)
    if card["kind"] == "confirm" and option == GO_AHEAD and card["status"] == "open":
        go_ahead = press("Go ahead…", "ask_confirm", card["id"], shown, style="danger")
        return offering("That cannot be undone, so it takes a typed word.", go_ahead)
    if option or speech.to_relay:
        return await request.on_card(_say, card["id"], speech, shown)
    came_second = card["status"] == "answered" and answer and answer["by"] not in request.visitor.names
    if speech.says_something and (card["status"] == "open" or came_second):
        try:
            return await request.on_card(_say, card["id"], speech, shown)
        except Refused as refusal:
            if refusal.code != "not_allowed":
                raise
    return None


def _say(unit: Unit, key: str, speech: Speech, shown: str | None) -> Outcome:
    if speech.only_mention:
        decisions.hand_over(unit, key, speech.only_mention)
        return Outcome(reaction=TAKEN)
    return Outcome(reaction=BEING_READ if words.say(unit, key, speech.words, shown=shown) else TAKEN)


async def _second_thoughts(request: Request, card: Card, speech: Speech, shown: str | None) -> Outcome:
    """The message that answered was edited or deleted. That counts only within the undo window."""
    retracted = request.received.retracted

    def amend(unit: Unit, key: str) -> Outcome:
        decisions.undo(unit, key)
        if retracted:
            return saying(f"Your reply was deleted, so {key} is open again.")
        try:
            return _say(unit, key, speech, shown)
        except Refused as refusal:
            return saying(f"Your answer is undone, and {key} is open again. {refusal.message}")

    if card["status"] == "answered":
        with suppress(Refused):
            return await request.on_card(amend, card["id"])
    change = "Deleting" if retracted else "Editing"
    text = f"{change} your reply changes nothing: the answer to {card['id']} has reached the agent."
    return offering(text, press("Change the answer", "ask_overturn", card["id"]))


async def _to_review(
    request: Request, card: Card, speech: Speech, option: int | None, shown: str | None
) -> Outcome | None:
    key, incoming = card["id"], request.incoming
    if incoming.acted_on:
        return saying(f"Your approval in {key} stands: editing or deleting your reply does not take it back.")
    if request.received.retracted:
        return None
    if option == _APPROVE:
        await request.on_card(reviews.approve, key, (), shown)
        return Outcome(reaction=TAKEN)
    if card["status"] != "open":
        return saying(f"{key} is done, so nothing was sent to the agent.") if option or speech.to_relay else None
    theirs = request.actor(card).name in card["to"]
    if not (option or speech.to_relay or (theirs and speech.says_something and not speech.mentions)):
        return None
    said = () if option else (incoming.key,)
    buttons = press("Ask for changes", "ask_changes", key, *said), press("Ask a question", "ask_question", key, *said)
    return offering("Is that for the agent? Nothing has been sent to it.", *buttons)
