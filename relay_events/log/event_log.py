"""The eventsourcing application through which aggregates are loaded and their events saved."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import cast

from eventsourcing.application import AggregateNotFoundError, Application, LRUCache
from eventsourcing.domain import DomainEventProtocol
from eventsourcing.persistence import JSONTranscoder, Mapper, StoredEvent
from eventsourcing.utils import Environment, EnvType
from pydantic_core import from_json, to_json

from relay_events.aggregates.base import A, Envelope, Event, fold
from relay_events.log.commit import EMPTY, Head
from relay_events.log.journal import Journal
from relay_events.log.mapper import decode, encode
from relay_events.log.pacing import Pace
from relay_events.log.recorder import Recorder
from relay_events.secrets.masking import Masker

REMEMBERED = 256


class EnvelopeMapper(Mapper[str]):
    def __init__(self, masker: Masker, events: Mapping[str, type[Event]]) -> None:
        super().__init__(JSONTranscoder())
        self._masker = masker
        self._events = events

    def to_stored_event(self, domain_event: DomainEventProtocol[str]) -> StoredEvent:
        envelope = cast(Envelope, domain_event)
        if self._events.get(envelope.data.type) is not type(envelope.data):
            raise TypeError(f"{type(envelope.data).__name__} is not registered, so it could never be read back")
        state = to_json(encode(envelope, self._masker))
        return StoredEvent(envelope.originator_id, envelope.originator_version, envelope.data.type, state)

    def to_domain_event(self, stored_event: StoredEvent) -> Envelope:
        entry = from_json(stored_event.state)
        entry.update(stream=stored_event.originator_id, index=stored_event.originator_version, type=stored_event.topic)
        return decode(entry, self._events)


class EventLog(Application[str]):
    def __init__(self, journal: Journal, masker: Masker, events: Mapping[str, type[Event]]) -> None:
        self.journal = journal
        self._mapper = EnvelopeMapper(masker, events)
        self._pace = Pace()
        self._seen = EMPTY
        super().__init__()

    def load(self, kind: type[A], stream: str) -> A | None:
        """One that was loaded lately needs only its newer events, unless another log has taken this one's place."""
        if self.repository.cache is None or not self.journal.query(lambda file: file.passes_through(self._seen)):
            self.repository.cache = LRUCache(REMEMBERED)
        try:
            return cast(A, self.repository.get(stream, projector_func=partial(fold, kind), deepcopy_from_cache=False))
        except AggregateNotFoundError:
            return None
        finally:
            self._seen = self.journal.head()

    def append(self, envelopes: Sequence[Envelope], head: Head, key: str | None = None) -> Head:
        """Save all in one commit, and give its head. Raises `IntegrityError` if the log has moved since `head`."""
        if not envelopes:
            return head
        began = time.monotonic()
        heads: list[Head] = []
        self.save(*envelopes, head=head, key=key, on_commit=heads.append)
        self._pace.won(head, time.monotonic() - began)
        return heads[0]

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        """The user's environment must not choose a database, a cipher or a cache for us."""
        return Environment(name, {})

    def construct_mapper(self) -> Mapper[str]:
        return self._mapper

    def construct_recorder(self) -> Recorder:
        return Recorder(self.journal)
