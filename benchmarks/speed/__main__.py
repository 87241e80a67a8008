"""Measures Relay beside a yardstick for each row, and exits 1 if a ratio misses its target.

python -m benchmarks.speed --keep /tmp/relay-logs
python -m benchmarks.speed scale why --events 20000

A figure is the median of 9 turns, or of 27 for `start`, `append`, `rebuild`, `wake` and lanes in a server. `writers`,
`idle` and `audit` run once.
Commands have cached byte code. `append`, `signing`, `writers` and `rebuild` run in the benchmark's own processes, where
both sides collect garbage alike. `append` waits for each ack, `signing` signs once a second, and `rebuild` takes 30,000
events. Logs hold whole lanes of 44 events, each with its commit in git, so 1,000,000 events are 22,728 lanes, and
150,000 hold 3,400 decisions. They take minutes to make, and --keep holds them for the next run.

A restart ends when the track has been served. A script for `lane` is recorded from Relay's git, agent and test calls,
and must land the same commit. The target is set against the released Relay's calls, which stay as they are: against
today's, each git call that Relay saves would count against it. `relay run` cannot come within twice the script, since
Python with pydantic needs over 100 ms to start. An idle process has a lane that waits for a person, and may neither
write an event nor start an agent.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed import audit, idle, lane, log, projects, scale, search, size, waking
from benchmarks.speed.figures import Figure
from benchmarks.speed.rig import Rig
from chatops.cli.startup import prepare

ROWS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    "append": log.appending,
    "signing": log.signing,
    "writers": log.fairness,
    "rebuild": log.rebuilding,
    "scale": scale.at_scale,
    "search": search.searching,
    "start": scale.starting,
    "wake": waking.waking,
    "lane": lane.one_lane,
    "size": size.by_size,
    "idle": idle.idling,
    "projects": projects.many_projects,
    "why": audit.why,
    "audit": audit.streaming,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--events", type=int, default=1_000_000, help="the size of the large log")
    parser.add_argument("--waiting", type=int, default=1_000, help="how many lanes wait in the busy project")
    parser.add_argument("--rounds", type=int, default=9, help="how often each side is timed")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the logs here once, and use them again")
    parser.add_argument("--nats-server", type=Path, metavar="PROGRAM", help="by default the one on PATH")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}")
    prepare()  # For the rows that run in this process, and their yardsticks, as in the `relay` program.
    held = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        kept = (options.keep or folder).resolve()
        rig = Rig(folder, kept, options.events, options.waiting, options.rounds, options.nats_server)
        for row in options.rows or ROWS:
            print(f"{row} (load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)", flush=True)
            for figure in ROWS[row](rig):
                print(f"  {figure}", flush=True)
                held &= figure.holds
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
