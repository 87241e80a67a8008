"""Copying a whole log into a store, byte for byte."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from relay_events.errors import Refused, RelayError
from relay_events.log.commit import EMPTY, Head, chain, check_size, parse
from relay_events.log.disk import disk_errors, make_folder
from relay_events.log.store import Store

BATCH_BYTES = 1 << 20


def restore(lines: Iterable[bytes], store: Store, mirrored: Iterable[bytes], folder: Path) -> None:
    """The store may hold the start of these lines, as after an interruption, and nothing else."""
    with disk_errors(folder):
        make_folder(folder)
        # A log cannot forget, so the whole chain is checked before any of it is stored.
        with tempfile.TemporaryFile(dir=folder) as checked:
            sized = (check_size(line.removesuffix(b"\n")) for line in lines)
            checked.writelines(commit.raw + b"\n" for commit in chain(sized, EMPTY, _broken))
            checked.seek(0)
            _skip(mirrored, checked)
            checked.seek(0)
            held = _skip(store.read(0), checked)
            batch = checked.readlines(BATCH_BYTES)
            if held and not batch:
                raise _not_empty("already holds this log")
            while batch:
                if not store.append([parse(line[:-1]) for line in batch]):
                    raise _not_empty("was written to during the import")
                batch = checked.readlines(BATCH_BYTES)


def _broken(after: Head) -> RelayError:
    cause = f"Line {after.seq + 1} of the log to import does not follow the line before it."
    return RelayError("broken_chain", f"{cause} Nothing was imported: use an unaltered copy.")


def _skip(held: Iterable[bytes], lines: Iterator[bytes]) -> int:
    count = 0
    for raw in held:
        if next(lines, None) != raw + b"\n":
            raise _not_empty("holds commits that are not in the log to import")
        count += 1
    return count


def _not_empty(cause: str) -> Refused:
    return Refused("store_not_empty", f"This store {cause}. Import into an empty one: change `store` or `project`.")
