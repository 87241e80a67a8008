import pytest

from relay_events.forges.doctor import examine
from tests.support import repos
from tests.support.github import github  # noqa: F401
from tests.support.pull_requests import on_github


@pytest.fixture
def findings(project, github, monkeypatch):  # noqa: F811
    relay = on_github(project, github, monkeypatch).open()
    return lambda: examine(relay.repo, relay.settings())


def faults(found):
    return " ".join(sentence for ok, sentence in found if not ok)


def test_a_sound_set_up_passes_and_nothing_is_changed(findings, github):  # noqa: F811
    assert [ok for ok, _ in findings()] == [True, True, True]
    assert {call[0] for call in github.calls} == {"GET"}
    assert repos.git(github.remote, "branch", "--list", "relay/*") == ""


def test_each_fault_says_how_to_mend_it(findings, project, github, monkeypatch):  # noqa: F811
    project.git("config", "remote.origin.pushurl", github.remote / "missing")
    assert "Give git a login" in faults(findings())
    github.about["permissions"]["push"] = False
    github.replies["check-runs"] = (403, {"message": "Resource not accessible by integration"}, {})
    assert "may only read" in faults(findings())
    assert "read checks" in faults(findings())
    monkeypatch.setenv("RELAY_FORGE_TOKEN", "wrong")
    assert "does not accept the token" in faults(findings())


def test_it_names_a_persons_own_token_the_required_checks_a_queue_and_labelled_tickets(findings, project, github):  # noqa: F811
    github.replies["GET /user"] = (200, {"login": "payments"}, {})
    github.required, github.rules = ["tests"], [{"type": "merge_queue"}]
    github.issues.label("lead", github.issues.open("lead", "Add a flag"))
    project.configure(tickets={"label": "relay"})
    said = " ".join(sentence for ok, sentence in findings() if ok)
    expected = ("payments's own", "main requires tests", "has a merge queue", "with the label relay: 1")
    assert [words for words in expected if words not in said] == []
