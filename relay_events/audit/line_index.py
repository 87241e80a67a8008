"""Keeps the index of landed lines level with the log."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from relay_events.log.journal import Journal
from relay_events.projections.views import Views
from relay_events.provenance.index import Index

_PREFIX = "lines-1-"


@contextmanager
def current_index(journal: Journal, views: Views) -> Iterator[Index]:
    """Open the index, with every footprint that the views know of and the store still holds."""
    erasures = list(views.events(types=["evidence.erased"]))
    # An erased footprint must leave the index too, on every machine, so each erasure starts a new file.
    path = journal.folder / f"{_PREFIX}{len(erasures)}.db"
    drop_index(journal.folder, but=path)
    with closing(Index(path)) as index:
        if _belongs(index, views):
            yield _caught_up(index, journal, views)
            return
    drop_index(journal.folder)
    with closing(Index(path)) as index:
        yield _caught_up(index, journal, views)


def drop_index(folder: Path, but: Path | None = None) -> None:
    for file in folder.glob(f"{_PREFIX}*"):
        if but is None or not file.name.startswith(but.name):
            file.unlink(missing_ok=True)


def _belongs(index: Index, views: Views) -> bool:
    """False once another log has taken the place of the one that was indexed."""
    if not (position := index.position):
        return True
    last = next(views.events(after=position - 1, types=["lane.landed"]), None)
    if last is None or last["position"] != position:
        return False
    return all(file.commit == last["data"]["commit"] for file in index.of_lane(last["lanes"][0]))


def _caught_up(index: Index, journal: Journal, views: Views) -> Index:
    for entry in views.events(after=index.position, types=["lane.landed"]):
        commit, footprint = entry["data"]["commit"], entry["data"]["footprint"]
        if commit and footprint and (stored := journal.evidence.get(footprint)):
            index.add(entry["lanes"][0], entry["position"], commit, stored)
    return index
