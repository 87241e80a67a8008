"""Changing what a store holds: restoring a bundle into it, and erasing evidence from it."""

from relay_events.aggregates.base import Actor
from relay_events.aggregates.erasure import EvidenceErased
from relay_events.application import auditing
from relay_events.application.unit_of_work import Application
from relay_events.audit.bundle import Bundle
from relay_events.audit.evidence_references import HASH
from relay_events.audit.seal import Seal
from relay_events.audit.verification import Progress, Verification, no_progress, with_progress
from relay_events.errors import RelayError
from relay_events.log.journal import Journal
from relay_events.projections.provenance import drop_index

# These faults are the log's own history. A faithful backup has them too, and must still be restorable.
_RESTORABLE = ("policy", "evidence_missing", "unsigned_end")


def check_whole(bundle: Bundle, progress: Progress = no_progress) -> Verification:
    """Verify a bundle, and refuse it if it is not as it was exported."""
    found = bundle.verify(None, progress)
    if fault := next((problem for problem in found.problems if problem.code not in _RESTORABLE), None):
        cause = f"The bundle is damaged at position {fault.position}. {fault.message}"
        raise RelayError(fault.code, f"{cause} Nothing was taken from it: use an unaltered copy.")
    return found


def restore(bundle: Bundle, journal: Journal, progress: Progress = no_progress) -> Verification:
    """Copy a bundle byte for byte into a store that is empty or holds the start of this same log."""
    found = check_whole(bundle, progress)
    # Evidence goes first, so that no event ever names what is not there; but never into a store that will refuse.
    if _holds_only_a_start(journal, bundle):
        for file in with_progress((bundle.folder / "evidence").glob("*"), "pieces of evidence restored", progress):
            if HASH.fullmatch(file.name) and bundle.inspect(file.name) == "ok":
                journal.evidence.put(file.read_bytes())
    journal.restore(with_progress(bundle.commits(), "commits read", progress))
    drop_index(journal.folder)
    if seal := Seal.read(bundle.folder):
        seal.write(journal.folder)  # For an export of this same head, from a machine that runs nothing.
    return found


def erase(app: Application, actor: Actor, hash: str, reason: str | None = None) -> EvidenceErased:
    """Erase a piece of evidence, on the record.

    The record comes first. After a crash in between, `verify` reports the evidence, and erasing again ends it.
    """
    erased = app.do(actor, auditing.record_erasure, hash, reason)
    app.journal.evidence.erase(hash)
    drop_index(app.journal.folder)
    return erased


def _holds_only_a_start(journal: Journal, bundle: Bundle) -> bool:
    lines = bundle.commits()
    return all(held == next(lines, None) for held in journal.source()) and next(lines, None) is not None
