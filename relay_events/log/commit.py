"""The stored format: a commit is one line of JSON that names the hash of the line before it."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from pydantic_core import from_json

from relay_events.errors import Refused, RelayError

FORMAT = 1
# Leaves room for headers within the 1 MiB that a NATS server takes by default.
MAX_BYTES = 1_000_000


class Head(NamedTuple):
    """The end of a log: its last commit's number and hash, and its last event's position."""

    seq: int
    hash: str
    position: int


EMPTY = Head(0, "0" * 64, 0)


class Entry(TypedDict):
    """One stored event. `index` is its aggregate's version, and `version` its schema's."""

    position: int
    stream: str
    index: int
    type: str
    version: int
    at: str
    actor: dict[str, Any]
    lanes: list[int]
    data: dict[str, Any]


class Commit(NamedTuple):
    seq: int
    prev: str
    id: str
    key: str | None
    events: list[Entry]
    hash: str
    raw: bytes

    @property
    def head(self) -> Head:
        """The head of a log that ends with this commit."""
        return Head(self.seq, self.hash, self.events[-1]["position"])

    def follows(self, head: Head) -> bool:
        return self.seq == head.seq + 1 and self.prev == head.hash and self.events[0]["position"] == head.position + 1


_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
# Some readers split lines at the first three, and a lone surrogate has no UTF-8 form.
_AWKWARD = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


def digest(raw: bytes) -> str:
    return hashlib.sha256(raw).hexdigest()


def storable(text: str) -> str:
    """The text as the log holds it: a lone surrogate, as in an odd file name, is spelt out."""
    return text.encode(errors="backslashreplace").decode()


def compose(head: Head, events: Sequence[Entry], key: str | None) -> Commit:
    """The commit that follows `head`. Its random id makes its bytes unlike any other attempt's."""
    fields = {
        "format": FORMAT,
        "seq": head.seq + 1,
        "prev": head.hash,
        "id": os.urandom(16).hex(),
        "key": key,
        "events": events,
    }
    return parse(check_size(to_line(fields)))


def to_line(fields: Mapping[str, Any]) -> bytes:
    line = _to_json(fields)
    if not line.isascii():
        line = _AWKWARD.sub(lambda found: json.dumps(storable(found[0]))[1:-1], line)
    return line.encode()


def check_size(raw: bytes) -> bytes:
    if len(raw) > MAX_BYTES:
        raise Refused(
            "commit_too_large",
            f"This would add {len(raw):,} bytes to the log at once, and the limit is {MAX_BYTES:,}. "
            "Nothing was stored: shorten the text or send it in parts.",
        )
    return raw


def parse(raw: bytes) -> Commit:
    try:
        fields = from_json(raw)
        if fields["format"] > FORMAT:
            raise RelayError(
                "upgrade_needed",
                f"The log holds a commit in format {fields['format']}, and this Relay reads up to format {FORMAT}. "
                "Upgrade Relay.",
            )
        commit = Commit(fields["seq"], fields["prev"], fields["id"], fields["key"], fields["events"], digest(raw), raw)
        if fields["format"] == FORMAT and b"\n" not in raw and _well_formed(commit):
            return commit
    except (ValueError, LookupError, TypeError):
        pass
    raise RelayError(
        "bad_commit",
        f"The log holds something that is not a commit ({raw[:40]!r}). "
        "Run `relay audit verify` to find it, and restore the log from a backup.",
    )


def chain(lines: Iterable[bytes], head: Head, broken: Callable[[Head], RelayError]) -> Iterator[Commit]:
    """Parse the commits that come after `head`. `broken` makes the error for one that does not follow."""
    for commit in map(parse, lines):
        if not commit.follows(head):
            raise broken(head)
        head = commit.head
        yield commit


def _well_formed(commit: Commit) -> bool:
    key = "" if commit.key is None else commit.key
    if not (type(commit.seq) is int and type(commit.prev) is type(commit.id) is type(key) is str):
        return False
    for position, e in enumerate(commit.events, commit.events[0]["position"]):
        if not (
            e["position"] == position
            and type(e["position"]) is type(e["index"]) is type(e["version"]) is int
            and type(e["stream"]) is type(e["type"]) is type(e["at"]) is str
            and type(e["actor"]) is type(e["data"]) is dict
            and type(e["lanes"]) is list
        ):
            return False
    return True
