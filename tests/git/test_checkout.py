"""Moving a base that a person has checked out."""

import os
import subprocess
import sys

import pytest

from relay_events.git.base import Base, Move
from relay_events.git.checkout import Checkout
from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from tests.support.project import until
from tests.support.repos import commit, git, script, write

LANDED = {"a.txt": "landed\n", "b.txt": None, "new/file": "landed\n", "out.log": "landed\n", ".gitignore": ""}


@pytest.fixture
def lane(repo, start, tmp_path):
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(start, "relay/1")
    return lane


@pytest.fixture
def new(lane, start):
    write(lane.path, LANDED)
    return lane.snapshot(start, "Land", lane.work(start, ()))


@pytest.fixture
def base(repo):
    return Base(repo, "main", None)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}


def assert_waits(base, old, new, folder, cause):
    before = contents(folder), git(folder, "status", "--porcelain")
    assert cause in base.obstacle(old, new)
    assert base.move(old, new) == Move("waiting", base.obstacle(old, new))
    assert (contents(folder), git(folder, "status", "--porcelain")) == before
    assert base.tip() == old


def test_a_file_that_was_only_touched_is_not_in_the_way(base, root, start, new):
    os.utime(root / "a.txt", (1, 1))
    assert base.move(start, new) == Move("moved")
    assert git(root, "status", "--porcelain") == ""


def test_unrelated_work_survives_and_the_next_commit_reverts_nothing(base, repo, root, start, new):
    write(root, {"staged": "mine", "src/c.txt": "mine", "new/mine": "mine"})
    git(root, "add", "staged")
    assert base.obstacle(start, new) is None
    assert (root / "a.txt").read_text() == "a\n"
    assert base.move(start, new) == Move("moved")
    assert git(root, "status", "--porcelain") == " M src/c.txt\nA  staged\n?? new/mine"
    assert repo.changed_paths(new, commit(root)) == ["new/mine", "src/c.txt", "staged"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": "mine"},
        {"a.txt": None},
        {"a.txt": "land"},
        {"b.txt": "mine"},
        {"new/file": "untracked"},
        {"new": "a file where a folder must go"},
        {"out.log": "ignored"},
        {"out.log/inside": "ignored"},
    ],
)
def test_files_in_the_way(base, root, start, new, files):
    git(root, "config", "merge.autoStash", "true")
    write(root, files)
    assert_waits(base, start, new, root, f"in the way: {next(iter(files))}.")


def test_a_staged_edit_is_in_the_way(base, root, start, new):
    write(root, {"a.txt": "mine"})
    git(root, "add", "a.txt")
    write(root, {"a.txt": "landed\n"})
    assert_waits(base, start, new, root, "a.txt")


@pytest.mark.parametrize("name", ["a.txt", "b.txt"], ids=["changed", "deleted"])
@pytest.mark.parametrize("mark", ["assume-unchanged", "skip-worktree"])
def test_an_edit_hidden_from_status_is_in_the_way(base, root, start, new, mark, name):
    git(root, "update-index", f"--{mark}", "a.txt", "b.txt")
    write(root, {name: "mine"})
    assert_waits(base, start, new, root, f"way: {name}. Git hides their edits, so run `git update-index --no-{mark}`")
    git(root, "update-index", f"--no-{mark}", name)
    git(root, "checkout", name)
    assert base.move(start, new) == Move("moved")


@pytest.mark.parametrize("undone", [True, False], ids=["undone", "untouched"])
@pytest.mark.parametrize(
    ("mark", "left"), [("--assume-unchanged", "H a.txt\nh src/c.txt"), ("--skip-worktree", "S a.txt\nS src/c.txt")]
)
def test_a_marked_file_without_an_edit_is_not_in_the_way(base, root, start, new, mark, left, undone):
    git(root, "update-index", mark, "a.txt", "src/c.txt")
    if undone:
        os.utime(root / "a.txt", (1, 1))
    assert base.move(start, new) == Move("moved")
    assert (root / "a.txt").read_text() == "landed\n"
    assert git(root, "ls-files", "-v", "a.txt", "src/c.txt") == left


def test_files_and_folders_swap_places(base, root, start, lane):
    write(lane.path, {"a.txt": None, "a.txt/in": "", "src/c.txt": None})
    (lane.path / "src").rmdir()
    (lane.path / "src").symlink_to("a.txt")
    new = lane.snapshot(start, "Swap", lane.work(start, ()))
    write(root, {"src/mine.log": "ignored"})
    assert_waits(base, start, new, root, "src/mine.log")
    write(root, {"src/mine.log": None})
    assert base.move(start, new) == Move("moved")
    assert git(root, "status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["rebase", "side"], "rebase"),
        (["rebase", "--apply", "side"], "rebase"),
        (["merge", "side"], "merge"),
        (["cherry-pick", "side"], "cherry-pick"),
        (["revert", "side"], "revert"),
        (["bisect", "start", "main", "main~2"], "bisect"),
    ],
)
def test_an_operation_under_way(base, root, lane, command, cause):
    git(root, "switch", "-c", "side")
    commit(root, {"src/c.txt": "side\n"})
    git(root, "switch", "main")
    commit(root, {"src/c.txt": "one\n"})
    old = commit(root, {"src/c.txt": "two\n"})
    lane.ensure(old, "relay/1")
    write(lane.path, LANDED)
    git(root, *command, check=False)
    assert_waits(base, old, lane.snapshot(old, "Land", lane.work(old, ())), root, f"A {cause} is under way")


def test_another_branch_is_left_alone(base, repo, root, start, new):
    git(root, "switch", "-c", "topic")
    write(root, {"a.txt": "mine"})
    git(root, "bisect", "start")
    assert base.move(start, new) == Move("moved")
    assert (repo.resolve("topic"), (root / "a.txt").read_text()) == (start, "mine")


