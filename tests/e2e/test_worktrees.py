"""Lanes share a few worktrees, and no work in one is lost, passed on or credited to the wrong hand."""

import signal
import subprocess
from pathlib import Path

import pytest

from relay_events.git.worktree import Worktree
from tests.support import repos
from tests.support.project import ask, until

BRANCH = "relay/1-add-a-flag"
WAITS = [ask("Which?", "Red", "Blue"), {}]


def folders(project):
    return sorted(path.name for path in project.home.glob("*/worktrees/*"))


def folder(project, lane=1):
    return next(project.home.glob(f"*/worktrees/lane-{lane}"))


def told(project):
    return project.relay("lane", 1).out + " ".join(project.notes())


def commit_by_hand(checkout, files, *options):
    repos.write(checkout, files)
    repos.git(checkout, "add", *files)
    who = ("-c", "user.name=Colleague", "-c", "user.email=colleague@example.com")
    repos.git(checkout, *who, "commit", "-qm", "By hand", *options)


def go_on(project):
    project.relay("answer", "D1", 1)
    project.run()


def test_lanes_take_turns_in_one_folder_and_find_nothing_of_each_other(project):
    project.create({".gitignore": "*.private\ndist/\n"}, parallel=1, checks={"parallel": 1})
    mess = "mkdir -p dist empty node_modules/a; touch dist/a node_modules/a/a run.log a.private; chmod -w node_modules"
    first = {"write": {"one.txt": "1", "README.md": "# Sh0p\n"}, "shell": mess} | WAITS[0]
    project.script("One", build=[first, {"shell": "rm a.private"}])
    project.script("Two", build=[{"shell": "(find . | sort; cat README.md) > $TMPDIR/x; cp $TMPDIR/x seen.txt"}])
    project.run("One", code=3)
    inode = folder(project).stat().st_ino
    repos.write(folder(project), {"mine.txt": "a person's\n"})
    project.run("Two", code=3)
    clean = ". ./.git ./.gitignore ./README.md ./relay.toml ./test.sh # Shop"
    assert project.landed("seen.txt").split() == clean.split()
    assert [path.stat().st_ino for path in project.home.glob("*/worktrees/spare-*")] == [inode]
    saved = project.git("for-each-ref", "--format=%(refname)", "refs/relay/saved")
    assert project.landed("mine.txt", saved) == "a person's"
    assert saved in told(project)
    go_on(project)
    assert (project.landed("one.txt"), len(folders(project))) == ("1", 2)
    assert project.requests("build", 1)[1]["left_out"] == ["a.private", "run.log"]
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert project.landed("one.txt", "relay/1-one") == "1"


def test_a_folder_is_freed_for_an_answered_lane_while_the_answer_can_be_undone(project):
    project.create(parallel=1, checks={"parallel": 1}, undo_seconds=3600).script("Ask", plan=WAITS)
    project.run("Ask once", "Ask again", code=3)
    assert folders(project) == ["lane-2"]
    repos.write(folder(project, 2), {"mine.txt": "a person's\n"})
    with project.serving():
        project.relay("answer", "D1", 1)
        until(lambda: [name.partition("-")[0] for name in folders(project)] == ["spare"])
    assert project.landed("mine.txt", project.git("for-each-ref", "--format=%(refname)", "refs/relay/saved"))


def test_strays_are_named_and_ignored_code_that_is_needed_lands(project):
    project.create({".gitignore": "lib/\n"})
    files = {"web/page.js": "import './lib/money.js'\n", "web/lib/money.js": "export const cents = 100\n"}
    project.script("Add", build=[{"write": files | {"debug.log": "x", "dist/page.js": "x", "__pycache__/a.pyc": "x"}}])
    project.run("Add a flag")
    assert project.git("diff", "--name-only", "main~", "main").split() == sorted(files)
    assert [name in told(project) for name in ("money.js", "debug.log", "dist/page.js", "a.pyc")] == [1, 1, 1, 0]


def test_a_database_or_an_archive_is_left_out_also_when_the_builder_claims_nothing(project):
    made = "for f in test.db fix.patch rates.db notes.md; do echo 1 > $f; done; echo 'open(\"rates.db\").read()' > a.py"
    project.create().script("Add", build=[{"shell": made, "claims": {"files": []}}])
    project.run("Add a flag")
    assert project.git("diff", "--name-only", "main~", "main").split() == ["a.py", "notes.md", "rates.db"]
    assert "fix.patch, test.db" in told(project)


