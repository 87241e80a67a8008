"""Heartbeats between a project's processes. They are only hints: what follows from a silence goes on the log."""

import asyncio
import json
import math
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from nats.aio.client import Client
from nats.aio.msg import Msg

from relay_events.activity import ActivityWriter
from relay_events.errors import RelayError
from relay_events.log.nats.connection import Connection
from relay_events.log.nats.link import FAULTS

BEAT_SECONDS = 0.5
BEATS_TO_HEAR_ALL = 4
SLOWEST_SECONDS = 5.0
BEATS_IN_A_SILENCE = 6
"""While no worker is at work, a runner or a standby beats only this often in `workers.silence_seconds`."""


@dataclass(frozen=True)
class Heartbeat:
    """A worker also gives its name, how many runs it takes at once, whether only pinned ones, and what they do."""

    process: str
    worker: str | None = None
    parallel: int = 0
    only_pinned: bool = False
    leaving: bool = False
    activities: dict[str, str] = field(default_factory=dict)


class Presence:
    """Silence is counted in echoes of our own beats, so a listener that is cut off or asleep accuses nobody."""

    def __init__(
        self,
        connection: Connection,
        worker: str | None = None,
        parallel: int = 0,
        only_pinned: bool = False,
        activity: ActivityWriter | None = None,
        silence: Callable[[], float] = lambda: 0,
    ) -> None:
        self.own = Heartbeat(secrets.token_hex(8), worker, parallel, only_pinned)
        self._connection, self._activity = connection, activity
        self._subject = _subject(connection)
        self.silence, self._rested = silence, 0.0
        self._echoes, self._pause, self._listened = 0, BEAT_SECONDS, 0.0
        self._heard_at: dict[str | None, float] = {}
        self._workers: dict[str, Heartbeat] = {}
        self._leaving = asyncio.Event()

    def __enter__(self) -> Self:
        """Refuses a read-only login, which would otherwise wait for ever for its own echo."""
        check_may_write(self._connection)
        self._beating = self._connection.submit(self._beat())
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.run(self._leave())

    @property
    def has_heard_all(self) -> bool:
        return self._echoes >= BEATS_TO_HEAR_ALL

    def silent(self, process: str | None, seconds: float) -> bool:
        """One that was never heard gets its time from when it is first asked about."""
        unheard = self._listened - self._heard_at.setdefault(process, self._listened)
        # The last pause may have begun before it was heard.
        return unheard - (self._pause - BEAT_SECONDS) > seconds

    def workers(self, seconds: float) -> list[Heartbeat]:
        return [beat for beat in self._workers.copy().values() if not self.silent(beat.process, seconds)]

    async def _beat(self) -> None:
        listening: Client | None = None
        subscription = None
        while not self._leaving.is_set():
            with suppress(RelayError, *FAULTS):
                client = await self._connection.client()
                if client is not listening:
                    subscription, listening = await client.subscribe(self._subject, cb=self._hear), client
                beat = replace(self.own, activities=self._activity.own() if self._activity else {})
                await client.publish(self._subject, json.dumps(asdict(beat)).encode())
            await self._rest()
        if listening and subscription and listening.is_connected:
            with suppress(*FAULTS):
                await subscription.unsubscribe()
                await listening.publish(self._subject, json.dumps(asdict(replace(self.own, leaving=True))).encode())
                await listening.flush(1)

    async def _rest(self) -> None:
        """Wait for the next beat. Its echo shows that the time between was spent listening."""
        quick = not self.has_heard_all or self._activities()
        with suppress(RelayError):
            wanted = 0 if quick else self.silence() / BEATS_IN_A_SILENCE
            self._pause = min(max(wanted, BEAT_SECONDS), SLOWEST_SECONDS)
        # Slow beats fall on the same moments for all of a server's projects, so that it wakes once for them.
        rest = self._pause if quick else self._pause - time.monotonic() % self._pause
        with suppress(TimeoutError):
            async with asyncio.timeout(rest):
                await self._leaving.wait()
        self._rested = rest

    def _activities(self) -> dict[str, str]:
        heard = self.workers(BEATS_TO_HEAR_ALL * BEAT_SECONDS)
        return {lane: text for each in heard for lane, text in each.activities.items()}

    async def _leave(self) -> None:
        self._leaving.set()
        await asyncio.wait([asyncio.wrap_future(self._beating)], timeout=2)

    async def _hear(self, message: Msg) -> None:
        try:
            fields = json.loads(message.data).items()
            beat = Heartbeat(**{name: value for name, value in fields if name in vars(self.own)})
        except (ValueError, TypeError, AttributeError):
            return
        if beat.process == self.own.process:
            self._echoes, self._listened = self._echoes + 1, self._listened + self._rested
        self._heard_at[beat.process] = -math.inf if beat.leaving else self._listened
        if beat.worker:
            self._workers[beat.process] = beat
        if self._activity and not self.own.worker:
            self._activity.hear(self._activities())


def check_may_write(connection: Connection) -> None:
    """Refuse a read-only login. It sends an empty heartbeat, which nobody heeds."""
    connection.call(lambda client: client.check_may_publish(_subject(connection)))


def _subject(connection: Connection) -> str:
    return f"relay.{connection.address.project}.alive"
