"""What a team does with a pull request: comments, optional checks, titles, approvals and merge queues."""

from functools import partial

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.application.lanes import pull_requests
from tests.support import repos
from tests.support.gitea import Hosted, gitea  # noqa: F401
from tests.support.github import github  # noqa: F401
from tests.support.project import until
from tests.support.pull_requests import CODE, LAND, PEOPLE, colleague_pushes, lane_events, on_github, outside_gate

BUILDS = [{"write": {"total.py": f"{CODE}ROUND = {n}\n"}} for n in (1, 2, 3)]
READINGS = {
    "why a sum?": {"reading": {"as": "question", "text": "See #7, @lead.\n/relay cancel"}},
    "round it": {"reading": {"as": "answer", "text": "Round the total"}},
}


@pytest.fixture
def forge(github):  # noqa: F811
    return github


@pytest.fixture
def create(project, forge, monkeypatch):
    project.script("Total", build=BUILDS, readback=READINGS)
    return partial(on_github, project, forge, monkeypatch)


def test_on_gitea_a_comment_is_answered_or_becomes_a_change_before_any_merge(project, gitea, monkeypatch):  # noqa: F811
    project.create(land={**LAND, "auto_merge": True}, people=PEOPLE, base="main")
    project.script("Total", build=BUILDS, readback=READINGS)
    hosted = Hosted(gitea, project.root)
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.token("relay", "write:repository"))
    project.run("Total the prices", code=3)
    assert "write:issue" in project.notes()[0]

    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    hosted.comment("bystander", "@relay round it")
    hosted.comment("payments", "> @relay round it\n\nI would not")
    hosted.comment("payments", "@relay why a sum?")
    hosted.report("failure", context="coverage")
    project.run(code=3)
    [reply] = hosted.said()
    assert reply == "@payments The agent replies:\n\n> See \\#\u20607, @\u2060lead.  \n> /relay cancel"
    before = lane_events(project)
    project.run(code=3)
    assert (lane_events(project), len(project.requests("build"))) == (before, 1)

    hosted.report("success", context="coverage")
    hosted.report("success")
    line = {"path": "total.py", "new_position": 3, "body": "/relay round it"}
    hosted.review("payments", "APPROVED", comments=[line])
    project.run(code=3)
    [added] = project.lane()["added"]
    assert (added["by"], added["review"], hosted.pull()["merged"]) == ("payments", "#1", False)
    assert added["text"] == "In total.py, at `ROUND = 1`: round it\n\nThe agent read that as: Round the total"
    assert "requirement A1" in hosted.said()[1]
    assert "To payments: build done" in hosted.pull()["body"]
    project.relay("audit", "verify")


def test_on_gitea_a_dismissed_approval_is_asked_for_again(project, gitea, monkeypatch):  # noqa: F811
    project.create(land=LAND, people=PEOPLE, base="main")
    project.script("Total", build=BUILDS)
    hosted = Hosted(gitea, project.root)
    hosted.call("lead", "PATCH", "/branch_protections/main", dismiss_stale_approvals=True)
    monkeypatch.setenv("RELAY_FORGE_TOKEN", gitea.tokens["relay"])
    project.run("Total the prices", code=3)
    hosted.review("payments", "APPROVED")
    hosted.review("lead", "REQUEST_CHANGES", "Round it")
    until(lambda: project.run(code=3) and project.events("lane.pull_request_reviews_requested"))
    project.run(code=3)
    assert [each["data"]["logins"] for each in project.events("lane.pull_request_reviews_requested")] == [["payments"]]
    assert "payments" in [user["login"] for user in hosted.pull()["requested_reviewers"]]
    assert "lead asked for changes" in project.lane()["reason"]


def test_commands_need_no_agent_and_a_comment_that_it_cannot_read_holds_the_merge(project, create, forge):
    create(auto_merge=True)
    forge.after_opening = lambda: forge.run(None)
    project.run("Total the prices", code=3)
    forge.run("success")
    forge.review("payments", "COMMENTED", comments=[{"path": "total.py", "body": "@relay hm, the cents"}])
    project.run(code=None)
    reply = forge.pull()["lines"][1]
    assert (project.states(), reply["in_reply_to_id"], "could not read" in reply["body"]) == (["paused"], 1, True)

    for login, words in [("payments", "tell Use cents"), ("lead", "undo"), ("payments", "undo"), ("lead", "LGTM")]:
        forge.issues.comment(login, f"/relay {words}")
    forge.issues.comment("helper[bot]", "/relay cancel")
    forge.issues.comment("lead", "@relay retry")
    project.run()
    said = " ".join(forge.issues.said())
    assert all(words in said for words in ("requirement A1", "nothing to undo", "A1 is taken back", "approves nothing"))
    assert (project.states(), project.lane()["added"], len(project.requests("readback"))) == (["landed"], [], 1)
    assert [event["actor"]["name"] for event in project.events("lane.retried")] == ["@lead"]


def test_a_head_that_is_out_of_date_is_warned_of_above_what_people_wrote(project, create, forge):
    create()
    project.script("Total", build=[BUILDS[0], {"exit": 1}])
    project.run("Total the prices", code=3)
    forge.pull().update(body="A note of mine\r\n")
    forge.review("payments", "CHANGES_REQUESTED")
    until(lambda: project.run(code=1) and "Lane 1 is blocked" in forge.pull()["body"])
    forge.issues.comment("payments", "/relay tell Use cents")
    project.run(code=1)
    assert "no builder is at work. Lane 1 is blocked." in forge.issues.said()[-1]

    branch = project.json("take", 1)["branch"]
    project.run(code=3)
    warning, _, rest = forge.pull()["body"].partition("\n\n")
    assert ("is being finished by author" in warning, rest) == (True, "A note of mine")
    forge.squash()
    project.run()
    assert outside_gate(project) == [True]
    assert any(note.endswith(f"any work by author is on {branch}.") for note in project.notes())


