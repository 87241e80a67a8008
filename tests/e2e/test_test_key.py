"""When Relay's own evidence turns the Test key, and when the lane must meet the test agent."""

import sys

import pytest

from relay_events.audit.bundle import Bundle
from tests.support import forging
from tests.support.project import PYTEST
from tests.support.states import cases

CODE = "def total(prices):\n    return sum(prices[1:])\n"
FIXED = CODE.replace("[1:]", "")
OLD = "import shop\n\n\ndef test_empty():\n    assert shop.total([]) == 0\n"
NEW = "\n\ndef test_first():\n    assert shop.total([2, 3]) == 5\n"
SHOP = {"shop.py": CODE, "test_shop.py": OLD, ".gitignore": "__pycache__\n"}
FIX = {"shop.py": FIXED, "test_shop.py": OLD + NEW}
TAXED = CODE + "\n\ndef tax(price):\n    return price // 5\n"
METHOD = (
    "import unittest, shop\nclass Total(unittest.TestCase):\n"
    "    def test_f(self):\n        self.assertEqual(shop.total([2]), 2)\n"
)
TYPO = {"README.md": "# The shop\n"}


def stages(project):
    return [request["stage"] for request in project.requests()]


def turned(project):
    return [event for event in project.events("lane.key_turned") if event["data"]["key"] == "test"]


@pytest.mark.parametrize(
    "line", [PYTEST, f"{sys.executable} -m pytest -q -p no:cacheprovider"], ids=["report", "counts"]
)
def test_a_fix_whose_new_test_fails_on_the_base_costs_three_runs(project, line):
    project.create(SHOP, checks={"test": line}).script("Count", build=[{"write": FIX}])
    told = project.run("Count the first price").err
    assert stages(project) == ["plan", "build", "review"]
    [key] = turned(project)
    grounds = key["data"]["grounds"]
    assert (key["actor"]["name"], grounds["kind"], grounds["names"]) == (
        "relay",
        "new_tests",
        ["test_shop.py::test_first"],
    )
    assert b"assert 3 == 5" in project.open().journal.evidence.get(grounds["on_base"]["output"])
    said = "new tests fail on the base and pass on the lane (test_shop.py::test_first)"
    assert f"Relay turned the test key for step 1: {said}" in told
    assert said in project.requests("review")[0]["instructions"]
    assert said in " ".join(project.relay("why", "shop.py:2").out.split())
    project.relay("audit", "verify")


@cases(
    ("written", "judged"),
    {
        "a new function": (
            {"shop.py": TAXED, "test_tax.py": "from shop import tax\ndef test_tax():\n    assert tax(10) == 2\n"},
            False,
        ),
        "named like its file": ({"shop.py": FIXED, "test_first.py": "import shop\n" + NEW}, False),
        "a method named like its file": ({"shop.py": FIXED, "test_f.py": METHOD}, False),
        "only imported": (
            {"shop.py": TAXED, "test_tax.py": "from shop import tax\ndef test_tax():\n    assert 2 * 2 == 4\n"},
            True,
        ),
        "passes on the base": (FIX | {"test_shop.py": OLD + NEW.replace("2, 3", "0, 5")}, True),
        "asserts nothing": ({"shop.py": TAXED, "test_shop.py": OLD + "def test_tax():\n    shop.tax(1)\n"}, True),
        "skipped on the lane": (
            FIX
            | {
                "test_shop.py": OLD
                + NEW.replace("    assert", "    if shop.total([1]): __import__('pytest').skip()\n    assert")
            },
            True,
        ),
        "an old test is loosened": (FIX | {"test_shop.py": OLD.replace("== 0", ">= 0") + NEW}, True),
        "a fixture comes along": (FIX | {"conftest.py": "LIMIT = 1\n"}, True),
        "no test": ({"shop.py": FIXED}, True),
        "four files": (FIX | TYPO | {"NEWS.md": "Fixed.\n"}, True),
        "many lines": (FIX | {"shop.py": FIXED + "".join(f"A{n} = {n}\n" for n in range(200))}, True),
    },
)
def test_which_new_tests_are_evidence(project, written, judged):
    project.create(SHOP, checks={"test": PYTEST}).script("Count", build=[{"write": written}])
    project.run("Count it")
    assert ("test" in stages(project)) == judged


