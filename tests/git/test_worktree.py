import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from relay_events.errors import Refused
from relay_events.git.branch import AGENT
from relay_events.git.folder import Folder
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from tests.support.repos import commit, git, make_repo, snapshot, write

BRANCH = "relay/1-retry"


@pytest.fixture
def lane(repo, start, tmp_path):
    lane = Worktree(repo, tmp_path / "relay home/lane 1")
    lane.ensure(start, BRANCH)
    return lane


def saved_refs(root):
    return git(root, "for-each-ref", "--format=%(refname)", "refs/relay/saved").split()


def test_it_is_a_worktree_like_any_other(lane, root):
    assert git(lane.path, "status", "--porcelain", "--branch") == f"## {BRANCH}"
    assert str(lane.path) in git(root, "worktree", "list")
    assert git(root, "worktree", "prune", "-nv") == git(root, "status", "--porcelain") == ""


def test_snapshot(lane, repo, start):
    assert snapshot(lane, start) is None
    shutil.rmtree(lane.path / "src")
    write(lane.path, {"a.txt": "A\n", "b.txt": None, "b.txt/in": "", "src": "a file", "-n\nl": ""})
    step = snapshot(Worktree(repo, lane.path), start)
    assert repo.files(step) == ["-n\nl", ".gitignore", "a.txt", "b.txt/in", "src"]
    assert (repo.read(step, "a.txt"), repo.resolve(BRANCH), repo.resolve(f"{step}^")) == (b"A\n", step, start)
    assert git(lane.path, "status", "--porcelain") == ""


def test_snapshot_leaves_out_ignored_excluded_and_litter(lane, repo, start):
    litter = ["x.log", ".env", ".env.local", "out[1]/a", "src/__pycache__/c.pyc", "node_modules/m/i.js", ".venv/cfg"]
    write(lane.path, dict.fromkeys([*litter, "b.txt", "out[1]x"], "new"))
    step = snapshot(lane, start, [".env*", "out[1]", "b.txt"])
    assert repo.changed_paths(start, step) == ["out[1]x"]


def test_tracked_files_count_even_where_ignored(lane, repo, root):
    write(root, {"kept.log": "1", "node_modules/kept.js": "1"})
    git(root, "add", "-f", "kept.log")
    parent = commit(root)
    lane.ensure(parent, BRANCH)
    write(lane.path, {"kept.log": "2", "node_modules/kept.js": "2"})
    assert lane.differs(parent, exclude=["node_modules"]) == ["kept.log", "node_modules/kept.js"]


@pytest.mark.parametrize(
    "deed",
    [
        ["commit", "-am", "My own"],
        ["switch", "-c", "mine"],
        ["symbolic-ref", "HEAD", "refs/heads/main"],
        ["symbolic-ref", f"refs/heads/{BRANCH}", "refs/heads/main"],
        ["update-index", "--assume-unchanged", "a.txt"],
        ["update-index", "--skip-worktree", "a.txt"],
        ["rm", "--cached", "b.txt"],
    ],
)
def test_snapshot_believes_neither_head_nor_index(lane, repo, start, deed):
    write(lane.path, {"a.txt": "A\n"})
    git(lane.path, "-c", f"committer.name={AGENT}", *deed)
    step = snapshot(lane, start)
    assert (repo.changed_paths(start, step), repo.first_parent_commits(start, BRANCH)) == (["a.txt"], [step])
    assert repo.resolve("main") == start
    assert git(lane.path, "status", "--porcelain", "--branch") == f"## {BRANCH}"


def test_ensure_mends_the_link_and_keeps_the_work(lane, repo, root, start):
    write(lane.path, {".git": "gitdir: /nowhere\n", "a.txt": "work\n"})
    write(lane.git_dir, {"index.lock": "", "HEAD": "nonsense", "commondir": "/nowhere"})
    assert repo.read(lane.ensure(start, BRANCH), "a.txt") == b"work\n"
    assert git(lane.path, "status", "--porcelain") == ""
    write(lane.path, {"a.txt": "more\n"})
    git(lane.path, "add", "a.txt")
    (root / f".git/refs/heads/{BRANCH}.lock").touch()
    assert snapshot(lane, start) == repo.resolve(BRANCH)


@pytest.mark.parametrize("emptied", [False, True])
def test_a_deleted_folder_is_no_step_and_is_made_anew(lane, repo, root, start, emptied):
    dropped = commit(lane.path, {"mine": ""})
    shutil.rmtree(lane.path)
    if emptied:
        lane.path.mkdir()
    with pytest.raises(GitError, match="gone"):
        snapshot(lane, start)
    lane.ensure(start, BRANCH)
    assert (lane.path / "a.txt").read_text() == "a\n"
    assert repo.resolve(BRANCH) == dropped


def test_a_half_made_worktree_is_finished(repo, start, tmp_path, monkeypatch):
    def crash(folder, *_):
        write(folder.path, {"a.txt": ""})
        raise SystemExit

    lane = Worktree(repo, tmp_path / "lane")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Folder, "check_out", crash)
        lane.ensure(start, BRANCH)
    lane.ensure(start, BRANCH)
    assert lane.differs(start) == []


