"""Bubblewrap's mounts, as values that can be put in order."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Mount:
    at: Path
    arguments: tuple[str, ...]
    last: tuple[str, ...] = ()
    """Arguments that must wait until everything below has been mounted."""


def bind(path: Path, *, writable: bool = False, at: Path | None = None) -> Mount:
    at = at or path.resolve()
    return Mount(at, ("--bind-try" if writable else "--ro-bind-try", str(path.resolve()), str(at)))


def blank(folder: Path) -> Mount:
    """An empty, read-only folder in its place."""
    at = folder.resolve()
    return Mount(at, ("--tmpfs", str(at)), ("--remount-ro", str(at)))


def arguments(mounts: Iterable[Mount]) -> list[str]:
    """Outer paths first, so that the rule for the nearest path holds; for one path, the later rule."""
    ordered = sorted(mounts, key=lambda mount: len(mount.at.parts))
    topmost = {mount.at: mount for mount in ordered}
    return [
        *(word for mount in ordered for word in mount.arguments),
        *(word for mount in topmost.values() for word in mount.last),
    ]
