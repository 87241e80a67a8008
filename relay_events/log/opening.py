"""Opens a project's log on the store that its settings name."""

from pathlib import Path
from typing import TYPE_CHECKING

from relay_events.log.evidence import Evidence, Files
from relay_events.log.journal import Journal
from relay_events.log.sqlite.store import LocalStore

if TYPE_CHECKING:
    from relay_events.log.nats.connection import Links


def open_journal(folder: Path, store: str, project: str, links: "Links | None" = None) -> Journal:
    """`store` is "local" or NATS URLs. Nothing is read, and no server is called, until first use."""
    if store.strip().lower() != "local":
        from relay_events.log.nats.mirrored import MirroredJournal

        return MirroredJournal(folder, store, project, links)
    folder /= "local"
    file = LocalStore(folder / "log.sqlite", durable=True)
    return Journal(folder, file, file, Evidence(Files(folder / "evidence")))
