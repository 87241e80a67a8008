"""From an answer's release to its agent's first instruction, while other lanes wait for answers of their own."""

from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path

from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.rig import RELAY, Rig, Site, until
from relay_events.log.commit import Entry, parse

FEW = 8


def waking(rig: Rig) -> Iterator[Figure]:
    with ExitStack() as stack:
        sides = []
        for lanes in (rig.waiting, FEW):
            site = rig.once(f"waiting-{lanes}", partial(_make, rig, lanes))
            stack.enter_context(site.serving())
            sides.append(partial(_wake, site))
        [many], [few] = in_turns(3 * rig.rounds, *sides)
    yield Figure(f"Release to agent, {rig.waiting:,} lanes waiting against {FEW}", many, few, "ms", at_most=2)


def stored(site: Site, kind: str, after: int) -> Entry:
    """The first such event after a commit, once it is on the log."""
    with site.journal() as journal:
        return until(
            lambda: next((e for c in journal.commits(after) for e in parse(c).events if e["type"] == kind), None)
        )


def _make(rig: Rig, lanes: int, folder: Path) -> None:
    """Real lanes, each with its worktree. The undo window lets `relay answer` exit before the clock starts."""
    site = rig.new_site(folder, "undo_seconds = 0.5", f'agents.plan.env.STARTED = "{folder}/started"')
    site.run(RELAY, "run", *["Ask"] * lanes, code=3)


def _wake(site: Site) -> list[float]:
    with site.journal() as journal:
        before = journal.head().seq
    site.run(RELAY, "answer", site.json("hand")[0]["id"], "1")
    stored(site, "decision.opened", before)
    released = datetime.fromisoformat(stored(site, "decision.released", before)["at"])
    return [1000 * ((site.folder / "started").stat().st_mtime - released.timestamp())]
