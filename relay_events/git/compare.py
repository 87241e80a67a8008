"""What differs between two trees."""

import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from relay_events.diff import FileChange
from relay_events.git import history
from relay_events.git.program import Git, operand

ABSENT, LINK, SUBMODULE = "000000", "120000", "160000"
LARGEST_FILE = 5 * 1024 * 1024
_DIFF = ("diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")
_RENAMES = ("-M", "-l5000")


@dataclass(frozen=True)
class Version:
    """One side of an edit."""

    path: str
    mode: str
    id: str


@dataclass(frozen=True)
class Edit:
    """One line of git's raw diff."""

    old: Version
    new: Version


def parse_edits(output: bytes) -> list[Edit]:
    """Read the output of `--raw -z`."""
    fields = iter(os.fsdecode(output).split("\0"))
    found = []
    while header := next(fields, ""):
        old_mode, new_mode, old_id, new_id, status = header.removeprefix(":").split()
        old_path = next(fields)
        new_path = next(fields) if status.startswith("R") else old_path
        found.append(Edit(Version(old_path, old_mode, old_id), Version(new_path, new_mode, new_id)))
    return found


def edits(git: Git, old: str, new: str, *, renames: bool = False) -> list[Edit]:
    """Every path that differs. Without `renames`, a rename is a deletion and an addition."""
    return parse_edits(git.raw(*_DIFF, "-z", *(_RENAMES if renames else ()), operand(old), operand(new), "--"))


def changes(git: Git, old: str, new: str) -> list[FileChange]:
    """Both versions of every changed file, in three git calls however many there are."""
    found = edits(git, old, new, renames=True)
    sides = [side for edit in found for side in (edit.old, edit.new)]
    contents = blobs(git, {side.id for side in sides if side.mode not in (ABSENT, SUBMODULE)})

    def content(side: Version) -> bytes | None:
        if side.mode == ABSENT:
            return None
        return side.id.encode() if side.mode == SUBMODULE else contents[side.id]

    return [
        FileChange(
            edit.new.path,
            content(edit.old),
            content(edit.new),
            renamed_from=edit.old.path if edit.old.path != edit.new.path else None,
            mode_changed=edit.old.mode != edit.new.mode and ABSENT not in (edit.old.mode, edit.new.mode),
        )
        for edit in found
    ]


def patch(git: Git, old: str, new: str, paths: Iterable[str]) -> str:
    """A unified diff, for people and agents to read."""
    return git.raw(*_DIFF, *_RENAMES, "-p", operand(old), operand(new), "--", *paths).decode(errors="replace")


def edit_digests(git: Git, old: str, new: str) -> dict[str, str]:
    """For each touched path, a hash of what was done to it that does not depend on the lines around."""
    output = git.raw(*_DIFF, *_RENAMES, "-z", "--raw", "-p", "-U0", operand(old), operand(new), "--")
    listing, _, patches = output.partition(b"\0\0")
    sections = re.split(rb"(?m)^diff --git ", patches)[1:]
    # A file that becomes a link has two sections under the same first line.
    by_file = (b"".join(parts) for _, parts in groupby(sections, key=lambda section: section.partition(b"\n")[0]))
    digests = {}
    for edit, text in zip(parse_edits(listing), by_file, strict=True):
        lines = [line for line in text.partition(b"\n@@")[2].split(b"\n") if line.startswith((b"+", b"-", b"\\"))]
        facts = (
            (edit.old.path, edit.new.path) if edit.old.path != edit.new.path else None,
            (edit.old.mode, edit.new.mode) if edit.old.mode != edit.new.mode else None,
            edit.new.id if b"\nBinary files " in text else None,
        )
        digest = hashlib.sha256(b"\n".join([ascii(facts).encode(), *lines])).hexdigest()
        digests[edit.old.path] = digests[edit.new.path] = digest
    return digests


def blobs(git: Git, ids: set[str]) -> dict[str, bytes]:
    """Each blob's content. One that is too large gets a stand-in, which looks binary and differs when it does."""
    if not ids:
        return {}
    contents = {blob: b"\0" + blob.encode() for blob in ids}
    sizes = git("cat-file", "--batch-check=%(objectsize)", stdin="\n".join(contents).encode()).split()
    small = (blob for blob, size in zip(contents, sizes, strict=True) if int(size) <= LARGEST_FILE)
    return contents | dict(history.objects(git, small).values())
