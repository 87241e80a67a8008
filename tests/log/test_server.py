from relay_events.log.nats.server import private_server, start
from tests.log.sample import add, event_log, fails
from tests.support.tools import require


def test_a_private_server_stops_and_keeps_its_log(tmp_path, opened):
    folder = tmp_path / "with space"
    with private_server(folder, require("nats-server")) as url:
        journal = opened(url)
        head = add(event_log(journal))
    with fails("store_unreachable"):
        journal.sync()
    with private_server(folder, require("nats-server")) as url:
        assert opened(url).sync() == head


def test_a_missing_program_is_named(tmp_path):
    with fails("nats_server_missing", "Install it"), private_server(tmp_path, tmp_path / "nats-server"):
        pass


def test_a_server_that_cannot_start_says_why(tmp_path, server):
    with fails("nats_server_failed", "already in use"):
        start(tmp_path / "second", require("nats-server"), server.port)
