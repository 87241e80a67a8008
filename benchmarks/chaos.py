"""Lanes of every sort, while the server, its agents and NATS are killed; then every invariant is checked.

Run from the repository's root: python -m benchmarks.chaos [LANES [SEED]]
"""

import os
import sys
import tempfile
import time
from collections import Counter
from importlib import import_module
from pathlib import Path

EVENTS_BETWEEN_FAULTS = 50


def main(lanes: int = 100, seed: int = 1) -> int:
    # The tests' helpers have no annotations, so they are kept out of the type checker's sight.
    project, repos, nats, driver, invariants = (
        import_module(f"tests.support.{name}")
        for name in ("project", "repos", "nats", "chaos.storm", "chaos.invariants")
    )
    with tempfile.TemporaryDirectory() as name, nats.NatsServer(Path(name, "nats")) as server:
        folder, began = Path(name).resolve(), time.monotonic()
        os.environ.clear()
        os.environ.update(repos.NO_SETTINGS, PATH=os.defpath, HOME=name, RELAY_HOME=f"{folder}/state")
        shop = project.Project(folder)
        try:
            storm = driver.Storm(shop, server, lanes, seed, EVENTS_BETWEEN_FAULTS)
            storm.play()
            breaches, states, events = invariants.breaches(storm), Counter(shop.states()), shop.events()
        finally:
            shop.close()
    print(f"{dict(states)} in {time.monotonic() - began:.0f} s, with {len(events):,} events")
    print(f"Cards: {dict(Counter(e['data']['question']['kind'] for e in events if e['type'] == 'decision.raised'))}")
    print(f"Acknowledged: {dict(Counter(kind for kind, _ in storm.people.acknowledged.elements()))}")
    for fault, count in sorted(storm.faults.items()):
        print(f"{count:4} kills: {fault}")
    for invariant, found in breaches.items():
        print(f"{'BROKEN' if found else 'holds':6} {invariant}", *found, sep="\n         ")
    return 1 if any(breaches.values()) else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
