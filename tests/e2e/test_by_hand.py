"""A person takes a lane over and gives it back, or brings a branch of their own."""

from datetime import UTC, datetime, timedelta

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.application.lanes import by_hand
from tests.support import repos
from tests.support.project import PEOPLE, ask, until

AGENTS = "def charge_the_card(order):\n    return gateway.charge(order.total)\n"
PERSONS = "def refund_the_card(order):\n    return gateway.refund(order.total, reason=order.reason)\n"
OWNERS = {"CODEOWNERS": "/pay/ @acme/payments\n"}


def commit_as(name, folder, files, message="By hand"):
    repos.write(folder, files)
    repos.git(folder, "add", "-A")
    repos.git(folder, "-c", f"user.name={name}", "-c", f"user.email={name}@example.com", "commit", "-qm", message)
    return repos.git(folder, "rev-parse", "HEAD")


def with_remote(project):
    """Returns a colleague's own clone of the remote."""
    remote, clone = project.root.with_name("remote.git"), project.root.with_name("theirs")
    project.git("clone", "-q", "--bare", ".", remote)
    project.git("remote", "add", "origin", remote)
    project.git("clone", "-q", remote, clone)
    return clone


def test_a_running_lane_is_taken_with_its_work_finished_in_another_clone_and_credited_to_both(project):
    project.create(people=PEOPLE, land={"remote": "origin"})
    clone = with_remote(project)
    project.script("Charge", build=[{"write": {"pay.py": AGENTS}, "shell": f"touch {project.stage}/wrote", "hang": 1}])
    project.relay("add", "Charge cards")
    with project.serving():
        until((project.stage / "wrote").exists)
        taken = project.json("take", 1, "--as", "payments")
        assert (taken["state"], taken["taken_by"], taken["remote"]) == ("taken", "payments", "origin")
        assert project.refused("take", 1)["code"] == "taken"
        assert f"git fetch origin && git switch {taken['branch']}" in project.relay("take", 1, "--as", "payments").out
        assert project.refused("give", 1, "--as", "bystander")["code"] == "not_allowed"

        repos.git(clone, "fetch", "-q")
        repos.git(clone, "switch", "-q", taken["branch"])
        assert (clone / "pay.py").read_text() == AGENTS
        commit_as("payments", clone, {"pay.py": f"{AGENTS}\n\n{PERSONS}"})
        repos.git(clone, "push", "-q")
        project.relay("give", 1, "--as", "payments")
        until(lambda: project.states() == ["landed"])

    assert len(project.requests("build")) == 1
    assert project.requests("review")[-1]["written_by"] == ["payments"]
    landed = project.lane()["commit"]
    assert project.git("log", "-1", "--format=%(trailers:key=Co-authored-by,valueonly)", landed).splitlines() == [
        "payments <payments@example.com>",
        "Relay agent <agent@relay.invalid>",
    ]
    lines = project.json("blame", "pay.py", "--rev", landed)
    assert [(lines[n]["origin"], lines[n]["lane"]) for n in (1, 5)] == [("relay", 1), ("person", 1)]
    assert "payments <payments@example.com> wrote it by hand" in project.relay("why", "pay.py:6", "--rev", landed).out
    assert project.git("ls-remote", "origin", "refs/heads/relay/*") == ""
    project.relay("audit", "verify")


def test_giving_resets_the_keys_and_whoever_wrote_cannot_be_the_only_one_to_see_owned_code(project):
    project.create(OWNERS, people=PEOPLE)
    project.script("Charge", build=[{"write": {"pay/card.py": AGENTS}}], review=[{"exit": 1}, {}])
    project.relay("run", "Charge cards", "--as", "payments", code=1)
    project.script("Charge")
    branch = project.json("take", 1, "--as", "bystander")["branch"]
    assert "Lane 1: bystander has it" in project.relay("hand", "--as", "bystander").out
    project.run(code=3)

    project.git("switch", "-q", branch)
    repos.write(project.root, {"pay/card.py": PERSONS})
    assert "pay/card.py" in project.refused("give", 1, "--as", "bystander")["message"]
    commit_as("bystander", project.root, {})
    project.git("switch", "-q", "main")
    project.relay("give", 1, "--as", "bystander")
    project.run(code=3)
    assert [(each["data"]["key"], each["data"]["step"]) for each in project.events("lane.key_turned")] == [
        ("test", 1),
        ("test", 2),
        ("review", 2),
    ]
    [review] = project.hand()
    assert (review["to"], review["authors"]) == (["payments"], ["bystander", "payments"])


