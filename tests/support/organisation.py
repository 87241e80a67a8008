"""Several projects that one `relay serve` runs, from a folder that holds links to them."""

import json
import re
import signal

import pytest

from chatops.web.signin import link_for
from tests.support.forking import Forked
from tests.support.project import Project, until
from tests.support.track import Client

TOKEN = "for-the-monitor"


class Organisation:
    def __init__(self, folder):
        self.folder, self.projects = folder / "projects", []
        self.folder.mkdir()

    def add(self, name, *, served=True, **settings):
        (place := self.folder.parent / name).mkdir()
        self.projects.append(project := Project(place, start=Forked))
        project.root = place / name
        project.create(**{"project": name, **settings})
        if served:
            (self.folder / name).symlink_to(project.root)
        return project

    def serve(self, *arguments, env=None):
        env = {"RELAY_METRICS_TOKEN": TOKEN, **(env or {})}
        self.server = self.projects[0].spawn(
            "serve", "--port", 0, *arguments or [self.folder], env=env, cwd=self.folder
        )
        until(lambda: self.server.out.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, self.server.err.read_text()
        self.address = re.search(r"http://[^/]+", self.server.out.read_text())[0]

    def health(self, path=""):
        return json.loads(Client(self.address).get(f"{path}/health").body)

    def metrics(self):
        return Client(self.address).get("/metrics", Authorization=f"Bearer {TOKEN}").text

    def leads(self, count):
        until(lambda: self.health()["leading"] == count, explain=self.server.err.read_text)

    def says(self, words):
        until(lambda: words in self.server.err.read_text(), explain=self.server.err.read_text)

    def link(self, project, person):
        """As Slack would send it."""
        return link_for(project.open(), person, proved=(f"U{person.upper()}", f"{person}@example.com"))

    def visitor(self, project, person):
        return Client(self.address, self.link(project, person))

    def stop(self):
        self.server.send_signal(signal.SIGTERM)
        assert self.server.wait(60) == 0, self.server.err.read_text()
        assert "Traceback" not in self.server.err.read_text()


@pytest.fixture
def organisation(tmp_path, clean_machine):
    yield (made := Organisation(tmp_path))
    for project in made.projects:
        project.close()
