"""A team's week on a real Gitea with a protected main: one ticket, from its label to its revert."""

from tests.support import repos
from tests.support.gitea import Hosted, gitea  # noqa: F401
from tests.support.project import ask, until
from tests.support.pull_requests import LAND, outside_gate, why

PEOPLE = {name: {"handles": [f"{name}@example.com", f"@{name}"]} for name in ("author", "payments", "lead")}
BY_AGENT = 'def total(prices):\n    return round_cents(sum(prices), direction="$ANSWER")\n'
BY_HAND = "def average(prices):\n    return total(prices) / max(len(prices), 1)\n"
BUILDS = [
    ask("Round how?", "Up", "Down"),
    {"write": {"total.py": BY_AGENT}, "commit": {"subject": "Total the prices"}},
    {"write": {"limits.py": "MOST_PRICES_IN_A_TOTAL = 1000\n"}},
]
READINGS = {"why up?": {"reading": {"as": "question", "text": "D1 says so."}}}
PEOPLE_MERGE = {"auto_merge": False, "poll_seconds": 60}
"""So each run looks at the forge once, and again after a push."""
TICKET, PULL, REVERT = 1, 2, 3


def test_a_ticket_is_asked_about_taken_reviewed_landed_and_reverted(project, gitea, monkeypatch):  # noqa: F811
    project.create(land={**LAND, "auto_merge": True}, tickets={"label": "relay"}, people=PEOPLE, base="main")
    project.configure(land=PEOPLE_MERGE)
    project.script("Ticket", build=BUILDS, readback=READINGS)
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    hosted = Hosted(gitea, project.root)
    hosted.call("lead", "PATCH", "", has_pull_requests=True, default_merge_style="squash")

    def step(code=3):
        """Run, check the log, and give the last thing that the ticket was told."""
        project.run(code=code)
        assert project.json("audit", "verify")["problems"] == []
        return hosted.said(TICKET)[-1]

    def description(number=PULL):
        return hosted.pull(number)["body"]

    # An outsider's ticket is labelled, and the builder asks.
    hosted.label("lead", hosted.ticket("bystander", "Totals are missing", "I add them up by hand."))
    assert step() == "Relay's lane 1 waits for a person's decision."
    project.relay("answer", "D1", 1, "--as", "lead")
    assert step() == (offered := f"Relay's lane 1 has a pull request: {hosted.url}/pulls/{PULL}")
    assert description().startswith("### Asked for")

    # A colleague takes the lane, and adds to it in a clone of their own.
    branch = project.json("take", 1, "--as", "payments")["branch"]
    hosted.comment("lead", "/relay tell Keep it short", PULL)
    assert step() == "Relay's lane 1 is being finished by a person."
    assert description().startswith("> **Not ready to merge.** Lane 1 is being finished by payments.")
    assert description().count("Not ready") == 1
    assert "no builder is at work. Lane 1 is taken. payments has it. `relay give 1` " in hosted.said(PULL)[-1]
    clone = repos.clone(project.root, project.root.with_name("colleague"), "payments@example.com")
    repos.git(clone, "remote", "set-url", "origin", project.git("remote", "get-url", "origin"))
    repos.git(clone, "fetch", "-q", "--prune")
    repos.git(clone, "switch", "-q", "-C", branch, f"origin/{branch}")
    repos.commit(clone, {"average.py": BY_HAND})
    repos.git(clone, "push", "-q", "origin", branch)
    project.relay("give", 1, "--as", "payments")
    assert step() == offered
    assert (description().startswith("### Asked for"), len(project.requests("build"))) == (True, 2)

    # A reviewer asks a question, and for changes.
    hosted.comment("lead", "@relay why up?", PULL)
    hosted.review("lead", "REQUEST_CHANGES", "Limit the prices", PULL)
    assert step() == offered
    assert hosted.said(PULL)[-1] == "@lead The agent replies:\n\n> D1 says so."
    assert "lead asked for changes, and has to look again" in project.lane()["reason"]

    # It is approved, and Relay squashes it.
    hosted.report("success", PULL)
    hosted.review("lead", "APPROVED", number=PULL)
    project.git("checkout", "relay.toml")
    until(lambda: project.run(code=None).code == 0)
    project.configure(land=PEOPLE_MERGE)
    commit = project.lane()["commit"]
    assert step(0) == f"Relay's lane 1 has landed as {commit}, through {hosted.url}/pulls/{PULL}."
    agents, persons, asked_for = (why(project, place) for place in ("total.py:2", "average.py:2", "limits.py:1"))
    assert [(each["origin"], each["lane"]) for each in (agents, persons)] == [("relay", 1), ("person", 1)]
    assert [(each["id"], each["answer"], each["by"]) for each in agents["decisions"]] == [("D1", "Up", "lead")]
    assert [(each["review"], each["text"]) for each in asked_for["requirements"] if each["fresh"]] == [
        (f"#{PULL}", "lead asked for changes: Limit the prices")
    ]
    assert not any(each["review"] for each in agents["requirements"])
    assert [(each["id"], each["by"]) for each in persons["approvals"]] == [(f"#{PULL}", "lead")]
    assert (persons["prompt"]["ticket"]["url"], hosted.state(TICKET)) == (f"{hosted.url}/issues/{TICKET}", "closed")
    assert project.git("branch", "--list", branch) == ""
    credited = project.git("log", "-1", "--format=%B", commit)
    assert all(f"<{name}@example.com>" in credited for name in ("lead", "payments"))

    # It is backed out, and a person merges that.
    project.relay("revert", 1, "--reason", "Totals come out too high", "--yes")
    step()
    assert description(REVERT).startswith(f"This reverts #{PULL}.")
    hosted.report("success", REVERT)
    hosted.review("payments", "APPROVED", number=REVERT)
    hosted.merge("rebase", REVERT)
    assert step(0).endswith("was reverted. author reverted it, in lane 2: Totals come out too high")
    assert [each["mark"] for each in project.json("lanes")] == ["reverted", "merged"]
    assert (hosted.state(TICKET), outside_gate(project)) == ("open", [False, False])
    assert project.git("diff", "main", "origin/main") == ""
    assert project.json("why", "average.py:2", "--rev", commit)["origin"] == "person"