@pytest.mark.parametrize("stage", ["plan", "build"])
def test_an_answer_after_the_gift_reaches_a_builder_on_top_of_the_persons_work(project, stage):
    project.create()
    steps = {"build": [{"shell": "cp pay.py seen.py"}]}
    project.script("Charge", **{**steps, stage: [ask("Retry?", "Yes", "No"), *steps.get(stage, [{}])]})
    project.run("Charge cards", code=3)
    project.git("switch", "-q", project.json("take", 1)["branch"])
    repos.commit(project.root, {"pay.py": PERSONS})
    project.git("switch", "-q", "main")
    assert "Waits for D1. Then a builder" in " ".join(project.relay("give", 1).out.split())
    project.relay("answer", "D1", 2)
    project.run()
    assert [each["text"] for each in project.requests("build")[-1]["answers"]] == ["No"]
    assert project.landed("seen.py") == project.landed("pay.py") == PERSONS.strip()
    credited = project.git("log", "-1", "--format=%(trailers:key=Co-authored-by,valueonly)")
    assert credited.splitlines() == ["Relay agent <agent@relay.invalid>"]


def test_a_lane_that_is_left_taken_is_reminded_of_and_goes_on_as_it_was_if_nothing_was_committed(project):
    project.create(people=PEOPLE).relay("add", "Charge cards", "--backlog")
    project.script("Charge", build=[ask("Retry?", "Yes", "No")])
    project.relay("take", 1, "--as", "payments")
    for hours in (0, 5, 10, 15):
        project.open(clock=lambda h=hours: datetime.now(UTC) + timedelta(hours=h)).app.do(RELAY, by_hand.remind, "1")
    assert [each["data"]["tell"] for each in project.events("lane.taker_reminded")] == [
        ["payments"],
        ["payments", "author"],
    ]
    project.relay("give", 1)
    project.run(code=3)
    assert [request["stage"] for request in project.requests()] == ["plan", "build"]


def test_a_brought_branch_meets_the_confirm_with_no_build_and_is_never_rewritten(project):
    project.create({"db/1.sql": "CREATE TABLE carts (id int);\n"}, people=PEOPLE)
    project.git("switch", "-qc", "mine")
    tip = commit_as("author", project.root, {"db/2.sql": "DROP TABLE carts;\n", "pay.py": PERSONS}, "Drop the carts")
    project.git("switch", "-q", "main")
    repos.commit(project.root, {"other.txt": "meanwhile\n"})
    assert project.refused("add", "Nothing", "--from", "main")["code"] == "empty_branch"
    assert project.refused("add", "Nothing", "--from", "absent")["code"] == "unknown_branch"
    project.relay("add", "Drop carts", "--from", "mine")
    project.run(code=3)
    project.relay("answer", "D1", 1, "--confirm", "carts")
    project.run()
    assert (project.requests("build"), project.git("rev-parse", "mine")) == ([], tip)
    assert (project.git("log", "-1", "--format=%s"), project.landed("other.txt")) == ("Drop the carts", "meanwhile")
    assert {key: project.json("why", "pay.py:2")[key] for key in ("origin", "lane")} == {"origin": "person", "lane": 1}
    project.relay("audit", "verify")


def test_a_brought_branch_that_fails_goes_to_a_builder_on_the_lanes_own_branch(project):
    project.create().git("switch", "-qc", "mine")
    tip = commit_as("author", project.root, {"checks/a.sh": "exit 1\n", "pay.py": PERSONS})
    project.git("switch", "-q", "main")
    project.script("Refund", build=[{"write": {"checks/a.sh": "test -f pay.py\n"}}])
    project.relay("add", "Refund cards", "--from", "mine")
    project.run()
    [build] = project.requests("build")
    assert (build["feedback"][0]["code"], project.git("rev-parse", "mine")) == ("FAIL_TESTS", tip)
    assert project.landed("pay.py") == PERSONS.strip()


def test_neither_unpushed_commits_of_the_base_nor_half_of_two_peoples_work_can_slip_in(project):
    project.create(land={"remote": "origin"})
    clone = with_remote(project)
    repos.commit(project.root, {"wip.txt": "not for others\n"})
    project.git("switch", "-qc", "mine")
    commit_as("author", project.root, {"pay.py": PERSONS})
    project.git("switch", "-q", "main")
    assert project.refused("add", "Refund", "--from", "mine")["code"] == "unpushed_base"

    project.relay("add", "Charge cards", "--backlog")
    branch = project.json("take", 1)["branch"]
    repos.git(clone, "fetch", "-q")
    repos.git(clone, "switch", "-q", branch)
    commit_as("payments", clone, {"theirs.py": AGENTS})
    repos.git(clone, "push", "-q")
    project.git("switch", "-q", branch)
    commit_as("author", project.root, {"ours.py": PERSONS})
    assert project.refused("give", 1)["code"] == "diverged"
