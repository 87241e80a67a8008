"""Keeps what each running lane is doing, such as "Editing pay/retry.py". It is a hint in a file, never an event."""

import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

FOLDER = "running"
LONGEST = 120


def read_activities(state: Path) -> dict[int, str]:
    """Read what the runner with this state folder has said, by lane. One that has died says nothing."""
    with suppress(OSError, ValueError):
        found = json.loads((state / FOLDER / "activity.json").read_bytes())
        os.kill(found["pid"], 0)
        return {int(lane): text for lane, text in found["lanes"].items()}
    return {}


class ActivityWriter:
    """Writes that file, for this process's runs and for those of the workers that it hears."""

    def __init__(self, state: Path) -> None:
        self._file, self._lock = state / FOLDER / "activity.json", threading.Lock()
        self._runs: dict[str, tuple[int, str]] = {}
        self._elsewhere: Mapping[str, str] = {}

    def own(self) -> dict[str, str]:
        """The activities of this process's runs, by lane. Of a lane's forks, the one that moved last counts."""
        return {str(lane): text for lane, text in self._runs.copy().values()}

    def set(self, run: str, lane: int, text: str | None) -> None:
        with self._lock:
            if self._runs.pop(run, None) or text:
                self._runs |= {run: (lane, text)} if text else {}
                self._write()

    def hear(self, elsewhere: Mapping[str, str]) -> None:
        if elsewhere != self._elsewhere:
            with self._lock:
                self._elsewhere = elsewhere
                self._write()

    def _write(self) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft = self._file.with_suffix(f".{os.getpid()}")
            draft.write_text(json.dumps({"pid": os.getpid(), "lanes": {**self._elsewhere, **self.own()}}))
            draft.replace(self._file)
