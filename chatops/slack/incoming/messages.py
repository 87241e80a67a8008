"""What a message means, by where it was written."""

import asyncio
from dataclasses import replace

from chatops.hands import undoable
from chatops.slack.incoming import clicks, clips, commands, lane_replies, replies, verbs
from chatops.slack.incoming.parse import ParsedMessage, understand
from chatops.slack.incoming.request import TAKEN, Response, SlackRequest, offering, saying
from chatops.slack.views import access, parts
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.application.lanes import commands as lanes
from relay_events.errors import Refused
from relay_events.overview import hand_of
from relay_events.projections.shapes import Card


async def read(request: SlackRequest, *recordings: str) -> Response | None:
    received = request.received
    parsed, parent = await understand(request.context, received.text), await _parent(request)
    if recordings and (parent is None or parent.planned.kind in ("card", "elsewhere")):
        return await _with_clip(request, _within(request, parsed), parent)
    if parsed.to_relay and verbs.is_query(verbs.split_project(parsed.words, request.context.relay.projects)[1]):
        return await _to_relay(request, parsed)
    match parent.planned.kind if parent else None:
        case "card" | "elsewhere" if parent:
            card = await request.card(parent.planned.about.partition(":")[2])
            return await (_to_several(request, card, parsed) if card["sent_with"] else _to_card(request, card, parsed))
        case "lane" | "blocked" if parent:
            return await lane_replies.to_lane(request, parent, parsed)
        case "notice" if parent and parsed.says_something and not received.retracted:
            await request.do(
                request.member.actor(), lanes.remark, int(parent.planned.about.partition(":")[2]), parsed.words
            )
            return saying("The lane's author has your reply.", TAKEN)
    if parsed.to_relay or (received.place or "").startswith("D"):
        return await _to_relay(request, replace(parsed, to_relay=True))
    return None


async def _with_clip(request: SlackRequest, parsed: ParsedMessage, parent: Delivery | None) -> Response | None:
    """The clip is for the card that its text names, else for those above it, else for a new lane."""
    if request.incoming.edited or request.received.retracted:
        return None if request.received.retracted else saying("Editing that changes nothing. Send the clip again.")
    to_relay = parsed.to_relay or (request.received.place or "").startswith("D")
    if named := verbs.ABOUT_A_CARD.fullmatch(f"{parsed.words} "):
        return await clips.for_cards(request, named[2].strip(), [await request.card(named[1])], to_relay=to_relay)
    if parent is None:
        return await clips.for_lane(request, parsed.words, to_relay=to_relay)
    first = await request.card(parent.planned.about.partition(":")[2])
    cards = [await request.card(key) for key in first["sent_with"]] or [first]
    return await clips.for_cards(request, parsed.words, cards, to_relay=to_relay)


async def _parent(request: SlackRequest) -> Delivery | None:
    place, thread = request.received.place, request.received.thread
    return await request.context.delivery_at(place, thread) if place and thread else None


def _within(request: SlackRequest, parsed: ParsedMessage) -> ParsedMessage:
    return replace(parsed, words=verbs.within(request.context.relay, parsed.words))


async def _to_several(request: SlackRequest, first: Card, parsed: ParsedMessage) -> Response | None:
    """Under a message with several cards, a reply counts for the card that it names, and for no other."""
    if named := _named(_within(request, parsed)):
        return await _to_named(request, *named)
    cards = [await request.card(key) for key in first["sent_with"]]
    if answered := [card for card in cards if replies.was_answered_by(request, card)]:
        return await _to_card(request, answered[0], parsed)
    if verbs.is_undo(parsed.words):
        return await _undo(request)
    theirs = [card for card in cards if card["status"] == "open" and {*card["to"]} & {*request.member.names}]
    if request.received.retracted or not (theirs and parsed.says_something):
        return None
    buttons = (parts.press(f"For {card['id']}", "ask_say", card["id"], request.incoming.key) for card in theirs)
    example = f"“{theirs[0]['id']} {parts.line(parsed.words, 40)}”"
    return offering(f"Nothing is answered yet. If that is an answer, name its question, as in {example}.", *buttons)


