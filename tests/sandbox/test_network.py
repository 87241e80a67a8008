"""A list of hosts. Every server here is on loopback, and no refused name is ever looked up."""

import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relay_events.errors import Refused
from relay_events.sandbox.network import Proxy
from relay_events.sandbox.sandbox import Grants
from relay_events.settings_file import parse_settings
from tests.support.tools import require

SETTINGS = '[checks]\ntest = "true"\n[agents.default]\nuse = "claude"\n[access]\nhosts = {}\n'


class Hello(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"hello {self.path}".encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hello) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def curl(place, hosts, words, log_ports=(), **options):
    place.sandbox.grants = lambda: Grants(hosts=hosts, log_ports=log_ports)
    return place.shell(f"{require('curl')} -fsS {words}", **options)


@pytest.mark.parametrize("entry", ["localhost", "localhost:{}"])
def test_a_listed_host_is_reached_plainly_and_through_a_tunnel(each_sandbox, port, entry):
    url = f"'http://localhost:{port}/a?b=1'"
    done = curl(each_sandbox, (entry.format(port),), f"{url} --next -fsS --proxytunnel {url}")
    assert (done.output, done.kept_from) == (b"hello /a?b=1" * 2, None)


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_refused_host_is_named_even_if_the_run_goes_on(sandboxed, scheme):
    done = curl(sandboxed, ("localhost",), f"{scheme}://Elsewhere.invalid/ || true")
    assert b"403" in done.output
    assert "refused elsewhere.invalid. " in done.kept_from


def test_a_port_on_loopback_that_a_failed_run_could_not_reach_is_named(sandboxed, port):
    assert f"refused localhost:{port}. " in curl(sandboxed, (), f"http://127.0.0.1:{port}").kept_from
    assert curl(sandboxed, (), "http://127.0.0.1:$PORT").kept_from is None
    assert curl(sandboxed, (), f"http://127.0.0.1:{port}", (port,)).kept_from is None


def test_there_is_no_way_round_the_proxy(each_sandbox, port):
    assert curl(each_sandbox, ("shop.invalid",), f"--noproxy '*' http://127.0.0.1:{port}").exit_code == 7


def test_a_run_without_a_network_reaches_no_listed_host(sandboxed, port):
    assert curl(sandboxed, (f"localhost:{port}",), f"http://localhost:{port}", network=False).exit_code == 7


@pytest.mark.parametrize("entry", ["localhost", "localhost:{}"])
def test_no_list_opens_the_logs_port(sandboxed, port, entry):
    done = curl(sandboxed, (entry.format(port),), f"http://localhost:{port}", log_ports=(port,))
    assert done.exit_code in (7, 22)
    assert b"hello" not in done.output


def test_a_runs_own_servers_still_work(sandboxed):
    sandboxed.sandbox.grants = lambda: Grants(hosts=())
    code = "import os, socket; a = ('127.0.0.1', int(os.environ['PORT'])); s = socket.create_server(a)"
    assert sandboxed.shell(f'{sandboxed.python} -c "{code}; socket.create_connection(a)"').exit_code == 0


def test_a_request_that_is_no_http_is_dropped():
    with ExitStack() as cleanup:
        proxy = Proxy(("localhost",), (), cleanup)
        address = ("127.0.0.1", proxy.listen_on_loopback()[0])
        for request in (b"\xff\r\n\r\n", b"CONNECT a:b HTTP/1.1\r\n\r\n", b"CONNECT \x1b[2J:1 HTTP/1.1\r\n\r\n"):
            with socket.create_connection(address, 10) as client:
                client.sendall(request)
                assert client.recv(100) == b""
        assert proxy.refused == []


def test_a_connection_beyond_the_limit_waits_for_its_turn_however_long(monkeypatch):
    monkeypatch.setattr("relay_events.sandbox.network._MOST_CONNECTIONS", 1)
    monkeypatch.setattr("relay_events.sandbox.network._CONNECT_SECONDS", 0)
    with ExitStack() as cleanup:
        address = ("127.0.0.1", Proxy((), (), cleanup).listen_on_loopback()[0])
        clients = [cleanup.enter_context(socket.create_connection(address, 10)) for _ in range(3)]
        for client in clients:
            client.sendall(b"CONNECT elsewhere.invalid:443 HTTP/1.1\r\n\r\n")
            assert b" 403 " in client.recv(100)


@pytest.mark.parametrize(
    ("entry", "host", "allowed"),
    [
        ("*.shop.example", "a.b.shop.example", True),
        ("*.shop.example", "myshop.example", False),
        ("shop.example", "shop.example.other.example", False),
        ("shop.example", "a.shop.example", False),
        ("shop.example:8443", "shop.example", False),
        (" HTTPS://Shop.example/ ", "shop.example", True),
        ("[::1]", "::1", True),
    ],
)
def test_what_an_entry_covers(entry, host, allowed):
    with ExitStack() as cleanup:
        hosts = parse_settings(SETTINGS.format(f'"{entry}"').encode()).access.hosts
        assert Proxy(hosts, (), cleanup).allows(host, 443) == allowed


@pytest.mark.parametrize("entry", ["", "*", "a.example, b.example", "a.example/simple", "a.example:0", "10.0.0.0/8"])
def test_an_entry_that_is_no_host_is_refused(entry):
    with pytest.raises(Refused, match="is no host"):
        parse_settings(SETTINGS.format(f'["{entry}"]').encode())