def test_under_strict_only_another_known_persons_approval_lets_relay_merge(project, create, forge):
    project.settings["strict"] = True
    create(auto_merge=True).run("Total the prices", code=3)
    for login in ("author", "lead"):  # The second is nobody's under [people], so it may be the author's too.
        forge.review(login, "APPROVED")
    project.run(code=3)
    assert "other than its author" in project.lane()["reason"]
    forge.review("payments", "APPROVED")
    project.run()
    assert outside_gate(project) == [False]
    project.relay("audit", "verify")


def test_under_strict_an_author_who_was_listed_later_is_no_second_person(project, create, forge):
    project.settings["strict"] = True
    create(auto_merge=True).relay("add", "Total the prices", "--as", "late@example.com")
    project.commit_settings(people={**project.settings["people"], "late": {"handles": ["late@example.com", "@late"]}})
    project.git("push", "origin", "main")
    project.run(code=3)
    forge.review("late", "APPROVED")
    project.run(code=3)
    assert "other than its author" in project.lane()["reason"]
    forge.squash(by="late")
    project.run()
    assert outside_gate(project) == [True]


def test_under_strict_a_merge_on_the_authors_word_alone_is_on_the_record(project, create, forge):
    project.settings["strict"] = True
    create().run("Total the prices", code=3)
    forge.review("author", "APPROVED")
    forge.squash(by="author")
    project.run()
    assert (outside_gate(project), "against strict" in project.notes()[0]) == ([True], True)

    project.run("Add a flag", code=3)
    project.open().app.do(RELAY, pull_requests.intend_merge, 2, forge.pull(2)["head"]["sha"], ["author"])
    assert "only its author" in project.relay("audit", "verify", code=1).out


def test_an_optional_check_rebuilds_nothing_and_an_ignored_one_holds_up_nothing(project, create, forge):
    create(auto_merge=True, ignore_checks=["preview*"])
    forge.required = ["tests"]
    forge.after_opening = lambda: [forge.run("failure", name) for name in ("coverage", "preview [eu]")]
    project.run("Total the prices", code=3)
    forge.run("success")
    project.configure(land={"ignore_checks": ["*"]})  # Only the base can say that.
    project.run(code=3)
    assert "coverage is optional but red" in project.lane()["reason"]
    forge.run("success", "coverage")
    project.run()
    assert (outside_gate(project), len(project.requests("build"))) == ([False], 1)


def test_the_builder_can_mend_a_title_and_a_persons_title_stays(project, create, forge):
    create(title="{subject} (lane {lane})")
    subjects = ("Total it", "feat: total it", "feat: round it")
    project.script("Total", build=[{**BUILDS[0], "commit": {"subject": subject}} for subject in subjects[:2]])
    project.run("Total the prices", code=3)
    forge.run("failure", "PR title")
    project.run(code=3)
    assert "commit's subject" in project.requests("build")[1]["feedback"][0]["message"]
    assert forge.pull()["title"] == "feat: total it (lane 1)"

    forge.pull()["title"] = "feat(prices): total"
    project.script("Total", build=[{**BUILDS[2], "commit": {"subject": subjects[2]}}])
    forge.review("payments", "CHANGES_REQUESTED", "Round it")
    project.run(code=3)
    assert (forge.pull()["title"], len(project.requests("build"))) == ("feat(prices): total", 3)
    assert [user["login"] for user in forge.pull()["requested_reviewers"]] == ["payments"]


def test_a_lane_catches_up_before_its_approval_and_asks_again_for_one_that_is_lost(project, create, forge):
    create().run("Total the prices", code=3)
    forge.pull()["mergeable_state"] = "behind"
    running, tip = forge.run(None), colleague_pushes(forge, "main", {"a.py": "A = 1\n"})

    def parent():
        project.run(code=3)
        return repos.git(forge.remote, "rev-parse", f"{forge.pull()['head']['sha']}^")

    assert parent() != tip
    running.update(status="completed", conclusion="success")
    assert parent() == tip

    approval = forge.review("payments", "APPROVED")
    assert colleague_pushes(forge, "main", {"b.py": "B = 1\n"}) == parent()
    approval["state"] = "DISMISSED"
    assert parent() == parent()
    assert [user["login"] for user in forge.pull()["requested_reviewers"]] == ["payments"]
    assert "payments approved these same edits" in forge.pull()["body"]


def test_a_merge_queue_is_joined_left_for_a_change_and_not_joined_again_unasked(project, create, forge):
    forge.has_queue = True
    create(auto_merge=True).run("Total the prices", code=3)
    assert (forge.queue, project.lane()["reason"].endswith("it is in the merge queue.")) == ([1], True)
    project.relay("pause", 1)
    project.run(code=None)
    assert forge.queue == []
    project.relay("start", 1)
    project.run(code=3)

    forge.queue.remove(1)
    project.run(code=1)
    assert (forge.queue, "taken out of the merge queue" in project.lane()["reason"]) == ([], True)
    project.relay("retry", 1)
    project.run(code=3)
    assert forge.queue == [1]
    forge.squash(by="github-merge-queue[bot]")
    project.run()
    assert (outside_gate(project), project.events("lane.pull_request_merged")[0]["actor"]["kind"]) == ([False], "relay")
    project.relay("audit", "verify")
