"""What holds on both stores."""

import json
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
from eventsourcing.persistence import IntegrityError

from relay_events.errors import Refused, RelayError
from relay_events.log.commit import EMPTY, MAX_BYTES, parse
from relay_events.log.nats import streams
from relay_events.log.nats.store import FEW
from relay_events.log.recorder import Recorder
from relay_events.log.sqlite import store as sqlite_store
from tests.log.sample import add, event_log, filled, note, race


def test_a_new_log_is_empty(journal):
    assert (journal.head(), journal.sync(), journal.log_id(), journal.find("k")) == (EMPTY, EMPTY, None, None)
    assert list(journal.commits()) == list(journal.source()) == []


def test_commits_form_a_chain_that_needs_no_relay_to_check(journal, other):
    log = event_log(journal)
    first = log.append([note("a"), note("b"), note("a", 2)], EMPTY, "one")
    second = log.append([note("b", 2)], first, None)

    assert other.sync() == second == journal.head()
    one, two = other.commits()
    assert [json.loads(one)["prev"], json.loads(two)["prev"]] == ["0" * 64, sha256(one).hexdigest()]
    assert second == (2, sha256(two).hexdigest(), 4)
    assert other.log_id() == json.loads(one)["id"]
    assert other.find("one").head == first
    assert list(other.source(1)) == list(other.commits(1)) == [two]
    assert event_log(other).repository.get("a", projector_func=lambda _, all_: list(all_)) == [note("a"), note("a", 2)]


def test_a_command_that_read_an_old_head_is_refused_whatever_it_writes(journal, other):
    add(event_log(journal))
    head = other.sync()
    add(event_log(journal))
    with pytest.raises(IntegrityError):
        event_log(other).append([note("unrelated")], head, None)
    assert other.sync().seq == 2


def test_a_head_from_another_log_is_refused(journal):
    head = add(event_log(journal))
    with pytest.raises(IntegrityError):
        event_log(journal).append([note("x")], head._replace(hash="f" * 64), None)


def test_the_size_limit_is_exact(journal, other):
    log = event_log(journal)
    add(log, "")
    room = MAX_BYTES - len(next(journal.commits()))
    with pytest.raises(Refused, match="limit is 1,000,000"):
        add(log, "x" * (room + 1))
    add(log, "x" * room)
    assert other.sync().seq == 2
    assert len(next(other.commits(1))) == MAX_BYTES


def test_a_long_log_is_read_in_pages_and_may_be_written_meanwhile(journal, other, monkeypatch):
    monkeypatch.setattr(streams, "PULL_MESSAGES", 2 * FEW)
    monkeypatch.setattr(sqlite_store, "PAGE_BYTES", 10_000)
    lines = filled(5 * FEW)
    journal.restore(lines)
    other.sync()
    reading = other.commits()
    first = next(reading)
    add(event_log(other))
    assert [first, *reading] == lines
    assert list(journal.source())[:-1] == lines


def test_large_commits_are_all_read(journal, other):
    lines = filled(FEW + 2, "x" * (streams.PULL_BYTES // FEW))
    journal.restore(lines)
    assert other.sync().seq == len(lines)
    assert list(other.commits()) == lines


def test_waiting_ends_when_anyone_appends(journal, other):
    with ThreadPoolExecutor() as pool:
        for seq, writer in enumerate([other, journal, other]):
            assert journal.wait(seq, 0.05).seq == seq
            waiting = pool.submit(journal.wait, seq, 60)
            head = add(event_log(writer))
            assert waiting.result(30) == head


def test_threads_share_one_journal(journal):
    log = event_log(journal)

    def write_and_read(number):
        head = add(log, key=f"k{number // 2}")
        read = Recorder(journal).select_notifications(start=1, limit=head.position)
        assert [each.id for each in read] == list(range(1, head.position + 1))
        return head

    with ThreadPoolExecutor(6) as pool:
        heads = list(pool.map(write_and_read, range(60)))
    assert sorted({head.seq for head in heads}) == list(range(1, 31))


def test_racing_processes_get_gapless_numbers(store, project, tmp_path, opened):
    folders = [tmp_path / ("a" if store == "local" else machine) for machine in "aaabb"]
    forking = multiprocessing.get_context("forkserver")
    start = forking.Barrier(len(folders))
    writers = [
        forking.Process(target=race, args=(folder, store, project, f"w{number}", start), daemon=True)
        for number, folder in enumerate(folders)
    ]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 5

    journal = opened(store)
    journal.sync()
    commits = [parse(raw) for raw in journal.commits()]
    assert [commit.events[0]["stream"] for commit in commits] == [f"note:{number}" for number in range(1, 51)]
    assert len({commit.key for commit in commits}) == 50


def test_a_log_moves_between_stores_byte_for_byte(opened, nats_url):
    local, remote, back = opened("local"), opened(nats_url), opened("local", "b")
    for text in ("plain", "näive \u2028 行\n", "caf\udce9"):
        add(event_log(local), text, key=text)
    assert remote.sync() == EMPTY
    remote.restore(line + b"\n" for line in local.commits())
    back.restore(remote.source())
    assert list(local.source()) == list(remote.source()) == list(back.source())
    assert local.head() == remote.head() == back.head()
    assert back.find("caf\udce9").seq == 3


def test_changing_store_or_project_never_mixes_logs(opened, nats_url, server):
    journals = [opened("local"), opened(nats_url), opened(server.url), opened(server.url, project="second")]
    assert [add(event_log(journal)).seq for journal in journals] == [1] * 4
    assert len({journal.log_id() for journal in journals}) == len({journal.folder for journal in journals}) == 4


def test_an_interrupted_restore_is_finished(journal):
    lines = filled(5)
    journal.restore(lines[:2])
    assert journal.restore(lines).seq == 5
    assert list(journal.source()) == lines


@pytest.mark.parametrize("offered", [lambda own: own, lambda own: own[:1], lambda own: filled(5)])
def test_restore_refuses_a_store_in_use(journal, other, offered):
    lines = filled(3)
    journal.restore(lines)
    with pytest.raises(Refused, match="Import into an empty one"):
        other.restore(offered(lines))
    assert list(journal.source()) == lines


@pytest.mark.parametrize(
    "spoil",
    [
        lambda a, b, c: [a, c],
        lambda a, b, c: [a, c, b],
        lambda a, b, c: [b, c],
        lambda a, b, c: [a, b.replace(b"hello", b"jello"), c],
        lambda a, b, c: [a, b, c[:-9]],
    ],
)
def test_restore_stores_nothing_of_a_broken_chain(journal, spoil):
    with pytest.raises(RelayError) as raised:
        journal.restore(spoil(*filled(3)))
    assert raised.value.code in ("broken_chain", "bad_commit")
    assert list(journal.source()) == []


def test_reading_the_local_store_imports_no_library_but_the_json_parser(tmp_path):
    script = """
import sys, pathlib, pydantic_core
before = set(sys.modules)
from relay_events.log.opening import open_journal
journal = open_journal(pathlib.Path(sys.argv[1]), "local", "shop")
journal.sync(), list(journal.commits())
print(*{name.split(".")[0] for name in set(sys.modules) - before} - (sys.stdlib_module_names - {"asyncio"}))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split() == ["relay_events"]