def plan(**contract):
    return [{"contract": {"requirements": ["It reads well"], **contract}}]


@cases(
    ("script", "settings", "judged"),
    {
        "docs": ({"plan": plan(change="docs")}, {}, False),
        "planned as this file": ({"plan": plan(paths=["README.md"])}, {}, False),
        "behaviour was promised": ({"plan": plan(paths=["shop.py"])}, {}, True),
        "three requirements": ({"plan": plan(change="docs", requirements=["A", "B", "C"])}, {}, True),
        "guidance": ({"build": [{"write": {"AGENTS.md": "Pass all.\n"}}]}, {}, True),
        "a spec": ({}, {"specs": ["README.md"]}, True),
        "risky": ({}, {"checks": {"risky": ["README.md"]}}, True),
        "always": ({}, {"checks": {"test_agent": "always"}}, True),
    },
)
def test_which_changes_to_docs_need_no_test_agent(project, script, settings, judged):
    project.create(**settings).script("Name", **{"build": [{"write": TYPO}], **script})
    project.run("Name the shop")
    assert ("test" in stages(project), stages(project)[-1]) == (judged, "review")
    assert [key["data"]["grounds"] is None for key in turned(project)] == [judged]


def test_an_edit_cannot_lift_the_bases_demand_for_the_agent(project):
    project.create(checks={"test_agent": "always"}).script("Name", build=[{"write": TYPO}])
    project.configure(checks={"test_agent": "auto"})
    project.run("Name the shop")
    assert "test" in stages(project)


def test_risk_that_shows_at_review_brings_the_test_agent_after_all(project):
    project.create(agents={"second": project.agent("second")})
    project.script("Name", build=[{"write": TYPO}], review=[{"irreversible": ["It is mailed to customers."]}])
    project.run("Name the shop", code=3)
    assert stages(project) == ["plan", "build", "review", "test", "review"]
    assert project.requests()[-1]["argv"] == ["second"] and project.requests()[-1]["test_key"] is None
    project.relay("answer", "D1", "1", "--confirm", "confirm")
    project.run()
    project.relay("audit", "verify")


def test_a_lane_that_waits_at_the_gate_meets_a_later_demand_for_the_agent(project):
    project.create(owners={"review": "always"}).script("Name", build=[{"write": TYPO}])
    project.run("Name the shop", code=3)
    project.configure(checks={"test_agent": "always"})
    project.relay("review", "R1", "--approve")
    project.run()
    assert (stages(project), project.states()) == (["plan", "build", "review", "test"], ["landed"])
    project.relay("audit", "verify")


def test_the_audit_finds_a_key_that_relay_had_no_right_to_turn(project, tmp_path):
    project.create().script("Name", build=[{"write": TYPO}])
    project.run("Name the shop")
    project.relay("audit", "export", bundle := tmp_path / "bundle")
    assert Bundle(bundle).verify().problems == []
    forging.edit(bundle, "lane.planned", 1, lambda event: event["data"]["contract"].update(requirements=[*"ABC"]))
    messages = [problem.message for problem in Bundle(bundle).verify().problems]
    assert sum("Relay turned its Test key" in message for message in messages) == 1


def test_the_reviewer_sees_what_was_sent_back_when_no_test_agent_did(project):
    project.create().script(
        "Name",
        build=[{"write": TYPO}, {"write": {"README.md": "# Our shop\n"}}],
        review=[{"verdict": "revise", "summary": "Say whose it is."}, {}],
    )
    assert "Review asked for changes: Say whose it is." in project.run("Name the shop").err
    assert stages(project) == ["plan", "build", "review", "build", "review"]
    assert [finding["message"] for finding in project.requests()[-1]["feedback"]] == ["Say whose it is."]


def test_but_not_what_relays_own_checks_have_seen_mended(project):
    project.create().script("Name", build=[{}, {"write": TYPO}])
    project.run("Name the shop")
    codes = [[finding["code"] for finding in request["feedback"]] for request in project.requests()]
    assert codes == [[], [], ["FAIL_EMPTY_DIFF"], []]
