from tests.support.slack.fixtures import client, loop, slack, team  # noqa: F401
