"""What a team does with a pull request: comments, optional checks, titles, approvals and merge queues."""

from functools import partial

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.application.lanes import pull_requests
from tests.support import repos
from tests.support.github import github  # noqa: F401
from tests.support.pull_requests import CODE, MERGING, ONE_LOOK, colleague_pushes, on_github, outside_gate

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
    return partial(on_github, project, forge, monkeypatch, **ONE_LOOK)


def test_a_comment_is_answered_or_becomes_a_change_before_any_merge(project, create, forge):
    create(**MERGING)
    forge.after_opening = lambda: forge.run(None)
    forge.replies["GET .*/issues/1/comments"] = (403, {"message": "Resource not accessible by integration"}, {})
    project.run("Total the prices", code=3)
    assert project.notes()[0].startswith("Relay cannot read or answer comments")

    forge.replies.clear()
    forge.issues.comment("bystander", "@relay round it")
    forge.issues.comment("helper[bot]", "/relay cancel")
    forge.issues.comment("payments", "@relay why a sum?")
    project.run(code=3)
    [reply] = forge.issues.said()
    assert reply.startswith("@payments The agent replies:\n\n> See \\#\u20607, @\u2060lead.  \n> /relay cancel\n")

    forge.run("success")
    forge.review("payments", "APPROVED", comments=[{"path": "total.py", "body": "/relay round it"}])
    project.run()
    [added], reply = project.lane()["added"], forge.pull()["lines"][1]
    assert (added["by"], added["review"]) == ("payments", "#1")
    assert added["text"] == "In total.py: round it\n\nThe agent read that as: Round the total"
    assert (reply["in_reply_to_id"], "requirement A1" in reply["body"]) == (1, True)
    assert "To payments: build done" in forge.pull()["body"]
    assert repos.git(forge.remote, "show", "main:total.py").endswith("ROUND = 2")
    assert len(project.requests("readback")) == 2
    project.relay("audit", "verify")


def test_under_strict_only_another_known_persons_approval_lets_relay_merge(project, create, forge):
    project.settings["strict"] = True
    create(**MERGING).run("Total the prices", code=3)
    assert "other than its author" in project.lane()["reason"]
    forge.review("payments", "APPROVED")
    project.run()
    assert outside_gate(project) == [False]
    project.relay("audit", "verify")


def test_under_strict_the_audit_finds_a_merge_on_the_authors_word_alone(project, create, forge):
    project.settings["strict"] = True
    create().run("Total the prices", code=3)
    project.open().app.do(RELAY, pull_requests.intend_merge, 1, forge.pull()["head"]["sha"], ["author"])
    assert "only its author" in project.relay("audit", "verify", code=1).out


def test_an_optional_check_rebuilds_nothing_and_an_ignored_one_holds_up_nothing(project, create, forge):
    create(ignore_checks=["preview*"], **MERGING)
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


def test_catching_up_needs_no_builder_keeps_a_persons_title_and_asks_again_for_a_lost_approval(project, create, forge):
    create().run("Total the prices", code=3)
    approval, tip = forge.review("payments", "APPROVED"), colleague_pushes(forge, "main", {"a.py": "A = 1\n"})
    forge.pull().update(mergeable_state="behind", title="feat(prices): total")
    project.run(code=3)
    assert repos.git(forge.remote, "rev-parse", f"{forge.pull()['head']['sha']}^") == tip
    assert (forge.pull()["title"], len(project.requests("build"))) == ("feat(prices): total", 1)

    approval["state"] = "DISMISSED"
    project.run(code=3)
    assert [user["login"] for user in forge.pull()["requested_reviewers"]] == ["payments"]


def test_a_merge_queue_is_joined_left_for_a_change_and_not_joined_again_unasked(project, create, forge):
    forge.has_queue = True
    create(**MERGING).run("Total the prices", code=3)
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
