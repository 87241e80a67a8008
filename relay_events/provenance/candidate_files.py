"""Finds the files that may hold a lane's lines today, so that only those need be traced."""

from collections import defaultdict
from collections.abc import Sequence

from relay_events.git import history
from relay_events.provenance.document import FilePrint
from relay_events.provenance.file_versions import FileVersions
from relay_events.provenance.fingerprints import FileVersion, keys, words
from relay_events.provenance.index import Landed
from relay_events.provenance.pairing import Pairing, Side
from relay_events.provenance.tokens import syntax_of


def holders(sources: FileVersions, tip: str, landed: Sequence[Landed]) -> list[str]:
    """The lanes' own files, and those of their languages that have changed since and hold one of their lines."""
    git, parents = sources.git, {found.parent for found in landed}
    if len(history.commits(git, parents)) == len(parents):
        changed = {file.path for files in history.diffs(git, [(old, tip) for old in parents]) for file in files}
    else:
        changed = set(history.files(git, tip))
    held = {found.file.path for found in landed}
    syntaxes = {syntax_of(path) for path in held}
    others = {path for path in changed if syntax_of(path) in syntaxes}
    sources.fetch([*(f"{tip}:{path}" for path in held | others), *(found.file.blob for found in landed)])
    for file in (found.file for found in landed):
        wanted = _words(file, sources.get(file.blob, file.path))
        for path in others - held:
            source = sources.at(tip, path)
            if any(map(source.words.issuperset, wanted)) and _holds(file, source):
                held.add(path)
    return sorted(held)


def _words(file: FilePrint, as_landed: FileVersion) -> set[frozenset[str]]:
    """The words of each of the lane's lines, which spare fingerprinting most files; none if git has lost the text."""
    return {
        frozenset(words(as_landed.texts[number]) if as_landed.blob else ())
        for number in file.credits
        if file.lines[number].weight
    }


def _holds(file: FilePrint, source: FileVersion) -> bool:
    """Whether the source has one of the lane's lines, as it was or re-wrapped."""
    own = {line.literal for line in file.own_lines if line.weight}
    if not own.isdisjoint(line.literal for line in source.lines):
        return True
    if keys(file.own_lines).isdisjoint(keys(source.lines)):
        return False
    pairing, places = Pairing(Side(file.lines), Side(source.lines)), defaultdict(list)
    for i, line in enumerate(pairing.old.lines):
        if line.literal in own:
            places[line.opening].append(i)
    return any(pairing.group(i, j) for j, line in enumerate(pairing.new.lines) for i in places[line.opening])
