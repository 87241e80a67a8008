"""Fixtures for tests of anything that talks to Slack. Import them into a conftest.py."""

import pytest

from chatops.slack.client import SlackClient
from tests.support.slack.background import Background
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
    """Fails if Slack had to refuse a message as invalid."""
    for name, value in slack.env.items():
        monkeypatch.setenv(name, value)
    team = Team(project, slack)
    yield team
    team.stop()
    invalid = [call for call in slack.refusals if call.error.startswith(("invalid_", "msg_", "view_"))]
    assert [call for call in invalid if "slack file" not in str(call.detail) and call.error != "invalid_auth"] == []
