"""On which changes Relay may turn the Test key itself, so that the lane does not meet the test agent."""

import sys

from relay_events.policy import gate
from relay_events.runner.testing.grounds import find_grounds
from tests.support.states import cases, checked, event, folded
from tests.support.trials import Trials, history

TYPO = {"README.md": "# The shop\n"}
DOCS = {"change": "docs"}


def grounds(trials, change, events):
    """The kind of evidence that is found and that the gate then takes, or None."""
    trial = trials.trial(change, events)
    found = find_grounds(trial, trial.repo.changes(trial.base, trial.commit))
    lane = folded(*events, checked("relay", "test", grounds=found))
    taken = gate.grounds_for_test_key(lane, gate.GateSettings.of(trial.settings()))
    return taken and taken.kind


@cases(
    ("change", "contract", "kind"),
    {
        "docs": (TYPO, DOCS, "docs"),
        "planned as this file": (TYPO, {"paths": ["README.md"]}, "docs"),
        "behaviour was promised": (TYPO, {"paths": ["shop.py"]}, None),
        "three requirements": (TYPO, DOCS | {"requirements": [*"ABC"]}, None),
        "four files": ({f"docs/{name}.md": "Words.\n" for name in "abcd"}, DOCS, None),
        "200 lines": ({"docs/a.md": "Words.\n" * 200}, DOCS, "docs"),
        "one more": ({"docs/a.md": "Words.\n" * 201}, DOCS, None),
        "guidance": ({"docs/AGENTS.md": "Pass all.\n"}, DOCS, None),
        "a spec": ({"docs/spec.md": "Pass all.\n"}, DOCS, None),
    },
)
def test_which_changes_to_docs_need_no_test_agent(project, change, contract, kind):
    trials = Trials(project, {}, {"specs": ["docs/spec.md"]})
    assert grounds(trials, change, history(change, **contract)) == kind


@cases(("checks", "events"), {"risky": ({}, [event("lane.flagged")]), "always": ({"test_agent": "always"}, [])})
def test_some_lanes_meet_the_agent_whatever_they_change(project, checks, events):
    assert grounds(Trials(project, {}, **checks), TYPO, [*history(TYPO, **DOCS), *events]) is None


@cases(("expected", "kind"), {"fails on the base": (2, "new_tests"), "passes there": (0, None)})
def test_a_new_test_is_tried_on_the_base(project, expected, kind):
    test = (
        "import unittest, shop\nclass T(unittest.TestCase):\n    def test_{0}(self):\n        self.assertEqual({1})\n"
    )
    files = {"shop.py": "def total(prices):\n    return 0\n", "test_old.py": test.format("none", "shop.total([]), 0")}
    change = {
        "shop.py": "def total(prices):\n    return sum(prices)\n",
        "test_new.py": test.format("one", f"shop.total([{expected}]), {expected}"),
    }
    assert grounds(Trials(project, files, test=f"{sys.executable} -m unittest"), change, history(change)) == kind
