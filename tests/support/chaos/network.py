"""Machines on a switch of their own, each in a network namespace. It needs Linux and root, and has no way out."""

import ctypes
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

HUB = "hub"
"""Holds the switch. Within `with Network(...)`, this thread and all that it starts are there."""
NOBODY = "02:00:00:00:00:ff"
CLONE_NEWNET = 0x40000000


def _ip(line):
    return subprocess.run(["ip", *line.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


def enter(namespace):
    """Move this thread into the namespace, given as a path or an open file."""
    with ExitStack() as stack:
        file = stack.enter_context(namespace.open()) if isinstance(namespace, Path) else namespace
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET):
            raise OSError(ctypes.get_errno(), "setns")


class Network:
    def __init__(self, machines):
        self.addresses = {name: f"10.77.0.{number}" for number, name in enumerate([HUB, *machines], 1)}
        self._names = {name: f"relay-{os.getpid()}-{name}" for name in self.addresses}

    def __enter__(self):
        hub = self._names[HUB]
        with ExitStack() as stack:
            for machine, name in self._names.items():
                _ip(f"netns add {name}")
                stack.callback(_ip, f"netns delete {name}")
                _ip(f"-n {name} link set lo up")
                if machine == HUB:
                    _ip(f"-n {hub} link add eth0 type bridge")
                else:
                    stack.callback(self.switch_off, machine)
                    _ip(f"-n {name} link add eth0 type veth peer name to-{machine} netns {hub}")
                    _ip(f"-n {hub} link set to-{machine} master eth0 up")
                _ip(f"-n {name} address add {self.addresses[machine]}/24 dev eth0")
                _ip(f"-n {name} link set eth0 up")
            stack.enter_context(self.on(HUB))
            self._made = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._made.close()

    def path(self, machine):
        return Path("/run/netns", self._names[machine])

    @contextmanager
    def on(self, machine):
        """What this thread starts or opens meanwhile is on that machine."""
        with Path("/proc/thread-self/ns/net").open() as before:
            enter(self.path(machine))
            try:
                yield
            finally:
                enter(before)

    @contextmanager
    def cut(self, these, those, *, one_way=False):
        """Packets from these to those vanish without a word, as they go to a hardware address that nobody has."""
        pairs = {(this, that) for this in these for that in those if this != that}
        with ExitStack() as stack:
            for sender, receiver in pairs if one_way else pairs | {pair[::-1] for pair in pairs}:
                neighbour = partial("-n {} neigh {} {} dev eth0".format, self._names[sender])
                _ip(f"{neighbour('replace', self.addresses[receiver])} lladdr {NOBODY} nud permanent")
                stack.callback(_ip, neighbour("delete", self.addresses[receiver]))
            yield

    def signal_all(self, machine, number):
        """Every process of a machine was started by this run, as only it knows the namespace."""
        for pid in map(int, _ip(f"netns pids {self._names[machine]}").split()):
            with suppress(ProcessLookupError):
                if pid != os.getpid():
                    os.kill(pid, number)

    def switch_off(self, machine):
        self.signal_all(machine, signal.SIGKILL)
