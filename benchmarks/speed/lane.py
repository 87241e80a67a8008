"""One lane with instant agents, beside shell scripts that do its work without Relay."""

import shlex
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from benchmarks.release import RELEASED, released
from benchmarks.speed.calls import recorded_script
from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.rig import AGENT, RELAY, Rig, Site
from benchmarks.speed.waking import stored

BY_HAND = f"""
agent() {{ echo '{{"stage":"'$1'"}}' | (cd ../lane && RELAY_LANE=$$ sh {shlex.quote(str(AGENT))}); }}
git worktree add -q -b lane$$ ../lane main
agent plan
agent build
git -C ../lane add -A
git -C ../lane commit -qm "Add a product"
git diff main lane$$
git worktree add -q --detach ../bench lane$$
(cd ../bench && sh -c true)
agent test
agent review
git merge -q --ff-only lane$$
git worktree remove ../lane
git worktree remove ../bench
"""


def one_lane(rig: Rig) -> Iterator[Figure]:
    alone, served, by_hand = (rig.new_site(rig.folder()) for _ in range(3))
    then, released_calls = recorded_script(rig, released(rig.kept / RELEASED))
    now, own_calls = recorded_script(rig, RELAY)
    fewest = partial(by_hand.cost, "sh", "-ec", BY_HAND)
    with served.serving():
        [inside], [script, *_], [own, *_], [least, *_] = in_turns(
            3 * rig.rounds, partial(in_server, served), released_calls, own_calls, fewest
        )
    yield Figure(f"A lane in a running server, against the {then} calls of {RELEASED}", inside, script, "ms", at_most=2)
    yield Figure(f"Against a script of its own {now} calls", inside, own, "ms")
    yield Figure("Against the fewest calls by hand", inside, least, "ms")
    [whole, *_], [script, *_] = in_turns(rig.rounds, partial(alone.cost, RELAY, "run", "Add a product"), released_calls)
    yield Figure(f"`relay run` as a whole process, against the calls of {RELEASED}", whole, script, "ms")


def in_server(site: Site) -> list[float]:
    """From the lane's first event to its last."""
    with site.journal() as journal:
        before = journal.head().seq
    site.run(RELAY, "add", "Add a product")
    time.sleep(1)  # Looking at the log meanwhile would take processor time from the lane.
    added, _, tidied = (stored(site, kind, before)["at"] for kind in ("lane.added", "lane.landed", "lane.tidied"))
    return [1000 * (datetime.fromisoformat(tidied) - datetime.fromisoformat(added)).total_seconds()]
