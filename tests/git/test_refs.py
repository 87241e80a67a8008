"""Refs that are read from their files give what git gives."""

import pytest

from relay_events.git.program import Git
from relay_events.git.repo import Repo
from tests.support.repos import commit, git

REVISIONS = ("HEAD", "refs/heads/main", "refs/heads/v1.2/fix-it", "refs/heads/alias", "refs/heads/main~", "refs/tags/v")
NO_REVISIONS = ("refs/heads/v1.2", "refs/heads/../heads/main", "refs/heads/main.lock", "refs/heads/gone")
CHANGES = {
    "loose": [],
    "packed": [("pack-refs", "--all")],
    "moved since it was packed": [("pack-refs", "--all"), ("commit", "--allow-empty", "-m", "Later")],
    "detached": [("switch", "--detach", "HEAD~")],
    "on an alias": [("symbolic-ref", "HEAD", "refs/heads/alias")],
}


@pytest.mark.parametrize("changes", CHANGES.values(), ids=CHANGES)
def test_a_ref_resolves_as_in_git(repo, root, start, changes):
    commit(root)
    git(root, "branch", "v1.2/fix-it", start)
    git(root, "symbolic-ref", "refs/heads/alias", "refs/heads/main")
    git(root, "tag", "-am", "A tag", "v", start)
    for change in changes:
        git(root, *change)
    (root / ".git/refs/heads/main.lock").write_text(f"{start}\n")

    commits = {rev: git(root, "rev-parse", f"{rev}^{{commit}}") for rev in REVISIONS}
    assert {rev: repo.resolve(rev) for rev in REVISIONS + NO_REVISIONS} == commits | dict.fromkeys(NO_REVISIONS)
    assert repo.targets(*REVISIONS[1:3], "refs/heads/gone") == {ref: commits[ref] for ref in REVISIONS[1:3]}
    assert commits["HEAD"] == start or repo.default_base(None) == "main"


def test_a_checkouts_own_branch_is_found_without_starting_git(root, start, tmp_path, monkeypatch):
    git(root, "worktree", "add", "-b", "side", tmp_path / "linked")
    tip, linked = commit(tmp_path / "linked"), Repo.discover(tmp_path / "linked")
    monkeypatch.delattr(Git, "attempt")
    assert (linked.default_base(None), linked.resolve("HEAD")) == ("side", tip)
    assert linked.targets("refs/heads/main", "refs/heads/side") == {"refs/heads/main": start, "refs/heads/side": tip}
