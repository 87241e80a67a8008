from concurrent.futures import ThreadPoolExecutor

import pytest

from relay_events.errors import Refused
from relay_events.git.base import Base, Move
from tests.support.repos import add_remote, clone, commit, git, script, write


@pytest.fixture
def remote(root, tmp_path):
    return add_remote(root, tmp_path / "the remote")


@pytest.fixture(params=["local", "named remote", "address"])
def base(request, repo, remote):
    return Base(repo, "main", {"local": None, "named remote": "origin", "address": str(remote)}[request.param])


def child(repo, parent, message="Land"):
    return repo.commit(repo.tree(parent), [parent], message)


def test_a_move_can_be_repeated(base, repo, start):
    new = child(repo, start)
    assert not base.contains(new)
    assert not base.contains("1" * 40)
    assert base.move(start, new) == base.move(start, new) == Move("moved")
    newer = child(repo, new)
    assert base.move(new, newer) == base.move(start, new) == Move("moved")
    assert base.tip() == newer
    assert base.contains(new)


def test_only_forward(base, repo, start):
    with pytest.raises(Refused, match="only moves forward"):
        base.move(child(repo, start), start)


def test_of_racing_moves_one_wins(base, repo, start):
    rivals = [child(repo, start, str(number)) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(lambda new: base.move(start, new).outcome, rivals))
    assert sorted(outcomes) == ["moved", "stale", "stale", "stale"]
    assert base.tip() == rivals[outcomes.index("moved")]


def test_a_rewound_base_does_not_get_its_commits_back(base, repo, root, remote, start):
    dropped = child(repo, start)
    base.move(start, dropped)
    git(remote if base.remote else root, "update-ref", "refs/heads/main", start)
    assert base.move(dropped, child(repo, dropped)).outcome == "stale"
    assert base.tip(fetch=True) == start


def test_a_missing_branch(base, repo):
    with pytest.raises(Refused, match="no branch trunk"):
        Base(repo, "trunk", base.remote).tip()


def test_unpushed_work_stays_at_home(repo, root, remote, start):
    mine = commit(root, {"unpushed": ""})
    write(root, {"a.txt": "mine"})
    git(root, "config", "push.followTags", "true")
    git(root, "tag", "-am", "Private", "private", start)
    base, new = Base(repo, "main", "origin"), child(repo, start)
    assert (base.tip(fetch=True), base.obstacle(start, new)) == (start, None)
    assert base.move(start, new) == Move("moved")
    assert git(remote, "show-ref") == f"{new} refs/heads/main"
    assert repo.resolve("main") == mine


def test_a_colleagues_push_makes_the_move_stale(repo, remote, start, tmp_path):
    colleague = clone(remote, tmp_path / "colleague")
    theirs = commit(colleague, {"theirs": ""})
    git(colleague, "push")
    base = Base(repo, "main", "origin")
    assert base.tip() == start
    assert base.move(start, child(repo, start)).outcome == "stale"
    assert base.tip() == git(remote, "rev-parse", "main") == theirs


def test_a_remote_that_refuses_or_is_away(repo, remote, start, tmp_path):
    base, new = Base(repo, "main", "origin"), child(repo, start)
    hook = script(remote / "hooks/pre-receive", "echo protected branch; exit 1")
    refused = base.move(start, new)
    assert (refused.outcome, "protected branch" in refused.reason) == ("waiting", True)
    hook.unlink()
    away = remote.rename(tmp_path / "away")
    unreachable = base.move(start, new)
    assert (unreachable.outcome, "Could not read" in unreachable.reason) == ("waiting", True)
    away.rename(remote)
    assert base.move(start, new) == Move("moved")
