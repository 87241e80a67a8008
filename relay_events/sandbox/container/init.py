"""Is a container's first process: starts the run's command, and ends the container when it ends or Relay lets go.

The kernel closes Relay's end of the lifeline however Relay dies, and ends all other processes when this one exits. It
runs as a script, and so imports nothing of Relay's.
"""

import marshal
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

_GRACE_SECONDS = 2
_SET_DUMPABLE = 4


def _kills() -> int:
    """Count the processes that the kernel has killed at the container's limit of memory."""
    for name in ("memory.events", "memory/memory.oom_control"):
        with suppress(OSError, ValueError), open(f"/sys/fs/cgroup/{name}") as file:
            words = file.read().split()
            return int(words[words.index("oom_kill") + 1])
    return 0


def _become(argv: list[bytes], env: dict[bytes, bytes], cwd: bytes) -> None:
    try:
        # The kernel must take any other process before this one, which says what happened.
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
            file.write("1000")
        os.setsid()
        os.chdir(cwd)
        os.execve(argv[0], argv, env)
    except (OSError, ValueError) as error:
        print(f"sandbox: {error}", file=sys.stderr, flush=True)
    os._exit(127)


def _out_of_reach() -> None:
    """Keep the run, which has the same account, from reading or changing this process."""
    with suppress(ImportError):
        import ctypes

        ctypes.CDLL(None).prctl(_SET_DUMPABLE, 0, 0, 0, 0)


def _follow(child: int, lifeline: socket.socket, woken: int) -> int | None:
    """Wait for the child's exit code, or for Relay to let go. Orphans are buried meanwhile."""
    while True:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
        if lifeline.fileno() in select.select([lifeline.fileno(), woken], [], [])[0]:
            return None
        os.read(woken, 4096)


def _end_all() -> int:
    deadline = time.monotonic() + _GRACE_SECONDS
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(-1, signal.SIGTERM)
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.01)
    return 128 + signal.SIGTERM


def _main(address: str) -> int:
    # Anywhere else, ending all processes would end the person's.
    assert os.getpid() == 1, "this must be a container's first process"
    lifeline = socket.socket(socket.AF_UNIX)
    lifeline.connect(address)
    _, streams, _, _ = socket.recv_fds(lifeline, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    orders, before = marshal.load(lifeline.makefile("rb")), _kills()
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    lifeline.sendall(b"started ")
    # The child waits until this process is out of reach. It cannot be so earlier: the child would inherit that.
    go, release = os.pipe()
    if not (child := os.fork()):
        os.close(release)
        os.read(go, 1)
        _become(*orders)
    _out_of_reach()
    os.close(release)
    if (code := _follow(child, lifeline, woken)) is None:
        code = _end_all()
    with suppress(OSError):
        lifeline.sendall(b"%bended %d" % (b"out_of_memory " if _kills() > before else b"", code))
    return code


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1]))
