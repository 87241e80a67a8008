"""Cuts, stalls and kills the machines of a cluster while its people work."""

import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count

from relay_events.errors import RelayError
from tests.support.chaos.cluster import NODES, SERVERS, SILENCE_SECONDS, WORKERS
from tests.support.chaos.network import HUB
from tests.support.chaos.shop import attend, position
from tests.support.nats import ask
from tests.support.project import until

MACHINES = (*NODES, *SERVERS, *WORKERS)


class Partitions:
    def __init__(self, cluster, seed, gap):
        """`gap` is the mean number of events between the end of one fault and the next."""
        self._cluster, self._network, self._gap, self._rng = cluster, cluster.network, gap, random.Random(seed)
        self.faults, self.story = Counter(), []
        self._down = set()
        cut, off = self._network.cut, self._switched_off
        self._kinds = {
            "the runner cut from NATS, but not from git": lambda: cut([self._runner()], NODES),
            "the log's node cut from its peers, but not from clients": lambda: cut([self._leading_node()], NODES),
            "the runner killed": lambda: self._killed(self._runner()),
            "a worker cut from all": lambda: cut([self._rng.choice(WORKERS)], (HUB, *NODES)),
            "the network split in two": self._split,
            "the runner frozen": lambda: self._frozen(self._runner()),
            "the log's node switched off": lambda: off(self._leading_node()),
            "a worker killed": lambda: self._killed(self._rng.choice(WORKERS)),
            "the runner heard by NATS, and not answered": lambda: cut(NODES, [self._runner()], one_way=True),
            "the runner cut from git": lambda: cut([self._runner()], [HUB]),
            "the runner's machine switched off": lambda: off(self._runner()),
            "all of NATS switched off": lambda: off(*NODES),
            "the log's node cut from all": lambda: cut([self._leading_node()], (HUB, *MACHINES)),
            "a worker frozen": lambda: self._frozen(self._rng.choice(WORKERS)),
        }

    def play(self, patience=180):
        """Until all is done, or the logs have stood still for `patience` seconds. Then everything stops cleanly."""
        cluster, calm = self._cluster, threading.Event()
        for shop in cluster.shops:
            shop.add_lanes()
        with ThreadPoolExecutor(1) as thread:
            raging = thread.submit(self._rage, calm)
            try:
                attend(cluster.shops, raging.done, patience, elsewhere=True)
            finally:
                calm.set()
        raging.result()
        self._wind_down()

    def _wind_down(self):
        """Each server in turn runs every project, which is when it clears up after its earlier terms."""
        cluster = self._cluster
        for machine in (*SERVERS, *WORKERS):
            cluster.revive([*NODES, machine])
            self._await(machine, "Ready for runs" if machine in WORKERS else "runs the project|follows it")
            cluster.stop(machine)
        for server in SERVERS:
            self._await(server, "runs the project", len(cluster.shops))
            until(lambda: all(shop.is_published() for shop in cluster.shops))
            cluster.stop(server)

    def _await(self, machine, words, times=1):
        def said():
            self._cluster.revive([machine])
            texts = [process.err.read_text() for process in self._cluster.on(machine)]
            return all(sum(map(text.count, words.split("|"))) >= times for text in texts)

        until(said, explain=lambda: f"{machine} never said: {words}")

    def _rage(self, calm):
        """Every kind of fault comes once before any comes again."""
        for name in chain.from_iterable(self._rng.sample(list(self._kinds), len(self._kinds)) for _ in count()):
            due = position(self._cluster.shops) + self._rng.uniform(0.3, 1.7) * self._gap
            self._keep_up(calm, lambda due=due: position(self._cluster.shops) >= due)
            if calm.is_set():
                return
            with self._kinds[name]():
                self.faults[name] += 1
                self.story.append(f"{time.strftime('%X')} {name}")
                # Some end before anybody is given up, and most after.
                end = time.monotonic() + self._rng.uniform(0.5, 3.5) * SILENCE_SECONDS
                self._keep_up(calm, lambda end=end: time.monotonic() > end)
            self.story.append(f"{time.strftime('%X')} healed")

    def _keep_up(self, calm, enough):
        while not (calm.is_set() or enough()):
            self._cluster.revive(machine for machine in MACHINES if machine not in self._down)
            calm.wait(0.2)

    def _runner(self):
        """The server that last took over one of the projects."""

        def took_over(server):
            texts = [process.err.read_text() for process in self._cluster.on(server)]
            return max(
                [line[:25] for text in texts for line in text.splitlines() if "runs the project" in line] or [""]
            )

        return max(SERVERS, key=took_over)

    def _leading_node(self):
        with suppress(RelayError, KeyError):
            return ask(self._rng.choice(self._cluster.shops).relay.journal, "STREAM.INFO")["cluster"]["leader"]
        return self._rng.choice(NODES)

    def _split(self):
        """The runner and a worker are left with the node that leads a log."""
        few = (self._runner(), self._rng.choice(WORKERS), self._leading_node())
        return self._network.cut(few, set(MACHINES) - set(few))

    @contextmanager
    def _killed(self, machine):
        """Its agents live on, and it starts again at once."""
        for process in self._cluster.on(machine):
            process.kill()
        yield

    @contextmanager
    def _switched_off(self, *machines):
        self._down = set(machines)
        for machine in machines:
            self._network.switch_off(machine)
        yield
        self._down = set()

    @contextmanager
    def _frozen(self, machine):
        with ExitStack() as stack:
            stack.callback(self._network.signal_all, machine, signal.SIGCONT)
            self._network.signal_all(machine, signal.SIGSTOP)
            yield
