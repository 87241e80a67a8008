"""Several projects on one Slack app, and servers that run any of them, in this process.

api, web = organisation.project("api"), organisation.project("web")
organisation.serve(api, web)
api.pm.click(api.question("Which?"), "1. Red")
"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from chatops.slack.running import running
from relay_events.server import Projects
from tests.support.project import Project
from tests.support.slack.team import Team


class Server:
    def __init__(self, teams):
        self.projects, self._stack, self._terms = Projects(), ExitStack(), {}
        self._threads = self._stack.enter_context(ThreadPoolExecutor(100))
        self._stack.enter_context(running(self.projects, os.environ, threading.Event()))
        relays = [team.project.open() for team in teams]
        for relay in relays:
            self.projects.add(relay)
        for relay in relays:
            self._run(relay)

    def add(self, team):
        self.projects.add(relay := team.project.open())
        self._run(relay)

    def relay(self, team):
        return self.projects.named(team.relay.project)

    def leads(self, team):
        return self.projects.leads(self.relay(team))

    def step_down(self, team):
        self._end(team.relay.project)

    def stop(self):
        for stop, _ in self._terms.values():
            stop.set()
        for name in list(self._terms):
            self._end(name)
        self._stack.close()

    def _run(self, relay):
        stop, leading = threading.Event(), partial(self.projects.leading, relay)
        work = self._threads.submit(relay.runner.leader.work, stop, until_idle=False, while_leading=leading)
        self._terms[relay.project] = stop, work

    def _end(self, name):
        stop, work = self._terms.pop(name)
        stop.set()
        work.result(60)


class Organisation:
    """Its projects have the same people in Slack, and each has a channel of its own name unless it is given one."""

    def __init__(self, first, folder):
        self.slack, self._first, self._folder, self._teams, self._servers = first.slack, first, folder, [], []

    def project(self, name, *, channel=None, slack=None, **settings):
        (self._folder / name).mkdir()
        team = Team(Project(self._folder / name), self.slack, colleagues_of=self._first)
        team.channel = channel or self.slack.add_channel(name, *self.slack.people)
        self._teams.append(team)
        return team.create(**{"project": name, "auto_plan": False, "slack": slack or {}, **settings})

    def serve(self, *teams, leading=None):
        """It returns once the server leads these, by default all, and is connected if it leads any."""
        leading, made = teams if leading is None else leading, self.slack.connections_made
        self._servers.append(server := Server(teams))
        self.slack.wait_for(lambda: all(map(server.leads, leading)))
        self.slack.wait_for(lambda: not leading or self.slack.connections_made > made)
        return server

    def close(self):
        for server in reversed(self._servers):
            server.stop()
        for team in self._teams:
            team.project.close()
