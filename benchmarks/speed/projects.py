"""A server of 50 projects beside a server of one, on each store and with Slack on: idle, and waking a lane."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil

from benchmarks.history import PROJECT
from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.idle import SECONDS_PER_ROUND, used
from benchmarks.speed.rig import RELAY, Rig, Site, until

MANY = 50
QUIET_SECONDS = 5
# One process for all, as starting Python is most of a command.
_ADD = """
import os, sys
from chatops.cli.main import main
for folder in sys.argv[1:]:
    os.chdir(folder)
    if code := main(["add", "Ask"]):
        sys.exit(code)
"""


@dataclass
class Server:
    """Each of its projects has a remote, a channel and a lane that waits for a person."""

    sites: list[Site]
    slack: Any

    @contextmanager
    def running(self) -> Iterator[psutil.Process]:
        folder = self.sites[0].folder.parent / "served"
        with self.sites[0].running("runs the project", "serve", "--port", "0", str(folder)) as (pid, _):
            yield psutil.Process(pid)

    def written(self) -> list[object]:
        """A mirror or a local log that has taken a commit has a new size or time."""
        home = Path(self.sites[0].env["RELAY_HOME"])
        files = sorted(file for name in ("log", "mirror") for file in home.glob(f"*/*/{name}.sqlite*"))
        return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.suffix != ".sqlite-shm"]

    def settle(self) -> None:
        """Wait until each project's card is in Slack, and all is quiet."""
        until(lambda: len({post.channel for post in self.slack.posts("Which?")}) >= len(self.sites), pause=1)
        before = None
        while before != (before := (self.written(), len(self.slack.calls))):
            time.sleep(QUIET_SECONDS)

    def wake(self) -> list[float]:
        """Answer in the last project, and time the way from the answer's event to the agent's start."""
        site = self.sites[-1]
        card, started = until(lambda: site.json("hand"))[0], site.folder / "started"
        started.unlink()
        site.run(RELAY, "answer", card["id"], "1")
        until(started.exists)
        events = [json.loads(line) for line in site.run(RELAY, "log", "--json").stdout.splitlines()]
        answered = [event["at"] for event in events if event["type"] == "decision.answered"][-1]
        return [1000 * (started.stat().st_mtime - datetime.fromisoformat(answered).timestamp())]


def many_projects(rig: Rig) -> Iterator[Figure]:
    yield from _compare(rig, "the local store", "local")
    with rig.nats() as url:
        yield from _compare(rig, "NATS", url)


def _compare(rig: Rig, title: str, store: str) -> Iterator[Figure]:
    seconds = SECONDS_PER_ROUND * rig.rounds
    with ExitStack() as stack:
        servers = [stack.enter_context(_prepared(rig, count, store)) for count in (MANY, 1)]
        many, one = (stack.enter_context(server.running()) for server in servers)
        for server in servers:
            server.settle()
        written, before = servers[0].written(), used(many)
        time.sleep(seconds)
        spent, memory = used(many) - before, [each.memory_info().rss / 1e6 for each in (many, one)]
        if servers[0].written() != written:
            sys.exit("An idle server wrote an event.")
        yield Figure(f"{MANY} idle projects on {title}, against a core", spent, seconds, "s", at_most=0.02)
        yield Figure("Their memory, against one project's", memory[0], memory[1], "MB", at_most=3)
        [among_many], [alone] = in_turns(rig.rounds, *(server.wake for server in servers))
        yield Figure("Answer to agent among them, against one project", among_many, alone, "ms", at_most=2)


@contextmanager
def _prepared(rig: Rig, count: int, store: str) -> Iterator[Server]:
    # The tests' helpers have no annotations, so they are kept out of the type checker's sight.
    with import_module("tests.support.slack.standin").Slack() as slack:
        (folder := rig.folder() / "served").mkdir(parents=True)
        author = slack.person("author")
        server = Server([_project(rig, folder, store, slack, author) for _ in range(count)], slack)
        server.sites[0].run(sys.executable, "-c", _ADD, *(site.root for site in server.sites))
        yield server


def _project(rig: Rig, served: Path, store: str, slack: Any, author: Any) -> Site:
    folder = served.parent / (name := f"p{uuid4().hex[:8]}")
    settings = (
        f'store = "{store}"',
        "undo_seconds = 0",
        'land.remote = "origin"',
        f'slack.channel = "{slack.add_channel(name, author).id}"',
        'people.author.handles = ["author@example.com"]',
        f'agents.plan.env.STARTED = "{folder}/started"',
    )
    site = rig.new_site(folder, *settings)
    site = replace(site, env=site.env | slack.env | {"RELAY_HOME": str(served.parent / "state")})
    (file := site.root / "relay.toml").write_text(file.read_text().replace(f'"{PROJECT}"', f'"{name}"', 1))
    site.run("sh", "-ec", "git commit -qam Name; git clone -q --bare . ../remote; git remote add origin ../remote")
    (served / name).symlink_to(site.root)
    return site
