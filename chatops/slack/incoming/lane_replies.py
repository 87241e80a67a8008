"""What a reply in a lane's thread means. Nothing written there changes the lane: it is answered, or offered back."""

import asyncio

from chatops.hands import undoable
from chatops.slack.incoming.parse import ParsedMessage
from chatops.slack.incoming.request import BEING_READ, Response, SlackRequest, offering, saying
from chatops.slack.views import decisions, lanes, parts, story
from chatops.slack.views.parts import press
from chatops.slack.views.talk import as_is
from relay_events.aggregates.chat.delivery import Delivery
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Command
from relay_events.application import talk
from relay_events.policy.plain_words import lane_command, plain_reading, sounds_like_approval
from relay_events.projections.lanes import lane_row
from relay_events.projections.shapes import Card


async def to_lane(request: SlackRequest, parent: Delivery, parsed: ParsedMessage) -> Response | None:
    received, relay, key = request.received, request.context.relay, talk.key_of(request.incoming.key)
    lane = await asyncio.to_thread(relay.app.snapshots.get, Lane, int(parent.planned.about.partition(":")[2]))
    if received.retracted:
        added = await request.do(request.member.actor(), talk.retract, key)
        kept = f"Lane {lane.number} keeps the requirement from the reply that you deleted."
        return offering(kept, lanes.take_back(lane.number, added)) if added else None
    wordless = parsed.only_mention or not parsed.says_something
    if (wordless and not received.files) or not (request.member.known or parsed.to_relay):
        return None
    cards = [card for card in await asyncio.to_thread(relay.views.live_cards) if lane.number in card["lanes"]]
    in_words = request.member.known and not received.files
    if in_words and (plain := await asyncio.to_thread(_plain, request, lane, cards, parsed.words)):
        return plain
    actor = request.actor(cards[0]) if cards else request.member.actor()
    words, pictures = parsed.words or "See the attached screenshot.", await request.pictures(received.files)
    said = await request.do(actor, talk.say, key, lane.number, words, pictures, parent.key)
    if lane.live:
        return offering(
            f"The agent is reading that. Nothing has reached lane {lane.number}.", as_is(said), reaction=BEING_READ
        )
    new_lane = press("Start a lane", "ask_new_lane", request.incoming.key)
    return offering(f"Lane {lane.number} has ended, so a change needs a new lane.", new_lane, reaction=BEING_READ)


def _plain(request: SlackRequest, lane: Lane, cards: list[Card], words: str) -> Response | None:
    """The reply to words that need no agent: an option of the lane's open card, or a command."""
    directory = request.context.relay.settings().directory
    for card in (card for card in cards if card["status"] == "open"):
        labels = [option["label"] for option in card["options"]]
        reading = plain_reading(words, labels, directory, card["confirm_word"])
        if (reading and reading.option) or (card["kind"] == "review" and sounds_like_approval(words)):
            return _offer_answer(card, reading.option if reading else None)
    if words.isdecimal() and not any(card["status"] == "open" and not card["options"] for card in cards):
        return saying(f"Lane {lane.number} has no open question, so nothing was done.")
    command = lane_command(words)
    return _offer_command(request, lane, cards, command) if command else None


def _offer_answer(card: Card, number: int | None) -> Response:
    """A review is offered only whole, since the lane's thread shows none of its diffs."""
    options = [option for option in card["options"] if option["number"] == number and card["kind"] != "review"]
    buttons = [*(decisions.choice(card, option) for option in options), press("Open", "open", card["id"])]
    return offering(f"Nothing is answered yet. Is that for {card['id']}? {parts.headline(card)}", *buttons)


def _offer_command(request: SlackRequest, lane: Lane, cards: list[Card], command: Command) -> Response:
    if command == "status" or not lane.live:
        return Response(story.status(request.context.relay, lane.number))
    buttons, names = lanes.controls(lane_row(lane)), request.member.names
    if command == "undo":
        buttons = [press(f"Undo {card['id']}", "undo", card["id"]) for card in undoable(cards, *names)]
        if own := [each for each in lane.numbered.values() if each.by in names]:
            last = f"Nothing is undone yet. The last requirement that you added: {own[-1].text}"
            return offering(last, *buttons, lanes.take_back(lane.number, own[-1].id))
    if not buttons:
        return saying(f"You have nothing to undo in lane {lane.number}.")
    return offering(f"Lane {lane.number} goes on as it was. Did you mean one of these?", *buttons)
