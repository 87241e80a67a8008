"""Runs the bot in a thread beside the runner. Nothing that goes wrong with Slack stops a lane."""

import asyncio
import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager

import structlog

from chatops.slack.bot import Bot
from relay_events.bootstrap import Relay
from relay_events.errors import Refused

FINISHING_SECONDS = 30
log = structlog.get_logger()


@contextmanager
def running(relay: Relay, environ: Mapping[str, str], stop: threading.Event) -> Iterator[None]:
    """On leaving, the bot first posts what is due, unless `stop` is set."""
    try:
        bot = Bot(relay, environ)
    except Refused as refusal:
        log.warning("Slack is off", cause=refusal.message)
        yield
        return
    leaving: Future[bool] = Future()
    thread = threading.Thread(target=asyncio.run, args=(_host(bot, leaving, stop),), name="relay-slack", daemon=True)
    thread.start()
    try:
        yield
        leaving.set_result(True)
    finally:
        if not leaving.done():
            leaving.set_result(False)
        thread.join(FINISHING_SECONDS + 10)


async def _host(bot: Bot, leaving: Future[bool], stop: threading.Event) -> None:
    work = asyncio.create_task(bot.run())
    if await asyncio.wrap_future(leaving) and not await bot.finish(FINISHING_SECONDS, stop) and not stop.is_set():
        log.warning("Slack could not be brought up to date. The next `relay run` or `relay serve` does that")
    work.cancel()
    await asyncio.wait([work])
