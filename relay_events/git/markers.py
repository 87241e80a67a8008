"""Gives conflict markers to the conflicts for which git writes none.

For a binary file, a link, a deletion, a rename or a mode, git leaves one side in place, which looks like a resolution.
"""

import os
import shlex

from relay_events.git.compare import LARGEST_FILE, LINK, SUBMODULE
from relay_events.git.overlay import TreeEntry, entries, new_entry, with_entries
from relay_events.git.repo import Merged, Repo

_FILE, _PROGRAM = "100644", "100755"
_STAND_IN = "Relay cannot show this version here"


def mark_all(repo: Repo, merged: Merged, ancestor: str, base: str, lane: str) -> tuple[Merged, tuple[str, ...]]:
    """The merge with markers in every file in conflict, and the files that were replaced whole for that."""
    if not merged.conflicts:
        return merged, ()
    paths = set(merged.conflicts)
    result, before, theirs, ours = (entries(repo, rev, paths) for rev in (merged.tree, ancestor, base, lane))
    marked = {path for path, _ in repo.conflict_markers(merged.tree, result)}
    stand_ins = {}
    for path, entry in result.items():
        on_base, in_lane = theirs.get(path), ours.get(path)
        modes_clash = on_base and in_lane and on_base.mode != in_lane.mode and path not in before
        if path in marked and entry not in (on_base, in_lane) and not modes_clash:
            continue
        if on_base or in_lane:
            sides = _side(repo, "the base", base, path, on_base), _side(repo, "this lane", lane, path, in_lane)
        else:
            moved = "git moved this here, as a folder was renamed or is in its way"
            sides = ("the base has no such file", b""), (moved, _side(repo, "", merged.tree, path, entry)[1])
        stand_ins[path] = new_entry(repo, _PROGRAM if entry.mode == _PROGRAM else _FILE, _between_markers(*sides))
    if not result:
        # No file is left where git names the conflict.
        names = os.fsencode("".join(f"{path}\n" for path in merged.conflicts))
        sides = ("the base and this lane disagree on these paths", names), ("settle that, then delete this file", b"")
        stand_ins["RELAY-CONFLICT"] = new_entry(repo, _FILE, _between_markers(*sides))
    tree = with_entries(repo, merged.tree, stand_ins) if stand_ins else merged.tree
    return Merged(tree, tuple(dict.fromkeys((*merged.conflicts, *stand_ins)))), tuple(stand_ins)


def stands_in(content: bytes) -> bool:
    """Whether the words that stand in for a version are still there, with or without their markers."""
    return f"\n{_STAND_IN}".encode() in b"\n" + content


def _side(repo: Repo, who: str, rev: str, path: str, entry: TreeEntry | None) -> tuple[str, bytes]:
    """A label and the lines below it."""
    if entry is None:
        return f"{who} has no such file: it was deleted or renamed there", b""
    if entry.mode == SUBMODULE:
        return f"{who} has a submodule", f"{_STAND_IN}. It is at commit {entry.id}.\n".encode()
    content = repo.git.raw("cat-file", "blob", entry.id)
    if entry.mode == LINK:
        return f"{who} has a symbolic link", f"{_STAND_IN}. It points to ".encode() + content + b"\n"
    kind = "an executable file" if entry.mode == _PROGRAM else "a file that is not executable"
    if b"\0" in content or len(content) > LARGEST_FILE:
        command = f"git cat-file --filters {shlex.quote(f'{rev}:{path}')}"
        return f"{who} has {kind}", os.fsencode(f"{_STAND_IN}. It is binary, and this prints it: {command}\n")
    return f"{who} has {kind}", content if content.endswith(b"\n") or not content else content + b"\n"


def _between_markers(first: tuple[str, bytes], second: tuple[str, bytes]) -> bytes:
    return b"<<<<<<< %b\n%b=======\n%b>>>>>>> %b\n" % (first[0].encode(), first[1], second[1], second[0].encode())
