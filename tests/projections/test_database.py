import sqlite3
from contextlib import closing

import pytest

from relay_events.aggregates.lane import Lane
from relay_events.errors import RelayError
from relay_events.projections.catalogue import FILE_NAME
from relay_events.projections.database import Database


def delete(path):
    path.unlink()


def drop_a_table(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("DROP TABLE states")


@pytest.mark.parametrize("damage", [delete, drop_a_table])
def test_a_read_of_damaged_views_gives_the_whole_answer(project, damage):
    project.create().relay("add", "Add a flag")
    relay = project.open()
    snapshots = relay.app.snapshots
    assert snapshots.get(Lane, 1).prompt == "Add a flag"
    damage(relay.journal.folder / FILE_NAME)
    assert snapshots.get(Lane, 1).prompt == "Add a flag"


def test_a_refill_that_fails_is_finished_before_the_next_read(project):
    project.create().relay("add", "Add a flag")
    relay = project.open()
    relay.follower.catch_up()
    database = relay.views.database

    def fail():
        raise RelayError("disk_full", "The disk is full.")

    refill, database.refill = database.refill, fail
    delete(relay.journal.folder / FILE_NAME)
    with pytest.raises(RelayError, match="full"):
        relay.views.lanes()
    database.refill = refill
    assert [row["prompt"] for row in relay.views.lanes()] == ["Add a flag"]


def test_views_that_nobody_can_refill_are_not_passed_off_as_empty(tmp_path):
    with closing(Database(tmp_path / FILE_NAME)) as database:
        assert database.rows("SELECT * FROM states") == []
        delete(tmp_path / FILE_NAME)
        with pytest.raises(RelayError, match="damaged"):
            database.rows("SELECT * FROM states")


def test_views_that_lag_behind_the_mirror_skip_nothing(project, nats_url, monkeypatch, tmp_path):
    project.create(store=nats_url)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("RELAY_HOME", str(tmp_path / "other"))
        other = project.open()
    project.relay("add", "One")
    other.journal.sync()
    project.relay("add", "Two")
    other.follower.catch_up()
    assert [row["prompt"] for row in other.views.lanes()] == ["One", "Two"]


@pytest.mark.parametrize("lost", [["mirror.sqlite"], ["mirror.sqlite", FILE_NAME]])
def test_a_follower_that_loses_its_mirror_does_not_go_back_to_an_empty_log(project, nats_url, lost):
    project.create(store=nats_url).relay("add", "One")
    relay = project.open()
    head = relay.follower.catch_up()
    for name in lost:
        delete(relay.journal.folder / name)
    assert relay.journal.head().seq == 0  # As the thread that watches the log finds it.
    assert relay.follower.catch_up(sync=False) == head
    assert [row["prompt"] for row in relay.views.lanes()] == ["One"]


def test_a_name_that_is_not_unicode_is_looked_up_like_any_other(project):
    project.create().relay("add", "One")
    assert project.refused("show", "D\udcff")["code"] == "unknown_decision"
    assert project.relay("log", "--person", "\udcff", "--json").out == ""
