"""What holds for every projection, on the kept logs, which have every type of event."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay_events.projections import projector
from relay_events.projections.catalogue import VERSIONS, view_projections
from relay_events.projections.provenance import Provenance, current_index, drop_index
from tests.support.formats.archive import kept_logs, unpack


@pytest.fixture
def relay(project):
    unpack(kept_logs()[-1], project)
    relay = project.open()
    relay.follower.catch_up()
    return relay


def tables(relay):
    names = ["tracking", *(table for each in view_projections() for table in each.tables)]
    return {name: Counter(relay.views.database.rows(f"SELECT * FROM {name}")) for name in names}


def footprints(relay):
    with current_index(relay.journal, relay.views) as index:
        return [(file.position, file.file.path) for row in relay.views.lanes() for file in index.of_lane(row["lane"])]


def test_the_catalogue_reads_each_name_and_version_rightly():
    assert {each.name: each.version for each in [*view_projections(), Provenance]} == VERSIONS


def test_each_is_rebuilt_alone_and_leaves_the_others_as_they_are(relay, monkeypatch):
    monkeypatch.setattr(projector, "BATCH", 50)
    before, database = tables(relay), relay.views.database
    for projection in view_projections():
        assert any(before[table] for table in projection.tables)
        with monkeypatch.context() as patch:
            for other in set(view_projections()) - {projection}:
                patch.setattr(other, "apply", None)
            projector.clear(database, projection.name)
            assert [name for name, rows in tables(relay).items() if rows != before[name]] == [
                name for name in ("tracking", *projection.tables) if before[name]
            ]
            assert relay.views.progress().position == 0
            relay.follower.catch_up()
        assert tables(relay) == before, projection.name


def test_one_commit_at_a_time_gives_the_same_rows_as_all_at_once(relay, monkeypatch):
    before = tables(relay)
    monkeypatch.setattr(projector, "BATCH", 1)
    relay.follower.rebuild()
    assert tables(relay) == before


def test_readers_at_once_file_each_footprint_once_and_mend_a_damaged_file(relay):
    alone = footprints(relay)
    assert len(set(alone)) == len(alone) > 0
    drop_index(relay.journal.folder)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(footprints, [relay] * 4)) == [alone] * 4
    [file] = relay.journal.folder.glob("lines-*.db")
    file.write_bytes(b"rubbish" * 1000)
    assert footprints(relay) == alone


def test_the_command_rebuilds_one_by_its_name(project):
    project.create().relay("add", "One")
    database = project.open().views.database
    database.write(lambda db: db.execute("DELETE FROM lanes"))
    project.relay("audit", "rebuild", "--only", "due")
    assert project.json("lanes") == []
    project.relay("audit", "rebuild", "--only", "lanes")
    assert [row["prompt"] for row in project.json("lanes")] == ["One"]
    assert project.refused("audit", "rebuild", "--only", "lane")["code"] == "unknown_projection"
