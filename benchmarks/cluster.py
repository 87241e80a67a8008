"""Two projects on three NATS nodes, two servers and two workers, under partitions and kills; then the invariants.

It needs Linux and root, for network namespaces. Run from the repository's root:
python -m benchmarks.cluster [LANES [SEED]] [--sabotage]
"""

import sys
from importlib import import_module

PROJECTS = 2
EVENTS_BETWEEN_FAULTS = 60
SORTS = ("asking", "asking thrice", "irreversible", "picking", "asking", "reviewed", "clean", "taken")


def main(lanes: int = 32, seed: int = 1, *, sabotaged: bool) -> int:
    """`sabotaged` plants a fault for each of the three main checks, and succeeds only if each finds its own."""
    # The tests' helpers have no annotations, so they are kept out of the type checker's sight.
    machines, partitions, running, sabotage = (
        import_module(f"tests.support.chaos.{name}") for name in ("cluster", "partitions", "running", "sabotage")
    )
    with running.scratch() as folder, machines.Cluster(folder, running.shares(lanes, PROJECTS), seed, SORTS) as cluster:
        if sabotaged:
            sabotage.plant(cluster.shops)
        driver = partitions.Partitions(cluster, seed, EVENTS_BETWEEN_FAULTS)
        try:
            driver.play()
        finally:
            (folder / "logs" / "faults.log").write_text("\n".join(driver.story))
        broken = set(running.report(cluster, driver.faults, folder))
    return 0 if (broken >= sabotage.BROKEN if sabotaged else not broken) else 1


if __name__ == "__main__":
    numbers = [int(word) for word in sys.argv[1:] if word != "--sabotage"]
    sys.exit(main(*numbers, sabotaged="--sabotage" in sys.argv))
