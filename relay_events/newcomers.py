"""Lets a terminal whose person the log does not list ask the runner to fetch now, as Slack does for a stranger."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from nats.aio.msg import Msg

from relay_events.errors import RelayError
from relay_events.log.nats.connection import Connection
from relay_events.log.nats.link import FAULTS
from relay_events.projections.follower import Follower
from relay_events.settings import Settings

WAIT_SECONDS = 10.0
_LISTED = b"listed"


class Newcomers:
    """The request and its answer are only hints: who is who still comes from the log."""

    def __init__(self, connection: Connection, follower: Follower, settings: Callable[[], Settings]) -> None:
        self._connection, self._follower, self._settings = connection, follower, settings
        self._subject = f"relay.{connection.address.project}.newcomer"

    @contextmanager
    def answering(self, look: Callable[[], None]) -> Iterator[None]:
        """As the runner, say after a look whether an address is listed."""

        async def answer(asked: Msg) -> None:
            with suppress(RelayError, *FAULTS):
                await asyncio.to_thread(look)
                listed = await asyncio.to_thread(self._is_listed, asked.data.decode(errors="replace"))
                await asked.respond(_LISTED if listed else b"")

        subscription = None
        with suppress(RelayError):
            subscription = self._connection.call(lambda client: client.subscribe(self._subject, cb=answer))
        try:
            yield
        finally:
            if subscription:
                with suppress(RelayError, *FAULTS):
                    self._connection.run(asyncio.wait_for(subscription.unsubscribe(), 1))

    def introduce(self, address: str) -> None:
        """Ask the runner, if there is one, and wait until it has recorded a person whom it now finds."""

        async def ask() -> bytes:
            client = await self._connection.client()
            return (await client.request(self._subject, address.encode(errors="replace"), WAIT_SECONDS)).data

        with suppress(RelayError, *FAULTS):
            if not self._is_listed(address) and self._connection.run(ask()) == _LISTED:
                head, deadline = self._follower.catch_up(), time.monotonic() + WAIT_SECONDS
                while not self._is_listed(address) and (left := deadline - time.monotonic()) > 0:
                    head = self._follower.wait(head, left)

    def _is_listed(self, address: str) -> bool:
        return bool(self._settings().directory.holders([address]))
