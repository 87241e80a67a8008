"""Runs a project's commands on one of Relay's worktrees, without a lane."""

from functools import cached_property

from relay_events.projections.views import Task
from relay_events.runner.job import Job
from tests.support import repos


class Bench:
    def __init__(self, project):
        self.project, self.root = project, project.root
        self.job = Job(Task("project:this", "doctor", ""))

    @cached_property
    def relay(self):
        return self.project.open()

    @cached_property
    def workspace(self):
        return self.relay.runner.new_workspace("bench-1")

    def commit(self, files):
        """A commit on top of the base, which the checkout does not show."""
        other = self.root.with_name("elsewhere")
        if not other.exists():
            self.project.git("worktree", "add", "-q", "--detach", other)
        repos.git(other, "reset", "-q", "--hard", "main")
        return repos.commit(other, files)

    def set_up(self, commit):
        self.workspace.scrub(commit)
        self.workspace.set_up(self.job, commit, 1)
        return self.workspace.path

    def output(self, commit, line=None):
        """What the test command, or another line, prints on that commit."""
        line = line or self.relay.settings().checks.test
        return self.relay.runner.shell.run_line(self.job, self.set_up(commit), line, 1).suite.output.strip()
