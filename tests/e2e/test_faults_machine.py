"""What befalls the machine: a full disk, a lost mirror or tail, stale locks, a clock that jumps, odd file names."""

import os
import re
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from relay_events.runner.room import shortage
from tests.support.machines import says
from tests.support.nats import NatsServer
from tests.support.project import PEOPLE, ask, until
from tests.support.small_disk import MEGABYTES, small_disk

ASKS = ask("Which?", "Red", "Blue")


def fills_the_disk(project):
    filled = project.stage / "filled"
    return f"[ -e {filled} ] || {{ head -c {MEGABYTES + 1}M /dev/zero > {project.home}/filler; touch {filled}; }}"


def land_on_a_small_disk(project):
    """Run a lane, free the disk once Relay asks for that, and return the log."""

    def output(process):
        assert process.wait(90) == 0, process.out.read_text() + process.err.read_text()
        return process.out.read_text()

    with small_disk(project) as home:
        run = says(project.spawn("run", "Add a flag"), "space")
        (home / "filler").unlink()
        output(run)
        assert project.git("log", "--format=%s").splitlines() == ["Add a flag", "Start"]
        output(project.spawn("audit", "verify"))
        return output(project.spawn("log", "--json"))


@pytest.mark.parametrize(("store", "stage"), [("local", "plan"), ("nats", "build")], indirect=["store"])
def test_a_full_disk_is_sat_out(project, store, stage):
    step = {"shell": fills_the_disk(project), "write": {"a.txt": "a\n"} if stage == "build" else {}}
    project.create(store=store).script("Add", **{stage: [step]})
    land_on_a_small_disk(project)


def test_an_agent_that_lacks_room_is_run_again(project):
    once = f"[ -e {project.stage}/filled ] || {{ {fills_the_disk(project)}; exit 1; }}"
    command = ["sh", "-c", f'{once}; exec "$0" "$@"', *project.agent()["command"]]
    project.create(agents={"default": {"use": "command", "command": command}})
    assert "crashed" not in land_on_a_small_disk(project)


def test_tests_that_lack_room_have_not_failed(project):
    project.create({"checks/room.sh": f"{fills_the_disk(project)}; echo x > room"})
    assert set(re.findall(r'"exit_code": ?(\d+)', land_on_a_small_disk(project))) == {"0"}


def test_a_run_that_only_speaks_of_a_full_disk_has_failed_by_itself(tmp_path):
    assert shortage(tmp_path / "lane-1", b"No space left on device") is None


@pytest.mark.parametrize("corrupt", [True, False], ids=["corrupt", "deleted"])
def test_a_server_outlives_its_mirror_and_its_views(project, nats_url, corrupt):
    project.create(store=nats_url).script("Add", plan=[{"await": "go"}], build=[ASKS])
    with project.serving() as server:
        project.relay("add", "Add a flag")
        until(project.requests)
        mirror, views = (list(project.home.rglob(files)) for files in ("mirror.sqlite*", "views-*.db*"))
        assert mirror and views
        for path in mirror + views:
            if not corrupt:
                path.unlink()
            elif not path.name.endswith("-shm"):
                with path.open("r+b") as file:
                    file.write(b"\xa5" * path.stat().st_size)
        project.release("go")
        says(server, "Which?")
    assert [card["id"] for card in project.hand()] == ["D1"]
    project.relay("audit", "verify")


def test_a_tail_that_nats_lost_lands_nothing_twice_and_shows_in_the_audit(project, tmp_path):
    """Every mirror is lost too, so nothing but git knows that the lane has landed."""
    with NatsServer(tmp_path / "nats") as nats:
        project.create(store=nats.url, people=PEOPLE, owners={"review": "always"})
        project.run("Add a flag", code=3)
        nats.kill()
        shutil.copytree(nats.folder, tmp_path / "earlier")
        nats.start()
        project.relay("review", "R1", "--approve")
        project.run()
        nats.kill()
        shutil.rmtree(nats.folder)
        (tmp_path / "earlier").rename(nats.folder)
        nats.start()
        assert project.json("add", "Another", code=1)["error"]["code"] == "log_diverged"

        shutil.rmtree(project.home)
        project.relay("review", "R1", "--approve")
        project.run()
        assert project.git("log", "--format=%s").splitlines() == ["Add a flag", "Start"]
        assert project.git("rev-parse", "main")[:7] in project.relay("audit", "verify", code=1).out


