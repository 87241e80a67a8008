"""A folder that is not read again hides nothing, however it was changed."""

import os
import shutil
import time

import pytest

from relay_events.git import disk, listings
from relay_events.git.worktree import Worktree
from tests.support.project import until
from tests.support.repos import commit, write

SETTLED = 0.05


def settle():
    changed = time.time()
    until(lambda: time.time() > changed + SETTLED)


@pytest.fixture
def start(root):
    return commit(root, {"src/deep/d.txt": "d\n"})


@pytest.fixture
def lane(repo, start, tmp_path, monkeypatch):
    """Relay has looked through it since its folders last changed. `copy` is as old, and has one more file."""
    monkeypatch.setattr(listings, "SETTLED_SECONDS", SETTLED)
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(start, None)
    shutil.copytree(lane.path / "src", tmp_path / "copy")
    write(tmp_path, {"copy/deep/new": ""})
    settle()
    assert lane.is_clean(start)
    return lane


def add(src):
    write(src, {"deep/new": ""})


def add_and_set_the_time_back(src):
    before = (src / "deep").stat()
    add(src)
    os.utime(src / "deep", ns=(before.st_atime_ns, before.st_mtime_ns))


def swap_for_an_old_folder(src):
    src.rename(src.parents[1] / "aside")
    (src.parents[1] / "copy").rename(src)


def add_and_lock(src):
    add(src)
    (src / "deep").chmod(0o500)


@pytest.mark.parametrize("change", [add, add_and_set_the_time_back, swap_for_an_old_folder, add_and_lock])
def test_a_new_file_is_work_until_a_scrub_deletes_it(lane, start, change):
    change(lane.path / "src")
    settle()
    assert lane.work(start, ()).names == lane.work(start, ()).names == ["src/deep/new"]
    lane.scrub(start)
    assert disk.files_below(lane.path / "src") == ["c.txt", "deep/d.txt"]


def test_a_file_that_only_another_commit_has_is_new(lane, root):
    assert lane.work(commit(root, {"src/deep/d.txt": None}), ()).new == ["src/deep/d.txt"]


def test_only_a_changed_folder_is_read_again(lane, start, monkeypatch):
    read, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: read.append(path) or scandir(path))
    add(lane.path / "src")
    lane.work(start, ())
    assert read == [f"{lane.path}/src/deep"]


def test_a_folder_that_has_just_changed_is_not_remembered(repo, start, tmp_path, monkeypatch):
    monkeypatch.setattr(listings, "SETTLED_SECONDS", 3600)
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(start, None)
    assert (lane.is_clean(start), repo.listings) == (True, {})


def test_nothing_is_remembered_on_a_disk_that_does_not_date_folders(repo, start, tmp_path, monkeypatch):
    stat = os.stat

    def with_one_time(path, **options):
        found = stat(path, **options)
        return os.stat_result(found, {"st_mtime_ns": found.st_mtime_ns, "st_ctime_ns": found.st_mtime_ns})

    monkeypatch.setattr(listings, "SETTLED_SECONDS", -1)
    lane = Worktree(repo, tmp_path / "lane")
    lane.ensure(start, None)
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", with_one_time)
        assert (lane.is_clean(start), repo.listings) == (True, {})
