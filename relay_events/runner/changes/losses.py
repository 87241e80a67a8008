"""Runs the irreversible-change check on a repository, the same way for Test, the gate and `relay check`."""

from collections.abc import Sequence
from functools import partial

from owners.patterns import matches
from relay_events.checks.irreversible.findings import Scan
from relay_events.diff import FileChange
from relay_events.git.repo import Repo


def find_losses(repo: Repo, base: str, changes: Sequence[FileChange], irreversible: Sequence[str]) -> Scan:
    """Find what `changes`, made to `base`, would destroy. `irreversible` is the setting of that name."""
    # Its rules take a fifth of the runner's start, and a run that only lands needs none of them.
    from relay_events.checks.irreversible.scan import scan

    return scan(changes, partial(matches, irreversible), repo.contents(base))
