"""From a line at any revision to the lane and step that wrote it, and from lanes to their lines today."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from relay_events.errors import Refused
from relay_events.git import history
from relay_events.git.program import Git
from relay_events.provenance.blame_hints import Place, touched_since
from relay_events.provenance.candidate_files import holders
from relay_events.provenance.document import SOME_STEP
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.index import Index
from relay_events.provenance.walk import FirstWritten, Walk

_MOST_REWRITES = 25


@dataclass(frozen=True)
class Origin:
    """The lane and step that wrote a line.

    `commit` is the one by which the lane reached the base. Requirements and decisions are those declared.
    `step` is None where more than one may have written it.
    """

    lane: int
    step: int | None
    position: int
    commit: str
    matched_by: Literal["commit", "content"]
    requirements: tuple[int, ...] = ()
    decisions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Traced:
    line: int
    text: str
    commit: str | None
    """The commit that wrote the line in this history; None if it is uncommitted."""
    author: str | None
    origin: Origin | None
    earlier: tuple[Origin, ...] = ()
    """The lanes that wrote earlier forms of the line, newest first."""
    replaced: str | None = None
    """The line as the first of them had it, unless a squash left that out of history."""
    sure: bool = True
    """False where no lane is named because another past fits as well. `commit` is then only the likeliest."""


def trace(
    git: Git,
    index: Index,
    path: str,
    rev: str | None,
    lines: range | None,
    *,
    earlier: bool = True,
    unsaved: bytes | None = None,
) -> list[Traced]:
    """Traces `lines` (from 1; None for all) of a file at `rev` (None for the working folder, or for `unsaved`)."""
    git = history.whole_repository(git)
    tip = history.resolve(git, "HEAD") if rev is None else _commit(git, rev)
    commit = None if rev is None else tip
    path = _inside(git, path, on_disk=rev is None)
    walk = Walk(FileVersions(git, None if unsaved is None else {path: unsaved}), index, tip)
    source = walk.sources.at(commit, path)
    where = "in the working folder" if rev is None else f"at {rev}"
    if not source.blob:
        raise Refused("no_such_file", f"There is no file {path} {where}. Check the path, or name another revision.")
    if source.binary:
        raise Refused("binary_file", f"{path} is binary or too large, so it is not traced. Try `git log`.")
    length = len(source.texts)
    if lines is not None and not (lines and 1 <= lines[0] <= lines[-1] <= length):
        has = f"has only line{'s 1 to' if length > 1 else ''} {length}" if length else "is empty"
        raise Refused("no_such_line", f"{path} {has} {where}. Give a line or a range within the file.")
    return _traced(walk, [Place(commit, path, line - 1) for line in lines or range(1, length + 1)], earlier=earlier)


def lines_of(git: Git, index: Index, lanes: Iterable[int], rev: str | None) -> list[tuple[str, Traced]]:
    """The lines that the lanes own at `rev` (None for HEAD), wherever they have moved, by path and line."""
    git, wanted = history.whole_repository(git), set(lanes)
    tip = _commit(git, "HEAD" if rev is None else rev)
    landed = [found for lane in wanted for found in index.of_lane(lane)]
    walk = Walk(FileVersions(git), index, tip)
    # What is older than the lanes is none of theirs, and following it would read the files' whole history.
    before = history.common_ancestor(git, {tip, *(found.parent for found in landed)})
    places = [
        Place(tip, path, line)
        for path in holders(walk.sources, tip, landed)
        for line in touched_since(walk.sources, tip, path, before)
    ]
    traced = zip(places, _traced(walk, places, earlier=False), strict=True)
    return [(place.path, line) for place, line in traced if line.origin and line.origin.lane in wanted]


def written_in(
    git: Git, index: Index, commits: Container[str], old: str | None, new: str, paths: Iterable[str]
) -> Iterator[tuple[str, list[Traced] | None]]:
    """Each file's lines at `new` that the `commits` since `old` wrote, but for blank ones. None if it is binary."""
    for path in paths:
        walk = Walk(FileVersions(git), index, new)
        source = walk.sources.at(new, path)
        blamed = history.blame(git, new, path, [], since=old) if source.texts else {}
        lines = sorted(
            line for line, (commit, *_) in blamed.items() if commit in commits and source.texts[line].strip()
        )
        traced = _traced(walk, [Place(new, path, line) for line in lines], earlier=False)
        # A line in doubt may be new, so it stays with the commit in which git sees it come.
        doubted = {at: blamed[line.line - 1][0] for at, line in enumerate(traced) if not line.sure}
        walk.commits.read(set(doubted.values()))
        for at, commit in doubted.items():
            traced[at] = replace(traced[at], commit=commit, author=walk.commits[commit].author)
        yield path, None if source.binary else [line for line in traced if line.commit in commits]


