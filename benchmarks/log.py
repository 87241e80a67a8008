"""The log's speed on NATS, each figure beside its yardstick. Run: python -m benchmarks.log [NATS_SERVER]"""

import asyncio
import multiprocessing
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from statistics import median
from threading import Barrier
from typing import cast

import nats
from eventsourcing.persistence import IntegrityError
from nats.js.api import AckPolicy, ConsumerConfig

from relay_events.aggregates.base import Actor, Envelope, Event
from relay_events.log.address import Address
from relay_events.log.commit import EMPTY, Entry, Head, compose
from relay_events.log.events import EventLog, backoff
from relay_events.log.journal import open_journal
from relay_events.log.mapper import encode
from relay_events.log.masking import Masker
from relay_events.log.server import private_server

ROUNDS = 3


class Noted(Event):
    type = "note.made"
    text: str


def appending(folder: Path, url: str, commits: int = 1500) -> float:
    """The rate of appends through the recorder, over that of raw publishes that each wait for their ack."""
    project = uuid.uuid4().hex

    async def raw() -> float:
        async with await nats.connect(url) as client:
            jetstream, payload = client.jetstream(), _lines(1)[0]
            await jetstream.add_stream(name=project, subjects=[project])
            began = time.perf_counter()
            for _ in range(commits):
                await jetstream.publish(project, payload)
            return time.perf_counter() - began

    with closing(open_journal(folder, url, project)) as journal:
        log = EventLog(journal, Masker.from_environment(), {Noted.type: Noted})
        head = log.append([_note(EMPTY)], journal.sync())
        began = time.perf_counter()
        for _ in range(commits):
            head = log.append([_note(head)], head)
        ours = time.perf_counter() - began
    return asyncio.run(raw()) / ours


def fairness(folder: Path, store: str, writers: int = 8, seconds: float = 5) -> float:
    """The commits of the least successful of several saturating processes, over a fair share."""
    project, context = uuid.uuid4().hex, multiprocessing.get_context("spawn")
    # On NATS each is a machine with its own mirror, which is the harder case.
    folders = [folder / project / ("" if store == "local" else str(number)) for number in range(writers)]
    with context.Manager() as manager, ProcessPoolExecutor(writers, context) as pool:
        start = manager.Barrier(writers)
        running = [pool.submit(_saturate, each, store, project, start, seconds) for each in folders]
        counts = [writer.result() for writer in running]
    return min(counts) * writers / sum(counts)


def rebuilding(folder: Path, url: str, commits: int = 20_000) -> float:
    """The rate of filling a new mirror, over that of a raw pull of the same stream."""
    project = uuid.uuid4().hex
    address, no_acks = Address.parse(url, project), ConsumerConfig(ack_policy=AckPolicy.NONE)

    async def raw() -> float:
        async with await nats.connect(url) as client:
            began = time.perf_counter()
            pull = await client.jetstream().pull_subscribe(address.subject, stream=address.stream, config=no_acks)
            left = commits
            while left:
                left -= len(await pull.fetch(min(left, 500)))
            return time.perf_counter() - began

    with closing(open_journal(folder / "writer", url, project)) as journal:
        journal.restore(_lines(commits))
    with closing(open_journal(folder / "reader", url, project)) as journal:
        began = time.perf_counter()
        journal.sync()
        ours = time.perf_counter() - began
    return asyncio.run(raw()) / ours


def _saturate(folder: Path, store: str, project: str, start: Barrier, seconds: float) -> int:
    with closing(open_journal(folder, store, project)) as journal:
        log = EventLog(journal, Masker(), {Noted.type: Noted})
        journal.sync()
        start.wait(60)
        deadline, done = time.monotonic() + seconds, 0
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


def _note(head: Head) -> Envelope:
    actor = Actor(kind="person", name="pm", via="cli")
    return Envelope(f"note:{head.position + 1}", 1, datetime.now(UTC), actor, (1,), Noted(text="word " * 30))


def _lines(length: int) -> list[bytes]:
    head, lines, rest = EMPTY, [], encode(_note(EMPTY), Masker())
    for position in range(1, length + 1):
        place = {"position": position, "stream": f"note:{position}", "index": 1, "type": Noted.type}
        commit = compose(head, [cast(Entry, place | rest)], None)
        head = commit.head
        lines.append(commit.raw)
    return lines


def main() -> None:
    program = Path(sys.argv[1]) if sys.argv[1:] else None
    with tempfile.TemporaryDirectory() as name, private_server(Path(name) / "nats", program) as url:
        measures: list[tuple[str, Callable[[Path, str], float], str]] = [
            ("Appending on NATS, against raw publish with ack", appending, url),
            ("Least of eight writers on NATS, against a fair share", fairness, url),
            ("Least of eight writers locally, against a fair share", fairness, "local"),
            ("Rebuilding the mirror, against raw pull", rebuilding, url),
        ]
        for title, measure, store in measures:
            ratios = [measure(Path(name), store) for _ in range(ROUNDS)]
            print(f"{title}: {median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})", flush=True)


if __name__ == "__main__":
    main()
