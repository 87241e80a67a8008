"""The track, visited with plain HTTP or with Chromium. Import `serve` into a test module or a conftest.py."""

import http.client
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from chatops import hosting
from chatops.web.server import serving
from chatops.web.signin import link_for
from tests.support import boards

CALLS_NOBODY = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def code(self):
        return json.loads(self.body)["error"]["code"]


class Client:
    """Signed in if it is given a link."""

    def __init__(self, address, link=None):
        self.address, self.cookie = address, ""
        if link:
            self.cookie = (
                self.post(re.search(r"(/p/[^/]+)?/signin/.*", link)[0]).headers["Set-Cookie"].partition(";")[0]
            )

    def get(self, path, **headers):
        return self.send("GET", path, None, headers)

    def post(self, path, **values):
        return self.send("POST", path, json.dumps(values), {"Origin": self.address})

    def send(self, method, path, body, headers):
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=90)
        try:
            connection.request(method, path, body, {"Cookie": self.cookie, **headers})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()


class Site:
    def __init__(self, relay, address):
        self.relay, self.address = relay, address

    def link(self, person, **how):
        return link_for(self.relay, person, **how)

    def visitor(self, person, **how):
        return Client(self.address, self.link(person, **how))

    def card(self, name):
        self.relay.follower.catch_up()
        return self.relay.views.card(name)


class Finger:
    """Real touches, clicks and keys.

    A slip is quick however slow the machine is, so its second half bears the time at which it was meant: `after` so
    many seconds from the first.
    """

    def __init__(self, page):
        self.page, self.send = page, page.context.new_cdp_session(page).send

    def tap(self, point, *, after=None):
        self._send(
            "Touch", after, {"type": "touchStart", "touchPoints": [point]}, {"type": "touchEnd", "touchPoints": []}
        )
        self.page.mouse.move(0, 0)  # Input is handled in order, so the tap's click has come by now.

    def click(self, point, *, after=None):
        button = {"button": "left", "clickCount": 1, **point}
        self._send("Mouse", after, {"type": "mousePressed", **button}, {"type": "mouseReleased", **button})

    def press(self, key, *, after=None):
        character = {"Enter": "\r", "Escape": "\x1b"}.get(key, key)
        named = {"key": key, "windowsVirtualKeyCode": ord(character.upper())}
        text = "" if key == "Escape" else character
        self._send("Key", after, {"type": "keyDown", "text": text, **named}, {"type": "keyUp", **named})

    def _send(self, device, after, *events):
        self.at = self.at + after if after else self.page.evaluate("Date.now()") / 1000
        for event in events:
            self.send(f"Input.dispatch{device}Event", {**event, "timestamp": self.at})


@contextmanager
def working(relay):
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        runner = thread.submit(hosting.work, relay, stop, until_idle=False)
        try:
            yield
        finally:
            stop.set()
        runner.result()


@pytest.fixture
def serve(project):
    """Serves a Relay (by default the project's) in this process; with `work`, beside its runner."""
    with ExitStack() as stack:

        def start(relay=None, *, work=False, port=0):
            relay = relay or project.open()
            site = Site(relay, stack.enter_context(serving(relay.projects, port)))
            if work:
                stack.enter_context(working(relay))
            return site

        yield start


def pose(project, *questions):
    project.relay("ask", "--file", boards.saved(project, boards.board(*questions)), "--detach", code=None)


def sign_in(page, link):
    page.goto(link)
    page.get_by_role("button", name="Sign in as").click()
    ready(page)


def ready(page, *, settled=True):
    """Wait until the page is live and not busy, and with `settled` until it takes answers."""
    state = f"body[data-connection=live]:not([data-is-busy]{', [data-is-settling]' if settled else ''})"
    page.wait_for_function("(state) => document.querySelector(state)", arg=state, polling=20)


def press(page, *keys):
    for key in keys:
        ready(page)
        page.keyboard.press(key)


def write_comment(page, text):
    page.get_by_label("Your comment", exact=True).and_(page.locator(":focus")).wait_for()
    page.keyboard.type(f"{text}\n")


def tab_to(page, selector):
    for _ in range(200):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab never reached {selector}")
