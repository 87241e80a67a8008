"""The log's speed on NATS, beside nats-py alone on the same server with the same bytes."""

import asyncio
import multiprocessing
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from itertools import count
from pathlib import Path
from threading import Barrier
from uuid import uuid4

import nats
from eventsourcing.persistence import IntegrityError
from nats.js.api import AckPolicy, ConsumerConfig

from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.rig import Rig
from relay_events.aggregates.base import Actor, Envelope, Event
from relay_events.aggregates.project import LogSigned
from relay_events.log.commit import EMPTY, Head
from relay_events.log.event_log import EventLog
from relay_events.log.nats.address import Address
from relay_events.log.opening import open_journal
from relay_events.log.pacing import backoff
from relay_events.log.signing import SigningKey, head_text
from relay_events.projections.database import Database
from relay_events.projections.follower import Follower
from relay_events.runner.checkpoints import PAUSE_SECONDS
from relay_events.secrets.masking import Masker

APPENDS, WRITERS, SATURATED_SECONDS, MOST_REBUILT = 1000, 8, 5, 30_000
_ACTOR = Actor(kind="person", name="pm", via="cli")


class Noted(Event):
    type = "note.made"
    text: str


def appending(rig: Rig) -> Iterator[Figure]:
    with rig.nats() as url, closing(open_journal(rig.folder(), url, "ours")) as journal:
        log = EventLog(journal, Masker.from_environment(), {Noted.type: Noted})
        log.append([_note(EMPTY)], journal.sync())
        payload = next(journal.commits())
        [ours], [raw] = in_turns(3 * rig.rounds, partial(_append, log), lambda: asyncio.run(_publish(url, payload)))
    yield Figure("Appending through the recorder, against raw publish with ack", ours, raw, "a second", at_least=0.25)


def signing(rig: Rig) -> Iterator[Figure]:
    """A runner adds one checkpoint a second to a busy log, so that is the share of the log's time that it takes."""
    with rig.nats() as url, closing(open_journal(rig.folder(), url, "signed")) as journal:
        log = EventLog(journal, Masker.from_environment(), {each.type: each for each in (Noted, LogSigned)})
        log.append([_note(EMPTY)], journal.sync())
        key = SigningKey(rig.folder() / "signing.key")
        [signed], [plain] = in_turns(rig.rounds, partial(_append_awhile, log, key), partial(_append_awhile, log, None))
    yield Figure("Appending with checkpoints, against without", signed, plain, "a second", at_least=0.9)


def fairness(rig: Rig) -> Iterator[Figure]:
    context = multiprocessing.get_context("spawn")
    with rig.nats() as url, context.Manager() as manager, ProcessPoolExecutor(WRITERS, context) as pool:
        # On NATS each is a machine with its own mirror, which is the harder case.
        apart, together = [rig.folder() for _ in range(WRITERS)], [rig.folder()] * WRITERS
        for name, store, folders in (("NATS", url, apart), ("the local store", "local", together)):
            counts = list(pool.map(partial(_saturate, store, manager.Barrier(WRITERS)), folders))
            title = f"The least of {WRITERS} writers on {name}, against a fair share"
            yield Figure(title, min(counts), sum(counts) / WRITERS, "commits", at_least=0.25)


def rebuilding(rig: Rig) -> Iterator[Figure]:
    with rig.nats() as url, rig.history(min(rig.events, MOST_REBUILT)).journal() as history:
        with closing(open_journal(rig.folder(), url, "rebuilt")) as journal:
            head = journal.restore(history.commits())
        ours = (partial(_rebuild, rig, url, projections=projections) for projections in (False, True))
        mirror, whole, raw = in_turns(3 * rig.rounds, *ours, lambda: asyncio.run(_pull(url, head)))
    unit = "events a processor second"
    yield Figure("Rebuilding the mirror and all projections, against raw pull", whole[0], raw[0], unit, at_least=0.4)
    yield Figure("Rebuilding the mirror alone", mirror[0], raw[0], unit)
    yield Figure("The whole rebuild by the clock, with its waits for the disk", whole[1], raw[1], "events/s")


def _append(log: EventLog) -> list[float]:
    head, began = log.journal.head(), time.perf_counter()
    for _ in range(APPENDS):
        head = log.append([_note(head)], head)
    return [APPENDS / (time.perf_counter() - began)]


def _append_awhile(log: EventLog, key: SigningKey | None) -> list[float]:
    """Append for as long as a runner waits between checkpoints, and then sign, as it does."""
    head, began, done = log.journal.head(), time.perf_counter(), 0
    while time.perf_counter() - began < PAUSE_SECONDS:
        head, done = log.append([_note(head)], head), done + 1
    if key:
        log.journal.check_signed_head()
        signed = LogSigned(
            position=head.position, signer=key.public, signature=key.sign(head_text(head.seq, head.hash))
        )
        log.append([Envelope(f"signed:{head.position}", 1, datetime.now(UTC), _ACTOR, (), signed)], head)
        log.journal.remember_signed(head)
    return [done / (time.perf_counter() - began)]


async def _publish(url: str, payload: bytes) -> list[float]:
    async with await nats.connect(url) as client:
        jetstream, name = client.jetstream(), uuid4().hex
        await jetstream.add_stream(name=name, subjects=[name])
        began = time.perf_counter()
        for _ in range(APPENDS):
            await jetstream.publish(name, payload)
        return [APPENDS / (time.perf_counter() - began)]


def _saturate(store: str, start: Barrier, folder: Path) -> int:
    with closing(open_journal(folder, store, "shared")) as journal:
        log = EventLog(journal, Masker(), {Noted.type: Noted})
        journal.sync()
        start.wait(60)
        deadline, done = time.monotonic() + SATURATED_SECONDS, 0
        while time.monotonic() < deadline:
            for attempt in count():
                head = journal.sync()
                try:
                    log.append([_note(head)], head)
                    break
                except IntegrityError:
                    backoff(attempt)
            done += 1
        return done


def _rebuild(rig: Rig, url: str, *, projections: bool) -> list[float]:
    """From nothing until the files are closed, since closing is what flushes them."""
    began = _clocks()
    with (
        closing(open_journal(rig.folder(), url, "rebuilt")) as journal,
        closing(Database(journal.folder / "views.db")) as database,
    ):
        head = Follower(journal, database).catch_up() if projections else journal.sync()
    return _rates(head.position, began)


async def _pull(url: str, head: Head) -> list[float]:
    address, no_acks = Address.parse(url, "rebuilt"), ConsumerConfig(ack_policy=AckPolicy.NONE)
    async with await nats.connect(url) as client:
        began, left = _clocks(), head.seq
        pull = await client.jetstream().pull_subscribe(address.subject, stream=address.stream, config=no_acks)
        while left:
            left -= len(await pull.fetch(min(left, 500)))
        return _rates(head.position, began)


def _clocks() -> tuple[float, float]:
    """This process's processor time, and the clock. Only a rebuild waits for the disk, whose speed is its own."""
    return time.process_time(), time.perf_counter()


def _rates(events: int, began: tuple[float, float]) -> list[float]:
    return [events / (now - then) for now, then in zip(_clocks(), began, strict=True)]


def _note(head: Head) -> Envelope:
    return Envelope(f"note:{head.position + 1}", 1, datetime.now(UTC), _ACTOR, (1,), Noted(text="word " * 30))
