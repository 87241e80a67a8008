"""Checks a log in one pass and flat memory: its chain, signatures, landings, evidence and anchors in git."""

from collections.abc import Callable, Collection, Iterable
from contextlib import closing

from relay_events.aggregates.catalogue import EVENTS
from relay_events.audit.anchors import GitHistory, check_anchors, list_outside
from relay_events.audit.chain import End, follow_chain
from relay_events.audit.evidence_references import evidence_in
from relay_events.audit.gate_check import GateCheck
from relay_events.audit.scratch_index import ScratchIndex
from relay_events.audit.signatures import SignatureCheck
from relay_events.audit.verification import Progress, Verification, no_progress
from relay_events.errors import RelayError
from relay_events.log.commit import Commit
from relay_events.log.journal import Journal
from relay_events.log.mapper import decode

BROKEN = ("bad_commit", "broken_chain", "bad_event")
Inspect = Callable[[str], str]
"""Says of a piece of evidence: ok, missing or altered."""


def verify_journal(
    journal: Journal, base: GitHistory | None = None, progress: Progress = no_progress, trusted: Collection[str] = ()
) -> Verification:
    """Verify what the store itself holds, against the heads that this machine has seen and signed."""
    gone, head, found = journal.signed_but_gone(), journal.head(), Verification()
    signatures = SignatureCheck(found, trusted)
    verify(journal.source(), (head.seq, head.hash), journal.evidence.inspect, found, signatures, base, progress)
    signatures.finish()
    if gone and not any(problem.code in (*BROKEN, "bad_signature", "rewritten") for problem in found.problems):
        signed, cause = gone
        found.fail("rewritten", min(found.signed_to + 1, signed.position), cause)
    return found


def verify(
    lines: Iterable[bytes],
    end: End | None,
    inspect: Inspect,
    found: Verification,
    signatures: SignatureCheck,
    base: GitHistory | None,
    progress: Progress,
) -> None:
    with closing(ScratchIndex()) as index:
        whole = _read(follow_chain(lines, end, found), index, found, signatures, progress)
        _check_evidence(index, inspect, found, progress)
        if base and whole and (found.log or found.ok):  # A log that has lost everything has lost its id too.
            check_anchors(base, index, found)
            list_outside(base, index, found)


def _read(
    commits: Iterable[Commit], index: ScratchIndex, found: Verification, signatures: SignatureCheck, progress: Progress
) -> bool:
    """False if the log could not be read to its end."""
    gate_check = GateCheck(index, found)
    for commit in commits:
        index.add_commit(commit)
        events = []
        for entry in commit.events:
            position = entry["position"]
            try:
                envelope = decode(entry, EVENTS)
                gate_check.apply(position, envelope)
            except (RelayError, ValueError, OverflowError) as error:
                found.fail("bad_event", position, f"Event {position} cannot be read. {error}")
                return False
            for name in evidence_in(envelope.data):
                index.require(name, position)
            events.append(envelope.data)
        signatures.apply(commit, events)
        progress("events", commit.head.position)
    return not any(problem.code in BROKEN for problem in found.problems)


def _check_evidence(index: ScratchIndex, inspect: Inspect, found: Verification, progress: Progress) -> None:
    for named in index.named():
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