@pytest.mark.parametrize("started_in_linked", [False, True])
def test_the_base_may_be_in_any_worktree(root, start, new, tmp_path, started_in_linked):
    linked = tmp_path / "my other checkout"
    git(root, "worktree", "add", "--detach", linked)
    here, there = (linked, root) if started_in_linked else (root, linked)
    git(here, "switch", "--detach")
    git(there, "switch", "main")
    base = Base(Repo.discover(here), "main", None)
    write(there, {"out.log": "mine"})
    assert_waits(base, start, new, there, str(there))
    write(there, {"out.log": None})
    assert base.move(start, new) == Move("moved")
    assert git(there, "status", "--porcelain") == git(here, "status", "--porcelain") == ""


def test_a_lane_cannot_hold_the_base_up(base, start, new, lane):
    git(lane.path, "symbolic-ref", "HEAD", "refs/heads/main")
    write(lane.path, {"a.txt": "in the way"})
    assert base.move(start, new) == Move("moved")


def test_a_lanes_hook_does_not_run(base, root, start, lane, tmp_path):
    for name in ("post-merge", "post-checkout", "post-index-change", "reference-transaction"):
        script(lane.path / "hooks" / name, f"touch '{tmp_path}/ran'")
    git(root, "config", "core.hooksPath", "hooks")
    assert base.move(start, lane.snapshot(start, "Hooks", lane.work(start, ()))) == Move("moved")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_somebody_elses_lock_is_named_and_left(base, root, start, new, lock):
    write(root / ".git", {lock: ""})
    assert_waits(base, start, new, root, lock)
    assert (root / ".git" / lock).exists()


def test_the_checkout_is_put_back_if_the_ref_cannot_move(base, repo, root, start, new, monkeypatch):
    theirs = repo.commit(repo.tree(start), [start], "Theirs")
    advance = Checkout.advance

    def overtaken(*args):
        advance(*args)
        git(root, "update-ref", "refs/heads/main", theirs)

    monkeypatch.setattr(Checkout, "advance", overtaken)
    assert base.move(start, new).outcome == "stale"
    assert (base.tip(), git(root, "status", "--porcelain", "--ignored")) == (theirs, "")


CRASH = """
import contextlib, os, pathlib, sys
from relay_events.git import base, checkout, repo
root, old, new, moment = sys.argv[1:]
base.watchdog = contextlib.nullcontext
name = {"files": "_switch", "index": "advance", "unlock": "commit"}[moment]
step = getattr(checkout.Checkout, name)
setattr(checkout.Checkout, name, lambda *words, **_: (moment == "index" and step(*words), os._exit(9)))
base.Base(repo.Repo.discover(pathlib.Path(root)), "main", None).move(old, new)
"""
MOVE = """
import pathlib, sys
from relay_events.git import base, repo
base.Base(repo.Repo.discover(pathlib.Path(sys.argv[1])), "main", None).move(*sys.argv[2:])
"""


def crash(root, old, new, moment):
    """As in a power cut, which the watchdog does not outlive."""
    assert subprocess.run([sys.executable, "-c", CRASH, root, old, new, moment], check=False).returncode == 9


@pytest.mark.parametrize(
    ("moment", "written"),
    [
        ("files", {}),
        ("files", {"b.txt": None, "a.txt": None}),
        ("files", {"b.txt": None, "a.txt": "landed\n", "new/file": "lan"}),
        ("index", {}),
        ("unlock", {}),
    ],
)
def test_a_move_is_finished_after_a_crash(base, root, start, new, moment, written):
    write(root, {"src/c.txt": "mine"})
    crash(root, start, new, moment)
    write(root, written)
    assert base.move(start, new) == Move("moved")
    assert git(root, "status", "--porcelain") == " M src/c.txt"
    assert not (root / ".git/index.lock").exists()


def smudge(root, command):
    """The last file that the move writes goes through this."""
    write(root, {".git/info/attributes": "out.log filter=x\n"})
    for key, value in {"clean": "cat", "smudge": command, "required": "true"}.items():
        git(root, "config", f"filter.x.{key}", value)


def test_a_move_that_fails_half_way_is_taken_back_and_finished_later(base, root, start, new):
    write(root, {"src/c.txt": "mine"})
    smudge(root, "echo the server is down >&2; false")
    before = contents(root), git(root, "status", "--porcelain", "--ignored")
    assert "the server is down" in base.move(start, new).reason
    assert (contents(root), git(root, "status", "--porcelain", "--ignored")) == before
    assert not (root / "new").exists()
    smudge(root, "cat")
    assert base.move(start, new) == Move("moved")


def test_a_killed_relay_leaves_the_checkout_whole_and_unlocked(root, start, new, tmp_path):
    smudge(root, f"touch {tmp_path}/writing; sleep 60")
    before = contents(root)
    with subprocess.Popen([sys.executable, "-c", MOVE, root, start, new]) as relay:
        until((tmp_path / "writing").exists)
        relay.kill()
    until(lambda: not (root / ".git/index.lock").exists(), 30)
    assert (contents(root), git(root, "status", "--porcelain")) == (before, "")


def test_a_move_is_finished_when_only_the_ref_is_left(base, root, start, new):
    git(root, "read-tree", "-m", "-u", start, new)
    assert base.move(start, new) == Move("moved")
    assert git(root, "status", "--porcelain") == ""


def test_work_done_after_a_crash_survives(base, root, start, new):
    crash(root, start, new, "index")
    write(root, {"a.txt": "landed\nand mine\n"})
    assert "a.txt" in base.move(start, new).reason
    assert git(root, "status", "--porcelain") == " M a.txt"
    assert (root / "a.txt").read_text() == "landed\nand mine\n"
