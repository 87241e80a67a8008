"""Puts a lane's change on another commit, and describes what a Build run left."""

from relay_events.agents.protocol import Report
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Work
from relay_events.errors import RelayError
from relay_events.git.repo import Merged, Repo
from relay_events.runner.leaks import without_secrets
from relay_events.runner.workplace import LARGEST_EVIDENCE, Workplace
from relay_events.runner.workspace import Workspace

MOST_PATHS = 5000


def span(lane: Lane) -> tuple[str, str]:
    """The commit that the lane's diff is against, and its last commit."""
    assert lane.base is not None and lane.head is not None
    return lane.base, lane.head


def onto(repo: Repo, lane: Lane, tip: str, *, descends: bool = False) -> Merged:
    """The lane's own change on `tip`, and nothing else from its history. `descends`: tip is known to hold its base."""
    base, head = span(lane)
    if tip == base:
        return Merged(repo.tree(head), ())
    if not (descends or repo.is_ancestor(base, tip)):
        # The base was rewound or rewritten. A plain merge would bring the dropped commits back.
        tip = repo.commit(repo.tree(tip), [base], "Stand in for the base")
    return repo.merge(tip, head)


def save_work(place: Workplace, workspace: Workspace, lane: Lane, report: Report | None) -> Work | None:
    """Commit whatever is in the worktree on top of the lane's head. None if nothing has changed."""
    (base, head), repo = span(lane), place.repo
    subject = place.app.masker.mask(report.summary if report else "unfinished").partition("\n")[0][:200]
    message = f"Lane {lane.number}, step {len(lane.steps) + 1}: {subject}"
    commit = workspace.tree.snapshot(head, message, workspace.installed)
    if commit is None:
        return None
    if cleaned := without_secrets(place, base, commit):
        workspace.tree.reset(commit := cleaned, workspace.installed)
    paths = repo.changed_paths(base, commit)
    if len(paths) > MOST_PATHS:
        raise _too_large(f"The lane changes {len(paths):,} files, and the limit is {MOST_PATHS:,}.", workspace)
    patch = repo.patch(base, commit).encode()
    if len(patch) > LARGEST_EVIDENCE:
        raise _too_large(f"The lane's diff has {len(patch):,} bytes, and the limit is {LARGEST_EVIDENCE:,}.", workspace)
    diff = place.keep_diff(patch)
    return Work(
        commit=commit,
        parent=head,
        tree=repo.tree(commit),
        paths=tuple(paths),
        diff=diff,
        links=report.links if report else (),
    )


def _too_large(cause: str, workspace: Workspace) -> RelayError:
    return RelayError("diff_too_large", f"{cause} Remove generated files from {workspace.path}, or ignore them.")
