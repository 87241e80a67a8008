"""Tells a person what came of what they sent. Only they see it. It is a courtesy, and is not kept through an outage."""

from contextlib import suppress
from functools import partial

from chatops.slack.app_context import AppContext
from chatops.slack.errors import SlackError
from chatops.slack.incoming.request import Response
from chatops.slack.retry import retrying
from relay_events.aggregates.chat.incoming import IncomingReceived


async def tell(app: AppContext, received: IncomingReceived, outcome: Response, url: str | None = None) -> bool:
    """False if Slack failed. `url` is a command's or a click's, and works where the bot is not in the channel."""
    client, place, message = app.client, received.place, outcome.message
    if outcome.reaction and received.message:
        with suppress(SlackError):
            await client.call("reactions.add", channel=place, timestamp=received.message, name=outcome.reaction)
    if message is None:
        return True
    try:
        if url:
            await retrying(partial(client.respond, url, message))
        elif place and not place.startswith("D"):
            # With the deleted reply the thread may have gone, and a whisper in it would never show.
            thread = None if received.retracted else received.thread
            await retrying(partial(client.whisper, place, received.sender, message, thread=thread))
        else:
            place = place or await retrying(partial(client.direct_channel, received.sender))
            await retrying(partial(client.post, place, message, thread=received.thread))
    except SlackError as failure:
        app.failure_log.report(failure)
        return False
    return True
