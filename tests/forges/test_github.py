from datetime import UTC, datetime

import pytest

from relay_events.forges.github import GitHub
from relay_events.forges.rest import Rest
from relay_events.forges.terms import ForgeError
from tests.support import repos
from tests.support.github import TOKEN, github  # noqa: F401


@pytest.fixture
def server(github, tmp_path):  # noqa: F811
    github.remote = repos.make_repo(tmp_path / "remote")
    repos.git(github.remote, "branch", "relay/1-größe")
    return github


@pytest.fixture
def forge(server):
    forge = GitHub(Rest(server.url, TOKEN), "acme/shop")
    forge.open("relay/1-größe", "main", "Title", "Body")
    return forge


def test_check_runs_and_statuses_both_count(server, forge):
    head = forge.pull(1).head
    assert forge.checks(head) == []
    states = {"success": "passed", "neutral": "passed", "skipped": "passed", "failure": "failed", None: "running"}
    states |= {"timed_out": "failed", "cancelled": "inconclusive", "action_required": "inconclusive"}
    server.run("cancelled", name="success")
    for conclusion in states:
        server.run(conclusion, name=str(conclusion))
    server.statuses[head] = [{"context": name, "state": name, "description": None} for name in ("error", "pending")]
    expected = [("error", "failed"), ("pending", "running"), *((str(name), state) for name, state in states.items())]
    assert [(check.name, check.state) for check in forge.checks(head)] == expected


def test_a_failure_comes_with_its_log_and_annotations_where_they_can_be_had(server, forge):
    server.run("failure", title="1 failed", summary="See below")
    [check] = forge.checks(forge.pull(1).head)
    assert forge.details(check) == "tests\n1 failed\nSee below"
    server.replies["/actions/jobs/1/logs"] = (200, b"assert 1 == 2", {})
    server.replies["/check-runs/1/annotations"] = (200, [{"path": "a.py", "start_line": 3, "message": "Wrong"}], {})
    assert forge.details(check) == "assert 1 == 2\ntests\n1 failed\nSee below\na.py:3: Wrong"


def test_only_the_last_verdict_of_each_person_with_a_say_stands(server, forge):
    for login, state in [
        ("payments", "APPROVED"),
        ("payments", "CHANGES_REQUESTED"),
        ("payments", "COMMENTED"),
        ("lead", "CHANGES_REQUESTED"),
        ("lead", "APPROVED"),
        ("lead", "PENDING"),
        ("author", "DISMISSED"),
        ("bystander", "CHANGES_REQUESTED"),
        ("stranger", "CHANGES_REQUESTED"),
        ("helper[bot]", "CHANGES_REQUESTED"),
    ]:
        server.review(login, state)
    server.review("deleted", "APPROVED")["user"] = None
    assert [(review.login, review.approves) for review in forge.reviews(1)] == [("payments", False), ("lead", True)]


def test_a_pull_request_is_found_by_its_branch_and_merged_only_at_its_head(server, forge):
    assert [pull.number for pull in forge.pulls_from("relay/1-größe", datetime.now(UTC))] == [1]
    with pytest.raises(ForgeError) as caught:
        forge.merge(1, "1" * 40, "Subject")
    assert caught.value.status == 409


def test_a_way_of_merging_that_the_branch_forbids_gives_way_to_the_next(server, forge):
    head = forge.pull(1).head
    server.about["allow_rebase_merge"] = True
    server.replies["PUT"] = (405, {"message": "Required status check is expected."}, {})
    with pytest.raises(ForgeError, match="Required status check"):
        forge.merge(1, head, "Subject")
    server.replies.clear()
    forge.merge(1, head, "Subject\n\nRelay-Lane: 1")
    assert [status for method, _, status, _ in server.calls if method == "PUT"] == [405, 405, 200]
    assert repos.git(server.remote, "log", "-1", "--format=%B", "main") == "Subject\n\nRelay-Lane: 1\n"


def test_mergeability_may_be_unknown_and_a_malformed_answer_is_an_error(server, forge):
    server.pull().update(mergeable=None, body=None, merged_by=None)
    assert forge.pull(1).mergeable is None
    server.pull()["html_url"] = "javascript:alert(1)"
    with pytest.raises(ForgeError, match="not what GitHub"):
        forge.pull(1)
