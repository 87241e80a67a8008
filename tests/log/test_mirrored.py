"""NATS and the mirror going wrong."""

import os
import shutil
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from nats.js.errors import APIError

from relay_events.errors import RelayError
from relay_events.log.commit import parse
from relay_events.log.nats import link, streams
from relay_events.log.nats import store as jetstream
from relay_events.log.nats.client import PromptClient
from tests.log.sample import add, event_log, fails, filled, note
from tests.support.nats import NatsCluster, NatsServer, ask
from tests.support.project import until


@contextmanager
def writing(journals):
    """Each journal appends without a break, trying again under the same key. Gives what was acknowledged."""
    acknowledged, stop = {}, threading.Event()

    def write(journal):
        log, number = event_log(journal), 0
        while not stop.is_set():
            key = f"{id(journal)}-{number}"
            try:
                acknowledged[key] = add(log, key=key)
                number += 1
            except RelayError as error:
                if error.code not in ("store_unreachable", "outcome_unknown"):
                    raise

    def progress():
        goal = len(acknowledged) + 15
        until(lambda: len(acknowledged) >= goal or any(writer.done() and writer.result() for writer in writers))

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, journal) for journal in journals]
        try:
            yield acknowledged, progress
        finally:
            stop.set()


def assert_each_stored_once(acknowledged, reader):
    reader.sync()
    commits = [parse(raw) for raw in reader.commits()]
    stored = {commit.key: commit.head for commit in commits}
    assert len(stored) == len(commits)
    assert acknowledged.items() <= stored.items()


def test_killing_the_server_in_mid_write_loses_and_doubles_nothing(server, opened):
    with writing([opened(server.url, name) for name in "ab"]) as (acknowledged, progress):
        for _ in range(3):
            progress()
            server.restart()
        progress()
    assert_each_stored_once(acknowledged, opened(server.url, "c"))


def test_killing_a_clusters_leader_loses_and_doubles_nothing(tmp_path, opened):
    with NatsCluster(tmp_path / "cluster") as cluster:
        reader = opened(cluster.url, "c")
        with writing([opened(cluster.url, name) for name in "ab"]) as (acknowledged, progress):
            progress()
            cluster.leader(reader).kill()
            progress()
        assert_each_stored_once(acknowledged, reader)


def test_a_lost_acknowledgement_is_a_success(nats_url, opened, monkeypatch):
    request, journal, lost = PromptClient.request, opened(nats_url), []

    async def unacknowledged(client, subject, *args, **kwargs):
        reply = await request(client, subject, *args, **kwargs)
        if subject == journal.connection.address.subject and not lost:
            lost.append(reply)
            raise TimeoutError
        return reply

    monkeypatch.setattr(PromptClient, "request", unacknowledged)
    assert event_log(journal).append([note()], journal.sync(), None).seq == 1
    assert len(list(journal.source())) == len(lost) == 1


def test_a_write_to_a_frozen_server_has_an_unknown_outcome_and_its_key_settles_it(server, opened, monkeypatch):
    monkeypatch.setattr(jetstream, "APPEND_SECONDS", 0)
    log = event_log(opened(server.url))
    add(log)
    head = log.journal.sync()
    server.process.send_signal(signal.SIGSTOP)
    os.waitpid(server.process.pid, os.WUNTRACED)  # Its threads may go on for a moment after the signal.
    with fails("outcome_unknown"):
        log.append([note("late")], head, "late")
    server.process.send_signal(signal.SIGCONT)
    assert add(log, key="late").seq == log.journal.sync().seq == 2


def test_while_nats_is_down_the_mirror_is_read_and_waiting_goes_on(server, opened):
    journal = opened(server.url)
    head = add(event_log(journal), key="k")
    name = journal.evidence.put(b"output")
    server.kill()

    for each in (journal, opened(server.url)):
        with fails("store_unreachable"):
            each.sync()
        with fails("store_unreachable"):
            event_log(each).append([note("x")], head, None)
        assert each.head() == each.find("k").head == each.wait(1, 0.1) == head
        assert each.evidence.get(name) == b"output"

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(journal.wait, 1, 60)
        server.start()
        assert add(event_log(opened(server.url, "b"))) == waiting.result()


def test_a_node_that_keeps_its_clients_and_serves_none_is_left_for_another(server, tmp_path, opened, monkeypatch):
    monkeypatch.setattr(link, "SILENT_SECONDS", 0.2)
    server.kill()
    with NatsServer(tmp_path / "cut off", options=[]) as cut_off:
        journal = opened(f"{cut_off.url},{server.url}")
        assert journal.connection.run(journal.connection.client()).connected_url.port == cut_off.port
        server.start()
        assert add(event_log(journal)).seq == 1


