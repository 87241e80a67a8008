"""Nothing that a lane writes makes Relay run code, or reach outside the lane's folder."""

import os
import random
import shutil

import pytest

from relay_events.git import disk
from relay_events.git.program import GitError
from relay_events.git.repo import Repo
from relay_events.git.worktree import Worktree
from tests.support.repos import commit, git, make_repo, script, snapshot, write

BRANCH = "relay/1"


@pytest.fixture
def lane(repo, start, tmp_path):
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(start, BRANCH)
    return lane


@pytest.fixture
def outside(tmp_path):
    write(tmp_path, {"outside/c.txt": "private"})
    yield tmp_path / "outside"
    assert {path.name: path.read_text() for path in (tmp_path / "outside").iterdir()} == {"c.txt": "private"}


def exercise(lane, start):
    step = snapshot(lane, start)
    lane.differs(start)
    lane.untracked()
    lane.ensure(start, BRANCH)
    lane.ensure(step, BRANCH)
    lane.scrub(start)
    lane.remove()
    return step


def test_no_hook_runs_and_a_filter_is_the_checkouts_own(lane, repo, root, start, outside):
    for name in ("reference-transaction", "post-index-change", "post-checkout", "pre-commit", "tool"):
        script(lane.path / "hooks" / name, f"touch '{outside}/ran'; cat")
    write(lane.path, {".gitattributes": "a.txt filter=x.y\n", "a.txt": "Word\n"})
    git(root, "config", "core.hooksPath", lane.path / "hooks")
    git(root, "config", "filter.x.y.required", "true")
    script(root / "hooks/tool", "tr A-Za-z a-zA-Z")
    for key in ("filter.x.y.clean", "filter.x.y.smudge", "core.fsmonitor"):
        git(root, "config", key, "hooks/tool")
    assert repo.read(exercise(lane, start), "a.txt") == b"wORD\n"


def test_the_lanes_own_settings_are_not_read(lane, repo, root, start, outside):
    git(root, "config", "extensions.worktreeConfig", "true")
    git(lane.path, "config", "--worktree", "filter.x.clean", f"touch '{outside}/ran'")
    (lane.path / ".git").unlink()
    git(lane.path, "init")
    git(lane.path, "config", "filter.x.clean", f"touch '{outside}/ran'")
    write(lane.path, {".gitattributes": "* filter=x\n"})
    assert repo.changed_paths(start, exercise(lane, start)) == [".gitattributes"]


def test_a_nested_repository_is_taken_as_plain_files(lane, repo, start, outside):
    (lane.path / "b.txt").unlink()
    for name in ("new", "new/inner", "b.txt"):
        nested = make_repo(lane.path / name, {"file": "1", ".gitattributes": "* filter=x\n"})
        git(nested, "config", "filter.x.clean", f"touch '{outside}/ran'")
        write(nested, {"file": "2", "x.log": ""})
    git(lane.path, "init", "empty")
    step = exercise(lane, start)
    assert [repo.read(step, f"{name}/file") for name in ("new", "new/inner", "b.txt")] == [b"2"] * 3
    assert len(repo.files(step)) == 9


@pytest.mark.parametrize("action", ["ensure", "scrub"])
def test_links_are_stored_and_never_followed(lane, repo, root, start, outside, action):
    shutil.rmtree(lane.path / "src")
    (lane.path / "src").symlink_to(outside)
    for place in (lane.path / "a.txt", lane.path / ".git", lane.git_dir / "HEAD", lane.git_dir / "index"):
        place.unlink()
        place.symlink_to(outside / "c.txt")
    assert lane.differs(start) == ["a.txt", "src", "src/c.txt"]
    target = commit(root, {"src/c.txt": "new\n"})
    lane.ensure(target, BRANCH) if action == "ensure" else lane.scrub(target)
    assert lane.differs(target) == []
    (lane.path / "link").symlink_to(outside)
    assert repo.read(exercise(lane, target), "link") == bytes(outside)


def test_a_folder_swapped_for_a_link_is_made_anew(lane, start, outside):
    shutil.rmtree(lane.path)
    lane.path.symlink_to(outside)
    with pytest.raises(GitError):
        snapshot(lane, start)
    lane.ensure(start, BRANCH)
    assert not lane.path.is_symlink()


def test_a_file_that_was_seen_and_then_deleted_is_in_no_step(lane, repo, start):
    write(lane.path, {"draft.txt": "draft"})
    assert lane.differs(start) == ["draft.txt"]
    (lane.path / "draft.txt").unlink()
    assert lane.differs(start) == []
    write(lane.path, {"final.txt": "final"})
    assert repo.changed_paths(start, snapshot(lane, start)) == ["final.txt"]


def test_what_a_filter_kept_out_of_a_step_does_not_outlast_a_scrub(lane, root, start):
    git(root, "config", "filter.strip.clean", "head -1")
    write(lane.path, {".gitattributes": "*.nb filter=strip\n"})
    step = snapshot(lane, start)
    write(lane.path, {"a.nb": "code\noutput\n"})
    os.utime(lane.path / "a.nb", (1, 1))
    lane.scrub(snapshot(lane, step))
    assert (lane.path / "a.nb").read_text() == "code\n"


def scramble(folder, chance):
    """Names are few, so that files, folders and links keep taking each other's places."""
    for _ in range(chance.randrange(4)):
        name = "/".join(chance.choices("xy", k=chance.randint(1, 3)))
        for parent in disk.parents(name):
            disk.make_folder(folder / parent)
        disk.delete(path := folder / name)
        if (kind := chance.choice(["file", "program", "link", "nothing"])) == "link":
            path.symlink_to("nowhere")
        elif kind != "nothing":
            path.write_text(str(chance.randrange(10)))
            path.chmod(0o755 if kind == "program" else 0o644)


def test_a_scrub_gives_the_commit_whatever_the_folder_held(lane, repo, root):
    chance = random.Random(0)
    for _ in range(40):
        scramble(root, chance)
        git(root, "add", "-A")
        git(root, "commit", "--allow-empty", "-m", "Next")
        if chance.random() < 0.4:
            scramble(lane.path, chance)
        lane.scrub(target := repo.resolve("main"))
        assert [name for name in disk.files_below(lane.path) if name != ".git"] == sorted(repo.files(target))
        assert git(lane.path, "status", "--porcelain") == ""


def test_an_outline_worked_out_from_a_near_tree_is_the_one_that_git_lists(repo, root, start):
    write(root, {".gitattributes": "* text\n", "src/.gitattributes": "", "a.txt": None, "a.txt/é\tb": ""})
    (root / "link").symlink_to("src")
    git(root, "add", "-A")
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{start},module")
    one = git(root, "write-tree")
    write(root, {".gitattributes": None, "src/.gitattributes": "* -text\n", "link": None, "module": "a file"})
    two = commit(root)
    for near, rev in ((start, one), (one, two), (two, start)):
        assert Repo.discover(root).outline(rev, near) == Repo.discover(root).outline(rev)
    outline = repo.outline(one, start)
    assert (outline.links, outline.submodules) == ({"link"}, {"module": start})
    assert outline.attributes == git(root, "ls-tree", "-r", one, ".gitattributes", "src/.gitattributes").splitlines()
    assert list(outline.files) == git(root, "ls-tree", "-rz", "--name-only", one).split("\0")[:-1]
