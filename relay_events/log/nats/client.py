"""nats-py's client, but a request that the login may not make fails at once, and not by a time-out."""

import asyncio
from typing import Any

import nats.errors
from nats.aio.client import Client
from nats.aio.msg import Msg


class Denied(nats.errors.Error):
    """The server dropped a message, as the login's permissions lack its subject."""

    def __init__(self, subject: str) -> None:
        self.subject = subject

    def __str__(self) -> str:
        return f"a permissions violation for {self.subject}"


class PromptClient(Client):
    def __init__(self) -> None:
        super().__init__()
        self._waiting: dict[asyncio.Timeout, str] = {}
        self._denied: set[str] = set()

    async def request(self, subject: str, *args: Any, **kwargs: Any) -> Msg:
        limit = asyncio.timeout(None)
        try:
            async with limit:
                self._waiting[limit] = subject
                return await super().request(subject, *args, **kwargs)
        except TimeoutError:
            if limit.expired():
                raise Denied(subject) from None
            raise
        finally:
            del self._waiting[limit]

    async def check_may_publish(self, subject: str) -> None:
        """Sends an empty message, which no answer follows."""
        self._denied.discard(subject.lower())
        await self.publish(subject)
        # nats-py writes a ping ahead of what it has queued, so only the second is sure to follow the message.
        await self.flush()
        await self.flush()
        if subject.lower() in self._denied:
            raise Denied(subject)

    def note_denial(self, lowered: str) -> None:
        """The server names only the subject, in a line of its own, which nats-py puts in lower case."""
        self._denied.add(lowered)
        for limit, subject in self._waiting.items():
            if subject.lower() == lowered and not limit.expired():
                limit.reschedule(0)
