"""Voice clips. Hearing one does nothing but show its words to the speaker, who may then accept them."""

import asyncio
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from chatops.slack.blocks.markup import Json
from chatops.slack.incoming import clicks
from chatops.slack.incoming.request import BEING_READ, Handler, Response, SlackRequest, saying
from chatops.slack.incoming.telling import tell
from chatops.slack.views import access, spoken
from relay_events.aggregates.base import Actor
from relay_events.aggregates.chat.incoming import IncomingReceived
from relay_events.application import actions
from relay_events.application.unit_of_work import Unit
from relay_events.errors import Refused
from relay_events.projections.shapes import Card
from relay_events.speech import limits, transcribe
from relay_events.speech.heard import Heard, HeardWords

T = TypeVar("T")
_FIELDS = {"new_lane": "prompt", "say": "words", "changes": "text", "question": "text"}
"""All that accepted words can do, with the field of each form that holds them."""


def in_message(message: Json) -> tuple[str, ...]:
    """The ids of its recordings. Slack labels some of its own clips as video."""
    return tuple(
        file["id"]
        for file in message.get("files", ())
        if file.get("subtype") == "slack_audio" or (file.get("mimetype") or "").startswith("audio/")
    )


def of(received: IncomingReceived) -> tuple[str, ...]:
    """A message's arguments are its recordings."""
    return received.arguments if received.action == "message" else ()


async def for_lane(request: SlackRequest, typed: str, *, to_relay: bool) -> Response | None:
    """A clip in the channel may be meant for colleagues, so whoever could start no lane is left alone."""
    member, relay = request.member, request.context.relay
    if not to_relay and (member.viewer or not member.known):
        return None
    if not member.known:
        raise Refused("not_allowed", access.STRANGER)
    await asyncio.to_thread(relay.app.check_may_steer, member.actor())
    return await _offer(request, typed, [])


async def for_cards(request: SlackRequest, typed: str, cards: Sequence[Card], *, to_relay: bool) -> Response | None:
    def allowed(card: Card) -> actions.Allowed:
        return actions.allowed(request.context.relay.app, request.actor(card), card)

    may = [await asyncio.to_thread(allowed, card) for card in cards]
    theirs = [card for card, each in zip(cards, may, strict=True) if {"answer", "ask"} & each.actions]
    if theirs:
        return await _offer(request, typed, theirs)
    if to_relay or any({*card["to"]} & {*request.member.names} for card in cards):
        closed = f"{cards[0]['id']} is no longer open."
        return saying(f"That clip was not used. {may[0].refusal if cards[0]['status'] == 'open' else closed}")
    return None


async def _offer(request: SlackRequest, typed: str, cards: Sequence[Card]) -> Response:
    """`typed` is what was written beside the clip."""
    context, received, relay = request.context, request.received, request.context.relay
    transcribe.check_installed()
    if len(of(received)) > 1:
        raise Refused("too_many", "Relay takes one clip at a time. Send each in a message of its own.")
    delay = await asyncio.to_thread(transcribe.first_delay, relay)
    await tell(context.app, received, saying(delay, BEING_READ) if delay else Response(reaction=BEING_READ))
    audio = await context.client.download(of(received)[0], limits.LARGEST_BYTES)
    words = f"{typed}\n{await transcribe.transcribe(relay, audio)}".strip()
    # Heard again after a crash, the same words get the same code, and so are still accepted only once.
    code = hashlib.sha256(ascii((received.incoming, words)).encode()).hexdigest()[:16]
    about = " ".join(card["id"] for card in cards)
    heard = await asyncio.to_thread(HeardWords(relay).keep, received.sender, about, words, code)
    return Response(spoken.offer(heard, cards))


@dataclass(frozen=True)
class _Spoken(SlackRequest):
    """An acceptance, dressed as the form in which the words would have been typed."""

    heard: Heard
    action: str

    @property
    def received(self) -> IncomingReceived:
        """A button has no fields, and stands for the words as they were heard."""
        sent = self.incoming.received
        fields = sent.fields if sent.fields or not sent.place else {_FIELDS[self.action]: self.heard.words}
        return sent.model_copy(update={"action": self.action, "fields": fields})

    def _run(self, actor: Actor, act: Callable[[Unit], T]) -> T:
        return HeardWords(self.context.relay).accept(self.heard, actor, act)


async def accept(request: SlackRequest, code: str, action: str, *card: str) -> Response | None:
    if action not in _FIELDS:
        raise Refused("spoken", "Speech only starts a lane, or gives your own words.")
    as_typed = _Spoken(request.context, request.incoming, request.member, await _heard(request, code), action)
    return await clicks.HANDLERS[action](as_typed, *card)


async def discard(request: SlackRequest, code: str) -> Response:
    await asyncio.to_thread(HeardWords(request.context.relay).forget, await _heard(request, code))
    return saying("The words are discarded, and nothing was done.")


async def _heard(request: SlackRequest, code: str) -> Heard:
    return await asyncio.to_thread(HeardWords(request.context.relay).get, code, request.received.sender)


HANDLERS: dict[str, Handler] = {"heard": accept, "discard_heard": discard}
