"""A project's log as one machine sees it: read from a file, appended to wherever the truth is kept."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from relay_events.errors import RelayError
from relay_events.log.commit import Commit, Head
from relay_events.log.disk import disk_errors
from relay_events.log.evidence import Evidence
from relay_events.log.sqlite.store import LocalStore
from relay_events.log.store import Store
from relay_events.waking import Signal

if TYPE_CHECKING:
    from relay_events.log.nats.connection import Connection

T = TypeVar("T")
_SIGNED = "signed-head"
Copied = Callable[[list[Commit]], object]


class Journal:
    """On the local store, the file that is read is the store itself. `MirroredJournal` keeps the two apart."""

    remote = False
    connection: "Connection"
    """Only where it is `remote`."""

    def __init__(self, folder: Path, file: LocalStore, store: Store, evidence: Evidence) -> None:
        self.folder = folder
        """Holds this log's files and no other's, so whatever is derived from the log belongs here too."""
        self.evidence = evidence
        self._file = file
        self._store = store
        self.moved = Signal(cache(self._watch))
        """Tells when this machine may hold more of the log. Then catch up, with no need to sync."""
        self.fault: RelayError | None = None
        """Why the last sync failed, until one succeeds."""

    def head(self) -> Head:
        """The head as far as this machine knows."""
        return self._file.head()

    def sync(self, copied: Copied | None = None) -> Head:
        """Catch up with the store. `copied` is shown what a mirror takes in, to save parsing it twice."""
        return self.head()

    def query(self, question: Callable[[LocalStore], T]) -> T:
        return question(self._file)

    def log_id(self) -> str | None:
        first = self.query(LocalStore.first)
        return first.id if first else None

    def find(self, key: str) -> Commit | None:
        """The commit that was made under this idempotency key."""
        return self.query(lambda file: file.find(key))

    def commits(self, after: int = 0) -> Iterator[bytes]:
        return self._file.read_checked(after)

    def source(self, after: int = 0) -> Iterator[bytes]:
        """What the store itself holds, unchecked."""
        return self._store.read(after)

    def append(self, commit: Commit) -> bool:
        """False if the log has moved past the commit's `prev`."""
        return self._store.append([commit])

    def wait(self, after_seq: int, timeout: float) -> Head:
        """The head, once it is past `after_seq` or the time is up."""
        deadline, moved = time.monotonic() + timeout, threading.Event()
        with self.moved.heard(moved.set):
            while (head := self.head()).seq <= after_seq and moved.wait(deadline - time.monotonic()):
                moved.clear()
                if (fault := self.fault) and fault.code != "store_unreachable":
                    raise fault
        return head

    def restore(self, lines: Iterable[bytes]) -> Head:
        """Fill an empty store with these commits, or finish doing so."""
        from relay_events.log.restore import restore

        restore(lines, self._store, self.commits(), self.folder)
        (self.folder / _SIGNED).unlink(missing_ok=True)
        return self.sync()

    def signed_head(self) -> Head | None:
        """The last head that this machine signed. A store on NATS has the mirror for a witness instead."""
        with suppress(OSError, ValueError):
            seq, hash, position = (self.folder / _SIGNED).read_text().split()
            return Head(int(seq), hash, int(position))
        return None

    def remember_signed(self, head: Head) -> None:
        if not self.remote:
            with disk_errors(self.folder):
                (part := self.folder / f".{_SIGNED}").write_text(" ".join(map(str, head)))
                part.replace(self.folder / _SIGNED)

    def signed_but_gone(self) -> tuple[Head, str] | None:
        """The head that this machine signed and a sentence about it, if the log no longer holds it."""
        if (signed := self.signed_head()) is None or self._file.passes_through(signed):
            return None
        return signed, f"The log was rewritten or cut short: it lacks commit {signed.seq}, which this machine signed."

    def check_signed_head(self) -> None:
        """Refuse to vouch for a log that no longer holds what this machine signed."""
        if gone := self.signed_but_gone():
            advice = f"Run `relay audit verify`. If you put an older log back yourself, delete {self.folder / _SIGNED}."
            raise RelayError("log_rewritten", f"{gone[1]} {advice}")

    def close(self) -> None:
        self._store.close()
        self._file.close()

    def _watch(self) -> None:
        self._store.watch(self.moved.tell)
