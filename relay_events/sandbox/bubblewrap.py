"""Confines a program on Linux: bubblewrap builds a root that holds only what the view shows."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from relay_events.sandbox import launcher, scratch
from relay_events.sandbox.access import Access
from relay_events.sandbox.caches import Placing
from relay_events.sandbox.network import Network
from relay_events.sandbox.view import View
from relay_events.sandbox.wrapped import Wrapped

_BASE = (
    *("--dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
)


class Bubblewrap:
    name = "bubblewrap"
    if_absent = "Install it, for example with `apt install bubblewrap` or `dnf install bubblewrap`."
    if_broken = "Allow user namespaces for it (AppArmor, or the container's settings)."

    def __init__(self) -> None:
        self.program = shutil.which("bwrap")

    def placing(self, store: Path) -> Placing:
        return "overlay" if _keeps_overlays(str(self.program), store) else "mount"

    def wrap(
        self,
        argv: Sequence[str],
        access: Access,
        env: Mapping[str, str],
        view: View,
        network: Network,
        cleanup: ExitStack,
    ) -> Wrapped:
        if (pairs := network.joined(view, cleanup)) or network.is_open:
            view.show(Path(launcher.FILE))
            argv = [os.path.realpath(sys.executable), "-IS", launcher.FILE, *pairs, "--", *argv]
        options = [*_BASE, *(() if network.is_open else ("--unshare-net",)), *_mounts(view, cleanup)]
        options += ["--chdir", str(access.cwd.resolve())]
        return Wrapped([str(self.program), *options, "--", *argv], env, b"bwrap: ")


def _mounts(view: View, cleanup: ExitStack) -> Iterator[str]:
    sealed = ["/"]
    for path, rule in view.rules():
        view.clear_the_way(path)
        at, source = str(path), str(rule.source or path)
        if rule.kind == "overlay":
            # Mounting empties the work folder, under any other mount that is being made with it.
            work = cleanup.enter_context(scratch.folder(Path(source).parent))
            yield from ("--overlay-src", at, "--overlay", source, str(work), at)
        elif rule.kind in ("read", "write"):
            yield from ("--bind-try" if rule.kind == "write" else "--ro-bind-try", source, at)
        elif path.is_dir():
            yield from ("--tmpfs", at)
            sealed += [at] if rule.kind == "hide" else []
        else:
            # Not /dev/null: a bound device cannot be opened, and tools fail on a file that they cannot read.
            (empty := scratch.root() / "empty").touch()
            yield from ("--ro-bind", str(empty), at)
    for link in view.links():
        view.clear_the_way(link)
        yield from ("--symlink", os.readlink(link), str(link))
    for at in sealed:
        yield from ("--remount-ro", at)


@cache
def _keeps_overlays(program: str, store: Path) -> bool:
    """Whether overlays work: they need bubblewrap 0.11, and a file system that can be their upper layer."""
    with scratch.folder(store) as lower, scratch.folder(store) as upper, scratch.folder(store) as work:
        overlay = ("--overlay-src", lower, "--overlay", upper, work, lower)
        command = [program, "--ro-bind", "/", "/", *_BASE, *map(str, overlay), "/bin/sh", "-c", ":"]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
