"""Times `relay why` on a small log and a large one, beside `git blame`. Run: python -m benchmarks.why [EVENTS]

It also gives the time and peak memory of `verify` and `export` on each, and exits 1 if `why` misses its target.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

from benchmarks.history import History, generate, line_of

RELAY = str(Path(sys.executable).with_name("relay"))
SMALL, LARGE, ROUNDS, TARGET = 1_000, 1_000_000, 11, 1.5


# A child's peak memory starts at its parent's, so a small process has to stand in between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3))"
)


class Ran(NamedTuple):
    seconds: float
    output: bytes


def run(history: History, *command: str) -> Ran:
    began, env = perf_counter(), {**os.environ, "RELAY_HOME": str(history.home), "RELAY_STORE": "local"}
    done = subprocess.run(command, cwd=history.root, env=env, stdout=subprocess.PIPE, check=True)
    return Ran(perf_counter() - began, done.stdout)


def why_and_blame(history: History, lane: int) -> tuple[float, float]:
    path, line = line_of(lane)
    why = run(history, RELAY, "why", f"{path}:{line}", "--json")
    told = json.loads(why.output)
    if (told["lane"], [(each["id"], each["link"]) for each in told["decisions"]]) != (lane, [(f"D{lane}", "declared")]):
        sys.exit(f"{path}:{line} was not traced to lane {lane} and its decision.")
    return why.seconds, run(history, "git", "blame", f"-L{line},{line}", "--", path).seconds


def compare(small: History, large: History, age: float) -> float:
    """For the line of a lane that far back in each history. The two logs take turns, so that noise meets both."""
    lanes = [(history, max(round(history.lanes * (1 - age)), 1)) for history in (small, large)]
    rounds = [[seconds for pair in lanes for seconds in why_and_blame(*pair)] for _ in range(ROUNDS)]
    why_small, blame_small, why_large, blame_large = (1000 * median(column) for column in zip(*rounds, strict=True))
    print(
        f"A line of lane {lanes[0][1]:,} and of lane {lanes[1][1]:,}: why {why_small:.0f} and {why_large:.0f} ms"
        f" ({why_large / why_small:.2f} times); git blame {blame_small:.0f} and {blame_large:.0f} ms"
    )
    return float(why_large / why_small)


def main(events: int) -> int:
    with tempfile.TemporaryDirectory() as name:
        small, large = generate(Path(name, "small"), SMALL), generate(Path(name, "large"), events)
        for history in (small, large):
            # Git's own upkeep would have done this to a repository of that age.
            run(history, "git", "gc", "-q")
            first = why_and_blame(history, history.lanes)[0]
            print(f"{history.events:,} events, {history.lanes:,} lanes. The first why builds the views: {first:.1f} s")
        ratios = [compare(small, large, age) for age in (0, 0.5, 1)]
        for history in (small, large):
            for command in (["verify"], ["export", str(history.root.parent / "bundle")]):
                seconds, peak = run(history, sys.executable, "-Sc", PEAK, RELAY, "audit", *command)
                print(f"{command[0]} of {history.events:,} events: {seconds:.1f} s, {float(peak):.0f} MB at most")
    return 0 if max(ratios) <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else LARGE))
