"""What befalls a run: a kill from outside, a deleted worktree, a fault of Relay's own."""

import errno
import shutil

import pytest

from relay_events.git import worktree
from relay_events.runner.landing import train
from tests.support import repos
from tests.support.machines import Team, kill
from tests.support.project import PEOPLE, ask, until


def once(tmp_path, line):
    return f"[ -e {tmp_path}/once ] || {{ touch {tmp_path}/once; {line}; }}"


def test_a_killed_agent_gets_one_more_try(project, tmp_path):
    project.create()
    project.script("Once", build=[{"write": {"a.txt": "a\n"}, "shell": once(tmp_path, "kill -9 $PPID")}])
    project.script("Always", build=[{"shell": "kill -9 $PPID"}])
    project.run("Once", "Always", code=1)
    assert project.states() == ["landed", "blocked"]
    assert "killed twice" in project.lane(2)["reason"]
    assert len(project.requests("build", 1)) == len(project.requests("build", 2)) == 2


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
        patched.setattr(worktree, "_check_out", lambda *_: (project.root / "nothing").stat())
        project.run(code=1)
    project.relay("retry", 1)
    project.run()
    assert project.git("log", "--all", "--format=%h", "--", ".env") == ""


def test_a_talk_that_a_crash_cut_short_leaves_no_worktree(project):
    command = ["sh", "-c", 'RELAY=$PPID exec "$0" "$@"', *project.agent()["command"]]
    project.create(agents={"default": {"use": "command", "command": command}})
    project.script("Add", build=[ask("Which?", "A", "B")], readback={"hm": {"shell": "kill -9 $RELAY", "exit": 0}})
    project.run("Add a flag", code=3)
    assert project.spawn("answer", "D1", "--say", "hm").wait(90) == -9
    assert "talk-" in project.git("worktree", "list")
    project.run(code=3)
    assert "talk-" not in project.git("worktree", "list")
    assert not list(project.home.rglob("talk-*"))


def break_train(project, monkeypatch, error):
    """Three lanes stand ready, and placing the last of them raises."""
    project.create(people=PEOPLE, owners={"review": "always"})
    project.run("One", "Two", "Three", code=3)
    project.relay("review", "R1", "--approve")
    onto = train.onto

    def faulty(repo, lane, *more, **options):
        if lane.number == 3:
            raise error
        return onto(repo, lane, *more, **options)

    monkeypatch.setattr(train, "onto", faulty)


def test_a_fault_of_relays_own_in_the_train_blocks_only_the_lane_that_causes_it(project, monkeypatch):
    break_train(project, monkeypatch, KeyError("odd"))
    project.run(code=1)
    assert project.states() == ["landed", "landed", "blocked"]
    assert "KeyError('odd')" in project.lane(3)["reason"]


def test_a_fault_of_the_machine_in_the_train_blocks_nobody(project, monkeypatch):
    with monkeypatch.context() as patched:
        break_train(project, patched, OSError(errno.EMFILE, "Too many open files"))
        project.run(code=3)
    assert project.states() == ["waiting"] * 3
    project.run()
    assert project.states() == ["landed"] * 3


def test_a_run_that_kills_five_runners_blocks_its_lane_until_a_retry(project, tmp_path):
    command = ["sh", "-c", 'RELAY=$PPID exec "$0" "$@"', *project.agent()["command"]]
    project.create(agents={"default": {"use": "command", "command": command}})
    project.script("Add", build=[{"shell": f"[ -e {tmp_path}/mended ] || kill -9 $RELAY", "write": {"a.txt": "a\n"}}])
    project.relay("add", "Add a flag")
    assert [project.spawn("run").wait(90) for _ in range(5)] == [-9] * 5
    project.run(code=1)
    assert "5 runners in a row" in project.lane()["reason"]
    project.relay("retry", 1)
    assert project.spawn("run").wait(90) == -9
    (tmp_path / "mended").touch()
    project.run()
    assert project.states() == ["landed"]


def test_a_run_that_kills_three_workers_blocks_its_lane(project, nats_url):
    team = Team(project, nats_url, silence=2, workers={"enabled": True})
    project.script("Add", build=[{"hang": True}])
    team.serve("server")
    project.relay("add", "Add a flag")
    for count in (1, 2, 3):
        worker = team.worker("one")
        until(lambda count=count: len(project.requests("build")) >= count)
        kill(worker)
    team.worker("one")
    assert "3 workers in a row" in team.lane_is(state="blocked")["reason"]
    assert len(project.requests("build")) == 3
