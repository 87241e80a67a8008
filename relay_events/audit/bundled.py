"""A bundle opened as a log, for questions about lines where there is no store, settings or state."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from relay_events.audit.bundle import Bundle
from relay_events.audit.maintenance import check_whole
from relay_events.audit.replay import replay
from relay_events.audit.verification import Verification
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
                yield journal, views, found
