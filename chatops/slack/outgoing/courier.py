"""Carries one delivery: posts it once, keeps it up to date, and removes its doubles."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from chatops.slack.blocks import surfaces
from chatops.slack.blocks.surfaces import Message
from chatops.slack.desk import BOT, Desk
from chatops.slack.errors import SlackRefused, SlackUnclear, SlackUnreachable
from chatops.slack.outgoing import reaching
from chatops.slack.outgoing.subjects import STANDING, Subject, subject_of
from chatops.slack.patience import NotYet
from chatops.slack.views import parts, reviews
from chatops.slack.views.scene import Scene
from relay_events.aggregates.base import Event
from relay_events.aggregates.chat import delivery as e
from relay_events.aggregates.chat.delivery import Delivery, Look
from relay_events.application import outbox
from relay_events.pictures import picture_format

PICTURE_TRIES = 4
CLOCK_SKEW_SECONDS = 300
_GONE = {"message_not_found", "cant_update_message", "edit_window_closed"}


@dataclass(frozen=True)
class _Drawing:
    subject: Subject
    draw: Callable[[Scene], Message]
    scene: Scene
    look: Look


class Courier:
    """Each method takes one step and may raise. The next go starts again from what the log says."""

    def __init__(self, desk: Desk, key: str) -> None:
        self._desk, self._key = desk, key
        self._in_doubt = True
        self._picture_failures = 0

    async def look_for(self, delivery: Delivery) -> None:
        """An attempt with no clear outcome may have been posted. Where Slack will not say, the double is removed."""
        if self._in_doubt and delivery.attempt and delivery.attempted_at:
            place, oldest = delivery.attempt.place, f"{delivery.attempted_at.timestamp() - CLOCK_SKEW_SECONDS:.6f}"
            with suppress(SlackRefused):
                for message in await self._desk.reader.messages(place, thread=delivery.attempt.thread, oldest=oldest):
                    await self._desk.sight(place, message)
        self._in_doubt = False

    async def post(self, delivery: Delivery) -> None:
        desk, drawing = self._desk, await self._drawing(delivery)
        if drawing.subject.moot:
            await self._record(e.DeliveryDropped(reason="It was not needed any more."))
            return
        place, thread = await reaching.address(desk, delivery.planned)
        if (attempt := e.DeliveryAttempted(place=place, thread=thread, look=drawing.look)) != delivery.attempt:
            await self._record(attempt)

        async def send(message: Message, scene: Scene) -> None:
            # A runner that was stalled may have been superseded, and the new one posts this too.
            await asyncio.to_thread(desk.relay.writer.check_leading)
            self._in_doubt = True
            try:
                ts, went_to = await desk.client.place(place, message, thread=thread)
            except (SlackRefused, SlackUnreachable):
                self._in_doubt = False
                raise
            await asyncio.to_thread(outbox.sight, desk.relay.app, BOT, self._key, place, ts, bool(went_to))
            if thread and not went_to and delivery.planned.under:
                await desk.record(outbox.lose, delivery.planned.under, thread)
                raise NotYet
            await self._share_the_rest(scene, place, thread or ts)

        await self._with_pictures(drawing, send)

    async def redraw(self, delivery: Delivery, posted: e.DeliveryPosted) -> None:
        if delivery.planned.kind not in STANDING and not delivery.outdated:
            return
        drawing, desk = await self._drawing(delivery), self._desk
        if delivery.outdated or delivery.look is None or delivery.look.version != drawing.look.version:
            try:
                await self._with_pictures(drawing, lambda new, _: desk.client.update(posted.place, posted.message, new))
            except SlackRefused as refusal:
                if refusal.error not in _GONE:
                    raise
                await desk.record(outbox.lose, self._key, posted.message)
                return
        if delivery.outdated or delivery.look != drawing.look:
            await self._record(e.DeliveryRedrawn(look=drawing.look))
        if (card := drawing.subject.card) and card["status"] == "open":
            await reaching.reach_the_rest(desk, card, delivery.planned, posted.place, drawing.scene)

    async def remove(self, double: e.DuplicatePosted) -> None:
        with suppress(SlackRefused):
            await self._desk.client.call("chat.delete", channel=double.place, ts=double.message)
        await self._record(e.DuplicateRemoved(message=double.message))

    async def _drawing(self, delivery: Delivery) -> _Drawing:
        desk = self._desk
        subject = await asyncio.to_thread(subject_of, delivery.planned, desk.relay, await desk.channel())

        def draw(scene: Scene) -> Message:
            return surfaces.message(subject.text, subject.blocks(scene), key=desk.mark(self._key))

        sketch, scene = await desk.sketch(draw)
        version = hashlib.sha256(repr(sketch).encode()).hexdigest()[:16]
        shown = parts.shown(subject.card) if subject.card else None
        diffs = reviews.on_display(subject.card) if subject.card else {}
        return _Drawing(subject, draw, scene, Look(version=version, shown=shown, final=subject.final, diffs=diffs))

    async def _with_pictures(self, drawing: _Drawing, send: Callable[[Message, Scene], Awaitable[None]]) -> None:
        """Slack refuses a picture for a while after its upload. In the end the message goes without."""
        scene = replace(drawing.scene, files={})
        if self._picture_failures < PICTURE_TRIES:
            with suppress(SlackRefused):
                scene = await self._desk.illustrate(scene)
        try:
            await send(await asyncio.to_thread(drawing.draw, scene), scene)
        except SlackRefused as refusal:
            if refusal.error != "invalid_blocks" or not scene.files:
                raise
            self._picture_failures += 1
            raise NotYet from refusal

    async def _share_the_rest(self, scene: Scene, place: str, thread: str) -> None:
        for evidence, title in scene.pictured.items():
            if evidence not in (scene.files or {}) and (content := await asyncio.to_thread(scene.read, evidence)):
                name = f"{parts.line(title, 80)}.{picture_format(content)}"
                try:
                    await self._desk.client.share(name, content, place, thread=thread)
                except (SlackRefused, SlackUnclear, SlackUnreachable) as failure:
                    self._desk.complaints.make(failure)

    async def _record(self, event: Event) -> None:
        await self._desk.record(outbox.record, self._key, event)
