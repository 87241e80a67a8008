"""Socket Mode: envelopes out, acks back, and retries for events that get none."""

import asyncio
import json
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import WSMsgType, web

from tests.support.slack.workspace import APP


@dataclass(eq=False)
class Delivery:
    """One payload on its way to the app. `response` is what the ack carried."""

    type: str
    payload: dict = field(repr=False)
    attempts: int = 0
    acked: bool = False
    response: dict | None = None
    settled: threading.Event = field(default_factory=threading.Event, repr=False)

    def wait(self, timeout=30):
        """Whether it was acknowledged in time. Only an event is sent again if it was not."""
        assert self.settled.wait(timeout), f"{self} is still on its way"
        return self.acked


class Sockets:
    def __init__(self, space, loop):
        self.space, self.loop = space, loop
        self.deliveries, self.open, self.silenced = [], {}, set()
        self.opened = self.dead = 0
        self.favoured = None
        self._tickets, self._awaited, self._turn = set(), {}, 0

    def new_ticket(self):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return ticket

    def send(self, kind, payload):
        """Callable from any thread."""
        delivery = Delivery(kind, json.loads(json.dumps(payload)))
        self.deliveries.append(delivery)
        asyncio.run_coroutine_threadsafe(self._deliver(delivery), self.loop)
        return delivery

    async def serve(self, request):
        if request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False, autoclose=False)
        await socket.prepare(request)
        if len(self.open) + self.dead >= 10:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        count = len(self.open) + self.dead + 1
        hello = {"type": "hello", "num_connections": count, "connection_info": {"app_id": APP}}
        await socket.send_json(hello | {"debug_info": {"approximate_connection_time": 18060}})
        self.open[socket] = request.transport
        self.opened += 1
        try:
            with suppress(ConnectionError):
                async for frame in socket:
                    if socket in self.silenced:
                        continue
                    if frame.type == WSMsgType.PING:
                        await socket.pong(frame.data)
                    elif frame.type == WSMsgType.TEXT:
                        ack = frame.json()
                        if (awaited := self._awaited.get(ack["envelope_id"])) and not awaited.done():
                            awaited.set_result(ack.get("payload"))
        finally:
            del self.open[socket]
        return socket

    async def dismiss(self, reason):
        for socket in list(self.open):
            await socket.send_json({"type": "disconnect", "reason": reason})

    async def abort(self):
        for transport in self.open.values():
            transport.abort()

    async def _deliver(self, delivery):
        pauses = (0, *self.space.faults.retry_seconds) if delivery.type == "events_api" else (0,)
        try:
            for attempt, pause in enumerate(pauses):
                await asyncio.sleep(pause)
                # Slack's last retry comes after five minutes, which outlasts any restart in a test.
                while attempt and not self.open:
                    await asyncio.sleep(0.02)
                delivery.attempts += 1
                if self.open and await self._attempt(delivery, attempt):
                    return
        finally:
            delivery.settled.set()

    async def _attempt(self, delivery, attempt):
        envelope_id = str(uuid.uuid4())
        envelope = {"envelope_id": envelope_id, "type": delivery.type, "payload": delivery.payload}
        envelope["accepts_response_payload"] = delivery.type != "events_api"
        if delivery.type == "events_api":
            envelope |= {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
        fault = self.space.faults.for_envelope()
        self._awaited[envelope_id] = ack = self.loop.create_future()
        if fault.kind == "delay":
            await asyncio.sleep(fault.value)
        for _ in range({"lose": 0, "double": 2}.get(fault.kind, 1)):
            await self._write(envelope)
        try:
            delivery.response = await asyncio.wait_for(ack, self.space.faults.ack_seconds)
            delivery.acked = True
        except TimeoutError:
            pass
        del self._awaited[envelope_id]
        return delivery.acked

    async def _write(self, envelope):
        self._turn += 1
        sockets = [self.favoured] if self.favoured in self.open else [*self.open, *[None] * self.dead]
        if sockets and (socket := sockets[self._turn % len(sockets)]) is not None and socket not in self.silenced:
            with suppress(ConnectionError):
                await socket.send_json(envelope)
