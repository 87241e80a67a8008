"""Tries a change with the project's real commands, as the check at Test does, without agents."""

import sys
from datetime import UTC, datetime

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.lane.events import ContractWritten
from relay_events.aggregates.lane.parts import Inputs
from relay_events.aggregates.terms import Contract
from relay_events.projections.views import Task
from relay_events.runner.job import Job
from relay_events.runner.testing.trial import Trial
from tests.support import repos

PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest -q -p no:cacheprovider"
REPORT = " --junitxml={junit_dir}/all.xml"


class Trials:
    """One base, and any number of changes to it. The base's runs are shared."""

    def __init__(self, project, files, **checks):
        project.create(files, checks=checks)
        self.relay = project.open()
        self.project, self.base = project, project.git("rev-parse", "HEAD")

    def check(self, change, **contract):
        self.project.git("checkout", "-q", "--detach", self.base)
        repos.commit(self.project.root, change)
        planned = ContractWritten(contract=Contract(**contract), default=False)
        lane = Lane(
            number=1,
            prompt="Change",
            author="author",
            branch="b",
            added_at=datetime.now(UTC),
            inputs=Inputs(planned=planned),
        )
        job, commit = Job(Task("lane:1", "check", "")), self.project.git("rev-parse", "HEAD")
        relay = self.relay
        trial = Trial(relay.repo, relay.settings, relay.runner.benches, job, "test", commit, self.base, [lane])
        return trial.tests_and_lint(relay.settings().checks.test)

    def outcomes(self, changes, **contract):
        """Each change's code, or else its result."""
        checks = {name: self.check(change, **contract) for name, change in changes.items()}
        return {name: (*check.codes, check.result)[0] for name, check in checks.items()}
