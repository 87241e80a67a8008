"""Runs the checks that need only a diff, for a branch that is no lane."""

from collections.abc import Sequence
from functools import partial

from relay_events.aggregates.terms import Claims, Finding
from relay_events.checks.claims.check import check_claims
from relay_events.errors import Refused
from relay_events.git.repo import Repo
from relay_events.runner.changes.losses import find_losses


def check_branch(repo: Repo, base: str, irreversible: Sequence[str]) -> list[Finding]:
    start = repo.merge_base(base, "HEAD")
    if start is None:
        raise Refused("no_merge_base", "HEAD shares no history with the base. In a shallow clone, fetch more of it.")
    changes = repo.changes(start, "HEAD")
    losses = find_losses(repo, start, changes, irreversible).losses
    return [
        *check_claims(changes, Claims(), None, partial(repo.files_with, "HEAD")),
        *(Finding(code="IRREVERSIBLE", message=loss.message, path=loss.path, line=loss.line) for loss in losses),
    ]
