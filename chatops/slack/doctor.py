"""Tries each part of the Slack set-up against Slack itself. It uploads one private picture, and posts nothing."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from chatops.slack import setup
from chatops.slack.app_context import AppContext
from chatops.slack.blocks import surfaces
from chatops.slack.client import token_from
from chatops.slack.context import BotContext
from chatops.slack.errors import SlackRefused
from chatops.slack.retry import retrying
from chatops.slack.socket import Socket
from chatops.slack.views import cards, parts, samples
from chatops.slack.views.render_context import RenderContext
from relay_events.aggregates.project import Project
from relay_events.bootstrap import Relay
from relay_events.errors import RelayError
from relay_events.runner.leader import has_runner

Finding = tuple[bool, str]
SCOPES = {
    "chat:write", "commands", "channels:history", "groups:history", "im:history", "im:write", "channels:read",
    "groups:read", "users:read", "users:read.email", "usergroups:read", "files:write", "files:read", "reactions:write",
}  # fmt: skip
_PATIENCE_SECONDS = 30
_GREETING_SECONDS = 5
_PICTURE_WAITS = (1, 2, 4)
_COUNT_WAITS = (0, 4, 8)


def examine(relay: Relay) -> list[Finding]:
    """Whether each part is well, with a sentence that says how to mend it if not."""
    if len(absent := setup.missing(relay.settings(), os.environ)) == len(setup.PARTS):
        return [(True, "Slack is not set up, so cards wait in the terminal and on the track. See docs/slack.md.")]
    if absent:
        return [(False, f"Slack is off: {setup.how_to_finish(absent)}")]
    return asyncio.run(_listed(relay))


async def _listed(relay: Relay) -> list[Finding]:
    return [finding async for finding in _findings(relay)]


async def _findings(relay: Relay) -> AsyncIterator[Finding]:
    try:
        context = BotContext(relay, AppContext(os.environ))
        scopes = (await retrying(context.client.identity, tries=2)).scopes
    except RelayError as error:
        yield False, f"SLACK_BOT_TOKEN could not be used. {error.message}"
        return
    yield True, "Slack accepts SLACK_BOT_TOKEN."
    yield await _tried(context, _app_token, "SLACK_APP_TOKEN could not be used")
    if lacking := ", ".join(sorted(SCOPES - scopes)):
        yield False, f"The Slack app lacks {lacking}. Add that under OAuth & Permissions, and install the app again."
    else:
        yield True, "The Slack app has every scope that it needs."
    yield (channel := await _tried(context, _channel, "The Slack channel cannot be used"))
    if channel[0]:
        yield await _tried(
            context, _threads, "Threads cannot be read, so a reply sent while Relay is stopped may be missed"
        )
    yield await _tried(context, _people, "People could not be looked up in Slack")
    yield await _tried(context, _samples, "Slack could not validate the cards")


async def _tried(context: BotContext, check: Callable[[BotContext], Awaitable[Finding]], otherwise: str) -> Finding:
    try:
        return await asyncio.wait_for(retrying(partial(check, context), tries=3), _PATIENCE_SECONDS)
    except RelayError as error:
        return False, f"{otherwise}. {error.message}"
    except TimeoutError:
        return False, f"{otherwise}: Slack is slow, or limits Relay's calls. Try again in a minute."


async def _app_token(context: BotContext) -> Finding:
    """A connection that is closing is counted for a moment, so only one that stays is another server."""
    relay = context.relay
    for wait in _COUNT_WAITS:
        await asyncio.sleep(wait)
        ours = await asyncio.to_thread(_servers, relay)
        if await _connections(context) <= ours:
            return True, "Slack accepts SLACK_APP_TOKEN, and no other server is connected to the app."
    which = "besides the one that runs this project" if ours else "and it does not run this project"
    return False, (
        f"Another Relay server is connected to this Slack app, {which}. Slack gives each click and reply to only one "
        "of them. Run all projects in one `relay serve DIR...`. If no such server exists, Slack still holds a dead "
        "connection: try again in a few minutes."
    )


def _servers(relay: Relay) -> int:
    """How many have reason to be connected: the project's own, and those that lead the projects served beside it."""
    relay.follower.catch_up()
    if not has_runner(relay.app.snapshots, relay.journal, relay.machine, relay.writer):
        return 0
    hosts = set()
    for name in (relay.project, *relay.views.of_project("served")):
        with suppress(RelayError):
            (other := relay.siblings.named(name)).follower.catch_up()
            if (project := other.app.snapshots.find(Project, "this")) and project.running:
                hosts.add(project.host)
    return max(len(hosts), 1)


async def _connections(context: BotContext) -> int:
    """The doctor's own connection lasts only until Slack's greeting, and acknowledges nothing."""

    async def leave(*_: object) -> None:
        return

    transport = context.client.transport
    opened = await transport.call("apps.connections.open", {}, token=token_from(os.environ, "SLACK_APP_TOKEN"))
    socket = Socket(transport.web, opened["url"], _GREETING_SECONDS, leave)
    try:
        await socket.greet(_GREETING_SECONDS)
        return socket.connections - 1
    finally:
        await socket.finish()


async def _channel(context: BotContext) -> Finding:
    channel = (await context.client.call("conversations.info", channel=await context.channel()))["channel"]
    name = f"#{channel['name']}"
    if channel.get("is_archived"):
        return False, f"{name} is archived. Restore it, or set another channel under [slack] in relay.toml."
    if not channel.get("is_member"):
        return False, f"Relay is not in {name}. Type /invite @Relay there."
    shared = " It is shared: people of other organisations can read the cards, but not answer them."
    return True, f"Relay is in {name}.{shared if channel.get('is_ext_shared') else ''}"


async def _threads(context: BotContext) -> Finding:
    channel = await context.channel()
    if not (newest := (await context.client.call("conversations.history", channel=channel, limit=1))["messages"]):
        return True, "Relay can read the channel, which has no message yet whose thread could be tried."
    await context.client.call("conversations.replies", channel=channel, ts=newest[0]["ts"], limit=1)
    return True, "Relay can read threads, and so catch up after a gap."


async def _people(context: BotContext) -> Finding:
    if not (names := [person.name for person in context.relay.settings().directory.people]):
        return False, "Nobody is under [people], so nobody can start a lane in Slack. Add your team."
    if absent := ", ".join([name for name in names if await context.people.slack_id(name) is None]):
        mend = "Under [people], give each the id or e-mail of an active account of yours, or a user group."
        return False, f"These people cannot be reached in Slack: {absent}. {mend}"
    return True, "Everyone under [people] can be reached in Slack."


async def _samples(context: BotContext) -> Finding:
    render = RenderContext(samples.EVIDENCE.get, ids={"pm": (await context.client.identity()).user_id})
    render.files = {samples.PICTURE: await context.client.upload("sample.gif", samples.EVIDENCE[samples.PICTURE])}
    for name, card in samples.cards().items():
        try:
            message = surfaces.message(parts.headline(card), cards.blocks(card, render))
            await _validate(context, message, _PICTURE_WAITS if name == "Pick" else ())
        except SlackRefused as refusal:
            return False, f"Slack does not accept the sample {name} card. {refusal.message}"
    return True, "Slack accepts a sample of each kind of card."


async def _validate(context: BotContext, message: surfaces.Message, waits: Sequence[float]) -> None:
    """Slack refuses a picture for a while after its upload."""
    for wait in waits:
        with suppress(SlackRefused):
            await context.client.call("blocks.validate", blocks=message.blocks)
            return
        await asyncio.sleep(wait)
    await context.client.call("blocks.validate", blocks=message.blocks)
