"""Walks long stretches of history, a batch of commits at a time."""

from collections.abc import Iterator, Sequence

from relay_events.git import history
from relay_events.git.history import GitCommit
from relay_events.git.program import Git, operand

_BATCH = 500


def between(git: Git, old: str | None, new: str, *, first_parent: bool = False, holding: str = "") -> list[str]:
    """The commits after `old` up to `new`, oldest first; perhaps only those whose message holds some text."""
    options = [*(["--first-parent"] if first_parent else []), *(["-F", f"--grep={holding}"] if holding else [])]
    return git("rev-list", "--reverse", *options, operand(new), *([f"^{old}"] if old else []), "--").split()


def read(git: Git, ids: Sequence[str]) -> Iterator[GitCommit]:
    for start in range(0, len(ids), _BATCH):
        yield from history.commits(git, ids[start : start + _BATCH])
