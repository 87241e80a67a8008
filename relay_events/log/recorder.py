"""The eventsourcing library's recorder, on a journal. A stored event's `state` is the rest of its entry, as JSON."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, cast
from uuid import UUID

from eventsourcing.persistence import ApplicationRecorder, IntegrityError, Notification, StoredEvent, Subscription
from pydantic_core import from_json, to_json

from relay_events.log.commit import Entry, Head, compose, parse
from relay_events.log.journal import Journal

_PLACE = ("position", "stream", "index", "type")


class EntryNotification(Notification):
    """Keeps the entry as it was parsed. Writing `state` only to parse it again would slow a rebuild by a sixth."""

    entry: Entry

    def __init__(self, entry: Entry) -> None:
        vars(self).update(
            id=entry["position"],
            originator_id=entry["stream"],
            originator_version=entry["index"],
            topic=entry["type"],
            entry=entry,
        )

    @property
    def state(self) -> bytes:
        return _stored(self.entry)[-1]


class Recorder(ApplicationRecorder):
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int]:
        """Save all in one commit, straight after `head`. `on_commit` is told the new head."""
        if not stored_events:
            return []
        head: Head = kwargs["head"]
        entries = [_entry(event, position) for position, event in enumerate(stored_events, head.position + 1)]
        places = {(entry["stream"], entry["index"]) for entry in entries}
        if len(places) < len(entries) or self.journal.query(lambda file: any(file.holds(*at) for at in places)):
            raise IntegrityError("an aggregate already has an event with that version")
        commit = compose(head, entries, kwargs.get("key"))
        if not self.journal.append(commit):
            raise IntegrityError(f"the log has moved since commit {head.seq}")
        if on_commit := kwargs.get("on_commit"):
            on_commit(commit.head)
        return [entry["position"] for entry in entries]

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> Sequence[StoredEvent]:
        later = self.journal.query(lambda file: file.entries(str(originator_id), gt))
        entries = [entry for entry in later if lte is None or entry["index"] <= lte]
        entries.sort(key=lambda entry: entry["index"], reverse=desc)
        return [StoredEvent(*_stored(entry)) for entry in entries[:limit]]

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> Sequence[EntryNotification]:
        first = 1 if start is None else start + (not inclusive_of_start)
        wanted = (entry for entry in self._entries(first, stop) if not topics or entry["type"] in topics)
        return list(map(EntryNotification, islice(wanted, limit)))

    def max_notification_id(self) -> int | None:
        return self.journal.head().position or None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> Subscription[ApplicationRecorder]:
        raise NotImplementedError("followers wait on the journal, and then select whole commits")

    def _entries(self, first: int, stop: int | None) -> Iterator[Entry]:
        for raw in self.journal.commits(self.journal.query(lambda file: file.seq_before(first))):
            for entry in parse(raw).events:
                if stop is not None and entry["position"] > stop:
                    return
                if entry["position"] >= first:
                    yield entry


def _entry(event: StoredEvent, position: int) -> Entry:
    place = (position, str(event.originator_id), event.originator_version, event.topic)
    return cast(Entry, dict(zip(_PLACE, place, strict=True)) | from_json(event.state))


def _stored(entry: Entry) -> tuple[str, int, str, bytes]:
    state = {name: value for name, value in entry.items() if name not in _PLACE}
    return entry["stream"], entry["index"], entry["type"], to_json(state)