def test_an_ignored_file_that_nobody_claims_stops_the_lane_until_the_builder_does(project):
    project.create({".gitignore": "*.csv\n"})
    project.script("Add", build=[{"write": {"flag.txt": "x", "data/rates.csv": "1,2\n"}}])
    project.run("Add a flag", code=1)
    assert "data/rates.csv is ignored by git" in project.lane()["reason"]
    project.script("Add", build=[{"claims": {"files": ["flag.txt", "data/rates.csv"]}}])
    project.relay("retry", 1)
    project.run()
    assert project.landed("data/rates.csv") == "1,2"


def test_what_a_person_does_about_ignored_files_stands(project):
    project.create({".gitignore": "*.csv\n"})
    project.script("Add", build=[{"write": {"flag.txt": "x", "rates.csv": "1", "trial.csv": "1"}}])
    project.run("Add a flag", code=1)
    repos.write(folder(project), {"rates.csv": "2", "trial.csv": None})
    repos.git(folder(project), "add", "-f", "rates.csv")
    repos.git(folder(project), "commit", "-qm", "Add the rates")
    project.script("Add", build=[{}])
    project.relay("retry", 1)
    project.run()
    assert (project.landed("rates.csv"), project.landed("trial.csv")) == ("2", None)


def test_a_shell_that_stayed_in_a_folder_cannot_write_in_the_next_lane(project):
    project.create(parallel=1, checks={"parallel": 1})
    project.script("One", plan=WAITS)
    project.script("Two", build=[{"await": "go", "write": {"two.txt": "2"}}])
    project.run("One", code=3)
    with subprocess.Popen(["sh"], cwd=folder(project), stdin=subprocess.PIPE) as shell:
        run = project.spawn("run", "Two")
        until(lambda: project.requests("build"))
        shell.communicate(b"echo mine > mine.txt")
    project.release("go")
    run.wait(90)
    assert project.git("diff", "--name-only", "main~", "main") == "two.txt"


def test_a_folder_that_cannot_be_emptied_holds_up_no_lane(project, monkeypatch):
    def refuse(tree, *more):
        if tree.path.name.startswith("spare"):
            raise PermissionError(13, "Permission denied", str(tree.path))
        return scrub(tree, *more)

    scrub = Worktree.scrub
    project.create().run("One")
    monkeypatch.setattr(Worktree, "scrub", refuse)
    project.run("Two")
    assert [name.partition("-")[0] for name in folders(project)][-2:] == ["spare", "stuck"]


@pytest.mark.parametrize("how", ["crash", "tell"])
def test_an_interrupted_build_keeps_its_files_on_a_base_that_has_moved(project, how):
    project.create({".gitignore": "*.csv\n", "list.txt": "a\nb\nc\nd\ne\n"})
    written = {"half.txt": "half", "list.txt": "A\nb\nc\nd\ne\n", "README.md": None, "rates.csv": "1"}
    project.script("Add", build=[{"write": written, "hang": True}])
    project.relay("add", "Add a flag")
    with project.serving() as server:
        until(lambda: any(project.home.glob("*/worktrees/lane-1/rates.csv")))
        repos.commit(project.root, {"list.txt": "a\nb\nc\nd\nE\n"})
        project.script("Add", build=[{"write": {"rest.txt": "rest"}, "claims": {"files": ["rates.csv"]}}])
        if how == "crash":
            server.send_signal(signal.SIGKILL)
            server.wait()
        else:
            project.relay("tell", 1, "Make it red")
            until(lambda: len(project.events("run.finished", "run.abandoned")) > 1)
    project.run()
    assert [project.landed(name) for name in written] == ["half", "A\nb\nc\nd\nE", None, "1"]
    assert sorted(project.requests("build")[1]["cut_short"]) == ["half.txt", "list.txt", "rates.csv"]


