"""Names the base's ref, and tells without starting git where a ref is, or whether it may have moved."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from relay_events.git import disk

FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BRANCH_REF = re.compile(r"refs/(heads|remotes|relay/placed)(/\w+(?:[.-]\w+)*)+")


def base_ref(branch: str, remote: str | None) -> str:
    """The local branch, or where the remote's is kept as last fetched."""
    if not remote:
        return f"refs/heads/{branch}"
    named = re.fullmatch(r"\w[\w.-]*", remote)
    place = f"remotes/{remote}" if named else f"relay/remotes/{hashlib.sha256(remote.encode()).hexdigest()}"
    return f"refs/{place}/{branch}"


def loose_target(common_dir: Path, ref: str) -> str | None:
    """The commit in a branch's own file, which outranks a packed one. None says only that git must be asked."""
    if not _BRANCH_REF.fullmatch(ref) or ".lock" in ref:
        return None
    content = _line_in(common_dir / ref)
    return content if FULL_ID.fullmatch(content) else None


def named_by_head(git_dir: Path) -> str:
    """The ref that the file HEAD names, for `loose_target`."""
    return _line_in(git_dir / "HEAD").removeprefix("ref: ")


def _line_in(path: Path) -> str:
    return os.fsdecode(disk.start_of(path, 4096)).removesuffix("\n")


def ref_stamp(common_dir: Path, refs: Iterable[str]) -> object:
    """A value that changes whenever one of these refs does."""
    return stamp_of(common_dir, *refs, "packed-refs", "reftable/tables.list")


def stamp_of(folder: Path, *names: str) -> object:
    """A value that changes whenever one of these files is written, replaced or removed."""
    return [_stamp(f"{folder}/{name}") for name in names]


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - A lane asks 2,000 times, and making a Path costs more than the call.
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
