"""Opens compressed files, so that a secret in a backup or a bundle is found like any other."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

MOST_BYTES = 20_000_000
_STREAMS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_BROKEN = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def unpacked(content: bytes) -> bytes | None:
    """The start of what the file holds, as far as it can be read. None for a file that is not compressed."""
    whole = bytearray()
    with suppress(*_BROKEN):
        for member in _members(content):
            with member:
                while len(whole) < MOST_BYTES and (piece := member.read(1 << 16)):
                    whole += piece
            whole += b"\n"
    return bytes(whole) or None


def _members(content: bytes) -> Iterator[IO[bytes]]:
    if content.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            yield from map(archive.open, archive.infolist())
    elif start := next(filter(content.startswith, _STREAMS), None):
        yield _STREAMS[start](io.BytesIO(content))
