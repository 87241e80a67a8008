"""Lanes of every sort in three projects, while the server, its agents and NATS are killed; then the invariants.

Run from the repository's root: python -m benchmarks.chaos [LANES [SEED]]
"""

import sys
from importlib import import_module

PROJECTS = 3
EVENTS_BETWEEN_FAULTS = 50


def main(lanes: int = 100, seed: int = 1) -> int:
    # The tests' helpers have no annotations, so they are kept out of the type checker's sight.
    nats, driver, running, sorts = (
        import_module(f"tests.support.{name}") for name in ("nats", "chaos.storm", "chaos.running", "chaos.sorts")
    )
    projects = [sorts.for_project(index, count) for index, count in enumerate(running.shares(lanes, PROJECTS))]
    with running.scratch() as folder, nats.NatsServer(folder / "nats") as server:
        storm = driver.Storm(folder, server, projects, seed, EVENTS_BETWEEN_FAULTS)
        try:
            storm.play()
            broken = running.report(storm, storm.faults, folder)
        finally:
            storm.close()
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
