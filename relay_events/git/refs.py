"""Names the base's ref, and tells without starting git whether a ref may have moved."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path


def base_ref(branch: str, remote: str | None) -> str:
    """The local branch, or where the remote's is kept as last fetched."""
    if not remote:
        return f"refs/heads/{branch}"
    named = re.fullmatch(r"\w[\w.-]*", remote)
    place = f"remotes/{remote}" if named else f"relay/remotes/{hashlib.sha256(remote.encode()).hexdigest()}"
    return f"refs/{place}/{branch}"


def ref_stamp(common_dir: Path, refs: Iterable[str]) -> object:
    """A value that changes whenever one of these refs does."""
    return stamp_of(common_dir / name for name in (*refs, "packed-refs", "reftable/tables.list"))


def stamp_of(paths: Iterable[Path]) -> object:
    """A value that changes whenever one of these files is written, replaced or removed."""
    return tuple(map(_stamp, paths))


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
