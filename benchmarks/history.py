"""Makes a repository and a log of whole lanes, of any size. Run: python -m benchmarks.history FOLDER EVENTS

`relay` then works in FOLDER/shop, with RELAY_HOME=FOLDER/state.
"""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, cast

from benchmarks.whole_lane import Built, Happening, whole_lane
from relay_events.aggregates.base import RELAY
from relay_events.aggregates.project import RunnerStarted
from relay_events.log.commit import EMPTY, Commit, Entry, compose, digest
from relay_events.log.sqlite.store import LocalStore
from relay_events.provenance.document import Credit, FilePrint, Footprint
from relay_events.provenance.fingerprints import FileVersion
from relay_events.provenance.tokens import PYTHON

PROJECT = "history"
SETTINGS = f"""\
project = "{PROJECT}"
base = "main"

[checks]
test = "true"

[agents.default]
use = "command"
command = ["true"]
"""
_LANES_PER_FILE, _FILES_PER_FOLDER, _COMMITS_PER_WRITE = 10, 50, 5000
_START = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class History:
    """`root` is the checkout, and `home` the RELAY_HOME."""

    root: Path
    home: Path
    events: int
    lanes: int


def line_of(lane: int) -> tuple[str, int]:
    """A line that this lane wrote because of its decision."""
    file, place = divmod(lane - 1, _LANES_PER_FILE)
    return f"shop/part{file // _FILES_PER_FOLDER}/prices{file}.py", 5 * place + 3


def generate(folder: Path, events: int) -> History:
    """Lanes land until the log has at least that many events. No projection is built yet."""
    root, home = folder / "shop", folder / "state"
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    importing = ["git", "-C", str(root), "fast-import", "--quiet"]
    with (
        closing(_Log(home / PROJECT / "local")) as log,
        subprocess.Popen(importing, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        git, lane, text = _Import(cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)), 0, ""
        parent = git.commit("Start", "relay.toml", SETTINGS, log.now)[0]
        log_id = log.append([("project:this", RELAY, RunnerStarted(epoch=1, host="server", base="main"))], []).id
        while log.head.position < events:
            lane += 1
            path, line = line_of(lane)
            text = (text if line > 3 else "") + _function(lane)
            trailers = f"Relay-Lane: {lane}\nRelay-Log: {log_id}:{log.head.seq}:{log.head.hash}"
            commit, tree, blob = git.commit(f"Price product {lane}\n\n{trailers}\n", path, text, log.now)
            credits = {n: Credit(1, (1,), (f"D{lane}",) if n == line - 1 else ()) for n in range(line - 3, line + 2)}
            file = FilePrint.of(path, blob, FileVersion(blob, text.encode(), PYTHON).lines, credits)
            footprint = log.keep(Footprint(parent, commit, int(log.now.timestamp()), (file,)).encode())
            for happenings in whole_lane(Built(lane, path, line, parent, commit, tree, footprint), log.now, log.keep):
                log.append(happenings, [lane])
            parent = commit
    subprocess.run(["git", "-C", root, "checkout", "-q", "-f", "main"], check=True)
    return History(root, home, log.head.position, lane)


def _function(lane: int) -> str:
    return (
        f"def price_of_product_{lane}(quantity):\n"
        f"    subtotal = quantity * unit_price({lane})\n"
        f"    return round_half_up(subtotal, places=2, product={lane})\n\n\n"
    )


class _Log:
    """Writes the local store's files in bulk, without flushing each to disk."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._store = folder, LocalStore(folder / "log.sqlite", durable=False)
        self._waiting: list[Commit] = []
        self._versions: dict[str, int] = {}
        self.head, self.now = EMPTY, _START

    def append(self, happenings: Sequence[Happening], lanes: list[int]) -> Commit:
        self.now += timedelta(seconds=30)
        at, entries = self.now.isoformat(timespec="microseconds").replace("+00:00", "Z"), list[Entry]()
        for position, (stream, actor, event) in enumerate(happenings, self.head.position + 1):
            self._versions[stream] = self._versions.get(stream, 0) + 1
            entries.append(
                Entry(
                    position=position,
                    stream=stream,
                    index=self._versions[stream],
                    type=event.type,
                    version=event.schema_version,
                    at=at,
                    actor=actor.model_dump(),
                    lanes=lanes,
                    data=event.model_dump(mode="json"),
                )
            )
        commit = compose(self.head, entries, None)
        self.head = commit.head
        self._waiting.append(commit)
        if len(self._waiting) == _COMMITS_PER_WRITE:
            self._write()
        return commit

    def keep(self, data: bytes) -> str:
        name = digest(data)
        path = self._folder / "evidence" / name[:2] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        return name

    def close(self) -> None:
        self._write()
        self._store.close()

    def _write(self) -> None:
        if self._waiting and not self._store.append(self._waiting):
            sys.exit(f"{self._folder} holds a log already. Name a new folder.")
        self._waiting = []


@dataclass
class _Import:
    """A conversation with `git fast-import`."""

    ask: IO[bytes]
    hear: IO[bytes]

    def commit(self, message: str, path: str, text: str, now: datetime) -> tuple[str, str, str]:
        """The ids of the commit, its tree and the file. All text is ASCII, so characters count as bytes."""
        self.ask.write(
            f"commit refs/heads/main\nmark :1\ncommitter Author <author@example.com> {now.timestamp():.0f} +0000\n"
            f"data {len(message)}\n{message}\nM 100644 inline {path}\ndata {len(text)}\n{text}\n\n"
            f'get-mark :1\nls :1 ""\nls :1 {path}\n'.encode()
        )
        self.ask.flush()
        commit, tree, blob = (self.hear.readline().decode().split() for _ in range(3))
        return commit[0], tree[2], blob[2]


if __name__ == "__main__":
    if len(sys.argv) != 3 or not sys.argv[2].isdecimal():
        sys.exit(__doc__)
    made = generate(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
    print(f"{made.events:,} events in {made.lanes:,} lanes. Use: cd {made.root} && RELAY_HOME={made.home} relay lanes")
