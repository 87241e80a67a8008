"""One project of a chaos run: its repository, its lanes and its people."""

import json
import random
import re
import time
from itertools import cycle, islice

from tests.support import repos
from tests.support.chaos import sorts
from tests.support.chaos.people import People
from tests.support.nats import ask
from tests.support.project import PEOPLE, Project


class Shop:
    def __init__(self, folder, lanes, seed, *, kinds, remote=False, staff=People, **settings):
        """The folder's name is the project's. `base` is the repository that lanes land in."""
        folder.mkdir()
        self.name, self.project = folder.name, Project(folder)
        self.sorts = dict(enumerate(islice(cycle(kinds), lanes), 1))
        settings |= {"project": self.name, "people": PEOPLE, "land": {"remote": "origin"} if remote else {}}
        self.base = self.project.create(sorts.files(lanes), undo_seconds=1, parallel=4, **settings).root
        if remote:
            self.base = repos.add_remote(self.project.root, folder / "remote.git")
            repos.git(self.base, "config", "core.logAllRefUpdates", "true")
        self.people = staff(self, random.Random(f"{self.name} {seed}"))
        self.relay = self.project.open()

    def add_lanes(self):
        for number, sort in self.sorts.items():
            self.project.script(prompt := f"Lane {number} is {sort}", **sorts.script(self.project, number, sort))
            self.project.relay("add", prompt)

    def git(self, *arguments, check=True):
        return repos.git(self.base, *arguments, check=check)

    def landed(self, path):
        return self.git("show", f"main:{path}", check=False)

    def stored(self):
        """The events, from the bytes on NATS."""
        return [event for raw in self.relay.journal.source() for event in json.loads(raw)["events"]]

    def is_published(self):
        info = ask(self.relay.journal, "STREAM.INFO", stream=f"RELAY_EVENTS_{self.name}")
        return info.get("state", {}).get("last_seq") == self.relay.journal.sync().position

    def attend(self):
        """Have the people do what waits for them. False once all is done."""
        views = self.relay.views
        lanes = [lane for lane in views.current_lanes() if lane["state"] not in ("landed", "cancelled")]
        self.people.act(views.hand(), lanes)
        return bool(lanes or views.due(time.time()))


def failed_by_itself(said):
    """Whether a process logged a fault, or gave a project up for another cause than that NATS was away."""
    stops = [line for line in said.splitlines() if "The project cannot run" in line]
    away = all(re.search("store_unreachable|outcome_unknown", line) for line in stops)
    return bool(re.search("Traceback|fault of its own", said)) or not away


def position(shops):
    return sum(shop.relay.journal.head().position for shop in shops)


def attend(shops, failed, patience, *, elsewhere=False):
    """Until all is done, `failed()`, or the logs have stood still for `patience` seconds.

    A server on this machine keeps the mirrors up to date. Only for one `elsewhere` is NATS listened to.
    """
    seen, moved = None, time.monotonic()
    while not failed():
        time.sleep(0.4)
        for shop in shops:
            if elsewhere:
                shop.relay.journal.wait(shop.relay.journal.head().seq, 0)
            shop.relay.follower.catch_up(sync=False)
        if seen != (seen := position(shops)):
            moved = time.monotonic()
        if time.monotonic() > moved + patience or not sum(shop.attend() for shop in shops):
            return
