"""One server runs several projects, and is killed with its agents and NATS.

Faults are paced by the logs' growth, so a slow machine meets as many as a quick one.
"""

import os
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path

import psutil

from relay_events.errors import RelayError
from tests.support.chaos import dying
from tests.support.chaos.shop import Shop, attend, failed_by_itself, position
from tests.support.forking import Forked
from tests.support.nats import ask
from tests.support.project import until

# Each is (when, what, the latest call of it at which to die). A short run meets only the first few.
TRAPS = (
    *(("before", "record_agent", 6), ("after", "intend", 1), ("before", "complete", 1), ("before", "record_tidied", 1)),
    *(("before", "record_fork", 1), ("after", "read-tree", 30), ("before", "intend", 1), ("after", "release", 1)),
    *(("before", "record_handed_out", 1), ("after", "sign_head", 5), ("after", "extend", 30)),
    *(("before", "record_check", 3), ("before", "record_base", 2), ("before", "record_forks_closed", 1)),
    *(("before", "update-ref", 20), ("before", "assess", 3), ("after", "start", 8), ("before", "record_passes", 1)),
    *(("before", "record_failure", 1), ("before", "record_clash", 1), ("after", "complete", 1), ("after", "push", 9)),
)
TRAP_EVENTS = 250
"""A server whose trap has not sprung within so many events is killed from outside."""


class Storm:
    def __init__(self, folder, nats, lanes, seed, gap):
        """`lanes` has each project's sorts, and a third has a remote. `gap` is the mean events between faults."""
        self._nats, self._gap, self._rng = nats, gap, random.Random(seed)
        self.shops = [
            Shop(folder / f"shop-{n + 1}", len(kinds), seed, kinds=kinds, remote=n == 2, store=nats.url)
            for n, kinds in enumerate(lanes)
        ]
        self.homes, self.clones = [Path(os.environ["RELAY_HOME"])], [shop.project.root for shop in self.shops]
        self.subscriber, self.faults = nats.url, Counter()
        self.surprises = []
        """What servers said that ended without being killed."""
        self._env = dict(os.environ)
        self._lives = cycle(life for trap in TRAPS for life in (trap, None))
        self._server, self._trapped_at, self._log = None, None, folder / "server.log"

    def play(self, patience=120):
        """Until all is done, or the logs have stood still for `patience` seconds. The last server stops cleanly."""
        for shop in self.shops:
            shop.add_lanes()
        calm = threading.Event()
        try:
            with ThreadPoolExecutor(1) as thread:
                raging = thread.submit(self._rage, calm)
                try:
                    attend(self.shops, raging.done, patience)
                finally:
                    calm.set()
            raging.result()
            self._kill_server()
            self._bury()
            self._start(None)
            until(lambda: self._log.read_text().count("runs the project") == len(self.shops), explain=self._said)
            until(lambda: all(shop.is_published() for shop in self.shops), explain=self._said)
            self._server.terminate()
            assert self._server.wait(60) == 0, self._said()
        finally:
            self._kill_server()

    def close(self):
        for shop in self.shops:
            shop.project.close()

    def _said(self):
        return self._log.read_text()

    def _rage(self, calm):
        agent, nats, server = self._strike_agent, self._strike_nats, self._strike_server
        strikes = cycle((agent, nats, agent, server, self._strike_public_stream, agent, nats, agent, server))
        strike, due = next(strikes), position(self.shops) + self._gap / 2
        while not calm.wait(self._rng.uniform(0, 0.12)):
            now = position(self.shops)
            if self._server is None or self._server.poll() is not None:
                self._bury()
                self._start(next(self._lives))
            elif now >= due and strike():
                strike, due = next(strikes), position(self.shops) + self._rng.uniform(0, 2 * self._gap)
            elif self._trapped_at is not None and now > self._trapped_at + TRAP_EVENTS:
                self._trapped_at = None
                self._strike_server()

    def _start(self, trap):
        traps = [partial(dying.set_trap, *trap[:2], self._rng.randint(1, trap[2]))] if trap else []
        self._trapped_at = position(self.shops) if trap else None
        arguments = ["serve", *map(str, self.clones), "--port", "0"]
        self._server = Forked(arguments, self._log.parent, self._env, self._log.with_suffix(".out"), self._log, traps)

    def _bury(self):
        if self._server is None:
            return
        said = self._said()
        if last_words := re.search(r"^Dying (.*)", said, re.M):
            self.faults[f"server, {last_words[1]}"] += 1
        # A server cannot start while NATS is away, and says so.
        if failed_by_itself(said) or (self._server.returncode != -9 and "runs the project" in said):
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

    def _strike_public_stream(self):
        shop = self._rng.choice(self.shops)
        with suppress(RelayError):
            deleted = ask(shop.relay.journal, "STREAM.DELETE", stream=f"RELAY_EVENTS_{shop.name}")
            self.faults["public stream"] += bool(deleted.get("success"))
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
