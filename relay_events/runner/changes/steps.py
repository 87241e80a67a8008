"""Puts a lane's change on another commit, and describes what a Build run left."""

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.records import Work
from relay_events.aggregates.terms import Link
from relay_events.errors import RelayError
from relay_events.git.repo import Merged, Repo
from relay_events.runner.services import LARGEST_EVIDENCE, EvidenceKeeper

MOST_PATHS = 5000


def span(lane: Lane) -> tuple[str, str]:
    """Return the commit that the lane's diff is against, and its last commit."""
    assert lane.build.base is not None and lane.build.head is not None
    return lane.build.base, lane.build.head


def onto(repo: Repo, lane: Lane, tip: str, *, descends: bool = False) -> Merged:
    """Put only the lane's own change on `tip`. `descends` says that the tip is known to hold the lane's base."""
    base, head = span(lane)
    if tip == base:
        return Merged(repo.tree(head), ())
    if not (descends or repo.is_ancestor(base, tip)):
        # The base was rewound or rewritten. A plain merge would bring the dropped commits back.
        tip = repo.commit(repo.tree(tip), [base], "Stand in for the base")
    return repo.merge(tip, head)


def describe_step(
    repo: Repo, evidence: EvidenceKeeper, base: str, head: str, commit: str, where: str, links: tuple[Link, ...] = ()
) -> Work:
    """Describe a step from `head` to `commit`. `where` is the folder or branch in which it was made."""
    paths = repo.changed_paths(base, commit)
    if len(paths) > MOST_PATHS:
        raise _too_large(f"The lane changes {len(paths):,} files, and the limit is {MOST_PATHS:,}.", where)
    patch = repo.patch(base, commit).encode()
    if len(patch) > LARGEST_EVIDENCE:
        raise _too_large(f"The lane's diff has {len(patch):,} bytes, and the limit is {LARGEST_EVIDENCE:,}.", where)
    diff = evidence.keep_diff(patch)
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
