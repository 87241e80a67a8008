"""Fixtures for tests of anything that talks to Slack. Import them into a conftest.py."""

from contextlib import closing

import pytest

from chatops.slack import connection, retry
from chatops.slack.client import SlackClient
from chatops.slack.outgoing import homes
from tests.support.slack.background import Background
from tests.support.slack.organisation import Organisation
from tests.support.slack.standin import Slack
from tests.support.slack.team import Team


@pytest.fixture
def slack():
    with Slack() as standin:
        yield standin


@pytest.fixture
def loop(slack):
    """Where the app runs. It stops before the stand-in does."""
    with Background() as background:
        yield background


@pytest.fixture
def client(slack):
    return SlackClient.from_environment(slack.env)


@pytest.fixture
def team(project, slack, monkeypatch):
    """Fails if Slack had to refuse a message as invalid, or if one was posted twice with no fault to excuse it."""
    for name, value in slack.env.items():
        monkeypatch.setenv(name, value)

    monkeypatch.setattr(connection, "COUNTING_SECONDS", 30)  # on a busy machine Relay would ask which project
    monkeypatch.setattr(homes, "PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(retry, "FIRST_PAUSE_SECONDS", 0.05)
    slack.faults.trigger_seconds = 60  # on a busy machine a dialog would come too late
    team = Team(project, slack)
    yield team
    team.stop()
    invalid = [call for call in slack.refusals if call.error.startswith(("invalid_", "msg_", "view_"))]
    assert [call for call in invalid if "slack file" not in str(call.detail) and call.error != "invalid_auth"] == []
    assert not slack.called("chat.delete") or slack.orphans or any(call.fault != "none" for call in slack.calls)


@pytest.fixture
def organisation(team, tmp_path):
    with closing(Organisation(team, tmp_path)) as organisation:
        yield organisation
