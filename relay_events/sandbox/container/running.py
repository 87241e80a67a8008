"""Starts one run's container, ends it, and tells how it ended."""

import re
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from relay_events.sandbox import launcher
from relay_events.sandbox.container.engine import Engine
from relay_events.sandbox.container.lifeline import Lifeline
from relay_events.sandbox.wrapped import Wrapped

_DOES_NOT_LOAD = re.compile(r"error while loading shared|version `\w+_[\d.]+' not found|^sandbox: execvp", re.M)


class ContainerRun(Wrapped):
    """Stands for one container. Its process is the engine's client, and its streams are those of the run."""

    def __init__(
        self,
        argv: Sequence[str],
        engine: Engine,
        name: str,
        lifeline: Lifeline,
        memory_gb: float | None,
        lent_programs: list[Path],
    ) -> None:
        super().__init__(argv, engine.env, launcher.ERROR_PREFIX.encode())
        self._engine, self._name, self._lifeline = engine, name, lifeline
        self._memory_gb, self._lent = memory_gb, lent_programs
        self._complaints = lifeline.path.with_name("complaints")

    def start(self, cwd: Path) -> subprocess.Popen[bytes]:
        with self._complaints.open("wb") as file:
            process = subprocess.Popen(
                self.argv,
                cwd="/",
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.stdin, process.stdout, process.stderr = self._lifeline.open_streams()
        return process

    def ask_to_end(self) -> bool:
        self._lifeline.cut()
        return True

    def clear_up(self, returncode: int | None) -> None:
        self._lifeline.cut()
        if returncode is None or returncode < 0 or b"ended" not in self._lifeline.said():
            self._engine.remove(self._name)

    def exit_code(self, returncode: int) -> int:
        """Believe only the container: a client may exit with 0 for one that was removed before it had asked."""
        said = self._lifeline.said()
        return int(said[-1]) if said[-2:-1] == [b"ended"] else 128 + signal.SIGKILL

    def why_not_started(self, stderr: bytes) -> str | None:
        said = stderr.decode(errors="replace").strip()
        if b"started" not in self._lifeline.said():
            return (
                self._complaints.read_text(errors="replace").strip()[-1000:] or f"{self._engine.name} started nothing"
            )
        if self._lent and _DOES_NOT_LOAD.search(said):
            cause = f"the project's image has no {self._lent[-1].name}, and this machine's does not start there"
            return f"{cause} ({said.splitlines()[-1]}). Install it in the image"
        return super().why_not_started(stderr)

    def out_of_memory(self) -> str | None:
        if not (self._memory_gb and b"out_of_memory" in self._lifeline.said()):
            return None
        cause = f"The run was out of memory at {self._memory_gb:g} GB, and the kernel killed a process of it."
        return f"{cause} If it needs more, raise `memory_gb` under [container] in relay.toml."
