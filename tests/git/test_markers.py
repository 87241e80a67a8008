"""Whatever the kind of conflict, the merged tree shows it."""

import subprocess

import pytest

from relay_events.git.markers import mark_all
from relay_events.git.repo import Repo
from tests.support.repos import commit, git, make_repo

TEXT = "".join(f"line {n}\n" for n in range(20))


@pytest.mark.parametrize(
    ("on_base", "in_lane"),
    [
        ("ln -s one link", "ln -s two link"),
        ("git mv dir/a one", "git mv dir/a two"),
        ("git rm -q dir/a", "git mv dir/a two"),
        ("echo more >> dir/a", "git rm -q dir/a"),
        ("echo file > x", "mkdir x; echo inside > x/y"),
        ("git mv dir moved", "echo new > dir/c"),
        ("echo same > x; chmod +x x", "echo same > x"),
        ("rm dir/a; ln -s b dir/a", "echo more >> dir/a"),
    ],
)
def test_every_conflict_gets_markers(clean_machine, tmp_path, on_base, in_lane):
    root = make_repo(tmp_path / "shop", {"dir/a": TEXT, "dir/b": "b\n"})
    start, sides = git(root, "rev-parse", "HEAD"), []
    for line in (on_base, in_lane):
        git(root, "switch", "-q", "--detach", start)
        subprocess.run(["sh", "-ec", line], cwd=root, check=True)
        sides.append(commit(root))
    repo = Repo.discover(root)
    merged, unmergeable = mark_all(repo, repo.merge(*sides), start, *sides)
    assert unmergeable
    assert {path for path, _ in repo.conflict_markers(merged.tree, merged.conflicts)} == set(unmergeable)
    assert set(unmergeable) & set(repo.changed_paths(sides[0], merged.tree))