@pytest.mark.parametrize(("cause", "code"), [("peer offline", None), ("insufficient storage", "store_refused")])
def test_a_cluster_that_lacks_a_peer_is_asked_again_but_not_one_that_lacks_storage(nats_url, opened, cause, code):
    error = APIError(code=400, err_code=10005, description=f"no suitable peers for placement, {cause}")
    refusal = opened(nats_url).connection.refusal(error)
    assert (refusal and refusal.code) == code


def test_a_server_without_jetstream_is_named(tmp_path, opened, monkeypatch):
    monkeypatch.setattr("relay_events.log.nats.connection.PATIENCE_SECONDS", 1)
    with NatsServer(tmp_path / "nats", options=[]) as plain, pytest.raises(RelayError, match="with JetStream"):
        opened(plain.url).sync()


@pytest.mark.parametrize(
    "replacement",
    [lambda own: [], lambda own: own[:2], lambda own: filled(3), lambda own: filled(30)],
    ids=["gone", "lost its tail", "another log", "a longer log"],
)
def test_a_stream_that_disagrees_stops_relay_and_the_mirror_is_kept(server, opened, replacement):
    journal, lines = opened(server.url), filled(3)
    head = journal.restore(lines)
    server.kill()
    shutil.rmtree(server.folder)
    server.start()
    opened(server.url, "b").restore(found := replacement(lines))

    with fails("log_diverged"):
        event_log(journal).append([note("x")], head, None)
    with fails("log_diverged"):
        journal.sync()
    assert list(journal.commits()) == lines
    assert list(journal.source()) == found


def test_a_lost_tail_is_put_back_from_a_mirror(nats_url, opened):
    journal, lines = opened(nats_url), filled(4)
    head = journal.restore(lines)
    ask(journal, "STREAM.DELETE")
    opened(nats_url, "b").restore(lines[:2])
    assert journal.restore(journal.commits()) == head
    assert list(journal.source()) == lines


@pytest.mark.parametrize(
    "change", [{"max_msgs": 1000}, {"max_age": 10**15}, {"max_bytes": 10**8, "discard": "old"}, {"max_msg_size": 900}]
)
def test_a_stream_that_could_forget_is_refused(nats_url, opened, change):
    journal = opened(nats_url)
    add(event_log(journal))
    ask(journal, "STREAM.UPDATE", ask(journal, "STREAM.INFO")["config"] | change)
    with fails("unsafe_stream", next(iter(change))):
        opened(nats_url).sync()


def test_a_removed_commit_stops_sync_and_shows_in_the_source(nats_url, opened):
    journal, lines = opened(nats_url), filled(30)
    settings = streams.settings(journal.connection.address, 1).as_dict() | {"deny_delete": False}
    ask(journal, "STREAM.CREATE", settings)
    for line in lines:
        journal.connection.call(lambda client, line=line: client.request(settings["subjects"][0], line))
    ask(journal, "STREAM.MSG.DELETE", {"seq": 20})
    ask(journal, "STREAM.UPDATE", settings | {"deny_delete": True})
    with fails("log_diverged", "1 of its 30"):
        journal.sync()
    assert list(journal.source()) == lines[:19] + lines[20:]
    assert list(journal.source(18)) == lines[18:19] + lines[20:]


def test_a_full_stream_is_named(nats_url, opened):
    log = event_log(opened(nats_url))
    add(log)
    ask(log.journal, "STREAM.UPDATE", ask(log.journal, "STREAM.INFO")["config"] | {"max_bytes": 2000})
    with fails("store_full"):
        add(log, "x" * 1500)


def overwrite(mirror):
    mirror.write_bytes(b"rubbish" * 1000)


def alter(mirror):
    with closing(sqlite3.connect(mirror)) as db, db:
        db.execute("UPDATE commits SET raw = replace(raw, 'hello', 'jello') WHERE seq = 2")


@pytest.mark.parametrize("damage", [overwrite, alter])
def test_a_corrupt_mirror_is_set_aside_and_rebuilt(nats_url, opened, damage):
    first, lines = opened(nats_url), filled(3)
    head = first.restore(lines)
    first.close()
    damage(first.folder / "mirror.sqlite")

    journal = opened(nats_url)
    assert journal.sync() == head
    assert list(journal.commits()) == lines
    assert list(journal.folder.glob("mirror.sqlite.damaged-*"))


@pytest.mark.parametrize("delete", [shutil.rmtree, lambda folder: (folder / "mirror.sqlite").unlink()])
def test_a_mirror_deleted_while_in_use_is_rebuilt(nats_url, opened, delete):
    one, two = opened(nats_url), opened(nats_url)
    add(event_log(one), key="k")
    two.sync()
    delete(one.folder)
    assert one.find("k").seq == 1
    assert add(event_log(two)).seq == one.head().seq == 2
