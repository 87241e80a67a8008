"""`/relay`. The same words work in a direct message, and after a mention of the bot."""

import asyncio
from collections.abc import Iterable

from chatops.slack import text
from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.markup import bold, code, mention
from chatops.slack.incoming.request import TAKEN, Outcome, Request, saying
from chatops.slack.people import Visitor
from chatops.slack.views import home, lists
from chatops.slack.views.parts import Blocks
from relay_events.application import lanes
from relay_events.bootstrap import Relay
from relay_events.errors import Refused

USAGE = {
    "add PROMPT": "starts a lane, with a thread of its own",
    "hand": "shows what waits for you",
    "lanes": "shows where the lanes stand",
    "rules": "shows the rules, and those on offer",
    "help": "shows this",
}
VERBS = {usage.split()[0] for usage in USAGE}
WRITING = {"add"}
"""These go through the inbox. The others leave no trace on the log."""


def split(words: str) -> tuple[str, str]:
    verb, rest = [*words.split(None, 1), "", ""][:2]
    return verb.casefold(), rest


async def run(request: Request) -> Outcome:
    verb, rest = split(text.read(request.received.text).words)
    return await obey(request, verb, rest)


async def obey(request: Request, verb: str, rest: str) -> Outcome:
    if verb == "add":
        return await add(request, rest, request.received.files)
    return await asyncio.to_thread(query, request.desk.relay, request.visitor, verb, rest)


async def add(request: Request, prompt: str, files: Iterable[str]) -> Outcome:
    channel, pictures = await request.desk.channel(), await request.pictures(files)
    lane = await request.do(request.actor(), lanes.add, prompt, pictures=pictures)
    return saying(f"Lane {lane} is added. It has a thread of its own in " + mention(channel) + ".", TAKEN)


def query(relay: Relay, visitor: Visitor, verb: str, rest: str) -> Outcome:
    if verb not in VERBS - {"help"}:
        return _help(verb)
    if not visitor.known:
        raise Refused("not_allowed", home.STRANGER)
    match verb:
        case "hand":
            return _titled("Your hand", lists.hand(home.hand_of(relay, visitor)))
        case "lanes":
            return _titled("Lanes", lists.lane_rows(relay.views.current_lanes(finished=5)))
    return _titled("Rules", lists.rules(relay.views.rules()))


def _help(verb: str) -> Outcome:
    return _titled(
        "What Relay can do" if verb in ("", "help") else f"Relay has no command {verb[:40]}. It can do these:",
        [
            layout.bullets(code(f"/relay {usage}") + f" {does}" for usage, does in USAGE.items()),
            layout.context("To answer a card, click an option or reply in its thread."),
        ],
    )


def _titled(title: str, blocks: Blocks) -> Outcome:
    return Outcome(surfaces.message(title, [layout.section(bold(title)), *blocks]))
