"""Finds collisions that git does not see: migrations out of order, and names that differ only in case."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial

from relay_events.aggregates.lane import Lane
from relay_events.aggregates.terms import Finding
from relay_events.checks import migration_order
from relay_events.git import disk
from relay_events.git.repo import Repo

CASE_CODE = "FAIL_NAME_CASE"


def migration_clashes(repo: Repo, lane: Lane, parent: str, tree: str) -> list[Finding]:
    """Find the clashes that the lane causes by turning `parent` into `tree`. Most lanes cost no git call."""
    if not any(map(migration_order.series_of, lane.paths)):
        return []
    files = repo.files(tree)
    added = set(files) - repo.outline(parent).names
    found = []
    for series in sorted({each for each in map(migration_order.series_of, added) if each is not None}):
        inside = [path for path in files if path.startswith(series)]
        found += migration_order.clashes(series, inside, added, partial(_contents, repo, tree, series))
    return [finding for finding in found if not any(waiver.covers(finding) for waiver in lane.proof.waivers)]


def case_clashes(repo: Repo, paths: Iterable[str], parent: str, tree: str) -> list[Finding]:
    """Find new names on the way to these paths that macOS and Windows would take for another one."""
    paths = list(paths)
    twins = case_twins(names_beside(repo, tree, paths))
    old = names_beside(repo, parent, paths) if twins else set()
    cause = (
        "{} and {} differ only in case or Unicode form, so a checkout on macOS or Windows would lose one. Rename {}."
    )
    return [
        Finding(code=CASE_CODE, message=cause.format(name, min(names - {name}), name), path=name)
        for names in twins
        for name in sorted(names - old)[:1]
    ]


def names_beside(repo: Repo, tree: str, paths: Iterable[str]) -> set[str]:
    """List the entries of each folder on the way to these paths, so that a large tree is not listed whole."""
    folders = sorted({f"{folder}/" for path in paths for folder in disk.parents(path)})
    few = len(folders) <= 200 and not any("\\" in folder for folder in folders)  # The log spells out odd names.
    return set(
        repo.git.fields("ls-tree", "-z", "-t", "--name-only", *((tree, "--", ".", *folders) if few else ("-r", tree)))
    )


def with_folders(paths: Iterable[str]) -> set[str]:
    return {name for path in paths for name in (*disk.parents(path), path)}


def case_twins(names: Iterable[str]) -> list[set[str]]:
    """Group the names in one folder that are the same but for case."""
    groups: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name in names:
        folder, _, last = name.rpartition("/")
        groups[folder, unicodedata.normalize("NFD", last).lower()].add(name)
    return [group for group in groups.values() if len(group) > 1]


def _contents(repo: Repo, tree: str, folder: str) -> Mapping[str, bytes]:
    return {folder + each.path: each.after or b"" for each in repo.changes(repo.git("mktree"), f"{tree}:{folder}")}