def _inside(git: Git, given: str, *, on_disk: bool) -> str:
    """The path as git names it. On disk, a folder on the way may be a link, or a repository of its own."""
    path = Path(os.path.normpath(given))
    ours = "\0" not in given and not path.is_absolute()
    if ours and on_disk:
        root = git.folder.resolve()
        path = Path(os.path.relpath(os.path.realpath(root / path.parent), root)) / path.name
        ours = not any(os.path.lexists(root / folder / ".git") for folder in path.parents[:-1])
    if not ours or not path.parts or path.parts[0] in ("..", ".git"):
        raise Refused("no_such_file", f"{given} is not a file of this repository. Give a path inside it.")
    return path.as_posix()


def _commit(git: Git, rev: str) -> str:
    if commit := history.resolve(git, rev):
        return commit
    raise Refused("bad_revision", f"{rev!r} names no commit here. Check it with `git log`, or fetch it first.")


def _traced(walk: Walk, places: Sequence[Place], *, earlier: bool) -> list[Traced]:
    births = walk.births(places)
    past = _past(walk, births) if earlier else {}
    traced = []
    for place in places:
        origin, forms = _origin(births[place]), past.get(place, {})
        commit = _writer(walk, births[place]).place.commit
        if origin:
            forms.pop(origin.lane, None)
        traced.append(
            Traced(
                line=place.line + 1,
                text=_text(walk, place),
                commit=commit,
                author=walk.commits[commit].author if commit else None,
                origin=origin,
                earlier=tuple(found for found, _ in forms.values()),
                replaced=next((text for _, text in forms.values()), None),
                sure=all(birth.sure for birth in births[place]),
            )
        )
    return traced


def _past(
    walk: Walk, births: dict[Place, tuple[FirstWritten, ...]]
) -> dict[Place, dict[int, tuple[Origin, str | None]]]:
    """For each line, by lane and newest first, the earlier forms that lanes wrote."""
    past: dict[Place, dict[int, tuple[Origin, str | None]]] = {place: {} for place in births}
    for _ in range(_MOST_REWRITES):
        written = {place: _writer(walk, born).place for place, born in births.items()}
        for place, where in written.items():
            if origin := _origin([FirstWritten(where, walk.overwritten(where))]):
                past[place].setdefault(origin.lane, (origin, None))
        before = {place: old for place, where in written.items() if (old := walk.replaced(where))}
        older = walk.births(before.values())
        births = {place: older[old] for place, old in before.items()}
        for place, born in births.items():
            if origin := _origin(born):
                past[place].setdefault(origin.lane, (origin, _text(walk, before[place])))
    return past


def _writer(walk: Walk, births: Sequence[FirstWritten]) -> FirstWritten:
    """Of the parts of a joined line, the latest."""
    return max(births, key=lambda b: walk.commits[b.place.commit].authored if b.place.commit else float("inf"))


def _origin(births: Sequence[FirstWritten]) -> Origin | None:
    """A joined line is a lane's only if all its parts are; it goes to the last step that wrote one."""
    matches = [birth.match for birth in births if birth.match]
    if len(matches) < len(births) or len({match.landed.lane for match in matches}) > 1:
        return None
    landed = matches[0].landed
    credits = [match.landed.file.credits[line] for match in matches for line in match.lines]
    steps = {credit.step for credit in credits}
    step = None if SOME_STEP in steps else max(steps)
    last = [credit for credit in credits if credit.step == step]
    known = all(birth.place.commit in (landed.commit, landed.gated) for birth in births)
    return Origin(
        landed.lane,
        step,
        landed.position,
        landed.commit,
        "commit" if known else "content",
        tuple(sorted({requirement for credit in last for requirement in credit.requirements})),
        tuple(dict.fromkeys(decision for credit in last for decision in credit.decisions)),
    )


def _text(walk: Walk, place: Place) -> str:
    text = walk.sources.at(place.commit, place.path).texts[place.line]
    return text.encode(errors="surrogateescape").decode(errors="replace")
