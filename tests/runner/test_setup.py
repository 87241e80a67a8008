"""A worktree's set-up is what a fresh clone would get."""

import pytest

from relay_events.errors import Refused
from relay_events.runner.worktrees.shell import SetupFailed
from tests.support import repos

GENERATE = 'mkdir -p gen; for name in api/*; do [ -e "gen/${name#*/}" ] || cp "$name" gen; done'
API = {".gitignore": "gen\n", "api/a": "1\n", "api/b": "2\n"}


def test_what_is_generated_follows_any_file_and_stale_files_go(bench):
    bench.project.create(API, checks={"setup": GENERATE, "test": "cat gen/*"})
    changes = ({}, {"api/a": "3\n"}, {"api/b": None}, {})
    assert [bench.output(bench.commit(files)).split() for files in changes] == [
        ["1", "2"],
        ["3", "2"],
        ["1"],
        ["1", "2"],
    ]


def test_it_is_used_again_for_the_same_tree_until_a_run_changes_it(bench, tmp_path):
    bench.project.create(API, checks={"setup": f"{GENERATE}; echo >> {tmp_path}/runs", "test": "cat gen/a"})
    commit = bench.commit({})
    assert [bench.output(commit), bench.output(commit, "echo 9 > gen/a; touch litter")] == ["1", ""]
    assert (tmp_path / "runs").read_text() == "\n"
    assert bench.output(commit) == "1"


def test_a_generated_file_that_becomes_tracked_is_the_commits(bench):
    bench.project.create(API, checks={"setup": GENERATE, "test": "cat gen/*"})
    bench.output(bench.commit({}))
    assert bench.output(bench.commit({".gitignore": "", "gen/a": "own\n", "api/b": None})) == "own"


def test_a_set_up_that_failed_half_way_leaves_nothing(bench):
    bench.project.create(API, checks={"setup": f"{GENERATE}; [ ! -e api/c ]", "test": "ls gen"})
    with pytest.raises(SetupFailed):
        bench.output(bench.commit({"api/c": ""}))
    assert bench.output(bench.commit({})).split() == ["a", "b"]


def test_what_a_set_up_rewrites_does_not_land(project):
    project.create({"deps.lock": "1\n"}, checks={"setup": "echo resolved >> deps.lock"})
    project.run("Add a flag")
    assert (project.landed("deps.lock"), project.landed("lane1.txt")) == ("1", "Add a flag")


def test_copies_follow_the_checkout_and_never_replace_tracked_files(bench, tmp_path):
    root, patterns = bench.root, [".env*", "keys/", "conf", "out/*", ".git", "missing"]
    bench.project.create({".gitignore": ".env*\nkeys\n", "conf/a": "1", "conf/b": "2"}, checks={"copy": patterns})
    repos.write(root, {".env": "A=1", "keys/deep/k": "3", "keys/old": "", "conf/a": "edited", "conf/own": "4"})
    repos.write(tmp_path, {"outside/file": ""})
    (root / "out").symlink_to(tmp_path / "outside")
    commit = bench.commit({"conf/b": None})
    bench.set_up(commit)
    repos.write(root, {"keys/old": None, ".env": "A=22"})
    path = bench.set_up(commit)
    found = {str(file.relative_to(path)): file.read_text() for file in path.glob("[ck]*/**/*") if file.is_file()}
    assert found == {"keys/deep/k": "3", "conf/a": "1", "conf/own": "4"}
    assert ((path / ".env").read_text(), (path / "out").exists()) == ("A=22", False)


def test_links_in_a_copied_folder_survive(bench, tmp_path):
    root = bench.root
    bench.project.create({".gitignore": "deps\n", "core/name": ""}, checks={"copy": ["deps"]})
    (root / "deps").mkdir()
    links = {"near": "../core", "far": root / "core/name", "loop": "loop", "none": "../gone", "tool": "/usr/share"}
    for name, target in links.items():
        (root / "deps" / name).symlink_to(target)
    found = {link.name: str(link.readlink()) for link in (bench.set_up(bench.commit({})) / "deps").iterdir()}
    assert found == {**links, "far": "../core/name"}


@pytest.mark.parametrize("pattern", ["../outside/c.txt", "/absolute", "a**"])
def test_a_bad_copy_pattern_is_refused(bench, pattern):
    bench.project.create(checks={"copy": [pattern]})
    with pytest.raises(Refused, match="cannot take"):
        bench.set_up(bench.commit({}))
