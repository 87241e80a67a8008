"""The buttons that open a modal. Slack allows three seconds for that, so they wait for nothing."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from chatops.hands import teammates
from chatops.reverting import preview_revert
from chatops.slack import text
from chatops.slack.blocks.markup import Json
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.people import SlackUser
from chatops.slack.retry import retrying
from chatops.slack.views import cards, evidence, forms, parts, spoken, story
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.chat.incoming import Incoming, IncomingReceived
from relay_events.aggregates.lane import Lane
from relay_events.bootstrap import Relay
from relay_events.errors import Refused
from relay_events.speech.heard import HeardWords

SLOW = {"open", "evidence"}
"""These show pictures or read git, so a placeholder opens first."""
_WITH_WORDS = {each.__name__: each for each in (forms.changes, forms.question, forms.overturn, forms.say, forms.hold)}


def opens(action: str) -> bool:
    return action in SLOW or action.startswith("ask_")


def form(relay: Relay, member: SlackUser, click: IncomingReceived) -> Json:
    action, arguments = click.action, click.arguments
    if action not in SLOW:
        relay.app.check_may_steer(member.actor())
    match action.removeprefix("ask_"), *arguments:
        case ("open" | "evidence", _):
            return forms.notice("One moment…")
        case ("new_lane", *source):
            return forms.new_lane(_words(relay, source), *source)
        case ("heard", code, purpose, *about):
            heard = HeardWords(relay).get(code, click.sender)
            return spoken.form(heard, purpose, relay.views.card(about[0]) if about else None)
        case ("follow_up", position):
            entry = next(relay.views.events(after=int(position) - 1))
            place = f" ({entry['data']['path']}:{entry['data']['line']})" if "path" in entry["data"] else ""
            return forms.new_lane(f"Follow up lane {entry['lanes'][0]}{place}: {entry['data']['text']}")
        case ("tell", lane):
            return forms.tell(relay.views.lane(int(lane)))
        case ("correct", lane, name):
            assumed = relay.app.snapshots.get(Lane, int(lane)).assumption(name)
            return forms.correct(relay.views.lane(int(lane)), name, assumed.text)
        case ("revert", lane):
            return forms.revert(relay.views.lane(int(lane)), preview_revert(relay, int(lane)).warnings)
        case ("cancel", lane):
            return forms.cancel(relay.views.lane(int(lane)))
    key, *more = arguments
    card = relay.views.card(key)
    match action.removeprefix("ask_"):
        case "confirm":
            if more[0] != parts.shown(card):
                raise Refused("stale_card", f"{key} has changed since you saw it. Look at it again, then answer.")
            return forms.confirm(card, *more[1:])
        case "hand_over":
            return forms.hand_over(card, teammates(card, relay.settings().directory))
        case name if name in _WITH_WORDS:
            return _WITH_WORDS[name](card, _words(relay, more))
    return forms.note(card)


async def fill(context: BotContext, click: IncomingReceived, view_id: str, action: str, problem: str = "") -> None:
    """Put a card, its evidence or a lane into a modal that is open."""
    key, mark = click.arguments[0], context.mark(await context.people.member(click.sender, click.workspace))

    async def update(view: Json) -> None:
        await retrying(partial(context.client.call, "views.update", view_id=view_id, view=mark.on_view(view)))

    if key.isdecimal():
        await update(await asyncio.to_thread(story.modal, context.relay, int(key), problem))
        return
    views = context.relay.views
    card = await asyncio.to_thread(lambda: views.with_precedents(views.card(key)))
    draw: Callable[[RenderContext], Json] = partial(cards.modal, card, problem=problem)
    if action == "evidence":
        lanes = await asyncio.to_thread(lambda: [views.lane(lane) for lane in card["impact"]["lanes"][:20]])
        draw = partial(evidence.modal, card, lanes)
    _, render = await retrying(partial(context.draw_without_pictures, draw))

    async def show(render: RenderContext) -> None:
        await update(await asyncio.to_thread(draw, render))

    for wait in (0, 1, 2) if render.pictured else ():
        await asyncio.sleep(wait)
        with suppress(SlackRefused):  # a picture may not be ready yet
            await show(await retrying(partial(context.upload_pictures, render)))
            return
    await show(replace(render, files={}))


def _words(relay: Relay, source: list[str]) -> str:
    """What the person had written, to fill the form with."""
    said = relay.app.snapshots.find(Incoming, source[0]) if source else None
    return text.read(said.received.text).without_mentions if said else ""