def test_work_is_saved_when_the_record_is_lost(lane, repo, root, start):
    write(lane.path, {"a.txt": "work\n"})
    shutil.rmtree(root / ".git/relay")
    lane.ensure(start, BRANCH)
    assert [repo.read(ref, "a.txt") for ref in saved_refs(root)] == [b"work\n"]


def test_reset_saves_first(lane, repo, root):
    target = commit(root, {"b.txt": None, "d.txt": "d\n"})
    write(lane.path, {"a.txt": "work\n", "new/file": "work\n", "x.log": "", "deps/lib": ""})
    saved = lane.ensure(target, BRANCH, keep=["deps"])
    assert repo.read(saved, "a.txt") == repo.read(saved, "new/file") == b"work\n"
    assert repo.read(saved, "deps/lib") is None
    assert git(lane.path, "status", "--porcelain", "--ignored") == "?? deps/\n!! x.log"
    assert repo.resolve(BRANCH) == target
    assert lane.ensure(target, BRANCH, keep=["deps"]) is None


def test_scrub_keeps_only_what_set_up_made(lane, root):
    write(lane.path, {"deps/lib/a": "", "src/set-up.log": ""})
    keep = lane.untracked()
    assert keep == ["deps", "src/set-up.log"]
    write(lane.path, {"a.txt": "X\n", "x.log": "", "cache/ro/file": "", "src/.git/config": "", "b.txt": None})
    (lane.path / "cache/ro").chmod(0o500)
    os.mkfifo(lane.path / "b.txt")
    lane.scrub(commit(root, {"d.txt": "d\n"}), keep)
    assert git(lane.path, "status", "--porcelain", "--ignored") == "?? deps/\n!! src/set-up.log"
    assert not (lane.path / "src/.git").exists()
    assert saved_refs(root) == []


def test_differs_sees_files_and_head(lane, start):
    assert lane.differs(start) == []
    commit(lane.path, {"sneaked": ""})
    before = (lane.path / "a.txt").stat()
    write(lane.path, {"sneaked": None, "a.txt": "A\n", "x.log": "", ".env": ""})
    os.utime(lane.path / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert lane.differs(start, exclude=[".env"]) == ["a.txt", "sneaked"]


def test_remove_saves_first_and_can_be_repeated(lane, repo, root, start):
    write(lane.path, {"a.txt": "work\n", ".env": "secret"})
    saved = lane.remove(exclude=[".env"])
    assert lane.remove() is None
    assert repo.changed_paths(start, saved) == ["a.txt"]
    assert not lane.path.exists()
    assert str(lane.path) not in git(root, "worktree", "list")
    assert repo.resolve(BRANCH) == start


def test_other_folders_are_never_removed(repo, root, tmp_path):
    write(tmp_path, {"other/file": ""})
    with pytest.raises(GitError, match="no worktree"):
        Worktree(repo, tmp_path / "other").remove()
    with pytest.raises(Refused):
        Worktree(repo, root)


def test_a_sparse_checkout_does_not_thin_out_the_lane(repo, root, start, tmp_path):
    git(root, "sparse-checkout", "set", "nothing")
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(start, None)
    assert (lane.path / "src/c.txt").exists()
    assert snapshot(lane, start) is None


def test_submodules_come_from_the_persons_checkout(repo, root, tmp_path):
    library = make_repo(tmp_path / "library", {"lib.txt": "lib\n"})
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/lib")
    parent = commit(root)
    shutil.rmtree(library)
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(parent, BRANCH)
    assert lane.differs(parent) == lane.untracked() == []
    write(lane.path, {"vendor/lib/lib.txt": "edited\n"})
    assert lane.differs(parent) == ["vendor/lib/lib.txt"]
    assert snapshot(lane, parent) is None
    saved = Path(lane.ensure(parent, BRANCH))
    assert (lane.path / "vendor/lib/lib.txt").read_text() == "lib\n"
    assert (saved / "vendor/lib/lib.txt").read_text() == "edited\n"
    git(lane.path, "update-index", "--cacheinfo", f"160000,{parent},vendor/lib")
    assert list(lane.survey(parent).withheld) == ["vendor/lib"]
    lane.ensure(parent, BRANCH)
    shutil.rmtree(lane.path / "vendor/lib")
    assert (list(lane.survey(parent).withheld), snapshot(lane, parent)) == (["vendor/lib"], None)
    lane.ensure(parent, BRANCH)
    write(lane.path, {"vendor/lib/x": ""})
    lane.scrub(parent)
    assert [path.name for path in (lane.path / "vendor/lib").iterdir()] == ["lib.txt"]
    git(root, "submodule", "deinit", "--all")
    lane.scrub(parent)
    assert lane.differs(parent) == []


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_many_lanes_at_once(tmp_path, hashing):
    repo = Repo.discover(make_repo(tmp_path / "shop", options=[f"--object-format={hashing}"]))
    start = repo.resolve("main")

    def work(number):
        lane = Worktree(repo, tmp_path / str(number) / "lane")
        lane.ensure(start, f"relay/{number}")
        write(lane.path, {f"{number}/file": ""})
        git(lane.path, "init", str(number))
        snapshot(lane, start)
        lane.remove()
        return repo.changed_paths(start, f"relay/{number}")

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(12))) == [[f"{number}/file"] for number in range(12)]
