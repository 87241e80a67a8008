import pytest

from tests.support.slack import published_types
from tests.support.slack.fixtures import client, loop, organisation, slack, team  # noqa: F401
from tests.support.tools import TOOLS


@pytest.fixture(scope="session", autouse=True)
def all_that_was_drawn_has_slacks_types():
    yield
    if published_types.SEEN and (TOOLS / "bin/slack-tsc").exists():
        assert published_types.objections(published_types.SEEN) == {}
