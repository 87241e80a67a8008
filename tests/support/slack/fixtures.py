"""Fixtures for tests of anything that talks to Slack. Import them into a conftest.py."""

import pytest

from chatops.slack.client import SlackClient
from tests.support.slack.background import Background
from tests.support.slack.standin import Slack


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
