"""Three NATS nodes as deploy/nats sets them up, two servers and two workers, each on a machine of its own."""

import os
import socket
import subprocess
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import repos
from tests.support.chaos.clicking import PeopleInSlack, forwarded
from tests.support.chaos.network import HUB, Network, enter
from tests.support.chaos.shop import Shop, failed_by_itself
from tests.support.forking import Forked
from tests.support.nats import PASSWORDS, certify, deploy, variables
from tests.support.project import PEOPLE, until
from tests.support.slack.standin import Slack
from tests.support.tools import require

NODES, SERVERS, WORKERS = ("nats1", "nats2", "nats3"), ("server1", "server2"), ("worker1", "worker2")
SILENCE_SECONDS = 4


class Cluster:
    """The remotes and the people are on the hub. Each machine has its own clones and its own state."""

    def __init__(self, folder, lanes, seed, kinds):
        self._folder, self._lanes, self._seed, self._kinds = folder, lanes, seed, kinds
        self.network = Network((*NODES, *SERVERS, *WORKERS))
        self.surprises = []
        """What processes said that ended without being killed."""
        self.processes, self._nodes, self._logs = {}, {}, 0

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(self.network)
            names = [f"shop-{number}" for number in range(1, len(self._lanes) + 1)]
            self._start_nats(names)
            slack = self._open_slack(stack)
            settings = {
                "workers": {"enabled": True, "silence_seconds": SILENCE_SECONDS},
                "slack": {"channel": slack.channel.id, "undo_seconds": 1, "read_seconds": 0},
                "staff": partial(PeopleInSlack, slack=slack, person=self._in_slack["author"]),
            }
            self.shops = [
                Shop(self._folder / name, lanes, self._seed, kinds=self._kinds, remote=True, **settings)
                for name, lanes in zip(names, self._lanes, strict=True)
            ]
            for shop in self.shops:
                stack.callback(shop.project.close)
            self._serve_git(stack)
            self.homes = [self._folder / machine / "state" for machine in (*SERVERS, *WORKERS)]
            self.clones = [self._clone(machine, shop) for machine in (*SERVERS, *WORKERS) for shop in self.shops]
            self._made = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._made.close()

    def revive(self, machines):
        """Start what is not running on these machines, as systemd would."""
        for machine in machines:
            if machine in NODES:
                if machine not in self._nodes or self._nodes[machine].poll() is not None:
                    self._start_node(machine)
                continue
            clones = [self._folder / machine / shop.name for shop in self.shops]
            serving = [(("serve", *map(str, clones), "--port", "0"), clones[0])]
            working = [(("worker", "--name", machine), clone) for clone in clones]
            for arguments, clone in serving if machine in SERVERS else working:
                if (process := self.processes.get((machine, clone))) is None or process.poll() is not None:
                    self._bury(process)
                    self.processes[machine, clone] = self._start(machine, arguments, clone)

    def on(self, machine):
        return [process for (where, _), process in self.processes.items() if where == machine]

    def stop(self, machine):
        for process in self.on(machine):
            process.terminate()
            if process.wait(90) != 0:
                self.surprises.append(f"{machine} did not stop cleanly: {process.err.read_text()[-3000:]}")
            self._bury(process)
        self.processes = {key: process for key, process in self.processes.items() if key[0] != machine}

    def _bury(self, process):
        """A process cannot start while NATS is away, and says so."""
        said = process.err.read_text() if process else ""
        began = "runs the project" in said or "Ready for runs" in said
        if failed_by_itself(said) or (began and process.returncode not in (0, -9)):
            self.surprises.append(f"{process.err.name}: {said[-3000:]}")

    def _start(self, machine, arguments, clone):
        self._logs += 1
        home, log = self._folder / machine, self._folder / "logs" / f"{self._logs}-{machine}.log"
        env = {**self._env, "HOME": str(home), "RELAY_HOME": str(home / "state")}
        env |= self._slack_env if machine in SERVERS else {}
        moving = [partial(enter, self.network.path(machine))]
        process = Forked(arguments, clone, env, Path(os.devnull), log, moving)
        process.err = log
        return process

    def _start_nats(self, projects):
        folder, addresses = self._folder / "nats", [self.network.addresses[node] for node in NODES]
        (self._folder / "logs").mkdir()
        deploy(folder, *projects)
        self._nats = partial(
            variables,
            **certify(folder, *addresses),
            ROUTES=[f"nats://route:route-word@{address}:6222" for address in addresses],
            ROUTE_PASSWORD="route-word",
        )
        self.revive(NODES)
        logs = [self._folder / "logs" / f"{node}.log" for node in NODES]
        until(lambda: any("metadata leader" in log.read_text() for log in logs))

        def store(user):
            return ",".join(f"tls://{user}:{PASSWORDS[user]}@{address}:4222" for address in addresses)

        os.environ.update(RELAY_STORE=store("relay"), NATS_CA=str(folder / "cert.pem"))
        self.subscriber, self._env = store("subscriber"), dict(os.environ)

    def _start_node(self, node):
        listen = f"{self.network.addresses[node]}:6222"
        env = self._nats(NAME=node, DATA=self._folder / node, CLUSTER_LISTEN=listen)
        command = [require("nats-server"), "--config", self._folder / "nats" / "nats.conf"]
        with self.network.on(node), (self._folder / "logs" / f"{node}.log").open("a") as log:
            self._nodes[node] = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def _open_slack(self, stack):
        """The stand-in is on the hub's loopback, and each server reaches it through its own."""
        slack = stack.enter_context(Slack())
        self._slack_env, self._in_slack = slack.env, {name: slack.person(name) for name in PEOPLE}
        port = urlsplit(slack.env["SLACK_API_URL"]).port
        for server in SERVERS:
            with self.network.on(server):
                listener = socket.create_server(("127.0.0.1", port))
            stack.enter_context(forwarded(listener, port))
        return slack

    def _serve_git(self, stack):
        options = [f"--base-path={self._folder}", f"--listen={self.network.addresses[HUB]}", "--timeout=20"]
        command = [Path(repos.git(self._folder, "--exec-path"), "git-daemon"), *options, "--enable=receive-pack"]
        daemon = stack.enter_context(subprocess.Popen([*command, "--export-all"], stderr=subprocess.DEVNULL))
        stack.callback(daemon.kill)

    def _clone(self, machine, shop):
        (self._folder / machine).mkdir(exist_ok=True)
        clone = repos.clone(shop.base, self._folder / machine / shop.name, f"{machine}@example.com")
        repos.git(clone, "remote", "set-url", "origin", f"git://{self.network.addresses[HUB]}/{shop.name}/remote.git")
        return clone
