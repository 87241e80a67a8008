"""The stored form of a footprint, which docs/provenance.md describes. Every format stays readable for ever."""

import json
import struct
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple

from relay_events.errors import RelayError
from relay_events.provenance.fingerprints import GAP, LinePrint

FORMAT = 1
CONTEXT = 3
"""Lines with tokens that are fingerprinted on each side of the lane's own."""
SOME_STEP = 0
"""In place of a step's number: the lane wrote the line, but more than one of its steps may have."""

_LINE = struct.Struct(">QQIIBBB")
"""One line of `prints`: the fields of `LinePrint` in order, as 27 bytes of big-endian unsigned numbers.

A hash is 8 bytes of BLAKE2b, modulo 2**61 - 1. `essence` is a polynomial of the tokens' hashes, and `opening` the top
32 bits of the hash of the statement's next eight tokens. Both leave out those that a formatter may drop.
"""


class Credit(NamedTuple):
    step: int
    requirements: tuple[int, ...]
    decisions: tuple[str, ...]


@dataclass(frozen=True)
class FilePrint:
    """One file of a footprint. `stored` is its JSON; the rest is decoded on demand, with lines from 0."""

    stored: Mapping[str, Any]

    @classmethod
    def of(cls, path: str, blob: str, lines: list[LinePrint], credits: Mapping[int, Credit]) -> "FilePrint":
        written = [
            {"start": span.start + 1, "end": span.stop, **{k: v for k, v in credit._asdict().items() if v != ()}}
            for credit, group in groupby(sorted(credits), credits.__getitem__)
            for span in spans(group)
        ]
        shown = set(credits)
        for span in spans(credits):
            for outwards in (range(span.start - 1, -1, -1), range(span.stop, len(lines))):
                left = CONTEXT
                for number in outwards:
                    shown.add(number)
                    if not (left := left - (lines[number].size > 0)):
                        break
        excerpts = [
            {"start": span.start + 1, "prints": b64encode(b"".join(_LINE.pack(*lines[n]) for n in span)).decode()}
            for span in spans(shown)
        ]
        return cls({"path": path, "blob": blob, "length": len(lines), "written": written, "excerpts": excerpts})

    @property
    def path(self) -> str:
        return str(self.stored["path"])

    @property
    def blob(self) -> str:
        return str(self.stored["blob"])

    @cached_property
    def credits(self) -> dict[int, Credit]:
        return {
            number: Credit(run["step"], tuple(run.get("requirements", ())), tuple(run.get("decisions", ())))
            for run in self.stored["written"]
            for number in range(run["start"] - 1, run["end"])
        }

    @cached_property
    def lines(self) -> list[LinePrint]:
        """The landed file, with a gap for each line that is in no excerpt."""
        lines = [GAP] * int(self.stored["length"])
        for excerpt in self.stored["excerpts"]:
            for number, fields in enumerate(_LINE.iter_unpack(b64decode(excerpt["prints"])), excerpt["start"] - 1):
                lines[number] = LinePrint(*fields)
        return lines

    @property
    def own_lines(self) -> list[LinePrint]:
        return [self.lines[number] for number in self.credits]


@dataclass(frozen=True)
class Footprint:
    parent: str
    commit: str
    started: int
    """When the lane's first step was written, in seconds since 1970."""
    files: tuple[FilePrint, ...]
    renamed: tuple[tuple[str, str], ...] = ()
    """The old and new path of each file that the lane renamed, or the base did while the lane was under way."""

    def encode(self) -> bytes:
        head = {"format": FORMAT, "parent": self.parent, "commit": self.commit, "started": self.started}
        rest = {"files": [file.stored for file in self.files], **({"renamed": self.renamed} if self.renamed else {})}
        return json.dumps({**head, **rest}, separators=(",", ":")).encode()

    @classmethod
    def decode(cls, blob: bytes) -> "Footprint":
        try:
            stored = json.loads(blob)
            if stored["format"] > FORMAT:
                raise RelayError("newer_footprint", "A newer Relay recorded this landing's lines. Upgrade Relay.")
            files = tuple(FilePrint(file) for file in stored["files"])
            renamed = tuple((str(old), str(new)) for old, new in stored.get("renamed", ()))
            return cls(stored["parent"], stored["commit"], stored["started"], files, renamed)
        except (ValueError, KeyError, TypeError):
            raise RelayError(
                "bad_footprint", "A landing's record of lines is damaged. Run `relay audit verify`."
            ) from None


def spans(numbers: Iterable[int]) -> list[range]:
    """The numbers as the fewest ranges."""
    found: list[range] = []
    for number in sorted(set(numbers)):
        if found and found[-1].stop == number:
            found[-1] = range(found[-1].start, number + 1)
        else:
            found.append(range(number, number + 1))
    return found
