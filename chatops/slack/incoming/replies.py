"""What a reply under a card means. Talk among colleagues is left alone."""

from contextlib import suppress
from datetime import datetime, timedelta

from chatops.slack.incoming import clicks
from chatops.slack.incoming.parse import ParsedMessage
from chatops.slack.incoming.request import BEING_READ, TAKEN, Response, SlackRequest, offering, saying
from chatops.slack.incoming.verbs import is_undo
from chatops.slack.views import parts
from chatops.slack.views.parts import press
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.decision import GO_AHEAD
from relay_events.application import reviews
from relay_events.application.decisions import commands as decisions
from relay_events.application.decisions import free_text
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.policy.plain_words import plain_reading, sounds_like_approval, sounds_like_hold
from relay_events.projections.cards import APPROVE
from relay_events.projections.shapes import Card

AFTERTHOUGHT = timedelta(minutes=5)


async def to_card(request: SlackRequest, card: Card, delivery: Delivery, parsed: ParsedMessage) -> Response | None:
    shown = delivery.shown_at(request.received.sent_at)
    labels, directory = [option["label"] for option in card["options"]], request.context.relay.settings().directory
    reading = plain_reading(parsed.words, labels, directory, card["confirm_word"])
    option = reading.option if reading else None
    if card["kind"] == "review":
        return await _to_review(request, card, parsed, option, delivery)
    answer = card["answer"]
    if was_answered_by(request, card):
        return await _second_thoughts(request, card, parsed, shown)
    if request.received.retracted:
        return None
    if is_undo(parsed.words) and answer:
        await request.on_card(decisions.undo, card["id"])
        return Response(reaction=TAKEN)
    if card["kind"] == "confirm" and option == GO_AHEAD and card["status"] == "open":
        go_ahead = press("Go ahead…", "ask_confirm", card["id"], shown, style="danger")
        return offering(
            "Nothing is confirmed yet. It cannot be undone, so it takes a typed word, in this dialog.", go_ahead
        )
    if offer := _offer_hold(request, card, parsed):
        return offer
    if offer := _offer_undo(request, card, parsed, option):
        return offer
    if card["status"] == "released" and (parsed.to_relay or _is_afterthought(request, card, parsed)) and not option:
        change = press("Change the answer", "ask_overturn", card["id"], request.incoming.key)
        return offering(f"{card['id']} is answered, so nothing was sent to the agent.", change)
    if option or parsed.to_relay:
        return await request.on_card(_say, card["id"], parsed, shown)
    came_second = card["status"] == "answered" and answer and answer["by"] not in request.member.names
    if parsed.says_something and (card["status"] == "open" or came_second):
        try:
            return await request.on_card(_say, card["id"], parsed, shown)
        except Refused as refusal:
            if refusal.code not in ("not_allowed", "viewer"):
                raise
    return None


def was_answered_by(request: SlackRequest, card: Card) -> bool:
    """Whether this message, before it was edited or deleted, gave the card its answer."""
    answer = card["answer"]
    return answer is not None and request.incoming.acted_at == datetime.fromisoformat(answer["at"])


def _offer_undo(request: SlackRequest, card: Card, parsed: ParsedMessage, option: int | None) -> Response | None:
    """Words straight after one's own answer, such as "no, sorry, 2", may well be meant to change it."""
    own = [given for given in card["pending"] if given["by"] in request.member.names]
    if not own or not parsed.says_something or (option and option == own[-1].get("option")):
        return None
    text = f"That was not sent to the agent. Your answer to {card['id']} stands, unless you undo it: {own[-1]['text']}"
    return offering(text, press("Undo", "undo", card["id"]))


def _is_afterthought(request: SlackRequest, card: Card, parsed: ParsedMessage) -> bool:
    answer = card["answer"]
    if not answer or answer["by"] not in request.member.names or parsed.mentions or not parsed.says_something:
        return False
    return request.received.sent_at - datetime.fromisoformat(answer["at"]) < AFTERTHOUGHT


def _offer_hold(request: SlackRequest, card: Card, parsed: ParsedMessage) -> Response | None:
    if card["status"] == "open" and request.actor(card).name in card["to"] and sounds_like_hold(parsed.words):
        hold = press("Put it on hold", "ask_hold", card["id"], request.incoming.key, style="primary")
        return offering(f"Shall {card['id']} wait for you? Until then others can answer it.", hold)
    return None


def _say(unit: Unit, key: str, parsed: ParsedMessage, shown: str | None) -> Response:
    if parsed.only_mention:
        decisions.hand_over(unit, key, parsed.only_mention)
        return Response(reaction=TAKEN)
    return Response(reaction=BEING_READ if free_text.say(unit, key, parsed.words, shown=shown) else TAKEN)


async def _second_thoughts(request: SlackRequest, card: Card, parsed: ParsedMessage, shown: str | None) -> Response:
    """The message that answered was edited or deleted. That counts only within the undo window."""
    retracted = request.received.retracted

    def amend(unit: Unit, key: str) -> Response:
        decisions.undo(unit, key)
        if retracted:
            return saying(f"Your reply was deleted, so {key} is open again.")
        try:
            return _say(unit, key, parsed, shown)
        except Refused as refusal:
            return saying(f"Your answer is undone, and {key} is open again. {refusal.message}")

    if card["status"] == "answered":
        with suppress(Refused):
            return await request.on_card(amend, card["id"])
    change = "Deleting" if retracted else "Editing"
    text = f"{change} your reply changes nothing: the answer to {card['id']} has reached the agent."
    words = () if retracted or parsed.words.isdecimal() else (request.incoming.key,)
    return offering(text, press("Change the answer", "ask_overturn", card["id"], *words))


async def _to_review(
    request: SlackRequest, card: Card, parsed: ParsedMessage, option: int | None, delivery: Delivery
) -> Response | None:
    key, incoming, read = card["id"], request.incoming, delivery.read_since(request.read_by)
    if incoming.acted_on:
        with suppress(Refused):
            await request.on_card(reviews.undo, key, incoming.acted_at)
            return saying(f"Your reply was changed, so your approval in {key} is undone.")
        return saying(f"Changing that reply does nothing now. {key} stays as its card shows it.")
    if request.received.retracted:
        return None
    if is_undo(parsed.words):
        outcome = await clicks.undo(request, key)
        return Response(outcome.message, TAKEN)
    if option == APPROVE:
        return clicks.approval(await request.on_card(reviews.approve, key, (), None, read), TAKEN)
    if card["status"] != "open":
        return _offer_undo(request, card, parsed, option) or (
            saying(f"{key} is {'answered' if card['pending'] else 'done'}, so nothing was sent to the agent.")
            if option or parsed.to_relay
            else None
        )
    theirs = request.actor(card).name in card["to"]
    if theirs and sounds_like_approval(parsed.words):
        lanes = [lane for lane in card["lanes"] if lane in read] or card["lanes"][:1]
        approve = press(f"Approve {parts.lanes(lanes)}", "approve", key, parts.shown(card), *lanes, style="primary")
        return offering("That reads as an approval. Nothing is approved until you accept.", approve)
    if offer := _offer_hold(request, card, parsed):
        return offer
    if not (option or parsed.to_relay or (theirs and parsed.says_something and not parsed.only_mention)):
        return None
    said = () if option else (incoming.key,)
    buttons = press("Ask for changes", "ask_changes", key, *said), press("Ask a question", "ask_question", key, *said)
    return offering("Is that for the agent? Nothing has been sent to it.", *buttons)
