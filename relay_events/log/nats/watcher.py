"""Learning that a stream has changed: a subscription to its subject, with a slow poll behind it."""

import asyncio
import contextlib
from collections.abc import Callable

from nats.aio.client import Client
from nats.aio.msg import Msg

from relay_events.errors import RelayError
from relay_events.log.nats import streams
from relay_events.log.nats.connection import Connection
from relay_events.log.nats.link import FAULTS

POLL_SECONDS = 2.0
SOONEST_SECONDS = 0.02


async def watch(connection: Connection, changed: Callable[[int], object]) -> None:
    """Call `changed` with each new last sequence of the stream, until cancelled."""
    rung = asyncio.Event()
    listening: Client | None = None
    subscription, seen = None, None

    async def ring(_: Msg) -> None:
        rung.set()

    async def look(client: Client) -> None:
        nonlocal listening, subscription, seen
        if client is not listening:
            subscription, listening = await client.subscribe(connection.address.subject, cb=ring), client
        last = await streams.message(client, connection.address)
        if seen != (seen := last[0] if last else 0):
            changed(seen)

    pause = POLL_SECONDS
    try:
        with connection.broken.heard(rung.set):
            while True:
                # The bell can ring before the message is stored, so after a ring we look again, less and less often.
                pause = SOONEST_SECONDS if rung.is_set() else min(pause * 3, POLL_SECONDS * connection.slowness)
                rung.clear()
                try:
                    await connection.persist(look)
                except RelayError:
                    pause = min(pause, POLL_SECONDS)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(pause):
                        await rung.wait()
    finally:
        if subscription and listening and listening.is_connected:
            with contextlib.suppress(*FAULTS):
                await subscription.unsubscribe()
