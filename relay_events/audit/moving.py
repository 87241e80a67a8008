"""Moves a whole log to another store, by way of a bundle."""

import shutil

from relay_events.audit.bundle import Bundle
from relay_events.audit.export import export
from relay_events.audit.maintenance import check_whole, restore
from relay_events.audit.report import Cover
from relay_events.audit.verification import Progress, Verification
from relay_events.audit.verify import verify_journal
from relay_events.errors import RelayError
from relay_events.log.journal import Journal
from relay_events.log.signing import SigningKey
from relay_events.projections.views import Views


def freeze(journal: Journal, reason: str) -> bool:
    """Have a local log refuse every commit, with these words. Returns whether it took any until now.

    The file itself refuses, so this holds for processes that have it open, and for older releases.
    """
    words = reason.encode(errors="replace").decode().replace("'", "''")
    with journal.query(lambda file: file.database) as db:
        was_open = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'frozen'").fetchone() is None
        db.execute(
            f"CREATE TRIGGER IF NOT EXISTS frozen BEFORE INSERT ON commits BEGIN SELECT RAISE(ABORT, '{words}'); END"
        )
    return was_open


def thaw(journal: Journal) -> None:
    with journal.query(lambda file: file.database) as db:
        db.execute("DROP TRIGGER IF EXISTS frozen")


def move(
    source: Journal, views: Views, target: Journal, cover: Cover, key: SigningKey, progress: Progress
) -> Verification:
    """Copy a frozen log with its evidence, and verify what the target then holds. The source is only read.

    Called again after an interruption, it goes on from where that stopped.
    """
    head, scratch = source.head(), source.folder / "moving"
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        export(source, views, scratch / "bundle", cover, key, progress=progress)
        target.sync()
        is_there = target.query(lambda file: file.passes_through(head))
        bundle = Bundle(scratch / "bundle")
        before = check_whole(bundle) if is_there else restore(bundle, target, progress)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    after = verify_journal(target, None, progress)
    known = {(problem.code, problem.position) for problem in before.problems}
    fresh = [p for p in after.problems if (p.code, p.position) not in known and (p.position or 0) <= head.position]
    if fresh or not target.query(lambda file: file.passes_through(head)):
        cause = fresh[0].message if fresh else "It ends too early."
        raise RelayError("move_failed", f"The copy of the log does not verify. {cause} The local log stays in use.")
    return before
