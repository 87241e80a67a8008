"""The driver. Faults are paced by the log's growth, so a slow machine meets as many as a quick one."""

import os
import random
import re
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil

from tests.support.chaos import sorts
from tests.support.chaos.people import People
from tests.support.project import until

ROOT = Path(__file__).resolve().parents[3]
# Each is (when, what, the latest call of it at which to die). A short run meets only the first few.
TRAPS = (
    *(("before", "record_agent", 6), ("after", "intend", 1), ("before", "complete", 1), ("before", "record_tidied", 1)),
    *(("before", "record_fork", 1), ("after", "read-tree", 30), ("before", "intend", 1), ("after", "release", 1)),
    *(("before", "record_check", 3), ("before", "record_base", 2), ("before", "record_forks_closed", 1)),
    *(("before", "update-ref", 20), ("before", "assess", 3), ("after", "start", 8), ("before", "record_passes", 1)),
    *(("before", "record_failure", 1), ("before", "record_clash", 1), ("after", "complete", 1)),
)
TRAP_EVENTS = 250
"""A server whose trap has not sprung within so many events is killed from outside."""


class Storm:
    def __init__(self, project, nats, lanes, seed, gap):
        """`gap` is the mean number of events between two faults from outside."""
        self.project, self._nats, self._gap, self._rng = project, nats, gap, random.Random(seed)
        self.people, self.faults = People(project, random.Random(f"people {seed}")), Counter()
        self.surprises = []
        """What servers said that ended without being killed."""
        self.prompts = sorts.set_up(project, lanes, nats.url)
        self.relay = project.open()
        self._lives = cycle(life for trap in TRAPS for life in (trap, None))
        self._server, self._trapped_at, self._log = None, None, project.stage / "server.log"

    def play(self, patience=120):
        """Until all is done, or the log has stood still for `patience` seconds. The last server is stopped cleanly."""
        for prompt in self.prompts:
            self.project.relay("add", prompt)
        calm = threading.Event()
        try:
            with ThreadPoolExecutor(1) as thread:
                raging = thread.submit(self._rage, calm)
                try:
                    self._attend(raging, patience)
                finally:
                    calm.set()
            raging.result()
            self._kill_server()
            self._start(None)
            until(lambda: "runs the project" in self._log.read_text())
            self._server.terminate()
            assert self._server.wait(60) == 0, self._log.read_text()
        finally:
            self._kill_server()

    def _attend(self, raging, patience):
        views, head, moved = self.relay.views, self.relay.follower.catch_up(), time.monotonic()
        while not raging.done() and time.monotonic() < moved + patience:
            time.sleep(0.3)
            before, head = head, self.relay.follower.catch_up(sync=False)
            moved = moved if head == before else time.monotonic()
            lanes = [lane for lane in views.current_lanes() if lane["state"] not in ("landed", "cancelled")]
            if not (lanes or views.due(time.time())):
                return
            self.people.act(views.hand(), lanes)

    def _rage(self, calm):
        strikes = cycle((self._strike_agent, self._strike_nats, self._strike_agent, self._strike_server))
        strike, due = next(strikes), self._position() + self._gap / 2
        while not calm.wait(self._rng.uniform(0, 0.06)):
            if self._server is None or self._server.poll() is not None:
                self._bury()
                self._start(next(self._lives))
            elif self._position() >= due and strike():
                strike, due = next(strikes), self._position() + self._rng.uniform(0, 2 * self._gap)
            elif self._trapped_at is not None and self._position() > self._trapped_at + TRAP_EVENTS:
                self._trapped_at = None
                self._strike_server()

    def _position(self):
        return self.relay.journal.head().position

    def _start(self, trap):
        when, name, latest = trap or ("before", "nothing", 1)
        command = ["-m", "tests.support.chaos.dying", when, name, str(self._rng.randint(1, latest))]
        self._trapped_at = self._position() if trap else None
        with self._log.open("w") as log:
            self._server = subprocess.Popen(
                [sys.executable, *command, "serve", "--port", "0"],
                cwd=self.project.root,
                env={**os.environ, "PYTHONPATH": str(ROOT)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
            )

    def _bury(self):
        if self._server is None:
            return
        said = self._log.read_text()
        if last_words := re.search(r"^Dying (.*)", said, re.M):
            self.faults[f"server, {last_words[1]}"] += 1
        # A server cannot start while NATS is away, and says so.
        if "Traceback" in said or (self._server.returncode != -9 and "runs the project" in said):
            self.surprises.append(said[-3000:])

    def _kill_server(self):
        if self._server:
            self._server.kill()
            self._server.wait()

    def _strike_server(self):
        if self._trapped_at is None:
            self._kill_server()
            self.faults["server, at random"] += 1
        return True

    def _strike_nats(self):
        self._nats.kill()
        time.sleep(self._rng.uniform(0, 1.5))
        self._nats.start()
        self.faults["NATS"] += 1
        return True

    def _strike_agent(self):
        """An agent or a test command of the living server. False while there is none."""
        with suppress(psutil.Error):
            for child in psutil.Process(self._server.pid).children():
                if "RELAY_LANE" in child.environ():
                    name = "agent" if "-SE" in child.cmdline() else "test command"
                    child.kill()
                    self.faults[name] += 1
                    return True
        return False
