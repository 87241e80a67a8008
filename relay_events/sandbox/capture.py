"""Keeps a program's output within bounds."""

import re
from collections.abc import Callable

HEAD = 256 * 1024
TAIL = 768 * 1024
_LONGEST_LINE = 16 * 1024 * 1024
_KEY_EDGE = re.compile(rb"^.*-----(BEGIN|END) [A-Z ]*PRIVATE KEY.*\n?", re.MULTILINE)


class Capture:
    """Keeps head and tail, cut between lines and outside private keys: half a secret could not be masked."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._total = 0

    def add(self, chunk: bytes) -> None:
        self._total += len(chunk)
        self._kept += chunk
        if len(self._kept) > HEAD + 2 * TAIL:
            del self._kept[HEAD:-TAIL]

    def __bytes__(self) -> bytes:
        if self._total <= HEAD + TAIL:
            return bytes(self._kept)
        head = bytes(self._kept[: self._kept.rfind(b"\n", 0, HEAD) + 1])
        tail = bytes(self._kept[-TAIL:].partition(b"\n")[2])
        if (edges := list(_KEY_EDGE.finditer(head))) and edges[-1][1] == b"BEGIN":
            head = head[: edges[-1].start()]
        if (edge := _KEY_EDGE.search(tail)) and edge[1] == b"END":
            tail = tail[edge.end() :]
        return b"%b[... Relay cut %d bytes of output here ...]\n%b" % (head, self._total - len(head) - len(tail), tail)


class Lines:
    """Hands on whole lines as they arrive, without their newline. An endless line is cut short."""

    def __init__(self, on_line: Callable[[bytes], None]) -> None:
        self._on_line = on_line
        self._open = bytearray()

    def add(self, chunk: bytes) -> None:
        *whole, rest = chunk.split(b"\n")
        for part in whole:
            self._open += part
            self.flush()
        self._open += rest
        del self._open[_LONGEST_LINE:]

    def flush(self) -> None:
        if self._open:
            self._on_line(bytes(self._open))
            self._open.clear()
