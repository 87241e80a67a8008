"""Compares the log with git history, whose trailers hold the log's head as it was at each landing."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

from relay_events.audit.scratch_index import ScratchIndex
from relay_events.audit.verification import MOST_LISTED, Verification
from relay_events.git import history, lineage
from relay_events.git.history import GitCommit
from relay_events.git.program import Git
from relay_events.projections.shapes import Json, time_text

# Relay indents a person's words that look like a trailer, and a squash indents real ones. Neither is relied on.
_ANCHOR = re.compile(r"^Relay-Lane: (\d{1,18})\r?\nRelay-Log: (\w+):(\d{1,18}):([0-9a-f]{64})\s*$", re.MULTILINE)


@dataclass(frozen=True)
class GitHistory:
    """The git history to compare with.

    `tip` is the base, read before the log. A bundle need only reach as far as the commit `exported_at`.
    """

    git: Git
    tip: str
    exported_at: str | None = None


def check_anchors(base: GitHistory, index: ScratchIndex, found: Verification) -> None:
    """Fail the verification where a landed commit's trailer names a head that the log does not have."""
    anchored = lineage.between(base.git, None, base.tip, holding="Relay-Log: ")
    known = base.exported_at and history.resolve(base.git, base.exported_at)
    later = set(lineage.between(base.git, known, base.tip, holding="Relay-Log: ")) if known else set()
    others, matched, newer, fault = Counter[str](), 0, 0, None
    found.anchors = 0
    for commit in lineage.read(base.git, anchored):
        for lane, log, seq, hash in _ANCHOR.findall(commit.message):
            held, name = index.commit(int(seq)), f"git commit {commit.id[:10]}"
            if log != found.log and index.landed_as(commit.id) == int(lane):
                cause = f"The log was rewritten under a new id: it has lane {lane} land as {commit.id[:10]}"
                fault = fault or ("rewritten", 1, f"{cause}, and that git commit names the log {log}.")
            elif log != found.log:
                others[log] += 1
            elif held and held[0] == hash and index.was_gated(int(lane)):
                found.anchors, matched = found.anchors + 1, max(matched, held[1])
            elif held and held[0] != hash:
                cause = f"The log was rewritten between positions {matched + 1} and {held[1]}"
                fault = fault or ("rewritten", matched + 1, f"{cause}: {name} names another hash for commit {seq}.")
            elif commit.id in later:
                newer += 1
            elif not fault:
                cause = f"The log was cut short: {name} landed lane {lane} after commit {seq}"
                fault = "cut_short", found.head.position + 1, f"{cause}, and the log has no record of that."
    if fault:
        found.fail(*fault)
    for log, count in others.items():
        found.note("other_log", None, f"Git has landings from another log, {log}, which were not checked: {count}.")
    if newer:
        found.note("older_bundle", None, f"Git has landings that came after this bundle was made: {newer}.")


def list_outside(base: GitHistory, index: ScratchIndex, found: Verification) -> None:
    """List the base's own commits, since Relay first worked on it, that no lane landed as."""
    if index.first_base is None:
        return
    end = (base.exported_at and history.resolve(base.git, base.exported_at)) or base.tip
    ids = lineage.between(base.git, history.resolve(base.git, index.first_base), end, first_parent=True)
    outside = [commit for commit in ids if index.landed_as(commit) is None]
    found.outside_count = len(outside)
    found.outside = [commit_summary(commit) for commit in lineage.read(base.git, outside[:MOST_LISTED])]


def commit_summary(commit: GitCommit) -> Json:
    """Summarise a commit. `lanes` are those that its message names, as after a squash or a rebase."""
    return {
        "commit": commit.id,
        "author": commit.author,
        "at": time_text(datetime.fromtimestamp(commit.authored, UTC)),
        "subject": commit.message.strip().partition("\n")[0][:200],
        "lanes": sorted(history.lanes_named(commit.message)),
    }
