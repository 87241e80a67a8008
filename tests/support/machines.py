"""Several machines around one project: each has its own clone, home and state folder."""

import json
import os
import signal
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil

from relay_events.aggregates.catalogue import EVENTS
from tests.support import repos
from tests.support.project import toml, until


@dataclass
class Machine:
    root: Path
    state: Path
    env: dict

    def worktrees(self):
        return sorted(
            path.name for path in self.state.glob("*/**/worktrees/*") if not path.name.startswith(("bench", "spare"))
        )


class Team:
    """The project's own checkout is the first machine. The test reads the log through it."""

    def __init__(self, project, store, files=None, *, remote=True, silence=3, workers=None, **settings):
        self.project, self._machines = project, {}
        land = {"remote": "origin"} if remote else {}
        project.create(
            files, store=store, land=land, workers={"silence_seconds": silence, **(workers or {})}, **settings
        )
        self.remote = repos.add_remote(project.root, project.root.with_name("remote.git"))
        self._relay = project.open()

    def machine(self, name, **settings):
        """`settings` replace whole tables of this machine's relay.toml."""
        if name not in self._machines:
            folder = self.project.root.with_name("machines") / name
            (folder / "home").mkdir(parents=True)
            root = repos.clone(self.remote, folder / "shop", f"{name}@example.com")
            repos.write(root, {"relay.toml": toml({**self.project.settings, **settings})})
            env = {"HOME": str(folder / "home"), "RELAY_HOME": str(folder / "state")}
            self._machines[name] = Machine(root, folder / "state", env)
        return self._machines[name]

    def start(self, name, *arguments):
        machine = self.machine(name)
        return self.project.spawn(*arguments, env=machine.env, cwd=machine.root)

    def relay(self, name, *arguments, code=0):
        """A command on that machine, in this process."""
        machine = self.machine(name)
        with patch.dict(os.environ, machine.env):
            return self.project.relay(*arguments, code=code, cwd=machine.root)

    def serve(self, name, saying="runs the project"):
        return says(self.start(name, "serve", "--port", "0"), saying)

    def standby(self, name):
        return self.serve(name, "follows it")

    def worker(self, name, *arguments):
        return says(self.start(name, "worker", *(arguments or ("--name", name))), "Ready for runs")

    def events(self, *types):
        """Quicker than the command, and content with the mirror while NATS is away."""
        self._relay.follower.wait(self._relay.journal.head(), 0.05)
        return list(self._relay.views.events(types=[EVENTS[name] for name in types]))

    def hand(self):
        return self._relay.views.hand()

    def data(self, type_):
        return [entry["data"] for entry in self.events(type_)]

    def lane_is(self, number=1, **wanted):
        def row():
            self.events("lane.added")
            found = self._relay.views.lane(number)
            assert found["state"] != "blocked" or wanted.get("state") == "blocked", found["reason"]
            return found if wanted.items() <= found.items() else None

        return until(row)

    def agent_runs(self, stage="build", count=1, lane=None):
        """Wait for the agent's `count`th run, and give the name of the machine that it is on."""
        until(lambda: len(self.project.requests(stage, lane)) >= count)
        return machine_of(self.project.requests(stage, lane)[count - 1])

    def hears(self, processes, beats):
        """Wait until so many processes have each sent so many more heartbeats."""
        connection, heard = self._relay.journal.connection, Counter()

        async def count(message):
            heard[json.loads(message.data)["process"]] += 1

        connection.call(lambda client: client.subscribe(f"relay.{connection.address.project}.alive", cb=count))
        until(lambda: sum(times >= beats for times in list(heard.values())) >= processes)

    def base_lanes(self):
        """The lane of each commit that has landed on the remote, oldest first."""
        trailers = repos.git(self.remote, "log", "--reverse", "--format=%(trailers:key=Relay-Lane,valueonly)", "main")
        return [int(number) for number in trailers.split()]

    def shared_refs(self):
        return repos.git(self.remote, "for-each-ref", "--format=%(refname)", "refs/relay").split()


def machine_of(request):
    return request["cwd"].partition("/machines/")[2].partition("/")[0]


def says(process, words, times=1):
    """The process, once it has logged these words."""

    def said():
        running = process.poll() is None
        text = process.err.read_text()
        assert running or text.count(words) >= times, text
        return text.count(words) >= times

    until(said, explain=process.err.read_text)
    return process


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0, process.err.read_text()


def agents_of(process):
    """Its running agents. Other children, such as git, may end while they are looked at."""
    children = (each for each in psutil.process_iter(["ppid", "cmdline"]) if each.info["ppid"] == process.pid)
    return [child for child in children if "scripted_agent" in str(child.info["cmdline"])]


def kill(process):
    process.kill()
    process.wait()
