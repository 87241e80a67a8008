"""Holds a run's command line as a backend has wrapped it, and what only that backend can tell of the run."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from relay_events.sandbox import launcher


@dataclass
class Wrapped:
    """A command line and environment that are ready to start. `error_prefix` begins the wrapper's own complaints."""

    argv: Sequence[str]
    env: Mapping[str, str]
    error_prefix: bytes | None = None

    def start(self, cwd: Path) -> subprocess.Popen[bytes]:
        """Start it in a session of its own, with a pipe for each of the run's streams."""
        pipe = subprocess.PIPE
        return subprocess.Popen(
            self.argv, cwd=cwd, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )

    def ask_to_end(self) -> bool:
        """Ask the wrapper to end the run and clear up, and say whether it will. If not, it is ended by signals."""
        return False

    def clear_up(self, returncode: int | None) -> None:
        """Remove what the wrapper may have left. It has a `returncode` if it ended by itself."""

    def exit_code(self, returncode: int) -> int:
        """The program's own, from the wrapper's. A shell and bubblewrap both report a signal as 128 plus its number."""
        return returncode if returncode >= 0 else 128 - returncode

    def why_not_started(self, stderr: bytes) -> str | None:
        """Of a run that failed with no output: the cause, if it never got as far as its program."""
        ours = self.error_prefix and stderr.startswith((self.error_prefix, launcher.ERROR_PREFIX.encode()))
        return stderr.decode(errors="replace").strip() if ours else None

    def out_of_memory(self) -> str | None:
        """A sentence that says so, if any process of the run was killed at the sandbox's limit."""
        return None
