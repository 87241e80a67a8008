"""A log on NATS, read through this machine's mirror of it."""

import contextlib
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from relay_events.errors import RelayError
from relay_events.log.commit import Commit, Head, chain, digest
from relay_events.log.evidence import Evidence, Files
from relay_events.log.journal import Copied, Journal
from relay_events.log.nats.address import Address
from relay_events.log.nats.connection import Connection, Links
from relay_events.log.nats.objects import CachedObjects, Objects
from relay_events.log.nats.store import JetStreamStore
from relay_events.log.sqlite.shared_file import Damaged
from relay_events.log.sqlite.store import LocalStore
from relay_events.log.store import diverged
from relay_events.waking import Errand

T = TypeVar("T")

BATCH_BYTES = 1 << 19
# A cluster's new leader can report an end behind what was acknowledged, so loss is not declared at first sight.
SECOND_LOOKS = (0.1, 0.4, 1.5, 3.0)
RETRY_SECONDS = 0.5


class MirroredJournal(Journal):
    remote = True

    def __init__(self, folder: Path, store: str, project: str, links: Links | None = None) -> None:
        address = Address.parse(store, project)
        folder /= address.folder_name
        self.connection = Connection(address, links)
        self._following = Errand("relay-mirror", self._follow)
        self._stream = JetStreamStore(self.connection)
        self._verified_at: int | None = None
        self._appended: Head | None = None
        objects = Objects(self.connection)
        evidence = Evidence(objects, CachedObjects(objects, Files(folder / "evidence")))
        super().__init__(folder, LocalStore(folder / "mirror.sqlite", durable=False), self._stream, evidence)

    def head(self) -> Head:
        try:
            return self._file.head()
        except Damaged:
            self._file.database.start_afresh(keep=True)
            return self._file.head()

    def sync(self, copied: Copied | None = None) -> Head:
        try:
            try:
                head = self._sync(copied)
            except Damaged:
                head = self._rebuild()
        except RelayError as error:
            self.fault = error
            raise
        self.fault = None
        return head

    def query(self, question: Callable[[LocalStore], T]) -> T:
        try:
            return question(self._file)
        except Damaged:
            self._rebuild()
            return question(self._file)

    def commits(self, after: int = 0) -> Iterator[bytes]:
        try:
            for raw in self._file.read_checked(after):
                yield raw
                after += 1
        except Damaged:
            self._rebuild()
            yield from self._file.read_checked(after)

    def append(self, commit: Commit) -> bool:
        if self._verified_at != self.connection.breaks:
            head = self.sync()
        elif self._appended and commit.follows(self._appended):
            head = self._appended  # The mirror need not be read: if the log has moved on, the stream refuses.
        else:
            head = self.head()
        self._appended = None
        if not commit.follows(head) or not self._stream.append([commit]):
            return False
        self._appended = commit.head
        # The commit is stored, and must be reported so. If the mirror cannot take it, the next sync says why.
        with contextlib.suppress(RelayError):
            self._file.append([commit])
        self.moved.tell()
        return True

    def restore(self, lines: Iterable[bytes]) -> Head:
        self._stream.verify()
        return super().restore(lines)

    def close(self) -> None:
        self._following.end(0)
        super().close()
        self._following.end()
        self.connection.close()  # A last sync may have connected again.

    def _watch(self) -> None:
        self._stream.watch(self._following.ask)

    def _follow(self) -> None:
        """Bring the mirror up to the stream's end, and then tell."""
        try:
            if self.head().seq < self._stream.last_seen:
                self.sync()
        except RelayError as error:
            if error.code == "store_unreachable" and not self._following.over.wait(RETRY_SECONDS):
                self._following.ask()
                return
        self.moved.tell()

    def _rebuild(self) -> Head:
        self._file.database.start_afresh(keep=True)
        return self._sync()

    def _sync(self, copied: Copied | None = None) -> Head:
        verified_at = self._verified_at
        try:
            if verified_at != self.connection.breaks:
                self.connection.run(self.connection.client())
                breaks = self.connection.breaks
                verified_at = breaks if self._stream.verify() else None
            head = self._catch_up(copied)
        except RelayError:
            self._verified_at = None
            raise
        self._verified_at = verified_at
        return head

    def _catch_up(self, copied: Copied | None) -> Head:
        looks = iter(SECOND_LOOKS if self.connection.clustered else SECOND_LOOKS[:1])
        while True:
            head = self._file.head()
            # Reading from our own last commit proves that the stream still holds it.
            stored = self._stream.read(max(head.seq - 1, 0))
            if head.seq:
                ours = next(stored, None)
                if ours is None:
                    if (pause := next(looks, None)) is None:
                        raise diverged(f"it ends before commit {head.seq}, which this machine has seen")
                    time.sleep(pause)
                    continue
                if digest(ours) != head.hash:
                    raise diverged(f"its commit {head.seq} is not the one that this machine has seen")
            for batch in _batches(stored, head):
                if not self._copy(batch):
                    break
                if copied:
                    copied(batch)
            else:
                return self._file.head()

    def _copy(self, batch: list[Commit]) -> bool:
        """False if the mirror has moved in some other way than by copying the same commits."""
        if self._file.append(batch):
            return True
        head = self._file.head()
        rest = [commit for commit in batch if commit.seq > head.seq]
        return not rest or self._file.append(rest)


def _batches(stored: Iterable[bytes], head: Head) -> Iterator[list[Commit]]:
    batch: list[Commit] = []
    size = 0
    for commit in chain(stored, head, lambda at: diverged(f"what comes after commit {at.seq} does not follow from it")):
        batch.append(commit)
        if (size := size + len(commit.raw)) > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
