"""Everyday commands as whole processes: on a large log against a small one, and against Python's own start."""

import re
import sys
import time
import urllib.request
from collections.abc import Iterator
from functools import partial

import psutil

from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.rig import RELAY, SMALL, Cost, Rig, Site


def at_scale(rig: Rig) -> Iterator[Figure]:
    sites, sizes = (rig.history(rig.events), rig.history(SMALL)), f"at {rig.events:,} events against {SMALL:,}"
    for name, measure in (("hand", _hand), ("answer", _answer), ("restart of serve", _restart)):
        large, small = in_turns(rig.rounds, *(partial(measure, site) for site in sites))
        yield Figure(f"Time of {name} {sizes}", large[0], small[0], "ms", at_most=1.5)
        yield Figure(f"Memory of {name} {sizes}", large[1], small[1], "MB", at_most=1.5)


def starting(rig: Rig) -> Iterator[Figure]:
    site = rig.history(SMALL)
    importing = partial(site.cost, sys.executable, "-c", "from pydantic import BaseModel")
    hand, python = in_turns(3 * rig.rounds, partial(_hand, site), importing)
    yield Figure("hand, against importing pydantic", hand[0], python[0], "ms", at_most=2.5)


def _hand(site: Site) -> Cost:
    return site.cost(RELAY, "hand")


def _answer(site: Site) -> Cost:
    [card] = site.json("hand")
    cost = site.cost(RELAY, "answer", card["id"], "1")
    site.run(RELAY, "undo", card["id"])
    return cost


def _restart(site: Site) -> Cost:
    """Until it runs the project and has served the track's first page."""
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    with site.serving():
        browser.open(site.link(), b"").close()
    began = time.perf_counter()
    with site.serving() as (pid, said), browser.open(re.findall(r"http://\S+", said)[0]) as page:
        page.read()
        took, process = time.perf_counter() - began, psutil.Process(pid)
        return Cost(1000 * took, process.memory_info().rss / 1e6, sum(process.cpu_times()[:4]))
