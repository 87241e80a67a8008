"""From a line to the landing that wrote it, and so to its decisions: the footprint of every landed lane.

It has a file of its own and catches up only when it is read, because reading footprints would slow every command.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from relay_events.aggregates.erasure import EvidenceErased
from relay_events.aggregates.lane.events import LaneLanded
from relay_events.git import history
from relay_events.git.program import Git
from relay_events.log.journal import Journal
from relay_events.projections.base import Batch, Projection
from relay_events.projections.database import Database
from relay_events.projections.follower import Follower
from relay_events.projections.views import Views
from relay_events.provenance import index

_LONG_HISTORY = 1000


class Provenance(Projection):
    name = "provenance"
    version = 2
    tables, indexes = index.TABLES, index.INDEXES
    topics = (LaneLanded,)

    def apply(self, batch: Batch) -> None:
        for position, entry, landed in batch.of(LaneLanded):
            if landed.commit and landed.footprint and (stored := batch.evidence(landed.footprint)):
                index.add(self.db, entry["lanes"][0], position, landed.commit, stored)


@contextmanager
def current_index(journal: Journal, views: Views, git: Git | None = None) -> Iterator[index.Index]:
    """Every footprint that the views know of and the store still holds.

    With `git`, its own index of history is renewed after every thousand landings.
    """
    erasures = list(views.events(types=[EvidenceErased]))
    # An erased footprint must leave the index too, on every machine, so each erasure starts a new file.
    path = journal.folder / f"lines-{Provenance.version}-{len(erasures)}.db"
    drop_index(journal.folder, but=path)
    with closing(Database(path, lambda: [Provenance])) as database:
        follower = Follower(journal, database, goal=views.progress)  # First, since it refills a damaged file.
        found = index.Index(database.rows)
        before = found.landings()
        follower.catch_up(sync=False)
        if git and found.landings() // _LONG_HISTORY > before // _LONG_HISTORY:
            history.index_paths(git)
        yield found


def drop_index(folder: Path, but: Path | None = None) -> None:
    for file in folder.glob("lines-*"):
        if but is None or file.stem != but.stem:
            file.unlink(missing_ok=True)