def test_what_a_person_commits_after_a_crash_is_not_said_to_be_cut_short(project):
    project.create()
    project.script("Add", build=[{"write": {"half.txt": "half"}, "hang": True}])
    project.relay("add", "Add a flag")
    with project.serving() as server:
        until(lambda: any(project.home.glob("*/worktrees/lane-1/half.txt")))
        server.send_signal(signal.SIGKILL)
        server.wait()
    folder = next(project.home.glob("*/worktrees/lane-1"))
    repos.write(folder, {"mine.txt": "mine"})
    repos.git(folder, "add", "mine.txt")
    repos.git(folder, "commit", "-qm", "Add mine")
    project.script("Add", build=[{}])
    project.run()
    assert project.requests("build")[1]["cut_short"] == ["half.txt"]
    assert [project.landed(name) for name in ("half.txt", "mine.txt")] == ["half", "mine"]


def test_what_a_person_amends_goes_through_the_checks_and_is_credited_to_no_agent(project):
    project.create()
    project.script("Add", review=WAITS)
    project.run("Add a flag", code=3)
    commit_by_hand(folder(project), {"hand.py": "def typed(rows):\n    return len(rows) + 17\n"}, "--amend")
    go_on(project)
    assert (len(project.requests("test")), project.landed("lane1.txt")) == (2, "Add a flag")
    assert project.json("why", "hand.py:2")["origin"] != "relay"
    assert "Co-authored-by" in project.git("log", "-1", "--format=%B")
    project.relay("audit", "verify")


def test_a_persons_commit_that_breaks_the_tests_does_not_land(project, tmp_path):
    project.create(owners={"review": "always"})
    project.run("Add a flag", code=3)
    project.relay("review", "R1", "--approve")
    commit_by_hand(folder(project), {"checks/broken.sh": "false"})
    project.run(code=1)
    assert (project.landed("lane1.txt"), project.landed("checks/broken.sh", BRANCH)) == (None, "false")


def test_a_commit_made_during_a_build_comes_before_the_builders_step(project):
    project.create()
    project.script("Add", build=[{"await": "go", "write": {"flag.txt": "flag\n"}}])
    run = project.spawn("run", "Add a flag")
    until(lambda: project.requests("build"))
    commit_by_hand(folder(project), {"hand.txt": "by hand\n"})
    project.release("go")
    assert run.wait(90) == 0
    steps = [event["data"]["step"] for event in project.events("lane.stepped")]
    assert [(bool(step.get("by")), step["work"]["paths"]) for step in steps] == [
        (True, ["hand.txt"]),
        (False, ["flag.txt", "hand.txt"]),
    ]


def test_a_branch_that_a_person_has_checked_out_stays_where_it_is(project, tmp_path):
    project.create(base="main")
    project.script("Add", build=[WAITS[0] | {"write": {"a.txt": "a"}}, {"write": {"b.txt": "b"}}])
    project.run("Add a flag", code=3)
    project.git("worktree", "add", "-qf", mine := Path(tmp_path, "mine"), BRANCH)
    before = project.git("rev-parse", BRANCH)
    go_on(project)
    assert (project.git("rev-parse", BRANCH), repos.git(mine, "status", "-s")) == (before, "")
    assert project.landed("b.txt") == "b"
    project.git("worktree", "remove", mine)
    project.run()
    assert (project.git("branch", "--list", "relay/*"), project.landed("b.txt", BRANCH)) == ("", "b")


@pytest.mark.parametrize("during_build", [False, True])
def test_a_persons_binary_file_is_never_silently_replaced_by_the_builders(project, tmp_path, during_build):
    project.create(base="main")
    logo = {"write": {"logo.png": "\0builder"}}
    if during_build:
        project.script("Add", build=[logo | {"await": "go"}, {}])
        run = project.spawn("run", "Add a flag")
        until(lambda: project.requests("build"))
    else:
        project.script("Add", build=[WAITS[0], logo, {}], review=[ask("Sure?", "Yes", "No"), {}])
        project.run("Add a flag", code=3)
    project.git("worktree", "add", "-qf", mine := tmp_path / "mine", BRANCH)
    if not during_build:
        project.relay("answer", "D1", 1)
        project.run(code=3)
    commit_by_hand(mine, {"logo.png": "\0person"})
    if during_build:
        project.release("go")
        assert run.wait(90) == 1
    else:
        project.relay("answer", "D2", 1)
        project.run(code=1)
    assert "conflict in logo.png" in project.lane()["reason"]
