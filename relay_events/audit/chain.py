"""Follows the hash chain, and where it breaks, says which commit is at fault."""

from collections.abc import Iterable, Iterator

from relay_events.audit.verification import Verification
from relay_events.errors import RelayError
from relay_events.log.commit import Commit, digest, parse

End = tuple[int, str]
"""The number and hash of a commit that the log is known to reach."""


def follow_chain(lines: Iterable[bytes], end: End | None, found: Verification) -> Iterator[Commit]:
    """Yield the commits up to the first break. `found.head` moves along with them."""
    rest, last = iter(lines), None
    for raw in rest:
        head = found.head
        try:
            commit = parse(raw)
        except RelayError as error:
            cause = error.message if error.code == "upgrade_needed" else "It is not a well-formed commit."
            found.fail("bad_commit", head.position + 1, f"Commit {head.seq + 1} cannot be read. {cause}")
            return
        if not commit.follows(head):
            found.fail("broken_chain", *_fault(last, commit, _hash_expected_of(commit, rest, end), found))
            return
        if end and commit.seq == end[0] and commit.hash != end[1]:
            message = f"Commit {commit.seq} was changed: its hash is not the one recorded as the log's head."
            found.fail("broken_chain", head.position + 1, message)
            return
        found.log, found.head, last = found.log or commit.id, commit.head, commit
        yield commit
    if end and found.head.seq < end[0]:
        message = f"The log was cut short: it ends at commit {found.head.seq}, and its recorded head is {end[0]}."
        found.fail("cut_short", found.head.position + 1, message)


def _fault(last: Commit | None, commit: Commit, expected: str | None, found: Verification) -> tuple[int, str]:
    head = found.head
    here, before = head.position + 1, last.events[0]["position"] if last else 1
    if last and (commit.seq, commit.prev) == (last.seq, last.prev) and commit.hash != last.hash:
        position = before if expected == commit.hash else here
        return position, f"A commit was inserted: there are two with the number {commit.seq}."
    if commit.seq != head.seq + 1 and commit.prev != head.hash:
        cause = f"Commit {commit.seq} stands where commit {head.seq + 1} belongs"
        return here, f"{cause}: a commit was removed, moved or inserted."
    # If putting its link back restores this commit, the one before it is innocent.
    relinked = digest(commit.raw.replace(commit.prev.encode(), head.hash.encode(), 1))
    if last and commit.prev != head.hash and expected != relinked:
        return before, f"Commit {last.seq} was changed: its hash is not the one that the next commit names."
    return here, f"Commit {head.seq + 1} was changed: it does not follow from the commit before it."


def _hash_expected_of(commit: Commit, rest: Iterator[bytes], end: End | None) -> str | None:
    """A broken link has two ends. What comes next tells which of them was touched."""
    try:
        return parse(next(rest)).prev
    except (StopIteration, RelayError):
        return end[1] if end and end[0] == commit.seq else None
