"""Tells a file from a copy that came in the same commit, so that what moved into the file has one place to be."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from relay_events.git.history import Changed
from relay_events.provenance.change import mostly_in
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import CONCLUSIVE, DISTINCTIVE, FileVersion
from relay_events.provenance.index import Index


def copies_of(path: str, files: Sequence[Changed], sources: FileVersions, index: Index) -> set[str]:
    """A diff's new files that must be copies of this one."""
    own = next((file for file in files if file.path == path and file.blob), None)
    new = [file for file in files if file.blob and file.path != path and _is_new(file)]
    if not own or not new:
        return set()
    source = sources.get(own.blob, path)
    if _is_new(own):
        return _with_its_lanes_lines(path, source, {file.path: file.blob for file in new}, files, sources, index)
    alike = {file.path for file in new if file.blob == own.blob and not file.old_blob}
    return alike if alike and mostly_in(sources.get(own.old_blob, path), source) else set()


def as_witnessed(files: Sequence[Changed], index: Index) -> tuple[list[Changed], set[str]]:
    """The diff with the renames that landings saw, and their new paths. Git may take a copy for the renamed file."""
    gone = {file.old_path: file.old_blob for file in files if _is_gone(file)}
    new = {file.path: file.blob for file in files if file.blob and _is_new(file)} if gone else {}
    seen = [(old, path) for path in new for old in index.names_of(path) & gone.keys()]
    olds, news = Counter(old for old, _ in seen), Counter(path for _, path in seen)
    pasts = {path: old for old, path in seen if olds[old] == news[path] == 1}
    mended, moved = [Changed(old, gone[old], path, new[path]) for path, old in pasts.items()], set(pasts.values())
    for file in files:
        left, came = file.old_path in moved, file.path in pasts
        if not (left or came):
            mended.append(file)
        elif file.blob and not came:
            mended.append(Changed(file.path, None, file.path, file.blob))
        elif file.old_blob and not left:
            mended.append(Changed(file.old_path, file.old_blob, file.old_path, None))
    return mended, set(pasts)


def copies_of_renamed(path: str, files: Sequence[Changed], sources: FileVersions) -> set[str]:
    """The new files that are much like one whose rename was witnessed."""
    [own] = (file for file in files if file.path == path and file.blob)
    new = [file for file in files if not file.old_blob]
    sources.fetch(blob for file in (own, *new) for blob in (file.old_blob, file.blob))
    source = sources.get(own.blob, path)
    return {file.path for file in new if _copied(source, sources.get(file.blob, file.path), ())}


def _is_new(file: Changed) -> bool:
    return not file.old_blob or file.old_path != file.path


def _is_gone(file: Changed) -> bool:
    return bool(file.old_blob) and (not file.blob or file.old_path != file.path)


def _with_its_lanes_lines(
    path: str,
    source: FileVersion,
    new: Mapping[str, str | None],
    files: Sequence[Changed],
    sources: FileVersions,
    index: Index,
) -> set[str]:
    """Of two new files, the original is the one in which lanes wrote the lines that both hold."""
    telling = {line.literal: n for n, line in enumerate(source.lines) if line.weight >= DISTINCTIVE}
    landed = [found.file for found in index.holding(telling, path)]
    here, elsewhere = (
        {line.literal for file in landed if file.path in paths for line in file.own_lines}
        for paths in (index.names_of(path), {name for other in new for name in index.names_of(other)})
    )
    marks = (here - elsewhere) & telling.keys()
    for file in files:  # A line that came from an older file marks nothing.
        if marks and _is_gone(file):
            marks -= {line.literal for line in sources.get(file.old_blob, file.old_path).lines}
    if not marks:
        return set()
    conclusive = sum(source.lines[telling[literal]].weight for literal in marks) >= CONCLUSIVE
    sources.fetch(new.values())
    return {
        other
        for other, blob in new.items()
        if blob == source.blob or (conclusive and _copied(source, sources.get(blob, other), marks))
    }


def without(copies: Collection[str], path: str, files: Sequence[Changed]) -> Iterator[Changed]:
    """The diff as it was before the file at `path` was copied. Git may have taken a copy for the renamed file."""
    own = next(file for file in files if file.path == path)
    for file in files:
        if file.path not in (path, *copies):
            yield file
        elif file.path != path and file.old_blob:
            if own.old_blob:
                yield replace(file, path=file.old_path, blob=None)
            else:
                own = replace(file, path=path, blob=own.blob)
    yield own


def _copied(source: FileVersion, other: FileVersion, marks: Iterable[int]) -> bool:
    """Whether the other file has the marked lines and most of the rest, and none of them more often."""
    if 2 * len(source.words & other.words) <= len(source.words):
        return False
    ours, theirs = (Counter(line.literal for line in s.lines if line.weight >= CONCLUSIVE) for s in (source, other))
    held = {line.literal for line in other.lines}
    return held.issuperset(marks) and 2 * len(ours & theirs) > len(ours) and ours.keys().isdisjoint(theirs - ours)
