"""One request, as a synchronous handler sees it."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, TypeVar

from aiohttp import web
from pydantic import BaseModel, ValidationError

from chatops.drafting import SETTLE_SECONDS, OwnDrafts
from chatops.hands import undoable
from chatops.web import assets, switcher
from chatops.web.rendering import render
from chatops.web.routing import relay_of, root_of, visible, visitor_of
from chatops.web.signin import Visitor
from relay_events.aggregates.base import Actor
from relay_events.application.unit_of_work import Unit
from relay_events.bootstrap import Relay
from relay_events.errors import Refused, RelayError
from relay_events.overview import hand_of
from relay_events.projections.shapes import Json
from relay_events.runner.leader import has_runner

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

NUMBER = "[0-9]{1,15}"
_LOOKING = threading.Lock()


class Sent(BaseModel):
    """What any form may say about itself: `spent` are the fields of the draft that went into it."""

    scope: str = ""
    spent: dict[str, str] = {}
    spoken: bool = False


@dataclass(frozen=True)
class Visit:
    relay: Relay
    actor: Actor
    request: web.Request
    body: bytes

    @property
    def path(self) -> Mapping[str, str]:
        return self.request.match_info

    @property
    def query(self) -> Mapping[str, str]:
        return self.request.query

    @property
    def project(self) -> str:
        """The name to show."""
        projects = self.relay.projects
        return projects.short_name(self.relay) if projects.several else self.relay.repo.main_root.name

    @cached_property
    def visible(self) -> dict[Relay, Visitor]:
        return visible(self.request)

    @property
    def up(self) -> str:
        """From the project's root, on which a page's addresses are based, to the server's."""
        return "../../" if "project" in self.path else ""

    def do(self, command: Callable[Concatenate[Unit, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.relay.app.do(self.actor, command, *args, **kwargs)

    def form(self, shape: type[M]) -> M:
        try:
            return shape.model_validate_json(self.body or b"{}")
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc'])) or 'the request'}: {first['msg']}"
            raise Refused("bad_request", f"Relay cannot use that ({problem}). Mend it and try again.") from None

    def number(self, name: str) -> int | None:
        """A whole number from the query, if it is there."""
        if not (text := self.query.get(name)):
            return None
        if not (text.isascii() and text.isdecimal() and len(text) <= 15):
            raise Refused("bad_request", f"{name} must be a whole number. Check the address.")
        return int(text)

    @property
    def drafts(self) -> OwnDrafts:
        return OwnDrafts(self.relay, self.actor.name)

    @cached_property
    def running(self) -> bool:
        return is_running(self.relay)

    def kept_drafts(self) -> Json:
        """`at` is taken first, so the browser can tell which of two replies is the newer."""
        return {"at": time.time(), "drafts": self.drafts.all()}

    def waiting(self) -> int:
        """Count the hand's cards in all projects. The hand itself names one that cannot be read."""
        count = len(hand_of(self.relay, [self.actor.name]))
        for relay, visitor in self.visible.items():
            if relay is not self.relay:
                with suppress(RelayError):
                    relay.follower.catch_up(sync=False)
                    count += len(hand_of(relay, [visitor.name]))
        return count

    def fragment(self, template: str, **values: Any) -> web.Response:
        return web.Response(text=render(template, **values), content_type="text/html")

    def page(self, template: str, *, read_only: bool = False, **values: Any) -> web.Response:
        """A whole page, with what its header and its undo tray show."""
        views = self.relay.views
        return self.fragment(
            template,
            root=root_of(self.request),
            me=self.actor,
            project=self.project,
            switcher=switcher.choices(self.relay, self.visible, self.up),
            problem=self.relay.projects.problem(self.relay),
            STATIC=self.up + assets.address(),
            project_id=self.relay.project,
            now=self.relay.clock(),
            read_only=read_only,
            may_steer=(may_steer := self.relay.app.may_steer(self.actor)),
            running=self.running,
            settle_seconds=SETTLE_SECONDS,
            kept=self.kept_drafts(),
            waiting=self.waiting(),
            tray=undoable(views.live_cards(), self.actor.name) if may_steer else [],
            settings_problem=self.relay.settings_problem,
            **values,
        )


def threaded(handler: Callable[[Visit], web.Response]) -> Callable[[web.Request], Awaitable[web.Response]]:
    """The backend blocks, so each handler runs in a thread, on views that are up to date."""

    async def handle(request: web.Request) -> web.Response:
        relay, visitor, body = relay_of(request), visitor_of(request), await request.read()

        def run() -> web.Response:
            relay.follower.catch_up(sync=False)
            actor = visitor.actor(relay.settings())
            visit = Visit(relay, actor, request, body)
            sent = visit.form(Sent)
            response = handler(replace(visit, actor=actor.speaking()) if sent.spoken else visit)
            if sent.scope and sent.spent:
                visit.drafts.remove(sent.scope, sent.spent)
            return response

        return await asyncio.to_thread(run)

    return handle


def is_running(relay: Relay) -> bool:
    """One request looks at a time, or it would take another's look at the runner's lock for a runner."""
    with _LOOKING:
        return has_runner(relay.app.snapshots, relay.journal, relay.machine, relay.writer)


def done(message: str | None = None) -> web.Response:
    return web.json_response({"message": message})
