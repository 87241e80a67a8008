"""Several projects on one client of NATS."""

import threading
from contextlib import closing

from relay_events.log.opening import open_journal
from tests.log.sample import add, event_log


def test_projects_share_a_client_hear_only_their_own_log_and_outlive_each_other(tmp_path, server, opened):
    links = {}
    api, web = (open_journal(tmp_path / name, server.url, name, links) for name in ("api", "web"))
    with closing(api), closing(web):
        assert api.connection.run(api.connection.client()) is web.connection.run(web.connection.client())
        with api.moved.heard(lambda: None), web.moved.heard((moved := threading.Event()).set):
            head = add(event_log(opened(server.url, "b", "api")))
            assert (api.wait(0, 60), web.head().seq) == (head, 0)
            api.close()
            server.kill()
            server.start()
            head = add(event_log(opened(server.url, "b", "web")))
            assert web.wait(0, 60) == head and moved.is_set()
