"""One SQLite file that many threads and processes share, and that may be damaged or deleted under them."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from relay_events.errors import Refused, RelayError
from relay_events.log.disk import disk_error, disk_errors, make_folder

BUSY_SECONDS = 120
_SIDE_FILES = ("-wal", "-shm")
# SQLITE_ERROR is what a missing table or column gives.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


class Damaged(RelayError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            "log_damaged",
            f"The log in {path} is damaged: {cause}. Relay has left it as it is. "
            "Put back a copy from a backup, or move it away and run `relay audit import` on a bundle.",
        )
        self.path = path


class SharedFile:
    """`with file as connection` takes this thread's turn, and makes a RelayError of any failure of the file."""

    def __init__(self, path: Path, schema: Callable[[], str], *, durable: bool) -> None:
        self.path, self._name = path, os.fsencode(path)
        self.turn = threading.RLock()
        self._schema = schema
        self._durable = durable
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._closed = False

    def __enter__(self) -> sqlite3.Connection:
        self.turn.acquire()
        try:
            if self._connection is None:
                self._connection = self._connect()
            # SQLite would go on writing to a deleted file, and lose it all on closing.
            if self._inode_now() != self._inode:
                raise Damaged(self.path, "the file was deleted or replaced while in use")
        except BaseException as error:
            self.__exit__(None, error, None)
            raise
        return self._connection

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.turn.release()
        if isinstance(error, (OSError, sqlite3.DatabaseError)):
            if (name := getattr(error, "sqlite_errorname", "")) == "SQLITE_CONSTRAINT_TRIGGER":
                raise Refused("log_moved", str(error)) from error
            if name.startswith(_DAMAGE):
                raise Damaged(self.path, error) from error
            raise disk_error(self.path, error) from error

    def start_afresh(self, *, keep: bool) -> None:
        """Move the damaged file aside, or delete it, unless another process has already done so."""
        with disk_errors(self.path), self.turn, self._alone():
            if self._inode_now() == self._inode:
                kept = f"{self.path}.damaged-{time.time_ns()}"
                for suffix in ("", *_SIDE_FILES):
                    if keep and (file := Path(f"{self.path}{suffix}")).exists():
                        file.rename(kept + suffix)
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            self._disconnect()

    def close(self) -> None:
        """For good, so that a thread which is still watching the file does not open or make it again."""
        with self.turn:
            self._closed = True
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = self._inode = None

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise RelayError("closed", "Relay is stopping. Start it again, and try once more.")
        with self._alone():
            if not self._durable and not self.path.exists():
                for suffix in _SIDE_FILES:
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            connection = sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            self._inode = self._inode_now()
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
                connection.execute(f"PRAGMA fullfsync = {self._durable}")
                if not self._durable:
                    # Checkpoints are all that such a file flushes. At 4 MB each, they took a sixth of a rebuild.
                    connection.execute("PRAGMA wal_autocheckpoint = 8000")
                if connection.execute("PRAGMA user_version").fetchone() == (0,):
                    connection.executescript(f"BEGIN IMMEDIATE; {self._schema()}; PRAGMA user_version = 1; COMMIT")
            except sqlite3.Error:
                connection.close()
                raise
            return connection

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """SQLite's own locks cover neither the switch to WAL nor moving the file."""
        make_folder(self.path.parent)
        with self.path.with_suffix(".lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _inode_now(self) -> int | None:
        try:
            return os.stat(self._name).st_ino  # noqa: PTH116
        except FileNotFoundError:
            return None
