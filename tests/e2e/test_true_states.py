"""What Relay says of a lane stays true when people rewrite the base, clone the project or move it."""

import shutil

import pytest

from tests.support import repos
from tests.support.github import github  # noqa: F401
from tests.support.project import ask, until
from tests.support.pull_requests import on_github


def marks(project):
    return [(row["state"], row["mark"]) for row in project.json("lanes")]


def test_a_dropped_lane_is_not_merged_and_those_that_need_it_wait_until_it_is_back(project):
    project.create().run("First")
    project.script("Second", plan=[ask("Which?", "Red", "Blue")])
    commit = project.lane()["commit"]
    project.relay("add", "Second", "--after", 1)
    project.git("reset", "-q", "--hard", "HEAD~")
    project.run(code=3)
    assert marks(project) == [("landed", "unmerged"), ("waiting", "unpushed")]
    assert not project.requests(lane=2)
    assert f"git cherry-pick {commit[:12]}" in project.lane()["reason"]

    project.git("cherry-pick", commit)
    project.run(code=3)
    assert (marks(project)[0], len(project.requests(lane=2))) == (("landed", "merged"), 1)


def test_a_force_push_while_a_lane_is_under_way_stops_it_at_the_gate(project, tmp_path):
    project.create(land={"remote": "origin"})
    remote = repos.add_remote(project.root, tmp_path / "remote.git")
    project.script("Second", review=[{"shell": f"git -C {remote} update-ref refs/heads/main main~"}])
    project.relay("add", "First")
    project.relay("add", "Second", "--after", 1)
    project.run(code=3)
    assert marks(project) == [("landed", "unmerged"), ("waiting", "unpushed")]
    project.relay("retry", 2)
    project.run()
    assert repos.git(remote, "log", "--format=%s", "main").split() == ["Second", "Start"]


def test_a_rewrite_that_keeps_the_change_drops_nothing(project):
    project.create().run("First")
    landed = project.lane()["commit"]
    for message in (["-m", "Squashed"], ["--no-edit"]):
        project.git("reset", "-q", "--hard", landed)
        project.git("commit", "-q", "--amend", "--date=2020-01-01T00:00:00", *message)
        repos.commit(project.root, {"lane1.txt": "edited since\n"})
        project.run()
        assert (marks(project), project.events("lane.dropped")) == ([("landed", "merged")], [])


def test_an_idle_server_notices_a_force_push(project, tmp_path):
    project.create(land={"remote": "origin", "poll_seconds": 0.2})
    remote = repos.add_remote(project.root, tmp_path / "remote.git")
    project.run("First")
    with project.serving():
        repos.git(remote, "update-ref", "refs/heads/main", "main~")
        until(lambda: marks(project) == [("landed", "unmerged")])


@pytest.mark.parametrize("copy", [repos.clone, shutil.copytree])
def test_a_lane_is_run_only_in_the_clone_that_added_it(project, tmp_path, copy):
    project.create(auto_build=False).relay("add", "Mine")
    project.relay("run", "Theirs", cwd=copy(project.root, tmp_path / "other"))
    assert [request["lane"]["prompt"] for request in project.requests()] == ["Theirs"]
    project.run()
    assert [(request["lane"]["number"], request["lane"]["prompt"]) for request in project.requests()[1:]] == [
        (1, "Mine")
    ]


@pytest.mark.parametrize("name", ["shop", None])
def test_a_moved_checkout_keeps_its_lanes(project, tmp_path, name):
    project.create(project=name)
    project.script("Ask", build=[{**ask("Which?", "Red", "Blue"), "write": {"a.txt": "a\n"}}, {}])
    project.run("Ask first", code=3)
    project.root = project.root.rename(tmp_path / "moved")
    project.relay("answer", "D1", 1)
    project.run()
    assert project.landed("a.txt") == "a"


def test_a_branch_named_relay_is_named_as_the_cause(project):
    project.create(auto_build=False).git("branch", "relay")
    project.run("Add a flag", code=1)
    assert "git branch -m relay" in project.lane()["reason"]
    project.git("branch", "-m", "relay", "mine")
    project.relay("retry", 1)
    project.run()
    assert project.states() == ["paused"]


@pytest.mark.parametrize("file_mode", ["true", "false"])
def test_a_change_of_mode_lands(project, file_mode):
    project.create({"run.sh": "echo\n"}).git("config", "core.fileMode", file_mode)
    project.script("Allow", build=[{"shell": "chmod +x run.sh"}])
    project.run("Allow it to run")
    assert project.git("ls-tree", "main", "run.sh").startswith("100755")


@pytest.mark.parametrize("ignore_case", ["true", "false"])
def test_a_name_that_differs_only_in_case_is_refused(project, ignore_case):
    project.create(limits={"rounds": 0}).git("config", "core.ignoreCase", ignore_case)
    project.script("Add", build=[{"write": {"Readme.md": "another\n", "a.txt": "a\n"}}])
    project.run("Add a page", code=1)
    assert "differ only in case" in project.lane()["reason"]


def test_a_merged_pull_request_that_is_dropped_holds_the_one_that_needs_it(project, github, monkeypatch):  # noqa: F811
    on_github(project, github, monkeypatch).run("First", code=3)
    github.squash()
    project.relay("add", "Second", "--after", 1)
    project.run(code=3)
    repos.git(github.remote, "update-ref", "refs/heads/main", "main~")
    project.run(code=3)
    assert [(row["mark"], row["waits_for"]) for row in project.json("lanes")] == [
        ("unmerged", None),
        ("unmerged", "lanes"),
    ]
