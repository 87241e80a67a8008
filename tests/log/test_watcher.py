import sys

import pytest

from relay_events.log.sqlite.watcher import PipeWatcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the log is polled")


def test_a_ring_reaches_all_who_were_listening_and_nobody_else(tmp_path):
    bell = PipeWatcher(tmp_path / "log.bell")
    bell.ring()
    with bell.listening() as one, bell.listening() as other:
        assert not one(0)
        bell.ring()
        assert one(0) and other(0)
        with bell.listening() as late:
            assert not late(0)


def test_a_pipe_that_a_backup_made_a_file_is_not_listened_to(tmp_path):
    (tmp_path / "log.bell").touch()
    with PipeWatcher(tmp_path / "log.bell").listening() as sleep:
        assert sleep(0) is None