def test_a_stale_lock_is_removed_if_it_is_relays_and_waited_for_if_it_is_not(project):
    lock = "index.lock"
    project.create()
    for name in (lock, "refs/heads/relay/1-add-a-flag.lock"):
        (project.root / ".git" / name).parent.mkdir(exist_ok=True)
        (project.root / ".git" / name).touch()
    project.run("Add a flag", code=3)
    assert lock in project.lane()["reason"]
    (project.root / ".git" / lock).unlink()
    project.run()
    assert project.states() == ["landed"]


def test_a_run_that_follows_a_server_ends_although_clearing_up_keeps_failing(project):
    project.create()
    project.relay("add", "Add a flag", "--backlog")
    project.relay("cancel", 1)
    stranger = project.open().folder / "worktrees/lane-1"
    stranger.mkdir(parents=True)
    (stranger / "mine.txt").touch()
    with project.serving():
        assert project.spawn("run").wait(60) == 0
    assert (stranger / "mine.txt").exists()


class Clock:
    shift = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.shift


@contextmanager
def running(project, clock):
    stop, relay = threading.Event(), project.open(clock=clock)
    with ThreadPoolExecutor(1) as thread:
        work = thread.submit(relay.runner.leader.work, stop, until_idle=False)
        try:
            yield
        finally:
            stop.set()
        work.result()


def jump_in_mid_run(project, clock, days):
    """Move the clock while the second lane's agent runs, and wait until that has asked too."""
    until(lambda: project.requests("plan", 2))
    clock.shift = timedelta(days=days)
    project.release("go")
    until(lambda: len(project.events("decision.raised")) == 2)


@pytest.fixture
def asked(project):
    """One lane has asked, and a slow one is yet to start."""
    project.create().script("Asks", plan=[ASKS])
    project.script("Slow", plan=[{"await": "go", **ASKS}])
    project.run("Asks", code=3)
    project.relay("add", "Slow")
    return project


@pytest.mark.parametrize("days", [-400, 400])
def test_a_jump_of_the_clock_ends_no_run_answers_nothing_and_holds_up_no_answer(asked, days):
    asked.configure(undo_seconds=1)
    with running(asked, clock := Clock()):
        jump_in_mid_run(asked, clock, days)
        assert (len(asked.hand()), len(asked.requests())) == (2, 2)
        asked.relay("answer", "D1", 2)
        [_, again] = until(lambda: len(seen := asked.requests("plan", 1)) == 2 and seen)
    assert [answer["text"] for answer in again["answers"]] == ["Blue"]
    asked.relay("audit", "verify")


def test_a_jump_forward_leaves_an_answer_its_undo_window(asked):
    asked.configure(undo_seconds=600)
    asked.relay("answer", "D1", 1)
    with running(asked, clock := Clock()):
        jump_in_mid_run(asked, clock, days=1)
        asked.relay("undo", "D1")
    assert asked.events("decision.released") == []


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system takes only UTF-8 names")
def test_file_names_that_are_not_utf8_pass_every_gate_and_replay(project):
    project.create({"CODEOWNERS": "/db/ @acme/payments\n"}, people=PEOPLE)
    write = r"mkdir db; echo 'DROP TABLE carts;' > db/caf$(printf '\351').sql; echo 'x = 1' > $(printf '\377').py"
    project.script("Add", build=[{"shell": write + r"; echo 'SELECT 1;' > db/caf$(printf '\350').sql"}])
    project.run("Add odd files", code=3)
    project.relay("show", "D1")
    project.relay("answer", "D1", 1, "--confirm", "carts")
    project.run(code=3)
    assert project.hand()[0]["items"][0]["files"] == [r"db/caf\udce8.sql", r"db/caf\udce9.sql"]
    project.relay("review", "R1", "--approve", "--as", "payments")
    project.run()

    assert (project.root / os.fsdecode(b"db/caf\xe9.sql")).read_text() == "DROP TABLE carts;\n"
    assert project.json("why", os.fsdecode(b"\xff.py:1"))["lane"] == 1
    live = project.lane()
    project.relay("audit", "rebuild")
    assert project.lane() == live
    assert project.json("audit", "replay")["lanes"][0]["state"] == "landed"
    project.relay("audit", "verify")
