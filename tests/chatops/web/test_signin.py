"""A link is shown only on a terminal and signs in once; a session ends on the server."""

import http.client
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from chatops.web.server import serving
from chatops.web.signin import link_for
from tests.support.project import PEOPLE, RELAY, until
from tests.support.terminal import Pane
from tests.support.track import Client


def path_of(link):
    return urlsplit(link).path


def test_no_preview_uses_a_link_up_or_gets_a_cookie(project, serve):
    site = serve(project.create(people=PEOPLE).open())
    path, stranger = path_of(site.link("pm")), Client(site.address)
    for method in ("GET", "HEAD", "GET"):
        preview = stranger.send(method, path, None, {})
        assert (preview.status, preview.headers["Set-Cookie"]) == (200, None)
    assert "Sign in as pm" in preview.text
    assert "<script" not in preview.text
    assert stranger.send("POST", path, None, {"Origin": "https://other.example.com"}).code == "wrong_origin"
    pressed = stranger.send("POST", path, None, {})
    assert (pressed.status, pressed.headers["Location"]) == (303, "../")
    assert {"HttpOnly", "SameSite=Lax"} <= set(pressed.headers["Set-Cookie"].split("; "))


def test_a_link_signs_in_once_across_processes_and_restarts(project):
    relay = project.create(people=PEOPLE).open()
    with project.serving() as other, serving(relay.projects, 0) as address:
        addresses = [address, re.search(r"http://[^/]+", other.out.read_text())[0]] * 6
        path = path_of(link_for(relay, "pm"))
        with ThreadPoolExecutor(len(addresses)) as threads:
            statuses = sorted(threads.map(lambda each: Client(each).post(path).status, addresses))
        assert statuses == [303] + [401] * 11
    with serving(project.open().projects, 0) as address:
        assert Client(address).post(path).code == "bad_link"


def test_a_bad_link_says_why_also_to_someone_who_is_signed_in(project, serve):
    now = [datetime.now(UTC)]
    site = serve(project.create(people=PEOPLE).open(clock=lambda: now[0]))
    old = site.link("lead")
    now[0] += timedelta(minutes=16)
    pm = Client(site.address, used := site.link("pm"))
    causes = {old: "has run out", used: "used already", used[:-5]: "cut short", f"{used}/%FF": "cut short"}
    for link, cause in causes.items():
        for method in ("GET", "POST"):
            page = pm.send(method, path_of(link), None, {"Accept": "text/html"})
            assert (page.status, cause in page.text, "still signed in as pm" in page.text) == (401, True, True)
    assert pm.get("/").status == 200
    now[0] += timedelta(days=14)
    assert pm.get("/").status == 401
    site.link("pm")
    assert len(list((site.relay.folder / "track-signins").iterdir())) == 1


def test_signing_out_ends_that_session_and_its_stream_on_every_server(project, serve):
    site, second = serve(project.create(people=PEOPLE).open()), serve()
    laptop, phone = site.visitor("pm"), site.visitor("pm")
    stream = http.client.HTTPConnection(urlsplit(site.address).netloc, timeout=90)
    stream.request("GET", "/events", headers={"Cookie": laptop.cookie})
    news = stream.getresponse()
    assert Client(second.address).get("/", Cookie=laptop.cookie).status == 200
    assert laptop.post("/signout").status == 200
    assert [Client(each.address).get("/", Cookie=laptop.cookie).status for each in (site, second)] == [401, 401]
    assert phone.post("/lanes", prompt="Add a flag").status == 200
    assert b'"position": 1' not in news.read()
    stream.close()

    assert phone.post(path_of(site.link("lead"))).status == 303
    assert phone.get("/").status == 401, "signing in as another person ends the session before"


def test_a_link_is_printed_to_a_terminal_and_nowhere_else(project):
    with project.create().serving() as server:
        assert project.refused("link")["code"] == "no_terminal"
        piped = project.spawn("link")
        assert (piped.wait(60), "ssh -t" in piped.err.read_text()) == (2, True)
    assert "`relay link`" in server.out.read_text()
    assert not any("/signin/" in file.read_text() for file in (server.out, server.err, piped.out, piped.err))
    with Pane(project, f"{RELAY} serve --port 0", size=(200, 24)) as pane:
        link = re.search(r"(http://\S+)/signin/\S+", pane.sees("/signin/"))
        assert Client(link[1], link[0]).get("/").status == 200
        until(lambda: len(project.events("runner.started")) == 2)
        pane.press("C-c")
        pane.sees("exit 0.")
