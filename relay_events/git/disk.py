"""File operations for folders that an agent has been in. None follows a symbolic link out."""

import shutil
import stat
import uuid
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def is_folder(path: Path) -> bool:
    """A real folder, not a link to one."""
    return not path.is_symlink() and path.is_dir()


def is_file_or_link(path: Path) -> bool:
    """Something that git can store."""
    return path.is_symlink() or path.is_file()


def parents(name: str) -> list[str]:
    """The folders above a relative path, outermost first."""
    parts = name.split("/")
    return ["/".join(parts[:depth]) for depth in range(1, len(parts))]


def entries(folder: Path) -> list[Path]:
    """What a folder holds. It is unlocked first: some tools leave their caches read-only."""
    mode = folder.stat().st_mode
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)
    return sorted(folder.iterdir())


def delete(path: Path) -> None:
    """Remove whatever is there."""
    with suppress(FileNotFoundError):
        if is_folder(path):
            for entry in entries(path):
                delete(entry)
            path.rmdir()
        else:
            path.unlink()


def make_folder(path: Path) -> None:
    """Have a real folder there, in place of anything else."""
    if not is_folder(path):
        delete(path)
        path.mkdir(parents=True, exist_ok=True)


@contextmanager
def scratch(beside: Path) -> Iterator[Path]:
    """An unused name, from which a file can be renamed to `beside`."""
    path = beside.with_name(f"relay-{uuid.uuid4().hex}.tmp")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def put(target: Path, content: bytes | Path) -> None:
    """Replace `target` at one stroke. A copy keeps its time, by which git knows how far to trust an index."""
    if isinstance(content, bytes) and _holds(target, content):
        return
    with scratch(target) as draft:
        if isinstance(content, Path):
            shutil.copy2(content, draft)
        else:
            draft.write_bytes(content)
        if is_folder(target):
            delete(target)
        draft.replace(target)


def prune(folder: Path, files: Container[str], spared: Callable[[str], bool], prefix: str = "") -> None:
    """Delete all but the given files and whatever is spared."""
    for entry in entries(folder):
        name = prefix + entry.name
        if is_folder(entry) and not spared(name):
            prune(entry, files, spared, f"{name}/")
            if not any(entry.iterdir()):
                entry.rmdir()
        elif not (name in files and is_file_or_link(entry)) and not spared(name):
            entry.unlink()


def _holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        found = path.lstat()
        return stat.S_ISREG(found.st_mode) and found.st_size == len(content) and path.read_bytes() == content
    return False
