from tests.support.slack.fixtures import client, loop, slack  # noqa: F401
