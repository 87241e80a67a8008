"""Tells a run that failed for a full disk from one that failed by itself, and waits for room."""

import os
import re
import time
from pathlib import Path

from relay_events.aggregates.run import RunFinished
from relay_events.errors import RelayError
from relay_events.runner.job import Job
from relay_events.sandbox import scratch

_NO_ROOM = re.compile(rb"no space left on device|ENOSPC|disk is full|not enough (disk )?space", re.IGNORECASE)
_FULL, _LOW = 1 << 20, 512 << 20
_FEWEST_FILES = 100


class OutOfRoom(RelayError):
    """A run proves nothing, since the disk was full. `finished` has what it cost."""

    def __init__(self, folder: Path) -> None:
        super().__init__("no_room", f"The disk that holds {folder} is full. Free some space.")
        self.folder, self.finished = folder, RunFinished(outcome="stopped")

    def wait(self, job: Job, seconds: float) -> None:
        """Return once there is room, the job is stopped, or that time has passed."""
        deadline = time.monotonic() + seconds
        while _has_less(self.folder, _LOW) and time.monotonic() < deadline and not job.stop.wait(0.5):
            continue


def shortage(worktree: Path, output: bytes) -> OutOfRoom | None:
    """Judge a failed run. Its words alone are not believed, since a test may print them by design."""
    least = _LOW if _NO_ROOM.search(output) else _FULL
    return next((OutOfRoom(each) for each in (worktree.parent, scratch.root()) if _has_less(each, least)), None)


def _has_less(folder: Path, room: int) -> bool:
    """Whether the disk has less room than that, and less than a tenth of its size. Some give no size at all."""
    disk = os.statvfs(folder)
    no_files = disk.f_files > 0 and disk.f_favail < _FEWEST_FILES
    return no_files or disk.f_bavail * disk.f_frsize < min(room, disk.f_blocks * disk.f_frsize // 10)
