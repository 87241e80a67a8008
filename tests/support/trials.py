"""Tries a change with the project's real commands, as the check at Test does, without agents."""

from relay_events.projections.views import Task
from relay_events.runner.job import Job
from relay_events.runner.testing.trial import Trial
from tests.support import repos
from tests.support.states import added, event, folded


def history(change, /, **contract):
    """The events of a lane that was planned so, and whose one step made this change."""
    work = {"commit": "commit", "parent": "base", "tree": "tree", "paths": list(change)}
    step = {"number": 1, "run": "run", "work": work}
    return added(), event("lane.planned", contract=contract, default=False), event("lane.stepped", step=step)


class Trials:
    """One base, and any number of changes to it. The base's runs are shared."""

    def __init__(self, project, files, settings=None, **checks):
        project.create(files, checks=checks, **settings or {})
        self.relay = project.open()
        self.project, self.base = project, project.git("rev-parse", "HEAD")

    def trial(self, change, events):
        self.project.git("checkout", "-q", "--detach", self.base)
        relay, commit = self.relay, repos.commit(self.project.root, change)
        job, lane = Job(Task("lane:1", "check", "")), folded(*events)
        return Trial(relay.repo, relay.settings, relay.runner.benches, job, "test", commit, self.base, [lane])

    def check(self, change, **contract):
        trial = self.trial(change, history(change, **contract))
        return trial.tests_and_lint(self.relay.settings().checks.test)

    def outcomes(self, changes):
        """Each change's code, or else its result."""
        checks = {name: self.check(change) for name, change in changes.items()}
        return {name: (*check.codes, check.result)[0] for name, check in checks.items()}
