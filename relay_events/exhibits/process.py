"""Has charts and diagrams drawn in a process of their own, within limits, and with none of Relay's environment."""

import base64
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from relay_events.exhibits.drawing import Undrawable
from relay_events.extras import not_installed

MOST_SECONDS = 30
"""Of the processor's time, so that a busy machine refuses nothing that an idle one draws."""
LONGEST_WAIT = 180
MOST_MEMORY = 1_000_000_000
MOST_BYTES = 50_000_000
LIBRARIES = ("vl_convert", "pygraphviz")
_LOOK_SECONDS = 0.05


class NoExtra(Undrawable):
    """No agent can mend this."""


class Drawn(NamedTuple):
    """A `Drawing` as JSON, and as a PNG."""

    drawing: bytes
    picture: bytes


def draw_all(sources: Sequence[tuple[str, str]]) -> list[Drawn | Undrawable]:
    """Draw each kind and source. The limits are for all of them together."""
    if not sources:
        return []
    if not all(map(find_spec, LIBRARIES)):
        return [NoExtra(not_installed("charts"))] * len(sources)
    with TemporaryDirectory(prefix="relay-drawing-") as folder:
        given, printed = Path(folder, "given"), Path(folder, "printed")
        given.write_text(json.dumps(sources))
        command = (sys.executable, "-P", "-m", "relay_events.exhibits.draw", str(MOST_SECONDS))
        with given.open() as stdin, printed.open("w") as stdout:
            process = subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, cwd=folder, env=_environment(folder)
            )
        try:
            cause = _watch(process, printed)
        finally:
            process.kill()
            process.wait()
        with printed.open("rb") as lines:
            results = [_result(line) for line in lines.read(MOST_BYTES).split(b"\n")[:-1]]
    return results + [Undrawable(cause)] * (len(sources) - len(results))


def _environment(folder: str) -> dict[str, str]:
    """Dates are drawn in UTC, as they are written. With `SERVER_NAME`, Graphviz itself refuses to load a file."""
    modules = os.pathsep.join(path for path in sys.path if Path(path).is_absolute())
    for_fonts = {name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME") if name in os.environ}
    return for_fonts | {"PYTHONPATH": modules, "TMPDIR": folder, "TZ": "UTC", "SERVER_NAME": "relay", "NO_COLOR": "1"}


def _watch(process: subprocess.Popen[bytes], printed: Path) -> str:
    """Wait until it ends or breaks a limit, and give the cause for whatever it has not drawn by then."""
    deadline = time.monotonic() + LONGEST_WAIT
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_LOOK_SECONDS)
        if printed.stat().st_size > MOST_BYTES:
            return f"the drawings come to more than {MOST_BYTES:,} bytes"
        if process.returncode is not None:
            return f"the library crashed on it, with exit code {process.returncode}"
        if time.monotonic() > deadline:
            return f"drawing had not ended after {LONGEST_WAIT} seconds"
        with suppress(psutil.NoSuchProcess):
            running = psutil.Process(process.pid)
            if sum(running.cpu_times()[:2]) > MOST_SECONDS:
                return f"drawing took more than {MOST_SECONDS} seconds of processor time: show less"
            if running.memory_info().rss > MOST_MEMORY:
                return f"drawing took more than {MOST_MEMORY // 1_000_000:,} MB of memory: show less"


def _result(line: bytes) -> Drawn | Undrawable:
    result = json.loads(line)
    if "cause" in result:
        return Undrawable(result["cause"])
    return Drawn(result["drawing"].encode(), base64.b64decode(result["picture"]))
