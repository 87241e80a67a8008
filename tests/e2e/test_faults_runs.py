"""What befalls a run: a kill from outside, a deleted worktree, a fault of Relay's own."""

import errno
import shutil
import subprocess
import sys
import time

import pytest

from relay_events.aggregates.base import RELAY
from relay_events.aggregates.run import Run, RunClaimed
from relay_events.application import workers
from relay_events.git import disk
from relay_events.git.folder import Folder
from relay_events.runner.landing import train
from tests.support import repos
from tests.support.project import PEOPLE, ask

DIES_WITH_SCRATCHES = """
import contextlib, os, pathlib, sys
from relay_events.git import disk
with contextlib.ExitStack() as stack:
    for folder in sys.argv[1:]:
        (stack.enter_context(disk.scratch(pathlib.Path(folder, "x"))) / "inside").mkdir(parents=True)
    os._exit(0)
"""


def once(tmp_path, line):
    return f"[ -e {tmp_path}/once ] || {{ touch {tmp_path}/once; {line}; }}"


def knowing_relay(project):
    """Agents that have Relay's process in $RELAY."""
    command = ["sh", "-c", 'RELAY=$PPID exec "$0" "$@"', *project.agent()["command"]]
    return {"default": {"use": "command", "command": command}}


def test_a_killed_agent_gets_one_more_try(project, tmp_path):
    project.create()
    project.script("Once", plan=[{"shell": once(tmp_path, "kill -9 $PPID"), **ask("Which?", "A", "B")}])
    project.script("Always", plan=[{"shell": "kill -9 $PPID"}])
    project.run("Once", "Always", code=3)
    assert project.states() == ["waiting", "blocked"]
    assert "killed twice" in project.lane(2)["reason"]
    assert len(project.requests(lane=1)) == len(project.requests(lane=2)) == 2


@pytest.mark.parametrize("fault", ["kill -9 $$", 'rm -rf "$PWD"; exit 1'])
def test_a_test_run_that_is_killed_or_loses_its_folder_is_neither_a_failure_nor_a_flake(project, tmp_path, fault):
    project.create(checks={"test": f"{once(tmp_path, fault)}; echo 1 passed"})
    project.run("Add a flag")
    assert (project.states(), project.notes()) == (["landed"], [])
    assert {check["result"] for check in project.lane()["checks"]} == {"passed"}


@pytest.mark.parametrize(
    ("stage", "then"), [("build", "kill -6 $PPID"), ("build", 'mkdir "$PWD"; echo x > "$PWD/x"'), ("review", "true")]
)
def test_a_run_whose_worktree_is_deleted_is_done_again(project, tmp_path, stage, then):
    project.create()
    step = {"shell": once(tmp_path, f'rm -rf "$PWD"; {then}')}
    project.script("Add", **{stage: [{**step, "write": {"lane1.txt": "a\n"}} if stage == "build" else step]})
    project.run("Add a flag")
    assert project.git("diff", "--name-status", "main~", "main") == "A\tlane1.txt"
    assert len(project.requests(stage)) == 2


def test_a_task_whose_git_command_is_killed_is_done_again(project, tmp_path):
    project.create()
    killed = f'case " $* " in *" write-tree "*) {once(tmp_path, "kill -9 $$")};; esac'
    repos.script(tmp_path / "bin/git", f'{killed}\nexec {shutil.which("git")} "$@"')
    project.run("Add a flag")
    assert (project.states(), (tmp_path / "once").exists()) == (["landed"], True)


def test_an_agent_that_always_deletes_its_worktree_blocks_its_lane(project):
    project.create()
    project.script("Add", build=[{"shell": 'rm -rf "$PWD"'}])
    project.run("Add a flag", code=1)
    assert "is gone" in project.lane()["reason"]


