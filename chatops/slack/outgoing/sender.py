"""Sends one delivery: posts it once, keeps it up to date, and removes its doubles."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from chatops.slack.blocks import layout, surfaces
from chatops.slack.blocks.surfaces import Message
from chatops.slack.context import BOT, BotContext
from chatops.slack.errors import SlackError, SlackRefused, SlackUnreachable
from chatops.slack.outgoing import recipients
from chatops.slack.outgoing.contents import STANDING, MessageContent, content_of
from chatops.slack.retry import NotYet
from chatops.slack.views import parts, reviews
from chatops.slack.views.render_context import RenderContext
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
    subject: MessageContent
    draw: Callable[[RenderContext], Message]
    render: RenderContext
    look: Look


class Sender:
    """Each method takes one step and may raise. The next go starts again from what the log says."""

    def __init__(self, context: BotContext, key: str, hints: dict[str, str]) -> None:
        """`hints` holds the hint that each message shows now, which is not on the log."""
        self._context, self._key, self._hints = context, key, hints
        self._in_doubt = True
        self._picture_failures = 0

    async def look_for(self, delivery: Delivery) -> None:
        """An attempt with no clear outcome may have been posted. Where Slack will not say, the double is removed."""
        if self._in_doubt and delivery.attempt and delivery.attempted_at:
            place, oldest = delivery.attempt.place, f"{delivery.attempted_at.timestamp() - CLOCK_SKEW_SECONDS:.6f}"
            with suppress(SlackRefused):
                for message in await self._context.reader.messages(
                    place, thread=delivery.attempt.thread, oldest=oldest
                ):
                    await self._context.sight(place, message)
        self._in_doubt = False

    async def post(self, delivery: Delivery) -> None:
        context, drawing = self._context, await self._drawing(delivery)
        if drawing.subject.moot:
            await self._record(e.DeliveryDropped(reason="It was not needed any more."))
            return
        place, thread = await recipients.address(context, delivery.planned)
        if (attempt := e.DeliveryAttempted(place=place, thread=thread, look=drawing.look)) != delivery.attempt:
            await self._record(attempt)

        async def send(message: Message, render: RenderContext) -> None:
            # A runner that was stalled may have been superseded, and the new one posts this too.
            await asyncio.to_thread(context.relay.writer.check_leading)
            if not context.leads:
                raise NotYet
            self._in_doubt = True
            try:
                ts, went_to = await context.client.post(place, message, thread=thread)
            except (SlackRefused, SlackUnreachable):
                self._in_doubt = False
                raise
            await asyncio.to_thread(outbox.sight, context.relay.app, BOT, self._key, place, ts, bool(went_to))
            if thread and not went_to and delivery.planned.under:
                await context.record(outbox.lose, delivery.planned.under, thread)
                raise NotYet
            await self._share_the_rest(render, place, thread or ts)

        await self._with_pictures(drawing, send)

    async def redraw(self, delivery: Delivery, posted: e.DeliveryPosted) -> None:
        if delivery.planned.kind not in STANDING and not delivery.outdated:
            return
        drawing, context = await self._drawing(delivery), self._context
        is_new = delivery.look is None or delivery.look.version != drawing.look.version
        if delivery.outdated or is_new or self._hints.get(self._key) != drawing.subject.hint:
            try:
                await self._with_pictures(
                    drawing, lambda new, _: context.client.update(posted.place, posted.message, new)
                )
            except SlackRefused as refusal:
                if refusal.error not in _GONE:
                    raise
                await context.record(outbox.lose, self._key, posted.message)
                return
        if delivery.outdated or delivery.look != drawing.look:
            await self._record(e.DeliveryRedrawn(look=drawing.look))
        for card in drawing.subject.waiting:
            await recipients.reach_the_rest(context, card, delivery.planned, posted.place, drawing.render)

    async def remove(self, double: e.DuplicatePosted) -> None:
        with suppress(SlackRefused):
            await self._context.client.call("chat.delete", channel=double.place, ts=double.message)
        await self._record(e.DuplicateRemoved(message=double.message))

    async def _drawing(self, delivery: Delivery) -> _Drawing:
        context = self._context
        subject = await asyncio.to_thread(content_of, delivery.planned, context.relay, await context.channel())
        viewer = context.relay.settings().directory.is_viewer(delivery.planned.person or "")
        mark = replace(context.mark(), viewer=viewer)

        def draw(render: RenderContext, hint: str | None = None) -> Message:
            blocks = mark.on_blocks([*subject.blocks(render), layout.context(hint)])
            text = f"{mark.name} · {subject.text}" if mark.name else subject.text
            return surfaces.message(text, blocks, key=f"{mark.log}:{self._key}")

        draw_without_pictures, render = await context.draw_without_pictures(draw)
        version = hashlib.sha256(repr(draw_without_pictures).encode()).hexdigest()[:16]
        shown = parts.shown(subject.card) if subject.card else None
        diffs = reviews.on_display(subject.card) if subject.card else {}
        look = Look(version=version, shown=shown, final=subject.final, diffs=diffs)
        return _Drawing(subject, partial(draw, hint=subject.hint), render, look)

    async def _with_pictures(
        self, drawing: _Drawing, send: Callable[[Message, RenderContext], Awaitable[None]]
    ) -> None:
        """Slack refuses a picture for a while after its upload. In the end the message goes without."""
        render = replace(drawing.render, files={})
        if self._picture_failures < PICTURE_TRIES:
            with suppress(SlackRefused):
                render = await self._context.upload_pictures(render)
        try:
            await send(await asyncio.to_thread(drawing.draw, render), render)
        except SlackRefused as refusal:
            if refusal.error != "invalid_blocks" or not render.files:
                raise
            self._picture_failures += 1
            raise NotYet from refusal
        self._hints.pop(self._key, None)
        if drawing.subject.hint:
            self._hints[self._key] = drawing.subject.hint

    async def _share_the_rest(self, render: RenderContext, place: str, thread: str) -> None:
        for evidence, title in render.pictured.items():
            if evidence not in (render.files or {}) and (content := await asyncio.to_thread(render.read, evidence)):
                name = f"{parts.line(title, 80)}.{picture_format(content)}"
                try:
                    await self._context.client.upload(name, content, place, thread)
                except SlackError as failure:
                    self._context.failure_log.report(failure)

    async def _record(self, event: Event) -> None:
        await self._context.record(outbox.record, self._key, event)
