"""Retries calls to Slack, and logs each lasting failure once."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from typing import NoReturn, TypeVar

import structlog

from chatops.slack.errors import SlackUnclear, SlackUnreachable
from relay_events.errors import RelayError

T = TypeVar("T")
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.2, 30
log = structlog.get_logger()


class NotYet(Exception):
    """Something has to happen first, and soon will."""


def pause(failures: int, failure: Exception | None = None) -> float:
    """As long as Slack asks, else twice as long each time."""
    asked = failure.retry_after if isinstance(failure, SlackUnreachable) else 0
    return asked or min(FIRST_PAUSE_SECONDS * 2.0 ** min(failures, 10), LONGEST_PAUSE_SECONDS)


async def retrying(call: Callable[[], Awaitable[T]], tries: int = 5) -> T:
    """For a call that does no harm if it takes effect twice."""
    for failures in range(tries - 1):
        try:
            return await call()
        except (SlackUnclear, SlackUnreachable) as failure:
            await asyncio.sleep(pause(failures, failure))
    return await call()


class FailureLog:
    """Logs each cause once, though a fault that lasts is met at every try, and by every card."""

    def __init__(self, project: Callable[[], str] = str) -> None:
        """`project` gives the name to log with it, if any."""
        self._project = project
        self._made: set[str] = set()

    def report(self, failure: Exception) -> None:
        if isinstance(failure, SlackUnclear | SlackUnreachable):
            log.debug("Slack is tried again", cause=failure.message)
        elif (cause := str(failure)) not in self._made:
            self._made.add(cause)
            trace = {} if isinstance(failure, RelayError) else {"exc_info": failure}
            which = {"project": name} if (name := self._project()) else {}
            log.warning("Slack is held up, and lanes go on", cause=cause, **which, **trace)

    async def repeat(self, step: Callable[[], Awaitable[object]]) -> NoReturn:
        """Take this step for ever, whatever it raises."""
        while True:
            for failures in count():
                try:
                    await step()
                    break
                except Exception as failure:
                    self.report(failure)
                    await asyncio.sleep(pause(failures, failure))
