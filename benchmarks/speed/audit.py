"""Explaining a line, and reading the whole log, on a large log against a small one."""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.history import line_of
from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.rig import RELAY, SMALL, Rig, Site

AGES = {"newest": 0, "middle": 0.5, "oldest": 1}


def why(rig: Rig) -> Iterator[Figure]:
    sites, sizes = (rig.history(rig.events), rig.history(SMALL)), f"at {rig.events:,} events against {SMALL:,}"
    for name, age in AGES.items():
        large, small = in_turns(rig.rounds, *(partial(_why_and_blame, site, _lane(site, age)) for site in sites))
        yield Figure(f"why of the {name} lane's line {sizes}", large[0], small[0], "ms", at_most=1.5)
        yield Figure("git blame of the same lines", large[1], small[1], "ms")


def streaming(rig: Rig) -> Iterator[Figure]:
    """Against a tenth of the log, since a log of a thousand events fills no cache or batch."""
    sites = (rig.history(rig.events), rig.history(rig.events // 10))
    sizes = f"at {rig.events:,} events against {rig.events // 10:,}"
    for command in ("verify", "export"):
        large, small = (
            s.cost(RELAY, "audit", command, *([rig.folder()] if command == "export" else [])) for s in sites
        )
        yield Figure(f"Memory of {command} {sizes}", large.megabytes, small.megabytes, "MB", at_most=1.5)
        yield Figure(f"Processor time of {command} {sizes}", large.processor_seconds, small.processor_seconds, "s")


def _lane(site: Site, age: float) -> int:
    """The lane that far back in the history, once its line is seen to be explained rightly."""
    landed = int(site.run("git", "rev-list", "--count", "main").stdout) - 1
    lane = max(round(landed * (1 - age)), 1)
    path, line = line_of(lane)
    told = site.json("why", f"{path}:{line}")
    if (told["lane"], [(each["id"], each["link"]) for each in told["decisions"]]) != (lane, [(f"D{lane}", "declared")]):
        sys.exit(f"{path}:{line} was not traced to lane {lane} and its decision.")
    return lane


def _why_and_blame(site: Site, lane: int) -> tuple[float, float]:
    path, line = line_of(lane)
    explaining, blaming = site.cost(RELAY, "why", f"{path}:{line}"), site.cost("git", "blame", f"-L{line},{line}", path)
    return explaining.milliseconds, blaming.milliseconds
