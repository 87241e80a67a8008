"""File operations for folders that an agent has been in. None follows a symbolic link out."""

import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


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


def unlock(folder: Path) -> None:
    """Let its owner read and change a folder. Some tools leave their caches read-only."""
    mode = folder.stat().st_mode
    if mode & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)


def names_in(folder: Path) -> list[str]:
    """The names of what a folder holds."""
    unlock(folder)
    return os.listdir(folder)  # noqa: PTH208 - A Path for each costs more than the call.


def entries(folder: Path) -> list[Path]:
    """What a folder holds."""
    return [folder / name for name in sorted(names_in(folder))]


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
    """An unused name for a file or folder, from which it can be renamed to `beside`."""
    path = beside.with_name(f"relay-{os.getpid()}-{uuid.uuid4().hex}.tmp")
    try:
        yield path
    finally:
        delete(path)


def scratches_in(folder: Path) -> dict[Path, int]:
    """What lies there under a name from `scratch`, each with the id of the process that made it."""
    named = ((path, re.fullmatch(r"relay-(\d+)-\w{32}\.tmp(\.lock)?", path.name)) for path in folder.glob("relay-*"))
    return {path: int(found[1]) for path, found in named if found}


@contextmanager
def scratch_copy(original: Path) -> Iterator[Path]:
    """Like `scratch`, and it starts as a copy of the file, if there is one."""
    with scratch(original) as path:
        with suppress(FileNotFoundError):
            shutil.copy2(original, path)
        yield path


@cache
def abilities(folder: Path) -> tuple[str, ...]:
    """Git's settings for the disk that holds this folder. The repository's own describe the person's checkout."""
    folder.mkdir(parents=True, exist_ok=True)
    with scratch(folder / "probe") as probe:
        probe.touch(0o600)
        plain = probe.stat().st_mode
        with suppress(OSError):
            probe.chmod(0o700)
        keeps_modes, ignores_case = probe.stat().st_mode != plain, probe.with_name(probe.name.upper()).exists()
    return f"core.fileMode={keeps_modes}", f"core.ignoreCase={ignores_case}"


def put(target: Path, content: bytes | Path) -> None:
    """Replace `target` at one stroke. A copy keeps its time, by which git knows how far to trust an index."""
    if _holds(target, content):
        return
    with scratch(target) as draft:
        if isinstance(content, Path):
            shutil.copy2(content, draft)
        else:
            draft.write_bytes(content)
        if is_folder(target):
            delete(target)
        draft.replace(target)


def read(path: Path) -> bytes:
    """A file's content, or nothing if it is not there."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def load(kind: Callable[..., T], path: Path) -> T | None:
    """The dataclass that `store` wrote there, if there is a whole one."""
    try:
        return kind(**json.loads(read(path)))
    except ValueError:
        return None


def store(path: Path, record: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    put(path, json.dumps(asdict(record)).encode())


def delete_below(root: Path, name: str) -> None:
    """Delete a file, and the folders that this empties."""
    if all(is_folder(root / parent) for parent in parents(name)) and is_file_or_link(root / name):
        (root / name).unlink()
        with suppress(OSError):
            for parent in reversed(parents(name)):
                (root / parent).rmdir()


def files_below(folder: Path) -> list[str]:
    """The files and links in a folder and its folders."""
    paths = (Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return sorted(path.relative_to(folder).as_posix() for path in paths if is_file_or_link(path))


def copy_files(source: Path, target: Path, names: Iterable[str]) -> None:
    """Copy files and links to the same paths below `target`, in place of whatever is in their way."""
    for name in (name for name in names if is_file_or_link(source / name)):
        for folder in ("", *parents(name)):
            make_folder(target / folder)
        delete(target / name)
        shutil.copy2(source / name, target / name, follow_symlinks=False)


def start_of(path: Path, size: int) -> bytes:
    """A plain file's first bytes, and nothing for anything else."""
    with suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as file:
                return file.read(size)
    return b""


def is_blob(path: Path, blob: str) -> bool:
    """Whether the file's very bytes have this id in git."""
    digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() == blob


def same_content(one: Path, other: Path) -> bool:
    with one.open("rb") as first, other.open("rb") as second:
        return hashlib.file_digest(first, "sha256").digest() == hashlib.file_digest(second, "sha256").digest()


def _holds(path: Path, content: bytes | Path) -> bool:
    with suppress(OSError):
        found = path.lstat()
        if isinstance(content, Path):
            return found.st_mtime_ns == content.stat().st_mtime_ns and _holds(path, content.read_bytes())
        return stat.S_ISREG(found.st_mode) and found.st_size == len(content) and path.read_bytes() == content
    return False
