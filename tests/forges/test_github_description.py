"""The check against GitHub's published description can fail. The stand-in applies it in every test that uses it."""

import pytest

from relay_events.forges.github import GitHub
from relay_events.forges.rest import Rest
from tests.support.github import TOKEN, github  # noqa: F401
from tests.support.github_description import example, faults, request_faults, whole_reply
from tests.support.tools import require

PULLS = "/repos/acme/shop/pulls"


@pytest.fixture(autouse=True)
def description():
    require("github-openapi")


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        (("GET", PULLS, {"limit": "50"}, {}), "limit is unknown"),
        (("GET", PULLS, {"state": "every"}, {}), "'every' is not one of"),
        (("GET", f"{PULLS}/1/review", {}, {}), "no such operation"),
        (("POST", PULLS, {}, {"head": "a"}), "'base' is a required property"),
        (("PUT", f"{PULLS}/1/merge-async", {}, {"head_commit_id": "a"}), "head_commit_id is unknown"),
        (("POST", f"{PULLS}/1/requested_reviewers", {}, {"reviewers": "lead"}), "not of type 'array'"),
    ],
)
def test_a_wrong_request_is_found(call, fault):
    [found] = request_faults(*call)
    assert fault in found


@pytest.mark.parametrize(
    ("status", "reply", "fault"),
    [
        (200, {"state": "merged"}, "'merged' is not one of"),
        (200, {"head": {"label": None}}, "None is not of type 'string'"),
        (200, {"user": {"username": "lead"}}, "username is unknown"),
        (201, {}, "201 is not among its replies"),
    ],
)
def test_a_wrong_reply_is_found(status, reply, fault):
    [found] = whole_reply("GET", f"{PULLS}/1", status, reply)[1]
    assert fault in found


def test_a_reply_is_sent_with_all_that_is_required():
    whole, found = whole_reply("GET", f"{PULLS}/1", 200, {"number": 4})
    assert (whole["number"], "_links" in whole, found) == (4, True, [])
    assert "'_links' is a required" in " ".join(faults({"$ref": "#/components/schemas/pull-request"}, {"number": 4}))


def test_the_client_reads_githubs_own_examples(github):  # noqa: F811
    github.answer = lambda method, address, *_: (200, example(method, address.partition("?")[0]), {})
    forge = GitHub(Rest(github.url, TOKEN), "octocat/Hello-World")
    pull, [review], [comment] = forge.pull(1347), forge.reviews(1347), forge.remarks(1347)
    assert (pull.title, pull.base, review.approves, comment.body) == ("Amazing new feature", "master", True, "Me too")
    assert (forge.issue(1347).title, forge.account(), forge.has_say(comment.user)) == ("Found a bug", "octocat", True)
    assert [check.state for check in forge.checks(pull.head)] == ["passed"] * 3
    assert forge.comments(1347, review)[0].place.startswith("In file1.txt")
    assert all(event.kind and event.by and event.at for event in forge.history(1347))
    assert forge.protection("main").has_queue is False
