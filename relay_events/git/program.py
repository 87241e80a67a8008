"""Starts the git program, with every way for a lane's files to run code switched off."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from relay_events.errors import Refused, RelayError
from relay_events.pydantic_plugins import original_environment

_SAFE = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "core.quotePath=false", "submodule.recurse=false")
# Set when Relay is itself started from a git hook or alias; they would aim git at another repository.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_DIFF_OPTS")
_FIXED = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
}


class GitError(RelayError):
    """Git refused or failed."""


class Process(subprocess.Popen[bytes]):
    """A short-lived program, whose time limit ends when it closes its output."""

    def wait(self, timeout: float | None = None) -> int:
        """Wait with no limit. With one, `communicate` would poll, and sleep for longer than most git calls take."""
        return super().wait()


@dataclass(frozen=True)
class Git:
    """Git in one folder. With `git_dir`, the folder's own `.git` file is not believed."""

    folder: Path
    git_dir: Path | None = None
    index: Path | None = None
    settings: tuple[str, ...] = ()
    timeout: float | None = None

    def attempt(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git and leave the exit code to the caller."""
        timeout = timeout or self.timeout
        place = (f"--git-dir={self.git_dir}", f"--work-tree={self.folder}") if self.git_dir else ()
        settings = (word for setting in (*_SAFE, *self.settings) for word in ("-c", setting))
        inherited = {name: value for name, value in original_environment().items() if name not in _INHERITED}
        index = {"GIT_INDEX_FILE": str(self.index)} if self.index else {}
        try:
            process = Process(
                ["git", "-C", str(self.folder), *settings, *place, *args],
                bufsize=0,
                stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**inherited, **_FIXED, **index, **(env or {})},
                # In a group of its own, git can be ended together with its ssh or gpg.
                start_new_session=timeout is not None,
            )
        except FileNotFoundError:
            raise Refused("no_git", "git was not found. Install git 2.38 or later and put it on PATH.") from None
        with process:
            try:
                output, errors = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                raise GitError("git_timeout", f"git {args[0]} gave no answer in {timeout:.0f} s. Try again.") from None
            finally:
                if process.returncode is None:
                    _end(process, group=timeout is not None)
        if -process.returncode in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            # Ctrl-C reaches git too. Its silence must not be read as "no such commit".
            raise GitError("git_killed", f"git {args[0]} was killed before it had finished. Try again.")
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def raw(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, timeout: float | None = None
    ) -> bytes:
        """Git's exact output."""
        done = self.attempt(*args, stdin=stdin, env=env, timeout=timeout)
        if done.returncode:
            raise GitError("git_failed", f"git {args[0]} failed: {complaint(done)}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        """Git's output as text, without the last newline."""
        return os.fsdecode(self.raw(*args, stdin=stdin, env=env)).removesuffix("\n")

    def ask(self, *args: str) -> str | None:
        """The output of a command whose exit code 1 means "no" or "none"."""
        done = self.attempt(*args)
        if done.returncode not in (0, 1):
            raise GitError("git_failed", f"git {args[0]} failed: {complaint(done)}")
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def fields(self, *args: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]


def records(items: Iterable[str]) -> bytes:
    """Input for a command that was given `-z`."""
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def operand(word: str) -> str:
    """A revision, ref or remote, which git must not take for an option."""
    if not word or word.startswith("-") or "\0" in word:
        raise Refused("bad_revision", f"{word!r} cannot name anything in git. Give a branch, a commit or a remote.")
    return word


def hide_credentials(text: str) -> str:
    """The text with the user and password of every URL masked."""
    return re.sub(r"://[^/\s]*@", "://***@", text)


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """What git said was wrong, on one line and without its hints."""
    lines = (line.strip() for line in done.stderr.decode(errors="replace").splitlines())
    return hide_credentials(" ".join(line for line in lines if line and not line.startswith("hint:")))


def _end(process: subprocess.Popen[bytes], group: bool) -> None:
    """Ask first, since git then removes its locks."""
    send = os.killpg if group else os.kill
    with suppress(ProcessLookupError):
        send(process.pid, signal.SIGTERM)
        try:
            subprocess.Popen.wait(process, 2)
        except subprocess.TimeoutExpired:
            send(process.pid, signal.SIGKILL)
