"""What the log's files have in common: private folders, and clear errors when the disk fails."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relay_events.errors import RelayError


def make_folder(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def flush_folder(folder: Path) -> None:
    """A new file's name survives a power cut only once its folder is on disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_once(path: Path, content: bytes) -> None:
    """Create a private file, whole or not at all. If another process was first, its content holds."""
    part = _written_beside(path, content)
    try:
        os.link(part, path)
    except FileExistsError:
        pass
    finally:
        part.unlink()


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Write a file whole or not at all, in place of any that is there."""
    part = _written_beside(path, content)
    part.chmod(mode)
    part.replace(path)


def _written_beside(path: Path, content: bytes) -> Path:
    make_folder(path.parent)
    part = path.with_name(f".{os.urandom(8).hex()}.part")
    with os.fdopen(os.open(part, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return part


@contextmanager
def disk_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise disk_error(path, error) from error


def disk_error(path: Path, cause: Exception) -> RelayError:
    full = getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if full or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL":
        return RelayError("disk_full", f"The disk that holds {path} is full. Free some space and try again.")
    return RelayError(
        "disk_error",
        f"Relay cannot use {path}: {cause}. Check the free space and permissions there, and try again.",
    )
