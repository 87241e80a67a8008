"""A bundle opened as a log, for questions about lines where there is no store, settings or state."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from relay_events.aggregates.erasure import EvidenceErased
from relay_events.aggregates.lane.events import LaneLanded
from relay_events.audit.bundle import Bundle
from relay_events.audit.maintenance import check_whole
from relay_events.audit.replay import replay
from relay_events.audit.verification import Verification
from relay_events.errors import Refused
from relay_events.log.evidence import Evidence, Files
from relay_events.log.journal import Journal
from relay_events.log.sqlite.store import LocalStore
from relay_events.projections.views import Views


class _BundledFiles(Files):
    def _path(self, name: str) -> Path:
        return self._folder / name


@contextmanager
def opened(bundle: Bundle) -> Iterator[tuple[Journal, Views, Verification]]:
    """Verifies the bundle and reads it into a temporary folder. Its evidence is read where it lies."""
    found = check_whole(bundle)
    with TemporaryDirectory(prefix="relay-bundle-") as folder:
        store = LocalStore(Path(folder) / "log.sqlite", durable=False)
        evidence = Evidence(_BundledFiles(bundle.folder / "evidence"))
        with closing(Journal(Path(folder), store, store, evidence)) as journal:
            journal.restore(bundle.commits())
            with replay(journal.commits()) as views:
                _check_footprints(journal, views)
                yield journal, views, found


def _check_footprints(journal: Journal, views: Views) -> None:
    """Without a footprint, a lane's lines would pass for a person's once squashed, and their twins for unique."""
    erased = {entry["data"]["hash"] for entry in views.events(types=[EvidenceErased])}
    for entry in views.events(types=[LaneLanded]):
        if (name := entry["data"]["footprint"]) and name not in erased and not journal.evidence.has(name):
            cause = f"The bundle lacks the record of lane {entry['lanes'][0]}'s lines (evidence {name})."
            raise Refused("evidence_missing", f"{cause} Use a whole copy, or export it again.")
