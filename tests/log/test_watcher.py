import sys
from threading import Semaphore

import pytest

from relay_events.log.sqlite.watcher import PipeWatcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the log is polled")


def test_each_ring_reaches_all_who_are_listening(tmp_path):
    bell, one, other = PipeWatcher(tmp_path / "log.bell"), Semaphore(0), Semaphore(0)
    bell.ring()
    with bell.listening(one.release, lambda: None), bell.listening(other.release, lambda: None):
        for _ in range(3):
            bell.ring()
            assert one.acquire(timeout=30) and other.acquire(timeout=30)


def test_a_pipe_that_a_backup_made_a_file_is_not_listened_to(tmp_path):
    (tmp_path / "log.bell").touch()
    rung, glanced = Semaphore(0), Semaphore(0)
    with PipeWatcher(tmp_path / "log.bell").listening(rung.release, glanced.release):
        assert glanced.acquire(timeout=30) and not rung.acquire(blocking=False)
