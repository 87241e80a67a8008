"""Finds out whether a program with no credentials of Relay's could write to a log on NATS."""

import asyncio
import os
import time
from functools import lru_cache
from typing import Any

from relay_events.log.nats.address import Address

_BELIEVED_SECONDS = 300


def takes_anyone(address: Address) -> bool:
    """A server that gives Relay a login may still let others in without one, so each is tried now and then."""
    if not (address.login or os.environ.get("NATS_CREDS")):
        return True
    return _tried(address.servers, address.project, int(time.time() // _BELIEVED_SECONDS))


@lru_cache(maxsize=8)
def _tried(servers: tuple[str, ...], project: str, _period: int) -> bool:
    tls = Address(project, servers, {}).options().get("tls")
    return any(asyncio.run(_admits(server, tls)) for server in servers)


async def _admits(server: str, tls: Any) -> bool:
    from nats.aio.client import Client
    from nats.errors import Error

    async def ignore(_: Exception) -> None:
        pass

    client = Client()
    try:
        await client.connect(server, allow_reconnect=False, connect_timeout=5, error_cb=ignore, tls=tls)
    except (Error, OSError):
        return False
    await client.close()
    return True
