"""A lane that writes one file, in a project of 20,000 files beside one of 2,000."""

import time
from collections.abc import Iterator
from functools import partial

from benchmarks.speed.figures import Figure, in_turns
from benchmarks.speed.lane import in_server
from benchmarks.speed.rig import RELAY, Rig, Site

LARGE, SMALL = 20_000, 2_000
FILES_IN_A_FOLDER = 20


def by_size(rig: Rig) -> Iterator[Figure]:
    sites = [_project(rig, files) for files in (LARGE, SMALL)]
    runs = [partial(site.cost, RELAY, "run", "Add a product") for site in sites]
    first = [run().milliseconds for run in runs]
    time.sleep(1)  # Git reads again each file that is as young as its index.
    large, small = in_turns(rig.rounds, *runs)
    title = f"{LARGE:,} files against {SMALL:,}"
    yield Figure(f"`relay run` of a one-file lane, {title}", large[0], small[0], "ms", at_most=2)
    yield Figure("Its processor time", large[2], small[2], "s")
    with sites[0].serving(), sites[1].serving():
        [served_large], [served_small] = in_turns(3 * rig.rounds, *(partial(in_server, site) for site in sites))
    yield Figure(f"That lane in a running server, {title}", served_large, served_small, "ms", at_most=2)
    yield Figure("A project's very first lane, which makes the worktrees", first[0], first[1], "ms")


def _project(rig: Rig, files: int) -> Site:
    site = rig.new_site(rig.folder())
    for number in range(files):
        package, module = divmod(number // FILES_IN_A_FOLDER, FILES_IN_A_FOLDER)
        path = site.root / f"package_{package}/module_{module}/part_{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"def price_{number}_{n}(count):\n    return count * {n}\n\n\n" for n in range(20)))
    site.run("sh", "-ec", "git add .; git -c gc.auto=0 commit -qm 'Add the code'; git gc -q")
    return site
