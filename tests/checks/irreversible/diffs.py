"""Scans a change to a repository that is held in memory."""

from collections.abc import Iterable
from posixpath import dirname

from relay_events.checks.irreversible.scan import Scan, scan
from relay_events.diff import FileChange


class Stored:
    def __init__(self, files: dict[str, str]) -> None:
        self.files = files

    def paths(self, folder: str, *, deep: bool) -> list[str]:
        below = f"{folder}/".lstrip("/")
        return [path for path in self.files if (path.startswith(below) if deep else dirname(path) == folder)]

    def read(self, paths: Iterable[str]) -> dict[str, bytes]:
        return {path: self.files[path].encode() for path in paths if path in self.files}


def scanned(base: dict[str, str], written: dict[str, str | None]) -> Scan:
    """None deletes a file."""
    changes = [
        FileChange(path, base[path].encode() if path in base else None, None if text is None else text.encode())
        for path, text in written.items()
    ]
    return scan(changes, tree=Stored(base))


def said(base: dict[str, str], written: dict[str, str | None]) -> str:
    return "\n".join(loss.message for loss in scanned(base, written).losses)
