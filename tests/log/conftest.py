import uuid

import pytest

from relay_events.log.opening import open_journal
from tests.support.nats import NatsServer, nats_url, store  # noqa: F401


@pytest.fixture(autouse=True)
def no_login(monkeypatch):
    monkeypatch.delenv("NATS_CREDS", raising=False)
    monkeypatch.delenv("NATS_CA", raising=False)


@pytest.fixture
def project():
    return f"shop-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def opened(tmp_path, project):
    """Opens the test's project from a named machine, and closes it afterwards."""
    journals = []

    def open_(where, machine="a", project=project):
        journals.append(open_journal(tmp_path / machine, where, project))
        return journals[-1]

    yield open_
    for each in journals:
        each.close()


@pytest.fixture
def journal(opened, store):  # noqa: F811
    return opened(store)


@pytest.fixture
def other(opened, store):  # noqa: F811
    """A second reader and writer of `journal`'s log: on NATS, another machine."""
    return opened(store, "a" if store == "local" else "b")


@pytest.fixture
def server(tmp_path):
    with NatsServer(tmp_path / "nats") as started:
        yield started
