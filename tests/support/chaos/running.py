"""What the long runs in benchmarks/ share: a clean place to run in, and the report."""

import os
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support.chaos import invariants
from tests.support.repos import NO_SETTINGS

KEEP = ".keep"


@contextmanager
def scratch():
    """A folder that is also the home. It stays if something went wrong."""
    folder, began = Path(tempfile.mkdtemp(prefix="relay-chaos-")).resolve(), time.monotonic()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped"))
    os.environ.clear()
    os.environ.update(NO_SETTINGS, PATH=f"{os.defpath}:/usr/sbin:/sbin", HOME=str(folder), RELAY_HOME=f"{folder}/state")
    print(f"In {folder}", flush=True)
    yield folder
    # A process is counted once its parent has waited for it, so the orphans of a killed server are not.
    family = [psutil.Process(), *psutil.Process().children()]
    spent = sum(sum(process.cpu_times()[:4]) for process in family)
    print(f"{time.monotonic() - began:.0f} s, and {spent:.0f} s of processor time")
    if not (folder / KEEP).exists():
        shutil.rmtree(folder)


def shares(lanes, projects):
    return [len(range(number, lanes, projects)) for number in range(projects)]


def report(run, faults, folder):
    """Print what happened and each invariant, and give the names of those that are broken."""
    breaches = invariants.breaches(run)
    events = [event for shop in run.shops for event in shop.stored()]
    states = Counter(state for shop in run.shops for state in shop.project.states())
    cards = Counter(event["data"]["question"]["kind"] for event in events if event["type"] == "decision.raised")
    acknowledged = Counter(kind for shop in run.shops for kind, _ in shop.people.acknowledged.elements())
    resumed = sum(bool(request["resume"]) for shop in run.shops for request in shop.project.requests())
    terms = sum(event["type"] == "runner.started" for event in events)
    print(f"{dict(states)} in {len(run.shops)} projects: {len(events):,} events, {terms} terms, {resumed} resumed runs")
    faces = Counter(event["actor"]["via"] for event in events if event["type"] == "decision.answered")
    print(f"Cards: {dict(cards)}\nAnswered by: {dict(faces)}\nAcknowledged: {dict(acknowledged)}")
    for fault, count in sorted(faults.items()):
        print(f"{count:4} times: {fault}")
    for invariant, found in breaches.items():
        print(f"{'BROKEN' if found else 'holds':6} {invariant}", *found, sep="\n         ")
    if broken := [name for name, found in breaches.items() if found]:
        (folder / KEEP).touch()
    return broken