def test_repairing_a_half_made_worktree_saves_no_copied_file(project, monkeypatch):
    project.create(checks={"copy": [".env"]})
    (project.root / ".env").write_text("SHOP_TOKEN=not-for-git-1234\n")
    project.script("Add", build=[{"write": {"a.txt": "a\n"}}], test=[ask("Which?", "A", "B"), {}])
    project.run("Add a flag", code=3)
    project.relay("answer", "D1", 1)
    next(project.home.glob("*/worktrees/lane-1/a.txt")).unlink()
    with monkeypatch.context() as patched:
        patched.setattr(Folder, "check_out_with_submodules", lambda *_: (project.root / "nothing").stat())
        project.run(code=1)
    project.relay("retry", 1)
    project.run()
    assert project.git("log", "--all", "--format=%h", "--", ".env") == ""


def test_scratch_folders_of_a_dead_process_are_removed_and_those_of_a_living_one_stay(project):
    project.create().run("Add a flag")
    folders = [next(project.home.glob("*/worktrees")), project.root / ".git", project.root / ".git/relay"]
    subprocess.run([sys.executable, "-c", DIES_WITH_SCRATCHES, *folders], check=True)
    assert all(list(folder.glob("*.tmp")) for folder in folders)
    with disk.scratch(folders[0] / "x") as in_use:
        in_use.touch()
        project.run()
        assert [path for folder in folders for path in folder.glob("*.tmp")] == [in_use]


def test_a_talk_that_a_crash_cut_short_leaves_no_worktree(project):
    project.create(agents=knowing_relay(project))
    project.script("Add", plan=[ask("Which?", "A", "B")], readback={"hm": {"shell": "kill -9 $RELAY", "exit": 0}})
    project.run("Add a flag", code=3)
    assert project.spawn("answer", "D1", "--say", "hm").wait(90) == -9
    assert "talk-" in project.git("worktree", "list")
    project.run(code=3)
    assert "talk-" not in project.git("worktree", "list")
    assert not list(project.home.rglob("talk-*"))


def test_a_fault_in_the_train_blocks_a_lane_only_if_it_is_relays_own_and_that_lane_causes_it(project, monkeypatch):
    project.create(people=PEOPLE, owners={"review": "always"})
    project.run("One", "Two", code=3)
    project.relay("review", "R1", "--approve")
    onto = train.onto

    def run_with(error, code):
        def faulty(repo, lane, *more, **options):
            if lane.number == 2:
                raise error
            return onto(repo, lane, *more, **options)

        monkeypatch.setattr(train, "onto", faulty)
        project.run(code=code)
        return project.states()

    assert run_with(OSError(errno.EMFILE, "Too many open files"), code=3) == ["waiting", "waiting"]
    assert run_with(KeyError("odd"), code=1) == ["landed", "blocked"]
    assert "KeyError('odd')" in project.lane(2)["reason"]


def test_a_run_that_kills_five_runners_blocks_its_lane_until_a_retry(project, tmp_path):
    project.create(agents=knowing_relay(project))
    project.script("Add", plan=[{"shell": f"[ -e {tmp_path}/mended ] || kill -9 $RELAY", **ask("Which?", "A", "B")}])
    project.relay("add", "Add a flag")
    assert [project.spawn("run").wait(90) for _ in range(5)] == [-9] * 5
    project.run(code=1)
    assert "5 runners in a row" in project.lane()["reason"]
    project.relay("retry", 1)
    assert project.spawn("run").wait(90) == -9
    (tmp_path / "mended").touch()
    project.run(code=3)
    assert len(project.hand()) == 1


def test_a_run_that_kills_three_workers_blocks_its_lane(project):
    project.create().relay("add", "Add a flag")
    app = project.open().app

    def lose_a_worker():
        [task] = app.views.due(time.time())
        key = app.do(RELAY, workers.queue, task, 1, epoch=0, room=1)
        app.do(RELAY, workers.claim, key, RunClaimed(worker="one", host="laptop", process="a"))
        app.do(RELAY, workers.take_back, app.snapshots.get(Run, key))
        return project.lane()["state"] == "blocked"

    app.follower.catch_up()
    assert [lose_a_worker() for _ in range(3)] == [False, False, True]
    assert "3 workers in a row" in project.lane()["reason"]