def _named(parsed: ParsedMessage) -> tuple[str, ParsedMessage] | None:
    """The card whose name begins the message, and the rest of it."""
    if not (about := verbs.ABOUT_A_CARD.fullmatch(parsed.words)):
        return None
    words = about[2].strip()
    alone = next((name for name in parsed.mentions if words == f"@{name}"), None)
    return about[1].upper(), replace(parsed, words=words, only_mention=alone)


async def _to_named(request: SlackRequest, key: str, parsed: ParsedMessage) -> Response | None:
    try:
        card = await request.card(key)
    except Refused:
        raise _no_card(key) from None
    return await _to_card(request, card, parsed)


def _no_card(key: str) -> Refused:
    return Refused("no_card", f"{key} has no card in Slack. /relay hand shows what waits for you.")


async def _message_of(request: SlackRequest, card: Card) -> Delivery | None:
    return await request.context.delivery(next(iter(card["sent_with"]), card["id"]))


async def _to_card(request: SlackRequest, card: Card, parsed: ParsedMessage) -> Response | None:
    if (delivery := await _message_of(request, card)) is None or delivery.look is None:
        raise _no_card(card["id"])
    outcome = await replies.to_card(request, card, delivery, parsed)
    if outcome and not outcome.message and request.received.files:
        return saying("The agent gets your words, but no file from a reply to a card.", outcome.reaction)
    return outcome


async def _to_relay(request: SlackRequest, parsed: ParsedMessage) -> Response | None:
    earlier, parsed = request.incoming.acted_on, _within(request, parsed)
    if named := _named(parsed):
        return await _to_named(request, *named)
    if earlier:
        return saying(
            "Relay has acted on that message, so changing it does nothing. Use the card or the lane's thread."
        )
    if request.received.retracted:
        return None
    if parsed.words.isdecimal():
        return await _to_only_card(request, parsed)
    if verbs.is_undo(parsed.words):
        return await _undo(request)
    verb, rest = verbs.parse(parsed.words)
    if verb in verbs.WRITING or verbs.is_query(parsed.words) or not parsed.says_something:
        return await commands.obey(request, verb, rest)
    if not request.member.known:
        raise Refused("not_allowed", access.STRANGER)
    text = "Shall that be a lane? To answer a card, begin with its name, as in “D1 2”. Say help for more."
    return offering(text, parts.press("Start a lane", "ask_new_lane", request.incoming.key, style="primary"))


async def _undo(request: SlackRequest) -> Response:
    cards = await asyncio.to_thread(request.context.relay.views.live_cards)
    keys = [card["id"] for card in undoable(cards, *request.member.names)]
    if not keys:
        return saying("You have nothing to undo. An answer that has reached the agent can be changed on its card.")
    if len(keys) > 1:
        return offering("Nothing is undone yet.", *(parts.press(f"Undo {key}", "undo", key) for key in keys))
    outcome = await clicks.undo(request, keys[0])
    return outcome if outcome.message else saying(f"{keys[0]} is open again.")


async def _to_only_card(request: SlackRequest, parsed: ParsedMessage) -> Response | None:
    """A bare number answers only where it can mean nothing else."""
    hand = await asyncio.to_thread(hand_of, request.context.relay, request.member.names)
    if not hand:
        return saying("No card waits for you, so nothing was done.")
    delivery = await _message_of(request, hand[0])
    seen = delivery and delivery.attempted_at and delivery.attempted_at < request.read_by
    if (
        len(hand) == 1
        and seen
        and not hand[0]["sent_with"]
        and not request.received.thread
        and hand[0]["kind"] != "review"
    ):
        outcome = await _to_card(request, hand[0], parsed)
        if (outcome and outcome.message) or not hand[0]["options"]:
            return outcome
        undo = parts.press("Undo", "undo", hand[0]["id"])
        return offering(f"That answers {parts.headline(hand[0])}", undo, reaction=TAKEN)
    keys = parts.some(card["id"] for card in hand)
    return saying(f"Which card do you mean? You have {keys}. Write, for example, “{hand[0]['id']} {parsed.words}”.")
