"""Starts the git program, with every way for a lane's files to run code switched off."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from relay_events.errors import Refused, RelayError

_SAFE = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
# Set when Relay is itself started from a git hook or alias; they would aim git at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_QUIET = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}


class GitError(RelayError):
    """Git refused or failed."""


@dataclass(frozen=True)
class Git:
    """Git in one folder. With `git_dir`, the folder's own `.git` file is not believed."""

    folder: Path
    git_dir: Path | None = None

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and leave the exit code to the caller."""
        place = (f"--git-dir={self.git_dir}", f"--work-tree={self.folder}") if self.git_dir else ()
        inherited = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        try:
            return subprocess.run(
                ["git", "-C", str(self.folder), *_SAFE, *place, *args],
                input=stdin,
                env={**inherited, **_QUIET, **(env or {})},
                capture_output=True,
                timeout=timeout,
                check=False,
            )
        except FileNotFoundError:
            raise Refused("no_git", "git was not found. Install git 2.38 or later and put it on PATH.") from None
        except subprocess.TimeoutExpired:
            raise GitError("git_timeout", f"git {args[0]} gave no answer in {timeout:.0f} s. Try again.") from None

    def raw(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> bytes:
        """Git's exact output."""
        done = self.attempt(*args, stdin=stdin, env=env, timeout=timeout)
        if done.returncode:
            raise GitError("git_failed", f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Git's output as text, without the last newline."""
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")
