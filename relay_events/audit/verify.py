"""Checks a log in one pass and flat memory: its chain, its landings, its evidence and its anchors in git."""

from collections.abc import Callable, Iterable
from contextlib import closing

from relay_events.aggregates.catalogue import EVENTS
from relay_events.audit.anchors import History, check_anchors, list_outside
from relay_events.audit.chain import End, follow
from relay_events.audit.findings import Findings, Progress, quietly
from relay_events.audit.ledger import Ledger
from relay_events.audit.recheck import Recheck
from relay_events.audit.references import evidence_in
from relay_events.errors import RelayError
from relay_events.log.commit import Commit
from relay_events.log.journal import Journal
from relay_events.log.mapper import decode

Inspect = Callable[[str], str]
"""Says of a piece of evidence: ok, missing or altered."""


def verify_journal(journal: Journal, base: History | None = None, progress: Progress = quietly) -> Findings:
    """What the store itself holds, against the head that this machine has seen."""
    head = journal.head()
    return verify(journal.source(), (head.seq, head.hash), journal.evidence.inspect, base, progress)


def verify(
    lines: Iterable[bytes], end: End | None, inspect: Inspect, base: History | None = None, progress: Progress = quietly
) -> Findings:
    found = Findings()
    with closing(Ledger()) as ledger:
        whole = _read(follow(lines, end, found), ledger, found, progress)
        _check_evidence(ledger, inspect, found, progress)
        if base and whole and (found.log or found.ok):  # A log that has lost everything has lost its id too.
            check_anchors(base, ledger, found)
            list_outside(base, ledger, found)
    return found


def _read(commits: Iterable[Commit], ledger: Ledger, found: Findings, progress: Progress) -> bool:
    """False if the log could not be read to its end."""
    recheck = Recheck(ledger, found)
    for commit in commits:
        ledger.add_commit(commit)
        for entry in commit.events:
            position = entry["position"]
            try:
                envelope = decode(entry, EVENTS)
                recheck.take(position, envelope)
            except (RelayError, ValueError, OverflowError) as error:
                found.fail("bad_event", position, f"Event {position} cannot be read. {error}")
                return False
            for name in evidence_in(envelope.data):
                ledger.require(name, position)
        progress("events", commit.head.position)
    return not any(problem.code in ("bad_commit", "broken_chain") for problem in found.problems)


def _check_evidence(ledger: Ledger, inspect: Inspect, found: Findings, progress: Progress) -> None:
    for named in ledger.named():
        state = inspect(named.hash)
        if state == "altered":
            found.fail("evidence_altered", named.position, f"Evidence {named.hash} does not match its hash.")
        elif state == "ok":
            found.evidence += 1
            progress("pieces of evidence", found.evidence)
            if not named.wanted:
                found.note("not_erased", named.position, f"Evidence {named.hash} is recorded as erased, but is there.")
        elif named.erased:
            found.erased += 1
        elif named.required:
            found.fail("evidence_missing", named.position, f"Evidence {named.hash} is missing, and was not erased.")
