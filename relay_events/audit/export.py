"""Writes a bundle, streaming, and verifies what it wrote."""

import os
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path

from relay_events.aggregates.project import LogSigned
from relay_events.audit.anchors import GitHistory, commit_summary
from relay_events.audit.answers_csv import write_answers
from relay_events.audit.bundle import Bundle
from relay_events.audit.release import Release
from relay_events.audit.report import Cover, write_report
from relay_events.audit.scope import Scope
from relay_events.audit.scratch_index import ScratchIndex
from relay_events.audit.seal import seal_for
from relay_events.audit.verification import MOST_LISTED, Progress, Verification, no_progress, with_progress
from relay_events.errors import Refused, RelayError
from relay_events.git import lineage
from relay_events.log.commit import parse
from relay_events.log.evidence import Evidence
from relay_events.log.journal import Journal
from relay_events.log.signing import SigningKey
from relay_events.projections.shapes import Json
from relay_events.projections.views import Views


def export(
    journal: Journal,
    views: Views,
    folder: Path,
    cover: Cover,
    key: SigningKey,
    base: GitHistory | None = None,
    release: Release | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Write the log, as far as the views go, as a bundle. The folder appears whole or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refused("not_empty", f"{folder} exists and is not an empty folder. Name a new one.")
    head = views.progress()
    draft = folder.resolve().with_name(f".{folder.resolve().name}.{os.urandom(4).hex()}.part")
    (draft / "evidence").mkdir(parents=True)
    try:
        seal_for(journal, head, key, _copy(journal, head.seq, draft, progress)).write(draft)
        (draft / "head").write_text(f"{head.seq}:{head.hash}\n")
        if base:
            (draft / "base").write_text(f"{base.tip}\n")
        bundle, scope = Bundle(draft), Scope(views, journal.evidence, head.position, release, progress)
        found = bundle.verify(base, progress)
        write_answers(draft / "decisions.csv", scope.answers())
        write_report(bundle, cover, scope, found, _outside(base, release, found))
        _publish(draft, folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return found


def _copy(journal: Journal, commits: int, draft: Path, progress: Progress) -> list[str]:
    """Copy the log and its evidence, and return its runners' keys."""
    signers: dict[str, None] = {}
    with closing(ScratchIndex()) as index, (draft / "log.jsonl").open("wb") as log:
        for commit in map(parse, islice(journal.commits(), commits)):
            log.write(commit.raw + b"\n")
            index.add_commit(commit)
            signers |= {each["data"]["signer"]: None for each in commit.events if each["type"] == LogSigned.type}
            progress("events copied", commit.head.position)
        for named in with_progress(index.named(), "pieces of evidence copied", progress):
            if named.wanted and (data := _unaltered(journal.evidence, named.hash)) is not None:
                (draft / "evidence" / named.hash).write_bytes(data)
    return list(signers)


def _unaltered(evidence: Evidence, hash: str) -> bytes | None:
    """Altered evidence is left out, and so is reported as missing."""
    try:
        return evidence.get(hash)
    except RelayError as error:
        if error.code != "evidence_altered":
            raise
        return None


def _outside(base: GitHistory | None, release: Release | None, found: Verification) -> Json | None:
    if base and release:
        commits = [commit_summary(commit) for commit in lineage.read(base.git, release.outside[:MOST_LISTED])]
        return {"count": len(release.outside), "commits": commits}
    return None if found.anchors is None else {"count": found.outside_count, "commits": found.outside}


def _publish(draft: Path, folder: Path) -> None:
    """An empty folder that is there already stays itself: it may be a mount, or somebody's current folder."""
    if not folder.exists():
        draft.rename(folder)
        return
    for part in sorted(draft.iterdir(), key=lambda part: part.name == "log.jsonl"):
        shutil.move(part, folder)
