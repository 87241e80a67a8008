"""Runs the bot in a thread of its own."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import structlog

from chatops.slack.bot import Bot
from relay_events.errors import Refused
from relay_events.server import Projects

P = ParamSpec("P")
T = TypeVar("T")
FINISHING_SECONDS = 30
log = structlog.get_logger()


@contextmanager
def bot_thread(projects: Projects, environ: Mapping[str, str], stop: threading.Event) -> Iterator[None]:
    try:
        bot = Bot(projects, environ)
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
    asyncio.get_running_loop().set_default_executor(_ThreadForEachCall())
    work = asyncio.create_task(bot.run())
    if await asyncio.wrap_future(leaving) and not await bot.finish(FINISHING_SECONDS, stop) and not stop.is_set():
        log.warning("Slack could not be brought up to date. The next `relay run` or `relay serve` does that")
    work.cancel()
    await asyncio.wait([work])


class _ThreadForEachCall(ThreadPoolExecutor):
    """In a small pool, logs that are away would hold every thread. A large one would keep its threads when idle."""

    def __init__(self) -> None:
        super().__init__()
        self._calls: set[Future[Any]] = set()

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        thread = ThreadPoolExecutor(1, "relay-slack-call")
        self._calls.add(call := thread.submit(fn, *args, **kwargs))
        call.add_done_callback(self._calls.discard)
        thread.shutdown(wait=False)
        return call

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        futures.wait(self._calls.copy() if wait else ())
