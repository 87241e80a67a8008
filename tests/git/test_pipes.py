import subprocess

import pytest

from relay_events.git.program import Process


def talk(line, given=b"", seconds=None):
    pipe = subprocess.PIPE
    with Process(["sh", "-c", line], bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            return (*process.communicate(given, seconds), process.returncode)
        finally:
            process.kill()


def test_more_than_a_pipe_holds_goes_in_and_comes_out_both_ways():
    data = bytes(range(256)) * 4096
    assert talk("tee /dev/stderr; exit 3", data) == (data, data, 3)


def test_a_program_need_not_read_what_it_is_given():
    assert talk("exec <&-; echo done", b"x" * 1_000_000) == (b"done\n", b"", 0)


def test_a_program_that_keeps_silent_is_not_waited_for():
    with pytest.raises(subprocess.TimeoutExpired):
        talk("exec sleep 60", seconds=0.05)
