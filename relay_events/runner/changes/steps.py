"""Puts a lane's change on another commit, and describes what a Build run left."""

from relay_events.agents.protocol import Report
from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Work
from relay_events.aggregates.terms import Link
from relay_events.errors import RelayError
from relay_events.git.folder import FolderChanges
from relay_events.git.repo import Merged, Repo
from relay_events.runner.changes.leaks import without_secrets
from relay_events.runner.workplace import LARGEST_EVIDENCE, Workplace
from relay_events.runner.worktrees.workspace import Workspace

MOST_PATHS = 5000


def span(lane: Lane) -> tuple[str, str]:
    """The commit that the lane's diff is against, and its last commit."""
    assert lane.build.base is not None and lane.build.head is not None
    return lane.build.base, lane.build.head


def onto(repo: Repo, lane: Lane, tip: str, *, descends: bool = False) -> Merged:
    """The lane's own change on `tip`, and nothing else from its history. `descends`: tip is known to hold its base."""
    base, head = span(lane)
    if tip == base:
        return Merged(repo.tree(head), ())
    if not (descends or repo.is_ancestor(base, tip)):
        # The base was rewound or rewritten. A plain merge would bring the dropped commits back.
        tip = repo.commit(repo.tree(tip), [base], "Stand in for the base")
    return repo.merge(tip, head)


def save_work(
    place: Workplace, workspace: Workspace, lane: Lane, report: Report | None, files: FolderChanges
) -> Work | None:
    """Commit these files of the worktree on top of the lane's head. None if nothing has changed."""
    base, head = span(lane)
    subject = place.app.masker.mask(report.summary if report else "unfinished").partition("\n")[0][:200]
    commit = workspace.tree.snapshot(head, f"Lane {lane.number}, step {len(lane.build.steps) + 1}: {subject}", files)
    if commit is None:
        return None
    if cleaned := without_secrets(place, base, commit):
        workspace.tree.amend(commit := cleaned)
    return described(place, base, head, commit, str(workspace.path), report.links if report else ())


def described(place: Workplace, base: str, head: str, commit: str, where: str, links: tuple[Link, ...] = ()) -> Work:
    """A step from `head` to `commit`. `where` is the folder or branch in which it was made."""
    repo = place.repo
    paths = repo.changed_paths(base, commit)
    if len(paths) > MOST_PATHS:
        raise _too_large(f"The lane changes {len(paths):,} files, and the limit is {MOST_PATHS:,}.", where)
    patch = repo.patch(base, commit).encode()
    if len(patch) > LARGEST_EVIDENCE:
        raise _too_large(f"The lane's diff has {len(patch):,} bytes, and the limit is {LARGEST_EVIDENCE:,}.", where)
    diff = place.keep_diff(patch)
    return Work(
        commit=commit,
        parent=head,
        tree=repo.tree(commit),
        paths=tuple(paths),
        diff=diff,
        links=links,
    )


def _too_large(cause: str, where: str) -> RelayError:
    return RelayError("diff_too_large", f"{cause} Remove generated files from {where}, or ignore them.")
