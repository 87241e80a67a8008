"""The one way through: catch up, decide, and append only if the log has not moved."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from typing import Concatenate, ParamSpec, TypeVar, cast

from eventsourcing.persistence import IntegrityError

from relay_events.aggregates.base import A, Actor, Aggregate, Envelope, Event
from relay_events.aggregates.catalogue import EVENTS
from relay_events.aggregates.project import Project
from relay_events.application.others import Others
from relay_events.errors import Refused
from relay_events.log.commit import Head
from relay_events.log.event_log import EventLog
from relay_events.log.journal import Journal
from relay_events.log.pacing import backoff
from relay_events.policy import viewers
from relay_events.projections.follower import Follower
from relay_events.projections.snapshots import Snapshots
from relay_events.projections.views import Views, unknown
from relay_events.secrets.masking import Masker
from relay_events.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")


class Application:
    def __init__(
        self,
        journal: Journal,
        masker: Masker,
        views: Views,
        follower: Follower,
        settings: Callable[[], Settings],
        clock: Callable[[], datetime],
        others: Others,
    ) -> None:
        self.journal, self.masker, self.views, self.follower = journal, masker, views, follower
        self.log = EventLog(journal, masker, EVENTS)
        self.snapshots = Snapshots(views.database)
        self.settings, self.clock, self.others = settings, clock, others
        self._turn = threading.Lock()

    def check_may_steer(self, actor: Actor) -> None:
        """Refuse a viewer. Every command passes here, so a new one need not think of it."""
        if viewers.people_behind(actor):
            viewers.check_may_steer(actor, self.settings().directory, self.views.logged_directory())

    def may_steer(self, actor: Actor) -> bool:
        try:
            self.check_may_steer(actor)
        except Refused:
            return False
        return True

    def do(self, actor: Actor, command: Callable[Concatenate["Unit", P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a command, again if need be, and save all of its events in one commit."""
        return cast(T, self._execute(None, actor, lambda unit: command(unit, *args, **kwargs)))

    def once(
        self, key: str, actor: Actor, command: Callable[Concatenate["Unit", P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T | None:
        """Like `do`, but nothing happens, and None is returned, if a commit with this key is on the log."""
        return self._execute(key, actor, lambda unit: command(unit, *args, **kwargs))

    def _execute(self, key: str | None, actor: Actor, command: Callable[["Unit"], T]) -> T | None:
        self.masker.refresh()
        with self._turn:
            for attempt in count():
                unit = Unit(self, actor, self.follower.catch_up())
                if key and self.journal.find(key):
                    return None
                self.check_may_steer(actor)
                try:
                    return self._attempt(unit, key, command)
                except IntegrityError:
                    backoff(attempt)
        raise AssertionError

    def _attempt(self, unit: "Unit", key: str | None, command: Callable[["Unit"], T]) -> T:
        try:
            result = command(unit)
        except RefusedOnRecord:
            self._save(unit, key)
            raise
        self._save(unit, key)
        return result

    def _save(self, unit: "Unit", key: str | None) -> None:
        if unit.envelopes:
            self.log.append(unit.envelopes, unit.head, key)
            self.follower.catch_up(sync=False)


class RefusedOnRecord(Refused):
    """A refusal that keeps the events which the command emitted before it."""


class Unit:
    """One try of one command. It sees its own events at once; nobody else does until they are saved."""

    def __init__(self, application: Application, actor: Actor, head: Head) -> None:
        self.actor, self.head = actor, head
        self.now, self.settings = application.clock(), application.settings()
        self.views, self.snapshots, self.evidence = (
            application.views,
            application.snapshots,
            application.journal.evidence,
        )
        self.mask, self.others = application.masker.mask, application.others
        self._check_may_steer = application.check_may_steer
        self.envelopes: list[Envelope] = []
        self._log = application.log
        self._loaded: dict[str, Aggregate] = {}
        self._numbers: dict[str, int] = {}

    @property
    def project(self) -> Project:
        """From its snapshot, since this stream never ends."""
        return self.fresh(self.snapshots.find(Project, "this") or Project())

    @contextmanager
    def acting_as(self, actor: Actor) -> Iterator[None]:
        """Run commands as the person whose wish the runner has read on the forge."""
        self._check_may_steer(actor)
        own, self.actor = self.actor, actor
        try:
            yield
        finally:
            self.actor = own

    def find(self, kind: type[A], key: str | int) -> A | None:
        stream = f"{kind.noun}:{key}"
        if stream not in self._loaded:
            if (found := self._log.load(kind, stream)) is None:
                return None
            self._loaded[stream] = found
        return cast(A, self._loaded[stream])

    def get(self, kind: type[A], key: str | int) -> A:
        if (found := self.find(kind, key.strip().upper() if isinstance(key, str) else key)) is None:
            raise unknown(kind.noun, str(key))
        return found

    def fresh(self, aggregate: A) -> A:
        """The aggregate with this command's events so far."""
        return cast(A, self._loaded.get(aggregate.stream, aggregate))

    def live(self, kind: type[A]) -> list[A]:
        known = {aggregate.stream: aggregate for aggregate in self.snapshots.live(kind)}
        known |= {stream: aggregate for stream, aggregate in self._loaded.items() if isinstance(aggregate, kind)}
        return [aggregate for aggregate in known.values() if aggregate.live]

    def next_number(self, kind: type[Aggregate]) -> int:
        self._numbers[kind.noun] = (self._numbers.get(kind.noun) or self.snapshots.highest(kind)) + 1
        return self._numbers[kind.noun]

    def create(self, kind: type[A], first: Event, *, by: Actor | None = None) -> A:
        begun = kind.begin(Envelope("", 1, self.now, by or self.actor, (), first))
        return self.emit(begun, [first], by=by)

    def emit(
        self, aggregate: A, events: Iterable[Event], *, by: Actor | None = None, lanes: Sequence[int] | None = None
    ) -> A:
        """Record events and return the state after them. `lanes` narrows whose story they belong to."""
        aggregate = self.fresh(aggregate)
        for event in events:
            concerns = aggregate.concerns if lanes is None else tuple(lanes)
            envelope = Envelope(aggregate.stream, aggregate.version + 1, self.now, by or self.actor, concerns, event)
            self.envelopes.append(envelope)
            aggregate = self._loaded[aggregate.stream] = aggregate.apply(envelope)
        return aggregate
