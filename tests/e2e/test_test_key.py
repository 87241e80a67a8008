"""When Relay's own evidence turns the Test key, and when the lane must meet the test agent."""

from relay_events.audit.bundle import Bundle
from tests.support import forging
from tests.support.project import PYTEST

CODE = "def total(prices):\n    return sum(prices[1:])\n"
FIXED = CODE.replace("[1:]", "")
OLD = "import shop\n\n\ndef test_empty():\n    assert shop.total([]) == 0\n"
NEW = "\n\ndef test_first():\n    assert shop.total([2, 3]) == 5\n"
SHOP = {"shop.py": CODE, "test_shop.py": OLD, ".gitignore": "__pycache__\n"}
FIX = {"shop.py": FIXED, "test_shop.py": OLD + NEW}
TYPO = {"README.md": "# The shop\n"}


def stages(project):
    return [request["stage"] for request in project.requests()]


def test_a_fix_whose_new_test_fails_on_the_base_costs_three_runs(project):
    project.create(SHOP, checks={"test": PYTEST}).script("Count", build=[{"write": FIX}])
    told = project.run("Count the first price").err
    assert stages(project) == ["plan", "build", "review"]
    [key] = [event for event in project.events("lane.key_turned") if event["data"]["key"] == "test"]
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


def test_without_a_test_agent_the_reviewer_sees_what_was_sent_back_but_not_what_relay_saw_mended(project):
    project.create().script(
        "Name",
        build=[{}, {"write": TYPO}, {"write": {"README.md": "# Our shop\n"}}],
        review=[{"verdict": "revise", "summary": "Say whose it is."}, {}],
    )
    assert "Review asked for changes: Say whose it is." in project.run("Name the shop").err
    assert stages(project) == ["plan", "build", "build", "review", "build", "review"]
    assert project.requests("build")[1]["feedback"][0]["code"] == "FAIL_EMPTY_DIFF"
    seen = [[finding["message"] for finding in request["feedback"]] for request in project.requests("review")]
    assert seen == [[], ["Say whose it is."]]
