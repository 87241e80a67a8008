"""The local store is the only copy, so it is never discarded."""

import shutil
import sqlite3
from contextlib import closing

from tests.log.sample import add, event_log, fails, filled


def test_a_corrupt_log_is_left_as_it_is(opened):
    journal = opened("local")
    journal.folder.mkdir(parents=True)
    (journal.folder / "log.sqlite").write_bytes(b"rubbish" * 1000)
    with fails("log_damaged"):
        journal.sync()
    assert (journal.folder / "log.sqlite").read_bytes() == b"rubbish" * 1000


def test_an_altered_or_removed_commit_stops_readers_and_shows_in_the_source(opened):
    journal, lines = opened("local"), filled(4)
    journal.restore(lines)
    with closing(sqlite3.connect(journal.folder / "log.sqlite")) as db, db:
        db.execute("UPDATE commits SET raw = replace(raw, 'hello', 'jello') WHERE seq = 1")
        db.execute("DELETE FROM commits WHERE seq = 3")
    with fails("log_damaged", "commit 1 does not match"):
        list(journal.commits())
    with fails("log_damaged", "commit 3 is missing"):
        list(journal.commits(1))
    assert list(journal.source()) == [lines[0].replace(b"hello", b"jello"), lines[1], lines[3]]


def test_nothing_is_acknowledged_into_a_deleted_file(opened):
    log = event_log(opened("local"))
    add(log)
    shutil.rmtree(log.journal.folder)
    with fails("log_damaged", "deleted"):
        add(log)


def test_a_full_disk_is_named_and_loses_nothing(opened):
    log = event_log(opened("local"))
    head = add(log)

    def allow(pages):
        with log.journal.query(lambda file: file.database) as db:
            db.execute(f"PRAGMA max_page_count = {pages}")

    allow(1)
    with fails("disk_full"):
        add(log, "x" * 100_000)
    assert log.journal.head() == head
    allow(10_000)
    assert add(log, "x" * 100_000).seq == 2


def test_a_folder_that_cannot_be_made_is_named(opened, tmp_path):
    (tmp_path / "a").write_text("a file")
    with fails("disk_error"):
        opened("local").head()


def test_a_closed_log_is_not_made_again_by_a_late_watcher(opened):
    journal = opened("local")
    add(event_log(journal), "hello")
    journal.close()
    shutil.rmtree(journal.folder)
    with fails("closed"):
        journal.wait(1, 0)
    assert not journal.folder.exists()
