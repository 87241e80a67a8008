"""The limits on a project's size, each lowered so that it is quick to reach."""

from relay_events.application import limits
from relay_events.provenance import fingerprints
from relay_events.runner.changes import steps


def test_no_lane_is_added_past_the_limit_until_one_ends(project, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_LANES", 1)
    assert project.create().refused("run", "First", "Second")["code"] == "too_many"
    project.relay("add", "First")
    assert project.refused("add", "Second")["code"] == "too_many"
    project.relay("cancel", 1)
    assert project.json("add", "Second")["lane"] == 2


def test_a_diff_of_too_many_files_blocks_its_lane(project, monkeypatch):
    monkeypatch.setattr(steps, "MOST_PATHS", 2)
    project.create().script("Generate", build=[{"write": {"a.txt": "a", "b.txt": "b", "c.txt": "c"}}])
    project.run("Generate", code=1)
    assert "changes 3 files, and the limit is 2" in project.lane()["reason"]


def test_a_diff_of_too_many_bytes_blocks_its_lane(project, monkeypatch):
    monkeypatch.setattr(steps, "LARGEST_EVIDENCE", 1000)
    project.create().script("Generate", build=[{"write": {"a.txt": "a\n" * 500}}])
    project.run("Generate", code=1)
    assert "bytes, and the limit is 1,000" in project.lane()["reason"]


def test_a_huge_file_is_not_traced_and_a_lane_that_shortens_it_did_not_write_the_rest(project, monkeypatch):
    monkeypatch.setattr(fingerprints, "_MOST_LINES", 100)
    orders = [f"order {number}\n" for number in range(101)]
    project.create({"orders.csv": "".join(orders)}).script(
        "Trim", build=[{"write": {"orders.csv": "".join(orders[:9])}}]
    )
    assert "too large" in project.refused("why", "orders.csv:1")["message"]
    project.run("Trim")
    assert project.json("why", "orders.csv:1")["origin"] == "other"
