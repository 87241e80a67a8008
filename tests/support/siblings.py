"""Several projects on one machine, or on one NATS."""

import threading
from uuid import uuid4

import pytest

from chatops import hosting
from relay_events.server import Projects
from tests.support.forking import Forked
from tests.support.project import PEOPLE, Project


def sibling(folder, name, store="local", **settings):
    """On the local store it goes by its folder's name. On NATS, which tests share, its `name` is longer."""
    (folder / name).mkdir()
    project = Project(folder / name, store, start=Forked)
    project.root = folder / name / name
    project.name = name if store == "local" else f"{name}-{uuid4().hex[:8]}"
    project.settings["project"] = None if store == "local" else project.name
    return project.create(**{"people": {each: PEOPLE[each] for each in ("author", "payments", "lead")}, **settings})


def serve_together(*projects):
    """As one server would, until nothing can move. Returns their Relays."""
    for relay in (relays := list(Projects(project.open() for project in projects))):
        hosting.work(relay, threading.Event(), until_idle=True)
    return relays


@pytest.fixture
def make(tmp_path, clean_machine):
    made = []

    def make(name, store="local", **settings):
        made.append(sibling(tmp_path, name, store, **settings))
        return made[-1]

    yield make
    for project in made:
        project.close()
