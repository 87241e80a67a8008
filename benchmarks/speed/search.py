"""Searching decisions and finding precedents, on a large log against smaller ones."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.rig import RELAY, SMALL, Rig, Site
from relay_events.projections.catalogue import FILE_NAME
from relay_events.projections.database import Database
from relay_events.projections.memory import Memory

# Every decision in these logs holds these words, which is the most work for an index.
SEARCH, TASK = "rounding products", "Round the price of each product half up, and show it on the receipt"


def searching(rig: Rig) -> Iterator[Figure]:
    large, tenth, small = rig.history(rig.events), rig.history(rig.events // 10), rig.history(SMALL)
    ours, theirs = in_turns(
        rig.rounds, *(partial(site.cost, RELAY, "decisions", "--search", SEARCH) for site in (large, small))
    )
    yield Figure(
        f"decisions --search at {rig.events:,} events against {SMALL:,}", ours[0], theirs[0], "ms", at_most=1.5
    )
    queries: dict[str, Callable[[Memory], object]] = {
        "The search alone": lambda memory: memory.matches(SEARCH, 50),
        "A task's precedents": lambda memory: memory.bearing_on(TASK, 5),
    }
    for name, query in queries.items():
        [ours_ms], [theirs_ms] = in_turns(rig.rounds, *(partial(_timed, site, query) for site in (large, tenth)))
        yield Figure(f"{name}, against a tenth of the log", ours_ms, theirs_ms, "ms", at_most=1.5)


def _timed(site: Site, query: Callable[[Memory], object]) -> list[float]:
    site.run(RELAY, "hand")  # The views of a kept log may be another version's.
    with site.journal() as journal, closing(Database(journal.folder / FILE_NAME)) as database:
        memory, began = Memory(database), time.process_time()
        for _ in range(20):
            query(memory)
        return [1000 * (time.process_time() - began) / 20]
