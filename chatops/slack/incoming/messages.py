"""What a message means, by where it was written."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace

from chatops.hands import hand_of
from chatops.slack.errors import SlackRefused
from chatops.slack.incoming import clicks, commands, lane_replies, replies
from chatops.slack.incoming.request import TAKEN, Outcome, Request, offering, saying
from chatops.slack.incoming.speech import Speech, understand
from chatops.slack.views import home, parts
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.application.lanes import commands as lanes
from relay_events.errors import Refused

_ABOUT_A_CARD = re.compile(r"([DR]\d+)\b[\s:,]*(.+)", re.IGNORECASE | re.DOTALL)


async def read(request: Request) -> Outcome | None:
    received = request.received
    speech, parent = await understand(request.desk, received.text), await _parent(request)
    if speech.to_relay and commands.is_query(speech.words):
        return await _to_relay(request, speech)
    match parent.planned.kind if parent else None:
        case "card" | "elsewhere" if parent:
            return await _to_card(request, parent.planned.about.partition(":")[2], speech)
        case "lane" | "blocked" if parent:
            return await lane_replies.to_lane(request, parent, speech)
        case "notice" if parent and speech.says_something and not received.retracted:
            await request.do(
                request.visitor.actor(), lanes.remark, int(parent.planned.about.partition(":")[2]), speech.words
            )
            return saying("The lane's author has your reply.", TAKEN)
    if speech.to_relay or (received.place or "").startswith("D"):
        return await _to_relay(request, replace(speech, to_relay=True))
    return None


async def _parent(request: Request) -> Delivery | None:
    """A quick reply can overtake the news that its card was posted."""
    desk, place, thread = request.desk, request.received.place, request.received.thread
    if not (place and thread):
        return None
    if await desk.delivery_at(place, thread) is None:
        with suppress(SlackRefused):
            page = await desk.reader.call("conversations.replies", channel=place, ts=thread, limit=1)
            await desk.sight(place, page["messages"][0])
    return await desk.delivery_at(place, thread)


async def _to_card(request: Request, key: str, speech: Speech) -> Outcome | None:
    if (delivery := await request.desk.delivery(key)) is None or delivery.look is None:
        raise Refused("no_card", f"{key} has no card in Slack. /relay hand shows what waits for you.")
    outcome = await replies.to_card(request, delivery, speech)
    if outcome and not outcome.message and request.received.files:
        return saying("The agent gets your words, but no file from a reply to a card.", outcome.reaction)
    return outcome


async def _to_relay(request: Request, speech: Speech) -> Outcome | None:
    earlier = request.incoming.acted_on
    if about := _ABOUT_A_CARD.fullmatch(speech.words):
        words = about[2].strip()
        alone = next((name for name in speech.mentions if words == f"@{name}"), None)
        return await _to_card(request, about[1].upper(), replace(speech, words=words, only_mention=alone))
    if earlier:
        return saying(
            "Relay has acted on that message, so changing it does nothing. Use the card or the lane's thread."
        )
    if request.received.retracted:
        return None
    if speech.words.isdecimal():
        return await _to_only_card(request, speech)
    if replies.is_undo(speech):
        return await _undo(request)
    verb, rest = commands.parse(speech.words)
    if verb in commands.WRITING or commands.is_query(speech.words) or not speech.says_something:
        return await commands.obey(request, verb, rest)
    if not request.visitor.known:
        raise Refused("not_allowed", home.STRANGER)
    text = "Shall that be a lane? To answer a card, begin with its name, as in “D1 2”. Say help for more."
    return offering(text, parts.press("Start a lane", "ask_new_lane", request.incoming.key, style="primary"))


async def _undo(request: Request) -> Outcome:
    cards, names = await asyncio.to_thread(request.desk.relay.views.live_cards), request.visitor.names
    keys = [card["id"] for card in cards if any(given["by"] in names for given in card["pending"])]
    if not keys:
        return saying("You have nothing to undo. An answer that has reached the agent can be changed on its card.")
    if len(keys) > 1:
        return offering("Nothing is undone yet.", *(parts.press(f"Undo {key}", "undo", key) for key in keys))
    outcome = await clicks.undo(request, keys[0])
    return outcome if outcome.message else saying(f"{keys[0]} is open again.")


async def _to_only_card(request: Request, speech: Speech) -> Outcome | None:
    """A bare number answers only where it can mean nothing else."""
    hand = await asyncio.to_thread(hand_of, request.desk.relay, request.visitor.names)
    if not hand:
        return saying("No card waits for you, so nothing was done.")
    delivery = await request.desk.delivery(hand[0]["id"])
    seen = delivery and delivery.attempted_at and delivery.attempted_at < request.read_by
    if len(hand) == 1 and seen and not request.received.thread and hand[0]["kind"] != "review":
        outcome = await _to_card(request, hand[0]["id"], speech)
        if outcome and outcome.message:
            return outcome
        undo = parts.press("Undo", "undo", hand[0]["id"])
        return offering(f"That answers {parts.headline(hand[0])}", undo, reaction=TAKEN)
    keys = parts.some(card["id"] for card in hand)
    return saying(f"Which card do you mean? You have {keys}. Write, for example, “{hand[0]['id']} {speech.words}”.")
