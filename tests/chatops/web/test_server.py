"""Ports, followers, the event stream, and what monitors read."""

import http.client
import json
import re
import socket
from urllib.parse import urlsplit

import pytest

from chatops.web.server import serving
from chatops.web.signin import link_for
from relay_events.errors import Refused
from tests.support.project import PEOPLE, until
from tests.support.track import Client


def test_the_default_port_and_a_cookie_survive_a_restart(project):
    relay = project.create(people=PEOPLE).open()
    with serving(relay.projects, None) as address:
        pm = Client(address, link_for(relay, "pm"))
    assert "not being served" in project.relay("link", terminal=True, code=2).err
    with serving(project.open().projects, None) as again, serving(project.open().projects, None) as second:
        assert address == again != second
        assert pm.get("/").status == 200


def test_a_taken_port_is_an_error_that_says_what_to_do(project):
    project.create()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is taken" in project.relay("serve", "--port", port, code=2).err
    with pytest.raises(Refused, match="not being served"):
        link_for(project.open(), "pm")


def test_a_second_server_follows_and_serves_the_page_all_the_same(project, serve):
    leader = serve(project.create().open(), work=True)
    until(lambda: json.loads(Client(leader.address).get("/health").body)["runner"] == "leading")
    second = project.spawn("serve", "--port", "0")
    follower = Client(re.search(r"http://[^/]+", until(second.out.read_text))[0], project.link())
    assert json.loads(follower.get("/health").body)["runner"] == "following"
    follower.post("/lanes", prompt="Add a flag")
    until(lambda: leader.relay.views.lanes("landed"))
    until(lambda: "Landed as" in follower.get("/").text)
    second.terminate()
    assert second.wait(60) == 0


def test_the_stream_tells_of_each_move_of_the_log(project_on_each_store, serve):
    project = project_on_each_store.create(people=PEOPLE)
    site = serve()
    connection = http.client.HTTPConnection(urlsplit(site.address).netloc, timeout=90)
    connection.request("GET", "/events", headers={"Cookie": site.visitor("pm").cookie})
    news = (json.loads(line[6:]) for line in connection.getresponse() if line.startswith(b"data: "))
    assert next(news) == {"position": 0, "problem": None, "running": False}
    project.relay("add", "Add a flag")
    assert next(news) == {"position": len(project.events()), "problem": None, "running": False}
    connection.close()


def test_metrics_take_the_cookie_or_the_token(asked, monkeypatch):
    site = asked()
    monitor = Client(site.address)
    assert monitor.get("/metrics", Authorization="Bearer ").status == 401
    monkeypatch.setenv("RELAY_METRICS_TOKEN", "for-the-monitor")
    assert monitor.get("/metrics", Authorization="Bearer for-the").status == 401
    assert monitor.get("/", Authorization="Bearer for-the-monitor").status == 401
    assert site.visitor("pm").get("/metrics").status == 200

    lines = monitor.get("/metrics", Authorization="Bearer for-the-monitor", Host="relay:8080").text.splitlines()
    figures = dict(line.split() for line in lines if not line.startswith("#"))
    wanted = ("relay_store_up", 'relay_cards{kind="decide"}', 'relay_events_total{type="decision.raised"}')
    assert [float(figures[name]) for name in (*wanted, 'relay_lanes{state="taken"}')] == [1, 1, 1, 0]


def test_without_its_store_the_server_is_unhealthy_and_still_shows_the_page(project, serve):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        site = serve(project.create(people=PEOPLE, store=f"nats://127.0.0.1:{deaf.getsockname()[1]}").open())
        health = Client(site.address).get("/health")
        assert (health.status, json.loads(health.body)["status"]) == (503, "store_unreachable")
        assert site.visitor("pm").get("/").status == 200
