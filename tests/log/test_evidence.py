import errno
import os
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from tests.log.sample import fails
from tests.support.nats import ask

NAME = sha256(b"output").hexdigest()


def alter(journal):
    async def put(client):
        await (await client.jetstream().object_store(journal.connection.address.bucket)).put(NAME, b"forged")

    if journal.remote:
        journal.connection.call(put)
    else:
        next(journal.folder.rglob(NAME)).write_bytes(b"forged")


@pytest.mark.parametrize("data", [b"", b"output", bytes(range(256)) * 12_000], ids=len)
def test_evidence_is_shared_until_it_is_erased_everywhere(journal, other, data, tmp_path):
    name = journal.evidence.put(data)
    assert name == sha256(data).hexdigest() == other.evidence.put(data)
    assert (other.evidence.get(name), other.evidence.has(name), other.evidence.inspect(name)) == (data, True, "ok")

    journal.evidence.erase(name)
    for evidence in (journal.evidence, other.evidence):
        assert (evidence.get(name), evidence.has(name), evidence.inspect(name)) == (None, False, "missing")
    assert not list(tmp_path.rglob(name))


def test_what_was_never_stored_is_missing(journal):
    journal.evidence.erase(NAME)
    assert (journal.evidence.get(NAME), journal.evidence.inspect(NAME)) == (None, "missing")


def test_altered_evidence_is_never_given_and_storing_it_again_mends_it(journal, other):
    journal.evidence.put(b"output")
    alter(journal)
    assert journal.evidence.inspect(NAME) == "altered"
    with fails("evidence_altered"):
        other.evidence.get(NAME)
    journal.evidence.put(b"output")
    assert other.evidence.get(NAME) == b"output"


def test_many_may_store_the_same_bytes_and_erasing_leaves_no_copy(journal):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(journal.evidence.put, [b"output"] * 6)) == {NAME}
    assert journal.evidence.inspect(NAME) == "ok"
    journal.evidence.erase(NAME)
    assert not list(journal.folder.rglob(f"{NAME}*"))
    if journal.remote:
        stream = f"OBJ_{journal.connection.address.bucket}"
        assert ask(journal, "STREAM.INFO", stream=stream)["state"]["messages"] == 1  # The note that it was erased.


def test_a_damaged_cache_is_filled_again(opened, nats_url):
    journal = opened(nats_url)
    journal.evidence.put(b"output")
    next(journal.folder.rglob(NAME)).write_bytes(b"rot")
    assert journal.evidence.get(NAME) == b"output"


def test_an_object_that_lost_its_chunks_is_missing(opened, nats_url):
    journal = opened(nats_url)
    journal.evidence.put(b"output")
    bucket = journal.connection.address.bucket
    ask(journal, "STREAM.PURGE", {"filter": f"$O.{bucket}.C.>"}, f"OBJ_{bucket}")
    assert journal.evidence.inspect(NAME) == "missing"


@pytest.mark.parametrize("name", ["", "../log.sqlite", NAME[:12], NAME.upper(), NAME + "\n", "*"])
@pytest.mark.parametrize("method", ["get", "has", "erase", "inspect"])
def test_only_a_hash_is_a_name(opened, method, name):
    with fails("bad_hash"):
        getattr(opened("local").evidence, method)(name)


def test_a_full_disk_is_named_and_leaves_no_part(opened, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    journal = opened("local")
    monkeypatch.setattr(os, "fsync", full)
    with fails("disk_full"):
        journal.evidence.put(b"output")
    assert not list(journal.folder.rglob(f"{NAME}*"))
