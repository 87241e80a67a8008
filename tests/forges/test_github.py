from datetime import UTC, datetime

import pytest

from relay_events.forges.github import GitHub
from relay_events.forges.rest import Rest
from relay_events.forges.terms import ForgeError, Protection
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
    with pytest.raises(ForgeError, match="Head branch was modified"):
        forge.merge(forge.pull(1).model_copy(update={"head": "1" * 40}), "Subject")


@pytest.mark.parametrize("older_server", [False, True])
def test_a_way_of_merging_that_the_branch_forbids_gives_way_to_the_next(server, forge, older_server):
    server.about["allow_rebase_merge"] = True
    server.replies["PUT"] = (400, {"status": "failed", "details": {"message": "Required check is expected."}}, {})
    with pytest.raises(ForgeError, match="Required check"):
        forge.merge(forge.pull(1), "Subject")
    assert [call[0] for call in server.calls].count("PUT") == 1
    server.replies = {"merge-async|rules": (404, {}, {})} if older_server else {}
    assert not forge.merge(forge.pull(1), "Subject\n\nRelay-Lane: 1")
    assert repos.git(server.remote, "log", "-1", "--format=%B", "main") == "Subject\n\nRelay-Lane: 1\n"


@pytest.mark.parametrize("rules", [[], [{"type": "merge_queue"}]])
def test_a_queue_is_joined_and_never_passed_by_whether_a_ruleset_shows_it_or_not(server, forge, rules):
    server.has_queue, server.rules, pull = True, rules, forge.pull(1)
    assert forge.merge(pull, "Subject")
    assert (forge.is_queued(pull), forge.pull(1).merged) == (True, False)
    forge.dequeue(pull)
    assert not forge.is_queued(pull)


def test_only_the_newest_run_of_a_job_counts_but_another_workflows_namesake_stays(server, forge):
    for suite, (workflow, conclusion) in enumerate([(1, "failure"), (2, "failure"), (1, "success")]):
        server.run(conclusion, title=f"workflow {workflow}").update(
            check_suite={"id": suite}, app={"slug": "github-actions"}
        )
        server.workflows.append({"check_suite_id": suite, "workflow_id": workflow, "event": "pull_request"})
    head = forge.pull(1).head
    assert [(c.summary, c.state) for c in forge.checks(head)] == [("workflow 1", "passed"), ("workflow 2", "failed")]
    server.replies["actions/runs"] = (403, {"message": "Resource not accessible by integration"}, {})
    assert [check.state for check in forge.checks(head)] == ["failed", "failed", "passed"]


def test_required_checks_come_from_classic_protection_and_from_rulesets(server, forge):
    assert forge.protection("main") == Protection()
    server.required = ["tests"]
    server.rules = [{"type": "required_status_checks", "parameters": {"required_status_checks": [{"context": "lint"}]}}]
    assert forge.protection("main").required == ("tests", "lint")
    server.rules.append({"type": "workflows"})
    assert forge.protection("main").required == ()


def test_mergeability_may_be_unknown_and_a_malformed_answer_is_an_error(server, forge):
    server.pull().update(mergeable=None, body=None, merged_by=None)
    assert forge.pull(1).mergeable is None
    server.pull()["html_url"] = "javascript:alert(1)"
    with pytest.raises(ForgeError, match="not what GitHub"):
        forge.pull(1)
