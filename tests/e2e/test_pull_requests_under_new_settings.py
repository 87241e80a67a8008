"""Open pull requests face the gate again when the settings change, as they do with every upgrade that adds a key."""

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.application.lanes import pull_requests
from relay_events.runner.pull_requests.follow import PullRequestVisit
from tests.support.github import github  # noqa: F401
from tests.support.pull_requests import CODE, ONE_LOOK, colleague_pushes, on_github, outside_gate, why


@pytest.fixture
def forge(project, github, monkeypatch):  # noqa: F811
    """Lane 1 has an open pull request, and no runner is up."""
    project.script("Total", build=[{"write": {"total.py": CODE}}])
    on_github(project, github, monkeypatch, **ONE_LOOK).run("Total the prices", code=3)
    return github


def test_one_that_was_merged_meanwhile_lands_as_its_commit(project, forge):
    squashed = forge.squash()
    project.configure(parallel=3)
    project.run()
    assert (project.lane()["commit"], outside_gate(project), why(project, "total.py:2")["lane"]) == (
        squashed,
        [False],
        1,
    )


def test_so_does_one_that_the_gate_finds_on_the_base_before_the_next_look(project, forge, monkeypatch):
    project.open().app.do(RELAY, pull_requests.withdraw, 1, forge.pull()["head"]["sha"], "The base has moved.")
    squashed = forge.squash()
    monkeypatch.setattr(PullRequestVisit, "run", lambda _: None)
    project.run()
    assert (project.lane()["commit"], outside_gate(project)) == (squashed, [True])


def test_it_keeps_its_commit_unless_that_will_not_do_and_stricter_settings_count(project, forge):
    pushed = forge.pull()["head"]["sha"]
    colleague_pushes(forge, "main", {"other.py": "OTHER = 1\n"})
    project.configure(checks={"irreversible": ["total.py"]})
    project.run(code=3)
    assert [card["kind"] for card in project.hand()] == ["confirm"]
    assert "Not ready to merge" in forge.pull()["body"]

    project.relay("answer", "D1", 1, "--confirm", project.hand()[0]["confirm_word"])
    project.run(code=3)
    assert project.lane()["reason"].endswith("a person has to merge it.")
    assert (forge.pull()["head"]["sha"], "Not ready" in forge.pull()["body"]) == (pushed, False)

    project.configure(land={"signoff": True})
    project.run(code=3)
    assert "Signed-off-by: Author <author@example.com>" in project.git("log", "-1", forge.pull()["head"]["sha"])
