"""Starts `relay` in a process of its own by forking one that has it loaded, since loading is most of a start."""

import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

from chatops.cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload([__name__, "pytest", "tests.support.preloaded"])


class Forked:
    """What the tests use of `Popen`. The new process first calls each of `preparations`."""

    def __init__(self, arguments, cwd, env, out, err, preparations=()):
        for path in (out, err):
            path.write_text("")
        self._process = _CONTEXT.Process(target=_become_relay, args=(arguments, cwd, env, out, err, preparations))
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("relay", timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self._process.terminate()

    def kill(self):
        self._process.kill()


def _become_relay(arguments, cwd, env, out, err, preparations):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, (path, mode) in enumerate([(Path(os.devnull), "r"), (out, "a"), (err, "a")]):
        with path.open(mode) as file:
            os.dup2(file.fileno(), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv = ["relay", *arguments]
    for prepare in preparations:
        prepare()
    sys.exit(main())
