"""Subscribers and readers, on a server that deploy/nats sets up."""

import asyncio
import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import nats
import pytest

from relay_events.log.opening import open_journal
from tests.support import repos
from tests.support.machines import says
from tests.support.nats import GuardedServer, ask, published
from tests.support.project import PEOPLE, toml, until
from tests.support.project import ask as question

MANUAL = Path(__file__).parents[2] / "docs" / "log.md"
[EXAMPLE] = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S)
ASKS = question("Which colour?", "Red", "Blue")


@pytest.fixture
def server(project, tmp_path):
    project.settings["project"] = "shop"
    with GuardedServer(tmp_path / "nats", "shop", "api") as server:
        os.environ["RELAY_STORE"] = server.store()
        yield server
        project.close()
        del os.environ["RELAY_STORE"]


def as_admin(server, verb, stream, body=None):
    with closing(open_journal(server.folder / "admin", server.store("admin"), "shop")) as journal:
        return ask(journal, verb, body, stream)


def all_is_published(project, server):
    found = [(seq, event["position"], event["data"]) for seq, _, event in published(server.store("subscriber"), "shop")]
    return found == [(event["position"], event["position"], event["data"]) for event in project.events()]


@contextmanager
def following(server, position):
    """What the manual's example prints."""
    command = [sys.executable, "-c", EXAMPLE, server.store("subscriber"), "shop", str(position)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        try:
            yield follower.stdout
        finally:
            follower.kill()


def test_the_manuals_example_follows_events_from_a_position_on(project, server):
    assert len([line for line in EXAMPLE.splitlines() if line]) <= 10
    project.create()
    with project.serving():
        until(lambda: published(server.store("subscriber"), "shop"))
        with following(server, 0) as from_the_start, following(server, 2) as from_the_second:
            assert from_the_start.readline().startswith("1 ")
            project.relay("add", "Add a flag", "--backlog")
            wanted = [f"{e['position']} {e['type']} {e['lanes']}\n" for e in project.events()[1:]]
            for lines in (from_the_start, from_the_second):
                assert [lines.readline() for _ in wanted] == wanted


def test_no_transcript_is_published_and_a_deleted_stream_comes_back(project, server):
    project.create().script("Add", plan=[{**ASKS, "print": "Only in the transcript"}])
    project.relay("add", "Add a flag")
    with project.serving() as process:
        says(process, "Which colour?")
        until(lambda: project.events()[-1]["type"] == "log.signed" and all_is_published(project, server))
        assert as_admin(server, "STREAM.DELETE", "RELAY_EVENTS_shop")["success"]
        until(lambda: all_is_published(project, server))
    assert all_is_published(project, server)
    assert "Only in the transcript" in project.relay("transcript", 1).out
    assert "Only in the transcript" not in str(published(server.store("subscriber"), "shop"))
    assert "Violation" not in (server.folder / "nats-server.log").read_text()


def test_with_permissions_from_before_lanes_go_on_and_the_upgrade_publishes_their_history(project, server):
    today = (file := server.folder / "permissions.conf").read_text()
    file.write_text(re.sub(r'(?m)^ *"\$JS.*RELAY_EVENTS_.*\n', "", today))
    server.restart()
    project.create().script("Add", plan=[ASKS])
    project.relay("add", "Add a flag")
    with project.serving() as process:
        says(process, "Which colour?")
        says(process, "Events are not published")
        assert process.err.read_text().count("Events are not published") == 1
        assert "deploy/nats" in process.err.read_text()
        file.write_text(today)
        server.restart()
        says(process, "Events are published again")
    assert all_is_published(project, server)


@pytest.mark.parametrize("user", ["subscriber", "reader"])
def test_neither_login_can_change_or_overhear_anything(project, server, user):
    project.create().run()
    project.open().journal.evidence.put(b"output")
    streams = ["RELAY_LOG_shop", "OBJ_RELAY_EVIDENCE_shop", "RELAY_EVENTS_shop", "RELAY_EVENTS_api"]
    as_admin(server, "STREAM.CREATE", streams[3], {"name": streams[3], "subjects": ["relay.api.events.>"]})
    targets = ["relay.shop.log", "relay.shop.events.a.b", "relay.api.events.a.b", "$O.RELAY_EVIDENCE_shop.C.a"]
    targets += [f"$JS.API.STREAM.{verb}.{name}" for verb in ("PURGE", "DELETE") for name in streams]
    own, other = streams[2::-2] if user == "subscriber" else streams[:3:2]

    def contents():
        states = (as_admin(server, "STREAM.INFO", name)["state"] for name in streams)
        return [(state["messages"], state["last_seq"]) for state in states]

    async def try_everything():
        async with await nats.connect(server.store(user)) as client:
            replies = await client.subscribe("_INBOX.>")
            await client.flush()
            await asyncio.to_thread(contents)
            await client.publish(f"$JS.API.STREAM.MSG.GET.{other}", b'{"seq": 1}', "_INBOX.other")
            await client.request(f"$JS.API.STREAM.INFO.{own}", timeout=30)
            assert replies.pending_msgs == 1
            for target in targets:
                pushing = {"stream_name": own, "config": {"deliver_subject": target, "idle_heartbeat": 10**8}}
                await client.publish(target, b"{}")
                await client.publish(f"$JS.API.STREAM.INFO.{own}", reply=target)
                await client.publish(f"$JS.API.CONSUMER.CREATE.{own}", json.dumps(pushing).encode(), "_INBOX.a")
            await client.request(f"$JS.API.STREAM.INFO.{own}", timeout=30)
            with suppress(TimeoutError):  # Nothing is to come, but a heartbeat would take a tenth of a second.
                await (await client.subscribe("_INBOX.nothing")).next_msg(0.3)

    before = contents()
    asyncio.run(try_everything())
    assert contents() == before


def test_a_reader_on_a_fresh_machine_sees_all_and_every_change_is_refused(project, server, tmp_path):
    project.create(people=PEOPLE)
    project.script("Paint", build=[ASKS, {"write": {"paint.txt": "$ANSWER\n"}}])
    project.script("Size", plan=[question("Which size?", "Small", "Large")])
    project.run("Paint it", code=3)
    project.relay("answer", "D1", 2)
    project.run("Size it", code=3)
    line = "paint.txt:1"
    reads = [("lanes",), ("hand", "--all"), ("decisions", "--search", "colour"), ("why", line, "--evidence")]
    reads += [("lane", 1, "--evidence"), ("transcript", 1), ("log",), ("audit", "replay"), ("audit", "verify")]
    wanted, head = [project.relay(*each, "--json").out for each in reads], project.events()[-1]
    transcript = project.events("run.finished")[0]["data"]["transcript"]
    clone = repos.clone(project.root, tmp_path / "auditor", "lead@example.com")

    with patch.dict(os.environ, RELAY_STORE=server.store("reader"), RELAY_HOME=str(tmp_path / "fresh")):
        assert [project.relay(*each, "--json", cwd=clone).out for each in reads] == wanted
        assert "login may only read" in project.relay("doctor", cwd=clone, code=None).out
        project.relay("audit", "export", tmp_path / "bundle", cwd=clone)
        project.relay("audit", "verify", tmp_path / "bundle", cwd=clone)
        writes = [("add", "More"), ("answer", "D2", 1), ("cancel", 2), ("run",), ("audit", "erase", transcript)]
        for each in [*writes, ("audit", "signoff", "HEAD~..HEAD", "--meaning", "Fine", "--yes")]:
            assert json.loads(project.relay(*each, "--json", cwd=clone, code=2).out)["error"]["code"] == "read_only"
        repos.write(
            clone,
            {"relay.toml": toml({**project.settings, "workers": {"enabled": True}, "land": {"remote": "origin"}})},
        )
        for each in [("serve", "--port", "0"), ("worker",)]:
            assert "may only read" in project.relay(*each, cwd=clone, code=2).err
    assert project.events()[-1] == head
    assert "login may only read" not in project.relay("doctor", code=None).out
