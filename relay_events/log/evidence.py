"""Large things, kept outside the log under their SHA-256, so that they can be erased without breaking the chain."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, Protocol

from relay_events.errors import Refused, RelayError
from relay_events.log.commit import digest
from relay_events.log.disk import disk_errors, flush_folder, make_folder


class BlobStore(Protocol):
    """Bytes by name."""

    def write(self, name: str, data: bytes) -> None: ...

    def read(self, name: str) -> bytes | None: ...

    def holds(self, name: str) -> bool: ...

    def remove(self, name: str) -> None: ...


class Evidence:
    def __init__(self, shelf: BlobStore, cached: BlobStore | None = None) -> None:
        """`cached` is a quicker way to the same things, for all but an audit."""
        self._source = shelf
        self._shelf = cached or shelf

    def put(self, data: bytes) -> str:
        """Store bytes that the caller has masked, and give their hash."""
        name = digest(data)
        self._shelf.write(name, data)
        return name

    def get(self, hash: str) -> bytes | None:
        data = self._shelf.read(_checked(hash))
        if data is not None and digest(data) != hash:
            raise RelayError(
                "evidence_altered",
                f"Evidence {hash} does not match its hash. Run `relay audit verify`, and restore it from a backup.",
            )
        return data

    def has(self, hash: str) -> bool:
        return self._shelf.holds(_checked(hash))

    def erase(self, hash: str) -> None:
        self._shelf.remove(_checked(hash))

    def inspect(self, hash: str) -> Literal["ok", "missing", "altered"]:
        data = self._source.read(_checked(hash))
        if data is None:
            return "missing"
        return "ok" if digest(data) == hash else "altered"


class Files:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, name: str, data: bytes) -> None:
        """Whole or not at all, and on disk before any commit can name it."""
        if self.read(name) == data:
            return
        path = self._path(name)
        draft = path.with_suffix(f".{os.urandom(8).hex()}.part")
        with disk_errors(self._folder):
            make_folder(self._folder)
            make_folder(path.parent)
            try:
                with draft.open("wb") as file:
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)
            flush_folder(path.parent)

    def read(self, name: str) -> bytes | None:
        with disk_errors(self._folder), suppress(FileNotFoundError):
            return self._path(name).read_bytes()
        return None

    def holds(self, name: str) -> bool:
        return self._path(name).is_file()

    def remove(self, name: str) -> None:
        """Drafts go too: a crash may have left one."""
        with disk_errors(self._folder):
            for path in self._path(name).parent.glob(f"{name}*"):
                path.unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        return self._folder / name[:2] / name


def _checked(hash: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", hash):
        raise Refused("bad_hash", f"{hash[:80]!r} is not an evidence hash. Give all 64 digits, in lower-case hex.")
    return hash
