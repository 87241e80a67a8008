import pytest

from tests.support import boards
from tests.support.track import serve  # noqa: F401


@pytest.fixture
def asked(project, serve):  # noqa: F811
    """Serves a shop in which an outside agent has asked these questions of `payments`."""

    def start(*questions, **settings):
        boards.shop(project, **settings).relay(
            "ask", "--file", boards.saved(project, boards.board(*questions)), "--detach", code=None
        )
        return serve()

    return start
