"""Confines a program with bubblewrap: it reads the machine, less what is hidden, and writes only where it is told."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from relay_events.errors import Refused
from relay_events.process import caches, credentials, mounts, scratch
from relay_events.process.mounts import Mount, bind, blank

_BASE = (
    *("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
)
_TMP = Path("/tmp")
_THROWAWAY_TMP = ("--overlay-src", str(_TMP), "--tmp-overlay", str(_TMP))


@dataclass(frozen=True)
class Access:
    """What one run may touch. `readable` and `also_writable` show a path even below a hidden one."""

    cwd: Path
    writable: bool
    readable: tuple[Path, ...] = ()
    also_writable: tuple[Path, ...] = ()
    network: bool = True
    hidden: tuple[Path, ...] = ()
    stand_ins: Mapping[Path, Path] = field(default_factory=dict)
    """Folders, each with the one that the run finds, and may write, in its place."""


class Sandbox:
    def __init__(
        self, mode: Literal["auto", "required", "off"], hidden: Sequence[Path] = (), caches: Path | None = None
    ) -> None:
        """`caches` is where lanes' tool caches are kept; by default, among the temporary files."""
        self._hidden = tuple(hidden)
        self._caches = caches
        self._program = shutil.which("bwrap") or ""
        self.why_not = 'The sandbox is switched off by sandbox = "off".' if mode == "off" else _fault(self._program)
        self.active = self.why_not is None
        if mode == "required" and not self.active:
            raise Refused("no_sandbox", f'{self.why_not} To work without a sandbox, set sandbox = "auto".')

    def wrap(self, argv: Sequence[str], access: Access, temp: Path, env: Mapping[str, str]) -> list[str]:
        """The command line that runs `argv` confined, if the sandbox is active."""
        if not self.active:
            return list(argv)
        network = () if access.network else ("--unshare-net",)
        layout = mounts.arguments(self._mounts(access, temp, env))
        return [self._program, *_BASE, *network, *layout, "--chdir", str(access.cwd.resolve()), "--", *argv]

    def _mounts(self, access: Access, temp: Path, env: Mapping[str, str]) -> Iterator[Mount]:
        cwd, home = access.cwd.resolve(), credentials.home(env)
        store = (self._caches or scratch.root() / "caches").resolve()
        store.mkdir(parents=True, exist_ok=True)
        if _refusal(self._program, *_THROWAWAY_TMP) is None:
            # Many programs ignore TMPDIR. They may write to /tmp in vain, but not beside the project.
            yield Mount(_TMP, _THROWAWAY_TMP)
            project = [path.resolve() for path in (cwd, home, *access.readable, *self._hidden)]
            yield from {bind(Path(*path.parts[:3])) for path in project if _TMP in path.parents}
        yield from caches.mounts(store, cwd, env, home, overlays=_keeps_overlays(self._program, store))
        known = {*credentials.stores(home), *credentials.stores(Path.home())}
        yield from _hide({*known, *self._hidden, *access.hidden, scratch.root(), store})
        yield from (bind(real, writable=True, at=seen.resolve()) for seen, real in access.stand_ins.items())
        for writable, paths in ((False, access.readable), (True, (temp, *access.also_writable))):
            for path in paths:
                # A stand-in lacks the folder's links, so what one led to takes its place.
                at = path.parent.resolve() / path.name if path.parent in access.stand_ins else None
                yield bind(path, writable=writable, at=at)
        yield bind(cwd, writable=access.writable)
        if not (cwd / ".git").is_symlink():
            yield bind(cwd / ".git")


def _hide(paths: set[Path]) -> Iterator[Mount]:
    # Not /dev/null: a bound device cannot be opened, and tools fail on a file that they cannot read.
    empty = scratch.root() / "empty"
    empty.touch()
    present = {path.resolve() for path in paths if os.access(path, os.F_OK)}
    for path in present:
        yield blank(path) if path.is_dir() else bind(empty, at=path)


def _fault(program: str) -> str | None:
    if sys.platform != "linux":
        return "The sandbox needs bubblewrap, which runs only on Linux. Run Relay on Linux or in a Linux VM."
    if not program:
        return "bubblewrap is not installed. Install it, for example with `apt install bubblewrap`."
    if refusal := _refusal(program):
        return f"bubblewrap cannot run here ({refusal}). Allow user namespaces for it (AppArmor, or the container)."
    return None


@cache
def _refusal(program: str, *arguments: str) -> str | None:
    """What bubblewrap says against these arguments on this machine, if anything."""
    try:
        done = subprocess.run([program, *_BASE, *arguments, "/bin/sh", "-c", ":"], capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (done.stderr.decode(errors="replace").strip() or "no message") if done.returncode else None


@cache
def _keeps_overlays(program: str, store: Path) -> bool:
    """Needs bubblewrap 0.11, and a file system that can be an overlay's upper layer."""
    with scratch.folder(store) as lower, scratch.folder(store) as upper, scratch.folder(store) as work:
        return _refusal(program, "--overlay-src", str(lower), "--overlay", str(upper), str(work), str(lower)) is None
