"""Records, as a lane lands, which step wrote each of its lines: the steps' commits will not last."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from relay_events.aggregates.terms import Link
from relay_events.git import history
from relay_events.git.program import Git
from relay_events.provenance.change import CommitChange, Spot
from relay_events.provenance.document import SOME_STEP, Credit, FilePrint, Footprint
from relay_events.provenance.file_versions import FileVersions


@dataclass(frozen=True)
class StepRef:
    """A step's commit, and the links that its agent declared, in that commit's line numbers."""

    number: int
    commit: str
    parent: str
    links: tuple[Link, ...] = ()
    by_hand: bool = False


def footprint(git: Git, *, parent: str, commit: str, steps: Sequence[StepRef]) -> bytes:
    """The record of `commit`, which lands `steps` on `parent`. Commits are given by their full ids."""
    # From the landed commit back to the first step. Between two steps may lie a catch-up, which is no step's work.
    hops: list[tuple[str, str, StepRef | None]] = []
    later = commit
    for step in sorted(steps, key=lambda step: step.number, reverse=True):
        hops += [(step.commit, later, None), (step.parent, step.commit, step)]
        later = step.parent
    landed, *diffs = history.diffs(git, [(parent, commit), *((old, new) for old, new, _ in hops)])

    sources = FileVersions(git)
    ours = [*landed, *(file for (*_, step), files in zip(hops, diffs, strict=True) if step for file in files)]
    paths = {path for file in ours for path in (file.old_path, file.path)}
    touched = [*landed, *(file for files in diffs for file in files if file.path in paths)]
    sources.fetch(blob for file in touched for blob in (file.old_blob, file.blob))

    landing = CommitChange(sources, landed, ours=True)
    back = [(CommitChange(sources, files, ours=True), step) for (*_, step), files in zip(hops, diffs, strict=True)]
    prints = []
    for file in landed:
        if sources.get(file.old_blob, file.old_path).binary:
            continue  # Its old lines were not read, so all would seem new.
        source = sources.get(file.blob, file.path)
        spots = (Spot(file.path, line) for line in range(len(source.texts)))
        added = (spot for spot in spots if not landing.carried(spot))
        credits = {spot.line: credit for spot in added if (credit := _credit(spot, landing, back))}
        if credits:
            prints.append(FilePrint.of(file.path, source.blob, source.lines, credits))
    started = min(found.authored for found in history.commits(git, [commit, *(step.commit for step in steps)]))
    renamed = {
        pair for change in (landing, *(change for change, step in back if not step)) for pair in change.renames()
    }
    return Footprint(parent, commit, started, tuple(prints), tuple(sorted(renamed))).encode()


def _credit(spot: Spot, landing: CommitChange, back: Sequence[tuple[CommitChange, StepRef | None]]) -> Credit | None:
    """The last step that wrote any of the line, with what it declared for it."""
    spots, sure = {spot}, True
    for change, step in back:
        sure = sure and not any(map(change.unsure, spots))
        before = {spot: change.carried(spot) for spot in spots}
        written = [spot for spot, sources in before.items() if not sources]
        if written and step and sure:
            return _declared(step, written)
        if written:
            # Doubt about the step is no doubt about the lane, where the landing shows the line to be new.
            steps = [each for _, each in back if each]
            if not step or landing.unsure(spot) or (steps[1:] and any(each.by_hand for each in steps)):
                return None  # Between a person and an agent, "some step" would credit the wrong one.
            return Credit(step.number if step.by_hand else SOME_STEP, (), ())
        spots = {source for sources in before.values() for source in sources}
    return None


def _declared(step: StepRef, spots: Sequence[Spot]) -> Credit:
    links = [
        link
        for link in step.links
        if any(link.start <= line + 1 <= link.end and posixpath.normpath(link.path) == path for path, line in spots)
    ]
    return Credit(
        step.number,
        tuple(sorted({link.requirement for link in links if link.requirement is not None})),
        tuple(dict.fromkeys(link.decision for link in links if link.decision)),
    )
