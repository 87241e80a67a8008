"""What the track costs: its page with and without a long history, and a server whose open page is idle."""

import os
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path
from statistics import median

from chatops.web.server import serving
from chatops.web.signin import link_for
from relay_events.aggregates.base import Actor
from relay_events.application.lanes import commands as lanes
from relay_events.application.unit_of_work import Unit
from relay_events.bootstrap import Relay

OLD_LANES, OPEN_LANES, BATCH, IDLE_SECONDS = 30_000, 200, 250, 10
SETTINGS = '[checks]\ntest = "true"\n[agents.default]\nuse = "command"\ncommand = ["true"]\n[people.lead]\n'
LEAD = Actor(kind="person", name="lead")


def add_finished(unit: Unit) -> None:
    for number in lanes.add_all(unit, [("An old task", None)] * BATCH):
        lanes.cancel(unit, number)


def page_seconds(browser: urllib.request.OpenerDirector, address: str) -> float:
    """The processor's time, which other work on the machine disturbs least."""
    times = []
    for _ in range(11):
        began = time.process_time()
        browser.open(address).read()
        times.append(time.process_time() - began)
    return median(times)


def main(folder: Path) -> None:
    os.environ["RELAY_HOME"], os.environ["RELAY_STORE"] = str(folder / "state"), "local"
    subprocess.run(["git", "init", "--quiet", folder / "shop"], check=True)
    (folder / "shop/relay.toml").write_text(SETTINGS)
    relay = Relay(folder / "shop")
    relay.app.do(LEAD, lanes.add_all, [("A current task", None)] * OPEN_LANES)
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    with serving(relay.projects, 0) as address:
        browser.open(link_for(relay, "lead"), b"").read()
        young = page_seconds(browser, address)
        for _ in range(OLD_LANES // BATCH):
            relay.app.do(LEAD, add_finished)
        old = page_seconds(browser, address)
        print(f"{OPEN_LANES} open lanes: {young * 1000:.0f} ms")
        print(f"and {OLD_LANES:,} finished ones: {old * 1000:.0f} ms, {old / young:.2f} times as long")
        with browser.open(f"{address}/events"):
            began = time.process_time()
            time.sleep(IDLE_SECONDS)
            print(f"idle, with a page open: {(time.process_time() - began) / IDLE_SECONDS:.2%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
